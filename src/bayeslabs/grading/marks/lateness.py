"""How late an attempt is, and what that costs."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from bayeslabs.grading.record.entries import Decision, Origin

ASK = "Give the time with `adjust handed-in`."


@dataclass(frozen=True)
class Lateness:
    late: bool = False
    days: int = 0  # or parts of a day
    percent: float = 0  # of the lab's points
    time: datetime | None = None
    due: datetime | None = None
    doubt: str = ""


def assess(
    origin: Origin, decisions: Mapping[tuple[str, str], Decision], earlier: Sequence[Origin] = ()
) -> Lateness:
    """`decisions` are those in force for the lab, the student and the attempt."""
    own = _assess(origin, decisions)
    known = [one for one in earlier if one.time or one.late is not None]
    if own.time or origin.late is not None or not known:
        return own
    # It came no sooner than the attempt before it.
    policy = decisions.get(("due", ""))
    doubt = f"This resubmission has no time, so it is taken to be as late as the one before. {ASK}"
    return replace(
        _assess(known[-1], decisions), doubt=doubt if policy and policy.value["penalty"] else ""
    )


def _assess(origin: Origin, decisions: Mapping[tuple[str, str], Decision]) -> Lateness:
    given, policy, extension = (decisions.get((k, "")) for k in ("handed-in", "due", "extend"))
    time = datetime.fromisoformat(given.value) if given else origin.time
    if not policy:
        excused = extension and time and time <= datetime.fromisoformat(extension.value)
        return Lateness(bool(origin.late) and not excused, time=time)
    due = datetime.fromisoformat(policy.value["time"])
    due = max(due, datetime.fromisoformat(extension.value)) if extension else due
    daily, most = policy.value["penalty"], policy.value["at_most"]
    doubt = ""
    if time:
        days = max(0, math.ceil((time.replace(second=0) - due) / timedelta(days=1)))
        if days and origin.late is False and not given:
            doubt = "It is penalised as late, but the LMS shows an extension."
    elif origin.late and extension:
        days, doubt = 0, f"It missed the due date, and is taken to meet its extension. {ASK}"
    else:
        days = int(bool(origin.late))
        if days and daily < most:
            doubt = f"The LMS says that it is late, but not how late, so one day is counted. {ASK}"
    return Lateness(days > 0, days, min(days * daily, most), time, due, doubt if daily else "")
