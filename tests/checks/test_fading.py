"""From a solution to its template."""

import re
from pathlib import Path

import nbformat
import pytest
from bundled import COURSE

from bayeslabs.checks import labs
from bayeslabs.errors import UserError
from bayeslabs.notebooks import fade
from bayeslabs.notebooks.solution import parse
from bayeslabs.notebooks.template import template

ROOT = Path(__file__).parents[2]


@pytest.fixture
def make(tmp_path):
    def make(text, **options):
        path = tmp_path / "99-sleep.md"
        path.write_text(text, **{"encoding": "utf-8", **options})
        return nbformat.reads(template(parse(path), {"99.1": 4, "99.2": 4}).decode(), 4)

    return make


def test_the_template_has_the_task_and_no_answer(make, example):
    notebook = make(example["md"])
    nbformat.validate(notebook)
    text = "\n".join(cell.source for cell in notebook.cells)
    assert text.startswith("# Lab 99: exercises")
    assert "*4 points, 10 minutes.* Define `sleep_model`, `sleep_idata`, `sleep_interval`." in text
    assert 'bmb.Model("____", mammals' in text
    assert "mu=0, sigma=____)" in text
    assert "*Write your answer to 99.A here.*" in text
    assert "## Your score" in text
    for secret in ("0.05", "below zero", "assert", "Model answer", "Rubric"):
        assert secret not in text
    assert not any(cell.get("outputs") for cell in notebook.cells)


def test_ids_outlast_edits_elsewhere(make, example):
    longer = example["md"].replace("## Exercise", "A new cell.\n\n+++\n\n## Exercise")
    before, after = ({c.source: c.id for c in make(t).cells} for t in (example["md"], longer))
    assert before['check("99.1")'] == after['check("99.1")']


def test_a_solution_saved_on_windows_gives_the_same_template(make, example):
    assert make(example["md"], encoding="utf-8-sig", newline="\r\n") == make(example["md"])


@pytest.mark.parametrize(
    ("old", "new", "at", "message"),
    [
        ("sigma=«2»", "sigma=«3»", "```{code-cell} ipython3\n:blanks", "not in this cell"),
        (":blanks:", ":blank:", "```{code-cell} ipython3\n:blank", "unknown cell option"),
        ('"[0.05, 0.95]"]', '"[0.05', "```{code-cell} ipython3\n:blanks", "YAML"),
        ('"[0.05, 0.95]"]', "0.05]", "```{code-cell} ipython3\n:blanks", "quoted strings"),
        ('["solution"]', '["soluton"]', "The whole interval", "unknown tag"),
        ('{"tags": ["solution"]}', "", "The whole interval", "tag it solution"),
        ("*2 points, 5 minutes*", "", "## Question", "follow the heading"),
        ("*10 minutes*", "*3 points*", "## Exercise", "points with its answers"),
        ("99.1: Do", "99.1 Do", "## Exercise", "write the heading"),
        ("Exercise 99.1", "Exercise 99.2", "```{code-cell} ipython3\n:answers", "must be check"),
        ("can call `log`", "can hold $x$", "## Exercise", "no maths in a hint"),
        (":answers: [", ":tags: [] # ", "## Exercise", "names no answers"),
        ("[sleep_model,", "[nothing,", "```{code-cell} ipython3\n:answers", "does not define"),
        (
            "sleep_interval]",
            "sleep_interval: {pts: 2}]",
            "```{code-cell} ipython3\n:answers",
            "pts",
        ),
        (
            ":blanks: [",
            ":tags: [] # ",
            "```{code-cell} ipython3\n:tags",
            "gives `sleep_model` away",
        ),
        ('["rubric"]', '["solution"]', "## Question", "tagged rubric"),
    ],
)
def test_a_mistake_names_its_file_and_line(make, example, old, new, at, message):
    text = example["md"].replace(old, new)
    line = text[: text.index(at)].count("\n") + 1
    with pytest.raises(UserError, match=rf"(?s)99-sleep.md:{line}: .*{message}"):
        make(text)


def test_a_blank_spares_comments_and_longer_words():
    source = "mean = x.mean() + meanest  # the mean"
    assert fade.blank(source, [".«mean»"]) == "mean = x.____() + meanest  # the mean"
    assert fade.blank(source, ["mean"]) == "____ = x.____() + meanest  # the mean"


def test_a_skeleton_keeps_only_whole_line_comments():
    source = '# Step one\n# goes on.\nx = "# no"  # 42\n# Step two\ny = 1'
    assert fade.skeleton(source) == "# Step one\n# goes on.\n\n\n# Step two\n"


def test_each_hint_is_inside_the_one_before():
    folded = fade.fold_hints("Task\n\n:::{dropdown} Hint\na\n:::\n\n:::{dropdown} Hint\nb\n:::")
    tags = re.findall(r"</?details>|<p>[ab]", folded)
    assert tags == ["<details>", "<p>a", "<details>", "<p>b", "</details>", "</details>"]
    assert folded.count("\n\n") == 1


@pytest.mark.parametrize("lab", COURSE.labs)
def test_no_template_holds_a_line_that_it_should_hide(lab):
    solution = parse(ROOT / "solutions" / f"{lab}.md")
    cells = nbformat.read(ROOT / "exercises" / f"{lab}.ipynb", 4).cells
    text = "\n".join(cell.source for cell in cells)
    names = "|".join(
        name for exercise in labs.lab(COURSE, lab).exercises for name in exercise.names
    )
    for cell in solution.cells:
        lines = [line.strip() for line in cell.source.splitlines()]
        if cell.tags & {"skeleton", "open"}:
            secret = [line for line in lines if re.match(rf"({names}) = .*[^(\[{{]$", line)]
        else:
            hidden = not cell.code and cell.tags
            secret = [line for line in lines if hidden and len(line) > 40]
        assert [line for line in secret if re.search(rf"(?<!\w){re.escape(line)}", text)] == []
    assert len(solution.questions) >= (lab != "engines")
