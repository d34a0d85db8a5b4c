"""Resubmissions, adjustments and the record, through the command line."""

import shutil
import zipfile
from pathlib import Path
from unittest import mock

import pytest
import term as term_module
from classroom import LAB, rows
from systems import DUE, Canvas, Member, Moodle
from term import Term, notebook

from bayeslabs.grading import folder

CLASS = {"ann.ipynb": notebook(20), "bo.ipynb": notebook(10), "cy.pdf": b"%PDF"}
OTHER = "03-penguins"


@pytest.fixture
def term(term):
    term.grade(CLASS)
    term.fill({("ann", "1.A"): "2", ("bo", "1.A"): "1"})
    term.update()
    return term


def test_one_late_file_updates_one_student_and_says_so(term):
    feedback = term.text("feedback/ann.html")
    printed = term.grade({"bo.ipynb": notebook(14)})
    assert term.column() == {"ann": "22", "bo": "15", "cy": ""}
    assert term.text("feedback/ann.html") == feedback
    assert "bo: 11 of 24 -> 15 of 24 (attempt 2 now counts; exercises 10 -> 14)." in printed
    assert "bo: 11 of 24 → 15 of 24" in term.text("report.html")
    assert "ann" not in printed.replace(str(term.root), "")


def after_first_answer(kind, source):
    def edit(cells):
        at = next(at for at, cell in enumerate(cells) if cell.get("id") == "1-A-2")
        cells.insert(at + 1, {"cell_type": kind, "source": source})

    return edit


def without_heading(cells):
    for cell in cells:
        cell["source"] = cell["source"].replace("## Question 1.A", "My answer")


@pytest.mark.parametrize(
    ("resubmitted", "kept"),
    [
        (notebook(edit=after_first_answer("code", "print(posterior_mean)")), True),
        (notebook(a="The\nrate.  ", edit=without_heading), True),
        (notebook(edit=after_first_answer("markdown", "Or not.")), False),
        (notebook(a="no idea", edit=without_heading), False),
        (notebook(a=None), False),
    ],
    ids=["code added", "heading edited", "words added", "rewritten", "deleted"],
)
def test_a_mark_stands_for_as_long_as_its_words_do(term, resubmitted, kept):
    printed = term.grade({"ann.ipynb": resubmitted})
    assert (term.column()["ann"], term.column("unmarked")["ann"]) == (
        ("22", "1") if kept else ("20", "2")
    )
    assert ("1.A had 2, and is to be marked again" in printed) != kept
    assert "2" in [row["marks"] for row in rows(term.sheet) if row["student"] == "ann"]


@pytest.mark.parametrize(
    "cell", [("markdown", "1A: it is the rate"), ("code", "# It is about the rate, not one day")]
)
def test_an_answer_typed_elsewhere_can_be_marked(term, cell):
    def written(text):
        return notebook(
            a=None, edit=lambda cells: cells.insert(3, {"cell_type": cell[0], "source": text})
        )

    term.grade({"di.ipynb": written(cell[1])})
    assert cell[1] in term.marks("answer")["di", "1.A"]
    assert term.column("unmarked")["di"] == "2"
    term.fill({("di", "1.A"): "2"})
    term.update()
    assert term.column()["di"] == "22"
    term.grade({"di.ipynb": written(cell[1].replace("rate", "count"))})
    assert term.column()["di"] == "20"


def test_adjustments_outlast_a_regrade_and_can_be_undone(term):
    term.adjust("override", "cy", "12", "--reason", "marked from the PDF")
    term.adjust("override", "bo", "3", "--item", "1.8", "--reason", "appeal")
    term.adjust("drop", "1.1")
    term.adjust("weight", "1.a", "6")
    term.adjust("excuse", "ann")
    assert "0 had to be run" in term.grade(CLASS)
    assert term.column() == {"ann": "", "bo": "14", "cy": "13"}
    assert term.column("status") == {"ann": "excused", "bo": "graded", "cy": "override"}
    assert "marked from the PDF" in term.text("history.csv")
    for undone in ["override cy", "override bo --item 1.8", "drop 1.1", "weight 1.A", "excuse ann"]:
        term.adjust(*undone.split(), "--undo")
    assert term.column() == {"ann": "22", "bo": "11", "cy": ""}


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("override bo 25 --reason x", "from 0 to 24"),
        ("override bo 5", "needs a reason"),
        ("override cy 1 --item 1.1 --reason x", "whole total"),
        ("excuse nobody", "no student or team"),
        ("excuse bo --undo", "no such excuse"),
        ("due 01/02/2027", "is not a time"),
        ("due 2027-02-01 --penalty 101", "percentage"),
        ("drop 9.9", "Choose from: 1.1"),
        ("count bo 2", "1 attempts"),
        ("excuse bo --lab 03-penguins", "one of this folder's labs"),
    ],
)
def test_a_bad_adjustment_changes_nothing(term, arguments, cause):
    before = term.text("history.csv")
    assert cause in term.adjust(*arguments.split(), fails=True)
    term.update()
    assert term.text("history.csv") == before


def test_a_late_penalty_and_an_extension(term):
    term.adjust("due", "2027-02-01", "--penalty", "10", "--at-most", "25")
    for time, total in [("02-01 23:59", "22"), ("02-02 00:00", "19.6"), ("02-09 12:00", "16")]:
        term.adjust("handed-in", "ann", f"2027-{time}")
        assert term.column()["ann"] == total
    term.adjust("extend", "ann", "2027-02-08")
    assert term.column()["ann"] == "19.6"
    assert "less 10% a day" in term.adjust("due", "2027-02-02")
    assert "is no extension" in term.adjust("extend", "ann", "2026-02-08", fails=True)
    assert "2.4 off for being 1" in term.text("feedback/ann.html")


def test_canvas_lateness_of_unknown_length_reaches_a_person(term):
    term.grade({"di_LATE_4_5_a.ipynb": notebook()})
    term.adjust("due", str(DUE), "--penalty", "10")
    assert (term.column()["di"], "not how late" in term.column("note")["di"]) == ("17.6", True)


def test_a_file_that_follows_a_late_one_is_not_on_time(term):
    term.grade({"di_LATE_4_5_a.ipynb": notebook(10)})
    term.adjust("due", str(DUE), "--penalty", "25")
    term.grade({"emailed.ipynb": notebook(20)}, "--student", "di")
    assert (term.column()["di"], "has no time" in term.column("note")["di"]) == ("14", True)


def test_a_file_given_to_the_wrong_student_can_be_withdrawn(term):
    term.grade({"late.ipynb": notebook(3, "Not hers.")}, "--student", "ann")
    term.adjust("withdraw", "ann", "2")
    assert (term.column()["ann"], term.column("note")["ann"]) == ("22", "")


def test_a_worse_or_unreadable_resubmission_is_flagged_until_it_is_settled(term):
    term.grade({"ann.ipynb": notebook(5), "bo.ipynb": b"{"})
    assert term.column() == {"ann": "7", "bo": "11", "cy": ""}
    assert "Attempt 1 would be worth more" in term.column("note")["ann"]
    assert "Attempt 2 was not used" in term.column("note")["bo"]
    term.adjust("count", "ann", "1")
    assert "with 1 for you" in term.adjust("settle", "bo")
    term.grade({"ann.ipynb": notebook(6)})
    assert term.column()["ann"] == "22"
    assert "Attempt 3 came after the choice of attempt" in term.column("note")["ann"]


def test_a_notebook_of_another_lab_is_flagged_and_displaces_nothing(term):
    files = {f"{name}.ipynb": notebook(8, lab=OTHER) for name in ["bo", "cy"]}
    term.grade(files | {"ann.ipynb": notebook(3)})
    (ann,) = [row for row in rows(term.out / "grades.csv") if row["student"] == "ann"]
    assert (ann["lab"], ann["total"]) == (LAB, "22")
    assert f"came in a download of {OTHER}" in ann["note"]


def test_the_term_table_is_the_same_from_one_folder_or_two(term):
    term.adjust("excuse", "cy")
    second, apart = {"ann.ipynb": notebook(8, lab=OTHER)}, Term(term.root / "apart")
    apart.root.mkdir()
    apart.grade(second)
    term.run("term", term.out, apart.out, "--out", term.root / "term.csv")
    term.grade(second)
    table = rows(term.out / "term.csv")
    assert table == rows(term.root / "term.csv")
    assert [list(row.values())[2:5] for row in table] == [
        ["22", "8", "30"],
        ["11", "missing", "11"],
        ["excused", "missing", "0"],
    ]
    assert "is in both" in term.run(
        "term", term.out, apart.out, "--out", term.root / "t.csv", fails=True
    )


def test_moodles_students_are_followed_across_labs_though_their_numbers_change(tmp_path):
    term = Term(tmp_path)
    for lab, offset in [(LAB, 0), (OTHER, 50)]:
        site = Moodle([Member(offset + n, "Bo", "Lee") for n in (1, 2)])
        files = {}
        for member in site.members:
            files |= site.hand_in(member, notebook(member.id % 50, lab=lab))
        book = site.export(tmp_path / "export.csv")
        book.write_text(book.read_text("utf-8").replace("s_5", "s_"), "utf-8")
        term.grade(files, "--gradebook", book)
    assert sorted(row["total"] for row in rows(term.out / "term.csv")) == ["2", "4"]
    assert {path.name for path in term.out.glob("gradebook*")} == {
        "gradebook.csv",
        f"gradebook-{LAB}.csv",
    }


def test_the_gradebook_is_kept_up_to_date_without_being_given_again(term):
    site = Canvas([Member(1, "ann", "")])
    term.update("--gradebook", site.export(term.root / "export.csv"))
    term.grade({"ann.ipynb": notebook(19)})
    site.take(term.out / "gradebook.csv")
    assert site.grades == {1: 21}


def test_every_view_can_be_made_again_from_the_record_alone(term):
    term.update()
    copy = Term(term.root / "copy")
    copy.out.mkdir(parents=True)
    shutil.copy(term.out / "record.sqlite", copy.out)
    copy.update()
    for path in [*term.out.glob("*.csv"), *term.out.rglob("*.html")]:
        assert (copy.out / path.relative_to(term.out)).read_bytes() == path.read_bytes()


def test_a_folder_is_refused_if_it_is_busy_damaged_or_without_its_record(term):
    with folder.opened(term.out):
        assert "another command" in term.update(fails=True)
    (term.out / "record.sqlite").write_bytes(b"not a database" * 99)
    assert "cannot be used" in term.update(fails=True)
    (term.out / "record.sqlite").unlink()
    assert "Put the record back" in term.grade(CLASS, fails=True)
    assert term.marks() == {("ann", "1.A"): "2", ("bo", "1.A"): "1"}


@pytest.fixture
def released(tmp_path):
    """A class that was graded and partly marked in format version 1."""
    with zipfile.ZipFile(Path(__file__).parents[1] / "released" / "version-1.zip") as archive:
        archive.extractall(tmp_path / "released")
    return Term(tmp_path / "released")


@pytest.mark.parametrize("hidden", [True, False], ids=["whole", "without its hidden folder"])
def test_a_version_1_folder_migrates_whole(released, hidden):
    if not hidden:
        shutil.rmtree(released.out / ".results")
    grades, marks = rows(released.out / "grades.csv"), rows(released.sheet)
    released.update()
    for old, new in zip(grades, rows(released.out / "grades.csv"), strict=True):
        assert new["note"].startswith(old.pop("note"))
        assert {title: new[title] for title in old} == old | {"lab": LAB}
    kept = ["student", "question", "answer", "marks", "comment", "marker"]
    assert [[row[t] for t in kept] for row in rows(released.sheet)] == [
        [r[t].strip() for t in kept] for r in marks
    ]
    assert ("have been added" in released.text("feedback/liwei_102.html")) == hidden
    assert "have been added" in released.text("version-1/feedback/liwei_102.html")

    released.fill({("liwei", "1.A"): "2"})
    released.update()
    entered = {row["ID"]: row["Lab 1 (501)"] for row in rows(released.out / "gradebook.csv")}
    assert entered == {"101": "23.5", "102": "17", "103": "17", "104": "7.00"}


def test_a_migrated_class_can_be_graded_again(released):
    files = released.root / "class.zip", "--gradebook", released.root / "export.csv"
    earns = {True: 14, False: 16}
    released.update()
    with mock.patch.object(term_module, "earned", lambda code: earns["each_day.sum" in code]):
        printed = released.run("grade", *files, "--out", released.out)
    assert len(rows(released.out / "attempts.csv")) == 4
    assert released.column("written_score", "lms_id") == {
        "101": "3.5",
        "102": "1",
        "103": "0",
        "104": "",
    }
    # Its mark was given to no words, since the heading was gone, so it cannot be told to hold.
    assert "1.B had 1, and is to be marked again" in printed
