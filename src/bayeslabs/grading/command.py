"""`bayeslabs grade`: collect, run, score, record and report."""

import sys
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import msgspec

from bayeslabs.authoring import generate
from bayeslabs.course import Course
from bayeslabs.errors import UserError
from bayeslabs.grading import batch, dealing, folder, grader, intake, times
from bayeslabs.grading.assignment import Assignment, Assignments
from bayeslabs.grading.collect.submissions import Submission, collect, main_lab
from bayeslabs.grading.marks import gradebook, grades, people
from bayeslabs.grading.marks.adjust import Adjuster
from bayeslabs.grading.record.database import Record
from bayeslabs.grading.record.entries import Decision, Owner, Roster
from bayeslabs.grading.report import terminal, views
from bayeslabs.grading.run.containers import Containers
from bayeslabs.grading.run.launch import Launcher, NoSandbox
from bayeslabs.grading.run.limits import Limits


def grade(
    course: Course,
    path: Path,
    out: Path,
    *,
    lab: str | None = None,
    book: gradebook.Options | None = None,
    student: str | None = None,
    handed_in: str | None = None,
    limits: Limits | None = None,
    jobs: int | None = None,
    sandbox: bool = True,
    container: bool = False,
) -> None:
    limits = limits or Limits()
    if out.resolve() == path.resolve():
        raise UserError("--out must be another folder than the submissions'.")
    time = times.shown(times.typed(handed_in)) if handed_in else None
    private = [out, *filter(None, [book.gradebook, book.groups] if book else [])]
    labs = Assignments(course)
    submissions = collect(path, labs, lab, skip=private)
    found = sorted({one.lab.name for one in submissions if one.lab and not one.status})

    # Whatever is wrong with the instructor's files is found now, and not after an hour's grading.
    with folder.opened(out, create=True) as record:
        only = list(record.labs) if len(record.labs) == 1 and not found else [""]
        lab = lab or main_lab(submissions) or only[0]
        if not lab and (book or student):
            raise UserError(
                f"which lab is this for? Give --lab. It holds {', '.join(found) or 'none'}."
            )
        outlines = {name: labs[name].outline() for name in {*found, lab} - {""}}
        roster = gradebook.read(record, outlines[lab], book) if book else None
        if student:
            submissions = _given_to(student, submissions, record, lab)
        for name in found:
            submissions = _with_versions(
                labs[name], submissions, record, roster if name == lab else None
            )

        def start() -> Launcher:
            if not sandbox:
                return NoSandbox()
            if container or sys.platform != "linux":
                return Containers(limits)
            return grader.sandboxes([path, *private, *(one.root for one in course.chain)])

        done = batch.run_all(
            submissions, labs, record, start, limits, jobs or batch.default_jobs(limits)
        )
        with record.transaction():
            for outline in outlines.values():
                intake.add_outline(record, outline)
            ids = intake.add_attempts(record, submissions, done, lab)
            if roster := roster or record.rosters.get(lab):
                gradebook.add(record, lab, roster, ids)
            for id in dict.fromkeys(ids) if time else []:
                record.decide(
                    Decision("handed-in", record.attempts[id].lab, id, "", time, source="grade")
                )
            _note_the_replaced(record, ids)
            for name in found:
                intake.add_copies(record, labs[name])
        published = views.publish(record)
        attempts = [record.attempts[id] for id in ids]
        scored = [record.outcomes[one.outcome] for one in attempts if one.outcome]

    lines = [f"Scored {len(scored)} of {len(ids)} submissions; {done.ran} had to be run."]
    if len(ids) == 1 and scored:
        lines.append(f"{attempts[0].lab}: {scored[0].score:g} of {scored[0].max_score:g} points.")
    elif len(ids) == 1 and attempts[0].note:
        lines.append(attempts[0].note)
    terminal.say(lines)
    terminal.tell(out, published)
    if failed := [one.fault for one in attempts if one.fault]:
        raise UserError(
            f"{len(failed)} of the submissions could not be run, through no fault of theirs. "
            f"The grader failed: {failed[0]}\nThe same command tries only those again."
        )


def _given_to(
    student: str, submissions: Sequence[Submission], record: Record, lab: str
) -> list[Submission]:
    """One student's or team's files, under the owner that the record knows them as."""
    if len({one.owner for one in submissions}) > 1:
        raise UserError("--student is for one student's file, and this holds several students'.")
    person = Adjuster(record, lab).find(student)[0].person
    owner = person.owners[0] if person.owners else Owner(person.name, handle=person.key)
    return [
        replace(one, origin=msgspec.structs.replace(one.origin, owner=owner)) for one in submissions
    ]


def _with_versions(
    lab: Assignment, submissions: Sequence[Submission], record: Record, roster: Roster | None
) -> list[Submission]:
    """Those of this lab get the version to judge them against, whose answers are made ready."""
    own = {
        at: one
        for at, one in enumerate(submissions)
        if one.lab and one.lab.name == lab.name and not one.status
    }
    if not lab.choices:
        return list(submissions)
    if deal := dealing.dealt(lab.course, lab.name):
        dealer, whose = dealing.Dealer(deal), defaultdict(list)
        owners = list(dict.fromkeys(one.owner for one in own.values()))
        for person in people.everyone(record, lab.name, owners, roster):
            for owner in person.owners:
                whose[owner].append(person)
        own = {at: dealer.judged(one, whose[one.owner]) for at, one in own.items()}
    else:
        doubt = "It holds another version than the lab's own, but `versions` has no deal for it."
        for at, one in own.items():
            if one.lab and one.lab.values:
                own[at] = replace(one, doubt=doubt)
    wanted = [one.lab.values for one in own.values() if one.lab and one.lab.values]
    generate.solve_versions(lab.course, lab.written, wanted)
    return [own.get(at, one) for at, one in enumerate(submissions)]


def _note_the_replaced(record: Record, ids: Sequence[str]) -> None:
    """An old file graded again does not displace a later one, which the instructor may expect."""
    given = set(ids)
    with record.at_desk() as desk:
        for lab in {record.attempts[id].lab for id in given}:
            for one in grades.of_lab(record, lab):
                old = [
                    a for a in one.attempts if a.id in given and a.run < desk.runs and not a.status
                ]
                if old and one.attempt and one.attempt.id not in given:
                    desk.notices.append(
                        f"{one.person.label}: this is attempt {one.number(old[-1])} again. Attempt "
                        f"{one.number(one.attempt)} still counts, unless you run `adjust count`."
                    )
