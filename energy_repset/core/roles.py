"""Which columns are demand, and which are weather-dependent supply."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

import pandas as pd

from energy_repset.core.context import match_columns
from energy_repset.core.errors import ConfigError, listing

_DEMAND = frozenset({"load", "loads", "demand", "demands", "totaldemand", "consumption"})
_SUPPLY = frozenset({"wind", "onwind", "offwind", "solar", "pv", "photovoltaic", "photovoltaics"})
_NOT_POWER = frozenset(
    {"speed", "direction", "gust", "angle", "zenith", "azimuth", "elevation", "temperature"}
    | {"price", "cost", "net", "residual", "shedding", "response", "curtailment", "curtailed"}
)
_OTHER_CARRIERS = frozenset({"heat", "gas", "hydrogen", "h2", "water"})
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+")


@dataclass(frozen=True)
class Roles:
    """The names of the demand columns, which share a unit, and of the supply columns."""

    demand: tuple[str, ...]
    supply: tuple[str, ...]

    def __str__(self) -> str:
        return f"Demand: {listing(self.demand)}. Supply: {listing(self.supply) or 'none'}."

    def regions(self) -> dict[str, tuple[str, ...]]:
        """For each demand column, the supply columns that carry its region in their names.

        `load_MA` goes with `solar_MA`. Where no name tells, it goes with all supply.
        """
        common = frozenset.intersection(*map(words, self.demand))
        sites = {site: words(site) for site in self.supply}
        regions = {}
        for name in self.demand:
            place = words(name) - common - _DEMAND
            local = tuple(site for site in sites if place and place <= sites[site])
            regions[name] = local or self.supply
        return regions


def words(name: str) -> frozenset[str]:
    """The lower-case words and numbers of a name, split at punctuation and in camelCase."""
    parts = _WORD.findall(name) + re.findall(r"[^\W_]+", name)
    return frozenset(part.casefold() for part in parts)


def find_roles(
    columns: Iterable[object], demand: str | Iterable[str] = (), supply: str | Iterable[str] = ()
) -> Roles | None:
    """Take roles from names or patterns, and whichever is not given from the column names.

    A name that has the word load, demand or consumption is demand, and one with wind, solar or pv
    is supply, unless it is plainly something else: `wind_speed`, `net_load`, `heat_demand`.

    Returns:
        None if no role was given and the names do not show both demand and supply.
    """
    names = pd.Index([str(column) for column in columns])
    given_demand = tuple(names[match_columns(names, demand or ())])
    given_supply = tuple(names[match_columns(names, supply or ())])
    if both := [name for name in given_demand if name in given_supply]:
        raise ConfigError(f"{listing(both)} cannot be both demand and supply. Narrow the patterns.")
    guessed = {name: _guess(name) for name in names if name not in given_demand + given_supply}
    roles = Roles(
        given_demand or tuple(name for name, role in guessed.items() if role == "demand"),
        given_supply or tuple(name for name, role in guessed.items() if role == "supply"),
    )
    if given_supply and not roles.demand:
        raise ConfigError(f"None of {listing(names)} is named like demand. Name it with demand=.")
    return roles if given_demand or (roles.demand and roles.supply) else None


def _guess(name: str) -> str | None:
    found = words(name)
    if found & _NOT_POWER:
        return None
    if found & _SUPPLY:
        return "supply"
    return "demand" if found & _DEMAND and not found & (_OTHER_CARRIERS | {"factor"}) else None
