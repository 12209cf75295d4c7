"""What the values of a column say about it, whatever its name and unit.

Each limit lies between what was measured on public series of that kind and on their closest
lookalikes. A series that fits no kind clearly is given none.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy import sparse

from energy_repset.core.context import ProblemContext
from energy_repset.core.slicer import DAY, HOUR, ticks
from energy_repset.kernels.arrays import BoolArray, FloatArray, row_chunks
from energy_repset.kernels.durations import quantiles

_DAYS_READ = 364
_FEWEST_DAYS, _FEWEST_SLOTS, _DAYS_FOR_SEASONS = 7, 4, 300
_WINTER, _TAILS = (12, 1, 2), (0.01, 0.99)


@dataclass(frozen=True, eq=False)
class Shapes:
    """The last year of a series, in hourly means or its own longer steps.

    Attributes:
        days: Columns x whole days x slots.
        winter: Whether each of those days lies in December to February.
    """

    days: FloatArray
    winter: BoolArray

    @classmethod
    def of(cls, context: ProblemContext) -> Self:
        """Read the shapes of a time series. Meters have none."""
        if (calendar := context.calendar) is None:
            return cls(np.empty((len(context.columns), 0, 1)), np.empty(0, dtype=bool))
        rows = slice(-max(_DAYS_READ * DAY // calendar.step, 1), None)
        slots = max(DAY // max(calendar.step, HOUR), 1)
        index = calendar.index[rows]
        day, time = np.divmod(ticks(index, wall=True), DAY)
        _, first, day = np.unique(day, return_index=True, return_inverse=True)
        cell = day * slots + time * slots // DAY
        counts = np.bincount(cell, minlength=len(first) * slots)
        whole, steps = counts.reshape(-1, slots).all(axis=1), np.arange(len(context.values))[rows]
        shape = (len(counts), len(context.values))
        averaging = sparse.csr_array((1 / counts[cell], (cell, steps)), shape)[whole.repeat(slots)]
        means = np.empty((len(context.columns), averaging.shape[0]))
        for chunk in row_chunks(averaging.shape[0], 4 * len(means)):
            means[:, chunk] = (averaging[chunk] @ context.values).T
        return cls(means.reshape(len(means), -1, slots), index.month[first[whole]].isin(_WINTER))

    def kind(self, column: int) -> str | None:
        """The kind that a column clearly is: "solar", "load", "wind" or "heat"."""
        days = self.days[column]
        if len(days) < _FEWEST_DAYS or days.shape[1] < _FEWEST_SLOTS:
            return None
        if days.mean() <= 0 or days.min() < -0.02 * days.max() or _is_schedule(days):
            return None
        series = _Series(days / days.mean())
        if series.is_solar():
            return "solar"
        if series.is_heat(self.winter):
            return "heat"
        return "load" if series.is_load() else "wind" if series.is_wind() else None

    def is_slow(self, column: int) -> bool:
        """Whether a column hardly changes within a day, as installed capacity."""
        days = self.days[column]
        return not days.size or bool(np.ptp(days, axis=1).mean() <= 0.02 * np.ptp(days))

    def only_grows(self, column: int) -> bool:
        """Whether a column is slow, rises, and never falls."""
        change = np.diff(self.days[column].ravel())
        never_falls = change.any() and change.min() >= -1e-9 * change.max()
        return bool(never_falls) and self.is_slow(column)

    def is_cop(self, column: int, heat: Sequence[int]) -> bool:
        """Whether a column has the values of a heat pump's COP, and is low when heat is needed."""
        days = self.days[column]
        in_range = days.size > 0 and 1 <= days.min() < days.max() <= 10
        return in_range and any(self.correlation(column, other) < -0.6 for other in heat)

    def correlation(self, one: int, other: int) -> float:
        """The correlation of two columns; 0 if either is constant."""
        return _correlation(self.days[one], self.days[other])

    def series(self, columns: Sequence[int]) -> FloatArray:
        """Some columns x steps."""
        return self.days.reshape(len(self.days), -1)[list(columns)]


class _Series:
    """One column as days x slots, with a mean of 1."""

    def __init__(self, days: FloatArray) -> None:
        self.days, self.daily, self.profile = days, days.mean(axis=1), days.mean(axis=0)

    @cached_property
    def tails(self) -> FloatArray:
        return quantiles(self.days.ravel(), _TAILS)

    @cached_property
    def routine(self) -> float:
        """How well the ramps of a day repeat a day or a week later."""
        ramps = np.diff(self.days, axis=1)
        ramps = ramps.clip(*quantiles(ramps.ravel(), _TAILS))  # dropouts must not decide
        return max(_memory(ramps, lag) for lag in (1, 7) if 2 * lag <= len(ramps))

    @property
    def one_wave(self) -> float:
        """The share of the mean day's variance that is one sine wave."""
        power = np.abs(np.fft.rfft(self.profile)[1:]) ** 2
        return float(power[0] / (power.sum() or 1))

    def by_step(self, hourly: float, three_hourly: float, six_hourly: float) -> float:
        """A limit on `routine`, which longer steps raise by smoothing."""
        hours = 24 / len(self.profile)
        return float(np.interp(hours, (1, 3, 6), (hourly, three_hourly, six_hourly)))

    def is_solar(self) -> bool:
        """Dark every night, with one hump by day, on weekends too."""
        dark = np.mean(self.profile < 0.02 * self.profile.max())
        return bool(0.12 < dark < 0.85 and self.one_wave > 0.4 and np.mean(self.daily > 0.01) > 0.8)

    def is_load(self) -> bool:
        """Never near zero, and steadier from day to day than prices, in level and in routine."""
        return bool(
            np.median(np.abs(np.diff(self.daily))) < min(0.065, np.ptp(self.profile) / 2)
            and self.tails[0] > 0.25
            and self.routine > self.by_step(0.82, 0.89, 0.95)
            and not self.follows_the_sun()
        )

    def follows_the_sun(self) -> bool:
        """As air temperature: one wave, which rises quickly to a peak and is low for longer."""
        profile = self.profile
        rise = (profile.argmax() - profile.argmin()) % len(profile) * 24 / len(profile)
        peaked = profile.mean() < (profile.min() + profile.max()) / 2
        return bool(self.one_wave > 0.8 and rise <= 10 and peaked)

    def is_wind(self) -> bool:
        """From calm to a ceiling, in spells of hours to days and by no routine."""
        spread = self.days.std()
        headroom = self.days.max() / max(self.tails[1], 0.01)
        return bool(
            self.tails[0] < 0.3
            and spread > 0.35
            and headroom < (2 if spread > 0.75 else 1.35)  # speeds and prices have no ceiling
            and self.routine < self.by_step(0.45, 0.6, 0.7)
            and _memory(self.days.ravel(), 1) > self.by_step(0.7, 0.5, 0.3)
            and np.abs(np.diff(self.daily)).mean() > 0.15
            and self.daily.std() < 0.97 * spread
            and _memory(self.daily, 5) < 0.65
        )

    def is_heat(self, winter: BoolArray) -> bool:
        """High all winter, and for months of the summer next to nothing."""
        return bool(
            len(self.daily) >= _DAYS_FOR_SEASONS
            and winter.any()
            and np.quantile(self.daily, 0.15) < 0.25
            and np.quantile(self.daily[winter], 0.25) > 1
            and _memory(self.daily, 1) > 0.9
        )


def _is_schedule(days: FloatArray) -> bool:
    """Whether there are as few levels as in a tariff, a flag or a count of the hours."""
    return all(len(np.unique(some.astype(np.float32))) <= 24 for some in (days[:7], days))


def _memory(series: FloatArray, lag: int) -> float:
    return _correlation(series[lag:], series[:-lag])


def _correlation(one: FloatArray, other: FloatArray) -> float:
    if not (one.size and np.ptp(one) and np.ptp(other)):
        return 0.0
    one, other = one - one.mean(), other - other.mean()
    return float(np.vdot(one, other) / np.linalg.norm(one) / np.linalg.norm(other))
