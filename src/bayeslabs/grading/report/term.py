"""The term's table: a row for each student, and a column for each lab."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

from bayeslabs.grading import sheets
from bayeslabs.grading.lms.common import plain
from bayeslabs.grading.marks.grades import Grade
from bayeslabs.grading.sheets import figure

START = "name,id,".encode("utf-8-sig")


def _lasting_id(grade: Grade) -> str:
    """What is the same in every lab. Moodle numbers its participants anew for each."""
    person = grade.person
    system = person.key.removeprefix("from:").partition(":")[0]
    if system == "Moodle":
        return person.student.logins[0] if person.student and person.student.logins else ""
    return f"{system}:{person.lms_id}" if person.lms_id else ""


def _students(labs: Mapping[str, Sequence[Grade]]) -> list[dict[str, Grade]]:
    """Join by id and, where there is none, by a name that only one student has in any lab."""
    ids, shared = defaultdict(set), set()
    for own in labs.values():
        names = Counter(plain(grade.person.name) for grade in own)
        shared |= {name for name, count in names.items() if count > 1}
        for grade in own:
            logins = grade.person.student.logins if grade.person.student else []
            for name in [grade.person.name, *logins] if _lasting_id(grade) else []:
                ids[plain(name)].add(_lasting_id(grade))
    rows: dict[object, dict[str, Grade]] = defaultdict(dict)
    for lab, own in labs.items():
        for grade in sorted(own, key=lambda grade: not _lasting_id(grade)):
            name, key = plain(grade.person.name), _lasting_id(grade)
            if not key and name not in shared and len(ids[name]) <= 1:
                key = next(iter(ids[name]), name)
            if not key or lab in rows[key]:
                key = grade.person.key
            rows[key][lab] = grade
    return list(rows.values())


def _total(grade: Grade) -> float | None:
    """A grade that was entered in the LMS by hand is the one that the student has."""
    if kept := grade.kept:
        number = sheets.number(kept)
        if number is not None and grade.possible:
            return number / grade.possible * grade.total_max
    return grade.total


def was_set(grades: Sequence[Grade]) -> bool:
    """A notebook that strayed into another lab's download does not make its lab one of the term."""
    return any(one.lab and not one.among for grade in grades for one in grade.attempts)


def table(labs: Mapping[str, Sequence[Grade]]) -> bytes:
    """A lab that was not handed in counts as 0. One that is excused or has no score is left out."""
    labs = {name: own for name, own in sorted(labs.items()) if was_set(own)}
    most = {name: own[0].total_max for name, own in labs.items()}
    header = ["name", "id", *(f"{name} (of {figure(points)})" for name, points in most.items())]
    rows = []
    for own in _students(labs):
        person = max((grade.person for grade in own.values()), key=lambda p: bool(p.student))
        cells, earned, possible, pending = [], 0.0, 0.0, []
        for name, points in most.items():
            grade = own.get(name)
            total, status = (_total(grade), grade.status) if grade else (None, "missing")
            cells.append(status if total is None else figure(total))
            if total is not None or status == "missing":
                earned, possible = earned + (total or 0), possible + points
            if grade and (grade.unmarked or total is None and status not in ("missing", "excused")):
                pending.append(name)
        percent = figure(100 * earned / possible) if possible else ""
        totals = [figure(earned), figure(possible), percent, " ".join(pending)]
        rows.append([person.label, person.lms_id, *cells, *totals])
    rows.sort(key=lambda row: row[0].casefold())
    return sheets.encode([[*header, "total", "out_of", "percent", "still_to_mark"], *rows])
