"""Which columns are demand and which are supply, from their names and their shapes."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from energy_repset.core import vocabulary
from energy_repset.core.context import ProblemContext
from energy_repset.core.errors import ConfigError, listing
from energy_repset.core.series_shapes import Shapes
from energy_repset.core.sums import find_sums
from energy_repset.core.vocabulary import (
    FORECAST,
    SCENARIO,
    TOTAL,
    known_kind,
    matching,
    place,
    words,
)

TYPICAL_COP = 3.0
_DEMAND, _SUPPLY = ("load", "heat"), ("wind", "solar", "hydro")
_IGNORED, _OTHER = "ignored", "other"

Kinds = dict[str, str | None]  # by column; None while nothing is known


@dataclass(frozen=True)
class Roles:
    """What each column is to a planner, by name.

    Attributes:
        demand: The columns that are summed as load, and so share a unit.
        supply: Weather-dependent supply, each in any unit.
        inflow: Those of `supply` that are given, not built: inflow and run of river.
        efficiencies: Demand that is met through a converter, such as heat, each with the column
            or number by which it is divided.
        regions: Demand columns, each with the supply in its own region.
        flat_demand: Further demand that never varies, in the unit of `demand`.
        ignored: Columns that have no say, such as forecasts and installed capacity.
        unknown: Columns without a role, which keep their totals and extremes.
    """

    demand: tuple[str, ...]
    supply: tuple[str, ...]
    inflow: tuple[str, ...] = ()
    efficiencies: tuple[tuple[str, str | float], ...] = ()
    regions: tuple[tuple[str, tuple[str, ...]], ...] = ()
    flat_demand: float = 0.0
    ignored: tuple[str, ...] = ()
    unknown: tuple[str, ...] = ()

    def __str__(self) -> str:
        demand, supply = listing(self.demand) or "flat", listing(self.supply) or "none"
        text = f"Demand: {demand}. Supply: {supply}."
        text += f" No say: {listing(self.ignored)}." * bool(self.ignored)
        unknown = f" No role, so only totals and extremes count: {listing(self.unknown)}."
        return text + unknown * bool(self.unknown)


def find_roles(
    context: ProblemContext, demand: str | Iterable[str] = (), supply: str | Iterable[str] = ()
) -> Roles | None:
    """Take roles from names or patterns, and whichever is not given from the columns.

    A column's name decides where it is plain, as `DE_load`, `wind_speed` or `price`, and
    otherwise the shape of its values does.

    Returns:
        None if no demand was given, and the data is meters, holds scenarios side by side, or
        lacks either demand or supply.
    """
    names = [str(column) for column in context.columns]
    # They stay in the order given, which exports keep.
    demand, supply = (tuple(dict.fromkeys(matching(names, each))) for each in (demand, supply))
    if both := [name for name in demand if name in supply]:
        raise ConfigError(f"{listing(both)} cannot be both demand and supply. Narrow the patterns.")
    is_one_system = context.calendar and SCENARIO not in context.columns.names
    if not (is_one_system or demand or supply):
        return None
    kinds = _find_kinds(context, demand, supply)

    def of_kind(*wanted: str) -> tuple[str, ...]:
        return tuple(name for name in names if kinds[name] in wanted)

    given = {*demand, *supply}
    found_demand = demand or tuple(name for name in of_kind(*_DEMAND) if name not in given)
    found_supply = supply or tuple(name for name in of_kind(*_SUPPLY) if name not in given)
    if supply and not found_demand:
        raise ConfigError(f"None of {listing(names)} looks like demand. Name it with demand=.")
    if not (demand or (found_demand and found_supply)):
        return None
    cops = [name for name in of_kind("cop") if name not in given]
    efficiencies = {name: _cop(name, cops) for name in found_demand if kinds[name] == "heat"}
    placed = {*found_demand, *found_supply, *of_kind(_IGNORED), *efficiencies.values()}
    return Roles(
        found_demand,
        found_supply,
        inflow=tuple(name for name in found_supply if kinds[name] == "hydro"),
        efficiencies=tuple(efficiencies.items()),
        regions=tuple(_regions(found_demand, found_supply)),
        ignored=of_kind(_IGNORED),
        unknown=tuple(name for name in names if name not in placed),
    )


def _find_kinds(context: ProblemContext, demand: Sequence[str], supply: Sequence[str]) -> Kinds:
    """What each column is. One that was given a role is never ignored, nor judged by its shape."""
    at = {str(column): i for i, column in enumerate(context.columns)}
    kinds, shapes = {name: _named_kind(name) for name in at}, Shapes.of(context)
    given = {*demand, *supply}
    free = [name for name in at if name not in given]

    idle = [n for n in free if _is_capacity(n, at[n], shapes) or _has_actual(n, kinds, at, shapes)]
    kinds |= dict.fromkeys(idle, _IGNORED)

    # Loads are summed, so a column of unknown unit is not added to those that are named.
    load_is_named = "load" in kinds.values()
    allowed = {"heat", "wind", "solar", *(() if load_is_named else ["load"])}
    for name in free:
        if kinds[name] is None and (kind := shapes.kind(at[name])) in allowed:
            kinds[name] = kind
    heat = [at[name] for name in at if kinds[name] == "heat"]
    for name in free:
        if kinds[name] is None and shapes.is_cop(at[name], heat):
            kinds[name] = "cop"
        if kinds[name] == "cop" and context.values[:, at[name]].min() <= 0:
            kinds[name] = _OTHER  # nothing can be divided by it

    for kind in (*_DEMAND, *_SUPPLY):
        # The parts of a load are loads, however ragged they are.
        related = (kind, None) if kind == "load" and not load_is_named else (kind,)
        family = [name for name in at if kinds[name] in related]
        series = shapes.series([at[name] for name in family])
        sums = find_sums(series, _named_as_totals(family), one_unit=kind in _DEMAND)
        for total, parts in [(family[i], parts) for i, parts in sums if kinds[family[i]] == kind]:
            kinds |= {family[i]: kinds[family[i]] or kind for i in parts}
            kinds[total] = _IGNORED if total in free else kind
    return kinds


def _named_kind(name: str) -> str | None:
    """The kind that a name shows; None if it leaves that to the shape."""
    kind, found = known_kind(name), words(name)
    if kind == "heat" and "efficiency" in found:
        return "cop"
    if kind == "heat" and found & {"pump", "pumps", "electric", "electricity"}:
        return "load"  # what the heating draws, and not the heat
    if kind == "hydro" and found & vocabulary.STORED and not found & {"inflow", "inflows"}:
        return _OTHER
    if kind in (None, "factor"):
        return _OTHER if found & vocabulary.LOOKALIKES else None
    return kind


def _is_capacity(name: str, column: int, shapes: Shapes) -> bool:
    """Whether a column is installed capacity. Capacity factors often have its name, too."""
    found = words(name)
    if found & vocabulary.CAPACITY and "factor" not in found:
        return shapes.is_slow(column)
    return known_kind(name) in (None, "wind", "solar") and shapes.only_grows(column)


def _has_actual(name: str, kinds: Kinds, at: Mapping[str, int], shapes: Shapes) -> bool:
    """Whether a column is the forecast of another, which has its place or nearly its values."""
    if not words(name) & FORECAST or kinds[name] not in (None, *_DEMAND, *_SUPPLY):
        return False
    here, kind = place(name), kinds[name]
    actuals = [n for n in at if kind in (None, kinds[n]) or kinds[n] is None]
    actuals = [n for n in actuals if not words(n) & FORECAST and not _is_capacity(n, at[n], shapes)]
    if kind and any(kinds[n] and (here <= place(n) or place(n) <= here) for n in actuals):
        return True
    return any(shapes.correlation(at[name], at[n]) > 0.95 for n in actuals)


def _named_as_totals(names: Sequence[str]) -> list[bool]:
    """Whether each name says total, or is the stem of others: `wind` of `wind_onshore`."""
    split = [words(name) for name in names]
    alone = TOTAL - frozenset.intersection(*split) if split else TOTAL
    holders = _holders(split)
    return [bool(own & alone) or sum(own < split[i] for i in holders(own)) > 1 for own in split]


def _holders(names: Sequence[frozenset[str]]) -> Callable[[frozenset[str]], list[int]]:
    """A quick look-up, for some words, of the positions of the names that have them all."""
    having = defaultdict(list)
    for position, name in enumerate(names):
        for word in name:
            having[word].append(position)

    def holders(wanted: frozenset[str]) -> list[int]:
        rarest = min((having[word] for word in wanted), key=len, default=range(len(names)))
        return [position for position in rarest if wanted <= names[position]]

    return holders


def _cop(heat: str, cops: Sequence[str]) -> str | float:
    """The only COP column, or the one that shares most of a place with the heat."""
    shared = {name: len(place(name) & place(heat)) for name in sorted(cops)}
    fitting = [name for name in shared if shared[name] or not place(name) or len(cops) == 1]
    return max(fitting, key=shared.__getitem__) if fitting else TYPICAL_COP


def _regions(demand: Sequence[str], supply: Sequence[str]) -> Iterator[tuple[str, tuple[str, ...]]]:
    """Each demand column with the supply that carries its region: `load_MA` with `solar_MA`."""
    common, sites = frozenset.intersection(*map(place, demand)), list(map(words, supply))
    holders = _holders(sites)
    for name in demand:
        local = holders(region) if (region := place(name) - common) else []
        if all(map(str.isdigit, region)):  # `wind_317_1` is not known to be in region 1
            local = [i for i in local if region == set(filter(str.isdigit, sites[i]))]
        if local:
            yield name, tuple(supply[i] for i in local)
