"""What to capture for one exercise, as it is sent to a student's process."""

from msgspec import Struct


class Plan(Struct):
    exercise: str
    names: list[str]
    uses: list[str]
    observers: dict[str, bytes]  # pickled, for each answer that is not captured as it is
