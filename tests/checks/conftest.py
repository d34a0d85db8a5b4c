"""The example lab of docs/writing-labs.md, which these tests take as their subject."""

import pytest
from bundled import blocks
from rehearsal import Rehearsal

from bayeslabs.authoring.generate import generate
from bayeslabs.checks import labs
from bayeslabs.course import Course
from bayeslabs.files import write
from bayeslabs.notebooks.solution import parse

SLEEP = "99-sleep"


@pytest.fixture(scope="session")
def example():
    """The guide's code blocks, by language."""
    return dict(blocks("writing-labs.md"))


@pytest.fixture(scope="session")
def sleep_course(example, tmp_path_factory):
    root = tmp_path_factory.mktemp("course")
    write(root / "bayeslabs.toml", b'uses = "bayeslabs"')
    write(root / "solutions" / f"{SLEEP}.md", example["md"].encode())
    write(root / "checks" / f"{SLEEP}.py", example["python"].encode())
    generate(Course(root))
    return Course(root)


@pytest.fixture(scope="session")
def sleep_lab(sleep_course):
    return labs.lab(sleep_course, SLEEP)


@pytest.fixture(scope="session")
def stage(sleep_course, sleep_lab):
    return Rehearsal(parse(sleep_course.solution(SLEEP)), sleep_lab)
