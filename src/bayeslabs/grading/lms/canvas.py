"""Canvas: *Download Submissions*, the gradebook, and *Re-Upload Submissions*."""

import json
import re
from collections.abc import Mapping, Sequence

from bayeslabs.grading import sheets
from bayeslabs.grading.lms.common import Entry, Parts, Wanted, choose, listed
from bayeslabs.grading.record.entries import Origin, Owner, Roster, Student
from bayeslabs.grading.sheets import Sheet

EXCUSED = "EX"
EXPORTS_IDS = True

UPLOAD = r"(?:(?P<serial>[1-9]\d*)_.|(?:text|link)\.html$)"
NAMED = re.compile(rf"(?P<name>.*?)(?P<late>_LATE)?_(?P<id>[1-9]\d*)_{UPLOAD}", re.DOTALL)
ANONYMOUS = re.compile(rf"(?P<late>LATE_)?(?P<name>anon_(?P<id>[A-Za-z0-9]+))_{UPLOAD}")
ASSIGNMENT = re.compile(r"(.*) \(\d+\)", re.DOTALL)
ID = re.compile(r"(\d+)(?:[.,]0{1,2})?")


def origins(files: Sequence[Parts]) -> dict[Parts, Origin]:
    found = {}
    for parts in files:
        if match := ANONYMOUS.match(parts[-1]) or NAMED.match(parts[-1]):
            owner, serial = Owner(match["name"], match["id"], "Canvas"), match["serial"] or ""
            address = parts[-1] if serial else ""
            found[parts] = Origin(owner, bool(match["late"]), None, int(serial[:18] or 0), address)
    # A student may call a file `ann_1_2_final`. Canvas calls them all so, and in one folder.
    return found if 2 * len(found) > len(files) and len({p[:-1] for p in found}) == 1 else {}


def is_header(header: list[str], below: list[str]) -> bool:
    titles = [title.lower() for title in header]
    return titles[:2] == ["student", "id"] or titles[:3] == ["lastname", "firstname", "id"]


def roster(sheet: Sheet, wanted: Wanted) -> Roster:
    at = sheet.column("ID") or 0
    assignments = {
        index: match[1]
        for index, title in enumerate(sheet.header)
        if (match := ASSIGNMENT.fullmatch(title))
    }
    # Canvas creates an assignment for a title that is new to it.
    column = choose(sheet, assignments, wanted) if assignments else None
    students, possible = {}, None
    for number, row in sheet.rows.items():
        name = ", ".join(filter(None, map(str.strip, row[:at])))
        grade = row[column].strip() if column else ""
        if name.lower() == "points possible":
            possible = sheets.number(grade)
        elif name or row[at].strip():
            if not (match := ID.fullmatch(row[at].strip())):
                raise sheet.error(
                    number,
                    f"{row[at]!r} is not a Canvas ID. If a spreadsheet has reformatted that "
                    "column, export the gradebook again.",
                )
            logins = [sheet.cell(number, title) for title in ("SIS Login ID", "SIS User ID")]
            identity = [name, match[1], sheet.cell(number, "Section")]
            students[number] = Student(match[1], name, identity, logins, grade=grade)
    title = sheet.header[column] if column else wanted.column or wanted.lab.name
    if not column:
        possible = sum(item.points for item in wanted.lab.exercises + wanted.lab.questions)
    header = ["Student", "ID", "Section", title]
    return Roster("Canvas", title, header, listed(sheet, students), possible)


def team_names(owner: Owner) -> list[str]:
    return [owner.name]


def identify(owner: Owner, students: Mapping[str, Student]) -> Student | None:
    student = students.get(owner.lms_id)
    return student if student and student.id == owner.lms_id else None


def upload(roster: Roster, entries: Sequence[Entry]) -> bytes:
    """Canvas takes any cell that differs from today's as a change, so this has one column."""
    rows = [[*entry.student.identity, entry.grade] for entry in entries]
    if not ASSIGNMENT.fullmatch(roster.column):
        rows.insert(0, ["Points Possible", "", "", sheets.figure(roster.possible)])
    return sheets.encode([roster.header, *rows], "utf-8")


def feedback(origin: Origin, page: bytes) -> tuple[str, bytes] | None:
    """Canvas names a returned file after the student's own, so a notebook gets a notebook."""
    if not origin.address:
        return None
    if not origin.address.lower().endswith(".ipynb"):
        return f"{origin.address}.html", page
    body = page.decode().partition("<body>")[2].rpartition("</body>")[0]
    output = {"output_type": "display_data", "data": {"text/html": body}, "metadata": {}}
    cell: dict[str, object] = {
        "cell_type": "code",
        "execution_count": None,
        "metadata": {},
        "outputs": [output],
    }
    cells = [cell | {"source": "# Your feedback is below."}]
    notebook = {"nbformat": 4, "nbformat_minor": 4, "metadata": {}, "cells": cells}
    return origin.address, json.dumps(notebook).encode()
