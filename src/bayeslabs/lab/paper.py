"""A notebook as one page of HTML for the printer. It runs no script, and fetches nothing."""

import re
from collections.abc import Iterator

import nh3
from markdown_it import MarkdownIt
from markupsafe import Markup
from nbformat import NotebookNode
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import PythonLexer

from bayeslabs.grading.report import markup

FOLDED = re.compile(r"<details>.*</details>", re.DOTALL)  # hints, and a quiz's answers
COLOURS = re.compile(r"\x1b\[[\d;]*m")

_markdown = markup.with_maths(MarkdownIt().enable("table"))


def _clean(html: str) -> Markup:
    attributes = markup.ATTRIBUTES | {"img": {"src", "alt"}}
    attributes["*"] = attributes["*"] | {"colspan", "rowspan"}
    tags = nh3.ALLOWED_TAGS | markup.MATHML
    return Markup(nh3.clean(html, tags=tags, attributes=attributes, url_schemes={"data"}))


def _picture(bundle: NotebookNode) -> str | None:
    kind = next((kind for kind in ("image/png", "image/jpeg") if kind in bundle), None)
    return kind and f"data:{kind};base64,{''.join(bundle[kind].split())}"


def _output(output: NotebookNode) -> Markup:
    data = output.get("data", {})
    if picture := _picture(data):
        return Markup('<img alt="" src="{}">').format(picture)
    if "text/html" in data:
        return Markup('<div class="output">{}</div>').format(_clean(data["text/html"]))
    error = output.get("ename") and f"{output.ename}: {output.evalue}"
    text = error or output.get("text") or data.get("text/plain", "")
    return Markup("<pre>{}</pre>").format(COLOURS.sub("", text))


def blocks(notebook: NotebookNode) -> Iterator[Markup]:
    for cell in notebook.cells:
        if cell.cell_type == "markdown":
            text = FOLDED.sub("", cell.source)
            for name, bundle in cell.get("attachments", {}).items():
                text = text.replace(f"attachment:{name}", _picture(bundle) or "")
            yield _clean(_markdown.render(text))
        elif cell.source.strip():
            yield Markup(highlight(cell.source, PythonLexer(), HtmlFormatter(noclasses=True)))
            yield from map(_output, cell.get("outputs", []))
