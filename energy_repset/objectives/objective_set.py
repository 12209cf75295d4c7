"""Named, weighted scores, to judge a result or to steer a search."""

import math
from collections.abc import Mapping
from dataclasses import KW_ONLY, field
from typing import Annotated, Any, Self

import pandas as pd
from pydantic import BeforeValidator, Field

from energy_repset.core.config import NonNegative, Patterns, as_tuple, component
from energy_repset.core.errors import suggest, warn
from energy_repset.core.protocols import ScoreComponent
from energy_repset.core.result import RepSetResult


def built_in_scores() -> dict[str, ScoreComponent]:
    """Every built-in score by name."""
    from energy_repset.objectives.fidelity import FIDELITY
    from energy_repset.objectives.regret import Regret
    from energy_repset.objectives.validity import VALIDITY

    return {**FIDELITY, **VALIDITY, "regret": Regret()}


def _resolved(given: Any) -> dict[str, Any]:
    if not isinstance(given, Mapping):
        if not all(isinstance(name, str) for name in as_tuple(given)):
            raise ValueError("Give built-in names, or a mapping from names of yours to components")
        given = {name: name for name in as_tuple(given)}
    known = built_in_scores() if any(isinstance(each, str) for each in given.values()) else {}
    components = {n: known.get(c, c) if isinstance(c, str) else c for n, c in given.items()}
    for name, score in components.items():
        if isinstance(score, str):
            raise ValueError(f"There is no score {score!r}. {suggest(score, known)}")
        fits = isinstance(score, ScoreComponent) and score.direction in ("min", "max")
        if isinstance(score, type) or not fits:
            raise ValueError(
                f'{name!r} must be an object with score(result) and a direction of "min" or '
                '"max". Weights go in weights={name: weight}'
            )
    return components


Components = Annotated[dict[str, ScoreComponent], Field(min_length=1), BeforeValidator(_resolved)]


@component
class ObjectiveSet:
    """Scores by name. They judge any result, and `CombinatorialSearch` optimises them.

    `ObjectiveSet(["wasserstein", "correlation"], weights={"correlation": 0.5})` has two built-in
    scores; `ObjectiveSet({"load peak": PeakError(columns="load")})` names one with options.

    Args:
        components: Names of built-in scores, or a mapping from names to score components.
        weights: How much each counts in `total` and in a search; 1 if none is given.
        optional: Names that are left out where they are undefined. Any other NaN warns.
    """

    components: Components
    weights: dict[str, NonNegative] = field(default_factory=dict)
    _: KW_ONLY
    optional: Patterns = ()

    def __post_init__(self) -> None:
        for name in (*self.weights, *self.optional):
            if name not in self.components:
                raise ValueError(f"{name!r} is not in the set. {suggest(name, self.components)}")
        weights = {name: self.weights.get(name, 1.0) for name in self.components}
        if not any(weights.values()):
            raise ValueError("Every weight is 0. Give at least one score a positive weight.")
        object.__setattr__(self, "weights", weights)

    @classmethod
    def fidelity(cls) -> Self:
        """How true the representatives are to the data; net load only where the names show it."""
        from energy_repset.objectives.fidelity import FIDELITY

        return cls(FIDELITY, optional=("net_load",))

    @classmethod
    def validity(cls) -> Self:
        """The five indices of how well the groups are separated."""
        from energy_repset.objectives.validity import VALIDITY

        return cls(VALIDITY)

    @property
    def directions(self) -> dict[str, str]:
        """For each score, `"min"` if less is better and `"max"` if more is."""
        return {name: score.direction for name, score in self.components.items()}

    def evaluate(self, result: RepSetResult) -> dict[str, float]:
        """Each score of a result, unweighted and free of units."""
        scores = {name: float(score.score(result)) for name, score in self.components.items()}
        scores = {n: s for n, s in scores.items() if not (math.isnan(s) and n in self.optional)}
        if undefined := [name for name, score in scores.items() if math.isnan(score)]:
            warn(
                f"Undefined (NaN) for k={result.choice.k} of {len(result.context):,} "
                f"{result.context.noun}s: {', '.join(undefined)}. Validity indices need k between "
                "1 and all, and net load and regret need demand and supply. Change that, or drop "
                "the score."
            )
        return scores

    def total(self, result: RepSetResult) -> float:
        """The weighted sum of the scores, with those to maximise subtracted. Less is better."""
        return self.weigh(self.evaluate(result))

    def weigh(self, scores: Mapping[str, float]) -> float:
        """The `total` of scores that `evaluate` gave."""
        signs = {name: 1 if way == "min" else -1 for name, way in self.directions.items()}
        return sum(signs[n] * self.weights[n] * scores[n] for n in scores if self.weights[n])

    def breakdown(self, result: RepSetResult) -> pd.DataFrame:
        """One row per variable, and a column for each score that has a `breakdown` method.

        Some scores add columns in the variable's own units, such as `mean (total_error)`.
        """
        columns = {}
        for name, score in self.components.items():
            if hasattr(score, "breakdown"):
                for figure, values in score.breakdown(result).items():
                    columns[name if figure == "score" else f"{name} ({figure})"] = values
        return pd.DataFrame(columns, index=result.context.columns)
