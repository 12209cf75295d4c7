"""Principal components from the smaller of the two Gram matrices."""

from collections.abc import Callable

import numpy as np

from energy_repset.kernels.arrays import FloatArray, first_max, row_chunks


def feature_spread(points: FloatArray, mean: FloatArray) -> FloatArray:
    """The standard deviation of each column, without a copy of the points."""
    chunks = row_chunks(*points.shape)
    squares = np.sum([np.square(points[rows] - mean).sum(axis=0) for rows in chunks], axis=0)
    return np.sqrt(squares / len(points))  # type: ignore[no-any-return]


def principal_axes(
    points: FloatArray, mean: FloatArray, factor: FloatArray, count: Callable[[FloatArray], int]
) -> tuple[FloatArray, FloatArray]:
    """The leading axes of (points - mean) * factor, and every axis's share of the variance.

    Args:
        points: Items x features.
        mean: The point to centre on.
        factor: A factor on each centred feature.
        count: Given the shares, how many axes to return.

    Returns:
        Axes x features, each with its largest loading positive; and the shares, descending.
    """
    from scipy.linalg import blas, eigh

    wide = points.shape[1] > len(points)
    size = min(points.shape)
    gram = np.zeros((size, size), order="F")
    for part in row_chunks(max(points.shape), min(size, 2048)):
        if wide:
            block = (points[:, part] - mean[part]) * factor[part]
        else:
            block = ((points[part] - mean) * factor).T
        gram = blas.dsyrk(1.0, block, beta=1.0, c=gram, overwrite_c=True)
    variance, vectors = eigh(gram, lower=False, overwrite_a=True, check_finite=False)
    if variance[-1] <= 0:
        return np.zeros((1, points.shape[1])), np.ones(1)
    variance = variance[variance > 1e-12 * variance[-1]][::-1]
    shares = variance / variance.sum()
    axes = np.ascontiguousarray(vectors[:, ::-1][:, : count(shares)].T)
    if wide:
        axes = (axes @ points - axes.sum(axis=1, keepdims=True) * mean) * factor
        axes /= np.linalg.norm(axes, axis=1, keepdims=True)
    signs = [np.sign(axis[first_max(np.abs(axis))]) for axis in axes]
    return axes * np.array(signs)[:, None], shares
