"""`bayeslabs start` makes a working copy, and never overwrites a student's work."""

import zipfile
from pathlib import Path

import nbformat
import pytest

from bayeslabs.course import Course
from bayeslabs.errors import UserError
from bayeslabs.notebooks.start import RECORD, start

PROSE = "A {term}`posterior`, two {term}`chains <chain>`, [next](b.md#top), [list](list.md)."


@pytest.fixture
def course(book):
    book.notebook("chapters/a.md", "1", ":tags: [remove-cell]\n\nassert True", prose=PROSE)
    book.notebook("chapters/b.md", "2")
    book.notebook("solutions/a.md", "3")
    book.write("bayeslabs.toml", 'files = ["chapters/programs/*.stan"]')
    book.write("chapters/list.md", "# A list\n")
    book.write("chapters/programs/linear.stan", "model {}")
    book.write("chapters/.ipynb_checkpoints/a-checkpoint.md", "")
    book.write("exercises/a.ipynb", "blank")
    book.write("exercises/b.ipynb", "blank")
    return book


def test_the_copy_has_notebooks_without_hidden_cells_and_no_solutions(course, tmp_path):
    start(tmp_path, Course(course.root))
    assert {p.relative_to(tmp_path).as_posix() for p in tmp_path.rglob("*") if p.is_file()} == {
        RECORD,
        "bayeslabs.toml",
        "chapters/a.ipynb",
        "chapters/b.ipynb",
        "chapters/list.md",
        "chapters/programs/linear.stan",
        "exercises/a.ipynb",
        "exercises/b.ipynb",
    }
    prose, code = nbformat.read(tmp_path / "chapters/a.ipynb", 4).cells
    assert "A *posterior*, two *chains*, [next](b.ipynb#top), [list](list.md)." in prose.source
    assert code.source == "1"


def test_an_update_keeps_the_students_work(course, tmp_path, capsys):
    start(tmp_path, Course(course.root))
    (tmp_path / "exercises/a.ipynb").write_text("my answers")
    (tmp_path / "chapters/b.ipynb").unlink()
    course.write("exercises/a.ipynb", "corrected")
    course.write("exercises/b.ipynb", "corrected")
    for _ in range(2):
        start(tmp_path, Course(course.root))
        assert (tmp_path / "exercises/a.ipynb").read_text() == "my answers"
        assert "exercises/a.ipynb (the course's differs)" in capsys.readouterr().out
    assert (tmp_path / "exercises/b.ipynb").read_text() == "corrected"
    assert (tmp_path / "chapters/b.ipynb").exists()


@pytest.mark.parametrize("record", [None, "", "[1]"])
def test_without_a_record_every_different_file_is_kept(course, tmp_path, record):
    (tmp_path / "exercises").mkdir()
    (tmp_path / "exercises/a.ipynb").write_text("my answers")
    if record is not None:
        (tmp_path / RECORD).write_text(record)
    start(tmp_path, Course(course.root))
    assert (tmp_path / "exercises/a.ipynb").read_text() == "my answers"


def test_a_file_or_the_course_itself_is_refused(course):
    with pytest.raises(UserError, match="cannot write to"):
        start(course.root / "index.md", Course(course.root))
    with pytest.raises(UserError, match="is the course itself"):
        start(course.root, Course(course.root))


def test_a_version_1_copy_keeps_its_work_and_gets_the_rest(tmp_path, capsys):
    with zipfile.ZipFile(Path(__file__).parents[1] / "released" / "version-1.zip") as archive:
        archive.extractall(tmp_path)
    work = tmp_path / "my-labs" / "exercises" / "01-grid-bayes.ipynb"
    before = work.read_bytes()
    start(tmp_path / "my-labs", Course.bundled())
    assert work.read_bytes() == before
    assert (tmp_path / "my-labs" / "chapters" / "01-grid-bayes.ipynb").exists()
    kept = capsys.readouterr().out.partition("Kept your own version of:")[2]
    assert "01-grid-bayes" in kept and "glossary" not in kept
