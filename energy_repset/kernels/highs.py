"""Linear programs in HiGHS, run so that Ctrl-C and other threads get through."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import sparse

from energy_repset.kernels.arrays import FloatArray
from energy_repset.kernels.progress import interruptibly

Highs = Any  # highspy.Highs, which is imported on first use
Bounds = tuple[FloatArray, FloatArray]


def program(matrix: Any, cost: FloatArray, rows: Bounds, columns: Bounds, **options: Any) -> Highs:
    """A quiet solver that holds `min cost @ x`, with bounds on `matrix @ x` and on `x`."""
    import highspy

    matrix, model, solver = sparse.csc_array(matrix), highspy.HighsLp(), highspy.Highs()
    model.num_row_, model.num_col_ = matrix.shape
    model.a_matrix_.start_, model.a_matrix_.index_ = matrix.indptr, matrix.indices
    model.a_matrix_.value_, model.col_cost_ = matrix.data, cost
    model.row_lower_, model.row_upper_ = np.asarray(rows, dtype=float)
    model.col_lower_, model.col_upper_ = np.asarray(columns, dtype=float)
    for name, value in {"output_flag": False, **options}.items():
        solver.setOptionValue(name, value)
    solver.passModel(model)
    solver.HandleUserInterrupt = True
    return solver


def run(solver: Highs) -> None:
    """Solve in a thread of our own: highspy's own admits one solver for the whole process."""
    interruptibly(solver.run, solver.cancelSolve)


def apart[T](job: Callable[[], T]) -> T:
    """Do a job that calls HiGHS in a thread of our own, and to its end.

    The first run in a thread fixes the option `threads` there. In the user's thread, their own
    solves with another number would then fail.
    """
    return interruptibly(job, lambda: None)
