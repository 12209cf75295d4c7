"""A PyPSA network on which plans are tried: made on representatives, and run on every snapshot."""

import logging
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from energy_repset.core.errors import ConfigError, SolverError, require
from energy_repset.kernels.arrays import FloatArray, IntArray
from energy_repset.networks.barrier import interior_solution
from energy_repset.networks.operation import Operation, Run
from energy_repset.networks.program import Model, Program
from energy_repset.networks.reduction import Selection, to_pypsa
from energy_repset.networks.solver import Solver
from energy_repset.networks.stretches import Stretches, members
from energy_repset.networks.tables import Network, inputs, with_tables
from energy_repset.networks.worth import (
    period_weights,
    scenario_weights,
    scenarios_of,
    step_weights,
    steps_of,
)

BALANCE = "nodal_balance"
_SIZES = ("-p_nom", "-e_nom", "-s_nom")
# Slack must be the last resort: dearer than any plant's fuel, or than building it for a few hours.
_TIMES_FUEL, _HOURS_OF_BUILDING = 10, 10
_ACCURACY = 1e-4


@contextmanager
def quietly() -> Iterator[None]:
    """Keep PyPSA and linopy from logging each of many models."""
    loggers = [logging.getLogger(name) for name in ("pypsa", "linopy")]
    levels = [logger.level for logger in loggers]
    try:
        for logger in loggers:
            logger.setLevel(logging.ERROR)
        with warnings.catch_warnings(action="ignore", category=FutureWarning):
            yield
    finally:
        for logger, level in zip(loggers, levels, strict=True):
            logger.setLevel(level)


class Trials:
    """The full model of a network, built once, with priced slack on its balances and limits.

    Args:
        network: The full network. It is not changed.
        solver_name: As for PyPSA's `optimize`, and so are the next two.
        solver_options: The solver's own options.
        extra_functionality: Called on the full network, and on each reduced one.
        slack_price: What a MWh of unserved energy, or a unit beyond a limit, costs.
        **model_options: Further arguments of `create_model`.

    Attributes:
        network: A copy that holds the model.
        program: That model, as PyPSA made it.
        capacities: The columns that are capacities, by component and name.
        box: The least and the most of each.
        slack_price: As given, or ten times the dearest fuel and at least a tenth of the dearest MW.
    """

    def __init__(
        self,
        network: Network,
        solver_name: str = "highs",
        solver_options: Mapping[str, Any] | None = None,
        extra_functionality: Callable[..., None] | None = None,
        slack_price: float | None = None,
        **model_options: Any,
    ) -> None:
        require("pypsa", "pypsa")
        from energy_repset.networks.optimization import FullOptimization

        self.solver_name, self.solver_options = solver_name, dict(solver_options or {})
        self.extra_functionality = extra_functionality
        periods = {"multi_investment_periods": network.has_periods}
        self.model_options = {"consistency_check": False, **periods, **model_options}
        self.network = with_tables(
            network,
            network.snapshot_weightings,
            {key: table.copy() for key, table in inputs(network).items()},
        )
        self.network.optimize = FullOptimization(self.network)
        self.model = self._model_of(self.network)
        self.program, self.capacities = Program.of(self.model), capacity_columns(self.model)
        self.box = self.program.box()[:, self.capacities]
        self.slack_price = slack_price or self._last_resort()
        self.is_elastic = False
        self._operations = [self._operation(self.program.relaxed())]

    def stretches(self) -> Stretches:
        """The model with its slack and without whole numbers, cut up for a proof."""
        return Stretches(self._operations[0].program, self.capacities.to_numpy(), self._row_steps)

    def plan(
        self, result: Selection, whole_numbers: bool = False, **options: Any
    ) -> tuple[float, FloatArray]:
        """The cost and the capacities of the model on a result's representatives."""
        reduced = to_pypsa(self.network, result, **options)
        model = self._model_of(reduced)
        reduced.optimize._review_additions()
        program = Program.of(model).with_slack(self._prices(reduced))
        program = program if whole_numbers else program.relaxed()
        capacities = capacity_columns(model)[self.capacities.index].to_numpy()
        values = self._solved(program, capacities)
        plan = values[capacities].clip(*self.box)
        self._refuse_broken_limit(plan)
        return float(program.cost @ values), plan

    def run(self, plan: FloatArray, seconds: float = np.inf, whole_numbers: bool = False) -> Run:
        """Run a plan on every snapshot. If slack on the balances is not enough, all rows get it."""
        operation = self._operation(self.program) if whole_numbers else self._operations[0]
        with quietly():
            found = operation.run(plan, seconds)
        if found is not None:
            return found
        if self.is_elastic:
            raise SolverError(
                "The network cannot run at any price. Check the bounds of its variables."
            )
        self.is_elastic = True
        self._operations = [self._operation(self.program.relaxed())]
        return self.run(plan, seconds, whole_numbers)

    def run_all(self, plans: Sequence[FloatArray], seconds: float = np.inf) -> list[Run]:
        """Run plans at once through joblib. Its threads keep their warm starts."""
        from joblib import Parallel, delayed

        operations = self._operations
        operations += [operations[0].twin() for _ in plans[len(operations) :]]
        jobs = (
            delayed(own.run)(plan, seconds) for own, plan in zip(operations, plans, strict=False)
        )
        with quietly():
            found = Parallel(len(plans), prefer="threads")(jobs)
        return [run or self.run(plan, seconds) for run, plan in zip(found, plans, strict=True)]

    def rents(self, run: Run) -> FloatArray:
        """Steps x capacities: what a unit of each earned. Each scenario has its own steps."""
        earned = sparse.diags_array(run.duals) @ self.program.matrix[:, self.capacities.to_numpy()]
        return np.asarray((self._by_step(self._row_steps) @ earned).toarray())

    def step_costs(self, run: Run) -> FloatArray:
        """The cost of running each step."""
        costs = self.program.cost * run.values[: len(self.program.cost)]
        return np.asarray(self._by_step(self._column_steps) @ costs)

    @cached_property
    def _row_steps(self) -> IntArray:
        constraints = self.model.constraints
        return _steps(constraints, constraints.label_index.clabels, self.network)

    @cached_property
    def _column_steps(self) -> IntArray:
        return _steps(self.model.variables, self.model.variables.label_index.vlabels, self.network)

    def _by_step(self, steps: IntArray) -> sparse.csr_array:
        return members(steps, len(step_weights(self.network)))

    def _refuse_broken_limit(self, plan: FloatArray) -> None:
        """A row that reads only capacities has no slack, and no run would notice it."""
        given = self.program.matrix[:, self.capacities.to_numpy()]
        rows = np.flatnonzero(np.diff(given.indptr) == np.diff(self.program.matrix.indptr))
        reached, noise = given[rows] @ plan, abs(given[rows]) @ (plan + plan.max(initial=1) / 100)
        missed = np.abs(reached - reached.clip(*self.program.rows[:, rows])) > _ACCURACY * noise
        if missed.any():
            constraints = self.model.constraints
            name = constraints.get_name_by_label(
                int(constraints.label_index.clabels[rows[missed][0]])
            )
            raise ConfigError(
                f"The plan on the representatives breaks the full network's constraint {name!r}, "
                "which reads only capacities. Make it the same in both: compute its figures from "
                "the full network, and not from the one that extra_functionality is given."
            )

    def _solved(self, program: Program, capacities: IntArray) -> FloatArray:
        """The optimum of a reduced model. The quickest way is taken, unless the user chose one."""
        is_linear = self.solver_name == "highs" and not program.is_integer.any()
        is_open = is_linear and not self.solver_options
        if is_open and (values := interior_solution(program, capacities)) is not None:
            return values
        quickest = {"solver": "ipm", "run_crossover": "off"} if is_linear else {}
        found = Solver(self.solver_name, quickest | self.solver_options).solve(program)
        if found is None:
            raise SolverError(
                "The reduced network has no solution, even with slack on its balances. Check "
                "that the full one is feasible, or select with runs=0."
            )
        return found.values

    def _model_of(self, network: Network) -> Model:
        with quietly():
            model = network.optimize.create_model(**self.model_options)
            if self.extra_functionality:
                self.extra_functionality(network, network.snapshots)
        return model

    def _operation(self, program: Program) -> Operation:
        prices = self._prices(self.network)
        others = np.delete(np.arange(len(program.cost)), self.capacities)
        program = program.with_slack(prices)
        if self.is_elastic:  # this slack comes last, so that earlier runs keep their columns
            is_running = np.diff(program.matrix[:, others].indptr) > 0
            dearest = self.slack_price * step_weights(self.network, in_tail=True).max(initial=1)
            program = program.with_slack(
                np.where(is_running & np.isinf(prices), 2 * dearest, np.inf)
            )
        solver = Solver(self.solver_name, self.solver_options)
        return Operation(program, self.capacities.to_numpy(), self._row_steps, solver)

    def _prices(self, network: Network) -> FloatArray:
        """For each row of a network's model, the price of missing it by a unit, or infinity."""
        model, labels = network.model, network.model.constraints.label_index.clabels
        # A limit counts each period by its years, while its cost is weighted for the objective.
        of_limits = (period_weights(network) / period_weights(network, "years")).max()
        prices = np.full(labels.max() + 1, np.inf)
        for name in model.constraints:
            own = model.constraints[name].labels
            if name.endswith(BALANCE):
                weights = step_weights(network, in_tail=True)[steps_of(own, network)]
            elif name.startswith("GlobalConstraint-") and not _on_capacities(
                model.constraints[name], model
            ):
                weights = of_limits * scenario_weights(network, True)[scenarios_of(own, network)]
            else:
                continue
            exists = np.asarray(own.values >= 0)
            prices[own.values[exists]] = self.slack_price * np.asarray(weights)[exists]
        return np.asarray(prices[labels])

    def _last_resort(self) -> float:
        costs, steps = self.program.cost, self._column_steps
        weights = np.where(steps >= 0, step_weights(self.network)[steps], 0)
        fuel = (costs[weights > 0] / weights[weights > 0]).max(initial=0)
        building = costs[self.capacities].max(initial=0) / period_weights(self.network).max()
        return float(max(_TIMES_FUEL * fuel, building / _HOURS_OF_BUILDING, 1))


def capacity_columns(model: Model) -> pd.Series:
    """The column of each capacity that a model chooses, by component and name."""
    position = model.variables.label_index.label_to_pos
    found = {
        (name.partition("-")[0], asset): position[label]
        for name in model.variables
        if name.endswith(_SIZES)
        for asset, label in model.variables[name].labels.to_series().items()
        if label >= 0
    }
    index = pd.MultiIndex.from_tuples(list(found), names=["component", "name"])
    return pd.Series(list(found.values()), index, dtype=np.intp)


def _on_capacities(constraint: Any, model: Model) -> bool:
    """Whether a constraint reads only capacities, as a limit on expansion does."""
    used = constraint.vars.values
    columns = model.variables.label_index.label_to_pos[used[used >= 0]]
    return bool(np.isin(columns, capacity_columns(model)).all())


def _steps(blocks: Any, labels: IntArray, network: Network) -> IntArray:
    """For these labels of a model's variables or constraints, the step's position or -1."""
    found = np.full(labels.max() + 1, -1)
    for name in blocks:
        if "snapshot" in (own := blocks[name].labels).dims:
            found[own.values[own.values >= 0]] = steps_of(own, network)[own.values >= 0]
    return np.asarray(found[labels])
