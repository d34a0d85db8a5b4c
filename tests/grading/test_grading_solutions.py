"""Every solution earns all its points through the grader, and every template none."""

import os

import jupytext
import pytest
from classroom import LABS, rows

from bayeslabs.cli import main

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("own_cache")]


@pytest.mark.parametrize("name", LABS)
def test_the_solution_earns_everything_and_the_template_nothing(name, tmp_path):
    lab = LABS[name]
    solution = jupytext.read(lab.course.solution(name))
    needs = lab.solution.needs
    if needs == "classic-data" and "BAYESLABS_DATA" not in os.environ:
        pytest.skip("BAYESLABS_DATA does not name a folder of the classic data sets")
    if needs == "engines":
        pytest.skip("the sandbox has neither JAGS nor Stan")
    (folder := tmp_path / "in").mkdir()
    jupytext.write(solution, folder / "solution.ipynb")
    (folder / "template.ipynb").write_bytes(lab.course.template(name).read_bytes())
    assert main(["grade", str(folder), "--out", str(tmp_path / "out")]) == 0
    assert [
        (row["lab"], row["status"], float(row["score"]), float(row["max_score"]))
        for row in rows(tmp_path / "out" / "grades.csv")
    ] == [(name, "graded", lab.lab.points, lab.lab.points), (name, "graded", 0, lab.lab.points)]
