"""Checks for lab 15: ordered and unordered categories."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from bayeslabs.checks.kit import Estimate, Fit, Function, Interval, Value, Wrong, load

FAITH = Fit("faith_model", "faith_idata")
VOTE = Fit("vote_model", "vote_idata")

MALE, TOWN = "gender[Male]", "urban[urban]"


def chances(thresholds: Any, eta: Any) -> np.ndarray:
    return np.diff(special.expit(thresholds - eta), prepend=0, append=1)


def shares(thresholds: np.ndarray, etas: np.ndarray) -> np.ndarray:
    return np.mean([chances(thresholds, eta) for eta in etas], axis=0)


def answers(draws: pd.DataFrame, *terms: str, sign: int = 1) -> np.ndarray:
    """Draws of the four probabilities, for a person at these levels."""
    eta = sign * draws[list(terms)].to_numpy().sum(axis=1, keepdims=True)
    return chances(draws.filter(like="threshold").to_numpy(), eta)


def very_gap(draws: pd.DataFrame, *terms: str, sign: int = 1) -> np.ndarray:
    return (answers(draws) - answers(draws, *terms, sign=sign))[:, 3]


def by_gender() -> np.ndarray:
    """The shares of the four answers among women, and among men."""
    canada = load("canada")
    return pd.crosstab(canada["gender"], canada["religion"], normalize="index").to_numpy()


def above() -> np.ndarray:
    return 1 - by_gender().cumsum(axis=1)[:, :-1]


def log_ratio(shares: np.ndarray, scale: Any = special.logit) -> np.ndarray:
    return scale(shares[0]) - scale(shares[1])


def votes(draws: pd.DataFrame, male: int) -> pd.DataFrame:
    odds = {
        vote: np.exp(draws[f"Intercept[{vote}]"] + male * draws[f"sex[{vote}, M]"])
        for vote in "AUY"
    }
    table = pd.DataFrame(odds).assign(N=1)
    return table.div(table.sum(axis=1), axis=0)


def yes_share(draws: pd.DataFrame, among: str) -> list[float]:
    tables = (votes(draws, male) for male in (0, 1))
    return [(table["Y"] / table[list(among)].sum(axis=1)).mean() for table in tables]


CHECKS = [
    # 15.1
    Function(
        "group_shares",
        shares,
        Wrong(
            "eta-added",
            lambda thresholds, etas: shares(thresholds, -etas),
            "a positive η moves people to earlier categories here. In Bambi it does the opposite.",
        ),
        Wrong(
            "average-person",
            lambda thresholds, etas: chances(thresholds, etas.mean()),
            "these are the chances of one person with the average η. Average last.",
        ),
        Wrong(
            "not-averaged",
            lambda thresholds, etas: chances(thresholds, etas[:, None]),
            "these are each person's chances. The question asks for the group's shares.",
        ),
        Wrong(
            "cumulative-for-category",
            lambda thresholds, etas: shares(thresholds, etas).cumsum()[:-1],
            "these are the shares at or below each category. Take differences.",
        ),
        Wrong(
            "ends-missing",
            lambda thresholds, etas: shares(thresholds, etas)[1:-1],
            "the first and last categories are missing. They run to probabilities of 0 and 1.",
        ),
        Wrong(
            "last-missing",
            lambda thresholds, etas: shares(thresholds, etas)[:-1],
            "the last category is missing. It has whatever is left above the last threshold.",
        ),
        cases=lambda: [
            (np.array([-1.0, 0.3, 2.0]), np.array([0.8, -2.0, 3.0, 1.0, 0.0])),
            (np.array([-0.5, 1.0]), np.array([-1.5, 2.5, -3.0, 0.4])),
        ],
    ),
    # 15.2
    Function(
        "thresholds_for",
        lambda shares: special.logit(np.cumsum(shares)[:-1]),
        Wrong(
            "not-accumulated",
            lambda shares: special.logit(shares[:-1]),
            "these come from single shares. A threshold marks the total share at or below it.",
        ),
        Wrong(
            "wrong-link",
            lambda shares: special.ndtri(np.cumsum(shares)[:-1]),
            "these are for a probit link. The model's link is the logit.",
        ),
        Wrong(
            "no-link",
            lambda shares: np.cumsum(shares)[:-1],
            "these are cumulative probabilities. Thresholds are on the scale of log odds.",
        ),
        cases=lambda: [(np.array([0.1, 0.3, 0.4, 0.2]),), (np.array([0.6, 0.15, 0.25]),)],
    ),
    # 15.3
    FAITH,
    Estimate(
        "odds_ratio",
        FAITH,
        lambda draws: np.exp(-draws[MALE]).mean(),
        Wrong(
            "wrong-reference",
            lambda draws: np.exp(draws[MALE]).mean(),
            "this is men's odds against women's. The question asks for the reverse.",
        ),
        Wrong(
            "log-odds",
            lambda draws: -draws[MALE].mean(),
            "this is the log of the odds ratio.",
        ),
    ),
    # 15.4
    Estimate(
        "rural_woman",
        FAITH,
        lambda draws: answers(draws).mean(axis=0),
        Wrong(
            "cumulative-for-category",
            lambda draws: answers(draws).mean(axis=0).cumsum(),
            "these are cumulative. The question asks for each answer's own probability.",
        ),
        Wrong(
            "wrong-person",
            lambda draws: answers(draws, TOWN).mean(axis=0),
            "these are for a woman in a town.",
        ),
        Wrong(
            "wrong-person",
            lambda draws: answers(draws, MALE, TOWN).mean(axis=0),
            "these are for a man in a town.",
        ),
    ),
    Interval(
        "very_gap",
        FAITH,
        lambda draws: very_gap(draws, MALE, TOWN),
        Wrong(
            "one-difference",
            lambda draws: very_gap(draws, MALE),
            "this compares her with a man in the countryside. The two differ in place as well.",
        ),
        Wrong(
            "eta-added",
            lambda draws: very_gap(draws, MALE, TOWN, sign=-1),
            "the linear predictor has been added to the thresholds. Bambi subtracts it.",
        ),
        prob=0.9,
    ),
    # 15.5
    Value(
        "cut_ratios",
        lambda: log_ratio(above()),
        Wrong(
            "risk-ratio",
            lambda: log_ratio(above(), np.log),
            "these are log ratios of probabilities. Turn each probability into odds first.",
        ),
        Wrong(
            "not-logged",
            lambda: np.exp(log_ratio(above())),
            "these are the odds ratios themselves, and the question asks for their logs.",
        ),
        Wrong(
            "not-accumulated",
            lambda: log_ratio(by_gender()[:, 1:]),
            "these are for single answers. Above a cut means every later answer together.",
        ),
        within=0.006,
        points=2,
    ),
    # 15.6
    Function(
        "choice_chances",
        lambda a, b, x: special.softmax(np.append(0, a + b * x)),
        Wrong(
            "no-reference",
            lambda a, b, x: special.softmax(a + b * x),
            "the reference category is missing. Its linear predictor is zero.",
        ),
        Wrong(
            "reference-last",
            lambda a, b, x: special.softmax(np.append(a + b * x, 0)),
            "the reference is last, and the question puts it first.",
        ),
        Wrong(
            "reference-at-one",
            lambda a, b, x: special.softmax(np.append(1, a + b * x)),
            "the reference has a linear predictor of 1. It is 1 only after exponentiating.",
        ),
        Wrong(
            "separate-logits",
            lambda a, b, x: special.expit(np.append(0, a + b * x)),
            "each category has had its own inverse logit, so they do not add up to 1.",
        ),
        cases=lambda: [
            (np.array([0.5, -1.0]), np.array([1.0, 2.0]), 0.7),
            (np.array([-0.5, 0.6, 0.2]), np.array([1.7, 2.0, 3.5]), -0.4),
        ],
    ),
    # 15.7
    VOTE,
    Estimate(
        "yes_shares",
        VOTE,
        lambda draws: yes_share(draws, "YN"),
        Wrong(
            "wrong-denominator",
            lambda draws: yes_share(draws, "YNAU"),
            "these are shares of everybody. The question is about those who have chosen a side.",
        ),
        points=2,
    ),
]
