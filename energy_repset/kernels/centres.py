"""Means and medoids of clusters, and distances to them, without a copy of the points."""

import copy
from typing import Self

import numpy as np
from scipy import sparse

from energy_repset.kernels.arrays import FloatArray, IntArray, first_min, row_chunks
from energy_repset.kernels.distances import squared_distances, squared_norms

_MEDOID_SHORTLIST = 64


class Cloud:
    """Weighted points, prepared for many rounds of distances to moving centres.

    Attributes:
        points: N x d.
        mass: The weight of each point. One of weight 0 shapes nothing.
        mean: The weighted mean of the points.
        norms: Each point's squared distance to `mean`.
    """

    def __init__(self, points: FloatArray, mass: FloatArray) -> None:
        self.points, self.mass = points, mass
        self.mean: FloatArray = mass @ points / mass.sum()
        self.norms: FloatArray = np.concatenate(
            [squared_norms(points[rows] - self.mean) for rows in row_chunks(*points.shape)]
        )

    def in_single_precision(self) -> Self:
        """A copy whose mean is at the origin, and whose products take half the time."""
        single = copy.copy(self)
        single.points, single.mean = np.empty(self.points.shape, np.float32), 0 * self.mean
        np.subtract(self.points, self.mean, out=single.points, casting="same_kind")
        return single

    def squared_distances(self, centres: FloatArray, rows: slice = slice(None)) -> FloatArray:
        """Squared distances, centres x points."""
        moved = centres - self.mean
        products = (-2 * moved).astype(self.points.dtype, copy=False) @ self.points[rows].T
        block: FloatArray = products.astype(float, copy=False)
        block += (squared_norms(moved) + 2 * moved @ self.mean)[:, None]
        block += self.norms[rows]
        return np.maximum(block, 0, out=block)


def mean_mixture(shares: sparse.csr_array, mass: FloatArray) -> sparse.csr_array:
    """From items x clusters shares, the clusters x items weights that give each cluster's mean."""
    weighted = sparse.csr_array(shares.multiply(mass[:, None]).T)
    weighted.data /= np.repeat(weighted.sum(axis=1), np.diff(weighted.indptr))
    return weighted


def cluster_sizes(labels: IntArray, mass: FloatArray, k: int) -> FloatArray:
    """The mass of each cluster."""
    return np.bincount(labels, mass, k).astype(float, copy=False)


def cluster_sums(points: FloatArray, labels: IntArray, mass: FloatArray, k: int) -> FloatArray:
    """The weighted sum of the points in each cluster, k x d."""
    n = len(points)
    sums: FloatArray = sparse.csc_array((mass, labels, np.arange(n + 1)), shape=(k, n)) @ points
    return sums


def cluster_means(points: FloatArray, labels: IntArray, mass: FloatArray, k: int) -> FloatArray:
    """The weighted mean of each cluster, k x d; zero for an empty one."""
    sizes = cluster_sizes(labels, mass, k)
    return cluster_sums(points, labels, mass, k) / np.where(sizes > 0, sizes, 1)[:, None]


def squared_errors(points: FloatArray, labels: IntArray, centres: FloatArray) -> FloatArray:
    """Each point's squared distance to the centre of its cluster."""
    chunks = row_chunks(*points.shape)
    return np.concatenate([squared_norms(points[rows] - centres[labels[rows]]) for rows in chunks])


def squared_gaps(centres: FloatArray) -> FloatArray:
    """Squared distances between centres, infinite from each to itself."""
    gaps = np.array([squared_norms(centres - centre) for centre in centres])
    np.fill_diagonal(gaps, np.inf)
    return gaps


def wcss(points: FloatArray, labels: IntArray, mass: FloatArray) -> float:
    """The weighted sum of squared distances from the points to their clusters' means."""
    means = cluster_means(points, labels, mass, int(labels.max()) + 1)
    return float(mass @ squared_errors(points, labels, means))


def medoid(points: FloatArray, members: IntArray, candidates: IntArray, mass: FloatArray) -> int:
    """The candidate with the least weighted sum of distances to the members.

    Only the 64 candidates nearest the members' mean are tried, so the time is linear.

    Args:
        points: N x d.
        members: The positions of a cluster's points.
        candidates: Sorted positions. Of tied ones, the earliest is returned.
        mass: The weight of each of the N points.
    """
    groups = [members[rows] for rows in row_chunks(len(members), points.shape[1])]
    if len(candidates) > _MEDOID_SHORTLIST:
        mean = sum(mass[group] @ points[group] for group in groups) / mass[members].sum()
        chunks = row_chunks(len(candidates), points.shape[1])
        gaps = np.concatenate([squared_norms(points[candidates[rows]] - mean) for rows in chunks])
        candidates = candidates[np.sort(np.argsort(gaps, kind="stable")[:_MEDOID_SHORTLIST])]
    costs = np.zeros(len(candidates))
    for group in groups:
        block = squared_distances(points[group], points[candidates])
        block[group[:, None] == candidates] = 0  # a root would magnify the rounding here
        costs += mass[group] @ np.sqrt(block, out=block)
    return int(candidates[first_min(costs)])
