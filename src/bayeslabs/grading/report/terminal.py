"""What a command tells the instructor when it is done."""

import re
import sys
from collections.abc import Iterable
from pathlib import Path

from bayeslabs.grading.marks import flags
from bayeslabs.grading.report.views import Views

CHANGES = 40
CHARACTERS = 600


def say(lines: Iterable[str]) -> None:
    for line in lines:
        # A student's name must neither drive the terminal nor be more than it can show.
        encoding = sys.stdout.encoding or "utf-8"
        shown = line.replace("→", "->").encode(encoding, "replace").decode(encoding)
        print(re.sub(r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]", "?", shown), flush=True)


def tell(out: Path, views: Views) -> None:
    lines = ["Changed since the last run:" if views.changes else "No grade has changed."]
    lines += [f"  {line}" for line in views.changes[:CHANGES]]
    if more := views.changes[CHANGES:]:
        lines.append(f"  And {len(more)} more, which the report lists.")
    lines.append(f"Grades: {out / 'grades.csv'}")
    flagged = sum(bool(flags.raised(grade)) for grade in views.grades)
    lines.append(f"Report, with {flagged} for you to look at: {out / 'report.html'}")
    answers = {one.answer.id: (g, one) for g in views.grades for one in g.answers}.values()
    waiting = {
        "to mark": sum(one.waiting and grade.counts(one.question) for grade, one in answers),
        "on which markers disagree": sum(bool(one.disputes) for _, one in answers),
    }
    for what, count in waiting.items():
        if count:
            lines.append(f'Written answers, {count} {what}: bayeslabs mark "{out}"')
    for name, notes in views.uploads.items():
        lines.append(f"To upload: {out / name}")
        # The report has every lab's notes, and every name.
        for note in notes if "-" not in name else []:
            lines.append(
                f"  {note[:CHARACTERS]}{'... (see the report)' * (len(note) > CHARACTERS)}"
            )
    say(lines)
