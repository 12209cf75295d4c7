"""Any table of time series, wide or long, as a wide frame of floats on interval starts."""

from typing import Any

import numpy as np
import pandas as pd

from energy_repset.core.errors import DataError, LimitError, listing
from energy_repset.reading.cells import NUMERIC, Names, leave_out, mostly
from energy_repset.reading.columns import refuse_misspelt, series_codes, sort_columns
from energy_repset.reading.intervals import interval_starts
from energy_repset.reading.names import of_series
from energy_repset.reading.numbers import to_floats
from energy_repset.reading.options import ReadOptions
from energy_repset.reading.time_columns import take_time

SENTINELS = (-999, -999.9, -9900, -9999, -9999.9, -99_999, -999_999)
MAX_CELLS = 1_000_000_000  # into which a long table is spread: 8 GB


def to_wide(frame: pd.DataFrame, **options: Any) -> pd.DataFrame:
    """Turn a wide or long table in memory into what `read_timeseries` returns.

    Args:
        frame: A table with the time in its index or columns. It is not changed.
        **options: The fields of `ReadOptions`.

    Returns:
        Floats on a sorted index of distinct interval starts, with one column per series in order
        of appearance. Gaps stay. `attrs["notes"]` lists what was left out or reshaped. For a long
        table, `attrs["long"]` has the `"key"` and `"columns"` that were used, and
        `attrs["unread"]` the other columns of labels.
    """
    return widen(numbered(frame), ReadOptions(**options), [])


def numbered(frame: pd.DataFrame) -> pd.DataFrame:
    """The frame with row numbers as its index, and any other index as columns."""
    table = frame.to_frame() if isinstance(frame, pd.Series) else frame
    if isinstance(table.index, pd.PeriodIndex):
        table = table.to_timestamp()
    if table.index.dtype.kind != "i" or table.index.name is not None:
        table = table.reset_index(drop=table.index.name in table, allow_duplicates=True)
    return table.rename_axis("row")


def widen(table: pd.DataFrame, options: ReadOptions, notes: list[str]) -> pd.DataFrame:
    """`to_wide` for a table whose index numbers its lines, adding to the `notes` so far."""
    if table.empty:
        raise DataError("The table has no rows of data.")
    if (twice := table.columns.duplicated(keep=False)).any():
        counts = table.columns.to_series().groupby(level=0).cumcount() + 1
        renamed = pd.Index([f"{name} ({n})" for name, n in counts.items()], object)
        table = table.set_axis(renamed.where(twice, table.columns), axis=1)
        notes.append(f"Numbered the repeated names: {listing(map(repr, renamed[twice]))}.")
    (table, stamps), options = take_time(table, options, notes)
    texts = (name for name, dtype in table.dtypes.items() if dtype.kind == "O")
    table = table.astype({name: "category" for name in texts if of_series(name)})  # hashed once
    keys, names = sort_columns(table, stamps.index, options, notes)
    values = to_floats(table[names], options)
    if not options.na_values:
        _blank_sentinels(values, names, notes)
    series, labels = series_codes(table[keys]) if keys else (np.zeros(len(table), np.intp), [])

    filled = pd.Series(~np.isnan(values).all(axis=1), table.index)
    if not (filled.any() or options.keep_empty):
        raise DataError(f"The columns {listing(map(repr, names))} hold no values.")
    starts = interval_starts(stamps, filled, series, options, notes)
    if (stray := starts.isna()).any():
        starts, series, values = starts[~stray], series[~stray], values[~stray]

    others = table.columns.difference([*keys, *names], sort=False)
    unread = [name for name in others if not mostly(NUMERIC, table[name])]
    roles = {"long": {"key": keys, "columns": names}, "unread": unread} if keys else {}
    if len(labels) == 1 and (len(names) > 1 or not options.key):
        leave_out(notes, f"the key {listing(map(repr, keys))}, which is always {labels[0]!r}")
    if len(labels) > 1 or (labels and len(names) == 1):
        names = [f"{name} {label}" for label in labels for name in names] if names[1:] else labels
    wide = _spread(pd.DataFrame(values, starts, copy=False), series, names, options, notes)
    if keys:
        refuse_misspelt(wide)
    if not options.keep_empty and (empty := wide.columns[wide.isna().all()]).size:
        leave_out(notes, f"columns without values: {listing(map(repr, empty))}", loudly=True)
        wide = wide.drop(columns=empty)
    wide.attrs = {"notes": notes, **roles}
    return wide


def _blank_sentinels(values: np.ndarray, names: Names, notes: list[str]) -> None:
    """A number such as -999 marks a gap, if no other value of its column comes halfway to it."""
    lowest = np.fmin.reduce(values, axis=0)
    for at in np.flatnonzero(np.isin(lowest, SENTINELS)):
        if (values[low := values[:, at] < lowest[at] / 2, at] == lowest[at]).all():
            values[low, at] = np.nan
            leave_out(notes, f"{lowest[at]:g} in {names[at]!r} as a mark of a gap", loudly=True)


def _spread(
    table: pd.DataFrame, series: np.ndarray, names: Names, options: ReadOptions, notes: list[str]
) -> pd.DataFrame:
    """Put each row's values at its stamp and in its series' columns."""
    starts, values = table.index.rename("time").as_unit("us"), table.to_numpy()
    count = len(names) // (width := values.shape[1])
    if count == 1 and starts.is_monotonic_increasing and starts.is_unique:
        table.index, table.columns = starts, names
        return table
    rows, index = pd.factorize(starts, sort=True)
    if count > 1 and len(index) * len(names) > MAX_CELLS:
        raise LimitError(
            f"{len(index):,} stamps x {len(names):,} series are more than the limit of "
            f"{MAX_CELLS:,} cells. Read fewer series, or give meter_profiles a Parquet data set."
        )
    slots = rows * count + series
    taken, cells = np.zeros(len(index) * count, bool), np.full((len(index) * count, width), np.nan)
    taken[slots], cells[slots] = True, values
    if repeats := len(slots) - int(taken.sum()):
        shared = pd.Index(slots).duplicated(keep=False)
        groups = pd.DataFrame(values[shared]).groupby(slots[shared])
        clashes = (groups.max() > groups.min()).stack()
        if options.duplicates == "error" and clashes.any():
            slot, column = clashes.idxmax()
            zone = "" if index.tz else 'tz="Europe/Berlin" or the like if the clocks changed, '
            raise DataError(
                f"{names[slot % count * width + column]!r} has different values for "
                f"{index[slot // count]}. Pass {zone}key= if a column names each row's series, "
                'or duplicates="first" or duplicates="last". Save two tables in two files.'
            )
        kept = groups.last() if options.duplicates == "last" else groups.first()
        cells[kept.index] = kept.to_numpy()
        leave_out(notes, f"{repeats:,} of the rows for repeating an earlier stamp")
    return pd.DataFrame(cells.reshape(len(index), -1), index.rename("time"), names, copy=False)
