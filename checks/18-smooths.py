"""Checks for lab 18: splines, Gaussian processes and forecasts."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from bayeslabs.checks.kit import Draws, Estimate, Fit, Function, Interval, Wrong, load, rng

SPREAD = Fit("spread_model", "spread_idata")
SEASON = Fit("season_model", "season_idata")
NILE = Fit("nile_model", "nile_idata")


def periodic(first: Any, second: Any, eta: float, ell: float, period: float) -> np.ndarray:
    return eta**2 * np.exp(
        -2 * (np.sin(np.pi * np.subtract.outer(first, second) / period) / ell) ** 2
    )


def curve_at(
    new: float, t: Any, y: Any, eta: float, ell: float, sigma: float, *, reading: bool = False
) -> tuple[float, float]:
    times = np.append(t, new)
    joint = eta**2 * np.exp(-0.5 * (np.subtract.outer(times, times) / ell) ** 2)
    precision = np.linalg.inv(joint + sigma**2 * np.diag(np.append(np.ones(len(t)), reading)))
    return -precision[-1, :-1] @ y / precision[-1, -1], precision[-1, -1] ** -0.5


def ahead(last: float, rho: float, sigma: float, steps: int) -> tuple[float, float]:
    return last * rho**steps, sigma * np.sqrt((1 - rho ** (2 * steps)) / (1 - rho**2))


def flows(draws: pd.DataFrame, *, carried: str = "simulated", noise: bool = True) -> np.ndarray:
    """Two years' flows. What is `carried` into each from the year before may be mistaken."""
    last, years = load("nile")["flow"].iloc[-1], []
    for _ in range(2):
        mu = draws["Intercept"] + draws["previous"] * last
        years.append(rng(draws).normal(mu, noise * draws["sigma"]))
        last = {"simulated": years[-1], "expected": mu, "first": last}[carried]
    return np.array(years)


CHECKS = [
    # 18.2
    SPREAD,
    Estimate(
        "spread_ratio",
        SPREAD,
        lambda draws: np.exp(20 * draws["sigma_age"]).mean(),
        Wrong(
            "ratio-of-logs",
            lambda draws: (
                (draws["sigma_Intercept"] + 25 * draws["sigma_age"])
                / (draws["sigma_Intercept"] + 5 * draws["sigma_age"])
            ).mean(),
            "this is a ratio of two values of log σ. Undo the link first.",
        ),
        Wrong(
            "wrong-step",
            lambda draws: np.exp(draws["sigma_age"]).mean(),
            "this is the ratio for one year of age. How far apart are the two ages?",
        ),
        Wrong(
            "wrong-scale",
            lambda draws: 20 * draws["sigma_age"].mean(),
            "this is the difference in log σ, and the question asks for a ratio.",
        ),
    ),
    # 18.3
    Function(
        "periodic",
        periodic,
        Wrong(
            "amplitude-not-squared",
            lambda a, b, eta, ell, period: periodic(a, b, eta, ell, period) / eta,
            "the amplitude is an sd, and a kernel gives covariances.",
        ),
        Wrong(
            "length-not-squared",
            lambda a, b, eta, ell, period: periodic(a, b, eta, ell**0.5, period),
            "the length scale has not been squared.",
        ),
        Wrong(
            "half-period",
            lambda a, b, eta, ell, period: periodic(a, b, eta, ell, period / 2),
            "this repeats twice in each period. A squared sine already repeats every π.",
        ),
        cases=lambda: [(np.array([0.0, 1, 5]), np.array([2.0, 12]), 2.0, 1.5, 12.0)],
        oriented=True,
    ),
    # 18.4
    Function(
        "curve_at",
        curve_at,
        Wrong(
            "prediction-for-mean",
            partial(curve_at, reading=True),
            "the sd is that of a new reading. The curve itself has no noise.",
        ),
        Wrong(
            "variance-for-sd",
            lambda *case: np.power(curve_at(*case), [1, 2]),
            "the second number is the variance, and the question asks for the sd.",
            credit=0.5,
        ),
        Wrong(
            "noise-not-squared",
            lambda new, t, y, eta, ell, sigma: curve_at(new, t, y, eta, ell, sigma**0.5),
            "`sigma` has been added to the diagonal, which holds variances.",
        ),
        Wrong(
            "kernel-without-half",
            lambda new, t, y, eta, ell, sigma: curve_at(new, t, y, eta, ell / 2**0.5, sigma),
            "the kernel's denominator is missing its 2.",
        ),
        cases=lambda: [
            (new, np.array([0.0, 1, 2.5, 4]), np.array([1.0, 3, 2, -1]), 2.0, 1.5, 0.5)
            for new in (1.8, 5.5)
        ],
        points=2,
    ),
    # 18.5
    SEASON,
    Draws(
        "swing",
        SEASON,
        lambda draws: 2 * np.hypot(draws["sine"], draws["cosine"]),
        Wrong(
            "amplitude-for-range",
            lambda draws: np.hypot(draws["sine"], draws["cosine"]),
            "this is the height from the middle to the peak. The question starts at the trough.",
            credit=0.5,
        ),
        Wrong(
            "peaks-added",
            lambda draws: 2 * (draws["sine"].abs() + draws["cosine"].abs()),
            "this adds the heights of the two waves, but they peak at different times.",
        ),
        points=2,
    ),
    # 18.6
    Function(
        "ahead",
        ahead,
        Wrong(
            "one-step-sd",
            lambda last, rho, sigma, steps: (last * rho**steps, sigma),
            "the sd is that of one step. Every step adds a shock.",
        ),
        Wrong(
            "random-walk",
            lambda last, rho, sigma, steps: (last * rho**steps, sigma * steps**0.5),
            "this keeps every shock at full strength. The older ones have faded.",
        ),
        Wrong(
            "long-run-sd",
            lambda last, rho, sigma, steps: (last * rho**steps, sigma / np.sqrt(1 - rho**2)),
            "the sd is that of the far future. Knowing the latest error makes it smaller.",
        ),
        Wrong(
            "variance-for-sd",
            lambda *case: np.power(ahead(*case), [1, 2]),
            "the second number is the variance, and the question asks for the sd.",
            credit=0.5,
        ),
        cases=lambda: [(2.0, 0.8, 0.5, 3), (-1.5, 0.6, 2.0, 1), (3.0, -0.7, 0.4, 4)],
        within=0.02,
        points=2,
    ),
    # 18.7
    NILE,
    Interval(
        "two_years",
        NILE,
        lambda draws: flows(draws).sum(axis=0),
        Wrong(
            "shocks-not-carried",
            lambda draws: flows(draws, carried="expected").sum(axis=0),
            "each year starts from the last one's expected flow. Start it from the simulated flow, "
            "so that a dry year carries on.",
        ),
        Wrong(
            "not-stepped",
            lambda draws: flows(draws, carried="first").sum(axis=0),
            "both years are predicted from 1970. The second should follow from the first.",
        ),
        Wrong(
            "mean-for-prediction",
            lambda draws: flows(draws, noise=False).sum(axis=0),
            "this is for the expected total. Real years scatter about what is expected.",
        ),
        Wrong(
            "last-year-alone",
            lambda draws: flows(draws)[-1],
            "this is for one year, and the question asks for the total of two.",
        ),
        prob=0.9,
        points=2,
    ),
]
