"""Array types, and small helpers that all layers share."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

type FloatArray = NDArray[np.floating[Any]]
type IntArray = NDArray[np.integer[Any]]
type BoolArray = NDArray[np.bool_]

TIE = 1e-9
"""Relative difference below which two numbers tie, so that rounding never decides."""

_CHUNK_CELLS = 2**21


def first_min(values: FloatArray) -> int:
    """The position of the least value; of tied ones, the earliest."""
    least = values.min()
    ties = values <= least + TIE * abs(least) if np.isfinite(least) else values == least
    return int(ties.argmax())


def first_max(values: FloatArray) -> int:
    """The position of the greatest value; of tied ones, the earliest."""
    return first_min(-values)


def columns_of(values: FloatArray, columns: IntArray) -> FloatArray:
    """Some positions of the last axis, to be read only: neighbours are not copied."""
    if len(columns) and (np.diff(columns) == 1).all():
        return values[..., columns[0] : columns[-1] + 1]
    return values.take(columns, axis=-1)


def mean_magnitudes(values: FloatArray, hours: FloatArray) -> FloatArray:
    """The mean absolute value of each column, where each row lasts its `hours`."""
    totals = [hours[rows] @ np.abs(values[rows]) for rows in row_chunks(*values.shape)]
    return np.asarray(np.sum(totals, axis=0) / hours.sum())


def row_chunks(n_rows: int, row_size: int) -> Iterator[slice]:
    """Slices of rows, each small enough that a temporary of `row_size` per row stays cheap."""
    size = max(1, _CHUNK_CELLS // max(row_size, 1))
    return (slice(start, min(start + size, n_rows)) for start in range(0, n_rows, size))
