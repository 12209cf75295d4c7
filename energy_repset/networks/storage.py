"""Storage in a reduced PyPSA network: cycling within a representative, or linked through time."""

from collections.abc import Sequence

import linopy
import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import sparse

from energy_repset.core.errors import ConfigError, listing
from energy_repset.kernels.arrays import BoolArray, FloatArray, IntArray
from energy_repset.networks.chain import Chain, Spans
from energy_repset.networks.tables import (
    ALL,
    CEILING,
    FLOOR,
    Kind,
    Network,
    Tables,
    active,
    bare,
    dense,
)
from energy_repset.networks.terms import ABSENT, Terms, by_name, on_axes
from energy_repset.networks.timeline import Timeline

_ROUNDING = 1e-9


class Storage:
    """The stores, or the storage units, in one investment period of a model that has been built.

    Args:
        network: The reduced network.
        model: PyPSA's model of it.
        kind: Which of the two.
        timeline: The original time behind the period's snapshots.
        rows: Those snapshots.

    Attributes:
        names: The columns of every table here: names, or pairs of scenario and name.
        present: Those that exist in this period.
        linked: Those of them that follow the original order of time.
        levels: PyPSA's variables of the level.
        ends: The level of linked storage as each original period ends, once it is constrained.
    """

    def __init__(
        self, network: Network, model: linopy.Model, kind: Kind, timeline: Timeline, rows: slice
    ) -> None:
        self.kind, self.names, self._rows = kind, active(network.c[kind.name]), rows
        self._component, self._model = network.c[kind.name], model
        self._timeline, self._routes = timeline, timeline.routes
        self._suffix = f" {network.snapshots[rows.start][0]}" if network.has_periods else ""
        self.levels = self._variable(kind.level)
        self.present = self.levels.exists[0]
        self.linked: BoolArray = self.present & ~bare(self.names).isin(timeline.cycling)
        self._weight = network.snapshot_weightings["objective"].to_numpy()[rows]
        self._visited = self._routes.visits.sum(axis=1)
        if kind.name == "Store":
            self._per_unit = self._input("e_min_pu"), self._input("e_max_pu")
        else:
            self._per_unit = np.zeros(self.levels.constant.shape), self._input("max_hours")
        bounds_vary = any((bound != bound[0]).any() for bound in self._per_unit)
        self._chain = Chain(self._routes, self._input("standing_loss"), bounds_vary)
        self.ends: Terms
        self._slots: Terms
        self._start: Terms
        # For each constraint with a shadow price: its attribute, and the step of each row.
        self._by_snapshot: dict[str, tuple[str, IntArray, ArrayLike]] = {}
        self._by_date: dict[str, tuple[str, IntArray, ArrayLike]] = {}

    def constrain(self, cyclic: BoolArray) -> None:
        """Balance and bound the level, where `cyclic` marks what ends this period as it began."""
        self._cycle()
        if self.linked.any():
            self._travel(cyclic)
        self._hold_dates()
        self._even_weights()

    def link(self, opening: Terms, given: BoolArray) -> None:
        """Begin each original period where the last ended, and the first at `opening`.

        Args:
            opening: One row of levels.
            given: Where that is an initial level, and not the end of another period.
        """
        chain, routes = self._chain, self._routes
        periods = np.arange(routes.shares.shape[0])
        first = (periods == 0)[:, None]
        begins = self._start + self._slots[[chain.opening]] * routes.is_chronological
        # PyPSA takes no standing loss from the initial level during the first snapshot.
        spared = np.where(first & given, routes.shares @ chain.kept[routes.first], 1)
        gap = begins * spared - self.ends[periods - 1] * ~first - opening * first
        self._add("link", gap, "=", "original", self.linked)

    def cost_of_level(self, cost: FloatArray) -> Terms:
        """What must be added to `cost` x `levels` to charge it on the true level."""
        routes, chain, cost = self._routes, self._chain, cost * self.linked
        each = cost[routes.step] * (routes.hours / self._visited[routes.step])[:, None]
        moved: Terms = self._after_legs() * (each * routes.occurrences[routes.route, None])
        start: Terms = self._start * chain.by_period(each * chain.kept)
        return moved.total() + start.total() - (self.levels * cost).total()

    def level(self, steps: IntArray) -> Terms:
        """The true level at the end of some original steps."""
        routes, legs = self._routes, self._routes.leg_map[steps]
        unlinked = self.levels.mixed(routes.step_map[steps]) * ~self.linked
        if not self.linked.any():
            return unlinked
        start: Terms = self._start[routes.period[steps]] * (legs @ self._chain.kept)
        return (self._after_legs().mixed(legs) + start) * self.linked + unlinked

    def mistakes_level(self, labels: IntArray) -> bool:
        """Whether an expression on these variables takes the change of level for the level."""
        if self._routes.is_chronological or not self.linked.any():
            return False
        own, start = (t.labels[:, self.linked] for t in (self.levels, self._start))
        return bool(np.isin(labels, own).any() and not np.isin(labels, start).any())

    def assign_levels(self) -> Tables:
        """Give each snapshot the mean of its solved levels, and return those by original step."""
        if not self.linked.any():
            return {}
        routes, legs, key = self._routes, self._chain.legs, (self.kind.name, self.kind.level)
        own = self._solution("-".join(key), self._rows)
        slots = np.vstack([own, self._solution(self._own("change"))])
        change = legs.carry * slots[legs.before] + legs.gain * slots[legs.after]
        start = self._solution(self._own("start"))[routes.period]
        level = routes.leg_map @ change + (routes.leg_map @ self._chain.kept) * start
        level, names, seen = level[:, self.linked], self.names[self.linked], self._visited > 0
        totals = routes.step_map.T @ (level * (routes.leg_map @ routes.hours)[:, None])
        table = self._component.dynamic[self.kind.level]
        cells = self._rows.start + np.flatnonzero(seen), table.columns.get_indexer(names)
        table.iloc[cells] = totals[seen] / self._visited[seen, None]
        return {key: pd.DataFrame(level, columns=names)}

    def snapshot_prices(self) -> dict[str, FloatArray]:
        """The shadow prices of the snapshots, by attribute."""
        return self._prices(self._by_snapshot, len(self._timeline.snapshots))

    def dated_prices(self) -> Tables:
        """The shadow prices of dated constraints, by original step."""
        found = self._prices(self._by_date, len(self._timeline.original)).items()
        return {(self.kind.name, key): pd.DataFrame(x, columns=self.names) for key, x in found}

    def _cycle(self) -> None:
        """Close each representative on itself, for unlinked storage and where no period goes."""
        unvisited, wrapped = self._visited == 0, self._timeline.wrapped
        if (where := self.present & ~self.linked | (unvisited & unvisited[wrapped])[:, None]).any():
            steps, hours = np.arange(len(where)), self._routes.step_hours
            carry = (1 - self._chain.loss) ** hours[:, None]
            spans = Spans(steps, steps, wrapped, carry, hours[:, None])
            self._follow("cycle", spans, hours, self.levels, (0, 0), where)

    def _travel(self, cyclic: BoolArray) -> None:
        """Follow the level along each route, and bound the level at which a period may begin."""
        chain, routes, shares = self._chain, self._routes, self._routes.shares
        # Free variables slow the simplex method, but a given start may need a floor below zero.
        signed = (self._per_unit[0] < 0).any(axis=0) | ~cyclic
        start_range = np.where(signed, -np.inf, 0), np.inf
        reach = np.full((chain.slots - chain.opening, 1), np.inf)
        if routes.is_chronological:  # the one route opens at the true level, and needs no other
            start_range = np.zeros(len(signed)), 0
        else:
            reach[0] = 0
        further = self._new("change", "slot", len(reach), -reach, reach)
        self._slots = Terms.of(np.vstack([self.levels.labels[..., 0], further.labels[..., 0]]))
        self._start = self._new("start", "original", shares.shape[0], *start_range)
        limits = [
            self._new(x, "route", shares.shape[1], *start_range) for x in ("floor", "ceiling")
        ]

        left = [limit[routes.route[chain.ends]] * chain.kept[chain.ends] for limit in limits]
        self._follow("route", chain.spans, chain.hours, self._slots, left, self.linked)
        # Routes that lose unlike shares cannot make up for each other, so each must fit the start.
        parts, unlike = shares.tocoo(), np.ptp(chain.loss, axis=0) > 0
        for side, limit, sign in zip(("lower", "upper"), limits, (">=", "<="), strict=True):
            blended, each = self._start - limit.mixed(shares), self._start[parts.row]
            self._add(f"start_{side}", blended, sign, "original", self.linked & ~unlike)
            self._add(f"part_{side}", each - limit[parts.col], sign, "part", self.linked & unlike)

        left_of_start = self._start * (shares @ chain.kept[routes.last])
        self.ends = self._slots[chain.closings].mixed(shares) + left_of_start

    def _follow(
        self,
        name: str,
        spans: Spans,
        hours: FloatArray,
        slots: Terms,
        left: Sequence[Terms | float],
        where: ArrayLike,
    ) -> None:
        """Balance the level over spans, and bound it with what is `left` of floor and ceiling."""
        level, step = slots[spans.after], spans.step
        balance = slots[spans.before] * spans.carry + self._net_inflow()[step] * spans.gain - level
        lowest, highest = (self._size(bound[step]) for bound in self._per_unit)
        part = (hours / self._routes.step_hours[step])[:, None]
        for rule, terms, sign, share in (
            ("energy_balance", balance, "=", part),
            ("lower", level + left[0] - lowest, ">=", 1),
            ("upper", level + left[1] - highest, "<=", 1),
        ):
            self._add(f"{name}_{rule}", terms, sign, f"{name}_span", where)
            self._by_snapshot[f"{name}_{rule}"] = f"mu_{rule}", step, share

    def _hold_dates(self) -> None:
        """Constrain the true level wherever a date asks more than the bounds of its snapshot."""
        step_map, level = self._routes.step_map, self.kind.level
        bounds = zip((FLOOR, CEILING), self._per_unit, ("lower", "upper"), (1, -1), strict=True)
        for key, shared, side, sign in bounds:
            if key[0] == self.kind.name and key in self._timeline.dated:
                asked = self._on_dates(key)
                tighter = sign * (asked - step_map @ shared) > _ROUNDING
                if len(steps := np.flatnonzero(tighter.any(axis=1))):
                    gap = self.level(steps) - self._size(np.where(tighter, asked, 0)[steps])
                    self._add_dated(side, gap, ">=" if sign > 0 else "<=", steps, tighter[steps])
        asked = self._on_dates((self.kind.name, f"{level}_set"))
        asked = np.where(np.isnan(asked), step_map @ self._input(f"{level}_set"), asked)
        if len(steps := np.flatnonzero(~np.isnan(asked).all(axis=1))):
            self._add_dated(f"{level}_set", self.level(steps) - asked[steps], "=", steps, True)

    def _even_weights(self) -> None:
        """Where costs count a snapshot more often than the balance does, forbid making energy."""
        owner, hours = self._timeline.owner, self._routes.step_hours
        weight = self._weight * self._visited.sum() / self._weight.sum()
        cycled = hours * (np.bincount(owner, weight) / np.bincount(owner, hours))[owner]
        excess = weight[:, None] - np.where(self.linked, self._visited[:, None], cycled[:, None])
        if (uneven := abs(excess).max(axis=0) > 1e-6).any():
            made = (self._net_inflow() * excess).mixed(sparse.csr_array(np.ones((1, len(hours)))))
            self._add("even_weights", made, "=", "total", uneven)

    def _after_legs(self) -> Terms:
        legs = self._chain.legs
        return self._slots[legs.before] * legs.carry + self._slots[legs.after] * legs.gain

    def _net_inflow(self) -> Terms:
        """MW into the store at each snapshot."""
        if self.kind.name == "Store":
            return self._variable("p") * -1
        flow = self._variable("p_store") * self._input("efficiency_store") + self._input("inflow")
        flow -= self._variable("p_dispatch") * (1 / self._input("efficiency_dispatch"))
        return flow - self._variable("spill")

    def _size(self, per_unit: FloatArray) -> Terms:
        """A share of the size, whether that is chosen or given."""
        chosen = self._variable(self.kind.size)
        is_given = ~chosen.exists & (per_unit != 0)
        given: FloatArray = np.where(is_given, self._input(self.kind.size)[0], 0) * per_unit
        return chosen * per_unit + given

    def _on_dates(self, key: tuple[str, str]) -> FloatArray:
        """(T, names) A dated input; NaN where there is none."""
        if (table := self._timeline.dated.get(key)) is None:
            return np.full((len(self._timeline.original), len(self.names)), np.nan)
        if len(lost := table.columns.difference(self._component.static.index)):
            raise ConfigError(
                f"{listing(lost)} had a dated {key[1]}, but is no longer in the reduced network. "
                "Rename or remove it in the full network, and call to_pypsa again."
            )
        return np.asarray(table.reindex(columns=self.names), dtype=float)

    def _input(self, attribute: str) -> FloatArray:
        return dense(self._component, attribute, self.names, self._rows)

    def _variable(self, attribute: str) -> Terms:
        return Terms.read(self._model, f"{self.kind.name}-{attribute}", self.names, self._rows)

    def _own(self, name: str) -> str:
        """The name of a variable or constraint that is added here."""
        return f"{self.kind.name}_{name}{self._suffix}"

    def _solution(self, variable: str, rows: slice = ALL) -> FloatArray:
        solution = self._model.variables[variable].solution
        return np.asarray(np.nan_to_num(by_name(solution, self.names, 0, rows)))

    def _prices(
        self, rules: dict[str, tuple[str, IntArray, ArrayLike]], steps: int
    ) -> dict[str, FloatArray]:
        prices: dict[str, FloatArray] = {}
        for rule, (attribute, step, share) in rules.items():
            if (name := self._own(rule)) in self._model.constraints:
                dual = np.nan_to_num(by_name(self._model.constraints[name].dual, self.names, 0))
                table = prices.setdefault(attribute, np.zeros((steps, len(self.names))))
                np.add.at(table, step, dual * share)
        return prices

    def _new(self, name: str, axis: str, size: int, *bounds: ArrayLike) -> Terms:
        axes = [pd.RangeIndex(size, name=axis), self.names]
        least, most = (on_axes(np.asarray(bound, float), axes) for bound in bounds)
        mask = None if self.linked.all() else on_axes(self.linked, axes)
        variable = self._model.add_variables(least, most, name=self._own(name), mask=mask)
        return Terms.of(by_name(variable.labels, self.names, ABSENT))

    def _add(self, name: str, terms: Terms, sign: str, axis: str, where: ArrayLike) -> None:
        axes = [pd.RangeIndex(len(terms.constant), name=axis), self.names]
        terms.constrain(self._model, self._own(name), sign, axes, self.present & np.asarray(where))

    def _add_dated(
        self, rule: str, gap: Terms, sign: str, steps: IntArray, where: ArrayLike
    ) -> None:
        self._add(f"dated_{rule}", gap, sign, f"dated_{rule}", where)
        self._by_date[f"dated_{rule}"] = f"mu_{rule}", steps, 1
