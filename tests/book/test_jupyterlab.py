"""A student's first hour, in a real browser: the start page, the menus, and what gets saved."""

import os
import re
import subprocess
import sys
import time
from pathlib import Path

import nbformat
import pytest
from bundled import COURSE
from playwright.sync_api import expect
from serving import jupyterlab

from bayeslabs.course import Course
from bayeslabs.lab import paper
from bayeslabs.notebooks.start import start

EXERCISES, LESSON = "exercises/13-samplers.ipynb", "chapters/13-samplers-lesson.ipynb"
ANSWER = """import numpy as np
from bayeslabs import check
def accept_probability(old, new): return np.exp(min(0, new - old))
check("13.1")"""

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("jupyterlab")]
expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    start(folder := tmp_path_factory.mktemp("home") / "my labs", COURSE)
    return folder


@pytest.fixture(scope="module")
def server(folder):
    """Started as the docs say for Windows: by its path, with no environment active."""
    home = {"HOME": str(folder.parent), "PATH": os.defpath, "SHELL": "/bin/bash"}
    command = [Path(sys.executable).with_name("jupyter"), "lab", "--allow-root", folder]
    with jupyterlab(command, env=home, stderr=subprocess.DEVNULL) as found:
        yield found


@pytest.fixture
def tab(browser, server):
    address, token = server
    page = browser.new_page(base_url=address, viewport={"width": 1300, "height": 900})
    page.route(re.compile(f"^(?!{re.escape(address)})"), lambda route: route.abort())
    page.goto(f"lab?reset&token={token}")
    expect(page.get_by_role("heading", name="Your labs")).to_be_visible()
    yield page
    page.close()


def open_lab(tab, kind):
    tab.get_by_role("link", name=f"{kind} of Lab 13").click()
    expect(tab.get_by_text("| Idle")).to_be_visible()
    return tab.locator(".jp-NotebookPanel:visible")


def menu(tab, *names):
    for name in names:
        tab.get_by_role("menuitem", name=name).first.click()


def scrolled_to(notebook, wanted):
    """JupyterLab draws only the cells that are near the screen."""
    for _ in range(200):
        if wanted.first.is_visible():
            return wanted.first
        notebook.locator(".jp-WindowedPanel-outer").evaluate("pane => pane.scrollBy(0, 500)")
        notebook.page.wait_for_timeout(60)
    pytest.fail(f"{wanted} is not in the notebook")


def run_first(tab, notebook, code):
    notebook.locator("h1").click()
    notebook.locator('[data-command="notebook:insert-cell-below"]').first.click()
    editor = notebook.locator(".jp-CodeCell.jp-mod-active .cm-content")
    editor.fill(code)
    editor.press("Control+Enter")
    return notebook.locator(".jp-OutputArea-output").first


def saved(path, words, seconds):
    deadline = time.monotonic() + seconds
    while words not in path.read_text("utf-8") and time.monotonic() < deadline:
        time.sleep(0.1)
    return words in path.read_text("utf-8")


def test_the_start_page_shows_the_map_and_follows_the_students_progress(tab):
    row = tab.get_by_role("row", name="Lab 13")
    expect(tab.get_by_role("link", name="Lesson of")).to_have_count(18)
    expect(row).to_contain_text("0 of 7 passed")
    expect(run_first(tab, open_lab(tab, "Exercises"), ANSWER)).to_contain_text("1 of 1 point")
    tab.get_by_role("tab", name="Start").click()
    expect(row).to_contain_text("1 of 7 passed")
    open_lab(tab, "Lesson")
    for path in (EXERCISES, LESSON):
        expect(tab.get_by_role("tab", name=Path(path).name)).to_have_count(1)


def test_a_written_answer_is_typed_after_a_double_click_and_saved_unasked(tab, folder):
    notebook = open_lab(tab, "Exercises")
    cells = len(nbformat.read(folder / EXERCISES, 4).cells)
    hint = notebook.locator("details", has_text="Subtract before you exponentiate")
    summary = scrolled_to(notebook, hint.locator("summary"))
    expect(summary).to_have_css("cursor", "pointer")
    summary.click()
    expect(hint.locator("p")).to_be_visible()

    scrolled_to(notebook, notebook.locator("em", has_text="Write your answer to 13.A")).dblclick()
    tab.keyboard.type("an odd exit", delay=30)  # as commands, these would add and cut cells
    assert saved(folder / EXERCISES, "an odd exit", seconds=30)
    sources = [cell.source for cell in nbformat.read(folder / EXERCISES, 4).cells]
    assert len(sources) == cells and "an odd exit" in sources  # and the prompt has gone


def test_a_renamed_notebook_keeps_its_place_on_the_start_page(tab, folder):
    notebook = nbformat.read(path := folder / "exercises" / "16-survival.ipynb", 4)
    shown = nbformat.v4.new_output("display_data", {"text/plain": "Exercise 16.1: 1 of 1 point"})
    next(cell for cell in notebook.cells if 'check("16.1")' in cell.source).outputs = [shown]
    nbformat.write(notebook, path.with_name("my <b>work.ipynb"))
    path.unlink()
    start(folder, COURSE)
    tab.reload()
    row = tab.get_by_role("row", name="Lab 16")
    expect(row).to_contain_text("1 of 7 passed")
    expect(row.get_by_role("link")).to_have_text(["Lesson", path.name, "my <b>work.ipynb"])


def test_a_second_start_points_to_the_server_that_is_open(server, folder):
    command = [Path(sys.executable).with_name("jupyter"), "lab", "--allow-root", "--no-browser"]
    home = {"HOME": str(folder.parent), "PATH": os.defpath}
    said = subprocess.check_output([*command, folder], env=home, text=True, timeout=120)
    assert f"already open, at {server[0]}lab?token={server[1]}" in said


def test_run_all_reaches_the_score_past_unfinished_exercises(tab, folder):
    tab.get_by_role("link", name="Exercises of Lab 1:").click()
    expect(tab.get_by_text("| Idle")).to_be_visible()
    menu(tab, "Kernel", "Restart and Run All, Past Any Errors")
    path = folder / "exercises" / "01-grid-bayes.ipynb"
    assert saved(path, "Your score so far in", seconds=180)
    assert all(f"Exercise 1.{n}: 0 of" in path.read_text("utf-8") for n in range(1, 9))
    cells = [cell for cell in nbformat.read(path, 4).cells if cell.cell_type == "code"]
    assert all(cell.execution_count for cell in cells)


def test_a_quiz_and_an_interactive_figure_work(tab):
    notebook = open_lab(tab, "Lesson")
    cell = scrolled_to(notebook, notebook.locator(".cm-content", has_text="explore("))
    cell.click()
    cell.press("Control+Enter")
    figure = notebook.frame_locator("iframe")
    expect(figure.get_by_role("status")).to_contain_text("of the proposals")
    figure.get_by_role("combobox").select_option("Gibbs")
    expect(figure.get_by_role("status")).to_contain_text("100% of the proposals")

    verdict = notebook.get_by_text("That would make successive draws still more alike")
    option = scrolled_to(notebook, notebook.locator("summary", has_text="Smaller steps"))
    expect(verdict).to_be_hidden()
    option.click()
    expect(verdict).to_contain_text("Not that one")


def test_the_reference_pages_need_no_kernel_and_lead_to_the_labs(tab):
    tab.get_by_role("link", name="glossary").click()
    expect(tab.get_by_role("heading", name="average comparison")).to_be_visible()
    expect(tab.get_by_role("dialog")).to_have_count(0)
    tab.get_by_role("link", name="Lab 18").first.click()
    expect(tab.get_by_role("tab", name="18-smooths-lesson.ipynb")).to_be_visible()


def test_the_terminal_has_the_courses_commands(tab, folder):
    tab.keyboard.press("Control+Shift+L")
    tab.locator(".jp-LauncherCard:visible", has_text="Terminal").click()
    tab.locator(".xterm-screen").click()
    tab.wait_for_timeout(1500)
    (found := folder / "found.txt").write_text("")
    tab.keyboard.type(f"command -v bayeslabs jupyter > '{found}'\n")
    assert saved(found, str(Path(sys.executable).with_name("bayeslabs")), seconds=30)


def test_a_pdf_has_the_students_work_and_no_markup(tab, browser, tool, tmp_path):
    notebook = open_lab(tab, "Exercises")
    code = "import pandas as pd; pd.DataFrame({'height': [1.5]}, index=['tallest'])"
    expect(run_first(tab, notebook, code)).to_contain_text("tallest")
    printed = []
    tab.expose_function("printed", printed.append)
    tab.add_init_script("window.print = () => top.printed(document.documentElement.outerHTML)")
    menu(tab, "File", "Save as PDF")
    while not printed:
        expect(tab.locator("#bayeslabs-paper")).to_be_attached()
        tab.wait_for_timeout(100)

    page = browser.new_page(offline=True)
    page.set_content(printed[0])
    page.pdf(path=tmp_path / "work.pdf")
    command = [tool("pdftotext"), "-layout", tmp_path / "work.pdf", "-"]
    text = subprocess.check_output(command, text=True)
    assert re.search(r"height\s+tallest\s+1\.5", text) and "Exercise 13.7" in text
    assert not re.search(r"</?\w+>|\\(sigma|frac)|\$|Show hint", text)
    assert re.search(r"\s2\s*\f", text)  # a page number


def test_a_printed_formula_keeps_its_spaces():
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_markdown_cell(r"$a \qquad b$")])
    assert '<mspace width="2em">' in next(paper.blocks(notebook))


def test_a_correction_reaches_the_browser_and_keeps_the_students_work(browser, book, tmp_path):
    def hand_out(question):
        cells = [nbformat.v4.new_markdown_cell(question), nbformat.v4.new_code_cell("x = ____")]
        book.write("exercises/a.ipynb", nbformat.writes(nbformat.v4.new_notebook(cells=cells)))
        start(tmp_path, Course(book.root))

    book.write("bayeslabs.toml", "")
    book.write("solutions/a.md", "")
    hand_out("# Find teh mean")
    work = tmp_path / "exercises" / "a.ipynb"
    work.write_text(work.read_text().replace("____", "42"))
    hand_out("# Find the mean")

    command = [Path(sys.executable).with_name("jupyter"), "lab", "--allow-root", tmp_path]
    home = {"HOME": str(book.root), "PATH": os.defpath}
    with jupyterlab(command, env=home, stderr=subprocess.DEVNULL) as (address, token):
        tab = browser.new_page(base_url=address)
        tab.goto(f"lab?token={token}")
        tab.get_by_role("button", name="Take the correction").click()
        expect(tab.get_by_text("has the corrections, and your work")).to_be_visible()
        assert [cell.source for cell in nbformat.read(work, 4).cells] == [
            "# Find the mean",
            "x = 42",
        ]

        # File, Shut Down keeps even what was typed a moment before.
        tab.get_by_role("link", name="Exercises of").click()
        tab.get_by_role("button", name="Select Kernel").click()
        tab.locator(".jp-CodeCell .cm-content").fill("x = 43")
        menu(tab, "File", "Shut Down")
        tab.get_by_role("dialog").get_by_role("button", name="Shut Down").click()
        expect(tab.get_by_text("Server stopped")).to_be_visible()
    assert "x = 43" in work.read_text()
