"""Find the labs. `labs/lab_03_penguins.py` holds the checks of `03-penguins`."""

import hashlib
import importlib
import json
from collections import Counter
from functools import cache
from pathlib import Path

from bayeslabs.checks.exercise import Exercise, Lab
from bayeslabs.errors import UserError

LABS = Path(__file__).parent / "labs"


def lab_names() -> list[str]:
    return sorted(p.stem.removeprefix("lab_").replace("_", "-") for p in LABS.glob("lab_*.py"))


def prefix(name: str) -> str:
    """What a lab's exercise ids start with: its number, or else its initial."""
    head = name.partition("-")[0]
    return str(int(head)) if head.isdecimal() else head[0].upper()


def _module(name: str) -> Path:
    if name not in lab_names():
        raise UserError(f"There is no lab {name!r}. Choose from: {', '.join(lab_names())}.")
    return LABS / f"lab_{name.replace('-', '_')}.py"


def references_path(name: str) -> Path:
    return _module(name).with_suffix(".json")


@cache
def lab(name: str) -> Lab:
    path = _module(name)
    exercises = tuple(importlib.import_module(f"bayeslabs.checks.labs.{path.stem}").EXERCISES)
    counts = Counter(item for exercise in exercises for item in (exercise.id, *exercise.names))
    if repeated := [item for item, count in counts.items() if count > 1]:
        raise UserError(f"{path.name}: {repeated[0]} is used twice. Ids and names are unique.")
    references = references_path(name)
    stored = json.loads(references.read_bytes()) if references.exists() else {}
    for exercise in exercises:
        if not exercise.id.startswith(f"{prefix(name)}."):
            raise UserError(f"{path.name}: the id {exercise.id} must start with {prefix(name)}.")
        exercise.stored = stored
    return Lab(name, exercises)


def exercise(id: str) -> Exercise:
    return next(one for one in lab(lab_of(id)).exercises if one.id == id)


def lab_of(id: str) -> str:
    for name in lab_names():
        if prefix(name) == id.partition(".")[0] and id in (one.id for one in lab(name).exercises):
            return name
    raise UserError(
        f'There is no exercise or lab "{id}". Give the number in an exercise\'s heading, as in '
        f'check("1.2"), or for your score one of: {", ".join(lab_names())}.'
    )


def fingerprint(name: str) -> str:
    """Changes whenever this lab's checks, its references or the engine do."""
    paths = [*sorted(LABS.parent.glob("*.py")), _module(name), references_path(name)]
    return hashlib.sha256(b"\0".join(p.read_bytes() for p in paths if p.exists())).hexdigest()
