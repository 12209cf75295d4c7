"""Where each time step falls: in which period, and at which wall-clock slot of it."""

from dataclasses import dataclass
from functools import cached_property, partial
from typing import Self

import numpy as np
import pandas as pd

from energy_repset.core.errors import DataError
from energy_repset.core.leap_days import close_up
from energy_repset.core.slicer import DAY, HOUR, TimeSlicer, ticks
from energy_repset.kernels.arrays import BoolArray, FloatArray, IntArray


@dataclass(frozen=True, eq=False)
class Calendar:
    """T steps laid into N periods of S slots.

    Months and years share the slots of the longest one: their days are stretched over its
    days, and the time of day is kept.

    Attributes:
        noun: What one period is called.
        index: The T time stamps.
        step: The length of a regular step, in nanoseconds.
        step_hours: (T,) The true length of each step.
        item: (T,) The period of each step.
        slot: (T,) The slot of each step.
        labels: (N,) The periods' labels.
        bounds: (N + 1,) Period i has the steps `bounds[i]:bounds[i + 1]`.
        regular: (N,) Whether a period is whole and, below a month, of the usual length.
        follows: (N,) Whether a period begins where the one before it ends.
        days: (N,) The number of days in each month or year; None for equal periods.
        grid: (N, S) The step that gives each slot its value. A repeated hour gives its first
            pass, a skipped one the next step, and a slot outside the series, or on a leap day
            that it leaves out, the same time of the nearest day.
        seen: (N, S) Whether a slot lies within the series.
        left_out: The first tick of each 29 February that the series leaves out.
    """

    noun: str
    index: pd.DatetimeIndex
    step: int
    step_hours: FloatArray
    item: IntArray
    slot: IntArray
    labels: pd.Index
    bounds: IntArray
    regular: BoolArray
    follows: BoolArray
    days: IntArray | None
    grid: IntArray
    seen: BoolArray
    left_out: IntArray

    @classmethod
    def of(
        cls,
        index: pd.DatetimeIndex,
        step: int,
        slicer: TimeSlicer,
        origin: int,
        leap: pd.DatetimeIndex,
    ) -> Self:
        """Lay out a sorted, regular index, which lacks only whole periods and the `leap` days."""
        if slicer.hours and step > slicer.hours * HOUR:
            raise DataError(
                f"The data has steps of {step / HOUR:g} hours, longer than the period "
                f"{slicer.unit!r}. Give finer data or choose a longer period."
            )
        clock = slicer.clock(index)
        forward = np.maximum.accumulate(clock)  # stands still while an hour is repeated
        step_start, step_end = slicer.bounds(forward, origin)
        opens = np.r_[True, step_start[1:] != step_start[:-1]]
        item, start, end = np.cumsum(opens) - 1, step_start[opens], step_end[opens]
        since_midnight = ticks(leap, wall=True) % DAY
        left_out = np.unique(slicer.clock(index[:1].append(leap))[1:] - since_midnight)
        closed = partial(close_up, midnights=left_out)

        if slicer.hours is None:
            offset = np.maximum(closed(clock) - closed(step_start), 0)
            days, within_day = (closed(end) - closed(start)) // DAY, np.arange(0, DAY, step)
            day = _stretch(offset // DAY, days[item], days.max())
            slot = day * len(within_day) + offset % DAY // step
            own_day = _stretch(np.arange(days.max()), days.max(), days[:, None])
            slot_offset = (own_day[:, :, None] * DAY + within_day).reshape(len(start), -1)
            grid, seen = _read_slots(closed(start)[:, None] + slot_offset, closed(forward), step)
        else:
            days, slot = None, np.maximum(clock - step_start, 0) // step
            wanted = start[:, None] + np.arange(0, slicer.hours * HOUR, step)
            grid, seen = _read_slots(_off_leap_days(wanted, left_out), forward, step)

        bounds = np.r_[np.flatnonzero(opens), len(index)]
        follows = np.r_[False, closed(start[1:]) == closed(end[:-1])]
        lengths = np.r_[np.diff(ticks(index, wall=False) - clock + closed(clock)), step]
        lengths[bounds[:-1][~follows] - 1] = step
        regular = np.asarray(seen.all(axis=1))
        if days is None:
            regular &= np.add.reduceat(lengths, bounds[:-1]) == grid.shape[1] * step
        steps = index, step, lengths / HOUR, item, slot
        periods = slicer.labels(start, index), bounds, regular, follows, days
        return cls(slicer.noun, *steps, *periods, grid, seen, left_out)

    @property
    def slots_per_day(self) -> int:
        """How many slots a whole day has."""
        return -(-DAY // self.step)

    @property
    def is_plain(self) -> bool:
        """Whether the steps fill the slots one to one, in order."""
        return self.grid.size == len(self.index) and bool(self.regular.all())

    @property
    def whole(self) -> BoolArray:
        """(N,) Whether a period lies wholly within the series."""
        return np.asarray(self.seen.all(axis=1))

    @property
    def day_numbers(self) -> IntArray:
        """(N,) The day on which each period starts, in a count that passes over `left_out`."""
        return close_up(ticks(self.index[self.bounds[:-1]], wall=True), self.left_out) // DAY

    @property
    def time_of_day(self) -> IntArray:
        """(T,) Each step's place among the slots of its day."""
        return ticks(self.index, wall=True) % DAY // self.step

    def lay(self, item: int) -> tuple[IntArray, IntArray, FloatArray, IntArray]:
        """As a representative: its steps, their slots and hours, and which serves each slot."""
        if self.regular[item]:
            rows = np.arange(self.bounds[item], self.bounds[item + 1])
            lookup = np.minimum(self.grid[item], rows[-1]) - rows[0]
            return rows, self.slot[rows], self.step_hours[rows], lookup
        lookup = np.arange(self.grid.shape[1])
        if self.days is not None:  # back from the longest month's days to this one's
            day, within_day = np.divmod(lookup, self.slots_per_day)
            own_day = _stretch(day, self.days.max(), self.days[item])
            lookup = own_day * self.slots_per_day + within_day
        slots = np.unique(lookup, return_index=True)[1]
        return self.grid[item, slots], slots, np.full(len(slots), self.step / HOUR), lookup

    @cached_property
    def slot_names(self) -> tuple[str, ...]:
        """Names such as `18:00`, `Mon 18:00` or `day 3 18:00`; `+02:00` within a short period."""
        slots, per_day = np.arange(self.grid.shape[1]), self.slots_per_day
        offsets = slots * self.step
        if self.days is not None:
            offsets = slots // per_day * DAY + slots % per_day * self.step
        frequency = self.labels.freqstr if isinstance(self.labels, pd.PeriodIndex) else "h"
        first = ticks(self.index[:1], wall=True)[0] % DAY
        opens_a_day = self.slot[0] == 0 and not frequency.endswith("h")  # perhaps after midnight
        offsets = offsets + (first if opens_a_day else first % self.step)
        names = []
        for day, second in zip(*np.divmod(offsets // 10**9, 86_400), strict=True):
            time = f"{second // 3600:02}:{second // 60 % 60:02}"
            time += f":{second % 60:02}" if self.step % (60 * 10**9) else ""
            if frequency.endswith("h"):
                names.append(f"+{day}d {time}" if day else f"+{time}")
            elif frequency.startswith("W"):
                names.append(f"{_WEEKDAYS[day % 7]} {time}")
            else:
                names.append(time if frequency == "D" else f"day {day + 1} {time}")
        return tuple(names)


_WEEKDAYS = ("Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun")


def _stretch(day: IntArray, of: IntArray | np.integer, onto: IntArray | np.integer) -> IntArray:
    """The day, out of `onto`, on which the middle of a day out of `of` falls."""
    return (2 * day + 1) * onto // (2 * of)


def _off_leap_days(wanted: IntArray, left_out: IntArray) -> IntArray:
    """Move slots from a day that is left out to the day before, or if they open a period, after."""
    for midnight in left_out:
        shift = np.where(wanted[:, :1] < midnight, -DAY, DAY)
        wanted = wanted + shift * ((midnight <= wanted) & (wanted < midnight + DAY))
    return wanted


def _read_slots(wanted: IntArray, clock: IntArray, step: int) -> tuple[IntArray, BoolArray]:
    """The step for each slot's starting tick, and whether the series reaches that slot."""
    days_early = np.maximum(-((wanted + step - 1 - clock[0]) // DAY), 0)
    days_late = np.maximum(-((clock[-1] - wanted) // DAY), 0)
    steps = np.searchsorted(clock, wanted + (days_early - days_late) * DAY)
    return np.minimum(steps, len(clock) - 1), (days_early == 0) & (days_late == 0)
