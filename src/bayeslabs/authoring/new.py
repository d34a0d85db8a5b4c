"""`bayeslabs new`: a course of one's own, with one homework that works."""

from pathlib import Path

from bayeslabs.authoring.generate import generate
from bayeslabs.course import Course
from bayeslabs.errors import UserError
from bayeslabs.files import write

STARTER = Path(__file__).with_name("starter")


def new(folder: Path) -> None:
    if folder.exists() and (not folder.is_dir() or any(folder.glob("[!.]*"))):
        raise UserError(f"{folder} is not empty. Name a new folder.")
    for path in filter(Path.is_file, sorted(STARTER.rglob("*"))):
        write(folder / path.relative_to(STARTER), path.read_bytes())
    generate(Course(folder.resolve()))
    print(f"Made a course in {folder}. Its README.md says what to do next.")
