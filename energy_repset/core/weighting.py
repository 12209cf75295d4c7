"""From weights to an assignment, for methods that find only the weights."""

from typing import Any

import numpy as np
from scipy import sparse

from energy_repset.core.choice import Choice
from energy_repset.core.context import ProblemContext
from energy_repset.core.features import Features
from energy_repset.kernels.arrays import FloatArray
from energy_repset.kernels.distances import squared_distances
from energy_repset.kernels.transport import transport


def assign_weights(
    context: ProblemContext,
    features: Features,
    choice: Choice,
    weights: FloatArray,
    **diagnostics: Any,
) -> Choice:
    """The assignment of least squared feature distance that gives the representatives `weights`.

    A real representative stands for itself as far as its weight allows. An item that goes to a
    window takes the nearest of its parts.

    Args:
        context: The items.
        features: Their features.
        choice: The representatives.
        weights: (k,) The share of the mass for each; only the proportions count.
        **diagnostics: Added to those of the choice.
    """
    n, k, span = len(context), choice.k, choice.span
    distances = squared_distances(features.values, choice.locate(features.values))
    if choice.mixture is None:  # worth more than any chain of other moves
        distances[choice.parts, np.arange(k * span)] = -k * (distances.max() or 1)
    distances = distances.reshape(n, k, span)
    shares = transport(distances.min(axis=2), context.mass, weights)
    item, owner = np.nonzero(shares)
    part = owner * span + distances[item, owner].argmin(axis=1)
    links = sparse.csr_array((shares[item, owner], (item, part)), shape=(n, k * span))
    return choice.reassign(links, **diagnostics)
