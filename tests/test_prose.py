"""The prose cannot drift from the results: each of its figures also stands in a cell."""

import re

import pytest
from bundled import ROOT

from bayeslabs.notebooks.myst import read, tags

LABS = sorted(ROOT.glob("chapters/[0-9]*.md"))
PAGES = [*LABS, *sorted(ROOT.glob("solutions/*.md"))]
DECIMAL = re.compile(r"(?<![\w.])\d[\d,]*\.\d+(?!\.?\d)")
NOT_A_RESULT = re.compile(
    r"\]\([^)]*\)|^#.*$|[Ee]xercises? \d\.\d+((,| and| to| or) \d\.\d+)*", re.M
)


def prose(source):
    return "\n".join(c.source for c in source.notebook.cells if c.cell_type == "markdown")


def figures(text):
    return {float(found.replace(",", "")) for found in re.findall(r"\d*\.?\d+", text)} | {
        float(found.replace(",", "")) for found in DECIMAL.findall(text)
    }


def unasserted(source):
    code = "\n".join(cell.source for cell in source.runnable.values())
    known = figures(code) | {1.01, 0.7}  # the limits for R-hat and Pareto k
    quoted = DECIMAL.findall(NOT_A_RESULT.sub("", prose(source)))
    return sorted({text for text in quoted if float(text.replace(",", "")) not in known})


@pytest.mark.parametrize("path", PAGES, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_each_decimal_in_the_prose_is_in_a_cell(path):
    assert unasserted(read(path)) == []


def test_an_edited_figure_is_noticed(tmp_path):
    page = tmp_path / "page.md"
    page.write_text(LABS[0].read_text("utf-8") + "\nThe answer is 0.41551.\n", "utf-8")
    assert unasserted(read(page)) == ["0.41551"]


@pytest.mark.parametrize("path", LABS, ids=lambda path: path.stem)
def test_a_lab_is_a_lesson_whose_fits_are_verified(path):
    source = read(path)
    assert len(re.findall(r"[A-Za-z]{2,}", prose(source))) >= 2500
    hidden = "\n".join(c.source for c in source.runnable.values() if "remove-cell" in tags(c))
    assert "verify.posterior(" in hidden
