"""Programs by Clarabel's interior point method, for plans that need no vertex.

It factorises each Newton system, which on a reduced network is 3 to 7 times faster than the
iterative solves of HiGHS.
"""

from dataclasses import replace
from threading import Event
from typing import Any

import numpy as np
from scipy import sparse

from energy_repset.kernels.arrays import FloatArray, IntArray
from energy_repset.kernels.progress import interruptibly
from energy_repset.networks.program import Program

_LEAST_ACCURACY = 1e-6  # it aims at 1e-8, but may stall just short of that
_MONEY = 0.01  # any from 0.001 to 0.1 takes about as many steps
_MOST_DOUBT = 1e-3  # of the cost; the error is about a tenth of the doubt
_FEW_ROWS = 200_000  # up to here the plain factorisation is quicker than a supernodal one


def interior_solution(program: Program, capacities: IntArray) -> FloatArray | None:
    """The optimal values of the columns, or None if Clarabel finds none that can be trusted.

    It needs values and shadow prices of like size. So power is counted in loads, and money in a
    small part of what such a capacity costs, whatever the prices of slack and shedding.
    """
    power, building = program.power, program.cost[capacities]
    cost = program.cost / (_MONEY * typical(building if building.any() else program.cost))
    scaled = replace(program, cost=cost, rows=program.rows / power, columns=program.columns / power)
    found, doubt = _solved(scaled, np.zeros_like(cost))
    is_solved = str(found.status) in ("Solved", "AlmostSolved")
    is_sure = doubt <= _MOST_DOUBT * (1 + np.abs(cost) @ np.abs(found.x))
    return power * np.array(found.x) if is_solved and is_sure else None


def nearest_solution(program: Program, point: FloatArray, weights: FloatArray) -> FloatArray | None:
    """The feasible x of least `weights @ (x - point)**2`, or the nearest found before a stall.

    Sizes should be near 1. It is None if no feasible x is found.
    """
    rows, columns = program.rows - program.matrix @ point, program.columns - point
    found, _ = _solved(
        replace(program, cost=np.zeros_like(point), rows=rows, columns=columns), weights
    )
    is_feasible = "Infeasible" not in str(found.status) and found.r_prim <= _LEAST_ACCURACY / 100
    return point + found.x if is_feasible else None


def typical(values: FloatArray) -> float:
    """The median size of those that are finite and not 0, by which units are taken out."""
    sizes = np.abs(values[np.isfinite(values) & (values != 0)])
    return float(np.median(sizes)) if len(sizes) else 1.0


def _solved(program: Program, curvature: FloatArray) -> tuple[Any, float]:
    """Clarabel's answer, with `curvature @ x**2 / 2` added to the cost, and the doubt of that cost.

    Clarabel measures its residuals against the largest values, so it may call a solution optimal
    that is not. The doubt is what each residual is worth at its own value or price.
    """
    import clarabel

    width = len(program.cost)
    bounded = sparse.vstack([program.matrix, sparse.eye_array(width)], format="csr")
    lower, upper = np.hstack([program.rows, program.columns])
    is_fixed = lower == upper
    has_lower, has_upper = np.isfinite([lower, upper]) & ~is_fixed
    matrix = sparse.vstack([bounded[is_fixed], bounded[has_upper], -bounded[has_lower]], "csc")
    limits = np.r_[upper[is_fixed], upper[has_upper], -lower[has_lower]]
    equalities = int(is_fixed.sum())
    cones = [clarabel.ZeroConeT(equalities), clarabel.NonnegativeConeT(len(limits) - equalities)]

    settings = clarabel.DefaultSettings()
    settings.verbose = settings.iterative_refinement_enable = False
    settings.direct_solve_method = "qdldl" if len(limits) <= _FEW_ROWS else "auto"
    settings.reduced_tol_gap_abs = settings.reduced_tol_gap_rel = _LEAST_ACCURACY
    settings.reduced_tol_feas = _LEAST_ACCURACY
    problem = sparse.diags_array(curvature, format="csc"), program.cost, matrix, limits
    solver, stop = clarabel.DefaultSolver(*problem, cones, settings), Event()
    solver.set_termination_callback(lambda _: stop.is_set())
    found = interruptibly(solver.solve, stop.set)
    values, prices = np.array(found.x), np.array(found.z)
    with np.errstate(all="ignore"):  # a failed solve has any values
        doubt = np.abs(matrix @ values + found.s - limits) @ np.abs(prices)
        doubt += np.abs(curvature * values + program.cost + prices @ matrix) @ np.abs(values)
    return found, float(doubt)
