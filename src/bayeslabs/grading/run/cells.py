"""Run a notebook's cells a statement at a time, forgiving what a marker would forgive."""

import ast
import asyncio
import builtins
import errno
import getpass
import inspect
import re
import shutil
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import gettempdir
from typing import Any
from urllib.error import URLError

from msgspec.structs import replace

from bayeslabs.checks.capture import BLANK
from bayeslabs.checks.progress import assigned
from bayeslabs.grading.run.limits import MB, SCRATCH_BYTES
from bayeslabs.grading.run.protocol import END, START, Cell, Job, Problem, State, Step
from bayeslabs.grading.run.recorder import Recorder
from bayeslabs.notebooks import statements
from bayeslabs.notebooks.shell import Shell

MESSAGE_LENGTH = 300
PASSES = 20
PROMPTS = 100
TYPED = "1"  # a reply that will do for a name and for a number

# Failures that the student's own computer would not have had, so their cell went on from there.
NOT_AT_HOME = {"disk", "file", "import", "input", "network"}


@dataclass
class Failure:
    problem: Problem
    missing: str | None = None  # the name that was not defined
    early: bool = False  # stopped for want of a column or a group that another cell may add


class Runner:
    def __init__(
        self, job: Job, send: Callable[[State], None], announce: Callable[[Step], None]
    ) -> None:
        self.job, self.announce, self.step = job, announce, Step(0, START)
        self.shell = Shell.instance()
        self.history = self.shell.user_ns["In"]
        self.fatal = {(p.cell, p.line): p for p in job.fatal if not p.exercise}
        endless = {problem.exercise for problem in job.fatal}
        plans = [replace(p, observers={}) if p.exercise in endless else p for p in job.plans]
        self.recorder = Recorder(plans, self.shell.user_ns, send, self._calling)
        self.failures: dict[Cell, list[Failure]] = {}
        self.unavailable: set[str] = set()  # names that would have had a value at home
        self.prompts: list[Problem] = []
        vars(builtins)["input"] = vars(getpass)["getpass"] = self._input

    def run(self) -> list[Problem]:
        """Run from top to bottom, then retry the cells that may only have come too early.

        Retries wait until the end, where they cannot disturb a cell that works as it stands.
        """
        self.announce(self.step)
        cells = sorted(self.job.cells, key=lambda cell: cell.spare)
        for cell in cells:
            if cell.opens:
                self.recorder.progress.turn_to(cell.opens)
            self._cell(cell)
        for _ in range(PASSES):
            before = self._problems()
            for cell in cells:
                if any(map(self._may_pass_now, self.failures[cell])):
                    self._cell(cell)
            if self._problems() == before:
                break
        self.recorder.record()
        return self._problems() + self.prompts

    def _input(self, *_: object, **__: object) -> str:
        if len(self.prompts) >= PROMPTS:
            raise EOFError
        message = f"It asks for typed input, and was given {TYPED!r}."
        self.prompts.append(Problem(self.step.cell, self.step.line, "input", message))
        return TYPED

    def _problems(self) -> list[Problem]:
        return [f.problem for cell, own in self.failures.items() if not cell.spare for f in own]

    def _may_pass_now(self, failure: Failure) -> bool:
        return failure.early or failure.missing in self.shell.user_ns

    def _cell(self, cell: Cell) -> None:
        failures = self.failures[cell] = []
        if self._begin(cell, START):
            try:
                self.history.append(cell.source)  # where the checks look for blanks
                code = self.shell.transform_cell(cell.source)
                file = self.shell.compile.cache(code, cell.number)
                body = ast.parse(code, file).body
            except Exception as error:
                line = getattr(error, "lineno", None) or 1
                failures.append(_failure(cell, line, error, cell.source, stopped=True))
            else:
                self.recorder.progress.begin({name for one in body for name in assigned(one)})
                self._statements(cell, body, file)
        if self._begin(cell, END):
            self.recorder.record(re.findall(r"\w+", cell.source))
            if pyplot := sys.modules.get("matplotlib.pyplot"):
                pyplot.close("all")

    def _statements(self, cell: Cell, body: list[ast.stmt], file: str) -> None:
        namespace = self.shell.user_ns
        # Leading blank lines are dropped when IPython's syntax is translated.
        skipped = cell.source[: -len(cell.source.lstrip())].count("\n")
        for index, statement in enumerate(body):
            line = statement.lineno + skipped
            if statements.only_draws(body[index:], namespace):
                continue
            if not self._begin(cell, line):
                return
            # A name that is about to be reused may hold an answer.
            self.recorder.record(assigned(statement) & namespace.keys())
            try:
                self._execute(statement, file, last=statement is body[-1])
            except BaseException as error:
                incidental = statements.is_incidental(statement)
                failure = _failure(cell, line, error, ast.unparse(statement), not incidental)
                self.failures[cell].append(failure)
                if failure.problem.kind in NOT_AT_HOME or failure.missing in self.unavailable:
                    self.unavailable |= assigned(statement) | statements.imported(statement)
                elif not incidental:
                    return

    def _execute(self, statement: ast.stmt, file: str, last: bool) -> None:
        """As a kernel would: `await` needs no function, and a cell's last value becomes `_`."""
        shown = last and isinstance(statement, ast.Expr)
        tree: Any = (
            ast.Expression(vars(statement)["value"]) if shown else ast.Module([statement], [])
        )
        with self.shell.compile.extra_flags(ast.PyCF_ALLOW_TOP_LEVEL_AWAIT):
            code = self.shell.compile(tree, file, "eval" if shown else "exec")
        value = eval(code, self.shell.user_ns)
        if code.co_flags & inspect.CO_COROUTINE:
            value = asyncio.run(value)
        if value is not None:
            self.shell.user_ns["_"] = value

    def _begin(self, cell: Cell, line: int) -> bool:
        """Announce a step, or refuse one that ended an earlier attempt."""
        if problem := self.fatal.get((cell.number, line)):
            self.failures[cell].append(Failure(problem))
            return False
        self.step = Step(cell.number, line)
        self.announce(self.step)
        return True

    @contextmanager
    def _calling(self, exercise: str) -> Iterator[None]:
        """Blame a function that never returns on its own exercise, and not on this statement."""
        self.announce(replace(self.step, exercise=exercise))
        yield
        self.announce(self.step)


def _disk_is_full() -> bool:
    """A library may turn a full disk into any error at all."""
    folders = filter(Path.is_dir, [Path(gettempdir()), Path.home()])
    return any(shutil.disk_usage(folder).free < MB for folder in folders)


def _is_unwritable(error: BaseException) -> bool:
    # pandas has an error of its own for saving to a folder that is not there.
    return isinstance(error, OSError) and (error.errno == errno.EROFS or "directory" in str(error))


def _failure(cell: Cell, line: int, error: BaseException, source: str, stopped: bool) -> Failure:
    said = f"{type(error).__name__}: {error.msg if isinstance(error, SyntaxError) else error}"
    said = said.encode(errors="replace").decode()[:MESSAGE_LENGTH]
    missing = error.name if isinstance(error, NameError) else None
    if re.search(rf"(?<!\w){BLANK}(?!\w)", source):
        kind, message, missing = "blank", f"A blank ({BLANK}) has not been filled in.", None
    elif isinstance(error, MemoryError):
        kind, message = "memory", f"It ran out of memory. {said}"
    elif getattr(error, "errno", None) in (errno.ENOSPC, errno.EFBIG) or _disk_is_full():
        kind, message = "disk", f"Its files passed the limit of {SCRATCH_BYTES // MB} MB. {said}"
    elif isinstance(error, URLError | ConnectionError) or "ConnectionError" in said:
        kind, message = "network", f"There is no network when it is graded. {said}"
    elif isinstance(error, FileNotFoundError | PermissionError) or _is_unwritable(error):
        advice = 'Files on your own computer are not there when it is graded: use `load("name")`.'
        kind, message = "file", f"{said}. {advice}"
    elif isinstance(error, EOFError):
        kind, message = "input", "It waits for typed input, and there is none when it is graded."
    elif isinstance(error, ImportError):
        kind, message = "import", said
    elif isinstance(error, SyntaxError):
        kind, message = "syntax", said
    else:
        kind, message = "error", said
    early = stopped and kind == "error" and isinstance(error, LookupError | AttributeError)
    return Failure(Problem(cell.number, line, kind, message), missing, early)
