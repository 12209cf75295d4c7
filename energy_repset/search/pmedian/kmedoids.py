"""K-medoids: the k real items to which all others lie closest."""

import time
from dataclasses import KW_ONLY, replace
from typing import ClassVar, Literal

import numpy as np

from energy_repset.core.choice import Choice, one_hot
from energy_repset.core.config import Count, Positive, Seed, component
from energy_repset.core.context import ProblemContext
from energy_repset.core.errors import ConfigError, DataError, LimitError
from energy_repset.core.features import Features
from energy_repset.core.subset_search import Pool, SubsetSearch
from energy_repset.kernels.arrays import FloatArray, IntArray, first_min
from energy_repset.kernels.centres import wcss
from energy_repset.kernels.distances import first_copies
from energy_repset.kernels.metrics import Metric, MetricName
from energy_repset.kernels.progress import progress
from energy_repset.search.pmedian.exact import check_provable, conclude
from energy_repset.search.pmedian.medoids import Init, assign, first_medoids, polish
from energy_repset.search.pmedian.placement import Placement
from energy_repset.search.pmedian.problem import MAX_FULL, SAMPLE, PMedian, Solution, sample_items

_MAX_SAMPLED_K = SAMPLE // 5
_MAX_DOUBLE = 2_000  # past this many items, swaps are bound by the traffic to memory


@component
class KMedoidsSearch(SubsetSearch):
    r"""Choose the k items that minimise $\sum_i m_i \min_j d(z_i, z_j)$, its `inertia`.

    Kaufman and Rousseeuw (1990), with each item weighed by its mass $m_i$ (mean 1). `wcss`, the
    sum of squared Euclidean distances to the cluster means, is reported too. Past 9,000 items
    the search runs on a sample and is then polished on all; the scores are always of all.

    Args:
        k: The number of representatives, kept periods included.
        keep: Periods that must be chosen: dates, and rules such as `KeepExtreme("load")`.
        metric: The name of a scikit-learn metric.
        method: "alternate" moves each medoid within its cluster. "pam" swaps medoids for any
            other item, and ends nearer the optimum. "exact" goes on from there to a proof.
        init: The first medoids: spread out at random, "random", the k most central
            ("heuristic"), or greedy ("build").
        n_init: The number of starts, of which the best result is kept. By default 1 for the
            inits without chance, else 20, falling to 1 from 1,000 to 4,500 items.
        max_iter: The most passes over the items, for each start.
        time_limit: Seconds after which "exact" returns its best set and the gap that is left.
        random_state: The seed.
    """

    metric: MetricName = "euclidean"
    method: Literal["alternate", "pam", "exact"] = "alternate"
    init: Init = "k-medoids++"
    _: KW_ONLY
    n_init: Count | None = None
    max_iter: Count = 300
    time_limit: Positive = 60.0
    random_state: Seed = 0
    default_options: ClassVar = {"method": "pam"}

    def check(self, context: ProblemContext) -> None:
        """Refuse a k beyond the items or their sample, and a proof on too many."""
        super().check(context)
        if self.method == "exact":
            check_provable(self, context, instead="pam")
        if len(context) > MAX_FULL and self.k > _MAX_SAMPLED_K:
            raise LimitError(
                f"KMedoidsSearch: past {MAX_FULL:,} {context.noun}s, k is limited to "
                f"{_MAX_SAMPLED_K:,}, and k={self.k} was given. Lower k or use KMeansSearch."
            )

    def search(self, context: ProblemContext, features: Features) -> Choice:
        """Choose the medoids and give each item to the nearest."""
        self.check(context)
        deadline = time.monotonic() + self.time_limit if self.method == "exact" else np.inf
        rng = np.random.default_rng(self.random_state)
        points, mass = features.values, context.relative_mass
        pool, metric = self.pool(context, features), self._metric(points)
        items: IntArray = np.arange(len(points))
        weights, candidates = mass, pool.candidates
        if is_sampled := len(points) > MAX_FULL:
            items, weights, candidates = _sample(points, mass, pool, rng)
        is_compact = self.method == "pam" and len(items) > _MAX_DOUBLE
        cost = metric.between(candidates, items, np.float32 if is_compact else float)
        if not np.isfinite(cost.max()):
            raise DataError(
                f'KMedoidsSearch: metric="{self.metric}" is undefined for some {context.noun}s, '
                'such as flat or all-zero ones. Use metric="euclidean".'
            )
        homes, kept = np.searchsorted(items, candidates), np.searchsorted(items, pool.kept)
        problem = PMedian(cost, weights, Placement(pool.k, homes, kept))
        solution = self._best_start(problem, rng, deadline - 0.8 * self.time_limit)
        chosen, diagnostics = conclude(self, problem, solution, deadline)
        medoids = candidates[chosen]
        del cost, problem
        if is_sampled:
            medoids = polish(metric, mass, medoids, pool.kept, pool.candidates)
            diagnostics["sample_size"] = len(items)
        labels, distances = assign(metric, medoids)
        scores = {"inertia": float(mass @ distances), "wcss": wcss(points, labels, mass)}
        choice = Choice(medoids, labels, fitted={"centres": points[medoids]}, kept=pool.kept)
        return replace(choice, scores=scores, scored_on="assignment", diagnostics=diagnostics)

    def assign(self, features: Features, choice: Choice) -> FloatArray:
        """New items x representatives, with a 1 at the medoid that is nearest by the metric."""
        if self.metric in ("precomputed", "seuclidean", "mahalanobis"):
            raise ConfigError(
                f'KMedoidsSearch: metric="{self.metric}" holds only among the items of the search, '
                "so it cannot assign new ones. Search on all items, or use another metric."
            )
        metric = Metric(np.vstack([choice.fitted["centres"], features.values]), self.metric)
        labels, _ = assign(metric, np.arange(choice.k))
        shares: FloatArray = one_hot(labels[choice.k :], choice.k).toarray()
        return shares

    def _metric(self, points: FloatArray) -> Metric:
        is_square = points.shape[0] == points.shape[1]
        if self.metric == "precomputed" and not (is_square and points.min() >= 0):
            raise ConfigError(
                'KMedoidsSearch: metric="precomputed" needs features that are the distances '
                f"between the items: square and not negative. These have shape {points.shape}."
            )
        if self.metric == "haversine" and points.shape[1] != 2:
            raise ConfigError(
                'KMedoidsSearch: metric="haversine" needs two features, latitude and longitude, '
                f"and there are {points.shape[1]}. Use another metric."
            )
        return Metric(points, self.metric)

    def _best_start(self, problem: PMedian, rng: np.random.Generator, deadline: float) -> Solution:
        is_random = self.init in ("k-medoids++", "random")
        starts = self.n_init or (problem.affordable(20) if is_random else 1)
        improve = problem.alternate if self.method == "alternate" else problem.swap
        found: list[Solution] = []
        for start in progress(range(starts), "K-medoids"):
            init = self.init if is_random or start == 0 else "k-medoids++"
            found.append(improve(first_medoids(problem, init, rng), self.max_iter))
            if time.monotonic() > deadline:
                break
        found.sort(key=lambda solution: solution.chosen.tolist())
        return found[first_min(np.array([problem.total(each.chosen) for each in found]))]


def _sample(
    points: FloatArray, mass: FloatArray, pool: Pool, rng: np.random.Generator
) -> tuple[IntArray, FloatArray, IntArray]:
    """Sampled items, their masses and the candidates among them, kept items included."""
    drawn, drawn_mass = sample_items(points, mass, SAMPLE, rng)
    copy_of = first_copies(points)
    seen = pool.candidates[np.isin(copy_of[pool.candidates], copy_of[drawn])]
    spare = pool.candidates[: pool.k if len(seen) < pool.k else 0]
    candidates = np.unique(np.concatenate([seen, spare, pool.kept]))
    items = np.union1d(drawn, candidates)
    weights = np.zeros(len(items))
    weights[np.searchsorted(items, drawn)] = drawn_mass
    return items, weights, candidates
