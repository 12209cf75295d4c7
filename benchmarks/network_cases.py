"""What the network benchmarks share: a synthetic network, the user's own, and a clock."""

import time
from pathlib import Path

import harness
import numpy as np
import pandas as pd
import pypsa

import energy_repset as rep

QUIET = {"log_to_console": False, "progress": False}


def synthetic(nodes, step_hours):
    """A chain of copies of the bundled island, with its weather days apart, and gas capped."""
    year = rep.datasets.load_example().resample(f"{step_hours}h").mean()
    network, buses = pypsa.Network(), pd.Index([f"n{i}" for i in range(nodes)])
    network.set_snapshots(year.index, default_snapshot_weightings=step_hours)
    network.add("Bus", buses)
    rng = np.random.default_rng(0)

    def regional(column, days):
        shifted = [np.roll(year[column], rng.integers(days + 1) * 24 // step_hours) for _ in buses]
        return pd.DataFrame(np.transpose(shifted), year.index, buses) * rng.uniform(0.7, 1, nodes)

    def build(kind, name, cost, **more):
        sized = {"p_nom_extendable": True, "capital_cost": cost}
        network.add(kind, buses, suffix=f" {name}", bus=buses, carrier=name, **sized, **more)

    load = regional("load", 0)
    network.add("Load", buses, bus=buses, p_set=load)
    build("Generator", "wind", 110e3, p_max_pu=regional("wind", 4).round(4))
    build("Generator", "solar", 45e3, p_max_pu=regional("solar", 4).round(4))
    build("Generator", "gas", 95e3, marginal_cost=80)
    build("Generator", "oil", 50e3, marginal_cost=600)
    battery = {"max_hours": 4, "efficiency_store": 0.9, "cyclic_state_of_charge": True}
    build("StorageUnit", "battery", 70e3, **battery)
    network.add("Generator", buses, suffix=" shedding", bus=buses, p_nom=1e4, marginal_cost=5e3)
    lines = {"bus0": buses[:-1], "bus1": buses[1:], "p_min_pu": -1, "p_nom_extendable": True}
    network.add("Link", buses[1:], suffix=" line", capital_cost=30e3, **lines)
    cap = {"sense": "<=", "constant": 0.05 * step_hours * load.sum().sum()}
    network.add("GlobalConstraint", "gas", type="operational_limit", carrier_attribute="gas", **cap)
    return network


def parser():
    """A parser of the options that choose the networks."""
    options = harness.parser(data=False)
    options.add_argument("files", nargs="*", type=Path, help="PyPSA networks, or else a synthetic")
    options.add_argument("--nodes", type=int, default=3, help="of the synthetic network")
    options.set_defaults(step_hours=1)
    return options


def networks(options):
    """The name of each network, and the network."""
    if not options.files:
        yield f"synthetic, {options.nodes} nodes", synthetic(options.nodes, options.step_hours)
    for path in options.files:
        yield path.stem, pypsa.Network(path)


def timed(job, *args, **options):
    """A job's answer, and its wall time in seconds."""
    start = time.perf_counter()
    return job(*args, **options), time.perf_counter() - start
