"""Parts of an exercise whose answer is calculated from posterior draws."""

import contextlib
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, Self

import numpy as np
import pandas as pd

from bayeslabs.checks import compare, expect, montecarlo, sampling, snapshots
from bayeslabs.checks.capture import capture
from bayeslabs.checks.exercise import Part, Wrong, finding
from bayeslabs.checks.expect import Answers
from bayeslabs.checks.findings import WAITING, Finding, Mistake
from bayeslabs.checks.model_parts import Fit
from bayeslabs.checks.montecarlo import Reference, calculate, rounded
from bayeslabs.checks.snapshots import Numbers

type Statistic = Callable[[pd.DataFrame], Any]

LEVELS = (0.5, 0.8, 0.89, 0.9, 0.94, 0.95, 0.99)


def _named(stored: Any) -> tuple[list[str], list[str], dict[str, list[str]]]:
    return stored["labels"], stored.get("columns", []), stored.get("text", {})


class Estimate(Part):
    """Numbers within Monte Carlo error of `compute(draws)`, or else within `within` of it.

    With a `Fit` as the source, the student's own draws also tell apart mistakes that are smaller
    than Monte Carlo error, and earn half credit for a right calculation from a wrong fit.
    """

    compute: Any = None
    needs: Sequence[str] = ()

    def __init__(
        self,
        name: str,
        source: Fit | Reference,
        compute: Statistic,
        *wrong: Wrong,
        within: float | None = None,
        points: float = 1,
    ) -> None:
        self.names, self.points, self.within = (name,), points, within
        self.fit = source if isinstance(source, Fit) else None
        self.wanted = source.wanted if isinstance(source, Fit) else source
        self.uses = (self.fit.model, self.fit.idata) if self.fit else ()
        self.compute, self.wrong = compute, wrong

    @classmethod
    def stored(
        cls,
        name: str,
        needs: Sequence[str],
        fits: Sequence[Fit],
        wrong: Sequence[Wrong],
        points: float,
    ) -> Self:
        """One with no calculation, judged by its stored targets. It `needs` these fits to exist."""
        one = object.__new__(cls)
        one.names, one.points, one.wrong, one.needs = (name,), points, tuple(wrong), needs
        one.fit, one.within = fits[0] if fits else None, None
        one.uses = (*needs, *((one.fit.model, one.fit.idata) if one.fit else ()))
        return one

    def _evaluate(self, compute: Statistic, draws: pd.DataFrame) -> np.ndarray:
        return np.asarray(calculate(compute, draws), float).squeeze()

    def _target(self, compute: Statistic, draws: pd.DataFrame) -> dict[str, Any]:
        statistic = partial(self._evaluate, compute)
        value = statistic(draws)
        if self.within is not None:
            return {"value": rounded(value), "tolerance": self.within}
        tolerance = montecarlo.tolerance(statistic, draws)
        # A probability of 0 or 1 has no spread between batches, but one stray draw moves it.
        certain = (tolerance == 0) & np.isin(value, (0, 1))
        tolerance = np.where(certain, 1 / sampling.MIN_ESS, tolerance)
        return {"value": rounded(value), "tolerance": rounded(tolerance + 1e-6 * np.abs(value), 3)}

    def _targets(self, draws: pd.DataFrame) -> dict[str, Any]:
        example = capture(calculate(self.compute, draws))
        return {
            "labels": example.labels if isinstance(example, Numbers) else [],
            "right": self._target(self.compute, draws),
            "wrong": [self._target(wrong.compute, draws) for wrong in self.wrong],
        }

    def reference(self) -> Any:
        return None if self.fit and self.fit.own_priors else self._targets(self.wanted.draws)

    def _given(self, answers: Answers, target: Numbers) -> np.ndarray:
        name = self.names[0]
        return compare.arrange(name, expect.of_kind(answers, name, Numbers), target)

    def _own_draws(self, answers: Answers) -> pd.DataFrame | None:
        with contextlib.suppress(Mistake):
            return self.fit.own_draws(answers) if self.fit else None
        return None

    def _test(self, answers: Answers, stored: Any) -> None:
        name = self.names[0]
        expect.of_kind(answers, name, Numbers)
        for fit in self.needs:
            if not isinstance(answers.get(fit), snapshots.Fit):
                raise Mistake(WAITING, f"`{name}` comes from `{fit}`, so fit that model first.")
        own = self._own_draws(answers) if self.compute else None
        if self.compute and self.fit and self.fit.own_priors:
            if own is None or not self._healthy(answers):
                raise Mistake(WAITING, f"`{name}` will be checked once the fit is right.")
            stored = self._targets(own)
        slack = self._slack(answers, stored.get("draws"))
        value, tolerance = (
            np.array(stored["right"]["value"]),
            slack * np.array(stored["right"]["tolerance"]),
        )
        given = self._given(answers, Numbers(value, *_named(stored)))

        def follows(compute: Statistic) -> bool:
            """Is the answer exactly what this calculation makes of the student's own draws?"""
            if own is None or self.within is not None:
                return False
            with np.errstate(all="ignore"):
                return compare.agree(given, self._evaluate(compute, own), tolerance * 1e-6)

        def near(target: dict[str, Any]) -> bool:
            return compare.agree(
                given, np.array(target["value"]), slack * np.array(target["tolerance"])
            )

        right = near(stored["right"])
        if follows(self.compute):
            if right:
                return
            raise Mistake(
                "carried-forward",
                f"`{name}` is calculated correctly from your draws, but they are not yet right. "
                "Mend the fit, then run this again.",
                credit=0.5 if self._healthy(answers) else 0,
            )
        suspects = [(w, t) for w, t in zip(self.wrong, stored["wrong"], strict=True) if near(t)]
        suspects.sort(key=lambda suspect: np.abs(given.sum() - np.sum(suspect[1]["value"])))
        for wrong, _ in suspects:
            if follows(wrong.compute):
                raise wrong.mistake(name)
        if right:
            return
        if suspects:
            raise suspects[0][0].mistake(name)
        mistake = self._diagnose(given, value, tolerance)
        # With no calculation to try on their draws, other priors cannot be told from a slip.
        if (
            mistake.code == "wrong-value"
            and self.fit
            and self.fit.is_another_model(answers, priors=not self.compute)
        ):
            model = self.fit.model
            raise Mistake(WAITING, f"`{name}` depends on `{model}`, so put that right first.")
        raise mistake

    def _slack(self, answers: Answers, draws: int | None) -> float:
        """How much more error the student's fits have than so many independent draws."""
        if not draws:
            return 1
        least = min(sampling.least_ess(expect.fit(answers, fit).draws) for fit in self.needs)
        return max(1, draws / max(least, sampling.MIN_ESS)) ** 0.5

    def _healthy(self, answers: Answers) -> bool:
        with contextlib.suppress(Mistake):
            return self.fit is not None and not self.fit.trusted_draws(answers).empty
        return False

    def _diagnose(self, given: np.ndarray, value: np.ndarray, tolerance: np.ndarray) -> Mistake:
        return compare.diagnose(self.names[0], given, value, tolerance)

    def judge(self, answers: Answers, stored: Any) -> list[Finding]:
        name = self.names[0]
        praise = f"`{name}` is right, within Monte Carlo error."
        return [finding(name, self.points, praise, lambda: self._test(answers, stored))]


def _limits(compute: Statistic, prob: float, kind: str, draws: pd.DataFrame) -> np.ndarray:
    """The lower and upper limits for each quantity, as (2,) or (quantity, 2)."""
    values = np.asarray(compute(draws), float)
    if kind == "hdi":
        return sampling.arviz().hdi(values.T, prob, axis=-1)
    return np.quantile(values, [(1 - prob) / 2, (1 + prob) / 2], axis=0).T


class Interval(Estimate):
    """The limits of an interval, or of a band, for the draws that `compute` gives.

    `compute` and each `Wrong` return (draw,) or (draw, quantity). Another level, and the other
    kind of interval, are diagnosed without being listed.
    """

    def __init__(
        self,
        name: str,
        source: Fit | Reference,
        compute: Statistic,
        *wrong: Wrong,
        prob: float,
        kind: str = "eti",
        **options: Any,
    ) -> None:
        other, found, asked = (
            ("hdi", "the highest-density interval", "the one with equal tails")
            if kind == "eti"
            else ("eti", "the equal-tailed interval", "the highest-density one")
        )
        known = [
            Wrong(w.code, partial(_limits, w.compute, prob, kind), w.message, w.credit)
            for w in wrong
        ]
        known += [
            Wrong(
                "wrong-level",
                partial(_limits, compute, level, kind),
                f"this looks like the {level:.0%} interval, but the question asks for {prob:.0%}. "
                "ArviZ has a default level, and quantiles must split the rest between two tails.",
            )
            for level in sorted({*LEVELS, round(2 * prob - 1, 6)} - {prob})
            if level > 0
        ]
        known.append(
            Wrong(
                f"{other}-for-{kind}",
                partial(_limits, compute, prob, other),
                f"this is {found}, but the question asks for {asked}. They differ when the "
                "posterior is skewed.",
                credit=0.5,
            )
        )
        super().__init__(name, source, partial(_limits, compute, prob, kind), *known, **options)

    def _diagnose(self, given: np.ndarray, value: np.ndarray, tolerance: np.ndarray) -> Mistake:
        mistake = super()._diagnose(given, value, tolerance)
        centred = compare.agree(given.mean(axis=-1), value.mean(axis=-1), tolerance.max(axis=-1))
        if mistake.code != "wrong-value" or not centred:
            return mistake
        wide = np.ptp(given, axis=-1).mean() > np.ptp(value, axis=-1).mean()
        return Mistake(
            "wrong-width",
            f"`{self.names[0]}` is in the right place, but too {'wide' if wide else 'narrow'}. "
            "Check its level, and which sources of uncertainty it should include.",
        )


class Draws(Estimate):
    """The draws themselves of what `compute` gives, as (draw,) or (draw, quantity)."""

    least = sampling.MIN_ESS

    def _evaluate(self, compute: Statistic, draws: pd.DataFrame) -> np.ndarray:
        return montecarlo.centre_and_width(super()._evaluate(compute, draws))

    def _given(self, answers: Answers, target: Numbers) -> np.ndarray:
        name, columns = self.names[0], target.values.shape[1:]
        values = expect.numbers(answers, name)
        if columns:
            if columns[0] not in values.shape:
                raise Mistake(
                    "wrong-shape",
                    f"`{name}` needs the draws of exactly {columns[0]} quantities, but its shape "
                    f"is {values.shape}. Select the ones that the question names.",
                )
            axis = max(axis for axis, size in enumerate(values.shape) if size == columns[0])
            values = np.moveaxis(values, axis, -1)
        values = values.reshape(-1, *columns)
        if len(values) < self.least:
            raise Mistake(
                "too-few-draws",
                f"`{name}` has {len(values)} value(s) where it needs one for every draw. Do the "
                "calculation draw by draw, and do not summarise it.",
            )
        return montecarlo.centre_and_width(values)

    def _diagnose(self, given: np.ndarray, value: np.ndarray, tolerance: np.ndarray) -> Mistake:
        name = self.names[0]
        if compare.agree(given[0], value[0], tolerance[0]):
            return Mistake(
                "wrong-width",
                f"The draws in `{name}` have the right mean but are too "
                f"{'spread out' if given[1].sum() > value[1].sum() else 'concentrated'}. Is each "
                "computed from one whole posterior draw, with every source of uncertainty?",
            )
        return compare.diagnose(f"mean({name})", given[0], value[0], tolerance[0])
