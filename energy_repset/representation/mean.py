"""Cluster means in place of real periods."""

from dataclasses import replace

import numpy as np
from scipy import sparse

from energy_repset.core.choice import Choice, one_hot
from energy_repset.core.config import component
from energy_repset.core.context import ProblemContext
from energy_repset.core.features import Features
from energy_repset.kernels.centres import mean_mixture
from energy_repset.kernels.distances import squared_distances
from energy_repset.kernels.transport import transport


@component
class MeanRepresentationModel:
    """Make each representative the mean, slot by slot, of the items that it stands for.

    Means keep the totals and give the least reconstruction error for a hard assignment, but they
    flatten peaks and ramps. Kept periods, and representatives that stand for nothing, stay real.
    A window occurs as a whole, so each of its days is the mean of an equal part of its items.
    """

    def represent(self, context: ProblemContext, features: Features, choice: Choice) -> Choice:
        """Keep the assignment, and mix the values by it."""
        shares = choice.shares if choice.span == 1 else _dealt_evenly(context, features, choice)
        stays = np.isin(choice.parts, choice.kept) | (context.mass @ shares == 0)
        itself = one_hot(choice.parts, len(context)).T
        members = sparse.csr_array(shares.multiply(~stays) + itself.multiply(stays))
        members.eliminate_zeros()
        return replace(choice, mixture=mean_mixture(members, context.mass))


def _dealt_evenly(context: ProblemContext, features: Features, choice: Choice) -> sparse.csr_array:
    """Items x parts: the nearest shares that give all days of a window the same hours."""
    points, assignment, span = features.values, choice.assignment.toarray(), choice.span
    shares = np.zeros((len(context), choice.k, span))
    for window, days in enumerate(np.split(choice.locate(points), choice.k)):
        if len(items := np.flatnonzero(own := assignment[:, window])):
            cost, hours = squared_distances(points[items], days), (own * context.mass)[items]
            shares[items, window] = own[items, None] * transport(cost, hours, np.ones(span))
    return sparse.csr_array(shares.reshape(len(context), -1))
