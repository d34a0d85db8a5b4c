"""Take in the decisions that another marker has made in their copy of the folder."""

from collections.abc import Iterator

from msgspec.structs import replace

from bayeslabs.grading.marks import adjust, grades
from bayeslabs.grading.marks.written import COMMENT, MARKS
from bayeslabs.grading.record.database import Record
from bayeslabs.grading.record.entries import Decision


def merge(record: Record, other: Record, source: str) -> Iterator[str]:
    """Where both have decided the same thing apart, ours stands. Yields what could not be taken."""
    names = {(name, ""): "everyone" for name in record.labs}
    names |= {(one.lab, id): one.student for id, one in record.answers.items()}
    for lab, own in grades.of_term(record).items():
        for grade in own:
            subjects = [*grade.person.keys, *(attempt.id for attempt in grade.attempts)]
            names |= {(lab, subject): grade.person.label for subject in subjects}
    if extra := other.attempts.keys() - record.attempts.keys():
        yield f"{source} has graded {len(extra)} files that this folder lacks. Grade them here too."

    def slot(one: Decision) -> tuple[str, ...]:
        return one.lab, one.subject, one.kind, one.item

    ours = {slot(one): one for one in record.decisions}
    theirs = {slot(one): one for one in other.decisions if one.kind not in ("dispute", "regraded")}
    for place, one in theirs.items():
        held, who = ours.get(place), names.get((one.lab, one.subject))
        if one.id in record.order or (held and held.value == one.value):
            continue
        answer = other.answers.get(one.subject)
        what = f"{answer.question} {one.item} {one.value!r}" if answer else adjust.describe(one)
        if not who:
            yield f"Left behind in {source}, since this folder lacks that work: {what}."
        elif not held or held.id in other.order:
            record.decide(replace(one, source=source))
            if answer and one.item not in (MARKS, COMMENT, *record.desk.columns):
                record.desk.columns.append(one.item)
        elif answer:
            record.decide(replace(one, kind="dispute", source=source))
            yield f"{who}: {source} has {what}, but the record's stands until you choose."
        else:
            yield f"{who}: {source} has {what}, but this folder's {adjust.describe(held)} stands."
