"""A proven floor under the cost of every plan, from cutting planes.

The cost of a linear model is convex in its capacities, so each run gives a plane that lies below
it. The least point of all planes is a lower bound at any time. The next plan to run is the one
nearest the best so far at which the planes still allow a saving: the level method.
"""

from dataclasses import dataclass, field

import numpy as np
from scipy import sparse
from scipy.optimize import nnls

from energy_repset.kernels import highs
from energy_repset.kernels.arrays import FloatArray
from energy_repset.networks.operation import Run
from energy_repset.networks.program import Program


@dataclass
class Planes:
    """What the runs so far prove.

    Attributes:
        investment: The costs of the capacities, and the constraints on them alone.
        best: The cheapest run.
        lower_bound: No plan costs less. It is minus infinity while the planes leave a way down.
    """

    investment: Program
    best: Run
    lower_bound: float = -np.inf
    _slopes: list[FloatArray] = field(default_factory=list)
    _heights: list[float] = field(default_factory=list)
    _depth: float = 0.0

    def __post_init__(self) -> None:
        self._money = abs(self.best.cost) or 1.0
        self.add(self.best)

    @property
    def gap(self) -> float:
        """How much dearer than the bound the best plan is, as a share."""
        return excess(self.best.cost, self.lower_bound)

    def add(self, *runs: Run) -> None:
        """Take in the planes of a round of runs."""
        cheapest = min(runs, key=lambda run: run.cost)
        saved = self.best.cost - cheapest.cost
        self._depth = max(2 * saved, self._depth / 2)
        self.best = cheapest if saved > 0 else self.best
        self._slopes += [run.slope for run in runs]
        self._heights += [run.cost - float(run.slope @ run.plan) for run in runs]
        self.lower_bound = min(max(self.lower_bound, self._least()), self.best.cost)

    def next_plans(self, gap: float, count: int = 1) -> list[FloatArray]:
        """The nearest plans to the best that may still be cheaper by more than `gap`.

        Further ones aim at a larger saving than the first, or a smaller if there is no room.
        """
        cost = self.best.cost
        most = 0.99 * (cost - self.lower_bound)
        depth = min(max(self._depth, 1.05 * gap / (1 + gap) * abs(cost)), most)
        last = 2 * depth if 2 * depth <= most else depth / 2
        return [self._nearest(cost - saving) for saving in np.linspace(depth, last, count)]

    def _nearest(self, level: float) -> FloatArray:
        """The nearest plan to the best at which no plane lies above a level."""
        best, program = self.best, self.investment
        # Steps are measured between money and shares, so that small capacities move too.
        unit = self._units() * np.sqrt(best.plan / self._units() + 0.02)
        limited = np.vstack([program.matrix.toarray(), np.eye(len(unit))])
        lower, upper = np.hstack([program.rows, program.columns])
        sides = np.vstack([-np.array(self._slopes), limited, -limited])
        least = np.r_[np.array(self._heights) - level, lower, -upper] - sides @ best.plan
        step = _shortest(sides[np.isfinite(least)] * unit, least[np.isfinite(least)])
        return np.asarray(np.clip(best.plan + step * unit, *program.box()))

    def _units(self) -> FloatArray:
        """How much of each capacity the whole cost would buy."""
        costs = np.abs(self.investment.cost)
        return np.asarray(self._money / np.where(costs > 0, costs, costs.mean() or self._money))

    def _least(self) -> float:
        """The least point of the planes, solved in units of the whole cost."""
        import highspy

        program, unit, count = self.investment, self._units(), len(self._slopes)
        planes = sparse.coo_array(-np.array(self._slopes) * unit / self._money)
        limits = program.matrix @ sparse.diags_array(unit)
        solver = highs.program(
            sparse.block_array([[planes, np.ones((count, 1))], [limits, None]]),
            cost=np.append(0 * unit, 1),
            rows=tuple(
                np.c_[[np.array(self._heights) / self._money, np.full(count, np.inf)], program.rows]
            ),
            columns=tuple(np.c_[program.columns / unit, [-np.inf, np.inf]]),
        )
        solver.run()
        is_bounded = solver.getModelStatus() == highspy.HighsModelStatus.kOptimal
        return self._money * solver.getObjectiveValue() if is_bounded else -np.inf


def excess(cost: float, floor: float) -> float:
    """`cost / floor - 1`, also where costs are zero or negative."""
    if cost <= floor:
        return 0.0
    return (cost - floor) / abs(floor) if floor and np.isfinite(floor) else np.inf


def _shortest(sides: FloatArray, least: FloatArray) -> FloatArray:
    """The shortest step z with `sides @ z >= least`, by way of non-negative least squares."""
    lengths = np.linalg.norm(sides, axis=1)
    system = np.column_stack([sides, least])[lengths > 0].T / lengths[lengths > 0]
    wanted = np.append(np.zeros(sides.shape[1]), 1)
    residual = system @ nnls(system, wanted, maxiter=50 * system.shape[1])[0] - wanted
    return np.asarray(-residual[:-1] / min(residual[-1], -1e-12))
