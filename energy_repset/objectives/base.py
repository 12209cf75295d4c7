"""What the fidelity scores share: columns, their ranges, and what is known of the input."""

from collections.abc import Callable, Hashable
from functools import partial
from typing import Any, ClassVar, Literal, cast
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd

from energy_repset.core.batch import Batch
from energy_repset.core.config import Patterns, component
from energy_repset.core.context import ProblemContext
from energy_repset.core.result import RepSetResult
from energy_repset.kernels.arrays import FloatArray, IntArray, mean_magnitudes, row_chunks

_FACTS: WeakKeyDictionary[ProblemContext, dict[Hashable, Any]] = WeakKeyDictionary()


def remember[T](context: ProblemContext, key: Hashable, compute: Callable[[], T]) -> T:
    """A fact about the input, computed once for as long as the context lives."""
    facts = _FACTS.setdefault(context, {})
    if key not in facts:
        facts[key] = compute()
    return cast(T, facts[key])


def ranges(context: ProblemContext) -> FloatArray:
    """(V,) Each column's maximum less its minimum, by which its errors are divided."""
    low, high = context.extremes
    return high - low


def magnitudes(context: ProblemContext) -> FloatArray:
    """(V,) Each column's mean absolute value, against which its total is measured."""
    compute = partial(mean_magnitudes, context.values, context.step_hours)
    return remember(context, "magnitudes", compute)


def column_blocks(context: ProblemContext, columns: IntArray) -> list[IntArray]:
    """The columns, in blocks whose values fit into the cache."""
    return [columns[block] for block in row_chunks(len(columns), 8 * len(context.values))]


@component
class BatchScore:
    """Base of the scores that judge a whole batch at once, and one result as a batch of one."""

    direction: ClassVar[Literal["min", "max"]] = "min"

    def score(self, result: RepSetResult) -> float:
        """The score, which is free of units."""
        return float(self.score_batch(Batch.of(result))[0])

    def score_batch(self, batch: Batch) -> FloatArray:
        """(B,) The score of each result of a batch."""
        raise NotImplementedError


@component
class FidelityScore(BatchScore):
    """Base of the scores on a choice of columns.

    Args:
        columns: Names or patterns of the columns to judge; all by default. Constant columns
            never count.
    """

    columns: Patterns = ()

    def judged(self, context: ProblemContext) -> IntArray:
        """The positions of the columns that count."""
        every = np.arange(len(context.columns))
        named = context.find_columns(self.columns) if self.columns else every
        return named[context.spread[named] > 0]


@component
class ColumnScore(FidelityScore):
    """Base of the scores that are the mean, or the root mean square, of an error per column."""

    is_quadratic: ClassVar[bool] = True

    def errors(self, batch: Batch, columns: IntArray) -> FloatArray:
        """(B, columns) The error of each result, as a share of each column's range."""
        raise NotImplementedError

    def own_units(self, batch: Batch, columns: IntArray, gaps: FloatArray) -> dict[str, FloatArray]:
        """Further figures for a lone result, in the input's units, as are its errors `gaps`."""
        return {}

    def score_batch(self, batch: Batch) -> FloatArray:
        """(B,) The score of each result of a batch."""
        if not len(columns := self.judged(batch.context)):
            return np.zeros(len(batch.weights))
        return self.combined(self.errors(batch, columns))

    def combined(self, errors: FloatArray) -> FloatArray:
        """(B,) The score, from the errors of the columns."""
        power = 2 if self.is_quadratic else 1
        return np.asarray(np.mean(errors**power, axis=1) ** (1 / power))

    def breakdown(self, result: RepSetResult) -> pd.DataFrame:
        """By column, the `score` and any figures in the column's own units."""
        context, batch = result.context, Batch.of(result)
        figures: dict[str, FloatArray] = {"score": np.zeros(0)}
        if len(columns := self.judged(context)):
            errors = self.errors(batch, columns)[0]
            own = self.own_units(batch, columns, errors * ranges(context)[columns])
            figures = {"score": errors, **own}
        table = pd.DataFrame(figures, columns).reindex(range(len(context.columns)))
        table.loc[context.spread == 0] = 0.0
        return table.set_axis(context.columns)
