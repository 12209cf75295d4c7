"""Duration curves of weighted values, and exact distances between them.

With F the distribution function of a series and Q its inverse, everything here is read from the
integral I(u) of Q from 0 to u, which is piecewise linear. So a distance costs time in proportion
to the size of the sample, not of the series.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from energy_repset.kernels.arrays import FloatArray, IntArray

_ROUNDING = 1e-12  # of the variance: what is left when equal sums of squares are subtracted


def cumulate(values: FloatArray, hours: FloatArray) -> tuple[FloatArray, FloatArray]:
    """The distinct values in rising order, and the `hours` (axis 0) spent at or below each."""
    if (hours == hours[0]).all():
        ordered = np.sort(values)
    else:
        order = np.argsort(values)
        ordered, hours = values[order], hours[order]
    is_last = np.append(ordered[1:] > ordered[:-1], True)
    return ordered[is_last], np.cumsum(hours, axis=0)[is_last]


def block_means(values: FloatArray, hours: FloatArray, widths: FloatArray) -> FloatArray:
    """Sort each column, and average it in consecutive blocks.

    Args:
        values: Steps x columns.
        hours: The positive weight of each step.
        widths: Blocks x columns, positive. Only their proportions count.
    """
    series, edges = np.ascontiguousarray(values.T), np.cumsum(widths.T, axis=1)
    if (hours == hours[0]).all():
        levels, own = np.sort(series), np.broadcast_to(hours, series.shape)
    else:
        order = np.argsort(series)
        levels, own = np.take_along_axis(series, order, 1), hours[order]
    ends, lowest = np.cumsum(own, axis=1), levels[:, :1]
    edges = np.pad(edges * (ends[:, -1:] / edges[:, -1:]), ((0, 0), (1, 0)))
    at = np.arange(len(series))[:, None], np.array(list(map(np.searchsorted, ends[:, :-1], edges)))
    heights = levels - lowest
    integral = np.cumsum(heights * own, axis=1)[at] - heights[at] * (ends[at] - edges)
    means = lowest + np.diff(integral) / np.maximum(
        np.diff(edges), np.finfo(float).eps * ends[0, -1]
    )
    # Rounding must not carry a thin block past the levels at its two ends.
    return np.clip(means, levels[at][:, :-1], levels[at][:, 1:]).T  # type: ignore[no-any-return]


@dataclass(frozen=True, eq=False)
class DurationCurve:
    """The distribution of one series.

    Attributes:
        mean: Its mean, from which `levels` are measured.
        levels: Its n distinct values in rising order.
        shares: Zero, then the share of time at or below each level.
        integral: I at each of the n + 1 shares.
    """

    mean: float
    levels: FloatArray
    shares: FloatArray
    integral: FloatArray

    @classmethod
    def of(cls, values: FloatArray, hours: FloatArray) -> Self:
        """The curve of `values`, each of which lasts its `hours`."""
        levels, below = cumulate(values, hours)
        shares = np.append(0, below / below[-1])
        mean = float(np.diff(shares) @ levels)
        levels = levels - mean
        return cls(mean, levels, shares, np.append(0, np.cumsum(np.diff(shares) * levels)))

    def refine_order(self, hours: FloatArray, passes: int) -> IntArray:
        """Reorder blocks by exchanging neighbours wherever their means then fit the curve better.

        Short blocks drift to where the curve is steep, by at most one place in each pass.
        """
        order, widths = np.arange(len(hours)), hours / hours.sum()
        noise = _ROUNDING * np.diff(self.shares) @ self.levels**2
        for turn in range(passes):
            first = np.arange(turn % 2, len(order) - 1, 2)
            a, b = widths[order[first]], widths[order[first + 1]]
            start = np.append(0, np.cumsum(widths[order]))[first]
            low, high = self._integrate(start), self._integrate(start + a + b)
            now, then = self._integrate(start + a), self._integrate(start + b)
            # The squared error falls by as much as the blocks' own sum of squares rises.
            gain = ((then - low) ** 2 - (high - now) ** 2) / b
            gain += ((high - then) ** 2 - (now - low) ** 2) / a
            better = first[gain > noise]
            order[better], order[better + 1] = order[better + 1], order[better]
        return order

    def wasserstein(self, levels: FloatArray, shares: FloatArray) -> FloatArray:
        """The area between this curve and each of B others.

        Args:
            levels: The m distinct values that the others take, in rising order.
            shares: B x m, the share of time at or below each.
        """
        levels = levels - self.mean
        widths, inner = np.diff(levels), shares[:, :-1]
        if np.array_equal(levels, self.levels):  # both are flat between levels
            gaps = inner - self.shares[1:-1]
            flat: FloatArray = np.abs(gaps, out=gaps) @ widths
            return flat
        at = self.shares[np.searchsorted(self.levels, levels, side="right")]
        under = levels * at - self._integrate(at)  # the integral of F up to each level
        # Between two levels the others are flat, and F passes them at most once.
        passing = np.clip(inner, at[:-1], at[1:])
        area: FloatArray = (
            np.abs(inner - passing) @ widths
            + 2 * self._integrate(passing).sum(axis=1)
            - passing @ (levels[:-1] + levels[1:])
            + (2 * under.sum() - levels[-1])
        )
        return np.maximum(area, 0)

    def rmse(self, levels: FloatArray, shares: FloatArray) -> FloatArray:
        """The root mean square gap to each of B other curves, given as for `wasserstein`."""
        levels, inner = levels - self.mean, shares[:, :-1]
        variance = np.diff(self.shares) @ self.levels**2
        own_square = levels[-1] ** 2 - inner @ np.diff(levels**2)
        square = variance + own_square + 2 * self._integrate(inner) @ np.diff(levels)
        return np.sqrt(np.where(square > _ROUNDING * variance, square, 0))

    def _integrate(self, shares: FloatArray) -> FloatArray:
        integral: FloatArray = np.interp(shares, self.shares, self.integral)
        return integral
