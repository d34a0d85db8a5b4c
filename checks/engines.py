"""Checks for the optional exercises in JAGS and Stan. The checks themselves need neither."""

from typing import Any

import numpy as np
import pandas as pd

from bayeslabs.checks.kit import (
    Answers,
    Custom,
    Draws,
    Mistake,
    Reference,
    Samples,
    Wrong,
    bmb,
    expect,
    load,
    rng,
)

FROG_NAMES = {"alpha": ["Intercept"], "b_km": ["log_km"], "b_height": ["height"]}
WAGE_NAMES = {"alpha": ["Intercept"], "beta": ["school"], "sigma": ["sigma"]}


def uncentred(formula: str, table: Any, family: str, **priors: Any) -> Reference:
    """A program's model again, in Bambi. Each prior is a normal's mean and sd."""

    def build() -> Any:
        given = {n: bmb.Prior("Normal", mu=mu, sigma=sd) for n, (mu, sd) in priors.items()}
        given |= {"sigma": bmb.Prior("Exponential", lam=2)} if family == "gaussian" else {}
        return bmb.Model(formula, table(), family=family, priors=given, center_predictors=False)

    return Reference(build)


def frogs() -> pd.DataFrame:
    table = load("frogs")
    height = (table["altitude"] - 1500) / 100
    return table.assign(height=height, log_km=np.log(table["distance"] / 1000))


def wages() -> pd.DataFrame:
    table = load("wages")
    return table.assign(log_wage=np.log(table["wage"]), school=table["education"] - 12)


def frog_model(height_sd: float) -> Reference:
    priors = {"Intercept": (0, 10), "log_km": (0, 10), "height": (0, height_sd)}
    return uncentred("present ~ log_km + height", frogs, "bernoulli", **priors)


def wage_model(intercept_sd: float, slope_sd: float) -> Reference:
    priors = {"Intercept": (2, intercept_sd), "school": (0, slope_sd)}
    return uncentred("log_wage ~ school", wages, "gaussian", **priors)


WAGES = wage_model(0.5, 0.02)


def typical(draws: pd.DataFrame, school: float = 4) -> Any:
    return draws["Intercept"] + school * draws["school"]


def simulated(draws: pd.DataFrame, school: float = 4) -> Any:
    return rng(draws).normal(typical(draws, school), draws["sigma"])


def generated_by_stan(answers: Answers) -> None:
    if "new_wage" not in expect.fit(answers, "predict_idata").draws:
        raise Mistake(
            "not-generated",
            "`predict_idata` has no variable called `new_wage`. Declare it at the top level of a "
            "`generated quantities` block, so that Stan keeps its draws.",
        )


CHECKS = [
    # E.1
    Samples(
        "frogs_idata",
        frog_model(0.2),
        FROG_NAMES,
        Wrong(
            "precision-as-sd",
            frog_model(0.2**-0.5).build,
            "this is the posterior under a much wider prior on `b_height`. The second "
            "argument of `dnorm` is a precision, not a standard deviation.",
        ),
    ),
    # E.2
    Samples(
        "moved_idata",
        WAGES,
        WAGE_NAMES,
        Wrong(
            "precision-as-sd",
            wage_model(4, 2500).build,
            "this is the posterior under a much wider prior on `beta`. JAGS's `dnorm` takes "
            "a precision, but Stan's `normal` takes a standard deviation.",
        ),
    ),
    # E.3
    Custom("predict_idata", test=generated_by_stan, praise="Stan generated `new_wage`."),
    Draws(
        "new_wages",
        WAGES,
        lambda draws: np.exp(simulated(draws)),
        Wrong(
            "mean-not-prediction",
            lambda draws: np.exp(typical(draws)),
            "these are draws of the typical wage. One worker also differs from the line.",
        ),
        Wrong(
            "wrong-scale",
            simulated,
            "these are log wages, but the question asks for dollars an hour.",
        ),
        Wrong(
            "not-centred",
            lambda draws: np.exp(simulated(draws, 16)),
            "this worker has far too much education. See how `school` is defined.",
        ),
        points=2,
    ),
]
