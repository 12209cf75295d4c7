"""Several workflows on one context, judged on equal terms."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import pandas as pd

from energy_repset.core.config import as_tuple
from energy_repset.core.context import ProblemContext, as_context
from energy_repset.core.errors import ConfigError, listing, warn
from energy_repset.core.features import Features
from energy_repset.core.protocols import FeatureEngineer
from energy_repset.core.roles import Roles
from energy_repset.objectives.objective_set import ObjectiveSet
from energy_repset.resolver import workflow_for
from energy_repset.studies.parallel import run_all
from energy_repset.workflow import Workflow

_OWN_COLUMNS = ("k", "steps", "seconds", "error")


def compare(
    data: pd.DataFrame | ProblemContext,
    workflows: Mapping[str, Workflow] | Sequence[str],
    objective_set: ObjectiveSet | None = None,
    *,
    k: int | None = None,
    n_jobs: int | None = None,
) -> pd.DataFrame:
    """Run each workflow, and score them all by one objective set.

    Equal feature engineers run once. A workflow that fails gets a row with its error, and a
    warning names it. Regret is judged for all on the demand and supply of the first that has them.

    Args:
        data: A context, or a frame to be cut into days.
        workflows: The workflows by name, or methods of `select`.
        objective_set: The scores; `ObjectiveSet.fidelity()` by default.
        k: The number of representatives, for methods.
        n_jobs: The number of joblib workers. None follows `joblib.parallel_config`, through
            which the work can also go to a Dask cluster.

    Returns:
        One row per workflow: `k`, its `steps`, each score, the `seconds` that it took with its
        features but without these scores, and any `error`. `attrs["directions"]` says for each
        score whether `"min"` or `"max"` is best.
    """
    objectives = ObjectiveSet.fidelity() if objective_set is None else objective_set
    context, engineers = as_context(data), []
    if k is not None and isinstance(workflows, Mapping):
        raise ConfigError("compare: each workflow has its own k. Leave out k=, or give methods.")
    if k is not None:
        workflows = {name: workflow_for(context, k, name) for name in as_tuple(workflows)}
    workflows = _checked(workflows, objectives)
    for workflow in workflows.values():
        if workflow.feature_engineer not in engineers:
            engineers.append(workflow.feature_engineer)
    made = run_all(_extract, [(context, engineer) for engineer in engineers], n_jobs, "Features")
    roles = next(filter(None, (getattr(features, "roles", None) for features, _ in made)), None)
    jobs = [
        (context, workflow, objectives, roles, *made[engineers.index(workflow.feature_engineer)])
        for workflow in workflows.values()
    ]
    rows = run_all(_judge, jobs, n_jobs, "Workflows")

    scored = [name for name in objectives.components if any(name in row for row in rows)]
    index = pd.Index(list(workflows), name="workflow")
    table = pd.DataFrame(rows, index, columns=["k", "steps", *scored, "seconds", "error"])
    table = table.astype({"k": "Int64", "steps": "Int64", "error": "string"})
    table.attrs["directions"] = {name: objectives.directions[name] for name in scored}
    if len(failed := table["error"].dropna()):
        warn(
            f"compare: {listing(failed.index)} failed, first with {failed.iloc[0]} "
            "The column 'error' has each cause."
        )
    return table


def _checked(workflows: Any, objectives: object) -> dict[str, Workflow]:
    named = isinstance(workflows, Mapping) and workflows.values()
    if not (named and all(isinstance(workflow, Workflow) for workflow in named)):
        raise ConfigError(
            'compare: give workflows by name, as {"ward": rep.Workflow(...)}, or methods and k=.'
        )
    if not isinstance(objectives, ObjectiveSet):
        raise ConfigError('compare: give the scores as rep.ObjectiveSet(["rmse", ...]).')
    if taken := [name for name in _OWN_COLUMNS if name in objectives.components]:
        raise ConfigError(f"compare: the table has its own {listing(taken)}. Rename that score.")
    return dict(workflows)


def _extract(context: ProblemContext, engineer: FeatureEngineer) -> tuple[Features | str, float]:
    """The features, or what went wrong, and the seconds taken."""
    start = time.perf_counter()
    try:
        return engineer.extract(context), time.perf_counter() - start
    except Exception as error:
        return _described(error), float("nan")


def _judge(
    context: ProblemContext,
    workflow: Workflow,
    objectives: ObjectiveSet,
    roles: Roles | None,
    features: Features | str,
    feature_seconds: float,
) -> dict[str, Any]:
    """One row of the table."""
    if isinstance(features, str):
        return {"error": features}
    start = time.perf_counter() - feature_seconds
    try:
        result = workflow.run(context, features)
        row = {"k": result.choice.k, "steps": len(result.values)}
        seconds, judged = time.perf_counter() - start, replace(result.features, roles=roles)
        return {**row, "seconds": seconds, **objectives.evaluate(replace(result, features=judged))}
    except Exception as error:
        return {"error": _described(error)}


def _described(error: Exception) -> str:
    return f"{type(error).__name__}: {error}"
