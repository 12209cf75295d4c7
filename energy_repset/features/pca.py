"""Features that are the principal components of others."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Annotated, Any, Self

import numpy as np
import pandas as pd
from pydantic import BeforeValidator, model_validator

from energy_repset.core.config import Count, Share, component
from energy_repset.core.context import ProblemContext
from energy_repset.core.errors import ConfigError
from energy_repset.core.features import Features
from energy_repset.core.protocols import FeatureEngineer
from energy_repset.core.scaling import ScaledColumns
from energy_repset.features.direct import DirectProfileFeatureEngineer
from energy_repset.kernels.arrays import TIE, FloatArray, row_chunks
from energy_repset.kernels.pca import feature_spread, principal_axes


def _plain_number(number: Any) -> Any:
    """Keep `np.int64(1)` a count; pydantic would make it the share 1.0."""
    return number.item() if isinstance(number, np.generic) else number


@component
class PCAFeatureEngineer(ScaledColumns):
    """The leading principal components. They are centred, so a cone has its tip at the mean.

    It also takes `scale`, `importance` and `groups` for its default, direct profiles.

    Args:
        n_components: A number of components (an int), or the share of variance that they must
            reach together (a float).
        features: What to reduce, if not direct profiles.
        min_gain: Stop before the first component that adds less than this share of variance.
        standardize: Whether first to give each feature (each slot) the same variance, apart from
            its column's importance.
    """

    n_components: Annotated[Count | Share, BeforeValidator(_plain_number)] = 0.95
    features: FeatureEngineer | None = None
    min_gain: Share | None = None
    standardize: bool = False

    @model_validator(mode="after")
    def _options_have_effect(self) -> Self:
        if self.features is not None and (self.importance or self.groups or self.scale != "std"):
            raise ValueError("with features=, give scale, importance and groups to that engineer.")
        return self

    def extract(self, context: ProblemContext, fitted: Mapping[str, Any] | None = None) -> Features:
        """Project the items onto the components."""
        scaling: Any = {"scale": self.scale, "importance": self.importance, "groups": self.groups}
        engineer = self.features or DirectProfileFeatureEngineer(**scaling)
        base = engineer.extract(context, fitted["base"] if fitted else None)
        fitted = fitted or self._fit(base)
        projection = (fitted["components"] * fitted["feature_factor"]).T
        values = np.empty((len(context), projection.shape[1]))
        for rows in row_chunks(*base.values.shape):
            values[rows] = (base.values[rows] - fitted["mean"]) @ projection
        if target := base.target:
            margin, carry = target.margin @ projection, target.carry @ projection
            base = replace(base, target=replace(target, margin=margin, carry=carry))
        names = [f"PC{i + 1}" for i in range(values.shape[1])]
        return replace(base, values=values, names=names, fitted=fitted, emphasis=None)

    def _fit(self, base: Features) -> dict[str, Any]:
        mean, factor = base.values.mean(axis=0), np.ones(len(base.names))
        if self.standardize and base.target:
            raise ConfigError(
                "PCAFeatureEngineer: standardize=True would undo the weights that planning "
                "features carry. Leave it out."
            )
        if self.standardize:
            spread = feature_spread(base.values, mean)
            emphasis = factor if base.emphasis is None else base.emphasis
            factor = np.divide(emphasis, spread, out=0 * factor, where=spread > TIE * spread.max())
        components, shares = principal_axes(base.values, mean, factor, self._count)
        return {
            "base": base.fitted,
            "base_names": list(base.names),
            "mean": mean,
            "feature_factor": factor,
            "components": components,
            "explained_variance_ratio": shares,
        }

    def _count(self, shares: FloatArray) -> int:
        count = self.n_components
        if isinstance(count, float):
            count = int(np.searchsorted(np.cumsum(shares), count - TIE)) + 1
        if self.min_gain is not None:
            count = min(count, max(1, int((shares >= self.min_gain).sum())))
        return count


def component_table(features: Any, top: int = 5) -> pd.DataFrame:
    """Each principal component's share of the variance, and the features that load it most.

    Args:
        features: What a `PCAFeatureEngineer` made, or a result that ran on it.
        top: How many features, usually times of day, to name for each component.
    """
    features = getattr(features, "features", features)
    if "components" not in features.fitted:
        raise ConfigError("These features are not principal components. Use PCAFeatureEngineer.")
    loadings, names = features.fitted["components"], np.array(features.fitted["base_names"])
    shares = features.fitted["explained_variance_ratio"][: len(loadings)]
    leading = np.sort(np.argsort(-np.abs(loadings), axis=1, kind="stable")[:, :top], axis=1)
    table = {
        "variance": shares,
        "cumulative": np.cumsum(shares),
        "top": [", ".join(row) for row in names[leading]],
    }
    return pd.DataFrame(table, index=pd.Index(features.names, name="component"))
