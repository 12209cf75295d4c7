"""PyPSA 1.4: from a network to its series, to a reduced network, and back."""

from collections.abc import Iterable
from contextlib import nullcontext
from itertools import product
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd

from energy_repset.core.errors import ConfigError, DataError, listing, require
from energy_repset.core.horizon import Horizon
from energy_repset.core.result import RepSetResult
from energy_repset.core.slices import SlicedResult, naming
from energy_repset.core.vocabulary import match_columns
from energy_repset.kernels.arrays import FloatArray
from energy_repset.networks.pathway import Pathway, snapshots_of
from energy_repset.networks.period import (
    naive_stamps,
    reduce_period,
    snapshot_weightings,
    timeline_of,
)
from energy_repset.networks.refusals import (
    refuse_changed_axes,
    refuse_other_snapshots,
    refuse_timed_units,
)
from energy_repset.networks.routes import Routes
from energy_repset.networks.solution import spread
from energy_repset.networks.tables import (
    COMMITTABLE,
    KINDS,
    Network,
    bare,
    dense,
    inputs,
    inputs_of_every_scenario,
    is_selected_on,
    rows_of,
    with_tables,
)

Selection = RepSetResult | SlicedResult


def pypsa_series(network: Network, tz: str | None = None) -> pd.DataFrame:
    """The inputs of a network that are given as series, to select periods on.

    Args:
        network: A network whose snapshots are regular time stamps.
        tz: The local time zone, if the snapshots are in UTC and days should follow its clock.

    Returns:
        Columns such as `loads.p_set.north` and `generators.p_max_pu.solar 1`. A carrier is added
        in brackets where the name lacks it, so that demand and supply can be told by name.
        Investment periods are an outer level of the rows, and scenarios one of the columns.
    """
    refuse_other_snapshots(network)
    tables = []
    for (kind, attribute), table in inputs_of_every_scenario(network).items():
        if not is_selected_on((kind, attribute)):
            continue
        component = network.c[kind]
        known = component.static.get("carrier", pd.Series(dtype=str)).fillna("")
        carriers = [known.get(column, "") for column in table]
        names = [
            f"{component.list_name}.{attribute}.{name}" + f" ({carrier})" * (carrier not in name)
            for name, carrier in zip(bare(table.columns), carriers, strict=True)
        ]
        columns = [table.columns.get_level_values(0), names] if network.has_scenarios else names
        tables.append(table.set_axis(columns, axis=1))
    if not tables:
        raise DataError("The network has no input that varies in time. Add its series first.")
    series = pd.concat(tables, axis=1).astype(float)
    time = {"level": "timestep"} if network.has_periods else {}
    return series if tz is None else series.tz_localize("UTC", **time).tz_convert(tz, **time)


def to_pypsa(
    network: Network,
    result: Selection,
    *,
    within_period: str | Iterable[str] = (),
    horizon: Horizon = None,
) -> Network:
    """A copy of a network on the representatives, whose `optimize()` gives the right answer.

    Every series is reduced, whether or not the result was chosen on it. The `objective` and
    `generators` weightings are occurrences x step hours, and `stores` is step hours. Start-up
    costs are weighted, and commitment and ramp limits pass from a representative to its repeat.

    Storage is linked through the original order of periods, and keeps its bounds and set points at
    every original step. It then weighs each snapshot by the hours that `result.step_map` sends to
    it, which differ from the above only for windows, months, clock changes and partial periods.

    Args:
        network: The full network. It is not changed.
        result: Periods chosen over the same snapshots. A zone counts them as UTC. For investment
            periods, a result with a slice for each, or one result for the dates that all share.
        within_period: Names or patterns of the stores and storage units that are not linked, but
            end each representative at the level at which they began it.
        horizon: `"year"`, `"data"` or a number of hours: what costs and limits refer to. Required
            if the network's `objective` weightings add up to several years in one period.
    """
    require("pypsa", "pypsa")
    from energy_repset.networks.reduced import adopt

    refuse_other_snapshots(network)
    labels, series = tuple(map(int, network.periods)), inputs(network)
    stores = pd.Index([name for kind in KINDS for name in network.c[kind.name].names], dtype=str)
    cycling = stores[match_columns(stores, within_period)]
    is_linked = not stores.isin(cycling).all()
    periods = []
    for label, own in _by_period(result, labels):
        rows = rows_of(network, label if labels else None)
        time = bare(network.snapshots[rows]).rename("snapshot")
        full = network.snapshot_weightings.iloc[rows].set_axis(time)
        tables = {key: table.iloc[rows] for key, table in series.items()}
        with naming(["period"], label) if labels else nullcontext():
            periods.append(reduce_period(full, tables, own, cycling, is_linked, horizon))

    pathway = Pathway(tuple(p.timeline for p in periods), labels, tuple(network.scenarios))
    weightings = pd.concat([period.weightings for period in periods]).set_axis(pathway.snapshots)
    tables = {
        key: pd.DataFrame(np.vstack([p.values[key] for p in periods]), weightings.index, t.columns)
        for key, t in series.items()
    }
    reduced = with_tables(network, weightings, tables)
    refuse_timed_units(reduced, pathway)
    _keep_power_in_bounds(reduced, network)
    _scale_per_row_inputs(reduced, pathway, np.concatenate([period.repeats for period in periods]))
    for kind in KINDS if len(cycling) else ():
        static = reduced.c[kind.name].static
        static.loc[bare(static.index).isin(cycling), kind.cyclic] = True
    return adopt(reduced, pathway)


def restore_pypsa(
    reduced: Network | str | PathLike[str], result: Selection | None = None
) -> Network:
    """Give its constraints back to a reduced network that was read from a file, and return it.

    PyPSA's files cannot hold them, so until then the network is infeasible.

    Args:
        reduced: The network, which is changed in place, or the path of its file.
        result: The result that `to_pypsa` was given. Only a file of release 0.1.0 needs it.
    """
    pypsa = require("pypsa", "pypsa")
    from energy_repset.networks.reduced import META, adopt, saved_pathway, unlock

    network: Network = pypsa.Network(reduced) if isinstance(reduced, str | PathLike) else reduced
    pathway = saved_pathway(network)
    if pathway is None and isinstance(result, RepSetResult) and META in network.meta:
        cycling, factor = (network.meta[META][key] for key in ("within_period", "factor"))
        stamps, routes = naive_stamps(result), Routes.of(result)
        pathway = Pathway((timeline_of(stamps, result, routes, pd.Index(cycling), factor),))
    if pathway is None:
        raise ConfigError(
            "This network does not hold the original order of time. Restore a file before you "
            "slice or cluster it, give the result for a file of release 0.1.0, or call to_pypsa."
        )
    _check_origin(network, pathway, result)
    unlock(network)
    return adopt(network, pathway)


def from_pypsa(reduced: Network, network: Network, result: Selection | None = None) -> Network:
    """A copy of the full network that holds the solution of the reduced one.

    It has the optimal capacities, dispatch and prices on every snapshot, and the level of linked
    storage through the year. Dispatch meets the reconstructed series; to run the plan on the true
    ones, call `optimize.fix_optimal_capacities()` and `optimize()` on it.

    Args:
        reduced: What `to_pypsa` returned, solved, or such a network read from a file.
        network: The full network.
        result: If given, it must be the result that `to_pypsa` was given.
    """
    require("pypsa", "pypsa")
    from energy_repset.networks.reduced import match_components, saved_pathway

    pathway = saved_pathway(reduced)
    if pathway is None or pathway.timelines[0].solved is None:
        raise ConfigError(
            "The reduced network has no solution to bring back. Call optimize() on what "
            "to_pypsa or restore_pypsa returned, and check that it ends as optimal."
        )
    _check_origin(reduced, pathway, result)
    if not pathway.original.equals(network.snapshots):
        raise DataError(
            "This network has other snapshots than the one that was reduced. Give that."
        )
    match_components(reduced, network)
    return spread(reduced, network, pathway)


def _by_period(result: Selection, periods: tuple[int, ...]) -> list[tuple[int, RepSetResult]]:
    """The result of each investment period, or else the one of the whole network."""
    if not isinstance(result, SlicedResult):
        return [(period, result) for period in periods or (0,)]
    if set(result) != set(periods):
        raise ConfigError(
            f"The result has the slices {listing(result)}, but the network's investment periods "
            f"are {listing(periods) or 'none'}. Select on the network itself."
        )
    return [(period, result[period]) for period in periods]


def _check_origin(reduced: Network, pathway: Pathway, result: Selection | None) -> None:
    refuse_changed_axes(reduced, pathway)
    if result is not None:
        steps = [snapshot_weightings(own).index for _, own in _by_period(result, pathway.periods)]
        if not reduced.snapshots.equals(snapshots_of(steps, pathway.periods)):
            raise ConfigError(
                "This network was not reduced to this result. Give the result that to_pypsa was "
                "given."
            )


def _keep_power_in_bounds(reduced: Network, full: Network) -> None:
    """Series are scaled one by one, so they may cross bounds that they kept in the full network.

    The model would then have no solution, or build nothing of that asset.
    """
    for name, attribute in product((*COMMITTABLE, "StorageUnit"), ("p_min_pu", "p_set")):
        if not (table := reduced.c[name].dynamic[attribute]).empty:
            given = dense(full.c[name], attribute, table.columns)
            was, now = (_in_bounds(n.c[name], attribute, table.columns) for n in (full, reduced))
            kept = np.isclose(given, was).all(axis=0)
            table.loc[:, kept] = now[:, kept]


def _in_bounds(component: Any, attribute: str, names: pd.Index) -> FloatArray:
    """A floor or a set point of power, cut to what each asset can do."""
    values, least, most, size = (
        dense(component, key, names) for key in (attribute, "p_min_pu", "p_max_pu", "p_nom")
    )
    size = np.nan_to_num(size) if attribute == "p_set" else np.ones_like(size)
    return np.asarray(np.clip(values, least * size, most * size))


def _scale_per_row_inputs(reduced: Network, pathway: Pathway, repeats: FloatArray) -> None:
    """Scale what PyPSA takes per snapshot, whatever its weight or length."""
    routes = [timeline.routes for timeline in pathway.timelines]
    steps = np.concatenate([each.step_hours / np.median(each.hours) for each in routes])
    factors = dict.fromkeys(["start_up_cost", "shut_down_cost"], repeats)
    since_previous = (steps + steps[pathway.previous]) / 2
    factors |= dict.fromkeys(["ramp_limit_up", "ramp_limit_down"], since_previous)
    for component in [reduced.c[name] for name in COMMITTABLE]:
        names = component.static.index
        for attribute, factor in factors.items():
            values = dense(component, attribute, names)
            is_series = names.isin(component.dynamic[attribute].columns)
            used = is_series | np.nan_to_num(values).any(axis=0)
            if used.any() and not np.allclose(factor, 1):
                scaled = values[:, used] * factor[:, None]
                component.dynamic[attribute] = pd.DataFrame(scaled, reduced.snapshots, names[used])
