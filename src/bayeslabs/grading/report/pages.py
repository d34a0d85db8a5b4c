"""The record's views for a browser: feedback, the class report and the written answers."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache
from typing import Any

import jinja2
from markupsafe import Markup

from bayeslabs.checks.findings import Result
from bayeslabs.grading import times
from bayeslabs.grading.marks import adjust, flags, written
from bayeslabs.grading.marks.grades import Grade
from bayeslabs.grading.marks.written import Marked
from bayeslabs.grading.report import markup, summary
from bayeslabs.grading.run.protocol import Problem
from bayeslabs.grading.sheets import figure

NAME_BYTES = 100


@cache
def templates() -> jinja2.Environment:
    found = jinja2.Environment(
        loader=jinja2.ChoiceLoader(
            [jinja2.PackageLoader(f"bayeslabs.grading.{name}") for name in ("report", "marking")]
        ),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    found.filters |= {"figure": figure, "markdown": markup.markdown, "code": markup.code}
    found.filters |= {"time": times.shown, "words": _words, "describe": adjust.describe}
    found.globals |= {"causes": _causes, "adjustments": adjust.adjustments}
    return found


def render(template: str, **values: Any) -> bytes:
    return templates().get_template(template).render(values).encode()


def _words(one: Marked) -> Markup:
    """An answer's text, with its cells of code shown as code."""
    text = one.answer.text
    shown = Markup()
    for piece in (piece.text.strip() for piece in one.pieces if piece.code):
        before, found, after = text.partition(piece)
        if found:
            shown += markup.markdown(before) + Markup("<pre>{}</pre>").format(piece)
            text = after
    cut = len(one.answer.text) >= written.CHARACTERS
    marker = Markup("<p><em>{}</em></p>").format("[Cut here. The notebook has the rest.]")
    return shown + markup.markdown(text) + marker * cut


def _causes(grade: Grade, result: Result) -> list[Problem]:
    """The failures in cells that mention this exercise's variables, if it lost points."""
    assert grade.outcome and grade.attempt
    own = grade.attempt.mentions.get(result.exercise, [])
    return [
        problem
        for problem in grade.outcome.problems
        if not result.passed
        and (problem.exercise == result.exercise if problem.exercise else problem.cell in own)
    ]


def feedback_names(grades: Sequence[Grade]) -> dict[Grade, str]:
    """A file name for each student that is safe and distinct on any file system."""
    names, taken, by_person = {}, Counter[str](), {}
    for grade in sorted(grades, key=lambda grade: grade.person.key):
        person = grade.person
        # One student's labs share a page, whether or not each has a gradebook.
        key = person.key.removeprefix("from:")
        if key not in by_person:
            id = person.lms_id[:20] if person.lms_id != person.handle else ""
            name = person.handle.encode()[:NAME_BYTES].decode(errors="ignore")
            name = re.sub(r"[^\w-]+", "_", f"{name}_{id}" if id else name)
            taken[name.casefold()] += 1
            count = taken[name.casefold()]
            by_person[key] = f"{name}.html" if count == 1 else f"{name}.{count}.html"
        names[grade] = by_person[key]
    return names


def feedback(*grades: Grade) -> bytes:
    """One student's page."""
    name = max((grade.person for grade in grades), key=lambda person: bool(person.student)).label
    return render("feedback.html", name=name, grades=grades, shared=False)


def team_feedback(grade: Grade) -> bytes:
    """All of a team can read the page for its file, so that leaves out any member's own total."""
    common = {what: one for what, one in grade.decisions.items() if not one.subject}
    return render(
        "feedback.html",
        name=grade.person.team,
        grades=[replace(grade, decisions=common)],
        shared=True,
    )


def report(
    grades: Sequence[Grade],
    links: Mapping[Grade, str],
    changes: Sequence[str],
    notes: Mapping[str, Sequence[str]],
) -> bytes:
    flagged = [(grade, own) for grade in grades if (own := flags.raised(grade))]
    labs = summary.by_lab(grades)
    return render(
        "report.html",
        grades=grades,
        flagged=flagged,
        labs=labs,
        links=links,
        changes=changes,
        notes=notes,
    )


def written_answers(grades: Sequence[Grade]) -> bytes:
    questions: dict[tuple[str, str], dict[str, Marked]] = defaultdict(dict)
    names = {}
    for grade in grades:
        for one in grade.answers:
            names[one.answer.id] = grade.person.team or grade.person.label
            questions[grade.lab.name, one.question.id][one.answer.id] = one
    ordered = [
        sorted(own.values(), key=lambda one: one.answer.student.casefold())
        for _, own in sorted(questions.items())
    ]
    return render("written.html", questions=ordered, names=names)
