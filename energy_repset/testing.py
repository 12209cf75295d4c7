"""Conformance checks for components, built in or third-party.

Each check runs a component on small synthetic series with awkward calendars, and raises
`AssertionError` at the first broken promise:

    def test_my_search():
        energy_repset.testing.check_search_algorithm(MySearch(k=3))

A component may refuse a case by raising `ConfigError` from its `check(context)` method.
"""

import copy
import json
import random
import warnings
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from energy_repset import plugins
from energy_repset.core.context import ProblemContext
from energy_repset.core.errors import ConfigError, RepSetWarning
from energy_repset.core.keep import KeepExtreme, kept_items
from energy_repset.core.protocols import (
    Explainer,
    FeatureEngineer,
    RepresentationModel,
    ScoreComponent,
    SearchAlgorithm,
)
from energy_repset.core.result import RepSetResult
from energy_repset.features.direct import DirectProfileFeatureEngineer
from energy_repset.objectives.objective_set import ObjectiveSet
from energy_repset.resolver import workflow_for
from energy_repset.search.ward.search import WardSearch
from energy_repset.storage.config import from_config, to_config
from energy_repset.workflow import Workflow

_CALENDARS = {
    "plain days": ("2023-06-01", "2023-06-29", "h", None, "day"),
    "a 23-hour day": ("2023-03-12", "2023-04-09", "h", "Europe/Berlin", "day"),
    "a 25-hour day, off the hour": ("2023-10-22 00:15", "2023-11-19", "30min", "US/Central", "day"),
    "partial days": ("2023-01-01 07:00", "2023-01-29 13:00", "2h", None, "day"),
    "partial weeks": ("2023-02-01", "2023-06-01", "4h", None, "week"),
    "unequal months": ("2024-01-01", "2025-01-01", "6h", None, "month"),
}


def awkward_contexts() -> Iterator[tuple[str, ProblemContext]]:
    """Named contexts of synthetic load, wind, solar and a constant, with 12 items or more."""
    rng = np.random.default_rng(0)
    for name, (start, end, step, zone, unit) in _CALENDARS.items():
        index = pd.date_range(start, end, freq=step, tz=zone, inclusive="left")
        daylight = np.maximum(np.sin((index.hour.to_numpy() - 6) * np.pi / 12), 0)
        weather = rng.uniform(0.2, 1, (3, 367))[:, index.day_of_year]
        load, wind, sun = weather * rng.uniform(0.8, 1, (3, len(index)))
        columns = {"load": 500 + 300 * load, "wind": wind, "solar": sun * daylight, "fee": 2.0}
        yield name, ProblemContext(pd.DataFrame(columns, index), unit)


def check_feature_engineer(engineer: FeatureEngineer) -> None:
    """Check the common promises, and that fitted features describe the same items the same."""

    def refits(result: RepSetResult) -> None:
        again = engineer.extract(result.context, result.features.fitted)
        features, (n, width) = result.features, again.values.shape
        _expect(np.allclose(again.values, features.values), "`fitted` changes the features")
        sizes = [(features.importance, len(result.context.columns)), (features.emphasis, width)]
        if aim := features.target:
            sizes += [(aim.margin, width), (aim.carry, width), (aim.exposure, n), (aim.followed, n)]
        _expect(all(x is None or len(x) == size for x, size in sizes), "a field has a wrong shape")

    _check("feature_engineers", engineer, refits, feature_engineer=engineer)


def check_search_algorithm(search: SearchAlgorithm) -> None:
    """Check the common promises, that k is exact, and that no irregular period is chosen.

    The search runs with the defaults that it declares. If it has a `keep`, the choice must name
    those periods as `kept`. Give it a k of at most 12.
    """

    def chooses_well(result: RepSetResult) -> None:
        k, choice = getattr(search, "k", None), result.choice
        _expect(k in (None, choice.k), f"it returned {choice.k} representatives for k={k}")
        kept = kept_items(getattr(search, "keep", ()), result.context)
        _expect(np.isin(kept, choice.kept).all(), "Choice.kept lacks the periods in `keep`")
        if choice.mixture is None and not len(choice.kept):
            regular = result.context.regular[choice.items].all()
            _expect(regular, "it chose an irregular period; choose where context.regular is true")

    _expect(isinstance(search, SearchAlgorithm), "it lacks the methods of SearchAlgorithm")
    own = workflow_for(next(awkward_contexts())[1], getattr(search, "k", 1), search)
    _check("search_algorithms", search, chooses_well, **vars(own))


def check_representation_model(model: RepresentationModel) -> None:
    """Check the common promises, that values stay in range, and that kept periods stay real."""

    def stays_in_range(result: RepSetResult) -> None:
        values, margin = result.context.values, 1e-9 * np.abs(result.context.values).max(axis=0)
        low, high = values.min(axis=0) - margin, values.max(axis=0) + margin
        _expect(((low <= result.values) & (result.values <= high)).all(), "values left their range")
        real = np.isin(result.choice.parts, result.choice.kept)[result.layout.part]
        same = np.allclose(result.values[real], values[result.layout.rows[real]])
        _expect(same, "it altered a period in choice.kept")

    keeps_a_peak = WardSearch(4, keep=(KeepExtreme({"load": 1}),))
    slots = {"representation_model": model, "search_algorithm": keeps_a_peak}
    _check("representation_models", model, stays_in_range, **slots)


def check_score_component(score: ScoreComponent) -> None:
    """Check the common promises, and that the score is finite, directed and free of units."""

    def is_free_of_units(result: RepSetResult) -> None:
        _expect(score.direction in ("min", "max"), 'direction is neither "min" nor "max"')
        value, rescaled = score.score(result), result.apply(result.context.df_raw * 1000)
        _expect(np.isfinite(value), f"the score is {value}")
        _expect(np.isclose(score.score(rescaled), value), "the score changes with the units")

    _expect(isinstance(score, ScoreComponent), "it lacks `score` or `direction`")
    _check("score_components", score, is_free_of_units, objective_set=ObjectiveSet({"it": score}))


def check_explainer(explainer: Explainer) -> None:
    """Check the common promises, and that every cluster gets a rule."""

    def covers_all(result: RepSetResult) -> None:
        assert result.explanation is not None
        explained = {rule.cluster for rule in result.explanation.rules}
        _expect(explained >= set(result.choice.labels.tolist()), "a cluster has no rule")
        predicted = result.explanation.predict(result.context)
        _expect(predicted.isin(result.selection).all(), "it predicts labels outside the selection")

    _check("explainers", explainer, covers_all, explainer=explainer)


def _expect(holds: Any, otherwise: str) -> None:
    if not holds:
        raise AssertionError(otherwise)


def _check(kind: str, component: Any, own: Callable[[RepSetResult], None], **slot: Any) -> None:
    """The promises common to all pillars, and the pillar's `own`, on each awkward calendar."""
    name, protocol = type(component).__name__, plugins.KINDS[kind]
    _expect(isinstance(component, protocol), f"{name} lacks the methods of {protocol.__name__}")
    workflow = twin = replace(Workflow(DirectProfileFeatureEngineer(), WardSearch(4)), **slot)
    takes_object = hasattr(component, "estimator")  # a wrapped estimator has no config
    if not takes_object and plugins.name_of(kind, component) is not None:
        twin = from_config(json.loads(json.dumps(to_config(workflow))))
    accepted = 0
    for case, context in awkward_contexts():
        try:
            workflow.check(context)
        except ConfigError:
            continue
        accepted += 1
        try:
            with warnings.catch_warnings(action="ignore", category=RepSetWarning):
                own(_checked_run(workflow, twin, component, context))
        except Exception as error:
            raise AssertionError(f"{name} fails on {case}: {error}") from error
    _expect(accepted, f"{name} refuses every case")


def _checked_run(
    workflow: Workflow, twin: Workflow, component: object, context: ProblemContext
) -> RepSetResult:
    """Run a workflow, which itself checks the assignment, and its twin made from its config."""
    state = repr(getattr(component, "__dict__", None))
    inputs, generators = copy.deepcopy(vars(context)), _generators()
    result = workflow.run(context)
    _expect(repr(getattr(component, "__dict__", None)) == state, "it keeps state from the run")
    _expect(_generators() == generators, "it draws from a global generator; seed one of its own")
    for name, before in inputs.items():
        if isinstance(before, np.ndarray):
            _expect(np.array_equal(before, getattr(context, name)), f"it changed context.{name}")
    _expect(workflow.run(context) == result, "a second run gives another result")
    if twin is not workflow:
        _expect(twin.run(context) == result, "its saved config gives another result")
    hours = result.occurrences.to_numpy()[result.layout.owner] @ result.layout.hours
    _expect(np.isclose(hours, context.mass.sum()), "the hours do not add up")
    return result


def _generators() -> str:
    return repr((random.getstate(), np.random.get_state()))  # noqa: NPY002
