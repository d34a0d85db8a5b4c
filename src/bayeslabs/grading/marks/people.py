"""Which students each file's owner stands for."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from bayeslabs.errors import UserError
from bayeslabs.grading.lms import SYSTEMS
from bayeslabs.grading.lms.common import plain, squashed, words
from bayeslabs.grading.record.database import Record
from bayeslabs.grading.record.entries import Owner, Roster, Student


@dataclass(eq=False)
class Person:
    """A student of the gradebook or, failing that, an owner who is not in it."""

    key: str
    name: str
    student: Student | None = None
    owners: list[Owner] = field(default_factory=list)
    team: str = ""
    label: str = ""  # the name, with whatever tells it from a namesake's
    doubt: str = ""  # about whose work this is

    @property
    def keys(self) -> list[str]:
        """A decision made before the gradebook came is about an owner."""
        return list(dict.fromkeys([self.key, *(owner.key for owner in self.owners)]))

    @property
    def lms_id(self) -> str:
        return self.student.id if self.student else self.owners[0].lms_id

    @property
    def handle(self) -> str:
        """As the download has it."""
        return self.owners[0].name if self.owners and not self.team else self.name


class Index:
    """Finds the students of a gradebook by id, login, name or team."""

    def __init__(self, roster: Roster) -> None:
        self.roster = roster
        self.by_id = {student.id: student for student in roster.students}
        self.by_login: dict[str, Student] = {}
        self.by_name: dict[str, dict[str, Student]] = defaultdict(dict)
        self.teams: dict[str, dict[str, list[Student]]] = defaultdict(lambda: defaultdict(list))
        for student in roster.students:
            self.by_login |= {login.casefold(): student for login in student.logins if login}
            for name in filter(None, map(plain, [student.name, student.id, *student.logins])):
                self.by_name[name][student.id] = student
            for team in filter(squashed, student.teams):
                self.teams[squashed(team)][team].append(student)
        self.by_login |= {id.casefold(): student for id, student in self.by_id.items()}
        for team, ids in roster.groups.items():
            self.teams[squashed(team)][team] = [self.by_id[id] for id in ids]

    def identified(self, owner: Owner) -> Student | None:
        if not owner.system:  # its handle is a student's key, if the instructor said whose it is
            return self.by_id.get(owner.handle.partition(":")[2]) if owner.handle else None
        own = owner.system == self.roster.system
        return SYSTEMS[owner.system].identify(owner, self.by_login) if own else None

    def team(self, owner: Owner) -> tuple[str, list[Student]]:
        names = SYSTEMS[owner.system].team_names(owner) if owner.system else [owner.name]
        member = self.identified(owner)
        for name in names:
            found = self.teams.get(squashed(name), {})
            fitting = [item for item in found.items() if not member or member in item[1]]
            if len(fitting) == 1:
                return fitting[0]
        return "", []

    def named(self, owner: Owner) -> Student | None:
        # Where ids settle it, an owner with another id is a namesake from outside the class.
        system = SYSTEMS.get(owner.system)
        if system and system.EXPORTS_IDS and owner.system == self.roster.system:
            return None
        found = list(self.by_name.get(plain(owner.name), {}).values())
        return found[0] if len(found) == 1 else None


def everyone(
    record: Record, lab: str, owners: Sequence[Owner], roster: Roster | None = None
) -> list[Person]:
    roster = roster or record.rosters.get(lab) or Roster("", "", [], [])
    index = Index(roster)
    people = {s.id: Person(roster.key(s), s.name, s) for s in roster.students}
    guessed = {owner: index.named(owner) for owner in owners if not index.identified(owner)}
    claims = Counter(s.id for owner, s in guessed.items() if s and owner.lms_id)
    strangers = []
    for owner in owners:
        team, students = index.team(owner)
        if assigned := record.in_force(lab, [owner.key]).get(("assign", "")):
            students = [index.by_id[id] for id in assigned.value]
            team = owner.name if len(students) > 1 else ""
        elif not students and (student := index.identified(owner)):
            students = [student]
            if owner.system == "Canvas" and not _resembles(owner, student):
                people[student.id].doubt = (
                    "The name on the file is not this student's. If it is a group's, give "
                    "`--groups`, so that every member gets the mark."
                )
        elif not students and (student := guessed[owner]):
            students = [student] if not owner.lms_id or claims[student.id] == 1 else []
        for student in students:
            people[student.id].owners.append(owner)
            people[student.id].team = team or people[student.id].team
        if not students:
            doubt = "No one row of the gradebook is theirs. Say whose it is with `adjust assign`."
            doubt = doubt if roster.students else ""
            strangers.append(Person(owner.key, owner.name, None, [owner], doubt=doubt))
    return labelled([*people.values(), *strangers])


def _resembles(owner: Owner, student: Student) -> bool:
    name = squashed(owner.name)
    return name in map(squashed, student.logins) or any(
        word in name for word in words(student.name) if len(word) > 1 or not word.isascii()
    )


def labelled(people: list[Person]) -> list[Person]:
    counts = Counter(plain(person.name) for person in people)
    for person in people:
        shared = counts[plain(person.name)] > 1 and person.lms_id
        person.label = f"{person.name} ({person.lms_id})" if shared else person.name
    return sorted(people, key=lambda person: (person.label.casefold(), person.key))


def find(people: Sequence[Person], text: str) -> list[Person]:
    """The one student, or the members of the one team, that an instructor means by `text`."""

    def names(person: Person) -> list[str]:
        own = [] if person.team else [n for o in person.owners for n in (o.name, o.lms_id)]
        logins = person.student.logins if person.student else []
        return [person.name, person.label, person.lms_id, *logins, *own]

    wanted = text.strip()
    found = [p for p in people if wanted and wanted in (p.label, p.lms_id)]
    found = found or [p for p in people if plain(wanted) in filter(None, map(plain, names(p)))]
    if len(found) == 1:
        return found
    if found:
        listed = "; ".join(person.label for person in found)
        raise UserError(f"{text!r} fits several students: {listed}. Give an id.")
    team = [p for p in people if p.team and squashed(p.team) == squashed(wanted)]
    if len({person.team for person in team}) == 1:
        return team
    near = [p.label for p in people if set(words(wanted)) & set(words(p.name))][:5]
    advice = f"Did you mean {' or '.join(map(repr, near))}?" if near else "See term.csv."
    raise UserError(f"no student or team has the name, login or id {text!r}. {advice}")
