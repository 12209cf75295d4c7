"""k-means."""

from dataclasses import KW_ONLY

import numpy as np

from energy_repset.core.config import Count, NonNegative, Seed, component
from energy_repset.kernels.centres import Cloud, wcss
from energy_repset.kernels.distances import nearest
from energy_repset.kernels.kmeans import descend, starting_centres
from energy_repset.search.grouping import GroupingSearch, Groups


@component
class KMeansSearch(GroupingSearch):
    """Clusters with the least weighted sum of squared distances to their means.

    Starts are k-means++ (Arthur and Vassilvitskii 2007), tried on a sample of large data and in
    the leading directions of wide data. The best is finished on all the data. Points move by
    Hartigan's rule (Hartigan and Wong 1979), which goes on where Lloyd's stops. The score
    `wcss` is in feature units, with an item of mean mass counting once.

    Args:
        k: The number of representatives, kept periods included.
        keep: Periods that are each a cluster of their own: dates, and rules.
        representative: `"medoid"` for a real member of each cluster, `"mean"` for its mean.
        n_init: The number of starts. Twice as many trials then relocate centres of the best.
        max_iter: The most passes over all the data.
        tol: It ends when a pass lowers the sum of squares by less than this share.
        random_state: The seed.
    """

    _: KW_ONLY
    n_init: Count = 6
    max_iter: Count = 300
    tol: NonNegative = 1e-5
    random_state: Seed = 0

    def _group(self, cloud: Cloud, k: int) -> Groups:
        start = starting_centres(cloud, k, self.n_init, np.random.default_rng(self.random_state))
        found = descend(cloud, start, self.max_iter, self.tol)
        labels, _ = nearest(cloud.points, found.centres)
        scores = {"wcss": wcss(cloud.points, labels, cloud.mass)}
        report = self._report(found.iterations, found.converged)
        return Groups(labels, {"centres": found.centres}, scores, report)
