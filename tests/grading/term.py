"""A term at the command line. No notebook is run: each says in its last cell what it earns."""

import io
import json
import re
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from functools import cache
from unittest import mock

from classroom import LAB, Work, rows, save
from systems import write

from bayeslabs.checks.findings import Finding, Result
from bayeslabs.cli import main
from bayeslabs.grading import grader
from bayeslabs.grading.record.entries import Outcome
from bayeslabs.grading.run.launch import NoSandbox


@cache
def _template(lab):
    return Work(lab).bytes()


def notebook(earns=20, a="The rate.", b="Days vary.", lab=LAB, edit=None):
    """With `a` and `b` as its first two written answers, or None to leave one unanswered."""
    held = json.loads(_template(lab))
    places = [cell for cell in held["cells"] if cell["source"].startswith("*Write your answer")]
    for cell, text in zip(places, [a, b], strict=False):
        cell["source"] = text or cell["source"]
    for cell in held["cells"]:  # the freer code of the solution would be flagged as a copy of it
        cell["source"] = "" if cell["cell_type"] == "code" else cell["source"]
    held["cells"].append({"cell_type": "code", "source": f"earns = {earns}"})
    if edit:
        edit(held["cells"])
    return json.dumps(held).encode()


def earned(code):
    return float(re.search(r"earns = (\S+)", code)[1])


@contextmanager
def stand_in_runner():
    """The exercises are filled in order, until the notebook's points run out."""

    def prepare(*_):
        def run(lab, cells):
            left, results = earned("\n".join(cell.source for cell in cells)), []
            for one in lab.lab.exercises:
                score, left = min(left, one.points), max(0, left - one.points)
                code = "correct" if score == one.points else "wrong-value"
                results.append(
                    Result(one.id, [Finding("x", code, f"It earns {score}.", score, one.points)])
                )
            return Outcome(results, [])

        return run

    with (
        mock.patch.object(grader.Grader, "prepare", prepare),
        mock.patch.object(grader, "sandboxes", lambda private: NoSandbox()),
    ):
        yield


class Term:
    def __init__(self, root):
        self.root, self.out, self.downloads = root, root / "out", 0
        self.sheet = self.out / "written-marks.csv"

    def run(self, *arguments, fails=False):
        """What the command printed."""
        printed = io.StringIO()
        with stand_in_runner(), redirect_stdout(printed), redirect_stderr(printed):
            status = main(list(map(str, arguments)))
        assert status == int(fails), printed.getvalue()
        return printed.getvalue()

    def grade(self, files, *options, **expected):
        self.downloads += 1
        path = save(self.root / f"download {self.downloads}.zip", files)
        return self.run("grade", path, "--out", self.out, *options, **expected)

    def update(self, *options, **expected):
        return self.run("update", self.out, *options, **expected)

    def adjust(self, *arguments, **expected):
        return self.run("adjust", self.out, *arguments, **expected)

    def column(self, title="total", by="name"):
        return {row[by]: row[title] for row in rows(self.out / "grades.csv")}

    def text(self, name):
        return (self.out / name).read_text("utf-8")

    def fill(self, entries, column="marks", sheet=None):
        """Type into the sheet's rows that count, by student and question, and save it."""
        table = rows(sheet or self.sheet)
        for row in table:
            row.setdefault(column, "")
            if not row["state"].startswith("not counted"):
                row[column] = entries.get((row["student"], row["question"]), row[column])
        return write(sheet or self.sheet, [list(table[0]), *(row.values() for row in table)])

    def marks(self, column="marks"):
        return {
            (row["student"], row["question"]): row[column]
            for row in rows(self.sheet)
            if row[column] and not row["state"].startswith("not counted")
        }
