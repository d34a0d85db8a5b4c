"""`bayeslabs gradescope`: a zip that holds this package, one lab and the scripts to run them."""

import io
import json
import stat
import zipfile
from pathlib import Path

from bayeslabs.authoring import generate
from bayeslabs.course import MARKER, PACKAGE, Course
from bayeslabs.files import write
from bayeslabs.grading import dealing
from bayeslabs.grading.assignment import Assignments

SCRIPTS = ["setup.sh", "run_autograder"]
EXAM = "exam"  # a file whose presence keeps the results from students until they are published


def bundle(course: Course, name: str, out: Path, exam: bool = False) -> None:
    lab = Assignments(course)[name]
    points = sum(item.points for item in lab.outline().exercises)
    own = [
        course.solution(name),
        course.template(name),
        course.checks(name),
        course.references(name),
    ]
    files = {f"course/{path.parent.name}/{path.name}": path for path in own if path.exists()}
    if deal := dealing.dealt(course, name):
        generate.solve_versions(course, lab.written, list(deal.values.values()))
        dealt = [
            course.deal(name),
            *(course.references(name, lab.varied(v).version) for v in deal.values.values()),
        ]
        files |= {f"course/{path.relative_to(course.root).as_posix()}": path for path in dealt}
    files |= {f"course/{inside}": path for inside, path in lab.files.items()}
    files |= {script: Path(__file__).with_name(script) for script in SCRIPTS}
    files["requirements.txt"] = Course.bundled().root / "requirements.txt"
    for path in PACKAGE.rglob("*.py*"):
        if path.suffix != ".pyc" and not path.is_relative_to(PACKAGE / "course"):
            files[f"src/bayeslabs/{path.relative_to(PACKAGE).as_posix()}"] = path
    held = {member: path.read_bytes() for member, path in files.items()}
    held[f"course/{MARKER}"] = f"files = {json.dumps(list(lab.files))}\n".encode()
    held |= {f"course/{n}": text for n, text in course.download_list(lab.downloads).items()}
    held |= {f"course/{EXAM}": b""} if exam else {}

    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for member in sorted(held):
            entry = zipfile.ZipInfo(member)
            entry.create_system = 3  # Unix, so that the modes count wherever the zip was made
            entry.external_attr = (stat.S_IFREG | (0o755 if member in SCRIPTS else 0o644)) << 16
            archive.writestr(entry, held[member], zipfile.ZIP_DEFLATED)
    write(out, content.getvalue())
    print(f"Wrote {out}. On Gradescope, give the autograder {points:g} points.")
