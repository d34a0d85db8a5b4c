"""Checks for lab 2: one workflow on sparrows, moths and mammals."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from arviz_stats.base import array_stats
from scipy import stats

from bayeslabs.checks.kit import (
    WAITING,
    Answers,
    Custom,
    Draws,
    Estimate,
    Fit,
    Interval,
    Mistake,
    Value,
    Wrong,
    chains,
    expect,
    load,
    rng,
    snapshots,
)

WINGS = np.array([18, 22, 26, 30, 34])
MOTH_SLOPE_SD = 150

MEAN_FOR_PREDICTION = (
    "this describes the mean, but the question is about individuals. They scatter around the "
    "mean, so use the posterior predictive draws."
)


def mammals() -> pd.DataFrame:
    table = load("mammals").dropna(subset=["life_span", "body_weight"])
    return table.assign(
        log_life=np.log(table["life_span"]), log_weight=np.log(table["body_weight"])
    )


SPARROW = Fit("sparrow_model", "sparrow_idata")
MOTH = Fit("moth_model", "moth_idata")
STUBBORN = Fit("stubborn_model", "stubborn_idata")
RAW = Fit("raw_model", "raw_idata")
LOG = Fit("log_model", "log_idata")


def means(fit: Fit, draws: pd.DataFrame, x: Any = None) -> np.ndarray:
    """The line at each `x`, or else at each row of the data, as (draw, x)."""
    _, slope = fit.wanted.model.mean.columns
    x = slope.values if x is None else x
    return draws[["Intercept"]].to_numpy() + np.outer(draws[slope.label], x)


def simulated(fit: Fit, draws: pd.DataFrame, x: Any = None) -> np.ndarray:
    return rng(draws).normal(means(fit, draws, x), draws[["sigma"]].to_numpy())


def residuals(fit: Fit, draws: pd.DataFrame) -> np.ndarray:
    return fit.wanted.model.y - means(fit, draws).mean(axis=0)


def residuals_part(name: str, fit: Fit, *wrong: Wrong) -> Estimate:
    return Estimate(
        name,
        fit,
        partial(residuals, fit),
        Wrong(
            "fitted-for-residual",
            lambda draws: means(fit, draws).mean(axis=0),
            "these are the fitted values. A residual compares each with what was observed.",
        ),
        *wrong,
    )


def spread_p_value(replicates: np.ndarray) -> float:
    return float(np.mean(stats.iqr(replicates, axis=1) >= stats.iqr(SPARROW.wanted.model.y)))


def minimum_p_value(replicates: np.ndarray) -> float:
    return float(np.mean(replicates.min(axis=1) <= MOTH.wanted.model.y.min()))


def sparrow_chains(answers: Answers, name: str) -> dict[str, np.ndarray]:
    try:
        match = SPARROW.match(answers)
        return chains(match.given, expect.fit(answers, "sparrow_idata"))
    except Mistake:
        raise Mistake(WAITING, f"`{name}` will be checked once exercise 2.1 has a fit.") from None


def diagnostic(
    name: str, compute: Callable[[np.ndarray], Any], *wrong: Wrong, rtol: float
) -> Custom:
    """A diagnostic of the student's own run, from its draws as (parameter, chain, draw)."""

    def test(answers: Answers) -> None:
        given = expect.numbers(answers, name, ())
        runs = np.array(list(sparrow_chains(answers, name).values()))
        with np.errstate(all="ignore"):
            if np.isclose(given, compute(runs), rtol=rtol, atol=0).any():
                return
            for slip in wrong:
                if np.isclose(given, slip.compute(runs), rtol=rtol, atol=0).any():
                    raise slip.mistake(name, sure=bool(given % 1))
        raise Mistake(
            "wrong-value",
            f"`{name}` does not match your fit. Display the table of diagnostics, and check the "
            "row and the column. If you have fitted again, make the table again too.",
        )

    return Custom(name, test=test, praise=f"`{name}` matches your fit.", uses=SPARROW.names)


def tail_ess(runs: np.ndarray) -> np.ndarray:
    """As (level, parameter): a summary gives it for the ends of the interval that it shows."""
    levels = (0.89, 0.9, 0.94, 0.95)
    return np.array([array_stats.ess(runs, method="tail", prob=(1 - one) / 2) for one in levels])


def prior_r2_median(spread: Callable[[pd.Series], float] = pd.Series.var) -> float:
    """Integrate over evenly spaced quantiles of the slope's prior and Bambi's prior on sigma."""
    moths, levels = load("moth_eggs"), 0.5 + (np.arange(300) + 0.5) / 600
    explained = stats.norm.ppf(levels, scale=MOTH_SLOPE_SD) ** 2 * spread(moths["log_mass"])
    noise = stats.t.ppf(levels, 4, scale=moths["eggs"].std(ddof=0)) ** 2
    return float(np.median(explained / np.add.outer(noise, explained)))


def influential(answers: Answers) -> None:
    """Pareto k is noisy: only one species always passes 0.7, and only two others ever do."""
    answer = expect.present(answers, "influential")
    if not isinstance(answer, snapshots.Text):
        raise Mistake(
            "not-names",
            "`influential` should be a list of one or more names from the `species` column.",
        )
    named = {"".join(value.split()).casefold() for value in answer.values}
    if named - {"africanelephant", "asianelephant", "man"}:
        raise Mistake(
            "not-influential",
            "`influential` names a species whose k is far below 0.7. Check the comparison, and "
            "match each k to its species by position among the rows that you fitted.",
        )
    if "africanelephant" not in named:
        raise Mistake(
            "missed-influential",
            "`influential` leaves out a species whose k is well above 0.7. A point can control "
            "the line without having a large residual.",
        )


def species_at(extreme: Callable[[np.ndarray], Any]) -> str:
    """A species picked by its least-squares residual, which broad priors hardly change."""
    table = mammals()
    line = stats.linregress(table["log_weight"], table["log_life"])
    return table["species"].iloc[extreme(table["log_life"] - line.slope * table["log_weight"])]


CHECKS = [
    # 2.1
    SPARROW,
    # 2.2
    diagnostic(
        "worst_rhat",
        lambda runs: array_stats.rhat(runs).max(),
        Wrong(
            "best-for-worst",
            lambda runs: array_stats.rhat(runs).min(),
            "this is the best of the three. Which way does R-hat move when chains disagree?",
        ),
        rtol=0.0005,
    ),
    diagnostic(
        "worst_ess",
        lambda runs: tail_ess(runs).min(axis=1),
        Wrong(
            "best-for-worst",
            lambda runs: tail_ess(runs).max(axis=1),
            "this is the best of the three. Would you rather have many effective draws or few?",
        ),
        Wrong(
            "bulk-for-tail",
            lambda runs: array_stats.ess(runs, method="bulk").min(),
            "this is the bulk ESS. The ends of intervals have a column of their own.",
        ),
        rtol=0.005,
    ),
    diagnostic(
        "slope_mcse",
        lambda runs: array_stats.mcse(runs[1]),
        Wrong(
            "sd-for-mcse",
            lambda runs: runs[1].std(),
            "this is the posterior sd, our uncertainty about the slope. The MCSE is the noise "
            "in the computed mean, and is far smaller.",
        ),
        Wrong(
            "mcse-of-sd",
            lambda runs: array_stats.mcse(runs[1], method="sd"),
            "this is the MCSE of the posterior sd. The question asks about the mean.",
        ),
        rtol=0.02,
    ),
    # 2.3
    residuals_part("sparrow_residuals", SPARROW),
    Estimate(
        "p_spread",
        SPARROW,
        lambda draws: spread_p_value(simulated(SPARROW, draws)),
        Wrong(
            "mean-for-prediction",
            lambda draws: spread_p_value(means(SPARROW, draws)),
            "almost none of your data sets is as spread out as the real one. Use the simulated "
            "weights, since the means have no scatter, and summarise each draw over the birds.",
        ),
    ),
    # 2.4
    Estimate(
        "slope_median",
        SPARROW,
        lambda draws: draws["wing_length"].median(),
        Wrong(
            "wrong-parameter",
            lambda draws: draws["Intercept"].median(),
            "this is not the slope. Bambi names a slope after its predictor.",
        ),
    ),
    Estimate(
        "p_between",
        SPARROW,
        lambda draws: draws["wing_length"].between(0.45, 0.55).mean(),
    ),
    Interval("slope_interval", SPARROW, lambda draws: draws["wing_length"], prob=0.95),
    # 2.5
    Interval(
        "mean_band",
        SPARROW,
        partial(means, SPARROW, x=WINGS),
        Wrong(
            "prediction-for-mean",
            partial(simulated, SPARROW, x=WINGS),
            "this is the band for one bird. The band for the mean leaves sigma out.",
        ),
        prob=0.9,
    ),
    Interval(
        "bird_band",
        SPARROW,
        partial(simulated, SPARROW, x=WINGS),
        Wrong("mean-for-prediction", partial(means, SPARROW, x=WINGS), MEAN_FOR_PREDICTION),
        prob=0.9,
    ),
    # 2.6
    MOTH,
    # 2.7
    residuals_part("moth_residuals", MOTH),
    Estimate(
        "p_fewest",
        MOTH,
        lambda draws: minimum_p_value(simulated(MOTH, draws)),
        Wrong(
            "mean-for-prediction",
            lambda draws: minimum_p_value(means(MOTH, draws)),
            "almost none of your data sets goes so low. Use the simulated counts, since the "
            "means have no scatter, and find the smallest in each draw before you compare.",
        ),
        Wrong(
            "wrong-axis",
            # The result depends on the number of draws, so this takes the usual number.
            lambda draws: minimum_p_value(simulated(MOTH, draws.head(4000)).T),
            "this looks like each moth's smallest count over all the draws. A replicated data "
            "set is one draw of all the moths: check the axis.",
        ),
    ),
    # 2.8
    Estimate("p_steep", MOTH, lambda draws: (draws["log_mass"] > 50).mean()),
    Interval("sigma_hdi", MOTH, lambda draws: draws["sigma"], prob=0.9, kind="hdi"),
    Interval(
        "egg_interval",
        MOTH,
        partial(simulated, MOTH, x=2),
        Wrong("mean-for-prediction", partial(means, MOTH, x=2), MEAN_FOR_PREDICTION),
        Wrong(
            "logged-twice",
            partial(simulated, MOTH, x=np.log(2)),
            "this is for a much smaller moth. The value in the question is already a log.",
        ),
        prob=0.8,
    ),
    # 2.9
    Value(
        "prior_r2_median",
        prior_r2_median,
        Wrong(
            "sd-for-variance",
            partial(prior_r2_median, pd.Series.std),
            "this is what the predictor's sd would give. R² compares variances.",
        ),
        Wrong(
            "posterior-for-prior",
            lambda: load("moth_eggs").corr().loc["eggs", "log_mass"] ** 2,
            "this is about the R² of the fitted line. Use draws from the prior, which has not "
            "seen the egg counts.",
        ),
        within=0.07,
    ),
    STUBBORN,
    Estimate("stubborn_sigma", STUBBORN, lambda draws: draws["sigma"].mean()),
    # 2.10
    RAW,
    Estimate(
        "p_negative",
        RAW,
        lambda draws: (simulated(RAW, draws) < 0).mean(),
        Wrong(
            "mean-for-prediction",
            lambda draws: (means(RAW, draws) < 0).mean(),
            MEAN_FOR_PREDICTION,
        ),
    ),
    Custom(
        "influential",
        test=influential,
        praise="`influential` names the right species.",
        needs=[RAW],
    ),
    # 2.11
    LOG,
    residuals_part(
        "log_residuals",
        LOG,
        Wrong(
            "mixed-scales",
            lambda draws: np.exp(LOG.wanted.model.y) - means(LOG, draws).mean(axis=0),
            "this subtracts a log from a number of years. Put both on the model's scale.",
        ),
    ),
    Value(
        "longest_for_size",
        partial(species_at, np.argmax),
        Wrong(
            "longest-overall",
            lambda: mammals().set_index("species")["life_span"].idxmax(),
            "this species lives longest of all, but not for its size. Use the residuals.",
        ),
        Wrong(
            "wrong-sign",
            partial(species_at, np.argmin),
            "this species is the shortest-lived for its size. Check the residuals' sign.",
        ),
        needs=[LOG],
    ),
    # 2.12
    Draws(
        "tenfold_ratio",
        LOG,
        lambda draws: 10 ** draws["log_weight"],
        Wrong(
            "one-unit",
            lambda draws: np.exp(draws["log_weight"]),
            "this is the ratio for one unit of log weight, which is not a tenfold change. How "
            "much does multiplying by ten add to a natural log?",
        ),
        Wrong(
            "ten-units",
            lambda draws: np.exp(10 * draws["log_weight"]),
            "this adds ten to the log weight. The question multiplies the weight by ten.",
        ),
        Wrong(
            "wrong-scale",
            lambda draws: np.log(10) * draws["log_weight"],
            "this is a difference of logs. Turn it into a ratio.",
        ),
        points=2,
    ),
    Interval(
        "life_interval",
        LOG,
        lambda draws: np.exp(simulated(LOG, draws, np.log(20))),
        Wrong(
            "mean-for-prediction",
            lambda draws: np.exp(means(LOG, draws, np.log(20))),
            MEAN_FOR_PREDICTION,
        ),
        Wrong(
            "predictor-not-logged",
            lambda draws: np.exp(simulated(LOG, draws, 20)),
            "this is for a species far heavier than any that lives. Give the model the weight "
            "on the scale that it was fitted on.",
        ),
        prob=0.8,
        points=2,
    ),
]
