"""What the series and stores of a sector-coupled network are to a planner."""

import numpy as np
import pandas as pd
import pytest

from energy_repset import export
from energy_repset.networks.roles import Structure

pypsa = pytest.importorskip("pypsa")


@pytest.fixture(scope="module")
def structure(town, repeated_days):
    frame = repeated_days([0, 1], "6h")
    network, sun, load = town(frame, solar=5), frame["solar"], frame["load"]
    sectors = ["street", "heat", "tank", "cells", "captured", "air"]
    network.add("Bus", sectors, carrier=sectors)
    network.add("Generator", "panels", bus="street", p_nom=1, p_max_pu=sun)
    network.add("Generator", "collector", bus="heat", p_nom=6, p_max_pu=sun)
    network.add("Load", "rooms", bus="heat", p_set=load)
    network.add("Load", "mill", bus="town", p_set=load, sign=1)
    backwards = {"p_min_pu": -load / load, "p_max_pu": 0, "efficiency": pd.Series(1 / 3, sun.index)}
    network.add("Link", "pump", bus0="heat", bus1="street", p_nom=50, **backwards)
    links = pd.DataFrame(
        [
            ("town", "street", 1, 50),
            ("street", "town", 1, 50),
            ("street", "heat", 0.9, 50),
            ("tank", "heat", 1, 50),
            ("captured", "air", 1, 50),
            ("cells", "street", 0.9, np.inf),
        ],
        columns=["bus0", "bus1", "efficiency", "p_nom"],
    ).rename(str)
    network.add("Link", links.index, **links)
    stores = ["heat", "tank", "captured", "cells"]
    network.add("Store", stores, bus=stores, e_nom=[1, 2, 4, 8])
    network.generators.loc["panels", "carrier"] = np.nan
    return Structure(network, export.pypsa_series(network))


def test_heat_is_demand_through_its_pump_in_the_region_of_the_grid(structure):
    roles = structure.roles()
    assert roles.demand == ("loads.p_set.homes", "loads.p_set.rooms")
    assert dict(roles.efficiencies) == pytest.approx({"loads.p_set.rooms": 3})
    assert len(roles.supply) == 3
    assert dict(roles.regions) == dict.fromkeys(roles.demand, roles.supply)


def test_capacities_are_counted_in_electricity(structure):
    plan = pd.Series([], pd.MultiIndex.from_tuples([], names=["component", "name"]), float)
    found = structure.capacities(plan)
    assert found["generators.p_max_pu.collector"] == pytest.approx(6 / 3)
    assert (found["battery_energy"], found["battery_power"]) == (8, 8)
