"""Find work that is nearly the solution's, or another student's. Only a person can say why.

Code is compared an exercise at a time, without its comments or the names of its variables.
A match counts for as much as it is unlikely, so short code and common code count for little.
"""

import builtins
import keyword
import re
from collections.abc import Iterator, Sequence, Set
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from bayeslabs.grading.assignment import Assignment
from bayeslabs.grading.marks import written
from bayeslabs.grading.record.entries import Attempt, Copy

TOKEN = re.compile(r"""#[^\n]*|"[^"\n]*"|'[^'\n]*'|\d[\w.]*|\.\d+|\.?\w+(?:=(?!=))?|\S""")
FIXED = {*keyword.kwlist, *dir(builtins)}
RUN = 7  # tokens in a row
# The shares of the shorter and of the longer piece of code that make them alike, and very alike.
ALIKE = [(0.75, 0.6), (0.95, 0.85)]
REWRITTEN = 0.05  # the chance that someone who copies does one exercise another way
RUNS_A_NAT = 25  # how many more shared runs make a coincidence e times rarer
SHORT = 10  # runs of tokens, which anyone might share
LONG_ODDS = 3  # the log of how much rarer than once in a class a coincidence must be
SOLUTION_ODDS = 8  # likewise for the solution, which honest work tends towards
LINES = 10  # of the solution, to the letter
PHRASES = 14  # pairs of words that two written answers must share
SAME_WORDS = 0.7  # of the shorter answer's pairs
PARTNERS = 3  # named for each notebook

type Runs = Set[tuple[str, ...]]


def _runs(tokens: Sequence[str], length: int) -> set[tuple[str, ...]]:
    return set(zip(*(tokens[start:] for start in range(length)), strict=False))


def code_runs(code: str) -> set[tuple[str, ...]]:
    tokens, depth = [], 0
    for token in TOKEN.findall(re.sub(r" +=(?!=)", "=", code)):
        depth = max(0, depth + (token in "([{") - (token in ")]}"))
        if token[0] in "\"'":
            tokens.append("".join(token[1:-1].split()))
        elif token.endswith("=") and len(token) > 1 and not depth:
            tokens += ["name", "="]
        elif token.isidentifier() and token not in FIXED:
            tokens.append("name")
        elif token[0] != "#" and token != ",":
            tokens.append(token)
    return _runs(tokens, RUN)


def phrases(text: str) -> set[tuple[str, ...]]:
    return _runs(re.findall(r"\w+", text.casefold()), 2)


def _shared(sets: Sequence[Runs]) -> tuple[np.ndarray, np.ndarray]:
    """How many members each two sets have in common, and each one's size."""
    columns: dict[tuple[str, ...], int] = {}
    at = [
        (row, columns.setdefault(one, len(columns))) for row, own in enumerate(sets) for one in own
    ]
    rows, places = np.array(at, int).reshape(-1, 2).T
    table = sparse.csr_array((np.ones(len(at)), (rows, places)), (len(sets), len(columns) + 1))
    return (table @ table.T).toarray(), np.array([len(own) for own in sets])


def _evidence(sets: Sequence[Runs], usual: Runs) -> np.ndarray:
    """For each two pieces of code, the log of how much likelier they are if one was copied.

    The first is the solution's. Between students, its `usual` way of doing things is no surprise.
    """
    shared, sizes = _shared(sets)
    smaller, larger = np.minimum.outer(sizes, sizes), np.maximum.outer(sizes, sizes)
    length = _shared([own - usual for own in sets])[0]
    length[0], length[:, 0] = shared[0], shared[:, 0]
    evidence = np.log(REWRITTEN) * (smaller >= SHORT)
    for of_smaller, of_larger in ALIKE:
        alike = (
            (shared >= of_smaller * smaller) & (shared >= of_larger * larger) & (shared >= SHORT)
        )
        sharers = np.maximum(alike.sum(axis=0) - 1, 1)
        others = np.add.outer(sharers, sharers) / 2
        surprise = np.log(len(sets) / others) + np.maximum(length - SHORT, 0) / RUNS_A_NAT / others
        evidence = np.where(alike, surprise, evidence)
    return evidence


def _same_words(sets: Sequence[Runs]) -> np.ndarray:
    shared, sizes = _shared(sets)
    return (shared >= PHRASES) & (shared >= SAME_WORDS * np.minimum.outer(sizes, sizes))


@dataclass
class Work:
    id: str  # of its attempt; empty for the solution
    code: dict[str, str]  # by exercise
    words: dict[str, str]  # by question


def _solution(lab: Assignment) -> Work:
    """With blanks, every right answer is the solution, so only freer code is compared with it."""
    code = {
        task.id: "\n".join(c.source for c in task.cells if c.tags & {"open", "skeleton"})
        for task in lab.solution.tasks
    }
    return Work("", code, {question.id: question.answer for question in lab.questions})


def _word_for_word(work: Work, solution: Work, lab: Assignment) -> list[str]:
    """The exercises that have the solution's very lines, however many others have them too."""

    def lines(code: str) -> set[str]:
        return {line.strip() for line in code.splitlines() if len(line) > 15} - lab.given

    same = {id: lines(code) & lines(work.code.get(id, "")) for id, code in solution.code.items()}
    return [id for id in same if same[id]] if sum(map(len, same.values())) >= LINES else []


def find(lab: Assignment, attempts: Sequence[Attempt]) -> list[Copy]:
    """`attempts` are those that count, each once."""
    works = [_solution(lab)]
    for one in attempts:
        words = {
            id: written.text(found.pieces) for id, found in one.written.items() if not found.blank
        }
        works.append(Work(one.id, one.code, words))
    template = code_runs("\n".join(cell.source for cell in lab.template if cell.code))
    usual = code_runs("\n".join(cell.source for cell in lab.solution.work))

    evidence: dict[str, np.ndarray] = {}
    for id in lab.tasks:
        runs = [code_runs(work.code.get(id, "")) - template for work in works]
        evidence[id] = _evidence(runs, usual)
    pairs = len(attempts) * (len(attempts) - 1) / 2
    needed = np.full((len(works), len(works)), np.log(max(pairs, 1)) + LONG_ODDS)
    needed[0] = needed[:, 0] = np.log(len(works)) + SOLUTION_ODDS
    total = sum(evidence.values(), np.zeros_like(needed))
    matches = {id: (own > 0) & (total >= needed) for id, own in evidence.items()}
    for at, work in enumerate(works[1:], 1):
        for id in _word_for_word(work, works[0], lab):
            matches[id][at, 0] = True
    for question in lab.questions:
        asked = phrases(question.prompt)
        matches[question.id] = _same_words(
            [phrases(w.words.get(question.id, "")) - asked for w in works]
        )

    count = sum(matches.values(), np.zeros_like(needed))
    np.fill_diagonal(count, 0)
    return [
        copy for at, one in enumerate(attempts, 1) for copy in _of(at, one, works, matches, count)
    ]


def _of(
    at: int,
    attempt: Attempt,
    works: Sequence[Work],
    matches: dict[str, np.ndarray],
    count: np.ndarray,
) -> Iterator[Copy]:
    closest = [
        place for place in np.argsort(-count[at], kind="stable")[:PARTNERS] if count[at, place]
    ]
    for other in sorted({*closest, *([0] if count[at, 0] or attempt.quoted else [])}):
        mine, theirs = (work.code | work.words for work in (works[at], works[other]))
        parts = {id: (mine[id], theirs[id]) for id, found in matches.items() if found[at, other]}
        if not other and attempt.quoted:
            parts["its explanations"] = ("\n".join(attempt.quoted),) * 2
        yield Copy(attempt.id, works[other].id, parts)
