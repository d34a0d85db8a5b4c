"""Grade one submission inside Gradescope's container or, with no arguments, prepare to."""

import os
import sys
from contextlib import closing
from pathlib import Path
from typing import Any

import msgspec

from bayeslabs.errors import UserError
from bayeslabs.files import write
from bayeslabs.grading import grader
from bayeslabs.grading.assignment import Assignment, assignments
from bayeslabs.grading.collect import files
from bayeslabs.grading.collect.submissions import of_class
from bayeslabs.grading.record.entries import Origin, Outcome, Owner
from bayeslabs.grading.run.bubblewrap import NoIsolation
from bayeslabs.grading.run.launch import Launcher, MachineFault, NoSandbox
from bayeslabs.grading.run.limits import Limits
from bayeslabs.paths import COURSE


def _launcher() -> Launcher:
    """A container holds one submission and rarely allows a sandbox, so another user will do."""
    try:
        return grader.sandboxes([COURSE.parent / "results"])
    except NoIsolation:
        if os.geteuid() != 0:
            raise
        return NoSandbox(user="nobody")


def results(lab: Assignment, folder: Path) -> dict[str, Any]:
    """Raises UserError if there is nothing fit to be scored."""
    handed_in = [files.File(("", *f.parts), f.read) for f in files.in_folder(folder, set())]
    if not handed_in:
        raise UserError("No file was handed in.")
    submissions = of_class([[(file, Origin(Owner("student"))) for file in handed_in]], lab)
    notes = [f"{one.file.label.lstrip('/')}: {one.note}" for one in submissions if one.status]
    notebooks = [one for one in submissions if not one.status]
    if not notebooks:
        raise UserError("\n".join(notes))
    with closing(_launcher()) as launcher:
        grade = grader.Grader(launcher, Limits()).prepare(lab)
        outcomes = [(grade(one.cells), one.file.label.lstrip("/")) for one in notebooks]
    outcome, file = max(outcomes, key=lambda pair: pair[0].score)
    notes = [f"Graded {file}.", *notes, *(problem.text() for problem in outcome.problems[:20])]
    return {"score": outcome.score, "output": "\n".join(notes), "tests": _tests(lab, outcome)}


def _tests(lab: Assignment, outcome: Outcome) -> list[dict[str, Any]]:
    return [
        {
            "name": f"Exercise {result.exercise}: {lab.titles[result.exercise]}",
            "score": result.score,
            "max_score": result.max_score,
            "status": "passed" if result.passed else "failed",
            "output": result.text(),
            "output_format": "text",
            "visibility": "visible",
        }
        for result in outcome.results
    ]


def _ungraded(error: UserError) -> dict[str, Any]:
    """Gradescope needs a score or a test. This test has no points, and stands out as failed."""
    said = f"This submission could not be graded. {error}"
    test = {"name": "A notebook that can be graded", "score": 0, "max_score": 0, "status": "failed"}
    return {"output": said, "tests": [test | {"output": said, "visibility": "visible"}]}


def main(arguments: list[str]) -> None:
    os.environ["XDG_CACHE_HOME"] = str(COURSE / "cache")  # the same at set-up and afterwards
    (lab,) = assignments().values()
    if not arguments:
        with closing(_launcher()) as launcher:
            grader.Grader(launcher, Limits()).prepare(lab)
        return
    submission, out = map(Path, arguments)
    out.chmod(0o755)
    try:
        found = results(lab, submission)
    except (MachineFault, NoIsolation):
        raise  # Gradescope then reports a failed run, which is not a mark
    except UserError as error:
        found = _ungraded(error)
    write(out / "results.json", msgspec.json.encode(found | {"output_format": "text"}))


if __name__ == "__main__":
    main(sys.argv[1:])
