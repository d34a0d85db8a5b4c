"""Flags for copies, in a made-up class whose notebooks are not run."""

import json
import shutil
from unittest import mock

import midterm
import pytest
import term
from classroom import Work, rows


def flagged(folder, size, seed, monkeypatch):
    monkeypatch.chdir(shutil.copytree(midterm.EXAMPLE, folder / "course"))
    template = midterm.EXAMPLE / "exercises" / "midterm.ipynb"
    notebooks, copies, sources = midterm.students({f"s{n:03}": template for n in range(size)}, seed)
    graded = term.Term(folder)
    with (
        mock.patch.object(term, "earned", lambda code: 11),
    ):
        graded.grade({f"{n}.ipynb": json.dumps(own).encode() for n, own in notebooks.items()})
    table = rows(graded.out / "grades.csv")
    assert {row["score"] for row in table} == {"11"}
    return {r["student"]: r["note"] for r in table if "nearly" in r["note"]}, copies, sources


@pytest.mark.parametrize(("size", "seed"), [(100, 0), (30, 3), (12, 4)])
def test_every_copy_is_flagged_and_hardly_anyone_else(tmp_path, monkeypatch, size, seed):
    notes, copies, sources = flagged(tmp_path, size, seed, monkeypatch)
    assert [kind for kind, name in copies.items() if name not in notes] == []
    assert len(notes.keys() - {*copies.values(), *sources}) <= 1
    assert f"that of {sources[2]}, in midterm." in notes[copies["code"]]
    assert "the solution, in midterm.A." in notes[copies["the model answer"]]
    assert f"Side by side: {sources[3]}" in (tmp_path / "out" / "report.html").read_text("utf-8")


def test_errors_are_rare_over_twenty_classes():
    """Not absent: by chance, two honest students of class 1 have the same code throughout, and
    what is copied in class 2 is so common that it falls just short."""
    counts = midterm.flags(100, range(20))
    assert sum(count for what, count in counts.items() if what.startswith("missed")) <= 2
    assert counts["classes with over one"] <= 1


def test_a_solution_that_the_whole_class_has_is_still_flagged(tmp_path):
    graded = term.Term(tmp_path)
    with mock.patch.object(term, "earned", lambda code: 20):
        graded.grade({f"s{number}.ipynb": Work().bytes() for number in range(30)})
    assert all(
        "same as the solution, in 1.6, 1.7, 1.8" in n for n in graded.column("note").values()
    )
