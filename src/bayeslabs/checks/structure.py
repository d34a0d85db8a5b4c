"""Is this the model that was asked for, however it is spelled? Priors are in `priors.py`.

Two models have the same structure when they have the same rows, family and links, and their
design matrices span the same space. Names, units and the order of terms or rows play no part.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from bayeslabs.checks import outcomes
from bayeslabs.checks.density import stack
from bayeslabs.checks.findings import Mistake
from bayeslabs.checks.snapshots import Column, Group, Model, Predictor
from bayeslabs.checks.spaces import coordinates, monotone, same, spans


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
            for my_label, their_label in _paired(mine, theirs):
                result[their_label] = draws[my_label].to_numpy()
        return pd.DataFrame(result)


def match(given: Model, wanted: Model) -> Match:
    """Match the two models, or raise the `Mistake` that stands in the way."""
    for predictor in given.predictors.values():
        if not np.isfinite([*given.y, *predictor.offset, *predictor.matrix.flat]).all():
            raise Mistake(
                "not-finite",
                "The model's data have infinite or missing values. Did you take the log of zero?",
            )
    given, wanted = outcomes.aligned(given, wanted)
    _likelihood(given, wanted)
    groups = []
    for name, predictor in wanted.predictors.items():
        mine = given.predictors[name]
        where = "" if predictor is wanted.mean or "[" in name else f" for `{name}`"
        _offset(mine, predictor)
        groups += _groups(mine, predictor)
        _columns(mine, predictor, where, wanted.family in outcomes.ORDINAL)
    return Match(given, wanted, groups)


def _likelihood(given: Model, wanted: Model) -> None:
    outcomes.require_family(given, wanted)
    outcomes.require_per_row(given, wanted)
    if given.extras:
        raise Mistake("extra-feature", f"The model has {given.extras[0]}, which was not asked for.")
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
        if all(column.intercept for column in given.predictors[name].columns):
            raise Mistake(
                "varying-parameter",
                f"`{name}` is modelled through a link, so its prior is on another scale. Put the "
                f"question's prior on `{name}` itself.",
            )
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
            if not column.intercept and monotone(column.values, wanted.offset):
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
    if monotone(given.offset, wanted.offset):
        raise Mistake(
            "offset-scale",
            "The offset uses the right column on the wrong scale. It is added to the linear "
            "predictor, so it must be on the link's scale.",
        )
    raise Mistake("wrong-offset", "The offset is not the exposure that the question describes.")


def _same_partition(a: Group, b: Group) -> bool:
    """Of the rows that the effects touch: a slope's says nothing where its predictor is zero."""
    rows = b.values != 0
    return np.array_equal(pd.factorize(a.index[rows])[0], pd.factorize(b.index[rows])[0])


def _paired(mine: Group, theirs: Group) -> list[tuple[str, str]]:
    """Each level's two labels. Levels that touch no row are all alike, and are paired in order."""
    rows, labels = theirs.values != 0, (mine.labels, theirs.labels)
    places = dict(zip(mine.index[rows].astype(int), theirs.index[rows].astype(int), strict=True))
    idle = sorted({*range(len(mine.levels))} - {*places})
    places |= zip(idle, sorted({*range(len(theirs.levels))} - {*places.values()}), strict=False)
    return [(labels[0][own], labels[1][other]) for own, other in places.items()]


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


def _columns(given: Predictor, wanted: Predictor, where: str, thresholds: bool) -> None:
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
        if thresholds:
            raise Mistake(
                "centred-thresholds",
                "The thresholds describe a row whose predictors are all zero, and that is another "
                "row than the question's. Check any centring, and each factor's reference level.",
            )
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


def _is_curve(column: Column, owner: Predictor) -> bool:
    """Whether it is one of a spline's, or of another term with several numeric columns."""
    return not column.categorical and sum(c.term == column.term for c in owner.columns) > 2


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
    lacking = any(_is_curve(column, wanted) for column in missing)
    for column in (one for one in (given.columns if lacking else extra) if _is_curve(one, given)):
        # With more knots, a spline may hold all of the question's curves, and others too.
        own = [one.values for one in given.columns if one.term == column.term]
        basis = np.column_stack([np.ones(len(column.values)), *own])
        if lacking or any(_is_curve(c, wanted) and spans(basis, c.values) for c in wanted.columns):
            raise Mistake(
                "spline-basis",
                f"`{column.term}` is not the question's set of curves. Check its variable, its "
                "degree, and the number and places of its knots.",
            )
    if lacking:
        raise Mistake(
            "no-curve",
            f"The question lets a predictor's effect bend, and the formula{where} has no term that "
            "can. Which function builds the set of curves that it describes?",
        )
    for column in extra:
        if any(monotone(column.values, other.values) for other in missing):
            raise Mistake(
                "wrong-scale",
                f"`{column.term}` is the right predictor on the wrong scale. Does the question "
                "use it as it was measured, or after a transformation such as the log?",
            )
    for column in extra:
        if any(abs(np.corrcoef(column.values, other.values)[0, 1]) > 0.95 for other in missing):
            raise Mistake(
                "wrong-predictor",
                f"`{column.term}` is close to one of the question's predictors, but is not it. "
                "Check which column it comes from, and whether it has been rounded.",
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
