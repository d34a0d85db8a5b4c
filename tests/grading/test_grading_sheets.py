"""The marks sheet, as markers fill it in and as spreadsheets save it."""

import csv
import io
import shutil

import openpyxl
import pytest
from classroom import rows
from systems import write
from term import Term, notebook

from bayeslabs.grading.assignment import Assignment

CLASS = {
    "007.ipynb": notebook(10, "It’s the rate λ — café 🙂.", "0.50"),
    "Núñez.ipynb": notebook(12, "- Yes; and no.\n\n=1+1", "Same."),
    "李明.ipynb": notebook(14, "平均值", "Same."),
    "王芳.ipynb": notebook(16, "标准差", "Same."),
}
MARKS = {("007", "1.A"): "2", ("Núñez", "1.A"): "1.5", ("李明", "1.A"): "0", ("王芳", "1.B"): "1"}
TOTALS = {"007": "12", "Núñez": "13.5", "李明": "14", "王芳": "17"}


@pytest.fixture
def term(term):
    term.grade(CLASS)
    return term


def table(path):
    return list(csv.reader(io.StringIO(path.read_text("utf-8-sig"), newline="")))


def workbook(path, cells):
    book = openpyxl.Workbook()
    for row in cells:
        book.active.append([float(c) if c.replace(".", "").isdecimal() else c for c in row])
    book.create_sheet("Notes").append(["Remember the extensions"])
    book.save(path.with_suffix(".xlsx"))
    path.unlink()


def lossy(cells):
    return [[cell.encode("cp1252", "replace").decode("cp1252") for cell in row] for row in cells]


def commas(cells):
    return [[cell.replace("1.5", "1,5") for cell in row] for row in cells]


SPREADSHEETS = {
    "plain": lambda path, cells: write(path, cells, "utf-8", lineterminator="\n"),
    "semicolons": lambda path, cells: write(path, [["sep=", ""], *commas(cells)], delimiter=";"),
    "Unicode text": lambda path, cells: write(path, cells, "utf-16", delimiter="\t"),
    "Windows-1252": lambda path, cells: write(path, lossy(cells), "cp1252"),
    "old Mac": lambda path, cells: write(path, cells, lineterminator="\r", quoting=csv.QUOTE_ALL),
    "title and padding": lambda path, cells: write(
        path, [["Spring"], [], *(r + [""] for r in cells)]
    ),
    "titles retyped": lambda path, cells: write(
        path, [[title.replace("_", " ").title() for title in cells[0]], *cells[1:]]
    ),
    "sorted": lambda path, cells: write(path, [cells[0], *cells[:0:-1]]),
    "columns reversed": lambda path, cells: write(path, [row[::-1] for row in cells]),
    "names removed": lambda path, cells: write(path, [row[:2] + row[3:] for row in cells]),
    "keys emptied": lambda path, cells: write(path, [cells[0], *(r[:-1] for r in cells[1:])]),
    "workbook": workbook,
}


@pytest.mark.parametrize("saved", SPREADSHEETS)
def test_marks_survive_a_spreadsheet(term, saved):
    term.fill(MARKS)
    term.fill({("007", "1.A"): "- Très bien; “clear”."}, "comment")
    SPREADSHEETS[saved](term.sheet, table(term.sheet))
    term.update()
    assert (term.marks(), term.column()) == (MARKS, TOTALS)
    assert "- Très bien; “clear”." in term.text("feedback/007.html")
    assert "No grade has changed" in term.update()


def test_a_comment_is_not_damaged_by_an_encoding_that_lacks_its_letters(term):
    term.fill({("007", "1.A"): "λ is the rate"}, "comment")
    term.update()
    term.fill(MARKS)
    SPREADSHEETS["Windows-1252"](term.sheet, table(term.sheet))
    term.update()
    assert term.marks("comment") == {("007", "1.A"): "λ is the rate"}


def rotate(*columns):
    def change(cells):
        moved = [[row[at] for at in columns] for row in cells[2:] + cells[1:2]]
        for row, new in zip(cells[1:], moved, strict=True):
            for at, cell in zip(columns, new, strict=True):
                row[at] = cell

    return change


def put(**cells):
    def change(sheet):
        for title, cell in cells.items():
            sheet[1][sheet[0].index(title)] = cell

    return change


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (rotate(8), "row 2: its key is that of .* sorted without"),
        (rotate(2), "row 2: .* its student is not"),
        (rotate(3), "row 2: .* its answer is not"),
        (put(key="4.25613E+23"), "row 2: '4.25613E.23' is not the key .* empty its key"),
        (put(comment="#NAME?"), "row 2: a spreadsheet has taken its comment for a formula"),
        (put(marks="5", out_of="5"), "row 2: question 1.A is out of 2, not 5"),
        (lambda cells: cells.append([*cells[1][:4], "1", *cells[1][5:]]), "row 10: it repeats"),
        (lambda cells: cells.append(["", "", "Mean", "", "1.1"]), "row 10: it has no key"),
        (lambda cells: [row.append(row[4]) for row in cells], "two columns called marks"),
        *[
            (put(marks=m), "row 2: the mark .* from 0 to 2")
            for m in ["3", "-1", "1/2", "nan", "01-May"]
        ],
    ],
)
def test_a_sheet_that_contradicts_itself_is_refused_whole_and_left_in_place(term, change, cause):
    cells = table(term.fill(MARKS))
    change(cells)
    before = write(term.sheet, cells).read_bytes()
    with pytest.raises(AssertionError, match=cause):
        term.grade(CLASS)
    assert term.sheet.read_bytes() == before
    term.sheet.unlink()
    term.update()
    assert term.marks() == {}


def test_a_sheet_in_another_code_page_is_refused(term):
    cells = table(term.fill(MARKS))
    term.sheet.write_bytes(
        write(term.sheet, cells).read_text("utf-8-sig").encode("mac_roman", "replace")
    )
    assert "garbled" in term.update(fails=True)


def test_added_columns_keep_every_entry(term):
    cells = [[*row, f"a{at}", f"b{at}", f"c{at}"] for at, row in enumerate(table(term.sheet))]
    cells[0][-3:] = ["TA", "", ""]
    write(term.sheet, cells)
    term.grade({"007.ipynb": notebook(10, "Another answer.", "0.50")})
    kept = [row[-3:] for row in table(term.sheet)]
    assert kept[0] == ["TA", "untitled", "untitled 2"]
    assert sorted(row for row in kept[1:] if row[0]) == [row[-3:] for row in cells[1:]]


def test_a_blank_cell_and_an_old_sheet_change_nothing(term):
    blank = term.sheet.read_bytes()
    first = term.fill(MARKS).read_bytes()
    term.update()
    shown = term.sheet.read_bytes()
    term.fill({("007", "1.A"): "1", ("Núñez", "1.A"): ""})
    assert "007: 12 of 24 -> 11 of 24 (1.A 2 -> 1)" in term.update()
    for old in [blank, shown, first]:
        term.sheet.write_bytes(old)
        printed = term.update()
        assert term.marks() == MARKS | {("007", "1.A"): "1"}
    assert "007, 1.A: written-marks.csv is out of date, and the mark 1 stands" in printed
    assert term.column("note")["007"] == ""
    term.fill({("007", "1.A"): "(clear)"})
    term.update()
    assert ("007", "1.A") not in term.marks()


def test_a_sheet_that_was_left_open_can_be_corrected(term):
    shutil.copy(term.fill(MARKS), still_open := term.root / "open.csv")
    term.update()
    shutil.copy(term.fill({("007", "1.A"): "1"}, sheet=still_open), term.sheet)
    assert "mark 1 replaces the mark 2" in term.update()
    assert term.marks() == MARKS | {("007", "1.A"): "1"}


@pytest.mark.parametrize("before", [{}, MARKS], ids=["from blank", "from a mark"])
def test_a_mark_changed_back_in_an_open_sheet_reaches_a_person(term, before):
    term.fill(before)
    term.update()
    still_open = shutil.copy(term.sheet, term.root / "open.csv")
    for mark in ["2", "0", "2"]:
        shutil.copy(
            term.fill({("007", "1.A"): mark, ("007", "1.B"): "1"}, sheet=still_open), term.sheet
        )
        printed = term.update()
    assert "has '2', but the record's mark 0 stands" in printed
    assert "disagree" in term.column("note")["007"]


def test_a_copy_of_the_folder_brings_its_adjustments(term):
    other = Term(term.root / "ta")
    shutil.copytree(term.out, other.out)
    other.adjust("override", "007", "19", "--reason", "appeal")
    other.adjust("override", "李明", "1", "--reason", "appeal")
    other.adjust("excuse", "Núñez")
    term.adjust("override", "李明", "2", "--reason", "appeal")
    assert "has total set to 1 of 24, but this folder's total set to 2" in term.run(
        "merge", term.out, other.out
    )
    assert term.column() == {"007": "19", "Núñez": "", "李明": "2", "王芳": "16"}


def test_markers_working_apart_merge_and_a_disagreement_waits_for_a_person(term):
    other = Term(term.root / "ta")
    shutil.copytree(term.out, other.out)
    other.fill({("007", "1.A"): "1", ("Núñez", "1.A"): "1.5", ("Núñez", "1.B"): "2"})
    other.update()
    term.fill(MARKS)
    assert "has 1.A marks 1.0, but the record's stands" in term.run("merge", term.out, other.out)
    assert term.marks() == MARKS | {("Núñez", "1.B"): "2"}
    assert "Markers disagree on the marks for 1.A" in term.column("note")["007"]
    term.adjust("settle", "007")
    term.run("merge", term.out, other.sheet)
    assert (term.column("note")["007"], term.marks()["007", "1.A"]) == ("", "2")


def test_marks_follow_a_change_in_a_questions_points(term, monkeypatch):
    term.fill(MARKS)
    term.update()
    old = shutil.copy(term.sheet, term.root / "old.csv")
    outline = Assignment.outline

    def lowered(lab):
        changed = outline(lab)
        changed.questions[0].points = 1
        return changed

    monkeypatch.setattr(Assignment, "outline", lowered)
    assert "1.A is now out of 1, not 2" in term.grade(CLASS)
    assert (term.column()["007"], term.column("total_max")["007"]) == ("11", "23")
    term.run("merge", term.out, term.fill({("王芳", "1.A"): "1.5"}, sheet=old))
    assert [term.marks()[name, "1.A"] for name in ["007", "Núñez", "王芳"]] == ["1", "0.75", "0.75"]


def test_a_long_answer_is_cut_with_a_marker(term):
    term.grade({"long.ipynb": notebook(a="word " * 5000)})
    term.fill({("long", "1.A"): "1"})
    term.update()
    assert term.marks("answer")["long", "1.A"].endswith(
        "[Cut here. The marking page has the rest.]"
    )
    assert "[Cut here." in term.text("feedback/long.html")
    assert term.column()["long"] == "21"


@pytest.mark.parametrize("text", ["=1+1", "+A1", "-A1", "@SUM(A1)"])
def test_student_text_stays_text_in_every_table(term, text):
    term.grade({f"{text}.ipynb": notebook(a=text)})
    term.adjust("excuse", f"--reason={text}", "--", text)
    for path in term.out.glob("*.csv"):
        assert path.read_bytes().startswith(b"\xef\xbb\xbf")
        cells = sum(table(path), [])
        assert f"'{text}" in cells and not any(cell.startswith(text) for cell in cells), path


@pytest.mark.parametrize(
    "text", ["<img src=x>", r"$\text{<img src=x>}$", "![a](x)", r"$\href{x}{a}$"]
)
def test_student_text_stays_text_in_every_page(term, text):
    term.grade({"<img src=x>.ipynb": notebook(a=text), "b.ipynb": notebook()})
    for name in ["report.html", "written-answers.html", "feedback/_img_src_x_.html"]:
        assert "<img" not in term.text(name) and 'href="x' not in term.text(name)
        assert "&lt;img src=x&gt;" in term.text(name)


def test_students_whose_names_look_alike_get_their_own_pages(term):
    term.grade({f"{name}.ipynb": notebook() for name in ["a b", "A_b", "a?b"]})
    assert len({page.name.casefold() for page in term.out.glob("feedback/*")}) == 7
    assert len(rows(term.out / "grades.csv")) == 7
