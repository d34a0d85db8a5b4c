"""Run cells, given as text, as the grader runs a notebook."""

import threading

from bayeslabs.checks.plan import Plan
from bayeslabs.checks.snapshots import Numbers, Text, decode
from bayeslabs.grading.run.limits import Limits
from bayeslabs.grading.run.protocol import Cell, Job
from bayeslabs.grading.run.supervise import supervise


class Ran:
    """What a notebook did: each value of its variable `answer`, and its failures."""

    def __init__(self, run):
        self.problems = run.problems
        self.failures = [(problem.cell, problem.kind) for problem in run.problems]
        snapshots = [decode(state.snapshots).get("answer") for state in run.states.get("1.1", [])]
        self.values = [
            one.values if isinstance(one, Text) else one.values.tolist()
            for one in snapshots
            if isinstance(one, Text | Numbers)
        ]
        self.answer = self.values[-1] if self.values else None


def ran(launch, sources, plans=None, **limits):
    cells = [s if isinstance(s, Cell) else Cell(n, s) for n, s in enumerate(sources, 1)]
    job = Job(cells, plans or [Plan("1.1", ["answer"], [], {})])
    return Ran(supervise(job, launch, Limits(**limits), threading.Event()))


def attempts(*actions):
    """A cell whose answer says, for each action, whether it worked."""
    return f"""
import os, socket
from pathlib import Path
def works(action):
    try:
        eval(action)
    except (OSError, ImportError, KeyError):
        return "no"
    return "yes"
answer = [works(action) for action in {actions!r}]
"""
