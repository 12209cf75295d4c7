"""The items to be represented: periods of a time series, or meters of a fleet."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import Literal, Self

import numpy as np
import pandas as pd
from scipy import sparse

from energy_repset.core.calendar import Calendar
from energy_repset.core.doubtful import notice_registers, passed_over
from energy_repset.core.errors import ConfigError, DataError, listing, suggest
from energy_repset.core.fleet import Fleet, profile_values
from energy_repset.core.leap_days import on_leap_day
from energy_repset.core.profiling import Profiling, evident_normalize
from energy_repset.core.series import RegularSeries, regularise
from energy_repset.core.slicer import HOUR, TimeSlicer
from energy_repset.core.vocabulary import match_columns
from energy_repset.kernels.arrays import BoolArray, FloatArray, IntArray, first_min, row_chunks

Missing = Literal["raise", "interpolate", "skip"]
SLICING = ("period", "missing", "tz")  # the options that make a context of a frame
_POLICIES = ("raise", "interpolate", "skip")


class ProblemContext:
    """N items of S slots and V variables, checked once and then read-only.

    Args:
        df_raw: Numbers on a regular time index, each stamp starting its step. It is copied.
        slicer: How to cut it into periods: a `TimeSlicer` or its unit.
        missing: On gaps, NaN and infinities: `"raise"`, `"interpolate"` (linearly, up to a
            week), or `"skip"` the periods that have any.
        tz: The local time zone. Naive stamps are read in it, and others converted to it.

    Attributes:
        items: (N,) The labels of the periods or meters.
        columns: (V,) The names of the variables.
        values: Steps x variables; for meters, their profiles end to end.
        step_hours: The length of each of those steps.
        mass: (N,) Each period's true hours; 1 for a meter.
        regular: (N,) Whether an item may be chosen. False for partial periods, for days or weeks
            with a clock change, and for interpolated ones among measured ones.
        axis: Where each step falls: a `Calendar`, or for meters a `Fleet`.
        slicer: The slicer; None for meters.
        notes: What was done to the data.
        dropped: The reason for each period or meter that was left out.
    """

    items: pd.Index
    columns: pd.Index
    values: FloatArray
    step_hours: FloatArray
    mass: FloatArray
    regular: BoolArray
    axis: Calendar | Fleet
    slicer: TimeSlicer | None
    missing: Missing
    origin: pd.Timestamp
    notes: tuple[str, ...]
    dropped: pd.Series

    def __init__(
        self,
        df_raw: pd.DataFrame,
        slicer: TimeSlicer | str = "day",
        *,
        missing: Missing = "raise",
        tz: str | None = None,
    ) -> None:
        if missing not in _POLICIES:
            raise ConfigError(f"missing={missing!r} is unknown. {suggest(missing, _POLICIES)}")
        slicer = slicer if isinstance(slicer, TimeSlicer) else TimeSlicer(slicer)
        series = regularise(df_raw, tz)
        leap, holes = series.drop_leap_days(), series.holes()
        if missing == "interpolate":
            series.interpolate()
        series.raise_faults(with_holes=missing == "raise")
        self.slicer, self.missing, self.origin = slicer, missing, series.index[0]
        origin = int(slicer.clock(series.index[:1])[0])
        calendar = Calendar.of(series.index, series.step, slicer, origin, leap)
        skipped = calendar.labels[:0]
        if missing == "skip" and holes.any():
            skipped = _skip_holes(series, calendar)
            calendar = Calendar.of(series.index, series.step, slicer, origin, leap)
            series.notes.append(
                f"{len(skipped):,} {slicer.noun}s with missing values were skipped: "
                f"{listing(skipped)}."
            )
        self.axis, self.items, self.regular = calendar, calendar.labels, calendar.regular
        if missing == "interpolate":
            self.regular = self.regular & ~passed_over(calendar, holes)
        notice_registers(series)
        self.step_hours = calendar.step_hours
        self.mass = np.add.reduceat(calendar.step_hours, calendar.bounds[:-1])
        self.dropped = pd.Series("missing values", index=skipped, dtype=object, name="reason")
        self._hold(series.columns, series.values, series.notes)

    @classmethod
    def from_profiles(
        cls, profiles: pd.DataFrame, dropped: pd.Series | None = None, notes: Sequence[str] = ()
    ) -> Self:
        """A context of meters.

        Args:
            profiles: Meters x slots of one day, or with (variable, slot) columns if there are
                several variables. An array will do.
            dropped: The reason for each meter that was left out.
            notes: What was done to the data.
        """
        frame = pd.DataFrame(profiles, copy=False)
        variables, slots = pd.Index(["load"]), frame.columns
        if isinstance(slots, pd.MultiIndex):
            variables, slots = slots.unique(0), slots.unique(1)
            wanted = pd.MultiIndex.from_product([variables, slots])
            frame = frame if frame.columns.equals(wanted) else frame.reindex(columns=wanted)
        self = cls.__new__(cls)
        self.slicer, self.missing, self.origin = None, "raise", pd.NaT
        self.items, self.axis = frame.index, Fleet(frame.index, tuple(map(str, slots)))
        self.mass, self.regular = np.ones(len(frame)), np.ones(len(frame), dtype=bool)
        self.dropped = pd.Series(dtype=object, name="reason") if dropped is None else dropped
        self._hold(variables, profile_values(frame, len(variables)), notes)
        self.step_hours = np.broadcast_to(24 / len(slots), len(self.values))
        return self

    def _hold(self, columns: pd.Index, values: FloatArray, notes: Sequence[str]) -> None:
        values.flags.writeable = self.mass.flags.writeable = False
        self.columns, self.values, self.notes = columns, values, tuple(notes)

    def with_columns(self, data: pd.DataFrame | ProblemContext) -> ProblemContext:
        """The same items with other variables: a frame over the same time, or the same meters."""
        if self.calendar is None:
            other = data if isinstance(data, ProblemContext) else self.from_profiles(data)
            if not (other.items.equals(self.items) and other.slot_names == self.slot_names):
                raise DataError("The profiles must have the same meters and slots, in order.")
            return other
        index = self.calendar.index
        series = regularise(data.df_raw if isinstance(data, ProblemContext) else data, index.tz)
        if not on_leap_day(index).any():
            series.drop_leap_days()
        comparable = series.step == self.calendar.step and (index.tz or not series.index.tz)
        rows = series.index.get_indexer(index) if comparable else np.array([-1])
        if (rows < 0).any():
            raise DataError(
                f"The data must cover {index[0]} to {index[-1]} in steps of "
                f"{self.calendar.step / HOUR:g} h, but it covers {series.index[0]} to "
                f"{series.index[-1]} in steps of {series.step / HOUR:g} h. Align it first."
            )
        if self.missing == "interpolate":
            series.interpolate()
        series.index, series.values, series.absent = index, series.values[rows], series.absent[rows]
        series.raise_faults(with_holes=True)
        other = object.__new__(type(self))
        vars(other).update({name: getattr(self, name) for name in ProblemContext.__annotations__})
        other._hold(series.columns, series.values, series.notes)
        return other

    def __len__(self) -> int:
        return len(self.items)

    def __repr__(self) -> str:
        shape = f"{len(self):,} {self.noun}s x {len(self.slot_names):,} slots"
        return "\n".join([f"ProblemContext: {shape} of {listing(self.columns)}", *self.notes])

    @property
    def calendar(self) -> Calendar | None:
        """The axis of a time series; None for meters."""
        return self.axis if isinstance(self.axis, Calendar) else None

    @property
    def fleet(self) -> Fleet | None:
        """The axis of meters; None for a time series."""
        return self.axis if isinstance(self.axis, Fleet) else None

    @property
    def profiling(self) -> Profiling | None:
        """How `meter_profiles` made the profiles; None for other items."""
        return self.fleet.profiling if self.fleet else None

    @property
    def normalize(self) -> str | None:
        """What the profiles of meters were divided by: as recorded, or else as they show."""
        return self.profiling.normalize if self.profiling else evident_normalize(self.profiles)

    def need_calendar(self, user: str = "This", remedy: str = "Give it a time series.") -> Calendar:
        """The calendar, for a `user` that has no meaning on meters and refuses them."""
        if self.calendar is None:
            raise ConfigError(f"{user} needs periods of a time series, not meters. {remedy}")
        return self.calendar

    @property
    def noun(self) -> str:
        """What one item is called: "day", "week", "meter" and so on."""
        return self.axis.noun

    @property
    def index(self) -> pd.Index:
        """The labels of the rows of `values`: time stamps, or (meter, slot) pairs."""
        return self.axis.index

    @property
    def step_items(self) -> IntArray:
        """The position of the item to which each row of `values` belongs."""
        return self.axis.item

    @property
    def relative_mass(self) -> FloatArray:
        """(N,) The mass with a mean of 1, by which searches weigh their objectives."""
        return self.mass / float(self.mass.mean())

    @property
    def df_raw(self) -> pd.DataFrame:
        """The checked data, as a read-only frame."""
        return pd.DataFrame(self.values, index=self.index, columns=self.columns, copy=False)

    @property
    def slot_names(self) -> tuple[str, ...]:
        """(S,) A name for each slot, such as `18:00`."""
        return self.axis.slot_names

    def item_means(self, series: FloatArray) -> FloatArray:
        """Given steps x columns, the mean over time within each item."""
        shares = self.step_hours / self.mass[self.step_items]
        averaging = sparse.csr_array((shares, np.arange(len(shares)), self.axis.bounds))
        return np.asarray(averaging @ series)

    @cached_property
    def profiles(self) -> FloatArray:
        """(N, S, V) The items on wall-clock slots.

        In each variable, a partial period borrows the slots it lacks from the regular period
        that is most like it on the slots it has, so only those decide what it resembles.
        """
        profiles = self.profiles_of(slice(None))
        profiles.flags.writeable = False
        return profiles

    def profiles_of(self, items: slice) -> FloatArray:
        """`profiles[items]`, to be read only, without building and caching all of them."""
        if self.axis.is_plain:
            return self.values.reshape(len(self), -1, len(self.columns))[items]
        profiles, positions = self.values[self.need_calendar().grid[items]], range(len(self))[items]
        for item, profile in self._partial_profiles.items():
            if item in positions:
                profiles[positions.index(item)] = profile
        return profiles

    @cached_property
    def _partial_profiles(self) -> dict[int, FloatArray]:
        """(S, V) By position, each partial period with its borrowed slots."""
        calendar, profiles = self.need_calendar(), {}
        donors = calendar.grid[calendar.regular]
        for item in np.flatnonzero(~calendar.whole) if len(donors) else ():
            seen, profile = calendar.seen[item], self.values[calendar.grid[item]]
            chunks = (donors[rows, seen] for rows in row_chunks(len(donors), profile.size))
            gaps = np.vstack([np.square(self.values[c] - profile[seen]).sum(1) for c in chunks])
            for column, distances in enumerate(gaps.T):
                profile[~seen, column] = self.values[donors[first_min(distances), ~seen], column]
            profiles[int(item)] = profile
        return profiles

    @cached_property
    def spread(self) -> FloatArray:
        """(V,) The standard deviation of each variable; exactly 0 for a constant one."""
        mean, squares = self.values.mean(axis=0), np.zeros(len(self.columns))
        for rows in row_chunks(*self.values.shape):
            centred = self.values[rows] - mean
            squares += np.einsum("ij,ij->j", centred, centred)
        spread = np.sqrt(squares / len(self.values))
        return np.where(spread > 1e-9 * np.abs(mean), spread, 0.0)

    @cached_property
    def extremes(self) -> tuple[FloatArray, FloatArray]:
        """(V,) The least and the greatest value of each variable."""
        return self.values.min(axis=0), self.values.max(axis=0)

    @cached_property
    def pivots(self) -> FloatArray:
        """(V,) What scaling leaves in place: 0, or the minimum of a variable of both signs."""
        low, high = self.extremes
        return np.where(low * high < 0, low, 0)

    def scaled(self, values: FloatArray, factors: FloatArray) -> FloatArray:
        """Values times factors, about each variable's pivot and within its range."""
        return np.clip(values + (factors - 1) * (values - self.pivots), *self.extremes)

    def to_frame(self) -> pd.DataFrame:
        """The profiles as items x slots, with (variable, slot) columns if there are several."""
        slots = pd.Index(self.slot_names)
        if list(self.columns) != ["load"]:
            slots = pd.MultiIndex.from_product([self.columns.to_flat_index(), slots])
        flat = self.profiles.transpose(0, 2, 1).reshape(len(self), -1)
        return pd.DataFrame(flat, index=self.items, columns=slots, copy=False)

    def find_columns(self, patterns: str | Iterable[str]) -> IntArray:
        """The sorted positions of the columns that names or shell-style patterns pick out."""
        return match_columns(self.columns, patterns)

    def column_factors(self, factors: Mapping[str, float]) -> FloatArray:
        """(V,) The factors of a sum of columns, from a factor for each name or pattern."""
        terms = np.zeros(len(self.columns))
        for pattern, factor in factors.items():
            terms[self.find_columns(pattern)] += factor
        return terms

    def check_k(self, k: int, owner: str) -> None:
        """Refuse to choose more items than there are."""
        if k > len(self):
            raise ConfigError(
                f"{owner}: k={k} is more than the {len(self):,} {self.noun}s in the data. "
                f"Choose k of at most {len(self):,}."
            )


def as_context(
    data: pd.DataFrame | ProblemContext,
    period: str | None = None,
    missing: Missing | None = None,
    tz: str | None = None,
) -> ProblemContext:
    """A context as it is, or the periods of a frame: days if none is given."""
    if not isinstance(data, ProblemContext):
        return ProblemContext(data, period or "day", missing=missing or "raise", tz=tz)
    if period or missing or tz:
        raise ConfigError("A context has its period, missing and tz already. Set them there.")
    return data


def _skip_holes(series: RegularSeries, calendar: Calendar) -> pd.Index:
    """Drop from the series each period that has a hole, and return their labels."""
    broken = np.logical_or.reduceat(series.holes(), calendar.bounds[:-1])
    if broken.all():
        series.faults.append('Every period has missing values, so missing="skip" leaves nothing.')
        series.raise_faults(with_holes=True)
    kept = ~broken[calendar.item]
    series.index, series.values = series.index[kept], series.values[kept]
    return calendar.labels[broken]
