"""Whatever a student hands in, each exercise answers with a message."""

import contextlib
import datetime
import fractions
import itertools

import bambi as bmb
import numpy as np
import pandas as pd
import pytest
import xarray as xr
from bundled import COURSE
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

from bayeslabs import check, load
from bayeslabs.checks import labs, session
from bayeslabs.checks.capture import capture
from bayeslabs.checks.findings import Finding, Result
from bayeslabs.checks.snapshots import decode, encode
from bayeslabs.checks.value_parts import Value
from bayeslabs.datasets import DataUnavailable


class Hostile:
    def __getattribute__(self, name):
        raise RuntimeError(name)


def posterior(values):
    return xr.DataTree.from_dict({"posterior": xr.Dataset({"mu": (("chain", "draw"), values)})})


def oddities():
    loop = []
    loop.append(loop)
    penguins = load("penguins")
    return [
        *(None, ..., True, 0, -1e308, 10**400, 1j, float("nan"), "", "\ud800", b"x", "<b>`"),
        *([], {}, [[]], [1, "a"], [[1], [1, 2]], {1: None}, {1.5}, loop, range(10**9)),
        *(itertools.count(), len, np, Hostile(), Hostile, datetime.date(2000, 1, 1)),
        *(np.zeros(2), np.ones((2, 2)), np.zeros((0, 3)), np.arange(4000), np.ones((4, 1000, 3))),
        *(penguins, penguins.species, penguins.bill_depth_mm, pd.DataFrame(), xr.DataTree()),
        *(posterior(np.zeros((4, 1000))), posterior(np.zeros((1, 0))), xr.DataArray([1, 2])),
        bmb.Model("species ~ year", penguins, family="categorical"),
        bmb.Model("year ~ 0 + (1|island)", penguins),
        lambda *_: 1 / 0,
        lambda *_: [1, 2],
    ]


@pytest.mark.parametrize("lab", COURSE.labs)
def test_no_object_raises_or_passes(lab, monkeypatch):
    monkeypatch.setattr("pooch.retrieve", lambda *_, **__: pytest.skip("needs the classic data"))
    for value, exercise in itertools.product(oddities(), labs.lab(COURSE, lab).exercises):
        names = [name for part in exercise.parts for name in part.names + part.uses]
        answers = decode(encode(exercise.capture(dict.fromkeys(names, value))))
        with contextlib.suppress(DataUnavailable), np.errstate(all="ignore"):
            result = exercise.judge(answers)
            assert not result.passed, (exercise.id, answers)
            assert result.max_score == pytest.approx(exercise.points)


LEAVES = st.one_of(
    st.none(),
    st.floats(),
    st.integers(),
    st.text(max_size=3),
    arrays.arrays(arrays.scalar_dtypes(), arrays.array_shapes(min_dims=0, min_side=0, max_side=3)),
)
OBJECTS = st.recursive(
    LEAVES, lambda x: st.lists(x, max_size=3) | st.dictionaries(st.text(max_size=1), x, max_size=3)
)


@settings(derandomize=True, deadline=None, max_examples=300, database=None)
@given(OBJECTS)
def test_generated_objects_get_a_message(value):
    part = Value("x", lambda: pd.Series({"a": 0.123, "b": 0.877}))
    (finding,) = part.judge(decode(encode({"x": capture(value)})), None)
    assert finding.score == 0
    assert "`x`" in finding.message


@pytest.mark.parametrize(
    "answer",
    [
        [0.25, 0.75],
        (fractions.Fraction(1, 4), np.float32(0.75)),
        np.array([[0.25], [0.75]]),
        {"b": 0.75, "a": 0.25},
        pd.Series({"b": 0.75, "a": 0.25}, dtype="Float64"),
        pd.DataFrame({"p": {"b": 0.75, "a": 0.25}}),
        pd.DataFrame([{"b": 0.75, "a": 0.25}]),
        xr.DataArray([0.75, 0.25], {"k": ["b", "a"]}),
        xr.Dataset({"b": 0.75, "a": 0.25}),
    ],
)
def test_any_container_will_do(answer):
    part = Value("x", lambda: pd.Series({"a": 0.25, "b": 0.75}))
    assert part.judge({"x": capture(answer)}, None)[0].code == "correct"


@pytest.mark.parametrize("content", [b"", b"\x81\xa1x\x01", b"\x91" * 100_000])
def test_junk_is_not_decoded(content):
    with pytest.raises(ValueError, match="not a set of snapshots"):
        decode(content)


def test_a_students_text_stays_text():
    html = Result("1.1", [Finding("x", "wrong", "`<img src=x>` is wrong", 0, 1)]).html()
    assert "<code>&lt;img src=x&gt;</code>" in html


def test_check_speaks_to_students_and_raises_for_solutions(capsys, monkeypatch):
    session._session.cache_clear()
    monkeypatch.setattr(session, "display", print)
    monkeypatch.delenv("BAYESLABS_STRICT", raising=False)
    check(1.1)
    assert "is not defined" in capsys.readouterr().out
    check("01-grid-bayes")
    assert "01-grid-bayes: 0 of" in capsys.readouterr().out
    check("99.1")
    assert "There is no exercise" in capsys.readouterr().out
    monkeypatch.setenv("BAYESLABS_STRICT", "1")
    with pytest.raises(AssertionError, match="is not defined"):
        check("1.1")
