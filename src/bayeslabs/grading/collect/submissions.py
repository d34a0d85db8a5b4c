"""Turn a download into submissions. Whatever cannot be graded becomes one too, with the reason."""

import hashlib
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePosixPath

from bayeslabs.errors import Unreadable, UserError
from bayeslabs.grading.assignment import Assignment, Assignments
from bayeslabs.grading.collect import content, files, owners, written
from bayeslabs.grading.collect.files import File
from bayeslabs.grading.collect.owners import HandIn
from bayeslabs.grading.record.entries import Origin, Owner, Written
from bayeslabs.grading.run.protocol import Cell
from bayeslabs.notebooks import submitted

NOTEBOOKS = {".ipynb", ".md", ".json", ".txt", ""}
EXPORTS = {".pdf", ".html", ".htm"}
TYPED = ("_text.html", "_link.html", "onlinetext.html")
INNER_ZIP_BYTES = 500 * 2**20


@dataclass(frozen=True)
class Submission:
    origin: Origin
    file: File
    digest: str = ""  # of its content, if that could be read
    lab: Assignment | None = None
    cells: Sequence[Cell] = ()
    written: dict[str, Written] = field(default_factory=dict)
    shown: dict[str, float] = field(default_factory=dict)
    quoted: Sequence[str] = ()
    untouched: bool = False
    doubt: str = ""  # about its version
    status: str = ""  # empty if it can be run
    note: str = ""

    @property
    def owner(self) -> Owner:
        return self.origin.owner


def collect(
    path: Path, labs: Assignments, only: str | None = None, skip: Iterable[Path] = ()
) -> list[Submission]:
    """Every submission in a notebook, a folder or a zip, in order of student."""
    only = only and labs[only].name
    if not path.exists():
        raise UserError(f"{path} does not exist.")
    try:
        if path.is_dir():
            found = list(files.in_folder(path.resolve(), {other.resolve() for other in skip}))
            groups = owners.group(found, path.resolve().name, zipped=False)
        elif path.suffix.lower() == ".zip":  # it stays open for as long as its files are in use
            groups = owners.group(files.in_zip(files.open_zip(path)), path.stem, zipped=True)
        else:
            groups = owners.group([files.on_disk(path)], path.stem, zipped=False)
    except (Unreadable, OSError) as error:
        raise UserError(f"{path} cannot be read. {error}") from None
    return of_class(groups, labs, only)


def of_class(groups: Sequence[HandIn], labs: Assignments, only: str | None) -> list[Submission]:
    if not groups:
        raise UserError("there are no files to grade there.")
    handed_in = [_of_student(own, labs) for own in groups]
    worked = {one.lab.name for own in handed_in for one in own if one.lab and not one.untouched}
    return [one for own in handed_in for one in _choose(own, only, worked)]


def main_lab(submissions: Sequence[Submission]) -> str:
    """The lab that the class was set, if that is clear. A stray notebook leaves it so."""
    counts = Counter(one.lab.name for one in submissions if one.lab and not one.status)
    ranked = [*counts.most_common(2), ("", 0), ("", 0)]
    return ranked[0][0] if ranked[0][1] >= 2 * ranked[1][1] else ""


def _choose(own: list[Submission], only: str | None, worked: set[str]) -> list[Submission]:
    """Leave out what merely came along in a clone: other labs, and their untouched templates."""
    notebooks = [one for one in own if one.lab]
    if only:
        wanted = [one for one in notebooks if one.lab and one.lab.name == only]
    else:
        wanted = [
            one for one in notebooks if (one.lab and one.lab.name in worked) or len(notebooks) == 1
        ]
    chosen = [one for one in wanted if not one.untouched]
    broken = [one for one in own if not one.lab and one.status != "export"]
    exports = [one for one in own if one.status == "export"]
    if chosen:
        labels = ", ".join(one.file.label for one in exports)
        also = f"Also handed in: {labels}." if exports else ""
        return [replace(one, note=also) for one in chosen] + broken
    # The work may be in a file that cannot be read, so a template beside it is no reason for a 0.
    if broken or exports:
        return broken + [replace(one, status="unreadable") for one in exports]
    if wanted:
        return wanted
    if only and (others := [one for one in notebooks if not one.untouched]):
        return [
            replace(one, status="other-lab", note=f"It answers {one.lab.name}, not {only}.")
            for one in others
            if one.lab
        ]
    note = "It holds only untouched templates. Name the lab with --lab to give it 0."
    return [Submission(own[0].origin, own[0].file, own[0].digest, status="unknown-lab", note=note)]


def _of_student(own: HandIn, labs: Assignments) -> list[Submission]:
    found = [one for file, origin in own for one in _of_file(origin, file, labs)]
    if found:
        return found
    # With nothing like a notebook, say what is wrong with the likeliest file.
    file, origin = min(own, key=lambda pair: _suffix(pair[0]) not in NOTEBOOKS)
    note = "It is not a notebook. Hand in the .ipynb file."
    if len(own) > 1:
        note = f"None of the {len(own)} files is a notebook. Hand in the .ipynb file."
    elif _suffix(file) in NOTEBOOKS:
        try:
            submitted.read(file.name, file.read())
            return [_unknown(Submission(origin, file))]
        except Unreadable as error:
            note = str(error)
    return [Submission(origin, file, status="unreadable", note=note)]


def _suffix(file: File) -> str:
    return PurePosixPath(file.name).suffix.lower()


def _unknown(submission: Submission) -> Submission:
    note = "It is a notebook, but not the exercises of any lab."
    return replace(submission, status="unknown-lab", note=note)


def _of_file(
    origin: Origin, file: File, labs: Assignments, nested: bool = False
) -> Iterator[Submission]:
    blank, suffix = Submission(origin, file), _suffix(file)
    folder = file.parts[-2] if len(file.parts) > 1 and file.parts[-2] != origin.owner.name else ""
    if folder in ("chapters", "docs", "solutions") and _came_with_course(folder, file.name, labs):
        return
    try:
        if suffix in EXPORTS:
            typed = origin.owner.system and file.name.endswith(TYPED)
            what = (
                "text or a link, typed into the LMS" if typed else "an export, which cannot be run"
            )
            yield replace(blank, status="export", note=f"It is {what}. Hand in the .ipynb file.")
        elif suffix == ".zip" and not nested:
            for inner in files.in_inner_zip(file, INNER_ZIP_BYTES):
                yield from _of_file(origin, inner, labs, nested=True)
        elif suffix in NOTEBOOKS or ".ipynb" in file.name.lower():
            held = file.read()
            blank = replace(blank, digest=hashlib.sha256(held).hexdigest())
            cells = submitted.read(file.name, held)
            if lab := content.recognise(cells, labs):
                lab = content.version(cells, lab)
                yield replace(
                    blank,
                    lab=lab,
                    cells=lab.runnable(cells),
                    written=written.answers(cells, lab),
                    shown=content.shown_scores(cells),
                    quoted=content.quoted(cells, lab),
                    untouched=content.untouched(cells, lab),
                )
            elif suffix != ".md":
                yield _unknown(blank)
    except Unreadable as error:
        if (
            suffix == ".zip"
            or ".ipynb" in file.name.lower()
            or isinstance(error, submitted.Conflict)
        ):
            yield replace(blank, status="unreadable", note=str(error))


def _came_with_course(folder: str, name: str, labs: Assignments) -> bool:
    if folder == "docs":
        return name.endswith(".md")
    stem = PurePosixPath(name).stem
    return stem in labs and (folder == "chapters" or name.endswith(".md"))
