"""`bayeslabs grade` beside nbgrader and Otter on one simulated class, and alone on growing ones.

Every student has their own seed, and most have a wrong or a respelled answer from the lab's
catalogue, or a scratch cell that fails. All three graders run that same code and judge it with the
same checks, after grading the solution once, unmeasured, to fill their compile caches. Endless
loops and crashes are left out, because they stop the other two. The rivals get the notebooks
without `%load_ext bayeslabs`, and nbgrader is timed with that line too.
"""

import argparse
import csv
import json
import os
import random
import re
import shutil
import subprocess
import sys
import time
import tomllib
from contextlib import suppress
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
import psutil
from nbformat import v4
from timing import BAYESLABS, ROOT, medians, run, seconds, show

sys.path += [str(ROOT / "tests"), str(ROOT / "tests" / "grading")]
from bundled import COURSE  # noqa: E402
from classroom import Work, save  # noqa: E402

from bayeslabs.checks import labs  # noqa: E402

RIVALS = ROOT / "_build" / "benchmarks" / "graders"
NBGRADER, OTTER = "nbgrader==0.9.6", "otter-grader==7.0.0"
GRADE = [BAYESLABS, "grade"]

TEST = """from bayeslabs.checks.labs import Course, find
_, exercise = find(Course.bundled(), {id!r})
assert exercise.judge(exercise.capture({namespace})).passed"""

OTTER = """
import json, sys
from otter.api import grade_submission
results = [grade_submission(path, "autograder.zip", quiet=True) for path in sys.argv[1:]]
print(json.dumps([result.total for result in results]))
"""


def students(lab: str, size: int) -> dict[str, Work]:
    catalogue = tomllib.loads((ROOT / "checks" / f"{lab}.toml").read_text("utf-8"))
    edits = [entry for entry in catalogue["wrong"] + catalogue["right"] if "then" not in entry]
    random.Random(0).shuffle(edits)
    made = {}
    for number in range(size):
        work = Work(lab)
        for cell in work.cells:
            cell.source = re.sub(r"(?m)^SEED = \d+", f"SEED = {number + 1}", cell.source)
        if number % 3:
            entry = edits[number % len(edits)]
            for old, new in entry["edit"].items():
                work.edit(old, new, entry["exercise"])
        if number % 5 == 4:
            work.add("pirnt('hello')", before=f'check("{lab}")')
        made[f"student{number:03}"] = work
    return made


def with_tests(work: Work, tests: bool, line: bool = False) -> bytes:
    """A notebook whose `check` cells are nbgrader's tests or, as Otter wants, are gone."""
    cells = []
    for cell in work.cells:
        if not (call := re.fullmatch(r'check\("(.+)".*\)', cell.source)):
            cells.append(cell)
        elif tests and "." in call[1]:
            marks = {"grade": True, "solution": False, "locked": True, "points": 1}
            marks |= {"grade_id": cell.id, "schema_version": 3, "task": False}
            source = TEST.format(id=call[1], namespace="globals()")
            cells.append(v4.new_code_cell(source, id=cell.id, metadata={"nbgrader": marks}))
    text = json.dumps(work.notebook | {"cells": cells})
    return (text if line else text.replace("%load_ext bayeslabs", "")).encode()


class Graders:
    """Each method grades a class in a new folder, and returns the seconds that grading took."""

    def __init__(self, lab: str, scratch: Path) -> None:
        self.lab, self.scratch, self.turn = lab, scratch, 0
        self.exercises = labs.lab(COURSE, lab).exercises
        self.passed: dict[str, list[int]] = {}  # how many exercises each student got right

    def _folder(self) -> Path:
        self.turn += 1
        (folder := self.scratch / str(self.turn)).mkdir()
        return folder

    def _rival(self, folder: Path, name: str) -> dict[str, str]:
        """Variables for a compile cache that starts as the rival's first run left it."""
        if (warm := self.scratch / name).exists():
            shutil.copytree(warm, folder / "cache")
        cache = folder / "cache" if warm.exists() else warm
        return {
            "PATH": f"{RIVALS / 'bin'}{os.pathsep}{os.environ['PATH']}",
            "PYTENSOR_FLAGS": f"base_compiledir={cache}",
            "PYTHONDONTWRITEBYTECODE": "",
            "PYTHONPATH": str(ROOT / "src"),
        }

    def bayeslabs(self, works: dict[str, Work], container: bool = False) -> float:
        folder, options = self._folder(), ["--container"] * container
        save(folder / "in", {f"{name}.ipynb": work.bytes() for name, work in works.items()})
        took = seconds(lambda: run(*GRADE, "in", "--out", "out", *options, cwd=folder))
        with (folder / "out" / "grades.csv").open(encoding="utf-8-sig") as file:
            self.passed["container" if container else "bayeslabs"] = [
                sum(float(row[f"exercise_{one.id}"]) == one.points for one in self.exercises)
                for row in csv.DictReader(file)
            ]
        return took

    def nbgrader(self, works: dict[str, Work], line: bool = False) -> float:
        folder, name = self._folder(), "nbgrader" + "-with-line" * line
        files = {
            f"submitted/{n}/lab/lab.ipynb": with_tests(w, True, line) for n, w in works.items()
        }
        files["source/lab/lab.ipynb"] = with_tests(Work(self.lab), True, line)
        files["nbgrader_config.py"] = b"c.ExecutePreprocessor.timeout = 900"
        save(folder, files)
        variables = self._rival(folder, name)
        run("nbgrader", "generate_assignment", "lab", cwd=folder, **variables)
        took = seconds(lambda: run("nbgrader", "autograde", "lab", cwd=folder, **variables))
        run("nbgrader", "export", cwd=folder, **variables)
        table = pd.read_csv(folder / "grades.csv").sort_values("student_id")
        self.passed[name] = table["score"].astype(int).tolist()
        return took

    def otter(self, works: dict[str, Work]) -> float:
        folder = self._folder()
        notebooks = {f"{name}.ipynb": with_tests(work, False) for name, work in works.items()}
        tests = {}
        for number, one in enumerate(self.exercises):
            body = TEST.format(id=one.id, namespace="env").replace("\n", "\n    ")
            tests[f"tests/q{number}.py"] = (
                f"from otter.test_files import test_case\nOK_FORMAT = False\nname = 'q{number}'\n"
                f"@test_case(points=1)\ndef test(env):\n    {body}\n"
            ).encode()
        save(folder, notebooks | tests)
        variables = self._rival(folder, "otter")
        run("otter", "generate", cwd=folder, **variables)
        start = time.perf_counter()
        printed = run("python", "-c", OTTER, *notebooks, cwd=folder, **variables)
        took = time.perf_counter() - start
        self.passed["Otter"] = list(map(int, json.loads(printed.splitlines()[-1])))
        return took


def compare(lab: str, size: int, rounds: int, otter: bool, container: bool) -> None:
    uv = [sys.executable, "-m", "uv", "-q"]
    run(*uv, "venv", "--allow-existing", "--python", sys.executable, RIVALS)
    run(*uv, "pip", "install", "--python", RIVALS, "-r", "requirements.txt", NBGRADER)
    if otter:  # apart, since it needs an older wrapt than the lock's
        run(*uv, "pip", "install", "--python", RIVALS, OTTER)
    works = students(lab, size)
    with TemporaryDirectory() as scratch:
        graders = Graders(lab, Path(scratch))
        each = {
            "bayeslabs": graders.bayeslabs,
            "nbgrader": graders.nbgrader,
            "nbgrader-with-line": partial(graders.nbgrader, line=True),
        } | ({"Otter": graders.otter} if otter else {})
        each |= {"container": partial(graders.bayeslabs, container=True)} if container else {}
        first = {name: grade({"solution": Work(lab)}) for name, grade in each.items()}
        show("Seconds to grade the solution first, which fills the compile cache", first)
        times = medians({name: lambda g=g: g(works) for name, g in each.items()}, rounds)
    table = pd.DataFrame({"seconds": times})
    table["notebooks a minute"] = 60 * size / table["seconds"]
    table["times as long"] = table["seconds"] / times["bayeslabs"]
    table["exercises passed"] = {name: sum(passed) for name, passed in graders.passed.items()}
    show(f"{size} submissions of {lab}", table)


def _watch(command: list[object], folder: Path) -> dict[str, float]:
    start, own, together = time.perf_counter(), 0, 0
    with psutil.Popen(list(map(str, command)), cwd=folder, stdout=subprocess.DEVNULL) as grader:
        while grader.poll() is None:
            with suppress(psutil.Error):
                own = max(own, grader.memory_info().rss)
                family = [grader, *grader.children(recursive=True)]
                together = max(together, sum(one.memory_full_info().pss for one in family))
            time.sleep(0.5)
    if grader.returncode:
        raise RuntimeError(f"{command} failed")
    took = time.perf_counter() - start
    return {"seconds": took, "grader MB": own / 2**20, "all processes MB": together / 2**20}


def scale(lab: str, sizes: list[int]) -> None:
    figures = {}
    for size in [1, *sizes]:  # the first only fills the compile cache
        with TemporaryDirectory() as scratch:
            files = {f"{name}.ipynb": work.bytes() for name, work in students(lab, size).items()}
            save(Path(scratch) / "in", files)
            figures[size] = _watch([*GRADE, "in", "--out", "out"], Path(scratch))
    table = pd.DataFrame(figures).T.loc[sizes].rename_axis("submissions")
    table["seconds each"] = table["seconds"] / table.index
    show(f"Growing classes of {lab}, with peak memory", table)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--lab", default="01-grid-bayes", choices=COURSE.labs)
    parser.add_argument("--size", type=int, default=30, help="students in the class")
    parser.add_argument("--rounds", type=int, default=1)
    parser.add_argument("--scaling", type=int, nargs="+", metavar="SIZE", help="such as 30 100 300")
    parser.add_argument("--otter", action="store_true", help="time Otter too")
    parser.add_argument("--container", action="store_true", help="time grading in Podman too")
    args = parser.parse_args()
    if args.scaling:
        scale(args.lab, args.scaling)
    else:
        compare(args.lab, args.size, args.rounds, args.otter, args.container)
