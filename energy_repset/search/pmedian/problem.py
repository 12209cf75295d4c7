"""The p-median problem: choose k candidates so that the items lie near a chosen one."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator
from scipy import sparse

from energy_repset.kernels.arrays import TIE, FloatArray, IntArray, first_min, row_chunks
from energy_repset.kernels.distances import squared_distances
from energy_repset.kernels.progress import progress
from energy_repset.search.pmedian.placement import Placement

MAX_FULL = 9_000
"""The most items for which all distances are held, in 650 MB."""

SAMPLE = 5_000
"""The draws that stand for the items past `MAX_FULL`."""

_BLOCK_CELLS = 40_000  # larger blocks leave the cache
_DENSE_K = 64  # up to which a dense product with the clusters beats a sparse one
_SHAKEN = 4  # candidates moved at random on a restart
_SINGLE_NOISE = 1e-4  # far above the rounding of a sum in single precision
_ALL = slice(None)


class Solution(NamedTuple):
    """Chosen candidates in ascending order, the passes that it took, and whether they ended."""

    chosen: IntArray
    iterations: int = 0
    converged: bool = True


@dataclass(frozen=True, eq=False)
class PMedian:
    """Minimise the sum over items of mass x cost to the nearest chosen candidate.

    Attributes:
        cost: Candidates x items, not negative. Swaps are faster on single precision.
        mass: The weight of each item.
        placement: How many candidates to choose, and which go together.
    """

    cost: FloatArray
    mass: FloatArray
    placement: Placement

    def total(self, chosen: IntArray) -> float:
        """The objective of a set of candidates."""
        return float(self.cost[chosen].min(axis=0) @ self.mass)

    def affordable(self, most: int) -> int:
        """How many of `most` repeats to make: all up to a million costs, then fewer, down to 1."""
        return max(1, min(most, most * 10**6 // self.cost.size))

    def build(self) -> IntArray:
        """Add, k times, the candidate that lowers the total most: PAM's BUILD."""
        chosen = self.placement.forced
        reach = self.cost[chosen].min(axis=0, initial=np.inf)
        totals = self.totals_with(reach)
        for _ in progress(range(self.placement.k - len(chosen)), "Greedy choice"):
            best = first_min(np.where(self.placement.addable(chosen), totals, np.inf))
            chosen = np.append(chosen, best)
            nearer = np.minimum(reach, self.cost[best])
            moved = np.flatnonzero(nearer < reach)
            if len(moved) > len(reach) / 16:
                totals = self.totals_with(nearer)
            else:
                totals += self.totals_with(nearer, moved) - self.totals_with(reach, moved)
            reach = nearer
        return np.sort(chosen)

    def totals_with(self, reach: FloatArray, items: slice | IntArray = _ALL) -> FloatArray:
        """For each candidate, the total over `items` if it were added to their costs `reach`."""
        reach, mass = reach[items], self.mass[items]
        blocks = row_chunks(len(self.cost), 32 * len(mass))
        return np.concatenate([np.minimum(self.cost[b, items], reach) @ mass for b in blocks])

    def swap(self, start: IntArray, max_iter: int = 300) -> Solution:
        """Exchange one chosen candidate for another until no exchange helps.

        This is FasterPAM (Schubert and Rousseeuw 2021) on a block of candidates at a time: each
        item's two least costs price all k exchanges of a candidate, and the block's best is made
        at once. Of sets that tie, it moves to the earlier.
        """
        n, n_items = self.cost.shape
        size = min(max(_BLOCK_CELLS // n_items, 8), 64)
        blocks = [slice(top, top + size) for top in range(0, n, size)]
        state, idle = _Service(self, np.array(start)), 0
        for iteration in range(1, max_iter + 1):
            for block in progress(blocks, "Swaps"):
                idle = 0 if state.exchange(block) else idle + 1
                if idle == len(blocks):
                    return Solution(np.sort(state.chosen), iteration)
        return Solution(np.sort(state.chosen), max_iter, converged=False)

    def shake(self, best: Solution, rounds: int, rng: Generator, max_iter: int) -> Solution:
        """Move a few chosen candidates at random, swap from there, and keep what is better.

        Where windows must not overlap, they block each other's swaps, and this frees them.
        """
        k, least = self.placement.k, self.total(best.chosen)
        for _ in progress(range(rounds), "Restarts"):
            start = np.delete(best.chosen, rng.choice(k, min(k, _SHAKEN), replace=False))
            while len(start) < k:
                start = np.append(start, rng.choice(np.flatnonzero(self.placement.addable(start))))
            found = self.swap(start, max_iter)
            if (total := self.total(found.chosen)) < least * (1 - TIE):
                best, least = found, total
        return best

    def alternate(self, start: IntArray, max_iter: int) -> Solution:
        """Assign items, and move each medoid to the best member of its cluster, until stable.

        Every candidate must be an item too, with `placement.starts` as its column.
        """
        chosen, homes, forced = np.sort(start), self.placement.starts, self.placement.forced
        settled: dict[int, IntArray] = {}
        for iteration in progress(range(1, max_iter + 1), "Alternating"):
            labels = first_minima(self.cost[chosen])
            labels[homes[chosen]] = np.arange(len(chosen))
            moved = chosen.copy()
            for slot in np.flatnonzero(~np.isin(chosen, forced)):
                members = np.flatnonzero(labels == slot)
                if np.array_equal(members, settled.get(chosen[slot], ())):
                    continue
                rivals = np.flatnonzero(labels[homes] == slot)
                totals = [
                    self.cost[np.ix_(rivals[rows], members)] @ self.mass[members]
                    for rows in row_chunks(len(rivals), len(members))
                ]
                moved[slot] = rivals[first_min(np.concatenate(totals))]
                settled[moved[slot]] = members
            if np.array_equal(moved, chosen):
                return Solution(chosen, iteration)
            chosen = np.sort(moved)
        return Solution(chosen, max_iter, converged=False)


class _Service:
    """The chosen candidates, and each item's least and second least cost among them."""

    def __init__(self, problem: PMedian, chosen: IntArray) -> None:
        self.problem, self.chosen, self.rows = problem, chosen, problem.cost[chosen]
        n = len(problem.mass)
        self.slots, self.first, self.second = np.empty(n, dtype=np.intp), np.empty(n), np.empty(n)
        self._update(np.arange(n))

    def exchange(self, block: slice) -> bool:
        """Make the best exchange for a candidate of the block, if it lowers the total."""
        entering = self.problem.cost[block]
        if entering.dtype == np.float32:  # a quick look rules most blocks out
            rough = _totals_after(entering, *self.single)
            if rough.min() > self.total * (1 + _SINGLE_NOISE):
                return False
        # A fee that grows with position settles ties, far below any real difference.
        fee = 1e-3 * TIE * self.total
        change = _totals_after(entering, *self.double) - self.total
        change += fee * (block.start + np.arange(len(entering))[:, None] - self.chosen)
        change[~self.problem.placement.swappable(block, self.chosen)] = np.inf
        row, slot = divmod(int(change.argmin()), len(self.chosen))
        if gains := bool(change[row, slot] < -fee / 2 and self.total > 0):
            self._replace(slot, block.start + row)
        return gains

    def _replace(self, slot: int, candidate: int) -> None:
        row = self.problem.cost[candidate]
        stale = np.flatnonzero(np.minimum(self.rows[slot], row) <= self.second)
        self.chosen[slot], self.rows[slot] = candidate, row
        self._update(stale)

    def _update(self, items: IntArray) -> None:
        rows, mass, each = self.rows[:, items], self.problem.mass, np.arange(len(items))
        self.slots[items] = slots = rows.argmin(axis=0)
        self.first[items] = rows[slots, each]
        rows[slots, each] = np.inf
        self.second[items] = rows.min(axis=0)
        self.total = float(self.first @ mass)
        n, k = len(mass), len(self.chosen)
        members = sparse.csr_array((mass, self.slots, np.arange(n + 1)), shape=(n, k))
        members = members.toarray() if k <= _DENSE_K else members
        self.double = self.first, self.second, mass, members
        if self.rows.dtype == np.float32:
            self.single = tuple(each.astype(np.float32) for each in self.double)


def _totals_after(
    entering: FloatArray, first: FloatArray, second: FloatArray, mass: FloatArray, members: Any
) -> FloatArray:
    """Entering x chosen: the total after each exchange. `members` is items x chosen, by mass."""
    near = np.minimum(entering, first)
    loss = np.minimum(entering, second)
    loss -= near
    totals: FloatArray = loss @ members + (near @ mass)[:, None]
    return totals


def first_minima(cost: FloatArray) -> IntArray:
    """For each column, the row of least cost; of tied ones, the earliest."""
    rows: IntArray = np.argmax(cost <= cost.min(axis=0) * (1 + TIE), axis=0)
    return rows


def sample_items(
    points: FloatArray, mass: FloatArray, draws: int, rng: Generator
) -> tuple[IntArray, FloatArray]:
    """Sorted positions of items, and masses with which they stand for all items without bias.

    Half the draws go by mass and half by mass x distance from the mean, so that small far groups
    are not missed (after the lightweight coresets of Bachem, Lucic and Krause 2018).
    """
    remote = mass * np.sqrt(squared_distances(points, (mass @ points / mass.sum())[None])[:, 0])
    odds = mass / mass.sum() + remote / (remote.sum() or 1)
    odds /= odds.sum()
    items, counts = np.unique(rng.choice(len(mass), draws, p=odds), return_counts=True)
    return items, counts * mass[items] / (draws * odds[items])
