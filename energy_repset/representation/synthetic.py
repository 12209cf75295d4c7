"""What the models that make synthetic values share."""

from contextlib import suppress

import numpy as np

from energy_repset.core.choice import Choice
from energy_repset.core.config import component
from energy_repset.core.context import ProblemContext
from energy_repset.core.errors import ConfigError
from energy_repset.core.features import Features
from energy_repset.core.result import RepSetResult
from energy_repset.kernels.arrays import BoolArray, FloatArray


@component
class ValueModel:
    """Base of the models that keep the assignment and alter the values."""

    def represent(self, context: ProblemContext, features: Features, choice: Choice) -> Choice:
        """Leave the choice as it is."""
        return choice


def kept_steps(result: RepSetResult) -> BoolArray:
    """For each row of `result.values`, whether it belongs to a kept period."""
    is_kept = np.isin(result.choice.parts, result.choice.kept)
    return np.bincount(result.layout.segment, is_kept[result.layout.part]) > 0


def step_weights(result: RepSetResult) -> FloatArray:
    """The share of all hours that each row of `result.values` stands for."""
    return np.asarray(result.layout.weights / result.context.mass.sum())


def named_columns(context: ProblemContext, patterns: tuple[str, ...]) -> BoolArray:
    """Which columns match. A pattern may match none, as `result.apply` brings other columns."""
    is_named = np.zeros(len(context.columns), dtype=bool)
    for pattern in patterns:
        with suppress(ConfigError):
            is_named[context.find_columns(pattern)] = True
    return is_named
