"""Features that are the parts of a plan's operating cost, for many plausible plans."""

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, field, replace
from fnmatch import fnmatchcase
from itertools import compress
from typing import Any, Literal

import numpy as np

from energy_repset.core.config import NonNegative, Patterns, Positive, Seed, component
from energy_repset.core.context import ProblemContext
from energy_repset.core.errors import ConfigError, DataError, listing
from energy_repset.core.features import Features, Target
from energy_repset.core.roles import Roles, find_roles
from energy_repset.core.scaling import column_importance
from energy_repset.core.vocabulary import SCENARIO
from energy_repset.kernels.arrays import FloatArray, row_chunks
from energy_repset.planning import probes, tuning
from energy_repset.planning.plans import Plans, draw_plans, site_factor
from energy_repset.planning.system import System

_QUANTILES = np.array([0.02, 0.1, 0.3, 0.5, 0.7, 0.9, 0.98])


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
            By default they are found from their names and shapes.
        supply: The same for wind and solar, as capacity factors or in any unit of power.
        roles: All roles in full, in place of those two.
        capacities: Rough capacities, to narrow the plans. By supply column or pattern: the factor
            that turns the column into power in the unit of demand. Also `"battery_energy"` (that
            unit times hours) and with it `"battery_power"`.
        costs: Rough costs, likewise: per year for a unit of each such capacity but the battery's
            power, and `"fuel"` per unit of energy from firm plant. Those left out are drawn for
            demand in MW and costs in euros or dollars.
        margin: How much drier than the truth the representatives should be at k=24, as a share
            of demand. A plan that runs out of stored energy loses far more than one that builds
            a little too much.
        importance: A factor by column, pattern or group on how well its mean and distribution
            are kept. A column at 0 has no say, and no role.
        groups: Sets of columns that each count as one, as for `DirectProfileFeatureEngineer`.
        random_state: The seed of the plans.
    """

    demand: Patterns = ()
    supply: Patterns = ()
    _: KW_ONLY
    roles: Roles | None = None
    capacities: dict[str, NonNegative] | None = None
    costs: dict[str, Positive] | None = None
    margin: NonNegative = 0.01
    importance: dict[str, NonNegative] = field(default_factory=dict)
    groups: dict[str, Patterns] | Literal["auto"] | None = "auto"
    random_state: Seed = 0

    def check(self, context: ProblemContext) -> None:
        """Refuse meters, and series whose demand is unknown."""
        self._roles(context)

    def extract(self, context: ProblemContext, fitted: Mapping[str, Any] | None = None) -> Features:
        """Operate each plan over each period."""
        if not fitted:
            return self._fit(context)
        roles = fitted.get("roles") or Roles(tuple(fitted["demand"]), tuple(fitted["supply"]))
        system = System.of(context, roles, fitted["units"])
        operated = probes.operate(system, Plans(**fitted["plans"]), fitted["levels"])
        return _features(context, operated[0], fitted)

    def _fit(self, context: ProblemContext) -> Features:
        named, rng = self._roles(context), np.random.default_rng(self.random_state)
        importance = column_importance(context, self.importance, self.groups)
        importance[context.find_columns(named.ignored)] = 0
        roles = _with_a_say(context, named, importance)
        system = System.of(context, roles)
        if not system.units[0] > 0 or (named.demand and not roles.demand):
            raise DataError(
                f"The demand ({listing(named.demand)}) has no positive mean, or importance 0. "
                'Name other columns with demand=, or use method="kmedoids".'
            )
        if self.supply and (negative := [n for n in named.supply if n in roles.unknown]):
            raise DataError(
                f"The supply ({listing(negative)}) has no positive mean. Reverse its sign if "
                "output is counted as negative, and otherwise leave it out of supply=."
            )
        capacities, costs = (
            _without_idle(figures or {}, named.supply, roles.supply)
            for figures in (self.capacities, self.costs)
        )
        plans = draw_plans(system, capacities, costs, rng)
        needs = probes.daily_needs(system, plans)
        levels, short = probes.draw_levels(needs, rng)
        found, _ = probes.as_probes(
            plans, levels, probes.operate(system.coarse(), plans, levels), system.shares
        )
        operated = probes.operate(system, plans, levels)
        cyclic, carried = operated @ system.shares
        weights = probes.probe_weights(plans, short, carried)
        fitted = {"roles": roles, "units": system.units, "plans": vars(plans), "levels": levels}
        fitted |= {"weights": weights, **_fit_statistics(context, system, importance)}
        features = _features(context, operated[0], fitted)

        def by_feature(by_probe: FloatArray) -> FloatArray:
            shift = probes.as_features(by_probe[..., None], weights)[:, 0]
            return np.pad(shift, (0, len(features.names) - len(shift)))

        has_margin = np.isin(np.arange(len(weights)), [probes.DEFICIT, probes.BALANCE])[:, None]
        balances = operated[0, probes.BALANCE].T * weights[probes.BALANCE]
        statistics = features.values[:, len(probes.feature_names(len(plans.weight))) :]
        target = Target(
            margin=by_feature(self.margin * has_margin),
            carry=by_feature((carried - cyclic) * np.array(tuning.CARRIED)[:, None]),
            ridge=tuning.RIDGE,
            exposure=probes.exposure(plans, needs, len(context)) * site_factor(system),
            followed=np.hstack([balances, tuning.STATISTICS_FOLLOWED * statistics]),
            probes=found,
            caution=self.margin,
            extremes=_extremes(context, roles.unknown, importance),
        )
        return replace(
            features, importance=importance, roles=roles, target=target, notes=(str(roles),)
        )

    def _roles(self, context: ProblemContext) -> Roles:
        context.need_calendar("PlanningFeatureEngineer", "Use DirectProfileFeatureEngineer.")
        if SCENARIO in context.columns.names:
            raise ConfigError(
                "These columns hold scenarios, which must not be summed as one system. Call "
                "rep.select, which keeps them apart, or give one scenario."
            )
        if self.roles and (self.demand or self.supply):
            raise ConfigError("The roles are given in full, so leave out demand= and supply=.")
        roles = self.roles or find_roles(context, self.demand, self.supply)
        if roles is None:
            raise ConfigError(
                f"PlanningFeatureEngineer cannot tell demand and supply among "
                f"{listing(context.columns)}. Name them with demand= and supply=."
            )
        return roles


def _with_a_say(context: ProblemContext, roles: Roles, importance: FloatArray) -> Roles:
    """The roles without columns of no importance. A site with no positive mean loses its role."""
    names, matters = [str(column) for column in context.columns], importance > 0
    loads = {*compress(names, matters | (context.spread == 0))}
    sites = {*compress(names, matters & (context.step_hours @ context.values > 0))}
    unknown = {*roles.unknown, *(name for name in roles.supply if name not in sites)}
    return replace(
        roles,
        demand=tuple(name for name in roles.demand if name in loads),
        supply=tuple(name for name in roles.supply if name in sites),
        unknown=tuple(name for name in compress(names, matters) if name in unknown),
    )


def _extremes(
    context: ProblemContext, names: Sequence[str], importance: FloatArray
) -> tuple[int, ...]:
    """The periods with the peaks and then the troughs of these columns, by importance and name."""
    columns = sorted(
        context.find_columns(names), key=lambda c: (-importance[c], str(context.columns[c]))
    )
    series = context.values[:, columns]
    periods = context.step_items[np.r_[series.argmax(axis=0), series.argmin(axis=0)]]
    return tuple(dict.fromkeys(periods.tolist()))


def _fit_statistics(
    context: ProblemContext, system: System, importance: FloatArray
) -> dict[str, Any]:
    columns, chunks = system.columns[system.columns >= 0], row_chunks(*context.values.shape)
    others = np.setdiff1d(np.flatnonzero(importance), [*columns, *system.converters.values()])
    emphasis = importance / (importance[columns].max(initial=0) or 1)
    size = sum(np.abs(context.values[rows]).sum(axis=0) for rows in chunks) / len(context.values)
    return {
        "mean_factor": tuning.MEAN_WEIGHT * emphasis / np.where(size, size, 1),
        "others": others,
        "quantiles": np.quantile(context.values[:, others], _QUANTILES, axis=0),
        "tail_factor": tuning.TAIL_WEIGHT * emphasis[others] / context.spread[others],
    }


def _features(context: ProblemContext, operated: FloatArray, fitted: Mapping[str, Any]) -> Features:
    statistics, names = _statistics(context, fitted)
    values = np.vstack([probes.as_features(operated, fitted["weights"]), statistics]).T
    return Features(values, probes.feature_names(operated.shape[1]) + names, fitted)


def _without_idle(
    figures: Mapping[str, float], named: Sequence[str], active: Sequence[str]
) -> dict[str, float]:
    """Leave out the figures that concern only sites with no output or no importance."""

    def hits(key: str, sites: Sequence[str]) -> bool:
        return any(site == key or fnmatchcase(site, key) for site in sites)

    return {key: x for key, x in figures.items() if hits(key, active) or not hits(key, named)}


def _statistics(context: ProblemContext, terms: Mapping[str, Any]) -> tuple[FloatArray, list[str]]:
    """Features x periods: each column's mean and, if it has no role, its excess over quantiles."""
    mean, counted = context.item_means, np.flatnonzero(terms["mean_factor"])
    rows = [(mean(context.values) * terms["mean_factor"])[:, counted].T]
    names = [f"{column} mean" for column in context.columns[counted]]
    side, tail = np.where(_QUANTILES < 0.5, -1, 1), np.minimum(_QUANTILES, 1 - _QUANTILES)
    for i, column in enumerate(terms["others"]):
        excess = np.maximum((context.values[:, [column]] - terms["quantiles"][:, i]) * side, 0)
        rows.append((mean(excess) * terms["tail_factor"][i] / np.sqrt(tail)).T)
        names += [f"{context.columns[column]} beyond its {q:.0%} quantile" for q in _QUANTILES]
    return np.vstack(rows), names
