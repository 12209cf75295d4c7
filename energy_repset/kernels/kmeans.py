"""k-means by Hartigan's moves, with restarts and relocated centres."""

from typing import NamedTuple

import numpy as np

from energy_repset.kernels.arrays import TIE, FloatArray, IntArray, row_chunks
from energy_repset.kernels.centres import Cloud, cluster_means, cluster_sizes, cluster_sums
from energy_repset.kernels.distances import nearest, squared_norms
from energy_repset.kernels.progress import progress
from energy_repset.kernels.sketch import importance_sample, leading_directions, sample_size

_SKETCH_WIDTH = 48
_TRIAL_TOL = 1e-4


class Partition(NamedTuple):
    """Clusters of a cloud."""

    labels: IntArray
    centres: FloatArray  # the mean of each cluster, k x d
    inertia: float  # the weighted sum of squared distances to those means
    iterations: int  # the passes over the points
    converged: bool


def starting_centres(cloud: Cloud, k: int, n_init: int, rng: np.random.Generator) -> FloatArray:
    """Good centres, k x d, found on a sample of the points in their leading directions.

    The best of `n_init` k-means++ starts is improved `2 * n_init` times by trying its least
    useful centres in other places.
    """
    rows, mass = importance_sample(cloud, sample_size(k), rng)
    sample = cloud.points[rows]
    sample -= cloud.mean
    is_wide = sample.shape[1] > 2 * _SKETCH_WIDTH
    flat = sample @ leading_directions(sample, mass, _SKETCH_WIDTH, rng) if is_wide else sample
    sketch = Cloud(flat, mass)

    best = descend(sketch, _seed(sketch, flat[:0], k, rng), tol=_TRIAL_TOL)
    for trial in progress(range(1, 3 * n_init if 1 < k < len(rows) else 1), "k-means starts"):
        staying = flat[:0] if trial < n_init else _drop_some(sketch, best, rng)
        found = descend(sketch, _seed(sketch, staying, k, rng), tol=_TRIAL_TOL)
        if found.inertia < best.inertia * (1 - TIE):
            best = found
    return cloud.mean + cluster_means(sample, best.labels, mass, k)


def descend(cloud: Cloud, centres: FloatArray, max_iter: int = 300, tol: float = 0) -> Partition:
    """Move points between clusters until a pass lowers the inertia by less than the share `tol`.

    Each pass makes all moves that would pay if made alone (Hartigan and Wong 1979). If together
    they do not pay, it tries the better half of them, and so on. No cluster ever empties.
    """
    k, mass = len(centres), cloud.mass
    labels = _fill_clusters(cloud, centres)
    sizes = cluster_sizes(labels, mass, k)
    sums = cluster_sums(cloud.points, labels, mass, k) - np.outer(sizes, cloud.mean)
    total, least_size = float(mass @ cloud.norms), mass[mass > 0].min() / 2
    inertia = total - float(squared_norms(sums) @ (1 / sizes))

    iterations, converged = 0, False
    while iterations < max_iter and not converged:
        iterations, converged = iterations + 1, True
        movers, targets = _paying_moves(cloud, cloud.mean + sums / sizes[:, None], sizes, labels)
        while len(movers):
            gained, gained_sums = _transfer(cloud, movers, labels[movers], targets, k)
            if (sizes + gained).min() > least_size:
                after = total - float(squared_norms(sums + gained_sums) @ (1 / (sizes + gained)))
                if after < inertia:
                    converged = inertia - after <= tol * after
                    sizes, sums, inertia = sizes + gained, sums + gained_sums, after
                    labels[movers] = targets
                    break
            movers, targets = movers[: len(movers) // 2], targets[: len(movers) // 2]
    centres = cloud.mean + sums / sizes[:, None]
    return Partition(labels, centres, max(inertia, 0), iterations, converged)


def _seed(cloud: Cloud, centres: FloatArray, k: int, rng: np.random.Generator) -> FloatArray:
    """Add centres up to k by greedy k-means++: each is the best of a few far points."""
    if not len(centres):
        centres = cloud.points[_draw(cloud.mass, 1, rng)]
    least, added = cloud.squared_distances(centres).min(axis=0), []
    for _ in range(k - len(centres)):
        drawn = _draw(cloud.mass * least, 2 + int(np.log(k)), rng)
        after = np.minimum(cloud.squared_distances(cloud.points[drawn]), least)
        best = np.argmin((after @ cloud.mass).astype(np.float32))  # so that near ties are ties
        least = after[best]
        added.append(drawn[best])
    return np.vstack([centres, cloud.points[added]])


def _draw(weights: FloatArray, count: int, rng: np.random.Generator) -> IntArray:
    edges = np.cumsum(weights)
    drawn: IntArray = np.searchsorted(edges, rng.random(count) * edges[-1])
    return drawn


def _drop_some(cloud: Cloud, partition: Partition, rng: np.random.Generator) -> FloatArray:
    """The centres less one or two, drawn by how little they would be missed."""
    k = len(partition.centres)
    first, second = np.partition(cloud.squared_distances(partition.centres), 1, axis=0)[:2]
    missed = np.bincount(partition.labels, cloud.mass * (second - first), k)
    order = np.argsort(missed * rng.exponential(size=k))
    kept = order[int(rng.integers(1, 3)) :]
    return np.asarray(partition.centres[kept])


def _fill_clusters(cloud: Cloud, centres: FloatArray) -> IntArray:
    """The nearest centre of each point, but a centre left alone takes the worst served point."""
    k = len(centres)
    labels, least = nearest(cloud.points, centres)
    counts = np.bincount(labels[cloud.mass > 0], minlength=k)
    for empty in np.flatnonzero(counts == 0):
        taken = np.argmax(np.where((counts[labels] > 1) & (cloud.mass > 0), least, -1))
        counts[labels[taken]] -= 1
        labels[taken] = empty
    return labels


def _paying_moves(
    cloud: Cloud, centres: FloatArray, sizes: FloatArray, labels: IntArray
) -> tuple[IntArray, IntArray]:
    """The points whose move would lower the inertia, best first, and the cluster for each.

    A point of mass w at distance d from a cluster of mass n costs w n d^2 / (n + w) to add, and
    saves w n d^2 / (n - w) to remove.
    """
    found = []
    for rows in row_chunks(len(labels), 8 * len(centres)):
        mass, own = cloud.mass[rows], labels[rows]
        costs, at_own = cloud.squared_distances(centres, rows), (own, np.arange(len(own)))
        rest = 1 - mass / sizes[own]
        savings = costs[at_own] / np.where(rest > TIE, rest, np.inf)
        costs /= 1 + np.outer(1 / sizes, mass if np.ptp(mass) else mass[0])
        costs[at_own] = np.inf
        gains = mass * np.maximum(savings * (1 - TIE) - costs.min(axis=0), 0)
        movers = np.flatnonzero(gains > 0)
        found.append((movers + rows.start, costs[:, movers].argmin(axis=0), gains[movers]))
    movers, targets, gains = map(np.concatenate, zip(*found, strict=True))
    order = np.argsort(-gains, kind="stable")
    return movers[order], targets[order]


def _transfer(
    cloud: Cloud, movers: IntArray, sources: IntArray, targets: IntArray, k: int
) -> tuple[FloatArray, FloatArray]:
    """What each cluster gains by the moves: mass, and the sum of its points about the mean."""
    sizes, sums = np.zeros(k), np.zeros((k, len(cloud.mean)))
    clusters = np.arange(k)[:, None]
    for rows in row_chunks(len(movers), k + len(cloud.mean)):
        mass = cloud.mass[movers[rows]]
        flow = mass * (clusters == targets[rows]) - mass * (clusters == sources[rows])
        sizes += flow.sum(axis=1)
        sums += flow @ (cloud.points[movers[rows]] - cloud.mean)
    return sizes, sums
