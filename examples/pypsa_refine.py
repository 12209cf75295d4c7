"""Refine twelve days against a three-node PyPSA network, and compare their regret with tsam's.

Regret is what a plan made on the representative days costs over the whole year, above the cost of
the plan made on the whole year. The regions are synthetic: each is the bundled island with its
weather some days later. The costs are illustrative. This needs PyPSA and tsam.
"""

import logging

import numpy as np
import pandas as pd
import pypsa
import tsam

import energy_repset as rep

K, STEP_HOURS = 12, 4
REGIONS = pd.DataFrame(
    {"load": [1.0, 2.0, 1.5], "wind": [1.0, 0.7, 0.5], "solar": [0.9, 1.0, 1.1], "lag": [0, 1, 3]},
    index=["north", "middle", "south"],
)


def build_network():
    island = rep.datasets.load_example().resample(f"{STEP_HOURS}h").mean()
    network = pypsa.Network()
    network.set_snapshots(island.index, default_snapshot_weightings=STEP_HOURS)
    network.add("Bus", REGIONS.index)

    def add(kind, name, **attributes):
        network.add(kind, REGIONS.index, suffix=f" {name}", bus=REGIONS.index, **attributes)

    def regional(column, lags):
        shifted = [np.roll(island[column], lag * 24 // STEP_HOURS) for lag in lags]
        return pd.DataFrame(np.transpose(shifted), island.index, REGIONS.index) * REGIONS[column]

    add("Load", "load", p_set=regional("load", [0, 0, 0]) / island["load"].mean())
    for name, cost in {"wind": 110_000, "solar": 45_000}.items():
        weather = regional(name, REGIONS["lag"]).round(4)
        add("Generator", name, p_max_pu=weather, p_nom_extendable=True, capital_cost=cost)
    add("Generator", "gas", p_nom_extendable=True, capital_cost=60_000, marginal_cost=250)
    add("Generator", "shedding", p_nom=10, marginal_cost=5_000)
    battery = {"max_hours": 4, "efficiency_dispatch": 0.9, "cyclic_state_of_charge": True}
    add("StorageUnit", "battery", p_nom_extendable=True, capital_cost=70_000, **battery)
    network.add(
        "Link",
        ["north-middle", "middle-south"],
        bus0=REGIONS.index[:-1],
        bus1=REGIONS.index[1:],
        p_min_pu=-1,
        p_nom_extendable=True,
        capital_cost=30_000,
    )
    return network


def solve(network):
    status, condition = network.optimize(
        include_objective_constant=False, log_to_console=False, progress=False
    )
    if status != "ok":
        raise RuntimeError(f"PyPSA ended as {condition}.")
    return network


def plan_and_operate(network, result, seen=None):
    """Size everything on the representatives, then run those sizes through the true year."""
    reduced = solve(rep.export.to_pypsa(network if seen is None else seen, result))
    year = rep.export.from_pypsa(reduced, network, result)
    investment = reduced.statistics.capex().sum()
    year.optimize.fix_optimal_capacities()
    solve(year)

    generators, batteries = year.generators, year.storage_units
    sizes = generators["p_nom"].add_prefix("generators.p_max_pu.").to_dict()
    sizes["battery_power"] = batteries["p_nom"].sum()
    sizes["battery_energy"] = batteries["p_nom"] @ batteries["max_hours"]
    return {
        "cost": investment + year.objective,
        "step_costs": STEP_HOURS * year.generators_t.p @ generators["marginal_cost"],
        "prices": year.buses_t.marginal_price,
        "capacities": sizes,
    }


def tsam_days(network, net_load_extremes):
    """K days from tsam, extremes included: as a result, and a network with their values."""
    series = rep.export.pypsa_series(network)
    data, extremes = series.copy(), None
    if net_load_extremes:
        load, supply = series.filter(like="loads.").sum(axis=1), series.filter(like="generators.")
        data["net"] = load / load.mean() - 0.8 * (supply / supply.mean()).mean(axis=1)
        extremes = tsam.ExtremeConfig(method="append", max_value=["net"], max_period=["net"])
    tries = (tsam.aggregate(data, k, extremes=extremes) for k in range(K, 0, -1))
    found = next(each for each in tries if each.n_clusters <= K)

    labels = np.asarray(found.cluster_assignments)
    values = found.cluster_representatives[list(series)].to_numpy()
    days = values.reshape(found.n_clusters, -1, series.shape[1])[labels]
    typical = pd.DataFrame(np.concatenate(days), series.index, series.columns)
    context = rep.ProblemContext(typical)
    features = rep.DirectProfileFeatureEngineer().extract(context)
    choice = rep.Choice(np.unique(labels, return_index=True)[1], labels)
    seen = network.copy()
    seen.loads_t.p_set.loc[:] = typical.filter(like="loads.").to_numpy()
    seen.generators_t.p_max_pu.loc[:] = typical.filter(like="generators.").to_numpy()
    return rep.RepSetResult.build(context, features, choice), seen


def main():
    logging.disable(logging.WARNING)
    pypsa.options.api.legacy_string_dtype = False
    network = build_network()
    series = rep.export.pypsa_series(network)

    costs = {}
    for name, extremes in {"tsam": False, "tsam, net-load extremes": True}.items():
        costs[name] = plan_and_operate(network, *tsam_days(network, extremes))["cost"]
    refined = rep.refine(series, K, lambda result: plan_and_operate(network, result))
    costs["rep.select"] = refined.diagnostics["rounds"][0]["cost"]
    costs["rep.refine"] = refined.scores["cost"]

    optimum = solve(network).objective
    print(f"Regret of {K} days")
    for name, cost in costs.items():
        print(f"{name:<24}{cost / optimum - 1:7.2%}")


if __name__ == "__main__":
    main()
