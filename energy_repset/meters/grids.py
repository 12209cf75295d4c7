"""When meters are read, and the slots that a fleet of mixed steps has in common."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd

from energy_repset.core.slicer import localized
from energy_repset.kernels.arrays import BoolArray, FloatArray, IntArray, row_chunks

DAY, HOUR = 86_400, 3_600  # seconds


class Grid(NamedTuple):
    """When a meter is read: every `step` seconds, from `offset` seconds after midnight."""

    step: int
    offset: int

    @property
    def n_slots(self) -> int:
        """Readings in a day; 0 if the step does not cut a day into several equal parts."""
        return DAY // self.step if 0 < self.step < DAY and DAY % self.step == 0 else 0

    @property
    def slot_names(self) -> list[str]:
        """The time of day at which each slot starts."""
        starts = pd.to_datetime(self.offset + self.step * np.arange(self.n_slots), unit="s")
        return list(starts.strftime("%H:%M:%S" if self.step % 60 or self.offset % 60 else "%H:%M"))

    def fits_into(self, other: Grid) -> bool:
        """Whether each slot of the other is a whole number of its own."""
        return bool(self.n_slots) and other.step % self.step == 0 and other.offset == self.offset

    def __str__(self) -> str:
        start = f" from {self.offset / 60:g} min past midnight" if self.offset else ""
        return f"every {self.step / 60:g} min{start}"


def common_grid(usable: Mapping[Grid, int]) -> Grid:
    """The coarsest of some meters' grids, but no coarser than an hour for the sake of a few."""
    common, *others = sorted(sorted(usable), key=lambda grid: -usable[grid])
    coarsest = max(common.step, HOUR)
    for grid in others:
        step = math.lcm(common.step, grid.step)
        if usable[grid] and grid.offset == common.offset and 0 < step <= coarsest:
            common = Grid(step, common.offset)
    return common


def wall_clock(index: pd.DatetimeIndex) -> IntArray:
    """Each stamp in seconds since 1970 on the local clock."""
    return np.asarray(index.tz_localize(None).as_unit("s").asi8)


def by_grid(readings: pd.DataFrame) -> Iterator[tuple[Grid, IntArray, FloatArray]]:
    """A few meters at a time that share a grid: it, their positions, and meters x stamps."""
    seconds = wall_clock(readings.index)
    for chunk in row_chunks(readings.shape[1], len(readings)):
        values = np.ascontiguousarray(readings.iloc[:, chunk].to_numpy(dtype=float).T)
        for grid, meters in _grids(seconds, np.isfinite(values)).items():
            own = values if len(meters) == len(values) else values[meters]
            yield grid, chunk.start + np.array(meters), own


def with_own_steps(readings: pd.DataFrame, customers: object) -> pd.DataFrame:
    """Put right a table of mixed steps whose stamps were all moved back by its commonest.

    A channel may be read rarely, so each takes the finest step of its customer.
    """
    moved, steps = pd.Series(readings.index).diff().mode(), np.empty(readings.shape[1])
    for grid, meters, _ in by_grid(readings):
        steps[meters] = grid.step or np.nan
    finest = pd.to_timedelta(pd.Series(steps).groupby(customers, sort=False).transform("min"), "s")
    if moved.empty or finest.dropna().eq(moved[0]).all():
        return readings
    groups = finest.groupby(finest.fillna(moved[0])).indices
    parts = [readings.iloc[:, own].shift(freq=moved[0] - step) for step, own in groups.items()]
    order = np.argsort(np.concatenate(list(groups.values())))
    return pd.concat(parts, axis=1, sort=True).iloc[:, order]


def _grids(seconds: IntArray, is_read: BoolArray) -> dict[Grid, list[int]]:
    """Group meters by their usual step and offset, which stray stamps and gaps do not move."""

    def grid_of(stamps: IntArray) -> Grid:
        if len(stamps) < 2:
            return Grid(0, 0)
        step = max(int(np.sort(np.diff(stamps))[len(stamps) // 2 - 1]), 1)
        return Grid(step, int(np.sort(stamps % step)[len(stamps) // 2]))

    groups, whole = defaultdict(list), grid_of(seconds)
    for meter, is_whole in enumerate(np.asarray(is_read.all(axis=1))):
        groups[whole if is_whole else grid_of(seconds[is_read[meter]])].append(meter)
    return groups


def lasts_24_hours(dates: pd.DatetimeIndex, zone: object) -> BoolArray:
    """Whether the clock does not change on each date."""
    day = pd.Timedelta(days=1)
    return np.asarray(localized(dates + day, zone) - localized(dates, zone) == day)
