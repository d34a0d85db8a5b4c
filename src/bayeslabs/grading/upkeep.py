"""The commands that work on a graded folder and run no notebook."""

from collections.abc import Callable, Sequence
from contextlib import closing
from pathlib import Path

from bayeslabs.errors import UserError
from bayeslabs.files import write
from bayeslabs.grading import folder
from bayeslabs.grading.marks import gradebook, grades, sheet
from bayeslabs.grading.marks import merge as merging
from bayeslabs.grading.marks.adjust import Adjuster, chosen_lab
from bayeslabs.grading.record.database import FILE, Record
from bayeslabs.grading.report import term, terminal, views


def _change(out: Path, change: Callable[[Record], object]) -> None:
    with folder.opened(out) as record:
        with record.transaction():
            change(record)
        terminal.tell(out, views.publish(record))


def update(out: Path, lab: str | None = None, book: gradebook.Options | None = None) -> None:
    def change(record: Record) -> None:
        if book:
            name = chosen_lab(record, lab)
            gradebook.add(record, name, gradebook.read(record, record.labs[name], book))

    _change(out, change)


def merge(out: Path, paths: Sequence[Path]) -> None:
    def change(record: Record) -> None:
        with record.at_desk() as desk:
            for path in paths:
                file = path / sheet.NAME if path.is_dir() else path
                home = file.resolve().parent
                name = f"{home.name}/{file.name}" if file.name == sheet.NAME else file.name
                if file.name == sheet.NAME and (home / FILE).exists() and home != out.resolve():
                    with closing(Record(home)) as other:
                        desk.notices += merging.merge(record, other, home.name)
                        if other.desk.sheets.get(file.name) == folder.fingerprint(file):
                            continue  # it says nothing that their record has not
                desk.notices += sheet.Importer(record, name, own=False).take(file)

    _change(out, change)


def adjust(
    out: Path, lab: str | None, reason: str, undo: bool, action: Callable[[Adjuster], None]
) -> None:
    _change(out, lambda record: action(Adjuster(record, chosen_lab(record, lab), reason, undo)))


def term_table(folders: Sequence[Path], out: Path) -> None:
    labs, homes = {}, dict[str, Path]()
    for path in folders:
        with folder.opened(path) as record:
            for name, own in grades.of_term(record).items():
                if term.was_set(own):
                    if homes.setdefault(name, path).resolve() != path.resolve():
                        raise UserError(
                            f"{name} is in both {homes[name]} and {path}. Give one of them."
                        )
                    labs[name] = own
    if out.exists() and not (out.is_file() and out.read_bytes().startswith(term.START)):
        raise UserError(f"{out} exists and is not a term's table. Choose another --out.")
    write(out, term.table(labs))
    terminal.say([f"Wrote {out}, with {', '.join(sorted(labs))}."])
