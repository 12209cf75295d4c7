"""Lone outliers: far items that would be groups by themselves, and clustering without them."""

import copy
from dataclasses import replace

import numpy as np

from energy_repset.core.context import ProblemContext
from energy_repset.core.errors import listing
from energy_repset.core.features import Features
from energy_repset.core.result import RepSetResult
from energy_repset.kernels.arrays import FloatArray, IntArray
from energy_repset.kernels.centres import Cloud
from energy_repset.kernels.distances import first_copies
from energy_repset.kernels.kmeans import descend, starting_centres
from energy_repset.studies.cluster_count import LARGEST_K
from energy_repset.workflow import Workflow

_LONE_RADII = 3
_POINTS_PER_PROBE = 5


def group_meters(workflow: Workflow, context: ProblemContext) -> RepSetResult:
    """Run a workflow. If it leaves a meter alone, set lone outliers aside as `choose_k` does."""
    result = workflow.run(context)
    if 1 not in np.bincount(result.choice.labels):
        return result
    outliers = usual_outliers(result.features.values, result.choice.k)
    outliers = np.setdiff1d(outliers, result.choice.kept)
    return run_without(outliers, workflow, context, result.features) if len(outliers) else result


def run_without(
    outliers: IntArray, workflow: Workflow, context: ProblemContext, features: Features
) -> RepSetResult:
    """Run a workflow so that the outliers, like irregular periods, are never chosen."""
    narrowed = copy.copy(context)
    narrowed.regular = context.regular.copy()
    narrowed.regular[outliers] = False
    names = listing(context.items[outliers])
    remarks = (f"Lone outliers were set aside, then joined the nearest group: {names}.",)
    result = workflow.run(narrowed, features)
    return replace(result, context=context, remarks=remarks if names else ())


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
