"""The typical day of each meter in a block of wide readings. No meter depends on another."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from energy_repset.core.errors import DataError, listing
from energy_repset.core.profiling import FREAK_DAY, POWER_UNITS
from energy_repset.kernels.arrays import BoolArray, FloatArray, IntArray
from energy_repset.meters import grids
from energy_repset.meters.channels import join
from energy_repset.meters.grids import DAY, HOUR, Grid, wall_clock
from energy_repset.meters.options import ProfileOptions
from energy_repset.meters.registers import interval_use

MOVED = "Moved ends to starts."
"""The reader's note on stamps that ended their intervals."""


@dataclass(eq=False)
class TypicalDays:
    """The outcome for some meters that share a grid.

    Attributes:
        grid: The slots of their profiles.
        facts: A row for each meter: its `position` in the input, its own `step`, any `fault`,
            whether it is `all_zero` or has `negative` readings, the numbers of its `first` and
            `last` complete days, and the `days`, `daily`, `variation` and `highest` of `Usage`.
        days: Meters x parts: how many days went into each profile.
        profiles: Meters x slots x parts, in the readings' units; NaN without a day.
        halves: As in `Usage`.
        power: Meters x `dates` x slots, as energy per hour, and 0 on days that are not complete.
            None if the readings are too many to hold.
        dates: The number of each day, from 1970.
        notes: What was left out in reading the table; only its first block has them.
    """

    grid: Grid
    facts: pd.DataFrame
    days: IntArray
    profiles: FloatArray
    halves: FloatArray
    power: FloatArray | None
    dates: IntArray
    notes: tuple[str, ...]


@dataclass(frozen=True)
class Summariser:
    """Summarises blocks of a fleet.

    Attributes:
        options: What shapes a profile.
        grid: The slots into which finer readings are merged. With None, each keeps its own.
        keeps_power: Whether every day is kept too, to find the fleet's peak.
    """

    options: ProfileOptions
    grid: Grid | None = None
    keeps_power: bool = True

    def __call__(
        self, readings: pd.DataFrame, positions: IntArray, owners: pd.DataFrame | None = None
    ) -> list[TypicalDays]:
        """Summarise what `to_wide` returned, given each series' position in the fleet and owner."""
        if len(named := readings.attrs.get("long", {}).get("columns", ())) > 1:
            raise DataError(
                f"meter_profiles: the table has several columns of values ({listing(named)}). "
                "Name the one with the readings with columns=, or, if each is a time of day, "
                "head them 00:00, 00:30 and so on."
            )
        notes = tuple(readings.attrs.get("notes", ()))
        if MOVED in notes:
            customers = positions if owners is None else owners["customer"].to_numpy()
            readings = grids.with_own_steps(readings, customers)
        readings, faults = interval_use(readings, self.options.cumulative)
        if owners is not None:
            readings, faults, positions = join(readings, faults, positions, owners)
        seconds = wall_clock(readings.index)
        dates = pd.to_datetime(np.unique(seconds // DAY) * DAY, unit="s")
        dates = dates[grids.lasts_24_hours(dates, readings.index.tz)]
        day_of = pd.Index(wall_clock(dates) // DAY).get_indexer(seconds // DAY)
        found: list[TypicalDays] = []
        for grid, meters, values in grids.by_grid(readings):
            facts = {
                "position": positions[meters],
                "step": grid.step,
                "fault": faults.to_numpy(dtype=object)[meters],
                "all_zero": (values == 0).any(axis=1) & ~(np.abs(values) > 0).any(axis=1),
                "negative": (values < 0).any(axis=1),
            }
            cube = _lay_on_days(values, seconds, day_of, len(dates), grid)
            table = pd.DataFrame(facts, index=readings.columns[meters])
            found.append(self._summarise(cube, grid, dates, table, () if found else notes))
        return found

    def _summarise(
        self,
        cube: FloatArray,
        grid: Grid,
        dates: pd.DatetimeIndex,
        facts: pd.DataFrame,
        notes: tuple[str, ...],
    ) -> TypicalDays:
        options, is_power = self.options, self.options.unit in POWER_UNITS
        complete = np.isfinite(cube).all(axis=2) & (cube != 0).any(axis=2)
        if options.positive_only:
            complete &= (cube > 0).all(axis=2)
        cube[~complete] = 0
        if self.grid and grid != self.grid and grid.fits_into(self.grid):
            grid, pieces = self.grid, self.grid.step // grid.step
            cube = cube.reshape(*cube.shape[:2], grid.n_slots, pieces).sum(axis=3)
            cube /= pieces if is_power else 1

        used = complete & ~_freak_days(cube) if options.statistic == "trimmed_mean" else complete
        parts = options.part_of(dates) == np.arange(len(options.parts))[:, None]
        chosen = used[:, None] & parts
        first = _first_half(chosen)
        typical = _medians if options.statistic == "median" else _means
        whole, *halves = (typical(cube, days) for days in (chosen, first, chosen & ~first))
        known = np.isfinite(whole).sum(axis=(1, 2))
        level = np.nansum(np.abs(whole), axis=(1, 2)) / np.maximum(known, 1)
        relative = np.stack(halves) / np.where(level > 0, level, np.inf)[:, None, None]

        hours, numbers = max(grid.step, 1) / HOUR, wall_clock(dates) // DAY
        cube /= 1 if is_power else hours
        facts = facts.assign(**_usage(cube, complete, hours, numbers))
        power = cube.astype(np.float32) if self.keeps_power else None
        halved = relative.clip(-6e4, 6e4).astype(np.float16)
        return TypicalDays(grid, facts, chosen.sum(axis=2), whole, halved, power, numbers, notes)


def _lay_on_days(
    values: FloatArray, seconds: IntArray, day_of: IntArray, n_days: int, grid: Grid
) -> FloatArray:
    """Meters x days x slots. A reading off the grid blanks its day, whose step may differ."""
    if not grid.n_slots:
        return np.empty((len(values), n_days, 0))
    on_grid = seconds % grid.step == grid.offset
    used, strays = on_grid & (day_of >= 0), ~on_grid & (day_of >= 0)
    stamp_of = np.full((n_days, grid.n_slots), -1)
    stamp_of[day_of[used], seconds[used] % DAY // grid.step] = np.flatnonzero(used)
    cube = values.take(stamp_of, axis=1)
    cube[:, stamp_of < 0] = np.nan
    meters, at = np.nonzero(np.isfinite(values[:, strays]))
    cube[meters, day_of[strays][at]] = np.nan
    return cube


def _freak_days(cube: FloatArray) -> BoolArray:
    """Meters x days: whether a day's energy is far above that of the meter's 90th percentile."""
    gross = np.abs(cube).sum(axis=2)
    ordered = np.sort(np.pad(gross, ((0, 0), (1, 0))), axis=1)  # unused days, at 0, come first
    count = np.count_nonzero(gross, axis=1)
    rank = np.minimum(9 * (count - 1) // 10 - count, -1)
    return np.asarray(gross > FREAK_DAY * ordered[np.arange(len(gross)), rank][:, None])


def _first_half(chosen: BoolArray) -> BoolArray:
    """Of the chosen days, every other run of seven; of fewer than 14, every other day."""
    run = np.where(chosen.sum(axis=2, keepdims=True) >= 14, 7, 1)
    return np.asarray(chosen & ((chosen.cumsum(axis=2) - 1) // run % 2 == 0))


def _means(cube: FloatArray, chosen: BoolArray) -> FloatArray:
    """Meters x slots x parts, given which days count as meters x parts x days."""
    counts = chosen.sum(axis=2, keepdims=True)
    means = chosen.astype(float) @ cube / np.where(counts > 0, counts, np.nan)
    return np.asarray(means.transpose(0, 2, 1))


def _medians(cube: FloatArray, chosen: BoolArray) -> FloatArray:
    """The same with medians."""
    medians = np.full((len(cube), cube.shape[2], chosen.shape[1]), np.nan)
    for part in np.flatnonzero(chosen.any(axis=(0, 2))):
        days, counts = chosen[:, part].any(axis=0), chosen[:, part].sum(axis=1)
        ordered = np.sort(np.where(chosen[:, part, days, None], cube[:, days], np.nan), axis=1)
        middle = ordered[np.arange(len(cube)), [(counts - 1) // 2, counts // 2]]
        medians[:, :, part] = middle.mean(axis=0)
    return medians


def _usage(
    power: FloatArray, complete: BoolArray, hours: float, numbers: IntArray
) -> dict[str, FloatArray]:
    energy, count = power.sum(axis=2) * hours, complete.sum(axis=1)
    daily = energy.sum(axis=1) / np.maximum(count, 1)
    squares = (np.square(energy - daily[:, None]) * complete).sum(axis=1)
    return {
        "first": np.where(complete, numbers, np.inf).min(axis=1, initial=np.inf),
        "last": np.where(complete, numbers, -np.inf).max(axis=1, initial=-np.inf),
        "days": count,
        "daily": daily,
        "variation": np.sqrt(squares / np.maximum(count - 1, 1)),
        "highest": power.max(axis=(1, 2), initial=0),
    }
