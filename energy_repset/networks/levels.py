"""The level of storage across investment periods, and where costs and limits read it."""

import linopy
import numpy as np
import pandas as pd

from energy_repset.kernels.arrays import BoolArray, FloatArray, IntArray
from energy_repset.networks.pathway import Pathway
from energy_repset.networks.storage import Storage
from energy_repset.networks.tables import Kind, Network, dense
from energy_repset.networks.terms import ABSENT, Terms

_LIMIT = "GlobalConstraint-"


class Levels:
    """The stores, or the storage units, of a network whose model has been built.

    Args:
        network: The reduced network.
        model: PyPSA's model of it.
        kind: Which of the two.
        pathway: The original time behind its snapshots.

    Attributes:
        periods: The storage in each investment period.
    """

    def __init__(self, network: Network, model: linopy.Model, kind: Kind, pathway: Pathway) -> None:
        self.kind, self._network, self._model, self._pathway = kind, network, model, pathway
        self.periods = [Storage(network, model, kind, *period) for period in pathway]
        self._component, self._names = network.c[kind.name], self.periods[0].names
        self._initial = self._static(f"{kind.level}_initial")

    def constrain(self) -> None:
        """Replace PyPSA's energy balance, and its bounds and set points on the level."""
        name, level, model = self.kind.name, self.kind.level, self._model
        bounds = [
            f"{size}-{level}-{side}" for size in ("fix", "ext") for side in ("lower", "upper")
        ]
        for rule in ("energy_balance", f"{level}_set", *bounds):
            if f"{name}-{rule}" in model.constraints:
                model.remove_constraints(f"{name}-{rule}")
        sources = self._sources()
        for number, (storage, source) in enumerate(zip(self.periods, sources, strict=True)):
            storage.constrain(cyclic=source == number)
        for storage, source in zip(self.periods, sources, strict=True):
            if storage.linked.any():
                opening = Terms.of(np.full((1, len(source)), ABSENT)) + self._initial * (source < 0)
                for number in np.unique(source[storage.linked & (source >= 0)]).tolist():
                    opening += self.periods[number].ends[[-1]] * (source == number)
                storage.link(opening, given=source < 0)
        self._price_level()
        for name in self._rules(_LIMIT):
            self._correct_limit(name)

    def correct_added_limits(self) -> None:
        """Treat the user's global limits like PyPSA's, if they read no level but a final one."""
        depletes = ~self._flag(self.kind.cyclic)
        for name in self._rules(_LIMIT):
            labels = self._model.constraints[name].vars.values
            others = [
                np.setdiff1d(s.levels.labels[:, s.linked], s.levels.labels[-1, depletes])
                for s in self.periods
                if s.mistakes_level(labels)
            ]
            if others and not np.isin(labels, np.concatenate(others)).any():
                self._correct_limit(name)

    def assign_prices(self) -> None:
        """Give the snapshots the shadow prices of the constraints that were replaced."""
        snapshots = self._network.snapshots
        shape, tables = (len(snapshots), len(self._names)), dict[str, FloatArray]()
        for storage, (_, rows) in zip(self.periods, self._pathway, strict=True):
            for attribute, prices in storage.snapshot_prices().items():
                tables.setdefault(attribute, np.zeros(shape))[rows] = prices
        for attribute, prices in tables.items():
            self._component.dynamic[attribute] = pd.DataFrame(prices, snapshots, self._names)

    def _sources(self) -> list[IntArray]:
        """By period and store, the period at whose end it begins; -1 for its initial level."""
        cycles, restarts = (
            self._flag(f"{flag}_per_period") & bool(self._network._multi_invest)
            for flag in (self.kind.cyclic, f"{self.kind.level}_initial")
        )
        present = np.array([storage.present for storage in self.periods])
        last = len(present) - 1 - present[::-1].argmax(axis=0)
        before, sources = np.where(self._flag(self.kind.cyclic), last, -1), []
        for number, exists in enumerate(present):
            sources.append(np.select([cycles, restarts], [number, -1], before))
            before = np.where(exists, number, before)
        return sources

    def _price_level(self) -> None:
        """Charge `marginal_cost_storage` on the true level, in the objective and in any risk."""
        priced = dense(self._component, "marginal_cost_storage", self._names).any(axis=0)
        if not (periods := [s for s in self.periods if (s.linked & priced).any()]):
            return

        def corrected(cost: linopy.LinearExpression) -> linopy.LinearExpression:
            first, *rest = (s.cost_of_level(s.levels.rates_in(cost).sum(axis=0)) for s in periods)
            return cost + sum(rest, first).expression(self._model, [])

        self._model.add_objective(corrected(self._model.objective.expression), overwrite=True)
        for name in self._rules("CVaR-excess-"):
            self._replace(name, corrected(self._model.constraints[name].lhs))

    def _correct_limit(self, name: str) -> None:
        """A global limit reads depletion from a last snapshot; give it the true final level."""
        limit, corrections = self._model.constraints[name], []
        for storage, timeline in zip(self.periods, self._pathway.timelines, strict=True):
            last = storage.levels[[-1]]
            if (rates := last.rates_in(limit)[:, 0] * storage.linked).any():
                final = storage.ends[[-1]] * timeline.factor + self._initial * (1 - timeline.factor)
                corrections.append(((final - last) * rates).total(by_row=True))
        if corrections:
            axes = [limit.indexes[axis] for axis in limit.coord_dims]
            correction = sum(corrections[1:], corrections[0]).expression(self._model, axes)
            self._replace(name, limit.lhs + correction)

    def _rules(self, prefix: str) -> list[str]:
        return [name for name in self._model.constraints if name.startswith(prefix)]

    def _replace(self, name: str, lhs: linopy.LinearExpression) -> None:
        old = self._model.constraints[name]
        self._model.remove_constraints(name)
        self._model.add_constraints(lhs, old.sign, old.rhs, name=name)

    def _static(self, attribute: str) -> FloatArray:
        return np.asarray(dense(self._component, attribute, self._names, slice(1))[0])

    def _flag(self, attribute: str) -> BoolArray:
        return self._static(attribute) > 0
