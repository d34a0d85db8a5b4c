"""Run ruff over the cells of MyST notebooks, which it cannot read by itself.

python scripts/lint_notebooks.py [--fix] [FILE ...]
"""

import argparse
import json
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import nbformat

from bayeslabs.notebooks.myst import Source, read

ROOT = Path(__file__).resolve().parents[1]
FOLDERS = ["chapters", "solutions", "examples/*/solutions", "src/bayeslabs/**/solutions"]


def ruff(*args: str) -> str:
    command = [sys.executable, "-m", "ruff", *args, "--no-cache"]
    command += ["--config", str(ROOT / "pyproject.toml")]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, encoding="utf-8")
    if done.returncode > 1 and not done.stdout and "Failed to parse" not in done.stderr:
        sys.exit(done.stderr)
    return done.stdout


def faults(source: Source, *, fix: bool) -> list[str]:
    found = []
    with TemporaryDirectory() as folder:
        copy = Path(folder) / "notebook.ipynb"
        nbformat.write(source.notebook, copy)
        for fault in json.loads(ruff("check", str(copy), "--output-format=json")):
            where = f"{source.path}:{source.line(fault['cell'] - 1)}"
            row = fault["location"]["row"]
            found.append(f"{where}: line {row} of this cell: {fault['code']} {fault['message']}")
        ruff("format", str(copy))
        formatted = nbformat.read(copy, as_version=4)

    lines = source.path.read_text(encoding="utf-8").splitlines(keepends=True)
    pairs = list(enumerate(zip(source.notebook.cells, formatted.cells, strict=True)))
    changed = [(i, old.source, new.source) for i, (old, new) in pairs if old.source != new.source]
    for index, old, new in reversed(changed):
        line = source.line(index)
        if fix:
            lines[line:] = "".join(lines[line:]).replace(old, new, 1).splitlines(keepends=True)
        else:
            found.append(f"{source.path}:{line}: this cell is not formatted: run `make format`")
    if fix and changed:
        source.path.write_text("".join(lines), encoding="utf-8", newline="\n")
    return found


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", type=Path, help="default: chapters and solutions")
    parser.add_argument("--fix", action="store_true", help="format the cells in place")
    args = parser.parse_args()
    files = args.files or sorted(path for folder in FOLDERS for path in ROOT.glob(f"{folder}/*.md"))
    found = [fault for file in files for fault in faults(read(file), fix=args.fix)]
    print("\n".join(found) or f"The cells of {len(files)} notebooks are clean.")
    return bool(found)


if __name__ == "__main__":
    sys.exit(main())
