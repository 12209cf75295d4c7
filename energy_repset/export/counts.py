"""What the targets share that count each period once, for one representative."""

from dataclasses import dataclass, replace

import numpy as np

from energy_repset.core.errors import ConfigError, listing, warn
from energy_repset.core.horizon import calendar_of
from energy_repset.core.result import RepSetResult
from energy_repset.core.slices import SlicedResult, slices_of
from energy_repset.kernels.arrays import FloatArray, IntArray
from energy_repset.objectives.base import magnitudes
from energy_repset.representation.rounded import RoundedRepresentationModel, is_blended

Selection = RepSetResult | SlicedResult


def rounded[Result: (RepSetResult, SlicedResult)](result: Result) -> Result:
    """The same representatives, with each item assigned wholly to one, and each to itself.

    It applies [`RoundedRepresentationModel`][energy_repset.RoundedRepresentationModel]. Post
    hoc scores and the explanation no longer hold, and are dropped.
    """
    if isinstance(result, SlicedResult):
        return replace(result, slices=result.each(lambda _, own: rounded(own)))
    model, workflow = RoundedRepresentationModel(), result.workflow
    choice = model.represent(result.context, result.features, result.choice)
    if choice is result.choice:
        return result
    if workflow is not None:
        workflow = workflow.reassigned(model)
    whole = RepSetResult.build(result.context, result.features, choice, workflow)
    if workflow is None and not np.array_equal(result.values, result.layout.values()):
        whole = replace(whole, values=result.values)  # made elsewhere, so not to be made again
    return replace(whole, remarks=result.remarks, chosen_on=result.chosen_on)


def scaled_weights(result: RepSetResult) -> FloatArray:
    """`result.weights`, with each item's hours times its scale. Only a cone's differ."""
    mass = result.context.mass
    weights: FloatArray = (mass * result.scale.to_numpy()) @ result.choice.assignment / mass.sum()
    return weights


def warn_if_rounded(given: Selection, exported: Selection, target: str) -> None:
    """Say by how much rounding has moved the totals, if it was needed."""
    pairs = zip(slices_of(given), slices_of(exported), strict=True)
    if shifts := [np.abs(_totals(new) - _totals(old)) for old, new in pairs if new is not old]:
        warn(
            f"{target} takes one representative for each {slices_of(given)[0].context.noun}, so "
            f"the assignment was rounded. That moved totals by up to {np.hstack(shifts).max():.2%}"
            ". rep.export.rounded(result) is the result that was exported."
        )


def _totals(result: RepSetResult) -> FloatArray:
    """Each column's total in the reconstruction, as a share of the total of its magnitudes."""
    hours = result.context.step_hours
    means: FloatArray = hours @ result.step_map @ result.values / hours.sum()
    return np.asarray(means / np.maximum(magnitudes(result.context), np.finfo(float).tiny))


def refuse_blends(result: RepSetResult, target: str, otherwise: str = "") -> None:
    """Raise unless each period goes wholly to one representative."""
    if is_blended(result.choice):
        raise ConfigError(
            f"{target} takes one representative for each {result.context.noun}, but this result "
            f"blends several. Export rep.export.rounded(result){otherwise}."
        )


def refuse_segments(result: RepSetResult, target: str) -> None:
    """Raise unless the steps are those of the input."""
    calendar_of(result, target)
    if result.choice.runs or len(result.layout.owner) < len(result.layout.rows):
        raise ConfigError(
            f"{target} takes whole periods in equal steps, but this result merges steps into "
            "segments or runs. Select without them, or resample the data to a longer step."
        )


def refuse_gaps(result: RepSetResult, target: str) -> None:
    """Raise if periods were skipped, which the target would leave out of its horizon."""
    if len(skipped := result.context.dropped):
        raise ConfigError(
            f"{target} would shorten its horizon by the skipped {listing(skipped.index)}. "
            'Fill the gaps, as with missing="interpolate".'
        )


@dataclass(frozen=True)
class Order:
    """Equally long representative periods, and the order in which they occur.

    A window counts as the periods that make it up, and those that never occur are left out.

    Attributes:
        items: (K,) The position of each representative period among the original ones.
        steps: (K, S) Its rows of `result.values`.
        sequence: (N,) The representative, from 0 to K - 1, of each original period.
    """

    items: IntArray
    steps: IntArray
    sequence: IntArray

    @classmethod
    def of(cls, result: RepSetResult, target: str) -> Order:
        """The order of a result that blends nothing."""
        refuse_blends(result, target)
        used, sequence = np.unique(result.choice.shares.argmax(axis=1), return_inverse=True)
        part = result.layout.part[result.layout.starts]
        steps = equal_periods(result, part, target)
        return cls(result.choice.parts[used], steps[used], sequence.ravel())


def equal_periods(result: RepSetResult, period: IntArray, target: str) -> IntArray:
    """The rows of `result.values` as periods x steps, given the period of each row."""
    context, layout = result.context, result.layout
    sizes, hours = np.bincount(period), np.bincount(period, layout.hours)
    if calendar_of(result, target).days is not None or np.ptp(sizes) or np.ptp(hours) > 1e-6:
        raise ConfigError(
            f"{target} needs periods of one length and with one number of steps, but these "
            f"{context.noun}s differ. Select days or weeks, and do not segment windows."
        )
    return np.arange(len(period)).reshape(len(sizes), -1)
