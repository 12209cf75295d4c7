"""Scores on what happens when: reconstruction, drift and time warping."""

from typing import ClassVar

import numpy as np
from scipy import sparse

from energy_repset.core.batch import Batch
from energy_repset.core.config import NonNegative, component
from energy_repset.core.context import ProblemContext
from energy_repset.core.result import RepSetResult
from energy_repset.core.slicer import HOUR
from energy_repset.kernels.arrays import FloatArray, IntArray, columns_of, row_chunks
from energy_repset.kernels.distances import squared_norms
from energy_repset.objectives.base import ColumnScore, column_blocks, ranges, remember
from energy_repset.objectives.warping import warping_costs

_ROUNDING = 1e-14  # what is left of a mean square, in ranges, when equal sums are subtracted


@component
class ReconstructionError(ColumnScore):
    """The root mean square difference between the input and `result.reconstruct()`."""

    def errors(self, batch: Batch, columns: IntArray) -> FloatArray:
        """(B, columns) The error of each result, as a share of each column's range."""
        squares = np.array([_residuals(result, columns)[0] for result in batch.results()])
        gaps = np.sqrt(squares / batch.context.step_hours.sum())
        return np.asarray(gaps / ranges(batch.context)[columns])

    def score_batch(self, batch: Batch) -> FloatArray:
        """(B,) The score of each result, from one table of items x representatives if it can."""
        context, columns = batch.context, self.judged(batch.context)
        if batch.labels is None or not len(columns):
            return super().score_batch(batch)
        errors = _squared_errors(batch, columns)[np.arange(len(context)), batch.labels]
        return np.sqrt(errors.sum(axis=1) / context.step_hours.sum() / len(columns))


@component
class EnergyDrift(ColumnScore):
    """The greatest running sum of the reconstruction's error, which a seasonal store would see.

    It is divided by the hours of the whole series. For meters the sum runs through each one's
    day, and their mean counts. The breakdown adds `energy`, in the column's unit times hours.
    """

    is_quadratic: ClassVar[bool] = False

    def errors(self, batch: Batch, columns: IntArray) -> FloatArray:
        """(B, columns) The error of each result, as a share of each column's range."""
        context = batch.context
        drifts = np.array([_residuals(result, columns)[1] for result in batch.results()])
        return drifts / context.step_hours.sum() / ranges(context)[columns]  # type: ignore[no-any-return]

    def own_units(self, batch: Batch, columns: IntArray, gaps: FloatArray) -> dict[str, FloatArray]:
        """The greatest running sum; for meters, their total."""
        return {"energy": gaps * batch.context.step_hours.sum()}


@component
class WarpingError(ColumnScore):
    """The dynamic-time-warping distance from each item to its nearest representative.

    All columns warp together. It is a root mean square over items, slots and columns, so it
    reads like the reconstruction error. The breakdown judges each column on its own.

    Args:
        band: The most hours by which matched steps may lie apart.
    """

    band: NonNegative = 2.0

    def errors(self, batch: Batch, columns: IntArray) -> FloatArray:
        """(B, columns) The score of each column alone."""
        return np.column_stack([self._distance(batch, column) for column in columns[:, None]])

    def score_batch(self, batch: Batch) -> FloatArray:
        """(B,) The score of each result of a batch."""
        columns = self.judged(batch.context)
        return self._distance(batch, columns) if len(columns) else np.zeros(len(batch.weights))

    def _distance(self, batch: Batch, columns: IntArray) -> FloatArray:
        context, span = batch.context, batch.layout.choice.span
        step = context.axis.step / HOUR
        parts, total = _scaled(batch.profiles, context, columns), np.zeros(len(batch.members))
        for rows in row_chunks(len(context), max(parts[0].size, len(parts), batch.members.size)):
            items = _scaled(context.profiles[rows], context, columns)
            costs = warping_costs(items, parts, int(self.band / step + 1e-9)) / parts[0].size
            nearest = costs.reshape(len(items), -1, span).min(axis=2)[:, batch.members].min(axis=2)
            total += context.mass[rows] @ np.where(nearest > _ROUNDING, nearest, 0)
        return np.sqrt(total / context.mass.sum())


def _residuals(result: RepSetResult, columns: IntArray) -> FloatArray:
    """(2, columns) Of the reconstruction's error: its square over time, and its greatest drift."""
    context, key = result.context, ("residuals", columns.tobytes())
    n_series = len(context) if context.calendar is None else 1

    def measure(block: IntArray) -> list[FloatArray]:
        gaps = result.step_map @ result.values.take(block, axis=1)
        gaps -= columns_of(context.values, block)
        energy = gaps * context.step_hours[:, None]
        squares = np.einsum("ij,ij->j", gaps, energy)
        running = np.cumsum(energy.reshape(n_series, -1, len(block)), axis=1)
        return [squares, np.abs(running, out=running).max(axis=1).sum(axis=0)]

    if key not in result.memo:
        result.memo[key] = np.hstack([measure(block) for block in column_blocks(context, columns)])
    return np.asarray(result.memo[key])


def _squared_errors(batch: Batch, columns: IntArray) -> FloatArray:
    """Items x representatives: the squared error, in ranges, over the item's hours."""
    context, pool = batch.context, batch.layout.choice.items
    key = ("slot sums", columns.tobytes())
    hours, sums, squares = remember(context, key, lambda: _slot_sums(context, columns))
    profiles = _scaled(batch.profiles, context, columns)
    errors = squares[:, None] - 2 * sums @ profiles.reshape(len(pool), -1).T
    errors += hours @ np.square(profiles).sum(axis=2).T
    errors[pool, np.arange(len(pool))] *= ~context.regular[pool]
    return np.asarray(np.maximum(errors, 0))


def _slot_sums(context: ProblemContext, columns: IntArray) -> tuple[FloatArray, ...]:
    """By item: the hours in each slot, the energy in each slot and column, and all squares."""
    n, slots, steps = len(context), len(context.slot_names), np.arange(len(context.values))
    cell = context.axis.item * slots + context.axis.slot
    gather = sparse.csr_array((context.step_hours, (cell, steps)), (n * slots, len(steps)))
    values = _scaled(context.values, context, columns)
    squares = (gather @ squared_norms(values)).reshape(n, -1).sum(axis=1)
    return gather.sum(axis=1).reshape(n, -1), (gather @ values).reshape(n, -1), squares


def _scaled(values: FloatArray, context: ProblemContext, columns: IntArray) -> FloatArray:
    """Some columns in ranges, and near zero, where sums of squares lose least to rounding."""
    scaled: FloatArray = columns_of(values, columns) - context.values[0, columns]
    scaled /= ranges(context)[columns]
    return scaled
