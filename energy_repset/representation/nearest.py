"""Each item goes to its nearest representative."""

from energy_repset.core.choice import Choice
from energy_repset.core.config import component
from energy_repset.core.context import ProblemContext
from energy_repset.core.features import Features


@component
class NearestRepresentationModel:
    """Give each item wholly to the representative nearest in the features.

    The distance is Euclidean, and ties go to the earlier. A weight is the share of hours given to
    its representative. Of a window, the nearest day counts.
    """

    def represent(self, context: ProblemContext, features: Features, choice: Choice) -> Choice:
        """Replace the assignment."""
        return choice.assign_nearest(features.values)
