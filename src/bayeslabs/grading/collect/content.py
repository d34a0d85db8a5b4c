"""What a notebook's text says: which lab it answers, and which of its exercises were tried."""

import re
from collections import defaultdict
from collections.abc import Sequence
from functools import cache

from bayeslabs.grading.assignment import Assignment, assignments
from bayeslabs.grading.collect.notebook import Cell
from bayeslabs.grading.run import protocol

CHECK = re.compile(r"""\bcheck\(\s*["']?(\w{1,3}\.\d{1,2})["']?\s*\)""")
EXERCISE = re.compile(r"^#+ +Exercise (\w+\.\d+: .*)", re.MULTILINE)
SCORE = re.compile(r"(?:Exercise|Your score so far in) (\S{1,80}): (\d{1,4}(?:\.\d+)?) of \d")
ASSIGNED = re.compile(r"^[ \t]{0,40}([\w, ]{1,200})=(?!=)", re.MULTILINE)


def _clues(cells: Sequence[Cell]) -> set[str]:
    """The exercises that a notebook checks, and the headings of those that it sets."""
    text = "\n".join(cell.source for cell in cells)
    return {*CHECK.findall(text), *(title.strip() for title in EXERCISE.findall(text))}


@cache
def _template_clues(lab: Assignment) -> set[str]:
    return _clues(lab.template)


def recognise(cells: Sequence[Cell]) -> Assignment | None:
    """The lab with most of its headings and checks here or, failing that, of its variables."""
    labs = list(assignments().values())
    clues = _clues(cells)
    shared = [len(clues & _template_clues(lab)) for lab in labs]
    if not any(shared):
        code = "\n".join(cell.source for cell in cells if cell.code)
        defined = set(re.findall(r"\w+", " ".join(ASSIGNED.findall(code))))
        answered = [[defined.issuperset(names) for names in lab.names.values()] for lab in labs]
        shared = [sum(own) if sum(own) >= 2 else 0 for own in answered]
    best = max(shared, default=0)
    return labs[shared.index(best)] if best and shared.count(best) == 1 else None


def untouched(cells: Sequence[Cell], lab: Assignment) -> bool:
    def words(notebook: Sequence[Cell]) -> list[str]:
        return [word for cell in notebook for word in cell.source.split()]

    return words(cells) == words(lab.template)


def tried(cells: Sequence[protocol.Cell], lab: Assignment) -> list[str]:
    """The exercises under whose headings there is code that the template did not give."""
    given = {line.strip() for cell in lab.template for line in cell.source.splitlines()} | {""}
    own, exercise = [], ""
    for cell in cells:
        exercise = cell.opens or exercise
        if exercise and not given.issuperset(map(str.strip, cell.source.splitlines())):
            own.append(exercise)
    return list(dict.fromkeys(own))


def mentions(cells: Sequence[protocol.Cell], lab: Assignment) -> dict[str, list[int]]:
    """For each exercise, the cells that name its variables."""
    found = defaultdict(list)
    for cell in cells:
        words = set(re.findall(r"\w+", cell.source))
        for exercise, names in lab.names.items():
            if words.intersection(names):
                found[exercise].append(cell.number)
    return dict(found)


def shown_scores(cells: Sequence[Cell]) -> dict[str, float]:
    """What the student saw last for each exercise and for the lab. It is never a mark."""
    return {what: float(score) for cell in cells for what, score in SCORE.findall(cell.printed)}
