"""Checks for the classic studies. Their stored references are summaries, and hold no data."""

from typing import Any

import numpy as np
import pandas as pd

from bayeslabs.checks.kit import Estimate, Fit, Interval, Wrong, load, rng

AGES = np.arange(20, 81, 10)
CM_PER_INCH = 2.54


def standardised(ages: Any) -> Any:
    fitted = load("income_2016")["age"]
    return (ages - fitted.mean()) / fitted.std()


FAT = Fit("fat_model", "fat_idata")
DEET = Fit("deet_model", "deet_idata")
SEAL = Fit("seal_model", "seal_idata")
ABSURD = Fit("absurd_model", "absurd_idata")
ZOO = Fit("zoo_model", "zoo_idata")
TRIMMED = Fit("trimmed_model", "trimmed_idata")
INCOME = Fit("income_model", "income_idata")
CM = Fit("cm_model", "cm_idata")
BOTH = Fit("both_model", "both_idata")
RATE = Fit("rate_model", "rate_idata")


def line(draws: pd.DataFrame, slope: str, at: Any) -> np.ndarray:
    """The mean at each value of the predictor, as (draw, value)."""
    return draws["Intercept"].to_numpy()[:, None] + np.outer(draws[slope], at)


def outcome(draws: pd.DataFrame, slope: str, at: Any) -> np.ndarray:
    return rng(draws).normal(line(draws, slope, at), draws["sigma"].to_numpy()[:, None])


def mean_for_prediction(compute: Any) -> Wrong:
    return Wrong(
        "mean-for-prediction",
        compute,
        "this shows only the uncertainty about the mean. One individual also scatters around it.",
    )


def young_residual(draws: pd.DataFrame) -> float:
    young = load("seals").query("age_days < 2190").mean()
    return young["length_cm"] - line(draws, "age_days", young["age_days"]).mean()


def expected_zeros(draws: pd.DataFrame) -> float:
    cells = load("whitefly").value_counts(["trt", "n"], normalize=True)
    return sum(
        share * np.exp(-n * np.exp(draws["Intercept"] + draws.get(f"trt[{trt}]", 0))).mean()
        for (trt, n), share in cells.items()
    )


CHECKS = [
    # C.1
    Interval(
        "fat_interval",
        FAT,
        lambda draws: draws["leanness"],
        Wrong(
            "wrong-parameter",
            lambda draws: draws["Intercept"],
            "this is the intercept's interval. A slope is named after its predictor.",
        ),
        prob=0.95,
    ),
    # C.2
    DEET,
    Interval(
        "count_interval",
        DEET,
        lambda draws: outcome(draws, "dose", 3) ** 2 - 0.5,
        Wrong(
            "wrong-scale",
            lambda draws: outcome(draws, "dose", 3),
            "this is still on the square-root scale of `bites`. Turn each draw into a count.",
        ),
        Wrong(
            "half-undone",
            lambda draws: outcome(draws, "dose", 3) ** 2,
            "the square root is undone, but the transformation had another step.",
            credit=0.5,
        ),
        mean_for_prediction(lambda draws: line(draws, "dose", 3) ** 2 - 0.5),
        prob=0.9,
    ),
    # C.3
    SEAL,
    Estimate("young_residual", SEAL, young_residual, within=0.06),
    Estimate(
        "slope_probability",
        SEAL,
        lambda draws: draws["age_days"].between(0.00229, 0.00235).mean(),
        Wrong(
            "one-limit",
            lambda draws: (draws["age_days"] < 0.00235).mean(),
            "this counts every draw below the upper limit. Both conditions must hold.",
        ),
        Wrong(
            "one-limit",
            lambda draws: (draws["age_days"] > 0.00229).mean(),
            "this counts every draw above the lower limit. Both conditions must hold.",
        ),
    ),
    Interval(
        "length_interval",
        SEAL,
        lambda draws: outcome(draws, "age_days", 3650),
        mean_for_prediction(lambda draws: line(draws, "age_days", 3650)),
        Wrong(
            "wrong-units",
            lambda draws: outcome(draws, "age_days", 10),
            "this is for a seal aged 10 days. The model measures age in days, not years.",
        ),
        prob=0.89,
    ),
    # C.4
    ABSURD,
    Estimate("absurd_slope", ABSURD, lambda draws: draws["age_days"].mean()),
    # C.5
    ZOO,
    TRIMMED,
    Estimate(
        "trimmed_probability",
        TRIMMED,
        lambda draws: (draws["home_range"] > 0).mean(),
        Wrong(
            "wrong-fit",
            lambda _: (ZOO.wanted.draws["home_range"] > 0).mean(),
            "this is as certain as the fit to all 20 species. Use the second fit's slope.",
        ),
        within=0.065,  # five standard errors of the weakest run that is accepted
    ),
    # C.6
    INCOME,
    Interval(
        "mean_band",
        INCOME,
        lambda draws: line(draws, "age_z", standardised(AGES)),
        Wrong(
            "prediction-for-mean",
            lambda draws: outcome(draws, "age_z", standardised(AGES)),
            "this includes the scatter between people, but the question is about their mean.",
        ),
        Wrong(
            "not-standardised",
            lambda draws: line(draws, "age_z", AGES),
            "the ages went in as years, but the model's predictor is standardised.",
        ),
        Wrong(
            "standardised-on-itself",
            lambda draws: line(draws, "age_z", (AGES - AGES.mean()) / AGES.std()),
            "the seven ages were standardised by their own mean and sd. Use those of the "
            "people that the model was fitted to.",
        ),
        prob=0.9,
    ),
    Interval(
        "prediction_band",
        INCOME,
        lambda draws: outcome(draws, "age_z", standardised(AGES)),
        mean_for_prediction(lambda draws: line(draws, "age_z", standardised(AGES))),
        prob=0.9,
    ),
    # C.7
    CM,
    Interval(
        "ratio_interval",
        CM,
        lambda draws: np.exp(10 * draws["height_cm"]),
        Wrong(
            "wrong-units",
            lambda draws: np.exp(10 * CM_PER_INCH * draws["height_cm"]),
            "this is the ratio for 10 inches. Match the difference to the slope's unit.",
        ),
        Wrong(
            "one-unit",
            lambda draws: np.exp(draws["height_cm"]),
            "this is the ratio for a difference of 1 cm.",
        ),
        Wrong(
            "scaled-after-exp",
            lambda draws: 10 * np.exp(draws["height_cm"]),
            "differences add up on the log scale, so multiply before you exponentiate.",
        ),
        prob=0.95,
    ),
    # C.8
    BOTH,
    Interval(
        "odds_interval",
        BOTH,
        lambda draws: np.exp(10 * draws["forest"]),
        Wrong(
            "one-unit",
            lambda draws: np.exp(draws["forest"]),
            "this is the odds ratio for a single percentage point of forest cover.",
        ),
        prob=0.89,
    ),
    # C.9
    RATE,
    Interval(
        "rate_interval",
        RATE,
        lambda draws: np.exp(draws["trt[5]"]),
        Wrong(
            "rate-for-ratio",
            lambda draws: np.exp(draws["Intercept"] + draws["trt[5]"]),
            "this is the rate under treatment 5 itself. What does its coefficient alone compare?",
        ),
        Wrong(
            "wrong-treatment",
            lambda draws: np.exp(draws["trt[6]"]),
            "this is treatment 6. The reference level has no coefficient, so select by label "
            "and not by position.",
        ),
        prob=0.89,
    ),
    Estimate(
        "predicted_zeros",
        RATE,
        expected_zeros,
        Wrong(
            "observed-for-predicted",
            lambda _: (load("whitefly")["imm"] == 0).mean(),
            "this is the proportion in the real data. What does the model simulate?",
        ),
        within=0.01,
    ),
]
