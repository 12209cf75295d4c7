"""The key columns of a long table, which say to which series each row belongs."""

import unicodedata
from collections.abc import Hashable, Sequence

import numpy as np
import pandas as pd

from energy_repset.io.cells import ID_NAME, cell_fault, distinct, is_text

# A key raises the number of distinct rows by this factor. A flag on the repeated hour does not.
_GAIN = 1.2


def find_keys(table: pd.DataFrame, texts: Sequence[Hashable], index: pd.Index) -> list[Hashable]:
    """The columns that tell rows of one stamp apart; none if the table is wide.

    Args:
        table: The columns other than time.
        texts: Those of them that hold text.
        index: Each row's stamp.
    """
    named = [name for name in table if ID_NAME.search(str(name))]
    keys = [name for name in named if name in texts and _repeats(table[name])][:1]
    others = [name for name in table if name not in keys]
    if len(others) < 2:
        return keys

    rows = pd.factorize(index)[0]
    most = np.bincount(rows).max()
    levels = {name: table[name].nunique() for name in (others if most > 1 else named)}
    candidates = [
        name
        for name in others
        if name in levels and 2 * levels[name] <= len(table)
        if name in texts or name in named or levels[name] == most > 1
    ]
    for key in keys:
        rows = _combine(rows, pd.factorize(table[key])[0])
    while candidates and _GAIN * (rows.max() + 1) <= len(table):
        split = {name: _combine(rows, pd.factorize(table[name])[0]) for name in candidates}
        best = max(candidates, key=lambda name: (split[name].max(), name in named, name in texts))
        if split[best].max() + 1 < _GAIN * (rows.max() + 1):
            break
        keys.append(best)
        rows = split[best]
    lone = [name for name in named if levels.get(name) == 1 and table[name].iloc[0] != 0]
    return [name for name in table if name in keys] or lone[:1]


def series_codes(keys: pd.DataFrame) -> tuple[np.ndarray, list[Hashable]]:
    """Each row's series, and the series' labels in order of appearance."""
    codes, labels = _labels(keys.iloc[:, 0])
    for _, column in keys.iloc[:, 1:].items():
        more_codes, more = _labels(column)
        codes, pairs = pd.factorize(codes * len(more) + more_codes)
        labels = [f"{labels[pair // len(more)]} {more[pair % len(more)]}" for pair in pairs]
    return codes, labels


def _labels(column: pd.Series) -> tuple[np.ndarray, list[Hashable]]:
    codes, cells = distinct(column)
    cells = [int(cell) if isinstance(cell, float) and cell.is_integer() else cell for cell in cells]
    if is_text(column) and any(isinstance(cell, str) for cell in cells):
        cells = [unicodedata.normalize("NFC", str(cell)).strip() or None for cell in cells]
    merged, labels = distinct(pd.Series([*cells, None], dtype=object))
    codes = merged[codes]
    if (codes < 0).any():
        raise cell_fault(column, codes < 0, "names no series. Fill it in or remove the row.")
    return codes, labels


def _repeats(column: pd.Series) -> bool:
    return bool(2 * column.nunique() <= len(column))


def _combine(codes: np.ndarray, more: np.ndarray) -> np.ndarray:
    return np.asarray(pd.factorize(codes * (more.max() + 2) + more + 1)[0])
