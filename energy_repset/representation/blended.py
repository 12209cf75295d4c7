"""Each item as a blend of the representatives."""

from typing import Literal

import numpy as np
from scipy import sparse

from energy_repset.core.choice import Choice
from energy_repset.core.config import component
from energy_repset.core.context import ProblemContext
from energy_repset.core.features import Features
from energy_repset.kernels.projection import Hull


@component
class BlendedRepresentationModel:
    r"""Write each item as the blend $\sum_j w_j z_j$, $w \ge 0$, that is nearest to its features.

    Neustroev, Tejada-Arango, Morales-España and de Weerdt (2025), solved exactly and not by their
    gradient descent. The result's `assignment` holds $w / \sum w$ and its `scale` $\sum w$. A real
    representative is its own blend. Windows are blended day by day.

    Args:
        blend_type: The weights sum to 1 ("convex"), to at most 1 ("bounded_conic") or to anything
            ("conic"). A cone's tip is the origin of the features, so the mean if they are centred.
            An item whose best blend is that tip gets scale 0 and its nearest representative.
    """

    blend_type: Literal["convex", "conic", "bounded_conic"] = "convex"

    def represent(self, context: ProblemContext, features: Features, choice: Choice) -> Choice:
        """Replace the assignment, and note the mass-weighted squared error as `blend_error`."""
        points, kind = features.values, self.blend_type
        hull = Hull(choice.locate(points), "convex_with_null" if kind == "bounded_conic" else kind)
        weights, errors = hull.project(points)
        scale = weights.sum(axis=1)
        unblended = scale == 0
        if choice.mixture is None:
            unblended[choice.parts], scale[choice.parts] = True, 1
        weights[unblended] = choice.assign_nearest(points).shares[unblended].toarray()
        weights /= weights.sum(axis=1, keepdims=True)
        error = float(np.average(errors, weights=context.mass) * len(errors))
        shares = sparse.csr_array(weights)
        return choice.reassign(shares, None if kind == "convex" else scale, blend_error=error)
