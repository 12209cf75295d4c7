"""Selecting from a network and validating on it, against networks that are solved in full."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import energy_repset as rep
from energy_repset.cli import main
from energy_repset.networks.outcome import misses, needs_slack
from energy_repset.networks.trials import Trials
from energy_repset.studies.models import NetworkModel

pypsa = pytest.importorskip("pypsa")


def grid(seed=0, days=30, shedding=False):
    """Two buses with heat, a battery and a cap on gas, under names that say nothing."""
    rng = np.random.default_rng(seed)
    data = (
        rep.datasets.load_example().resample("6h").mean().iloc[4 * rng.integers(300) :][: 4 * days]
    )
    n, share = pypsa.Network(), days / 365
    n.set_snapshots(data.index, default_snapshot_weightings=6)
    n.add("Bus", ["a", "b", "c"])
    n.add("Carrier", "x", co2_emissions=1)
    n.add("Load", "wind", bus="a", p_set=data["load"] / data["load"].mean())
    n.add("Load", "l2", bus="c", p_set=data["load"].shift(2).bfill() / data["load"].max())
    n.add("Load", "l3", bus="b", p_set=0.2)

    def build(kind, name, cost, **more):
        n.add(
            kind,
            name,
            p_nom_extendable=True,
            capital_cost=share * cost * rng.uniform(0.7, 1.3),
            **more,
        )

    build("Generator", "load", 110e3, bus="a", p_max_pu=data["wind"])
    build("Generator", "g2", 45e3, bus="b", p_max_pu=data["solar"])
    build("Generator", "g3", 60e3, bus="a", marginal_cost=90, carrier="x")
    build(
        "StorageUnit",
        "s",
        60e3,
        bus="b",
        max_hours=8,
        efficiency_store=0.9,
        cyclic_state_of_charge=True,
    )
    build("Link", "k1", 20e3, bus0="a", bus1="b", p_min_pu=-1)
    build("Link", "k2", 90e3, bus0="a", bus1="c", efficiency=2 + data["solar"])
    n.add("GlobalConstraint", "cap", sense="<=", constant=24 * days * rng.uniform(0.1, 0.4))
    if shedding:
        n.add("Generator", ["g4", "g5"], bus=["a", "c"], p_nom=100, marginal_cost=5000)
    return n


def ward(network, k=3):
    return rep.select(network, k, method="ward")


@pytest.mark.parametrize("slack_price", [1e7, 1e9])
def test_the_reduced_plan_is_optimal_at_any_price_of_slack(slack_price):
    network = grid(days=120, shedding=True)
    network.add("Store", "tank", bus="c", e_nom_extendable=True, e_cyclic=True, capital_cost=30)
    result = ward(network, 6)
    reduced = rep.export.to_pypsa(network, result)
    reduced.optimize(log_to_console=False)
    cost, _ = Trials(network, slack_price=slack_price).plan(result)
    assert cost == pytest.approx(reduced.objective, rel=1e-4)


def test_one_rule_on_the_level_serves_the_full_and_the_reduced_network():
    def keep_a_reserve(n, snapshots):
        n.model.add_constraints(n.optimize.level("StorageUnit") >= 2, name="reserve")

    network = grid(days=8)
    check = rep.validate(ward(network), network, 0.5, extra_functionality=keep_a_reserve)
    assert check.network.storage_units_t.state_of_charge["s"].min() == pytest.approx(2)


@pytest.mark.parametrize(("load", "short", "is_missed"), [(1e4, 1e-9, False), (1e-4, 1e-3, True)])
def test_what_counts_as_missed_does_not_depend_on_units(load, short, is_missed):
    network = pypsa.Network(snapshots=pd.date_range("2030-01-01", periods=2, freq="h"))
    network.add("Bus", ["a", "b"])
    network.add("Load", ["a", "b"], bus=["a", "b"], p_set=[load, short * load])
    network.add("Generator", ["a", "b"], bus=["a", "b"], p_nom_extendable=True, capital_cost=1)
    trials = Trials(network, solver_options={"primal_feasibility_tolerance": 1e-10})
    run = trials.run(np.array([load, 0]))
    assert needs_slack(trials, run) == is_missed
    assert misses(trials, run)["amount"].sum() == pytest.approx(2 * short * load * is_missed)


def test_roles_come_from_components_and_buses():
    roles = rep.select(grid(), 4, runs=0).roles
    assert roles.demand == ("loads.p_set.wind", "loads.p_set.l2")
    assert roles.supply == ("generators.p_max_pu.load", "generators.p_max_pu.g2")
    assert roles.efficiencies == (("loads.p_set.l2", "links.efficiency.k2"),)
    assert dict(roles.regions)["loads.p_set.l2"] == ("generators.p_max_pu.load",)
    assert roles.flat_demand == 0.2


def test_a_load_behind_a_process_is_demand_and_shedding_is_no_supply():
    network = grid(shedding=True)
    network.generators_t.p_max_pu["g4"] = network.loads_t.p_set["wind"] / 100
    network.remove("Link", "k2")
    network.add("Process", "k2", bus0="a", bus1="c", rate0=-0.5, rate1=1.5)
    roles = rep.select(network, 4, runs=0, checks=0).roles
    assert roles.efficiencies == (("loads.p_set.l2", 3),)
    assert roles.supply == ("generators.p_max_pu.load", "generators.p_max_pu.g2")


def test_the_plan_that_was_judged_is_the_one_that_pypsa_makes(solve, tmp_path):
    network = grid(days=60, shedding=True)
    result = rep.select(network, 10, runs=2)
    rounds = result.diagnostics["rounds"]
    assert result.scores["cost"] == min(each["cost"] for each in rounds)
    reduced = rep.export.to_pypsa(network, rep.load(rep.save(result, tmp_path / "result")))
    assert solve(reduced) == pytest.approx(
        rounds[result.diagnostics["best_round"] - 1]["reduced_cost"], rel=1e-4
    )
    assert result.scores["cost"] < 1.03 * solve(network)


@settings(max_examples=3)
@given(st.integers(0, 1000), st.booleans())
def test_the_optimum_lies_between_the_bounds(solve, seed, shedding):
    network = grid(seed, shedding=shedding)
    check, optimum = rep.validate(ward(network), network, slack_price=1e6), solve(network)
    assert check.lower_bound <= optimum * (1 + 1e-6) <= check.best_cost * (1 + 2e-6)
    assert check.best_cost <= 1.01 * check.lower_bound
    assert check.regret - 1e-6 <= check.cost / optimum - 1 <= check.regret_bound + 1e-6


@pytest.mark.parametrize("backend", ["threading", "dask"])
def test_plans_run_at_once_on_any_backend(solve, backend):
    from distributed import Client
    from joblib import parallel_config

    network = grid(days=8, shedding=True)
    with Client(processes=False, dashboard_address=None), parallel_config(backend):
        check = rep.validate(ward(network), network, gap=0.05, n_jobs=2)
    assert check.lower_bound <= solve(network) <= check.best_cost <= 1.05 * check.lower_bound


def test_a_plan_that_runs_out_of_energy_says_how_much_too_small_it_is():
    network = grid(days=8, shedding=True)
    network.remove("Generator", "g3")
    model, result = NetworkModel(network), ward(network, 2)
    trial, trials = model(result), Trials(network)
    grown = trials.run((1 + trial.shortfall) * trials.plan(result, horizon="data")[1])
    assert trial.shortfall > 0
    assert trial.reduced_cost < grown.cost < (trial.reduced_cost + trial.cost) / 2


@pytest.mark.core
def test_the_year_as_it_ran_balances_with_what_was_unserved(tmp_path):
    network = grid()
    check = rep.validate(ward(network, 2), network, gap=0.05)
    year, lost = check.network, check.unserved.query("what == 'unserved energy'")
    assert check.grade == "poor"
    assert "needs slack" in str(check)
    assert lost["amount"].sum() == pytest.approx(
        6 * year.generators_t.p.filter(like="unserved").sum().sum()
    )
    assert year.statistics.energy_balance().sum() == pytest.approx(0, abs=1e-3)
    available = network.generators_t.p_max_pu["load"] * check.capacities["Generator", "load"]
    assert (year.generators_t.p["load"] <= available + 1e-6).all()
    assert network.generators_t.p.empty
    pytest.importorskip("plotly")
    page = rep.write_report(check.result, tmp_path / "r.html", validation=check).read_text("utf-8")
    assert check.verdict in page
    assert "For a proof" not in page
    assert str(lost["day"].iloc[0].date()) in page
    assert len(rep.plots.regret([check]).data) == 2


def test_the_cost_is_that_of_pypsa_at_fixed_capacities(solve):
    network = grid(shedding=True)
    check = rep.validate(ward(network), network, gap=10)
    investment = 0
    for (kind, name), size in check.capacities.items():
        network.c[kind].static.loc[name, ["p_nom", "p_nom_extendable"]] = size, False
        investment += size * network.c[kind].static["capital_cost"][name]
    assert check.cost == pytest.approx(investment + solve(network))
    shed = 6 * network.generators_t.p[["g4", "g5"]].sum().sum()
    assert check.unserved["amount"].sum() == pytest.approx(shed, rel=1e-3)


def test_ctrl_c_leaves_valid_bounds(solve, monkeypatch):
    network, runs, run = grid(shedding=True), iter(range(5)), Trials.run_all

    def interrupted(*args, **options):
        if next(runs, None) is None:
            raise KeyboardInterrupt
        return run(*args, **options)

    monkeypatch.setattr(Trials, "run_all", interrupted)
    with pytest.warns(rep.RepSetWarning, match="Ctrl-C"):
        check = rep.validate(ward(network), network, gap=1e-6)
    assert check.lower_bound <= solve(network) <= check.best_cost


def test_constraints_of_ones_own_and_whole_numbers(solve):
    def at_least(network, _):
        network.model.add_constraints(
            network.model["Generator-p_nom"].sel(name="g2") >= 9, name="sun"
        )

    network = grid(days=8, shedding=True)
    network.add(
        "Generator", "g6", bus="a", p_nom=1.5, committable=True, p_min_pu=0.9, marginal_cost=30
    )
    assert "relaxed" in str(rep.select(network, 3, runs=1))
    check = rep.validate(ward(network), network, extra_functionality=at_least)
    assert check.capacities["Generator", "g2"] >= 9 - 1e-6
    assert check.lower_bound <= solve(network, extra_functionality=at_least) <= check.cost * 1.0001
    assert "relaxes whole numbers" in str(check)
    assert not rep.plots.bounds(check).data[1].y.any()  # no other plan has a true cost


def test_a_plan_that_breaks_a_limit_on_capacities_is_not_called_enough():
    def reserve(network, snapshots):
        firm = network.model["Generator-p_nom"].sum()
        network.model.add_constraints(firm >= 10 * len(snapshots), name="reserve")

    network = grid(days=8)
    with pytest.raises(rep.ConfigError, match="breaks the full network's constraint 'reserve'"):
        rep.validate(ward(network), network, extra_functionality=reserve)


def test_a_network_with_nothing_to_build_has_no_regret():
    network = grid(days=8, shedding=True)
    for kind in (network.generators, network.links, network.storage_units):
        kind[["p_nom", "p_nom_extendable"]] = 2.0, False
    assert rep.validate(ward(network), network).regret_bound == pytest.approx(0, abs=1e-6)


def test_a_plan_that_slack_on_the_balances_cannot_mend_is_priced_too():
    network = grid(days=8)
    network.links_t.p_set["k1"] = pd.Series(0.0, network.snapshots)
    network.links_t.p_set.iloc[5] = 50
    check = rep.validate(ward(network, 1), network)
    assert check.unserved["what"].str.startswith("Link").any()
    assert check.lower_bound <= check.best_cost < check.cost


def test_a_solver_without_warm_starts(monkeypatch):
    import linopy

    network, solve = grid(days=8, shedding=True), linopy.Model.solve
    expected = rep.validate(ward(network), network, gap=0.2)
    monkeypatch.setattr(
        linopy.Model,
        "solve",
        lambda model, _, **more: solve(model, "highs", log_to_console=False, **more),
    )
    check = rep.validate(ward(network), network, gap=0.2, solver_name="other")
    assert check.reduced_cost == pytest.approx(expected.reduced_cost, rel=1e-5)
    assert check.lower_bound <= expected.best_cost
    assert expected.lower_bound <= check.best_cost <= 1.2 * check.lower_bound
    assert "other is not warm-started" in str(check)


def test_the_command(tmp_path, capsys):
    network = grid(days=8, shedding=True)
    network.export_to_netcdf(tmp_path / "n.nc")
    saved = rep.save(ward(network, 8), tmp_path / "result")
    assert main(["validate", str(saved), str(tmp_path / "n.nc"), "--gap", "0.5%"]) == 0
    assert "8 days are enough, proven within 0." in capsys.readouterr().out
