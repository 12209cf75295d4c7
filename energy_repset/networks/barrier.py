"""Programs by Clarabel's interior point method, for plans that need no vertex.

It factorises each Newton system, which on a reduced network is 3 to 7 times faster than the
iterative solves of HiGHS.
"""

from dataclasses import replace
from threading import Event
from typing import Any

import numpy as np
from scipy import sparse

from energy_repset.kernels.arrays import FloatArray
from energy_repset.kernels.progress import interruptibly
from energy_repset.networks.program import Program

_LEAST_ACCURACY = 1e-6  # it aims at 1e-8, but may stall just short of that
_FEW_ROWS = 200_000  # up to here the plain factorisation is quicker than a supernodal one


def interior_solution(program: Program) -> FloatArray | None:
    """The optimal values of the columns, or None if Clarabel finds none."""
    lower, upper = np.hstack([program.rows, program.columns])
    power, cost = typical(np.r_[upper, lower[lower < upper]]), program.cost
    scaled = replace(program, rows=program.rows / power, columns=program.columns / power)
    found = _solved(replace(scaled, cost=cost / typical(cost)), np.zeros_like(cost))
    is_solved = str(found.status) in ("Solved", "AlmostSolved")
    return power * np.array(found.x) if is_solved else None


def nearest_solution(program: Program, point: FloatArray, weights: FloatArray) -> FloatArray | None:
    """The feasible x of least `weights @ (x - point)**2`, or the nearest found before a stall.

    Sizes should be near 1. It is None if no feasible x is found.
    """
    rows, columns = program.rows - program.matrix @ point, program.columns - point
    found = _solved(
        replace(program, cost=np.zeros_like(point), rows=rows, columns=columns), weights
    )
    is_feasible = "Infeasible" not in str(found.status) and found.r_prim <= _LEAST_ACCURACY / 100
    return point + found.x if is_feasible else None


def typical(values: FloatArray) -> float:
    """The median size of those that are finite and not 0, by which units are taken out."""
    sizes = np.abs(values[np.isfinite(values) & (values != 0)])
    return float(np.median(sizes)) if len(sizes) else 1.0


def _solved(program: Program, curvature: FloatArray) -> Any:
    """Clarabel's answer, with `curvature @ x**2 / 2` added to the cost."""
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
    return interruptibly(solver.solve, stop.set)
