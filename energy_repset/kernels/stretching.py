"""Meeting a mean by one factor, within bounds."""

import numpy as np

from energy_repset.kernels.arrays import FloatArray


def stretch(
    values: FloatArray, hours: FloatArray, total: FloatArray, low: FloatArray, high: FloatArray
) -> FloatArray:
    """Give min(low + f (values - low), high), with the f that comes nearest each column's total.

    Values at `low` stay there, so a total may be out of reach.

    Args:
        values: Steps x columns.
        hours: The weight of each value in the total, in the same shape or as one column.
        total: One per column, as are `low` and `high`.
        low: The least value allowed.
        high: The greatest.
    """
    room, hours = high - low, np.broadcast_to(hours, values.shape)
    heights = np.where(values - low > 1e-12 * room, values - low, 0)
    order = np.argsort(heights, axis=0)
    rising, own = np.take_along_axis(heights, order, 0), np.take_along_axis(hours, order, 0)
    # The total is concave and piecewise linear in f: the least of one line per number capped.
    free, capped = np.cumsum(own * rising, axis=0), room * (own.sum(axis=0) - own.cumsum(axis=0))
    wanted = total - low * own.sum(axis=0) - capped
    factor = np.max(wanted / np.where(free > 0, free, np.inf), axis=0, initial=0)
    stretched: FloatArray = np.minimum(low + factor * heights, high)
    return stretched
