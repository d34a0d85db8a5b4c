"""Find a notebook's answers to the written questions, wherever they were typed."""

import ast
import re
import warnings
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import lru_cache

from bayeslabs.grading.assignment import Assignment
from bayeslabs.grading.record.entries import Piece, Written, digest
from bayeslabs.notebooks.submitted import Cell

HEADING = re.compile(r" {0,3}#{1,6} +(?:Exercise|Question) ([\w.-]+\.\w+)")
PLACEHOLDER = re.compile(r"\*Write your answer to ([\w.-]+\.\w+) here\.\*")
EDITED_HEADING = re.compile(r"(?:\A|\n[#*]).*\Z")  # the last line above a question's own words
SENTENCE = re.compile(r"(?:[^\W\d_]{1,30}[,.;:'’]{0,2} ){4}[^\W\d_]")
COMMENT_OR_STRING = re.compile(r"""[#"'].*""")
LINE_CHARACTERS = 300  # of a line that is tried as Python
LANDMARK_CHARACTERS = 40  # nobody would type so long a line of the template by chance


@lru_cache(maxsize=256)
def _template(lab: Assignment) -> tuple[set[str], dict[str, str]]:
    """The template's lines, and the section of each line that tells where in it a reader is."""
    sections, section = defaultdict(set), ""
    for cell in lab.template:
        for line in [] if cell.code else map(str.strip, cell.source.splitlines()):
            if line.startswith("#"):
                section = heading[1] if (heading := HEADING.match(line)) else ""
            if line.startswith("#") or len(line) >= LANDMARK_CHARACTERS:
                sections[line].add(section)
    return lab.given - {""}, {line: own.pop() for line, own in sections.items() if len(own) == 1}


def _pieces(cells: Sequence[Cell], lab: Assignment) -> Iterator[tuple[str, Piece]]:
    """The student's own text, a cell at a time, with the section that it stands in."""
    ours, landmarks = _template(lab)
    answer_cells = {c.id: found[1] for c in lab.template if (found := PLACEHOLDER.match(c.source))}
    tasks = sorted([*lab.solution.tasks, *lab.questions], key=lambda task: task.cells[0].line)
    order, section = {task.id: at for at, task in enumerate(tasks)}, ""
    for cell in cells:
        section = answer_cells.get(cell.id, section) if cell.id else section
        lines: list[str] = []
        for line in cell.source.splitlines():
            heading = HEADING.match(line)
            # An answer may have headings of its own about the exercises before it.
            if heading and section in order and line.strip() not in ours:
                back = order.get(heading[1], len(order)) < order[section]
                heading = (
                    None
                    if back and heading[1] in lab.tasks and section not in lab.tasks
                    else heading
                )
            found = heading or PLACEHOLDER.search(line)
            here = found[1] if found else landmarks.get(line.strip(), section)
            if here != section:
                text = "\n".join(lines).rstrip()
                if not (found or line.startswith("#")):
                    text = EDITED_HEADING.sub("", text)
                yield section, Piece(text, cell.code)
                section, lines = here, []
            if line.strip() not in ours and not heading:
                lines.append(PLACEHOLDER.sub("", line))
        yield section, Piece("\n".join(lines), cell.code)


def _is_sentence(line: str) -> bool:
    """In a comment or a string, or else not Python, in which a list of names can look like one."""
    if not SENTENCE.search(line):
        return False
    if (said := COMMENT_OR_STRING.search(line)) and SENTENCE.search(said[0]):
        return True
    code = line.strip()[:LINE_CHARACTERS]
    for attempt in (code, f"{code} pass"):
        with (
            suppress(SyntaxError, ValueError, MemoryError),
            warnings.catch_warnings(action="ignore"),
        ):
            ast.parse(attempt)
            return False
    return True


def _words(piece: Piece) -> str:
    """Of code, only the lines that read as a sentence."""
    lines = piece.text.splitlines()
    return "\n".join(filter(_is_sentence, lines)) if piece.code else piece.text


def answers(cells: Sequence[Cell], lab: Assignment) -> dict[str, Written]:
    own = [(section, piece) for section, piece in _pieces(cells, lab) if piece.text.strip()]
    questions = {question.id for question in lab.questions}
    elsewhere = (_words(piece) for section, piece in own if section not in questions)
    unanswered = questions - {section for section, _ in own}
    stray = [Piece(text) for text in elsewhere if text] if unanswered else []
    found = {}
    for question in lab.questions:
        if under := [piece for section, piece in own if section == question.id]:
            found[question.id] = Written(under)
        elif stray:
            label = Piece("[Nothing stands under this question. Elsewhere, the notebook says:]")
            found[question.id] = Written([label, *stray])
        else:
            # A mark for this is one for the whole notebook, and must not outlive a change to it.
            label = Piece(f"[No answer was found in notebook {digest(own)[:6]}.]")
            found[question.id] = Written([label], blank=True)
    return found
