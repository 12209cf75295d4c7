"""A table of what else is known of each meter, as a spreadsheet saves it."""

import csv
import io
import itertools
from collections import Counter
from contextlib import suppress
from pathlib import Path
from typing import Any

import pandas as pd

from energy_repset.core.errors import DataError, listing
from energy_repset.reading.cells import places
from energy_repset.reading.numbers import decimal_mark, to_floats
from energy_repset.reading.options import ReadOptions


def read_attributes(path: Path) -> pd.DataFrame:
    """A CSV file, indexed by its first column. Words such as "None" are values like any other."""
    try:
        text = path.read_text(encoding="utf-8-sig")
        splits = {mark: [*csv.reader(io.StringIO(text), delimiter=mark)] for mark in "\t;|,"}
    except (UnicodeError, csv.Error) as error:
        raise DataError(f"{path} is not a CSV file in UTF-8 ({error}). Save it as one.") from None
    separator = max(splits, key=lambda mark: _alike(splits[mark]))
    filled = ([cell.strip() or None for cell in row] for row in splits[separator])
    numbered = ((line, row) for line, row in enumerate(filled, start=1) if any(row))
    rows = dict(itertools.dropwhile(lambda each: not any(each[1][1:]), numbered))  # any title
    if len(rows) < 2:
        raise DataError(f"{path} needs a header, a column of meters and at least one more.")
    columns = dict(enumerate(itertools.zip_longest(*rows.values())))
    table = pd.DataFrame(columns, pd.Index(rows, name="line"), dtype=object)
    table = table.dropna(axis=1, how="all")
    names, meters, table = table.iloc[0], table.iloc[1:, 0], table.iloc[1:, 1:]
    if len(lines := table.loc[:, names.isna()].dropna(how="all").index):
        raise DataError(
            f"{path} has more cells than names: {places(lines)}. "
            "Name every column, and put numbers with a decimal comma in quotes."
        )
    if len(twice := names[names.duplicated()].dropna().unique()):
        raise DataError(f"{path} has several columns named {listing(twice)}. Rename them.")
    if len(lines := table.index[meters.isna()]):
        raise DataError(f"{path} names no meter in {places(lines)}. Fill in or remove that.")
    mark: Any = decimal_mark(table.to_numpy().ravel()) or ("." if separator == "," else None)
    for at in table:
        with suppress(DataError):  # it holds words
            table[at] = to_floats(table[[at]], ReadOptions(decimal=mark))[:, 0]
    return table.set_index(meters.rename(names.iloc[0])).rename(columns=names)


def _alike(rows: list[list[str]]) -> int:
    """How many of the rows that are split have the most usual number of cells."""
    return max(Counter(len(row) for row in rows if len(row) > 1).values(), default=0)
