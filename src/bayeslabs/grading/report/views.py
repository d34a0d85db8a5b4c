"""Write every view of the record into its folder."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cache

from bayeslabs.files import write
from bayeslabs.grading import folder
from bayeslabs.grading.marks import grades, sheet
from bayeslabs.grading.marks.grades import Grade
from bayeslabs.grading.record.database import Record
from bayeslabs.grading.report import changes, pages, tables, term, upload


@dataclass(frozen=True)
class Views:
    grades: list[Grade]
    changes: list[str]
    uploads: dict[str, list[str]]  # notes on each file for the LMS


def publish(record: Record, told: bool = True) -> Views:
    """Unless the instructor is `told` what has changed, the next command tells them."""
    files: dict[str, bytes] = {}
    uploads: dict[str, list[str]] = {}
    folder.take_sheets(record)
    labs = grades.of_term(record)
    for name, roster in record.rosters.items():
        made = upload.gradebook(roster, labs[name])
        file = _named("gradebook", name, record) + ".csv"
        files[file], uploads[file] = made.content, made.notes
    every = [grade for own in labs.values() for grade in own if grade.status != "missing"]
    news = [*dict.fromkeys(record.desk.notices), *changes.since(record.desk.reported, every)]

    links = pages.feedback_names(every)
    students = defaultdict(list)
    for grade in every:
        students[links[grade]].append(grade)
    page = cache(pages.feedback)  # most pages that go back to the LMS are the folder's own
    files |= {f"feedback/{name}": page(*own) for name, own in students.items()}

    def returned(grade: Grade) -> bytes:
        return pages.team_feedback(grade) if grade.person.team else page(grade)

    for name, own in labs.items():
        if name and (zipped := upload.feedback(own, returned)):
            file = _named("feedback", name, record) + ".zip"
            files[file] = zipped
            if apart := upload.without_address(own):
                uploads[file] = [
                    f"Not in it, since the LMS has no file of theirs to answer: {apart}."
                ]
    files |= {
        "grades.csv": tables.grades(every),
        "attempts.csv": tables.attempts(every),
        "history.csv": tables.history(record, every),
        "term.csv": term.table(labs),
        "written-answers.html": pages.written_answers(every),
        "report.html": pages.report(every, links, news, uploads),
    }
    marks, path = tables.marks(record, every), record.folder / sheet.NAME
    standings = changes.standings(every)
    # A grade is on record as ours before it is in any file that could be uploaded.
    for name, roster in list(record.rosters.items()):
        record.put(name, roster)
    for name in set(record.desk.files) - files.keys():
        (record.folder / name).unlink(missing_ok=True)
    for name, content in files.items():
        write(record.folder / name, content)

    with record.at_desk() as desk:
        # If the sheet has been saved meanwhile, it is left for the next command to take in.
        if not path.exists() or folder.fingerprint(path) == desk.sheets.get(sheet.NAME):
            write(path, marks)
            desk.sheets[sheet.NAME] = folder.fingerprint(path)
            desk.issued.add(desk.sheets[sheet.NAME])
        desk.files = list(files)
        desk.reported, desk.notices = standings, [] if told else news
    return Views(every, news, uploads)


def _named(stem: str, lab: str, record: Record) -> str:
    """The lab that was last graded has the plain name."""
    return stem if lab == record.desk.latest_lab or len(record.labs) == 1 else f"{stem}-{lab}"
