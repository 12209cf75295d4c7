"""A result from an aggregation by tsam 4."""

from dataclasses import replace
from datetime import timezone
from typing import Any

import numpy as np
import pandas as pd

from energy_repset.core.choice import Choice, one_hot
from energy_repset.core.context import ProblemContext
from energy_repset.core.errors import ConfigError, DataError, listing
from energy_repset.core.features import Features
from energy_repset.core.result import RepSetResult
from energy_repset.core.series import regularise
from energy_repset.core.slicer import DAY, HOUR, TimeSlicer, ticks
from energy_repset.features.direct import DirectProfileFeatureEngineer
from energy_repset.own_periods.mapping import medoids
from energy_repset.representation.mean import MeanRepresentationModel

CLUSTERING = "tsam clustering"
"""The key in `Features.fitted` of tsam's own account of how it made the values."""


def from_tsam(aggregation: Any, df: pd.DataFrame | None = None) -> RepSetResult:
    """Make a result of tsam's periods, with its values and segments.

    Periods are cut as tsam cut them: by rows from the first, whatever the clock says.

    Args:
        aggregation: What `tsam.aggregate` returned. Or a `tsam.ClusteringResult`, which is then
            applied to `df`.
        df: The data that it aggregated, on a time index; by default its own copy. Further columns
            take the values of tsam's centres, or the clusters' means where it has none.
    """
    if hasattr(aggregation, "cluster_centers") and df is not None:
        aggregation = aggregation.apply(df)
    if not hasattr(aggregation, "cluster_representatives"):
        raise ConfigError(
            "from_tsam needs what tsam.aggregate returns, or its clustering and a frame, "
            f"not a lone {type(aggregation).__name__}."
        )
    clustering, original = aggregation.clustering, aggregation.original
    context = _cut_by_rows(original if df is None else df, clustering.n_timesteps_per_period)
    shared = _shared_columns(context, original)
    features = DirectProfileFeatureEngineer(scale="range").extract(context)
    choice = _choice(context, features, clustering)
    recipe = replace(clustering, time_index=None).to_dict()
    features = replace(features, fitted={**features.fitted, CLUSTERING: recipe})
    result = RepSetResult.build(context, features, choice)

    theirs = aggregation.cluster_representatives[shared].sort_index().to_numpy(dtype=float)
    in_time = theirs.reshape(choice.k, -1, len(shared))[np.argsort(choice.items)]
    values = result.values.copy()
    values[:, context.columns.get_indexer(shared)] = in_time.reshape(-1, len(shared))
    return replace(result, values=values, remarks=("The periods and their values are tsam's.",))


def _cut_by_rows(df: pd.DataFrame, rows: int) -> ProblemContext:
    """A context in which each period has that many rows, but perhaps the last."""
    series = regularise(df, None)
    hours, rest = divmod(length := rows * series.step, HOUR)
    if rest:
        raise ConfigError(f"tsam's periods last {length / HOUR:g} h. Aggregate by whole hours.")
    wall, utc = (ticks(series.index, wall=on_wall) for on_wall in (True, False))
    if clock_changes := bool(np.ptp(wall - utc)) and hours > 1:
        df = df.tz_convert(timezone(series.index[0].utcoffset()))
    off_the_calendar = wall[0] % DAY % (hours * HOUR) >= series.step
    context = ProblemContext(df, TimeSlicer(f"{hours}h", from_first_step=bool(off_the_calendar)))
    if not np.array_equal(context.axis.bounds[:-1], np.arange(0, len(context.values), rows)):
        raise DataError(
            f"tsam counted periods of {rows} rows across a jump in the time stamps, such as an "
            "absent 29 February. Give df an even index, as from pd.date_range."
        )
    if clock_changes:
        context.notes += (f"tsam ignores clock changes, so times are in {context.index.tz}.",)
    return context


def _shared_columns(context: ProblemContext, original: pd.DataFrame) -> pd.Index:
    """The columns that tsam had, which must be the same here."""
    shared, remedy = context.columns[context.columns.isin(original.columns)], "Pass that frame."
    if len(original) != len(context.values) or shared.empty:
        raise DataError(
            f"tsam aggregated {len(original):,} rows of {listing(original.columns)}, but df has "
            f"{len(context.values):,} of {listing(context.columns)}. {remedy}"
        )
    if other := [n for n in shared if not np.allclose(context.df_raw[n], original[n], atol=0)]:
        raise DataError(
            f"The values of {listing(other)}, in time order, are not those that tsam aggregated. "
            f"{remedy} For other data, use result.apply."
        )
    return shared


def _choice(context: ProblemContext, features: Features, clustering: Any) -> Choice:
    """The clusters in tsam's order, with their segments in time order."""
    groups = np.unique(clustering.cluster_assignments, return_inverse=True)[1]
    centres = np.array(clustering.cluster_centers or (), dtype=np.intp)
    if len(centres) != groups.max() + 1:
        choice = Choice(medoids(context, features, groups), groups)
        choice = MeanRepresentationModel().represent(context, features, choice)
    elif len(set(centres)) < len(centres):  # as an extreme that is also a centre: labels differ
        mixture = one_hot(centres, len(context))
        choice = Choice(medoids(context, features, groups), groups, mixture=mixture)
    else:
        choice = Choice(centres, groups)
    if clustering.segment_assignments is None:
        return choice
    segments = np.array(clustering.segment_assignments)[np.argsort(choice.items)]
    return replace(choice, breaks=(np.diff(segments, prepend=-1) != 0).ravel())
