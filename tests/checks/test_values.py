"""What is said of numbers and functions that have no Monte Carlo error."""

import numpy as np
import pandas as pd
import pytest
from bundled import COURSE
from scipy import stats

from bayeslabs.checks import compare, labs, montecarlo
from bayeslabs.checks.exercise import Exercise
from bayeslabs.checks.value_parts import Function, Value


def judged(exercise, **names):
    return exercise.judge(exercise.capture(names))


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda x: x + 1, "out by the same amount"),
        (lambda x: x * 3, "out by the same factor"),
        (lambda x: x * 100, "100 times too large"),
        (lambda x: x**2, "the square of the answer"),
        (lambda x: x.replace(3.5, 9), "1 of its 3 values wrong: b."),
    ],
)
def test_a_wrong_array_is_told_which_values_and_how(change, words):
    right = pd.Series([2.5, 3.5, 7.5], list("abc"))
    assert words in judged(Exercise("1", Value("x", lambda: right)), x=change(right)).text()


def test_a_function_is_shown_its_input_and_its_error():
    namespace = {}
    exec(compile("def half(a, b):\n    c = a\n    return c / b", "cell", "exec"), namespace)
    exercise = Exercise("1", Function("half", lambda a, b: a / 2, cases=lambda: [(4, 2), (3, 0)]))
    assert (
        "given (3, 0), at line 3 of its cell: ZeroDivisionError: division by zero"
        in judged(exercise, **namespace).text()
    )
    said = judged(exercise, half=lambda a, b: a // 2).text()
    assert "right for 1 of the 2 inputs that were tried, but not for `half(3, 0)`" in said


@pytest.mark.parametrize(
    ("given", "words"),
    [
        (lambda x: np.exp(x), "has been exponentiated"),
        (lambda x: np.exp(x) if x == 1.5 else x, "right for 2 of the 3 inputs"),
        (lambda x: x + 0.9, "out by the same amount"),
        (lambda x: x * 0.7, "out by the same factor"),
        (lambda x: x**3 + 1, "Work that input by hand"),
    ],
)
def test_a_function_is_diagnosed_from_all_its_inputs(given, words):
    part = Function("f", lambda x: x, cases=lambda: [(1.5,), (2.5,), (4.5,)])
    assert words in judged(Exercise("1", part), f=given).text()


@pytest.mark.parametrize("shape", [(2, 3), (3, 3)])
@pytest.mark.parametrize("oriented", [False, True])
def test_a_table_may_be_either_way_round_unless_it_is_oriented(shape, oriented):
    right = np.arange(np.prod(shape)).reshape(shape)
    exercise = Exercise("1", Value("x", lambda: right, oriented=oriented))
    assert judged(exercise, x=right).passed
    assert judged(exercise, x=right.T).findings[0].code == ("transposed" if oriented else "correct")


def test_a_slip_is_not_named_where_it_barely_moves_the_answer():
    def said(right):
        return compare.diagnose("x", np.array(right**0.5), np.array(right), 0.02).message

    assert "square root" not in said(0.93)
    assert "Perhaps it is the square root" in said(0.85)
    assert said(2.3).startswith("`x` is the square root")


@pytest.mark.parametrize("spike", [False, True])
def test_right_work_on_a_wrong_posterior_keeps_its_credit_unless_it_is_no_work(spike):
    rates = np.arange(1, 12_001) / 1000
    wrong = stats.gamma(28, scale=1 / 8.5)
    posterior = 1.0 * (rates == 9) if spike else wrong.pdf(rates) / 1000
    answer = 1 if spike else wrong.sf(3.5)
    _, exercise = labs.find(COURSE, "1.4")
    found = judged(exercise, posterior=posterior, p_high_rate=answer).findings[0]
    assert (found.code == "carried-forward", found.score) == (not spike, not spike)
    assert judged(exercise, posterior=posterior, p_high_rate=0.5).score == 0


@pytest.mark.parametrize(
    ("given", "most"),
    [
        (0.61, 0.005),
        (0.6, 0.005),  # one digit is a guess
        (0.07, 0.005),
        (1200.0, 50),
        (0.123456789, 5e-10),
        ([0.41, 0.5], [0.005, 0.005]),
        ([5.61, 1230], [0.005, 5]),
    ],
)
def test_how_far_rounding_can_have_moved_an_answer(given, most):
    assert compare.rounding(np.array(given)) == pytest.approx(most)


def test_a_quantile_of_counts_is_allowed_one_step():
    draws = pd.DataFrame({"count": np.random.default_rng(0).poisson(4.3, 40_000)})
    allowed = montecarlo.full_tolerance(lambda batch: batch["count"].quantile(0.95), draws)
    assert 1 <= allowed < 2
