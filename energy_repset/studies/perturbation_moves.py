"""Six ways to change clustered points while their labels stay fixed.

Each takes the clusters, a level from 0 to 1 and a generator, and returns the new points, their
labels, and how many points were moved, added or removed.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from energy_repset.kernels.arrays import FloatArray, IntArray
from energy_repset.kernels.distances import squared_distances, squared_norms
from energy_repset.kernels.pairs import farthest_pair

Perturbed = tuple[FloatArray, IntArray, int]

_OVERLAP = 1.2  # a point overlaps if another mean is within this times the distance to its own


@dataclass(frozen=True, eq=False)
class Shape:
    """One cluster.

    Attributes:
        members: The positions of its points.
        movable: The members but for the farthest pair, which holds the diameter.
        mean: The mean of the members.
        centre: The midpoint of the farthest pair.
        radius: Half that pair's distance.
    """

    members: IntArray
    movable: IntArray
    mean: FloatArray
    centre: FloatArray
    radius: float

    def leans(self, share: float) -> bool:
        """Whether the mean is more than this share of the radius from the centre."""
        return bool(np.linalg.norm(self.mean - self.centre) > share * self.radius)


class Baseline:
    """The points before any change, with their labels renumbered and each cluster's shape."""

    def __init__(self, points: FloatArray, labels: IntArray) -> None:
        self.points, self.labels = points, np.unique(labels, return_inverse=True)[1]
        self.shapes = []
        for cluster in range(self.labels.max() + 1):
            members = np.flatnonzero(self.labels == cluster)
            pair = farthest_pair(points, members)
            (a, b), movable = points[pair], np.setdiff1d(members, pair)
            mean, radius = points[members].mean(axis=0), float(np.linalg.norm(a - b)) / 2
            self.shapes.append(Shape(members, movable, mean, (a + b) / 2, radius))

    def without(self, rows: IntArray) -> Perturbed:
        """All but the given points."""
        return np.delete(self.points, rows, axis=0), np.delete(self.labels, rows), len(rows)


def remove_outliers(base: Baseline, level: float, rng: np.random.Generator) -> Perturbed:
    """Remove every cluster of one point, whatever the level."""
    return base.without(np.flatnonzero(np.bincount(base.labels)[base.labels] == 1))


def remove_overlap(base: Baseline, level: float, rng: np.random.Generator) -> Perturbed:
    """Remove a share of the points that lie almost as near another mean, the worst first."""
    squared = squared_distances(base.points, np.array([shape.mean for shape in base.shapes]))
    at_own = (np.arange(len(squared)), base.labels)
    own = squared[at_own]
    squared[at_own] = np.inf
    nearness = own / np.maximum(squared.min(axis=1), 1e-12 * own + np.finfo(float).tiny)
    for shape in base.shapes:  # each cluster keeps its clearest member
        nearness[shape.members[nearness[shape.members].argmin()]] = 0
    count = round(level * np.count_nonzero(nearness > _OVERLAP**-2))
    return base.without(np.argsort(-nearness, kind="stable")[:count])


def add_density(base: Baseline, level: float, rng: np.random.Generator) -> Perturbed:
    """Enlarge the cluster with the most points per diameter, by points between its members."""
    shape = max(base.shapes, key=lambda s: len(s.members) / s.radius if s.radius else 0)
    count = round(level * len(shape.members))
    first, second = base.points[rng.choice(shape.members, (2, count))]
    added = first + rng.random((count, 1)) * (second - first)
    label = base.labels[shape.members[0]]
    labels = np.append(base.labels, np.full(count, label))
    return np.vstack([base.points, added]), labels, count


def raise_kurtosis(base: Baseline, level: float, rng: np.random.Generator) -> Perturbed:
    """Move a share of each cluster into a small ball at its centre."""
    return _gather(base, level, rng, _ball_share(base, 15, 8), lambda shape: [shape.centre])


def raise_skewness(base: Baseline, level: float, rng: np.random.Generator) -> Perturbed:
    """Move a share of each lopsided cluster into a small ball at its mean."""

    def targets(shape: Shape) -> list[FloatArray]:
        divisor = np.clip(round(np.log2(len(shape.members))) - 2, 2, 5)
        return [shape.mean] if shape.leans(1 / divisor) else []

    return _gather(base, level, rng, _ball_share(base, 30, 5), targets)


def make_subclusters(base: Baseline, level: float, rng: np.random.Generator) -> Perturbed:
    """Move a share of each lopsided cluster to its mean and its centre, half to each.

    Those that lie most towards the centre go there. Nearly all points are nearer to the mean, so
    sending each to the nearer of the two would form no second sub-cluster.
    """

    def targets(shape: Shape) -> list[FloatArray]:
        return [shape.mean, shape.centre] if shape.leans(1 / 4) else []

    return _gather(base, level, rng, _ball_share(base, 15, 8), targets)


def _ball_share(base: Baseline, at_9: float, at_96: float) -> float:
    """A ball's radius over its cluster's, from the divisors for 9 and for 96 dimensions."""
    return 1 / float(np.interp(np.log(base.points.shape[1]), np.log([9, 96]), [at_9, at_96]))


def _gather(
    base: Baseline,
    level: float,
    rng: np.random.Generator,
    ball_share: float,
    targets_of: Callable[[Shape], list[FloatArray]],
) -> Perturbed:
    """Redraw a share of each cluster's points, uniformly in a ball at one target or at two.

    The draws do not depend on the level, so one seed moves nested sets to the same places.
    """
    points, moved = base.points.copy(), 0
    for shape in base.shapes:
        targets = np.array(targets_of(shape))
        if not len(targets):
            continue
        order = rng.permutation(shape.movable)
        offsets = rng.standard_normal((len(order), points.shape[1]))
        lengths = ball_share * shape.radius * rng.random(len(order)) ** (1 / points.shape[1])
        offsets *= (lengths / np.sqrt(squared_norms(offsets)))[:, None]
        leaning = (points[order] @ (targets[-1] - targets[0])).argsort(kind="stable").argsort()
        rows = order[: round(level * len(order))]
        places = targets[leaning * len(targets) // max(len(order), 1)] + offsets
        points[rows] = places[: len(rows)]
        moved += len(rows)
    return points, base.labels, moved
