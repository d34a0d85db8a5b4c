"""Random terms, against a model that is too simple to lose anything."""

import os
import random
import signal
import sqlite3
from unittest import mock

import pytest
from classroom import rows
from systems import Canvas, Member, write
from term import notebook

from bayeslabs.grading.record.database import Record
from bayeslabs.grading.report import views

MEMBERS = [Member(1, "Ann", "Lee"), Member(2, "Ann", "Lee"), Member(3, "Bo", "Ray")]
TEXTS = ["The rate.", "A day.", "=1; no idea"]
QUESTIONS = ["1.A", "1.B"]
STEPS = 30


class Play:
    def __init__(self, term, seed):
        self.term, self.random, self.site = term, random.Random(seed), Canvas(MEMBERS)
        self.work, self.marks, self.overrides, self.excused, self.dropped = {}, {}, {}, set(), False
        self.downloads, self.sheets, self.decided = [], [], 0
        files = {}
        for member in MEMBERS:
            files |= self.hand_in(member)
        self.downloads.append(files)
        term.grade(files, "--gradebook", self.site.export(term.root / "export.csv"))

    def hand_in(self, member):
        self.work[member.id] = self.random.randint(2, 20), *self.random.choices(TEXTS, k=2)
        return self.site.hand_in(member, notebook(*self.work[member.id]))

    def total(self, id):
        earns, *texts = self.work[id]
        if id in self.excused:
            return None
        if id in self.overrides:
            return round(self.overrides[id] * (22 if self.dropped else 24), 2)
        marks = [self.marks.get((id, *pair), 0) for pair in zip(QUESTIONS, texts, strict=True)]
        return earns - 2 * self.dropped + sum(marks)

    def command(self, run):
        """One time in four, a first try is killed outright at one of its writes."""
        if self.random.random() < 0.25:
            fuse = self.random.choice([1, 2, 4, 8, 16, 24])
            if not (child := os.fork()):
                try:
                    die_at(fuse, run)
                finally:
                    os._exit(0)
            os.waitpid(child, 0)
            run()
            return None  # what changed may have been told to the terminal that died
        return run()

    def resubmit(self):
        self.downloads.append(self.hand_in(self.random.choice(MEMBERS)))
        return self.command(lambda: self.term.grade(self.downloads[-1]))

    def regrade(self):
        files = self.random.choice(self.downloads)
        return self.command(lambda: self.term.grade(files))

    def edited(self):
        table = rows(self.term.sheet)
        changes = {}
        for row in self.random.sample(table, 2):
            row["marks"] = self.random.choice(["0", "0.5", "1", "2"])
            id = 3 if row["student"] == "raybo" else int(row["student"][-2])
            changes[id, row["question"], row["answer"].lstrip("'")] = float(row["marks"])
        self.random.shuffle(table)
        return table, changes

    def save(self, table):
        write(self.term.sheet, [list(table[0]), *(row.values() for row in table)])

    def mark(self):
        table, changes = self.edited()
        self.decided += sum(self.marks.get(key) != mark for key, mark in changes.items())
        self.marks |= changes
        self.save(table)
        self.sheets.append(self.term.sheet.read_bytes())
        return self.command(self.term.update)

    def sort_without_keys(self):
        table, _ = self.edited()
        keys = [row["key"] for row in table]
        for row, key in zip(table, keys[1:] + keys[:1], strict=True):
            row["key"] = key
        self.save(table)
        self.term.update(fails=True)
        self.term.sheet.unlink()
        return self.term.update()

    def restore(self):
        self.term.sheet.write_bytes(self.random.choice(self.sheets))
        return self.command(self.term.update)

    def adjust(self):
        id, kind = (
            self.random.choice(MEMBERS).id,
            self.random.choice(["override", "excuse", "drop"]),
        )
        if kind == "override":
            points = self.random.randint(0, 22)
            self.overrides[id] = points / (22 if self.dropped else 24)
            return self.command(lambda: self.term.adjust(kind, id, points, "--reason", "appeal"))
        if kind == "drop":
            self.dropped = not self.dropped
            return self.term.adjust(kind, "1.1", *["--undo"] * (not self.dropped))
        self.excused ^= {id}
        return self.term.adjust(kind, id, *["--undo"] * (id not in self.excused))

    def upload(self):
        self.site.take(self.term.out / "gradebook.csv")
        return self.term.update("--gradebook", self.site.export(self.term.root / "export.csv"))


def die_at(count, run):
    left = [count]

    def fused(real):
        def call(*arguments):
            left[0] -= 1
            if not left[0]:
                os.kill(os.getpid(), signal.SIGKILL)
            return real(*arguments)

        return call

    with (
        mock.patch.object(Record, "put", fused(Record.put)),
        mock.patch.object(views, "write", fused(views.write)),
    ):
        run()


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
@pytest.mark.parametrize("seed", range(int(os.environ.get("BAYESLABS_TERMS", 12))))
def test_no_decision_is_lost_moved_or_silently_changed(term, seed):
    play = Play(term, seed)
    moves = [play.resubmit, play.regrade, play.sort_without_keys, play.restore, play.upload]
    moves += [play.mark, play.mark, play.adjust, play.resubmit]
    for _ in range(STEPS):
        before = {member.id: play.total(member.id) for member in MEMBERS}
        play.sheets.append(term.sheet.read_bytes())
        printed = play.random.choice(moves)()

        table = {int(row["lms_id"]): row for row in rows(term.out / "grades.csv")}
        entered = {int(row["ID"]): row["Lab 1 (501)"] for row in rows(term.out / "gradebook.csv")}
        for id, row in table.items():
            total = play.total(id)
            assert (float(row["total"]) if row["total"] else None) == total
            scaled = (
                "EX"
                if total is None
                else pytest.approx(total * 24 / float(row["total_max"]), abs=0.011)
            )
            assert (entered[id] if total is None else float(entered[id])) == scaled
            assert total == before[id] or printed is None or f"  {row['name']}: " in printed
        held = sorted(float(row["marks"]) for row in rows(term.sheet) if row["marks"])
        assert held == sorted(play.marks.values())
    history = term.text("history.csv")  # an old sheet's marks may be listed as disputed
    assert history.count(" marks: ") - history.count("not applied") == play.decided
    with sqlite3.connect(term.out / "record.sqlite") as record:
        assert record.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
