"""From a table's stamps to the instants at which its intervals start."""

import datetime as dt

import numpy as np
import pandas as pd

from energy_repset.core.errors import DataError
from energy_repset.io.zones import localize


def usual_step(index: pd.DatetimeIndex) -> pd.Timedelta | None:
    """The most common distance between neighbouring stamps, if there are two."""
    gaps = pd.Series(index.unique().sort_values()).diff().mode()
    return gaps.iloc[0] if len(gaps) else None


def on_grid(index: pd.DatetimeIndex, filled: np.ndarray, step: pd.Timedelta | None) -> np.ndarray:
    """Mark the rows that are filled, or lie a whole number of steps from the first that is."""
    if step is None or filled.all():
        return np.ones(len(index), dtype=bool)
    return np.asarray(filled | ((index - index[filled.argmax()]) % step == pd.Timedelta(0)))


def looks_like_ends(index: pd.DatetimeIndex, step: pd.Timedelta | None) -> bool:
    """Whether the stamps run from one step past midnight to midnight."""
    first, last = index.min(), index.max()
    return bool(first - first.normalize() == step and last == last.normalize())


def interval_starts(
    index: pd.DatetimeIndex, shift: pd.Timedelta | None, zone: dt.tzinfo | None, series: np.ndarray
) -> pd.DatetimeIndex:
    """The start of each row's interval, with NaT where the zone's clock skips it.

    Args:
        index: The stamps.
        shift: The step, if the stamps end their intervals.
        zone: The zone whose wall clock naive stamps show.
        series: The code of each row's series.
    """
    if index.tz is not None and shift is not None and shift.days:  # days follow the wall clock
        index, zone = index.tz_localize(None), index.tz
    if index.tz is not None or zone is None:
        return index if shift is None else index - shift
    if shift is None:
        return localize(index, zone, series)

    def faults(starts: pd.DatetimeIndex) -> int:
        repeats = pd.DataFrame({"start": starts, "series": series}).duplicated()
        return int((repeats | starts.isna()).sum())

    # At a clock change, an end is written on the clock of its own interval or on the new one.
    own, new = localize(index - shift, zone, series), localize(index, zone, series) - shift
    return own if own.equals(new) else min(own, new, key=faults)


def in_one_year(index: pd.DatetimeIndex, year: int | None) -> pd.DatetimeIndex:
    """Move a typical year, whose months come from different years, into `year`."""
    if year is not None:
        try:
            codes, days = pd.factorize(index.normalize())
            return index + (days.map(lambda day: day.replace(year=year)) - days)[codes]
        except ValueError:
            raise DataError(f"The stamps cannot all be moved to {year}. Try a leap year.") from None
    jumps = np.flatnonzero(np.abs(np.diff(index.values)) > np.timedelta64(300, "D"))
    before, after = index[jumps], index[jumps + 1]
    if len(jumps) and (after.month == before.month + 1).all() and index.is_unique:
        raise DataError(
            f"The stamps jump from {before[0]} to {after[0]}, as in a typical year made of months "
            "from different years. Pass year=2030, say, to lay them on one year."
        )
    return index
