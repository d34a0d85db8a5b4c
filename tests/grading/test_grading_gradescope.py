"""The Gradescope autograder, laid out as Gradescope lays it out and run by its own scripts."""

import json
import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from classroom import LAB, POINTS, Work, save

from bayeslabs.cli import main

pytestmark = pytest.mark.xdist_group("gradescope")  # so that setup.sh runs once


@pytest.fixture(scope="module")
def archive(tmp_path_factory):
    path = tmp_path_factory.mktemp("zip") / "autograder.zip"
    assert main(["gradescope", LAB, "--out", str(path)]) == 0
    return path


def test_the_zip_holds_the_scripts_and_only_this_solution(archive):
    with zipfile.ZipFile(archive) as held:
        assert [n for n in held.namelist() if n.startswith("course/sol")] == [
            f"course/solutions/{LAB}.md"
        ]
        for script in ["setup.sh", "run_autograder"]:
            assert held.getinfo(script).external_attr >> 16 & 0o111 == 0o111


def test_an_unknown_lab_lists_the_labs(tmp_path, capsys):
    assert main(["gradescope", "lab1", "--out", str(tmp_path / "a.zip")]) == 1
    assert LAB in capsys.readouterr().err


@pytest.fixture(scope="module")
def submit(archive, isolation, tmp_path_factory):
    root = tmp_path_factory.mktemp("autograder")
    shutil.unpack_archive(archive, root / "source")
    shutil.copy(root / "source" / "run_autograder", root)
    # The machine's own python3 stands for the image's. Ours saves uv from downloading another.
    ours = {str(Path(sys.executable).parent)}
    folders = [folder for folder in os.environ["PATH"].split(os.pathsep) if folder not in ours]
    variables = os.environ | {"PATH": os.pathsep.join([*folders, f"{sys.base_prefix}/bin"])}
    subprocess.run(["bash", root / "source" / "setup.sh"], env=variables, check=True)

    def submit(files):
        for folder in [root / "submission", root / "results"]:
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir()
        save(root / "submission", files)
        subprocess.run(["bash", root / "run_autograder"], check=True)
        return json.loads((root / "results" / "results.json").read_bytes())

    yield submit
    shutil.rmtree(root)  # it holds a whole Python environment


@pytest.mark.slow
def test_results_follow_the_specification(submit):
    work = Work().edit("each_day.prod", "each_day.sum").add("pirnt(1)")
    results = submit({"my lab (2).ipynb": work.bytes(), "my lab.pdf": b"%PDF"})
    assert results["score"] == 18
    assert "NameError" in results["output"]
    for test, (exercise, points) in zip(results["tests"], POINTS.items(), strict=True):
        assert test.pop("name").startswith(f"Exercise {exercise}: ")
        assert test.pop("output").startswith(f"Exercise {exercise}: ")
        assert test == {
            "score": 0 if exercise == "1.1" else points,
            "max_score": points,
            "status": "failed" if exercise == "1.1" else "passed",
            "output_format": "text",
            "visibility": "visible",
        }


@pytest.mark.slow
@pytest.mark.parametrize(("files", "cause"), [({"a.pdf": b"%PDF"}, "export"), ({}, "No file")])
def test_what_cannot_be_graded_gets_a_reason_and_no_score(submit, files, cause):
    results = submit(files)
    assert cause in results["output"]
    assert "score" not in results
    assert [(test["status"], test["max_score"]) for test in results["tests"]] == [("failed", 0)]
