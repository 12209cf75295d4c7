"""Fuzzy c-means (Bezdek 1981), in logarithms so that a fuzzifier near 1 cannot overflow."""

from dataclasses import dataclass

import numpy as np

from energy_repset.kernels.arrays import FloatArray, row_chunks
from energy_repset.kernels.centres import Cloud
from energy_repset.kernels.distances import squared_distances
from energy_repset.kernels.progress import progress

_TINY = np.finfo(float).tiny
_LEAST_LOG = -300  # below this a membership is as good as 0, and exp is slow
_DECISIVE_ODDS = 20


@dataclass(frozen=True, eq=False)
class FuzzyFit:
    """Where fuzzy c-means ended.

    Attributes:
        centres: k x d.
        objective: The sum of mass x membership^m x squared distance, before the last update.
        iterations: The updates of the centres.
        converged: Whether the centres had settled.
    """

    centres: FloatArray
    objective: float
    iterations: int
    converged: bool


def memberships(squared: FloatArray, m: float) -> FloatArray:
    """From squared distances, centres x points, the memberships in the same shape."""
    shares: FloatArray = np.exp(_log_odds(squared, m))
    shares /= shares.sum(axis=0)
    return shares


def fuzzy_c_means(
    cloud: Cloud, centres: FloatArray, m: float, max_iter: int, tol: float
) -> FuzzyFit:
    """Update memberships and centres in turn.

    It ends when no centre moves by `tol` times the points' root-mean-square distance from their
    mean.
    """
    settled = tol * np.sqrt(cloud.mass @ cloud.norms / cloud.mass.sum())
    for iteration in progress(range(1, max_iter + 1), "Fuzzy c-means"):
        sums, sizes, objective = np.zeros_like(centres), np.zeros(len(centres)), 0.0
        for rows in row_chunks(len(cloud.mass), 64 * len(centres)):
            squared = cloud.squared_distances(centres, rows)
            logs = _log_odds(squared, m)
            logs -= np.log(np.exp(logs).sum(axis=0))
            pull = np.exp(np.maximum(m * logs, _LEAST_LOG)) * cloud.mass[rows]
            objective += float(np.vdot(pull, squared))
            sums += pull @ cloud.points[rows]
            sizes += pull.sum(axis=1)
        before, centres = centres, sums / sizes[:, None]
        if np.linalg.norm(centres - before, axis=1).max() <= settled:
            return FuzzyFit(centres, objective, iteration, True)
    return FuzzyFit(centres, objective, max_iter, False)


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
    pairs = np.triu_indices(len(centres), 1)
    now, before = (squared_distances(c, c)[pairs].min(initial=np.inf) for c in (centres, start))
    return bool(now < before / 9)


def _log_odds(squared: FloatArray, m: float) -> FloatArray:
    """The log of each membership over the point's greatest. A point on a centre has no other."""
    logs: FloatArray = np.log(squared + _TINY)
    logs -= logs.min(axis=0)
    logs *= -1 / (m - 1)
    return np.maximum(logs, _LEAST_LOG, out=logs)
