"""What a checks file can ask about the lab that it is being loaded for."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any

from bayeslabs.checks.montecarlo import Reference


@dataclass
class Solved:
    """A solution's models, each named by an expression in its variables."""

    model: Callable[[str], Any]
    values: Mapping[str, Any]  # of whatever varies between students
    asked: dict[str, Reference] = field(default_factory=dict)

    def __call__(self, expression: str) -> Reference:
        return self.asked.setdefault(expression, Reference(lambda: self.model(expression)))

    @contextmanager
    def current(self) -> Iterator[None]:
        token = _current.set(self)
        try:
            yield
        finally:
            _current.reset(token)


_current: ContextVar[Solved] = ContextVar("solved")


def solved(expression: str) -> Reference:
    """The solution's model of this name. Call it at the top level of a checks file."""
    return _current.get()(expression)


def version() -> Mapping[str, Any]:
    """The student's value of each name that varies. Call it at the top level of a checks file."""
    return _current.get().values
