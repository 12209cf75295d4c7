"""Plausible plans for a power system: what a planner might build, under many sets of costs."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np
import pandas as pd

from energy_repset.core.vocabulary import match_columns
from energy_repset.kernels.arrays import FloatArray
from energy_repset.planning import tuning
from energy_repset.planning.screening import screen
from energy_repset.planning.system import System

BATTERY_ENERGY, BATTERY_POWER, FUEL = "battery_energy", "battery_power", "fuel"


@dataclass(frozen=True, eq=False)
class Plans:
    """Plans in pairs: plan i and plan i + half lie on either side of one that was found.

    Attributes:
        net: Plans x series, the factors that turn a system's profiles into net load.
        energy: The battery's size, in hours of mean demand.
        power: Its power, as a multiple of mean demand.
        weight: How much each plan counts. The squares of the whole system's plans sum to 1.
    """

    net: FloatArray
    energy: FloatArray
    power: FloatArray
    weight: FloatArray


def draw_plans(
    system: System,
    capacities: Mapping[str, float],
    costs: Mapping[str, float],
    rng: np.random.Generator,
) -> Plans:
    """Screen a plan for each draw of costs, for the whole system and for each region alone.

    Args:
        system: The profiles.
        capacities: As for `PlanningFeatureEngineer`.
        costs: As for `PlanningFeatureEngineer`.
        rng: Draws costs and steps.
    """
    served, allowed, weight = _scopes(system, tuning.SYSTEM_PLANS, tuning.REGION_PLANS)
    count, is_whole = len(served), np.arange(len(served)) < tuning.SYSTEM_PLANS

    # From here on the battery is a last column beside the sites, with its size in days.
    yields = np.append(system.units[system.loads :], 1 / 24)
    per_energy = _by_name(costs, system.roles.supply, FUEL) / (8760 * yields)
    fuels = (costs[FUEL] / 1.2, costs[FUEL] * 1.2) if FUEL in costs else tuning.FUEL_COSTS
    # With many sites a model overfits the chosen days, so site costs widen by sqrt(sites / 4).
    prices = draw_costs(system, count, rng, tuning.SITE_SPREAD * site_factor(system), per_energy)
    prices /= log_uniform(*fuels, count, rng)[:, None]

    peers = allowed @ (system.is_solar[:, None] == system.is_solar).astype(float)
    start = np.column_stack([0.5 * allowed / np.maximum(peers, 1), np.full(count, 0.1)])
    if (inflow := np.flatnonzero(system.is_inflow)).size:
        start[:, inflow] = allowed[:, inflow] * draw_inflow(system, count, rng)
        prices[:, inflow] = np.nan
    given = _by_name(capacities, system.roles.supply, BATTERY_POWER) * yields / system.units[0]
    is_given = is_whole[:, None] & ~np.isnan(given)
    start[is_given] = (given * np.exp(tuning.GIVEN_SPREAD * rng.normal(size=start.shape)))[is_given]
    prices[is_given] = np.nan

    sample = system.sample()
    demand = np.tensordot(served.astype(sample.dtype), sample[: system.loads], 1)
    built = screen(demand, sample[system.loads :], start, prices)
    hours = log_uniform(*tuning.BATTERY_HOURS, count, rng)
    if capacities.get(BATTERY_POWER) and capacities.get(BATTERY_ENERGY):
        hours[is_whole] = capacities[BATTERY_ENERGY] / capacities[BATTERY_POWER]
    return _pairs(served, built[:, :-1], 24 * built[:, -1], hours, weight, rng)


def as_built(system: System, capacities: Mapping[str, float]) -> FloatArray:
    """A row for `plans_near`, from capacities as `PlanningFeatureEngineer` takes them."""
    sites = [capacities.get(name, 0) for name in system.roles.supply] * system.units[system.loads :]
    energy = capacities.get(BATTERY_ENERGY, 0)
    power = capacities.get(BATTERY_POWER, energy / np.mean(tuning.BATTERY_HOURS))
    return np.asarray(np.r_[sites, energy, power].clip(min=0) / system.units[0])


def plans_near(system: System, built: FloatArray, rng: np.random.Generator) -> Plans:
    """Neighbours of plans that a model made, which it might turn to next.

    Args:
        system: The profiles.
        built: A row for each plan: each site's energy as a share of demand, and the battery's
            energy and power.
        rng: Draws the neighbours.
    """
    pairs = tuning.NEIGHBOURS // 2
    served, allowed, weight = _scopes(system, pairs, pairs // 4)
    rows = built[np.arange(len(served)) % len(built)]
    sites, (energy, power) = rows[:, :-2], rows[:, -2:].T
    hours = np.divide(energy, power, out=np.full(len(rows), 4.0), where=(energy > 0) & (power > 0))
    _move_between_sites(system, sites[len(built) :], rng)
    # A region keeps what is built in it, and its own part of the battery.
    sites = sites * allowed * np.where(allowed.all(axis=1), 1, served.max(axis=1))[:, None]
    return _pairs(served, sites, energy, hours, weight, rng)


def _move_between_sites(system: System, plans: FloatArray, rng: np.random.Generator) -> None:
    """In each plan, move a part of either wind or solar to one of its sites."""
    free = np.flatnonzero(~system.is_inflow)
    for plan in plans if len(free) else ():
        kin = free[system.is_solar[free] == system.is_solar[free[rng.integers(len(free))]]]
        odds = np.cumsum(system.peaks[kin] ** -4)  # a model builds where the yield is good
        moved = plan[kin] * rng.uniform(0, tuning.SHIFTED_SHARE)
        plan[kin] -= moved
        plan[kin[odds.searchsorted(rng.random() * odds[-1])]] += moved.sum()


def _pairs(
    served: FloatArray,
    sites: FloatArray,
    energy: FloatArray,
    hours: FloatArray,
    weight: FloatArray,
    rng: np.random.Generator,
) -> Plans:
    """Take one random step from each plan, and the opposite step."""
    centres = np.column_stack([sites, energy + tuning.LEAST_BATTERY])
    spreads = np.append([tuning.SITE_STEP] * sites.shape[1], tuning.BATTERY_STEP)
    step = np.exp(rng.normal(size=centres.shape) * spreads)
    moved = np.vstack([centres * step, centres / step])
    return Plans(
        net=np.hstack([np.tile(served, (2, 1)), -moved[:, :-1]]),
        energy=moved[:, -1],
        power=moved[:, -1] / np.tile(hours, 2),
        weight=np.tile(np.sqrt(weight / 2), 2),
    )


def site_factor(system: System) -> float:
    """The square root of a quarter of the number of sites, from 1 to 4."""
    return float(np.clip(np.sqrt(len(system.roles.supply) / 4), 1, 4))


def log_uniform(low: float, high: float, count: int, rng: np.random.Generator) -> FloatArray:
    """Numbers spread evenly in logarithm between two bounds, in random order."""
    return low * (high / low) ** ((rng.permutation(count) + 0.5) / count)


def _log_normal(spread: float, count: int, rng: np.random.Generator) -> FloatArray:
    normal = NormalDist(0, spread)
    return np.exp([normal.inv_cdf((rank + 0.5) / count) for rank in rng.permutation(count)])


def draw_costs(
    system: System,
    count: int,
    rng: np.random.Generator,
    site_spread: float,
    given: FloatArray | None = None,
) -> FloatArray:
    """Draws x (sites + 1) costs per unit of energy; around the given ones where those are not NaN.

    Sites of one kind cost the same per unit of peak output, so that units do not matter. The last
    column is a battery's that cycles daily.
    """
    costs = np.full((count, len(system.peaks) + 1), tuning.SITE_COST)
    for kind in (system.is_solar, ~system.is_solar):
        kind = kind & ~system.is_inflow
        relative = system.peaks[kind] / system.peaks[kind].min(initial=np.inf)
        costs[:, :-1][:, kind] *= np.outer(_log_normal(tuning.KIND_SPREAD, count, rng), relative)
    costs[:, -1] = tuning.BATTERY_COST * _log_normal(tuning.BATTERY_SPREAD, count, rng)
    given = np.full(costs.shape[1], np.nan) if given is None else given
    spread = np.where(np.append(np.isnan(given[:-1]), False), site_spread, tuning.SITE_SPREAD)
    return np.asarray(
        np.where(np.isnan(given), costs, given) * np.exp(spread * rng.normal(size=costs.shape))
    )


def draw_inflow(system: System, count: int, rng: np.random.Generator) -> FloatArray:
    """Draws x inflows: each one's energy as a share of demand, since its unit is unknown."""
    inflows = int(system.is_inflow.sum())
    return rng.uniform(0, tuning.INFLOW_SHARE / max(inflows, 1), (count, inflows))


def _scopes(system: System, whole: int, regional: int) -> tuple[FloatArray, FloatArray, FloatArray]:
    """For each plan: the factors on the demand that it serves, its sites, and its weight."""
    roles, means = system.roles, system.means[: system.loads]
    served, allowed = np.ones((whole, len(means))), np.ones((whole, len(roles.supply)))
    local = dict(roles.regions)
    places: dict[object, list[int]] = {}  # load and heat that share their sites are one region
    for row, name in enumerate(roles.demand):
        places.setdefault(local.get(name, name), []).append(row)
    regions = [rows for rows in places.values() if means[rows].sum() > 0]
    regions = sorted(regions, key=lambda rows: -means[rows].sum())[: tuning.MOST_REGIONS]
    count = max(len(regions), regional) if len(regions) > 1 else 0
    alone, own = np.zeros((count, len(means))), np.zeros((count, len(roles.supply)))
    for plan in range(count):
        rows = regions[plan % len(regions)]
        alone[plan, rows] = 1 / means[rows].sum()
        own[plan] = np.isin(roles.supply, local.get(roles.demand[rows[0]], roles.supply))
    weight = np.r_[np.full(whole, 1 / whole), np.full(count, tuning.REGION_WEIGHT / max(count, 1))]
    return np.vstack([served, alone]), np.vstack([allowed, own]), weight


def _by_name(values: Mapping[str, float], sites: Sequence[str], other: str) -> FloatArray:
    """The value for each site and the battery's energy, or NaN. One `other` key is allowed."""
    names = pd.Index([*sites, BATTERY_ENERGY, other])
    found = np.full(len(names), np.nan)
    for key, value in values.items():
        columns = match_columns(names, key)
        found[columns if key in names else columns[columns < len(sites)]] = value
    return found[:-1]
