"""The weightings and series of one investment period, or of a whole network, on representatives."""

from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pandas as pd

from energy_repset.core.context import ProblemContext
from energy_repset.core.errors import ConfigError, DataError, listing
from energy_repset.core.horizon import Horizon, calendar_of, horizon_factor
from energy_repset.core.result import RepSetResult
from energy_repset.kernels.arrays import FloatArray, IntArray
from energy_repset.networks.refusals import refuse_own_weightings
from energy_repset.networks.routes import Routes
from energy_repset.networks.tables import CEILING, FLOOR, SET_POINTS, Tables, bare, is_selected_on
from energy_repset.networks.timeline import Timeline

_GRAIN = 2.0**-30  # multiples of this add up without rounding


class Period(NamedTuple):
    """A reduced period.

    Attributes:
        timeline: The original time behind its snapshots.
        weightings: PyPSA's three.
        values: The values of each table of series.
        repeats: How often each snapshot counts.
    """

    timeline: Timeline
    weightings: pd.DataFrame
    values: dict[tuple[str, str], FloatArray]
    repeats: FloatArray


def reduce_period(
    full: pd.DataFrame,
    series: Tables,
    result: RepSetResult,
    cycling: pd.Index,
    is_linked: bool,
    horizon: Horizon,
) -> Period:
    """Put a period on the representatives of a result.

    Args:
        full: Its weightings, by time stamp.
        series: Its inputs.
        result: Chosen over the same time.
        cycling: The stores and storage units that are not linked.
        is_linked: Whether there are others.
        horizon: As for `to_pypsa`.
    """
    rows = _rows(full.index, result)
    refuse_own_weightings(full.iloc[rows], result.context.step_hours)
    skips = len(rows) < len(full)
    routes = Routes.of(result, _with_stand_ins(full.index, series, result, rows) if skips else None)
    factor = horizon_factor(full["objective"].sum(), horizon)

    weightings = snapshot_weightings(result)
    if skips or is_linked:
        weightings["objective"] = weightings["generators"] = routes.visits.sum(axis=1)
    repeats = factor * weightings["objective"].to_numpy() / routes.step_hours
    for name in ("objective", "generators"):
        weightings[name] = _adding_up(weightings[name].to_numpy(), factor * full[name].sum())

    dated = {key: series[key].copy() for key in (FLOOR, CEILING, *SET_POINTS) if key in series}
    timeline = replace(timeline_of(full.index, result, routes, cycling, factor), dated=dated)
    weather = {key: table for key, table in series.items() if key not in dated}
    values = _reduce(weather, result, rows) | _loosest(dated, timeline)
    return Period(timeline, weightings, values, repeats)


def _adding_up(weights: FloatArray, total: float) -> FloatArray:
    """Weights scaled to a total. PyPSA takes overnight costs only if all periods have the same."""
    grains = np.round(np.cumsum(weights) / weights.sum() * round(total / _GRAIN))
    grains[grains == grains[-1]] = round(total / _GRAIN)
    return np.asarray(np.diff(grains, prepend=0) * _GRAIN)


def snapshot_weightings(result: RepSetResult) -> pd.DataFrame:
    """PyPSA's three weightings, on the time stamps of the representatives where they are unique."""
    layout = result.layout
    stamps = naive_stamps(result)[layout.rows[layout.starts]]
    index = stamps if stamps.is_unique else pd.Index(np.arange(len(stamps)))
    columns = {"objective": layout.weights, "stores": layout.hours, "generators": layout.weights}
    return pd.DataFrame(columns, index.rename("snapshot"))


def naive_stamps(result: RepSetResult) -> pd.DatetimeIndex:
    """The time stamps of a result's input as PyPSA has them: in UTC, if they have a zone."""
    index = calendar_of(result, "PyPSA").index
    return index if index.tz is None else index.tz_convert(None)


def _rows(snapshots: pd.Index, result: RepSetResult) -> IntArray:
    """The snapshot of each step of the result's input."""
    stamps = naive_stamps(result)
    rows: IntArray = snapshots.get_indexer(stamps)
    if (rows < 0).any() or (len(rows) < len(snapshots) and result.context.dropped.empty):
        raise DataError(
            f"The result has {len(stamps):,} steps from {stamps[0]}, but the network has "
            f"{len(snapshots):,} snapshots from {snapshots[0]}. "
            "Select on rep.export.pypsa_series(network)."
        )
    return rows


def timeline_of(
    original: pd.Index, result: RepSetResult, routes: Routes, cycling: pd.Index, factor: float
) -> Timeline:
    """The timeline of a result, with its routes as one if they keep the order of time."""
    routes = routes.joined() if routes.is_chronological else routes
    snapshots = snapshot_weightings(result).index
    return Timeline(original, snapshots, result.layout.owner, routes, cycling, factor)


def _with_stand_ins(
    stamps: pd.DatetimeIndex, tables: Tables, result: RepSetResult, rows: IntArray
) -> list[IntArray]:
    """The result's steps for each period of the network, skipped ones included.

    A skipped period takes those of the kept one that is most like it in the network's series.
    """
    calendar = calendar_of(result, "PyPSA")
    series = pd.concat([t for key, t in tables.items() if is_selected_on(key)], axis=1)
    stamps = stamps.tz_localize("UTC").tz_convert(tz) if (tz := calendar.index.tz) else stamps
    whole = ProblemContext(pd.DataFrame({"any": 0.0}, stamps), result.context.slicer or "day")
    edges = np.flatnonzero(np.diff(whole.step_items, prepend=-1, append=-1))
    values = (series / series.std().replace(0, 1)).to_numpy()
    first, lengths = calendar.bounds[:-1], np.diff(calendar.bounds)
    kept, periods = dict(zip(rows[first], first, strict=True)), []
    for start, end in pairwise(edges):
        if start in kept:
            periods.append(kept[start] + np.arange(end - start))
            continue
        steps = first[:, None] + np.arange(end - start) % lengths[:, None]
        distance = np.nansum((values[rows[steps]] - values[start:end]) ** 2, axis=(1, 2))
        periods.append(steps[np.lexsort((abs(rows[first] - start), distance))[0]])
    return periods


def _reduce(
    tables: Tables, result: RepSetResult, rows: IntArray
) -> dict[tuple[str, str], FloatArray]:
    """The representatives' values for each table."""
    if not tables:
        return {}
    _refuse_holes(tables, rows)
    values = np.hstack([table.to_numpy(float)[rows] for table in tables.values()])
    names = [f"{kind}.{key}.{name}" for (kind, key), table in tables.items() for name in table]
    frame = pd.DataFrame(values, result.context.index, names)
    reduced = _loads_first(result).apply(frame).values.copy()
    widths = [table.shape[1] for table in tables.values()]
    return dict(zip(tables, np.split(reduced, np.cumsum(widths)[:-1], axis=1), strict=True))


def _loads_first(result: RepSetResult) -> RepSetResult:
    """A result that lists loads, availability and the rest, each with its negative ones last.

    Series that are multiples of each other stay so, with the scaling of the first among them. That
    must be the one which was scaled for the plan, and not a limit that only follows it.
    """
    frame = result.context.df_raw
    names = [str(column) for column in frame]
    kinds = [[part not in name for name in names] for part in (".p_max_pu.", "loads.p_set.")]
    order = np.lexsort([frame.mean() < 0, *kinds])
    return result if result.choice.factors is None else result.apply(frame.iloc[:, order])


def _loosest(dated: Tables, timeline: Timeline) -> dict[tuple[str, str], FloatArray]:
    """What bounds and set points of the level ask on every date for which a snapshot stands."""
    routes, links, values = timeline.routes, timeline.routes.step_map.tocoo(), {}
    for key, table in dated.items():
        varies = table.nunique(dropna=False) > 1
        names = table.columns[varies & bare(table.columns).isin(timeline.cycling)]
        if len(names) and routes.step_hours.max() > routes.hours.max():
            raise ConfigError(
                f"The {key[1]} of {listing(bare(names))} varies in time, and within segments "
                "only linked storage has a level at every step. Leave it out of within_period."
            )
        values[key] = np.full((len(timeline.owner), table.shape[1]), np.nan)
        if key not in SET_POINTS:
            _refuse_holes({key: table}, np.arange(len(table)))
            looser, asked = np.fmin if key == FLOOR else np.fmax, table.to_numpy(float)
            looser.at(values[key], links.col, asked[links.row])
            values[key] = np.where(np.isnan(values[key]), looser.reduce(asked), values[key])
    return values


def _refuse_holes(tables: Tables, rows: IntArray) -> None:
    partial = [
        f"{kind}.{attribute}.{name}"
        for (kind, attribute), table in tables.items()
        for name in table.columns[~np.isfinite(table.to_numpy(float)[rows]).all(axis=0)]
    ]
    if partial:
        raise DataError(
            f"{listing(partial)} are set on some snapshots only, which representatives would "
            "drop or repeat. Fill them with finite values, or remove them."
        )
