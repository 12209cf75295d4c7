"""Weights that keep each column's total, with the values left real."""

from dataclasses import replace

import numpy as np

from energy_repset.core.choice import Choice
from energy_repset.core.config import NonNegative, Patterns, component
from energy_repset.core.context import ProblemContext
from energy_repset.core.errors import listing, warn
from energy_repset.core.features import Features
from energy_repset.core.layout import Layout
from energy_repset.core.weighting import assign_weights
from energy_repset.kernels.arrays import FloatArray, mean_magnitudes
from energy_repset.kernels.projection import least_norm_weights

_LEAST_OCCURRENCES = 0.1
_PULL = 1e-5  # of the old weights against the totals; it leaves errors of about its square


@component
class FittedWeightsRepresentationModel:
    """Move the weights as little as is needed to keep each column's total.

    The relative errors of the totals are minimised by least squares. Among equally good weights
    w, those nearest the incoming p by `sum (w - p)^2 / p` win. Every representative still stands
    for a tenth of an item or more. What is left of each error is in `diagnostics["total_errors"]`,
    as a share of the column's total of absolute values.

    Args:
        columns: Names or patterns of the columns to fit; by default all, each by its importance.
        tol: The error of a fitted total above which a warning is given.
    """

    columns: Patterns = ()
    tol: NonNegative = 0.01

    def check(self, context: ProblemContext) -> None:
        """Refuse unknown columns."""
        context.find_columns(self.columns)

    def represent(self, context: ProblemContext, features: Features, choice: Choice) -> Choice:
        """Replace the assignment by the nearest that has the fitted weights."""
        importance = features.importance_of(context, self.columns)
        gaps, mass = _relative_gaps(context, choice), context.mass / context.mass.sum()
        before = mass @ choice.assignment
        weights = _fit(gaps * importance, before, _LEAST_OCCURRENCES * mass[choice.items])
        errors = weights @ gaps
        if len(missed := np.flatnonzero((np.abs(errors) > self.tol) & (importance > 0))):
            worst = missed[np.argsort(-np.abs(errors[missed]), kind="stable")]
            named = listing(f"{context.columns[c]} ({errors[c]:+.1%})" for c in worst)
            warn(
                f"FittedWeightsRepresentationModel: no weights on these {choice.k} representatives "
                f"keep the total of {named}. Raise k, fit fewer columns, or follow it with "
                "RescaledRepresentationModel."
            )
        report = dict(zip(map(str, context.columns), errors.tolist(), strict=True))
        if choice.scale is None and np.allclose(weights, before, rtol=1e-9, atol=0):
            return replace(choice, diagnostics={**choice.diagnostics, "total_errors": report})
        return assign_weights(context, features, choice, weights, total_errors=report)


def _relative_gaps(context: ProblemContext, choice: Choice) -> FloatArray:
    """(k, V) Each representative's mean less the input's, over the mean absolute value."""
    layout = Layout.of(context, choice)
    starts = np.searchsorted(layout.owner, np.arange(choice.k))
    totals = np.add.reduceat(layout.values() * layout.hours[:, None], starts)
    means = totals / np.add.reduceat(layout.hours, starts)[:, None]
    shares = context.step_hours / context.step_hours.sum()
    size = mean_magnitudes(context.values, shares)
    gaps: FloatArray = (means - shares @ context.values) / np.where(context.spread, size, np.inf)
    return gaps


def _fit(gaps: FloatArray, before: FloatArray, floor: FloatArray) -> FloatArray:
    """The weights of at least `floor` that minimise |w @ gaps|, and then the move from `before`."""
    pull = _PULL * (np.abs(gaps).max() or 1) / np.sqrt(np.maximum(before, floor))
    return least_norm_weights(np.hstack([gaps, np.diag(pull) - before * pull]), floor)
