"""Equal weights for all representatives."""

import numpy as np

from energy_repset.core.choice import Choice
from energy_repset.core.config import component
from energy_repset.core.context import ProblemContext
from energy_repset.core.features import Features
from energy_repset.core.weighting import assign_weights


@component
class UniformRepresentationModel:
    """Give each of the k representatives the weight 1/k.

    The items are shared out so that each representative gets the same hours and the items lie as
    near to theirs as that allows. Up to k - 1 items are split.
    """

    def represent(self, context: ProblemContext, features: Features, choice: Choice) -> Choice:
        """Replace the assignment."""
        return assign_weights(context, features, choice, np.full(choice.k, 1 / choice.k))
