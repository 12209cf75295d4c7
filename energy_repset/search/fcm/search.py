"""Fuzzy c-means."""

from collections.abc import Mapping
from dataclasses import KW_ONLY
from typing import Annotated

import numpy as np
from pydantic import Field

from energy_repset.core.config import Count, NonNegative, Seed, component
from energy_repset.core.errors import warn
from energy_repset.kernels.arrays import FloatArray
from energy_repset.kernels.centres import Cloud
from energy_repset.kernels.distances import squared_distances
from energy_repset.kernels.kmeans import starting_centres
from energy_repset.search.fcm.memberships import (
    decisive_fuzzifier,
    fuzzy_c_means,
    has_collapsed,
    memberships,
)
from energy_repset.search.grouping import Groups, SoftGroupingSearch

Fuzzifier = Annotated[float, Field(gt=1, le=10)]

_MOST_HALVINGS = 6


@component
class FuzzyCMeansSearch(SoftGroupingSearch):
    """Soft clusters that minimise `sum mass * u^m * d^2` (Bezdek 1981), from a k-means start.

    The memberships u become the assignment. On load profiles the textbook m = 2 draws all
    centres together, so by default m comes from the data, and is `diagnostics["m"]`.

    Args:
        k: The number of representatives, kept periods included.
        m: The fuzzifier, above 1; near 1 the clusters are hard. With None, the median item
            starts with odds of 20 to 1 for its nearest centre over the next (m is at most 2),
            and m - 1 is halved while centres collapse.
        keep: Periods that are each a cluster of their own: dates, and rules.
        representative: `"medoid"` for a real member of each cluster, `"mean"` for its mean,
            weighted by membership.
        n_init: The number of k-means starts.
        max_iter: The most updates of the centres.
        tol: It ends when no centre moves by this share of the items' spread.
        random_state: The seed.
    """

    m: Fuzzifier | None = None
    _: KW_ONLY
    n_init: Count = 2
    max_iter: Count = 1000
    tol: NonNegative = 1e-4
    random_state: Seed = 0

    def _group(self, cloud: Cloud, k: int) -> Groups:
        start = starting_centres(cloud, k, self.n_init, np.random.default_rng(self.random_state))
        first = self.m or decisive_fuzzifier(cloud, start)
        for halvings in range(1 if self.m else 1 + _MOST_HALVINGS):
            m = round(1 + (first - 1) / 2**halvings, 12)
            fit = fuzzy_c_means(cloud, start, m, self.max_iter, self.tol)
            if not (collapsed := has_collapsed(fit.centres, start)):
                break
        if collapsed:
            warn(
                f"FuzzyCMeansSearch: at m={m:g} the clustering collapsed: some of its {k} centres "
                "ran together. Lower k, or lower m, or leave m out to have it chosen."
            )
        fitted = {"centres": fit.centres, "m": np.full(k, m)}
        shares, scores = self._memberships(cloud.points, fitted), {"fuzzy_wcss": fit.objective}
        report = {**self._report(fit.iterations, fit.converged), "m": m, "collapsed": collapsed}
        return Groups(shares, fitted, scores, report, fuzzifier=m, collapsed=collapsed)

    def _memberships(self, points: FloatArray, fitted: Mapping[str, FloatArray]) -> FloatArray:
        return memberships(squared_distances(points, fitted["centres"]).T, fitted["m"][0]).T
