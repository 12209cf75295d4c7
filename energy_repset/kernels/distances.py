"""Euclidean distances through matrix products."""

import numpy as np

from energy_repset.kernels.arrays import TIE, FloatArray, IntArray, row_chunks


def squared_norms(points: FloatArray) -> FloatArray:
    """The squared length of each row."""
    norms: FloatArray = np.einsum("ij,ij->i", points, points)
    return norms


def squared_distances(points: FloatArray, others: FloatArray) -> FloatArray:
    """Squared distances, points x others.

    Both are first moved near the origin, where |a|^2 - 2ab + |b|^2 loses least to rounding.
    """
    origin = others.mean(axis=0)
    others = others - origin
    other_norms = squared_norms(others)
    others *= -2
    result = np.empty((len(points), len(others)), dtype=others.dtype)
    # Few others make little work of a chunk, so it pays to keep that small enough for the cache.
    for rows in row_chunks(len(points), points.shape[1] * (16 if len(others) <= 32 else 1)):
        moved, block = points[rows] - origin, result[rows]
        np.matmul(moved, others.T, out=block)
        block += squared_norms(moved)[:, None]
        block += other_norms
    return np.maximum(result, 0, out=result)


def nearest(points: FloatArray, centres: FloatArray) -> tuple[IntArray, FloatArray]:
    """Each point's nearest centre (the earliest of tied ones) and its squared distance."""
    labels, least = np.empty(len(points), dtype=np.intp), np.empty(len(points))
    noise = TIE * 1e-3 * centres.var(axis=0).sum()
    for rows in row_chunks(len(points), len(centres)):
        block = squared_distances(points[rows], centres)
        least[rows] = block.min(axis=1)
        labels[rows] = np.argmax(block <= least[rows, None] * (1 + TIE) + noise, axis=1)
    return labels, least


def first_copies(points: FloatArray) -> IntArray:
    """For each row, the position of the earliest row equal to it, up to rounding."""
    direction: FloatArray = np.random.default_rng(0).uniform(0.5, 1.5, points.shape[1:])
    shadow = points @ direction.astype(points.dtype)
    order = np.argsort(shadow, kind="stable")
    tolerance = 1e-12 * max(points.max(initial=0), -points.min(initial=0))
    # Equal rows cast equal shadows, so only neighbours in that order need comparing.
    repeats = np.zeros(len(points), dtype=bool)
    suspects = 1 + np.flatnonzero(np.diff(shadow[order]) <= tolerance * direction.sum())
    for chunk in row_chunks(len(suspects), points.shape[1]):
        at = suspects[chunk]
        own, before = order[at], order[at - 1]
        gaps = np.abs(points[own] - points[before])
        repeats[at] = gaps.max(axis=1, initial=0) <= tolerance
    first = np.empty_like(order)
    first[order] = np.minimum.reduceat(order, np.flatnonzero(~repeats))[np.cumsum(~repeats) - 1]
    return first
