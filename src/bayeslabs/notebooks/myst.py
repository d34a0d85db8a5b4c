"""Read a MyST page as a notebook: a lesson, a solution or a student's work."""

import re
from dataclasses import dataclass
from pathlib import Path

from jupytext.myst import myst_to_notebook
from nbformat import NotebookNode

from bayeslabs.errors import UserError

# What a notebook may declare in its front matter, as `bayeslabs: {needs: engines}`.
NEEDS = ("classic-data", "engines")

ANCHOR = re.compile(r"[\s,:\[{]&([\w-]+)\s")
ALIAS = re.compile(r"[\s,:\[{]\*([\w-]+)(?=[\s,:\]}])")


@dataclass(frozen=True)
class Source:
    """A Markdown page, as the cells of a notebook."""

    path: Path
    notebook: NotebookNode

    @property
    def needs(self) -> str | None:
        return self.notebook.metadata.get("bayeslabs", {}).get("needs")

    @property
    def runnable(self) -> dict[int, NotebookNode]:
        """The cells that a run executes, by their position among all the cells."""
        return {
            index: cell
            for index, cell in enumerate(self.notebook.cells)
            if cell.cell_type == "code" and "skip-execution" not in tags(cell)
        }

    def line(self, index: int) -> int:
        return self.notebook.metadata.source_map[index]


def tags(cell: NotebookNode) -> list[str]:
    return cell.metadata.get("tags", [])


def read(path: Path) -> Source:
    try:
        source = parse(path.read_bytes(), path)
    except OSError as error:
        raise UserError(f"{path} cannot be read: {error.strerror}.") from None
    settings = source.notebook.metadata.get("bayeslabs", {})
    if not isinstance(settings, dict) or settings.get("needs") not in (None, *NEEDS):
        raise UserError(
            f"{path}: write what a notebook needs as `bayeslabs: {{needs: engines}}`. "
            f"Choose from: {', '.join(NEEDS)}."
        )
    return source


def parse(content: bytes, path: Path) -> Source:
    """`content` may be a stranger's, and `path` is only its name."""
    try:
        text = re.sub(r"\r\n?", "\n", content.decode("utf-8-sig"))
    except UnicodeDecodeError:
        raise UserError(f"{path} cannot be read as MyST in UTF-8.") from None
    # YAML that repeats parts of itself can expand without end.
    if set(ANCHOR.findall(text)) & set(ALIAS.findall(text)):
        raise UserError(f"{path} cannot be read as MyST: its YAML has aliases.")
    try:
        return Source(path, myst_to_notebook(text, add_source_map=True))
    except Exception as error:  # Jupytext lets through whatever YAML, JSON and nbformat raise
        line = found[1] if (found := re.search(r"at line (\d+)", str(error))) else 1
        raise UserError(f"{path}:{line}: it cannot be read as MyST. {error}") from None
