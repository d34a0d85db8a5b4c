"""An instructor's adjustments. Each is one more decision in the record, and runs no notebook."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from bayeslabs.errors import UserError
from bayeslabs.grading import times
from bayeslabs.grading.marks import flags, grades, people, written
from bayeslabs.grading.marks.grades import Grade
from bayeslabs.grading.record.database import Record
from bayeslabs.grading.record.entries import Decision, Item
from bayeslabs.grading.sheets import figure


def chosen_lab(record: Record, name: str | None) -> str:
    labs = sorted(record.labs)
    set_ = {one.lab for one in record.attempts.values() if one.lab and not one.among}
    if name in labs or (not name and len(set_) == 1):
        return name or set_.pop()
    if not labs:
        raise UserError("no lab has been recognised in this folder. Grade again, with --lab.")
    raise UserError(f"give --lab one of this folder's labs: {', '.join(labs)}.")


@dataclass
class Adjuster:
    """Each method takes what was typed. With `undo`, it takes back that adjustment instead."""

    record: Record
    lab: str
    reason: str = ""
    undo: bool = False
    source: str = "adjust"

    @cached_property
    def grades(self) -> list[Grade]:
        return grades.of_lab(self.record, self.lab)

    def find(self, who: str) -> list[Grade]:
        found = people.find([grade.person for grade in self.grades], who)
        return [grade for grade in self.grades if grade.person in found]

    def override(self, who: Sequence[Grade], points: str | None, item: str | None = None) -> None:
        if not (self.undo or self.reason.strip()):
            raise UserError("an override needs a reason.")
        for grade in who:
            if item and not grade.outcome:
                raise UserError(f"{grade.person.label} has no score, so override the whole total.")
            part = self._item(item) if item else None
            most = grade.weight(part) if part else grade.total_max
            if not (most or self.undo):
                raise UserError(f"{item or 'this file'} is worth no points.")
            value = None if self.undo else written.mark(self._needed(points, "the points"), most)
            self._about(grade, "override", value, part.id if part else "", most)

    def excuse(self, who: Sequence[Grade]) -> None:
        for grade in who:
            self._about(grade, "excuse", True)

    def extend(self, who: Sequence[Grade], time: str | None) -> None:
        until = self._time(time)
        for grade in who:
            if until and (due := grade.decided("due")) and until <= due.value["time"]:
                raise UserError(f"{until} is no extension: the lab is due at {due.value['time']}.")
            self._about(grade, "extend", until)

    def handed_in(self, who: Sequence[Grade], time: str | None) -> None:
        for grade in who:
            if not grade.attempt:
                raise UserError(f"{grade.person.label} has handed nothing in.")
        for attempt in dict.fromkeys(grade.attempt.id for grade in who if grade.attempt):
            self._decide([attempt], "handed-in", self._time(time))

    def count(self, who: Sequence[Grade], attempt: str | None) -> None:
        for grade in who:
            self._about(grade, "count", None if self.undo else self._attempt(grade, attempt))

    def withdraw(self, who: Sequence[Grade], attempt: str | None) -> None:
        for id in dict.fromkeys(self._attempt(grade, attempt) for grade in who):
            self._decide([id], "withdraw", True)

    def _attempt(self, grade: Grade, number: str | None) -> str:
        ids = {str(at): one.id for at, one in enumerate(grade.attempts, 1)}
        if number not in ids:
            raise UserError(f"{grade.person.label} has {len(ids)} attempts: see attempts.csv.")
        return ids[number]

    def overwrite(self, who: Sequence[Grade]) -> None:
        for grade in who:
            student = grade.person.student
            if not student or not student.theirs:
                raise UserError(f"the gradebook has no grade of its own for {grade.person.label}.")
            self._about(grade, "overwrite", student.grade)

    def settle(self, who: Sequence[Grade]) -> None:
        for grade in who:
            settled = [item for kind, item in grade.decisions if kind == "settle"]
            texts = (
                dict.fromkeys(settled) if self.undo else {f.id: f.text for f in flags.raised(grade)}
            )
            if not texts:
                raise UserError(f"{grade.person.label} has no such flag.")
            for id, text in texts.items():
                self._about(grade, "settle", text, id)
            for one in [] if self.undo else grade.answers:
                for name in {dispute.item for dispute in one.disputes}:
                    written.enter(self.record, one, name, one.cell(name), self.source)

    def assign(self, file_owner: str, students: Sequence[str]) -> None:
        owners = {owner.key: owner for grade in self.grades for owner in grade.person.owners}
        alone = [people.Person(o.key, o.name, owners=[o]) for o in owners.values()]
        try:
            (owner,) = people.find(people.labelled(alone), file_owner)
        except UserError:
            raise UserError(
                f"{file_owner!r} is not the name or id on exactly one owner's files: see `student` "
                "and `lms_id` in grades.csv. To take one file away from a student, `withdraw` it."
            ) from None
        listed = [grade.person for grade in self.grades if grade.person.student]
        if not (self.undo or listed and students):
            raise UserError("name one or more students of this lab's gradebook.")
        ids = [person.lms_id for student in students for person in people.find(listed, student)]
        self._decide([owner.key], "assign", list(dict.fromkeys(ids)))

    def due(self, time: str | None, penalty: float | None, at_most: float | None) -> None:
        """A new date keeps the penalty, unless that is given too."""
        held = self.record.in_force(self.lab, [""]).get(("due", ""))
        before = held.value if held else {"penalty": 0, "at_most": 100}
        penalty = before["penalty"] if penalty is None else penalty
        at_most = before["at_most"] if at_most is None else at_most
        if not (0 <= penalty <= 100 and 0 <= at_most <= 100):
            raise UserError("a penalty is a percentage, from 0 to 100.")
        self._decide(
            [""], "due", {"time": self._time(time), "penalty": penalty, "at_most": at_most}
        )

    def weight(self, item: str, points: str | None) -> None:
        """`written` stands for every written question."""
        outline = self.record.labs[self.lab]
        value = None if self.undo else written.mark(self._needed(points, "the points"), 10_000)
        for one in outline.questions if item == "written" else [self._item(item)]:
            self._decide([""], "weight", value, one.id)
        if not any(grade.total_max for grade in grades.of_lab(self.record, self.lab)):
            raise UserError("that would leave the lab with no points at all.")

    def _item(self, id: str) -> Item:
        outline = self.record.labs[self.lab]
        items = {item.id.upper(): item for item in outline.exercises + outline.questions}
        if id.upper() not in items:
            raise UserError(f"{self.lab} has no {id!r}. Choose from: {', '.join(items)}.")
        return items[id.upper()]

    def _needed(self, value: str | None, what: str) -> str:
        if value is None:
            raise UserError(f"give {what}, or --undo.")
        return value

    def _time(self, text: str | None) -> str | None:
        return None if self.undo else times.shown(times.typed(self._needed(text, "the time")))

    def _about(
        self, grade: Grade, kind: str, value: Any, item: str = "", out_of: float | None = None
    ) -> None:
        basis = grade.attempts[-1].id if grade.attempts else ""
        self._decide(grade.person.keys, kind, value, item, out_of, basis)

    def _decide(
        self,
        subjects: Sequence[str],
        kind: str,
        value: Any,
        item: str = "",
        out_of: float | None = None,
        basis: str = "",
    ) -> None:
        if self.undo and (kind, item) not in self.record.in_force(self.lab, subjects):
            raise UserError(f"there is no such {kind} to undo.")
        value = None if self.undo else value
        self.record.decide(
            Decision(
                kind, self.lab, subjects[0], item, value, out_of, self.reason, basis, self.source
            )
        )
        if not subjects[0]:
            with self.record.at_desk() as desk:
                desk.notices.append(f"{self.lab}: {describe(self.record.decisions[-1])}.")


def describe(decision: Decision) -> str:
    """An adjustment in words, without its reason."""
    value, item = decision.value, decision.item
    if value is None:
        return f"{decision.kind} {item} undone".replace("  ", " ")
    if decision.kind == "due":
        cost = f", less {value['penalty']:g}% a day up to {value['at_most']:g}%"
        return f"due {value['time']}" + (cost if value["penalty"] else "")
    if decision.kind == "override":
        return f"{item or 'total'} set to {figure(value)} of {figure(decision.out_of)}"
    if decision.kind == "weight":
        return f"{item} is worth {figure(value)}" if value else f"{item} is dropped"
    return {
        "assign": f"assigned to {', '.join(value) if isinstance(value, list) else ''}",
        "count": "a chosen attempt counts",
        "excuse": "excused",
        "extend": f"extension to {value}",
        "handed-in": f"handed in {value}",
        "overwrite": f"the gradebook's own {value} is replaced",
        "withdraw": "an attempt is withdrawn",
        "settle": f"flag settled: {value}",
    }.get(decision.kind, str(value))


def adjustments(grade: Grade) -> list[Decision]:
    """Those in force for this student alone."""
    own = (one for one in grade.decisions.values() if one.subject)
    return [one for one in own if one.kind not in ("assign", "regraded", "settle")]
