"""Scaling each series on each representative, so that plans fare on them as on the whole year.

A model builds on whatever does well on the chosen periods. Once every site is worth there what it
is truly worth, in good times and in hard ones, there is nothing left to overfit.
"""

from typing import Any

import numpy as np

from energy_repset.core.features import Probes
from energy_repset.kernels.arrays import BoolArray, FloatArray, IntArray
from energy_repset.planning import tuning
from energy_repset.planning.dispatch import unmet_and_prices
from energy_repset.planning.system import System

_GAUSS_NEWTON_STEPS, _LSQR_STEPS = 3, 20  # later ones move the factors by less than the noise


def calibrate(
    system: System,
    items: IntArray,
    weights: FloatArray,
    is_free: BoolArray,
    probes: Probes,
    wanted: FloatArray,
) -> tuple[FloatArray, FloatArray]:
    """The least factors under which the probes leave the `wanted` energy, and means hold.

    Args:
        system: The profiles of all periods.
        items: The k representatives.
        weights: Their shares of all hours.
        is_free: Which of them may be scaled.
        probes: The plans and levels.
        wanted: The mean that each probe should leave.

    Returns:
        The factors, series x k, and the profiles that they give within each series' range.
    """
    from scipy.sparse.linalg import lsqr

    real, (n, _, steps) = system.profiles[:, items], system.profiles.shape
    low, high = (
        extreme(system.profiles, axis=(1, 2), keepdims=True) for extreme in (np.min, np.max)
    )
    net, level, weight = (x.astype(real.dtype) for x in (probes.net, probes.level, probes.weight))
    # LSQR magnifies rounding, so a change of units must not reach it even in the last digit.
    weights, wanted = (x.astype(real.dtype).astype(float) for x in (weights, wanted))
    # A change costs more on a period that occurs often, in demand, and the fewer sites there are.
    # LSQR counts each in the `unit` in which its cost is its square.
    sites = max(n - system.loads, 1)
    of_demand = tuning.DEMAND_STIFFNESS * np.abs(system.means[: system.loads]) + 1e-3
    of_sites = max((tuning.FEW_SITES / sites) ** 2, 1) / np.sqrt(4 * sites)
    stiffness = np.append(of_demand, np.full(n - system.loads, of_sites))
    unit = is_free / np.sqrt(
        tuning.CHANGE_PENALTY * np.outer(stiffness, weights + 1 / len(items)) / 2
    )
    size = np.abs(system.profiles).mean(axis=(1, 2), dtype=float)
    total_weight = tuning.TOTAL_WEIGHT / np.where(size, size, 1)

    change, scaled = np.zeros(unit.shape), real
    for _ in range(_GAUSS_NEWTON_STEPS):
        load = np.tensordot(net, scaled.swapaxes(1, 2), 1).swapaxes(0, 1).copy()
        load -= np.repeat(level[:, None], len(items), axis=1)
        unmet, prices = unmet_and_prices(load, probes.energy / system.step_hours, probes.power)
        prices = np.moveaxis(prices, 0, 2).reshape(len(net), -1) * weight[:, None]
        slopes = real * (scaled < high) * (unit * weights / steps)[:, :, None]
        jacobian = _jacobian(net, prices, slopes.astype(real.dtype), total_weight)
        errors = np.r_[
            weight * (wanted - unmet @ weights),
            total_weight * (system.means - scaled.mean(axis=2) @ weights),
        ]
        so_far = np.divide(change, unit, out=np.zeros_like(change), where=unit > 0).ravel()
        step = lsqr(jacobian, errors + jacobian @ so_far, damp=1, iter_lim=_LSQR_STEPS)[0]
        change = np.clip(step.reshape(unit.shape) * unit, -tuning.MOST_CHANGE, tuning.MOST_CHANGE)
        scaled = np.clip(real * (1 + change[:, :, None]), low, high).astype(real.dtype)
    return 1 + change, scaled


def _jacobian(
    net: FloatArray, prices: FloatArray, slopes: FloatArray, total_weight: FloatArray
) -> Any:
    """How the probes and then the means move with each factor, never formed as a matrix."""
    from scipy.sparse.linalg import LinearOperator

    n, k, _ = slopes.shape
    on_means = slopes.sum(axis=2) * total_weight[:, None]

    def forward(change: FloatArray) -> FloatArray:
        moved = (slopes * change.reshape(n, k, 1).astype(net.dtype)).reshape(n, -1)
        return np.append(
            (net * (prices @ moved.T)).sum(axis=1), (on_means * change.reshape(n, k)).sum(axis=1)
        )

    def backward(errors: FloatArray) -> FloatArray:
        pull = ((net.T * errors[:-n].astype(net.dtype)) @ prices).reshape(slopes.shape)
        return np.ravel((pull * slopes).sum(axis=2) + on_means * errors[-n:, None])

    return LinearOperator((len(net) + n, n * k), forward, backward, dtype=float)
