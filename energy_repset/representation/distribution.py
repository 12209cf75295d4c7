"""Synthetic periods that keep the distribution of values."""

from collections.abc import Iterator
from typing import Literal

import numpy as np

from energy_repset.core.config import component
from energy_repset.core.errors import listing, warn
from energy_repset.core.result import RepSetResult
from energy_repset.kernels.arrays import FloatArray, IntArray, row_chunks
from energy_repset.kernels.durations import DurationCurves, block_means
from energy_repset.kernels.stretching import stretch
from energy_repset.representation.synthetic import ValueModel, kept_steps, step_weights

_LEEWAY = 8  # ranks; more gains nothing


@component
class DistributionRepresentationModel(ValueModel):
    """Lay block means of each duration curve on the representatives (Hoffmann et al. 2022).

    Per cluster and column, all values are sorted, averaged in one block for each step, and laid
    in the rank order of the cluster's mean profile. Unlike in the paper, blocks are cut by hours,
    so shares and steps may be unequal. Kept periods are not altered, so the totals are exact unless
    one stands for others too.

    Args:
        scope: `"cluster"` keeps each cluster's curve. `"series"` keeps only that of the whole
            series, but more closely; a step may then move up to 8 ranks where the curve gains.
        keep_extremes: Whether the lowest and highest step of each curve take its minimum and
            maximum. The others are scaled to keep the total; where they cannot, the total wins.
        order: `"mean"` ranks steps by the mean profile. `"own"` ranks them by the
            representative's own values, which keeps how the columns coincide in a real period.
    """

    scope: Literal["cluster", "series"] = "cluster"
    keep_extremes: bool = True
    order: Literal["mean", "own"] = "mean"

    def alter(self, result: RepSetResult) -> FloatArray:
        """The synthetic values."""
        context, values, weights = result.context, result.values.copy(), step_weights(result)
        low, high = context.extremes
        columns = np.flatnonzero(context.spread)
        means = np.round((_mean_profiles(result) - low) / np.where(high > low, high - low, 1), 10)
        keys = (means,) if self.order == "mean" else (means, result.values)
        for targets, sources, hours in self._groups(result, weights):
            ranked = targets[np.lexsort([key[targets] for key in keys], axis=0)]
            for chunk in row_chunks(len(columns), len(sources)):
                some = columns[chunk]
                steps, real = ranked[:, some], context.values[np.ix_(sources, some)]
                if self.scope == "series":
                    order = DurationCurves.of(real, hours).refine_order(weights[steps].T, _LEEWAY)
                    steps = np.take_along_axis(steps, order.T, 0)
                blocks = block_means(real, hours, weights[steps])
                if self.keep_extremes and len(blocks) > 2:
                    blocks = _pinned(blocks, weights[steps], real.min(axis=0), real.max(axis=0))
                values[steps, some] = blocks
        values = values.clip(low, high)
        shortfall = np.maximum(values.min(axis=0) - low, high - values.max(axis=0))
        lost = columns[(shortfall > 1e-9 * (high - low))[columns]]
        if self.keep_extremes and len(lost):
            warn(
                "DistributionRepresentationModel cannot keep both the total and the extremes of "
                f"{listing(context.columns[lost])}, and kept the total. Raise k, or keep the "
                "extreme periods with KeepExtreme."
            )
        return values

    def _groups(
        self, result: RepSetResult, weights: FloatArray
    ) -> Iterator[tuple[IntArray, IntArray, FloatArray]]:
        """For each curve, the steps to fill, the original steps behind it, and their hours."""
        context, owner, item = result.context, result.layout.owner, result.context.step_items
        free = np.flatnonzero(~kept_steps(result) & (weights > 0))
        cuts = 1 + np.flatnonzero(np.diff(owner[free]) * (self.scope == "cluster"))
        shares = result.choice.assignment.T.tocsr()
        for targets in np.split(free, cuts) if len(free) else ():
            share = shares[np.unique(owner[targets])].sum(axis=0)[item]
            sources = np.flatnonzero(share)
            yield targets, sources, share[sources] * context.step_hours[sources]


def _pinned(
    blocks: FloatArray, weights: FloatArray, low: FloatArray, high: FloatArray
) -> FloatArray:
    """Rising blocks x columns with `low` and `high` at the ends, wherever the total allows."""
    rest = (weights * blocks).sum(axis=0) - weights[0] * low - weights[-1] * high
    middle = stretch(blocks[1:-1], weights[1:-1], rest, low, high)
    missed = np.abs((weights[1:-1] * middle).sum(axis=0) - rest)
    keeps_total = missed <= 1e-9 * (high - low) * weights.sum(axis=0)
    return np.where(keeps_total, np.vstack([low, middle, high]), blocks)


def _mean_profiles(result: RepSetResult) -> FloatArray:
    """For each step, the mean of the original steps that it stands for; its own value if none."""
    links = result.step_map.multiply(result.context.step_hours[:, None]).T.tocsr()
    hours = links.sum(axis=1)[:, None]
    means: FloatArray = np.divide(
        links @ result.context.values, hours, out=result.values.copy(), where=hours > 0
    )
    return means
