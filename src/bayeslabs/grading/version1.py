"""Migrate a folder of format version 1, which had no record: only the views, and `.results`."""

import html
import re
import shutil
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import msgspec

from bayeslabs.checks.findings import CORRECT, Finding, Result
from bayeslabs.errors import UserError
from bayeslabs.grading import sheets
from bayeslabs.grading.lms import SYSTEMS
from bayeslabs.grading.marks import gradebook, grades, sheet, written
from bayeslabs.grading.record.database import Record
from bayeslabs.grading.record.entries import (
    Answer,
    Attempt,
    Origin,
    Outcome,
    Outline,
    Owner,
    Piece,
    Written,
    digest,
    now,
)

KEPT = "version-1"  # the folder as it was
FILES = ["grades.csv", "gradebook.csv", "report.html", "written-answers.html", sheet.NAME]
FOLDERS = ["feedback", ".results"]

type Row = dict[str, str]


def is_here(folder: Path) -> bool:
    if (folder / ".results").is_dir():
        return True
    with suppress(UserError):
        rows = _grades(folder)
        return bool(rows) and "penalty" not in rows[0]
    return False


def _grades(folder: Path) -> list[Row]:
    needed = {"student", "lab", "status", "lms_id", "file", "total_max"}
    table = sheets.read(folder / "grades.csv", lambda header, _: needed <= set(header), "ours.")
    return [
        dict(zip(table.header, map(sheets.revive, r), strict=True)) for r in table.rows.values()
    ]


def migrate(record: Record, outline: Callable[[str], Outline]) -> None:
    folder = record.folder
    rows = _grades(folder) if (folder / "grades.csv").exists() else []
    marks = sheet.read(folder / sheet.NAME)[1] if (folder / sheet.NAME).exists() else {}
    labs = [row["lab"] for row in rows if row["status"] == "graded"]
    main = max(labs, key=labs.count, default="")
    with record.at_desk() as desk:
        desk.runs, desk.latest_lab = 1, main
        desk.files = [
            "gradebook.csv",
            *(f"feedback/{p.name}" for p in folder.glob("feedback/*.html")),
        ]
        for lab in {*labs, *(row.get("lab", main) for row in marks.values())} - {""}:
            record.put(lab, outline(lab))
        _attempts(record, rows, main)
        _answers(record, marks, main)
        if marks:
            sheet.Importer(record, KEPT, own=False).take(folder / sheet.NAME)
        _copy(folder)
        _gradebook(record, main)
        desk.notices.append(f"This folder now has a record. Its earlier files are in {KEPT}/.")
    shutil.rmtree(folder / ".results", ignore_errors=True)


def _copy(folder: Path) -> None:
    try:
        (folder / KEPT).mkdir(exist_ok=True)
        for name in filter(lambda name: (folder / name).exists(), FILES + FOLDERS):
            if name in FILES:
                shutil.copy2(folder / name, folder / KEPT / name)
            else:
                shutil.copytree(folder / name, folder / KEPT / name, dirs_exist_ok=True)
    except OSError as error:
        raise UserError(f"the files of {folder} cannot be copied to {KEPT}: {error}") from None


def _attempts(record: Record, rows: list[Row], main: str) -> None:
    paths = [tuple(row["file"].split("/")) for row in rows]
    named: dict[tuple[str, ...], Origin] = {}
    for system in (SYSTEMS["Canvas"], SYSTEMS["Moodle"]):
        # A student's zip is the part of the path that has their name.
        tops = {path: path[: _named_part(path, row)] for path, row in zip(paths, rows, strict=True)}
        found = system.origins(list(tops.values()))
        named |= {path: found[top] for path, top in tops.items() if top in found}
    stored = defaultdict(list)
    for file in sorted(record.folder.glob(".results/*.json")):
        with suppress(msgspec.DecodeError):
            outcome = msgspec.json.decode(file.read_bytes(), type=Outcome)
            stored[tuple((r.exercise, r.score) for r in outcome.results)].append(outcome)
    for row, path in zip(rows, paths, strict=True):
        origin = named.get(path) or Origin(Owner(row["student"]))
        id, lab = digest(KEPT, row), row["lab"] if row["status"] in ("graded", "error") else main
        attempt = Attempt(id, origin, lab, row["file"], 1, now())
        attempt.untouched = "It is the untouched template." in row["note"]
        if row["status"] == "graded":
            attempt.outcome = id
            record.put(id, _outcome(record, row, stored))
        elif row["status"] == "error":
            attempt.fault = row["note"].removeprefix("The grader failed: ")
        else:
            attempt.status, attempt.note = row["status"], row["note"]
        record.put(id, attempt)


def _named_part(path: tuple[str, ...], row: Row) -> int:
    return next((at + 1 for at, part in enumerate(path) if f"_{row['lms_id']}_" in part), len(path))


def _outcome(
    record: Record, row: Row, stored: dict[tuple[tuple[str, float], ...], list[Outcome]]
) -> Outcome:
    """The stored outcome with this row's scores and the words of this student's feedback."""
    items = record.labs[row["lab"]].exercises
    scores = tuple((one.id, sheets.number(row.get(f"exercise_{one.id}", "")) or 0) for one in items)
    name = re.sub(r"[^\w-]+", "_", row["student"]) + (f"_{row['lms_id']}" if row["lms_id"] else "")
    page = record.folder / "feedback" / f"{name}.html"
    said = html.unescape(re.sub("</?code>", "`", page.read_text("utf-8"))) if page.exists() else ""
    fitting = [
        one
        for one in stored.get(scores, [])
        if all(finding.message in said for result in one.results for finding in result.findings)
        and all(problem.text() in said for problem in one.problems[:20])
    ]
    if fitting:
        return max(fitting, key=lambda one: len(one.problems))
    results = []
    for item, (_, score) in zip(items, scores, strict=True):
        code = CORRECT if score == item.points else "unrecorded"
        message = "The details are in the feedback that you were first given."
        results.append(Result(item.id, [Finding(item.id, code, message, score, item.points)]))
    return Outcome(results, [])


def _answers(record: Record, marks: dict[int, Row], main: str) -> None:
    """A row's key is a digest of its owner and its words, which tells namesakes apart."""
    attempts = defaultdict(list)
    for attempt in record.attempts.values():
        attempts[attempt.origin.owner.name].append(attempt)
    keys = {row["key"].lower() for row in marks.values()}
    for number, row in marks.items():
        key, lab, question = row["key"].lower(), row.get("lab", main), row.get("question", "")
        words, student = row.get("answer", ""), row.get("student", "")
        own = [one for one in attempts[student] if one.lab == lab]
        ids = {written.first_id(a.origin.owner, question, words): a.origin.owner for a in own}
        if key not in ids and (other := keys & ids.keys()):
            raise UserError(
                f"{record.folder / sheet.NAME}, row {number}: its key belongs on another row, and "
                f"this one's is {other.pop()}. Was the sheet sorted without some of its columns?"
            )
        if not re.fullmatch("k[0-9a-f]{24}", key):
            continue
        owner = ids.get(key) or (next(iter(ids.values())) if len(ids) == 1 else None)
        record.put(key, Answer(key, lab, question, owner.key if owner else "", student, words))
        most = sheets.number(row.get("out_of", ""))
        for item in record.labs[lab].questions:
            if item.id == question and most and most != item.points:
                item.earlier_points = [*item.earlier_points, most]
                record.put(lab, record.labs[lab])
        if not row.get("state"):
            _place(record, [one for one in own if one.origin.owner == owner], record.answers[key])


def _place(record: Record, attempts: list[Attempt], answer: Answer) -> None:
    """Of two notebooks from one student, the first row is the first's, and a lone row is both's."""
    earlier = {
        one.written[answer.question].answer for one in attempts if answer.question in one.written
    }
    for attempt in attempts[len(earlier) :]:
        attempt.written[answer.question] = Written([Piece(answer.text)], answer=answer.id)
        record.put(attempt.id, attempt)


def _gradebook(record: Record, lab: str) -> None:
    """The cells that were filled in are our own export, and may be written over."""
    report, path = record.folder / KEPT / "report.html", record.folder / KEPT / "gradebook.csv"
    said = html.unescape(report.read_text("utf-8")) if report.exists() else ""
    column = re.search(r"Totals entered in the column ['\"](.*?)['\"]: \d", said)
    if not (column and path.exists()):
        return
    with suppress(UserError):  # the next run with --gradebook will say what it lacks
        roster = gradebook.read(record, record.labs[lab], gradebook.Options(path, column[1]))
        record.put(lab, roster)
        for grade in grades.of_lab(record, lab):
            if (student := grade.person.student) and student.grade and grade.outcome:
                total = sheets.figure(sheets.number(student.grade))
                student.theirs, roster.exports[student.id] = False, [(total, roster.downloaded)]
        gradebook.add(record, lab, roster)
