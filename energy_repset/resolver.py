"""From a method's name and options to a workflow, for `select`, the studies and the commands."""

import dataclasses
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import pandas as pd

from energy_repset import plugins
from energy_repset.core.config import as_tuple, signature
from energy_repset.core.context import SLICING, ProblemContext, as_context
from energy_repset.core.errors import ConfigError, suggest
from energy_repset.core.protocols import SearchAlgorithm
from energy_repset.core.roles import Roles, find_roles
from energy_repset.core.scaling import column_importance
from energy_repset.objectives.objective_set import ObjectiveSet
from energy_repset.workflow import Workflow

_SEARCHES, _SCORES = "search_algorithms", "score_components"
MOST_EXPLAINED = 50  # groups of meters that get rules unasked


def workflow_for(
    context: pd.DataFrame | ProblemContext,
    k: int,
    method: str | SearchAlgorithm | None = None,
    *,
    demand: Any = (),
    supply: Any = (),
    roles: Roles | None = None,
    capacities: Mapping[str, float] | None = None,
    costs: Mapping[str, float] | None = None,
    importance: Mapping[str, float] | None = None,
    groups: Any = None,
    item_groups: Any = (),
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

    A search may declare `default_features`, `default_representation` and, for when it is given by
    name, `default_options`. Otherwise it gets direct profiles and keeps its own assignment.
    What `meter_profiles` made gets smooth profiles, and window rules for up to 50 groups.

    Args:
        context: The items, or a frame for its days.
        k: The number of representatives.
        method: As for `select`.
        demand: Names or patterns of the demand columns; by default found from names and shapes.
        supply: The same for wind and solar.
        roles: All roles in full, in place of those two.
        capacities: Rough capacities, as for `PlanningFeatureEngineer`.
        costs: Rough costs, as for `PlanningFeatureEngineer`.
        importance: A factor by column, pattern or group; 0 carries a column along.
        groups: Sets of columns that each count as one. By default they follow the names, so
            that fifty wind sites do not drown one load.
        item_groups: A label for each item, for a search that takes some of each group.
        keep: Dates and rules for periods that must be chosen.
        segments: The number of unequal steps in each representative.
        features: A feature engineer in place of the method's own.
        representation: One or several models in place of the method's own.
        scores: An `ObjectiveSet`, `"fidelity"`, `"validity"`, or score components.
            A search with an `objective_set` optimises them; by default Wasserstein and correlation.
        explainer: An explainer, or False for none.
        random_state: The seed of every pillar that draws at random.
        **search_options: Further arguments of the search, such as `hull_type`.
    """
    context = as_context(context)
    planning = _given(demand=demand, supply=supply, roles=roles, capacities=capacities, costs=costs)
    if method is None:
        has_roles = planning or (context.calendar and find_roles(context))
        method = "planning" if has_roles else "kmedoids" if context.calendar else "kmeans"
    options = _given(keep=keep) | search_options
    if isinstance(method, str):
        cls = _search_class(method, options)
        options = {"k": k, **getattr(cls, "default_options", {}), **options}
        if "objective_set" in signature(cls).parameters:
            own = as_objectives(scores) or _distribution_scores(context, importance, groups)
            options.setdefault("objective_set", own)
        if random_state is not None and "random_state" in signature(cls).parameters:
            options["random_state"] = random_state
    elif (own_k := getattr(method, "k", k)) != k:
        raise ConfigError(f"k={k} was given, but the search has k={own_k}. Make them agree.")
    search = _resolve_component(_SEARCHES, method, **options, **_given(groups=item_groups))

    usual = "smooth" if context.profiling else "direct"
    engineer = features or getattr(search, "default_features", usual)
    if explainer is None and context.profiling and k <= MOST_EXPLAINED:
        explainer = "windows"
    models = representation or getattr(search, "default_representation", None)
    models = tuple(_resolve_component("representation_models", m) for m in as_tuple(models))
    options = planning | _given(importance=importance, groups=groups)
    workflow = Workflow(
        feature_engineer=_engineer(engineer, options, is_default=features is None),
        search_algorithm=search,
        representation_model=models[0] if len(models) == 1 else models or None,
        objective_set=as_objectives(scores),
        explainer=_resolve_component("explainers", explainer or None),
        segments=segments,
    )
    return workflow if random_state is None else reseeded(workflow, random_state)


def workflow_at(context: ProblemContext, recipe: Any, k: int, **options: Any) -> Workflow:
    """The workflow for one k of a study.

    Args:
        context: The items.
        recipe: A method's name; a search or a workflow whose k is to be varied; or a class or
            function that makes either from `k=`.
        k: The number of representatives.
        **options: As for `workflow_for`.
    """
    if callable(recipe):
        recipe = recipe(k=k) if "k" in signature(recipe).parameters else recipe(k)
    elif isinstance(recipe, Workflow):
        recipe = replace(recipe, search_algorithm=varied(recipe.search_algorithm, k=k))
    elif not isinstance(recipe, str | None):
        recipe = varied(recipe, k=k)
    if not isinstance(recipe, Workflow | SearchAlgorithm | str | None):
        raise ConfigError(f"{recipe!r} is no search. Wrap a clusterer in rep.ClusteringSearch.")
    if isinstance(recipe, Workflow) and options:
        raise ConfigError(f"Set {', '.join(options)} in the workflow itself.")
    options = {"explainer": False, **options}
    return recipe if isinstance(recipe, Workflow) else workflow_for(context, k, recipe, **options)


def varied(component: Any, **settings: Any) -> Any:
    """A copy of a component with other settings."""
    if fixed := [name for name in settings if name not in _fields(component)]:
        raise ConfigError(
            f"{type(component).__name__} has no option {fixed[0]!r} as a dataclass field, so it "
            "cannot be varied. Give a class such as rep.WardSearch, or lambda k: MySearch(k)."
        )
    return replace(component, **settings) if settings else component


def reseeded(component: Any, seed: int) -> Any:
    """The same, with this `random_state` in every dataclass within it that has one."""
    if isinstance(component, tuple):
        return tuple(reseeded(each, seed) for each in component)
    if isinstance(component, dict):
        return {name: reseeded(each, seed) for name, each in component.items()}
    if not (names := _fields(component)):
        is_pillar = isinstance(component, tuple(plugins.KINDS.values()))
        if is_pillar and getattr(component, "random_state", seed) != seed:
            raise ConfigError(f"Give random_state to {type(component).__name__} itself.")
        return component
    own = {n: seed if n == "random_state" else reseeded(getattr(component, n), seed) for n in names}
    return replace(component, **own)


def as_objectives(scores: Any) -> ObjectiveSet | None:
    """The set for `"fidelity"`, `"validity"`, scores by name or as objects, or a mapping."""
    if isinstance(scores, ObjectiveSet) or not (given := as_tuple(scores)):
        return scores or None
    if given in (("fidelity",), ("validity",)):
        return ObjectiveSet.fidelity() if given == ("fidelity",) else ObjectiveSet.validity()
    named = scores if isinstance(scores, Mapping) else {_name_of_score(s): s for s in given}
    if len(named) < len(given):
        raise ConfigError("Two of the scores have one name. Give a mapping from names to scores.")
    return ObjectiveSet({name: _resolve_component(_SCORES, each) for name, each in named.items()})


def _name_of_score(score: Any) -> str:
    is_name = isinstance(score, str)
    return str(score if is_name else plugins.name_of(_SCORES, score) or type(score).__name__)


def _search_class(name: str, options: Mapping[str, Any]) -> Any:
    if name in ("exact", "pam", "alternate"):
        raise ConfigError(
            f"method names a search, and {name!r} is an option of one. Pass the search itself, "
            f'as in method=rep.KMedoidsSearch(k, method="{name}").'
        )
    entry = plugins.find(_SEARCHES, name)
    own = signature(entry.load()).parameters
    if entry.is_built_in and (unknown := [option for option in options if option not in own]):
        if unknown[0] in SLICING:
            raise ConfigError(f"{unknown[0]}= belongs to the data. Pass a rep.ProblemContext.")
        known = {*own, *signature(workflow_for).parameters, *SLICING}
        hint = suggest(unknown[0], sorted(known - {"context", "search_options"}))
        raise ConfigError(f"With method={name!r} there is no option {unknown[0]!r}. {hint}")
    return entry.load()


def _engineer(given: Any, options: dict[str, Any], is_default: bool) -> Any:
    """A feature engineer with these options. One that is made by name groups columns by kind."""
    is_named = isinstance(given, str)
    cls = plugins.find("feature_engineers", given).load() if is_named else type(given)
    own = signature(cls).parameters
    if unknown := [name for name in options if name not in own]:
        raise ConfigError(
            f"{', '.join(unknown)} would have no effect on {cls.__name__}. Leave that out, or "
            'choose other features: demand and supply go with features="planning".'
        )
    if is_named and "groups" in own and cls.__module__.startswith(f"{__package__}."):
        options = {"groups": "auto", **options}
    if is_default and not is_named and options:
        return varied(given, **options)
    return _resolve_component("feature_engineers", given, **options)


def _distribution_scores(context: ProblemContext, importance: Any, groups: Any) -> ObjectiveSet:
    """Wasserstein and correlation, on the columns that have a say."""
    columns = ()
    if importance is not None:
        columns = context.columns[column_importance(context, importance, groups) > 0]
    names = ("wasserstein", "correlation")
    return ObjectiveSet({name: plugins.create(_SCORES, name, columns=columns) for name in names})


def _resolve_component(kind: str, given: Any, **options: Any) -> Any:
    """A component from its name, from a mapping of its `"type"` and options, or as it is."""
    if isinstance(given, Mapping):
        options, given = {k: v for k, v in given.items() if k != "type"} | options, given["type"]
    if isinstance(given, str):
        return plugins.create(kind, given, **options)
    if options:
        raise ConfigError(f"Give {', '.join(options)} to {type(given).__name__} itself.")
    return given


def _given(**options: Any) -> dict[str, Any]:
    return {name: value for name, value in options.items() if as_tuple(value) not in ((), ({},))}


def _fields(component: Any) -> list[str]:
    is_instance = dataclasses.is_dataclass(component) and not isinstance(component, type)
    return [f.name for f in dataclasses.fields(component) if f.init] if is_instance else []
