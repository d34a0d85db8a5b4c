"""What has changed since the last command, by name."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from msgspec.structs import replace

from bayeslabs.grading.marks import adjust
from bayeslabs.grading.marks.grades import Grade
from bayeslabs.grading.record.entries import Standing
from bayeslabs.grading.sheets import figure


def standings(every: Sequence[Grade]) -> dict[str, Standing]:
    return {f"{grade.lab.name} {grade.person.key}": _standing(grade) for grade in every}


def _standing(grade: Grade) -> Standing:
    late = [f"{grade.lateness.percent:g}% off for lateness"] if grade.penalty else []
    return Standing(
        grade.person.label,
        grade.status
        if grade.total is None
        else f"{figure(grade.total)} of {figure(grade.total_max)}",
        grade.attempt.id if grade.attempt else "",
        figure(grade.outcome.score) if grade.outcome else "",
        {one.question.id: figure(one.marks) for one in grade.answers if one.marks is not None},
        [*map(adjust.describe, adjust.adjustments(grade)), *late],
        len(grade.attempts),
    )


def since(before: Mapping[str, Standing], every: Sequence[Grade]) -> list[str]:
    """`every` is the whole term, where a student with nothing handed in or decided has no grade."""
    sizes = Counter(grade.lab.name for grade in every)
    known = {key.partition(" ")[0] for key in before}
    fresh = {lab: size for lab, size in sizes.items() if lab not in known and size > 1}
    lines = [f"{lab or 'No known lab'}: {size} students, all new." for lab, size in fresh.items()]
    gone = dict(before)
    for grade in (grade for grade in every if grade.lab.name not in fresh):
        lab, new = grade.lab.name, _standing(grade)
        keys = [key for own in grade.person.keys if (key := f"{lab} {own}") in before]
        for key in keys:
            gone.pop(key, None)
        who = f"{new.name}, {lab}" if lab and len(sizes.keys() - {""}) > 1 else new.name
        if not keys:
            lines.append(f"{who}: new, {new.total}.")
        elif (old := replace(before[keys[0]], name=new.name)) != new:
            total = f"{old.total} → {new.total}" if old.total != new.total else f"still {new.total}"
            why = "; ".join(_reasons(old, new, grade))
            lines.append(f"{who}: {total}{f' ({why})' if why else ''}.")
    return lines + [
        f"{old.name}: {old.total} → no grade." for key, old in gone.items() if key[0] != " "
    ]


def _reasons(old: Standing, new: Standing, grade: Grade) -> Iterator[str]:
    if old.attempt != new.attempt and grade.attempt:
        yield f"attempt {grade.number(grade.attempt)} now counts"
    elif old.attempts < new.attempts:
        yield f"attempt {new.attempts} is new, but does not count"
    if old.score and new.score and old.score != new.score:
        yield f"exercises {old.score} → {new.score}"
    for question in old.marks | new.marks:
        was, now = old.marks.get(question), new.marks.get(question)
        if now is None:
            yield f"{question} had {was}, and is to be marked again"
        elif was != now:
            unused = (
                grade.excused or grade.decided("override") or grade.decided("override", question)
            )
            said = f"{question} {was} → {now}" if was else f"{question} marked {now}"
            yield f"{said}, which an adjustment outweighs" if unused else said
    yield from (text for text in new.adjustments if text not in old.adjustments)
    yield from (f"no longer {text}" for text in old.adjustments if text not in new.adjustments)
