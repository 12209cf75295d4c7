"""From a table's stamps to the instants at which its intervals start."""

import numpy as np
import pandas as pd

from energy_repset.core.errors import DataError
from energy_repset.reading.cells import leave_out, places
from energy_repset.reading.options import ReadOptions
from energy_repset.reading.stamps import Stamps
from energy_repset.reading.zones import Zone, localize


def interval_starts(
    stamps: Stamps, filled: pd.Series, series: np.ndarray, options: ReadOptions, notes: list[str]
) -> pd.DatetimeIndex:
    """Where each row's interval starts, given whether it is `filled`; NaT if empty and astray."""
    index, lines, filled = stamps.index, filled.index, filled.to_numpy()
    gaps = pd.Series((index[filled] if filled.any() else index).unique().sort_values()).diff()
    step = next(iter(gaps.mode()), options.length)
    if options.length not in (None, step) and not options.start:
        raise DataError(f"The stamps are {step} apart. Leave out step=, or pass start= too.")
    if (closing := _closing_midnights(index, step)).any():
        index = index.where(~closing, index + pd.DateOffset(days=1))
    ends = options.stamps == "end" and not stamps.paired
    if not (options.stamps or options.start or stamps.paired):
        ends = bool(stamps.ends or closing.any() or _run_as_ends(index, step))
    if ends or options.stamps == "end":
        notes.append("Moved ends to starts." if ends else "Took the starts, which the table gives.")
    if ends and step is None:
        raise DataError('One stamp does not tell how long its interval is. Pass step="1h", say.')
    early = index - step if ends else index  # the end of a month belongs to that month's year
    if options.year:
        index, ends = _in_year(early, options.year), False
    else:
        _refuse_typical_year(early, series)
    zone = stamps.zone or options.zone
    starts = _from_ends(index, step, zone, series) if ends else localize(index, zone, series)
    if (skipped := starts.isna() & filled).any():
        raise DataError(
            f"The clocks of {zone} skip {index[skipped][0]}, yet there are values for it "
            f"({places(lines[skipped])}). If the stamps ignore daylight saving, pass their fixed "
            'offset, as in tz="UTC+01:00"; if they end their intervals, pass stamps="end".'
        )
    if step is not None and filled.any() and not filled.all():
        off_grid = (stamps.index - stamps.index[filled.argmax()]) % step != pd.Timedelta(0)
        starts = starts.where(filled | ~off_grid)
    if starts.hasnans:
        leave_out(notes, f"empty rows at no valid step: {places(lines[starts.isna()])}")
    return starts.tz_convert(options.zone) if options.zone else starts


def _closing_midnights(index: pd.DatetimeIndex, step: pd.Timedelta | None) -> np.ndarray:
    """Mark 00:00 as meaning 24:00, if it always follows the last step of its own date."""
    closing = np.zeros(len(index), dtype=bool)
    if step is not None and step < pd.Timedelta(hours=12) and index.tz is None:
        closing[1:] = np.diff(index.to_numpy("datetime64[us]")) == step - pd.Timedelta(days=1)
    return closing & (closing.any() and np.array_equal(closing, index == index.normalize()))


def _run_as_ends(index: pd.DatetimeIndex, step: pd.Timedelta | None) -> bool:
    """Whether the stamps run from one step past midnight to midnight, and no zone explains it."""
    first, last = index.min(), index.max()
    if first - first.normalize() != step or last != last.normalize() or first.utcoffset() == step:
        return False
    if step >= pd.Timedelta(hours=1):
        raise DataError(
            f"The stamps run from {first} to {last}. They may end their intervals, or be starts "
            'that were moved from another zone. Pass stamps="end" or stamps="start".'
        )
    return True


def _from_ends(ends: pd.Index, step: pd.Timedelta, zone: Zone, series: np.ndarray) -> pd.Index:
    """Go back a step from stamps on the clock of `zone`, with NaT where that clock skips."""
    if ends.tz is not None and step.days:  # days follow the wall clock
        ends, zone = ends.tz_localize(None), ends.tz

    def faults(starts: pd.DatetimeIndex) -> int:
        repeats = pd.DataFrame({"start": starts, "series": series}).duplicated()
        return int((repeats | starts.isna()).sum())

    # At a clock change, an end is written on the clock of its own interval or on the new one.
    own, new = localize(ends - step, zone, series), localize(ends, zone, series) - step
    return own if own.equals(new) else min(own, new, key=faults)


def _in_year(index: pd.DatetimeIndex, year: int) -> pd.DatetimeIndex:
    codes, days = pd.factorize(index.normalize())
    try:
        return index + (days.map(lambda day: day.replace(year=year)) - days)[codes]
    except ValueError:
        raise DataError(f"The stamps cannot all be moved to {year}. Try a leap year.") from None


def _refuse_typical_year(index: pd.DatetimeIndex, series: np.ndarray) -> None:
    """A typical year goes on to the next month each time that it jumps to another year."""
    far = np.abs(np.diff(index.to_numpy("datetime64[us]"))) > np.timedelta64(300, "D")
    jumps = np.flatnonzero(far & (np.diff(series) == 0))
    before, after = index[jumps], index[jumps + 1]
    if len(jumps) and (after.month == before.month + 1).all():
        raise DataError(
            f"The stamps jump from {before[0]} to {after[0]}, as in a typical year made of months "
            "from different years. Pass year=2030, say, to lay them on one year."
        )
