"""Features from several engineers, side by side."""

from collections.abc import Mapping
from typing import Annotated, Any, Self

import numpy as np
from pydantic import Field, model_validator

from energy_repset.core.config import NonNegative, component
from energy_repset.core.context import ProblemContext
from energy_repset.core.features import Features
from energy_repset.core.protocols import FeatureEngineer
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
        values = np.hstack([part.values for part in parts])
        values *= np.repeat(fitted["part_factors"], [len(part.names) for part in parts])
        return Features(values, [name for part in parts for name in part.names], fitted)

    def _fit(self, parts: list[Features]) -> dict[str, Any]:
        sizes = [np.linalg.norm(feature_spread(p.values, p.values.mean(axis=0))) for p in parts]
        weights = np.array(self.weights or [1.0] * len(parts))
        fitted = {
            "parts": [part.fitted for part in parts],
            "part_factors": weights / weights.max() / [size or 1.0 for size in sizes],
            "notes": [note for part in parts for note in part.fitted.get("notes", ())],
        }
        if importances := [p.fitted["importance"] for p in parts if "importance" in p.fitted]:
            fitted["importance"] = np.max(importances, axis=0)
        return fitted
