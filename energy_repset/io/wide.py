"""Any table of time series, wide or long, as a wide frame of floats on interval starts."""

import datetime as dt
import fnmatch
import re
from collections.abc import Hashable, Sequence
from typing import Annotated, Any, Literal

import numpy as np
import pandas as pd
from pydantic import BeforeValidator, Field

from energy_repset.core.config import as_tuple, component
from energy_repset.core.errors import ConfigError, DataError, LimitError, listing, suggest, warn
from energy_repset.io import intervals
from energy_repset.io.cells import MISSING, NUMERIC, cell_fault, is_text, mostly
from energy_repset.io.keys import find_keys, series_codes
from energy_repset.io.numbers import to_floats
from energy_repset.io.stamps import Stamps
from energy_repset.io.time_columns import find_stamps, stack_clock_columns, time_columns
from energy_repset.io.zones import to_zone

MAX_CELLS = 1_000_000_000
"""The most cells (8 GB) into which a long table is spread."""

_Names = Annotated[tuple[Any, ...], BeforeValidator(as_tuple)]
_Marks = Annotated[tuple[str, ...], BeforeValidator(lambda v: [str(x) for x in as_tuple(v)])]  # type: ignore[attr-defined]
_COUNTER = re.compile(r"column \d+|unnamed: \d+|index|id|no\.?|#|t|time.*", re.IGNORECASE)


@component
class ReadOptions:
    """How to read a table. Whatever is not given is taken from the data, if the data can tell.

    Attributes:
        tz: The zone of the result. Naive stamps are read as its wall clock, unless the table
            states their zone; other stamps are converted to it.
        stamps: Whether a stamp gives the `"start"` or the `"end"` of its interval. By default it
            is the start, unless the column's name or a `24:00` says otherwise.
        time: The column of stamps, or the columns of the date and the time of day.
        key: The column or columns that name each row's series in a long table.
        columns: The columns of values to read, as names or shell-style patterns.
        dayfirst: Whether 01/02/2024 is in February.
        decimal: The decimal mark of numbers that are written as text.
        na_values: Further marks of a missing value, such as `"-999"`.
        duplicates: Which of two different values for one stamp counts. Equal ones count once.
        year: The year into which all stamps are moved, for a typical year.
        start: The first row's time, for a table without stamps.
        step: The distance between the rows of such a table.
    """

    tz: str | dt.tzinfo | None = None
    stamps: Literal["start", "end"] | None = None
    time: _Names = ()
    key: _Names = ()
    columns: _Names = ()
    dayfirst: bool | None = None
    decimal: Literal[".", ","] | None = None
    na_values: _Marks = ()
    duplicates: Literal["error", "first", "last"] = "error"
    year: Annotated[int, Field(ge=1700, le=2200)] | None = None
    start: str | dt.datetime | None = None
    step: str | dt.timedelta | None = None


def to_wide(frame: pd.DataFrame, **options: Any) -> pd.DataFrame:
    """Turn a wide or long table in memory into what `read_timeseries` returns.

    Args:
        frame: A table with the time in its index or columns. It is not changed.
        **options: The fields of `ReadOptions`.

    Returns:
        Floats on a sorted index of distinct interval starts, with one column per series in order
        of appearance. Gaps stay. `attrs["notes"]` lists what was left out.
    """
    table = frame.to_frame() if isinstance(frame, pd.Series) else frame
    if isinstance(table.index, pd.PeriodIndex):
        table = table.to_timestamp()
    if table.index.dtype.kind != "i" or table.index.name is not None:
        table = table.reset_index(drop=table.index.name in table, allow_duplicates=True)
    return widen(table.rename_axis("row"), ReadOptions(**options), [])


def widen(table: pd.DataFrame, options: ReadOptions, notes: list[str]) -> pd.DataFrame:
    """`to_wide` for a table whose index numbers its lines, adding to the `notes` so far."""
    if table.columns.has_duplicates:
        repeated = table.columns[table.columns.duplicated()].unique()
        raise DataError(f"Several columns are named {listing(map(repr, repeated))}. Rename them.")
    if table.empty:
        raise DataError("The table has no rows of data.")
    tz = None if options.tz is None else to_zone(options.tz)
    table, stamps = _take_time(stack_clock_columns(table), options, tz, notes)
    keys, names = _sort_columns(table, stamps.index, options, notes)
    values = to_floats(table[names], options.decimal, options.na_values)
    series, labels = series_codes(table[keys]) if keys else (np.zeros(len(table), np.intp), [])

    filled = ~np.isnan(values).all(axis=1)
    if not filled.any():
        raise DataError(f"The columns {listing(map(repr, names))} hold no values.")
    starts = _starts(stamps, filled, series, options, tz, table.index)
    if (stray := starts.isna()).any():
        notes.append(f"Left out empty rows at no valid step: {_lines(table.index[stray])}.")
        starts, series, values = starts[~stray], series[~stray], values[~stray]

    if len(names) > 1 and len(labels) > 1:
        names = [f"{name} {label}" for label in labels for name in names]
    elif len(names) == 1 and labels:
        names = labels
    wide = _spread(starts, series, values, names, options.duplicates, notes)
    if (empty := wide.isna().all()).any():
        _lose(notes, f"Left out columns without values: {listing(map(repr, wide.columns[empty]))}.")
        wide = wide.loc[:, ~empty]
    wide.attrs["notes"] = notes
    return wide


def _take_time(
    table: pd.DataFrame, options: ReadOptions, tz: dt.tzinfo | None, notes: list[str]
) -> tuple[pd.DataFrame, Stamps]:
    """Split the stamps from the other columns, without the rows that are no data."""
    if options.start or options.step:
        table = table.dropna(how="all")
        dated, clocks, parts = time_columns(table)
        try:
            index = pd.date_range(options.start, periods=len(table), freq=options.step or "", tz=tz)
        except ValueError:
            raise ConfigError('Pass both start="2030-01-01" and step="1h", in that form.') from None
        stamps, used, unused = Stamps(index, paired=True), [], [*dated, *clocks, *parts.values()]
    else:
        named = _match(options.time, table, "time")
        stamps, used, unused = find_stamps(table, named, options.dayfirst, options.decimal, tz)
    unused = [name for name in unused if name not in options.columns + options.key]
    if unused:
        notes.append(f"Left out other time columns: {listing(map(repr, unused))}.")
    if (bare := stamps.index.isna()).any():
        _check_bare_rows(table, bare, used[0], notes)
        table, stamps = table[~bare], stamps._replace(index=stamps.index[~bare])
    return table.drop(columns=used + unused), stamps


def _check_bare_rows(
    table: pd.DataFrame, bare: np.ndarray, time: Hashable, notes: list[str]
) -> None:
    """Rows without a stamp may be blank, remarks, the header again, or totals below the data."""
    last = np.flatnonzero(~bare).max(initial=-1)
    rows = table[bare].fillna("").map(lambda cell: "" if pd.isna(cell) else str(cell).strip())
    dated = rows[time].str.match(r"\d+[-/.]\d").to_numpy(dtype=bool)
    valued = (rows.drop(columns=time) != "").any(axis=1).to_numpy()
    header = ((rows == rows.columns.map(str)) | (rows == "")).all(axis=1).to_numpy()
    numeric = rows.map(NUMERIC.fullmatch).notna().any(axis=1).to_numpy()
    below = np.flatnonzero(bare) > last
    many = (below & numeric).sum() > 5 or last < 0  # more than totals, means and extremes
    faulty = np.zeros(len(table), dtype=bool)
    faulty[bare] = (dated | (valued & ~header & (many | ~below))) | (last < 0)
    if faulty.any():
        raise cell_fault(table[time], faulty, "is not a valid time. Correct or remove the row.")
    if (written := (rows != "").any(axis=1).to_numpy()).any():
        note = f"Left out rows without a time stamp: {_lines(rows.index[written])}."
        _lose(notes, note) if (numeric & ~header).any() else notes.append(note)


def _sort_columns(
    table: pd.DataFrame, index: pd.DatetimeIndex, options: ReadOptions, notes: list[str]
) -> tuple[list[Hashable], list[Hashable]]:
    """The key columns and the value columns."""
    chosen = _match(options.columns, table, "columns")
    keys = _match(options.key, table, "key")
    if keys and chosen:
        return keys, [name for name in chosen if name not in keys]
    texts = [
        name
        for name, dtype in table.dtypes.items()
        if dtype.kind not in "fiu" and _holds_words(table[name], options.na_values)
    ]
    keys = keys or find_keys(table, texts, index)
    if chosen:
        return keys, [name for name in chosen if name not in keys]

    counters = [name for name in table if _COUNTER.fullmatch(str(name)) and _counts(table[name])]
    unread = [name for name in texts + counters if name not in keys]
    skipped = {*keys, *unread}
    names = [name for name in table if name not in skipped]
    if not names:
        raise DataError(f"There is no column of numbers among {listing(map(repr, table))}.")
    if unread:
        note = f"Left out columns of text or row numbers: {listing(map(repr, unread))}."
        varied = any(table[name].nunique() > 1 for name in unread if name in texts)
        _lose(notes, note) if varied else notes.append(note)
    return keys, names


def _holds_words(column: pd.Series, na_values: Sequence[str]) -> bool:
    if not is_text(column):
        return True
    if mostly(NUMERIC, column):
        return False
    cells = pd.Series(column.dropna().unique()).astype(str).str.strip()
    cells = cells[~cells.str.lower().isin(MISSING) & ~cells.isin(na_values)]
    return len(cells) > 0 and not mostly(NUMERIC, cells)


def _counts(column: pd.Series) -> bool:
    numbers = pd.to_numeric(column, errors="coerce").to_numpy(dtype=float, na_value=np.nan)
    return len(numbers) > 2 and bool((np.diff(numbers) == 1).all())


def _match(patterns: Sequence[Any], table: pd.DataFrame, option: str) -> list[Hashable]:
    """The columns that the names or patterns stand for."""
    found: list[Hashable] = []
    for pattern in patterns:
        exact = [pattern] if pattern in table else []
        names = exact or [name for name in table if fnmatch.fnmatchcase(str(name), str(pattern))]
        if not names:
            raise ConfigError(f'{option}="{pattern}" matches no column. {suggest(pattern, table)}')
        found += names
    return list(dict.fromkeys(found))


def _starts(
    stamps: Stamps,
    filled: np.ndarray,
    series: np.ndarray,
    options: ReadOptions,
    tz: dt.tzinfo | None,
    lines: pd.Index,
) -> pd.DatetimeIndex:
    """The start of each row's interval, with NaT for empty rows that are at no step."""
    index = stamps.index
    step = intervals.usual_step(index[filled])
    ends = stamps.ends if options.stamps is None else options.stamps == "end"
    if stamps.paired:
        ends = False
    if ends is None and intervals.looks_like_ends(index, step):
        warn(
            f"The stamps run from {index.min()} to {index.max()}, as if they ended their "
            'intervals, but were read as starts. Pass stamps="end" or stamps="start".'
        )
    if ends and step is None:
        raise DataError('One stamp does not tell how long its interval is. Pass stamps="start".')
    shift = step if ends else None
    if shift is not None and options.year:  # the end of a month belongs to that month's year
        index, shift = index - shift, None

    zone = stamps.zone or tz
    starts = intervals.interval_starts(
        intervals.in_one_year(index, options.year), shift, zone, series
    )
    if (skipped := starts.isna() & filled).any():
        raise DataError(
            f"The clocks of {zone} skip {index[skipped][0]}, yet there are values for it "
            f"({_lines(lines[skipped])}). If the stamps ignore daylight saving, pass their fixed "
            'offset, as in tz="UTC+01:00"; if they end their intervals, pass stamps="end".'
        )
    starts = starts.where(intervals.on_grid(stamps.index, filled, step))
    return starts.tz_convert(tz) if tz else starts


def _spread(
    starts: pd.DatetimeIndex,
    series: np.ndarray,
    values: np.ndarray,
    names: Sequence[Hashable],
    duplicates: str,
    notes: list[str],
) -> pd.DataFrame:
    """Put each row's values at its stamp and in its series' columns."""
    rows, index = pd.factorize(starts, sort=True)
    width = values.shape[1]
    count = len(names) // width
    if count > 1 and len(index) * len(names) > MAX_CELLS:
        raise LimitError(
            f"{len(index):,} stamps x {len(names):,} series are more than the limit of "
            f"{MAX_CELLS:,} cells. Read fewer series at a time, or give meter_profiles a Parquet "
            "data set, which it reads in parts."
        )
    slots = rows * count + series
    taken = np.zeros(len(index) * count, dtype=bool)
    taken[slots] = True
    cells = np.full((len(taken), width), np.nan)
    cells[slots] = values
    if repeats := len(slots) - int(taken.sum()):
        shared = pd.Index(slots).duplicated(keep=False)
        groups = pd.DataFrame(values[shared]).groupby(slots[shared])
        clashes = (groups.max() > groups.min()).stack()
        if duplicates == "error" and clashes.any():
            slot, column = clashes.idxmax()
            zone = "" if index.tz else 'tz="Europe/Berlin" or the like if the clocks changed, '
            raise DataError(
                f"{names[slot % count * width + column]!r} has different values for "
                f"{index[slot // count]}. Pass {zone}key= if a column names each row's series, "
                'or duplicates="first" or duplicates="last".'
            )
        kept = groups.last() if duplicates == "last" else groups.first()
        cells[kept.index] = kept.to_numpy()
        notes.append(f"Left out {repeats:,} of the rows for repeating an earlier stamp.")
    index = pd.DatetimeIndex(index, name="time").as_unit("us")
    return pd.DataFrame(cells.reshape(len(index), -1), index, names, copy=False)


def _lines(numbers: pd.Index) -> str:
    return f"{numbers.name}{'s' if len(numbers) > 1 else ''} {listing(numbers, most=4)}"


def _lose(notes: list[str], note: str) -> None:
    """Note that something was left out which the user may have wanted, and warn."""
    notes.append(note)
    warn(note)
