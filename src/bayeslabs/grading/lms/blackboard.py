"""Blackboard Learn: *Assignment File Download*, and the Grade Center's *Work Offline*."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import datetime
from os.path import commonprefix

from bayeslabs.grading import sheets
from bayeslabs.grading.lms.common import Entry, Parts, Wanted, choose, listed
from bayeslabs.grading.record.entries import Origin, Owner, Roster, Student
from bayeslabs.grading.sheets import Sheet

EXCUSED = ""
EXPORTS_IDS = True

FILE = re.compile(r"(?P<who>.+_.+?)_attempt_(?P<time>\d{4}(?:-\d\d){5})[_.]")
ASSIGNMENT = re.compile(r"(.*?) *(?:\[([^\]]*)\])? *\|\d+", re.DOTALL)
WAITING = re.compile(r"(needs (grading|marking)|in progress) *(?:\((.*)\))?", re.IGNORECASE)


def origins(files: Sequence[Parts]) -> dict[Parts, Origin]:
    matches = {parts: match for parts in files if (match := FILE.match(parts[-1]))}
    # Both the assignment and a username may hold underscores. Only the first is shared.
    assignment = "".join(commonprefix([m["who"] for m in matches.values()]).rpartition("_")[:2])
    found = {}
    for parts, match in matches.items():
        username = match["who"].removeprefix(assignment) if assignment else match["who"]
        with suppress(ValueError):
            time = datetime.strptime(match["time"], "%Y-%m-%d-%H-%M-%S")
            found[parts] = Origin(Owner(username, username, "Blackboard", match["who"]), time=time)
    return found


def is_header(header: list[str], below: list[str]) -> bool:
    return "username" in map(str.casefold, header) and any(map(ASSIGNMENT.fullmatch, header))


def roster(sheet: Sheet, wanted: Wanted) -> Roster:
    titles = {at: m for at, title in enumerate(sheet.header) if (m := ASSIGNMENT.fullmatch(title))}
    column = choose(sheet, {at: match[1] for at, match in titles.items()}, wanted)
    header = ["Last Name", "First Name", "Username"]
    students = {}
    for number, row in sheet.rows.items():
        *names, username = identity = [sheet.cell(number, title) for title in header]
        grade = row[column].strip()
        if waiting := WAITING.fullmatch(grade):
            grade = waiting[3] or ""  # that of an earlier attempt
        name = ", ".join(filter(None, names)) or username
        logins = [username, sheet.cell(number, "Student ID")]
        students[number] = Student(username, name, identity, logins, grade=grade)
    points = re.search(r"\d+(?:[.,]\d{1,2})?(?![\d.,])", titles[column][2] or "")
    possible = sheets.number(points[0]) if points else None
    title = sheet.header[column]
    return Roster("Blackboard", title, [*header, title], listed(sheet, students), possible)


def team_names(owner: Owner) -> list[str]:
    """Whatever follows an underscore, longest first."""
    pieces = (owner.handle or f"_{owner.lms_id}").split("_")
    return ["_".join(pieces[start:]) for start in range(1, len(pieces))]


def identify(owner: Owner, students: Mapping[str, Student]) -> Student | None:
    found = (students.get(username.casefold()) for username in team_names(owner))
    return next(filter(None, found), None)


def upload(roster: Roster, entries: Sequence[Entry]) -> bytes:
    rows = [[*entry.student.identity, entry.grade] for entry in entries]
    return sheets.encode([roster.header, *rows], "utf-8", quoted=True)


def feedback(origin: Origin, page: bytes) -> tuple[str, bytes] | None:
    """Blackboard takes no files in bulk."""
    return None
