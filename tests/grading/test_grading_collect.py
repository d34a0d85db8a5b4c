"""From a download to submissions: whose, which lab, and what is reported instead of run."""

import json
import zipfile

import jupytext
import pytest
from bundled import ROOT
from classroom import LAB, LABS, Work, save

from bayeslabs.errors import Unreadable, UserError
from bayeslabs.grading.collect import content, files, written
from bayeslabs.grading.collect.submissions import collect
from bayeslabs.grading.marks.written import text as words
from bayeslabs.notebooks import submitted

WORK = Work().bytes()
TEMPLATES = {f"exercises/{p.name}": p.read_bytes() for p in ROOT.glob("exercises/*.ipynb")}


def found(path, lab=None):
    return [
        (one.owner.name, one.owner.lms_id, one.status or one.lab.name)
        for one in collect(path, LABS, lab)
    ]


def clone(name, **changed):
    course = [
        *ROOT.glob("chapters/*.md"),
        *ROOT.glob("solutions/*.md"),
        *ROOT.glob("docs/*.md"),
    ]
    own = TEMPLATES | {p.relative_to(ROOT).as_posix(): p.read_bytes() for p in course} | changed
    return {f"{name}/{path}": held for path, held in own.items()}


@pytest.mark.parametrize(
    ("name", "student", "lms_id"),
    [
        ("doejane_12_345_lab3 final (2).ipynb", "doejane", "12"),
        ("de_la_cruzana_LATE_12_345_lab_1_2_x.ipynb", "de_la_cruzana", "12"),
        ("李明_12_345_作业.ipynb", "李明", "12"),
        ("LATE_anon_Ab3x9_345_lab.ipynb", "anon_Ab3x9", "Ab3x9"),
        ("Jose\u0301 de_Sá_77_assignsubmission_file_/a.ipynb", "José de_Sá", "77"),
        ("Ann Lee_77_assignsubmission_file/sub/a.ipynb", "Ann Lee", "77"),
        ("Ann Lee_77_assignsubmission_file_lab_1.ipynb", "Ann Lee", "77"),
        ("Lab 1_alee_attempt_2027-02-01-16-59-00_lab_1_2_x.ipynb", "alee", "alee"),
        ("27-44 - Ann Lee-Roy - Feb 1, 2027 459 PM/a.ipynb", "Ann Lee-Roy", "27"),
        ("27-44 - Ann Lee - 01 February 2027 1659 - a - b.ipynb", "Ann Lee", "27"),
        ("ann.lee.ipynb", "ann.lee", ""),
        ("ann/work/lab.ipynb.txt", "ann", ""),
    ],
)
@pytest.mark.parametrize("holder", ["class", "class.zip"])
def test_the_student_is_read_from_the_name(tmp_path, holder, name, student, lms_id):
    (one,) = collect(save(tmp_path / holder, {name: WORK}), LABS)
    assert (one.owner.name, one.owner.lms_id, one.lab.name) == (student, lms_id, LAB)
    assert bool(one.origin.late) == ("LATE" in name)


def test_a_plain_name_that_looks_like_canvas_keeps_its_stem(tmp_path):
    save(tmp_path, dict.fromkeys(["ann_1_2_final.ipynb", "bo.ipynb", "cy.ipynb"], WORK))
    assert [name for name, _, _ in found(tmp_path)] == ["ann_1_2_final", "bo", "cy"]


def test_canvas_text_and_link_entries_keep_their_students(tmp_path):
    names = ["ann_1_text.html", "bo_LATE_2_link.html", "cy_3_text.html", "di_4_9_a.ipynb"]
    archive = save(tmp_path / "a.zip", dict.fromkeys(names, WORK))
    unread = [(name, str(id), "unreadable") for id, name in enumerate(["ann", "bo", "cy"], 1)]
    assert found(archive) == [*unread, ("di", "4", LAB)]
    assert "typed into the LMS" in collect(archive, LABS)[0].note


@pytest.mark.parametrize(
    ("name", "time"),
    [
        ("1-2 - A B - Feb 1, 2027 112 PM/a.ipynb", "2027-02-01 13:12:00"),
        ("1-2 - A B - Feb 1, 2027 1205 AM/a.ipynb", "2027-02-01 00:05:00"),
        ("1-2 - A B - 05 maart 2027 912/a.ipynb", "2027-03-05 09:12:00"),
        ("1-2 - A B - 02-03-2027 912/a.ipynb", "None"),
        ("L_ab_attempt_2027-02-01-16-59-30_a.ipynb", "2027-02-01 16:59:30"),
    ],
)
def test_the_time_is_read_from_the_name_unless_it_is_ambiguous(tmp_path, name, time):
    (one,) = collect(save(tmp_path / "a.zip", {name: WORK}), LABS)
    assert str(one.origin.time) == time


def test_a_zipped_folder_is_the_same_class(tmp_path):
    names = ["lab1/ann.ipynb", "lab1/bo/x.ipynb", "__MACOSX/lab1/._ann.ipynb", "lab1/.DS_Store"]
    names += ["lab1/bo/.ipynb_checkpoints/x-checkpoint.ipynb"]
    archive = save(tmp_path / "a.zip", dict.fromkeys(names, WORK))
    assert found(archive) == [("ann", "", LAB), ("bo", "", LAB)]


def test_clones_yield_only_the_work(tmp_path):
    path = f"exercises/{LAB}.ipynb"
    save(tmp_path, clone("ann", **{path: WORK}) | clone("bo") | clone("cy", **{path: WORK[:99]}))
    (tmp_path / "di").mkdir()
    expected = [
        ("ann", "", LAB),
        ("bo", "", LAB),
        ("cy", "", "unreadable"),
        ("di", "", "unreadable"),
    ]
    assert found(tmp_path) == expected
    assert found(tmp_path / "ann") == expected[:1]
    assert found(tmp_path / "bo") == [("bo", "", "unknown-lab")]
    assert found(tmp_path / "ann", lab="03-penguins") == [("ann", "", "03-penguins")]


def test_every_file_of_a_student_is_accounted_for(tmp_path):
    inner = save(tmp_path / "inner.zip", {"lab/x.ipynb": WORK}).read_bytes()
    names = {
        "ann_1_10_a.ipynb": WORK,
        "ann_1_11_b.ipynb": WORK,
        "ann_2_12_a.ipynb": WORK,
        "ann_2_13_a.pdf": b"%PDF",
        "bo_3_14_work.zip": inner,
        "cy_4_15_essay.docx": b"PK",
    }
    archive = save(tmp_path / "a.zip", names)
    assert found(archive) == [
        *[("ann", "1", LAB), ("ann", "1", LAB), ("ann", "2", LAB)],
        *[("bo", "3", LAB), ("cy", "4", "unreadable")],
    ]
    assert collect(archive, LABS)[2].note == "Also handed in: ann_2_13_a.pdf."
    assert found(archive, lab="03-penguins")[0] == ("ann", "1", "other-lab")


@pytest.mark.parametrize(
    ("held", "cause"),
    [
        (b" \n", "empty"),
        (WORK[:-9], "cut short"),
        (b"[" * 10**6, "cut short"),
        (b"%PDF-1.7 \xff", "a PDF"),
        (b'{"cells": 3}', "not a Jupyter notebook"),
        (b'{\n<<<<<<< HEAD\n"a"\n=======\n"b"\n>>>>>>> main\n', "git conflict"),
        (b"<<<<<<< HEAD\r\n{}\r\n=======\r\n{}\r\n>>>>>>> main", "git conflict"),
        (json.dumps({"cells": [{}] * 5001}).encode(), "over 5,000 cells"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_unreadable_notebook_says_why(tmp_path, held, cause):
    (one,) = collect(save(tmp_path, {"ann.ipynb": held}) / "ann.ipynb", LABS)
    assert one.status == "unreadable"
    assert cause in one.note


def test_the_way_a_notebook_was_saved_makes_no_difference(tmp_path):
    work = Work().answer("1.A", "Né à Zürich")
    text = json.dumps(work.notebook, ensure_ascii=False)
    myst = jupytext.writes(work.notebook, "md:myst")
    saved = {
        "plain.ipynb": text.encode(),
        "bom.ipynb": text.encode("utf-8-sig"),
        "wide.ipynb": text.encode("utf-16"),
        "myst.md": myst.encode(),
        "windows.md": myst.replace("\n", "\r\n").encode("utf-8-sig"),
    }
    submissions = collect(save(tmp_path, saved), LABS)
    assert len(submissions) == 5
    for one in submissions:
        code = [cell.source.strip() for cell in work.cells if cell.cell_type == "code"]
        assert [cell.source.strip() for cell in one.cells] == code
        assert words(one.written["1.A"].pieces) == "Né à Zürich"
        assert one.written["1.B"].blank


def test_a_link_is_not_followed(tmp_path):
    (tmp_path / "ann").mkdir()
    (tmp_path / "ann" / "work.ipynb").symlink_to(ROOT / "exercises" / f"{LAB}.ipynb")
    assert found(tmp_path) == [("ann", "", "unreadable")]


def test_a_zip_writes_nothing_wherever_its_names_point(tmp_path):
    (folder := tmp_path / "downloads").mkdir()
    archive = save(folder / "a.zip", {"../ann.ipynb": WORK, "..\\bo.ipynb": WORK})
    assert found(archive) == [("ann", "", LAB), ("bo", "", LAB)]
    assert sorted(tmp_path.rglob("*")) == [folder, archive]


def test_zips_and_files_have_limits(tmp_path, monkeypatch):
    archive = save(tmp_path / "a.zip", {"ann.ipynb": WORK, "bo.ipynb": WORK + b" " * 10**5})
    monkeypatch.setattr(files, "FILE_BYTES", len(WORK))
    assert found(archive) == [("ann", "", LAB), ("bo", "", "unreadable")]
    with pytest.raises(Unreadable, match="holds over"):
        files.open_zip(archive, limit=10**5)
    monkeypatch.setattr(files, "ZIP_FILES", 1)
    with pytest.raises(UserError, match="holds over"):
        collect(archive, LABS)


def test_a_path_with_nothing_to_grade_is_an_error(tmp_path):
    (tmp_path / "cut.zip").write_bytes(b"PK\3\4")
    zipfile.ZipFile(tmp_path / "empty.zip", "w").close()
    for name, cause in [
        ("no", "does not exist"),
        ("cut.zip", "damaged"),
        ("empty.zip", "no files"),
    ]:
        with pytest.raises(UserError, match=cause):
            collect(tmp_path / name, LABS)


@pytest.mark.parametrize("lab", LABS)
def test_a_lab_is_recognised_by_its_code_alone(lab):
    work = Work(lab).without(r"^check\(")
    code = [submitted.Cell(True, cell.source) for cell in work.cells if cell.cell_type == "code"]
    assert content.recognise(code, LABS).name == lab


def test_a_function_belongs_to_its_exercise_wherever_it_is_defined():
    lab, source = LABS["13-samplers"], "def draws_needed(a, b, c):\n    return a / c"
    cells = lab.runnable([submitted.Cell(True, source)])
    assert content.own_code(cells, lab) == {"13.6": source}


@pytest.mark.parametrize("path", sorted(ROOT.glob("chapters/0*.md")), ids=lambda path: path.stem)
def test_a_chapter_is_not_taken_for_the_exercises(path):
    assert found(path) == [(path.stem, "", "unknown-lab")]


def answers(work, name="a.ipynb"):
    held = work.bytes() if name == "a.ipynb" else jupytext.writes(work.notebook, "md:myst").encode()
    found = written.answers(submitted.read(name, held), LABS[LAB])
    return {id: None if one.blank else words(one.pieces) for id, one in found.items()}


def test_written_answers_are_found_wherever_they_were_typed():
    work = Work().answer("1.A", "*Write your answer to 1.A here.* First.\n\n# My heading\nSecond.")
    work.find("## Question 1.B").source += "\nUnder the prompt."
    work.add("In a code cell.", before="## Your score")
    assert answers(work) == {
        "1.A": "First.\n\n# My heading\nSecond.",
        "1.B": "Under the prompt.\n\nIn a code cell.",
    }
    assert answers(Work().without("## Question 1.B")) == {"1.A": None, "1.B": None}


@pytest.mark.parametrize(
    ("line", "offered"),
    [
        ("def model(data, response, group, centre, spread):", False),
        ("low = first if first is not None else second", False),
        ("x = 1  # the interval is about the rate", True),
        ("print('the interval is about the rate')", True),
        ("The interval is about the rate.", True),
    ],
)
def test_only_words_in_code_are_offered_for_an_unanswered_question(line, offered):
    assert (line in (answers(Work().add(line))["1.A"] or "")) == offered


@pytest.mark.parametrize("name", ["a.ipynb", "a.md"])
def test_an_answer_is_found_under_an_edited_heading(name):
    work = Work().answer("1.A", "First.").answer("1.B", "Second.")
    for old, new in [("## Question 1.A", "**Q1a**"), ("## Exercise 1.5", "## Ex five")]:
        work.find(old).source = work.find(old).source.replace(old, new)
    for cell in work.cells:
        del cell["id"]
    assert answers(work, name) == {"1.A": "First.", "1.B": "Second."}


def test_an_answers_own_headings_do_not_end_it():
    text = "Two parts.\n\n### Exercise 1.1\nFlat.\n\n## Exercise 1.2: mine\nGamma."
    assert answers(Work().answer("1.B", text))["1.B"] == text


def test_an_answer_is_found_by_its_cell_when_the_question_is_gone():
    work = Work().answer("1.B", "Second.").without("## Question 1.B")
    assert answers(work)["1.B"] == "Second."
