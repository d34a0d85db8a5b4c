"""Exercises, the parts that they are made of, and labs."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from bayeslabs.checks.capture import BLANK, capture
from bayeslabs.checks.expect import Answers, fitted
from bayeslabs.checks.findings import CORRECT, Finding, Mistake, Result
from bayeslabs.checks.snapshots import Blank, Other, Snapshot


@dataclass(frozen=True)
class Wrong:
    """A plausible wrong answer, computed as the right one is, and what to tell the student."""

    code: str
    compute: Callable[..., Any]
    message: str
    credit: float = 0.0

    def mistake(self, name: str) -> Mistake:
        return Mistake(self.code, f"`{name}`: {self.message}", self.credit)


@dataclass(frozen=True)
class Known:
    """A plausible wrong answer for `name`: what the solution gives after these edits."""

    name: str
    code: str
    edit: Mapping[str, str]
    message: str
    credit: float = 0.0


def finding(name: str, points: float, praise: str, test: Callable[[], object]) -> Finding:
    """Full points, unless `test` raises a `Mistake`."""
    try:
        test()
    except Mistake as mistake:
        return Finding(name, mistake.code, mistake.message, mistake.credit * points, points)
    return Finding(name, CORRECT, praise, points, points)


class Part(ABC):
    """One thing that an exercise asks for."""

    names: tuple[str, ...]  # what the student must define
    uses: tuple[str, ...] = ()  # names from other parts that help to judge this one
    points: float
    withheld: float = 0  # its points, if it is not judged here

    def observe(self, value: Any) -> Snapshot:
        """Turn the student's object into what `judge` gets. This runs in the student's process."""
        return capture(value)

    def reference(self) -> Any:
        """What to store for `judge`, as JSON, if that is too slow to compute in a check."""
        return None

    @abstractmethod
    def judge(self, answers: Answers, stored: Any) -> list[Finding]: ...


class Custom(Part):
    """For open problems: `test(answers)` raises a `Mistake` unless the answer is acceptable.

    `observe(value)` first turns an object that has no snapshot into numbers or text. The answer
    earns nothing without the fits that it `needs`.
    """

    def __init__(
        self,
        *names: str,
        test: Callable[[Answers], object],
        praise: str,
        uses: tuple[str, ...] = (),
        needs: tuple[str, ...] = (),
        observe: Callable[[Any], Any] | None = None,
        points: float = 1,
    ) -> None:
        if observe:
            vars(self)["observe"] = observe
        self.names, self.uses, self.points = names, uses + needs, points
        self.test, self.praise, self.needs = test, praise, needs

    def judge(self, answers: Answers, stored: Any) -> list[Finding]:
        name = (self.names + self.uses)[0]

        def test() -> None:
            if name in answers:
                fitted(answers, name, self.needs)
            self.test(answers)

        return [finding(name, self.points, self.praise, test)]


class Exercise:
    def __init__(self, id: str, *parts: Part) -> None:
        self.id, self.parts = id, parts
        self.points = sum(part.points + part.withheld for part in parts)
        self.names = tuple(name for part in parts for name in part.names)
        self.stored: Mapping[str, Any] = {}  # the lab's references, by a part's first name

    def capture(self, namespace: Mapping[str, Any]) -> dict[str, Snapshot]:
        """Snapshots of this exercise's answers among a notebook's variables."""
        answers = {
            name: capture(namespace[name])
            for name in {name for part in self.parts for name in part.uses} - set(self.names)
            if name in namespace
        }
        for part in self.parts:
            for name in part.names:
                if name in namespace:
                    answers[name] = _observed(part, namespace[name])
                elif _left_blank(name, namespace.get("In")):
                    answers[name] = Blank()
        return answers

    def judge(self, answers: Answers) -> Result:
        findings = []
        for part in self.parts:
            findings += part.judge(answers, self.stored.get(part.names[0]) if part.names else None)
        return Result(self.id, findings, withheld=sum(part.withheld for part in self.parts))


def _observed(part: Part, value: Any) -> Snapshot:
    try:
        return capture(part.observe(value))
    except Exception:  # an author's function has met an object that they did not foresee
        return Other(f"an object of type {type(value).__name__} that could not be read")


def _left_blank(name: str, history: Any) -> bool:
    """Did the last cell that assigned `name` hold a blank? IPython keeps the cells in `In`."""
    assigns = re.compile(rf"^[^#=\n(]*\b{name}\b[^#=\n(]*=|def {name}\b", re.MULTILINE)
    cells = history if isinstance(history, list) else []
    last = next((cell for cell in reversed(cells) if assigns.search(str(cell))), "")
    return any(BLANK in line.partition("#")[0] for line in str(last).splitlines())


@dataclass(frozen=True)
class Lab:
    name: str
    exercises: tuple[Exercise, ...]

    @property
    def points(self) -> float:
        return sum(exercise.points for exercise in self.exercises)
