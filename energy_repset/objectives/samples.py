"""Steps with weights: the input as it is, and as each result of a batch tells it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy import sparse

from energy_repset.core.batch import Batch
from energy_repset.core.context import ProblemContext
from energy_repset.core.result import RepSetResult
from energy_repset.kernels.arrays import BoolArray, FloatArray, IntArray, columns_of, row_chunks
from energy_repset.kernels.durations import DurationCurves, cumulate

Distance = Callable[[DurationCurves, FloatArray, FloatArray], FloatArray]

_MOST_DOUBLE = 1000  # covariances of more columns are summed in single precision, good to 1e-6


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
            weights = layout.fine_hours * occurrences[0, owner]
            return cls(values, weights[:, None], np.ones((1, 1)))
        is_own = owner[:, None] == np.arange(occurrences.shape[1])
        return cls(values, layout.fine_hours[:, None] * is_own, occurrences)

    @property
    def blend(self) -> FloatArray:
        """(B, G) `mix`, scaled so that each set of weights sums to 1."""
        return np.asarray(self.mix / (self.mix @ self.hours.sum(axis=0))[:, None])

    def pick(self, columns: IntArray) -> Self:
        """Some of the columns, each in one piece of memory."""
        picked, series = columns_of(self.values, columns), np.empty((len(columns), len(self.hours)))
        for rows in row_chunks(len(picked), 128 * len(columns)):  # turned within the cache
            series[:, rows] = picked[rows].T
        return replace(self, values=series.T)

    def ramps(self, joined: BoolArray, lengths: FloatArray, columns: IntArray) -> Self:
        """The change per hour to the next step, for each step that is `joined` to its next."""
        steps = np.flatnonzero(joined)
        slopes = np.diff(self.pick(columns).values.T).take(steps, axis=1)
        slopes /= lengths[steps]
        return replace(self, values=slopes.T, hours=self.hours[steps])

    def mean(self) -> FloatArray:
        """(B, V) The mean of each column."""
        return np.asarray(self.blend @ (self.hours.T @ self.values))

    def peak(self) -> FloatArray:
        """(B, V) The greatest value of each column that has any weight."""
        own = [self.values.max(axis=0, where=h[:, None] > 0, initial=-np.inf) for h in self.hours.T]
        return np.asarray(np.where(self.mix[:, :, None] > 0, own, -np.inf).max(axis=1))

    def mean_by(self, group: IntArray, n_groups: int) -> FloatArray:
        """(B, groups, V) The mean within each group of steps; NaN where it has no weight."""
        rows, basis = np.nonzero(self.hours)
        cells, shape = (basis * n_groups + group[rows], rows), (len(self.mix.T), n_groups)
        pick = sparse.csr_array((self.hours[rows, basis], cells), (np.prod(shape), len(group)))
        totals = np.tensordot(self.mix, (pick @ self.values).reshape(*shape, -1), axes=1)
        hours = (self.mix @ pick.sum(axis=1).reshape(shape))[:, :, None]
        return np.asarray(totals / np.where(hours > 0, hours, np.nan))

    def covariance(self, columns: IntArray, units: FloatArray | float = 1.0) -> FloatArray:
        """(B, columns, columns) The covariance matrix of the columns, divided by these units."""
        means, width = self.mean()[:, columns], len(columns)
        is_lone = self.mix.size == 1
        dtype = np.float32 if is_lone and width > _MOST_DOUBLE else float
        products = np.zeros((len(self.mix.T), width, width), dtype)
        for product, hours in zip(products, self.hours.T, strict=True):
            steps, total = np.flatnonzero(hours), hours.sum()
            for chunk in row_chunks(len(steps), min(width, _MOST_DOUBLE)):
                moved = columns_of(self.values[steps[chunk]], columns)
                moved -= means[0]
                moved /= units
                moved = np.multiply(moved, np.sqrt(hours[steps[chunk], None] / total), dtype=dtype)
                product += moved.T @ moved  # a matrix times itself takes half the work
        if is_lone:
            return products
        covariance = np.tensordot(self.blend * self.hours.sum(axis=0), products, axes=1)
        offsets = (means - means[0]) / units
        covariance -= offsets[:, :, None] * offsets[:, None]
        return covariance

    def distances(self, curves: DurationCurves, kinds: Sequence[Distance]) -> FloatArray:
        """(kinds, B, V) How far the duration curve of each column is from one of these."""
        blend, found = self.blend, np.empty((len(kinds), self.values.shape[1], len(self.mix)))
        for some in row_chunks(self.values.shape[1], 32 * self.hours.size):  # sized for the cache
            levels, below = cumulate(self.values[:, some].T, self.hours.T)
            own = curves[some]
            for rows in row_chunks(len(blend), 32 * levels.size):
                shares = blend[rows] @ below.swapaxes(0, 1)[:, :, :-1]
                found[:, some, rows] = [kind(own, levels, shares) for kind in kinds]
        return found.swapaxes(1, 2)
