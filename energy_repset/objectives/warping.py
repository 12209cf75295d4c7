"""Dynamic time warping within a band (Sakoe and Chiba 1978), for all pairs at once."""

import numpy as np

from energy_repset.kernels.arrays import FloatArray, row_chunks
from energy_repset.kernels.progress import progress


def warping_costs(profiles: FloatArray, others: FloatArray, band: int) -> FloatArray:
    """The least sum of squared distances along a warping path, profiles x others.

    Args:
        profiles: N x slots x variables, not far from zero.
        others: k x slots x variables.
        band: The most slots by which matched steps may lie apart.
    """
    band, by_slot = min(band, profiles.shape[1] - 1), np.ascontiguousarray(others.swapaxes(0, 1))
    chunks = list(row_chunks(len(profiles), max(2 * band, 64) * len(others)))
    return np.vstack([_warp(profiles[rows], by_slot, band) for rows in progress(chunks, "Warping")])


def _warp(profiles: FloatArray, by_slot: FloatArray, band: int) -> FloatArray:
    slots, k, variables = by_slot.shape
    norms, own_norms = (np.einsum("ijv,ijv->ij", each, each) for each in (by_slot, profiles))
    # best[d]: the cheapest path that ends with the present slot matched d - band slots later.
    best = np.full((2 * band + 2, k, len(profiles)), np.inf)
    best[band] = 0
    for slot in range(slots):
        first, stop = max(slot - band, 0), min(slot + band + 1, slots)
        steps = by_slot[first:stop].reshape(-1, variables) @ (-2 * profiles[:, slot].T)
        steps += norms[first:stop].reshape(-1, 1)
        steps += own_norms[:, slot]
        for d, cost in enumerate(steps.reshape(stop - first, k, -1), first - slot + band):
            np.minimum(best[d], best[d + 1], out=best[d])
            if d > first - slot + band:
                np.minimum(best[d], best[d - 1], out=best[d])
            best[d] += cost
    return best[band].T  # type: ignore[no-any-return]
