"""Years of 365 days: many weather and model data sets leave out 29 February."""

import numpy as np
import pandas as pd

from energy_repset.core.slicer import DAY
from energy_repset.kernels.arrays import BoolArray, IntArray


def on_leap_day(index: pd.DatetimeIndex) -> BoolArray:
    """Whether each stamp lies on a 29 February."""
    return np.asarray((index.month == 2) & (index.day == 29))


def left_out(index: pd.DatetimeIndex, absent: BoolArray) -> BoolArray:
    """The stamps of each 29 February that is absent as a whole, between steps that are there.

    If the data has any part of any 29 February, it counts leap days, and these are gaps.
    """
    found = np.zeros(len(index), dtype=bool)
    if absent.any() and absent[leap := on_leap_day(index)].all():
        for start, end in np.flatnonzero(np.diff(np.r_[False, absent, False])).reshape(-1, 2):
            found[start:end] = leap[start:end].all()
    return found


def close_up(clock: IntArray, midnights: IntArray) -> IntArray:
    """Ticks of a clock that stands still on the days that begin at these sorted midnights."""
    if not len(midnights):
        return clock
    earlier = np.maximum(np.searchsorted(midnights, clock) - 1, 0)
    return np.asarray(clock - earlier * DAY - np.clip(clock - midnights[earlier], 0, DAY))
