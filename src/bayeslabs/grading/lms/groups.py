"""Who is in which team, from Canvas's or Blackboard's export of groups or a table of one's own."""

from collections import defaultdict
from pathlib import Path

from bayeslabs.errors import UserError
from bayeslabs.grading import sheets
from bayeslabs.grading.lms.common import plain
from bayeslabs.grading.record.entries import Roster

TEAM = ["group_name", "group code", "group", "team"]
MEMBER = ["canvas_user_id", "user name", "username", "login_id", "id", "student", "name"]


def read(path: Path, roster: Roster) -> dict[str, list[str]]:
    """The ids of each team's members."""

    def starts(header: list[str], _: list[str]) -> bool:
        titles = {title.casefold() for title in header}
        return bool(titles.intersection(TEAM) and titles.intersection(MEMBER))

    sheet = sheets.read(path, starts, "a list of groups: it needs the columns group and student.")
    known = defaultdict(set)
    for student in roster.students:
        for name in filter(None, [student.id, student.name, *student.logins]):
            known[plain(name)].add(student.id)
    teams: dict[str, list[str]] = defaultdict(list)
    for row in sheet.rows:
        if team := sheet.cell(row, *TEAM).replace("_gc_", " "):  # Blackboard's code for a space
            member = sheet.cell(row, *MEMBER)
            if len(ids := known[plain(member)]) != 1:
                fits = "fits several students of" if ids else "is not in"
                raise sheet.error(row, f"{member!r} {fits} the gradebook. Give an id or a login.")
            teams[team] += ids
    if not teams:
        raise UserError(f"{path} puts nobody in a group.")
    return teams
