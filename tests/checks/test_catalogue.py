"""Each lab's checks, tried on its catalogue of answers and on its untouched template."""

import os
import tomllib
from functools import lru_cache
from pathlib import Path

import nbformat
import pytest
from bundled import COURSE
from rehearsal import Rehearsal

from bayeslabs.checks import labs
from bayeslabs.notebooks.solution import parse

ROOT = Path(__file__).parents[2]
CATALOGUES = {
    path.stem: tomllib.loads(path.read_text("utf-8"))
    for path in sorted((ROOT / "checks").glob("*.toml"))
}


@lru_cache(maxsize=1)
def rehearsal(lab):
    solution = parse(ROOT / "solutions" / f"{lab}.md")
    needs = solution.needs
    if needs == "classic-data" and not os.environ.get("BAYESLABS_DATA"):
        pytest.skip("needs the classic data: set BAYESLABS_DATA")
    return Rehearsal(solution, labs.lab(COURSE, lab))


def cases():
    """Lab by lab, so that each solution runs once."""
    for lab in COURSE.labs:
        yield pytest.param(lab, "template", None, id=f"{lab}-template")
        for kind, entries in CATALOGUES.get(lab, {}).items():
            for entry in entries:
                yield pytest.param(lab, kind, entry, id=f"{lab}-{entry['exercise']}-{entry['why']}")


def untouched_template_scores_nothing(stage, lab):
    stage.reset({"__name__": "__main__"})
    begun = False
    for cell in nbformat.read(ROOT / "exercises" / f"{lab}.ipynb", 4).cells:
        if cell.cell_type == "code" and not cell.source.startswith("check("):
            try:
                stage.run([cell.source])
            except Exception as error:
                # Only a blank may stop a cell, or a name that an unanswered exercise would define.
                assert "____" in cell.source or (begun and isinstance(error, NameError)), (
                    cell.source
                )
        begun |= cell.source.startswith("## Exercise")
    assert "np" in stage.namespace  # so the set-up has run
    assert [id for id in stage.exercises if stage.judge(id).score] == []


@pytest.mark.parametrize(("lab", "kind", "entry"), list(cases()))
def test_answer(lab, kind, entry, pytestconfig):
    stage = rehearsal(lab)
    needs = stage.solution.needs
    if needs == "engines" and not pytestconfig.option.engines:
        pytest.skip("needs JAGS and Stan: run `make test-engines`")
    if kind == "template":
        untouched_template_scores_nothing(stage, lab)
        return
    result = stage.attempt(**entry)
    print(result.text())
    if kind == "right":
        assert result.passed, result.text()
    else:
        assert entry["code"] in [finding.code for finding in result.findings], result.text()
        assert result.score < result.max_score


def test_the_catalogue_is_large_enough():
    assert sum(len(catalogue["wrong"]) for catalogue in CATALOGUES.values()) >= 60
    assert sum(len(catalogue["right"]) for catalogue in CATALOGUES.values()) >= 30
