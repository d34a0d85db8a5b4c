"""What students get, and how their work is graded, in an instructor's own course."""

import json
import re
import shutil
import zipfile
import zlib

import pytest
import systems
from bundled import COURSE, ROOT
from classroom import LAB, Work, rows, save
from homework import answered, checks, codes, edit, run, solution

from bayeslabs.checks import references, snapshots
from bayeslabs.notebooks.solution import PRIVATE, parse

pytestmark = pytest.mark.usefixtures("own_cache")


def everything(folder):
    """All the text that could be had from a release, unpacked as far as it goes."""
    texts = []
    for path in filter(lambda path: path.is_file(), folder.rglob("*")):
        if path.suffix == ".key":
            found = references.read(path)
            packed = [*found.models.values(), *(t for key in found.keys for t in key.targets)]
            texts += [
                zlib.decompress(path.read_bytes()).decode(),
                *map(repr, map(snapshots.unpack, packed)),
            ]
        elif path.suffix == ".ipynb":
            texts += ["".join(cell["source"]) for cell in json.loads(path.read_bytes())["cells"]]
        else:
            texts.append(path.read_text("utf-8"))
    return "\n".join(texts)


def secrets(path):
    """The lines of a solution that no student may see."""
    cells = parse(path).cells
    hidden = [c for c in cells if c.tags & (PRIVATE | {"answer", "open", "skeleton"})]
    given = "\n".join(cell.source for cell in cells if cell not in hidden)
    lines = {line.strip() for cell in hidden for line in cell.source.splitlines()}
    return {line for line in lines if len(line) > 25 and line[0] != "#" and line not in given}


@pytest.mark.parametrize("lab", ["hw1", LAB, "03-penguins", "07-sampling-problems"])
def test_a_release_holds_no_line_of_the_solution_or_the_checks(course, tmp_path, lab):
    edit(course / "bayeslabs.toml", "# uses", "uses")
    (course / "data" / "next exam.csv").write_text("secret\n1\n")
    run(course, "release", lab, "--out", tmp_path / "out")
    home = course if lab == "hw1" else ROOT
    text, hidden = everything(tmp_path / "out"), secrets(home / "solutions" / f"{lab}.md")
    assert len(hidden) > 5 and [line for line in hidden if line in text] == []
    assert "lambda draws" not in text and "secret" not in text
    assert {path.suffix for path in (tmp_path / "out").rglob("*.*")} == {
        ".csv",
        ".ipynb",
        ".json",
        ".key",
        ".md",
        ".toml",
    }


def test_a_released_lab_of_ours_still_diagnoses(tmp_path):
    run(tmp_path, "release", LAB, "--out", "out")
    work = Work().edit("each_day.prod", "each_day.sum").edit("hours[:, None] * rates", "rates")
    found = checks(work.edit("np.exp(shop_idata", "(shop_idata").notebook, tmp_path / "out")
    assert [codes(found[id])[-1] for id in ("1.1", "1.5", "1.8")] == [
        "summed",
        "wrong-scale",
        "no-exposure",
    ]
    assert found[LAB].score == 14


HINTED = solution(("x, y: {hidden: true, points: 2}", "x = 31415\ny = [27182, 2]")).replace(
    "Title\n",
    "Title\n\n<!-- y is\n27182 -->\n% 27182\nNot `<!-- x -->`.\n\n"
    ":::{dropdown} Hint\nThink of pi.\n:::\n",
)


@pytest.mark.parametrize("exam", [False, True])
def test_a_hidden_answer_is_only_looked_for(bare, tmp_path, exam):
    run(course := bare({"solutions/a.md": HINTED}), "exercises")
    run(course, "release", "a", "--out", tmp_path / "out")
    run(course, "release", "a", "--out", out := tmp_path / "out", *["--exam"] * exam)
    text = everything(out)
    assert ("27182" in text, "31415" in text, "Think of pi" in text) == (False, not exam, not exam)
    assert "Not `<!-- x -->`." in text

    def said(code):
        return checks(answered(out / "exercises" / "a.ipynb", [code]), out / "exercises")

    right, wrong = said("x = 31415\ny = [27182, 2]"), said("x = 31415\ny = [1, 2]")
    assert [one.text() for one in right.values()] == [one.text() for one in wrong.values()]
    assert ("1 of 1 point" in right["a"].headline) != exam
    assert said("x = 31415\ny = [1, 2, 3]")["a.1"].text() == right["a.1"].text()
    assert codes(said("x = 1\ny = 2")["a.1"]) == [
        "present" if exam else "wrong-value",
        "wrong-shape",
    ]
    assert codes(said("x = 'one'")["a.1"]) == ["wrong-type", "missing"]


def test_a_release_replaces_only_an_earlier_one(course, tmp_path):
    save(tmp_path / "out", {"notes.txt": b"mine"})
    assert "it holds notes.txt" in run(
        course, "release", "hw1", "--out", tmp_path / "out", fails=True
    )
    edit(course / "solutions" / "hw1.md", "sigma=50", "sigma=40")
    assert "bayeslabs exercises" in run(
        course, "release", "hw1", "--out", tmp_path / "new", fails=True
    )


VARIED = (
    solution(("x", "x = 10 * n + len(word)"))
    .replace(
        "import numpy as np",
        ":vary: {n: {from: 1, to: 99999}, word: [é, ab]}\nn = 0 + 1\nword = 'é'",
    )
    .replace("0 + 1", "1")
    .replace("Title\n", "Title\n\nYours is {{ n:,}}.\n")
)
MEMBERS = [
    systems.Member(1, "Ann", "Lee"),
    systems.Member(2, "Ann", "Lee"),
    systems.Member(3, "Bo", "Ray"),
]


@pytest.fixture
def dealt(bare, tmp_path):
    run(course := bare({"solutions/lab 1.md": VARIED}), "exercises")

    def deal(roster, out="out"):
        run(course, "release", "lab 1", "--roster", roster, "--out", tmp_path / out)
        return {p.parts[-3]: p for p in (tmp_path / out).glob("*/exercises/*.ipynb")}

    return course, deal


def test_versions_are_repeatable_and_secret(dealt, tmp_path):
    course, deal = dealt
    roster = systems.write(tmp_path / "roster.csv", [["Name", "Login"], ["A", "ann"], ["B", "bo"]])
    first = {name: path.read_text("utf-8") for name, path in deal(roster).items()}
    number = int(re.search(r"n = (\d+)", first["ann"])[1])
    assert first["ann"] != first["bo"] and f"Yours is {number:,}." in first["ann"]
    assert (course / "versions" / "secret.txt").read_text() not in everything(tmp_path / "out")

    assert "Give --roster" in run(course, "release", "lab 1", "--out", tmp_path / "all", fails=True)

    (course / "versions" / "lab 1.json").unlink()
    systems.write(roster, [["login"], ["cy"], ["bo"], ["ann"]])
    assert first.items() < {n: path.read_text("utf-8") for n, path in deal(roster).items()}.items()
    shutil.rmtree(course / "versions")
    assert deal(roster)["ann"].read_text("utf-8") != first["ann"]


@pytest.mark.parametrize("system", [systems.Canvas, systems.Moodle, systems.Blackboard])
def test_each_student_is_judged_against_their_own_version(dealt, tmp_path, system):
    course, deal = dealt
    site = system(MEMBERS)
    book = site.export(tmp_path / "export.csv")
    templates, files = sorted(deal(book).items()), {}
    for member, (_, template) in zip(MEMBERS, [*templates[:2], templates[0]], strict=True):
        files |= site.hand_in(
            member, json.dumps(answered(template, ["x = n * 10 + len(word)"])).encode()
        )
    run(course, "grade", save(tmp_path / "in.zip", files), "--out", "marks", "--gradebook", book)
    table = sorted(rows(course / "marks" / "grades.csv"), key=lambda row: row["lms_id"])
    assert [(row["score"], "dealt to" in row["note"]) for row in table] == [
        ("1", False),
        ("1", False),
        ("0", True),
    ]

    run(course, "gradescope", "lab 1", "--out", tmp_path / "auto.zip")
    names = zipfile.ZipFile(tmp_path / "auto.zip").namelist()
    assert "course/versions/lab 1.json" in names and not any("secret" in name for name in names)


OBSERVED = """from bayeslabs.checks.kit import Custom, Mistake, expect

def is_wide(name):
    def test(answers):
        if expect.numbers(answers, name) != 2:
            raise Mistake("narrow", "It is too narrow.")
    return test

class Spread(Custom):
    def observe(self, value):
        return getattr(value, self.method)()

first = Spread("a", test=is_wide("a"), praise="Good.")
first.method = "std"
CHECKS = [first, Custom("b", test=is_wide("b"), praise="Good.", observe=lambda value: value.std())]
"""


def test_grading_uses_an_authors_observe_and_reruns_only_what_a_change_affects(bare, tmp_path):
    code = 'a = b = stats.norm(load("t")["x"][0], 2)'
    setup = "from scipy import stats\nfrom bayeslabs import load"
    files = {"solutions/a.md": solution(("a, b", code), setup=setup), "checks/a.py": OBSERVED}
    run(course := bare(files | {"data/t.csv": "x\n1\n", "data/exam.csv": "x\n7\n"}), "exercises")
    peek = 'a = b = stats.norm(load("exam")["x"][0], 2)'
    work = {
        name: answered(course / "exercises" / "a.ipynb", [c])
        for name, c in [("ann", code), ("bo", peek)]
    }
    assert checks(work["ann"], course)["a"].score == 2
    save(tmp_path / "in", {f"{name}.ipynb": json.dumps(own).encode() for name, own in work.items()})

    def graded():
        printed = run(course, "grade", tmp_path / "in", "--out", "marks")
        ran = int(re.search(r"(\d) had to be run", printed)[1])
        return ran, [row["score"] for row in rows(course / "marks" / "grades.csv")]

    assert graded() == (2, ["2", "0"])
    (course / "data" / "unrelated.csv").write_text("x\n1\n")
    assert graded() == (0, ["2", "0"])
    edit(course / "checks" / "a.py", 'is_wide("b"), praise', 'is_wide("b"), points=3, praise')
    run(course, "exercises")
    assert graded() == (2, ["4", "0"])


def test_a_solution_handed_in_is_flagged_and_keeps_its_marks(tmp_path):
    run(tmp_path, "grade", COURSE.solution(LAB), "--out", "marks")
    (row,) = rows(tmp_path / "marks" / "grades.csv")
    assert row["score"] == "20" and "nearly the same as the solution" in row["note"]
    assert "Side by side: The solution" in (tmp_path / "marks" / "report.html").read_text("utf-8")
    assert "nearly the same" not in (tmp_path / "marks" / "feedback" / f"{LAB}.html").read_text(
        "utf-8"
    )
