"""What k-medoids adds to the p-median problem: first medoids, and the step from a sample to all."""

from typing import Literal

import numpy as np

from energy_repset.kernels.arrays import FloatArray, IntArray, first_min, row_chunks
from energy_repset.kernels.centres import medoid
from energy_repset.kernels.metrics import Metric
from energy_repset.kernels.progress import progress
from energy_repset.search.pmedian.problem import PMedian, first_minima

Init = Literal["k-medoids++", "random", "heuristic", "build"]

_POLISH_ROUNDS = 3


def first_medoids(problem: PMedian, init: Init, rng: np.random.Generator) -> IntArray:
    """A start of k candidates, the forced ones among them."""
    if init == "build":
        return problem.build()
    chosen, k = problem.placement.forced, problem.placement.k
    free = np.setdiff1d(np.arange(len(problem.cost)), chosen)
    if init == "k-medoids++":
        return _spread_out(problem, chosen, rng)
    if init == "random":
        order = rng.permutation(free)
    else:
        order = free[np.argsort((problem.cost @ problem.mass)[free], kind="stable")]
    return np.append(chosen, order[: k - len(chosen)])


def _spread_out(problem: PMedian, chosen: IntArray, rng: np.random.Generator) -> IntArray:
    """Draw a few candidates by their share of the cost so far, keep the best, and repeat."""
    cost, mass, homes, k = problem.cost, problem.mass, problem.placement.starts, problem.placement.k
    reach = cost[chosen].min(axis=0, initial=np.inf)
    while len(chosen) < k:
        odds = (mass * reach if len(chosen) else mass)[homes]
        odds = odds + 1e-12 * (odds.max() or 1)
        odds[chosen] = 0
        drawn = np.sort(rng.choice(len(cost), 2 + int(np.log(k)), p=odds / odds.sum()))
        reaches = np.minimum(cost[drawn], reach)
        best = first_min(reaches @ mass)
        chosen, reach = np.append(chosen, drawn[best]), reaches[best]
    return chosen


def assign(metric: Metric, medoids: IntArray) -> tuple[IntArray, FloatArray]:
    """Each point's nearest medoid, by its place in `medoids`, and the distance to it."""
    n = len(metric.points)
    labels, distances = np.empty(n, dtype=np.intp), np.empty(n)
    for rows in row_chunks(n, len(medoids)):
        block = metric.between(np.arange(rows.start, rows.stop), medoids).T
        labels[rows], distances[rows] = first_minima(block), block.min(axis=0)
    labels[medoids] = np.arange(len(medoids))
    return labels, distances


def polish(
    metric: Metric, mass: FloatArray, medoids: IntArray, kept: IntArray, candidates: IntArray
) -> IntArray:
    """Move medoids that came from a sample to better ones among all points, in linear time."""
    for _ in progress(range(_POLISH_ROUNDS), "Polishing"):
        (labels, distances), moved = assign(metric, medoids), medoids.copy()
        for slot in np.flatnonzero(~np.isin(medoids, kept)):
            members, rivals = np.flatnonzero(labels == slot), candidates[labels[candidates] == slot]
            rival = np.array([medoid(metric.points, members, rivals, mass)])
            if mass[members] @ (metric.between(members, rival)[:, 0] - distances[members]) < 0:
                moved[slot] = rival[0]
        if np.array_equal(moved, medoids):
            break
        medoids = np.sort(moved)
    return medoids
