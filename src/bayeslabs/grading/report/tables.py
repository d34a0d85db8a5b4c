"""The record's views for a spreadsheet."""

from collections.abc import Iterator, Mapping, Sequence

from bayeslabs.grading import sheets, times
from bayeslabs.grading.marks import adjust, flags, sheet, written
from bayeslabs.grading.marks.grades import Grade
from bayeslabs.grading.marks.written import COMMENT, MARKS, Marked
from bayeslabs.grading.record.database import Record
from bayeslabs.grading.record.entries import Item
from bayeslabs.grading.sheets import figure

SUPERSEDED = "not counted: this answer has been replaced"

type Row = dict[str, str]


def _table(header: Sequence[str], rows: Sequence[Mapping[str, str]]) -> bytes:
    return sheets.encode([header, *([row.get(title, "") for title in header] for row in rows)])


def notes(grade: Grade) -> list[str]:
    said = [flag.text for flag in flags.raised(grade)]
    said += [grade.attempt.note] if grade.attempt else []
    for one in adjust.adjustments(grade):
        text = adjust.describe(one) + (f": {one.reason.rstrip('.')}" if one.reason else "")
        said.append(f"{text[0].upper()}{text[1:]}.")
    if grade.kept:
        said.append(f"The gradebook's own {grade.kept} is kept.")
    return list(dict.fromkeys(filter(None, said)))


def grades(every: Sequence[Grade]) -> bytes:
    """Work that has no score has no numbers at all, and never a 0."""
    parts = ["score", "max_score", "written_score", "written_max", "unmarked"]
    header = ["student", "lab", *parts[:2], "status", *parts[2:], "total", "total_max"]
    header += ["lms_id", "late", "file", "note", "name", "team", "days_late", "penalty"]
    rows, exercises = [], dict[str, None]()
    for grade in every:
        person = grade.person
        row = {
            "student": person.handle,
            "lab": grade.lab.name,
            "status": grade.status,
            "lms_id": person.lms_id,
            "late": "yes" if grade.lateness.late else "",
            "file": grade.attempt.file if grade.attempt else "",
            "note": " ".join(notes(grade)),
            "name": person.label,
            "team": person.team,
            "days_late": figure(grade.lateness.days or None),
        }
        if grade.total is not None:
            row |= {"total": figure(grade.total), "total_max": figure(grade.total_max)}
        if grade.status == "graded":
            points = {f"exercise_{one.id}": grade.points[one.id] for one in grade.lab.exercises}
            numbers = {name: getattr(grade, name) for name in [*parts, "penalty"]}
            row |= {name: figure(value) for name, value in (numbers | points).items()}
            exercises |= dict.fromkeys(points)
        rows.append(row)
    rows.sort(key=lambda row: row["student"].casefold())
    return _table([*header, *exercises], rows)


def attempts(every: Sequence[Grade]) -> bytes:
    header = ["name", "lab", "attempt", "counts", "status", "score", "handed_in", "graded", "file"]
    rows = [
        [
            grade.person.label,
            grade.lab.name,
            str(number),
            "yes" if one is grade.attempt else "",
            one.status or ("graded" if one.id in grade.outcomes else "error"),
            figure(grade.outcomes[one.id].score) if one.id in grade.outcomes else "",
            times.shown(one.origin.time) if one.origin.time else "late" * bool(one.origin.late),
            times.shown(one.seen),
            one.file,
        ]
        for grade in every
        for number, one in enumerate(grade.attempts, 1)
    ]
    return sheets.encode([header, *rows])


def _state(one: Marked) -> Iterator[str]:
    for dispute in one.disputes:
        given = figure(dispute.value) if dispute.item == MARKS else repr(dispute.value)
        yield f"disputed: {dispute.source} has the {dispute.item} {given}"
    if one.earlier and one.marks is None:
        yield f"changed: the earlier answer had {figure(one.earlier[-1].marks)}"
    elif one.blank and one.marks is None:
        yield "no answer: it counts as 0 unless you mark it"


def marks(record: Record, every: Sequence[Grade]) -> bytes:
    """A row for each answer that counts, and then for each earlier one that has been marked."""
    shown = {one.answer.id: (one, "; ".join(_state(one))) for g in every for one in g.answers}
    for id, answer in record.answers.items():
        if id not in shown and record.about.get((answer.lab, id)):
            questions = {question.id: question for question in record.labs[answer.lab].questions}
            given = [one.out_of for one in record.about[answer.lab, id] if one.out_of]
            gone = Item(answer.question, "", given[-1] if given else 0)
            one = written.marked(record, answer, questions.get(answer.question, gone))
            shown[id] = one, SUPERSEDED
    rows = [
        {name: one.cell(name) for name in [MARKS, COMMENT, *record.desk.columns]}
        | {
            "lab": one.answer.lab,
            "question": one.question.id,
            "student": one.answer.student,
            "answer": sheet.shortened(one.answer.text),
            "out_of": figure(one.question.points),
            "state": state,
            "key": one.key,
        }
        for one, state in shown.values()
    ]
    rows.sort(
        key=lambda r: (r["state"] == SUPERSEDED, r["lab"], r["question"], r["student"].casefold())
    )
    return _table(sheet.COLUMNS + record.desk.columns, rows)


def history(record: Record, every: Sequence[Grade]) -> bytes:
    names: dict[tuple[str, str], list[str]] = {}
    for grade in every:
        for subject in [*grade.person.keys, *(attempt.id for attempt in grade.attempts)]:
            names.setdefault((grade.lab.name, subject), []).append(grade.person.label)
    rows = []
    for one in record.decisions:
        answer = record.answers.get(one.subject)
        who = names.get((one.lab, answer.owner if answer else one.subject))
        what = adjust.describe(one)
        if answer:
            given = (
                f"{figure(one.value)} of {figure(one.out_of)}" if one.item == MARKS else one.value
            )
            what = f"{answer.question} {one.item}: {'cleared' if one.value is None else given}"
            what += " (disputed, and not applied)" * (one.kind == "dispute")
        name = "; ".join(who) if who else answer.student if answer else one.subject or "everyone"
        rows.append([one.at.isoformat(" "), one.lab, name, what, one.reason, one.by, one.source])
    return sheets.encode([["when", "lab", "name", "decision", "reason", "by", "through"], *rows])
