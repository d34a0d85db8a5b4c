"""The committed references are what their solutions give today."""

import numpy as np
import pytest
from bundled import COURSE, ROOT
from homework import run

from bayeslabs.checks import references
from bayeslabs.course import Audience, Course
from bayeslabs.files import write


def assert_alike(old, new):
    if isinstance(old, dict) and "tolerance" in old:
        assert np.all(
            np.abs(np.subtract(old["value"], new["value"])) <= np.divide(old["tolerance"], 3)
        )
    elif isinstance(old, dict):
        assert old.keys() == new.keys()
        for name in old:
            assert_alike(old[name], new[name])
    elif isinstance(old, int):
        assert old == new
    elif old and isinstance(old[0], float):  # a parameter's mean and width, and their tolerances
        assert np.all(np.abs(np.subtract(old, new))[:2] <= np.divide(old[2:], 2))
    else:
        for pair in zip(old, new, strict=True):
            assert pair[0] == pair[1] if isinstance(pair[0], str) else assert_alike(*pair) is None


@pytest.mark.parametrize(
    "lab", ["01-grid-bayes", pytest.param("03-penguins", marks=pytest.mark.slow)]
)
def test_making_them_again_gives_the_same(lab, tmp_path):
    for name, path in COURSE.files(Audience.AUTHOR).items():
        write(tmp_path / name, path.read_bytes())
    assert f"Wrote checks/{lab}.json" in run(tmp_path, "references", lab)
    old, new = (references.read(one.references(lab)) for one in (COURSE, Course(tmp_path)))
    assert (old.exercises, old.kinds, old.models.keys()) == (
        new.exercises,
        new.kinds,
        new.models.keys(),
    )
    assert_alike(old.stored, new.stored)


def test_no_row_of_a_fetched_table_is_kept():
    found = references.read(COURSE.references("classic-studies"))
    assert found.recipes and not found.models and not any(key.targets for key in found.keys)


def test_the_example_is_up_to_date():
    assert run(ROOT / "examples" / "midterm", "exercises", "--check") == ""
