"""The start page: the course's map, with how far the student has got in each lab."""

import re
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import nbformat
import yaml

from bayeslabs.course import Course
from bayeslabs.notebooks.standalone import copy_name
from bayeslabs.notebooks.start import SPARE

CHECK = re.compile(r"""^check\(["']([^"']+)["']""", re.MULTILINE)
HEADLINE = re.compile(r"Exercise (\S+): ([\d.]+) of ([\d.]+) point")


@dataclass
class Lab:
    title: str
    lesson: str | None
    exercises: list[str]  # the student's notebooks of them, under whatever names
    passed: int = 0
    total: int = 0


@dataclass(frozen=True)
class Notebook:
    heading: str = ""
    checked: frozenset[str] = frozenset()  # what it gives to `check`
    passed: frozenset[str] = frozenset()  # those whose last check, as saved, gave full marks


def course_of(folder: Path) -> Course:
    """The course that the folder is a copy of."""
    return next(one for one in Course.find(folder).chain if one.root != folder.resolve())


def parts(folder: Path) -> dict[str, list[Lab]]:
    course = course_of(folder)
    captions: dict[str, str] = {}
    for toc in filter(Path.exists, (one.root / "_toc.yml" for one in course.chain)):
        for part in yaml.safe_load(toc.read_bytes()).get("parts", []):
            captions |= {
                Path(one.get("file", "")).stem: part.get("caption") for one in part["chapters"]
            }
    paths = sorted(path for place in ("exercises/", "") for path in folder.glob(f"{place}*.ipynb"))
    own = {path: _read(path) for path in paths if SPARE not in path.stem and path.is_file()}
    found: dict[str, list[Lab]] = {}
    for name in course.labs:
        found.setdefault(captions.get(name) or "Labs", []).append(_lab(folder, course, name, own))
    return found


def _lab(folder: Path, course: Course, name: str, own: dict[Path, Notebook]) -> Lab:
    source, template = course.lesson(name), _read(course.template(name))
    heading = source.read_text("utf-8") if source.exists() else template.heading
    title = re.search(r"^# (.+?)(: exercises)?$", heading, re.MULTILINE)
    lesson = f"chapters/{copy_name(source)}" if source.exists() else None
    ids = template.checked - {name}
    copies = [path for path, one in own.items() if path.stem == name or one.checked & ids]
    return Lab(
        title[1] if title else name,
        lesson if lesson and (folder / lesson).is_file() else None,
        [path.relative_to(folder).as_posix() for path in copies],
        max((len(own[path].passed & ids) for path in copies), default=0),
        len(ids),
    )


def _read(path: Path) -> Notebook:
    return _as_saved(path, path.stat().st_mtime_ns)


@lru_cache(maxsize=256)
def _as_saved(path: Path, time: int) -> Notebook:
    try:
        cells = nbformat.read(path, 4).cells
    except (ValueError, nbformat.ValidationError):  # a damaged notebook must not hide the others
        return Notebook()
    shown = (
        one.get("data", {}).get("text/plain", "") for c in cells for one in c.get("outputs", [])
    )
    results = {found[1]: found[2] == found[3] for found in map(HEADLINE.match, shown) if found}
    return Notebook(
        "".join(cell.source for cell in cells[:1]),
        frozenset(id for cell in cells for id in CHECK.findall(cell.source)),
        frozenset(id for id, full in results.items() if full),
    )
