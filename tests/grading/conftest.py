"""A warm sandbox, and a compile cache that lasts from one test run to the next."""

import shutil
from contextlib import closing
from functools import partial

import pytest
from classroom import LAB, LABS
from running import ran
from term import Term

from bayeslabs.grading import grader


@pytest.fixture(scope="module")
def sandboxes(own_cache):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("LMS_TOKEN", "made-up-for-this-test")
        started = grader.sandboxes()
    with closing(started):
        yield started


@pytest.fixture(scope="module")
def run(sandboxes, tmp_path_factory):
    """Run cells, given as text, in a sandbox."""
    sandboxes.wait()
    cache = shutil.copytree(sandboxes.home, tmp_path_factory.mktemp("lab") / "cache")
    (cache / "compiled").write_text("by the instructor")

    def run(*sources, launcher=sandboxes, plans=None, lab=LAB, **limits):
        LABS[lab].stage(files := tmp_path_factory.mktemp("files"))
        return ran(partial(launcher.launch, cache, files), sources, plans, **limits)

    return run


@pytest.fixture
def term(tmp_path):
    return Term(tmp_path)
