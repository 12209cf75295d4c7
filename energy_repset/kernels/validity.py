"""Five indices of how compact and how far apart clusters are."""

from functools import cached_property

import numpy as np
from scipy import sparse

from energy_repset.kernels.arrays import FloatArray, IntArray, row_chunks
from energy_repset.kernels.centres import cluster_means, mean_mixture, squared_errors, squared_gaps
from energy_repset.kernels.distances import squared_distances, squared_norms
from energy_repset.kernels.pairs import PairSummary, summarise_pairs


class Clusters:
    """Labelled points and their indices, which share what they have in common.

    Every point counts once. An index is NaN with one cluster, with a cluster for every point,
    and where its denominator is zero.

    Args:
        points: N x d.
        labels: Any whole numbers; those that occur are the clusters.
        sample_size: About the most points whose pairs are visited, for silhouette and Dunn.
    """

    def __init__(self, points: FloatArray, labels: IntArray, sample_size: int) -> None:
        self.points = points
        _, self.labels, self.sizes = np.unique(labels, return_inverse=True, return_counts=True)
        self.n, self.k = len(points), len(self.sizes)
        self.is_defined = 1 < self.k < self.n
        self.sample = stratified_sample(self.labels, sample_size, np.random.default_rng(0))

    @cached_property
    def means(self) -> FloatArray:
        """The mean of each cluster, k x d."""
        return cluster_means(self.points, self.labels, np.ones(self.n), self.k)

    @cached_property
    def errors(self) -> FloatArray:
        """Each point's squared distance to its cluster's mean, with mere rounding as 0."""
        errors = squared_errors(self.points, self.labels, self.means)
        return np.where(errors > 1e-26 * squared_norms(self.means)[self.labels], errors, 0)

    @cached_property
    def pairs(self) -> PairSummary:
        """The pass over the pairs of the sample."""
        return summarise_pairs(self.points, self.sample, self.labels[self.sample])

    def indices(self, shares: sparse.csr_array | None = None, m: float = 2) -> dict[str, float]:
        """All five by name. The arguments are those of `xie_beni`."""
        crisp = self.silhouette, self.calinski_harabasz, self.davies_bouldin, self.dunn
        return {index.__name__: index() for index in crisp} | {"xie_beni": self.xie_beni(shares, m)}

    def silhouette(self) -> float:
        """The mean of (b - a) / max(a, b); a point alone in its cluster has 0."""
        if not self.is_defined:
            return np.nan
        labels = self.labels[self.sample]
        counts, own = np.bincount(labels), (labels, np.arange(len(labels)))
        inside = self.pairs.sums[own] / np.maximum(counts[labels] - 1, 1)
        apart = self.pairs.sums / counts[:, None]
        apart[own] = np.inf
        outside = apart.min(axis=0)
        larger = np.maximum(inside, outside)
        widths = (outside - inside) / np.where((counts[labels] > 1) & (larger > 0), larger, np.inf)
        return float(widths @ (self.sizes / counts)[labels] / self.n)

    def dunn(self) -> float:
        """The least distance between clusters over the greatest within one."""
        if not self.is_defined:
            return np.nan
        ends = self.points[self.pairs.closest], self.points[self.pairs.widest]
        return _ratio(*(float(np.linalg.norm(a - b)) for a, b in ends))

    def calinski_harabasz(self) -> float:
        """The variance between clusters over that within, each per degree of freedom."""
        if not self.is_defined:
            return np.nan
        between = float(self.sizes @ squared_norms(self.means - self.sizes @ self.means / self.n))
        return _ratio(between / (self.k - 1), float(self.errors.sum()) / (self.n - self.k))

    def davies_bouldin(self) -> float:
        """The mean over clusters of the worst (spread + other's spread) / distance of means."""
        if not self.is_defined or not (gaps := squared_gaps(self.means)).all():
            return np.nan
        spreads = np.bincount(self.labels, np.sqrt(self.errors)) / self.sizes
        return float(((spreads + spreads[:, None]) / np.sqrt(gaps)).max(axis=1).mean())

    def xie_beni(self, shares: sparse.csr_array | None = None, m: float = 2) -> float:
        """The mean of `sum u^m d^2` over the least squared distance between centres.

        With `shares`, points x clusters, they are u and the centres are the means under u^m.
        """
        if not self.is_defined:
            return np.nan
        if shares is None:
            return _ratio(float(self.errors.mean()), float(squared_gaps(self.means).min()))
        pull = shares[:, np.flatnonzero(shares.sum(axis=0))]
        pull.data **= m
        centres = mean_mixture(pull, np.ones(self.n)) @ self.points
        scatter = sum(
            np.vdot(pull[rows].toarray(), squared_distances(self.points[rows], centres))
            for rows in row_chunks(self.n, len(centres))
        )
        return _ratio(scatter / self.n, float(squared_gaps(centres).min()))


def stratified_sample(labels: IntArray, size: int, rng: np.random.Generator) -> IntArray:
    """About `size` sorted positions, drawn from each cluster by its size, but none left out."""
    n, sizes = len(labels), np.bincount(labels)
    if n <= size:
        return np.arange(n)
    quotas = np.maximum(sizes * size // n, max(2, size // (10 * len(sizes))))
    shuffled = rng.permutation(n)
    order = shuffled[np.argsort(labels[shuffled], kind="stable")]
    rank = np.arange(n) - np.repeat(np.cumsum(sizes) - sizes, sizes)
    return np.sort(order[rank < np.repeat(quotas, sizes)])


def _ratio(numerator: float, denominator: float) -> float:
    return float(numerator / denominator) if denominator > 0 else np.nan
