"""Whose file is it? From the name that a learning system gave it, or from the folders."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import PurePosixPath

from bayeslabs.grading.collect.files import File
from bayeslabs.grading.lms import SYSTEMS
from bayeslabs.grading.lms.common import Parts
from bayeslabs.grading.record.entries import Origin, Owner

type HandIn = list[tuple[File, Origin]]  # what one owner handed in at one time


def group(files: Sequence[File], root: str, zipped: bool) -> list[HandIn]:
    """Sort the files of a download, whose own name is `root`, by student."""
    depth = _wrappers(files) if zipped else 0
    if {"chapters", "exercises"} <= {file.parts[depth] for file in files}:
        return [[(file, Origin(Owner(root))) for file in files]]  # one copy of the course
    named: dict[Parts, Origin] = {}
    for system in SYSTEMS.values():
        named |= system.origins([file.parts for file in files if file.parts not in named])
    groups = defaultdict(list)
    for file in files:
        inside = file.parts[depth:]
        if named and inside == ("index.html",):  # Brightspace's list of the others
            continue
        name = inside[0] if len(inside) > 1 else PurePosixPath(file.name).stem
        origin = named.get(file.parts) or Origin(Owner(name))
        groups[origin.owner, str(origin.time)].append((file, origin))
    return [groups[key] for key in sorted(groups)]


def _wrappers(files: Sequence[File]) -> int:
    """How many folders enclose everything, as when a folder of the class has been zipped."""
    depth = 0
    while (
        len(files) > 1
        and all(len(file.parts) > depth + 1 for file in files)
        and len({file.parts[depth] for file in files}) == 1
    ):
        depth += 1
    return depth
