"""Is this the model that was asked for, however it is spelled? Priors are in `priors.py`.

Two models have the same structure when they have the same rows, family and links, and their
design matrices span the same space. Names, units and the order of terms or rows play no part.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from msgspec.structs import replace
from scipy import stats

from bayeslabs.checks.density import stack
from bayeslabs.checks.findings import Mistake
from bayeslabs.checks.snapshots import Column, Group, Model, Predictor

TOLERANCE = 1e-6
MAX_TRIALS = 200_000


@dataclass(frozen=True)
class Match:
    """A student's model, with its rows in the order of the wanted model that it matches."""

    given: Model
    wanted: Model
    groups: list[tuple[Group, Group]]  # (given, wanted)

    def translate(self, draws: pd.DataFrame) -> pd.DataFrame:
        """Draws of the student's parameters, as draws of the wanted model's."""
        result: dict[str, np.ndarray] = {}
        for name, wanted in self.wanted.predictors.items():
            given = self.given.predictors[name]
            values = stack(draws, given.labels) @ coordinates(wanted.matrix, given.matrix).T
            result |= dict(zip(wanted.labels, values.T, strict=True))
        for name, scalar in self.wanted.scalars.items():
            result[scalar.label] = draws[self.given.scalars[name].label].to_numpy()
        for mine, theirs in self.groups:
            result[theirs.scale_label] = draws[mine.scale_label].to_numpy()
            my_labels, their_labels = mine.labels, theirs.labels
            for level, row in zip(*np.unique(theirs.index, return_index=True), strict=True):
                result[their_labels[int(level)]] = draws[my_labels[int(mine.index[row])]].to_numpy()
        return pd.DataFrame(result)


def coordinates(basis: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """The matrix M for which `basis @ M` is closest to `columns`."""
    norms = np.linalg.norm(basis, axis=0).clip(1e-300)
    return (np.linalg.lstsq(basis / norms, columns)[0].T / norms).T


def same(a: np.ndarray, b: np.ndarray) -> bool:
    return bool(np.abs(a - b).max() <= TOLERANCE * np.abs(b).max() + 1e-12)


def spans(basis: np.ndarray, column: np.ndarray) -> bool:
    return same(basis @ coordinates(basis, column), column)


def match(given: Model, wanted: Model) -> Match:
    """Match the two models, or raise the `Mistake` that stands in the way."""
    for predictor in given.predictors.values():
        if not np.isfinite([*given.y, *predictor.offset, *predictor.matrix.flat]).all():
            raise Mistake(
                "not-finite",
                "The model's data have infinite or missing values. Did you take the log of zero?",
            )
    if {given.family, wanted.family} == {"bernoulli", "binomial"}:
        given, wanted = _trial_by_trial(given), _trial_by_trial(wanted)
    given = _rows(given, wanted)
    _likelihood(given, wanted)
    groups = []
    for name, predictor in wanted.predictors.items():
        mine = given.predictors[name]
        where = "" if predictor is wanted.mean else f" for `{name}`"
        _offset(mine, predictor)
        groups += _groups(mine, predictor)
        _columns(mine, predictor, where)
    return Match(given, wanted, groups)


def _trial_by_trial(model: Model) -> Model:
    """Binomial counts as the Bernoulli rows that they stand for."""
    trials = model.trials.astype(int)
    if model.family != "binomial" or trials.min() < 0 or trials.sum() > MAX_TRIALS:
        return model
    kept = {name: replace(p, centres=p.shift) for name, p in model.predictors.items()}
    rows = take(replace(model, predictors=kept), np.repeat(np.arange(len(trials)), trials))
    place = np.arange(trials.sum()) - np.repeat(trials.cumsum() - trials, trials)
    return replace(rows, family="bernoulli", y=1.0 * (place < rows.y), trials=np.ones(len(place)))


def _rows(given: Model, wanted: Model) -> Model:
    mine, theirs = given.y, wanted.y
    if len(mine) != len(theirs):
        hint = (
            "`dropna()` with no `subset` also drops rows that lack only a column you do not use."
            if len(mine) < len(theirs)
            else "Have you left out the rows that the question leaves out?"
        )
        raise Mistake(
            "wrong-rows",
            f"The model uses {len(mine):,} rows, but the question is about {len(theirs):,}. {hint}",
        )
    if same(mine, theirs) and spans(given.mean.matrix, wanted.mean.matrix.sum(axis=1)):
        return given
    if same(np.sort(mine), np.sort(theirs)):
        order = np.empty(len(mine), int)
        order[_canonical_order(wanted)] = _canonical_order(given)
        reordered = take(given, order)
        if not same(mine, theirs) or spans(reordered.mean.matrix, wanted.mean.matrix.sum(axis=1)):
            return reordered
        return given
    response = f"`{given.response}`"
    if wanted.family == "bernoulli" and same(1 - mine, theirs):
        raise Mistake(
            "flipped-response",
            f"{response} counts the other outcome as a success, which flips every sign.",
        )
    if spans(np.column_stack([np.ones(len(mine)), theirs]), mine):
        raise Mistake(
            "response-units",
            f"{response} is the right variable, but it is centred or scaled differently from the "
            "question's. That changes what every prior means. Check its mean and its units.",
        )
    if _monotone(mine, theirs):
        raise Mistake(
            "wrong-scale",
            f"{response} is the right variable on the wrong scale. Does the question model it as "
            "it was measured, or after a transformation such as the natural log?",
        )
    raise Mistake(
        "wrong-response",
        f"{response} is not the outcome that the question asks about, or these are other rows. "
        "The outcome stands to the left of the `~`.",
    )


def _canonical_order(model: Model) -> np.ndarray:
    """Sort the rows by quantities that do not depend on how the model is spelled."""
    keys = []
    for predictor in model.predictors.values():
        design = np.hstack([predictor.matrix, *(group.matrix for group in predictor.groups)])
        probes = np.column_stack([model.y, np.cos(model.y)])
        keys += [*(design @ coordinates(design, probes)).T, predictor.offset]
    rounded = [np.round(key / (np.abs(key).max() or 1), 8) for key in [*keys, model.y]]
    return np.lexsort([model.trials, *rounded])


def take(model: Model, rows: np.ndarray | slice) -> Model:
    """The same model of some of its rows, or of them all in another order."""
    predictors = {
        name: replace(
            p,
            columns=[replace(c, values=c.values[rows]) for c in p.columns],
            groups=[replace(g, index=g.index[rows], values=g.values[rows]) for g in p.groups],
            offset=p.offset[rows],
        )
        for name, p in model.predictors.items()
    }
    return replace(model, y=model.y[rows], trials=model.trials[rows], predictors=predictors)


def _monotone(a: np.ndarray, b: np.ndarray) -> bool:
    ranks = stats.rankdata(a)
    return same(ranks, stats.rankdata(b)) or same(ranks, stats.rankdata(-b))


def _likelihood(given: Model, wanted: Model) -> None:
    if given.family != wanted.family:
        raise Mistake(
            "wrong-family",
            f"The family is `{given.family}`, which is not the likelihood that the question calls "
            "for. Ask what values the outcome can take and how it scatters, then set `family`.",
        )
    if not same(given.trials, wanted.trials):
        raise Mistake("wrong-trials", "The successes are right, but not the numbers of trials.")
    if extras := [extra for extra in given.extras if extra not in wanted.extras]:
        raise Mistake("extra-feature", f"The model has {extras[0]}, which was not asked for.")
    if lacking := [extra for extra in wanted.extras if extra not in given.extras]:
        raise Mistake(
            "missing-feature", f"The question's model has {lacking[0]}, and yours has not."
        )
    for name in given.fixed.keys() - wanted.fixed.keys():
        raise Mistake(
            "fixed-parameter", f"`{name}` is fixed at a number. Give it a prior to estimate it."
        )
    for name, value in wanted.fixed.items():
        if given.fixed.get(name) != value:
            raise Mistake("fixed-parameter", f"The question fixes `{name}` at a known value.")
    for name in wanted.predictors.keys() - given.predictors.keys():
        raise Mistake(
            "constant-parameter",
            f"The model has one `{name}` for all rows, but the question lets it vary. "
            "`bmb.Formula` takes a formula for each parameter.",
        )
    for name in given.predictors.keys() - wanted.predictors.keys():
        raise Mistake(
            "varying-parameter", f"`{name}` has a formula, but the question keeps it constant."
        )
    for name, predictor in given.predictors.items():
        if predictor.link != wanted.predictors[name].link:
            raise Mistake(
                "wrong-link",
                f"The link for `{name}` is `{predictor.link}`, so the coefficients are on another "
                "scale from the question's. Check the `link` argument.",
            )


def _offset(given: Predictor, wanted: Predictor) -> None:
    if same(given.offset, wanted.offset):
        return
    if not wanted.offset.any():
        raise Mistake("extra-offset", "The model has an offset, which was not asked for.")
    if not given.offset.any():
        for column in given.columns:
            if not column.intercept and _monotone(column.values, wanted.offset):
                raise Mistake(
                    "offset-as-predictor",
                    f"`{column.term}` enters as a predictor, with a coefficient to estimate. An "
                    "exposure has its coefficient fixed at one: that is what `offset()` is for.",
                )
        raise Mistake(
            "no-offset",
            "The model has no offset, so it treats every row as having the same exposure. "
            "Which column says how much chance each row had to produce a count?",
        )
    if _monotone(given.offset, wanted.offset):
        raise Mistake(
            "offset-scale",
            "The offset uses the right column on the wrong scale. It is added to the linear "
            "predictor, so it must be on the link's scale.",
        )
    raise Mistake("wrong-offset", "The offset is not the exposure that the question describes.")


def _same_partition(a: Group, b: Group) -> bool:
    return np.array_equal(pd.factorize(a.index)[0], pd.factorize(b.index)[0])


def _groups(given: Predictor, wanted: Predictor) -> list[tuple[Group, Group]]:
    pairs, spare = [], list(given.groups)
    for group in wanted.groups:
        found = [_same_partition(g, group) and same(g.values, group.values) for g in spare]
        if any(found):
            pairs.append((spare.pop(found.index(True)), group))
        elif spans(given.matrix, group.matrix @ np.cos(np.arange(len(group.levels)))):
            raise Mistake(
                "no-pooling",
                "The groups enter as an ordinary factor, so each is estimated alone and nothing "
                "is pooled. Effects that share a distribution are written with `|`.",
            )
        else:
            kind = "intercept" if np.ptp(group.values) == 0 else "slope"
            raise Mistake(
                f"no-varying-{kind}",
                f"The question lets {'an' if kind == 'intercept' else 'a'} {kind} vary between "
                "groups, and the model lacks that term. Check both sides of each `|`.",
            )
    if spare:
        raise Mistake("extra-group", f"The question does not ask for `{spare[0].term}`.")
    return pairs


def _columns(given: Predictor, wanted: Predictor, where: str) -> None:
    mine, theirs = given.matrix, wanted.matrix
    ones = np.ones((len(mine), 1))
    if np.linalg.matrix_rank(mine / np.linalg.norm(mine, axis=0).clip(1e-300)) < mine.shape[1]:
        raise Mistake(
            "redundant-predictor",
            f"One column of the formula{where} is a combination of the others, so the data "
            "cannot tell their coefficients apart. Remove the repeat.",
        )
    missing = [c for c in wanted.columns if not spans(np.hstack([ones, mine]), c.values)]
    extra = [c for c in given.columns if not spans(np.hstack([ones, theirs]), c.values)]
    if missing or extra:
        _diagnose_terms(given, wanted, missing, extra, where)
    if not all(spans(mine, column.values) for column in wanted.columns):
        raise Mistake(
            "no-intercept",
            f"The formula{where} has no intercept, which forces the line through the origin.",
        )
    if not all(spans(theirs, column.values) for column in given.columns):
        raise Mistake(
            "extra-intercept",
            f"The formula{where} has an intercept, but the question's has none. `0 +` removes it.",
        )


def _numbered(factor: str, owner: Predictor, candidates: list[Column]) -> Column | None:
    """The numeric column, if any, that only numbers the levels of one of `owner`'s factors."""
    levels = [column.values for column in owner.columns if column.term == factor]
    basis = np.column_stack([np.ones(len(owner.offset)), *levels])
    numeric = [c for c in candidates if not c.categorical and not c.intercept]
    return next((column for column in numeric if spans(basis, column.values)), None)


def _diagnose_terms(
    given: Predictor, wanted: Predictor, missing: list[Column], extra: list[Column], where: str
) -> None:
    for factor in {column.term for column in missing if column.categorical}:
        if column := _numbered(factor, wanted, given.columns):
            raise Mistake(
                "factor-as-number",
                f"`{column.term}` is treated as a number, with one slope, but its values are "
                "labels. Make it categorical, so that each level has its own coefficient.",
            )
    for factor in {column.term for column in extra if column.categorical}:
        if _numbered(factor, given, wanted.columns):
            raise Mistake(
                "number-as-factor",
                f"`{factor}` is treated as a set of labels, but the question wants one slope "
                "for it. Check the column's type.",
            )
    for column in extra:
        if any(_monotone(column.values, other.values) for other in missing):
            raise Mistake(
                "wrong-scale",
                f"`{column.term}` is the right predictor on the wrong scale. Does the question "
                "use it as it was measured, or after a transformation such as the log?",
            )
    if missing and extra:
        raise Mistake(
            "wrong-predictor",
            f"`{extra[0].term}` stands in the formula{where} where the question has another term.",
        )
    if extra:
        raise Mistake(
            "extra-predictor",
            f"The question does not ask for `{extra[0].term}` in the formula{where}. An extra "
            "term changes the meaning of the other coefficients.",
        )
    count = len({column.term for column in missing})
    raise Mistake(
        "missing-predictor",
        f"The formula{where} lacks {count} of the question's terms. Compare the right-hand side "
        "with the question, term by term.",
    )
