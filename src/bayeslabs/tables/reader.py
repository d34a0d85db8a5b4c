"""`read_table`: a file as people save it gives the same table as a clean one, or says why not."""

from collections.abc import Iterable, Mapping
from itertools import filterfalse
from os import PathLike
from pathlib import Path

import pandas as pd

from bayeslabs.errors import UserError
from bayeslabs.tables import grids, layout, numerals
from bayeslabs.tables.columns import Reading, is_missing
from bayeslabs.tables.grids import Grid

type Several = str | float | Iterable[str | float]


def read_table(
    file: str | PathLike[str],
    columns: Several | None = None,
    *,
    labels: Several = (),
    missing: Several | Mapping[str, Several] = (),
    keep: Several = (),
    decimal: str | None = None,
    dayfirst: bool | None = None,
    sheet: str | None = None,
) -> pd.DataFrame:
    """Read a CSV file or a workbook, with rows numbered as in a spreadsheet.

    `Body mass (g)` becomes the column `body_mass_g`. Give `columns` to read only those. The other
    options answer a message: `labels` names columns that hold names although they look like
    numbers, `missing` lists codes for no value, in all columns or in each, and `keep` lists values
    that only look like such codes. `attrs["notes"]` says what was left out or converted.
    """
    if decimal not in (None, ".", ","):
        raise UserError(f"decimal must be '.' or ',', not {decimal!r}.")
    path = Path(file).expanduser()
    saved = grids.content(path)
    tabs = grids.tabs(path, saved) if saved.startswith(grids.WORKBOOK) else None
    try:
        if tabs is None:
            text = grids.decode(saved)
            if "\0" in text:
                raise UserError(f"it is not a table of text. {grids.SAVE}")
            delimiter = layout.delimiter(text)
            grid = grids.split(text, delimiter)
            layout.refuse_open_quotes(grid, delimiter)
            found = layout.find(layout.with_row_names(text, grid, delimiter))
        else:
            delimiter, found = "", layout.find(_tab(tabs, sheet))
        cells = pd.DataFrame([*found.rows.values()], [*found.rows], found.names, dtype=object)
        wanted = found.names if columns is None else _names(columns, found.names)
        reading = Reading(
            _names(labels, found.names),
            _codes(missing, found.names),
            _texts(keep),
            decimal,
            dayfirst,
            _decimal_marks(cells),
            delimiter,
        )
        read = {name: reading.column(cells[name]) for name in _names(wanted, found.names)}
    except UserError as error:
        raise UserError(f"{path.name}: {error}") from None
    table = pd.DataFrame(read, cells.index).rename_axis("row")
    table.attrs["notes"] = found.notes + reading.notes
    return table


def _texts(given: Several) -> list[str]:
    several = [given] if isinstance(given, str | int | float) else given
    return [one if isinstance(one, str) else f"{one:.15g}" for one in several]


def _codes(missing: Several | Mapping[str, Several], names: list[str]) -> dict[str, list[str]]:
    if isinstance(missing, Mapping):
        by_name = dict(zip(_names([*missing], names), map(_texts, missing.values()), strict=True))
    else:
        by_name = dict.fromkeys(names, _texts(missing))
    return {name: [code.lower() for code in codes] for name, codes in by_name.items()}


def _names(given: Several, names: list[str]) -> list[str]:
    wanted = list(map(layout.name, _texts(given)))
    for name in wanted:
        if names.count(name) != 1:
            number = names.count(name) or "no"
            raise UserError(f"it has {number} columns called {name!r}. Its columns are {names}.")
    return wanted


def _tab(tabs: dict[str, Grid], sheet: str | None) -> Grid:
    if sheet in tabs:
        return tabs[sheet]
    tables = [name for name, grid in tabs.items() if len(grid) > 1]
    if sheet is None and len(tables) < 2:
        return tabs[tables[0]] if tables else {}
    raise UserError(f"its tabs are {list(tabs)}. Choose one, as in sheet={next(iter(tabs))!r}.")


def _decimal_marks(cells: pd.DataFrame) -> set[str]:
    """Those that a column of numbers leaves in no doubt."""
    columns = ({*filterfalse(is_missing, one)} for _, one in cells.head(1_000).items())
    marks = (numerals.points(one) for one in columns if all(map(numerals.parse, one)))
    return {mark for one in marks if len(one) == 1 for mark in one}
