"""A warm sandbox, and a compile cache that lasts from one test run to the next."""

import shutil
import threading
from contextlib import closing
from functools import partial

import pytest
from classroom import LAB, LABS
from term import Term

from bayeslabs.checks.plan import Plan
from bayeslabs.checks.snapshots import Numbers, Text, decode
from bayeslabs.grading import grader
from bayeslabs.grading.run.limits import Limits
from bayeslabs.grading.run.protocol import Cell, Job
from bayeslabs.grading.run.supervise import supervise


@pytest.fixture(scope="module")
def sandboxes(own_cache):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("LMS_TOKEN", "made-up-for-this-test")
        started = grader.sandboxes()
    with closing(started):
        yield started


class Ran:
    """What a notebook did: each value of its variable `answer`, and its failures."""

    def __init__(self, run):
        self.problems = run.problems
        self.failures = [(problem.cell, problem.kind) for problem in run.problems]
        snapshots = [decode(state.snapshots).get("answer") for state in run.states.get("1.1", [])]
        self.values = [
            one.values if isinstance(one, Text) else one.values.tolist()
            for one in snapshots
            if isinstance(one, Text | Numbers)
        ]
        self.answer = self.values[-1] if self.values else None


@pytest.fixture(scope="module")
def run(sandboxes, tmp_path_factory):
    """Run cells, given as text, in a sandbox."""
    sandboxes.wait()
    cache = shutil.copytree(sandboxes.home, tmp_path_factory.mktemp("lab") / "cache")
    (cache / "compiled").write_text("by the instructor")

    def run(*sources, launcher=sandboxes, plans=None, lab=LAB, **limits):
        LABS[lab].stage(files := tmp_path_factory.mktemp("files"))
        cells = [s if isinstance(s, Cell) else Cell(n, s) for n, s in enumerate(sources, 1)]
        job = Job(cells, plans or [Plan("1.1", ["answer"], [], {})])
        launch = partial(launcher.launch, cache, files)
        return Ran(supervise(job, launch, Limits(**limits), threading.Event()))

    return run


@pytest.fixture
def term(tmp_path):
    return Term(tmp_path)
