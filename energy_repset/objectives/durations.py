"""Scores on duration curves: of the values, of their ramps, and of net load."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Annotated, ClassVar

import numpy as np

from energy_repset.core.batch import Batch
from energy_repset.core.config import BY_COLUMN, Patterns, Positive, component
from energy_repset.core.context import ProblemContext
from energy_repset.core.roles import Roles, find_roles
from energy_repset.kernels.arrays import TIE, FloatArray, IntArray
from energy_repset.kernels.durations import DurationCurves, block_means
from energy_repset.objectives.base import BatchScore, ColumnScore, column_blocks, ranges, remember
from energy_repset.objectives.samples import Distance, Sample

Series = Callable[[IntArray], Sample]  # makes the series of some columns

_VALUES_REMEMBERED = 2**24
_THINNED_LEVELS = 2**14


@component
class Wasserstein(ColumnScore):
    """The Wasserstein distance of each column's values: the area between the duration curves."""

    is_quadratic: ClassVar[bool] = False

    def errors(self, batch: Batch, columns: IntArray) -> FloatArray:
        """(B, columns) The error of each result, as a share of each column's range."""
        return _value_gaps(batch, columns, DurationCurves.wasserstein)


@component
class DurationCurveError(ColumnScore):
    """The root mean square gap between each column's duration curve and the input's."""

    def errors(self, batch: Batch, columns: IntArray) -> FloatArray:
        """(B, columns) The error of each result, as a share of each column's range."""
        return _value_gaps(batch, columns, DurationCurves.rmse)


@component
class RampError(ColumnScore):
    """The duration-curve error of the change per hour from one step to the next.

    Only ramps within a period count, unless the representatives are single steps or runs, which
    are judged by their reconstruction. The breakdown adds `rmse` and `steepest`, the signed error
    of the steepest rise or fall, both in the column's unit per hour.
    """

    def errors(self, batch: Batch, columns: IntArray) -> FloatArray:
        """(B, columns) The error of each result, as a share of each column's range per hour."""
        if (ramps := _ramps(batch)) is None:
            return np.zeros((len(batch.weights), len(columns)))
        real, told = ramps
        key = "ramps", _is_stepwise(batch)
        gaps = [_gaps(batch, key, columns, real, each)[0] for each in told]
        return np.asarray(np.vstack(gaps) / ranges(batch.context)[columns])

    def own_units(self, batch: Batch, columns: IntArray, gaps: FloatArray) -> dict[str, FloatArray]:
        """The error of the ramps' duration curve, and of the steepest ramp."""
        if (ramps := _ramps(batch)) is None:
            return {"rmse": gaps, "steepest": gaps}

        def steepest(series: Series) -> FloatArray:
            samples = map(series, column_blocks(batch.context, columns))
            return np.hstack([replace(s, values=abs(s.values)).peak()[0] for s in samples])

        real, (told,) = ramps
        return {"rmse": gaps, "steepest": steepest(told) - steepest(real)}


@component
class NetLoadError(BatchScore):
    """The duration-curve error of demand less supply, as a share of that series' range.

    By default the demand columns are summed, heat after dividing it by its COP, and the supply
    columns are scaled to give equal energy each, so that their units do not matter. Without demand
    and supply it is undefined.

    Args:
        terms: Factors by column name or pattern, such as `{"load": 1, "wind": -900}`, in place
            of that default. The products must share a unit.
        demand: Names or patterns of the demand columns; by default those with which the result
            was chosen, or else found from the data.
        supply: The same for wind and solar.
        supply_share: The energy of all supply, as a share of that of demand.
    """

    terms: Annotated[dict[str, float], BY_COLUMN] = field(default_factory=dict)
    demand: Patterns = ()
    supply: Patterns = ()
    supply_share: Positive = 1.0

    def score_batch(self, batch: Batch) -> FloatArray:
        """(B,) The score of each result of a batch."""
        context, key = batch.context, repr((self, batch.roles))
        if (net := remember(context, key, lambda: self._net_load(context, batch.roles))) is None:
            return np.full(len(batch.weights), np.nan)
        real = remember(context, (key, "series"), lambda: net.of(Sample.of_input(context)))
        if (extent := float(np.ptp(real.values))) <= TIE * np.abs(net.factors) @ ranges(context):
            return np.zeros(len(batch.weights))
        told, only = net.of(Sample.of_batch(batch)), np.arange(1)
        return np.asarray(_gaps(batch, key, only, real.pick, told.pick)[0, :, 0] / extent)

    def _net_load(self, context: ProblemContext, roles: Roles | None) -> _NetLoad | None:
        if self.terms:
            return _NetLoad(context.column_factors(self.terms))
        if self.demand or self.supply or roles is None:
            roles = find_roles(context, self.demand, self.supply)
        if roles is None:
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
        demand += roles.flat_demand if roles.demand else 1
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


def _ramps(batch: Batch) -> tuple[Series, Iterable[Series]] | None:
    """The input's ramps and the results', or None if there are none."""
    context, layout, item = batch.context, batch.layout, batch.context.step_items
    joined = np.diff(item) == 0
    if _is_stepwise(batch):
        joined |= context.axis.follows[item[1:]]
    if not joined.any():
        return None
    if _is_stepwise(batch):
        told: Iterable[Sample] = map(Sample.of_reconstruction, batch.results())
        timing = joined, context.step_hours
    else:
        told, timing = [Sample.of_batch(batch)], (np.diff(layout.part) == 0, layout.fine_hours)
    real = partial(Sample.of_input(context).ramps, joined, context.step_hours)
    return real, (partial(sample.ramps, *timing) for sample in told)


def _is_stepwise(batch: Batch) -> bool:
    return batch.layout.choice.runs or batch.layout.lookup.shape[1] == 1


def _value_gaps(batch: Batch, columns: IntArray, kind: Distance) -> FloatArray:
    """(B, columns) A distance between the duration curves of the values, in ranges."""
    if (key := (kind, columns.tobytes())) not in batch.memo:
        # For a lone result, the input's curves are most of the work, so it gets both kinds.
        kinds = [DurationCurves.wasserstein, DurationCurves.rmse] if batch.is_lone else [kind]
        real, told = Sample.of_input(batch.context), Sample.of_batch(batch)
        found = _gaps(batch, "values", columns, real.pick, told.pick, kinds)
        batch.memo.update(zip([(each, columns.tobytes()) for each in kinds], found, strict=True))
    return np.asarray(batch.memo[key] / ranges(batch.context)[columns])


def _gaps(
    batch: Batch,
    key: Hashable,
    columns: IntArray,
    real: Series,
    told: Series,
    kinds: Sequence[Distance] = (DurationCurves.rmse,),
) -> FloatArray:
    """(kinds, B, columns) How far the duration curves of some series are from the input's.

    The curves of a very large input are not all held at once: a lone result gets them afresh, and
    a search gets block means, which are far finer than its candidates.
    """
    context, key = batch.context, (key, columns.tobytes())
    blocks = column_blocks(context, columns)
    samples = map(real, blocks)
    curves: Iterable[DurationCurves] = (DurationCurves.of(s.values, s.hours[:, 0]) for s in samples)
    is_large = context.values.size > _VALUES_REMEMBERED
    if is_large and not batch.is_lone and len(context.values) > _THINNED_LEVELS:
        blocks, curves = [columns], [remember(context, key, partial(_thinned, samples))]
    elif not (is_large and batch.is_lone):
        curves = remember(context, key, partial(list, curves))
    found = [told(block).distances(own, kinds) for block, own in zip(blocks, curves, strict=True)]
    return np.concatenate(found, axis=2)


def _thinned(samples: Iterable[Sample]) -> DurationCurves:
    """The curves of all their columns, in block means."""
    even = np.ones((_THINNED_LEVELS, 1))
    means = [block_means(s.values, s.hours[:, 0], even.repeat(len(s.values.T), 1)) for s in samples]
    return DurationCurves.of(np.hstack(means), even[:, 0])
