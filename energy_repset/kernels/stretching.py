"""Meeting a mean by one factor, within bounds."""

import numpy as np

from energy_repset.kernels.arrays import FloatArray


def stretch(
    values: FloatArray, hours: FloatArray, total: float, low: float, high: float
) -> FloatArray:
    """Give min(low + f (values - low), high) with the f that brings `hours @` it nearest `total`.

    Values at `low` stay there, so the total may be out of reach.
    """
    heights, room = np.maximum(values - low, 0), high - low
    moving = np.flatnonzero((heights > 1e-12 * room) & (hours > 0))
    if not len(moving):
        return values
    moving = moving[np.argsort(-heights[moving])]
    # The total is concave and piecewise linear in f: the least of one line per number capped.
    capped = room * (np.cumsum(hours[moving]) - hours[moving])
    free = np.cumsum((hours * heights)[moving][::-1])[::-1]
    factor = np.max((total - low * hours.sum() - capped) / free)
    stretched: FloatArray = np.minimum(low + max(factor, 0) * heights, high)
    return stretched
