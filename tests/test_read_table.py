"""A table as people save it is read like a clean one, or refused with the cause."""

import csv
import datetime
import io
import re

import numpy as np
import openpyxl
import pandas as pd
import pytest
from bundled import COURSE
from hypothesis import given, settings
from hypothesis import strategies as st

from bayeslabs import data_path, load, read_table
from bayeslabs.errors import UserError
from bayeslabs.tables import grids

NAN = pytest.approx(np.nan, nan_ok=True)
CLEAN = "Body mass (g),Diet type,Notes\n1.5,None,a\n2,Café,\n,Café,b\n4.25,None,c\n"
WANTED = {
    "body_mass_g": [1.5, 2, NAN, 4.25],
    "diet_type": ["None", "Café", "Café", "None"],
    "notes": ["a", NAN, "b", "c"],
}


@pytest.fixture
def read(tmp_path):
    def read(content, *arguments, **options):
        path = tmp_path / "my data.csv"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_table(path, *arguments, **options).to_dict("list")

    return read


def workbook(**tabs):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in tabs.items():
        tab = book.create_sheet(name)
        for row in rows:
            tab.append(row)
    book.save(stream := io.BytesIO())
    return stream.getvalue()


ROWS = [
    ["Body mass (g)", "Diet type", "Notes"],
    [1.5, "None", "a"],
    [2, "Café", None],
    [None, "Café", "b"],
    [4.25, "None", "c"],
]
SAME = {
    "clean": CLEAN,
    "excel": "\ufeff" + CLEAN.replace("\n", "\r\n") + ",,\r\n\r\n",
    "old mac": CLEAN.replace("\n", "\r"),
    "windows": CLEAN.encode("cp1252"),
    "unicode text": CLEAN.replace(",", "\t").encode("utf-16"),
    "semicolons": CLEAN.replace(",", ";"),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "quoted decimal commas": CLEAN.replace("1.5", '"1,5"').replace("4.25", '"4,25"'),
    "bars": CLEAN.replace(",", "|"),
    "spaces": CLEAN.replace(",", " , "),
    "space before quotes": CLEAN.replace(",None", ', "None"'),
    "separate accent": CLEAN.replace("é", "e\u0301", 1),
    "another case": CLEAN.replace("25,None", "25,none"),
    "title": "My study\n\n" + CLEAN,
    "padded title": "My study,,\nSpring 2026,,\n" + CLEAN,
    "title with a comma": "Diets, by mass\n" + CLEAN,
    "sep line": "sep=;\n" + CLEAN.replace(",", ";"),
    "empty columns": "".join(f",{line},,\n" for line in CLEAN.splitlines()),
    "source": CLEAN + "Source: a survey,,\n",
    "remark": CLEAN + "\nWeighed in May,,\n",
    "total": CLEAN + "Total,,\n",
    "headings again": CLEAN.replace("\n,Café", "\n" + CLEAN.split("\n")[0] + "\n,Café"),
    "workbook": workbook(data=ROWS, empty=[]),
    "workbook with a title": workbook(data=[["My study"], [], *ROWS]),
} | {code: CLEAN.replace("\n,", f"\n{code},") for code in ["n/a", "#N/A", "NULL", "?", "-", "."]}


@pytest.mark.parametrize("content", SAME.values(), ids=SAME)
def test_an_untidy_file_reads_like_a_clean_one(read, content):
    assert read(content) == WANTED


COLUMNS = {
    "thousands": (["1,250", "23,400", "980"], ",", [1250, 23400, 980]),
    "thousands with points": (["1.250", "23.400", "980"], ";", [1250, 23400, 980]),
    "millions": (["1,250", "1,023,400"], ",", [1250, 1023400]),
    "lakhs": (["1,23,400", "1,250"], ",", [123400, 1250]),
    "both marks": (["1.250,5", "3"], ";", [1250.5, 3]),
    "spaced": (["1\u202f250,5", "12 000"], ";", [1250.5, 12000]),
    "swiss": (["1'250.5", "3"], ";", [1250.5, 3]),
    "three decimals": (["1.250", "23.400", "980"], ",", [1.25, 23.4, 980]),
    "a small one among them": (["1,250", "0,400"], ";", [1.25, 0.4]),
    "percentages": (["12%", "7.5 %", "0"], ",", [0.12, 0.075, 0]),
    "currency": (["$1,250.00", "-$3.50", "($7.00)", "8"], ",", [1250, -3.5, -7, 8]),
    "euros": (["1.250,00 €", "3,50 €"], ";", [1250, 3.5]),
    "units": (["12 kg", "3.5kg"], ",", [12, 3.5]),
    "signs": (["−2", "+3", "1.5E-03", ".5"], ",", [-2, 3, 0.0015, 0.5]),
    "codes": (["007", "7", "12"], ",", ["007", "7", "12"]),
    "bands": (["<18", "18-25", "26-40", "41-64"], ",", ["<18", "18-25", "26-40", "41-64"]),
    "numbered names": (["A1", "B2", "1st"], ",", ["A1", "B2", "1st"]),
    "no label": (["a", "-", "b", "?", "#N/A", "NULL"], ",", ["a", NAN, "b", NAN, NAN, NAN]),
    "plus and minus": (["+", "-"], ",", ["+", "-"]),
    "sodium": (["Na", "K", "NA"], ",", ["Na", "K", NAN]),
    "truth": (["TRUE", "false"], ",", ["True", "False"]),
}


def column(cells, delimiter=","):
    writer = csv.writer(stream := io.StringIO(), delimiter=delimiter)
    writer.writerows([("x", "age"), *((cell, 30 + row) for row, cell in enumerate(cells))])
    return stream.getvalue()


@pytest.mark.parametrize(("cells", "delimiter", "values"), COLUMNS.values(), ids=COLUMNS)
def test_a_column_as_people_write_it(read, cells, delimiter, values):
    assert read(column(cells, delimiter))["x"] == values


@pytest.mark.parametrize(
    "cells",
    [
        ["2024-03-04", "2024-03-25"],
        ["04/03/2024", "25/03/2024"],
        ["3/4/24", "3/25/24"],
        ["04.03.2024", "25.03.2024"],
        ["4 Mar 2024", "March 25, 2024"],
    ],
)
def test_dates(read, cells):
    assert read(column(cells))["x"] == [pd.Timestamp(2024, 3, 4), pd.Timestamp(2024, 3, 25)]


@pytest.mark.parametrize(
    ("content", "table"),
    [
        ("height\n170\n180\n", {"height": [170, 180]}),
        ("height\n1,7\n1,85\n", {"height": [1.7, 1.85]}),
        ("Full name\nAnn Lee\nBo Wu\n", {"full_name": ["Ann Lee", "Bo Wu"]}),
        ("Mass;Length, mm\n1;2,5\n3;4,5\n", {"mass": [1, 3], "length_mm": [2.5, 4.5]}),
        ("y  x\n1  2\n3  4\n", {"y": [1, 3], "x": [2, 4]}),
        ('"","y"\n"1",5\n"2",7\n', {"column_1": [1, 2], "y": [5, 7]}),
        ("land,1990\nChad,5\nPeru,7\n", {"land": ["Chad", "Peru"], "x1990": [5, 7]}),
        ("y;x\n1.250;3,5\n2.100;4\n", {"y": [1250, 2100], "x": [3.5, 4]}),
        (workbook(a=[["y", "on"], [1.251, datetime.date(2024, 3, 4)]]), None),
    ],
)
def test_other_layouts(read, content, table):
    assert read(content) == (table or {"y": [1.251], "on": [pd.Timestamp(2024, 3, 4)]})


# The content; what the message says; the option that it advises; and then the column.
DOUBTFUL = {
    "point": (column(["1.250", "2.100"], ";"), "row 2 has '1.250'", {"decimal": ","}, [1250, 2100]),
    "comma": (column(["1,250", "2,100"]), "may mark thousands", {"decimal": "."}, [1250, 2100]),
    "word": (column(["1", "lost"]), "row 3 has 'lost'", {"missing": ["lost"]}, [1, NAN]),
    "limit": (column(["1", "<0.5"]), "not a number", {"labels": ["x"]}, ["1", "<0.5"]),
    "code": (column(["1", "-999.0", "3"]), "a code", {"missing": {"x": ["-999"]}}, [1, NAN, 3]),
    "not a code": (column(["1", "999", "3"]), "a code", {"keep": ["999"]}, [1, 999, 3]),
    "region": (column(["EU", "NA"]), "may be a label", {"keep": ["NA"]}, ["EU", "NA"]),
    "genotypes": (column(["Aa", "aa"]), "Spell them alike", {"labels": ["x"]}, ["Aa", "aa"]),
    "units": (column(["1 kg", "900 g"]), "other units", {"labels": ["x"]}, ["1 kg", "900 g"]),
    "date": (
        column(["01/02/2024"] * 2),
        "month",
        {"dayfirst": True},
        [pd.Timestamp(2024, 2, 1)] * 2,
    ),
    "tabs": (workbook(a=[["x"], [1]], b=[["x"], [2]]), "tabs are", {"sheet": "a"}, [1]),
}


@pytest.mark.parametrize(("content", "cause", "advice", "values"), DOUBTFUL.values(), ids=DOUBTFUL)
def test_what_is_in_doubt_is_named_and_the_advice_works(read, content, cause, advice, values):
    with pytest.raises(UserError, match=cause) as refusal:
        read(content)
    ((option, value),) = advice.items()
    assert f"{option}={value!r}" in str(refusal.value)
    assert read(content, **advice)["x"] == values


REFUSED = {
    "row number": ("T\n" + CLEAN.replace("\n4.25", "\n\nten"), "row 7 has 'ten' for body_mass_g"),
    "infinity": (CLEAN.replace("4.25", "inf"), "row 5 has 'inf'"),
    "a footnote": (CLEAN.replace("4.25", "4²"), "row 5 has '4²'"),
    "too large": (CLEAN.replace("4.25", "1e999"), "row 5 has '1e999'"),
    "both marks": (CLEAN.replace("4.25", '"4,25"'), "Write them all alike"),
    "some percentages": (column(["12%", "12"]), "other units"),
    "long row": (CLEAN.replace("1.5", "1,5"), "row 2 has 4 cells"),
    "short row": (CLEAN.replace("2,Café,", "2,"), "row 3 has 2 cells"),
    "open quote": (CLEAN.replace(",a", ',"a'), "quotation mark"),
    "repeated name": (CLEAN.replace("Notes", "diet-type"), "2 columns called 'diet_type'"),
    "no headings": ("1,2\n3,4\n", "Add a row of headings"),
    "bare totals": ("y,x\n10,1\n20,9\n30,9\n40,9\n100,28\n", "row 6 looks like a summary"),
    "averages": ("who,x\na,1\nb,3\nMean,2\n", "row 4 looks like a summary"),
    "no such day": (column(["2024-02-30", "2024-02-03"]), "not a date"),
    "empty": ("", "no rows of data"),
    "headings only": (CLEAN.splitlines()[0], "no rows of data"),
    "a picture": (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "not a table"),
    "a broken workbook": (workbook(a=ROWS)[:200], "cannot be read as a workbook"),
}


@pytest.mark.parametrize(("content", "message"), REFUSED.values(), ids=REFUSED)
def test_a_faulty_file_is_refused_with_the_cause(read, content, message):
    with pytest.raises(UserError, match=message):
        read(content)


def test_only_the_columns_asked_for_need_be_sound(read):
    content = CLEAN.replace("4.25", "ten")
    assert read(content, ["Diet type"]) == {"diet_type": WANTED["diet_type"]}
    with pytest.raises(UserError, match="no columns called 'mass'.*'body_mass_g'"):
        read(content, ["mass"])


def test_a_file_that_is_absent_or_too_large(read, tmp_path, monkeypatch):
    with pytest.raises(UserError, match="cannot be read"):
        read_table(tmp_path / "absent.csv")
    monkeypatch.setattr(grids, "FILE_BYTES", 10)
    with pytest.raises(UserError, match="larger than"):
        read(CLEAN)


@pytest.mark.parametrize("name", COURSE.tables)
def test_the_courses_own_tables(name):
    table = read_table(data_path(f"{name}.csv")).reset_index(drop=True)
    pd.testing.assert_frame_equal(table, load(name), check_dtype=False)


@settings(max_examples=150, derandomize=True, deadline=None, database=None)
@given(
    st.lists(st.integers(-(10**9), 10**9), min_size=2, max_size=6),
    st.integers(0, 4),
    st.sampled_from([("", "."), (",", "."), (".", ","), ("", ","), (" ", ",")]),
    st.sampled_from(",;\t"),
)
def test_no_way_of_writing_numbers_is_misread(tmp_path_factory, whole, places, marks, delimiter):
    values = [one / 10**places for one in whole]
    swap = str.maketrans({",": marks[0], ".": marks[1]})
    cells = [f"{value:,.{places}f}".translate(swap) for value in values]
    path = tmp_path_factory.getbasetemp() / "numbers.csv"
    path.write_text(column(cells, delimiter), encoding="utf-8")
    if (marks[0], delimiter) == (".", ",") and places == 0:  # the same text as three decimals
        return
    try:
        table = read_table(path, keep=values)
    except UserError as error:
        assert "may mark thousands" in str(error)
        table = read_table(path, keep=values, decimal=marks[1])
    assert table["x"].tolist() == values


@pytest.mark.parametrize("mark", " \t;")
def test_the_row_names_that_r_writes_get_a_column(read, mark):
    text = '"speed"|"dist"\n"a b"|4|2\n"c"|7|10\n"d"|8|16\n'.replace("|", mark)
    assert read(text) == {"column_1": ["a b", "c", "d"], "speed": [4, 7, 8], "dist": [2, 10, 16]}


def test_a_decimal_comma_is_not_taken_for_a_row_name(read):
    with pytest.raises(UserError, match="row 2 has 3 cells"):
        read('"id","mass"\n"a",1,5\n"b",2,5\n')


def test_bands_are_labels(read):
    bands = ["<25", "25-29", "30-35", ">35"]
    assert read("age,n\n" + "".join(f"{band},1\n" for band in bands))["age"] == bands


def test_a_code_for_no_value_can_belong_to_one_column(tmp_path):
    (path := tmp_path / "t.csv").write_text("Age (years),weight\n20,999\n999,1060\n25,80\n22,70\n")
    with pytest.raises(UserError, match=re.escape("missing={'age_years': ['999']}")):
        read_table(path)
    assert read_table(path, missing={"Age (years)": 999}).isna().sum().tolist() == [1, 0]
    assert read_table(path, missing=999).isna().sum().tolist() == [1, 1]
    with pytest.raises(UserError, match="no columns called 'height'"):
        read_table(path, missing={"height": 999})
