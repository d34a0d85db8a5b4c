"""Times as instructors type them and learning systems print them: local, to the minute."""

import re
from datetime import datetime
from functools import cache
from typing import Any

from bayeslabs.errors import UserError


@cache
def _parser() -> Any:
    from dateparser import DateDataParser  # slow to import, and Canvas gives no times

    return DateDataParser(try_previous_locales=True, settings={"STRICT_PARSING": True})


@cache
def read(text: str) -> datetime | None:
    """A learning system's time, in any language, but not one whose day could be its month."""
    if re.match(r"\d{1,2}[-/.] ?\d{1,2}[-/.]", text):
        return None
    time = _parser().get_date_data(text).date_obj
    return time.replace(tzinfo=None) if time else None


def typed(text: str) -> datetime:
    """A day without a time lasts to its end."""
    try:
        time = datetime.fromisoformat(text.strip())
    except ValueError:
        time = None
    if time is None or time.tzinfo:
        raise UserError(
            f'{text!r} is not a time such as "2027-02-01 17:00", or a day such as 2027-02-01. '
            "Give it as your LMS shows it, without a time zone."
        )
    return time.replace(hour=23, minute=59) if len(text.strip()) <= 10 else time


def shown(time: datetime) -> str:
    return f"{time:%Y-%m-%d %H:%M}"
