"""Features that are the parts of a plan's operating cost, for many plausible plans."""

from collections.abc import Mapping
from dataclasses import KW_ONLY, field
from typing import Any, Literal

import numpy as np

from energy_repset.core.config import NonNegative, Patterns, Positive, Seed, component
from energy_repset.core.context import ProblemContext
from energy_repset.core.errors import ConfigError, DataError, listing
from energy_repset.core.features import Features
from energy_repset.core.roles import Roles, find_roles
from energy_repset.features.plans import Plans, System, draw_plans, log_uniform
from energy_repset.features.scaling import column_importance
from energy_repset.kernels.arrays import FloatArray, row_chunks
from energy_repset.kernels.dispatch import firm_need, unmet_load

# Each probe's weight on its value, and on its difference within a pair of plans.
_PROBES = {
    "peak": (0.8, 0.56),
    "shoulder": (0.9, 0.63),
    "base": (0.8, 0.56),
    "deficit": (3.0, 2.1),
    "surplus": (0.8, 0.56),
    "balance": (5.0, 0.0),
}
_SHORT_DAYS = ((0.002, 0.012), (0.03, 0.12), (0.12, 0.5))  # at the peak, shoulder and base levels
_SHORT_HOURS = 1 / 3  # of such a day
_LEVEL_SPREAD = 0.04
_ELECTROLYSER = (0.2, 0.8)  # multiples of mean demand
_SEASONAL_ROUND_TRIP, _BALANCE_WIDTH = 0.3, 0.04
_CARRY = 0.6
_MEAN_WEIGHT, _TAIL_WEIGHT, _QUANTILES = 1.5, 1.0, (0.02, 0.1, 0.3, 0.5, 0.7, 0.9, 0.98)
_RIDGE = 8e-3


@component
class PlanningFeatureEngineer:
    """Describe each period by what it would cost to serve under plausible plans.

    Plans of wind, solar and a battery are screened under widely drawn costs, for the whole system
    and for each demand column alone. For each plan, a period's features are the energy left above
    a peak, a shoulder and a base level of firm capacity, its whole deficit, its usable surplus,
    and the balance that a seasonal store would see. The mean of every column follows, and the
    distribution of those without a role. No solver is run.

    Args:
        demand: Names or patterns of the demand columns, which are summed and must share a unit.
            By default they are found from their names.
        supply: The same for wind and solar, as capacity factors or in any unit of power.
        capacities: Rough capacities, to narrow the plans. By supply column or pattern: the factor
            that turns the column into power in the unit of demand. Also `"battery_energy"` (that
            unit times hours) and with it `"battery_power"`.
        costs: Rough costs, likewise: per year for a unit of each such capacity but the battery's
            power, and `"fuel"` per unit of energy from firm plant. Those left out are drawn for
            demand in MW and costs in euros or dollars.
        margin: How much drier than the truth 12 representatives should be, as a share of demand.
            A plan that runs out of stored energy loses far more than one that builds a little
            too much.
        importance: A factor by column, pattern or group on how well its mean and distribution
            are kept. A column at 0 has no say, and no role.
        groups: Sets of columns that each count as one, as for `DirectProfileFeatureEngineer`.
        random_state: The seed of the plans.
    """

    demand: Patterns = ()
    supply: Patterns = ()
    _: KW_ONLY
    capacities: dict[str, NonNegative] | None = None
    costs: dict[str, Positive] | None = None
    margin: NonNegative = 0.016
    importance: dict[str, NonNegative] = field(default_factory=dict)
    groups: dict[str, Patterns] | Literal["auto"] | None = "auto"
    random_state: Seed = 0

    def check(self, context: ProblemContext) -> None:
        """Refuse meters, and series whose demand is unknown."""
        self._roles(context)

    def extract(self, context: ProblemContext, fitted: Mapping[str, Any] | None = None) -> Features:
        """Operate each plan over each period."""
        terms, system = self._fit(context) if fitted is None else (dict(fitted), None)
        system = system or System.of(context, terms["columns"], terms["units"])
        plans = Plans(**terms["plans"])
        cyclic, carried = _operate(system, plans, terms["levels"])
        shares = context.mass / context.mass.sum()
        if fitted is None:
            terms |= _weigh(plans, terms["short"], carried[-1] @ shares)
        probes = _weighted(cyclic, terms)
        statistics, statistic_names = _column_statistics(context, terms)
        if fitted is None:
            gain = (carried - cyclic) @ shares * _CARRY * (context.mass.max() >= 24)
            terms |= _aims(terms, gain, self.margin, len(statistic_names))
        count = len(plans.weight)
        names = [f"{probe}, plan {i}" for probe in _PROBES for i in range(count)]
        names += [f"{probe}, pair {i}" for probe in list(_PROBES)[:-1] for i in range(count // 2)]
        return Features(np.vstack([probes, statistics]).T, names + statistic_names, terms)

    def _roles(self, context: ProblemContext) -> Roles:
        if context.calendar is None:
            raise ConfigError(
                "PlanningFeatureEngineer describes periods of a power system, not meters. "
                "Use DirectProfileFeatureEngineer."
            )
        roles = find_roles(context.columns, self.demand, self.supply)
        if roles is None:
            raise ConfigError(
                f"PlanningFeatureEngineer cannot tell demand and supply among "
                f"{listing(context.columns)}. Name them with demand= and supply=."
            )
        return roles

    def _fit(self, context: ProblemContext) -> tuple[dict[str, Any], System]:
        """The columns, plans and levels on which all periods are described."""
        named, position = self._roles(context), {str(c): i for i, c in enumerate(context.columns)}
        importance = column_importance(context, self.importance, self.groups)
        means = context.step_hours @ context.values / context.step_hours.sum()
        has_say = (importance > 0) | (context.spread == 0)
        roles = Roles(  # sorted, so that the order of the columns does not decide
            tuple(sorted(c for c in named.demand if has_say[position[c]])),
            tuple(
                sorted(
                    c for c in named.supply if min(importance[position[c]], means[position[c]]) > 0
                )
            ),
        )
        columns = np.array([position[c] for c in roles.demand + roles.supply], dtype=np.intp)
        units, loads = means[columns], len(roles.demand)
        if units[:loads].sum() <= 0:
            raise DataError(
                f"The demand ({listing(named.demand)}) has no positive mean, or importance 0. "
                'Name other columns with demand=, or use method="kmedoids".'
            )
        units[:loads] = units[:loads].sum()
        system, rng = System.of(context, columns, units), np.random.default_rng(self.random_state)
        plans = draw_plans(system, roles, units, self.capacities or {}, self.costs or {}, rng)
        levels, short = _draw_levels(system, plans, rng)
        others = np.setdiff1d(np.flatnonzero(importance), columns)
        emphasis = importance / (importance[columns].max() or 1)
        size = sum(
            np.abs(context.values[rows]).sum(axis=0) for rows in row_chunks(*context.values.shape)
        )
        terms = {
            "columns": columns,
            "units": units,
            "plans": vars(plans),
            "levels": levels,
            "short": short,
            "importance": importance,
            "mean_factor": _MEAN_WEIGHT * emphasis * len(context.values) / np.where(size, size, 1),
            "others": others,
            "quantiles": np.quantile(context.values[:, others], _QUANTILES, axis=0),
            "tail_factor": _TAIL_WEIGHT * emphasis[others] / context.spread[others],
            "ridge": _RIDGE,
            "notes": [str(roles)],
        }
        return terms, system


def _draw_levels(
    system: System, plans: Plans, rng: np.random.Generator
) -> tuple[FloatArray, FloatArray]:
    """Each plan's five levels of firm supply, and the share of hours short at the first three.

    The fourth level is 0, and the fifth lies below it by the size of an electrolyser.
    """
    days, pairs = system.days(), len(plans.weight) // 2
    short = np.tile([log_uniform(*bounds, pairs, rng) for bounds in _SHORT_DAYS], 2)
    ranks, levels = (days.shape[1] * (1 - short)).astype(int), np.zeros((5, 2 * pairs))
    for part in row_chunks(2 * pairs, days[0].size):
        net = np.tensordot(plans.net[part].astype(days.dtype), days, 1)
        need = np.sort(firm_need(net, plans.energy[part] / system.step_hours, plans.power[part]))
        levels[:3, part] = np.take_along_axis(need.T, ranks[:, part], axis=0)
    levels[:3] = np.maximum(levels[:3], 0) - np.tile(rng.uniform(0, _LEVEL_SPREAD, (3, pairs)), 2)
    levels[4] = -np.tile(log_uniform(*_ELECTROLYSER, pairs, rng), 2)
    return levels, _SHORT_HOURS * short


def _operate(system: System, plans: Plans, levels: FloatArray) -> FloatArray:
    """2 x probes x plans x periods, with batteries that cycle within a period and that do not."""
    profiles, energy = system.profiles, plans.energy / system.step_hours
    probes = np.empty((2, len(_PROBES), len(energy), profiles.shape[1]))
    for part in row_chunks(len(energy), profiles[0].size):
        net = np.tensordot(plans.net[part].astype(profiles.dtype), profiles, 1)
        net = np.ascontiguousarray(np.moveaxis(net, 2, 0))
        for probe, level in enumerate(levels[:, part, None].astype(net.dtype)):
            probes[:, probe, part] = unmet_load(net - level, energy[part], plans.power[part])
    deficit = probes[:, 3]
    probes[:, 4] = deficit - probes[:, 4] - levels[4, :, None]  # what the electrolyser can take
    probes[:, 5] = deficit - _SEASONAL_ROUND_TRIP * probes[:, 4]
    return probes


def _weigh(plans: Plans, short: FloatArray, balance: FloatArray) -> dict[str, Any]:
    """The weights of the probes and of their differences, probes x plans.

    Energy above a level counts by the inverse of its share of hours, as its price does. A balance
    counts where it is near 0, since only such a plan could live on a seasonal store.
    """
    squares = np.square(balance / _BALANCE_WIDTH)
    closeness = np.exp((squares.min() - squares) / 4)
    closeness /= np.linalg.norm(closeness * plans.weight) / np.linalg.norm(plans.weight)
    weights = np.vstack([1 / short, np.ones((2, len(balance))), closeness]) * plans.weight
    on_value, on_difference = np.array(list(_PROBES.values())).T[:, :, None]
    return {
        "value_weights": weights * on_value,
        "difference_weights": (weights * on_difference)[:-1, : len(balance) // 2],
    }


def _weighted(probes: FloatArray, terms: Mapping[str, Any]) -> FloatArray:
    """Features x periods, from probes x plans x periods."""
    first, second = np.split(probes[:-1], 2, axis=1)
    values = probes * terms["value_weights"][..., None]
    differences = (first - second) * terms["difference_weights"][..., None]
    return np.vstack([*values, *differences])


def _aims(terms: Mapping[str, Any], gain: FloatArray, margin: float, more: int) -> dict[str, Any]:
    """Per feature: the shifts of the target, and how closely the assignment should follow it."""

    def spread_out(by_probe: FloatArray, rest: float = 0) -> FloatArray:
        return np.append(_weighted(by_probe[..., None], terms), np.full(more, rest))

    is_short = np.isin(list(_PROBES), ["deficit", "balance"])[:, None] * np.ones_like(gain)
    is_balance = is_short * (np.array(list(_PROBES)) == "balance")[:, None]
    return {
        "carry": spread_out(gain),
        "margin": spread_out(margin * is_short),
        "followed": np.where(spread_out(is_balance, rest=-1) > 0, 1.0, spread_out(0 * gain, 0.2)),
    }


def _column_statistics(
    context: ProblemContext, terms: Mapping[str, Any]
) -> tuple[FloatArray, list[str]]:
    """Features x periods: each column's mean, and for those without a role its tails."""
    assert context.calendar is not None
    bounds, hours = context.calendar.bounds, context.step_hours
    from scipy import sparse

    averaging = sparse.csr_array(
        (hours / context.mass[context.calendar.item], np.arange(len(hours)), bounds)
    )
    counted = np.flatnonzero(terms["mean_factor"])
    rows = [((averaging @ context.values) * terms["mean_factor"])[:, counted].T]
    names = [f"{column} mean" for column in context.columns[counted]]
    for column, levels, factor in zip(
        terms["others"], terms["quantiles"].T, terms["tail_factor"], strict=True
    ):
        side = np.where(np.array(_QUANTILES) < 0.5, -1, 1)
        beyond = np.maximum((context.values[:, column, None] - levels) * side, 0)
        rarity = np.sqrt(len(side) * np.minimum(_QUANTILES, np.subtract(1, _QUANTILES)))
        rows.append((averaging @ beyond * factor / rarity).T)
        names += [
            f"{context.columns[column]} beyond its {share:.0%} quantile" for share in _QUANTILES
        ]
    return np.vstack(rows), names
