"""A lab as the grader sees it: its checks, its template, its solution and its questions."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

from bayeslabs import datasets
from bayeslabs.checks import registry
from bayeslabs.checks.exercise import Lab
from bayeslabs.errors import UserError
from bayeslabs.fading import markup
from bayeslabs.grading.collect import notebook
from bayeslabs.grading.record.entries import Item, Outline
from bayeslabs.grading.run import protocol, recorder
from bayeslabs.paths import COURSE

HEADING = re.compile(r"^#+ +Exercise (\w+\.\d+)", re.MULTILINE)


@dataclass(frozen=True)
class Assignment:
    name: str

    @cached_property
    def lab(self) -> Lab:
        return registry.lab(self.name)

    @property
    def template_file(self) -> Path:
        return COURSE / "exercises" / f"{self.name}.ipynb"

    @property
    def solution_file(self) -> Path:
        return COURSE / "solutions" / f"{self.name}.md"

    @cached_property
    def template(self) -> list[notebook.Cell]:
        return _read(self.template_file)

    @cached_property
    def solution(self) -> list[protocol.Cell]:
        return self.runnable([cell for cell in _read(self.solution_file) if not cell.hidden])

    @cached_property
    def _parsed(self) -> markup.Solution:
        return markup.parse(_needed(self.solution_file))

    @property
    def questions(self) -> Sequence[markup.Task]:
        return self._parsed.questions

    @cached_property
    def titles(self) -> dict[str, str]:
        return {task.id: task.title for task in self._parsed.tasks}

    @cached_property
    def names(self) -> dict[str, list[str]]:
        return {exercise.id: list(exercise.names) for exercise in self.lab.exercises}

    def outline(self) -> Outline:
        return Outline(
            self.name,
            self._parsed.cells[0].source.partition("\n")[0].strip("# ").removesuffix(": solutions"),
            [Item(one.id, self.titles[one.id], one.points) for one in self.lab.exercises],
            [Item(q.id, q.title, q.points, q.prompt, q.answer, q.rubric) for q in self.questions],
        )

    def job(self, cells: Sequence[protocol.Cell]) -> protocol.Job:
        return protocol.Job(list(cells), [recorder.plan(one) for one in self.lab.exercises])

    def classic_data(self) -> dict[str, Path]:
        """The classic data sets that the solution loads, fetched now: a sandbox cannot."""
        code = "\n".join(cell.source for cell in self.solution)
        used = [name for name in datasets.CLASSIC if re.search(f"[\"']{name}[\"']\\)", code)]
        return {name: datasets.classic_file(name) for name in used}

    def runnable(self, cells: Sequence[notebook.Cell]) -> list[protocol.Cell]:
        """The code of a notebook, with any answer that was typed into a cell of the wrong type."""
        own = "|".join(name for names in self.names.values() for name in names)
        answer = re.compile(rf"^(?:\w+, ?){{0,9}}(?:{own})(?:, ?\w+){{0,9}} ?=", re.MULTILINE)
        # Only a solution imports `verify`, and its hidden cells are the course's own tests.
        ours = any(cell.hidden and "import verify" in cell.source for cell in cells)
        runnable, opens = [], ""
        for number, cell in enumerate(cells, 1):
            if not cell.code:
                opens = [opens, *HEADING.findall(cell.source)][-1]
            if not cell.source.strip() or (ours and cell.hidden):
                continue
            if cell.code:
                runnable.append(protocol.Cell(number, cell.source, opens=opens))
                opens = ""
            elif "=" in cell.source and "```" not in cell.source and answer.search(cell.source):
                runnable.append(protocol.Cell(number, cell.source, spare=True))
        return runnable


def _needed(path: Path) -> Path:
    if not path.is_file():
        raise UserError(f"{path} is missing. Grading needs each lab's template and solution.")
    return path


def _read(path: Path) -> list[notebook.Cell]:
    return notebook.read(path.name, _needed(path).read_bytes())


@cache
def assignments() -> dict[str, Assignment]:
    every = map(Assignment, registry.lab_names())
    return {one.name: one for one in every if one.template_file.is_file()}


def assignment(name: str) -> Assignment:
    if name not in assignments():
        raise UserError(f"there is no lab {name!r}. Choose from: {', '.join(assignments())}.")
    return assignments()[name]
