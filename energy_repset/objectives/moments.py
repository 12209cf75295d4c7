"""Scores on summary figures: means, peaks, correlations and the mean day."""

from typing import ClassVar, Literal

import numpy as np

from energy_repset.core.batch import Batch
from energy_repset.core.config import component
from energy_repset.kernels.arrays import FloatArray, IntArray
from energy_repset.objectives.base import ColumnScore, magnitudes, ranges, remember
from energy_repset.objectives.samples import Sample


@component
class MeanError(ColumnScore):
    """The absolute error of each column's mean, and so of its total.

    The breakdown adds `total_error`, signed and in the column's unit times hours.

    Args:
        share_of: With `"range"`, the mean over the columns. With `"total"` (of absolute values),
            the worst column's, so that a limit holds for each.
    """

    share_of: Literal["range", "total"] = "range"

    def errors(self, batch: Batch, columns: IntArray) -> FloatArray:
        """(B, columns) The error of each result, as a share of each column's range or total."""
        whole = (ranges if self.share_of == "range" else magnitudes)(batch.context)
        return np.asarray(np.abs(self._excess(batch)[:, columns]) / whole[columns])

    def combined(self, errors: FloatArray) -> FloatArray:
        """(B,) The score, from the errors of the columns."""
        return np.asarray(errors.mean(axis=1) if self.share_of == "range" else errors.max(axis=1))

    def own_units(self, batch: Batch, columns: IntArray, gaps: FloatArray) -> dict[str, FloatArray]:
        """The representatives' total less the input's."""
        return {"total_error": self._excess(batch)[0, columns] * batch.context.step_hours.sum()}

    def _excess(self, batch: Batch) -> FloatArray:
        truth = remember(batch.context, "mean", Sample.of_input(batch.context).mean)
        return Sample.of_batch(batch).mean() - truth


@component
class PeakError(ColumnScore):
    """The absolute error of each column's maximum, among the representatives that have weight.

    The breakdown adds `max_error`, signed and in the column's unit.
    """

    is_quadratic: ClassVar[bool] = False

    def errors(self, batch: Batch, columns: IntArray) -> FloatArray:
        """(B, columns) The error of each result, as a share of each column's range."""
        return np.abs(self._excess(batch)[:, columns]) / ranges(batch.context)[columns]

    def own_units(self, batch: Batch, columns: IntArray, gaps: FloatArray) -> dict[str, FloatArray]:
        """The representatives' maximum less the input's."""
        return {"max_error": self._excess(batch)[0, columns]}

    def _excess(self, batch: Batch) -> FloatArray:
        return Sample.of_batch(batch).peak() - batch.context.extremes[1]


@component
class CorrelationError(ColumnScore):
    """The root mean square error of Pearson's correlation, over all pairs of columns.

    A column that is constant in the representatives correlates with nothing. With no pair, it is 0.
    """

    def errors(self, batch: Batch, columns: IntArray) -> FloatArray:
        """(B, columns) The error of each result over the pairs that include each column."""
        context = batch.context

        def correlation(sample: Sample) -> FloatArray:
            covariance = sample.covariance(columns, ranges(context)[columns])
            variance = covariance.diagonal(axis1=1, axis2=2)
            deviation = np.sqrt(np.where(variance > 1e-12, variance, np.inf))
            covariance /= deviation[:, :, None]
            covariance /= deviation[:, None]
            return covariance

        key = ("correlation", columns.tobytes())
        truth = remember(context, key, lambda: correlation(Sample.of_input(context)))
        gaps, own = correlation(Sample.of_batch(batch)), np.arange(len(columns))
        gaps -= truth
        gaps[:, own, own] = 0
        squares = np.square(gaps, out=gaps).sum(axis=2, dtype=float)
        return np.asarray(np.sqrt(squares / max(len(columns) - 1, 1)))


@component
class DailyShapeError(ColumnScore):
    """The root mean square error of the mean value at each time of day.

    Representatives that are not whole days are judged by their reconstruction.
    """

    def errors(self, batch: Batch, columns: IntArray) -> FloatArray:
        """(B, columns) The error of each result, as a share of each column's range."""
        context, layout = batch.context, batch.layout
        clock = remember(context, "clock", lambda: context.axis.time_of_day)
        per_day = context.axis.slots_per_day
        truth = remember(context, "day", lambda: Sample.of_input(context).mean_by(clock, per_day))
        if layout.choice.runs or layout.lookup.shape[1] % per_day:
            days = [Sample.of_reconstruction(r).mean_by(clock, per_day) for r in batch.results()]
        else:
            opening = clock[0] - context.axis.slot[0] if context.calendar else 0  # as at noon
            days = [Sample.of_batch(batch).mean_by((layout.slots + opening) % per_day, per_day)]
        gaps = (np.concatenate(days) - truth)[:, :, columns]
        return np.sqrt(np.nanmean(gaps**2, axis=1)) / ranges(context)[columns]  # type: ignore[no-any-return]
