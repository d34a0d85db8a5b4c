"""What the learning systems share: their interface, names, and the choice of a column."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Protocol

from bayeslabs.errors import UserError
from bayeslabs.grading.record.entries import Origin, Outline, Owner, Roster, Student
from bayeslabs.grading.sheets import Sheet

type Parts = tuple[str, ...]  # of a file's path in a download

REFORMATTED = re.compile(r"\d[.,]\d+E\+\d+", re.IGNORECASE)


@dataclass(frozen=True)
class Wanted:
    lab: Outline
    column: str | None = None  # as the instructor named it
    earlier: str = ""  # the column of this lab's last gradebook
    any_column: bool = False  # only the students are wanted


@dataclass(frozen=True)
class Entry:
    student: Student
    grade: str
    as_of: datetime  # the grade replaces whatever the system held at this time


class System(Protocol):
    EXCUSED: str  # how an upload says so, if it can
    EXPORTS_IDS: bool  # the id in a file's name is also in the gradebook

    def origins(self, files: Sequence[Parts]) -> dict[Parts, Origin]:
        """What the names say, for those files that this system named."""

    def is_header(self, header: list[str], below: list[str]) -> bool: ...

    def roster(self, sheet: Sheet, wanted: Wanted) -> Roster: ...

    def team_names(self, owner: Owner) -> list[str]:
        """What a team would be called, if this owner is one."""

    def identify(self, owner: Owner, students: Mapping[str, Student]) -> Student | None:
        """The student that this owner's id stands for, among those of each id and login."""

    def upload(self, roster: Roster, entries: Sequence[Entry]) -> bytes: ...

    def feedback(self, origin: Origin, page: bytes) -> tuple[str, bytes] | None:
        """A file for the zip of feedback, where the system takes one."""


def words(name: str) -> list[str]:
    letters = [c for c in unicodedata.normalize("NFKD", name) if not unicodedata.combining(c)]
    return re.findall(r"[^\W_]+", "".join(letters).casefold())


def plain(name: str) -> str:
    """The same for "Núñez, Ana", "ana_nunez" and "Ana Nunez"."""
    return " ".join(sorted(words(name)))


def squashed(name: str) -> str:
    """The same for "Team A" and "teama"."""
    return "".join(words(name))


def listed(sheet: Sheet, students: Mapping[int, Student]) -> list[Student]:
    """The students of these rows, once each has been found to have a sound id of their own."""
    seen = set()
    for row, student in students.items():
        if not student.id or REFORMATTED.fullmatch(student.id):
            advice = "If a spreadsheet has reformatted that column, export the gradebook again."
            raise sheet.error(row, f"{student.id!r} is not an id. {advice}")
        if student.id.casefold() in seen:
            raise sheet.error(row, f"the id {student.id} is on an earlier row too.")
        seen.add(student.id.casefold())
    if not students:
        raise UserError(f"{sheet.path} lists no students.")
    return list(students.values())


def choose(sheet: Sheet, assignments: Mapping[int, str], wanted: Wanted) -> int:
    """The column that was named, or the one whose title says this lab and nothing else."""
    if wanted.any_column:
        chosen = list(assignments)[:1]
    elif wanted.column:
        given = wanted.column.strip().casefold()
        chosen = [at for at in assignments if sheet.header[at].casefold() == given]
        chosen = chosen or [at for at, title in assignments.items() if title.casefold() == given]
    else:
        chosen = [at for at in assignments if sheet.header[at] == wanted.earlier]
        chosen = chosen or [at for at, title in assignments.items() if _names(title, wanted.lab)]
    if len(chosen) == 1:
        return chosen[0]
    if not assignments:
        raise UserError(
            f"{sheet.path} has no column for an assignment. Create one, and export again."
        )
    titles = ", ".join(repr(sheet.header[at]) for at in assignments)
    raise UserError(
        f"which column of {sheet.path} is {wanted.lab.name}? Give --column one of: {titles}."
    )


def _names(title: str, lab: Outline) -> bool:
    """For 03-owls: "Lab 3", "Owls" and "Lab 03: owls", but not "Lab 3 attendance"."""

    def terms(text: str) -> set[str]:
        return {term.lstrip("0") for term in re.findall(r"\d+|[^\d ]+", " ".join(words(text)))}

    given, name = terms(title), terms(lab.name)
    numbers = set(filter(str.isdecimal, name))
    says_it = (numbers and given >= numbers | {"lab"}) or given >= (
        name - numbers if lab.name[:1].isdecimal() else name
    )
    return bool(given and says_it) and given <= name | terms(lab.title) | {"lab", "exercises"}
