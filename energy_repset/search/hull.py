"""Hull clustering: the extreme items, of which all others are blends."""

from dataclasses import KW_ONLY, replace
from typing import Literal

import numpy as np

from energy_repset.core.choice import Choice
from energy_repset.core.config import component
from energy_repset.core.context import ProblemContext
from energy_repset.core.features import Features
from energy_repset.core.subset_search import SubsetSearch
from energy_repset.kernels.arrays import first_max
from energy_repset.kernels.centres import Cloud
from energy_repset.kernels.projection import Hull, HullType, grow_hull


@component
class HullClusteringSearch(SubsetSearch):
    r"""Start at the item farthest from the mean, then add the one farthest from the hull so far.

    Neustroev, Tejada-Arango, Morales-España and de Weerdt (2025). An item's distance is
    $\min_w \lVert z_i - \sum_j w_j z_j \rVert^2$ over $w \ge 0$, and `projection_error` is its sum
    over the items, weighed by mass (mean 1). Kept periods take the place of the start. Once the
    hull holds every item, the one farthest from all vertices comes next.

    The search leaves the weights to `BlendedRepresentationModel`. Without a model, each item goes
    to its nearest vertex.

    Args:
        k: The number of representatives, kept periods included.
        keep: Periods that must be chosen: dates, and rules such as `KeepExtreme("load")`.
        hull_type: The weights sum to 1 ("convex"), to at most 1 ("convex_with_null") or to
            anything ("conic"). On centred features, such as PCA's, the origin is the mean.
        method: "exact" projects every item at each step. "lazy" skips those that cannot be the
            farthest, and picks the same items, which the paper's cache need not.
    """

    hull_type: HullType = "convex"
    _: KW_ONLY
    method: Literal["lazy", "exact"] = "lazy"

    @property
    def default_representation(self) -> dict[str, str]:
        """Blends of the same kind as the hull."""
        blend = self.hull_type.replace("convex_with_null", "bounded_conic")
        return {"type": "blended", "blend_type": blend}

    def search(self, context: ProblemContext, features: Features) -> Choice:
        """Choose the vertices."""
        self.check(context)
        points, mass = features.values, context.relative_mass
        pool = self.pool(context, features)
        start = pool.kept
        if not len(start):
            start = pool.candidates[[first_max(Cloud(points, mass).norms[pool.candidates])]]
        vertices, projections = grow_hull(
            points, start, pool.candidates, pool.k, self.hull_type, lazy=self.method == "lazy"
        )
        vertices = np.sort(vertices)
        _, errors = Hull(points[vertices], self.hull_type).project(points)
        scores, report = {"projection_error": float(mass @ errors)}, {"projections": projections}
        choice = Choice(vertices, kept=pool.kept, diagnostics=report)
        return replace(choice, scores=scores, scored_on="selection")
