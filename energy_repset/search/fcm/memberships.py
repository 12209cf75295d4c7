"""Fuzzy c-means (Bezdek 1981), in logarithms so that a fuzzifier near 1 cannot overflow."""

from typing import NamedTuple

import numpy as np

from energy_repset.kernels.arrays import FloatArray, row_chunks
from energy_repset.kernels.centres import Cloud, squared_gaps
from energy_repset.kernels.distances import squared_norms
from energy_repset.kernels.progress import progress

_TINY = 1e-280
_LEAST_LOG = -300  # below this a membership is as good as 0, and exp is slow
_LEAST_PULL = 1e-30  # subnormal numbers would slow the products
_DECISIVE_ODDS = 20


class FuzzyFit(NamedTuple):
    """Where fuzzy c-means ended."""

    centres: FloatArray  # k x d
    objective: float  # the sum of mass x membership^m x squared distance, before the last update
    iterations: int
    converged: bool


def memberships(squared: FloatArray, m: float) -> FloatArray:
    """From squared distances, centres x points, the memberships in the same shape."""
    shares = _odds(_nearness(squared), m)
    shares /= shares.sum(axis=0)
    return shares


def fuzzy_c_means(
    cloud: Cloud, centres: FloatArray, m: float, max_iter: int, tol: float
) -> FuzzyFit:
    """Update memberships and centres in turn.

    It ends when no centre moves by more than `tol` times the points' root-mean-square distance
    from their mean. Large data is multiplied in single precision, if `tol` and the gaps between
    the centres are well above its rounding.
    """
    variance = cloud.mass @ cloud.norms / cloud.mass.sum()
    is_coarse = not 0 < tol < 1e-5 and squared_gaps(centres).min() > 1e-2 * variance
    work = cloud.in_single_precision() if is_coarse and cloud.points.size > 10**6 else cloud
    shift = cloud.mean - work.mean
    centres = centres - shift
    for iteration in progress(range(1, max_iter + 1), "Fuzzy c-means"):
        before, (centres, objective) = centres, _update(work, centres, m)
        if squared_norms(centres - before).max() <= tol**2 * variance:
            return FuzzyFit(centres + shift, objective, iteration, True)
    return FuzzyFit(centres + shift, objective, max_iter, False)


def decisive_fuzzifier(cloud: Cloud, centres: FloatArray) -> float:
    """The m, at most 2, at which the median point favours its nearest centre 20 to 1."""
    if len(centres) == 1:
        return 2.0
    rows = slice(None, None, 1 + len(cloud.mass) // 10_000)
    logs = np.log(cloud.squared_distances(centres, rows) + _TINY)
    first, second = np.partition(logs, 1, axis=0)[:2]
    excess = np.clip(np.median(second - first) / np.log(_DECISIVE_ODDS), 1e-3, 1)
    return 1 + float(f"{excess:.2g}")


def has_collapsed(centres: FloatArray, start: FloatArray) -> bool:
    """Whether two centres have come within a third of the least distance at the start."""
    return bool(squared_gaps(centres).min() < squared_gaps(start).min() / 9)


def _update(cloud: Cloud, centres: FloatArray, m: float) -> tuple[FloatArray, float]:
    """The next centres, and the objective at the present ones."""
    sums, sizes, objective = np.zeros_like(centres), np.zeros(len(centres)), 0.0
    for rows in row_chunks(len(cloud.mass), 64 * len(centres)):
        squared = cloud.squared_distances(centres, rows)
        nearness = _nearness(squared)
        pull = _odds(nearness, m)  # made into mass x membership^m, with no second power
        pull *= nearness * (cloud.mass[rows] * pull.sum(axis=0) ** -m)
        pull += _LEAST_PULL
        objective += float(np.vdot(pull, squared))
        sums += pull.astype(cloud.points.dtype, copy=False) @ cloud.points[rows]
        sizes += pull.sum(axis=1)
    return sums / sizes[:, None], objective


def _nearness(squared: FloatArray) -> FloatArray:
    """Each point's least squared distance over its squared distance to each centre."""
    squared = squared + _TINY  # a point on a centre has 1 there, and next to 0 elsewhere
    nearness: FloatArray = np.divide(squared.min(axis=0), squared, out=squared)
    return np.maximum(nearness, 1e-150, out=nearness)


def _odds(nearness: FloatArray, m: float) -> FloatArray:
    """Each membership over the point's greatest."""
    logs: FloatArray = np.log(nearness)
    logs *= 1 / (m - 1)
    return np.exp(np.maximum(logs, _LEAST_LOG, out=logs), out=logs)
