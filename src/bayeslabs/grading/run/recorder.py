"""Send the grader each state that an exercise's variables pass through.

A lab's checks hold its answers, so they stay out of the student's process. It gets a `Plan` of each
exercise instead, which is enough for the engine to take the same snapshots.
"""

import hashlib
import pickle
from collections.abc import Callable, Iterable, Mapping
from contextlib import AbstractContextManager
from functools import partial
from typing import Any

from bayeslabs.checks.exercise import Custom, Exercise, Part
from bayeslabs.checks.progress import Moment, Progress
from bayeslabs.checks.snapshots import encode
from bayeslabs.checks.value_parts import Function
from bayeslabs.grading.run.protocol import Plan, State


def plan(exercise: Exercise) -> Plan:
    functions = [part for part in exercise.parts if isinstance(part, Function)]
    cases = {part.names[0]: pickle.dumps(part.cases()) for part in functions}
    uses = sorted({name for part in exercise.parts for name in part.uses})
    return Plan(exercise.id, [name for name in exercise.names if name not in cases], uses, cases)


def _stand_in(plan: Plan) -> Exercise:
    """An exercise that can capture but not judge. The pickles are the grader's own."""
    parts: list[Part] = [Custom(*plan.names, test=id, praise="", uses=tuple(plan.uses))]
    parts += [Function(n, id, cases=partial(pickle.loads, c)) for n, c in plan.cases.items()]
    return Exercise(plan.exercise, *parts)


class Recorder:
    def __init__(
        self,
        plans: Iterable[Plan],
        namespace: Mapping[str, Any],
        send: Callable[[State], None],
        calling: Callable[[str], AbstractContextManager[None]],
    ) -> None:
        """Snapshots that call a student's function are taken within `calling(exercise)`."""
        self.namespace, self.send, self.calling = namespace, send, calling
        self.exercises = {plan.exercise: _stand_in(plan) for plan in plans}
        self.progress = Progress({id: one.names for id, one in self.exercises.items()})
        self.last: dict[str, bytes] = {}

    def record(self, names: Iterable[str] | None = None) -> None:
        """Record the exercises that own any of these variables, or else all of them."""
        wanted = None if names is None else set(names)
        for exercise in self.exercises.values():
            if wanted is None or wanted.intersection(exercise.names):
                self._record(exercise, self.progress.moment(exercise.id))

    def check(self, what: object = None) -> None:
        """Stands in for `bayeslabs.check`: it notes the answer, and leaves the judging to us."""
        if exercise := self.exercises.get(str(what).strip().upper()):
            self._record(exercise, Moment.CHECKED)
            self.progress.turn_to(exercise.id)

    def _record(self, exercise: Exercise, moment: Moment) -> None:
        if len(exercise.parts) > 1:
            with self.calling(exercise.id):
                content = encode(exercise.capture(self.namespace))
        else:
            content = encode(exercise.capture(self.namespace))
        digest = hashlib.blake2b(content).digest()
        if moment is Moment.CHECKED or digest != self.last.get(exercise.id):
            self.last[exercise.id] = digest
            self.send(State(exercise.id, content, moment))
