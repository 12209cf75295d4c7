import numpy as np
import pandas as pd
import pytest

import energy_repset as rep
from energy_repset import export

pypsa = pytest.importorskip("pypsa")
linopy = pytest.importorskip("linopy")


def add_battery(network, **options):
    defaults = {"p_nom_extendable": True, "max_hours": 6, "cyclic_state_of_charge": True}
    losses = {"efficiency_store": 0.95, "efficiency_dispatch": 0.9}
    network.add("StorageUnit", "battery", bus="town", **(defaults | losses | options))


@pytest.fixture(scope="module")
def dark_then_sunny(choose):
    index = pd.date_range("2023-01-01", periods=365 * 2, freq="12h")
    frame = pd.DataFrame({"load": 1.0, "solar": np.repeat([0.0, 1.0], [600, 130])}, index)
    return frame, choose(frame, [0, 300])


@pytest.fixture(scope="module")
def capped_year(town, solve, year):
    network = town(year[0])
    add_battery(network, capital_cost=400_000, standing_loss=0.002)
    network.add("GlobalConstraint", "cap", carrier_attribute="co2_emissions", sense="<=")
    network.global_constraints["constant"] = 16_000.0
    solve(network)
    assert network.global_constraints.loc["cap", "mu"] < -1
    assert network.storage_units.loc["battery", "p_nom_opt"] > 1
    return network


@pytest.mark.parametrize("within_period", [(), "bat*"])
def test_a_year_of_repeated_days_costs_the_same(solve, year, capped_year, within_period):
    reduced = export.to_pypsa(capped_year, year[1], within_period=within_period)
    assert len(reduced.snapshots) == 24
    assert solve(reduced) == pytest.approx(capped_year.objective, rel=1e-6)
    full = export.from_pypsa(reduced, capped_year, year[1])
    assert full.generators_t.p["gas"].sum() * 3 == pytest.approx(32_000)
    np.testing.assert_allclose(full.generators.p_nom_opt, capped_year.generators.p_nom_opt, 1e-5)
    revenue = [n.buses_t.marginal_price["town"] @ year[0]["load"] for n in (full, capped_year)]
    assert revenue[0] == pytest.approx(revenue[1], rel=1e-5)


def test_a_store_makes_no_free_energy(town, solve, dark_then_sunny):
    frame, result = dark_then_sunny
    network = town(frame, solar=2)
    network.add("Store", "store", bus="town", e_nom=24, e_cyclic=True)
    reduced = export.to_pypsa(network, result).copy()
    assert solve(reduced) == pytest.approx(717_600) == solve(network)
    assert solve(export.to_pypsa(network, result, within_period="store")) == pytest.approx(720_000)

    assert reduced.model.solver_model.getOptionValue("solver")[1] == "ipm"
    reduced.optimize.solve_model(solver_options={"solver": "simplex"}, log_to_console=False)
    assert reduced.model.solver_model.getOptionValue("solver")[1] == "simplex"
    assert reduced.model.objective.value == pytest.approx(717_600)


BERLIN = {"tz": "Europe/Berlin"}
CALENDARS = {
    "year": (("2023-01-01", "2024-01-01"), {"freq": "3h"}, [10, 100, 190, 280], {"blend": True}),
    "spring": (("2023-03-20 07:00", "2023-04-02"), BERLIN, [2, 5, 9], {}),
    "autumn": (("2023-10-25", "2023-11-03 05:00"), BERLIN, [1, 4, 7], {"blend": True}),
    "segments": (("2023-01-01", "2023-01-20"), {}, [2, 7, 11], {"segments": [0, 7, 10, 16]}),
    "weeks": (("2023-01-01", "2023-02-09"), {"freq": "3h"}, [1, 3], {"period": "week"}),
    "months": (("2023-01-01", "2023-06-01"), {"freq": "6h"}, [1, 4], {"period": "month"}),
    "windows": (("2023-01-01", "2023-01-20"), {}, [2, 3, 11], {"span": 3}),
}


@pytest.mark.parametrize("case", CALENDARS)
def test_linked_storage_is_feasible_at_every_original_step(town, solve, choose, make_series, case):
    dates, series, items, options = CALENDARS[case]
    frame = make_series(*dates, **series)
    result = choose(frame, items, **options)
    network, hours = town(frame, gas=300), result.context.step_hours[0]
    bounds = {"e_min_pu": 0.1, "e_max_pu": 0.9, "e_nom_extendable": True, "e_cyclic": True}
    network.add("Store", "cavern", bus="town", standing_loss=0.003, capital_cost=900, **bounds)
    network.add("StorageUnit", "lake", bus="town", p_nom=20, max_hours=30, inflow=9, p_min_pu=0)
    network.storage_units.loc["lake", ["state_of_charge_initial", "standing_loss"]] = 400, 0.001
    add_battery(network, p_nom_extendable=False, p_nom=30)
    reduced = export.to_pypsa(network, result, within_period="battery")
    cost, full = solve(reduced), export.from_pypsa(reduced, network, result)

    level, size = full.stores_t.e["cavern"].to_numpy(), full.stores.loc["cavern", "e_nom_opt"]
    assert size > 100
    assert 0.1 * size - 1e-4 <= level.min() < level.max() <= 0.9 * size + 1e-4
    follows = np.roll(level, 1) * 0.997**hours - hours * full.stores_t.p["cavern"]
    np.testing.assert_allclose(level, follows, atol=1e-4)

    units = full.storage_units_t
    lake, gain = units.state_of_charge["lake"], 9 - units.p["lake"] - units.spill["lake"]
    assert -1e-4 <= lake.min() < lake.max() <= 600 + 1e-4
    np.testing.assert_allclose(lake, np.r_[400, lake[:-1] * 0.999**hours] + hours * gain, atol=1e-4)

    stored = 0.95 * units.p_store["battery"].sum()
    assert stored == pytest.approx(units.p_dispatch["battery"].sum() / 0.9)
    capital = 900 * size + 18 * len(frame) * full.generators.loc["roofs", "p_nom_opt"]
    assert cost == pytest.approx(capital + 300 * hours * full.generators_t.p["gas"].sum())


def test_a_day_that_dips_a_store_starts_high_enough_every_time(town, solve, choose):
    index = pd.date_range("2023-01-01", periods=20, freq="12h")
    frame = pd.DataFrame({"load": [5 / 12, 0] * 10, "solar": [0.0, 1] * 10}, index)
    network, result = town(frame, solar=1), choose(frame, [4])
    network.add("Store", "store", bus="town", e_nom=50, e_cyclic=True, marginal_cost_storage=0.1)
    reduced = export.to_pypsa(network, result)
    assert solve(reduced) == pytest.approx(solve(network))
    level = export.from_pypsa(reduced, network, result).stores_t.e["store"]
    np.testing.assert_allclose(level, [0, 5] * 10, atol=1e-6)


@pytest.mark.parametrize(("horizon", "factor"), [(None, 1), (4380, 0.5)])
def test_a_cap_on_a_store_that_depletes_counts_the_whole_year(
    town, solve, dark_then_sunny, horizon, factor
):
    frame, result = dark_then_sunny
    network = town(frame, solar=1)
    network.add("Carrier", "coal", co2_emissions=1)
    network.add("Store", "pile", bus="town", carrier="coal", e_nom=1e4, e_initial=1e4)
    network.add("GlobalConstraint", "cap", carrier_attribute="co2_emissions", sense="<=")
    network.global_constraints["constant"] = 4_000.0 * factor
    reduced = export.to_pypsa(network, result, horizon=horizon)
    assert solve(reduced) == pytest.approx(640_000 * factor)


@pytest.mark.core
@pytest.mark.parametrize("semantics", ["legacy", "v1"])
@pytest.mark.filterwarnings("error::linopy.config.LinopySemanticsWarning")
def test_a_coupled_network_with_every_kind_of_store_costs_the_same(
    town, solve, choose, repeated_days, semantics
):
    frame = repeated_days([0, 1, 1, 2, 0, 1], "3h")
    network, result = town(frame, gas=900), choose(frame, [0, 1, 3])
    network.add("Carrier", ["co2", "fuel"], co2_emissions=[-1, 0])
    network.add("Bus", ["farm", "air", "fuel"], carrier=["AC", "co2", "fuel"])
    network.add("Line", "line", bus0="town", bus1="farm", x=0.1, r=0.01, s_nom=9)
    ports = {"bus0": "fuel", "bus1": "farm", "bus2": "air", "efficiency2": 0.2}
    network.add("Link", "engine", p_nom=50, efficiency=0.5, **ports)
    network.add("Store", "sky", bus="air", carrier="co2", e_nom=np.inf, e_min_pu=-1)
    network.add("Store", "retired", bus="town", e_nom=1e4, e_initial=1e4, active=False)
    network.add("Store", "oil", bus="fuel", carrier="fuel", e_nom=1e4, e_initial=1e4)
    network.add(
        "Store", "cells", bus="farm", e_nom_extendable=True, e_cyclic=True, capital_cost=9e3
    )
    network.add("GlobalConstraint", "cap", carrier_attribute="co2_emissions", sense="<=")
    network.global_constraints["constant"] = 300.0
    with linopy.options:
        linopy.options["semantics"] = semantics
        reduced = export.to_pypsa(network, result)
        assert solve(reduced) == pytest.approx(solve(network))
    full = export.from_pypsa(reduced, network, result)
    assert full.global_constraints.loc["cap", "mu"] < -1
    emitted = full.stores_t.e["sky"].iloc[-1] + 0.5 * 3 * full.generators_t.p["gas"].sum()
    assert emitted == pytest.approx(300)
    np.testing.assert_allclose(full.lines_t.p0.abs().max(), network.lines_t.p0.abs().max())


def test_start_ups_are_weighted_and_a_rare_seam_binds_nothing(town, solve, choose, repeated_days):
    frame = repeated_days([0] * 4 + [1] * 3)
    frame["load"] *= frame.index.hour.isin(range(6, 18))
    network = town(frame, solar=1)
    unit = {"committable": True, "p_min_pu": 0.3, "min_up_time": 4, "min_down_time": 2}
    network.add(
        "Generator", "coal", bus="town", p_nom=20, start_up_cost=7, up_time_before=0, **unit
    )
    assert solve(export.to_pypsa(network, choose(frame, [0, 4]))) == pytest.approx(7 * 7)
    assert solve(network) == pytest.approx(7 * 7)

    frame["load"] = np.repeat([5.0, 15.0], [96, 72])
    network = town(frame.assign(solar=0.0), solar=1)
    ramps = {"ramp_limit_up": 0.01, "ramp_limit_down": 0.01}
    network.add("Generator", "coal", bus="town", p_nom=20, marginal_cost=1, **ramps)
    network.add("Generator", "oil", bus="town", p_nom=20, marginal_cost=50, committable=True)
    network.generators.loc["oil", ["start_up_cost", "shut_down_cost", "min_up_time"]] = 0, 0, 3
    reduced = export.to_pypsa(network, choose(frame, [0, 4]))
    assert solve(reduced, linearized_unit_commitment=True) == pytest.approx(frame["load"].sum())


def test_ramps_follow_the_length_of_segments(town, solve, choose):
    index = pd.date_range("2023-01-01", periods=48, freq="h")
    frame = pd.DataFrame({"load": np.tile(np.repeat([0.0, 20.0], 12), 2), "solar": 0.0}, index)
    network = town(frame, solar=1)
    network.add("Generator", "coal", bus="town", p_nom=20, ramp_limit_up=0.05)
    reduced = export.to_pypsa(network, choose(frame, [0], segments=[0, 12]))
    solve(reduced)
    assert reduced.generators_t.p["coal"].tolist() == pytest.approx([0, 12])


def test_runs_keep_pypsa_s_own_storage(town, solve, choose, dark_then_sunny):
    frame, _ = dark_then_sunny
    network = town(frame, solar=2)
    network.add("Store", "store", bus="town", e_nom=24, e_cyclic=True)
    reduced = export.to_pypsa(
        network, choose(frame, [0, 300], shares=[0] * 300 + [1] * 65, runs=True)
    )
    np.testing.assert_allclose(reduced.snapshot_weightings.T, [[7200, 1560]] * 3)
    assert solve(reduced) == pytest.approx(717_600)


def test_seven_years_at_one_megawatt(town, solve, choose, make_series):
    frame = make_series("2010-01-01", "2017-01-01", freq="3h").assign(load=1.0, solar=0.0)
    network, result = town(frame, solar=1), choose(frame, [5, 900])
    with pytest.raises(rep.ConfigError, match='horizon="year"'):
        export.to_pypsa(network, result)
    reduced = export.to_pypsa(network, result, horizon="year")
    assert solve(reduced) == pytest.approx(100 * 8760)
    assert (reduced.snapshot_weightings["stores"] == 3).all()
    network.snapshot_weightings[["objective", "generators"]] *= 8760 / (3 * len(frame))
    weightings = export.to_pypsa(network, result).snapshot_weightings
    pd.testing.assert_frame_equal(weightings, reduced.snapshot_weightings)


def test_series_name_their_roles_and_the_network_stays_as_it_was(town, make_series):
    network = town(make_series())
    before, series = network.copy(), export.pypsa_series(network, tz="Europe/Berlin")
    assert sorted(series) == ["generators.p_max_pu.roofs (solar)", "loads.p_set.homes"]
    result = rep.select(series, 4)
    assert isinstance(result.workflow.search_algorithm, rep.PlanningSearch)
    reduced = export.to_pypsa(network, result)
    load = result.representatives["loads.p_set.homes"]
    np.testing.assert_array_equal(reduced.loads_t.p_set["homes"], load)
    weights = result.step_hours.mul(result.occurrences, level=0)
    np.testing.assert_allclose(reduced.snapshot_weightings["generators"], weights)
    assert network.equals(before)


def test_scaled_series_keep_the_plan_s_values_and_their_bounds(town, make_series):
    frame = make_series(freq="6h")
    network, wind, gust = town(frame), frame["wind"], frame["wind"] ** 2
    network.add("Generator", "river", bus="town", p_max_pu=wind, p_min_pu=wind.clip(upper=0.5))
    network.add("Generator", "mill", bus="town", p_max_pu=wind, p_set=wind.clip(0, 0.4), p_nom=1)
    network.add("Generator", "idle", bus="town", p_max_pu=wind, p_min_pu=wind * 0 + 0.4)
    network.add("Generator", "must", bus="town", p_max_pu=gust, p_min_pu=gust)
    network.add("Generator", "flex", bus="town", p_max_pu=frame["load"] / 1e4)
    result = rep.select(network, 3, runs=0)
    scaled, reduced = result.representatives, export.to_pypsa(network, result)
    found, load = reduced.generators_t, scaled["loads.p_set.homes"]
    for attribute, name in ("p_min_pu", "river"), ("p_set", "mill"):
        asked, most = scaled[f"generators.{attribute}.{name}"].to_numpy(), found.p_max_pu[name]
        assert (asked > most + 1e-4).any()
        np.testing.assert_allclose(found[attribute][name], np.minimum(asked, most))
    assert (found.p_min_pu["idle"] == 0.4).all()  # it crosses its bound in the full network too
    np.testing.assert_allclose(found.p_min_pu["must"], scaled["generators.p_max_pu.must"])
    np.testing.assert_allclose(reduced.loads_t.p_set["homes"], load)
    np.testing.assert_allclose(found.p_max_pu["flex"], load / 1e4)


def test_what_pypsa_cannot_express_is_refused(town, choose, make_series):
    frame = make_series(end="2023-01-08")
    result, once = choose(frame, [1, 4], blend=True), frame["wind"].where(frame.index.day == 7)

    def refused(message, kind, error=rep.ConfigError, result=result, **options):
        network = town(frame)
        network.add(
            kind, "x", **({"bus0": "town"} if "bus1" in options else {"bus": "town"}), **options
        )
        with pytest.raises(error, match=message):
            export.to_pypsa(network, result).optimize.create_model()

    refused("true order", "Link", bus1="town", delay=2)
    runs = choose(frame, [0, 3], shares=[0] * 3 + [1] * 4, runs=True)
    refused("equal steps", "Link", result=runs, bus1="town", delay=24)
    refused("true order", "Process", bus1="town", delay1=2)
    refused("true order", "Generator", maintainable=True, maintenance_duration=5, p_nom=1)
    refused("first snapshot only", "Generator", p_init=1, ramp_limit_up=0.1)
    refused("some snapshots only", "Store", rep.DataError, p_set=once)
    refused("longer than", "Generator", committable=True, min_up_time=30)
    segmented = choose(frame, [1], segments=[0, 5])
    refused("differ in length", "Generator", result=segmented, committable=True, min_up_time=3)
    refused("pypsa_series", "Store", rep.DataError, result=choose(frame[:96], [1]))

    network = town(frame)
    with pytest.raises(rep.ConfigError, match="no solution"):
        export.from_pypsa(export.to_pypsa(network, result), network, result)
    network.add("Store", "car", bus="town", e_min_pu=frame["wind"] / 2)
    with pytest.raises(rep.ConfigError, match="Leave it out of within_period"):
        export.to_pypsa(network, segmented, within_period="car")
    reduced = export.to_pypsa(network, result)
    reduced.remove("Store", "car")
    reduced.add("Store", "van", bus="town")
    with pytest.raises(rep.ConfigError, match="car had a dated e_min_pu"):
        reduced.optimize.create_model()
    with pytest.raises(rep.ConfigError, match="all its snapshots"):
        reduced.optimize.create_model(reduced.snapshots[:24])
    network.snapshot_weightings["stores"] = 3
    with pytest.raises(rep.ConfigError, match="Set stores"):
        export.to_pypsa(network, result)
    network.snapshot_weightings = network.snapshot_weightings.drop(columns="stores")
    with pytest.raises(rep.ConfigError, match="Build it on the whole series"):
        export.to_pypsa(network, result)
    network = town(pd.concat([frame[96:], frame[:96]]))  # a year that begins in autumn
    with pytest.raises(rep.ConfigError, match="out of order"):
        export.to_pypsa(network, result)
    network.set_snapshots(range(5))
    with pytest.raises(rep.ConfigError, match="must be time stamps"):
        export.pypsa_series(network)
