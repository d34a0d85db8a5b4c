"""The `bayeslabs` command. Only argument parsing: each command imports its work when it runs."""

import argparse
import signal
import sys
from collections.abc import Sequence
from pathlib import Path

from bayeslabs.errors import UserError
from bayeslabs.grading.cli import add_commands


def _build(args: argparse.Namespace) -> None:
    from bayeslabs.book.build import build

    build(Path.cwd(), solutions=not args.no_solutions)


def _start(args: argparse.Namespace) -> None:
    from bayeslabs.book.start import start

    start(args.folder)


def _warm(args: argparse.Namespace) -> None:
    from bayeslabs.book.warm import warm

    signal.signal(signal.SIGTERM, signal.default_int_handler)
    warm()


def _exercises(args: argparse.Namespace) -> None:
    from bayeslabs.fading.generate import generate

    generate(Path.cwd(), args.labs, check=args.check)


def _references(args: argparse.Namespace) -> None:
    from bayeslabs.checks.references import regenerate

    regenerate(args.labs)


def parser() -> argparse.ArgumentParser:
    root = argparse.ArgumentParser(prog="bayeslabs", description="Build, teach and grade the labs.")
    commands = root.add_subparsers(required=True, metavar="COMMAND")

    start = commands.add_parser("start", help="make or update your own copy of the labs")
    start.add_argument("folder", type=Path, metavar="DIR", help="your work there is always kept")
    start.set_defaults(run=_start)

    warm = commands.add_parser("warm", help="compile the labs' models now, so that fits are quick")
    warm.set_defaults(run=_warm)

    build = commands.add_parser("build", help="execute the notebooks and build _build/html")
    build.add_argument("--no-solutions", action="store_true", help="leave every solution out")
    build.set_defaults(run=_build)

    exercises = commands.add_parser("exercises", help="generate the templates from the solutions")
    exercises.add_argument("labs", nargs="*", metavar="LAB", help="default: every lab")
    exercises.add_argument("--check", action="store_true", help="only fail if one is stale")
    exercises.set_defaults(run=_exercises)

    references = commands.add_parser("references", help="recompute the checks' reference answers")
    references.add_argument("labs", nargs="*", metavar="LAB", help="default: every lab")
    references.set_defaults(run=_references)

    add_commands(commands)

    return root


def main(argv: Sequence[str] | None = None) -> int:
    args = parser().parse_args(argv)
    try:
        args.run(args)
    except UserError as error:
        print(f"bayeslabs: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("bayeslabs: stopped. The same command carries on from here.", file=sys.stderr)
        return 1
    return 0
