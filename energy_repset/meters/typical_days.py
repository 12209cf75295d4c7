"""The typical day of each meter in a block of wide readings. No meter depends on another."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Annotated, Literal, NamedTuple

import numpy as np
import pandas as pd
from pydantic import BeforeValidator

from energy_repset.core.config import Count, as_tuple, component
from energy_repset.core.errors import DataError, listing
from energy_repset.kernels.arrays import BoolArray, FloatArray, IntArray, row_chunks

DAY = 86_400  # seconds
_SEASONS = ("Dec-Feb", "Mar-May", "Jun-Aug", "Sep-Nov")
_DAY_TYPES = ("weekday", "weekend")

Split = Literal["season", "day_type"]


@component
class ProfileOptions:
    """The options of `meter_profiles` that shape a profile."""

    min_days: Count
    statistic: Literal["median", "mean"]
    normalize: Literal["l2"] | None
    split: Annotated[tuple[Split, ...], BeforeValidator(as_tuple)]
    positive_only: bool

    @property
    def parts(self) -> list[str]:
        """The kinds of day that each get a profile."""
        seasons = _SEASONS if "season" in self.split else ("",)
        day_types = _DAY_TYPES if "day_type" in self.split else ("",)
        return [f"{season} {kind}".strip() or "load" for season in seasons for kind in day_types]

    def part_of(self, dates: pd.DatetimeIndex) -> IntArray:
        """The position in `parts` of each date."""
        part = np.zeros(len(dates), dtype=np.intp)
        if "season" in self.split:
            part += dates.month.to_numpy() % 12 // 3
        if "day_type" in self.split:
            part = 2 * part + (dates.day_of_week.to_numpy() >= 5)
        return part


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

    def __str__(self) -> str:
        start = f" from {self.offset / 60:g} min past midnight" if self.offset else ""
        return f"every {self.step / 60:g} min{start}"


@dataclass(frozen=True, eq=False)
class TypicalDays:
    """The outcome for some meters that share a grid.

    Attributes:
        grid: When they are read.
        facts: A row for each meter: its `position` in the input, and whether it is `all_zero`,
            `cumulative` or has `negative` readings, and the number of its `first` complete day.
        days: Meters x parts: how many complete days there are.
        profiles: Meters x parts x slots, in the readings' units; NaN without a complete day.
        notes: What was left out in reading the table; only its first block has them.
    """

    grid: Grid
    facts: pd.DataFrame
    days: IntArray
    profiles: FloatArray
    notes: tuple[str, ...]


def summarise(
    readings: pd.DataFrame, positions: IntArray, options: ProfileOptions
) -> list[TypicalDays]:
    """Summarise what `to_wide` returned, given each meter's position in the fleet."""
    if len(named := readings.attrs.get("long", {}).get("columns", ())) > 1:
        raise DataError(
            f"meter_profiles: the table has several columns of values ({listing(named)}). "
            "Name the one with the readings with columns=, or, if each is a time of day, head "
            "them 00:00, 00:30 and so on."
        )
    notes = tuple(readings.attrs.get("notes", ()))
    seconds = readings.index.tz_localize(None).as_unit("s").asi8
    dates = pd.to_datetime(np.unique(seconds // DAY) * DAY, unit="s")
    dates = dates[lasts_24_hours(dates, readings.index.tz)]
    day_numbers = dates.as_unit("s").asi8 // DAY
    day_of = pd.Index(day_numbers).get_indexer(seconds // DAY)
    parts = options.part_of(dates) == np.arange(len(options.parts))[:, None]
    found = []
    for chunk in row_chunks(readings.shape[1], len(readings)):
        block = readings.iloc[:, chunk]
        values = block.to_numpy(dtype=float).T
        for grid, meters in _grids(seconds, np.isfinite(values)).items():
            own = values[meters]
            cube = _lay_on_days(own, seconds, day_of, len(dates), grid)
            complete = np.isfinite(cube).all(axis=2) & (cube != 0).any(axis=2)
            if options.positive_only:
                complete &= (cube > 0).all(axis=2)
            cube[~complete] = np.nan
            days = np.stack([complete[:, part].sum(axis=1) for part in parts], axis=1)
            profiles = [
                _typical(cube[:, part], count, options.statistic)
                for part, count in zip(parts, days.T, strict=True)
            ]
            facts = {
                "position": positions[chunk][meters],
                "all_zero": (own == 0).any(axis=1) & ~(np.abs(own) > 0).any(axis=1),
                "negative": (own < 0).any(axis=1),
                "cumulative": _only_rises(own, len(dates)),
                "first": np.where(complete, day_numbers, np.inf).min(axis=1, initial=np.inf),
            }
            table = pd.DataFrame(facts, index=block.columns[meters])
            found.append(TypicalDays(grid, table, days, np.stack(profiles, axis=1), notes))
            notes = ()
    return found


def lasts_24_hours(dates: pd.DatetimeIndex, zone: object) -> BoolArray:
    """Whether the clock does not change on each date."""
    earlier = np.ones(len(dates), dtype=bool)
    start, end = (
        midnights.tz_localize(zone, ambiguous=earlier, nonexistent="shift_forward")
        for midnights in (dates, dates + pd.Timedelta(days=1))
    )
    return np.asarray(end - start == pd.Timedelta(days=1))


def _only_rises(values: FloatArray, n_days: int) -> BoolArray:
    """Whether each meter reads like a register: it never falls, and rises more than daily."""
    rises: BoolArray = ~np.asarray((values[:, 1:] < values[:, :-1]).any(axis=1))
    rises[rises] = (values[rises, 1:] > values[rises, :-1]).sum(axis=1) > n_days
    return rises


def _grids(seconds: IntArray, is_read: BoolArray) -> dict[Grid, list[int]]:
    """Group meters by their usual step and offset, which stray stamps and gaps do not move."""

    def grid_of(stamps: IntArray) -> Grid:
        if len(stamps) < 2:
            return Grid(0, 0)
        step = max(int(np.sort(np.diff(stamps))[len(stamps) // 2 - 1]), 1)
        return Grid(step, int(np.sort(stamps % step)[len(stamps) // 2]))

    groups, whole = defaultdict(list), grid_of(seconds)
    for meter, read in enumerate(is_read):
        groups[whole if read.all() else grid_of(seconds[read])].append(meter)
    return groups


def _lay_on_days(
    values: FloatArray, seconds: IntArray, day_of: IntArray, n_days: int, grid: Grid
) -> FloatArray:
    """Meters x days x slots. A reading off the grid blanks its day, whose step may differ."""
    cube = np.full((len(values), n_days, grid.n_slots), np.nan)
    if grid.n_slots:
        on_grid = seconds % grid.step == grid.offset
        used, strays = on_grid & (day_of >= 0), ~on_grid & (day_of >= 0)
        cube[:, day_of[used], seconds[used] % DAY // grid.step] = values[:, used]
        meters, at = np.nonzero(np.isfinite(values[:, strays]))
        cube[meters, day_of[strays][at]] = np.nan
    return cube


def _typical(cube: FloatArray, counts: IntArray, statistic: str) -> FloatArray:
    """The mean or median over the `counts` days of each meter that are not NaN."""
    if not counts.any():
        return np.full((len(cube), cube.shape[2]), np.nan)
    if statistic == "mean":
        return np.asarray(np.nansum(cube, axis=1) / np.where(counts > 0, counts, np.nan)[:, None])
    ordered, meters = np.sort(cube, axis=1), np.arange(len(cube))  # NaN sorts last
    return np.asarray(ordered[meters, (counts - 1) // 2] + ordered[meters, counts // 2]) / 2
