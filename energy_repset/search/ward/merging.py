"""Ward's hierarchy from the clusters' means, with no matrix of distances."""

from collections.abc import Iterator

import numpy as np

from energy_repset.kernels.arrays import FloatArray, IntArray, row_chunks
from energy_repset.kernels.distances import squared_norms
from energy_repset.kernels.progress import progress
from energy_repset.kernels.sketch import leading_directions

_BATCH = 64  # the stale clusters that look for partners in one round, if none must
_LEAST_ALIVE = 0.85  # the share of rows below which the absorbed are dropped
_SKETCH_WIDTH, _SKETCH_SAMPLE = 96, 1000
_WIDE = 1000  # features; with fewer, a sketch saves little
_PAIR_COST = 20  # of a lone product of two rows, against one within a matrix product


def ward_labels(points: FloatArray, mass: FloatArray, k: int) -> IntArray:
    """Ward's k clusters, numbered by their first points. Points of mass 0 get the label -1."""
    active = np.flatnonzero(mass)
    n = len(active)
    merging = progress(_Forest(points, mass, active).merges(), "Ward", n - 1)
    merges = sorted(merging, key=lambda merge: merge[0])
    root = np.arange(n)
    for _, earlier, later in reversed(merges[: n - k]):
        root[later] = root[earlier]
    labels = np.full(len(points), -1)
    labels[active] = np.unique(root, return_inverse=True)[1]
    return labels


class _Forest:
    """The clusters so far, each named by its first point.

    Two clusters that are each other's cheapest partner merge in Ward's hierarchy whatever else
    happens (Murtagh 1983). So all such pairs merge at once, and partners are found by matrix
    products. A cluster whose partner has merged is stale until it looks again.

    Distances along the leading directions of wide data are lower bounds, which rule most
    partners out at little cost.
    """

    def __init__(self, points: FloatArray, mass: FloatArray, active: IntArray) -> None:
        n = len(active)
        self.means = _coordinates(points, active)
        self.sketch = _sketch(self.means)
        self.norms = squared_norms(self.means)  # infinite once a cluster is absorbed
        self.mass = mass[active].astype(float)
        self.names = np.arange(n)
        self.partner = np.arange(n)
        self.cost = np.zeros(n)  # of merging with the partner; a lower bound while stale
        self.height = np.zeros(n)
        self.stale = np.ones(n, dtype=bool)

    def merges(self) -> Iterator[tuple[float, int, int]]:
        """Every merge as (cost, earlier name, later name), children before their parents."""
        looking: IntArray = self.names
        while (alive := np.isfinite(self.norms)).sum() > 1:
            self._find_partners(looking)
            fresh = alive & ~self.stale
            at, partner = np.arange(len(alive)), self.partner
            earlier = np.flatnonzero(fresh & fresh[partner] & (partner[partner] == at))
            earlier = earlier[earlier < partner[earlier]]
            later = partner[earlier]
            if not len(earlier) and not self.stale.any():  # rounding has made a cycle of ties
                cheapest = np.argmin(np.where(alive, self.cost, np.inf))
                earlier, later = np.sort([[cheapest], [partner[cheapest]]], axis=0)
            self._merge(earlier, later)
            names = self.names
            yield from zip(self.height[earlier], names[earlier], names[later], strict=True)
            if alive.mean() < _LEAST_ALIVE:
                self._compact()
            looking = self._most_urgent()

    def _find_partners(self, looking: IntArray) -> None:
        for chunk in row_chunks(len(looking), min(16 * len(self.mass), 2**14)):
            rows = looking[chunk]
            costs = self._screened_costs(rows) if self.sketch.size else None
            if costs is None:
                costs = self._costs(self.means, self.norms, rows)
            self.partner[rows], self.cost[rows] = costs.argmin(axis=1), costs.min(axis=1)
        self.stale[looking] = False

    def _costs(self, means: FloatArray, norms: FloatArray, rows: IntArray) -> FloatArray:
        """Rows x clusters: what it costs to merge them."""
        costs: FloatArray = (-2 * means[rows]) @ means.T
        costs += norms
        costs += norms[rows, None]
        costs /= 1 / self.mass[rows, None] + 1 / self.mass
        costs[np.arange(len(rows)), rows] = np.inf
        return costs

    def _screened_costs(self, rows: IntArray) -> FloatArray | None:
        """The same where a row's least cost may lie, else a bound above that; None if too slow."""
        norms = np.where(np.isfinite(self.norms), squared_norms(self.sketch), np.inf)
        costs = self._costs(self.sketch, norms, rows)
        is_rival = costs <= self._pair_costs(rows, costs.argmin(axis=1))[:, None]
        if np.count_nonzero(is_rival) * _PAIR_COST > costs.size:
            return None
        places, rivals = np.divmod(np.flatnonzero(is_rival), len(norms))
        costs[places, rivals] = self._pair_costs(rows[places], rivals)
        return costs

    def _pair_costs(self, first: IntArray, second: IntArray) -> FloatArray:
        products = [self.means[a].dot(self.means[b]) for a, b in zip(first, second, strict=True)]
        squares = self.norms[first] + self.norms[second] - 2 * np.array(products)
        return np.asarray(squares / (1 / self.mass[first] + 1 / self.mass[second]))

    def _merge(self, earlier: IntArray, later: IntArray) -> None:
        below = np.maximum(self.height[earlier], self.height[later])
        self.height[earlier] = np.maximum(self.cost[earlier], below)
        self.mass[earlier] += self.mass[later]
        for chunk in row_chunks(len(earlier), self.means.shape[1]):
            a, b = earlier[chunk], later[chunk]
            pull = self.mass[b] / self.mass[a]
            for means in (self.means, self.sketch):
                means[a] += (means[b] - means[a]) * pull[:, None]
            self.norms[a] = squared_norms(self.means[a])
        self.norms[later] = np.inf
        changed = np.zeros(len(self.mass), dtype=bool)
        changed[earlier] = changed[later] = True
        self.stale = (self.stale | changed | changed[self.partner]) & np.isfinite(self.norms)

    def _most_urgent(self) -> IntArray:
        """The stale clusters that a fresh one wants, and the cheapest few of the others."""
        urgent = np.zeros(len(self.mass), dtype=bool)
        urgent[self.partner[~self.stale & np.isfinite(self.norms)]] = True
        stale = np.flatnonzero(self.stale)
        urgent[stale[np.argsort(self.cost[stale], kind="stable")[:_BATCH]]] = True
        return np.flatnonzero(urgent & self.stale)

    def _compact(self) -> None:
        """Drop the absorbed clusters, in place."""
        alive = np.isfinite(self.norms)
        rows = np.flatnonzero(alive)
        for chunk in row_chunks(len(rows), self.means.shape[1]):
            self.means[chunk] = self.means[rows[chunk]]
        self.means = self.means[: len(rows)]
        self.partner = (np.cumsum(alive) - 1)[self.partner[rows]]
        for name in ("sketch", "norms", "mass", "names", "cost", "height", "stale"):
            setattr(self, name, getattr(self, name)[rows])


def _sketch(means: FloatArray) -> FloatArray:
    """Coordinates along the leading directions; none if the means are narrow or few."""
    if min(means.shape) < _WIDE:
        return np.empty((len(means), 0))
    sample, rng = means[:: 1 + len(means) // _SKETCH_SAMPLE], np.random.default_rng(0)
    return np.asarray(means @ leading_directions(sample, np.ones(len(sample)), _SKETCH_WIDTH, rng))


def _coordinates(points: FloatArray, active: IntArray) -> FloatArray:
    """A centred copy of the active points, in no more dimensions than there are points."""
    centred = points[active]
    centred -= centred.mean(axis=0)
    if centred.shape[1] < 2 * len(centred):
        return centred
    gram = centred @ centred.T
    gram[np.diag_indices_from(gram)] += 1e-13 * gram.trace() + np.finfo(float).tiny
    return np.asarray(np.linalg.cholesky(gram))
