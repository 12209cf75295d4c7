r"""The level of a linked store at every original step, from few variables.

Linking follows Kotzur et al. (2018), "Time series aggregation for energy system design: Modeling
seasonal storage", extended to blends and irregular periods by way of routes. A period that begins
at the level $L_i$ and takes route $r$ has the level $L_i D_q + c_q$ after leg $q$, where $D_q$ is
what standing losses leave and $c_q$ is the change since the route began. Each route has a floor and
a ceiling, the lowest and highest start from which it stays in bounds, and $L_i$ lies between its
blend of those. Unlike the paper's bounds, these are exact under standing losses. If the losses
vary in time, $L_i$ lies between the floor and the ceiling of every route in its blend.

PyPSA's own level variable holds $c_q$. Measuring $L_i$ from the floor would save a row for each
period, but takes the dual simplex method more iterations.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from energy_repset.kernels.arrays import BoolArray, FloatArray, IntArray
from energy_repset.networks.routes import Routes


class Spans(NamedTuple):
    """Stretches of constant inflow, over which `after = carry * before + gain * inflow`.

    Attributes:
        step: The snapshot of each span.
        after: The slot of the change at its end. The first slots are those of the snapshots.
        before: The slot of the change at its start.
        carry: (spans, stores) What standing losses leave.
        gain: (spans, stores) The span's hours, less the losses on what flows in during them.
    """

    step: IntArray
    after: IntArray
    before: IntArray
    carry: FloatArray
    gain: FloatArray


@dataclass(frozen=True, eq=False)
class Chain:
    """The routes, cut into spans at whose ends the change of level is a variable.

    Within a segment the level moves one way, so bounds on its ends hold throughout.

    Attributes:
        routes: How the original periods run through the snapshots.
        loss: (R, stores) The share that is lost in an hour.
        bounds_vary: Whether a segment may begin outside its own bounds.
    """

    routes: Routes
    loss: FloatArray
    bounds_vary: bool

    @cached_property
    def ends(self) -> IntArray:
        """The last leg of each span."""
        routes = self.routes
        closes: BoolArray = np.diff(routes.step, append=-1) != 0
        closes[routes.last] = True
        if self.bounds_vary:
            closes[1:] |= closes[:-1].copy()
        # Neither the initial level nor the parts of a blend need begin within the bounds.
        unsure = self.bounds_vary or routes.is_blended
        closes[routes.first if unsure else routes.first[routes.shares.indices[0]]] = True
        return np.flatnonzero(closes)

    @cached_property
    def spans(self) -> Spans:
        """Each snapshot lends its level to its most travelled span; the rest get further slots."""
        routes = self.routes
        step, route = routes.step[self.ends], routes.route[self.ends]
        by_travel = np.argsort(routes.occurrences[route], kind="stable")[::-1]
        lent = by_travel[np.unique(step[by_travel], return_index=True)[1]]
        further = np.ones(len(step), dtype=bool)
        further[lent] = False
        after = np.where(further, self.opening + further.cumsum(), step)
        before = np.where(np.diff(route, prepend=-1), self.opening, np.roll(after, 1))
        carry, gain = self._since_span_began
        return Spans(step, after, before, carry[self.ends], gain[self.ends])

    @property
    def opening(self) -> int:
        """The slot that holds the change as a route begins."""
        return len(self.routes.step_hours)

    @property
    def closings(self) -> IntArray:
        """The slot of each route's whole change."""
        return self.spans.after[np.searchsorted(self.ends, self.routes.last)]

    @property
    def slots(self) -> int:
        """How many changes are variables."""
        return int(self.spans.after.max(initial=self.opening)) + 1

    @cached_property
    def kept(self) -> FloatArray:
        """(Q, stores) What is left, after each leg, of the level at which its route began."""
        parts = np.split(self._each, self.routes.first[1:])
        return np.concatenate([part.cumprod(axis=0) for part in parts])

    @cached_property
    def legs(self) -> Spans:
        """For each leg, the change after it as `carry * before + gain * after` of its span."""
        span = np.searchsorted(self.ends, np.arange(len(self.routes.step)))
        whole, (carry, gain) = self.spans, self._since_span_began
        done = gain / whole.gain[span]
        rest = carry - done * whole.carry[span]
        return Spans(whole.step[span], whole.after[span], whole.before[span], rest, done)

    @cached_property
    def hours(self) -> FloatArray:
        """The length of each span."""
        return np.diff(self.routes.hours.cumsum()[self.ends], prepend=0)

    def by_period(self, values: FloatArray) -> FloatArray:
        """(N, stores) For each period, the sum of `values` over the legs that it takes."""
        return np.asarray(self.routes.shares @ np.add.reduceat(values, self.routes.first))

    @cached_property
    def _each(self) -> FloatArray:
        return (1 - self.loss[self.routes.step]) ** self.routes.hours[:, None]

    @cached_property
    def _since_span_began(self) -> tuple[FloatArray, FloatArray]:
        carry, gain = self._each.copy(), self.routes.hours[:, None] * np.ones_like(self._each)
        lengths = np.diff(self.ends, prepend=-1)
        for depth in range(1, lengths.max()):
            legs = (self.ends - lengths + 1)[lengths > depth] + depth
            carry[legs] *= carry[legs - 1]
            gain[legs] += self._each[legs] * gain[legs - 1]
        return carry, gain
