"""Parts of an exercise whose answer involves no Monte Carlo error."""

from __future__ import annotations

import copy
import reprlib
import traceback
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache, cached_property
from typing import Any

import numpy as np

from bayeslabs.checks import compare, expect, priors, structure
from bayeslabs.checks.capture import BLANK, capture
from bayeslabs.checks.exercise import Part, Wrong, finding
from bayeslabs.checks.expect import Answers
from bayeslabs.checks.findings import CARRIED, Finding, Mistake
from bayeslabs.checks.snapshots import Blank, Model, Numbers, Other, Record, Snapshot, Text

WRONG_VALUE = "wrong-value"
ROUNDING = 0.005  # relative: an answer may be rounded to three digits


class Value(Part):
    """Numbers, text, a Bambi model, or a collection of them, equal to `compute()`.

    Numbers may be off by 0.5%, unless they are whole, or by `within` if it is given. Text is
    compared without regard to case or spacing, and a list of it in any order if not `ordered`. A
    table may be either way round, unless it is `oriented`.

    It earns nothing without the fits that it `needs`. `after` is an earlier part, and how this
    answer follows from that one's numbers: a mistake there is then not charged again here.
    """

    def __init__(
        self,
        name: str,
        compute: Callable[..., Any],
        *wrong: Wrong,
        within: float | None = None,
        ordered: bool = True,
        oriented: bool = False,
        needs: Sequence[Part] = (),
        after: tuple[Value, Callable[[np.ndarray], Any]] | None = None,
        points: float = 1,
    ) -> None:
        self.names, self.compute, self.wrong, self.points = (name,), compute, wrong, points
        self.within, self.ordered, self.needs, self.after = within, ordered, needs, after
        self.oriented = oriented
        self.uses = after[0].names if after else ()

    def target(self, compute: Any) -> Snapshot:
        return compute if isinstance(compute, Snapshot) else capture(compute())

    def _tolerance(self, wanted: np.ndarray) -> np.ndarray:
        tolerance = ROUNDING * np.abs(wanted) if self.within is None else self.within
        if self.within is None and np.all(wanted == wanted.round()):  # a count is not rounded
            tolerance = np.minimum(tolerance, 0.499)
        return np.asarray(tolerance + 1e-9 * np.abs(wanted).max())

    def _require(self, name: str, given: Snapshot, target: Snapshot) -> None:
        if isinstance(target, Other):
            raise TypeError(f"The reference for {name} is {target.description}.")
        if isinstance(given, Numbers) and isinstance(target, Numbers):
            values, wanted = compare.arrange(name, given, target), target.values.squeeze()
            if not compare.agree(values, wanted, tolerance := self._tolerance(wanted)):
                raise compare.diagnose(name, values, wanted, tolerance, target.labels)
            turned = given.values.squeeze().shape != wanted.shape
            if self.oriented and (turned or np.any(np.abs(values - wanted) > tolerance)):
                raise Mistake("transposed", f"`{name}` has its rows and columns swapped.")
        elif isinstance(given, Text) and isinstance(target, Text):
            if self._words(given) != self._words(target):
                raise Mistake("wrong-value", f"`{name}` is not right. Look at your results again.")
        elif isinstance(given, Model) and isinstance(target, Model):
            try:
                priors.require_same(structure.match(given, target))
            except Mistake as mistake:
                raise Mistake(mistake.code, f"`{name}`: {mistake.message}") from None
        elif isinstance(given, Record) and isinstance(target, Record):
            if given.items.keys() != target.items.keys():
                raise Mistake("wrong-shape", f"`{name}` should hold {', '.join(target.items)}.")
            for key, item in target.items.items():
                self._require(f"{name}[{key}]", given.items[key], item)
        else:
            raise expect.wrong_type(name, given, type(target))

    def _words(self, text: Text) -> list[str]:
        words = ["".join(value.split()).casefold() for value in text.values]
        return words if self.ordered else sorted(words)

    def _test(self, answers: Answers) -> None:
        name = self.names[0]
        given = expect.present(answers, name)
        self.require_fits(answers)
        try:
            self._compare(name, given, self.target(self.compute))
        except Mistake:
            if source := self._inherits(answers):
                raise Mistake(
                    CARRIED,
                    f"`{name}` is calculated correctly from your `{source}`, but that is not yet "
                    "right. Mend it, then run this again.",
                    credit=1,
                ) from None
            for wrong in self.wrong:
                try:
                    self._compare(name, given, self.target(wrong.compute))
                except Mistake:
                    continue
                raise wrong.mistake(name) from None
            raise

    def shows(self, stored: Any) -> list[tuple[str, bool]]:
        def differs(wrong: Wrong) -> bool:
            with suppress(Mistake):
                self._compare("", self.target(wrong.compute), self.target(self.compute))
                return False
            return True

        return [(wrong.code, differs(wrong)) for wrong in self.wrong]

    def _inherits(self, answers: Answers) -> str | None:
        """The earlier answer from which this one rightly follows, if there is one."""
        if not self.after:
            return None
        earlier, follow = self.after
        name, source, shape = self.names[0], earlier.names[0], earlier.target(earlier.compute)
        assert isinstance(shape, Numbers)
        with suppress(Mistake, IndexError), np.errstate(all="ignore"):
            values = compare.arrange(source, expect.of_kind(answers, source, Numbers), shape)
            # From a constant or a single spike, the answer would follow with no work.
            if len(np.unique(values)) > max(2, values.size / 10):
                self._compare(name, answers[name], capture(follow(values)))
                return source
        return None

    def _compare(self, name: str, given: Snapshot, target: Snapshot) -> None:
        self._require(name, given, target)

    def judge(self, answers: Answers, stored: Any) -> list[Finding]:
        name = self.names[0]
        return [finding(name, self.points, f"`{name}` is right.", lambda: self._test(answers))]


def tried(cases: Sequence[tuple[Any, ...]], function: Any) -> Snapshot:
    """What a function returns for each tuple of arguments."""
    if not callable(function):
        return Other("is not a function")
    results = {}
    for number, case in enumerate(cases, 1):
        try:
            results[str(number)] = capture(function(*copy.deepcopy(case)))
        except (Exception, SystemExit) as error:
            if BLANK in str(getattr(error, "name", error.args)):
                return Blank()
            return Other(f"fails when it is given {_shown(case)}{_failure(error, function)}")
    return Record(results)


def _shown(case: tuple[Any, ...]) -> str:
    def one(value: Any) -> str:
        if np.prod(getattr(value, "shape", ())) > 9 or hasattr(value, "iloc"):
            return f"<{type(value).__name__} of shape {value.shape}>"
        return reprlib.repr(value.tolist() if hasattr(value, "tolist") else value)

    return f"({', '.join(map(one, case))})"


def _failure(error: BaseException, function: Any) -> str:
    """The error, and the last line of the student's own cell that led to it."""
    file = getattr(getattr(function, "__code__", None), "co_filename", None)
    frames = [one for one in traceback.extract_tb(error.__traceback__) if one.filename == file]
    line = f", at line {frames[-1].lineno} of its cell" if frames else ""
    said = traceback.format_exception_only(error)[0].strip().splitlines()[0]
    return f"{line}: {said[:200].rstrip('.')}"


class Function(Value):
    """A function that returns what `compute` does for each of `cases()`, a tuple of arguments."""

    def __init__(
        self,
        name: str,
        compute: Callable[..., Any],
        *wrong: Wrong,
        cases: Callable[[], Sequence[tuple[Any, ...]]],
        **options: Any,
    ) -> None:
        super().__init__(name, compute, *wrong, **options)
        self.cases = cache(cases)

    @cached_property
    def _shown(self) -> list[str]:
        return [_shown(case) for case in self.cases()]

    def observe(self, value: Any) -> Snapshot:
        return tried(self.cases(), value)

    def target(self, compute: Any) -> Snapshot:
        return compute if isinstance(compute, Record) else self.observe(compute)

    def _compare(self, name: str, given: Snapshot, target: Snapshot) -> None:
        if not isinstance(target, Record):
            raise TypeError(f"The reference for {name} failed: {target}.")
        if not isinstance(given, Record) or given.items.keys() != target.items.keys():
            problem = given.description if isinstance(given, Other) else "is not a function"
            raise Mistake(
                "function-fails",
                f"`{name}` {problem}. It must work for any input that the question allows.",
            )
        failed: dict[str, Mistake] = {}
        for case, (number, result) in zip(self._shown, target.items.items(), strict=True):
            try:
                self._require(f"{name}{case}", given.items[number], result)
            except Mistake as mistake:
                failed[case] = mistake
        if failed:
            raise self._diagnose(name, failed, given, target)

    def _diagnose(
        self, name: str, failed: dict[str, Mistake], given: Record, target: Record
    ) -> Mistake:
        """A slip that fits one input may be chance, so it is named only if it fits most of them."""
        (case, first), count = next(iter(failed.items())), len(self._shown)
        fits = sum(one.code == first.code for one in failed.values())
        if not isinstance(first, compare.Inferred) or (
            first.code != WRONG_VALUE and fits > count / 2
        ):
            return first
        if len(failed) < count:
            return Mistake(
                WRONG_VALUE,
                f"`{name}` is right for {count - len(failed)} of the {count} inputs that were "
                f"tried, but not for `{name}{case}`. Which case does your code treat wrongly?",
            )
        mine, theirs = _pooled(given), _pooled(target)
        comparable = mine.size == theirs.size > 0
        if comparable and (pattern := compare.uniform(mine, theirs, self._tolerance(theirs))):
            return Mistake(WRONG_VALUE, f"`{name}` {pattern}")
        if first.code == WRONG_VALUE and theirs.size != count:
            return first  # which says which of its values are out
        return Mistake(
            WRONG_VALUE,
            f"`{name}{case}` is not right. Work that input by hand from the question, and print "
            "each step of your function beside it.",
        )


def _pooled(results: Record) -> np.ndarray:
    numbers = (one.values.ravel() for one in results.items.values() if isinstance(one, Numbers))
    return np.concatenate([[], *numbers])
