"""The data cards describe the tables that `load` returns."""

import os
import re

import pandas as pd
import pytest
from bundled import COURSE, ROOT

from bayeslabs import load

DATA = ROOT / "data"
SHIPPED = sorted(path.stem for path in DATA.glob("*.csv"))
_, *PARTS = re.split(r"^## (.+)$", (DATA / "README.md").read_text(encoding="utf-8"), flags=re.M)
CARDS = dict(zip(PARTS[::2], PARTS[1::2], strict=True))


def table_of(heading):
    """The cells of a card's table, keyed by the name in the first."""
    rows = re.findall(r"^\| `(\w+)` \|(.+)\|$", CARDS[heading], flags=re.M)
    return {name: [cell.strip() for cell in cells.split("|")] for name, cells in rows}


def count(text):
    return int(text.replace(",", "") or 0)


def quoted(text):
    return set(re.findall(r"`([^`]+)`", text))


def test_every_table_has_a_card_and_every_card_a_table():
    assert sorted(CARDS) == sorted([*SHIPPED, "Classic data sets"])
    assert list(table_of("Classic data sets")) == list(COURSE.downloads)


@pytest.mark.parametrize("name", SHIPPED)
def test_a_card_gives_its_rows_and_provenance(name):
    facts = dict(re.findall(r"^- \*\*(.+):\*\* (.+)$", CARDS[name], flags=re.M))
    assert list(facts) == ["Rows", "Collected by", "Came through", "Licence"]
    assert count(facts["Rows"].split()[0]) == len(load(name))


@pytest.mark.parametrize("name", SHIPPED)
def test_a_card_gives_each_column_with_its_levels_and_missing_values(name):
    table, described = load(name), table_of(name)
    assert list(described) == list(table)
    for column, (meaning, missing) in described.items():
        values = table[column]
        assert count(missing) == values.isna().sum(), column
        if pd.api.types.is_string_dtype(values) and values.nunique() < 10:
            assert quoted(meaning) == set(values.dropna()), column


@pytest.mark.skipif(not os.environ.get("BAYESLABS_DATA"), reason="BAYESLABS_DATA is not set")
@pytest.mark.parametrize("name", COURSE.downloads)
def test_a_classic_set_has_the_rows_and_columns_listed(name):
    rows, holds, *_ = table_of("Classic data sets")[name]
    table = load(name)
    assert count(rows) == len(table)
    assert quoted(holds) <= set(table)
