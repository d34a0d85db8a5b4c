"""Brightspace: an assignment's *Download*, the grades' export and import, *Add Feedback Files*."""

import re
from collections.abc import Mapping, Sequence

from bayeslabs.grading import sheets, times
from bayeslabs.grading.lms.common import Entry, Parts, Wanted, choose, listed, words
from bayeslabs.grading.record.entries import Origin, Owner, Roster, Student
from bayeslabs.grading.sheets import Sheet

EXCUSED = ""
EXPORTS_IDS = False

END = "End-of-Line Indicator"
ATTEMPT = re.compile(
    r"(?P<id>\d+)-\d+ - (?P<name>.+?) - (?P<day>(?:(?! - ).){3,25}\d{4}|\d{4}-\d\d-\d\d) "
    r"(?P<hour>\d{1,2})[:_]?(?P<minute>\d\d)(?P<half>\s?[AP]M)?(?= - |$)"
)
ASSIGNMENT = re.compile(r"(.*) Points Grade(?: <(.*)>)?", re.DOTALL)


def origins(files: Sequence[Parts]) -> dict[Parts, Origin]:
    found = {}
    for parts in files:
        if match := next(filter(None, map(ATTEMPT.match, parts)), None):
            time = times.read(match.expand(r"\g<day> \g<hour>:\g<minute>\g<half>"))
            owner = Owner(match["name"], match["id"], "Brightspace")
            found[parts] = Origin(owner, time=time, address=match[0])
    return found


def is_header(header: list[str], below: list[str]) -> bool:
    titles = {title.casefold() for title in header}
    return END.casefold() in titles and bool(titles & {"orgdefinedid", "username"})


def roster(sheet: Sheet, wanted: Wanted) -> Roster:
    titles = {at: m for at, title in enumerate(sheet.header) if (m := ASSIGNMENT.fullmatch(title))}
    column = choose(sheet, {at: match[1] for at, match in titles.items()}, wanted)
    keys = [title for title in ("OrgDefinedId", "Username") if sheet.column(title) is not None]
    known = {sheet.column(title) for title in (*keys, "Last Name", "First Name", "Email", END)}
    groups = [at for at in range(min(titles)) if at not in known]
    students = {}
    for number, row in sheet.rows.items():
        identity = [sheet.cell(number, title) for title in keys]
        logins = list(filter(None, (cell.removeprefix("#") for cell in identity[::-1])))
        names = [sheet.cell(number, title) for title in ("Last Name", "First Name")]
        id = logins[0] if logins else ""
        teams = [row[at].strip() for at in groups]
        name = ", ".join(filter(None, names)) or id
        students[number] = Student(id, name, identity, logins, teams, row[column].strip())
    points = re.search(r"MaxPoints:([\d.,]+)", titles[column][2] or "")
    possible = sheets.number(points[1]) if points else None
    title = sheet.header[column]
    return Roster("Brightspace", title, [*keys, title, END], listed(sheet, students), possible)


def team_names(owner: Owner) -> list[str]:
    """The member who uploaded may follow the team."""
    return [owner.name, owner.name.rpartition(" - ")[0]]


def identify(owner: Owner, students: Mapping[str, Student]) -> Student | None:
    """The number is in no export, but some sites put a username before the name."""
    username, _, name = owner.name.partition(" ")
    student = students.get(username.casefold())
    if not student or student.name == student.id:
        return student if student and len(words(name)) > 1 else None
    # A first name may be someone else's username.
    rest, own = set(words(name)), set(words(student.name))
    return student if rest >= own or (rest & own and username.isdecimal()) else None


def upload(roster: Roster, entries: Sequence[Entry]) -> bytes:
    rows = [[*entry.student.identity, entry.grade, "#"] for entry in entries]
    return sheets.encode([roster.header, *rows], "utf-8")


def feedback(origin: Origin, page: bytes) -> tuple[str, bytes] | None:
    return (f"{origin.address}/feedback.html", page) if origin.address else None
