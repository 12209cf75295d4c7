"""Steps with weights: the input as it is, and as each result of a batch tells it."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy import sparse

from energy_repset.core.batch import Batch
from energy_repset.core.context import ProblemContext
from energy_repset.core.result import RepSetResult
from energy_repset.kernels.arrays import BoolArray, FloatArray, IntArray, row_chunks
from energy_repset.kernels.durations import cumulate


@dataclass(frozen=True, eq=False)
class Sample:
    """n steps under B sets of weights, in proportion to the rows of `mix @ hours.T`.

    Whatever is linear in the weights is found once per column of `hours`, and then mixed.

    Attributes:
        values: (n, V) The value of each step.
        hours: (n, G) Its length, in the column of its representative; or its weight, if G is 1.
        mix: (B, G) How often each representative occurs.
    """

    values: FloatArray
    hours: FloatArray
    mix: FloatArray

    @classmethod
    def of_input(cls, context: ProblemContext) -> Self:
        """The original steps."""
        return cls(context.values, context.step_hours[:, None], np.ones((1, 1)))

    @classmethod
    def of_reconstruction(cls, result: RepSetResult) -> Self:
        """The original steps, with the values that the result gives them."""
        hours = result.context.step_hours[:, None]
        return cls(result.step_map @ result.values, hours, np.ones((1, 1)))

    @classmethod
    def of_batch(cls, batch: Batch) -> Self:
        """The representatives' steps, with segments spread over the steps that they merge."""
        layout = batch.layout
        owner, values = layout.owner[layout.segment], batch.values[layout.segment]
        occurrences = batch.weights / np.bincount(owner, layout.fine_hours)
        if len(occurrences) == 1:
            return cls(
                values, (layout.fine_hours * occurrences[0, owner])[:, None], np.ones((1, 1))
            )
        is_own = owner[:, None] == np.arange(occurrences.shape[1])
        return cls(values, layout.fine_hours[:, None] * is_own, occurrences)

    @property
    def blend(self) -> FloatArray:
        """(B, G) `mix`, scaled so that each set of weights sums to 1."""
        blend: FloatArray = self.mix / (self.mix @ self.hours.sum(axis=0))[:, None]
        return blend

    def column(self, position: int) -> Self:
        """One column alone."""
        return replace(self, values=self.values[:, position, None])

    def summed(self, factors: FloatArray) -> Self:
        """A weighted sum of the columns."""
        return replace(self, values=self.values @ factors[:, None])

    def ramps(self, joined: BoolArray, lengths: FloatArray) -> Self:
        """The change per hour to the next step, for each step that is `joined` to its next."""
        slopes = np.diff(self.values, axis=0) / lengths[:-1, None]
        return replace(self, values=slopes[joined], hours=self.hours[:-1][joined])

    def mean(self) -> FloatArray:
        """(B, V) The mean of each column."""
        return self.blend @ (self.hours.T @ self.values)

    def peak(self) -> FloatArray:
        """(B, V) The greatest value of each column that has any weight."""
        own = [self.values.max(axis=0, where=h[:, None] > 0, initial=-np.inf) for h in self.hours.T]
        peak: FloatArray = np.where(self.mix[:, :, None] > 0, own, -np.inf).max(axis=1)
        return peak

    def mean_by(self, group: IntArray, n_groups: int) -> FloatArray:
        """(B, groups, V) The mean within each group of steps; NaN where it has no weight."""
        rows, basis = np.nonzero(self.hours)
        cells, shape = (basis * n_groups + group[rows], rows), (len(self.mix.T), n_groups)
        pick = sparse.csr_array((self.hours[rows, basis], cells), (np.prod(shape), len(group)))
        totals = np.tensordot(self.mix, (pick @ self.values).reshape(*shape, -1), axes=1)
        hours = (self.mix @ pick.sum(axis=1).reshape(shape))[:, :, None]
        means: FloatArray = totals / np.where(hours > 0, hours, np.nan)
        return means

    def covariance(self, columns: IntArray) -> FloatArray:
        """(B, columns, columns) The covariance matrix."""
        origin = self.values[0, columns]
        first = np.zeros((len(self.mix.T), len(columns)))
        second = np.zeros((*first.shape, len(columns)))
        for basis, hours in enumerate(self.hours.T):
            steps = np.flatnonzero(hours)
            for chunk in row_chunks(len(steps), len(columns)):
                moved = self.values[steps[chunk]][:, columns] - origin
                first[basis] += hours[steps[chunk]] @ moved
                second[basis] += (moved.T * hours[steps[chunk]]) @ moved
        mean = self.blend @ first
        return np.tensordot(self.blend, second, axes=1) - mean[:, :, None] * mean[:, None]

    def distribution(self) -> Iterator[tuple[FloatArray, FloatArray]]:
        """The levels of the first column, and B rows of shares at or below them, in chunks."""
        levels, below = cumulate(self.values[:, 0], self.hours)
        blend, below = self.blend, np.ascontiguousarray(below.T)
        for rows in row_chunks(len(blend), 16 * len(levels)):  # small enough for the cache
            yield levels, blend[rows] @ below
