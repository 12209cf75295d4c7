"""Which columns hold values, and which are keys that name the series of a long table."""

import re
import unicodedata

import numpy as np
import pandas as pd

from energy_repset.core.errors import DataError, listing
from energy_repset.reading import cells
from energy_repset.reading.cells import Names, as_text, cell_fault, distinct, leave_out
from energy_repset.reading.names import ID, of_ends, of_steps, words
from energy_repset.reading.options import ReadOptions, named_columns

_GAIN = 1.2  # a key raises the number of distinct rows so much; a flag on the repeated hour not
_CALENDAR = {"year": 2200, "month": 12, "day": 31, "hour": 25, "minute": 59, "period": 300}
_COUNTER = (*_CALENDAR, "column", "unnamed", "index", "id", "no", "#", "from")


def sort_columns(
    table: pd.DataFrame, index: pd.Index, options: ReadOptions, notes: list[str]
) -> tuple[Names, Names]:
    """The key columns and the value columns."""
    chosen, keys = named_columns(options.columns, table), named_columns(options.key, table)
    rest = table.columns.difference([*keys, *chosen], sort=False).tolist()
    texts = cells.word_columns(table[rest], options.na_values)
    # Among many series, a steady one is more likely an idle register than a meter's number.
    few = [name for name in rest if len(rest) <= 12 or ID.search(str(name))]
    codes = [name for name in few if _is_code(table[name], 6 if name == rest[0] else 8)]
    codes = codes if chosen or len({*texts, *codes}) < len(rest) else []  # some must be values
    keys = keys or (_find_keys(table[rest], texts, codes, index) if table.shape[1] > 1 else [])
    labels = {*rest} if chosen else {*texts, *codes}
    unread = [n for n in rest if n not in keys and (n in labels or _counts(table, n))]
    if not (values := table.columns.difference([*keys, *unread], sort=False).tolist()):
        raise DataError("The table has no column of numbers besides its time and labels.")
    if unread and options.columns in ((), (cells.READING,)):
        varied = not chosen and any(table[name].nunique() > 1 for name in texts if name in unread)
        leave_out(notes, f"labels, counters or totals: {listing(map(repr, unread))}", loudly=varied)
    return keys, values


def _counts(table: pd.DataFrame, title: object) -> bool:
    """Whether a column holds row numbers or a unit of the calendar, and is named so."""
    if not ((name := words(title) or str(title)) in _COUNTER or of_steps(name) or of_ends(name)):
        return False
    numbers = pd.to_numeric(table[title], errors="coerce").dropna()
    changes = numbers.diff().dropna().loc[lambda change: change != 0]
    rises = len(changes) > 1 and max((changes == 1).mean(), (changes == -1).mean()) > 0.9
    return bool(rises or numbers.isin(range(_CALENDAR.get(name, -1) + 1)).mean() > 0.9)


def _is_code(column: pd.Series, digits: int) -> bool:
    """Whether a column holds meters' numbers: few, and of more `digits` than values have."""
    if named := ID.search(str(column.name)):
        digits = 4 if named["noun"] and not named["number"] else 1
    code = re.compile(rf"\s*(\d{{{digits - 1},}}|0\d{{3,}})[1-9]0*\s*")
    if not all(code.fullmatch(as_text(cell)) for cell in [*cells.sample(column)] or [None]):
        return False
    changes = (column != column.shift()).sum() if named else column.nunique()
    return bool(20 * (changes - 1) < len(column))


def _find_keys(table: pd.DataFrame, texts: Names, codes: Names, index: pd.Index) -> Names:
    """The columns that say whose values a row holds, by their names or by telling rows apart."""
    named = [name for name in table if ID.search(str(name))]
    rows = pd.factorize(index.asi8, size_hint=2**10)[0]  # by default, room is made for every row
    most, keys = np.bincount(rows).max(), Names()
    is_long = _GAIN * (rows.max() + 1) <= len(table)
    labels = {*texts, *codes, *named}
    few = (name for name in table if name in labels or table[name].head(9 * most).nunique() <= most)
    levels = {name: table[name].nunique() for name in (few if is_long else named)}
    for name in sorted(levels, key=lambda n: (n not in named, -levels[n], n not in texts)):
        if 2 * levels[name] <= len(table) and (name in labels or levels[name] == most):
            split = _renumbered(rows * (levels[name] + 1) + pd.factorize(table[name])[0] + 1)
            first_label = not keys and name in named and name in texts
            if first_label or split.max() + 1 >= _GAIN * (rows.max() + 1):
                keys, rows = [*keys, name], split
    return [name for name in table if name in keys] or codes[:1]


def _renumbered(codes: np.ndarray) -> np.ndarray:
    """The same groups, numbered from 0 without gaps. Where few are unused, no hashing is needed."""
    if codes.max() > 4 * len(codes):
        return np.asarray(pd.factorize(codes)[0])
    return np.asarray(np.take(np.cumsum(np.bincount(codes) > 0) - 1, codes))


def series_codes(keys: pd.DataFrame) -> tuple[np.ndarray, Names]:
    """Each row's series, and the series' labels in order of appearance."""
    codes, labels = _labels(keys.iloc[:, 0])
    for _, column in keys.iloc[:, 1:].items():
        more_codes, more = _labels(column)
        codes, pairs = pd.factorize(codes * len(more) + more_codes)
        labels = [f"{labels[pair // len(more)]} {more[pair % len(more)]}" for pair in pairs]
    return codes, labels


def _labels(column: pd.Series) -> tuple[np.ndarray, Names]:
    codes, found = distinct(column)
    found = [int(cell) if isinstance(cell, float) and cell.is_integer() else cell for cell in found]
    if any(isinstance(cell, str) for cell in found):
        found = [unicodedata.normalize("NFC", str(cell)).strip() or None for cell in found]
    merged, labels = distinct(pd.Series([*found, None], dtype=object))
    if ((codes := merged[codes]) < 0).any():
        raise cell_fault(column, codes < 0, "names no series. Fill it in or remove the row.")
    return codes, labels


def refuse_misspelt(wide: pd.DataFrame) -> None:
    """Names that differ only in case or a full stop, and share no stamp, may be one series."""
    firsts: dict[str, int] = {}
    for at, name in enumerate(wide):
        first = firsts.setdefault(unicodedata.normalize("NFKC", str(name)).lower().rstrip("."), at)
        if first != at and (pair := wide.iloc[:, [first, at]]).dropna().empty:
            raise DataError(f"{listing(map(repr, pair))} may be one series. Spell them alike.")
