"""The answers to mark, a question at a time, kept in step with the record."""

from dataclasses import dataclass, field

from bayeslabs.errors import UserError
from bayeslabs.grading.marks import grades, written
from bayeslabs.grading.marks.grades import Grade
from bayeslabs.grading.marks.written import COMMENT, Marked
from bayeslabs.grading.record.database import Record
from bayeslabs.grading.record.entries import Desk, Item, Roster

SOURCE = "the marking page"


class Overtaken(UserError):
    """Someone else has marked this answer since the page showed it."""


@dataclass
class Script:
    """One answer, and the students whose it is."""

    marked: Marked
    grades: list[Grade] = field(default_factory=list)

    @property
    def waiting(self) -> bool:
        counts = any(grade.counts(self.marked.question) for grade in self.grades)
        return bool(self.marked.disputes) or (self.marked.waiting and counts)


@dataclass
class Question:
    lab: str
    item: Item
    scripts: list[Script] = field(default_factory=list)

    @property
    def waiting(self) -> list[int]:
        return [at for at, script in enumerate(self.scripts) if script.waiting]

    def comments(self) -> list[str]:
        """Each line of comment that is in use, oldest first, so that its key seldom changes."""
        given = filter(None, (script.marked.latest(COMMENT) for script in self.scripts))
        texts = (one.value or "" for one in sorted(given, key=lambda one: one.at))
        return list(dict.fromkeys(filter(None, (s.strip() for t in texts for s in t.splitlines()))))


class Pile:
    def __init__(self, record: Record) -> None:
        self.record = record
        self.trouble = ""  # why the folder's files are not up to date
        self.deal()

    def deal(self) -> None:
        self.labs = grades.of_term(self.record)
        self.questions: dict[tuple[str, str], Question] = {}
        self.scripts: dict[str, Script] = {}
        for grade in (grade for own in self.labs.values() for grade in own):
            for one in grade.answers:
                self.scripts.setdefault(one.answer.id, Script(one)).grades.append(grade)
        # An id is a digest, so this order says nothing about names. Blank answers come last.
        for _, script in sorted(self.scripts.items(), key=lambda s: (s[1].marked.blank, s[0])):
            lab, item = script.marked.answer.lab, script.marked.question
            self.questions.setdefault((lab, item.id), Question(lab, item)).scripts.append(script)
        self.questions = dict(sorted(self.questions.items()))
        self.record.news.clear()

    def catch_up(self) -> None:
        self.record.refresh()
        if self.record.news - {Desk, Roster}:  # which change whenever the files are written
            self.deal()

    def enter(self, key: str, name: str, cell: str) -> Script:
        """`key` says which answer the page was showing, and how much of its history."""
        id, _, version = key.partition("-")
        with self.record.transaction():
            self.catch_up()
            if id not in self.scripts:
                raise Overtaken("This answer has been replaced by a resubmission.")
            one = self.scripts[id].marked
            ids = [decision.id for decision in one.history]
            since = one.history[ids.index(version) + 1 if version in ids else 0 :]
            if others := [decision.by for decision in since if decision.kind == "written"]:
                raise Overtaken(f"{others[-1]} has just marked this too. Yours was not saved.")
            if one.cell(name) != cell or any(other.item == name for other in one.disputes):
                written.enter(self.record, one, name, cell, SOURCE)
        return self.scripts[id]
