"""What a notebook's text says: which lab it answers, and which of its exercises were tried."""

import re
from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache

from bayeslabs.grading.assignment import Assignment, Assignments
from bayeslabs.grading.run import protocol
from bayeslabs.notebooks import versions
from bayeslabs.notebooks.submitted import Cell

CODE_CHARACTERS = 10_000  # of an exercise, that are compared with others' code

CHECK = re.compile(r"""\bcheck\(\s*["']?([\w.-]{1,80}\.\w{1,20})["']?\s*[,)]""")
EXERCISE = re.compile(r"^#+ +Exercise ([\w.-]+: .*)", re.MULTILINE)
SCORE = re.compile(r"(?:Exercise|Your score so far in) ([^:\n]{1,80}): (\d{1,4}(?:\.\d+)?) of \d")
DEFINED = re.compile(r"^[ \t]{0,40}(?:def (\w+)|([\w, ]{1,200})=(?!=))", re.MULTILINE)


def _defined(code: str) -> list[str]:
    return re.findall(r"\w+", " ".join(map("".join, DEFINED.findall(code))))


def _clues(cells: Sequence[Cell]) -> set[str]:
    """The exercises that a notebook checks, and the headings of those that it sets."""
    text = "\n".join(cell.source for cell in cells)
    return {*CHECK.findall(text), *(title.strip() for title in EXERCISE.findall(text))}


@lru_cache(maxsize=256)
def _template_clues(lab: Assignment) -> set[str]:
    return _clues(lab.template)


def recognise(cells: Sequence[Cell], course: Assignments) -> Assignment | None:
    """The lab with most of its headings and checks here or, failing that, of its variables."""
    labs = list(course.values())
    clues = _clues(cells)
    shared = [len(clues & _template_clues(lab)) for lab in labs]
    if not any(shared):
        defined = {name for cell in cells if cell.code for name in _defined(cell.source)}
        answered = [[defined.issuperset(names) for names in lab.names.values()] for lab in labs]
        shared = [sum(own) if sum(own) >= 2 else 0 for own in answered]
    best = max(shared, default=0)
    return labs[shared.index(best)] if best and shared.count(best) == 1 else None


def version(cells: Sequence[Cell], lab: Assignment) -> Assignment:
    """The version of the lab that the notebook holds, as far as the lab offers its values."""
    values = {}
    for name, options in lab.choices.items():
        found = (versions.literals(c.source) for c in cells if c.code and name in c.source)
        held = [own[name] for own in found if name in own and _offered(own[name], options)]
        values[name] = held[0] if held else lab.solution.values[name]
    return lab if values == lab.solution.values else lab.varied(values)


def _offered(value: object, options: Sequence[object]) -> bool:
    return (isinstance(value, int) or not isinstance(options, range)) and value in options


def untouched(cells: Sequence[Cell], lab: Assignment) -> bool:
    return all(line.strip() in lab.given for cell in cells for line in cell.source.splitlines())


def own_code(cells: Sequence[protocol.Cell], lab: Assignment) -> dict[str, str]:
    """For each exercise, the cells that the template did not give, less the lines that it did.

    A cell belongs with an answer that it defines, or else with the heading above it.
    """
    owners = {name: exercise for exercise, names in lab.names.items() for name in names}
    own: dict[str, list[str]] = defaultdict(list)
    exercise = ""
    for cell in cells:
        exercise = cell.opens or exercise
        lines = [line for line in cell.source.splitlines() if line.strip() not in lab.given]
        answered = filter(None, map(owners.get, _defined(cell.source)))
        if lines and (place := next(answered, exercise)):
            own[place] += lines
    return {exercise: "\n".join(lines)[:CODE_CHARACTERS] for exercise, lines in own.items()}


def quoted(cells: Sequence[Cell], lab: Assignment) -> list[str]:
    """Its lines that only the solution's explanations and rubrics have."""
    lines = (line.strip() for cell in cells if not cell.code for line in cell.source.splitlines())
    return [line for line in lines if line in lab.private and line not in lab.given][:20]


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
