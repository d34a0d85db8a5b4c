"""What the record holds. These are stored as JSON, so a new field needs a default."""

import hashlib
import secrets
from datetime import UTC, datetime
from typing import Any

import msgspec
from msgspec import Struct, field

from bayeslabs.checks.findings import Result
from bayeslabs.grading.run.limits import Limits
from bayeslabs.grading.run.protocol import Problem


def digest(*parts: object) -> str:
    return hashlib.sha256(msgspec.msgpack.encode(parts)).hexdigest()[:24]


def now() -> datetime:
    return datetime.now(UTC).astimezone().replace(microsecond=0)


class Item(Struct):
    """An exercise or a written question."""

    id: str
    title: str
    points: float
    prompt: str = ""
    answer: str = ""
    rubric: str = ""
    earlier_points: list[float] = []  # which an old sheet may still show


class Outline(Struct):
    """A lab as it was last graded, so that marking it needs neither the course nor its checks."""

    name: str
    title: str = ""
    exercises: list[Item] = []
    questions: list[Item] = []


class Outcome(Struct):
    results: list[Result]
    problems: list[Problem]
    passed_over: dict[str, float] = {}  # the score of an answer that was given but does not count
    limits: Limits = Limits()

    @property
    def score(self) -> float:
        return round(sum(result.score for result in self.results), 2)

    @property
    def max_score(self) -> float:
        return round(sum(result.max_score for result in self.results), 2)


class Owner(Struct, frozen=True, order=True):
    """Who handed a file in, as far as its name tells. It may be a team."""

    name: str
    lms_id: str = ""
    system: str = ""
    handle: str = ""  # what stays the same between downloads, if that is not the id

    @property
    def key(self) -> str:
        return f"from:{self.system}:{self.handle or self.lms_id or self.name}"


class Origin(Struct, frozen=True):
    """What a learning system's name for a file says."""

    owner: Owner
    late: bool | None = None
    time: datetime | None = None  # on the system's own clock
    serial: int = 0  # higher for a later upload
    address: str = ""  # what feedback must be called to reach the same place


class Piece(Struct, frozen=True):
    text: str
    code: bool = False


class Written(Struct):
    """What one notebook says to one question."""

    pieces: list[Piece]
    blank: bool = False  # it has no words that could be the answer
    answer: str = ""  # the id of its `Answer`


class Answer(Struct):
    """One owner's text for one question. Marks and comments belong to this."""

    id: str
    lab: str
    question: str
    owner: str
    student: str  # as the marks sheet calls them
    text: str


class Attempt(Struct):
    id: str
    origin: Origin
    lab: str
    file: str
    run: int  # the grading run that first saw it
    seen: datetime
    notebook: str = ""  # the digest of its content
    identity: str = ""  # by which it is known in a download; empty if it was migrated
    status: str = ""  # why it cannot be run, if it cannot
    note: str = ""
    outcome: str = ""
    fault: str = ""  # of the grader, the last time that it was run
    written: dict[str, Written] = {}
    untouched: bool = False
    among: str = ""  # the lab that the rest of its download answers, if that is another
    shown: dict[str, float] = {}  # scores in its stored outputs, by exercise or for the lab
    code: dict[str, str] = {}  # that is its own, by exercise
    quoted: list[str] = []  # lines of the solution's explanations
    values: dict[str, Any] = {}  # of the version that it was judged against
    doubt: str = ""  # about that version
    mentions: dict[str, list[int]] = {}  # the cells that name each exercise's variables


class Copy(Struct):
    """Where one attempt is nearly the same as another or, if there is no `other`, the solution."""

    attempt: str
    other: str
    parts: dict[str, tuple[str, str]]  # both texts, by exercise or question


class Copies(Struct):
    basis: str  # a digest of what was compared
    found: list[Copy]


class Student(Struct):
    """A row of a gradebook."""

    id: str
    name: str
    identity: list[str]  # the cells that an upload needs
    logins: list[str] = []
    teams: list[str] = []
    grade: str = ""
    theirs: bool = False  # that grade was not our export
    listed: bool = True  # in the latest export
    time: str = ""  # of their submission
    late: bool | None = None


class Roster(Struct):
    """A gradebook, as it was exported for one lab."""

    system: str
    column: str
    header: list[str]  # of an upload
    students: list[Student]
    possible: float | None = None
    downloaded: datetime = field(default_factory=now)
    groups: dict[str, list[str]] = {}  # students' ids by team, from a file of groups
    exports: dict[str, list[tuple[str, datetime]]] = {}  # each grade that we have written, by id

    def key(self, student: Student) -> str:
        return f"{self.system}:{student.id}"


class Decision(Struct):
    """Something that a person decided. It is never changed: a later one takes its place."""

    kind: str
    lab: str
    subject: str = ""  # a student, an answer or an attempt; empty for the whole lab
    item: str = ""
    value: Any = None  # None undoes the decision before
    out_of: float | None = None
    reason: str = ""
    basis: str = ""  # what the person had before them: a row's key, or the latest attempt
    source: str = ""
    by: str = ""
    at: datetime = field(default_factory=now)
    id: str = field(default_factory=lambda: secrets.token_hex(5))


class Standing(Struct):
    """A grade as it was last reported, to tell what has changed."""

    name: str
    total: str
    attempt: str
    score: str
    marks: dict[str, str]
    adjustments: list[str]
    attempts: int


class Desk(Struct):
    """The state of the folder's views."""

    runs: int = 0
    latest_lab: str = ""
    columns: list[str] = []  # that markers have added to the sheet
    sheets: dict[str, str] = {}  # the digest of each, when it was last read or written
    issued: set[str] = set()  # the digest of every sheet that was written
    files: list[str] = []  # that were last written
    reported: dict[str, Standing] = {}
    notices: list[str] = []  # not yet shown in a terminal
