"""The systems and costs on which regret is measured, and what tsam's recipes reach on them."""

from functools import cache, partial
from itertools import product

import inputs
import pandas as pd
from planning_model import SCENARIOS, Costs, plan_on_all, plan_on_days, plan_on_segments
from tsam_recipes import RECIPES

import energy_repset as rep

CASE = ["system", "scenario", "k"]

# No constant of the method was chosen with these costs, or on the held-out systems.
HELD_OUT_SCENARIOS = {
    "cheap_gas": Costs(55, 90, wind=90, solar=55, base=110, peak=70, lost_load=10_000),
    "cheap_batteries": Costs(160, 240, wind=140, solar=32, battery_power=9, battery_energy=8),
    "dear_caverns": Costs(
        450, 700, hydrogen=True, wind=90, solar=55, electrolyser=45, turbine=80, cavern=0.4
    ),
}
NAMES = {
    "mixed": "Cheap fuel",
    "clean": "Dear fuel",
    "seasonal": "Hydrogen",
    "cheap_gas": "Cheap gas",
    "cheap_batteries": "Cheap batteries",
    "dear_caverns": "Dear caverns",
}


def one_node(frame, keep_sites=True):
    """Sum the loads to mean 1, and average the sites of each technology unless they are kept."""
    frame = frame.astype(float).resample("h").mean()
    load = frame.filter(regex="^load").sum(axis=1)
    system = pd.DataFrame({"load": load / load.mean()})
    for technology in ("wind", "solar"):
        sites = frame.filter(regex=f"^{technology}")
        if keep_sites:
            system[list(sites)] = sites
        else:
            system[f"{technology}_all"] = sites.mean(axis=1)
    return system


def own_suites(path):
    """A user's file, or the bundled example, under both sets of costs."""
    frame = rep.read_timeseries(path) if path else rep.datasets.load_example()
    systems = {path.stem if path else "example": one_node(frame)}
    return {
        "Development costs": (systems, SCENARIOS),
        "Held-out costs": (systems, HELD_OUT_SCENARIOS),
    }


def named_suites(data):
    read = partial(inputs.read, data)
    europe = read("europe_2017_wide")
    development = {
        "germany": one_node(read("germany_smard_2024_15min")),
        "new_england": one_node(read("genx_new_england")),
        "oahu": one_node(read("oahu_2006_2019").loc["2018"], keep_sites=False),
        "rts": one_node(read("rts_gmlc"), keep_sites=False),
        "spain": one_node(europe.filter(regex="_ES$"), keep_sites=False),
        "texas": one_node(read("texas_merrick"), keep_sites=False),
    }
    held_out = {
        "britain": one_node(europe.filter(regex="_GB$")),
        "ercot": one_node(read("ercot_3zone")),
        "italy": one_node(europe.filter(regex="_IT$")),
        "tulipa": one_node(read("tulipa_3_weather_years").loc["2030"]),
    }
    return {"Development": (development, SCENARIOS), "Held out": (held_out, HELD_OUT_SCENARIOS)}


def model_of(system, costs):
    """Plan on days, and operate that plan over the whole series."""

    def model(days, mapping):
        return plan_on_all(system, costs, plan_on_days(days, list(system), mapping, costs).capacity)

    return model


def regret(plan, optimum):
    return 100 * (plan.cost / optimum - 1)


def baseline(systems, scenarios, ks, path=None):
    """Each case's optimum and each recipe's regret; read from and added to `path`, if given."""
    known = pd.read_csv(path, index_col=CASE).to_dict("index") if path and path.exists() else {}

    @cache
    def optimum(name, scenario):
        return plan_on_all(systems[name], scenarios[scenario]).cost

    @cache
    def chosen(recipe, name, k):
        return RECIPES[recipe](systems[name], k)

    def measure(name, scenario, k):
        system, costs, row = (
            systems[name],
            scenarios[scenario],
            {"optimum": optimum(name, scenario)},
        )
        for recipe in RECIPES:
            if recipe == "segments":
                capacity = plan_on_segments(*chosen(recipe, name, k), costs).capacity
                plan = plan_on_all(system, costs, capacity)
            else:
                plan = model_of(system, costs)(*chosen(recipe, name, k))
            row[recipe] = regret(plan, row["optimum"])
        return row

    wanted = list(product(systems, scenarios, ks))
    for case in wanted:
        if case not in known:
            known[case] = measure(*case)
            if path:
                _table(known).to_csv(path)
    return _table(known).loc[wanted]


def _table(rows):
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis(CASE)
