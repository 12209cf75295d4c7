"""The one call that most users need."""

import inspect
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import pandas as pd

from energy_repset import plugins
from energy_repset.core.config import as_tuple
from energy_repset.core.context import Missing, ProblemContext
from energy_repset.core.errors import ConfigError
from energy_repset.core.result import RepSetResult
from energy_repset.core.roles import find_roles
from energy_repset.objectives.objective_set import ObjectiveSet
from energy_repset.workflow import Workflow

_DISTRIBUTION_SCORES = ("wasserstein", "correlation")
_NO_ROLES = (
    "No demand and supply columns were recognised, so k-medoids chose typical periods. "
    "To choose for the plan they lead to, name them with demand= and supply=."
)


def select(
    data: pd.DataFrame | ProblemContext,
    k: int,
    period: str | None = None,
    method: str | None = None,
    *,
    missing: Missing | None = None,
    tz: str | None = None,
    **options: Any,
) -> RepSetResult:
    """Choose k representative periods, or k representative meters.

    Args:
        data: A frame on a regular time index, or a context.
        k: The number of representatives, kept periods included.
        period: The unit of a `TimeSlicer`; days if none is given.
        method: The name of a search, built in or a plugin. By default `"planning"` where demand
            and supply are known, and otherwise `"kmedoids"`.
        missing: As for `ProblemContext`.
        tz: As for `ProblemContext`.
        **options: As for `workflow_for`: `demand`, `supply`, `keep`, `segments`, `importance`,
            `representation` and so on, and the search's own options.
    """
    if not isinstance(data, ProblemContext):
        data = ProblemContext(data, period or "day", missing=missing or "raise", tz=tz)
    elif period or missing or tz:
        raise ConfigError("A context has its period, missing and tz already. Set them there.")
    workflow = workflow_for(data, k, method, **options)
    result = workflow.run(data)
    fell_back = method is None and _name(workflow) != "planning" and data.calendar is not None
    return replace(result, remarks=(_NO_ROLES,)) if fell_back else result


def workflow_for(
    context: ProblemContext,
    k: int,
    method: str | None = None,
    *,
    demand: Any = (),
    supply: Any = (),
    capacities: Mapping[str, float] | None = None,
    costs: Mapping[str, float] | None = None,
    importance: Mapping[str, float] | None = None,
    groups: Any = None,
    keep: Any = (),
    segments: int | None = None,
    features: Any = None,
    representation: Any = None,
    scores: Any = (),
    explainer: Any = None,
    random_state: int | None = None,
    **search_options: Any,
) -> Workflow:
    """The workflow that `select` runs. Each pillar may be given by name or as an object.

    Args:
        context: The items.
        k: The number of representatives.
        method: As for `select`.
        demand: Names or patterns of the demand columns; by default found from their names.
        supply: The same for wind and solar.
        capacities: Rough capacities, as for `PlanningFeatureEngineer`.
        costs: Rough costs, as for `PlanningFeatureEngineer`.
        importance: A factor by column, pattern or group; 0 carries a column along.
        groups: Sets of columns that each count as one. By default they follow the names, so
            that fifty wind sites do not drown one load.
        keep: Dates and rules for periods that must be chosen.
        segments: The number of unequal steps in each representative.
        features: A feature engineer in place of the method's own.
        representation: One or several models in place of the method's own.
        scores: An `ObjectiveSet`, `"fidelity"`, `"validity"`, or names of score components.
            The method `"combinatorial"` optimises them; by default Wasserstein and correlation.
        explainer: An explainer.
        random_state: The seed of a search that draws at random.
        **search_options: Further arguments of the search, such as `hull_type`.
    """
    planning = _given(demand=demand, supply=supply, capacities=capacities, costs=costs)
    if method is None:
        is_series = context.calendar is not None
        has_roles = bool(planning) or (is_series and find_roles(context.columns) is not None)
        method = "planning" if has_roles else "kmedoids"
    if method == "kmedoids":
        search_options = {"method": "pam", **search_options}
    if method == "combinatorial":
        search_options.setdefault("objective_set", _objectives(scores or _DISTRIBUTION_SCORES))
    search_class = plugins.find("search_algorithms", method).load()
    if random_state is not None and "random_state" in inspect.signature(search_class).parameters:
        search_options["random_state"] = random_state
    search = plugins.create("search_algorithms", method, k=k, **_given(keep=keep), **search_options)

    features = features or ("planning" if method == "planning" else "direct")
    if planning and features != "planning":
        raise ConfigError(
            f"{', '.join(planning)} would have no effect on these features. "
            'Leave method out, or pass features="planning".'
        )
    if groups is None and features in ("direct", "stats", "pca"):
        groups = "auto"
    feature_options = planning | _given(importance=importance, groups=groups)

    if representation is None and method == "planning":
        representation = "planning"
    elif representation is None and method == "hull":
        blend = search.hull_type.replace("convex_with_null", "bounded_conic")
        representation = _made("representation_models", "blended", blend_type=blend)
    models = tuple(_made("representation_models", model) for model in as_tuple(representation))
    return Workflow(
        feature_engineer=_made("feature_engineers", features, **feature_options),
        search_algorithm=search,
        representation_model=models[0] if len(models) == 1 else models or None,
        objective_set=_objectives(scores),
        explainer=_made("explainers", explainer),
        segments=segments,
    )


def _given(**options: Any) -> dict[str, Any]:
    return {name: value for name, value in options.items() if as_tuple(value) not in ((), ({},))}


def _made(kind: str, pillar: Any, **options: Any) -> Any:
    if isinstance(pillar, str):
        return plugins.create(kind, pillar, **options)
    if options:
        raise ConfigError(f"Give {', '.join(options)} to {type(pillar).__name__} itself.")
    return pillar


def _name(workflow: Workflow) -> str | None:
    return plugins.name_of("search_algorithms", workflow.search_algorithm)


def _objectives(scores: Any) -> ObjectiveSet | None:
    if isinstance(scores, ObjectiveSet):
        return scores
    if not (names := as_tuple(scores)):
        return None
    if names in (("fidelity",), ("validity",)):
        return ObjectiveSet.fidelity() if names == ("fidelity",) else ObjectiveSet.validity()
    return ObjectiveSet({name: plugins.create("score_components", name) for name in names})
