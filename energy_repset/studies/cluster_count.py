"""Rules that read the number of clusters off a curve, and the outliers that would mislead them."""

import numpy as np

from energy_repset.kernels.arrays import BoolArray, FloatArray, IntArray, first_max
from energy_repset.kernels.centres import Cloud
from energy_repset.kernels.distances import first_copies
from energy_repset.kernels.kmeans import descend, starting_centres

LARGEST_K = 10
"""The most groups that are looked for by default."""
_LONE_RADII = 3
_POINTS_PER_PROBE = 5


def elbow(ks: IntArray, wss: FloatArray) -> int:
    """The position of the point that lies farthest below the chord between the curve's ends."""
    return first_max(np.interp(ks, ks[[0, -1]], wss[[0, -1]]) - wss)


def first_sufficient_gap(gaps: FloatArray, errors: FloatArray) -> int:
    """The first position whose gap is within one error of the next, or else the last."""
    return int(np.argmax(np.append(gaps[:-1] >= gaps[1:] - errors[1:], True)))


def uniform_reference(
    points: FloatArray, counted: BoolArray, rng: np.random.Generator
) -> FloatArray:
    """As many points, drawn uniformly over the range that the counted ones have in each column."""
    return rng.uniform(points[counted].min(axis=0), points[counted].max(axis=0), points.shape)


def lone_outliers(points: FloatArray, k: int, rng: np.random.Generator) -> IntArray:
    """The positions of the far points that would be groups by themselves.

    Such a point is alone in its cluster under k-means, and its nearest neighbour is more than
    three times as far as the other points are, in root mean square, from their means. They are
    set aside and the test is repeated. Clusters average five points or more, whatever k is.
    """
    mass, n_distinct = np.ones(len(points)), len(np.unique(first_copies(points)))
    while (probes := min(k, n_distinct, int(mass.sum()) // _POINTS_PER_PROBE)) > 1:
        cloud = Cloud(points, mass)
        found = descend(cloud, starting_centres(cloud, probes, 3, rng), tol=1e-4)
        alone = np.flatnonzero(np.bincount(found.labels, mass)[found.labels] * mass == 1)
        reach = _LONE_RADII**2 * found.inertia / (mass.sum() - probes)
        squared = cloud.squared_distances(cloud.points[alone])
        squared[:, mass == 0] = squared[np.arange(len(alone)), alone] = np.inf
        if not len(lone := alone[squared.min(axis=1) > reach]):
            break
        mass[lone], n_distinct = 0, n_distinct - len(lone)
    return np.flatnonzero(mass == 0)


def usual_outliers(points: FloatArray, k: int) -> IntArray:
    """The lone outliers as `choose_k` finds them by default, if it goes at least up to k."""
    return lone_outliers(points, max(k, LARGEST_K) + 1, np.random.default_rng(0))
