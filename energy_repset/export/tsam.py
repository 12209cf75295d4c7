"""tsam 4: a `ClusteringResult`, which holds no values but a recipe for them."""

from dataclasses import replace
from typing import Any

import numpy as np

from energy_repset.core.errors import ConfigError, listing, require, warn
from energy_repset.core.horizon import calendar_of
from energy_repset.core.result import RepSetResult
from energy_repset.core.slicer import HOUR
from energy_repset.export.counts import Order, refuse_gaps
from energy_repset.kernels.arrays import FloatArray
from energy_repset.own_periods.aggregation import CLUSTERING

_SAME = 1e-6  # as a share of a column's range


def to_tsam(result: RepSetResult) -> Any:
    """A `tsam.ClusteringResult`, for tools that take one.

    Its `apply` makes values from the data: those of real periods or means, rescaled or not. A
    warning says where no such recipe gives the result's own. A result of
    [`from_tsam`][energy_repset.from_tsam] gets its own recipe back.

    Args:
        result: Periods with equally many steps, each assigned to one representative: see
            [`rounded`][energy_repset.export.rounded]. The last may be partial, and windows count
            as their days.
    """
    tsam = require("tsam", "tsam")
    _refuse_uneven(result)
    context, order = result.context, Order.of(result, "tsam")
    n_slots, step = len(context.slot_names), calendar_of(result, "tsam").step
    is_real, durations = result.choice.mixture is None, np.bincount(result.layout.segment)
    segments = {}
    if order.steps.shape[1] < n_slots:
        lengths = durations[order.steps].tolist()
        assignments = (np.repeat(np.arange(len(each)), each).tolist() for each in lengths)
        segments["segment_durations"] = tuple(map(tuple, lengths))
        segments["segment_assignments"] = tuple(map(tuple, assignments))
    plain = tsam.ClusteringResult(
        period_duration=n_slots * step / HOUR,
        cluster_assignments=tuple(order.sequence.tolist()),
        n_timesteps_per_period=n_slots,
        cluster_centers=tuple(order.items.tolist()) if is_real else None,
        representation="medoid" if is_real else "mean",
        preserve_column_means=False,
        temporal_resolution=step / HOUR,
        time_index=context.index,
        **segments,
    )
    if result.chosen_on is None and (recipe := result.features.fitted.get(CLUSTERING)):
        own = replace(tsam.ClusteringResult.from_dict(recipe), time_index=context.index)
        if _structure(own) == _structure(plain):
            return own
    return _closest(result, [plain, replace(plain, preserve_column_means=True)])


def _refuse_uneven(result: RepSetResult) -> None:
    calendar, context = calendar_of(result, "tsam"), result.context
    refuse_gaps(result, "tsam")
    if result.choice.runs or calendar.days is not None:
        raise ConfigError("tsam cuts periods of one length, not runs, months or years. Use days.")
    uneven = np.diff(calendar.bounds) != len(context.slot_names)
    uneven[-1] &= calendar.whole[-1]
    if uneven.any():
        raise ConfigError(
            f"tsam counts rows, so it would cut the data elsewhere after the irregular "
            f"{context.noun}s {listing(context.items[uneven])}. Start the data on a whole "
            f'{context.noun}, on an even index without clock changes, as with tz="UTC".'
        )


def _structure(clustering: Any) -> list[tuple[int, Any]]:
    """For each period, the first of its cluster and its segments, however clusters are numbered."""
    labels, durations = clustering.cluster_assignments, clustering.segment_durations
    _, first, cluster = np.unique(labels, return_index=True, return_inverse=True)
    return [(first[c], durations and durations[c]) for c in cluster]


def _closest(result: RepSetResult, recipes: list[Any]) -> Any:
    """The first recipe with which tsam gives the result's values, or else the nearest."""
    data, ours = result.context.df_raw, result.reconstruct().to_numpy()
    ranges = np.where(result.context.spread > 0, np.ptp(data.to_numpy(), axis=0), np.inf)
    gaps: list[FloatArray] = []
    for recipe in recipes:
        theirs = recipe.apply(data).reconstructed[data.columns].to_numpy()
        gaps.append(np.abs(theirs - ours).max(axis=0) / ranges)
        if gaps[-1].max() < _SAME:
            return recipe
    best = int(np.argmin(np.sum(gaps, axis=1)))
    warn(
        "tsam holds the periods but not their values, which it makes in its own way. Those of "
        f"{listing(data.columns[gaps[best] >= _SAME])} will differ from this result's, by up to "
        f"{100 * gaps[best].max():.2g}% of their range. For these very values, use to_tables."
    )
    return recipes[best]
