"""The periods whose weighted mean features are those of the whole series."""

from dataclasses import KW_ONLY, replace
from typing import ClassVar

import numpy as np
from pydantic import NonNegativeInt

from energy_repset.core.choice import Choice
from energy_repset.core.config import Count, Seed, component
from energy_repset.core.context import ProblemContext
from energy_repset.core.features import Features
from energy_repset.core.subset_search import SubsetSearch
from energy_repset.planning.planner import Planner
from energy_repset.planning.representation import PlanningRepresentationModel
from energy_repset.planning.target import check_size, matcher_for


@component
class PlanningSearch(SubsetSearch):
    """Choose items and weights together, so that they reproduce the mean of each feature.

    It minimises `|sum w_j x_j - target|^2 + ridge |w|^2`, where each item stands at least for
    itself, by greedy additions, swaps and restarts. On the features of `PlanningFeatureEngineer`
    those means make up the operating cost of plausible plans, and a further term prices the load
    lost if a plan's hardest periods are missed. So extreme periods enter by themselves, with their
    true small weights.

    On those features it also checks its work. A small reference model plans on each choice under
    several sets of costs, and runs the plans over the whole series. Those plans inform the
    next choice, until one holds or the checks are used up.

    Args:
        max_iter: How many times all swaps are scored, for each choice.
        random_state: The seed of the restarts and of the costs.
        checks: How many choices are tried. With 0 no solver runs, which is the quick path.
        rescale: Whether values are scaled, within each column's range, to keep every total and
            what each column is worth to the plans. With False they stay real.
    """

    max_iter: Count = 150
    random_state: Seed = 0
    _: KW_ONLY
    checks: NonNegativeInt = 5
    rescale: bool = True
    default_features: ClassVar = "planning"

    def check(self, context: ProblemContext) -> None:
        """Refuse a k beyond the number of items, or beyond the limit on items x k."""
        super().check(context)
        check_size(context, self.k, type(self).__name__)

    def search(self, context: ProblemContext, features: Features) -> Choice:
        """Choose, and blend each item from the representatives so that the weights hold."""
        if features.target and features.target.probes:
            return self.planner(context, features).checked(self.checks)
        pool = self.pool(context, features)
        items, rng = pool.candidates, np.random.default_rng(self.random_state)
        matcher = matcher_for(context, features, pool.k, features.values[items], items)
        members = matcher.search(pool.k, np.searchsorted(items, pool.kept), self.max_iter, rng)
        choice = Choice(items[members], kept=pool.kept)
        choice = PlanningRepresentationModel().represent(context, features, choice)
        return replace(
            choice, scores={"mismatch": matcher.error(members, matcher.weights(members))}
        )

    def planner(self, context: ProblemContext, features: Features) -> Planner:
        """The state of a selection on planning features, for a loop with another model."""
        pool, rng = self.pool(context, features), np.random.default_rng(self.random_state)
        return Planner(context, features, pool, self.max_iter, self.rescale, rng)
