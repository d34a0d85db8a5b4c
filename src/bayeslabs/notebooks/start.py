"""`bayeslabs start`: a student's working copy of the course. It never overwrites their work."""

import hashlib
import json
from collections.abc import Iterator
from itertools import count
from pathlib import Path

import msgspec
import nbformat

from bayeslabs.course import MARKER, Audience, Course
from bayeslabs.errors import UserError
from bayeslabs.files import write
from bayeslabs.notebooks import merge
from bayeslabs.notebooks.myst import read
from bayeslabs.notebooks.shelter import shelter
from bayeslabs.notebooks.standalone import copy_name, page, standalone

# What each file said when it was copied, which tells an untouched file from the student's work.
RECORD = ".bayeslabs-start.json"
NEWS = ".bayeslabs-news.json"
SPARE = "-before-correction-"
CELLS = "cells "  # begins a notebook's entry in the record; any other is a digest of the bytes


class News(msgspec.Struct):
    """What the start page has to tell."""

    changes: list[str] = []  # until they are dismissed
    waiting: list[str] = []  # the student's own files, of which the course has a newer version


def _files(course: Course, folder: Path) -> Iterator[tuple[str, bytes]]:
    files = course.files(Audience.STUDENT)
    beside = {path.resolve() for path in files.values()}
    for name, path in files.items():
        if path.suffix != ".md":
            yield name, path.read_bytes()
        elif (copy := copy_name(path)) != path.name:
            yield name.removesuffix(path.name) + copy, standalone(read(path), beside).encode()
        else:
            yield name, page(path.read_text("utf-8"), path, beside).encode()
    if course not in Course.find(folder.resolve().parent).chain:
        yield MARKER, f"uses = {json.dumps(str(course.root), ensure_ascii=False)}\n".encode()


def _notebook(content: bytes) -> nbformat.NotebookNode | None:
    try:
        return nbformat.v4.to_notebook(json.loads(content))
    except (ValueError, AttributeError, TypeError):
        return None


def _digests(name: str, content: bytes) -> list[str]:
    """Each way in which the record may describe this content, with the one to write first."""
    notebook = _notebook(content) if name.endswith(".ipynb") else None
    cells = [CELLS + " ".join(merge.marks(merge.written(notebook)))] if notebook else []
    return [*cells, hashlib.sha256(content).hexdigest()]


def _stored[T](path: Path, kind: type[T]) -> T:
    try:
        return msgspec.json.decode(path.read_bytes(), type=kind)
    except (FileNotFoundError, msgspec.DecodeError):
        return kind()


def news(folder: Path) -> News:
    return _stored(folder / NEWS, News)


def dismiss(folder: Path) -> None:
    write(folder / NEWS, msgspec.json.encode(News(waiting=news(folder).waiting)))


def _tell(folder: Path, changes: list[str], waiting: list[str]) -> None:
    """Each change begins with a file's name, and replaces what was last said of that file."""
    names = tuple(change.partition(" ")[0] + " " for change in changes)
    older = [change for change in news(folder).changes if not change.startswith(names)]
    write(folder / NEWS, msgspec.json.encode(News(older + changes, waiting)))


def _update(folder: Path, course: Course, record: dict[str, str]) -> tuple[int, News]:
    files, found, copied = dict(_files(course, folder)), News(), 0
    for name, content in files.items():
        target, former = folder / name, name.replace("-lesson.ipynb", ".ipynb")
        if former not in files and (folder / former).is_file() and not target.exists():
            (folder / former).rename(target)
            record[name] = record.pop(former, "")
            found.changes.append(f"{former} is now called {target.name}.")
        wanted = _digests(name, content)
        held = _digests(name, target.read_bytes()) if target.exists() else []
        if not held or (held[0] != wanted[0] and record.get(name) in held):
            write(target, content)
            copied += 1
            if name in record and name.endswith(".ipynb"):
                what = "has been corrected" if held else "was missing, so here is a fresh copy"
                found.changes.append(f"{name} {what}.")
        elif held[0] != wanted[0] and record.get(name) not in wanted:
            found.waiting.append(name)
            continue
        record[name] = wanted[0]
    for name in sorted(record.keys() - files.keys()):
        target, was = folder / name, record.pop(name)
        if target.is_file() and target.resolve().is_relative_to(folder.resolve()):
            if untouched := was in _digests(name, target.read_bytes()):
                target.unlink()
            found.changes.append(
                f"{name} has left the course." + " Yours is kept." * (not untouched)
            )
    return copied, found


def start(folder: Path, course: Course) -> None:
    """Add the missing files, bring untouched ones up to date, and keep every other."""
    if folder.resolve() in [one.root for one in course.chain]:
        raise UserError(f"{folder} is the course itself. Name a new folder, such as my-labs.")
    try:
        record = _stored(folder / RECORD, dict[str, str])
        copied, found = _update(folder, course, record)
        write(folder / RECORD, json.dumps(record, indent=1).encode())
        _tell(folder, found.changes, found.waiting)
    except OSError as error:
        raise UserError(
            f"cannot write to {folder}: {error.strerror} ({error.filename})."
        ) from error
    shelter(folder)
    print(f"Copied {copied} files to {folder}.", *found.changes, sep="\n")
    if found.waiting:
        print("Kept your own version of these, though the course's is newer:")
        print(*(f"  {name}" for name in found.waiting), sep="\n")
        print("To take the corrections, use JupyterLab's start page, or add `--take FILE`.")
    print(f'Open the labs with: jupyter lab "{folder}"')


def take(folder: Path, course: Course, name: str) -> str:
    """Correct one of the student's own files, keep a copy of it as it was, and say so."""
    waiting = news(folder).waiting
    content = dict(_files(course, folder)).get(name)
    if name not in waiting or content is None or not (target := folder / name).is_file():
        raise UserError(
            f"{name} has no correction waiting. These have: {', '.join(waiting) or 'none'}."
        )
    record, before = _stored(folder / RECORD, dict[str, str]), target.read_bytes()
    spares = (target.with_stem(f"{target.stem}{SPARE}{n}") for n in count(1))
    write(spare := next(one for one in spares if not one.exists()), before)

    base, mine, theirs = record.get(name, ""), _notebook(before), _notebook(content)
    record[name] = _digests(name, content)[0]
    if base.startswith(CELLS) and mine and theirs:
        content = nbformat.writes(merge.merged(base.split()[1:], mine, theirs)).encode()
        said = (
            f"{name} has the corrections, and your work. A cell that you had edited has its new "
            f"version in a note above it. {spare.name} is how it was."
        )
    else:
        said = f"{name} is a fresh copy. Your work is in {spare.name}: copy it across."
    write(target, content)
    write(folder / RECORD, json.dumps(record, indent=1).encode())
    waiting.remove(name)
    _tell(folder, [said], waiting)
    return said
