"""Branch and bound for the p-median problem, on its Lagrangian relaxation.

Each item pays a price instead of having to be served, and each placement rule charges a toll
instead of having to hold. The best k candidates are then found by sorting, and their value bounds
the optimum from below. A candidate that would lift that bound to the best known total is dropped.
"""

import heapq
import time
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from energy_repset.kernels.arrays import BoolArray, FloatArray, IntArray, first_min
from energy_repset.search.pmedian.problem import PMedian

PROVEN_GAP = 1e-7
"""The relative gap between a total and its lower bound that counts as proof."""

# Most steps of an ascent, and the failures after which its step shrinks.
_AT_ROOT, _IN_BRANCH = (1500, 20), (60, 5)


@dataclass(frozen=True, eq=False)
class Branch:
    """The sets that hold all `taken` candidates, and none but `alive` ones.

    Attributes:
        bound: No set in the branch has a lower total.
        duals: The prices, then the tolls, that gave the bound.
        alive: The candidates that may be chosen, ascending.
        taken: For each of those, whether it must be.
        values: For each, what choosing it adds to the relaxed total at `duals`.
        usage: For each, how often it was among the best k of late.
    """

    bound: float
    duals: FloatArray
    alive: IntArray
    taken: BoolArray
    values: FloatArray
    usage: FloatArray

    def __lt__(self, other: Self) -> bool:
        return self.bound < other.bound

    def only(self, stay: BoolArray) -> Branch:
        """The same branch with fewer candidates."""
        columns = self.alive, self.taken, self.values, self.usage
        return Branch(self.bound, self.duals, *(column[stay] for column in columns))  # type: ignore[arg-type]


class BranchAndBound:
    """The best set so far, and the branches that may still hold a better one."""

    def __init__(self, problem: PMedian, chosen: IntArray, deadline: float) -> None:
        self.problem, self.deadline, self.k = problem, deadline, len(chosen)
        self.chosen, self.total = chosen, problem.total(chosen)
        self.rules, self.limits = problem.placement.inequalities()
        self.branches: list[Branch] = []
        everyone, blank = np.arange(len(problem.cost)), np.zeros(len(problem.cost))
        prices = problem.cost[chosen].min(axis=0) * problem.mass
        duals = np.append(prices, np.zeros(len(self.limits)))
        taken = np.isin(everyone, problem.placement.forced)
        self.root = self._explore(Branch(0.0, duals, everyone, taken, blank, blank), *_AT_ROOT)

    @property
    def bound(self) -> float:
        """No set has a lower total."""
        return min(self.branches[0].bound, self.total) if self.branches else self.total

    @property
    def cutoff(self) -> float:
        """The bound from which a branch is of no interest."""
        return self.total * (1 - PROVEN_GAP)

    def split(self) -> None:
        """Part the branch of least bound in two: with and without its most doubtful candidate."""
        branch = heapq.heappop(self.branches)
        doubtful = first_min(np.where(branch.taken, np.inf, np.abs(branch.usage - 0.5)))
        others = np.arange(len(branch.alive)) != doubtful
        self._explore(replace(branch, taken=branch.taken | ~others), *_IN_BRANCH)
        self._explore(branch.only(others), *_IN_BRANCH)

    def offer(self, start: IntArray) -> None:
        """If `start` is an allowed set, search from it by swaps for a better total."""
        if np.all(self.rules @ np.bincount(start, minlength=self.rules.shape[1]) <= self.limits):
            found = self.problem.swap(start).chosen
            if (total := self.problem.total(found)) < self.cutoff:
                self.chosen, self.total = found, total

    def _explore(self, branch: Branch, steps: int, patience: int) -> Branch:
        """Bound a branch, settle the candidates that the bound decides, and file it if open."""
        if self._is_decided(branch):
            return branch
        raised = self._ascend(branch, steps, patience)
        if raised.bound < self.cutoff and time.monotonic() < self.deadline:
            self.offer(raised.alive[np.argsort(-raised.usage, kind="stable")[: self.k]])
        if (room := self.cutoff - raised.bound) > 0:
            ranking = np.where(raised.taken, -np.inf, raised.values)
            last_in, first_out = np.sort(ranking)[self.k - 1 : self.k + 1]
            bound, taken = max(raised.bound, branch.bound), first_out - ranking >= room
            rest = replace(raised, bound=bound, taken=taken).only(ranking - last_in < room)
            if not self._is_decided(rest):
                heapq.heappush(self.branches, rest)
        return raised

    def _is_decided(self, branch: Branch) -> bool:
        """Whether the branch holds one set only, which is then offered."""
        for only in (branch.alive[branch.taken], branch.alive):
            if len(only) == self.k:
                self.offer(only)
                return True
        return False

    def _ascend(self, branch: Branch, steps: int, patience: int) -> Branch:
        """Raise the bound by the volume algorithm (Barahona and Anbil 2000).

        Each step leaves the best duals so far along a running mean of the subgradients.
        """
        cost = self.problem.cost[branch.alive]
        cost *= self.problem.mass
        rules = self.rules[:, branch.alive]
        charges, scratch, ones = rules.T, np.empty_like(cost), np.ones(cost.shape[1])
        best, duals, usage = replace(branch, bound=-np.inf), branch.duals, np.zeros(len(cost))
        step, failures, share, direction = 0.5, 0, 1.0, np.zeros(len(duals))
        for _ in range(steps):
            prices, tolls = duals[: len(ones)], duals[len(ones) :]
            paid = prices.sum()
            values = np.minimum(cost, prices, out=scratch) @ ones - paid + charges @ tolls
            picked = np.where(branch.taken, -np.inf, values).argpartition(self.k - 1)[: self.k]
            bound = float(paid - tolls @ self.limits + values[picked].sum())
            opened = np.bincount(picked, minlength=len(cost))
            unserved = ones - (cost[picked] < prices).sum(axis=0)
            slope = np.concatenate([unserved, rules @ opened - self.limits])
            direction += share * (slope - direction)
            usage += share * (opened - usage)
            share, failures = 0.1, failures + 1
            if bound > best.bound:
                best, failures = Branch(bound, duals, branch.alive, branch.taken, values, usage), 0
                step = min(step * 1.1, 2) if slope @ direction >= 0 else step
            elif failures == patience:
                step, failures = step * 0.66, 0
            if best.bound >= self.cutoff or step < 1e-3 or time.monotonic() > self.deadline:
                break
            move = np.where(best.duals > 0, direction, np.maximum(direction, 0))
            move *= step * (self.total - best.bound) / (move @ move or 1)
            # No dual need exceed the total, and a huge one would drown the bound in rounding.
            duals = (best.duals + move).clip(0, self.total)
        return best
