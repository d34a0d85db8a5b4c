"""Learning systems, one module each. `common.System` says what such a module holds."""

from pathlib import Path

from bayeslabs.errors import UserError
from bayeslabs.grading import sheets
from bayeslabs.grading.lms import blackboard, brightspace, canvas, moodle
from bayeslabs.grading.lms.common import System, Wanted
from bayeslabs.grading.record.entries import Roster

# Canvas comes last, because its file names are the least distinctive.
SYSTEMS: dict[str, System] = {
    "Moodle": moodle,
    "Brightspace": brightspace,
    "Blackboard": blackboard,
    "Canvas": canvas,
}


def read_gradebook(path: Path, wanted: Wanted) -> Roster:
    sheet = sheets.read(
        path,
        lambda header, below: any(one.is_header(header, below) for one in SYSTEMS.values()),
        "a gradebook of Canvas (whose columns begin Student, ID), Moodle (whose rows begin like "
        "Participant 123), Blackboard (with a column Username) or Brightspace (with a column "
        "End-of-Line Indicator). Download it again, and leave its columns in order.",
    )
    if not sheet.rows:
        raise UserError(f"{path} lists no students.")
    below = next(iter(sheet.rows.values()))
    system = next(one for one in SYSTEMS.values() if one.is_header(sheet.header, below))
    return system.roster(sheet, wanted)
