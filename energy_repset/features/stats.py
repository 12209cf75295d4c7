"""Features that summarise each item by statistics."""

from collections.abc import Iterator, Mapping
from itertools import combinations
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from energy_repset.core.config import component
from energy_repset.core.context import ProblemContext
from energy_repset.core.features import Features
from energy_repset.core.scaling import ScaledColumns, active_columns
from energy_repset.kernels.arrays import FloatArray, row_chunks
from energy_repset.kernels.durations import quantiles

MAX_PAIRED_COLUMNS = 12


@component
class StandardStatsFeatureEngineer(ScaledColumns):
    """Level, spread, quantiles and ramps of each scaled variable, and their correlations.

    Up to 12 variables, every pair is correlated. Beyond that each variable is correlated with
    the mean of all, so the number of features grows only linearly. It also takes `scale`,
    `importance` and `groups`.

    Args:
        quantiles: The quantiles to take; 0 and 1 are the minimum and maximum.
        ramps: Whether to add the mean and the greatest change between steps.
        correlations: Whether to add correlations between variables within each item.
    """

    quantiles: tuple[Annotated[float, Field(ge=0, le=1)], ...] = (0, 0.1, 0.5, 0.9, 1)
    ramps: bool = True
    correlations: bool = True

    def extract(self, context: ProblemContext, fitted: Mapping[str, Any] | None = None) -> Features:
        """Compute the statistics of each item."""
        fitted = fitted or self.fit_columns(context)
        active = active_columns(fitted)
        factor, importance = fitted["factor"][active], fitted["importance"][active]
        columns = [str(name) for name in context.columns[active]]
        kinds = ["mean", "std", *(f"q{100 * q:g}" for q in self.quantiles)]
        kinds += ["mean ramp", "max ramp"] * self.ramps
        names = [f"{column} {kind}" for kind in kinds for column in columns]
        pairs, pair_emphasis = _pairs(columns, importance) if self.correlations else ([], [])

        rows = []
        for block in _blocks(context):
            series = np.ascontiguousarray(block.transpose(0, 2, 1)[:, active]) * factor[:, None]
            parts = self._statistics(series)
            if pairs:
                parts.append(_correlations(series, importance) * pair_emphasis)
            rows.append(np.hstack(parts))
        emphasis = np.r_[np.tile(importance, len(kinds)), pair_emphasis]
        values, importance = np.vstack(rows), fitted["importance"]
        return Features(values, names + pairs, fitted, importance=importance, emphasis=emphasis)

    def _statistics(self, series: FloatArray) -> list[FloatArray]:
        """Items x variables for each statistic, from items x variables x steps."""
        levels = quantiles(series, self.quantiles).transpose(2, 0, 1)
        parts = [series.mean(axis=2), series.std(axis=2), *levels]
        if self.ramps:
            changes = np.abs(np.diff(series, axis=2))
            parts += [changes.sum(axis=2) / max(changes.shape[2], 1), changes.max(2, initial=0)]
        return parts


def _blocks(context: ProblemContext) -> Iterator[FloatArray]:
    """The profiles in chunks; whole months and years come one by one, unstretched."""
    axis, size = context.axis, len(context.slot_names) * len(context.columns)
    if axis.days is None:
        yield from map(context.profiles_of, row_chunks(len(context), size))
        return
    for item, steps in enumerate(np.split(context.values, axis.bounds[1:-1])):
        yield steps[None] if axis.whole[item] else context.profiles_of(slice(item, item + 1))


def _pairs(columns: list[str], importance: FloatArray) -> tuple[list[str], Any]:
    """The correlations' names and factors. Together they count as one statistic per variable."""
    if len(columns) > MAX_PAIRED_COLUMNS:
        return [f"{column} ~ all" for column in columns], importance
    first, second = np.triu_indices(len(columns), 1)
    factors = np.sqrt(importance[first] * importance[second] * 2 / max(len(columns) - 1, 1))
    return [f"{a} ~ {b}" for a, b in combinations(columns, 2)], factors


def _correlations(series: FloatArray, importance: FloatArray) -> FloatArray:
    """Items x pairs. A series that is flat within an item correlates with nothing."""
    shapes = _unit_shapes(series)
    if len(importance) > MAX_PAIRED_COLUMNS:
        common = _unit_shapes(np.einsum("ivs,v->is", shapes, importance**2)[:, None])
        return (shapes * common).sum(axis=2)
    first, second = np.triu_indices(len(importance), 1)
    return np.asarray((shapes @ shapes.transpose(0, 2, 1))[:, first, second])


def _unit_shapes(series: FloatArray) -> FloatArray:
    mean = series.mean(axis=2, keepdims=True)
    length = np.linalg.norm(series - mean, axis=2, keepdims=True)
    varies = length > 1e-9 * np.abs(mean)
    return np.divide(series - mean, length, out=np.zeros_like(series), where=varies)  # type: ignore[no-any-return]
