"""The mean features that k weighted representatives should reproduce."""

from energy_repset.core.context import ProblemContext
from energy_repset.core.errors import LimitError
from energy_repset.core.features import Features
from energy_repset.kernels.arrays import FloatArray, IntArray
from energy_repset.kernels.matching import Matcher
from energy_repset.planning import tuning

MOST_LINKS = 10_000_000
_RIDGE = 1e-3  # of the total variance, for features that name none


def check_size(context: ProblemContext, k: int, owner: str) -> None:
    """Refuse a job whose dense items x k arrays would be too large."""
    if len(context) * k > MOST_LINKS:
        raise LimitError(
            f"{owner}: {len(context):,} {context.noun}s x k={k} is beyond its limit of "
            f'{MOST_LINKS:,}. Lower k, choose longer periods, or use method="kmedoids".'
        )


def fading(k: int, n: int) -> tuple[float, float]:
    """The factors on the margin and on the carry, which are both 0 once all n items are chosen.

    The margin falls as the error of a sample does. Few periods cannot afford the whole carry.
    """
    left = 1 - k / n
    return left * min(tuning.USUAL_K / k, 1.5), left * min(k / tuning.USUAL_K, 1)


def matcher_for(
    context: ProblemContext, features: Features, k: int, points: FloatArray, items: IntArray
) -> Matcher:
    """A matcher of `points` to the mass-weighted mean of all items' features.

    The features' `target`, if they have one, shifts that mean and adds its other terms.

    Args:
        context: The items.
        features: Their features.
        k: The number of representatives.
        points: The features of each possible representative.
        items: The item behind each, whose own mass is its least weight.
    """
    target, shares = features.target, context.mass / context.mass.sum()
    gaps = points - shares @ features.values
    if target is None:
        return Matcher(
            gaps, shares[items], _RIDGE * float(features.values.var(axis=0).sum()) or 1.0
        )
    margin, carry = fading(k, len(context))
    shift = margin * target.margin + carry * target.carry
    gaps -= shift
    return Matcher(gaps, shares[items], target.ridge, target.exposure[items])
