"""Take in an LMS's gradebook, and tell the grades that people entered there from our own."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from msgspec.structs import replace

from bayeslabs.errors import UserError
from bayeslabs.grading import lms, sheets, times
from bayeslabs.grading.lms import groups
from bayeslabs.grading.lms.common import Wanted
from bayeslabs.grading.marks import grades
from bayeslabs.grading.record.database import Record
from bayeslabs.grading.record.entries import Outline, Roster


@dataclass(frozen=True)
class Options:
    gradebook: Path | None = None
    column: str | None = None
    out_of: float | None = None
    groups: Path | None = None

    def __bool__(self) -> bool:
        return any(vars(self).values())


def read(record: Record, lab: Outline, options: Options) -> Roster:
    """The lab's roster as it would be with these options. What they leave out is remembered."""
    old = record.rosters.get(lab.name)
    if options.gradebook:
        roster = _export(
            options.gradebook, record, Wanted(lab, options.column, old.column if old else ""), old
        )
    elif old and not options.column:
        roster = replace(old)
    else:
        raise UserError(
            "--column, --out-of and --groups are about a --gradebook, so give that too."
        )
    if options.out_of and options.gradebook and roster.possible not in (None, options.out_of):
        raise UserError(f"--out-of disagrees with the gradebook's own {roster.possible:g} points.")
    same = old if old and old.column == roster.column else roster
    roster.possible = options.out_of or roster.possible or same.possible
    if not roster.possible:
        raise UserError(
            f"the gradebook does not say what {roster.column!r} is out of. Export it again and "
            "leave it unedited, or give --out-of."
        )
    if options.groups:
        roster.groups = groups.read(options.groups, roster)
    return roster


def _export(path: Path, record: Record, wanted: Wanted, old: Roster | None) -> Roster:
    if path.resolve() in [
        (record.folder / name).resolve() for name in ["gradebook.csv", *record.desk.files]
    ]:
        raise UserError(f"{path} is where the filled-in gradebook goes. Give your LMS's export.")
    roster = lms.read_gradebook(path, wanted)
    roster.downloaded = datetime.fromtimestamp(int(path.stat().st_mtime), UTC).astimezone()
    if old and old.system == roster.system:
        # Whoever is missing from this export keeps their name and their adjustments.
        ids = {student.id for student in roster.students}
        roster.students += [replace(s, listed=False) for s in old.students if s.id not in ids]
        roster.groups = old.groups
        roster.exports = old.exports if old.column == roster.column else {}
    elif old and any(
        one.lab == wanted.lab.name and (one.kind == "assign" or one.subject.startswith(old.system))
        for one in record.decisions
    ):
        raise UserError(
            f"{path} is {roster.system}'s, but this lab's adjustments are for the students of a "
            f"{old.system} gradebook. Choose another --out."
        )
    for student in roster.students:
        ours = [grade for grade, _ in roster.exports.get(student.id, [])]
        student.theirs = bool(student.grade) and not any(same(student.grade, g) for g in ours)
    return roster


def same(cell: str, grade: str) -> bool:
    number = sheets.number(cell)
    return (cell.upper() if number is None else sheets.figure(number)) == grade


def add(record: Record, lab: str, roster: Roster, among: Collection[str] | None = None) -> None:
    """Keep the roster, and give the attempts `among` these ids the times that it shows."""
    with record.at_desk() as desk:
        desk.latest_lab = lab
        record.put(lab, roster)
        for grade in grades.of_lab(record, lab):
            student = grade.person.student
            if not (student and student.listed and student.time and grade.attempts):
                continue
            time = times.read(student.time)
            # A worksheet from before a resubmission still shows the earlier attempt's time.
            if not time or time in [attempt.origin.time for attempt in grade.attempts]:
                continue
            for one in grade.attempts:
                new = one.run == grade.attempts[-1].run and (among is None or one.id in among)
                if new and not one.origin.time and one.origin.owner.system == roster.system:
                    one.origin = replace(one.origin, time=time, late=student.late)
                    record.put(one.id, one)
