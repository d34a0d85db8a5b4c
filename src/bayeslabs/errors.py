"""The exceptions whose messages are for people. The command line shows no traceback for them."""


class UserError(Exception):
    """Something that the user can put right. The message says what, and how."""


class Unreadable(Exception):
    """A student's file cannot be graded. The message says why, to them and to their instructor."""
