"""Columns that are the sum of others."""

from collections.abc import Iterator, Sequence

import numpy as np

from energy_repset.kernels.arrays import BoolArray, FloatArray, IntArray
from energy_repset.kernels.distances import squared_norms

# What the parts may leave of a total, by root mean square: rounding, or if the name says that it
# is a total, also losses and small parts that are not listed.
_EXACT, _ROUGH = 0.002, 0.05
_STRIDE = 5  # between the steps of a first look, which so meets every hour of the day


def find_sums(
    series: FloatArray, named: Sequence[bool], one_unit: bool
) -> Iterator[tuple[int, IntArray]]:
    """Each series that is the sum of two or more of the others, with those parts.

    Args:
        series: Series x steps.
        named: Whether the name of each suggests a total.
        one_unit: Whether they share a unit. If not, a named total may weigh its parts.
    """
    if len(series) < 3 or series.shape[1] < 2 * len(series):
        return
    sizes, limits = np.sqrt(squared_norms(series)), np.where(named, _ROUGH, _EXACT)
    if (_angles(series[:, ::_STRIDE], sizes)[2] >= limits).all():
        return  # what is unexplained on some of the steps is so on all
    overlap, compact, unexplained = _angles(series, sizes)
    for total in np.flatnonzero((unexplained < limits) & (sizes > 0)).tolist():
        # Regions often have one profile at different sizes, so only a name makes those parts.
        usable = 1 - overlap[total] ** 2 > (10 * _EXACT) ** 2
        best, plain = _best_mix(compact, total, usable), sizes / sizes[total]
        mixes = [plain * (best > plain / 2)]
        if named[total]:
            mixes.append(plain * (np.arange(len(series)) != total) if one_unit else best)
        for mix in mixes:
            gap = np.linalg.norm(compact @ mix - compact[:, total])
            if gap < limits[total] and np.count_nonzero(mix > limits[total]) > 1:
                yield total, np.flatnonzero(mix)
                break


def _angles(series: FloatArray, sizes: FloatArray) -> tuple[FloatArray, FloatArray, FloatArray]:
    """Of series over sizes: their products, short columns with those, and what no mix explains."""
    from scipy.linalg.lapack import dtrtri

    units = series / np.where(sizes, sizes, 1)[:, None]
    overlap = units @ units.T + 1e-10 * np.eye(len(series))
    compact = np.linalg.cholesky(overlap).T
    return overlap, compact, squared_norms(dtrtri(compact)[0]) ** -0.5


def _best_mix(columns: FloatArray, target: int, usable: BoolArray) -> FloatArray:
    """The factors, none negative, with which the usable columns come closest to the target."""
    from scipy.optimize import nnls

    mix = np.zeros(len(usable))
    if usable.any():
        mix[usable] = nnls(columns[:, usable], columns[:, target], maxiter=50 * len(mix))[0]
    return mix
