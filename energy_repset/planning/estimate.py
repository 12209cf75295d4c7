"""The regret of any result on the reference model, for those who have no network to give."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from energy_repset.core.context import ProblemContext
from energy_repset.core.result import RepSetResult
from energy_repset.core.roles import Roles, find_roles
from energy_repset.kernels.arrays import FloatArray
from energy_repset.planning.features import PlanningFeatureEngineer
from energy_repset.planning.reference import ReferenceModel
from energy_repset.planning.search import PlanningSearch

COST_SETS = 9
_SEED = (0, 1)  # no search is seeded by a pair, so none has seen these costs
_BEST_K, _BEST_ROUNDS = 36, 2
_RESIZED = (0.98, 0.99, 1.0, 1.01, 1.02, 1.04)


def roles_of(result: RepSetResult) -> Roles | None:
    """The roles of a result's columns: its own, or else those that can be found."""
    if result.context.calendar is None:
        return None
    return result.roles if result.roles and result.chosen_on is None else find_roles(result.context)


@dataclass(frozen=True, eq=False)
class Yardstick:
    """The reference model on one series, and the best plan known under each set of costs."""

    model: ReferenceModel
    plans: FloatArray
    costs: FloatArray

    @classmethod
    def of(cls, context: ProblemContext, roles: Roles) -> Self:
        """Find good plans on many days, that are chosen for these very costs."""
        days = context if context.noun == "day" else ProblemContext(context.df_raw, missing="skip")
        features = PlanningFeatureEngineer(roles=roles, margin=0.003).extract(days)
        search = PlanningSearch(min(_BEST_K, len(np.unique(features.values, axis=0))), max_iter=30)
        planner = search.planner(days, features)
        model = ReferenceModel.drawn(planner.system, COST_SETS, np.random.default_rng(_SEED))
        tried = []
        for _ in range(_BEST_ROUNDS):
            _, plans = model.plan(RepSetResult.build(days, features, planner.draft().choice))
            planner.learn(model.as_built(plans))
            tried += [np.clip(plans * factor, *model.bounds.swapaxes(0, 1)) for factor in _RESIZED]
        costs = np.array([model.run(plans, model.caverns(plans))[0] for plans in tried])
        best = np.array(tried)[costs.argmin(axis=0), np.arange(COST_SETS)]
        return cls(model, best, costs.min(axis=0))

    def judge(self, result: RepSetResult) -> tuple[FloatArray, FloatArray, FloatArray]:
        """For each set of costs: the plan on a result, its true cost and its unserved energy."""
        model, (_, plans) = self.model, self.model.plan(result)
        return plans, *model.run(plans, model.caverns(plans, result))
