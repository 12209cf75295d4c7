"""Any scikit-learn-style clusterer as a search."""

from dataclasses import KW_ONLY
from typing import Any

import numpy as np

from energy_repset.core.choice import Choice
from energy_repset.core.config import Count, Seed, component
from energy_repset.core.context import ProblemContext
from energy_repset.core.errors import ConfigError, SolverError, warn
from energy_repset.core.features import Features
from energy_repset.core.subset_search import SubsetSearch
from energy_repset.kernels.arrays import FloatArray, IntArray
from energy_repset.kernels.centres import cluster_means
from energy_repset.kernels.distances import nearest
from energy_repset.search.grouping import (
    Groups,
    Representative,
    find_twins,
    nearest_centre,
    represent_groups,
)


@component
class ClusteringSearch:
    """Clusters from an estimator that has `fit_predict`, or `fit` and `labels_`.

    A copy of the estimator is fitted to the regular items, unweighted. Its `predict_proba`
    becomes the assignment and its own medoids the representatives, if it has them. Items that it
    calls noise (counted in `diagnostics["noise"]`), irregular periods and new items join the
    nearest centre.

    Args:
        estimator: An instance, such as `sklearn.cluster.HDBSCAN()`.
        k: Sets its `n_clusters` or `n_components`. With None, the estimator decides.
        representative: `"medoid"` for a real member of each cluster, `"mean"` for its mean.
        random_state: The seed, for the estimator and its parts, where their `random_state` is None.
    """

    estimator: Any
    k: Count | None = None
    _: KW_ONLY
    representative: Representative = "medoid"
    random_state: Seed = 0

    def __post_init__(self) -> None:
        can_fit = hasattr(self.estimator, "fit_predict") or hasattr(self.estimator, "fit")
        if isinstance(self.estimator, type) or not can_fit:
            raise ValueError(
                f"estimator={self.estimator!r} is no clusterer. Give an instance that has "
                "fit_predict, such as sklearn.cluster.Birch()."
            )
        if self.k is not None and self._k_option is None:
            raise ValueError(
                f"{type(self.estimator).__name__} has no n_clusters or n_components, and decides "
                "its own number of clusters. Leave k out."
            )

    def check(self, context: ProblemContext) -> None:
        """Refuse a k beyond the number of items."""
        context.check_k(self._asked or 1, type(self).__name__)

    def search(self, context: ProblemContext, features: Features) -> Choice:
        """Cluster the items and give each cluster a representative."""
        self.check(context)
        points, pool = features.values, SubsetSearch(self._asked or 1).pool(context, features)
        twins = find_twins(points, pool)
        rows = np.flatnonzero(twins >= 0)
        estimator, labels = self._copy(pool.k), np.full(len(points), -1)
        labels[rows] = _fit_labels(estimator, points if len(rows) == len(points) else points[rows])
        found = np.setdiff1d(labels[pool.candidates], [-1])
        self._check_count(len(found), pool.k)

        placed = np.isin(labels, found)
        labels = np.where(placed, np.searchsorted(found, labels), 0)
        centres, exemplars = cluster_means(points, labels, context.mass * placed, len(found)), None
        for name in ("medoid_indices_", "cluster_centers_indices_"):
            if getattr(estimator, name, None) is not None:
                exemplars = rows[np.asarray(getattr(estimator, name), dtype=np.intp)[found]]
                centres = points[exemplars]
        shares: IntArray | FloatArray = np.where(placed, labels, nearest(points, centres)[0])
        if hasattr(estimator, "predict_proba"):
            odds = estimator.predict_proba(points)[:, found] + np.finfo(float).tiny
            shares = odds / odds.sum(axis=1, keepdims=True)
        noise = {"noise": int((~placed[rows]).sum())}
        groups = Groups(shares, {"centres": centres}, diagnostics=noise, exemplars=exemplars)
        return represent_groups(groups, points, context.mass, pool, twins, self.representative)

    def assign(self, features: Features, choice: Choice) -> FloatArray:
        """New items x representatives, by the nearest centre: the fitted estimator is not kept."""
        return nearest_centre(features.values, choice.fitted)

    @property
    def _k_option(self) -> str | None:
        return next((n for n in ("n_clusters", "n_components") if hasattr(self.estimator, n)), None)

    @property
    def _asked(self) -> int | None:
        """The number of clusters, if it is set here or on the estimator."""
        own = getattr(self.estimator, self._k_option or "", None)
        return self.k or (int(own) if isinstance(own, int | np.integer) else None)

    def _copy(self, k: int) -> Any:
        from sklearn.base import clone

        estimator = clone(self.estimator, safe=False)
        if self._asked and self._k_option:
            setattr(estimator, self._k_option, k)
        if getattr(estimator, "random_state", 0) is None:
            estimator.random_state = self.random_state
        for name, value in getattr(estimator, "get_params", dict)().items():
            if name.endswith("__random_state") and value is None:  # as in a pipeline
                estimator.set_params(**{name: self.random_state})
        return estimator

    def _check_count(self, found: int, asked: int) -> None:
        name = type(self.estimator).__name__
        if not found:
            raise SolverError(
                f"ClusteringSearch: {name} called every item noise. Loosen its settings."
            )
        if self._asked and found < asked:
            warn(f"ClusteringSearch: {name} found {found} clusters, not {asked}. Lower k to match.")


def _fit_labels(estimator: Any, points: FloatArray) -> IntArray:
    """The label of each point, with -1 for all kinds of noise."""
    if hasattr(estimator, "fit_predict"):
        labels = estimator.fit_predict(points)
    else:
        estimator.fit(points)
        labels = getattr(estimator, "labels_", None)
    if np.shape(labels) != (len(points),):
        raise ConfigError(
            f"ClusteringSearch: {type(estimator).__name__} gave no label for each item. "
            "Use a clusterer that has fit_predict or sets labels_."
        )
    return np.asarray(labels, dtype=np.intp).clip(min=-1)
