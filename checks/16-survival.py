"""Checks for lab 16: censored and truncated times."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy import special, stats

from bayeslabs.checks.kit import Draws, Estimate, Fit, Function, Interval, Wrong

CELL = Fit("cell_model", "cell_idata")
HOME = Fit("home_model", "home_idata")

SQUAMOUS, SMALL = "cell_type[squamous]", "cell_type[smallcell]"
TIMES = np.array([2.0, 5, 5, 5, 7, 9, 9, 12, 15])
DIED = np.array([1, 1, 0, 1, 0, 1, 0, 1, 0])


def product_limit(times: np.ndarray, died: np.ndarray, t: float, ties: bool = True) -> float:
    moments, deaths = np.unique(times[(died == 1) & (times <= t)], return_counts=True)
    at_risk = (times > moments[:, None]).sum(axis=1) + deaths
    at_risk += ties * ((times == moments[:, None]) & (died == 0)).sum(axis=1)
    return float(np.prod(1 - deaths / at_risk))


def beyond(draws: pd.DataFrame, t: float, fitness: float = 1) -> pd.Series:
    mean = np.exp(draws["Intercept"] + draws[SQUAMOUS] + fitness * draws["fitness"])
    return np.exp(-((t * special.gamma(1 + 1 / draws["alpha"]) / mean) ** draws["alpha"]))


def living_to(t: float, now: float, mean: float, shape: float) -> float:
    lives = stats.weibull_min(shape, scale=mean / special.gamma(1 + 1 / shape))
    return float(lives.sf(t) / lives.sf(now))


def log_likelihood(
    entry: Any, leaving: Any, died: Any, shape: float, scale: float, *, sign: int = -1
) -> float:
    lives = stats.weibull_min(shape, scale=scale)
    seen = died * lives.logpdf(leaving) + (1 - died) * lives.logsf(leaving)
    return float(np.sum(seen + sign * lives.logsf(entry)))


def years_left(draws: pd.DataFrame, *, median: bool = True, scaled: bool = True) -> list[float]:
    factor = np.log(2) ** (median / draws["alpha"]) / special.gamma(1 + scaled / draws["alpha"])
    means = (np.exp(draws["Intercept"] + male * draws["sex[Male]"]) for male in (0, 1))
    return [(mean * factor).mean() for mean in means]


CHECKS = [
    # 16.1
    Function(
        "update",
        lambda a, b, times, died: (a + died.sum(), b + times.sum()),
        Wrong(
            "censored-as-deaths",
            lambda a, b, times, died: (a + len(times), b + times.sum()),
            "every row has been counted as a death.",
        ),
        Wrong(
            "censored-dropped",
            lambda a, b, times, died: (a + died.sum(), b + times @ died),
            "the survivors' time has been left out. They were at risk for all of it.",
        ),
        Wrong(
            "shape-and-rate-swapped",
            lambda a, b, times, died: (a + times.sum(), b + died.sum()),
            "the time has gone to the shape, and the deaths to the rate.",
        ),
        cases=lambda: [(1, 10, TIMES, DIED), (2.5, 3, TIMES[:4] / 2, DIED[2:6])],
    ),
    # 16.2
    Function(
        "surviving",
        product_limit,
        Wrong(
            "censored-as-deaths",
            lambda times, died, t: np.mean(times > t),
            "censored times are being counted as deaths.",
        ),
        Wrong(
            "censored-dropped",
            lambda times, died, t: np.mean(times[died == 1] > t),
            "censored people are left out. They are at risk until they are censored.",
        ),
        Wrong(
            "boundary",
            lambda times, died, t: product_limit(times, died, t - 1e-9),
            "a death at exactly `t` is not being counted.",
        ),
        Wrong(
            "ties",
            partial(product_limit, ties=False),
            "someone who is censored at the moment of a death should count as at risk of it.",
        ),
        cases=lambda: [(TIMES, DIED, 6.0), (TIMES, DIED, 9.0), (TIMES[::-1], DIED[::-1], 13.0)],
        points=2,
    ),
    # 16.3
    CELL,
    Interval(
        "time_ratio",
        CELL,
        lambda draws: np.exp(draws[SQUAMOUS] - draws[SMALL]),
        Wrong(
            "against-reference",
            lambda draws: np.exp(draws[SQUAMOUS]),
            "this compares squamous tumours with the reference level, which is `adeno`.",
        ),
        Wrong(
            "wrong-scale",
            lambda draws: draws[SQUAMOUS] - draws[SMALL],
            "this is the difference between log mean times, and the question asks for a ratio.",
        ),
        prob=0.9,
    ),
    # 16.4
    Function(
        "living_to",
        living_to,
        *(
            Wrong(code, compute, message)
            for code, compute, message in [
                (
                    "not-conditional",
                    lambda t, now, *rest: living_to(t, 0, *rest),
                    "this is the chance at the start. It does not use `now`.",
                ),
                (
                    "clock-restarted",
                    lambda t, now, *rest: living_to(t - now, 0, *rest),
                    "this starts the clock again, which is right only if the hazard is constant.",
                ),
                (
                    "mean-as-scale",
                    lambda t, now, m, k: living_to(t, now, m * special.gamma(1 + 1 / k), k),
                    "the mean has been used as the Weibull's scale. Convert it first.",
                ),
                (
                    "scale-inverted",
                    lambda t, now, m, k: living_to(t, now, m * special.gamma(1 + 1 / k) ** 2, k),
                    "the conversion is upside down. The mean is the scale times a gamma function.",
                ),
                (
                    "dies-between",
                    lambda t, now, *rest: living_to(now, 0, *rest) - living_to(t, 0, *rest),
                    "this is the chance, at the start, of dying between the two times. "
                    "Conditioning divides.",
                ),
            ]
        ),
        cases=lambda: [(10.0, 6.0, 8.0, 3.0), (90.0, 20.0, 60.0, 0.6), (5.0, 0.0, 7.0, 2.0)],
    ),
    Estimate(
        "one_year",
        CELL,
        lambda draws: beyond(draws, 365).mean(),
        Wrong(
            "wrong-patient",
            lambda draws: beyond(draws, 365, 0).mean(),
            "this is for a score of 60. What is `fitness` when the score is 70?",
        ),
    ),
    Estimate(
        "one_year_now",
        CELL,
        lambda draws: (beyond(draws, 365) / beyond(draws, 250)).mean(),
        Wrong(
            "not-conditional",
            lambda draws: beyond(draws, 365).mean(),
            "this is his chance at the start. He has since got through 250 days.",
        ),
        Wrong(
            "clock-restarted",
            lambda draws: beyond(draws, 365 - 250).mean(),
            "this starts his clock again, which is right only if the hazard is constant.",
        ),
        Wrong(
            "dies-between",
            lambda draws: (beyond(draws, 250) - beyond(draws, 365)).mean(),
            "this is the chance, at the start, of dying between the two days. Conditioning "
            "divides.",
        ),
    ),
    # 16.5
    Draws(
        "hazard_ratio",
        CELL,
        lambda draws: np.exp(-3 * draws["alpha"] * draws["fitness"]),
        Wrong(
            "time-ratio",
            lambda draws: np.exp(3 * draws["fitness"]),
            "this is the ratio of survival times. A longer life means a lower hazard.",
        ),
        Wrong(
            "wrong-step",
            lambda draws: np.exp(-draws["alpha"] * draws["fitness"]),
            "this is for ten points of the score. How many units of `fitness` apart are they?",
        ),
        Wrong(
            "wrong-units",
            lambda draws: np.exp(-30 * draws["alpha"] * draws["fitness"]),
            "this takes `fitness` to be in points of the score. What is one unit of it?",
        ),
        Wrong(
            "no-shape",
            lambda draws: np.exp(-3 * draws["fitness"]),
            "this would be right for an exponential model. A Weibull's shape comes into it too.",
            credit=0.5,
        ),
        points=2,
    ),
    # 16.6
    Function(
        "log_likelihood",
        log_likelihood,
        Wrong(
            "ignored-truncation",
            partial(log_likelihood, sign=0),
            "the ages of entry are not used, so everyone counts as watched from birth.",
        ),
        Wrong(
            "multiplied-by-entry",
            partial(log_likelihood, sign=1),
            "this multiplies by the chance of reaching the age of entry. Conditioning divides.",
        ),
        Wrong(
            "ignored-censoring",
            lambda entry, leaving, died, *rest: log_likelihood(entry, leaving, 1, *rest),
            "everyone is treated as having died on leaving.",
        ),
        Wrong(
            "censoring-flipped",
            lambda entry, leaving, died, *rest: log_likelihood(entry, leaving, 1 - died, *rest),
            "deaths and censored times are the wrong way round.",
        ),
        Wrong(
            "clock-restarted",
            lambda entry, leaving, *rest: log_likelihood(0, leaving - entry, *rest),
            "this applies the distribution to the time since entry. It is a distribution of ages.",
        ),
        cases=lambda: [
            (np.array([70.0, 80, 75]), np.array([78.0, 91, 83]), np.array([1, 0, 1]), 9.0, 88.0),
            (np.array([1.0, 0.5, 3]), np.array([2.0, 6, 4]), np.array([0, 1, 0]), 0.7, 4.0),
        ],
        points=2,
    ),
    # 16.7
    HOME,
    Estimate(
        "medians",
        HOME,
        years_left,
        Wrong(
            "mean-for-median",
            lambda draws: years_left(draws, median=False, scaled=False),
            "these are the mean times, which Bambi's `mu` gives. The distribution is skewed.",
        ),
        Wrong(
            "mean-as-scale",
            lambda draws: years_left(draws, scaled=False),
            "Bambi's mean has been used as the Weibull's scale. Convert it first.",
        ),
        Wrong(
            "scale-for-median",
            lambda draws: years_left(draws, median=False),
            "these are the Weibull's scales. At what time does the survival function reach a half?",
        ),
        points=2,
    ),
]
