"""Stand-ins for four learning systems: what each gives out, and how it reads an upload."""

import csv
import io
import re
from dataclasses import dataclass
from datetime import datetime

DUE = datetime(2027, 2, 1, 17)
ON_TIME = datetime(2027, 2, 1, 13, 12)


@dataclass(frozen=True)
class Member:
    id: int
    first: str
    last: str
    team: str = ""

    @property
    def login(self):
        return f"s_{self.id}"

    @property
    def name(self):
        return f"{self.first} {self.last}"


def write(path, table, encoding="utf-8-sig", **dialect):
    stream = io.StringIO()
    csv.writer(stream, **dialect).writerows(table)
    path.write_bytes(stream.getvalue().encode(encoding))
    return path


class Site:
    def __init__(self, members, possible=24):
        self.members, self.possible = list(members), possible
        self.grades, self.times, self.uploads = {}, {}, 7000

    def hand_in(self, member, content, time=ON_TIME, file="lab.ipynb"):
        """The files that this adds to the download."""
        self.uploads += 1
        for other in self.members:
            if other == member or (member.team and other.team == member.team):
                self.times[other.id] = time
        return self.files(member, content, time, file)

    def cell(self, member):
        grade = self.grades.get(member.id, "")
        return grade if isinstance(grade, str) else f"{grade:.2f}"

    def groups(self, path):
        return []

    def read(self, path):
        with path.open(encoding="utf-8", newline="") as file:
            return list(csv.DictReader(file))


class Canvas(Site):
    def files(self, member, content, time, file):
        name = re.sub(r"\W", "", member.team or member.last + member.first).lower()
        return {f"{name}{'_LATE' * (time > DUE)}_{member.id}_{self.uploads}_{file}": content}

    def export(self, path):
        header = ["Student", "ID", "SIS User ID", "SIS Login ID", "Section"]
        table = [[*header, "Lab 1 (501)", "Lab 2 (502)", "Current Score"]]
        table.append(["", "", "", "", "", "Manual Posting", "", ""])
        table.append(
            ["    Points Possible", "", "", "", "", f"{self.possible}.00", "20.00", "(read only)"]
        )
        for one in self.members:
            identity = [f"{one.last}, {one.first}", one.id, f"00{one.id}7", one.login, "A"]
            table.append([*identity, self.cell(one), "12.50", "80.25"])
        return write(path, table)

    def groups(self, path):
        table = [
            ["name", "canvas_user_id", "login_id", "sections", "group_name", "canvas_group_id"]
        ]
        table += [[one.name, one.id, one.login, "A", one.team, ""] for one in self.members]
        return ["--groups", write(path, table)]

    def take(self, path):
        """Every cell that is there is a change, a blank one too."""
        for row in self.read(path):
            assert list(row) == ["Student", "ID", "Section", "Lab 1 (501)"]
            cell = row["Lab 1 (501)"]
            self.grades[int(row["ID"])] = cell if cell in ("", "EX") else float(cell)


class Moodle(Site):
    blind = False

    def __init__(self, *arguments, **options):
        super().__init__(*arguments, **options)
        self.modified = {}

    def files(self, member, content, time, file):
        # A team's number is here that of the first participant, who need not be in it.
        who = "Participant" if self.blind else member.name
        name = f"{member.team}_{self.members[0].id}" if member.team else f"{who}_{member.id}"
        return {f"{name}_assignsubmission_file/{file}": content}

    def export(self, path):
        table = [["Identifier", "Full name", "Email address", "Status", "Group", "Grade"]]
        table[0] += ["Maximum grade", "Grade can be changed", "Last modified (submission)"]
        table[0] += ["Online text", "Last modified (grade)", "Feedback comments"]
        for one in self.members:
            time = self.times.get(one.id)
            status = (
                f"Submitted for grading{' - 2 hours late' * (time > DUE)}"
                if time
                else "No submission"
            )
            row = [f"Participant {one.id}", one.name, f"{one.login}@example.org", status, one.team]
            row += [self.cell(one), f"{self.possible}.00", "Yes"]
            table.append([*row, f"{time:%A, %d %B %Y, %I:%M %p}" if time else "-", "=1+1", "-", ""])
        return write(path, [row[:1] + row[3:] for row in table] if self.blind else table)

    def take(self, path, at=None):
        """A row is skipped if its grade was changed over a minute after the time that it gives."""
        for row in self.read(path):
            assert "Feedback comments" not in row  # a blank one would erase a comment
            id = int(row["Identifier"].removeprefix("Participant "))
            known = datetime.fromisoformat(row["Last modified (grade)"]).timestamp()
            if row["Grade"] and self.modified.get(id, 0) <= known + 60:
                self.grades[id] = float(row["Grade"])
                self.modified[id] = at or datetime.now().timestamp()


class Blackboard(Site):
    @property
    def title(self):
        return f"Lab 1 [Total Pts: {self.possible} Score] |1344236"

    def files(self, member, content, time, file):
        stem = f"Lab_1_{member.team or member.login}_attempt_{time:%Y-%m-%d-%H-%M-%S}"
        return {f"{stem}_{file}": content, f"{stem}.txt": b"Assignment: Lab_1\n"}

    def export(self, path):
        table = [
            ["Last Name", "First Name", "Username", "Student ID", "Last Access", "Availability"]
        ]
        table[0] += ["Total [Total Pts: up to 44 Score] |1344230", self.title]
        for one in self.members:
            cell = self.cell(one) or "Needs Grading" * (one.id in self.times)
            table.append([one.last, one.first, one.login, one.id, "", "Yes", "12.50", cell])
        return write(path, table, "utf-16", delimiter="\t", quoting=csv.QUOTE_ALL)

    def groups(self, path):
        table = [["Group Code", "User Name", "Student Id", "First Name", "Last Name"]]
        for one in filter(lambda one: one.team, self.members):
            table.append([one.team.replace(" ", "_gc_"), one.login, one.id, one.first, one.last])
        return ["--groups", write(path, table)]

    def take(self, path):
        for row in self.read(path):
            assert list(row) == ["Last Name", "First Name", "Username", self.title]
            self.grades[int(row["Username"].removeprefix("s_"))] = float(row[self.title])


class Brightspace(Site):
    usernames = False

    @property
    def title(self):
        return f"Lab 1 Points Grade <Numeric MaxPoints:{self.possible}>"

    def files(self, member, content, time, file):
        name = f"{member.login} {member.name}" if self.usernames else member.name
        name = f"{member.team} - {member.name}" if member.team else name
        clock = f"{time:%I%M %p}".lstrip("0")
        folder = f"9{member.id}-442356 - {name} - {time:%b} {time.day}, {time.year} {clock}"
        return {f"{folder}/{file}": content, "index.html": b"<html></html>"}

    def export(self, path):
        table = [["OrgDefinedId", "Username", "Last Name", "First Name", "Lab teams", self.title]]
        table[0] += ["Lab 2 Points Grade <Numeric MaxPoints:20>", "End-of-Line Indicator"]
        for one in self.members:
            identity = [f"#00{one.id}", f"#{one.login}", one.last, one.first]
            table.append([*identity, one.team, self.cell(one), "12.5", "#"])
        return write(path, table)

    def take(self, path):
        for row in self.read(path):
            assert list(row) == ["OrgDefinedId", "Username", self.title, "End-of-Line Indicator"]
            self.grades[int(row["OrgDefinedId"].removeprefix("#"))] = float(row[self.title])


EVERY = [Canvas, Moodle, Blackboard, Brightspace]
