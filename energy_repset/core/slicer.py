"""How the time axis is cut into periods."""

import re
from dataclasses import KW_ONLY

import numpy as np
import pandas as pd
from pydantic import ValidationInfo, field_validator

from energy_repset.core.config import component
from energy_repset.core.errors import suggest
from energy_repset.kernels.arrays import IntArray

HOUR = 3_600 * 10**9
DAY = 24 * HOUR

_HOURS = {"hour": 1, "day": 24, "week": 168}
_UNEQUAL = {"month": "M", "year": "Y"}
_MULTIPLE = re.compile(r"([1-9]\d{0,4}) ?(h|hours?|d|days?)")


def ticks(index: pd.DatetimeIndex, *, wall: bool) -> IntArray:
    """Nanoseconds since 1970, on the local wall clock or in UTC."""
    stamps = index.tz_localize(None) if wall or index.tz is None else index.tz_convert(None)
    return np.asarray(stamps.values, dtype="datetime64[ns]").view(np.int64)


def localized(stamps: pd.DatetimeIndex, zone: object) -> pd.DatetimeIndex:
    """The first moment at which a zone's clock reaches each of these naive stamps."""
    return stamps.tz_localize(zone, np.ones(len(stamps), dtype=bool), "shift_forward")


@component
class TimeSlicer:
    """Cuts time into periods of the local calendar.

    Args:
        unit: `"hour"`, `"day"`, `"week"` (from Monday), `"month"`, `"year"`, or a whole number
            of hours or days such as `"6h"` or `"3d"`, counted from the first day's midnight.
        from_first_step: Whether to count from the first step instead, so that days may run from
            noon to noon. Not for weeks, months and years.
    """

    unit: str = "day"
    _: KW_ONLY
    from_first_step: bool = False

    @field_validator("unit")
    @classmethod
    def _known(cls, unit: str) -> str:
        unit = unit.strip().lower()
        if unit in _HOURS or unit in _UNEQUAL:
            return unit
        if not (match := _MULTIPLE.fullmatch(unit)):
            raise ValueError(suggest(unit, [*_HOURS, *_UNEQUAL, "6h", "3d"]))
        hours = int(match[1]) * (24 if match[2].startswith("d") else 1)
        named = {1: "hour", 24: "day"}
        return named.get(hours, f"{hours}h" if hours % 24 else f"{hours // 24}d")

    @field_validator("from_first_step")
    @classmethod
    def _countable(cls, wanted: bool, given: ValidationInfo) -> bool:
        if wanted and given.data.get("unit") in ("week", *_UNEQUAL):
            raise ValueError('These follow the calendar. Give a number of days, such as "7d"')
        return wanted

    @property
    def hours(self) -> int | None:
        """The length of a period on the wall clock; None for months and years."""
        if self.unit in _HOURS or self.unit in _UNEQUAL:
            return _HOURS.get(self.unit)
        return int(self.unit[:-1]) * (24 if self.unit.endswith("d") else 1)

    @property
    def noun(self) -> str:
        """What one period is called."""
        return self.unit if self.unit.isalpha() else "period"

    def clock(self, index: pd.DatetimeIndex) -> IntArray:
        """The stamps as ticks of the wall clock. Single hours need no clock changes."""
        if self.unit != "hour":
            return ticks(index, wall=True)
        utc = ticks(index, wall=False)
        return utc + (int(ticks(index[:1], wall=True)[0]) - int(utc[0]))

    def bounds(self, clock: IntArray, origin: int) -> tuple[IntArray, IntArray]:
        """The start and end of the period of each tick, in a series that begins at `origin`."""
        if self.hours is None:
            period = clock.view("datetime64[ns]").astype(f"datetime64[{_UNEQUAL[self.unit]}]")
            following = (period.view(np.int64) + 1).view(period.dtype)
            start, end = period.astype("datetime64[ns]"), following.astype("datetime64[ns]")
            return start.view(np.int64), end.view(np.int64)
        anchor = 4 * DAY if self.unit == "week" else origin - origin % DAY  # 5 Jan 1970: a Monday
        anchor = origin if self.from_first_step else anchor
        start = clock - (clock - anchor) % (self.hours * HOUR)
        return start, start + self.hours * HOUR

    def labels(self, starts: IntArray, index: pd.DatetimeIndex) -> pd.Index:
        """Labels for periods: `pd.Period` from a day up, and below it stamps with their zone."""
        if self.unit == "hour":
            return index[0] + pd.to_timedelta(starts - self.clock(index[:1])[0], unit="ns")
        stamps = pd.DatetimeIndex(starts.view("datetime64[ns]"))
        if self.hours is not None and self.hours < 24:
            return localized(stamps, index.tz)
        frequencies = {"day": "D", "week": "W", **_UNEQUAL}
        return stamps.to_period(frequencies.get(self.unit, self.unit.replace("d", "D")))
