"""The arguments of the grading commands. Each imports its work when it runs."""

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from bayeslabs.course import Course

if TYPE_CHECKING:
    from bayeslabs.grading.marks.adjust import Adjuster
    from bayeslabs.grading.marks.gradebook import Options

STUDENT = "student", "STUDENT", "a name, login or id, or a team"
TIME = "time", "TIME", 'such as "2027-02-01 17:00", on the LMS\'s clock; a day lasts to its end'
ITEM = "item", "ITEM", "an exercise or question, such as 3.2, or `written` for every question"
POINTS = "points", "POINTS", "a number"

# Each action's help and arguments. Those after the first may be left out with --undo.
ACTIONS: dict[str, tuple[Any, ...]] = {
    "override": ("set a total, or one exercise's points", STUDENT, POINTS),
    "excuse": ("leave this lab out of a student's term", STUDENT),
    "due": ("set the due date and the late penalty", TIME),
    "extend": ("give a student a later due date", STUDENT, TIME),
    "handed-in": ("say when the attempt that counts was handed in", STUDENT, TIME),
    "drop": ("leave an exercise out for everyone", ITEM),
    "weight": ("change what an exercise is worth", ITEM, POINTS),
    "count": ("choose which attempt counts", STUDENT, ("attempt", "N", "as in attempts.csv")),
    "withdraw": ("set an attempt aside", STUDENT, ("attempt", "N", "as in attempts.csv")),
    "assign": ("say whose a submission is", ("owner", "OWNER", "the name or id on the file")),
    "overwrite": ("let our total replace a grade that was entered in the LMS", STUDENT),
    "settle": ("accept a flagged submission as it is", STUDENT),
}


def _book(args: Namespace) -> Options:
    from bayeslabs.grading.marks.gradebook import Options

    return Options(args.gradebook, args.column, args.out_of, args.groups)


def _grade(args: Namespace) -> None:
    from bayeslabs.grading.command import grade
    from bayeslabs.grading.run.limits import Limits

    limits = {name: value for name in vars(Limits()) if (value := getattr(args, name))}
    grade(
        Course.find(),
        args.path,
        args.out,
        lab=args.lab,
        book=_book(args),
        student=args.student,
        handed_in=args.handed_in,
        limits=Limits(**limits),
        jobs=args.jobs,
        sandbox=not args.unsafe_no_sandbox,
        container=args.container,
    )


def _mark(args: Namespace) -> None:
    from bayeslabs.grading.marking.server import serve

    serve(args.folder, args.port, args.marker, browse=not args.no_browser)


def _update(args: Namespace) -> None:
    from bayeslabs.grading.upkeep import update

    update(args.folder, args.lab, _book(args))


def _merge(args: Namespace) -> None:
    from bayeslabs.grading.upkeep import merge

    merge(args.folder, args.sheets)


def _adjust(args: Namespace) -> None:
    from bayeslabs.grading.upkeep import adjust

    def action(adjuster: Adjuster) -> None:
        match args.action:
            case "due":
                adjuster.due(args.time, args.penalty, args.at_most)
            case "drop" | "weight":
                adjuster.weight(args.item, vars(args).get("points", "0"))
            case "assign":
                adjuster.assign(args.owner, args.students)
            case "override":
                adjuster.override(adjuster.find(args.student), args.points, args.item)
            case name:
                rest = (vars(args)[argument[0]] for argument in ACTIONS[name][2:])
                getattr(adjuster, name.replace("-", "_"))(adjuster.find(args.student), *rest)

    adjust(args.folder, args.lab, args.reason, args.undo, action)


def _term(args: Namespace) -> None:
    from bayeslabs.grading.upkeep import term_table

    term_table(args.folders, args.out)


def _gradescope(args: Namespace) -> None:
    from bayeslabs.grading.gradescope.bundle import bundle

    bundle(Course.find(), args.lab, args.out, args.exam)


def _positive(text: str) -> int:
    if not text.isdecimal() or not 0 < int(text) < 10**9:
        raise ArgumentTypeError(f"{text!r} is not a whole number above 0")
    return int(text)


def _number(text: str) -> float:
    try:
        if 0 <= (value := float(text.removesuffix("%").replace(",", "."))) < 10**6:
            return value
    except ValueError:
        pass
    raise ArgumentTypeError(f"{text!r} is not a number of 0 or more")


def _add_gradebook(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--gradebook", type=Path, metavar="FILE", help="the LMS's export or grading worksheet")
    add("--column", metavar="TITLE", help="the gradebook's column, if its title is not the lab's")
    add("--out-of", type=_number, metavar="N", help="that column's points, if the file lacks them")
    add("--groups", type=Path, metavar="FILE", help="who is in which group")


def _add_grade(grade: ArgumentParser) -> None:
    add = grade.add_argument
    add("path", type=Path, metavar="PATH", help="a notebook, a folder, or an LMS's zip")
    add("--out", type=Path, metavar="DIR", required=True, help="the folder that keeps the record")
    add("--lab", help="grade only this lab (default: whichever is found)")
    _add_gradebook(grade)
    add("--student", help="whose file this is, if its name does not say")
    add("--handed-in", metavar="TIME", help='when it was handed in, as "2027-02-01 17:00"')
    add("--jobs", type=_positive, metavar="N", help="notebooks at a time (default: one a core)")
    add("--cell-seconds", type=_positive, metavar="N", help="time for one cell (default: 120)")
    add("--notebook-seconds", type=_positive, metavar="N", help="for all of them (default: 900)")
    add("--memory-mb", type=_positive, metavar="N", help="memory for a notebook (default: 3072)")
    isolation = grade.add_mutually_exclusive_group().add_argument
    isolation(
        "--container",
        action="store_true",
        help="isolate each notebook with Podman, which is the default on macOS and Windows",
    )
    isolation(
        "--unsafe-no-sandbox",
        action="store_true",
        help="run without isolation: submissions can read, change and send your files",
    )


def _add_actions(adjust: ArgumentParser) -> None:
    actions = adjust.add_subparsers(required=True, dest="action", metavar="ACTION")
    for name, (about, *arguments) in ACTIONS.items():
        add = actions.add_parser(name, help=about, description=about).add_argument
        for at, (dest, metavar, text) in enumerate(arguments):
            add(dest, metavar=metavar, help=text, nargs="?" if at or name == "due" else None)
        if name == "override":
            add("--item", help="set only this exercise or question, such as 3.2")
        elif name == "assign":
            add("students", nargs="*", metavar="STUDENT", help="one, or all of a team")
        elif name == "due":
            add("--penalty", type=_number, metavar="PERCENT", help="of the lab, each day")
            add("--at-most", type=_number, metavar="PERCENT", help="in all")
        add("--reason", default="", help="for the record; students never see it")
        add("--lab", help="if the folder holds several")
        add("--undo", action="store_true", help="take this adjustment back")


def add_commands(commands: Any) -> None:
    def command(name: str, about: str, run: object, folder: bool = True) -> ArgumentParser:
        parser = commands.add_parser(name, help=about, description=about)
        parser.set_defaults(run=run)
        if folder:
            parser.add_argument("folder", type=Path, metavar="DIR", help="the --out of `grade`")
        return parser

    _add_grade(command("grade", "run and score a class's notebooks", _grade, folder=False))

    add = command("mark", "mark written answers and settle flags, in a browser", _mark).add_argument
    add("--marker", metavar="NAME", help="for the history (default: your login)")
    add("--port", type=_positive, default=0, metavar="N", help="default: any that is free")
    add("--no-browser", action="store_true", help="only print the address")

    _add_actions(command("adjust", "override, excuse, extend, reweight and the like", _adjust))

    update = command("update", "take in the marks sheet or a new gradebook; run nothing", _update)
    _add_gradebook(update)
    update.add_argument("--lab", help="the gradebook's lab, if the folder holds several")

    add = command("merge", "take in other markers' sheets", _merge).add_argument
    add("sheets", type=Path, nargs="+", metavar="SHEET", help="a sheet, or a copy of the folder")

    add = command("term", "make one table of several graded folders", _term, False).add_argument
    add("folders", type=Path, nargs="+", metavar="DIR", help="each the --out of `grade`")
    add("--out", type=Path, metavar="FILE", required=True, help="the table, as CSV")

    add = command("gradescope", "build a Gradescope autograder", _gradescope, False).add_argument
    add("lab", metavar="LAB", help="the name of its solution, without .md")
    add("--out", type=Path, metavar="FILE", required=True, help="the zip")
    add("--exam", action="store_true", help="show no result until the grades are published")
