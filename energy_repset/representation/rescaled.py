"""Values stretched, within their range, until the totals are met."""

import numpy as np

from energy_repset.core.config import Patterns, component
from energy_repset.core.context import ProblemContext
from energy_repset.core.errors import listing, warn
from energy_repset.core.result import RepSetResult
from energy_repset.kernels.arrays import FloatArray
from energy_repset.kernels.stretching import stretch
from energy_repset.representation.synthetic import (
    ValueModel,
    kept_steps,
    named_columns,
    step_weights,
)


@component
class RescaledRepresentationModel(ValueModel):
    """Scale each column so that its total is the input's, without leaving its range.

    A value x becomes `min(low + f (x - low), high)`, where low and high are the column's extremes
    in the input and the factor f is solved exactly. Values at low, such as solar at night, stay
    there, and kept periods are not altered. A total that is then out of reach gives a warning.

    Args:
        exclude: Names or patterns of columns to leave alone, such as on/off flags.
    """

    exclude: Patterns = ()

    def check(self, context: ProblemContext) -> None:
        """Refuse unknown columns."""
        context.find_columns(self.exclude)

    def alter(self, result: RepSetResult) -> FloatArray:
        """The rescaled values."""
        context, values, weights = result.context, result.values.copy(), step_weights(result)
        means = context.step_hours @ context.values / context.step_hours.sum()
        low, high = context.extremes
        free = ~kept_steps(result)
        alters = ~named_columns(context, self.exclude) & (context.spread > 0)
        rest = means - weights[~free] @ values[~free]
        stretched = stretch(values[free], weights[free, None], rest, low, high)
        values[free] = np.where(alters, stretched, values[free])
        reached = weights @ values
        short = np.flatnonzero(alters & (np.abs(reached - means) > 1e-6 * (high - low)))
        missed = [f"{context.columns[c]} ({reached[c]:.4g} for {means[c]:.4g})" for c in short]
        if missed:
            warn(
                f"RescaledRepresentationModel cannot reach the mean of {listing(missed)} within "
                "the input's range. Raise k, or put FittedWeightsRepresentationModel before it."
            )
        return values
