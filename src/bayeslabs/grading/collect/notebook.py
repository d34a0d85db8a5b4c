"""Read the cells of a notebook that a stranger wrote, whatever state its metadata are in."""

import json
import re
from dataclasses import dataclass, field
from typing import Any

import msgspec
from markdown_it import MarkdownIt

from bayeslabs.grading.collect.files import Unreadable

CELLS = 5_000
CODE_CHARACTERS = 2_000_000
MYST_BYTES = 2 * 2**20

FRONT_MATTER = re.compile(r"\A---\n.*?\n---\n", re.DOTALL)
OPTIONS = re.compile(r"---\n.*?\n---\n|(?::[\w-]+:[^\n]*\n)*", re.DOTALL)


class Conflict(Unreadable):
    """Git has left two versions in the file."""


@dataclass(frozen=True)
class Cell:
    code: bool
    source: str
    hidden: bool = False  # tagged remove-cell
    id: str = ""
    outputs: list[dict[str, str]] = field(default_factory=list)  # each by its MIME types

    @property
    def printed(self) -> str:
        return "\n".join(output.get("text/plain", "") for output in self.outputs)


class _StoredCell(msgspec.Struct):
    cell_type: str = "code"
    source: str | list[str] = ""
    metadata: Any = None
    id: Any = ""
    outputs: Any = None


class _Stored(msgspec.Struct):
    cells: list[_StoredCell]


def read(name: str, content: bytes) -> list[Cell]:
    if not content.strip():
        raise Unreadable("The file is empty.")
    if b"\n>>>>>>>" in content and re.search(rb"(?m)^<{7}\s", content):
        raise Conflict(
            "It holds an unresolved git conflict: two versions, between lines of <<<<<<< and "
            ">>>>>>>. Keep one of them, and delete those lines."
        )
    cells = _myst(content) if name.lower().endswith(".md") else _ipynb(content)
    if len(cells) > CELLS or sum(len(c.source) for c in cells if c.code) > CODE_CHARACTERS:
        raise Unreadable(f"It has over {CELLS:,} cells or {CODE_CHARACTERS:,} characters of code.")
    return cells


def _ipynb(content: bytes) -> list[Cell]:
    """Read leniently: nbformat would refuse a notebook whose only fault is in its metadata."""
    try:
        stored = msgspec.convert(json.loads(content), _Stored)
    except msgspec.ValidationError:
        raise Unreadable("It is JSON, but not a Jupyter notebook.") from None
    except (ValueError, RecursionError):
        if content.startswith(b"%PDF") or content.lstrip().startswith(b"<"):
            raise Unreadable("It is a PDF or a web page under a notebook's name.") from None
        raise Unreadable("It is cut short or damaged: it is not valid JSON.") from None
    return [
        Cell(
            cell.cell_type == "code" and "skip-execution" not in str(cell.metadata),
            _text(cell.source),
            "remove-cell" in str(cell.metadata),
            _text(cell.id),
            list(map(_output, cell.outputs)) if isinstance(cell.outputs, list) else [],
        )
        for cell in stored.cells
    ]


def _text(stored: Any) -> str:
    text = "".join(map(str, stored)) if isinstance(stored, list) else str(stored)
    return text.encode(errors="replace").decode().replace("\r\n", "\n")


def _output(stored: Any) -> dict[str, str]:
    match stored:
        case {"data": dict(data)}:
            return {kind: _text(value) for kind, value in data.items()}
        case {"text": text}:
            return {"text/plain": _text(text)}
        case {"ename": name, "evalue": value}:
            return {"text/plain": _text(f"{name}: {value}")}
    return {}


def _prose(lines: list[str]) -> Cell:
    return Cell(False, "\n".join(line for line in lines if not line.startswith("+++")))


def _myst(content: bytes) -> list[Cell]:
    """Find the code cells. Jupytext would also expand a stranger's YAML, which can be endless."""
    if len(content) > MYST_BYTES:
        raise Unreadable(f"It is larger than {MYST_BYTES // 2**20} MB.")
    try:
        text = re.sub(r"\r\n?", "\n", content.decode("utf-8-sig"))
    except UnicodeDecodeError:
        raise Unreadable("It is not saved as UTF-8 text.") from None
    lines = FRONT_MATTER.sub("", text).split("\n")
    cells, start = [], 0
    for token in MarkdownIt("commonmark").disable("inline").parse("\n".join(lines)):
        if token.map and token.level == 0 and token.info.startswith("{code-cell}"):
            options = OPTIONS.match(token.content)
            assert options
            cells.append(_prose(lines[start : token.map[0]]))
            code, hidden = "skip-execution" not in options[0], "remove-cell" in options[0]
            cells.append(Cell(code, token.content[options.end() :], hidden))
            start = token.map[1]
    if not cells:
        raise Unreadable("It is Markdown with no code cells.")
    cells.append(_prose(lines[start:]))
    return [cell for cell in cells if cell.source.strip()]
