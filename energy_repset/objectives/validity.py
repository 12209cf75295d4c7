"""Cluster validity indices, on a result's features and main labels.

Every item counts once. An index is NaN with one cluster, with a cluster for every item, and
where its denominator is zero.
"""

from typing import ClassVar, Literal, cast

from scipy import sparse

from energy_repset.core.config import Count, component
from energy_repset.core.errors import LimitError, warn
from energy_repset.core.protocols import ScoreComponent
from energy_repset.core.result import RepSetResult
from energy_repset.kernels.validity import Clusters

Direction = Literal["min", "max"]

SAMPLE_SIZE = 20_000
"""The most items whose pairs are all visited, by default."""

MAX_SUMS = 60_000_000
"""The most items x clusters, of those visited, for silhouette and Dunn."""


@component
class Silhouette:
    """The mean of `(b - a) / max(a, b)`, from -1 to 1 (Rousseeuw 1987). More is better.

    An item's mean distance is a to its own cluster and b to the nearest other.

    Args:
        sample_size: About the most items to use, drawn from every cluster. With None, all up to
            20,000; beyond that, a warning says that the index is an estimate.
    """

    direction: ClassVar[Direction] = "max"
    sample_size: Count | None = None

    def score(self, result: RepSetResult) -> float:
        """The index, or NaN where it is undefined."""
        return _paired(result, self.sample_size).silhouette()


@component
class CalinskiHarabasz:
    """Variance between clusters over variance within (Calinski and Harabasz 1974).

    Each is per degree of freedom. More is better.
    """

    direction: ClassVar[Direction] = "max"

    def score(self, result: RepSetResult) -> float:
        """The index, or NaN where it is undefined."""
        return _clusters(result).calinski_harabasz()


@component
class DaviesBouldin:
    """How much each cluster resembles its worst neighbour (Davies and Bouldin 1979).

    The mean of `max (s_i + s_j) / d_ij`, with s the mean distance to the cluster's mean and d
    the distance between means. Less is better.
    """

    direction: ClassVar[Direction] = "min"

    def score(self, result: RepSetResult) -> float:
        """The index, or NaN where it is undefined."""
        return _clusters(result).davies_bouldin()


@component
class Dunn:
    """The least distance between clusters over the greatest within one (Dunn 1973).

    More is better. A sample can miss both extremes, so its estimate is an upper bound.

    Args:
        sample_size: As for `Silhouette`, with which it shares one pass over the distances.
    """

    direction: ClassVar[Direction] = "max"
    sample_size: Count | None = None

    def score(self, result: RepSetResult) -> float:
        """The index, or NaN where it is undefined."""
        return _paired(result, self.sample_size).dunn()


@component
class XieBeni:
    """`sum u^m d^2 / (N x least squared gap between centres)` (Xie and Beni 1991).

    u is the assignment, hard or soft; m is the search's fuzzifier if it has one, or else 2; the
    centres are the means under `u^m`. Less is better.
    """

    direction: ClassVar[Direction] = "min"

    def score(self, result: RepSetResult) -> float:
        """The index, or NaN where it is undefined."""
        return _clusters(result).xie_beni(*fuzzy_terms(result))


VALIDITY: dict[str, ScoreComponent] = {
    "silhouette": Silhouette(),
    "calinski_harabasz": CalinskiHarabasz(),
    "davies_bouldin": DaviesBouldin(),
    "dunn": Dunn(),
    "xie_beni": XieBeni(),
}
"""The five indices by name."""


def fuzzy_terms(result: RepSetResult) -> tuple[sparse.csr_array | None, float]:
    """The memberships, or None if the assignment is hard, and the fuzzifier."""
    shares = result.choice.assignment
    return shares if shares.nnz > shares.shape[0] else None, result.choice.fuzzifier or 2


def _clusters(result: RepSetResult, sample_size: int = SAMPLE_SIZE) -> Clusters:
    """The result's clusters, kept on the result so that the indices share their work."""
    if (key := f"clusters {sample_size}") not in result.memo:
        result.memo[key] = Clusters(result.features.values, result.choice.labels, sample_size)
    return cast(Clusters, result.memo[key])


def _paired(result: RepSetResult, sample_size: int | None) -> Clusters:
    """The clusters, once it is clear that their pairs can be visited, and how many will be."""
    clusters = _clusters(result, sample_size or SAMPLE_SIZE)
    if not clusters.is_defined or "pairs" in vars(clusters):
        return clusters
    visited, noun = len(clusters.sample), result.context.noun
    if visited * clusters.k > MAX_SUMS:
        raise LimitError(
            f"Silhouette and Dunn take at most {MAX_SUMS:,} {noun}s x clusters, not {visited:,} x "
            f"{clusters.k:,}. Lower k or their sample_size."
        )
    if sample_size is None and visited < clusters.n:
        warn(
            f"Silhouette and Dunn are estimated from a sample of {visited:,} of the {clusters.n:,} "
            f"{noun}s, and Dunn is an upper bound. Give them a sample_size to choose it yourself."
        )
    return clusters
