"""Parts that are judged from data alone: ordinary answers, and every answer in a release."""

import pickle
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from bayeslabs.checks import expect, snapshots
from bayeslabs.checks.capture import IRREGULAR
from bayeslabs.checks.exercise import Part, Wrong
from bayeslabs.checks.expect import Answers
from bayeslabs.checks.findings import PRESENT, Finding, Mistake
from bayeslabs.checks.model_parts import Fit, LaterFit, Model, Samples
from bayeslabs.checks.montecarlo import Reference
from bayeslabs.checks.posterior_parts import Draws, Estimate, Interval
from bayeslabs.checks.references import Key, Kind, Told
from bayeslabs.checks.snapshots import Numbers, Snapshot, pack, unpack
from bayeslabs.checks.value_parts import Function, Value

FUNCTION, MODEL = "function", "Model"
ESTIMATES: dict[Any, type[Estimate]] = {"estimate": Estimate, "interval": Interval, "draws": Draws}


class Present(Part):
    """Says only whether an answer is there, and of the right kind."""

    def __init__(self, kinds: Mapping[str, Kind], withheld: float) -> None:
        self.kinds, self.names, self.points, self.withheld = kinds, tuple(kinds), 0, withheld

    def _test(self, answers: Answers, name: str, kind: Kind) -> None:
        given = expect.present(answers, name)
        if kind.name == FUNCTION and kind_of(given).name != FUNCTION:
            raise Mistake("wrong-type", f"`{name}` should be a function.")
        if kind.name == MODEL and kind_of(given).name != MODEL:
            raise expect.wrong_type(name, given, snapshots.Joint)
        if kind.name != MODEL and (wanted := getattr(snapshots, kind.name, None)) in expect.KINDS:
            expect.of_kind(answers, name, wanted)
        if isinstance(given, Numbers) and kind.single != (
            expect.finite(name, given.values).size == 1
        ):
            wanted = "one number" if kind.single else "more than one number"
            raise Mistake("wrong-shape", f"`{name}` should hold {wanted}.")

    def judge(self, answers: Answers, stored: Any) -> list[Finding]:
        findings = []
        for name, kind in self.kinds.items():
            code, said = PRESENT, f"`{name}` is there. Whether it is right is not shown."
            try:
                self._test(answers, name, kind)
            except Mistake as mistake:
                code, said = mistake.code, mistake.message
            findings.append(Finding(name, code, said, 0, 0))
        return findings


def kind_of(snapshot: Snapshot) -> Kind:
    if isinstance(snapshot, snapshots.Other) and snapshot.description.startswith("a function"):
        return Kind(FUNCTION)
    if isinstance(snapshot, snapshots.Other) and snapshot.description.startswith(IRREGULAR):
        return Kind(MODEL)
    return Kind(
        type(snapshot).__name__, isinstance(snapshot, Numbers) and snapshot.values.size == 1
    )


def cases(expression: str, load: Callable[[str], pd.DataFrame]) -> list[tuple[Any, ...]]:
    """The arguments that an author has given for a function, each as a tuple."""
    listed = eval(expression, {"np": np, "pd": pd, "load": load})
    return [case if isinstance(case, tuple) else (case,) for case in listed]


def part(
    key: Key,
    solved: Callable[[str], Reference],
    earlier: Sequence[Part],
    load: Callable[[str], pd.DataFrame],
) -> Part:
    name, options = key.names[0], dict(key.options)
    targets: list[Any] = [unpack(target) for target in key.targets] or [None] * (1 + len(key.wrong))
    wrong = [
        Wrong(w.code, t, w.message, w.credit) for w, t in zip(key.wrong, targets[1:], strict=True)
    ]
    if key.kind == "kind":
        return Present({n: Kind(*kind) for n, kind in options.items()}, key.points)
    if key.kind == "model":
        if len(key.names) == 1:
            return Model(name, solved(name), points=key.points, **options)
        return Fit(name, key.names[1], solved(name), points=key.points, **options)
    if key.kind == "fit":
        return LaterFit(key.uses[0], name, solved(key.uses[0]), points=key.points)
    if key.kind == "samples":
        return Samples(name, None, options["variables"], *wrong, points=key.points)
    needs = [one for one in earlier if {*one.names} & {*key.uses}]
    if key.kind == "value":
        return Value(name, targets[0], *wrong, needs=needs, points=key.points, **options)
    if key.kind == FUNCTION:
        given = (
            partial(pickle.loads, key.cases)
            if key.cases
            else partial(cases, options.pop("cases"), load)
        )
        return Function(name, targets[0], *wrong, cases=given, points=key.points, **options)
    fit = next((one for one in needs if isinstance(one, Fit)), None)
    estimate = ESTIMATES[key.kind].stored(name, needs, fit, wrong, key.points)
    if isinstance(estimate, Draws):
        estimate.least = options.get("least", estimate.least)
    return estimate


def key(one: Part, stored: Any) -> Key | None:
    """A part from a checks file, less its code. None if it cannot be judged without it."""
    names, exactly = list(one.names), type(one)
    needs = [fit.names[-1] for fit in one.needs]
    if isinstance(one, Model) and exactly in (Model, Fit) and not one.own_priors:
        options: dict[str, Any] = {"library": one.library} if one.library else {}
        return Key("model", names, one.points, stored=stored, options=options)
    if isinstance(one, Samples) and exactly is Samples:
        options = {"variables": dict(one.variables)}
        return Key("samples", names, one.points, [], stored, [], _told(one.wrong.values()), options)
    if isinstance(one, Value) and exactly in (Value, Function):
        targets = [pack(one.target(c)) for c in (one.compute, *(w.compute for w in one.wrong))]
        options = {"within": one.within, "ordered": one.ordered, "oriented": one.oriented}
        found = Key("value", names, one.points, needs, None, targets, _told(one.wrong), options)
        if isinstance(one, Function):
            found.kind, found.cases = "function", pickle.dumps(one.cases())
        return found
    for kind, estimate in ESTIMATES.items():
        if isinstance(one, Estimate) and exactly is estimate and stored:
            return Key(kind, names, one.points, needs, stored, [], _told(one.wrong))
    return None


def withheld(names: Sequence[str], points: float, kinds: Mapping[str, Kind]) -> Key:
    options = {name: [kinds[name].name, kinds[name].single] for name in names}
    return Key("kind", list(names), points, options=options)


def _told(wrong: Any) -> list[Told]:
    return [Told(one.code, one.message, one.credit) for one in wrong]
