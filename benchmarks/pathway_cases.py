"""One-node PyPSA networks with investment periods or scenarios, at the `clean` costs."""

import inputs
import pandas as pd
import pypsa
import synthetic
from planning_model import BATTERY_EFFICIENCY, SCENARIOS
from regret_cases import one_node

import energy_repset as rep

COSTS = SCENARIOS["clean"]
HOURS, MEAN_LOAD = 3, 100
GROWTH = 1.03  # of demand, each year
SOLVER = {
    "solver_options": {"solver": "ipm", "run_crossover": "off"},
    "include_objective_constant": False,
    "log_to_console": False,
    "progress": False,
}


def coarse(frame, keep_sites=True):
    return one_node(frame, keep_sites).resample(f"{HOURS}h").mean()


def pathway(system, periods=(2030, 2040, 2050), vintages=None):
    """The same weather in each period, growing demand, and plant that lasts twenty years."""
    growth = {period: GROWTH ** (period - periods[0]) for period in periods}
    series = pd.concat({p: system.assign(load=system["load"] * g) for p, g in growth.items()})
    network = _with_load(series := series.rename_axis(["period", "timestep"]))
    network.investment_period_weightings["years"] = 10
    network.investment_period_weightings["objective"] = [0.95 ** (p - periods[0]) for p in periods]
    for period in periods[:vintages]:
        _add_plant(network, series, f" {period}", build_year=period, lifetime=20)
    return network


def weather_years(systems):
    """Equally likely scenarios, laid on the dates of the first."""
    first = next(iter(systems.values()))
    network = _with_load(first)
    _add_plant(network, first)
    network.set_scenarios(list(systems))
    for name, system in systems.items():
        network.loads_t.p_set[name, "load"] = MEAN_LOAD * system["load"].to_numpy()
        for site in system.columns.drop("load"):
            network.generators_t.p_max_pu[name, site] = system[site].to_numpy()
    return network


def named_cases(data):
    """A pathway on one year, and three years of weather as scenarios."""
    if data:
        titles = "New England", "Oahu"
        year, decade = (inputs.read(data, inputs.SYSTEMS[title]) for title in titles)
        three = decade.loc["2017":]
    else:
        titles = "Ouessant", "Synthetic"
        year, three = rep.datasets.load_example(), synthetic.system(years=3)
    three = coarse(three, keep_sites=False)
    years = {str(label): part for label, part in three.groupby(three.index.year)}
    return dict(zip(titles, [pathway(coarse(year)), weather_years(years)], strict=True))


def _with_load(series):
    network = pypsa.Network()
    network.set_snapshots(series.index, default_snapshot_weightings=HOURS)
    network.add("Carrier", ["AC", "wind", "solar", "gas", "battery", "shedding"])
    network.add("Bus", "node", carrier="AC")
    network.add("Load", "load", bus="node", p_set=MEAN_LOAD * series["load"])
    lost = {"p_nom": 100 * MEAN_LOAD, "marginal_cost": COSTS.lost_load}
    network.add("Generator", "lost load", bus="node", carrier="shedding", **lost)
    return network


def _add_plant(network, series, suffix="", **vintage):
    def add(component, name, carrier, cost, **options):
        common = {"bus": "node", "p_nom_extendable": True, "capital_cost": 1000 * cost}
        network.add(component, name + suffix, carrier=carrier, **common, **vintage, **options)

    for site in series.columns.drop("load"):
        carrier = site.partition("_")[0]
        add("Generator", site, carrier, getattr(COSTS, carrier), p_max_pu=series[site])
    add("Generator", "base", "gas", COSTS.base, marginal_cost=COSTS.base_fuel)
    add("Generator", "peak", "gas", COSTS.peak, marginal_cost=COSTS.peak_fuel)
    losses = dict.fromkeys(["efficiency_store", "efficiency_dispatch"], BATTERY_EFFICIENCY)
    cycles = dict.fromkeys(["cyclic_state_of_charge", "cyclic_state_of_charge_per_period"], True)
    cost = COSTS.battery_power + 4 * COSTS.battery_energy
    add("StorageUnit", "battery", "battery", cost, max_hours=4, **losses, **cycles)
