"""What a run means to a modeller: the energy and limits that it missed, and the solved network."""

from typing import Any

import numpy as np
import pandas as pd

from energy_repset.core.config import as_tuple
from energy_repset.kernels.arrays import FloatArray, IntArray
from energy_repset.networks.operation import Run
from energy_repset.networks.roles import load_shedding
from energy_repset.networks.tables import Network, bare
from energy_repset.networks.trials import BALANCE, Trials, quietly

UNSERVED, SURPLUS = "unserved energy", "surplus energy"
_NOISE = 1e-6  # of the terms of a row, and of a tenth of a typical load


def misses(trials: Trials, run: Run) -> pd.DataFrame:
    """What was missed, where, on which day and by how much. Energy is in MWh."""
    weights, parts = trials.network.snapshot_weightings["generators"], []
    for name, lack in _lacks(trials, run).items():
        if name.endswith(BALANCE):
            energy = _table(lack, trials).mul(weights, axis=0)
            parts += [_by_day(energy, UNSERVED), _by_day(-energy, SURPLUS)]
        elif "snapshot" in lack.dims:
            parts.append(_by_day(_table(lack, trials).abs(), name))
        else:
            kind, _, limit = name.partition("-")
            parts.append(pd.DataFrame([[kind, limit, pd.NaT, float(abs(lack).sum())]]))
    parts.append(_by_day(_shed(trials, run).mul(weights, axis=0), UNSERVED))
    columns = ["what", "where", "day", "amount"]
    parts = [part.set_axis(columns, axis=1) for part in parts if len(part)]
    found = pd.concat(parts, ignore_index=True) if parts else pd.DataFrame(columns=columns)
    return found.astype({"amount": float})


def needs_slack(trials: Trials, run: Run) -> bool:
    """Whether a run misses any constraint by more than a solver's noise."""
    return bool(_lacks(trials, run))


def as_it_ran(trials: Trials, run: Run) -> Network:
    """The full network with a run as its solution. Slack is a generator of carrier "unserved"."""
    from linopy.constants import Result, Solution, Status

    network, model = trials.network, trials.model
    values = _by_label(run.values, model.variables.label_index.vlabels, model.variables)
    duals = _by_label(run.duals, model.constraints.label_index.clabels, model.constraints)
    lacks = [lack for name, lack in _lacks(trials, run).items() if name.endswith(BALANCE)]
    with quietly():
        solution = Solution(values, duals, run.cost)
        model.assign_result(Result(Status.from_termination_condition("optimal"), solution))
        network.optimize.assign_solution()
        network.optimize.assign_duals()
        network.optimize.post_processing()
        for lack in lacks:
            _add_slack(network, _table(lack, trials), trials.slack_price)
    return network


def _add_slack(network: Network, power: pd.DataFrame, price: float) -> None:
    sizes = power.abs().max().groupby(level=-1).max().loc[lambda size: size > 0]
    inputs = dict.fromkeys(["p_nom", "p_nom_opt"], sizes.to_numpy())
    inputs |= {"bus": list(sizes.index), "carrier": "unserved", "marginal_cost": price}
    network.add("Generator", "unserved " + sizes.index, **inputs)
    power = power.loc[:, bare(power.columns).isin(sizes.index)]
    power = power.rename(columns="unserved {}".format, level=power.columns.nlevels - 1)
    dispatch = network.c.generators.dynamic
    dispatch["p"] = pd.concat([dispatch["p"], power], axis=1)


def _lacks(trials: Trials, run: Run) -> dict[str, Any]:
    """For each constraint that was missed, by how much its left side fell short."""
    program, constraints = trials.program, trials.model.constraints
    values = run.values[: len(program.cost)]
    reached, size = program.matrix @ values, abs(program.matrix) @ abs(values)
    lack = np.clip(reached, *program.rows) - reached
    lack[abs(lack) <= _NOISE * (program.power / 10 + size)] = 0
    by_label = np.nan_to_num(_by_label(lack, constraints.label_index.clabels, constraints))
    found = {name: constraints[name].labels for name in constraints}
    found = {name: labels.copy(data=by_label[labels.values]) for name, labels in found.items()}
    return {name: lack for name, lack in found.items() if lack.any()}


def _shed(trials: Trials, run: Run) -> pd.DataFrame:
    """Snapshots x buses: the power from the network's own load shedding."""
    generators, model = trials.network.c.generators, trials.model
    if (static := generators.static.loc[load_shedding(generators)]).empty:
        return pd.DataFrame(index=trials.network.snapshots)
    labels = model.variables["Generator-p"].labels.sel(name=bare(static.index).unique())
    values = _by_label(run.values, model.variables.label_index.vlabels, model.variables)
    power = _table(labels.copy(data=values[labels.values]), trials)[static.index] * static["sign"]
    places = [*map(static.index.get_level_values, range(static.index.nlevels - 1)), static["bus"]]
    return power.where(power > _NOISE * trials.program.power / 10, 0).T.groupby(places).sum().T


def _by_label(values: FloatArray, labels: IntArray, blocks: Any) -> FloatArray:
    """Values by linopy's labels, with NaN for those that are masked and for the label -1."""
    found = np.full(max(block.range[1] for _, block in blocks.items()) + 1, np.nan)
    found[labels] = values[: len(labels)]
    return found


def _table(array: Any, trials: Trials) -> pd.DataFrame:
    """An array over snapshots, with a column for each entry of its other dimensions."""
    others = sorted(set(array.dims) - {"snapshot"}, key=lambda dim: (dim != "scenario", dim))
    values = array.transpose("snapshot", *others).values.reshape(array.sizes["snapshot"], -1)
    levels = [array.get_index(dim) for dim in others] or [pd.Index([""])]
    columns = pd.MultiIndex.from_product(levels) if len(levels) > 1 else levels[0]
    return pd.DataFrame(values, trials.network.snapshots, columns)


def _by_day(table: pd.DataFrame, what: str) -> pd.DataFrame:
    """The daily sums that are positive. `where` begins with the period and scenario, if any."""
    *periods, time = map(table.index.get_level_values, range(table.index.nlevels))
    daily = table.clip(lower=0).groupby([*periods, time.normalize()]).sum()
    day, place = np.nonzero(daily.to_numpy())
    where, days = daily.columns.to_flat_index()[place], daily.index[day]
    if periods:
        where = [(period, *as_tuple(at)) for (period, _), at in zip(days, where, strict=True)]
    return pd.DataFrame({0: what, 1: where, 2: bare(days), 3: daily.to_numpy()[day, place]})
