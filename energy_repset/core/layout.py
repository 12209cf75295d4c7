"""The steps of the representatives, and the map to them from the original steps.

This is the one place that turns clock changes, unequal months, windows and segments into weights.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from energy_repset.core.choice import Choice
from energy_repset.core.context import ProblemContext
from energy_repset.core.slicer import HOUR
from energy_repset.kernels.arrays import FloatArray, IntArray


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
    def of(cls, context: ProblemContext, choice: Choice) -> "Layout":
        """Lay out the representatives of a choice."""
        rows, slots, hours, lookups = zip(*(_lay(context, i) for i in choice.parts), strict=True)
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
    def owner(self) -> IntArray:
        """(R,) The representative to which each step belongs."""
        opens = np.diff(self.segment, prepend=-1) > 0
        return self.part[opens] // self.choice.span

    @cached_property
    def hours(self) -> FloatArray:
        """(R,) The length of each step."""
        if self.choice.runs:
            return self.context.mass @ self.choice.assignment  # type: ignore[no-any-return]
        return np.bincount(self.segment, self.fine_hours).astype(float)

    def values(self) -> FloatArray:
        """(R, V) The representatives' real values, or the means of their mixtures."""
        if self.choice.mixture is None:
            return self.merge(self.context.values[self.rows])
        profiles = self.context.profiles
        flat = profiles.reshape(len(profiles), -1)
        means = self.choice.locate(flat).reshape(-1, *profiles.shape[1:])
        return self.merge(means[self.part, self.slots])

    def merge(self, fine: FloatArray) -> FloatArray:
        """(R, V) The mean over time, within each step, of values on the fine steps."""
        if len(self.owner) == len(fine):
            return fine
        starts = np.flatnonzero(np.diff(self.segment, prepend=-1))
        totals = np.add.reduceat(fine * self.fine_hours[:, None], starts)
        means: FloatArray = totals / np.add.reduceat(self.fine_hours, starts)[:, None]
        # Rounding must not carry a mean outside its values, nor alter a constant.
        return means.clip(np.minimum.reduceat(fine, starts), np.maximum.reduceat(fine, starts))

    def step_map(self) -> sparse.csr_array:
        """Original steps x R. Each row sums to its item's scale, which is 1 but for cones."""
        calendar, parts = self.context.calendar, self.choice.parts
        item = self.context.step_items
        slot = np.arange(len(item)) % self.lookup.shape[1] if calendar is None else calendar.slot
        links = self.choice.shares[item].tocoo()
        step, part, share = links.row, links.col, links.data
        fine = self.lookup[part, slot[step]]
        if calendar is not None:  # a month with a repeated hour keeps both passes for itself
            own = (item[step] == parts[part]) & calendar.regular[parts[part]]
            first = np.searchsorted(self.part, part[own])
            fine[own] = first + step[own] - calendar.bounds[parts[part[own]]]
        if self.choice.scale is not None:
            share = share * self.choice.scale[item[step]]
        return sparse.csr_array((share, (step, self.segment[fine])), (len(item), len(self.owner)))


def _lay(context: ProblemContext, item: int) -> tuple[IntArray, IntArray, FloatArray, IntArray]:
    """One item's rows, their slots and hours, and which of them serves each slot."""
    calendar = context.calendar
    if calendar is None:
        slots = np.arange(len(context.slot_names))
        return item * len(slots) + slots, slots, context.step_hours[: len(slots)], slots
    if calendar.regular[item]:
        rows = np.arange(calendar.bounds[item], calendar.bounds[item + 1])
        lookup = np.minimum(calendar.grid[item], rows[-1]) - rows[0]
        return rows, calendar.slot[rows], calendar.step_hours[rows], lookup
    lookup = calendar.own_slots(item)
    slots = np.unique(lookup, return_index=True)[1]
    return calendar.grid[item, slots], slots, np.full(len(slots), calendar.step / HOUR), lookup
