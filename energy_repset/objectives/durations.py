"""Scores on duration curves: of the values, of their ramps, and of net load."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, ClassVar, Literal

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
        errors = np.zeros((len(batch.weights), len(batch.context.columns)))
        for block, real, told in _ramps(batch, columns):
            key = ("ramps", _is_stepwise(batch), block.tobytes())
            errors[:, block] = np.vstack([_gaps(batch, key, real, each)["rmse"] for each in told])
        return errors[:, columns] / ranges(batch.context)[columns]

    def own_units(self, batch: Batch, columns: IntArray, gaps: FloatArray) -> dict[str, FloatArray]:
        """The error of the ramps' duration curve, and of the steepest ramp."""
        excess = np.zeros(len(batch.context.columns))
        for block, real, (told,) in _ramps(batch, columns):
            truth, own = (replace(s, values=abs(s.values)).peak()[0] for s in (real(), told))
            excess[block] = own - truth
        return {"rmse": gaps, "steepest": excess[columns]}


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
        net = sample.values @ self.factors
        net += sum(sample.values[:, heat] / sample.values[:, cop] for heat, cop in self.quotients)
        return replace(sample, values=net[:, None])


def _ramps(
    batch: Batch, columns: IntArray
) -> Iterator[tuple[IntArray, Callable[[], Sample], list[Sample]]]:
    """Blocks of columns, with a maker of the input's ramps, and the results'. None without any."""
    context, layout, item = batch.context, batch.layout, batch.context.step_items
    joined = np.diff(item) == 0
    if _is_stepwise(batch):
        joined |= context.axis.follows[item[1:]]
        samples = [Sample.of_reconstruction(result) for result in batch.results()]
        timing = joined, context.step_hours
    else:
        samples, timing = [Sample.of_batch(batch)], (np.diff(layout.part) == 0, layout.fine_hours)
    for block in column_blocks(context, columns) if joined.any() else ():
        real = partial(Sample.of_input(context).ramps, block, joined, context.step_hours)
        yield block, real, [sample.ramps(block, *timing) for sample in samples]


def _is_stepwise(batch: Batch) -> bool:
    return batch.layout.choice.runs or batch.layout.lookup.shape[1] == 1


def _gaps(
    batch: Batch, key: Hashable, real: Callable[[], Sample], told: Sample, kind: Distance = "rmse"
) -> dict[str, FloatArray]:
    """(B, series) How far the duration curves of some series are from the input's, by kind.

    A lone result gets both kinds. The curves of a very large input are not all held at once: it
    gets them afresh, and a search gets block means, which are far finer than its candidates.
    """
    context, is_lone = batch.context, batch.labels is None
    is_large = context.values.size > _VALUES_REMEMBERED

    def curves() -> Any:
        series = real()
        values, hours = series.values, series.hours[:, 0]
        if is_lone:
            return DurationCurves.of(values, hours)
        if is_large and len(values) > _THINNED_LEVELS:
            blocks = np.ones((_THINNED_LEVELS, values.shape[1]))
            values, hours = block_means(values, hours, blocks), blocks[:, 0]
        return [DurationCurve.of(column, hours) for column in values.T]

    truth = curves() if is_large and is_lone else remember(context, (key, is_lone), curves)
    if not is_lone:
        return {kind: told.distances(truth, getattr(DurationCurve, kind))}
    area, rms = truth.distances(told.values, told.hours[:, 0])[:, None]
    return {"wasserstein": area, "rmse": rms}


def _value_gaps(batch: Batch, columns: IntArray, kind: Distance) -> FloatArray:
    """(B, columns) A distance between the duration curves of the values, in ranges."""
    real, told, found = Sample.of_input(batch.context), Sample.of_batch(batch), []
    for block in column_blocks(batch.context, columns):
        key = "values", block.tobytes()
        if kind not in batch.memo.get(key, ()):
            batch.memo[key] = _gaps(batch, key, partial(real.pick, block), told.pick(block), kind)
        found.append(batch.memo[key][kind])
    return np.asarray(np.hstack(found) / ranges(batch.context)[columns])
