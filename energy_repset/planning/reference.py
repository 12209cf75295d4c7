"""A small capacity expansion model on one node, to try representatives on when no other is given.

It builds sites, a battery, peak plant, and one plant of limited energy: fossil under a cap, fossil
without one, or a turbine on hydrogen from electrolysers. Whatever is left is lost load. Power is in
multiples of mean demand, and costs are in EUR per year and kW of it.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import sparse

from energy_repset.core.context import ProblemContext
from energy_repset.core.result import RepSetResult
from energy_repset.kernels import highs
from energy_repset.kernels.arrays import FloatArray, IntArray
from energy_repset.planning import tuning
from energy_repset.planning.dispatch import unmet_load
from energy_repset.planning.plans import draw_costs, draw_inflow, log_uniform
from energy_repset.planning.system import System

PLANTS = ("battery", "limited", "peak", "electrolyser")
_BATTERY_HOURS = 4.0
_PER_YEAR = 8.76  # turns EUR per MWh into EUR per kW-year


@dataclass(frozen=True, eq=False)
class ReferenceModel:
    """The model under several sets of costs, which are axis 0 of each array.

    Attributes:
        system: The whole series, in coarse steps.
        capital: The cost of each site, and then of each of `PLANTS`.
        bounds: The least and the most of each that may be built.
        fuel: The costs of energy from the limited plant, from peak plant, and of lost load.
        cap: The energy that the limited plant has without hydrogen.
    """

    system: System
    capital: FloatArray
    bounds: FloatArray
    fuel: FloatArray
    cap: FloatArray

    @classmethod
    def drawn(cls, system: System, count: int, rng: np.random.Generator) -> Self:
        """Sets of costs that take turns at hydrogen, a fossil cap and neither."""
        hydrogen, capped = (np.arange(count) % 3 == turn for turn in (0, 1))
        drawn = _PER_YEAR * draw_costs(system, count, rng, tuning.TRIAL_SPREAD)
        drawn[:, -1] *= _BATTERY_HOURS / 24
        limited = np.where(hydrogen, tuning.TURBINE_COST, tuning.BASE_COST)
        others = np.tile([tuning.PEAK_COST, tuning.ELECTROLYSER_COST], (count, 1))
        capital = np.column_stack([drawn, limited, others])
        bounds = np.stack([np.zeros(capital.shape), np.full(capital.shape, np.inf)], axis=1)
        bounds[~hydrogen, 1, -1] = 0
        bounds[:, :, np.flatnonzero(system.is_inflow)] = draw_inflow(system, count, rng)[:, None]
        cheap, dear = tuning.FUEL_COSTS
        fossil = np.where(capped, cheap, log_uniform(cheap, dear / 2, count, rng))
        peak = 1.5 * np.where(hydrogen | capped, dear, fossil)
        fuel = np.column_stack([fossil * ~hydrogen, peak, np.full(count, tuning.LOST_LOAD)])
        cap = np.select(
            [hydrogen, capped], [0, log_uniform(*tuning.FOSSIL_CAPS, count, rng)], np.inf
        )
        return cls(system.coarse(), capital, bounds, _PER_YEAR * fuel, cap)

    def plan(self, result: RepSetResult) -> tuple[FloatArray, FloatArray]:
        """For each set of costs, the least cost on the representatives, and its capacities."""
        series, hours, weights, previous = self._steps(result)
        width, loads = self.capital.shape[1], self.system.loads
        matrix = _constraints(series[loads:], hours, weights, previous)
        (height, columns), first = matrix.shape, np.arange(width + 3 * len(hours))
        demand = np.pad(series[:loads].sum(axis=0), (0, height - len(hours)))
        positive = np.zeros(columns), np.full(columns, np.inf)
        rows = demand, np.full(height, np.inf)
        solver = highs.program(matrix, positive[0], rows, positive, threads=1)
        solver.HandleUserInterrupt = False  # a call into Python at every pivot, and runs are short
        least, plans = np.empty(len(self.cap)), np.empty(self.capital.shape)

        def solve_each() -> None:
            for case in np.argsort(np.arange(len(plans)) % 3, kind="stable"):  # like follows like
                costs = np.append(self.capital[case], np.outer(self.fuel[case], weights))
                solver.changeColsCost(len(first), first, costs)
                solver.changeColsBounds(width, first[:width], *self.bounds[case])
                solver.changeRowBounds(height - 1, -self.cap[case], np.inf)
                solver.run()
                plans[case] = solver.getSolution().col_value[:width]
                least[case] = solver.getObjectiveValue()

        highs.apart(solve_each)
        return least, plans.clip(min=0)

    def run(
        self, plans: FloatArray, caverns: FloatArray | None = None
    ) -> tuple[FloatArray, FloatArray]:
        """The true cost of each plan over the whole series, and the energy that it leaves unserved.

        Args:
            plans: One for each set of costs.
            caverns: The hydrogen that each can store, or None for free storage, as in `plan`.
        """
        deficit, servable, above_peak, above_all, made = self._days(self.system, plans)
        needed = _drawdown(made, np.minimum(servable, above_peak)) * (self.cap == 0)
        dry = 0 if caverns is None else np.maximum(needed - caverns, 0) / (24 * deficit.shape[1])
        used = np.minimum(self.cap + made.mean(axis=1), servable.mean(axis=1)) - dry
        lost = np.maximum(above_all.mean(axis=1), above_peak.mean(axis=1) - used)
        energies = np.column_stack([used, deficit.mean(axis=1) - used - lost, lost])
        storage = 0 if caverns is None else tuning.CAVERN_COST * caverns
        capital = (self.capital * plans).sum(axis=1) + storage
        return capital + (self.fuel * energies).sum(axis=1), lost

    def caverns(self, plans: FloatArray, result: RepSetResult | None = None) -> FloatArray:
        """The hydrogen that each plan stores over the series, or as a result tells it, in hours."""
        days = self._days(self.system if result is None else self._told(result), plans)
        if result is not None and result.context.noun == "day":  # blend what the days need and make
            days = [(result.choice.shares @ each[:, result.choice.parts].T).T for each in days]
        _, servable, above_peak, _, made = days
        return np.asarray(_drawdown(made, np.minimum(servable, above_peak)) * (self.cap == 0))

    def _told(self, result: RepSetResult) -> System:
        """The series as a result tells it, with each representative on its own dates."""
        values = result.reconstruct().to_numpy(copy=True)
        values[result.layout.rows] = result.values[result.layout.segment]
        frame = pd.DataFrame(values, result.context.index, result.context.columns)
        return System.of(
            ProblemContext(frame, missing="skip"), self.system.roles, self.system.units
        ).coarse()

    def _days(self, system: System, plans: FloatArray) -> list[FloatArray]:
        """Plans x days, as mean power.

        The deficit, what the limited plant could serve of it, what peak plant leaves, what both
        leave, and what the hydrogen that can be made would give back.
        """
        battery, limited, peak, electrolyser = plans[:, -len(PLANTS) :].T
        days, loads = system.days(), system.loads
        net = days[:loads].sum(axis=0) - np.tensordot(plans[:, : -len(PLANTS)], days[loads:], 1)
        energy = battery * _BATTERY_HOURS * np.sqrt(tuning.BATTERY_ROUND_TRIP) / system.step_hours
        deficit, unserved, above_peak, above_all, with_electrolyser = (
            unmet_load(np.moveaxis(net, 2, 0) - level[:, None], energy, battery)[1]
            for level in (0 * peak, limited, peak, limited + peak, -electrolyser)
        )
        made = tuning.SEASONAL_ROUND_TRIP * (electrolyser[:, None] - with_electrolyser + deficit)
        return [deficit, deficit - unserved, above_peak, above_all, made]

    def as_built(self, plans: FloatArray) -> FloatArray:
        """The plans as `plans_near` takes them."""
        sites, battery = plans[:, : -len(PLANTS)], plans[:, -len(PLANTS)]
        return np.column_stack([sites, _BATTERY_HOURS * battery, battery])

    def _steps(self, result: RepSetResult) -> tuple[FloatArray, FloatArray, FloatArray, IntArray]:
        """In coarse steps: the series, hours, shares of all hours, and the step before each."""
        owner, hours = result.layout.owner, result.layout.hours
        weights = result.layout.weights / result.context.mass.sum()
        cycle = 0 * owner if result.choice.runs else owner  # within which the battery cycles
        begun = np.cumsum(hours) - hours
        block = (begun - begun[np.searchsorted(cycle, cycle)] + 1e-6) // self.system.step_hours
        starts = np.flatnonzero(np.diff([cycle, block], prepend=-1).any(axis=0))
        merged, cycle = np.add.reduceat(hours, starts), cycle[starts]
        series = np.add.reduceat(self.system.series(result.values) * hours, starts, axis=1) / merged
        opens, ends = np.diff(cycle, prepend=-1) > 0, np.searchsorted(cycle, cycle, side="right")
        previous = np.where(opens, ends, np.arange(len(starts))) - 1
        return series, merged, np.add.reduceat(weights, starts), previous


def _constraints(
    supply: FloatArray, hours: FloatArray, weights: FloatArray, previous: IntArray
) -> sparse.csc_array:
    """The matrix of the linear program, given sites x steps and what `_steps` says of each step.

    The first row for each step is at least its demand, the very last is at least minus the cap,
    and all others are at least 0. The columns with a cost come first.
    """
    n, width, loss = len(hours), len(supply) + len(PLANTS), np.sqrt(tuning.BATTERY_ROUND_TRIP)
    sites, size = np.c_[: len(supply)], dict(zip(PLANTS, range(len(supply), width), strict=True))
    flows = width + np.arange(7 * n).reshape(7, n)
    limited, peak, lost, electrolysis, charge, discharge, level = flows
    sources, sinks = np.array([limited, peak, lost, discharge]), np.array([electrolysis, charge])
    by_step: list[list[tuple[ArrayLike, ArrayLike]]] = [  # sums of (columns, factors)
        [(sites, supply), (sources, 1), (sinks, -1)],
        [(size["battery"], 1), (charge, -1), (discharge, -1)],
        [(size["battery"], _BATTERY_HOURS), (level, -1)],
        [(size["limited"], 1), (limited, -1)],
        [(size["peak"], 1), (peak, -1)],
        [(size["electrolyser"], 1), (electrolysis, -1)],
        [(charge, loss * hours), (discharge, -1 / loss * hours), (level[previous], 1), (level, -1)],
    ]
    terms = [(i * n + np.arange(n), *term) for i, row in enumerate(by_step) for term in row]
    last = np.full(n, len(by_step) * n)
    terms += [(last, limited, -weights), (last, electrolysis, tuning.SEASONAL_ROUND_TRIP * weights)]
    cells = zip(*(np.broadcast_arrays(*term) for term in terms), strict=True)
    rows, columns, factors = (np.concatenate(each, axis=None) for each in cells)
    matrix = sparse.csc_array((factors, (rows, columns)))
    matrix.eliminate_zeros()
    return matrix


def _drawdown(made: FloatArray, needed: FloatArray) -> FloatArray:
    """The least store, in hours, that meets the daily needs as far as what is made allows."""
    met = np.minimum(made.sum(axis=1) / np.maximum(needed.sum(axis=1), 1e-12), 1)[:, None]
    level = 24 * np.cumsum(np.tile(made - met * needed, 2), axis=1)
    return np.asarray((np.maximum.accumulate(level, axis=1) - level).max(axis=1))
