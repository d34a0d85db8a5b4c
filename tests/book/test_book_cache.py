"""A change reruns the notebooks that it affects, and no others."""

import os
import shutil
import signal
import subprocess
import sys
import time

import psutil
import pytest

from bayeslabs.book import executed_notebook
from bayeslabs.book.cache import Cache
from bayeslabs.book.execute import execute
from bayeslabs.course import PACKAGE
from bayeslabs.errors import UserError
from bayeslabs.notebooks.myst import read

CELLS = {
    "table": "print(open('../data/table.csv').read())",
    "versions": "from importlib.metadata import version; version('pytest')",
    "module": "import sys; sys.path.append('../lib'); import marks; print(marks.POINTS)",
    "listing": "from pathlib import Path; print(len(list(Path('programs').glob('*'))))",
    "shell": "!cat programs/linear.stan",
    "optional": "try: open('../data/' + 'later' + '.csv')\nexcept OSError: pass",
    "writer": "open('out.txt', 'w').write('x'); open('out.txt').read()",
}


def stale(root):
    cache = Cache(root)
    return {path.stem for path in root.glob("chapters/*.md") if cache.get(read(path)) is None}


@pytest.fixture(scope="module")
def executed(new_book):
    book = new_book()
    book.write("requirements.txt", "pytest==1\n")
    book.write("data/table.csv", "1")
    book.write("data/unused.csv", "1")
    book.write("lib/marks.py", "POINTS = 1")
    book.write("lib/grader.py", "")
    book.write("chapters/programs/linear.stan", "model {}")
    paths = [book.notebook(f"chapters/{name}.md", cell) for name, cell in CELLS.items()]
    execute([read(path) for path in paths], Cache(book.root))
    return book.root


@pytest.mark.parametrize(
    ("file", "old", "new", "affected"),
    [
        ("chapters/table.md", "Some prose.", "Other prose.\n\n+++\n\nAnd more.", set()),
        ("chapters/table.md", "ipython3\n", "ipython3\n:tags: [hide-input]\n\n", set()),
        ("chapters/table.md", "print(", "print(1, ", {"table"}),
        ("chapters/table.md", "ipython3\n", "ipython3\n:tags: [skip-execution]\n\n", {"table"}),
        ("chapters/new.txt", "", "A new file beside the notebooks.", set()),
        ("chapters/out.txt", "x", "y", set()),
        ("data/table.csv", "1", "2", {"table"}),
        ("data/unused.csv", "1", "2", set()),
        ("data/later.csv", "", "1", {"optional"}),
        ("lib/marks.py", "1", "2", {"module"}),
        ("lib/grader.py", "", "LIMIT = 2", set()),
        ("lib/new_lab.py", "", "POINTS = 2", set()),
        ("chapters/programs/linear.stan", "{}", "{ }", {"shell"}),
        ("chapters/programs/new.stan", "", "model {}", {"listing"}),
        ("requirements.txt", "1", "2", set(CELLS)),
        ("_build/cache/chapters/table.md.json", "{", "", {"table"}),
    ],
)
def test_a_change_makes_stale_only_what_it_affects(executed, tmp_path, file, old, new, affected):
    root = shutil.copytree(executed, tmp_path / "moved")
    assert stale(root) == set()
    path = root / file
    path.write_text((path.read_text() if path.exists() else "").replace(old, new, 1))
    assert stale(root) == affected


def test_a_notebook_depends_on_the_modules_of_ours_that_it_imports(book, tmp_path, monkeypatch):
    path = book.notebook("chapters/a.md", "import bayeslabs.errors")
    executed_notebook(path, book.root)
    copy = shutil.copytree(PACKAGE, tmp_path / "bayeslabs", ignore=shutil.ignore_patterns("static"))
    monkeypatch.setattr("bayeslabs.book.cache.PACKAGE", copy)
    for unused in ("cli.py", "book/build.py"):
        (copy / unused).write_text("")
    assert stale(book.root) == set()
    (copy / "errors.py").write_text("")
    assert stale(book.root) == {"a"}


def test_the_courses_data_count_for_a_book_kept_elsewhere(book, tmp_path):
    (tmp_path / "bayeslabs.toml").touch()
    book.write("bayeslabs.toml", f"uses = {str(tmp_path)!r}")
    table = tmp_path / "table.csv"
    table.write_text("1")
    cell = f"open({str(tmp_path / 'table')!r} + '.csv').read()"
    executed_notebook(book.notebook("chapters/a.md", cell), book.root)
    assert stale(book.root) == set()
    table.write_text("2")
    assert stale(book.root) == {"a"}


def test_a_file_edited_during_the_run_leaves_the_notebook_stale(book):
    book.write("data/table.csv", "1")
    path = book.notebook("chapters/a.md", CELLS["table"], "!echo 2 > ../data/table.csv")
    executed_notebook(path, book.root)
    assert stale(book.root) == {"a"}


def test_a_run_is_strict_single_threaded_and_skips_what_it_is_told_to(book):
    book.notebook(
        "chapters/a.md",
        ":tags: [skip-execution]\n\n1 / 0",
        "import os; print(os.environ['BAYESLABS_STRICT'], os.environ['OPENBLAS_NUM_THREADS'])",
        "import sys; print(sys.prefix)",
    )
    _, skipped, variables, prefix = executed_notebook("chapters/a.md", book.root).cells
    assert skipped.outputs == []
    assert variables.outputs[0].text == "1 1\n"
    assert prefix.outputs[0].text.strip() == sys.prefix


def test_a_kernel_that_dies_is_named_and_the_other_notebooks_are_kept(book):
    dies = book.notebook("chapters/dies.md", "import os; os._exit(1)")
    lives = book.notebook("chapters/lives.md", "1")
    with pytest.raises(UserError, match=r"chapters/dies\.md:16: cell 0 failed\. Kernel died"):
        execute([read(dies), read(lives)], Cache(book.root))
    assert stale(book.root) == {"dies"}


def test_ctrl_c_stops_the_kernels(book):
    cell = "import os, time; open('id', 'w').write(str(os.getpid())); time.sleep(600)"
    book.notebook("chapters/a.md", cell)
    marker = book.root / "chapters" / "id"
    program = "import sys; from bayeslabs.cli import main; main(['build'])"
    # A shell starts background jobs, such as a CI run, with SIGINT ignored.
    program = f"import signal; signal.signal(2, signal.default_int_handler); {program}"
    with subprocess.Popen([sys.executable, "-c", program], cwd=book.root) as build:
        while build.poll() is None and not (marker.exists() and marker.read_text()):
            time.sleep(0.1)
        os.kill(build.pid, signal.SIGINT)
    assert not psutil.pid_exists(int(marker.read_text()))
    assert stale(book.root) == {"a"}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"---\nbayeslabs: {needs: jags}\n---\n", "Choose from: classic-data, engines"),
        (b"---\nbayeslabs: engines\n---\n", "needs: engines"),
        (b"---\nkey: [\n---\n", "cannot be read"),
        ("# Caf\xe9".encode("latin-1"), "UTF-8"),
    ],
)
def test_an_unreadable_page_is_named(tmp_path, content, message):
    path = tmp_path / "page.md"
    path.write_bytes(content)
    with pytest.raises(UserError, match=f"page.md.*{message}"):
        read(path)


def test_a_page_saved_on_windows_keeps_its_outputs(executed, tmp_path):
    root = shutil.copytree(executed, tmp_path / "moved")
    path = root / "chapters" / "optional.md"
    path.write_text(path.read_text(), encoding="utf-8-sig", newline="\r\n")
    assert stale(root) == set()
