"""Snippet: windows of several days, which stand for the series day by day."""

import time
from dataclasses import KW_ONLY, replace
from typing import Literal

import numpy as np

from energy_repset.core.choice import Choice
from energy_repset.core.config import Count, Positive, Seed, component
from energy_repset.core.context import ProblemContext
from energy_repset.core.errors import ConfigError, listing
from energy_repset.core.features import Features
from energy_repset.core.keep import kept_items
from energy_repset.core.subset_search import SubsetSearch
from energy_repset.kernels.arrays import FloatArray, IntArray
from energy_repset.kernels.metrics import Metric
from energy_repset.search.pmedian.exact import check_provable, conclude
from energy_repset.search.pmedian.medoids import assign
from energy_repset.search.pmedian.placement import Placement
from energy_repset.search.pmedian.problem import MAX_FULL, SAMPLE, PMedian, Solution, sample_items


@component
class SnippetSearch(SubsetSearch):
    r"""Choose the k windows that minimise $\sum_i m_i \min_l d(z_i, z_l)$ over their days $l$.

    Anderson, Yu, Oikonomou and Wu (2024), with each day weighed by its mass $m_i$ (mean 1). The
    sum is the score `total_distance`. A window's weight is the share of days matched to one of its
    own. No window spans a gap. Past 9,000 days, the windows are judged on a sample of the days.

    Args:
        k: The number of windows.
        keep: Days that a chosen window must cover: dates, and rules such as `KeepExtreme("load")`.
        period_length_days: The days in a window.
        step_days: The days from the start of one candidate window to that of the next.
        overlap: Whether chosen windows may share days.
        metric: The squared distance between days, or the paper's plain "euclidean".
        method: "greedy" adds the best window k times. "swap" then exchanges windows until no
            exchange helps. "exact" goes on from there to a proof.
        n_init: The number of swap searches. Each after the first starts from the best set so far,
            with four windows moved at random. By default 40, falling to 1 past 1,000 days.
        max_iter: The most passes over the windows, for each swap search.
        time_limit: Seconds after which "exact" returns its best set and the gap that is left.
        random_state: The seed.
    """

    period_length_days: Count = 7
    step_days: Count = 1
    _: KW_ONLY
    overlap: bool = False
    metric: Literal["sqeuclidean", "euclidean"] = "sqeuclidean"
    method: Literal["greedy", "swap", "exact"] = "swap"
    n_init: Count | None = None
    max_iter: Count = 300
    time_limit: Positive = 60.0
    random_state: Seed = 0

    def check(self, context: ProblemContext) -> None:
        """Refuse items other than days, windows that cannot fit, and a proof on too many days."""
        self._placement(context)

    def search(self, context: ProblemContext, features: Features) -> Choice:
        """Choose the windows and match each day to the nearest of their days."""
        deadline, rng = time.monotonic() + self.time_limit, np.random.default_rng(self.random_state)
        placement, metric = self._placement(context), Metric(features.values, self.metric)
        n, mass = len(context), context.relative_mass
        days: IntArray = np.arange(n)
        weights = mass
        if n > MAX_FULL:
            days, weights = sample_items(metric.points, mass, min(SAMPLE, MAX_FULL**2 // n), rng)
        problem = PMedian(_window_costs(metric, placement, days), weights, placement)
        solution = Solution(problem.build())
        if self.method != "greedy":
            solution = problem.swap(solution.chosen, self.max_iter)
            rounds = (self.n_init or problem.affordable(40)) - 1
            solution = problem.shake(solution, rounds, rng, self.max_iter)
        chosen, diagnostics = conclude(self, problem, solution, deadline)
        if n > MAX_FULL:
            diagnostics["sample_size"] = len(days)
        choice = Choice(placement.starts[chosen], span=placement.span, diagnostics=diagnostics)
        scores = {"total_distance": float(mass @ assign(metric, choice.parts)[1])}
        choice = replace(choice, scores=scores, scored_on="selection", kept=placement.kept)
        return choice.assign_nearest(features.values)

    def _placement(self, context: ProblemContext) -> Placement:
        """The candidate windows: those with irregular days only where the others cannot do."""
        if context.noun != "day":
            raise ConfigError(
                f"SnippetSearch joins days into windows, and the items are {context.noun}s. "
                'Slice a series with period="day", or use KMedoidsSearch.'
            )
        super().check(context)
        if self.method == "exact":
            check_provable(self, context, instead="swap")
        span, kept = self.period_length_days, kept_items(self.keep, context)
        dates, odd = context.need_calendar().day_numbers, np.append(0, np.cumsum(~context.regular))
        starts = np.arange(len(dates) - span + 1)
        starts = starts[dates[starts + span - 1] - dates[starts] == span - 1]
        starts = starts[(dates[starts] - dates[0]) % self.step_days == 0]
        every = Placement(self.k, starts, kept, span, spacing=1 if self.overlap else span)
        regular = odd[starts + span] == odd[starts]
        for usable in (starts[regular], starts[regular | every.covers.any(axis=1)], starts):
            if (placement := replace(every, starts=usable)).addable(starts[:0]).any():
                return placement
        covering = f" and cover {listing(context.items[kept])}" if len(kept) else ""
        raise ConfigError(
            f"SnippetSearch: k={self.k} windows of {span} days, at steps of {self.step_days} and "
            f"across no gap, cannot fit in these {len(dates):,} days{covering}. Change k, "
            f"period_length_days or step_days{'' if self.overlap else ', or set overlap=True'}."
        )


def _window_costs(metric: Metric, placement: Placement, days: IntArray) -> FloatArray:
    """Windows x days: the distance to the nearest day of the window."""
    cost = metric.between(np.arange(len(metric.points)), days)
    for row, start in enumerate(placement.starts):  # in place, as row <= start
        cost[row] = cost[start : start + placement.span].min(axis=0)
    return cost[: len(placement.starts)]
