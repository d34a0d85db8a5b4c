"""What one column holds: numbers, dates or labels. Where that is in doubt, it stops and says so."""

import re
from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from bayeslabs.errors import UserError
from bayeslabs.tables import numerals

# Never a label. Among numbers any case will do, and so will the words that could be labels.
MISSING = {"", "NA", "N/A", "n/a", "N/a", "n.a.", "NaN", "nan", "NAN", "NULL", "null", "<NA>"}
MISSING |= {"?", ".", "..", "...", "-", "--", "–", "—", "\\N", "#N/A", "#NULL!", "#NUM!"}
MISSING |= {"#DIV/0!", "#VALUE!", "#REF!", "#NAME?"}
NO_NUMBER = {code.lower() for code in MISSING} | {"none", "missing", "unknown"}
SENTINEL = re.compile(r"-9{2,}|9{3,}")
BOUND = "<>≤≥~≈= "
DAY_AND_MONTH = re.compile(r"(\d\d?)([./-])(\d\d?)\2(?:\d\d){1,2}(?: \d.*)?")
MONTH = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\\.?"
NAMED_MONTH = rf"(?:\d\d?[ -]{MONTH}|{MONTH} \d\d?),?[ -](?:\d\d){{1,2}}"
PLAIN_DATE = re.compile(rf"\d{{4}}([./-])\d\d?\1\d\d?(?:[ T]\d.*)?|{NAMED_MONTH}", re.IGNORECASE)


def is_missing(cell: str) -> bool:
    return cell.lower() in NO_NUMBER


@dataclass(frozen=True)
class Reading:
    """What the user has settled, and what the rest of the file shows."""

    labels: Collection[str]
    missing: Mapping[str, Collection[str]]  # by column
    keep: Collection[str]
    decimal: str | None
    dayfirst: bool | None
    shown: set[str]  # the decimal marks that some column leaves in no doubt
    delimiter: str
    notes: list[str] = field(default_factory=list)

    def column(self, cells: pd.Series) -> pd.Series:
        """`cells` is text, named for the column and indexed by row."""
        own = [cell for cell in cells.unique() if self._is_coded(cell, str(cells.name))]
        cells = cells[~cells.isin(own)]
        present = cells[~cells.isin([c for c in cells.unique() if self._is_gap(c)])]
        if cells.name in self.labels:
            return self._labels(cells, tidy=False)
        if present.empty and not cells.str.isalpha().any():
            return present.astype(float)
        if len(present) and all(map(_is_date, present.unique())):
            return self._dates(present)
        return self._numbers(present) if _are_numbers(present) else self._labels(cells, tidy=True)

    def _is_gap(self, cell: str) -> bool:
        return is_missing(cell) and cell not in self.keep

    def _is_coded(self, cell: str, name: str) -> bool:
        plain = re.sub(r"(?<=\d)[.,]00?$", "", cell.replace("−", "-"))  # -999.0 is -999
        return plain.lower() in self.missing.get(name, ())

    def _labels(self, cells: pd.Series, tidy: bool) -> pd.Series:
        found = set(cells.unique())
        gaps = (found & MISSING) - {*self.keep} - ({"-", "--"} if "+" in found else set())
        initials = [re.fullmatch("[A-Z]{2}", label) for label in found - gaps]
        if "NA" in gaps and initials and all(initials):
            raise _error(
                cells[cells == "NA"],
                "which may be a label like the others, or may mean that there is none. Pass "
                f"keep=['NA'] or missing={ {cells.name: ['NA']} }",
            )
        cells = cells[~cells.isin(gaps)]
        return (self._respelled(cells) if tidy else cells).astype("str")

    def _respelled(self, cells: pd.Series) -> pd.Series:
        """Male, male and MALE are one label. Aa and aa may not be."""
        spellings = defaultdict(list)
        for label in cells.value_counts().index:
            spellings[label.casefold().rstrip(".")].append(label)
        usual = {"true": "True", "false": "False"}
        for word, forms in spellings.items():
            plain = {word, word.upper(), word.title(), word.capitalize()}
            if (len(word) > 2 or word == "no") and plain >= {f.rstrip(".") for f in forms}:
                usual.setdefault(word, forms[0])
                if len(forms) > 1:
                    self.notes.append(f"In {cells.name}, {forms} are read as {usual[word]!r}.")
            elif len(forms) > 1:
                raise _error(
                    cells[cells == forms[1]],
                    f"and other rows have {forms[0]!r}. Spell them alike or, if they really "
                    f"differ, pass labels={[cells.name]}",
                )
        return cells.map(lambda label: usual.get(label.casefold().rstrip("."), label))

    def _dates(self, cells: pd.Series) -> pd.Series:
        orders = {self.dayfirst}
        pairs = [(int(m[1]), int(m[3])) for m in map(DAY_AND_MONTH.fullmatch, cells) if m]
        if self.dayfirst is None and any(first != second for first, second in pairs):
            orders = {first > 12 for first, second in pairs if max(first, second) > 12}
        if len(orders) != 1:
            raise _error(
                cells[cells.str.fullmatch(DAY_AND_MONTH)],
                "and the column does not show whether the day or the month comes first. Pass "
                "dayfirst=True or dayfirst=False",
            )
        short = cells.str.fullmatch(DAY_AND_MONTH)
        parts = [(cells[short], bool(orders.pop())), (cells[~short], False)]
        dates = pd.concat(
            pd.to_datetime(part, errors="coerce", dayfirst=order, format="mixed", utc=True)
            for part, order in parts
            if len(part)
        ).sort_index()
        if dates.isna().any():
            raise _error(cells[dates.isna()], "which is not a date. Correct it")
        return dates.dt.tz_localize(None).dt.as_unit("us")

    def _numbers(self, cells: pd.Series) -> pd.Series:
        parsed = cells.map(numerals.parse)
        if parsed.isna().any():
            first = cells[parsed.isna()]
            raise _error(
                first,
                f"which is not a number. Correct it, pass missing={[first.iloc[0]]} or, if the "
                f"column holds names, pass labels={[cells.name]}",
            )
        point = self._point(cells)
        values = pd.Series([one.values.get(point) for one in parsed], cells.index, dtype=float)
        if not np.isfinite(values).all():
            raise _error(
                cells[~np.isfinite(values)],
                f"which is not a number if {point!r} is the decimal mark. Write them all alike",
            )
        self._units(cells, pd.Series([one.unit for one in parsed], cells.index)[values != 0])
        self._refuse_sentinel(cells, values)
        return values

    def _point(self, cells: pd.Series) -> str:
        written = set(cells)
        if self.decimal:
            return self.decimal
        if len(possible := numerals.points(written)) == 1:
            return possible.pop()
        if not possible:
            return max(".,", key=lambda mark: sum(mark in cell for cell in written))
        doubtful = cells[[bool((one := numerals.parse(c)) and one.doubtful) for c in cells]]
        if doubtful.empty:
            return "."
        mark, other = (".", ",") if "." in doubtful.iloc[0] else (",", ".")
        likely = self.shown | ({"."} if (self.delimiter, mark) == (",", ".") else set())
        # No format of decimals writes both 980 and 1,250.
        hundreds = cells.str.fullmatch(r"\D*\d{3}\D*").any()
        if not likely and hundreds and doubtful.str.contains(r"0\D*$").any():
            return other
        if len(likely) != 1:
            raise _error(
                doubtful,
                f"where {mark!r} may be a decimal mark or may mark thousands. Pass decimal='.' if "
                "a half is written 0.5, or decimal=',' if it is written 0,5",
            )
        return likely.pop()

    def _units(self, cells: pd.Series, units: pd.Series) -> None:
        counts = units.value_counts()
        # A currency or a unit may be left off some rows, but 12 among percentages may be 12%.
        if len(counts) > 1 and ("%" in counts or len(counts.drop("", errors="ignore")) > 1):
            raise _error(
                cells[units.index[units == counts.index[-1]]],
                f"but row {units.eq(counts.index[0]).idxmax()} is in other units. Write them all "
                f"alike or, if the column holds names, pass labels={[cells.name]}",
            )
        for unit in filter(None, counts.index):
            said = "percentages, so 12% is 0.12" if unit == "%" else f"numbers of {unit}"
            self.notes.append(f"{cells.name} is read as {said}.")

    def _refuse_sentinel(self, cells: pd.Series, values: pd.Series) -> None:
        for code in {values.min(), values.max()}:
            rest, text = values[values != code], f"{code:.15g}"
            nines = SENTINEL.fullmatch(text) and text not in self.keep and len(rest)
            if nines and np.abs(rest - code).min() > max(2 * np.ptp(rest), abs(code) / 2):
                raise _error(
                    cells[values == code],
                    "which is far from the others and may be a code for no value. Pass "
                    f"missing={ {cells.name: [text]} } or, if it is real, keep={[text]}",
                )


def _is_date(cell: str) -> bool:
    return bool(DAY_AND_MONTH.fullmatch(cell) or PLAIN_DATE.fullmatch(cell))


def _are_numbers(cells: pd.Series) -> bool:
    """Whether it was meant as numbers, so that any other cell in it is a slip."""
    counts = cells.value_counts()
    if any(re.fullmatch(r"0\d+|\d{16,}", cell) for cell in counts.index):  # codes, such as 007
        return False
    words = counts[[not numerals.parse(cell.lstrip(BOUND)) for cell in counts.index]]
    some_exact = any(map(numerals.parse, counts.index))  # <25, 25-29 and >30 are bands
    return some_exact and (len(words) < 3 or words.sum() < 0.2 * len(cells))


def _error(cells: pd.Series, what: str) -> UserError:
    return UserError(f"row {cells.index[0]} has {cells.iloc[0]!r} for {cells.name}, {what}.")
