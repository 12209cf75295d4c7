"""Cutting a sequence of points into k runs of neighbours.

A cut is named by the position of the first point after it; position 0 always starts a run.
"""

import functools
import heapq
import math
from typing import Literal

import numpy as np

from energy_repset.kernels.arrays import TIE, FloatArray, IntArray
from energy_repset.kernels.distances import squared_norms
from energy_repset.kernels.metrics import Metric
from energy_repset.kernels.progress import progress

Linkage = Literal["ward", "complete", "average", "single"]

MAX_PAIRWISE = 50_000
"""The most points for the linkages that look at every pair."""

MAX_OPTIMAL_WORK = 10**11
"""The greatest k x N^2 for the optimal cuts."""

_TILE = 256
_TILES_HELD = 512
_STOPS_AT_ONCE = 96


def merge_neighbours(
    points: FloatArray, mass: FloatArray, k: int, linkage: Linkage, rank: IntArray
) -> IntArray:
    """Merge the two closest neighbouring runs until k are left; of tied pairs, the earliest.

    Args:
        points: N x features, in order.
        mass: The weight of each point.
        k: The number of runs.
        linkage: The distance between two runs.
        rank: For each cut, its turn: all cuts of a lower rank go before any of a higher.

    Returns:
        The first position of each run.
    """
    n, ranks = len(points), rank.tolist()
    links = _Ward(points, mass) if linkage == "ward" else _Pairwise(points, mass, linkage)
    before, after = list(range(-1, n)), list(range(1, n + 1))

    def entry(cut: int) -> tuple[int, float, int]:
        # Rounded, so that equal distances tie whatever their units.
        mantissa, exponent = math.frexp(links.distance(before[cut], cut, after[cut]))
        return ranks[cut], math.ldexp(round(mantissa / TIE), exponent), cut

    current = {cut: entry(cut) for cut in range(1, n)}
    heap = sorted(current.values())
    for _ in progress(range(n - k), "Merging"):
        top = heapq.heappop(heap)
        while current.get(cut := top[2]) is not top:
            top = heapq.heappop(heap)
        del current[cut]
        start, stop = before[cut], after[cut]
        links.merge(before[start], start, cut, stop, after[stop] if stop < n else n)
        after[start], before[stop] = stop, start
        for changed in (start, stop):
            if changed in current:
                current[changed] = entry(changed)
                heapq.heappush(heap, current[changed])
    return np.array([0, *current])


class _Ward:
    """The rise in the sum of squares if two runs merged, from their means and masses."""

    def __init__(self, points: FloatArray, mass: FloatArray) -> None:
        self.means, self.mass = dict(enumerate(points)), mass.tolist()

    def distance(self, start: int, cut: int, stop: int) -> float:
        step, left, right = self.means[cut] - self.means[start], self.mass[start], self.mass[cut]
        return float(step.dot(step) * (left * right / (left + right)))

    def merge(self, earlier: int, start: int, cut: int, stop: int, later: int) -> None:
        self.mass[start] += self.mass[cut]
        share, means = self.mass[cut] / self.mass[start], self.means
        means[start] = means[start] + share * (means.pop(cut) - means[start])


class _Pairwise:
    """The greatest, mean or least distance over all pairs across a cut. Each is read once."""

    def __init__(self, points: FloatArray, mass: FloatArray, linkage: Linkage) -> None:
        self.metric, self.mass = Metric(points), mass
        self.mass_before = np.append(0, np.cumsum(mass))
        self.fold = {"complete": np.maximum, "average": np.add, "single": np.minimum}[linkage]
        self.tile = functools.lru_cache(_TILES_HELD)(self._tile)
        self.across = {i: self._fold(i - 1, i, i, i + 1) for i in range(1, len(points))}

    def distance(self, start: int, cut: int, stop: int) -> float:
        if self.fold is not np.add:
            return self.across[cut]
        mass = self.mass_before
        return float(self.across[cut] / ((mass[cut] - mass[start]) * (mass[stop] - mass[cut])))

    def merge(self, earlier: int, start: int, cut: int, stop: int, later: int) -> None:
        across = self.across
        if start in across:
            across[start] = self.fold(across[start], self._fold(earlier, start, cut, stop))
        if stop in across:
            across[stop] = self.fold(across[stop], self._fold(start, cut, stop, later))

    def _fold(self, top: int, bottom: int, left: int, right: int) -> float:
        """Fold the distances from the points top:bottom to the points left:right."""
        parts = []
        for i in range(top - top % _TILE, bottom, _TILE):
            for j in range(left - left % _TILE, right, _TILE):
                part = self.tile(i, j)[max(top - i, 0) : bottom - i, max(left - j, 0) : right - j]
                parts.append(self.fold.reduce(part, None))
        return float(functools.reduce(self.fold, parts))

    def _tile(self, top: int, left: int) -> FloatArray:
        rows, columns = (np.arange(at, min(at + _TILE, len(self.mass))) for at in (top, left))
        tile = self.metric.between(rows, columns)
        return tile * np.outer(self.mass[rows], self.mass[columns]) if self.fold is np.add else tile


def optimal_cuts(
    points: FloatArray, mass: FloatArray, k: int, rank: IntArray | None = None
) -> IntArray:
    """The k runs of least mass-weighted sum of squares, by dynamic programming on prefix sums.

    Cuts of positive `rank` are all made, and those of negative rank never. Splitting a run never
    costs, so a start that does no better than one run fewer up to some point is dropped for good.

    Returns:
        The first position of each run; of tied answers, the earliest.
    """
    n = len(points)
    sums, squares = np.zeros((n + 1, points.shape[1])), np.zeros(n + 1)
    np.subtract(points, mass @ points / mass.sum(), out=sums[1:])
    squares[1:] = np.cumsum(mass * squared_norms(sums[1:]))
    sums[1:] *= mass[:, None]
    metric = Metric(np.cumsum(sums, axis=0, out=sums), "sqeuclidean")
    masses = np.append(0, np.cumsum(mass))
    rank = np.zeros(n, dtype=np.intp) if rank is None else rank
    last_wall = np.maximum.accumulate(np.where(rank > 0, np.arange(n), 0))

    def run_costs(stops: IntArray) -> FloatArray:
        """Stops x starts: the sum of squares of each run, infinite where there can be none."""
        starts, ends = np.arange(stops[-1]), stops[:, None]
        possible = (starts < ends) & (starts >= last_wall[ends - 1]) & (rank[starts] >= 0)
        explained = metric.between(stops, starts)
        explained /= np.where(possible, masses[ends] - masses[starts], 1)
        return np.where(possible, squares[ends] - squares[starts] - explained, np.inf)

    least = np.full((k + 1, n + 1), np.inf)  # by number of runs, and of points that they hold
    least[0, 0] = 0
    oldest = np.zeros(k, dtype=np.intp)  # the first start that may still win, by runs before it
    for first in progress(range(1, n + 1, _STOPS_AT_ONCE), "Segments"):
        last = min(first + _STOPS_AT_ONCE - 1, n)
        costs = run_costs(np.arange(first, last + 1))
        for runs in range(max(k - 1 - (n - first), 0), min(k, last)):
            totals = least[runs, oldest[runs] : last] + costs[:, oldest[runs] :]
            totals.min(axis=1, out=least[runs + 1, first : last + 1])
            if last < n and rank[last] >= 0:
                oldest[runs] += np.argmax(totals[-1] < least[runs, last])
    cuts = [n]
    for runs in range(k - 1, -1, -1):
        totals = least[runs, : cuts[-1]] + run_costs(np.array(cuts[-1:]))[0]
        cuts.append(int(np.argmax(totals <= totals.min() + 1e-3 * TIE * squares[n])))
    return np.array(cuts[:0:-1])
