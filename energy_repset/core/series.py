"""From the user's frame to numbers on a complete, regular time index, with every fault listed."""

from dataclasses import dataclass, field
from datetime import tzinfo
from typing import cast
from zoneinfo import available_timezones

import numpy as np
import pandas as pd
from pandas.api.types import is_complex_dtype, is_numeric_dtype

from energy_repset.core.errors import ConfigError, DataError, LimitError, listing, suggest
from energy_repset.core.leap_days import left_out
from energy_repset.core.slicer import DAY, HOUR, ticks
from energy_repset.kernels.arrays import BoolArray, FloatArray, IntArray, row_chunks

MAX_VALUES = 500_000_000
MAX_INTERPOLATED_HOURS = 168
FIRST_YEAR, LAST_YEAR = 1678, 2260  # the calendar counts nanoseconds in 64 bits

_OPT_IN = 'Fill them, or pass missing="interpolate" or missing="skip".'
_ASK_ZONE = (
    'This looks like a clock change: pass the zone, as in tz="Europe/Berlin" '
    '(or tz="UTC" if the clock never changes).'
)
_MOST_COLUMNS = 10


@dataclass(eq=False)
class RegularSeries:
    """A frame on its complete index, where NaN marks what is absent.

    Attributes:
        index: Every stamp from the first to the last.
        step: The length of a regular step, in nanoseconds.
        columns: The names of the variables.
        values: Steps x variables.
        absent: Which stamps the frame lacked.
        faults: What is wrong whatever the policy for missing values.
        notes: What was done to the data.
    """

    index: pd.DatetimeIndex
    step: int
    columns: pd.Index
    values: FloatArray
    absent: BoolArray
    faults: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def holes(self) -> BoolArray:
        """Which rows hold a NaN or an infinity."""
        with np.errstate(invalid="ignore"):
            return np.asarray(~np.isfinite(self.values @ np.ones(len(self.columns))))

    def raise_faults(self, *, with_holes: bool) -> None:
        """Raise one error that lists the faults, if there are any."""
        faults = self.faults + (self._describe_holes() if with_holes else [])
        if faults:
            raise DataError("\n- ".join(["The data cannot be used as it is:", *faults]))

    def drop_leap_days(self) -> pd.DatetimeIndex:
        """Take a series without 29 February as years of 365 days. Return the stamps that go."""
        gone = left_out(self.index, self.absent)
        stamps = self.index[gone]
        if len(stamps):
            self.index, self.values = self.index[~gone], self.values[~gone]
            self.absent = self.absent[~gone]
            self.notes.append("The data leaves out 29 February, so 1 March follows 28 February.")
        return stamps

    def interpolate(self) -> None:
        """Fill holes linearly in time; one at either end takes the nearest value."""
        if not self.holes().any():
            return
        steps, filled = np.arange(len(self.index)), {}
        for name, column in zip(self.columns, self.values.T, strict=True):
            known = np.isfinite(column)
            edges = np.r_[-1, steps[known], len(steps)]
            widest = int(np.diff(edges).argmax())
            hours = (edges[widest + 1] - edges[widest] - 1) * self.step / HOUR
            if hours > MAX_INTERPOLATED_HOURS or not known.any():
                self.faults.append(
                    f"Column {name!r} has no values for {hours:,g} hours from "
                    f"{self.index[edges[widest] + 1]}, too long to interpolate. Fill them, "
                    'drop the column, or pass missing="skip".'
                )
            elif not known.all():
                column[~known] = np.interp(steps[~known], steps[known], column[known])
                filled[name] = int((~known).sum())
        counts = listing(f"{count:,} in {name}" for name, count in filled.items())
        self.notes.append(f"Missing values were interpolated: {counts}.")

    def _describe_holes(self) -> list[str]:
        faults = []
        if self.absent.any():
            stamps = self.index[self.absent]
            remedy = _ASK_ZONE if _look_like_clock_changes(stamps) else _OPT_IN
            faults.append(
                f"{len(stamps):,} time stamps are missing, at steps of {self.step / HOUR:g} h: "
                f"{listing(stamps[:24], most=24)}"
                f"{f' ... {stamps[-1]}' if len(stamps) > 24 else ''}. {remedy}"
            )
        rows = np.flatnonzero(self.holes() & ~self.absent)
        bad = ~np.isfinite(self.values[rows])
        columns = np.flatnonzero(bad.any(axis=0))
        for column in columns[:_MOST_COLUMNS]:
            at = rows[bad[:, column]]
            kind = "infinite or NaN" if np.isinf(self.values[at, column]).any() else "NaN"
            faults.append(
                f"Column {self.columns[column]!r} has {len(at):,} missing values ({kind}), the "
                f"first at {self.index[at[0]]} and the last at {self.index[at[-1]]}. {_OPT_IN}"
            )
        if len(columns) > _MOST_COLUMNS:
            faults.append(f"So have {listing(self.columns[columns[_MOST_COLUMNS:]])}.")
        return faults


def regularise(data: pd.DataFrame | pd.Series, tz: object) -> RegularSeries:
    """Sort a frame, find its step and lay it on the complete index. The frame is not changed."""
    faults: list[str] = []
    notes: list[str] = []
    frame = _numeric(_time_indexed(data), faults)
    frame = frame.set_axis(_in_zone(frame.index, tz))
    if not frame.index.is_monotonic_increasing:
        frame = frame.sort_index(kind="stable")
    if frame.index.has_duplicates:
        frame = _without_duplicates(frame, faults, notes)
    if len(frame) < 2:
        raise DataError("The data needs at least two time stamps.")
    index, step = _complete_index(frame)
    position = np.arange(len(index)) if index is frame.index else index.get_indexer(frame.index)
    if (position < 0).any():
        stray = frame.index[position < 0]
        faults.append(
            f"{len(stray):,} time stamps lie off the step of {step / HOUR:g} h, the first at "
            f"{stray[0]}. Remove them, or resample the data to one step."
        )
        frame, position = frame[position >= 0], position[position >= 0]
    values = np.full((len(index), frame.shape[1]), np.nan)
    for rows in row_chunks(*frame.shape):
        values[position[rows]] = frame.iloc[rows].to_numpy(dtype=float, na_value=np.nan)
    absent = np.ones(len(index), dtype=bool)
    absent[position] = False
    return RegularSeries(index, step, frame.columns, values, absent, faults, notes)


def _time_indexed(data: object) -> pd.DataFrame:
    frame = data.to_frame() if isinstance(data, pd.Series) else data
    if not isinstance(frame, pd.DataFrame):
        raise DataError(
            f"Expected a pandas DataFrame with a time index, not {type(data).__name__}. "
            "Read a file with rep.read_timeseries(path)."
        )
    if isinstance(frame.index, pd.PeriodIndex):
        frame = frame.to_timestamp()
    holds_stamps = frame.index.inferred_type in ("datetime", "datetime64", "date")
    if holds_stamps and not isinstance(frame.index, pd.DatetimeIndex):  # as objects, or in Arrow
        try:
            frame = frame.set_axis(pd.DatetimeIndex(frame.index))
        except TypeError, ValueError:
            raise DataError(
                "The time stamps mix zones or UTC offsets. Set df.index = "
                'pd.to_datetime(df.index, utc=True), and pass the zone, as in tz="Europe/Berlin".'
            ) from None
    if not isinstance(frame.index, pd.DatetimeIndex):
        raise DataError(
            f"The index holds {frame.index.inferred_type} values, not time stamps. Set one with "
            "df.set_index(pd.to_datetime(...)), or read the file with rep.read_timeseries(path)."
        )
    if frame.index.hasnans:
        rows = np.flatnonzero(frame.index.isna())
        raise DataError(f"Rows {listing(rows)} have no time stamp (NaT). Fill or remove them.")
    first, last = frame.index.min(), frame.index.max()
    if len(frame) and not FIRST_YEAR <= first.year <= last.year <= LAST_YEAR:
        raise LimitError(
            f"The time stamps run from {first} to {last}, and only the years "
            f"{FIRST_YEAR} to {LAST_YEAR} are supported. Shift the index into them."
        )
    return frame


def _numeric(frame: pd.DataFrame, faults: list[str]) -> pd.DataFrame:
    """The columns that hold numbers; the others are faults."""
    if frame.columns.has_duplicates:
        twice = frame.columns[frame.columns.duplicated()].unique()
        faults.append(f"More than one column is named {listing(map(repr, twice))}. Rename them.")
    if any(dtype.kind == "O" for dtype in frame.dtypes):
        frame = frame.infer_objects()
    usable = np.array([is_numeric_dtype(t) and not is_complex_dtype(t) for t in frame.dtypes], bool)
    for position in np.flatnonzero(~usable)[:_MOST_COLUMNS]:
        column = frame.iloc[:, position].dropna().astype(str)
        words = column[pd.to_numeric(column, errors="coerce").isna()]
        cells = words if len(words) else column
        name = frame.columns[position]
        faults.append(
            f"Column {name!r} holds text, not numbers: {len(cells):,} values, the first "
            f"{cells.iloc[0]!r} at {cells.index[0]}. Convert it with pd.to_numeric, or drop it."
            if len(cells)
            else f"Column {name!r} is empty. Drop it."
        )
    if not usable.any():
        raise DataError("\n- ".join(["The data has no column of numbers.", *faults]))
    return frame if usable.all() else frame.loc[:, usable]


def time_zone(tz: object) -> tzinfo:
    """The zone with this name."""
    try:
        return cast(tzinfo, pd.DatetimeIndex([], tz=tz).tz)
    except KeyError, TypeError, ValueError:
        hint = suggest(tz, sorted(available_timezones())).partition("Choose")[0]
        raise ConfigError(f"The time zone {tz!r} is unknown. {hint}Give an IANA name.") from None


def _in_zone(index: pd.DatetimeIndex, tz: object) -> pd.DatetimeIndex:
    if tz is None:
        return index
    zone = time_zone(tz)
    if index.tz is not None:
        return index.tz_convert(zone)
    # Of a repeated hour, the row that comes first in time is summer time.
    backwards = len(index) > 1 and index[0] > index[-1]
    summer = ~index.duplicated(keep="last" if backwards else "first")
    local = index.tz_localize(zone, ambiguous=summer, nonexistent="NaT")
    if local.hasnans:
        raise DataError(
            f"{index[local.isna()][0]} does not exist in {tz}, where the clock skips it. If the "
            'stamps ignore summer time, pass tz="UTC" or a fixed offset, or no zone.'
        )
    return local


def _without_duplicates(frame: pd.DataFrame, faults: list[str], notes: list[str]) -> pd.DataFrame:
    repeated = frame.index.duplicated()
    stamps = frame.index[repeated]
    variants = frame[frame.index.isin(stamps)].groupby(level=0).nunique(dropna=False)
    conflicts = variants[(variants > 1).any(axis=1)]
    if _look_like_clock_changes(stamps) and (len(conflicts) or _skips_an_hour(frame.index)):
        faults.append(f"{len(stamps):,} time stamps repeat, the first at {stamps[0]}. {_ASK_ZONE}")
    elif len(conflicts):
        faults.append(
            f"{len(conflicts):,} time stamps are duplicates with conflicting values in "
            f"{listing(map(repr, frame.columns[(conflicts > 1).any()]))}, the first at "
            f"{conflicts.index[0]}. Keep one row for each."
        )
    notes.append(f"{len(stamps):,} duplicate rows were dropped, the first at {stamps[0]}.")
    return frame[~repeated]


def _skips_an_hour(index: pd.DatetimeIndex) -> bool:
    gaps = np.diff(ticks(index, wall=True))
    return bool((gaps == _commonest(gaps) + HOUR).any())


def _look_like_clock_changes(stamps: pd.DatetimeIndex) -> bool:
    """Whether naive stamps all lie in the small hours of a few Sundays in spring or autumn."""
    usual = (stamps.day_of_week == 6) & (stamps.hour <= 3) & stamps.month.isin([3, 4, 9, 10, 11])
    return stamps.tz is None and bool(usual.all())


def _commonest(values: IntArray) -> int:
    distinct, counts = np.unique(values, return_counts=True)
    return int(distinct[counts.argmax()])


def _complete_index(frame: pd.DataFrame) -> tuple[pd.DatetimeIndex, int]:
    """The index without gaps, regular in absolute time or else on the wall clock, and its step."""
    index = frame.index
    clock = ticks(index, wall=False)
    gaps = np.diff(clock)
    step = _commonest(gaps)
    if step > DAY:
        raise DataError(
            f"The data has steps of {step / HOUR:g} hours, longer than a day. Give finer data."
        )
    count = (clock[-1] - clock[0]) // step + 1
    if count * max(frame.shape[1], 10) > MAX_VALUES:
        raise LimitError(
            f"From {index[0]} to {index[-1]} there are {count:,} steps of {frame.shape[1]:,} "
            f"columns, beyond the limit of {MAX_VALUES:,} values or {MAX_VALUES // 10:,} steps. "
            "Check for stray time stamps, resample to a longer step, or drop columns."
        )
    if (gaps == step).all():
        return index, step
    wall = ticks(index, wall=True)
    on_wall = bool((gaps % step).any() and not (np.diff(wall) % step).any())
    clock = wall if on_wall else clock
    first = clock[0] + (_commonest(clock % step) - clock[0]) % step
    full_clock = first + step * np.arange((clock[-1] - first) // step + 1)
    full = pd.DatetimeIndex(full_clock.view("datetime64[ns]"))
    if on_wall:
        full = full[~full.isin(index.tz_localize(None))]
        summer = np.ones(len(full), dtype=bool)
        full = index.union(full.tz_localize(index.tz, ambiguous=summer, nonexistent="NaT").dropna())
    elif index.tz is not None:
        full = full.tz_localize("UTC").tz_convert(index.tz)
    return full.as_unit(index.unit).rename(index.name), step
