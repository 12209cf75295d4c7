import numpy as np
import pandas as pd
import pytest

import energy_repset as rep


@pytest.fixture(scope="module")
def spring(_example):
    return _example.iloc[24 * 60 : 24 * 150]


def weights(frame, k=6, **options):
    return rep.select(frame, k, max_iter=40, checks=2, **options).weights


def built(frame, **options):
    """Each plan's energy from solar and wind, as shares of demand, and its battery in hours."""
    features = rep.PlanningFeatureEngineer(**options).extract(rep.ProblemContext(frame))
    plans = features.fitted["plans"]
    return pd.DataFrame(-plans["net"][:, 1:], columns=sorted(features.roles.supply)).assign(
        battery=plans["energy"], power=plans["power"]
    )


def test_the_summary_names_the_roles(spring):
    result = rep.select(spring.rename(columns={"load": "town"}), 3, demand="t*", max_iter=5)
    assert "Demand: town. Supply: wind, solar." in repr(result)


def test_units_order_and_idle_columns_do_not_decide(spring):
    noise = np.random.default_rng(0).normal(size=len(spring))
    expected = weights(spring)
    for changed in (
        weights(spring * 1e6),
        weights(spring.assign(load=spring["load"] / 1000, wind=spring["wind"] * 850)),
        weights(spring[["solar", "load", "wind"]]),
        weights(spring.assign(fee=2.0, solar_idle=0.0)),
        weights(spring.assign(wind_noise=noise), importance={"wind_noise": 0}),
        weights(spring, importance={"*": 100}),
    ):
        pd.testing.assert_series_equal(changed, expected, atol=1e-6)


def test_the_order_of_columns_without_a_role_does_not_decide(spring):
    levels = np.random.default_rng(0).normal(size=(3, 90)).repeat(24, axis=1)
    frame = spring.assign(**dict(zip("xyz", levels, strict=True)))
    first, second = (rep.select(f, 6, checks=0) for f in (frame, frame.iloc[:, ::-1]))
    assert first.selection == second.selection


def test_supply_that_is_counted_as_negative_is_not_dropped_silently(spring):
    frame = spring.assign(wind=-spring["wind"])
    result = rep.select(frame, 6, checks=0)
    assert (result.roles.supply, result.roles.unknown) == (("solar",), ("wind",))
    assert result.representatives["wind"].min() == frame["wind"].min()
    with pytest.raises(rep.DataError, match=r"supply \(wind\) has no positive mean"):
        rep.select(frame, 6, supply=["wind", "solar"])


def test_quarter_hours_give_the_choice_of_their_hours(spring):
    index = pd.date_range(spring.index[0], periods=4 * len(spring), freq="15min")
    fine = spring.reindex(index, method="ffill")
    pd.testing.assert_series_equal(weights(fine), weights(spring), atol=1e-6)


def test_given_capacities_centre_the_plans(spring):
    load = spring["load"].mean()
    capacities = {"w*": 2 * load, "solar": 0, "battery_energy": 6 * load, "battery_power": load}
    typical = built(spring, capacities=capacities).median()
    expected = [0, 2 * spring["wind"].mean(), 6, 1]
    assert typical.to_numpy() == pytest.approx(expected, rel=0.15)


def test_given_costs_steer_the_plans(spring):
    sunny = built(spring, costs={"solar": 20e3, "wind": 400e3, "battery_energy": 5e3}).median()
    windy = built(spring, costs={"solar": 200e3, "wind": 80e3, "battery_energy": 60e3}).median()
    assert (sunny > 2 * windy).to_dict() == {"solar": 1, "wind": 0, "battery": 1, "power": 1}
    assert built(spring, costs={"fuel": 25})["wind"].median() < built(spring)["wind"].median() / 2


def test_a_small_regions_own_stress_is_chosen(make_series):
    frame = make_series(end="2023-05-01").rename(columns={"load": "load_north"})
    frame["load_south"] = frame["load_north"].mean() / 100
    frame.loc["2023-03-07":"2023-03-08", "load_south"] *= 3
    assert {"2023-03-07", "2023-03-08"} & set(map(str, weights(frame, 8).index))


def test_a_column_without_a_role_keeps_its_mean_and_spread(spring):
    rng = np.random.default_rng(1)
    frame = spring.assign(temperature=np.repeat(rng.normal(-5, 6, 90), 24))
    result = rep.select(frame, 12)
    days = result.representatives["temperature"].groupby(level=0).mean()
    mean = days @ result.weights
    assert mean == pytest.approx(frame["temperature"].mean(), rel=0.02)
    spread = np.sqrt(np.square(days - mean) @ result.weights)
    assert spread == pytest.approx(frame["temperature"].std(), rel=0.1)


@pytest.mark.parametrize(
    "change",
    [
        lambda frame: frame[["load"]],
        lambda frame: frame.assign(load=5.0),
        lambda frame: frame.assign(load_idle=0.0, wind=frame["wind"] - 0.01),
        lambda frame: frame.resample("D").mean(),
        lambda frame: frame.iloc[:72],
    ],
    ids=["no supply", "flat demand", "idle and negative", "daily steps", "three days"],
)
def test_spare_systems_run(spring, change):
    found = weights(change(spring), 3, demand="load*")
    assert len(found) == 3
    assert found.min() > 0


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        (lambda frame: frame[["wind", "solar"]], {}, "demand= and supply="),
        (lambda frame: frame.assign(load=0.0), {}, "no positive mean"),
        (lambda frame: frame, {"capacities": {"Wind": 1}}, "Did you mean 'wind'"),
        (lambda frame: frame, {"costs": {"fuell": 1}}, "Did you mean 'fuel'"),
        (lambda frame: frame, {"capacities": {"fuel": 1}}, "No column matches 'fuel'"),
        (lambda frame: frame, {"costs": {"wind": -1}}, "greater than 0"),
    ],
)
def test_bad_input_is_refused(spring, change, options, message):
    with pytest.raises(rep.RepSetError, match=message):
        rep.select(change(spring), 3, method="planning", **options)


def test_meters_are_refused():
    with pytest.raises(rep.ConfigError, match="not meters"):
        rep.select(rep.ProblemContext.from_profiles(np.eye(4)), 2, method="planning")


@pytest.mark.parametrize("option", ["capacities", "costs"])
def test_figures_for_a_site_without_output_are_ignored(make_series, option):
    df = make_series().assign(wind_off=0.0)
    with_idle = built(df, **{option: {"wind": 100, "wind_off": 50}})
    assert with_idle.equals(built(df, **{option: {"wind": 100}}))
    with pytest.raises(rep.ConfigError, match="Did you mean 'solar'"):
        rep.select(df, 3, **{option: {"solr": 50}})
