"""What a network's series are to a planner, from its components and buses and never from names."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from energy_repset.core.roles import Roles
from energy_repset.networks.tables import Network, active, dense
from energy_repset.planning.plans import BATTERY_ENERGY, BATTERY_POWER

SHEDDING_COST = 1000
_LONGEST_BATTERY = 24  # hours; what holds more is a seasonal store


def load_shedding(generators: Any) -> pd.Index:
    """The active generators of fixed size whose MWh costs `SHEDDING_COST` or more."""
    static = generators.static.loc[active(generators)]
    cost = dense(generators, "marginal_cost", static.index).min(axis=0, initial=np.inf)
    is_dear = (static["sign"] > 0) & (cost >= SHEDDING_COST * static["sign"])
    return static.index[is_dear & ~static["p_nom_extendable"]]


class _Feed(NamedTuple):
    """How power reaches a bus from the nearest one that has weather-dependent supply."""

    source: str
    efficiency: float
    column: str | None  # of the efficiency, where it varies


class Structure:
    """A network, and the columns that `pypsa_series` made of it."""

    def __init__(self, network: Network, series: pd.DataFrame) -> None:
        self._network, self._series = network, series
        generators, sites = network.c.generators, self._columns("generators", "p_max_pu")
        supplies = (generators.static["sign"] > 0).drop(load_shedding(generators))
        self._sites = {name: column for name, column in sites.items() if supplies.get(name)}
        self._feeds = self._find_feeds()

    def roles(self) -> Roles:
        """Loads are demand, through what feeds them, and availability is supply."""
        network, feeds = self._network, self._feeds
        loads = network.c.loads.static.loc[active(network.c.loads)]
        loads, columns = loads[loads["bus"].isin(list(feeds))], self._columns("loads", "p_set")
        fed = {columns[name]: feeds[bus] for name, bus in loads["bus"].items() if name in columns}
        flat = loads[~loads.index.isin(list(columns))]
        flat_demand = flat["p_set"] / [feeds[bus].efficiency for bus in flat["bus"]]
        inflow = tuple(self._columns("storage_units", "inflow").values())
        local: dict[str, list[str]] = {}
        for name, column in self._sites.items():
            local.setdefault(network.c.generators.static["bus"][name], []).append(column)
        converted = {n: feed for n, feed in fed.items() if feed.efficiency != 1}
        return Roles(
            demand=tuple(fed),
            supply=(*self._sites.values(), *inflow),
            inflow=inflow,
            efficiencies=tuple((n, f.column or f.efficiency) for n, f in converted.items()),
            regions=tuple((n, tuple(local[feed.source])) for n, feed in fed.items() if local),
            flat_demand=float(flat_demand.sum()),
        )

    def capacities(self, plan: pd.Series) -> dict[str, float]:
        """A plan, by component and name, as `PlanningFeatureEngineer` takes capacities."""

        def sizes(kind: str, attribute: str) -> pd.Series:
            component = self._network.c[kind]
            given = component.static.loc[active(component), attribute].astype(float)
            given.update(plan[plan.index.get_level_values("component") == kind].droplevel(0))
            return given

        units, stores = self._network.c.storage_units, self._network.c.stores
        power, generators = sizes("StorageUnit", "p_nom"), sizes("Generator", "p_nom")
        hours = units.static["max_hours"][power.index]
        is_battery = (hours <= _LONGEST_BATTERY) & (units.static["p_min_pu"][power.index] < 0)
        energy, rate = (hours * power)[is_battery].sum(), power[is_battery].sum()
        # A store is a battery if it gives most of its energy back, and can empty within a day.
        links = self._network.c.links.static.assign(size=sizes("Link", "p_nom"))
        for name, size in sizes("Store", "e_nom").items():
            bus = stores.static["bus"][name]
            back = links[(links["bus0"] == bus) & (links["efficiency"] > 0.8)]
            is_direct = bus in self._feeds and self._feeds[bus].source == bus
            outflow = size if is_direct else (back["size"] * back["efficiency"]).sum()
            if size <= _LONGEST_BATTERY * outflow and np.isfinite(size):
                energy, rate = energy + size, rate + outflow
        found = {column: float(generators[name]) for name, column in self._sites.items()}
        return found | {BATTERY_ENERGY: float(energy), BATTERY_POWER: float(rate)}

    def _columns(self, kind: str, attribute: str) -> dict[str, str]:
        """By asset, the column of each active one's series."""
        component, found = self._network.c[kind], {}
        for name in active(component):
            plain = f"{kind}.{attribute}.{name}"
            for column in (plain, f"{plain} ({component.static['carrier'][name]})"):
                if column in self._series:
                    found[name] = column
        return found

    def _find_feeds(self) -> dict[str, _Feed]:
        """Spread out from the supply, by the fewest steps and then the best efficiency."""
        network = self._network
        sources = list(network.c.generators.static["bus"][list(self._sites)])
        sources = sources or list(network.c.buses.static.index)
        feeds, ways = {bus: _Feed(bus, 1.0, None) for bus in sources}, list(self._ways())
        while True:
            offers = [
                (to, _Feed(feed.source, feed.efficiency * efficiency, column or feed.column))
                for start, to, efficiency, column in ways
                if (feed := feeds.get(start)) and to not in feeds and efficiency > 0
            ]
            if not offers:
                return feeds
            feeds |= dict(sorted(offers, key=lambda offer: offer[1].efficiency))

    def _ways(self) -> Iterator[tuple[str, str, float, str | None]]:
        """From which bus power can go to which, at what mean efficiency, and its column."""
        network = self._network
        for kind in ("lines", "transformers"):
            ends = network.c[kind].static.loc[active(network.c[kind])]
            for first, second in zip(ends["bus0"], ends["bus1"], strict=True):
                yield from ((first, second, 1.0, None), (second, first, 1.0, None))
        for kind, output in ("links", "efficiency"), ("processes", "rate1"):
            component, columns = network.c[kind], self._columns(kind, output)
            names = active(component)
            given = dense(component, output, names).mean(axis=0)
            taken = np.ones(len(names)) if kind == "links" else -dense(component, "rate0", names)[0]
            for name, gives, takes in zip(names, given, taken, strict=True):
                first, second, least = component.static.loc[name, ["bus0", "bus1", "p_min_pu"]]
                if takes > 0:
                    column = columns.get(name) if takes == 1 else None
                    yield first, second, float(gives / takes), column
                if least < 0:
                    yield second, first, 1.0, None
