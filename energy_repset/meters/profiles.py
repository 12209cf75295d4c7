"""One typical day for each meter, from raw readings."""

import fnmatch
import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import fields, replace
from typing import Any

import pandas as pd

from energy_repset.core.context import ProblemContext
from energy_repset.core.errors import ConfigError, DataError, suggest
from energy_repset.core.profiling import POWER_UNITS, Profiling
from energy_repset.core.result import RepSetResult
from energy_repset.meters.fleet import assemble, grid_for
from energy_repset.meters.grids import DAY, Grid
from energy_repset.meters.options import Normalize, ProfileOptions, Split, Statistic, Unit
from energy_repset.meters.sources import open_readings
from energy_repset.meters.typical_days import MOVED, Summariser
from energy_repset.reading.options import ReadOptions
from energy_repset.storage.codec import zone_name

_SHAPING = {"statistic": "trimmed_mean", "normalize": "share", "split": (), "positive_only": False}
_OF_THE_SOURCE = ("tz", "stamps", "dayfirst", "decimal", "na_values", "duplicates")
_OF_THE_LAYOUT = ("key", "time", "columns")
_UNITS = {"kwh": "kWh", "mwh": "MWh", "wh": "Wh", "kw": "kW", "mw": "MW", "w": "W", "m3": "m3"}


def meter_profiles(
    readings: pd.DataFrame | str | os.PathLike[str] | Any,
    *,
    min_days: int | None = None,
    statistic: Statistic = "trimmed_mean",
    normalize: Normalize = "share",
    split: Split | Sequence[Split] | None = None,
    positive_only: bool = False,
    unit: Unit | None = None,
    cumulative: bool | None = None,
    channels: str | Sequence[str] | Mapping[Any, float] | None = None,
    like: RepSetResult | ProblemContext | None = None,
    **read_options: Any,
) -> ProblemContext:
    """Reduce each meter's readings to one daily profile, ready for any workflow.

    Only complete days count: those with a finite reading in every slot, not all zero, and without
    a clock change. Negative readings are taken as exports and kept, and a meter that joins late
    is judged on the days it has. Meters of mixed steps are brought to the coarsest. The context's
    `notes` name all three kinds.

    Args:
        readings: A wide table (stamps x meters) or a long one (meter, stamp, value): a pandas or
            Dask DataFrame, or a path for `read_timeseries`. A folder of Parquet files, or a
            large Parquet file, is read in parts through Dask and need not fit in memory.
        min_days: Meters with fewer complete days are dropped; by default 7.
        statistic: How each slot is summarised over the days. `"trimmed_mean"` leaves out freak
            days, which have over five times the energy of the meter's 90th percentile.
        normalize: `"share"` gives each slot as a share of the day's energy, and `"l2"` divides
            by the profile's length. Either way only shape counts. None keeps the readings' unit.
        split: `"season"` (Dec-Feb, Mar-May and so on), `"day_type"` (weekday, weekend) or both.
            Each part becomes a variable, and all share one norm. A part that most meters lack is
            left out; a meter that lacks one of the others is dropped.
        positive_only: Whether a day with any zero or negative reading is incomplete.
        unit: Of a reading: an amount used in its interval, or with `"W"`, `"kW"` and `"MW"` the
            mean power. By default what the name of the column of values says, or else kWh.
        cumulative: Whether the readings are registers, to be differenced. Roll-overs are made
            good, and failed readings and meter swaps leave a gap. By default, registers are
            refused, or dropped with a warning if they are the fewer. False takes all as load.
        channels: Joins a customer's import and export channels and tariff bands into net use.
            Either the column that names them, if its labels are plain ("import", "out peak",
            "1.8.1", "E1"), or a factor for each label or pattern, as in
            `{"import": 1, "export": -1}`. In a wide table those are the ends of the names.
            NEM12 needs neither.
        like: A result or its context, whose options, slots and kinds of day are to be used.
        **read_options: What the table cannot tell, as for `read_timeseries`: `tz`, `stamps`,
            `key` (the meter column), `time`, `columns` (the value column), `duplicates`.

    Returns:
        A context whose items are the meters, in input order. Its `dropped` gives the reason for
        each meter that is not among them.

    Raises:
        DataError: If the table is faulty or no meter is left.
    """
    given = (statistic, normalize, split, positive_only, unit, cumulative, channels)
    options = ProfileOptions(7 if min_days is None else min_days, *given)  # type: ignore[arg-type]
    known = [field.name for field in (*fields(ProfileOptions), *fields(ReadOptions))]
    for name in read_options.keys() - {*known, "sheet", "encoding"}:
        raise ConfigError(f"meter_profiles: there is no option {name!r}. {suggest(name, known)}")
    old, grid = like.context if isinstance(like, RepSetResult) else like, None
    made = None if old is None else _recorded(old)
    if made:
        options = _inherited(options, made, min_days)
        if channels is None and not _lacks_columns(readings, made.channels):
            options = replace(options, channels=made.channels)
        unfit = [n for n in _OF_THE_LAYOUT if _lacks_columns(readings, made.reading.get(n))]
        if MOVED in getattr(readings, "attrs", {}).get("notes", ()):
            unfit.append("stamps")
        read_options = {n: v for n, v in made.reading.items() if n not in unfit} | read_options
    if old is not None and old.fleet is not None:
        grid = Grid(DAY // len(old.slot_names), int(old.fleet.starts[0]))
    if options.cumulative:  # a register is read at an instant, whatever its header says
        read_options["stamps"] = "start"

    reading = {**read_options, "keep_empty": True}
    sample, summarise, has_channels = open_readings(readings, reading, options.channels)
    zone = zone_name(sample.index.tz)
    if made and zone and not read_options.get("tz"):
        _refuse_other_clock(made.offset or "no zone", zone)
    options = replace(options, unit=unit or _unit_in(sample) or (made and made.unit) or "kWh")  # type: ignore[arg-type]
    if options.cumulative and options.unit in POWER_UNITS:
        raise ConfigError(
            f'A register counts energy, not {options.unit}. Pass unit="{options.unit}h".'
        )
    blocks = summarise(Summariser(options, grid))
    grid = grid or grid_for(blocks, options.min_days)
    if any(block.grid != grid and block.grid.fits_into(grid) for block in blocks):
        blocks.clear()
        blocks = summarise(Summariser(options, grid))
    if has_channels and not options.channels:  # NEM12
        options = replace(options, channels=("channel",))
    if any(MOVED in block.notes for block in blocks):
        read_options["stamps"] = "end"
    # One offset may hold for a season only, so later stamps are not converted to it unasked.
    offset = zone if zone and zone.startswith("UTC") and not read_options.get("tz") else None
    recorded = _to_record(read_options | {"tz": None if offset else zone}, sample)
    profiling = Profiling(**vars(options), reading=recorded, offset=offset)
    return assemble(blocks, options, grid, profiling, () if old is None else list(old.columns))


def _unit_in(sample: pd.DataFrame) -> str | None:
    """The unit that the name of a long table's column of values states."""
    names = " ".join(map(str, sample.attrs.get("long", {}).get("columns", ())))
    return next((_UNITS[w] for w in re.findall(r"[a-z]+3?", names.lower()) if w in _UNITS), None)


def _recorded(old: ProblemContext) -> Profiling:
    made = old.profiling
    if made is None or made.statistic is None:
        then = made and f', with statistic="median" or "mean" and normalize={made.normalize!r}'
        raise DataError(
            "There is no record of how the old profiles were made from readings. Make the new "
            f"ones in the same way{then or ''}, and pass those."
        )
    return made


def _inherited(options: ProfileOptions, made: Profiling, min_days: int | None) -> ProfileOptions:
    for name, default in _SHAPING.items():
        if getattr(options, name) not in (default, getattr(made, name)):
            raise ConfigError(f"meter_profiles: like= sets {name} already. Leave out one of them.")
    return replace(
        options,
        **{name: getattr(made, name) for name in _SHAPING},
        min_days=min_days or made.min_days,
        cumulative=made.cumulative if options.cumulative is None else options.cumulative,
    )


def _refuse_other_clock(old: str, new: str) -> None:
    """Stamps with an offset are on the households' clock, but those in UTC may or may not be."""
    if old != new and "UTC" in (old, new):
        raise DataError(
            f"The old readings are marked with {old} and these with {new}, so their days may "
            "not follow the same clock. Pass the zone that the old days followed, as in "
            'rep.meter_profiles(readings, like=result, tz="Europe/London").'
        )


def _lacks_columns(readings: Any, names: Any) -> bool:
    if not (isinstance(names, tuple) and hasattr(readings, "columns")):
        return False
    levels = getattr(readings.index, "names", [readings.index.name])
    held = list(map(str, [*readings.columns, *levels]))
    return not all(name in held or fnmatch.filter(held, name) for name in map(str, names))


def _to_record(read_options: Mapping[str, Any], sample: pd.DataFrame) -> dict[str, Any]:
    """The options that later readings need too. A choice of meters in a wide table is not one."""
    names = (*_OF_THE_SOURCE, *(_OF_THE_LAYOUT if "long" in sample.attrs else ["time"]))
    given = {name: read_options[name] for name in names if read_options.get(name) is not None}
    return {name: getattr(ReadOptions(**given), name) for name in given}
