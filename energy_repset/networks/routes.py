"""The ways in which the original periods run through the steps of the representatives."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import sparse

from energy_repset.core.choice import one_hot
from energy_repset.core.horizon import calendar_of
from energy_repset.core.result import RepSetResult
from energy_repset.kernels.arrays import FloatArray, IntArray


@dataclass(frozen=True, eq=False)
class Routes:
    """The step map, factored so that a store can follow it without a variable for every hour.

    A route is the sequence of representative steps that one period takes when it goes to one
    representative. Regular days share their representative's route. A clock change, a partial
    period, another length of month or another day of a window makes one more. All routes are laid
    end to end as Q legs, each as long as an original step. A conic blend's scale is left out, as
    it is from the weights.

    Attributes:
        shares: Periods x routes; rows sum to 1.
        route: (Q,) The route of each leg.
        step: (Q,) Its representative step.
        hours: (Q,) Its length.
        bounds: (N + 1,) Period i has the original steps `bounds[i]:bounds[i + 1]`.
        step_hours: (R,) The length of each representative step.
    """

    shares: sparse.csr_array
    route: IntArray
    step: IntArray
    hours: FloatArray
    bounds: IntArray
    step_hours: FloatArray

    @classmethod
    def of(cls, result: RepSetResult, periods: Sequence[IntArray] | None = None) -> Routes:
        """The routes of a result.

        Args:
            result: Periods of a time series.
            periods: The steps of the result's input that each period runs through, all from one
                item. By default, the items as they are.
        """
        calendar = calendar_of(result, "Storage linking")
        if periods is None:
            periods = np.split(np.arange(calendar.bounds[-1]), calendar.bounds[1:-1])
        shares = result.choice.shares.copy()
        shares.data = np.maximum(shares.data, 0)
        shares.eliminate_zeros()
        items, widths = calendar.item[[span[0] for span in periods]], np.diff(shares.indptr)
        number: dict[bytes, int] = {}
        legs: list[tuple[IntArray, FloatArray]] = []
        links = []
        for rank in range(widths.max()):  # the step map of each item's first part, second, ...
            entries = shares.indptr[:-1] + np.minimum(rank, widths - 1)
            parts = one_hot(shares.indices[entries], shares.shape[1])
            whole = replace(result.choice, shares=parts, scale=None)
            steps = replace(result.layout, choice=whole).step_map().indices
            for period in np.flatnonzero(widths[items] > rank).tolist():
                leg = steps[periods[period]], calendar.step_hours[periods[period]]
                route = number.setdefault(leg[0].tobytes() + leg[1].tobytes(), len(legs))
                if route == len(legs):
                    legs.append(leg)
                links.append((shares.data[entries[items[period]]], period, route))
        share, *where = map(np.array, zip(*links, strict=True))
        step, hours = map(np.concatenate, zip(*legs, strict=True))
        return cls(
            sparse.csr_array((share, tuple(where))),
            np.repeat(np.arange(len(legs)), [len(leg[0]) for leg in legs]),
            step,
            hours,
            np.cumsum([0, *map(len, periods)]),
            result.layout.hours,
        )

    def joined(self) -> Routes:
        """Routes that blend nothing, as one period that takes one long route."""
        legs, whole = self.leg_map.indices, sparse.csr_array(np.ones((1, 1)))
        step, hours, bounds = self.step[legs], self.hours[legs], self.bounds[[0, -1]]
        return Routes(whole, np.zeros_like(legs), step, hours, bounds, self.step_hours)

    @cached_property
    def first(self) -> IntArray:
        """The first leg of each route."""
        return np.flatnonzero(np.diff(self.route, prepend=-1))

    @cached_property
    def last(self) -> IntArray:
        """The last leg of each route."""
        return np.flatnonzero(np.diff(self.route, append=-1))

    @cached_property
    def occurrences(self) -> FloatArray:
        """How often each route is taken."""
        return np.asarray(self.shares.sum(axis=0))

    @cached_property
    def period(self) -> IntArray:
        """(T,) The period of each original step."""
        return np.repeat(np.arange(len(self.bounds) - 1), np.diff(self.bounds))

    @cached_property
    def leg_map(self) -> sparse.csr_array:
        """Original steps x legs: what each step is made of."""
        links = self.shares[self.period].tocoo()
        legs = self.first[links.col] + links.row - self.bounds[self.period[links.row]]
        return sparse.csr_array((links.data, (links.row, legs)), (self.bounds[-1], len(self.step)))

    @cached_property
    def step_map(self) -> sparse.csr_array:
        """Original steps x representative steps."""
        return sparse.csr_array(self.leg_map @ one_hot(self.step, len(self.step_hours)))

    @cached_property
    def visits(self) -> sparse.csr_array:
        """Representative steps x legs: the hours of the input that go to a step by a leg."""
        hours = self.occurrences[self.route] * self.hours
        shape = (len(self.step_hours), len(self.step))
        return sparse.csr_array((hours, (self.step, np.arange(len(self.step)))), shape)

    @property
    def is_blended(self) -> bool:
        """Whether any period takes several routes."""
        return bool(self.shares.nnz > self.shares.shape[0])

    @cached_property
    def is_chronological(self) -> bool:
        """Whether the input runs through the representative steps once and in order."""
        taken = self.shares.indices
        in_order = (self.step[self.last[taken[:-1]]] <= self.step[self.first[taken[1:]]]).all()
        once = np.allclose(self.visits.sum(axis=1), self.step_hours)
        return bool(in_order and once and not self.is_blended)

    @property
    def seams(self) -> sparse.csr_array:
        """Representative steps x themselves: how often one ends a period and the other follows."""
        size = len(self.step_hours)
        closing = self.shares[:-1] @ one_hot(self.step[self.last], size)
        return sparse.csr_array(closing.T @ self.shares[1:] @ one_hot(self.step[self.first], size))
