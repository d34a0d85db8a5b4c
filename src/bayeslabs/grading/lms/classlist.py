"""Who is in a class: from any system's gradebook, or from a plain list."""

from pathlib import Path

from bayeslabs.grading import lms, sheets
from bayeslabs.grading.lms.common import Wanted, listed
from bayeslabs.grading.record.entries import Outline, Roster, Student

IDS = ["id", "student id", "lms_id", "login", "username", "email", "student", "name"]
NAMES = ["name", "full name", "student"]
EXPECTED = "a roster: give an LMS's gradebook, or a table headed student, name, login, id or email."


def read(path: Path) -> Roster:
    def is_gradebook(header: list[str], below: list[str]) -> bool:
        # A plain list may begin Student, ID too, but only Canvas's has a column of sections.
        titles = {title.casefold() for title in header}
        own = [name for name, one in lms.SYSTEMS.items() if one.is_header(header, below)]
        return bool(own) and (own != ["Canvas"] or "section" in titles)

    def starts(header: list[str], below: list[str]) -> bool:
        return is_gradebook(header, below) or any(title.casefold() in IDS for title in header)

    sheet = sheets.read(path, starts, EXPECTED)
    if is_gradebook(sheet.header, next(iter(sheet.rows.values()), [])):
        found = lms.read_gradebook(path, Wanted(Outline(""), any_column=True))
        students = [Student(one.id, one.name, one.identity, one.logins) for one in found.students]
        return Roster(found.system, "", [], students)
    rows = {}
    for row in sheet.rows:
        cells = [cell for title in IDS if (cell := sheet.cell(row, title))]
        id = cells[0] if cells else ""
        parts = " ".join(sheet.cell(row, title) for title in ("first name", "last name")).strip()
        logins = [*cells, *(cell.partition("@")[0] for cell in cells if "@" in cell)]
        rows[row] = Student(id, sheet.cell(row, *NAMES) or parts or id, [], logins)
    return Roster("", "", [], listed(sheet, rows))
