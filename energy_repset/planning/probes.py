"""The parts of a plan's operating cost, period by period, and how much each of them counts."""

import numpy as np

from energy_repset.core.features import Probes
from energy_repset.kernels.arrays import FloatArray, row_chunks
from energy_repset.planning import tuning
from energy_repset.planning.dispatch import firm_need, unmet_load
from energy_repset.planning.plans import Plans, log_uniform
from energy_repset.planning.system import System

NAMES = ("peak", "shoulder", "base", "deficit", "surplus", "balance")
DEFICIT, SURPLUS, BALANCE = 3, 4, 5  # the probes before the balance each have a level


def daily_needs(system: System, plans: Plans) -> FloatArray:
    """Plans x days: the firm capacity that each plan needs for each day, or shorter period."""
    days = max(system.days(), system.profiles, key=lambda blocks: blocks.shape[1])
    energy = plans.energy / system.step_hours
    needs = np.empty((len(energy), days.shape[1]))
    for part in row_chunks(len(energy), days[0].size):
        net = np.tensordot(plans.net[part].astype(days.dtype), days, 1)
        needs[part] = firm_need(net, energy[part], plans.power[part])
    return np.maximum(needs, 0)


def exposure(plans: Plans, needs: FloatArray, n_periods: int) -> FloatArray:
    """Periods x plans: the load that is lost if a plan's firm capacity is sized on that period.

    A model builds for the hardest period it sees, whatever its weight, so no mean can stand in for
    this. The very hardest days are left out: it is cheaper to shed on those than to build for them.
    A logarithm keeps one badly served plan from deciding everything.
    """
    n_days = needs.shape[1]
    hardest = np.maximum.reduceat(needs, np.arange(n_periods) * n_days // n_periods, axis=1)
    ranked = np.sort(needs)[:, : n_days - int(tuning.SHED_DAYS * n_days)]
    above = np.cumsum(ranked[:, ::-1], axis=1)[:, ::-1] - ranked * np.arange(ranked.shape[1], 0, -1)
    lost = np.column_stack(list(map(np.interp, hardest, ranked, above / n_days, strict=True)))
    scaled: FloatArray = (
        tuning.EXPOSURE_WEIGHT * np.log1p(lost / tuning.EXPOSURE_SCALE) * plans.weight**2
    )
    return scaled


def draw_levels(needs: FloatArray, rng: np.random.Generator) -> tuple[FloatArray, FloatArray]:
    """The level of firm supply for each probe but the balance, and the share of hours above it.

    The deficit's level is 0, and the surplus's lies below that by the size of an electrolyser.
    Their shares are given as 1. Both arrays are 5 x plans.
    """
    pairs, n_days = len(needs) // 2, needs.shape[1]
    short = np.tile([log_uniform(*bounds, pairs, rng) for bounds in tuning.SHORT_DAYS], 2)
    firm = np.take_along_axis(np.sort(needs).T, (n_days * (1 - short)).astype(int), axis=0)
    firm -= np.tile(rng.uniform(0, tuning.LEVEL_SPREAD, (len(firm), pairs)), 2)
    electrolyser = np.tile(log_uniform(*tuning.ELECTROLYSERS, pairs, rng), 2)
    levels = np.vstack([firm, np.zeros(2 * pairs), -electrolyser])
    return levels, np.vstack([tuning.SHORT_HOURS * short, np.ones((2, 2 * pairs))])


def operate(system: System, plans: Plans, levels: FloatArray) -> FloatArray:
    """2 x probes x plans x periods: with batteries that cycle within a period, and that do not."""
    profiles, energy = system.profiles, plans.energy / system.step_hours
    found = np.empty((2, len(NAMES), len(energy), profiles.shape[1]), profiles.dtype)
    for part in row_chunks(len(energy), profiles[0].size):
        net = np.tensordot(plans.net[part].astype(profiles.dtype), profiles, 1)
        net = np.ascontiguousarray(np.moveaxis(net, 2, 0))
        for probe, level in enumerate(levels[:, part, None].astype(net.dtype)):
            found[:, probe, part] = unmet_load(net - level, energy[part], plans.power[part])
    if profiles.shape[2] * system.step_hours < 24:  # no model would make its batteries cycle
        found[1] = found[0]
    # An electrolyser gets its full load, less what that would add to the deficit.
    found[:, SURPLUS] = -levels[SURPLUS, :, None] - (found[:, SURPLUS] - found[:, DEFICIT])
    found[:, BALANCE] = found[:, DEFICIT] - tuning.SEASONAL_ROUND_TRIP * found[:, SURPLUS]
    return found


def probe_weights(plans: Plans, short: FloatArray, means: FloatArray) -> FloatArray:
    """Probes x plans, given each level's share of hours above it and the probes' means.

    Energy above a level counts by the inverse of that share, as its price does. A balance counts
    where its mean is near 0, since only such a plan could live on a seasonal store.
    """
    squares = np.square(means[BALANCE] / tuning.BALANCE_WIDTH)
    closeness = np.exp((squares.min() - squares) / 4)
    closeness *= np.linalg.norm(plans.weight) / np.linalg.norm(closeness * plans.weight)
    weights = np.vstack([1 / short, closeness]) * plans.weight
    factors = np.array(tuning.PROBE_WEIGHTS)[:, None]
    return np.asarray(weights * factors)


def as_probes(
    plans: Plans, levels: FloatArray, operated: FloatArray, shares: FloatArray
) -> tuple[Probes, FloatArray]:
    """Each plan at each level, and probes x periods: the energy that is left above that level."""
    unmet = operated[:, :BALANCE].copy()
    unmet[:, SURPLUS] = unmet[:, DEFICIT] - unmet[:, SURPLUS] - levels[SURPLUS, :, None]
    cyclic, carried = unmet @ shares
    short = np.maximum((unmet[0] > 1e-6) @ shares, 2 * shares.mean())
    weight = np.array(tuning.CALIBRATION_WEIGHTS)[:, None] * plans.weight / short
    margin = tuning.SHORT_DAY_MARGIN * short
    margin[SURPLUS] = 0
    carry = tuning.CALIBRATION_CARRY * (carried - cyclic)
    battery = (np.tile(each, BALANCE) for each in (plans.energy, plans.power))
    terms = (each.ravel() for each in (levels, weight, cyclic, margin, carry))
    found = Probes(np.tile(plans.net, (BALANCE, 1)), *battery, *terms)
    return found, unmet[0].reshape(weight.size, -1)


def as_features(values: FloatArray, weights: FloatArray) -> FloatArray:
    """Probes x plans x periods as features x periods.

    The weighted values are followed by their differences within each pair of plans, which are the
    slopes of the cost. The balance has none: only its level matters.
    """
    first, second = np.split(values[:BALANCE] * weights[:BALANCE, :, None], 2, axis=1)
    return np.vstack([*(values * weights[..., None]), *(tuning.SLOPE_WEIGHT * (first - second))])


def feature_names(n_plans: int) -> list[str]:
    """A name for each row of `as_features`."""
    values = [f"{name}, plan {i}" for name in NAMES for i in range(n_plans)]
    slopes = [f"{name}, pair {i}" for name in NAMES[:BALANCE] for i in range(n_plans // 2)]
    return values + slopes
