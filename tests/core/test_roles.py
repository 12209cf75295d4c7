import numpy as np
import pandas as pd
import pytest

from energy_repset import ConfigError, ProblemContext
from energy_repset.core import roles as module
from energy_repset.core.roles import Roles


def roles_of(frame, **given):
    return module.find_roles(ProblemContext(frame), **given)


def unnamed(frame):
    return frame.set_axis(list("abcdefgh")[: frame.shape[1]], axis=1)


def weather(index, seed=0):
    """A synthetic air temperature in degrees Celsius, which rises from 05:00 to 14:00."""
    rng, hour = np.random.default_rng(seed), index.hour
    spells = pd.Series(rng.normal(size=len(index)), index).ewm(halflife=48).mean()
    day = np.interp(hour, [0, 5, 14, 19, 24], [-2, -4, 5, 0, -2])
    return 12 - 9 * np.cos((index.day_of_year - 20) / 58) + day + 25 * spells.clip(-0.2, 0.2)


def find_roles(columns, *given, **named):
    frame = pd.DataFrame(1.0, pd.date_range("2030", periods=48, freq="h"), columns)
    return module.find_roles(ProblemContext(frame), *given, **named)


@pytest.mark.parametrize(
    "name", ["load", "Actual Total Load", "DE_demand", "TOTALDEMAND", "elLoad2"]
)
def test_names_of_demand(name):
    assert find_roles([name, "wind"]) == Roles((name,), ("wind",))


@pytest.mark.parametrize(
    "name", ["Wind Onshore", "solar_3", "PV", "roofPV", "wind_load_factor", "pv_30_deg"]
)
def test_names_of_supply(name):
    assert find_roles(["load", name]) == Roles(("load",), (name,))


@pytest.mark.parametrize(
    "name",
    [
        *(
            "download",
            "window",
            "wind_speed",
            "WindDirection",
            "net_load",
            "gas_demand",
            "pv_price",
        ),
        *("wind_deg", "windBearing", "wind_chill", "heat_index", "heating_degree_days", 7),
    ],
)
def test_names_that_only_look_like_a_role(name):
    assert find_roles(["load", "solar", name]) == Roles(("load",), ("solar",), unknown=(str(name),))


@pytest.mark.parametrize("columns", [["a", "b"], ["load", "price"], ["wind", "solar"]])
def test_names_must_show_both_roles(columns):
    assert find_roles(columns) is None


def test_given_roles_win_and_the_other_is_guessed():
    columns = ["town", "load", "site_1", "site_2", "wind"]
    assert find_roles(columns, "town") == Roles(
        ("town",), ("wind",), unknown=("load", "site_1", "site_2")
    )
    sites = find_roles(columns, supply=["site_2", "site_*"])
    assert sites == Roles(("load",), ("site_2", "site_1"), unknown=("town", "wind"))
    assert find_roles(["town", "price"], "town") == Roles(("town",), (), unknown=("price",))
    assert find_roles(["load", "load_forecast"], "load*").demand == ("load", "load_forecast")


@pytest.mark.parametrize(
    ("roles", "message"),
    [
        ({"demand": "Town"}, "Did you mean 'town'"),
        ({"demand": "*", "supply": "wind"}, "wind cannot be both"),
        ({"supply": "wind"}, "demand="),
    ],
)
def test_bad_roles_are_refused(roles, message):
    with pytest.raises(ConfigError, match=message):
        find_roles(["town", "wind"], **roles)


def test_a_region_takes_the_sites_that_carry_its_name():
    roles = find_roles(["load_MA", "load_CT", "load_VT", "solar_MA", "wind_CT_1", "solar_CT"])
    assert dict(roles.regions) == {
        "load_MA": ("solar_MA",),
        "load_CT": ("wind_CT_1", "solar_CT"),
    }


def test_a_number_is_a_region_only_where_a_site_has_no_other():
    roles = find_roles(["load_1", "load_2", "wind_2", "wind_317_1"])
    assert dict(roles.regions) == {"load_2": ("wind_2",)}


def test_heat_has_the_cop_of_its_region():
    demand = ("load_DE", "heat_demand_DE", "heat_FR", "heat_IT", "heat_pump_FR")
    roles = find_roles([*demand, "cop_FR", "DE_COP", "wind_DE", "inflow_FR", "Run-of-river"])
    assert roles.demand == demand
    assert dict(roles.efficiencies) == {
        "heat_demand_DE": "DE_COP",
        "heat_FR": "cop_FR",
        "heat_IT": 3,
    }
    assert roles.supply == ("wind_DE", *roles.inflow) == ("wind_DE", "inflow_FR", "Run-of-river")
    assert dict(roles.regions)["heat_demand_DE"] == dict(roles.regions)["load_DE"] == ("wind_DE",)
    assert roles.unknown == roles.ignored == ()
    assert find_roles(["heat_IT", "cop_air", "pv"]).efficiencies == (("heat_IT", "cop_air"),)


@pytest.mark.parametrize(
    "view",
    [
        lambda df: df,
        lambda df: df * [1e-3, 5e4, 7],
        lambda df: df.resample("3h").mean(),
        lambda df: df.resample("15min").interpolate(),
        lambda df: df.iloc[2405:3000],
        lambda df: df.tz_localize("UTC").tz_convert("America/Denver"),
    ],
)
def test_shapes_show_roles(example, view):
    frame = unnamed(view(example))
    assert roles_of(frame) == Roles(("a",), ("b", "c"))
    assert roles_of(frame.iloc[:, ::-1]) == Roles(("a",), ("c", "b"))


def test_prices_and_temperatures_are_never_load(example):
    load, air = example["load"] / example["load"].mean(), weather(example.index)
    lookalikes = {
        "price": 30 + 20 * load**2 - 15 * example["wind"] - 12 * example["solar"],
        "tariff": np.where(example.index.hour.isin(range(7, 22)), 0.3, 0.2),
        "celsius": air,
        "fahrenheit": 32 + 1.8 * air,
        "kelvin": 273 + air,
    }
    frame = unnamed(example.assign(**lookalikes))
    assert roles_of(frame) == Roles(("a",), ("b", "c"), unknown=tuple("defgh"))
    assert roles_of(frame.drop(columns="a")) is None


def test_heat_and_its_cop_are_known_by_shape(example):
    air = weather(example.index)
    roles = roles_of(unnamed(example.assign(heat=(14 - air).clip(0), cop=2.8 + air / 15)))
    assert roles == Roles(("a", "d"), ("b", "c"), efficiencies=(("d", "e"),))


def test_no_shape_is_added_to_a_named_load(example):
    assert roles_of(example.assign(x=example["load"] ** 2)).unknown == ("x",)


def test_forecasts_and_capacity_are_ignored(example):
    growth = np.linspace(80, 95, len(example))
    idle = {
        "Day-ahead Load Forecast": example["load"].shift(24).bfill(),
        "Prognose": example["wind"].shift(1).bfill(),
        "solar_capacity": growth,
        "wind installed": 3.0,
        "x": growth.round(),
    }
    assert roles_of(example.assign(**idle)) == Roles(("load",), ("wind", "solar"), ignored=(*idle,))
    only = example.set_axis(["load_forecast", "wind_capacity", "pv_capacity_factor"], axis=1)
    assert roles_of(only) == Roles(("load_forecast",), ("wind_capacity", "pv_capacity_factor"))
    assert find_roles(["load_DE", "load_forecast_FR", "pv"]).ignored == ()


def test_totals_beside_their_parts_are_ignored(example):
    load, wind, _ = example.to_numpy().T
    other, offshore = np.roll(load, 1680) / 2, np.roll(wind, 999)
    ragged = np.random.default_rng(0).uniform(20, 60, len(load))
    columns = [load, other, ragged, load + other + ragged, wind, offshore, wind + offshore]
    frame = pd.DataFrame(dict(zip("abcdefg", columns, strict=True)), example.index)
    assert roles_of(frame) == Roles(("a", "b", "c"), ("e", "f"), ignored=("d", "g"))
    assert roles_of(frame, supply="g").supply == ("g",)
    named = example.assign(wind_on=wind, wind_off=offshore, wind=0.8 * wind + 0.2 * offshore)
    assert roles_of(named).ignored == ("wind",)


def test_regions_with_one_profile_are_no_parts_of_each_other(example):
    load = example.pop("load")
    frame = example.assign(load_a=0.5 * load, load_b=0.3 * load, load_c=0.2 * load)
    assert roles_of(frame).ignored == ()
    assert roles_of(frame.assign(load_total=load)).ignored == ("load_total",)


def test_meters_have_no_roles():
    columns = pd.MultiIndex.from_product([["load", "solar"], range(24)])
    assert module.find_roles(ProblemContext.from_profiles(pd.DataFrame(1.0, [0], columns))) is None


def test_heat_at_a_temperature_is_still_demand():
    assert find_roles(["heat_demand_55_degree", "wind"]).demand == ("heat_demand_55_degree",)
