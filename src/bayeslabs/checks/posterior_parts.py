"""Parts of an exercise whose answer is calculated from posterior draws."""

import contextlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import spatial

from bayeslabs.checks import compare, expect, montecarlo, sampling
from bayeslabs.checks.capture import capture
from bayeslabs.checks.exercise import Part, Wrong, finding
from bayeslabs.checks.expect import Answers
from bayeslabs.checks.findings import CARRIED, WAITING, Finding, Mistake
from bayeslabs.checks.model_parts import Fit
from bayeslabs.checks.montecarlo import Reference, calculate, rounded
from bayeslabs.checks.snapshots import Numbers

type Statistic = Callable[[pd.DataFrame], Any]

LEVELS = (0.5, 0.8, 0.89, 0.9, 0.94, 0.95, 0.99)
SAME = 1e-4  # of a tolerance: the same calculation on the same draws
NEARLY = 0.3  # likewise, but for such details as how quantiles are interpolated
FAR = 10  # tolerances


@dataclass(frozen=True)
class Target:
    value: np.ndarray
    tolerance: np.ndarray
    exact: bool = False  # just what a calculation makes of the student's own draws

    def gap(self, given: np.ndarray, rounding: np.ndarray | float) -> float:
        """How many tolerances away an answer is. A square table may be either way round."""
        views = [view for view in (given, given.T) if view.shape == self.value.shape]
        gaps = [(np.abs(v - self.value) - rounding) / (self.tolerance + 1e-300) for v in views]
        return min((float(np.nan_to_num(gap, nan=np.inf).max()) for gap in gaps), default=np.inf)


def _target(stored: Any, scale: float) -> Target:
    return Target(np.array(stored["value"]), scale * np.array(stored["tolerance"]))


def _scale(stored: Any, size: float) -> float:
    """How much more error a run of this size has than the one that the tolerances are for."""
    draws = stored.get("draws", 0)
    return max(1, draws / max(size, sampling.MIN_ESS)) ** 0.5


class Estimate(Part):
    """Numbers that are what `compute(draws)` gives, allowing for Monte Carlo error and rounding.

    With a `Fit` as the source, the draws are the student's own. With a `Reference`, or `within`
    a fixed tolerance, they are the reference's, and `needs` has any other fits that must exist.
    """

    compute: Any = None
    listed: int | None = None  # how many of its known mistakes are its author's, if not all

    def __init__(
        self,
        name: str,
        source: Fit | Reference,
        compute: Statistic,
        *wrong: Wrong,
        within: float | None = None,
        needs: Sequence[Part] = (),
        points: float = 1,
    ) -> None:
        self._place(name, needs, source if isinstance(source, Fit) else None, wrong, points)
        self.wanted = source.wanted if isinstance(source, Fit) else source
        self.compute, self.within = compute, within

    def _place(
        self,
        name: str,
        needs: Sequence[Part],
        fit: Fit | None,
        wrong: Sequence[Wrong],
        points: float,
    ) -> None:
        self.names, self.fit, self.wrong, self.points = (name,), fit, tuple(wrong), points
        self.needs = list(dict.fromkeys([*([fit] if fit else []), *needs]))

    @classmethod
    def stored(
        cls,
        name: str,
        needs: Sequence[Part],
        fit: Fit | None,
        wrong: Sequence[Wrong],
        points: float,
    ) -> Self:
        """One with no calculation, judged by its stored targets."""
        one = object.__new__(cls)
        one._place(name, needs, fit, wrong, points)
        return one

    def _evaluate(self, compute: Statistic, draws: pd.DataFrame) -> np.ndarray:
        return np.asarray(compute(draws), float).squeeze()

    def _summary(self, compute: Statistic, draws: pd.DataFrame) -> dict[str, Any]:
        statistic = partial(self._evaluate, compute)
        value = calculate(statistic, draws)
        if self.within is not None:
            return {"value": rounded(value), "tolerance": self.within}
        tolerance = montecarlo.full_tolerance(statistic, draws) + 1e-6 * np.abs(value)
        return {"value": rounded(value), "tolerance": rounded(tolerance, 3)}

    def _summaries(self, draws: pd.DataFrame) -> dict[str, Any]:
        example = capture(calculate(self.compute, draws))
        return {
            "labels": example.labels if isinstance(example, Numbers) else [],
            "right": self._summary(self.compute, draws),
            "wrong": [self._summary(wrong.compute, draws) for wrong in self.wrong],
        } | ({"draws": montecarlo.FULL_RUN} if self.within is None else {})

    def reference(self) -> Any:
        return None if self.fit and self.fit.own_priors else self._summaries(self.wanted.draws)

    def shows(self, stored: Any) -> list[tuple[str, bool]]:
        if not stored:
            return []
        right, listed = _target(stored["right"], 1), self.wrong[: self.listed]
        pairs = zip(listed, stored["wrong"], strict=False)
        return [(wrong.code, right.gap(np.array(kept["value"]), 0) > 1) for wrong, kept in pairs]

    def _given(self, answers: Answers, stored: Any) -> tuple[np.ndarray, float]:
        """The answer, arranged as its target is, and the most draws that it can rest on."""
        name, value = self.names[0], np.array(stored["right"]["value"])
        target = Numbers(value, stored["labels"], stored.get("columns", []), stored.get("text", {}))
        return compare.arrange(name, expect.of_kind(answers, name, Numbers), target), np.inf

    def _test(self, answers: Answers, stored: Any) -> None:
        name, fit = self.names[0], self.fit
        expect.of_kind(answers, name, Numbers)
        self.require_fits(answers)
        if not fit:
            return self._by_reference(answers, stored)
        waiting = Mistake(WAITING, f"`{name}` depends on `{fit.model}`, so put that right first.")
        try:
            own = fit.own_draws(answers)
        except Mistake:
            raise waiting from None
        if fit.own_priors:
            if not self._healthy(answers):
                raise Mistake(WAITING, f"`{name}` will be checked once the fit is right.")
            stored = self._summaries(own)
        tried = self.compute and self.within is None
        try:
            if tried:
                return self._by_own_draws(answers, stored, own)
            return self._by_reference(answers, stored)
        except Mistake as mistake:
            # Other priors, or the other units that cause them, may be all that is wrong.
            unsure = mistake.code == "wrong-value" or (not tried and mistake.code != "wrong-shape")
            if unsure and fit.is_another_model(answers, priors=True):
                raise waiting from None
            raise

    def _by_reference(self, answers: Answers, stored: Any) -> None:
        given, size = self._given(answers, stored)
        runs = [sampling.least_ess(expect.fit(answers, fit.names[-1]).draws) for fit in self.needs]
        scale = _scale(stored, min(size, *runs) if runs else 0)
        known = [_target(one, scale) for one in stored["wrong"]]
        slips = partial(zip, self.wrong, known, strict=True)
        self._decide(given, stored, _target(stored["right"], scale), slips)

    def _by_own_draws(self, answers: Answers, stored: Any, own: pd.DataFrame) -> None:
        given, size = self._given(answers, stored)
        scale, loosest = _scale(stored, min(size, len(own))), _scale(stored, 0)

        def target(compute: Statistic, kept: Any) -> Target:
            value, exact = montecarlo.expected(partial(self._evaluate, compute), own)
            return Target(value, _target(kept, scale).tolerance, exact)

        right = target(self.compute, stored["right"])
        astray = _target(stored["right"], loosest).gap(right.value, 0) > 1

        def slips() -> Iterator[tuple[Wrong, Target]]:
            for wrong, kept in zip(self.wrong, stored["wrong"], strict=True):
                if astray or _target(kept, loosest).gap(given, 0) <= 2:
                    yield wrong, target(wrong.compute, kept)

        is_own = self._decide(given, stored, right, slips)
        if astray and not is_own:
            raise Mistake(
                WAITING, f"`{self.names[0]}` is not what your draws give. Mend the fit first."
            )
        if astray:
            raise Mistake(
                CARRIED,
                f"`{self.names[0]}` is calculated correctly from your draws, but they are not yet "
                "right. Mend the fit, then run this again.",
                credit=float(self._healthy(answers)),
            )

    def _decide(
        self,
        given: np.ndarray,
        stored: Any,
        right: Target,
        slips: Callable[[], Iterable[tuple[Wrong, Target]]],
    ) -> bool:
        """An exact match settles it either way. Failing that, the answer must be near enough.

        Returns whether it is near `right`, and not only near the reference.
        """
        # Rounding may cost about one posterior sd at most. A fixed tolerance includes it.
        coarsest = 4 * _target(stored["right"], _scale(stored, 0)).tolerance
        rounding = np.minimum(compare.rounding(given), coarsest) if "draws" in stored else 0.0
        gap = own = right.gap(given, rounding)
        if right.exact and gap <= SAME:
            return True
        # The answer may come from another run of the same model.
        reference = Target(np.array(stored["right"]["value"]), right.tolerance)
        gap = min(gap, reference.gap(given, rounding))
        blurred = Target(right.value, right.tolerance + rounding)
        fine = rounding * (rounding < right.tolerance / 4)
        for wrong, target in sorted(slips(), key=lambda slip: slip[1].gap(given, 0)):
            apart = target.gap(given, rounding)
            # Close to the answer, mistakes lie so thickly that a loose match may be chance.
            allowed = NEARLY if target.exact and gap < FAR else 1
            if (target.exact and apart <= SAME) or (gap > 1 and apart <= allowed):
                # Rounding widens what a mistake matches, and so makes a match mean less.
                identical = target.exact and target.gap(given, fine) <= SAME
                sure = identical or blurred.gap(given, 0) >= compare.LIKELY
                raise wrong.mistake(self.names[0], sure and not compare.is_commonplace(given))
        if gap > 1:
            raise self._diagnose(given, right.value, right.tolerance + rounding, stored["labels"])
        return own <= 1

    def _healthy(self, answers: Answers) -> bool:
        with contextlib.suppress(Mistake):
            return self.fit is not None and not self.fit.trusted_draws(answers).empty
        return False

    def _diagnose(
        self, given: np.ndarray, value: np.ndarray, tolerance: np.ndarray, labels: list[str]
    ) -> Mistake:
        return compare.diagnose(self.names[0], given, value, tolerance, labels)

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


def _misplaced(what: str) -> Mistake:
    return Mistake(
        "wrong-place",
        f"{what}, but in the wrong place. Check the values that you put into the model, and each "
        "constant that converts them on the way in or out.",
    )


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
                f"this looks like the {100 * level:g}% interval, but the question asks for "
                f"{prob:.0%}. ArviZ has a default level, and quantiles must split the rest between "
                "two tails.",
            )
            for level in sorted(
                {*LEVELS, round(2 * prob - 1, 6), round((1 + prob) / 2, 6)} - {prob}
            )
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
        self.listed = len(wrong)

    def _diagnose(
        self, given: np.ndarray, value: np.ndarray, tolerance: np.ndarray, labels: list[str]
    ) -> Mistake:
        limits = ["the lower limit", "the upper limit"] if value.ndim == 1 else []
        mistake = super()._diagnose(given, value, tolerance, limits)
        centred = compare.agree(given.mean(axis=-1), value.mean(axis=-1), tolerance.max(axis=-1))
        if mistake.code != "wrong-value":
            return mistake
        if not centred and compare.agree(np.diff(given), np.diff(value), 2 * tolerance.max()):
            return _misplaced(f"`{self.names[0]}` has about the right width")
        if not centred:
            return mistake
        return Mistake(
            "wrong-width",
            f"`{self.names[0]}` is in the right place, but its width is wrong. Check its level, "
            "and which sources of uncertainty it should include. Calculate draw by draw, and take "
            "the interval last.",
        )


def _among(given: np.ndarray, draws: np.ndarray) -> bool:
    """All of these draws but for rounding, or else some of them exactly, in any order."""
    mine, theirs, spread = np.sort(given, None), np.sort(draws, None), draws.std(axis=0).max()
    rounding = compare.rounding(mine).max()
    if len(mine) == len(theirs):
        return bool(np.std(mine - theirs) <= 0.003 * spread + rounding)
    nearest, _ = spatial.KDTree(theirs[:, None]).query(mine[:, None])
    return bool(nearest.max() <= 1e-5 * spread + rounding)


class Draws(Estimate):
    """The draws themselves of what `compute` gives, as (draw,) or (draw, quantity)."""

    least = sampling.MIN_ESS

    def _evaluate(self, compute: Statistic, draws: pd.DataFrame) -> np.ndarray:
        return montecarlo.centre_and_width(super()._evaluate(compute, draws))

    def _by_own_draws(self, answers: Answers, stored: Any, own: pd.DataFrame) -> None:
        """Where nothing is simulated, the right distribution is not enough: they are known."""
        super()._by_own_draws(answers, stored, own)
        values, exact = montecarlo.expected(partial(Estimate._evaluate, self, self.compute), own)
        if exact and not _among(expect.numbers(answers, self.names[0]), values):
            assert self.fit
            raise Mistake(
                "other-draws",
                f"`{self.names[0]}` has about the right distribution, but is not what the draws in "
                f"`{self.fit.idata}` give one by one. Has a parameter been left out, or replaced "
                "by a number? If you have fitted again, calculate this again too.",
            )

    def _given(self, answers: Answers, stored: Any) -> tuple[np.ndarray, float]:
        name, columns = self.names[0], np.shape(stored["right"]["value"])[1:]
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
        return montecarlo.centre_and_width(values), len(values)

    def _diagnose(
        self, given: np.ndarray, value: np.ndarray, tolerance: np.ndarray, labels: list[str]
    ) -> Mistake:
        name = self.names[0]
        if compare.agree(given[0], value[0], tolerance[0]):
            return Mistake(
                "wrong-width",
                f"The draws in `{name}` have the right mean but are too "
                f"{'spread out' if given[1].sum() > value[1].sum() else 'concentrated'}. Is each "
                "computed from one whole posterior draw, with every source of uncertainty?",
            )
        mistake = compare.diagnose(f"mean({name})", given[0], value[0], tolerance[0])
        if mistake.code == "wrong-value" and compare.agree(given[1], value[1], tolerance[1]):
            return _misplaced(f"The draws in `{name}` have the right spread")
        return mistake
