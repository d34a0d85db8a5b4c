"""This course, as the tests of its content and of the tool know it."""

import re

from bayeslabs.course import Course

COURSE = Course.bundled()
ROOT = COURSE.root


def blocks(page):
    """The language and the text of each code block in a page of the docs."""
    text = (ROOT / "docs" / page).read_text("utf-8")
    return [found[1:] for found in re.findall(r"^(`{3,})(\w+)\n(.*?)^\1$", text, re.S | re.M)]
