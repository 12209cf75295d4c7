"""The tables of a PyPSA network that vary in time, and copies of a network with other tables."""

import copy
import re
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from energy_repset.kernels.arrays import BoolArray, FloatArray

Network = Any  # pypsa.Network, which is imported on first use
Tables = dict[tuple[str, str], pd.DataFrame]  # by component and attribute

ALL = slice(None)
COMMITTABLE = ("Generator", "Link", "Process")
_UNDECLARED_OUTPUT = re.compile(r"loss|[pq]\d+|mu_.*|.*_opt|.*_piecewise")


class Kind(NamedTuple):
    """PyPSA's names for a component that stores energy, and for its attributes."""

    name: str
    level: str
    size: str
    cyclic: str


KINDS = (
    Kind("Store", "e", "e_nom", "e_cyclic"),
    Kind("StorageUnit", "state_of_charge", "p_nom", "cyclic_state_of_charge"),
)
FLOOR, CEILING = ("Store", "e_min_pu"), ("Store", "e_max_pu")
SET_POINTS = tuple((kind.name, f"{kind.level}_set") for kind in KINDS)


def inputs(network: Network) -> Tables:
    """Each table of input series, without the columns that are not set at all."""
    tables = {}
    for key, table, is_output in _filled(network):
        if not is_output and (used := ~pd.isna(table.to_numpy()).all(axis=0)).any():
            tables[key] = table if used.all() else table.loc[:, used]
    return tables


def inputs_of_every_scenario(network: Network) -> Tables:
    """The inputs, where a series of one scenario is one in all, be it constant in some."""
    tables = inputs(network)
    for (kind, attribute), table in tables.items() if network.has_scenarios else ():
        component = network.c[kind]
        if attribute in component.static:
            names = where_any(component.static.index, component.static.index.isin(table.columns))
            values = dense(component, attribute, names)
            tables[kind, attribute] = pd.DataFrame(values, table.index, names)
    return tables


def is_selected_on(key: tuple[str, str]) -> bool:
    """Reactive power has no say in a plan, and set points of a level keep their own dates."""
    return key[1] != "q_set" and key not in SET_POINTS


def outputs(network: Network) -> Tables:
    """Each table of series that a solution or a power flow has filled."""
    return {key: table for key, table, is_output in _filled(network) if is_output}


def _filled(network: Network) -> Iterator[tuple[tuple[str, str], pd.DataFrame, bool]]:
    variables = () if network._model is None else network._model.variables
    for component in network.components:
        for attribute, table in component.dynamic.items():
            if not table.empty:
                status = component.defaults["status"].get(attribute)
                if isinstance(status, str):
                    is_output = status.startswith("Output")
                else:
                    solved_for = f"{component.name}-{attribute}" in variables
                    is_output = solved_for or bool(_UNDECLARED_OUTPUT.fullmatch(attribute))
                yield (component.name, attribute), table, is_output


def dense(component: Any, attribute: str, names: pd.Index, rows: slice = ALL) -> FloatArray:
    """(snapshots, names) An attribute, whether it is static or a series."""
    static = component.static[attribute].to_numpy(float)[component.static.index.get_indexer(names)]
    values = np.tile(static, (len(range(len(component.snapshots))[rows]), 1))
    if (table := component.dynamic.get(attribute)) is not None and not table.empty:
        columns = table.columns.get_indexer(names)
        values[:, columns >= 0] = table.iloc[rows].to_numpy(float)[:, columns[columns >= 0]]
    return np.asarray(values)


def active(component: Any) -> pd.Index:
    """The names of the assets that take part in the model, by scenario if there are any."""
    return where_any(component.static.index, component.static["active"].to_numpy(bool))


def where_any(names: pd.Index, holds: BoolArray) -> pd.Index:
    """The names for which something holds, in every scenario if it holds in any."""
    if names.nlevels == 1:
        return names[holds]
    levels = [names.unique("scenario"), names[holds].unique("name")]
    return pd.MultiIndex.from_product(levels)


def rows_of(network: Network, period: int | None) -> slice:
    """The snapshots of an investment period, or all of them."""
    if period is None:
        return slice(0, None)
    rows: slice = network.snapshots.get_level_values(0).slice_indexer(period, period)
    return rows


def bare(names: pd.Index) -> pd.Index:
    """Names without their scenario."""
    return names.get_level_values(-1)


def with_tables(
    network: Network, weightings: pd.DataFrame, tables: Mapping[tuple[str, str], pd.DataFrame]
) -> Network:
    """An unsolved copy of a network on the snapshots of `weightings`, with only these series."""
    # What is entered here is not copied. PyPSA could not copy a model that holds a solver.
    instead: dict[int, Any] = {id(network.snapshot_weightings): weightings.copy()}
    instead |= {id(network._model): None, id(network._optimize_window): None}
    instead[id(network.optimize)] = None
    instead |= {id(component.dynamic): type(component.dynamic)() for component in _all(network)}
    fresh = copy.deepcopy(network, instead)
    fresh._objective, fresh.optimize = None, type(network.optimize)(fresh)
    nobody = network.c.buses.static.index[:0]
    empty = pd.DataFrame(index=weightings.index, columns=nobody, dtype=float)
    for component in _all(network):
        dynamic = fresh.c[component.name].dynamic
        for attribute in component.dynamic:
            dynamic[attribute] = empty.copy(deep=False)
    for (name, attribute), table in tables.items():
        fresh.c[name].dynamic[attribute] = table
    return fresh


def _all(network: Network) -> list[Any]:
    """The components, including those that have no assets."""
    return [network.c[name] for name in network.all_components]
