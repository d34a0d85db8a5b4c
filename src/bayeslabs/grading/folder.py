"""Open a graded folder: take its lock, migrate it if it is old, and take in its marks sheet."""

import hashlib
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import filelock

from bayeslabs.course import Course
from bayeslabs.errors import UserError
from bayeslabs.grading import version1
from bayeslabs.grading.marks import sheet
from bayeslabs.grading.record import database
from bayeslabs.grading.record.database import Record
from bayeslabs.grading.record.entries import Outline

OURS = ["attempts.csv", "feedback", "feedback.zip", "gradebook.csv", "grades.csv", "history.csv"]
OURS += ["report.html", "term.csv", "written-answers.html", sheet.NAME]
WORKBOOKS = [".xlsx", ".xls", ".ods"]


class Busy(UserError):
    """Another command is writing to the folder."""


@contextmanager
def opened(out: Path, create: bool = False) -> Iterator[Record]:
    with _locked(out, create), closing(Record(out)) as record:
        if not record.version:
            if version1.is_here(out):
                version1.migrate(record, _outline)
            else:
                _require_free(out, create)
                record.put("", record.desk)
        take_sheets(record)
        yield record


def _require_free(out: Path, create: bool) -> None:
    if taken := [name for name in OURS if (out / name).exists()]:
        raise UserError(
            f"{out / taken[0]} exists and is not the grader's, or {database.FILE} has been lost "
            "from beside it. Put the record back, or choose another --out."
        )
    if not create:
        raise UserError(f"nothing has been graded into {out}. Run `bayeslabs grade` first.")


@contextmanager
def _locked(out: Path, create: bool) -> Iterator[None]:
    if not ((out / database.FILE).exists() or version1.is_here(out)):
        _require_free(out, create)
    try:
        out.mkdir(parents=True, exist_ok=True)
        lock = filelock.FileLock(out / ".lock", timeout=0).acquire()
    except filelock.Timeout:
        raise Busy(f"another command is writing to {out}. Try again when it is done.") from None
    except OSError as error:
        raise UserError(f"{out} cannot be used as a folder: {error.strerror}.") from None
    with lock:
        yield


def _outline(lab: str) -> Outline:
    from bayeslabs.grading.assignment import Assignments  # slow, and seldom needed

    return Assignments(Course.find())[lab].outline()


def take_sheets(record: Record) -> None:
    """Take in the folder's own sheet, under any ending that a spreadsheet gives it."""
    own = record.folder / sheet.NAME
    for path in filter(Path.is_file, [own, *map(own.with_suffix, WORKBOOKS)]):
        digest = fingerprint(path)
        if record.desk.sheets.get(path.name) != digest:
            with record.at_desk() as desk:
                if digest not in desk.issued:  # one of ours, put back as it was, says nothing
                    desk.notices += sheet.Importer(record, path.name, own=True).take(path)
                desk.sheets[path.name] = digest


def fingerprint(path: Path) -> str:
    try:
        with path.open("rb") as stream:
            return hashlib.file_digest(stream, "sha256").hexdigest()
    except OSError as error:
        raise UserError(f"{path} cannot be read: {error.strerror}.") from None
