"""Duration curves of weighted values, and exact distances between them.

With F the distribution function of a series and Q its inverse, everything here is read from the
integral I(u) of Q from 0 to u, which is piecewise linear. So a distance costs time in proportion
to the size of the sample, not of the series.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from energy_repset.kernels.arrays import FloatArray, IntArray

_ROUNDING = 1e-12  # of the variance: what is left when equal sums of squares are subtracted


def cumulate(values: FloatArray, hours: FloatArray) -> tuple[FloatArray, FloatArray]:
    """The values in rising order, and the `hours` spent up to each, both along the last axis.

    A value that the next repeats in every series is left out.
    """
    levels, own = _sorted(values, hours)
    below = own.cumsum(axis=-1).take(last := _last_of_equals(levels), axis=-1)
    levels = levels.take(last, axis=-1)
    return levels, np.broadcast_to(below, hours.shape[:-1] + levels.shape)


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
    return np.asarray(np.clip(means, levels[at][:, :-1], levels[at][:, 1:]).T)


@dataclass(frozen=True, eq=False)
class DurationCurves:
    """The distributions of C series of T steps, each to be compared with others.

    Attributes:
        means: (C, 1) Their means, from which `levels` are measured.
        variances: (C, 1) Their variances.
        levels: (C, T) Their values in rising order.
        shares: (C, T + 1) Zero, then the share of time up to the end of each step.
        integral: (C, T) I at the end of each step.
        is_even: Whether all steps are equally long.
    """

    means: FloatArray
    variances: FloatArray
    levels: FloatArray
    shares: FloatArray
    integral: FloatArray
    is_even: bool

    @classmethod
    def of(cls, values: FloatArray, hours: FloatArray) -> Self:
        """The curves of steps x columns, where each step lasts its `hours`."""
        levels, widths, shares = _ranked(values, hours)
        means = np.einsum("ij,ij->i", levels, widths)[:, None]
        levels -= means
        areas = levels * widths
        variances = np.einsum("ij,ij->i", areas, levels)[:, None]
        return cls(means, variances, levels, shares, areas.cumsum(1, out=areas), _is_even(hours))

    def __getitem__(self, series: slice) -> Self:
        arrays = self.means, self.variances, self.levels, self.shares, self.integral
        means, variances, levels, shares, integral = (own[series] for own in arrays)
        return type(self)(means, variances, levels, shares, integral, self.is_even)

    def wasserstein(self, levels: FloatArray, shares: FloatArray) -> FloatArray:
        """(C, B) The area between each curve and B others.

        Args:
            levels: (C, m) The values that the others take, in rising order.
            shares: (C, B, m - 1) The share of time up to each but the last.
        """
        levels = levels - self.means
        # Candidates that cover the whole input, as months do, share its levels.
        has_ends = np.array_equal(levels[:, [0, -1]], self.levels[:, [0, -1]])
        if has_ends and np.array_equal(levels, self._distinct[0]):
            gaps = shares - self._distinct[1][:, None, :-1]
            return np.asarray(np.abs(gaps, out=gaps) @ np.diff(levels)[:, :, None])[:, :, 0]
        at = self.shares[_positions(self.levels, levels)]
        under = levels * at - self._integrate(at)  # the integral of F up to each level
        # Between two levels the others are flat. Mostly F stays on one side of them.
        areas = shares * np.diff(levels)[:, None]
        areas -= np.diff(under)[:, None]
        np.abs(areas, out=areas)
        crossed = np.flatnonzero((at[:, None, :-1] < shares) & (shares < at[:, None, 1:]))
        (series, _, gap), share = np.unravel_index(crossed, shares.shape), shares.take(crossed)
        ends = series, np.array([gap, gap + 1])
        sides = (under[ends] - share * levels[ends]).sum(axis=0)
        areas.put(crossed, sides + 2 * self._integrate(share, series))
        tails = under[:, :1] + under[:, -1:] - levels[:, -1:]
        return np.asarray(areas.sum(axis=2) + tails).clip(0)

    def rmse(self, levels: FloatArray, shares: FloatArray) -> FloatArray:
        """(C, B) The root mean square gap to other curves, given as for `wasserstein`."""
        levels = levels[:, :, None] - self.means[:, None]
        own = levels[:, -1:] ** 2 - shares @ np.diff(levels**2, axis=1)
        squares = (own + 2 * (self._integrate(shares) @ np.diff(levels, axis=1)))[:, :, 0]
        squares += self.variances
        return np.asarray(np.sqrt(np.where(squares > _ROUNDING * self.variances, squares, 0)))

    def refine_order(self, hours: FloatArray, passes: int) -> IntArray:
        """Reorder C x blocks by exchanging neighbours wherever their means then fit better.

        Short blocks drift to where the curve is steep, by at most one place in each pass.
        """
        order: IntArray = np.tile(np.arange(hours.shape[1]), (len(hours), 1))
        widths = hours / hours.sum(axis=1, keepdims=True)
        for turn in range(passes):
            first, second = np.s_[:, turn % 2 : -1 : 2], np.s_[:, turn % 2 + 1 :: 2]
            laid = np.take_along_axis(widths, order, 1)
            a, b, start = laid[first], laid[second], (laid.cumsum(axis=1) - laid)[first]
            low, now, then, high = (self._integrate(start + way) for way in (0, a, b, a + b))
            # The squared error falls by as much as the blocks' own sum of squares rises.
            gain = ((then - low) ** 2 - (high - now) ** 2) / b
            gain += ((high - then) ** 2 - (now - low) ** 2) / a
            gains = gain > _ROUNDING * self.variances
            order[first][gains], order[second][gains] = order[second][gains], order[first][gains]
        return order

    @cached_property
    def _distinct(self) -> tuple[FloatArray, FloatArray]:
        """The levels and the shares of time up to each, as `cumulate` gives them."""
        last = _last_of_equals(self.levels)
        return self.levels.take(last, axis=1), self.shares[:, 1:].take(last, axis=1)

    def _integrate(self, shares: FloatArray, series: IntArray | None = None) -> FloatArray:
        """I at shares of the given series, or else of those along axis 0."""
        count, steps = self.levels.shape
        if series is None:
            series = np.arange(count).reshape(-1, *[1] * (shares.ndim - 1))
        if self.is_even:
            step = np.minimum((shares * steps).astype(np.intp), steps - 1)
            end = (step + 1) / steps
        else:  # one search serves all series, once each is shifted clear of the last
            shifted = self.shares[:, 1:-1] + 2 * np.arange(count)[:, None]
            step = shifted.ravel().searchsorted(shares + 2 * series) - series * (steps - 1)
            end = self.shares[series, step + 1]
        step += series * steps
        return np.asarray(self.integral.take(step) - (end - shares) * self.levels.take(step))


def _last_of_equals(levels: FloatArray) -> IntArray:
    """The steps after which any of these sorted series rises, and the last."""
    rises = np.atleast_2d(np.diff(levels) > 0).any(axis=0)
    return np.flatnonzero(np.append(rises, True))


def _is_even(hours: FloatArray) -> bool:
    return bool(hours.min() == hours.max())


def _sorted(values: FloatArray, hours: FloatArray) -> tuple[FloatArray, FloatArray]:
    """Each series in rising order, and the hours in that order: once for all if they are even."""
    levels = np.array(values, order="C")
    if _is_even(hours):
        levels.sort()
        return levels, np.expand_dims(hours, tuple(range(-values.ndim, -1)))
    order = np.argsort(levels)
    return np.take_along_axis(levels, order, -1), hours.take(order, axis=-1)


def _ranked(values: FloatArray, hours: FloatArray) -> tuple[FloatArray, FloatArray, FloatArray]:
    """Columns x steps in rising order, the share of time of each, and their running sum from 0."""
    levels, hours = _sorted(values.T, hours)
    ends = np.cumsum(np.insert(hours, 0, 0, axis=1), axis=1)
    shares = np.broadcast_to(ends / ends[:, -1:], (len(levels), len(values) + 1))
    return levels, np.broadcast_to(hours / ends[:, -1:], levels.shape), shares


def _positions(ordered: FloatArray, wanted: FloatArray) -> tuple[IntArray, IntArray]:
    """`searchsorted` row by row, as an index into such rows."""
    return np.arange(len(wanted))[:, None], np.array(
        list(map(np.searchsorted, ordered, wanted, strict=True))
    )
