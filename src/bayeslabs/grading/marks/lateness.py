"""How late an attempt is, and what that costs."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta

from bayeslabs.grading.record.entries import Decision, Origin


@dataclass(frozen=True)
class Lateness:
    late: bool = False
    days: int = 0  # or parts of a day
    percent: float = 0  # of the lab's points
    time: datetime | None = None
    due: datetime | None = None
    doubt: str = ""


def assess(origin: Origin, decisions: Mapping[tuple[str, str], Decision]) -> Lateness:
    """`decisions` are those in force for the lab, the student and the attempt."""
    given, policy, extension = (decisions.get((k, "")) for k in ("handed-in", "due", "extend"))
    time = datetime.fromisoformat(given.value) if given else origin.time
    if not policy:
        excused = extension and time and time <= datetime.fromisoformat(extension.value)
        return Lateness(bool(origin.late) and not excused, time=time)
    due = datetime.fromisoformat(policy.value["time"])
    due = max(due, datetime.fromisoformat(extension.value)) if extension else due
    daily, most = policy.value["penalty"], policy.value["at_most"]
    ask, doubt = "Give the time with `adjust handed-in`.", ""
    if time:
        days = max(0, math.ceil((time.replace(second=0) - due) / timedelta(days=1)))
        if days and origin.late is False and not given:
            doubt = "It is penalised as late, but the LMS shows an extension."
    elif origin.late and extension:
        days, doubt = 0, f"It missed the due date, and is taken to meet its extension. {ask}"
    else:
        days = int(bool(origin.late))
        if days and daily < most:
            doubt = f"The LMS says that it is late, but not how late, so one day is counted. {ask}"
    return Lateness(days > 0, days, min(days * daily, most), time, due, doubt if daily else "")
