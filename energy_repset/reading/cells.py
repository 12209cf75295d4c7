"""What a cell looks like, and how a message points at a cell."""

import re
from collections.abc import Collection, Hashable
from typing import Any

import numpy as np
import pandas as pd

from energy_repset.core.errors import DataError, listing, warn

Names = list[Hashable]
READING = "reading"  # the column of values of a table that had a row per day

MISSING = frozenset(  # marks of a missing value, in lower case
    {"", "-", "--", "\u2013", "\u2014", "?", "na", "n/a", "n.a.", "n/e", "nan", "null", "none"}
    | {"#n/a", "#na", "#nv", "#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!"}
)
DATE = (
    r"\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d\d(?:\d\d)?(?!\d)|\d{8}(?=[t:_ ]\d)"
    r"|\d\d?\.?[- ]?[a-z]{3,9}\.?[- ,]*\d\d(?:\d\d)?(?!\d)|[a-z]{3,9}\.? \d\d?,? \d{4}"
)
CLOCK = r"\d\d?(?:[:.]?\d\d){0,2}(?:[.,]\d+)?(?: ?[ap]\.?m\b\.?)?"
ZONE = r"(?:z|[a-z]{3,4}(?:/[a-z]{3,4})?)? ?(?:[+-]\d\d?(?::?\d\d)?)?"
STAMP = re.compile(
    rf"(?i)\s*(?:[a-z]{{2,9}}[.,]* )??({DATE})(?:(?:[t:_]|,? +)({CLOCK}))?"
    rf"((?: \({ZONE}\))?\s*(?:-|\u2013|/|to)\s*(?:(?:{DATE})[t ]+{CLOCK}|(?<= ){CLOCK}))?"
    rf"\s*\(?({ZONE})\)?\s*"
)
"""A time stamp. Its groups are the date, the clock, the end of an interval and the zone."""

TIME_OF_DAY = re.compile(
    r"(?i)\s*(\d\d?(?=:\d\d| ?[ap]\.?m)[\d:.]*(?: ?[ap]\.?m\.?)?)(\s*[-\u2013]\s*[\d:]+)?\s*"
)
"""A clock without a date. Its groups are the clock and the end of an interval."""

# Wider than what is read as a number, so that "12 MW" is reported and not taken for a label.
NUMERIC = re.compile(
    r"(?i)(?!\s*\d\.\d\.\d\s*$)"  # but a register's code, such as 1.8.0, is a label
    r"\s*[-+\u2212(]?[$€£]?\s?[-+\u2212]?[.,]?\d[\d.,'\u2019\s]*(?:e[-+]?\d+)?[-)]?"
    r"(?:\s*[%$€£]|(?<=\s)[^\W\d][\w/]{0,7})?\s*"
)

LABEL = re.compile(r"(\D*)(\d+(?:[:h]\d\d|[.,]\d+)?).*")  # a word, and the first number


def label_numbers(column: pd.Series) -> np.ndarray:
    """The first number in each cell, or NaN: 7 for `HE07` or `7-8`, and 730 for `7h30`."""
    if column.dtype.kind in "fiu":
        return np.asarray(column.to_numpy(dtype=float, na_value=np.nan))
    codes, cells = distinct(column)
    found = [match[2] if (match := LABEL.fullmatch(str(c))) else "nan" for c in [*cells, ""]]
    return np.asarray(
        np.take([float(re.sub("[:h]", "", text).replace(",", ".")) for text in found], codes)
    )


def as_text(cell: object) -> str:
    """A cell as it was written, where a spreadsheet holds whole numbers as floats."""
    return str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell)


def distinct(column: pd.Series) -> tuple[np.ndarray, list[Any]]:
    """Each row's code, and the distinct cells in order of appearance. Empty cells have code -1."""
    codes, cells = pd.factorize(column)
    return codes, cells.tolist()


def sample(column: pd.Series) -> pd.Series:
    """The filled cells among the first few of a column and a few spread over it."""
    spread = np.r_[: min(len(column), 9), : len(column) : len(column) // 61 + 1]
    return column.iloc[spread].dropna()


def mostly(pattern: re.Pattern[str], column: pd.Series) -> bool:
    """Whether half of the distinct, filled cells in a sample of the column match."""
    texts = {str(cell) for cell in sample(column) if str(cell).strip().lower() not in MISSING}
    return bool(texts) and 2 * sum(bool(pattern.fullmatch(text)) for text in texts) >= len(texts)


def word_columns(table: pd.DataFrame, na_values: Collection[object]) -> Names:
    """The columns that are filled with something other than numbers."""
    found, marks = [], MISSING | {str(mark).lower() for mark in na_values}
    for name, dtype in table.dtypes.items():
        if dtype.kind not in "fiu" and not mostly(NUMERIC, table[name]):
            cells = pd.Series(table[name].dropna().unique()).astype(str).str.strip()
            if len(cells := cells[~cells.str.lower().isin(marks)]) and not mostly(NUMERIC, cells):
                found.append(name)
    return found


def cell_fault(column: pd.Series, faulty: np.ndarray, problem: str) -> DataError:
    """An error that gives the place and content of the first of a column's faulty cells."""
    first, others = int(faulty.argmax()), int(faulty.sum()) - 1
    cell = "an empty cell" if pd.isna(column.iloc[first]) else repr(str(column.iloc[first])[:60])
    where = f"{places(column.index[[first]]).capitalize()}, column {column.name!r}"
    return DataError(f"{where}{f' (and {others:,} more)' if others else ''}: {cell} {problem}")


def places(numbers: pd.Index) -> str:
    """Line or row numbers, as a message gives them."""
    return f"{numbers.name}{'s' if len(numbers) > 1 else ''} {listing(numbers, most=4)}"


def leave_out(notes: list[str], what: str, *, loudly: bool = False) -> None:
    """Note what was left out, and also warn if the user may have wanted it."""
    notes.append(f"Left out {what}.")
    if loudly:
        warn(notes[-1])
