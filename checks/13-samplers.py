"""Checks for lab 13: the parts of a sampler, and a change point."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy import special, stats

from bayeslabs.checks.kit import Function, Value, Wrong, load

Field = Callable[[Any], Any]


class Named:
    """A function that is shown by its formula when a check reports a call."""

    def __init__(self, formula: str, function: Field) -> None:
        self.formula, self.function = formula, function

    def __call__(self, x: Any) -> Any:
        return self.function(x)

    def __repr__(self) -> str:
        return f"lambda x: {self.formula}"


def walk(density: Field, start: float, jumps: Any, uniforms: Any, *, slip: str = "") -> list[float]:
    chain, here = [start] * (slip == "start"), start
    for jump, uniform in zip(jumps, uniforms, strict=True):
        proposal = {"jump": 0, "anchored": start}.get(slip, here) + jump
        gain = density(proposal) - density(start if slip == "stale" else here)
        bar = {"greedy": 0, "unlogged": uniform}.get(slip, np.log(uniform))
        moved = bar < (-gain if slip == "inverted" else gain)
        here = proposal if moved else here
        if moved or slip != "moves":
            chain.append(proposal if slip == "proposals" else here)
    return chain


def walks() -> list[tuple[Any, ...]]:
    random = np.random.default_rng(1)
    targets = (
        Named("-x**2 / 2", lambda x: -(x**2) / 2),
        Named("-abs(x - 3)", lambda x: -abs(x - 3)),
    )
    return [(one, 1.5, random.normal(0, 2, 40), random.uniform(size=40)) for one in targets]


def log_density(u: float, residuals: Any, rate: float, jacobian: float | None = None) -> float:
    sigma = np.exp(u)
    prior = np.log(rate) - rate * sigma + (u if jacobian is None else jacobian)
    return float(stats.norm.logpdf(residuals, 0, sigma).sum() + prior)


def glide(
    gradient: Field,
    position: Any,
    momentum: Any,
    sds: Any,
    step: float,
    steps: int,
    *,
    pushes: tuple[float, float] = (0.5, 0.5),
    stale: bool = False,
    power: int = 2,
    pushed: int = 0,
) -> tuple[Any, Any]:
    push = step * sds**pushed
    for _ in range(steps):
        momentum = momentum + pushes[0] * push * gradient(position)
        before, position = position, position + step * momentum * sds**power
        momentum = momentum + pushes[1] * push * gradient(before if stale else position)
    return position, momentum


def glides() -> list[tuple[Any, ...]]:
    bowl, steep = Named("-x", np.negative), Named("-x**3", lambda x: -(x**3))
    return [
        (bowl, *np.array([[1.0, -2.0], [0.5, 1.0], [1.5, 0.6]]), 0.4, 3),
        (steep, *np.array([[0.5, 1.2], [1.0, 0.3], [0.8, 1.3]]), 0.2, 9),
    ]


def folded(chains: np.ndarray) -> np.ndarray:
    return np.abs(chains - np.median(chains))


def r_hat(chains: np.ndarray, *, fold: Field = folded, split: bool = True, ddof: int = 1) -> float:
    pieces = fold(chains).reshape((1 + split) * len(chains), -1)
    n, within = pieces.shape[1], pieces.var(axis=1, ddof=ddof).mean()
    return float(np.sqrt((n - 1) / n + pieces.mean(axis=1).var(ddof=ddof) / within))


def short_chains() -> list[tuple[np.ndarray]]:
    random = np.random.default_rng(2)
    return [(random.normal(size=shape).cumsum(axis=1),) for shape in [(2, 8), (4, 50), (3, 20)]]


def change() -> pd.DataFrame:
    """For each last year of the old level, exactly: its probability, and the fall."""
    nile = load("nile")
    departures = nile["flow"].to_numpy() / 10 - 100
    count, total = np.arange(1, 100), departures.cumsum()[:-1]
    information = 1 / 25**2 + np.array([count, 100 - count]) / 12.5**2
    means = np.array([total, departures.sum() - total]) / 12.5**2 / information
    evidence = (means**2 * information - np.log(information)).sum(axis=0) / 2
    columns = {"fall": means[0] - means[1], "variance": (1 / information).sum(axis=0)}
    return pd.DataFrame({"chance": special.softmax(evidence), **columns}, nile["year"][:-1])


def fall() -> list[float]:
    years = change()
    mean = years["chance"] @ years["fall"]
    return [mean, np.sqrt(years["chance"] @ (years["variance"] + (years["fall"] - mean) ** 2))]


def chances(first: int) -> np.ndarray:
    return change().loc[first : first + 3, "chance"].to_numpy()


CHECKS = [
    # 13.1
    Function(
        "accept_probability",
        lambda current, proposal: np.exp(min(0, proposal - current)),
        Wrong(
            "not-capped",
            lambda current, proposal: np.exp(proposal - current),
            "this can exceed 1. What is the probability of accepting a step uphill?",
        ),
        Wrong(
            "log-capped-at-one",
            lambda current, proposal: np.exp(min(1, proposal - current)),
            "the log of the ratio is capped at 1. What is the log of a probability of 1?",
        ),
        Wrong(
            "ratio-inverted",
            lambda current, proposal: np.exp(min(0, current - proposal)),
            "this always accepts a step downhill. Which density goes on top?",
        ),
        Wrong(
            "ratio-of-logs",
            lambda current, proposal: min(1, proposal / current),
            "this divides the logs. A ratio of densities is a difference between logs.",
        ),
        Wrong(
            "underflow",
            lambda current, proposal: min(1, np.exp(proposal - current)) if current > -700 else 1,
            "this fails when the logs are very negative, since both densities round to zero. "
            "Subtract before you exponentiate.",
        ),
        cases=lambda: [(-2.0, -3.5), (-4.0, -1.0), (-5000.0, -5000.7)],
    ),
    # 13.2
    Function(
        "walk",
        walk,
        *(
            Wrong(code, partial(walk, slip=slip), message)
            for code, slip, message in [
                (
                    "repeats-dropped",
                    "moves",
                    "only accepted moves are kept. After a rejection, record the same point again.",
                ),
                ("start-included", "start", "the chain should not include its starting point."),
                (
                    "proposals-kept",
                    "proposals",
                    "every proposal is recorded, even a rejected one. Record where the chain is.",
                ),
                (
                    "never-downhill",
                    "greedy",
                    "this only ever climbs. A step down must sometimes be accepted.",
                ),
                (
                    "log-against-uniform",
                    "unlogged",
                    "a difference between logs is compared with a uniform number. Put both on "
                    "one scale.",
                ),
                ("ratio-inverted", "inverted", "this prefers to go downhill. Swap the densities."),
                ("jump-as-proposal", "jump", "a jump is a step from the current point."),
                ("from-the-start", "anchored", "every proposal is made from the starting point."),
                ("stale-density", "stale", "proposals are compared with the start's density."),
            ]
        ),
        cases=walks,
        points=2,
    ),
    # 13.3
    Function(
        "log_density_u",
        log_density,
        Wrong(
            "no-jacobian",
            partial(log_density, jacobian=0),
            "this is the log density of σ. The change of variable adds a term.",
        ),
        Wrong(
            "jacobian-inverted",
            lambda u, residuals, rate: log_density(u, residuals, rate, -u),
            "the derivative is upside down. It is that of σ with respect to u.",
        ),
        Wrong(
            "jacobian-not-logged",
            lambda u, residuals, rate: log_density(u, residuals, rate, np.exp(u)),
            "the derivative itself has been added. Everything else here is a log.",
        ),
        Wrong(
            "rate-as-location",
            lambda u, x, rate: log_density(u, x, 1) + (rate if np.exp(u) >= rate else -np.inf),
            "the rate has gone to SciPy's second argument, which shifts the distribution. Name "
            "`scale`.",
        ),
        Wrong(
            "rate-as-scale",
            lambda u, residuals, rate: log_density(u, residuals, 1 / rate),
            "the rate is being used as the exponential's scale.",
        ),
        cases=lambda: [(0.7, np.array([1.0, -2.0, 0.5]), 0.5), (-1.2, np.array([0.1, -0.3]), 3.0)],
        points=2,
    ),
    # 13.4
    Function(
        "glide",
        glide,
        Wrong(
            "downhill",
            partial(glide, pushes=(-0.5, -0.5)),
            "the puck is pushed away from high density. The gradient of the log density is added.",
        ),
        Wrong(
            "whole-pushes",
            partial(glide, pushes=(1, 1)),
            "each push lasts a whole step. The two pushes should share one step between them.",
        ),
        Wrong(
            "one-push",
            partial(glide, pushes=(1, 0)),
            "there is one whole push before each move. Split it, half before and half after.",
        ),
        Wrong(
            "half-push-missing",
            partial(glide, pushes=(0.5, 0)),
            "the half push after each move is missing.",
        ),
        Wrong(
            "stale-gradient",
            partial(glide, stale=True),
            "the second half push uses the gradient from before the move.",
        ),
        *(
            Wrong(code, partial(glide, power=power, pushed=pushed), message)
            for code, power, pushed, message in [
                ("mass-ignored", 0, 0, "this is the lab's puck: `sds` is never used."),
                ("sd-for-variance", 1, 0, "the mass is 1 over the *square* of the sd."),
                (
                    "mass-inverted",
                    -2,
                    0,
                    "this moves fastest where the posterior is narrowest. Divide by the mass.",
                ),
                (
                    "mass-in-pushes",
                    0,
                    2,
                    "the mass is in the pushes, and it belongs in the move.",
                ),
                (
                    "mass-in-pushes",
                    2,
                    2,
                    "the mass is in the pushes, as well as the move.",
                ),
            ]
        ),
        cases=glides,
        points=2,
    ),
    # 13.5
    Function(
        "folded_r_hat",
        r_hat,
        Wrong(
            "not-folded",
            partial(r_hat, fold=np.asarray),
            "this is the ordinary R-hat. Subtracting a number changes nothing: take distances.",
        ),
        Wrong(
            "folded-at-mean",
            partial(r_hat, fold=lambda x: np.abs(x - x.mean())),
            "the draws are folded about their mean, and the question uses their median.",
        ),
        Wrong(
            "folded-by-chain",
            partial(r_hat, fold=lambda x: np.abs(x - np.median(x, axis=1, keepdims=True))),
            "each chain is folded about its own median. Use one median for all the draws.",
        ),
        Wrong(
            "folded-at-zero",
            partial(r_hat, fold=np.abs),
            "the draws are folded about zero. Subtract their median first.",
        ),
        Wrong(
            "not-split",
            partial(r_hat, split=False),
            "the chains have not been cut in half, so a drift that they share would pass.",
        ),
        Wrong(
            "wrong-divisor",
            partial(r_hat, ddof=0),
            "NumPy's `var` divides by the number of values unless it is given `ddof=1`.",
            credit=0.5,
        ),
        cases=short_chains,
        points=2,
    ),
    # 13.6
    Function(
        "draws_needed",
        lambda r, sd, mcse: (sd / mcse) ** 2 * (1 + r**2) / (1 - r**2),
        Wrong(
            "ess-for-draws",
            lambda r, sd, mcse: (sd / mcse) ** 2,
            "this is the ESS that you need. It takes more correlated draws than that.",
        ),
        Wrong(
            "correlation-as-autocorrelation",
            lambda r, sd, mcse: (sd / mcse) ** 2 * (1 + r) / (1 - r),
            "this takes neighbouring draws to have correlation r. Look again at the exponent.",
        ),
        Wrong(
            "sum-not-doubled",
            lambda r, sd, mcse: (sd / mcse) ** 2 / (1 - r**2),
            "the sum of the autocorrelations is doubled in the formula for the ESS.",
        ),
        Wrong(
            "series-from-zero",
            lambda r, sd, mcse: (sd / mcse) ** 2 * (1 + 2 / (1 - r**2)),
            "the series has been summed from lag 0. It starts at lag 1.",
        ),
        Wrong(
            "not-squared",
            lambda r, sd, mcse: sd / mcse * (1 + r**2) / (1 - r**2),
            "the error falls with the square root of the ESS, and not with the ESS itself.",
        ),
        cases=lambda: [(0.6, 2.0, 0.07), (-0.9, 0.7, 0.013), (0.2, 10.0, 0.3)],
        points=2,
    ),
    # 13.7
    Value(
        "year_chances",
        lambda: chances(1896),
        Wrong(
            "a-year-late",
            lambda: chances(1895),
            "these are for the first year of the new level. The question asks for the last year "
            "of the old.",
            credit=0.5,
        ),
        Wrong(
            "a-year-early",
            lambda: chances(1897),
            "these are a year out. The old level includes the year that you report.",
            credit=0.5,
        ),
        within=0.025,
        points=3,
    ),
    Value("fall", fall, within=0.3),
]
