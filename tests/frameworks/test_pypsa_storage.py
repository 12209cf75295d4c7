"""What is asked of the level of storage holds on the original calendar."""

import numpy as np
import pandas as pd
import pytest

import energy_repset as rep
from energy_repset import export

pypsa = pytest.importorskip("pypsa")


def on_steps(index, default, **values):
    """A series that differs from `default` at some positions, given as `at_7=0.5`."""
    series = pd.Series(default, index, dtype=float)
    series.iloc[[int(key[3:]) for key in values]] = list(values.values())
    return series


@pytest.mark.parametrize(
    "options", [{}, {"blend": True}, {"segments": [0, 3, 6]}, {"blend": True, "segments": [0, 4]}]
)
def test_dated_bounds_and_set_points_hold(town, solve, choose, make_series, options):
    frame = make_series(end="2023-01-11", freq="3h")
    network, index = town(frame, solar=300), frame.index
    stores = {
        "lake": {"e_min_pu": on_steps(index, 0, at_33=0.5, at_79=0.9), "e_initial": 400},
        "dam": {"e_max_pu": on_steps(index, 1, at_41=0.2), "e_initial": 200},
        "car": {
            "e_min_pu": pd.Series(np.tile([0, 0.9, 0, 0, 0, 0, 0, 0], 10), index),
            "e_cyclic": True,
        },
        "tank": {"e_set": on_steps(index, np.nan, at_52=123), "standing_loss": 0.01},
        "empty": {"e_min_pu": 0.02},
    }
    for name, inputs in stores.items():
        hoards = -1 if name == "dam" else 1
        network.add("Store", name, bus="town", e_nom=500, marginal_cost_storage=hoards, **inputs)
    final = on_steps(index, np.nan, at_79=77)
    network.add("StorageUnit", "cells", bus="town", p_nom=90, state_of_charge_set=final)
    assert not export.pypsa_series(network).isna().any(axis=None)

    reduced = export.to_pypsa(network, choose(frame, [1, 4, 8], **options))
    cost, full = solve(reduced), export.from_pypsa(reduced, network)
    level = full.stores_t.e
    assert (level >= 500 * network.get_switchable_as_dense("Store", "e_min_pu") - 1e-5).all(
        axis=None
    )
    assert (level <= 500 * network.get_switchable_as_dense("Store", "e_max_pu") + 1e-5).all(
        axis=None
    )
    assert level["lake"].min() < 250  # the targets bind on their dates alone
    assert level["dam"].max() > 100
    assert level["tank"].iloc[52] == pytest.approx(123)
    assert full.storage_units_t.state_of_charge["cells"].iloc[-1] == pytest.approx(77)

    flowed = network.stores.e_initial - 3 * full.stores_t.p.cumsum()
    given = ["lake", "dam", "empty"]
    np.testing.assert_allclose(level[given], flowed[given], atol=1e-4)
    held = 3 * level.sum() @ network.stores.marginal_cost_storage
    assert cost == pytest.approx(held + 300 * full.generators_t.p["gas"].sum())
    assert reduced.statistics.opex().sum() == pytest.approx(cost)


def test_a_blend_keeps_a_store_in_bounds_whose_loss_varies(town, solve, choose, repeated_days):
    frame = repeated_days([0, 1, 0, 1, 1, 0], "6h")
    network, loss = town(frame, solar=45), np.repeat([0, 0.08, 0, 0.08, 0.08, 0], 4)
    tank = {"e_nom": 60, "e_min_pu": 0.2, "e_cyclic": True, "standing_loss": loss}
    network.add("Store", "tank", bus="town", **tank)
    reduced = export.to_pypsa(network, choose(frame, [0, 1], blend=True))
    solve(reduced)
    level = export.from_pypsa(reduced, network).stores_t.e["tank"]
    assert level.min() == pytest.approx(12)
    assert 59.9 < level.max() <= 60 + 1e-6


def test_runs_keep_a_target_within_them(town, solve, choose, repeated_days):
    frame = repeated_days([0, 0, 0, 0], "3h").assign(load=10.0, solar=0.0)
    network = town(frame, solar=1)
    target = on_steps(frame.index, 0, at_7=0.5)
    network.add("Store", "lake", bus="town", e_nom=100, e_min_pu=target)
    reduced = export.to_pypsa(network, choose(frame, [0, 2], shares=[0, 0, 1, 1], runs=True))
    assert solve(reduced) == pytest.approx(100 * 10 * 96)
    assert export.from_pypsa(reduced, network).stores_t.e["lake"].iloc[7] >= 50 - 1e-6


def test_a_daily_charge_holds_for_a_store_that_cycles(town, solve, choose, repeated_days):
    frame = repeated_days([0, 1, 1, 0], "3h")
    network = town(frame, solar=1)
    floor = pd.Series(np.tile([0, 0.9, 0, 0, 0, 0, 0, 0], 4), frame.index)
    car = {"e_nom": 20, "e_cyclic": True, "standing_loss": 0.01, "e_min_pu": floor}
    network.add("Store", "car", bus="town", **car)
    reduced = export.to_pypsa(network, choose(frame, [0, 1]), within_period="car")
    assert solve(reduced) == pytest.approx(solve(network))


@pytest.mark.core
def test_users_constrain_the_true_level(town, solve, choose, repeated_days):
    frame = repeated_days([0, 1, 1, 1, 1], "3h")
    network, date = town(frame, solar=30), frame.index[21]
    network.add("Store", "lake", bus="town", e_nom=500, marginal_cost_storage=1)
    reduced = export.to_pypsa(network, choose(frame, [0, 1]))
    with pytest.raises(rep.ConfigError, match="within extra_functionality"):
        reduced.optimize.level()

    def on_true_level(n, snapshots):
        n.model.add_constraints(n.optimize.level("Store").sel(time=date) >= 300, name="reserve")
        final = n.model["Store-e"].loc[snapshots[-1], ["lake"]]  # as PyPSA-Eur limits its CO2
        n.model.add_constraints(final >= 280, name="GlobalConstraint-final")

    def on_snapshots(n, snapshots):
        n.model.add_constraints(n.model["Store-e"] <= 300, name="GlobalConstraint-flood")

    solve(reduced, extra_functionality=on_true_level)
    level = export.from_pypsa(reduced, network).stores_t.e["lake"]
    assert level[[date, frame.index[-1]]].tolist() == pytest.approx([300, 280])
    with pytest.raises(rep.ConfigError, match=r'flood would not hold.*level\("Store"\)'):
        solve(reduced, extra_functionality=on_snapshots)


@pytest.mark.parametrize("segments", [None, [0, 2, 4, 6]])
def test_shadow_prices_and_water_values_are_per_original_step(town, solve, choose, segments):
    index = pd.date_range("2023-01-01", periods=48, freq="3h")
    sun = np.concatenate([np.repeat([0, 0.5, 1, 0], 2) * size for size in (1, 1, 1, 1, 0.5, 0.5)])
    frame = pd.DataFrame({"load": 10.0, "solar": sun}, index)
    network = town(frame, solar=8)
    network.snapshot_weightings[["objective", "generators"]] *= 2
    final = on_steps(index, np.nan, at_47=50)
    lake = {"p_nom": 20, "max_hours": 50, "p_min_pu": 0, "inflow": 1, "state_of_charge_initial": 99}
    network.add("StorageUnit", "lake", bus="town", state_of_charge_set=final, **lake)
    reduced = export.to_pypsa(network, choose(frame, [0, 4], segments=segments))
    assert solve(reduced, assign_all_duals=True) == pytest.approx(
        solve(network, assign_all_duals=True)
    )
    full = export.from_pypsa(reduced, network)
    for component, price, name in (
        ("Bus", "marginal_price", "town"),
        ("Generator", "mu_upper", "roofs"),
        ("StorageUnit", "mu_state_of_charge_set", "lake"),
    ):
        found, expected = (n.c[component].dynamic[price][name].fillna(0) for n in (full, network))
        lit = sun > 0 if component == "Generator" else slice(None)
        assert expected.abs().max() > 1
        np.testing.assert_allclose(found[lit], expected[lit], atol=1e-6)
    water = [n.storage_units_t.mu_energy_balance["lake"] for n in (full, network)]
    np.testing.assert_allclose(*water)
    np.testing.assert_allclose(abs(water[0]), 200)


@pytest.mark.parametrize("tz", [None, "Europe/Berlin"])
def test_skipped_days_do_not_shorten_the_year(town, solve, repeated_days, tz):
    frame = repeated_days([1, 0, 1, 1, 0, 1, 0, 0])
    frame.index += pd.Timedelta(hours=0 if tz is None else -1)
    network = town(frame, solar=5)
    network.add("Store", "pile", bus="town", e_nom=600, e_initial=600)
    series = export.pypsa_series(network, tz=tz)
    series.iloc[[3, 60, 190]] = np.nan
    result = rep.select(series, 2, method="kmedoids", missing="skip")
    reduced = export.to_pypsa(network, result)
    assert solve(reduced) == pytest.approx(solve(network))
    full = export.from_pypsa(reduced, network, result)
    np.testing.assert_allclose(full.loads_t.p, network.loads_t.p)
    np.testing.assert_allclose(full.stores_t.e, 600 - full.stores_t.p.cumsum(), atol=1e-5)


@pytest.mark.parametrize("span", [1, 2])
def test_days_that_stand_for_none_give_a_store_nothing(town, solve, choose, repeated_days, span):
    frame = repeated_days([1, 0, 1, 0, 1, 1], "3h")
    network = town(frame, solar=30)
    store = {"e_nom": 500, "e_cyclic": True, "marginal_cost_storage": 0.1}
    network.add("Store", "lake", bus="town", **store)
    reduced = export.to_pypsa(network, choose(frame, [0, 3], shares=[0] * 6, span=span))
    alike = town(repeated_days([1] * 6, "3h"), solar=30)
    alike.add("Store", "lake", bus="town", **store)
    assert solve(reduced) == pytest.approx(solve(alike))
