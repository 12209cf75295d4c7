"""The k weighted points whose mean has the least absolute deviation from the origin: a MILP."""

import numpy as np
from scipy import sparse

from energy_repset.kernels import highs
from energy_repset.kernels.arrays import BoolArray, FloatArray

PROVEN_GAP = 1e-6


def least_deviation(
    points: FloatArray, floor: FloatArray, forced: BoolArray, start: FloatArray, seconds: float
) -> tuple[FloatArray, float]:
    """Minimise sum |w @ points| over floor u <= w <= u, sum w = 1, sum u = k, u binary.

    Args:
        points: N x features.
        floor: The positive least weight of each point, if it is chosen.
        forced: Which points must be chosen.
        start: Feasible weights, k of them positive, from which HiGHS starts.
        seconds: The time limit.

    Returns:
        The best weights found, and a lower bound on the optimum.
    """
    import highspy

    (n, m), k = points.shape, np.count_nonzero(start)
    eye, slack, ones = sparse.eye_array(n), sparse.eye_array(m), np.ones((1, n))
    # The variables are w, u, and the parts of each deviation above and below zero.
    blocks = [
        [sparse.coo_array(points.T), None, -slack, slack],
        [ones, None, None, None],
        [None, ones, None, None],
        [-eye, eye, None, None],
        [eye, -sparse.diags_array(floor), None, None],
    ]
    sums = np.r_[np.zeros(m), 1, k]
    solver = highs.program(
        sparse.block_array(blocks),
        cost=np.r_[np.zeros(2 * n), np.ones(2 * m)],
        rows=(np.r_[sums, np.zeros(2 * n)], np.r_[sums, np.full(2 * n, np.inf)]),
        columns=(
            np.r_[np.zeros(n), forced, np.zeros(2 * m)],
            np.r_[np.ones(2 * n), np.full(2 * m, np.inf)],
        ),
        time_limit=float(seconds),
        mip_rel_gap=PROVEN_GAP / 2,
    )
    solver.changeColsIntegrality(n, np.arange(n, 2 * n), np.full(n, highspy.HighsVarType.kInteger))
    first, deviation = highspy.HighsSolution(), start @ points
    first.col_value = np.r_[start, start > 0, deviation.clip(min=0), -deviation.clip(max=0)]
    solver.setSolution(first)
    highs.run(solver)

    solution, bound = solver.getSolution(), max(solver.getInfo().mip_dual_bound, 0.0)
    if not solution.value_valid:
        return start, bound
    weights, chosen = np.reshape(solution.col_value[: 2 * n], (2, n))
    weights = np.where(chosen > 0.5, np.maximum(weights, floor), 0)
    return weights / weights.sum(), bound
