"""A MyST page as the .ipynb file that a reader downloads or works in."""

import re
from copy import deepcopy

import nbformat

from bayeslabs.notebooks.myst import Source, read, tags

_TERM = re.compile(r"\{term\}`([^`<]+?)(?:\s*<[^`>]+>)?`")
_LINK = re.compile(r"(?<=\]\()[\w./-]+\.md(?=[#)])")
_EXPLORER = re.compile(r'<div class="explorer".*?</div>', re.DOTALL)


def standalone(source: Source) -> str:
    """The notebook's JSON, without the hidden cells and the markup that only the site shows."""

    def relink(match: re.Match[str]) -> str:
        target = source.path.parent / match[0]
        is_notebook = target.is_file() and read(target).runnable
        return match[0].removesuffix(".md") + ".ipynb" if is_notebook else match[0]

    notebook = deepcopy(source.notebook)
    notebook.cells = [cell for cell in notebook.cells if "remove-cell" not in tags(cell)]
    for key in ("jupytext", "source_map"):
        notebook.metadata.pop(key, None)
    for number, cell in enumerate(notebook.cells):
        cell.id = f"cell-{number}"
        if cell.cell_type == "markdown":
            text = _LINK.sub(relink, _TERM.sub(r"*\1*", cell.source))
            cell.source = _EXPLORER.sub("*The course's site has an interactive figure here.*", text)
    return nbformat.writes(notebook) + "\n"
