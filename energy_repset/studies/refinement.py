"""Planning-aware selection with a model in the loop: a PyPSA network, or the user's own."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from numbers import Integral
from typing import Any

from energy_repset.core.context import SLICING, ProblemContext, as_context
from energy_repset.core.errors import ConfigError, counted, warn
from energy_repset.core.result import RepSetResult
from energy_repset.kernels.progress import progress
from energy_repset.planning import tuning
from energy_repset.planning.planner import Planner
from energy_repset.planning.plans import as_built
from energy_repset.planning.search import PlanningSearch
from energy_repset.resolver import workflow_for
from energy_repset.studies.models import NetworkModel, Trial, ask, is_network, network_options
from energy_repset.workflow import Workflow

RUNS = 5
"""How many plans are tried on a network by default."""


def refine(
    data: Any,
    k: int,
    model: Any = None,
    rounds: int = 6,
    **options: Any,
) -> RepSetResult:
    """Choose k periods, try them in a model, and choose again near the plans that it made.

    The first round is `select` without a model. Each later one adds probes around the last plan,
    keeps that plan's costs and the worth of each capacity, and adapts the margin.

    Args:
        data: A frame on a regular time index, a context, or a PyPSA network.
        k: The number of representatives.
        model: For a network, none is needed. Otherwise it is a function that plans on a result,
            operates that plan over the whole series, and returns the total cost. It may return a
            mapping with that `"cost"` and any of `"reduced_cost"` (the plan's cost on the result),
            `"step_costs"` and `"prices"` (one row per step of the input, with a column per region
            if there are several) and `"capacities"` (as for `PlanningFeatureEngineer`; other
            names are only recorded). An infeasible plan costs infinity.
        rounds: How often the model is run, at most.
        **options: As for `select`.

    Returns:
        The result of least cost. `diagnostics["rounds"]` lists each round's `cost`, `selection`,
        `weights` and `capacities`. If the model raises or is interrupted after the first round,
        the best so far comes back with a warning, and `diagnostics["error"]` says what happened.
    """
    if not isinstance(rounds, Integral) or rounds < 1:
        raise ConfigError(f"refine: rounds={rounds!r} is invalid. Give a whole number from 1.")
    slicing = {name: options.pop(name, None) for name in SLICING}
    if not is_network(data):
        if not callable(model):
            raise ConfigError("refine needs a model: a function of a result, or a network as data.")
        return _refined(as_context(data, **slicing), k, lambda r: ask(model, r), rounds, options)
    if data.has_periods or data.has_scenarios:
        raise ConfigError("For investment periods or scenarios, call select(network, k, runs=...).")
    network = NetworkModel(data, **slicing, **network_options(options))
    options = network.with_roles(options)
    trial = network if model is None else lambda result: ask(model, result)
    result = _refined(network.context, k, trial, rounds, options)
    return replace(result, remarks=(*result.remarks, *network.remarks))


def _refined(
    context: ProblemContext,
    k: int,
    model: Callable[[RepSetResult], Trial],
    rounds: int,
    options: Mapping[str, Any],
) -> RepSetResult:
    search = context, {"k": k, "method": "planning", **options}
    return refine_together([search], lambda results: [model(*results)], rounds)[0]


def refine_together(
    searches: Sequence[tuple[ProblemContext, Mapping[str, Any]]],
    model: Callable[[list[RepSetResult]], list[Trial]],
    rounds: int,
) -> list[RepSetResult]:
    """Refine selections that one model tries at once, as those of its investment periods.

    Args:
        searches: The context of each, and its arguments of `workflow_for`.
        model: Given a result of each, it tells each of the same plan.
        rounds: How often it is run, at most.
    """
    started = [_start(context, options) for context, options in searches]
    is_open = any(planner.pool.k < len(planner.context) for _, planner, _ in started)
    results: list[list[RepSetResult]] = []
    trials: list[list[Trial]] = []
    failure = {}
    try:
        for _ in progress(range(rounds if is_open else 1), "Trying plans"):
            results.append([])
            for number, (workflow, planner, checks) in enumerate(started):
                if trials:
                    _learn(planner, trials[-1][number])
                choice = planner.choose() if trials else planner.checked(checks)
                results[-1].append(workflow.finish(planner.context, planner.features, choice))
            trials.append(model(results[-1]))
            if trials[-1][0].is_near_optimal:
                break
    except (Exception, KeyboardInterrupt) as error:
        if not trials:
            raise
        failure = {"error": f"{type(error).__name__}: {error}"}
        warn(
            f"refine: round {len(trials) + 1} of {rounds} ended in {failure['error']}. "
            "This is the best of the rounds before it."
        )
    by_search = zip(
        zip(*results[: len(trials)], strict=True), zip(*trials, strict=True), strict=True
    )
    return [_best(*own, failure) for own in by_search]


def _start(context: ProblemContext, options: Mapping[str, Any]) -> tuple[Workflow, Planner, int]:
    """A selection's workflow, its state, and its number of checks."""
    workflow = workflow_for(context, **options)
    workflow.check(context)
    search, features = workflow.search_algorithm, workflow.feature_engineer.extract(context)
    if not (isinstance(search, PlanningSearch) and features.target and features.target.probes):
        raise ConfigError("refine needs the planning method. Leave out method= and features=.")
    return workflow, search.planner(context, features), search.checks


def _best(
    results: Sequence[RepSetResult], trials: Sequence[Trial], failure: Mapping[str, str]
) -> RepSetResult:
    best = min(range(len(trials)), key=lambda number: trials[number].cost)
    history = {
        "rounds": list(map(_record, results, trials, strict=True)),
        "best_round": best + 1,
        **failure,
    }
    choice = results[best].choice.unscored()
    choice = replace(
        choice, scores={"cost": trials[best].cost}, diagnostics={**choice.diagnostics, **history}
    )
    note = f"It is the best of {counted(len(trials), 'plan')} that ran over the whole series."
    return replace(results[best], choice=choice, remarks=(note,))


def _learn(planner: Planner, trial: Trial) -> None:
    """Probe around the plan, keep its signals, and adapt the margin to its true cost."""
    if any(name in trial.capacities for name in planner.system.roles.supply):
        planner.learn(as_built(planner.system, trial.capacities)[None], tuning.MODEL_WEIGHT)
    for series, weight in trial.signals:
        planner.match(series, weight)
    if trial.reduced_cost is not None:
        is_surprise = trial.cost - trial.reduced_cost > tuning.SURPRISE * abs(trial.reduced_cost)
        if is_surprise:
            planner.widen_margin(trial.shortfall)
        else:
            planner.narrow_margin()


def _record(result: RepSetResult, trial: Trial) -> dict[str, Any]:
    return {
        "cost": trial.cost,
        "reduced_cost": trial.reduced_cost,
        "selection": [str(label) for label in result.selection],
        "weights": result.weights.tolist(),
        "capacities": trial.capacities,
    }
