"""The key under which a run's outcome is kept, to spare running it again."""

import sys
from collections.abc import Sequence
from functools import cache, lru_cache
from importlib import metadata
from pathlib import PurePosixPath

from bayeslabs.checks import references
from bayeslabs.course import PACKAGE
from bayeslabs.grading.assignment import Assignment
from bayeslabs.grading.record.entries import digest
from bayeslabs.grading.run.protocol import Cell

LIBRARIES = ["arviz", "bambi", "numba", "numpy", "nutpie", "pandas", "pymc", "pytensor", "scipy"]
ENGINE = ["checks/*.py", "grading/run/*.py", "grading/score.py", "notebooks/shell.py"]
ENGINE += ["notebooks/statements.py"]


@cache
def libraries() -> str:
    return digest(sys.version, [metadata.version(name) for name in LIBRARIES])


@cache
def _engine() -> str:
    return digest([path.read_bytes() for part in ENGINE for path in sorted(PACKAGE.glob(part))])


@lru_cache(maxsize=1024)
def _ground(lab: Assignment) -> tuple[str, dict[str, str]]:
    seal = references.read(lab.course.references(lab.name, lab.version)).seal
    return seal, {PurePosixPath(n).stem: references.file_digest(p) for n, p in lab.files.items()}


def key(lab: Assignment, cells: Sequence[Cell]) -> str:
    """Changes with whatever a score depends on: the code, the files that it names, the checks,
    the runner and the libraries."""
    seal, files = _ground(lab)
    code = "\n".join(cell.source for cell in cells)
    named = {stem: held for stem, held in files.items() if stem in code}
    return digest(_engine(), libraries(), seal, named, cells)
