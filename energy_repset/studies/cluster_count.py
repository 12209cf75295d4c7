"""Rules that read the number of clusters off a curve."""

import numpy as np

from energy_repset.kernels.arrays import BoolArray, FloatArray, IntArray, first_max

LARGEST_K = 10
"""The most groups that are looked for by default."""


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
