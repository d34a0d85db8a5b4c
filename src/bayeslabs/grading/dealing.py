"""Deal each student a version of a lab, and know whose is whose when the work comes back."""

import hmac
import secrets
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import msgspec

from bayeslabs.course import Course
from bayeslabs.errors import UserError
from bayeslabs.files import write
from bayeslabs.grading.assignment import Assignment
from bayeslabs.grading.collect.submissions import Submission
from bayeslabs.grading.lms.common import plain
from bayeslabs.grading.marks.people import Index, Person
from bayeslabs.grading.record.entries import Roster, Student


class Deal(msgspec.Struct):
    roster: Roster
    values: dict[str, dict[str, Any]] = {}  # by student's id


def dealt(course: Course, lab: str) -> Deal | None:
    try:
        return msgspec.json.decode(course.deal(lab).read_bytes(), type=Deal)
    except FileNotFoundError:
        return None
    except msgspec.DecodeError as error:
        raise UserError(f"{course.deal(lab)} is damaged: {error}.") from None


def _secret(course: Course) -> bytes:
    path = course.versions / "secret.txt"
    if not path.exists():
        write(path, secrets.token_hex(16).encode())
        path.chmod(0o600)
    return path.read_bytes().strip()


def deal(lab: Assignment, roster: Roster) -> tuple[Deal, list[Student]]:
    """Add these students to the lab's deal. Also returns those whose version has had to change.

    A value, once dealt, stays for as long as the lab still offers it.
    """
    choices, secret = lab.choices, _secret(lab.course)
    if not choices:
        raise UserError(
            f"nothing in {lab.name} varies. Give a cell `:vary:`, or leave out --roster."
        )
    before = dealt(lab.course, lab.name) or Deal(roster)
    if before.roster.system != roster.system:
        raise UserError(
            f"{lab.name} was dealt from another kind of roster. Give one like it or, if nobody has "
            f"their version yet, delete {lab.course.deal(lab.name)}."
        )
    students = {one.id: one for one in [*before.roster.students, *roster.students]}
    now, changed = Deal(Roster(roster.system, "", [], list(students.values()))), []
    for id, student in students.items():
        old, new = before.values.get(id, {}), {}
        for name, options in choices.items():
            luck = hmac.digest(secret, f"{lab.name}\0{id.casefold()}\0{name}".encode(), "sha256")
            kept = name in old and old[name] in options
            new[name] = old[name] if kept else options[int.from_bytes(luck) % len(options)]
        now.values[id] = new
        changed += [student] if old and old != new else []
    return now, changed


def keep(lab: Assignment, made: Deal) -> None:
    write(lab.course.deal(lab.name), msgspec.json.format(msgspec.json.encode(made)))


@dataclass
class Dealer:
    deal: Deal

    @cached_property
    def _index(self) -> Index:
        return Index(self.deal.roster)

    def student(self, person: Person) -> Student | None:
        """The gradebook may be of another kind than the roster, or have other ids."""
        index, row = self._index, person.student
        names = [*(row.logins if row else []), person.name]
        same_ids = (
            person.key == f"{self.deal.roster.system}:{person.lms_id}" != f"Moodle:{person.lms_id}"
        )
        found = [index.by_id.get(person.lms_id)] if same_ids else []
        found += [] if person.team else map(index.identified, person.owners)
        for name in [*names, *(owner.name for owner in person.owners if not person.team)]:
            fitting = list(index.by_name.get(plain(name), {}).values())
            found += fitting if len(fitting) == 1 else []
        return next(filter(None, found), None)

    def judged(self, one: Submission, people: Sequence[Person]) -> Submission:
        """To be judged against its student's version. A team may use any member's."""
        assert one.lab
        held = one.lab.solution.values
        own = [self.deal.values[s.id] for person in people if (s := self.student(person))]
        if not own:
            doubt = "It fits no one student of the roster, and is judged as the version it holds."
            return replace(one, doubt=doubt)
        if held in own:
            return one
        others = [self._index.by_id[id].name for id, v in self.deal.values.items() if v == held]
        whose = (
            f"the version that was dealt to {'; '.join(others[:3])}"
            if others
            else "values that were dealt to nobody"
        )
        return replace(
            one,
            lab=one.lab.varied(own[0]),
            doubt=f"It holds {whose}, and is judged against the student's own.",
        )
