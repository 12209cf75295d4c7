"""Scores on duration curves: of the values, of their ramps, and of net load."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import ClassVar, Literal

import numpy as np

from energy_repset.core.batch import Batch
from energy_repset.core.config import ByColumn, Patterns, Positive, component
from energy_repset.core.context import ProblemContext
from energy_repset.core.roles import find_roles
from energy_repset.kernels.arrays import TIE, FloatArray, IntArray
from energy_repset.kernels.durations import DurationCurve, DurationCurves, block_means
from energy_repset.objectives.base import BatchScore, ColumnScore, column_blocks, ranges, remember
from energy_repset.objectives.samples import Sample

Distance = Literal["wasserstein", "rmse"]

_VALUES_REMEMBERED = 2**24
_THINNED_LEVELS = 2**14


@component
class Wasserstein(ColumnScore):
    """The Wasserstein distance of each column's values: the area between the duration curves."""

    is_quadratic: ClassVar[bool] = False

    def errors(self, batch: Batch, columns: IntArray) -> FloatArray:
        """(B, columns) The error of each result, as a share of each column's range."""
        return _value_gaps(batch, columns, "wasserstein")


@component
class DurationCurveError(ColumnScore):
    """The root mean square gap between each column's duration curve and the input's."""

    def errors(self, batch: Batch, columns: IntArray) -> FloatArray:
        """(B, columns) The error of each result, as a share of each column's range."""
        return _value_gaps(batch, columns, "rmse")


@component
class RampError(ColumnScore):
    """The duration-curve error of the change per hour from one step to the next.

    Only ramps within a period count, unless the representatives are single steps or runs, which
    are judged by their reconstruction. The breakdown adds `rmse` and `steepest`, the signed error
    of the steepest rise or fall, both in the column's unit per hour.
    """

    def errors(self, batch: Batch, columns: IntArray) -> FloatArray:
        """(B, columns) The error of each result, as a share of each column's range per hour."""
        if (ramps := _Ramps.of(batch)) is None:
            return np.zeros((len(batch.weights), len(columns)))

        def gaps(block: IntArray) -> FloatArray:
            key = ("ramps", _is_stepwise(batch), block.tobytes())
            real = partial(ramps.real, block)
            return np.vstack([_gaps(batch, key, real, told)["rmse"] for told in ramps.told(block)])

        blocks = column_blocks(batch.context, columns)
        return np.hstack([gaps(block) for block in blocks]) / ranges(batch.context)[columns]

    def own_units(self, batch: Batch, columns: IntArray, gaps: FloatArray) -> dict[str, FloatArray]:
        """The error of the ramps' duration curve, and of the steepest ramp."""
        if (ramps := _Ramps.of(batch)) is None:
            return {"rmse": gaps, "steepest": gaps}

        def steepest(slopes: Sample) -> FloatArray:
            return replace(slopes, values=abs(slopes.values)).peak()

        blocks = column_blocks(batch.context, columns)
        excess = [steepest(ramps.told(block)[0]) - steepest(ramps.real(block)) for block in blocks]
        return {"rmse": gaps, "steepest": np.hstack(excess)[0]}


@component
class NetLoadError(BatchScore):
    """The duration-curve error of demand less supply, as a share of that series' range.

    By default the demand columns are summed, heat after dividing it by its COP, and the supply
    columns are scaled to give equal energy each, so that their units do not matter. Without demand
    and supply it is undefined.

    Args:
        terms: Factors by column name or pattern, such as `{"load": 1, "wind": -900}`, in place
            of that default. The products must share a unit.
        demand: Names or patterns of the demand columns; by default found from the data.
        supply: The same for wind and solar.
        supply_share: The energy of all supply, as a share of that of demand.
    """

    terms: ByColumn[float] = field(default_factory=dict)
    demand: Patterns = ()
    supply: Patterns = ()
    supply_share: Positive = 1.0

    def score_batch(self, batch: Batch) -> FloatArray:
        """(B,) The score of each result of a batch."""
        context = batch.context
        if (net := remember(context, repr(self), lambda: self._net_load(context))) is None:
            return np.full(len(batch.weights), np.nan)
        real = remember(context, (repr(self), "series"), lambda: net.of(Sample.of_input(context)))
        if (extent := float(np.ptp(real.values))) <= TIE * np.abs(net.factors) @ ranges(context):
            return np.zeros(len(batch.weights))
        gaps = _gaps(batch, repr(self), lambda: real, net.of(Sample.of_batch(batch)))
        return gaps["rmse"][:, 0] / extent

    def _net_load(self, context: ProblemContext) -> "_NetLoad | None":
        if self.terms:
            return _NetLoad(context.column_factors(self.terms))
        if (roles := find_roles(context, self.demand, self.supply)) is None:
            return None
        at = {str(column): i for i, column in enumerate(context.columns)}
        efficiencies, factors, quotients = dict(roles.efficiencies), np.zeros(len(at)), []
        for name in roles.demand:
            if isinstance(efficiency := efficiencies.get(name, 1.0), str):
                quotients.append((at[name], at[efficiency]))
            else:
                factors[at[name]] = 1 / efficiency
        whole = Sample.of_input(context)
        means, demand = whole.mean()[0], _NetLoad(factors, quotients).of(whole).mean().item()
        supply = [at[name] for name in roles.supply if means[at[name]] > 0]
        factors[supply] = -self.supply_share * demand / (len(supply) * means[supply])
        return _NetLoad(factors, quotients)


@dataclass(frozen=True, eq=False)
class _NetLoad:
    """A weighted sum of the columns, plus each heat column divided by its COP column."""

    factors: FloatArray
    quotients: Sequence[tuple[int, int]] = ()

    def of(self, sample: Sample) -> Sample:
        net = sample.summed(self.factors)
        for heat, cop in self.quotients:
            net.values[:, 0] += sample.values[:, heat] / sample.values[:, cop]
        return net


@dataclass(frozen=True, eq=False)
class _Ramps:
    """Given some columns, their ramps in the input, and in the results of a batch."""

    real: Callable[[IntArray], Sample]
    told: Callable[[IntArray], list[Sample]]

    @classmethod
    def of(cls, batch: Batch) -> "_Ramps | None":
        """None if no two steps follow each other."""
        context, layout, item = batch.context, batch.layout, batch.context.step_items
        joined = np.diff(item) == 0
        if _is_stepwise(batch):
            joined |= context.axis.follows[item[1:]]
            samples = [Sample.of_reconstruction(result) for result in batch.results()]
            timing = joined, context.step_hours
        else:
            samples = [Sample.of_batch(batch)]
            timing = np.diff(layout.part) == 0, layout.fine_hours
        if not joined.any():
            return None
        return cls(
            lambda block: Sample.of_input(context).pick(block).ramps(joined, context.step_hours),
            lambda block: [sample.pick(block).ramps(*timing) for sample in samples],
        )


def _is_stepwise(batch: Batch) -> bool:
    return batch.layout.choice.runs or batch.layout.lookup.shape[1] == 1


def _gaps(
    batch: Batch, key: Hashable, real: Callable[[], Sample], told: Sample, kind: Distance = "rmse"
) -> dict[str, FloatArray]:
    """(B, series) How far the duration curves of some series are from the input's, by kind.

    A lone result gets both kinds. The curves of a very large input are not all held at once: it
    gets them afresh, and a search gets block means, which are far finer than its candidates.
    """
    context = batch.context
    is_large = context.values.size > _VALUES_REMEMBERED

    def together() -> DurationCurves:
        series = real()
        return DurationCurves.of(series.values, series.hours[:, 0])

    def apart() -> list[DurationCurve]:
        series = real()
        values, hours = series.values, series.hours[:, 0]
        if is_large and len(values) > _THINNED_LEVELS:
            blocks = np.ones((_THINNED_LEVELS, values.shape[1]))
            values, hours = block_means(values, hours, blocks), blocks[:, 0]
        return [DurationCurve.of(column, hours) for column in values.T]

    if batch.labels is not None:
        curves = remember(context, ("apart", key), apart)
        return {kind: told.distances(curves, getattr(DurationCurve, kind))}
    whole = together() if is_large else remember(context, ("together", key), together)
    area, rms = whole.distances(told.values, told.hours[:, 0])[:, None]
    return {"wasserstein": area, "rmse": rms}


def _value_gaps(batch: Batch, columns: IntArray, kind: Distance) -> FloatArray:
    """(B, columns) A distance between the duration curves of the values, in ranges."""
    real, told = Sample.of_input(batch.context), Sample.of_batch(batch)
    found = []
    for block in column_blocks(batch.context, columns):
        key = "values", block.tobytes()
        if kind not in batch.memo.get(key, ()):
            batch.memo[key] = _gaps(batch, key, partial(real.pick, block), told.pick(block), kind)
        found.append(batch.memo[key][kind])
    return np.asarray(np.hstack(found) / ranges(batch.context)[columns])
