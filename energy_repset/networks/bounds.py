"""A proven floor under the cost of every plan, from cutting planes.

The cost of a linear model is convex in its capacities, so each run gives planes that lie below
it. The least point of all planes is a lower bound at any time. The next plan to run is the one
nearest the best so far at which the planes still allow a saving: the level method.
"""

from dataclasses import replace

import numpy as np
from scipy import sparse

from energy_repset.core.errors import SolverError
from energy_repset.kernels import highs
from energy_repset.kernels.arrays import FloatArray
from energy_repset.networks.barrier import nearest_solution, typical
from energy_repset.networks.operation import Run
from energy_repset.networks.stretches import STRETCHES, Stretches

_SLIGHT = 1e-6  # the pull on the master's other columns, which would otherwise drift off


class Planes:
    """What the runs so far prove.

    Args:
        stretches: The program that is run.
        first: A run of it.
        expected: About what the best plan costs. It sets the units, and the first step.

    Attributes:
        best: The cheapest run.
        lower_bound: No plan costs less. It is minus infinity while the planes leave a way down.
    """

    def __init__(self, stretches: Stretches, first: Run, expected: float) -> None:
        self.best, self.lower_bound, self._stretches = first, -np.inf, stretches
        master = stretches.master
        # The solvers see each column in units of its size in this run, and costs by the stretch.
        of_a_load = stretches.power * typical(master.cost[: len(first.plan)])
        self._money = max(abs(expected), of_a_load) / STRETCHES
        self._units = np.maximum(np.abs(stretches.summed(first)), stretches.power)
        self._units[stretches.costs] = self._money
        matrix, rows = self._scaled(master.matrix, master.rows)
        cost, columns = master.cost * self._units / self._money, master.columns / self._units
        self._master = replace(master, matrix=matrix, cost=cost, rows=rows, columns=columns)
        self._depth = first.cost - expected
        self._lowest: FloatArray | None = None
        self.add(first)

    @property
    def gap(self) -> float:
        """How much dearer than the bound the best plan is, as a share."""
        return excess(self.best.cost, self.lower_bound)

    def add(self, *runs: Run) -> None:
        """Take in the planes of a round of runs."""
        import highspy

        cheapest = min(runs, key=lambda run: run.cost)
        saved = self.best.cost - cheapest.cost
        self._depth = max(2 * saved, self._depth / 2)
        self.best = cheapest if saved > 0 else self.best
        for slopes, least in map(self._stretches.planes, runs):
            rows = np.array([least, np.full_like(least, np.inf)])
            self._master = self._master.with_rows(*self._scaled(slopes, rows))
        # It is solved afresh: from a warm start, steep planes can lead HiGHS to too high a bound.
        solver = self._master.in_highs()
        highs.run(solver)
        if solver.getModelStatus() == highspy.HighsModelStatus.kOptimal:
            self._lowest = np.array(solver.getSolution().col_value)
            self.lower_bound = max(self.lower_bound, self._money * solver.getObjectiveValue())
        self.lower_bound = min(self.lower_bound, self.best.cost)

    def next_plans(self, gap: float, count: int = 1) -> list[FloatArray]:
        """The nearest plans to the best that may still be cheaper by more than `gap`.

        Further ones aim at a larger saving than the first, or a smaller if there is no room.
        """
        cost = self.best.cost
        most = 0.99 * (cost - self.lower_bound)
        depth = min(max(self._depth, 1.05 * gap / (1 + gap) * max(abs(cost), self._money)), most)
        last = 2 * depth if 2 * depth <= most else depth / 2
        points = [self._nearest(cost - saving) for saving in np.linspace(depth, last, count)]
        if all(point is None for point in points):
            # Prices that are many orders apart defeat Clarabel, but not the simplex method.
            points, self._lowest = [self._lowest], None
        if not (found := [point for point in points if point is not None]):
            raise SolverError("Costs are too many orders apart. Lower the price of shedding.")
        plans = np.clip(found, *self._master.columns) * self._units
        return list(plans[:, : len(self.best.plan)])

    def _nearest(self, level: float) -> FloatArray | None:
        """The point of the master that is nearest to the best plan, and costs this at most."""
        master, size = self._master, len(self.best.plan)
        centre = self._stretches.summed(self.best) / self._units
        prices = np.abs(master.cost[:size])
        prices = np.where(prices > 0, prices, prices.max(initial=1))
        # Steps are measured between money and shares, so that small capacities move too.
        weights = prices**2 / (prices * centre[:size] + 0.02 * STRETCHES)
        weights = np.append(weights, _SLIGHT / (1 + centre[size:] ** 2))
        below = master.with_rows([master.cost], np.array([[-np.inf], [level / self._money]]))
        return nearest_solution(below, centre, weights)

    def _scaled(
        self, matrix: sparse.csr_array, rows: FloatArray
    ) -> tuple[sparse.csr_array, FloatArray]:
        """Rows over the master's columns in their units, each with 1 as its largest entry."""
        matrix = sparse.csr_array(matrix * self._units)
        largest = abs(matrix).max(axis=1).toarray().ravel()
        largest[largest == 0] = 1
        return sparse.csr_array(matrix / largest[:, None]), rows / largest


def excess(cost: float, floor: float) -> float:
    """`cost / floor - 1`, also where costs are zero or negative."""
    if cost <= floor:
        return 0.0
    return (cost - floor) / abs(floor) if floor and np.isfinite(floor) else np.inf
