"""Features from several engineers, side by side."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Annotated, Any, Self

import numpy as np
from pydantic import Field, model_validator

from energy_repset.core.config import NonNegative, component
from energy_repset.core.context import ProblemContext
from energy_repset.core.errors import ConfigError
from energy_repset.core.features import Features, Target
from energy_repset.core.protocols import FeatureEngineer
from energy_repset.kernels.arrays import TIE, FloatArray
from energy_repset.kernels.pca import feature_spread


@component
class JoinedFeatureEngineer:
    """Several sets of features, each scaled to the same total variance whatever its size.

    Args:
        engineers: The feature engineers.
        weights: A factor on each one's values; equal if none are given.
    """

    engineers: Annotated[tuple[FeatureEngineer, ...], Field(min_length=1)]
    weights: tuple[NonNegative, ...] | None = None

    @model_validator(mode="after")
    def _one_weight_each(self) -> Self:
        weights = self.weights
        if weights is not None and (len(weights) != len(self.engineers) or not any(weights)):
            raise ValueError(f"give {len(self.engineers)} weights, not all 0; got {weights}.")
        return self

    def extract(self, context: ProblemContext, fitted: Mapping[str, Any] | None = None) -> Features:
        """Join the features of each engineer."""
        earlier = fitted["parts"] if fitted else [None] * len(self.engineers)
        parts = [e.extract(context, f) for e, f in zip(self.engineers, earlier, strict=True)]
        fitted = fitted or self._fit(parts)
        factors = fitted["part_factors"]
        counted = [part for part, factor in zip(parts, factors, strict=True) if factor]
        if len(roles := {part.roles for part in counted if part.roles}) > 1:
            raise ConfigError(
                "JoinedFeatureEngineer: its engineers disagree on demand and supply. "
                "Give each the same demand= and supply=."
            )
        values = np.hstack([part.values for part in parts])
        values *= np.repeat(factors, [len(part.names) for part in parts])
        importances = [part.importance for part in counted if part.importance is not None]
        emphases = [np.ones(len(p.names)) if p.emphasis is None else p.emphasis for p in parts]
        return Features(
            values,
            [name for part in parts for name in part.names],
            fitted,
            importance=np.max(importances, axis=0) if importances else None,
            emphasis=np.hstack(emphases),
            roles=next(iter(roles), None),
            target=_joined_target(parts, factors),
            notes=tuple(dict.fromkeys(note for part in counted for note in part.notes)),
        )

    def _fit(self, parts: list[Features]) -> dict[str, Any]:
        sizes = [_size(part.values) for part in parts]
        weights = np.array(self.weights or [1.0] * len(parts))
        factors = weights / weights.max() / sizes
        return {"parts": [part.fitted for part in parts], "part_factors": factors}


def _size(values: FloatArray) -> float:
    """The root of the total variance; 1 if the items differ by no more than rounding."""
    mean = values.mean(axis=0)
    size = float(np.linalg.norm(feature_spread(values, mean)))
    return size if size > TIE * np.linalg.norm(mean) else 1.0


def _joined_target(parts: list[Features], factors: FloatArray) -> Target | None:
    """The parts' targets, each on the scale that its features get."""
    pairs = list(zip(parts, factors, strict=True))
    if not (aimed := [(part.target, f) for part, f in pairs if part.target and f]):
        return None
    margins = [f * (p.target.margin if p.target else np.zeros(len(p.names))) for p, f in pairs]
    carries = [f * (p.target.carry if p.target else np.zeros(len(p.names))) for p, f in pairs]
    return replace(
        aimed[0][0],
        margin=np.hstack(margins),
        carry=np.hstack(carries),
        ridge=sum(f**2 * target.ridge for target, f in aimed),
        exposure=np.hstack([f**2 * target.exposure for target, f in aimed]),
        followed=np.hstack([target.followed for target, _ in aimed]),
    )
