"""Interactive figures: `<div class="explorer" data-explorer="NAME">` runs figures/NAME.js.

A figure that needs results takes them from the JSON output of a cell tagged `explorer-data`.
"""

import json
import re
from pathlib import Path
from typing import Any

import nbformat
from nbformat import NotebookNode
from sphinx.application import Sphinx
from sphinx.config import Config
from sphinx.util import logging

from bayeslabs.course import Course
from bayeslabs.notebooks.myst import tags

logger = logging.getLogger(__name__)


def with_data(notebook: NotebookNode) -> NotebookNode:
    """The notebook with each `explorer-data` cell replaced by a script element of its output."""

    def embedded(cell: NotebookNode) -> NotebookNode:
        data = json.dumps(cell.outputs[-1].data["application/json"], separators=(",", ":"))
        data = data.replace("<", "\\u003c")
        element = f'<script type="application/json" id="explorer-data">{data}</script>'
        return nbformat.v4.new_markdown_cell(element)

    cells = [embedded(cell) if "explorer-data" in tags(cell) else cell for cell in notebook.cells]
    return nbformat.from_dict({**notebook, "cells": cells})


def _add_scripts(app: Sphinx, page: str, _template: str, context: dict[str, Any], _: Any) -> None:
    names = re.findall(r'<div class="explorer" data-explorer="([^"]*)"', context.get("body", ""))
    if not names:
        return
    for name in names:
        if not any((folder / f"{name}.js").exists() for folder in _folders(app)):
            logger.warning("There is no interactive figure figures/%s.js.", name, location=page)
    for script in ("vendor/chart.js/chart.umd.min", "explorer", *names):
        app.add_js_file(f"{script}.js", loading_method="defer")


def _folders(app: Sphinx) -> list[Path]:
    return [one.figures for one in Course.find(Path(app.srcdir)).chain if one.figures.is_dir()]


def _serve(app: Sphinx, config: Config) -> None:
    config.html_static_path = [*config.html_static_path, *map(str, reversed(_folders(app)))]


def setup(app: Sphinx) -> None:
    app.connect("config-inited", _serve)
    app.connect("html-page-context", _add_scripts)
