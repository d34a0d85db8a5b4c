"""`bayeslabs gradescope`: a zip that holds this package, one lab and the scripts to run them."""

import io
import stat
import zipfile
from pathlib import Path

from bayeslabs.checks import registry
from bayeslabs.files import write
from bayeslabs.grading.assignment import assignment
from bayeslabs.paths import COURSE, PACKAGE

SCRIPTS = ["setup.sh", "run_autograder"]
PARTS = ["*.py", "*.pyi", "checks/**/*.py", "fading/*.py", "grading/**/*.py"]


def bundle(name: str, out: Path) -> None:
    lab = assignment(name)
    code = [path for part in PARTS for path in PACKAGE.glob(part)]
    code += filter(Path.exists, [registry.references_path(name)])
    course = [COURSE / "requirements.txt", lab.template_file, lab.solution_file]
    course += [*COURSE.glob("data/*.csv"), *COURSE.glob("chapters/programs/*.*")]
    files = {script: Path(__file__).with_name(script) for script in SCRIPTS}
    files |= {f"src/bayeslabs/{path.relative_to(PACKAGE).as_posix()}": path for path in code}
    files |= {path.relative_to(COURSE).as_posix(): path for path in course}

    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for member, path in sorted(files.items()):
            entry = zipfile.ZipInfo(member)
            entry.create_system = 3  # Unix, so that the modes count wherever the zip was made
            entry.external_attr = (stat.S_IFREG | (0o755 if member in SCRIPTS else 0o644)) << 16
            archive.writestr(entry, path.read_bytes(), zipfile.ZIP_DEFLATED)
    write(out, content.getvalue())
    print(f"Wrote {out}. On Gradescope, give the autograder {lab.lab.points:g} points.")
