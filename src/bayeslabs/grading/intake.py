"""Add a download to the record. Nothing that is there already is removed."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress

from msgspec.structs import replace

from bayeslabs.errors import Unreadable
from bayeslabs.grading import copies
from bayeslabs.grading.assignment import Assignment
from bayeslabs.grading.batch import Batch
from bayeslabs.grading.collect import content
from bayeslabs.grading.collect.submissions import Submission
from bayeslabs.grading.marks import grades, written
from bayeslabs.grading.record.database import Record
from bayeslabs.grading.record.entries import Attempt, Copies, Decision, Outline, digest, now


def add_outline(record: Record, outline: Outline) -> None:
    before = record.labs.get(outline.name) or Outline(outline.name)
    earlier = {question.id: question for question in before.questions}
    with record.at_desk() as desk:
        for question in outline.questions:
            old = earlier.get(question.id, question)
            question.earlier_points = old.earlier_points
            if old.points != question.points:
                question.earlier_points = [*old.earlier_points, old.points]
                desk.notices.append(
                    f"Question {question.id} is now out of {question.points:g}, not "
                    f"{old.points:g}. Its marks are scaled in proportion."
                )
        record.put(outline.name, outline)


def add_attempts(
    record: Record, submissions: Sequence[Submission], batch: Batch, lab: str
) -> list[str]:
    """`lab` is the one that the class was set, if that is known. Returns the attempts' ids."""
    answered = {one.owner.key for one in submissions if one.lab and one.lab.name == lab}
    ids = []
    with record.at_desk() as desk:
        desk.runs += 1
        desk.latest_lab = lab or desk.latest_lab
        known = {one.identity or _place(one): one for one in record.attempts.values()}
        owners = {one.origin.owner for one in known.values()} | {one.owner for one in submissions}
        names = Counter(name for name, _ in {(owner.name, owner.lms_id) for owner in owners})
        for one, key in zip(submissions, batch.keys, strict=True):
            own, origin = one.lab.name if one.lab and not one.status else lab, one.origin
            among = lab if own != lab and one.owner.key not in answered else ""
            content_and_time = one.digest or one.file.name, origin.serial, str(origin.time)
            identity = digest(one.owner.key, own, among, content_and_time)
            new = Attempt(identity, origin, own, one.file.label, desk.runs, now(), among=among)
            attempt = known[identity] = known.get(identity) or known.pop(_place(new), new)
            if one.digest and not attempt.notebook:
                with suppress(Unreadable):
                    record.keep_notebook(one.digest, one.file.read())
            attempt.identity, attempt.notebook = identity, one.digest
            attempt.origin = replace(attempt.origin, owner=one.owner)
            attempt.status, attempt.note, attempt.untouched = one.status, one.note, one.untouched
            if key:
                _add_content(record, attempt, one, namesake=names[one.owner.name] > 1)
                _add_outcome(record, attempt, key, batch.faults.get(key, ""))
            record.put(attempt.id, attempt)
            ids.append(attempt.id)
    return ids


def _place(attempt: Attempt) -> str:
    """All that a migrated attempt can be known by."""
    return digest(attempt.origin.owner.key, attempt.lab, attempt.file.rpartition("/")[2])


def _add_content(record: Record, attempt: Attempt, one: Submission, namesake: bool) -> None:
    assert one.lab
    attempt.shown, attempt.written = one.shown, {}
    attempt.code, attempt.quoted = content.own_code(one.cells, one.lab), list(one.quoted)
    attempt.values, attempt.doubt = one.lab.solution.values, one.doubt
    attempt.mentions = content.mentions(one.cells, one.lab)
    owner = one.owner
    student = f"{owner.name} ({owner.lms_id})" if namesake and owner.lms_id else owner.name
    for question, found in one.written.items():
        words = written.text(found.pieces)
        answer = written.register(record, attempt.lab, question, owner, student, words)
        attempt.written[question] = replace(found, answer=answer)


def _add_outcome(record: Record, attempt: Attempt, key: str, fault: str) -> None:
    """A fault of ours leaves an earlier score standing."""
    attempt.fault = fault
    if fault:
        return
    old, new = record.outcomes.get(attempt.outcome), record.outcomes[key]
    if old and old.score != new.score:
        said = f"run again: {old.score:g} became {new.score:g}"
        record.decide(Decision("regraded", attempt.lab, attempt.id, value=said, by="the grader"))
    attempt.outcome = key


def add_copies(record: Record, lab: Assignment) -> None:
    counted = (grade.attempt for grade in grades.of_lab(record, lab.name) if grade.outcome)
    attempts = list({one.id: one for one in counted if one}.values())
    compared = [(one.id, one.code, one.written, one.quoted) for one in attempts]
    basis = digest(compared, [cell.source for cell in lab.solution.cells])
    if lab.name not in record.copies or record.copies[lab.name].basis != basis:
        record.put(lab.name, Copies(basis, copies.find(lab, attempts)))
