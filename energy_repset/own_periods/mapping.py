"""A result from a table or a rule that says which period stands for which."""

import re
from collections.abc import Callable, Hashable, Mapping, Sequence
from datetime import date
from typing import Any

import numpy as np
import pandas as pd

from energy_repset.core.choice import Choice
from energy_repset.core.context import ProblemContext, as_context
from energy_repset.core.errors import ConfigError, DataError, listing, suggest
from energy_repset.core.features import Features
from energy_repset.core.result import RepSetResult
from energy_repset.features.direct import DirectProfileFeatureEngineer
from energy_repset.kernels.arrays import IntArray
from energy_repset.kernels.centres import medoid
from energy_repset.representation.mean import MeanRepresentationModel
from energy_repset.search.grouping import Representative

Rule = Callable[[Any], Hashable]

_DATE = re.compile(r"\d{4}-\d\d-\d\d([ T]\d\d:\d\d.*)?")
_ROUNDING = 0.005  # how far from 1 the shares of a printed table may add up


def from_mapping(
    data: pd.DataFrame | ProblemContext,
    mapping: pd.Series | pd.DataFrame | Mapping[Any, Any] | Sequence[Any] | Rule,
    period: str | None = None,
    *,
    representative: Representative = "medoid",
) -> RepSetResult:
    """Make a result of periods that you have grouped or chosen yourself.

    Args:
        data: A frame on a regular time index, or a context.
        mapping: For each period, its representative or the name of its group: a series or dict by
            period, a list in time order, or a function of the period's label. Periods are named
            by their labels or by any time in them. Numbers are names of groups, never positions.
            Or a frame of shares, periods x representatives, whose rows add up to 1.
        period: The unit of a `TimeSlicer`; days if none is given.
        representative: `"medoid"` keeps the real values of the periods named, or of each group's
            most central one. `"mean"` takes the mean of what each stands for.
    """
    if representative not in (options := ("medoid", "mean")):
        raise ConfigError(f"{representative=} is unknown. {suggest(representative, options)}")
    if period and isinstance(data, ProblemContext):
        raise ConfigError("A context has its period already. Set it there.")
    context = ProblemContext(data, period) if period else as_context(data)
    context.need_calendar("from_mapping")
    features, table = DirectProfileFeatureEngineer().extract(context), _by_period(context, mapping)
    if isinstance(table, pd.DataFrame):
        choice = _from_shares(context, table)
    else:
        choice = _from_labels(context, features, table)
    if representative == "mean":
        choice = MeanRepresentationModel().represent(context, features, choice)
    return RepSetResult.build(context, features, choice)


def medoids(context: ProblemContext, features: Features, groups: IntArray) -> IntArray:
    """The most central period of each group from 0 up; a regular one if the group has any."""
    found = []
    for members in pd.Series(groups).groupby(groups).indices.values():
        regular = members[context.regular[members]]
        candidates = regular if len(regular) else members
        found.append(medoid(features.values, members, candidates, context.relative_mass))
    return np.array(found)


def _by_period(context: ProblemContext, mapping: Any) -> pd.Series | pd.DataFrame:
    """The mapping with one row for each period, in time order."""
    if callable(mapping):
        mapping = [mapping(item) for item in context.items]
    table = mapping if isinstance(mapping, pd.DataFrame) else pd.Series(mapping)
    noun, n = context.noun, len(context)
    if table.index.dtype.kind in "iu":
        if len(table) != n or not (table.index.is_monotonic_increasing and table.index.is_unique):
            raise DataError(
                f"The mapping has {len(table):,} numbered rows, and the data has {n:,} {noun}s. "
                f"Give one for each {noun}, in time order, or index the mapping by date."
            )
        return table
    positions = _locate(context, table.index)
    counts = np.bincount(positions[positions >= 0], minlength=n)
    for fault, wrong in [("no entry", counts == 0), ("more than one entry", counts > 1)]:
        if wrong.any():
            raise DataError(
                f"The mapping has {fault} for {listing(context.items[wrong])}. "
                f"Give one for each {noun}, or pass the period= for which it was made."
            )
    return table.iloc[np.argsort(positions)[-n:]]  # those outside the data come first


def _from_labels(context: ProblemContext, features: Features, labels: pd.Series) -> Choice:
    groups, names = pd.factorize(labels)
    if (groups < 0).any():
        raise DataError(f"The mapping is empty for {listing(context.items[groups < 0])}. Fill it.")
    if not any(_is_time(name, context) for name in names) and (_locate(context, names) < 0).all():
        return Choice(medoids(context, features, groups), groups)
    items, groups = np.unique(_representatives(context, names)[groups], return_inverse=True)
    return Choice(items, groups)


def _from_shares(context: ProblemContext, table: pd.DataFrame) -> Choice:
    items = _representatives(context, table.columns)
    if (twice := pd.Index(items).duplicated()).any():
        names = listing(context.items[items[twice]])
        raise DataError(f"The shares name {names} twice. Merge them.")
    shares = table.fillna(0).apply(pd.to_numeric, errors="coerce").to_numpy(dtype=float)
    sums = shares.sum(axis=1)
    if (wrong := (shares < 0).any(axis=1) | ~(np.abs(sums - 1) <= _ROUNDING)).any():
        raise DataError(
            f"The shares of {listing(context.items[wrong])} are not numbers from 0 to 1 that add "
            "up to 1. Divide each row by its sum."
        )
    return Choice(items, shares / sums[:, None])


def _representatives(context: ProblemContext, names: pd.Index) -> IntArray:
    if ((items := _locate(context, names)) < 0).any():
        raise DataError(
            f"The representatives {listing(names[items < 0])} are none of the {context.noun}s from "
            f"{context.items[0]} to {context.items[-1]}. Name each by a date within the data."
        )
    return items


def _is_time(name: object, context: ProblemContext) -> bool:
    """Whether a name means one period. A month among days is the name of a group."""
    if isinstance(name, pd.Period):
        return bool(name.freq == getattr(context.items, "freq", None))
    return isinstance(name, date) or (isinstance(name, str) and bool(_DATE.fullmatch(name)))


def _locate(context: ProblemContext, names: pd.Index) -> IntArray:
    """The position of the period that each name means; -1 if it means none."""
    labels = {str(item): position for position, item in enumerate(context.items)}
    calendar, slicer = context.need_calendar(), context.slicer
    assert slicer is not None
    clock = slicer.clock(calendar.index[calendar.bounds[:-1]])
    starts, ends = slicer.bounds(clock, int(slicer.clock(pd.DatetimeIndex([context.origin]))[0]))

    def position(name: Any) -> int:
        if isinstance(name, str | pd.Period | date) and str(name) in labels:
            return labels[str(name)]
        if isinstance(name, pd.Period) or not _is_time(name, context):
            return -1
        stamp = pd.to_datetime([name], errors="coerce")
        if stamp.tz is None:
            stamp = stamp.tz_localize(calendar.index.tz, [True], "shift_forward")
        stamp = stamp.tz_convert(calendar.index.tz) if stamp.tz else stamp
        tick = slicer.clock(calendar.index[:1].append(stamp))[1]
        found = int(np.searchsorted(starts, tick, "right")) - 1
        return found if found >= 0 and tick < ends[found] else -1

    return np.array([position(name) for name in names], dtype=np.intp)
