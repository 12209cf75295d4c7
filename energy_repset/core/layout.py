"""The steps of the representatives, and the map to them from the original steps.

This is the one place that turns clock changes, unequal months, windows and segments into weights.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from energy_repset.core.choice import Choice
from energy_repset.core.context import ProblemContext
from energy_repset.kernels.arrays import FloatArray, IntArray
from energy_repset.kernels.stretching import stretch


@dataclass(frozen=True, eq=False)
class Layout:
    """The representatives laid end to end, as F fine steps that merge into R steps.

    Without segments or runs, the two are the same.

    Attributes:
        context: The items.
        choice: The representatives.
        rows: (F,) The original step that each fine step of a real representative takes.
        slots: (F,) The slot of each fine step.
        part: (F,) The part of `choice.parts` to which it belongs.
        fine_hours: (F,) Its length.
        lookup: (parts, S) The fine step that serves each slot.
    """

    context: ProblemContext
    choice: Choice
    rows: IntArray
    slots: IntArray
    part: IntArray
    fine_hours: FloatArray
    lookup: IntArray

    @classmethod
    def of(cls, context: ProblemContext, choice: Choice) -> Layout:
        """Lay out the representatives of a choice."""
        rows, slots, hours, lookups = zip(*map(context.axis.lay, choice.parts), strict=True)
        sizes = np.array([len(steps) for steps in rows])
        lookup = np.array(lookups) + (np.cumsum(sizes) - sizes)[:, None]
        part = np.repeat(np.arange(len(sizes)), sizes)
        joined = np.concatenate
        return cls(context, choice, joined(rows), joined(slots), part, joined(hours), lookup)

    @cached_property
    def segment(self) -> IntArray:
        """(F,) The step into which each fine step merges."""
        if self.choice.runs:
            return self.part // self.choice.span
        breaks = self.choice.breaks
        return np.arange(len(self.rows)) if breaks is None else np.cumsum(breaks) - 1

    @cached_property
    def starts(self) -> IntArray:
        """(R,) The first fine step of each step."""
        return np.flatnonzero(np.diff(self.segment, prepend=-1))

    @cached_property
    def owner(self) -> IntArray:
        """(R,) The representative to which each step belongs."""
        return self.part[self.starts] // self.choice.span

    @cached_property
    def hours(self) -> FloatArray:
        """(R,) The length of each step."""
        if self.choice.runs:
            return self.context.mass @ self.choice.assignment  # type: ignore[no-any-return]
        return np.bincount(self.segment, self.fine_hours).astype(float)

    @cached_property
    def weights(self) -> FloatArray:
        """(R,) The hours of the input that each step stands for."""
        repeats = self.context.mass @ self.choice.assignment / np.bincount(self.owner, self.hours)
        return np.asarray(self.hours * repeats[self.owner])

    def values(self) -> FloatArray:
        """(R, V) The representatives' values, real or scaled, or the means of their mixtures."""
        if self.choice.mixture is None:
            real, factors = self.context.values[self.rows], self.choice.factors
            fine = real if factors is None else self.context.scaled(real, factors[self.part])
            return self.merge(fine)
        profiles = self.context.profiles
        flat = profiles.reshape(len(profiles), -1)
        means = self.choice.locate(flat).reshape(-1, *profiles.shape[1:])
        fine = means[self.part, self.slots]
        return self.merge(fine if self.context.axis.is_plain else self._with_true_totals(fine))

    def _with_true_totals(self, fine: FloatArray) -> FloatArray:
        """Scale each mixture to its members' mean over their true hours, not over all slots."""
        context, parts = self.context, self.choice.parts
        wanted = self.choice.locate(context.item_means(context.values))
        low, high = context.extremes
        ends = np.searchsorted(self.part, np.arange(len(parts) + 1))
        for part in np.flatnonzero(~np.isin(parts, self.choice.kept)):
            own = slice(ends[part], ends[part + 1])
            shares = self.fine_hours[own] / self.fine_hours[own].sum()
            if not np.allclose(shares @ fine[own], wanted[part], rtol=1e-12, atol=0):
                fine[own] = stretch(fine[own], shares[:, None], wanted[part], low, high)
        return fine

    def merge(self, fine: FloatArray) -> FloatArray:
        """(R, V) The mean over time, within each step, of values on the fine steps."""
        if len(self.owner) == len(fine):
            return fine
        starts = self.starts
        totals = np.add.reduceat(fine * self.fine_hours[:, None], starts)
        means: FloatArray = totals / np.add.reduceat(self.fine_hours, starts)[:, None]
        # Rounding must not carry a mean outside its values, nor alter a constant.
        return means.clip(np.minimum.reduceat(fine, starts), np.maximum.reduceat(fine, starts))

    def step_map(self) -> sparse.csr_array:
        """Original steps x R. Each row sums to its item's scale, which is 1 but for cones."""
        axis, parts = self.context.axis, self.choice.parts
        item = axis.item
        links = self.choice.shares[item].tocoo()
        step, part, share = links.row, links.col, links.data
        fine = self.lookup[part, axis.slot[step]]
        if not axis.is_plain:  # a month with a repeated hour keeps both passes for itself
            own = (item[step] == parts[part]) & self.context.need_calendar().regular[parts[part]]
            first = np.searchsorted(self.part, part[own])
            fine[own] = first + step[own] - axis.bounds[parts[part[own]]]
        if self.choice.scale is not None:
            share = share * self.choice.scale[item[step]]
        return sparse.csr_array((share, (step, self.segment[fine])), (len(item), len(self.owner)))
