"""Running a program at given capacities, again and again.

With the capacities fixed, most rows of an energy model only bound one variable. As bounds they
leave a program a tenth of the size, which a warm start solves in a moment.
"""

from copy import copy
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from energy_repset.kernels.arrays import FloatArray, IntArray
from energy_repset.networks.program import Program
from energy_repset.networks.solver import Solver

_TOLERANCE = 1e-6


@dataclass(frozen=True, eq=False)
class Run:
    """A plan over the whole series. Any plan x costs at least `cost + slope @ (x - plan)`.

    Attributes:
        plan: The capacities.
        cost: Of building and of running them.
        slope: Of that cost, by each capacity.
        values: Of all columns of the program.
        duals: Of all its rows.
    """

    plan: FloatArray
    cost: float
    slope: FloatArray
    values: FloatArray
    duals: FloatArray


class Operation:
    """A program in which some columns are given, and the others are chosen.

    Args:
        program: The whole program.
        capacities: Its columns that a plan gives.
        steps: The step of each of its rows, or -1 for a row that belongs to none.
        solver: It is kept from run to run.
    """

    def __init__(
        self, program: Program, capacities: IntArray, steps: IntArray, solver: Solver
    ) -> None:
        self.program, self._capacities, self._solver = program, capacities, solver
        self._others = np.setdiff1d(np.arange(len(program.cost)), capacities)
        self._given, chosen = program.matrix[:, capacities], program.matrix[:, self._others]
        widths = np.diff(chosen.indptr)
        self._single, self._shared = np.flatnonzero(widths == 1), np.flatnonzero(widths > 1)
        entries = chosen.indptr[self._single]
        self._column, self._factor = chosen.indices[entries], chosen.data[entries]
        self._running, self._steps = program.part(self._shared, self._others), steps[self._shared]

    def twin(self) -> Self:
        """The same with a solver of its own, so that both can run at once."""
        twin = copy(self)
        twin._solver = copy(self._solver)
        return twin

    def run(self, plan: FloatArray, seconds: float = np.inf) -> Run | None:
        """The cheapest way to run a plan, or None if there is no way."""
        whole, running, column = self.program, self._running, self._column
        rows = whole.rows - self._given @ plan
        low, high = np.sort(rows[:, self._single] / self._factor, axis=0)
        lower, upper = running.columns.copy()
        np.maximum.at(lower, column, low)
        np.minimum.at(upper, column, high)
        if (lower > upper + _TOLERANCE * (1 + np.abs(upper))).any():
            return None
        bounds = np.array([np.minimum(lower, upper), upper])
        found = self._solver.solve(
            replace(running, rows=rows[:, self._shared], columns=bounds), seconds, self._steps
        )
        if found is None:
            return None

        # A column's reduced cost is the shadow price of the row that gave it its binding bound.
        reduced, duals = running.cost - found.duals @ running.matrix, np.zeros(rows.shape[1])
        binds = np.where(reduced[column] > 0, low == lower[column], high == upper[column])
        binding = np.flatnonzero(binds)[np.unique(column[binds], return_index=True)[1]]
        duals[self._single[binding]] = reduced[column[binding]] / self._factor[binding]
        duals[self._shared] = found.duals
        values = np.empty(len(whole.cost))
        values[self._capacities], values[self._others] = plan, found.values.clip(*bounds)
        slope = whole.cost[self._capacities] - duals @ self._given
        return Run(plan, float(whole.cost @ values), slope, values, duals)
