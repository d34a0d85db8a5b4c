"""The key under which a run's outcome is kept, to spare running it again."""

import sys
from collections.abc import Sequence
from functools import cache
from importlib import metadata
from pathlib import Path

from bayeslabs.checks import registry
from bayeslabs.grading.assignment import Assignment
from bayeslabs.grading.record.entries import digest
from bayeslabs.grading.run.protocol import Cell
from bayeslabs.paths import COURSE

LIBRARIES = ["arviz", "bambi", "numba", "numpy", "nutpie", "pandas", "pymc", "pytensor", "scipy"]


@cache
def libraries() -> str:
    return digest(sys.version, [metadata.version(name) for name in LIBRARIES])


@cache
def _ground(lab: str) -> str:
    here = Path(__file__).parent
    sources = [
        here / "score.py",
        *sorted(here.glob("run/*.py")),
        *sorted(COURSE.glob("data/*.csv")),
    ]
    return digest(registry.fingerprint(lab), libraries(), [path.read_bytes() for path in sources])


def key(lab: Assignment, cells: Sequence[Cell]) -> str:
    """Changes with whatever a score depends on: the code, checks, data, runner and libraries."""
    return digest(_ground(lab.name), cells)
