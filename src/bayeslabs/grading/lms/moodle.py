"""Moodle: *Download all submissions*, the grading worksheet, and a zip of feedback files.

A worksheet's titles are translated, so its columns are also known by what they hold.
"""

import re
from collections.abc import Mapping, Sequence

from bayeslabs.errors import UserError
from bayeslabs.grading import sheets
from bayeslabs.grading.lms.common import Entry, Parts, Wanted, listed, words
from bayeslabs.grading.record.entries import Origin, Owner, Roster, Student
from bayeslabs.grading.sheets import Sheet

EXCUSED = ""
EXPORTS_IDS = True

FOLDER = re.compile(r"(?P<name>.*?)(?:_(?P<id>\d+))?_assignsubmission_")
PARTICIPANT = re.compile(r"\s*[^\d,;\t]+(\d+)\s*")  # "Participant 123", in any language
TIME = re.compile(r"-|(?=.*\d{4})(?=.*\d[:.]\d\d).{10,60}")


def origins(files: Sequence[Parts]) -> dict[Parts, Origin]:
    found = {}
    for parts in files:
        if match := next(filter(None, map(FOLDER.match, parts)), None):
            # A team's number and a participant's come from different lists, and may be equal.
            owner = Owner(match["name"], match["id"] or "", "Moodle", match[0])
            found[parts] = Origin(owner, address=f"{match[0]}file" if match["id"] else "")
    return found


def is_header(header: list[str], below: list[str]) -> bool:
    return (
        sum(map(bool, header)) >= 4
        and header[0].casefold() not in ("student", "last name", "username", "orgdefinedid")
        and not PARTICIPANT.fullmatch(header[0])
        and bool(below and PARTICIPANT.fullmatch(below[0]))
    )


def roster(sheet: Sheet, wanted: Wanted) -> Roster:
    columns = [[cell.strip() for cell in own] for own in zip(*sheet.rows.values(), strict=True)]
    grade = _grade_column(sheet, columns, wanted.column)
    times = [at for at in range(grade + 2, len(columns)) if all(map(TIME.fullmatch, columns[at]))]
    submitted, graded = (
        sheet.column("Last modified (submission)"),
        sheet.column("Last modified (grade)"),
    )
    if not (submitted or graded) and len(times) > 1:
        submitted, graded = times[0], times[-1]
    # Under blind marking there are no names, and the status comes first.
    name = sheet.column("Full name")
    if not name and sheet.column("Status") != 1 and grade > 2:
        name = 1 if 2 * len(set(columns[1])) > len(columns[1]) else None
    group = sheet.column("Group")
    groups = [group] if group else [] if sheet.column("Status") else range(2, grade)

    students = {}
    for number, row in sheet.rows.items():
        if not (match := PARTICIPANT.fullmatch(row[0])):
            raise sheet.error(number, f"{row[0]!r} is not an identifier like 'Participant 123'.")
        emails = [cell.strip() for cell in row[2:grade] if "@" in cell]
        status = sheet.cell(number, "Status").casefold()
        students[number] = Student(
            match[1],
            row[name or 0].strip(),
            [row[at].strip() for at in sorted({0, name or 0})],
            [*emails, *(email.partition("@")[0] for email in emails)],
            [row[at].strip() for at in groups],
            grade=row[grade].strip(),
            time=row[submitted].strip().strip("-") if submitted else "",
            late=True
            if re.search(r"\blate\b", status)
            else False
            if "extension" in status
            else None,
        )
    header = [sheet.header[at] for at in (*sorted({0, name or 0}), grade, grade + 1)]
    header.append(sheet.header[graded] if graded else "Last modified (grade)")
    possible = sheets.number(columns[grade + 1][0])
    return Roster("Moodle", sheet.header[grade], header, listed(sheet, students), possible)


def _grade_column(sheet: Sheet, columns: list[list[str]], title: str | None) -> int:
    """The grade is just left of its maximum, which is the same number in every row."""
    numbers = [set(map(sheets.number, cells)) for cells in columns]
    maxima = [at for at, own in enumerate(numbers) if len(own) == 1 and None not in own]
    grade = sheet.column(title) if title else sheet.column("Grade") or max(maxima, default=1) - 1
    if not grade or grade + 1 not in maxima:
        raise UserError(
            f"{sheet.path} has no grade column with one maximum grade beside it. In Moodle, grade "
            "the assignment with points and download the worksheet again, or give --column."
        )
    return grade


def team_names(owner: Owner) -> list[str]:
    return [owner.name]


def identify(owner: Owner, students: Mapping[str, Student]) -> Student | None:
    """The number alone could be a team's, so the name must be the participant's too."""
    student = students.get(owner.lms_id)
    if not student or student.id != owner.lms_id:
        return None
    given = {*words(owner.name), owner.lms_id}
    return student if any(given >= set(words(name)) for name in student.identity) else None


def upload(roster: Roster, entries: Sequence[Entry]) -> bytes:
    """Moodle skips a row whose grade has changed since the time in its last column.

    That time is read in English only, and a decimal comma is safe only in some languages.
    """
    most = sheets.figure(roster.possible)
    rows = [
        [*one.student.identity, one.grade.replace(",", "."), most, one.as_of.isoformat()]
        for one in entries
    ]
    return sheets.encode([roster.header, *rows], "utf-8")


def feedback(origin: Origin, page: bytes) -> tuple[str, bytes] | None:
    if not origin.address:
        return None
    name = origin.owner.name.replace("_", " ")  # Moodle takes the number after the first one
    return f"{name}_{origin.owner.lms_id}_assignsubmission_file/feedback.html", page
