"""Assembly of the pillars into one job."""

from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
from pydantic import field_validator

from energy_repset.core.choice import Choice
from energy_repset.core.config import Count, as_tuple, component
from energy_repset.core.context import ProblemContext, as_context
from energy_repset.core.errors import ConfigError, SolverError
from energy_repset.core.features import Features
from energy_repset.core.protocols import (
    AltersValues,
    ChecksContext,
    Explainer,
    FeatureEngineer,
    RepresentationModel,
    SearchAlgorithm,
)
from energy_repset.core.result import RepSetResult
from energy_repset.objectives.objective_set import ObjectiveSet


@component
class Workflow:
    """Features, a search, and whatever should follow it. Any combination runs.

    Args:
        feature_engineer: Describes the items.
        search_algorithm: Chooses the representatives.
        representation_model: Replaces the search's own assignment or values. Several apply
            in the order given, and those that alter values must come last.
        objective_set: Scores the result.
        explainer: States the result's groups as rules.
        segments: Merges each representative into this many steps of unequal length.
    """

    feature_engineer: FeatureEngineer
    search_algorithm: SearchAlgorithm
    representation_model: RepresentationModel | tuple[RepresentationModel, ...] | None = None
    objective_set: ObjectiveSet | None = None
    explainer: Explainer | None = None
    segments: Count | None = None

    @field_validator("*")
    @classmethod
    def _no_class(cls, value: Any) -> Any:
        if isinstance(value, type):
            raise ValueError(f"Pass an instance, as in {value.__name__}(...), not the class")
        return value

    @property
    def models(self) -> tuple[RepresentationModel, ...]:
        """The representation models, in the order in which they apply."""
        return as_tuple(self.representation_model)

    def reassigned(self, model: RepresentationModel) -> Workflow:
        """The same workflow, with one more model that assigns before any values are altered."""
        models = sorted((*self.models, model), key=lambda each: isinstance(each, AltersValues))
        return replace(self, representation_model=tuple(models))

    def check(self, context: ProblemContext) -> None:
        """Refuse a job that has no meaning or is beyond a limit."""
        for first, second in pairwise(self.models):
            if isinstance(first, AltersValues) and not isinstance(second, AltersValues):
                raise _out_of_order(first, second)
        for pillar in (self.feature_engineer, self.search_algorithm, *self.models, self.explainer):
            if isinstance(pillar, ChecksContext):
                pillar.check(context)

    def run(
        self, context: ProblemContext | pd.DataFrame, features: Features | None = None
    ) -> RepSetResult:
        """Run on a context, or on the days of a frame.

        Args:
            context: The items.
            features: What this workflow's feature engineer has already made of them.
        """
        context = as_context(context)
        self.check(context)
        if features is None:
            features = self.feature_engineer.extract(context)
        _check_features(features, context, self.feature_engineer)
        return self.finish(context, features, self.search_algorithm.search(context, features))

    def finish(self, context: ProblemContext, features: Features, choice: Choice) -> RepSetResult:
        """Do all that follows the search, given what it chose."""
        choice = _completed(choice, features, self.search_algorithm)
        for before, model in pairwise((None, *self.models)):
            assert model is not None
            revised = model.represent(context, features, choice)
            if isinstance(before, AltersValues) and revised is not choice:
                raise _out_of_order(before, model)
            choice = _completed(revised, features, model).after(choice)
        result = RepSetResult.build(context, features, choice, self)
        if self.segments is not None and not choice.runs:
            from energy_repset.representation.segments import segment_breaks

            result = result.segmented(segment_breaks(result, self.segments))
        scores = self.objective_set.evaluate(result) if self.objective_set else {}
        explanation = self.explainer.explain(result) if self.explainer else None
        return replace(result, objective_scores=dict(scores), explanation=explanation)


def _check_features(features: object, context: ProblemContext, maker: object) -> None:
    if not isinstance(features, Features):
        fault = f"{type(features).__name__} in place of rep.Features"
    elif features.values.shape != (len(context), len(features.names)):
        fault = f"features of shape {features.values.shape} for {len(context):,} items"
    elif not np.isfinite(features.values.sum()):
        fault = "NaN or infinite features"
    else:
        return
    raise SolverError(
        f"{type(maker).__name__} returned {fault}. It must give each item a row of finite numbers."
    )


def _out_of_order(first: object, second: object) -> ConfigError:
    altering, assigning = type(first).__name__, type(second).__name__
    return ConfigError(
        f"{altering} makes values for the assignment before it, which {assigning} would then "
        f"revise. Put {assigning} first."
    )


def _completed(choice: object, features: Features, maker: object) -> Choice:
    """A pillar's answer, checked, in order and with an assignment."""
    name = type(maker).__name__
    if not isinstance(choice, Choice):
        raise SolverError(f"{name} returned {type(choice).__name__}. It must return rep.Choice.")
    if fault := choice.fault(len(features.values)):
        raise SolverError(f"{name} returned {fault}. See rep.Choice.")
    choice = choice.in_order()
    return choice.assign_nearest(features.values) if choice.shares is None else choice
