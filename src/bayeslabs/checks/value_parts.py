"""Parts of an exercise whose answer involves no Monte Carlo error."""

import copy
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from bayeslabs.checks import compare, expect, priors, structure
from bayeslabs.checks.capture import BLANK, capture
from bayeslabs.checks.exercise import Part, Wrong, finding
from bayeslabs.checks.expect import Answers
from bayeslabs.checks.findings import Finding, Mistake
from bayeslabs.checks.snapshots import Blank, Model, Numbers, Other, Record, Snapshot, Text

ROUNDING = 0.005  # relative: an answer may be rounded to three digits


class Value(Part):
    """Numbers, text, a Bambi model, or a collection of them, equal to `compute()`.

    Numbers may be off by 0.5%, unless they are whole, or by `within` if it is given. Text is
    compared without regard to case or spacing, and a list of it in any order if not `ordered`.
    """

    def __init__(
        self,
        name: str,
        compute: Callable[..., Any],
        *wrong: Wrong,
        within: float | None = None,
        ordered: bool = True,
        points: float = 1,
    ) -> None:
        self.names, self.compute, self.wrong, self.points = (name,), compute, wrong, points
        self.within, self.ordered = within, ordered

    def target(self, compute: Any) -> Snapshot:
        return compute if isinstance(compute, Snapshot) else capture(compute())

    def _require(self, name: str, given: Snapshot, target: Snapshot) -> None:
        if isinstance(target, Other):
            raise TypeError(f"The reference for {name} is {target.description}.")
        if isinstance(given, Numbers) and isinstance(target, Numbers):
            values, wanted = compare.arrange(name, given, target), target.values.squeeze()
            tolerance = ROUNDING * np.abs(wanted) if self.within is None else self.within
            if self.within is None and np.all(wanted % 1 == 0):  # a count or a year is not rounded
                tolerance = np.minimum(tolerance, 0.499)
            tolerance = tolerance + 1e-9 * np.abs(wanted).max()
            if not compare.agree(values, wanted, tolerance):
                raise compare.diagnose(name, values, wanted, tolerance)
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
        try:
            self._compare(name, given, self.target(self.compute))
        except Mistake:
            for wrong in self.wrong:
                try:
                    self._compare(name, given, self.target(wrong.compute))
                except Mistake:
                    continue
                raise wrong.mistake(name) from None
            raise

    def _compare(self, name: str, given: Snapshot, target: Snapshot) -> None:
        self._require(name, given, target)

    def judge(self, answers: Answers, stored: Any) -> list[Finding]:
        name = self.names[0]
        return [finding(name, self.points, f"`{name}` is right.", lambda: self._test(answers))]


def tried(cases: Sequence[tuple[Any, ...]], function: Any) -> Snapshot:
    """What a function returns for each tuple of arguments."""
    if not callable(function):
        return Other("is not a function")
    try:
        results = (capture(function(*case)) for case in copy.deepcopy(cases))
        return Record({str(number): result for number, result in enumerate(results, 1)})
    except (Exception, SystemExit) as error:
        if BLANK in str(getattr(error, "name", error.args)):
            return Blank()
        return Other(f"raised {type(error).__name__} when it was tried on new input")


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
        self.cases = cases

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
        for case, result in target.items.items():
            self._require(f"{name}(test case {case})", given.items[case], result)
