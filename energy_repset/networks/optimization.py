"""The optimisation of a reduced PyPSA network. Importing this module imports PyPSA."""

import copy
import inspect
from collections.abc import Callable, Collection
from typing import Any

import linopy
import numpy as np
import pandas as pd
import pypsa
from joblib import Parallel, delayed
from pypsa.optimization.optimize import OptimizationAccessor

from energy_repset.core.errors import ConfigError, listing, suggest, warn
from energy_repset.networks.levels import Levels
from energy_repset.networks.pathway import Pathway
from energy_repset.networks.refusals import refuse_changed_axes, refuse_timed_units
from energy_repset.networks.seams import mend_seams, spans_snapshots
from energy_repset.networks.storage import Storage
from energy_repset.networks.tables import KINDS, Network, Tables, active, bare, rows_of
from energy_repset.networks.terms import Terms


def needs_timeline(network: Network) -> bool:
    """Whether anything in a network passes from one snapshot to the next."""
    return any(len(active(network.c[kind.name])) for kind in KINDS) or spans_snapshots(network)


class ReducedOptimization(OptimizationAccessor):  # type: ignore[misc]
    """`network.optimize`, knowing that one representative does not follow another.

    Args:
        network: The reduced network.
        pathway: The original time behind its snapshots. The networks that PyPSA derives from a
            reduced one, by slicing or clustering it, have none.
    """

    def __init__(self, network: Network, pathway: Pathway | None = None) -> None:
        super().__init__(network)
        self.pathway = pathway
        self._levels: list[Levels] = []
        self._built: set[str] = set()

    def __call__(self, *args: Any, **options: Any) -> Any:
        """Build and solve the model, as in PyPSA."""
        return self._solve(super().__call__, *args, **options)

    def solve_model(self, *args: Any, **options: Any) -> Any:
        """Solve the model that was last built, as in PyPSA."""
        return self._solve(super().solve_model, *args, **options)

    def create_model(self, *args: Any, **options: Any) -> linopy.Model:
        """Build PyPSA's model, and replace whatever passes from one snapshot to the next."""
        network, pathway = self._n, self.pathway
        self.pathway, self._levels = pathway and pathway.with_solved(None), []
        model = super().create_model(*args, **options)
        network._model = None  # a model that is refused must not stay to be solved
        if pathway is None and needs_timeline(network):
            raise ConfigError(
                "This network was sliced or clustered from a reduced one, and has lost the "
                "original order of time that its storage, ramps or commitment need. Slice or "
                "cluster the full network, and then call to_pypsa."
            )
        if pathway is not None:
            self._mend(model, pathway)
        network._model, self._built = model, set(model.constraints)
        return model

    def _mend(self, model: linopy.Model, pathway: Pathway) -> None:
        network = self._n
        refuse_changed_axes(network, pathway)
        if not network._optimize_window.network_index.equals(pathway.snapshots):
            raise ConfigError(
                "A reduced network must be solved on all its snapshots at once. For part of the "
                "time or a rolling horizon, use the network that from_pypsa returns."
            )
        refuse_timed_units(network, pathway)
        kinds = [kind for kind in KINDS if len(active(network.c[kind.name]))]
        self._levels = [Levels(network, model, kind, pathway) for kind in kinds]
        for levels in self._levels:
            levels.constrain()
        if not pathway.is_chronological:
            mend_seams(network, model, pathway)

    @property
    def _storage(self) -> list[Storage]:
        return [storage for levels in self._levels for storage in levels.periods]

    def level(self, component: str = "Store", period: int | None = None) -> linopy.LinearExpression:
        """The true level of storage in the model that was last built, for constraints of your own.

        Args:
            component: `"Store"` or `"StorageUnit"`.
            period: The investment period, if the network has any.

        Returns:
            The level in MWh by `time`, the time steps of the full network, by `scenario` if it
            has any, and by `name`.
        """
        built = {levels.kind.name: levels for levels in self._levels}
        if self.pathway is None or not built:
            raise ConfigError(
                "There is no model with storage yet. Call level() after optimize.create_model(), "
                "or within extra_functionality."
            )
        _check_level(component, built, period, self.pathway.periods)
        number = 0 if period is None else self.pathway.periods.index(period)
        time = self.pathway.timelines[number].original.rename("time")
        storage = built[component].periods[number]
        return storage.level(np.arange(len(time))).expression(self._n.model, [time, storage.names])

    def assign_solution(self) -> None:
        """Assign PyPSA's solution, with the mean level of storage on each snapshot."""
        self._refuse_mistaken_level()
        super().assign_solution()
        self._record(Storage.assign_levels)

    def assign_duals(self, assign_all_duals: bool = False) -> None:
        """Assign PyPSA's shadow prices, with those of the constraints that were replaced."""
        super().assign_duals(assign_all_duals)
        if assign_all_duals and any("dual" in c for _, c in self._n.model.constraints.items()):
            for levels in self._levels:
                levels.assign_prices()
            self._record(Storage.dated_prices)

    def optimize_mga_in_multiple_directions(
        self,
        directions: Any,
        dimensions: dict[str, Any],
        snapshots: Any = None,
        multi_investment_periods: bool = False,
        slack: float = 0.05,
        model_kwargs: dict[str, Any] | None = None,
        max_parallel: int = 4,
        **options: Any,
    ) -> tuple[pd.DataFrame, pd.DataFrame]:
        """As in PyPSA, whose own workers would read the network from a file as a plain one."""
        directions = pd.DataFrame(directions).to_dict("records")
        arguments = dimensions, snapshots, multi_investment_periods, slack, model_kwargs
        network = copy.deepcopy(self._n, {id(self._n._model): None, id(self._levels): []})
        found = Parallel(max_parallel)(
            delayed(_explore)(network, direction, *arguments, **options) for direction in directions
        )
        solved = [number for number, point in enumerate(found) if point is not None]
        if len(solved) < len(found):
            warn(f"{len(found) - len(solved)} of {len(found)} directions have no solution.")
        ways, points = (pd.DataFrame([rows[i] for i in solved]) for rows in (directions, found))
        return ways, points

    def _solve(self, method: Callable[..., Any], *args: Any, **options: Any) -> Any:
        """Call one of PyPSA's methods, with a last look at the model before it is solved."""
        call = inspect.signature(method).bind(*args, **options)
        given, defaults = call.arguments, pypsa.options.params.optimize
        chosen = given.get("solver_options")
        settings = given["solver_options"] = dict(
            defaults.solver_options if chosen is None else chosen
        )
        is_highs = (given.get("solver_name") or defaults.solver_name) == "highs"
        is_open = is_highs and not {"solver", "basis_fn", "warmstart_fn"} & {*settings, *options}
        extra = given.get("extra_functionality")

        def prepare(network: Network, snapshots: pd.Index) -> None:
            if extra:
                extra(network, snapshots)
            self._review_additions()
            # HiGHS would take the simplex method, which is slow along a year of linked levels.
            is_linked = any(storage.linked.any() for storage in self._storage)
            if is_open and is_linked and network.model.type == "LP":
                settings["solver"] = "ipm"

        given["extra_functionality"] = prepare
        return method(*call.args, **call.kwargs)

    def _record(self, read: Callable[[Storage], Tables]) -> None:
        """Keep outputs that the snapshots cannot hold."""
        if self.pathway is not None:
            solved = [dict(timeline.solved or {}) for timeline in self.pathway.timelines]
            for levels in self._levels:
                for tables, storage in zip(solved, levels.periods, strict=True):
                    tables |= read(storage)
            self.pathway = self.pathway.with_solved(solved)

    def _review_additions(self) -> None:
        """Correct what the user wrote on PyPSA's level, or else refuse it."""
        for levels in self._levels:
            levels.correct_added_limits()
        self._refuse_mistaken_level()

    def _refuse_mistaken_level(self) -> None:
        model = self._n.model
        rules = {name: model.constraints[name] for name in set(model.constraints) - self._built}
        for name, rule in {**rules, "the objective": model.objective}.items():
            for storage in self._storage:
                if storage.mistakes_level(rule.vars.values):
                    kind = storage.kind
                    raise ConfigError(
                        f"{kind.name}-{kind.level} is not the true level of linked storage, so "
                        f"{name} would not hold through the year. Write it on "
                        f'network.optimize.level("{kind.name}").'
                    )


class FullOptimization(OptimizationAccessor):  # type: ignore[misc]
    """`network.optimize` of a full network, so that one `extra_functionality` serves both."""

    def level(self, component: str = "Store", period: int | None = None) -> linopy.LinearExpression:
        """As on a reduced network. Here it is PyPSA's own variable."""
        network, kinds = self._n, {kind.name: kind for kind in KINDS}
        _check_level(component, kinds, period, tuple(network.periods))
        names, rows = active(network.c[component]), rows_of(network, period)
        terms = Terms.read(network.model, f"{component}-{kinds[component].level}", names, rows)
        return terms.expression(
            network.model, [bare(network.snapshots[rows]).rename("time"), names]
        )


def _check_level(
    component: str, known: Collection[str], period: int | None, periods: tuple[int, ...]
) -> None:
    if component not in known:
        raise ConfigError(f"The model has no {component!r}. {suggest(component, known)}")
    if period not in (periods or (None,)):
        raise ConfigError(f"Give level() one of these as its period: {listing(periods or [None])}.")


def _explore(network: Network, *arguments: Any, **options: Any) -> pd.Series | None:
    """The coordinates of the near-optimal plan in one direction."""
    return network.copy().optimize.optimize_mga_in_direction(*arguments, **options)[2]
