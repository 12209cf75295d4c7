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
_MOST = 0.8  # an efficiency above this gives most of the energy back
_ELECTRIC = ("AC", "DC")  # PyPSA's carriers of the power grid


def load_shedding(generators: Any) -> pd.Index:
    """The active generators of fixed size whose MWh costs `SHEDDING_COST` or more."""
    static = generators.static.loc[active(generators)]
    cost = dense(generators, "marginal_cost", static.index).min(axis=0, initial=np.inf)
    is_dear = (static["sign"] > 0) & (cost >= SHEDDING_COST * static["sign"])
    return static.index[is_dear & ~static["p_nom_extendable"]]


class _Feed(NamedTuple):
    """How power reaches a bus from the nearest one of the grid with weather-dependent supply."""

    source: str
    efficiency: float
    column: str | None  # of the efficiency, where it varies


class _Way(NamedTuple):
    """Power can go from one bus to another, at this mean efficiency."""

    start: str
    to: str
    efficiency: float = 1.0
    column: str | None = None  # of the efficiency, where it varies
    link: str | None = None  # whose size limits what goes in


class Structure:
    """A network, and the columns that `pypsa_series` made of it."""

    def __init__(self, network: Network, series: pd.DataFrame) -> None:
        self._network, self._series = network, series
        generators, sites = network.c.generators, self._columns("generators", "p_max_pu")
        supplies = (generators.static["sign"] > 0).drop(load_shedding(generators))
        self._sites = {name: column for name, column in sites.items() if supplies.get(name)}
        self._buses = {name: generators.static["bus"][name] for name in self._sites}
        self._supplied = list(self._buses.values()) or list(network.c.buses.static.index)
        self._ways = list(self._find_ways())
        self._feeds = self._find_feeds()

    def roles(self) -> Roles:
        """Loads are demand, through what feeds them, and availability is supply."""
        network, feeds = self._network, self._feeds
        loads = network.c.loads.static.loc[active(network.c.loads)]
        loads = loads[loads["bus"].isin(list(feeds)) & (loads["sign"] < 0)]
        columns = self._columns("loads", "p_set")
        fed = {columns[name]: feeds[bus] for name, bus in loads["bus"].items() if name in columns}
        flat = loads[~loads.index.isin(list(columns))]
        flat_demand = flat["p_set"] / [feeds[bus].efficiency for bus in flat["bus"]]
        inflow = tuple(self._columns("storage_units", "inflow").values())
        local: dict[str, list[str]] = {}
        for name, column in self._sites.items():
            local.setdefault(feeds[self._buses[name]].source, []).append(column)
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
        # A store is a battery if it gives most of its energy back to the grid within a day.
        links, grid = sizes("Link", "p_nom"), self._grid()
        back = [way for way in self._ways if way.link and way.to in grid and way.efficiency > _MOST]
        for name, size in sizes("Store", "e_nom").items():
            bus = stores.static["bus"][name]
            outflow = sum(links[way.link] * way.efficiency for way in back if way.start == bus)
            if (bus in grid and bus in self._supplied) or np.isinf(outflow):
                outflow = size
            if size <= _LONGEST_BATTERY * outflow and np.isfinite(size):
                energy, rate = energy + size, rate + outflow
        found = {
            column: float(generators[name] / self._feeds[self._buses[name]].efficiency)
            for name, column in self._sites.items()
        }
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

    def _grid(self) -> set[str]:
        """The buses that carry electricity, or give most of what they get to one that does."""
        carriers = self._network.c.buses.static["carrier"]
        sources = carriers[carriers.index.isin([feed.source for feed in self._feeds.values()])]
        grid = set(carriers.index[carriers.isin([*_ELECTRIC, *sources])])
        return grid | {way.start for way in self._ways if way.to in grid and way.efficiency > _MOST}

    def _find_feeds(self) -> dict[str, _Feed]:
        """Spread out from the supply, by the fewest steps and then the best efficiency.

        The grid goes first, so that solar collectors or rooftops make no region of their own.
        """
        carriers, feeds = self._network.c.buses.static["carrier"], dict[str, _Feed]()
        electric = [bus for bus in self._supplied if carriers.get(bus) in _ELECTRIC]
        for sources in electric, self._supplied:
            offers = [(bus, _Feed(bus, 1.0, None)) for bus in sources if bus not in feeds]
            while offers:
                feeds |= dict(sorted(offers, key=lambda offer: offer[1].efficiency))
                offers = [
                    (to, _Feed(feed.source, feed.efficiency * efficiency, column or feed.column))
                    for start, to, efficiency, column, _ in self._ways
                    if (feed := feeds.get(start)) and to not in feeds and efficiency > 0
                ]
        return feeds

    def _find_ways(self) -> Iterator[_Way]:
        """Lines go both ways, and links and processes whichever way their limits allow."""
        network = self._network
        for kind in ("lines", "transformers"):
            ends = network.c[kind].static.loc[active(network.c[kind])]
            for first, second in zip(ends["bus0"], ends["bus1"], strict=True):
                yield from (_Way(first, second), _Way(second, first))
        for kind, output in ("links", "efficiency"), ("processes", "rate1"):
            component, columns = network.c[kind], self._columns(kind, output)
            names, is_link = active(component), kind == "links"
            given, least, most = (
                dense(component, key, names).T for key in (output, "p_min_pu", "p_max_pu")
            )
            taken = np.ones(len(names)) if is_link else -dense(component, "rate0", names)[0]
            for name, gives, takes, low, high in zip(names, given, taken, least, most, strict=True):
                first, second = component.static.loc[name, ["bus0", "bus1"]]
                if takes > 0 and (high > 0).any():
                    column = columns.get(name) if takes == 1 else None
                    link = name if is_link else None
                    yield _Way(first, second, float(gives.mean() / takes), column, link)
                if (low < 0).any() and (high > 0).any():
                    yield _Way(second, first)
                elif (low < 0).any() and gives.all():  # a heat pump that is sized by its heat
                    yield _Way(second, first, float((takes / gives).mean()))
