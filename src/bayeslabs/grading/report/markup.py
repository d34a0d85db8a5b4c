"""Text that someone else wrote, as HTML that can only be read: no script, link or request."""

import re
from functools import lru_cache

import nh3
from latex2mathml.converter import convert
from markdown_it import MarkdownIt
from markupsafe import Markup, escape
from mdit_py_plugins.dollarmath import dollarmath_plugin

FORMULA_CHARACTERS = 2_000
MATHML = {"math", "mfrac", "mi", "mn", "mo", "mover", "mpadded", "mroot", "mrow", "mspace", "msqrt"}
MATHML |= {"mstyle", "msub", "msubsup", "msup", "mtable", "mtd", "mtext", "mtr", "munder"}
MATHML |= {"munderover"}
LAYOUT = {"accent", "columnalign", "display", "fence", "form", "linethickness", "stretchy"}
ATTRIBUTES = {"*": LAYOUT | {"mathvariant"}, "mspace": {"width"}}  # of MathML


@lru_cache(maxsize=8192)
def maths(formula: str, block: bool) -> str:
    # The converter can define macros, which may expand without end, and passes text through.
    if len(formula) <= FORMULA_CHARACTERS and not re.search(
        r"\\(def|let|\w*(command|environment))", formula
    ):
        try:
            made = convert(formula, display="block" if block else "inline")
        except Exception:  # it has a dozen kinds, with no base class
            pass
        else:
            return nh3.clean(made, tags=MATHML, attributes=ATTRIBUTES)
    return f"<code>{escape(formula)}</code>"


def with_maths(parser: MarkdownIt) -> MarkdownIt:
    return parser.use(
        dollarmath_plugin,
        allow_labels=False,
        allow_space=False,
        allow_digits=False,
        double_inline=True,
        renderer=lambda formula, options: maths(formula, options["display_mode"]),
    )


_markdown = with_maths(MarkdownIt("js-default", {"breaks": False}))  # it leaves raw HTML as text
_markdown.disable(["link", "image", "autolink", "reference"])


@lru_cache(maxsize=8192)
def markdown(text: str) -> Markup:
    return Markup(_markdown.render(text))


def code(text: str) -> Markup:
    """A check's message, whose only markup is `code`."""
    return Markup(re.sub("`([^`]+)`", r"<code>\1</code>", str(escape(text))))


def table(html: str) -> Markup:
    """A notebook's stored output, as far as it is tables and plain text."""
    tags = {"table", "thead", "tbody", "tr", "th", "td", "div", "p", "code", "strong", "b", "br"}
    return Markup(nh3.clean(html, tags=tags, attributes={"*": {"colspan", "rowspan"}}))
