"""Compare an answer with a target, whichever container holds it, and name the common slips."""

import itertools
import re
from collections.abc import Iterator, Sequence

import numpy as np

from bayeslabs.checks import expect
from bayeslabs.checks.findings import Mistake
from bayeslabs.checks.snapshots import Numbers

ORDINALS = ["first", "second", "third", "fourth", "fifth"]
# Tolerances from the right answer. Nearer than these, a slip may fit by chance: it is not offered
# at all, or only as a possibility.
POSSIBLE, LIKELY = 2, 5


class Inferred(Mistake):
    """One that is read from the numbers alone, and so may be a coincidence."""


def arrange(name: str, given: Numbers, target: Numbers) -> np.ndarray:
    """The answer's values in the target's shape, and in its order wherever both have labels."""
    values = expect.finite(name, given.values)
    for axis, mine in enumerate((given.labels, given.columns)):
        if axis or not target.text:
            orders = (_order(mine, theirs) for theirs in (target.labels, target.columns))
            if order := next(filter(None, orders), None):
                values = values.take(order, axis=axis)
    values, wanted = values.squeeze(), target.values.squeeze()
    if values.shape != wanted.shape and values.T.shape != wanted.shape:
        raise expect.wrong_shape(name, values.shape, wanted.shape)
    values = values if values.shape == wanted.shape else values.T
    return _by_text(name, values, given, target) if target.text else values


def _order(mine: list[str], theirs: list[str]) -> list[int] | None:
    """Where each of their labels is among mine. `C(arm)[b]` is `arm[b]` and, failing that, `b`."""
    for pattern in (r"^$", r"C\(|[()\s]", r"^.*\[|\]$"):
        own, wanted = ([re.sub(pattern, "", one) for one in labels] for labels in (mine, theirs))
        places = {label: place for place, label in enumerate(own)}
        if len(places) == len(own) and sorted(own) == sorted(wanted):
            return [places[label] for label in wanted]
    return None


def _by_text(name: str, values: np.ndarray, given: Numbers, target: Numbers) -> np.ndarray:
    """A table's rows in the target's order, known by their text and then by their numbers."""
    mine = []
    for title, column in target.text.items():
        offered = [given.text.get(title, []), *given.text.values(), given.labels]
        mine.append(next((one for one in offered if sorted(one) == sorted(column)), []))
        if not mine[-1]:
            raise Mistake(
                "wrong-labels",
                f"`{name}` should say which `{title}` each row is for, in a column or in its "
                "index. That is missing, or has other values.",
            )

    def rows(numbers: np.ndarray, text: list[list[str]]) -> tuple[np.ndarray, np.ndarray]:
        order = np.lexsort([*numbers.reshape(len(text[0]), -1).T.astype(np.float32), *text])
        return order, np.array(text).T[order]

    own, own_text = rows(values, mine)
    wanted, wanted_text = rows(target.values, list(target.text.values()))
    if not np.array_equal(own_text, wanted_text):
        raise Mistake("wrong-labels", f"The text in `{name}` is not on the rows it belongs to.")
    return values.reshape(len(own), -1)[own[np.argsort(wanted)]].reshape(values.shape)


def agree(given: np.ndarray, target: np.ndarray, tolerance: np.ndarray | float) -> bool:
    """A square table may have been written either way round."""
    views = [view for view in (given, given.T) if view.shape == target.shape]
    return any(np.all(np.abs(view - target) <= tolerance) for view in views)


def rounding(given: np.ndarray) -> np.ndarray:
    """The most that rounding can have moved each value, to two digits or two decimals at least."""
    size = np.abs(given)
    units = 10.0 ** np.arange(-12, 13).reshape(-1, *[1] * given.ndim)
    whole = np.abs(size - np.round(size / units) * units) <= 1e-7 * np.minimum(size, units)
    whole &= units <= max(size.max() / 10, 0.01) * (1 + 1e-9)
    half = np.max(units * whole, axis=0) / 2
    # One value that happens to end in a zero is as fine as the others, to three digits.
    return np.minimum(half, np.maximum(half.min(), 0.005 * size))


def is_commonplace(given: np.ndarray) -> bool:
    """Such as 0, 1 or 0.6, which many mistakes give, and which people guess."""
    values = np.ravel(given)
    return bool(
        np.isin(values.round(2), (0, 1)).all() or all(float(f"{v:.0e}") == v for v in values)
    )


def _slips(
    given: np.ndarray, target: np.ndarray, tolerance: np.ndarray | float
) -> Iterator[tuple[str, np.ndarray, str]]:
    """Each slip's code, the answer with the slip undone, and what to say."""
    yield "wrong-sign", -given, "has the wrong sign. Which is subtracted from which?"
    if np.all((target >= 0) & (target <= 1)):
        yield "percentage", given / 100, "is a percentage. Give a proportion, between 0 and 1."
        yield "complement", 1 - given, "is the probability of the opposite event."
    yield "wrong-scale", np.exp(given), "is still on the log scale. Transform it back."
    yield "wrong-scale", np.log(given), "has been exponentiated, but is wanted on the log scale."
    if target.ndim == 1 and len(target) <= 4:
        for order in itertools.permutations(given):
            yield "wrong-order", np.array(order), "has the right values in the wrong order."
    if target.size > 1 and np.isclose(target.sum(), 1):
        yield (
            "not-normalised",
            given / given.sum(),
            "has the right proportions, but probabilities must add up to one.",
        )
    if np.all(tolerance <= 0.03 * np.abs(target)):  # or one of these might fit by chance
        yield "squared", np.sqrt(given), "is the square of the answer. A variance for an sd?"
        yield "square-root", given**2, "is the square root of the answer. An sd for a variance?"
        yield "inverted-ratio", 1 / given, "is 1 over the answer. Is a ratio upside down?"
        for factor in (10, 100, 1000):
            yield "wrong-units", given / factor, f"is {factor:,} times too large. Check its units."
            yield "wrong-units", given * factor, f"is {factor:,} times too small. Check its units."


def diagnose(
    name: str,
    given: np.ndarray,
    target: np.ndarray,
    tolerance: np.ndarray | float,
    labels: Sequence[str] = (),
) -> Mistake:
    """The best that can be said of a wrong answer that is none of its exercise's known ones.

    It never says which way a value is out, or the answer could be found by bisection.
    """
    with np.errstate(all="ignore"):
        apart = np.max(np.abs(given - target) / (tolerance + 1e-300))
        for code, undone, message in _slips(given, target, tolerance) if apart > POSSIBLE else ():
            if agree(undone, target, tolerance):
                doubt = "is not right. Perhaps it " * bool(apart < LIKELY or is_commonplace(given))
                return Inferred(code, f"`{name}` {doubt}{message}")
        return Inferred("wrong-value", f"`{name}` {_pattern(given, target, tolerance, labels)}")


def uniform(given: np.ndarray, target: np.ndarray, tolerance: np.ndarray | float) -> str | None:
    """What to say if every value is out in the same way."""
    if target.size > 2 and np.ptp(target) > 4 * np.max(tolerance):
        if agree(given - np.mean(given - target), target, tolerance):
            return "has every value out by the same amount. Has a term been left out, or added?"
        # Where one value outweighs the rest, any answer with the same peak would fit.
        seen = np.sum(np.abs(target) > 4 * tolerance) > 2 and given.any()
        if seen and agree(given * np.abs(target).sum() / np.abs(given).sum(), target, tolerance):
            return "has every value out by the same factor. Check its units, and any division."
    return None


def _pattern(
    given: np.ndarray, target: np.ndarray, tolerance: np.ndarray | float, labels: Sequence[str]
) -> str:
    if target.ndim == 0:
        return (
            f"is {given:.4g}, which is not right. Check which rows and quantities went into it, "
            "their scale, and how they were summarised."
        )
    wrong = ~(np.abs(given - target) <= tolerance)
    if pattern := uniform(given, target, tolerance):
        return pattern
    if wrong.mean() > 2 / 3:
        share = "both" if wrong.size == 2 else "all" if wrong.all() else "most"
        return (
            f"has {share} of its values wrong, so look at a step that they share: the rows, the "
            "quantities that went in, or their scale."
        )
    places = np.argwhere(wrong)[:3].tolist()
    if not labels and target.ndim == 1 and len(target) <= len(ORDINALS):
        labels = [f"the {word}" for word in ORDINALS[: len(target)]]
    named = len(labels) == len(target) and target.ndim == 1
    where = ", ".join(labels[place[0]] if named else str(place) for place in places)
    return (
        f"has {wrong.sum():,} of its {wrong.size:,} values wrong: {where}"
        f"{' and others' * bool(wrong.sum() > 3)}. What sets those apart from the rest?"
    )
