"""Duration curves of weighted values, and exact distances between them.

With F the distribution function of a series and Q its inverse, everything here is read from the
integral I(u) of Q from 0 to u, which is piecewise linear. So a distance costs time in proportion
to the size of the sample, not of the series.

The distances come in two forms, each vectorised along its own axis: one series against the many
candidates of a search, and many series against one result.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from energy_repset.kernels.arrays import FloatArray, IntArray

_ROUNDING = 1e-12  # of the variance: what is left when equal sums of squares are subtracted


def cumulate(values: FloatArray, hours: FloatArray) -> tuple[FloatArray, FloatArray]:
    """The distinct values in rising order, and the `hours` (axis 0) spent at or below each."""
    order = None if (hours == hours[0]).all() else np.argsort(values)
    ordered = np.sort(values) if order is None else values[order]
    last = np.flatnonzero(np.concatenate([ordered[1:] > ordered[:-1], [True]]))
    if order is None:
        return ordered[last], np.multiply.outer(last + 1.0, hours[0])
    return ordered[last], np.cumsum(hours[order], axis=0)[last]


def quantiles(values: FloatArray, shares: Sequence[float]) -> FloatArray:
    """The last axis as its quantiles. One sort is several times faster than `np.quantile`."""
    ordered, places = np.sort(values), np.multiply(shares, values.shape[-1] - 1)
    below, above = ordered[..., places.astype(int)], ordered[..., np.ceil(places).astype(int)]
    return np.asarray(below + (above - below) * (places % 1))


def block_means(values: FloatArray, hours: FloatArray, widths: FloatArray) -> FloatArray:
    """Sort each column, and average it in consecutive blocks.

    Args:
        values: Steps x columns.
        hours: The positive weight of each step.
        widths: Blocks x columns, positive. Only their proportions count.
    """
    (levels, own, shares), edges = _ranked(values, hours), np.cumsum(widths.T, axis=1)
    edges, lowest = np.insert(edges / edges[:, -1:], 0, 0, axis=1), levels[:, :1]
    at, heights = _positions(shares[:, 1:-1], edges), levels - lowest
    integral = np.cumsum(heights * own, axis=1)[at] - heights[at] * (shares[:, 1:][at] - edges)
    means = lowest + np.diff(integral) / np.maximum(np.diff(edges), np.finfo(float).eps)
    # Rounding must not carry a thin block past the levels at its two ends.
    return np.clip(means, levels[at][:, :-1], levels[at][:, 1:]).T


@dataclass(frozen=True, eq=False)
class DurationCurve:
    """The distribution of one series, to be compared with many others.

    Attributes:
        mean: Its mean, from which `levels` are measured.
        variance: Its variance.
        levels: Its n distinct values in rising order.
        shares: Zero, then the share of time at or below each level.
        integral: I at each of the n + 1 shares.
    """

    mean: float
    variance: float
    levels: FloatArray
    shares: FloatArray
    integral: FloatArray

    @classmethod
    def of(cls, values: FloatArray, hours: FloatArray) -> Self:
        """The curve of `values`, each of which lasts its `hours`."""
        levels, below = cumulate(values, hours)
        shares, integral = np.zeros((2, len(levels) + 1))
        widths = np.divide(below, below[-1], out=shares[1:]) - shares[:-1]
        mean = float(widths @ levels)
        levels = levels - mean
        areas = widths * levels
        np.cumsum(areas, out=integral[1:])
        return cls(mean, float(areas @ levels), levels, shares, integral)

    def refine_order(self, hours: FloatArray, passes: int) -> IntArray:
        """Reorder blocks by exchanging neighbours wherever their means then fit the curve better.

        Short blocks drift to where the curve is steep, by at most one place in each pass.
        """
        order, widths = np.arange(len(hours)), hours / hours.sum()
        for turn in range(passes):
            first = np.arange(turn % 2, len(order) - 1, 2)
            a, b = widths[order[first]], widths[order[first + 1]]
            start = np.append(0, np.cumsum(widths[order]))[first]
            low, high = self._integrate(start), self._integrate(start + a + b)
            now, then = self._integrate(start + a), self._integrate(start + b)
            # The squared error falls by as much as the blocks' own sum of squares rises.
            gain = ((then - low) ** 2 - (high - now) ** 2) / b
            gain += ((high - then) ** 2 - (now - low) ** 2) / a
            better = first[gain > _ROUNDING * self.variance]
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
            return np.asarray(np.abs(gaps, out=gaps) @ widths)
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
        own_square = levels[-1] ** 2 - inner @ np.diff(levels**2)
        square = self.variance + own_square + 2 * self._integrate(inner) @ np.diff(levels)
        return np.sqrt(np.where(square > _ROUNDING * self.variance, square, 0))

    def _integrate(self, shares: FloatArray) -> FloatArray:
        return np.asarray(np.interp(shares, self.shares, self.integral))


@dataclass(frozen=True, eq=False)
class DurationCurves:
    """The distributions of C series of T steps, each to be compared with one other.

    Attributes:
        means: (C, 1) Their means, from which `levels` are measured.
        levels: (C, T) Their values in rising order.
        shares: (C, T + 1) Zero, then the share of time up to the end of each step.
        integral: (C, T + 1) I at each of the shares.
        variances: (C,) Their variances.
    """

    means: FloatArray
    levels: FloatArray
    shares: FloatArray
    integral: FloatArray
    variances: FloatArray

    @classmethod
    def of(cls, values: FloatArray, hours: FloatArray) -> Self:
        """The curves of steps x columns, where each step lasts its `hours`."""
        levels, widths, shares = _ranked(values, hours)
        means = np.einsum("ij,ij->i", levels, widths)[:, None]
        levels -= means
        integral = np.zeros(shares.shape)
        areas = np.multiply(levels, widths, out=integral[:, 1:])
        variances = np.einsum("ij,ij->i", areas, levels)
        np.cumsum(areas, axis=1, out=areas)
        return cls(means, levels, shares, integral, variances)

    def distances(self, values: FloatArray, hours: FloatArray) -> FloatArray:
        """(2, C) The area between each curve and that of other steps, and the RMS gap."""
        levels, widths, edges = _ranked(values, hours)
        levels -= self.means
        integral, at = self.integrate(edges), _positions(self.levels, levels)
        start, end, low, high = edges[:, :-1], edges[:, 1:], integral[:, :-1], integral[:, 1:]
        # Each of the other steps is flat, and this curve passes its level at most once.
        passing = self.shares[at].clip(start, end)
        before = np.where(passing == start, low, np.where(passing == end, high, self.integral[at]))
        areas = levels * (2 * passing - start - end) + low + high - 2 * before
        squares = self.variances + (levels * (levels * widths - 2 * (high - low))).sum(axis=1)
        squares[squares <= _ROUNDING * self.variances] = 0
        return np.array([areas.sum(axis=1).clip(0), np.sqrt(squares)])

    def integrate(self, shares: FloatArray) -> FloatArray:
        """I at some shares for each series."""
        at = _positions(self.shares[:, 1:-1], shares)
        return np.asarray(self.integral[at] + (shares - self.shares[at]) * self.levels[at])


def _ranked(values: FloatArray, hours: FloatArray) -> tuple[FloatArray, FloatArray, FloatArray]:
    """Columns x steps in rising order, the share of time of each, and their running sum from 0."""
    levels, hours = np.array(values.T, order="C"), hours[None]
    if (hours == hours[0, 0]).all():
        levels.sort()
    else:
        order = np.argsort(levels)
        levels, hours = np.take_along_axis(levels, order, 1), hours[0, order]
    ends = np.cumsum(np.insert(hours, 0, 0, axis=1), axis=1)
    shares = np.broadcast_to(ends / ends[:, -1:], (len(levels), len(values) + 1))
    return levels, np.broadcast_to(hours / ends[:, -1:], levels.shape), shares


def _positions(ordered: FloatArray, wanted: FloatArray) -> tuple[IntArray, IntArray]:
    """`searchsorted` row by row, as an index into such rows."""
    return np.arange(len(wanted))[:, None], np.array(list(map(np.searchsorted, ordered, wanted)))
