"""Do two models explain the same outcomes: the same rows, levels, censoring and weights?"""

import numpy as np
from msgspec.structs import replace

from bayeslabs.checks.findings import Mistake
from bayeslabs.checks.snapshots import Model
from bayeslabs.checks.spaces import coordinates, monotone, same, spans

MAX_TRIALS = 200_000
ORDINAL = ("cumulative", "sratio")
IGNORED = {
    "censoring": "The model takes every outcome as exact, but some are only bounds: the true value "
    "lies beyond what was recorded. Mark them, with `censored()` or `pm.Censored`.",
    "truncation": "The model takes the rows for a full sample, but outcomes beyond a limit could "
    "never have been recorded. Give the limit, with `truncated()`.",
    "weights": "The model counts every row once, but the question weights them. Use `weighted()`.",
}


def aligned(given: Model, wanted: Model) -> tuple[Model, Model]:
    """The two models, row for row and level for level, or the `Mistake` that prevents it."""
    if {given.family, wanted.family} == {"bernoulli", "binomial"}:
        given, wanted = _trial_by_trial(given), _trial_by_trial(wanted)
    if given.levels or wanted.levels:
        require_family(given, wanted)
        given = _levels(given, wanted)
    return _rows(given, wanted), wanted


def require_family(given: Model, wanted: Model) -> None:
    if given.family == wanted.family:
        return
    if wanted.family in ORDINAL and given.family not in ORDINAL:
        lost = "ignores their order" if given.levels else "takes them for numbers"
        raise Mistake(
            "wrong-family",
            f"The outcome's levels are ordered labels, and the family `{given.family}` {lost}. "
            "Choose an ordinal family.",
        )
    raise Mistake(
        "wrong-family",
        f"The family is `{given.family}`, which is not the likelihood that the question calls "
        "for. Ask what values the outcome can take and how it scatters, then set `family`.",
    )


def require_per_row(given: Model, wanted: Model) -> None:
    """What goes with each outcome, once the rows are aligned."""
    if not same(given.trials, wanted.trials):
        raise Mistake("wrong-trials", "The successes are right, but not the numbers of trials.")
    extra = given.per_row.keys() - wanted.per_row.keys()
    lacking = wanted.per_row.keys() - given.per_row.keys()
    if extra and lacking and extra | lacking == {"censoring", "truncation"}:
        raise Mistake(
            "censored-or-truncated",
            f"The model has {min(extra)} where the question has {min(lacking)}. A censored row is "
            "in the table, with a bound for its value. A truncated one never reached the table.",
        )
    for kind in lacking:
        raise Mistake(f"ignored-{kind}", IGNORED[kind])
    for kind in extra:
        raise Mistake("extra-feature", f"The model has {kind}, which the question does not.")
    for kind, theirs in wanted.per_row.items():
        if not np.allclose(mine := given.per_row[kind], theirs, rtol=1e-6):
            raise _other_values(kind, mine, theirs)


def _other_values(kind: str, mine: np.ndarray, theirs: np.ndarray) -> Mistake:
    if kind == "censoring" and np.array_equal(mine == 0, theirs != 0):
        return Mistake(
            "censoring-flipped",
            "The rows marked as censored are those whose value was seen, and the other way round. "
            "Check what the table's status column means.",
        )
    if kind == "censoring" and np.array_equal(mine, -theirs):
        return Mistake(
            "censoring-side",
            'The right rows are censored, on the wrong side. `"right"` says that the true value is '
            "above the recorded one.",
        )
    what = {"censoring": "censored rows", "truncation": "limits of the truncation"}.get(kind, kind)
    return Mistake(f"wrong-{kind}", f"The model's {what} are not those of the question.")


def _levels(given: Model, wanted: Model) -> Model:
    """Levels are known by how often they occur, so that they may have any names."""
    if len(given.y) != len(wanted.y):
        return given
    if len(given.levels) != len(wanted.levels):
        raise Mistake(
            "wrong-levels",
            f"`{given.response}` has {len(given.levels)} levels, but the question's outcome has "
            f"{len(wanted.levels)}.",
        )
    named = sorted(given.levels) == sorted(wanted.levels)
    mine, theirs = _counts(given), _counts(wanted)
    if not np.array_equal(np.sort(mine), np.sort(theirs)):
        return given
    order = np.empty(len(mine), int)  # where each of the wanted levels is among the given ones
    order[np.lexsort([wanted.levels] * named + [theirs])] = np.lexsort(
        [given.levels] * named + [mine]
    )
    shown = f"The levels of `{given.response}` run {' < '.join(given.levels)}"
    if wanted.family in ORDINAL and np.all(np.diff(order) < 0):
        raise Mistake("reversed-levels", f"{shown}, which is backwards, and flips every sign.")
    if wanted.family in ORDINAL and np.any(np.diff(order) < 0):
        raise Mistake(
            "level-order",
            f"{shown}, which is not their order. Text is sorted alphabetically, unless you give "
            "the order with `pd.Categorical(..., categories=..., ordered=True)`.",
        )
    if wanted.family in ORDINAL:
        return given
    parent = next(iter(given.predictors)).partition("[")[0]
    if order[0] and f"{parent}[0]" not in given.predictors:
        raise Mistake(
            "wrong-reference",
            f"Each level is compared with the first, `{given.levels[0]}`, but the question has "
            "another reference. That changes what every coefficient and prior means.",
        )
    keys = {f"{parent}[{new}]": f"{parent}[{old}]" for new, old in enumerate(order)}
    predictors = {key: given.predictors[keys.get(key, key)] for key in given.predictors}
    if "counts" not in given.per_row:
        return replace(given, predictors=predictors, y=1.0 * order.argsort()[given.y.astype(int)])
    counts = given.per_row["counts"][:, order]
    return replace(given, predictors=predictors, y=counts[:, 0], per_row={"counts": counts})


def _counts(model: Model) -> np.ndarray:
    if "counts" in model.per_row:
        return model.per_row["counts"].sum(axis=0)
    return np.bincount(model.y.astype(int), minlength=len(model.levels))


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
    exact = np.sort(theirs[wanted.per_row.get("censoring", 0 * theirs) == 0])
    if len(theirs) > len(mine) == len(exact) and same(np.sort(mine), exact):
        raise Mistake(
            "censored-dropped",
            "The model leaves out the censored rows. They are the most extreme, so the rest are a "
            "biased sample. Keep them, and mark them with `censored()`.",
        )
    if len(mine) != len(theirs):
        hint = (
            "Check each step that chooses or drops rows, such as a filter or a `dropna()`, which "
            "without a `subset` looks at every column."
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
    if monotone(mine, theirs):
        raise Mistake(
            "wrong-scale",
            f"{response} is the right variable on the wrong scale. Does the question model it as "
            "it was measured, or after a transformation such as the natural log?",
        )
    if given.response == wanted.response:
        raise Mistake(
            "wrong-rows",
            f"The model has as many rows as the question, but other values of {response}. Check "
            "how the rows were chosen, and any change that you made to that column.",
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
    beside = [one.reshape(len(model.y), -1) for one in (model.trials, *model.per_row.values())]
    return np.lexsort([*np.hstack(beside).T, *rounded])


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
    per_row = {kind: values[rows] for kind, values in model.per_row.items()}
    return replace(
        model, y=model.y[rows], trials=model.trials[rows], predictors=predictors, per_row=per_row
    )
