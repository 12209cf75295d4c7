"""Demand and supply on a common scale."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from energy_repset.core.context import ProblemContext
from energy_repset.core.roles import Roles
from energy_repset.core.slicer import HOUR
from energy_repset.kernels.arrays import BoolArray, FloatArray, IntArray, row_chunks
from energy_repset.planning import tuning


@dataclass(frozen=True, eq=False)
class System:
    """The series that plans are made of, in steps of about an hour or more.

    Attributes:
        roles: Their names, sorted so that the order of columns does not decide.
        columns: The position of each series in the input; -1 for flat demand.
        converters: For demand such as heat, by series, the column of its efficiency.
        units: What each series was divided by.
        profiles: Series x periods x steps: demand, in shares of its mean total, and then supply,
            each of mean 1.
        step_hours: The length of a step.
        shares: Each period's share of all hours.
    """

    roles: Roles
    columns: IntArray
    converters: dict[int, int]
    units: FloatArray
    profiles: FloatArray
    step_hours: float
    shares: FloatArray

    @classmethod
    def of(cls, context: ProblemContext, roles: Roles, units: FloatArray | None = None) -> Self:
        """The series that have a role, in their own units or in those of an earlier system."""
        position = {str(name): i for i, name in enumerate(context.columns)}
        roles = replace(roles, demand=(*sorted(roles.demand),), supply=(*sorted(roles.supply),))
        flat = [-1] * bool(roles.flat_demand or not roles.demand)
        columns = np.array(
            [*map(position.get, roles.demand), *flat, *map(position.get, roles.supply)]
        )
        pairs = [(roles.demand.index(n), by) for n, by in roles.efficiencies if n in roles.demand]
        converters = {row: position[by] for row, by in pairs if isinstance(by, str)}

        n, slots, hours = len(context), len(context.slot_names), context.axis.step / HOUR
        merged = _divisor(slots, 1 / hours)
        profiles = np.empty((len(columns), n, slots // merged), dtype=np.float32)
        raw, shares = np.ones(len(columns)), context.mass / context.mass.sum()
        system = cls(roles, columns, converters, raw, profiles, hours * merged, shares)
        units = system._mean_units(context) if units is None else units
        system = replace(system, units=np.where(units > 0, units, np.nan))
        for rows in row_chunks(n, slots * len(context.columns)):
            profiles[:, rows] = _coarse(system.series(context.profiles_of(rows)), merged)
        return system

    def _mean_units(self, context: ProblemContext) -> FloatArray:
        """The mean of each site, and for each load that of all loads together."""
        chunks, shares = row_chunks(*context.values.shape), context.step_hours / context.mass.sum()
        means = np.sum([self.series(context.values[rows]) @ shares[rows] for rows in chunks], 0)
        means[: self.loads] = means[: self.loads].sum()
        return np.asarray(means)

    def series(self, values: FloatArray) -> FloatArray:
        """Values with the input's columns on the last axis, as series on the first."""
        values = np.moveaxis(values, -1, 0)
        series = values[self.columns]
        series[self.columns < 0] = self.roles.flat_demand or 1
        for name, by in self.roles.efficiencies:
            if name in self.roles.demand:
                row = self.roles.demand.index(name)
                efficiency = values[self.converters[row]] if isinstance(by, str) else by
                series[row] /= np.where(np.greater(efficiency, 0), efficiency, 1)
        return np.asarray((series.T / self.units).T)

    @property
    def loads(self) -> int:
        """How many of the series are demand."""
        return len(self.columns) - len(self.roles.supply)

    @cached_property
    def means(self) -> FloatArray:
        """The mean of each series."""
        return np.asarray(self.profiles.mean(axis=2, dtype=float) @ self.shares)

    @cached_property
    def peaks(self) -> FloatArray:
        """Each site's greatest output over its mean."""
        return np.asarray(self.profiles[self.loads :].max(axis=(1, 2)), dtype=float)

    @cached_property
    def is_solar(self) -> BoolArray:
        """Which sites are dark for much of the time."""
        sites = zip(self.profiles[self.loads :], self.peaks, strict=True)
        return np.array([np.mean(s <= 0.01 * peak) > tuning.DARK_SHARE for s, peak in sites], bool)

    @property
    def is_inflow(self) -> BoolArray:
        """Which sites are given, and not built."""
        return np.isin(self.roles.supply, self.roles.inflow)

    def coarse(self) -> Self:
        """The same in steps of a few hours."""
        merged = _divisor(self.profiles.shape[2], tuning.COARSE_HOURS / self.step_hours)
        if merged == 1:
            return self
        profiles = _coarse(self.profiles, merged)
        return replace(self, profiles=profiles, step_hours=self.step_hours * merged)

    def days(self) -> FloatArray:
        """Series x days x steps, whatever the periods are."""
        series = self.profiles.reshape(len(self.profiles), -1)
        steps = min(round(24 / self.step_hours), series.shape[1])
        return series[:, : series.shape[1] // steps * steps].reshape(len(series), -1, steps)

    def sample(self) -> FloatArray:
        """Series x steps x days: up to two years' worth of days, in coarse steps."""
        days = self.days()
        _, n, steps = days.shape
        chosen = days[:, np.linspace(0, n - 1, min(n, tuning.SCREENED_DAYS), dtype=int)]
        coarse = _coarse(chosen, _divisor(steps, tuning.COARSE_HOURS / self.step_hours))
        return np.ascontiguousarray(coarse.swapaxes(1, 2))


def _divisor(number: int, most: float) -> int:
    """The greatest divisor of `number` that is at most `most`, or else 1."""
    return max(d for d in range(1, max(int(most + 1e-9), 1) + 1) if number % d == 0)


def _coarse(values: FloatArray, merged: int) -> FloatArray:
    """The means of each `merged` neighbours along the last axis."""
    return np.asarray(sum(values[..., offset::merged] for offset in range(merged)) / merged)
