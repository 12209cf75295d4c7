"""A program cut into stretches of time, so that a run gives a plane below the cost of each.

Stretches are tied only by the capacities, by what storage and ramps carry across their ends, and
by rows such as an emission cap. With those in a small master program, the planes of different
runs combine stretch by stretch, and a proof needs far fewer runs than there are capacities. This
is Benders' decomposition with budgets, after Jacobson et al. (2024), "A computationally efficient
Benders decomposition for energy systems planning problems with detailed operations and
time-coupling constraints". Unlike there, a run solves all stretches together, so its cost is true.
"""

import numpy as np
from scipy import sparse

from energy_repset.kernels.arrays import FloatArray, IntArray
from energy_repset.networks.operation import Run
from energy_repset.networks.program import Program

STRETCHES = 120  # more save few runs, and make the master slow


class Stretches:
    """The master of a program: what is left once each stretch's own columns are summed up.

    Args:
        program: The whole program.
        capacities: Its columns that a plan gives.
        steps: The step of each of its rows, or -1 for a row that belongs to none.

    Attributes:
        master: Its columns are the capacities, the other columns that stretches share, each
            stretch's part of each row without a step, and last each stretch's own cost.
        costs: The master's columns that are a stretch's cost.
    """

    def __init__(self, program: Program, capacities: IntArray, steps: IntArray) -> None:
        self._program = program
        # The cost is treated as one more row without a step.
        matrix = sparse.vstack([program.matrix, sparse.csr_array([program.cost])], format="csr")
        of_row = np.append(np.where(steps < 0, -1, steps * STRETCHES // (steps.max() + 1)), -1)
        touched = sparse.csc_array(_members(of_row, STRETCHES) @ abs(matrix))
        own = np.setdiff1d(np.flatnonzero(np.diff(touched.indptr) == 1), capacities)
        of_column = np.full(len(program.cost), -1)
        of_column[own] = touched.indices[touched.indptr[own]]
        shared = np.r_[capacities, np.setdiff1d(np.flatnonzero(of_column < 0), capacities)]
        of_row[np.diff(matrix[:, own].indptr) == 0] = -1  # the master keeps these rows as they are
        kept = np.flatnonzero(of_row < 0)

        terms = matrix[kept][:, own].tocoo()
        pairs = np.column_stack([terms.row, of_column[own][terms.col]])
        pairs, part = np.unique(pairs, axis=0, return_inverse=True)
        parts = (terms.data, (part.ravel(), own[terms.col])), (len(pairs), len(of_column))
        picked = sparse.eye_array(len(of_column), format="csr")[shared]
        self._summary = sparse.vstack([picked, sparse.csr_array(*parts)], format="csr")
        sums = sparse.hstack([matrix[kept][:, shared], _members(pairs[:, 0], len(kept))], "csr")
        self.master = Program(
            sums[:-1],
            sums[[-1]].toarray()[0],
            program.rows[:, kept[:-1]],
            _range(self._summary, program.box()),
            np.zeros(sums.shape[1], dtype=bool),
        )
        self._rows, self._columns = _members(of_row[:-1], STRETCHES), _members(of_column, STRETCHES)
        self._shared, self._parts = program.matrix[:, shared], _members(pairs[:, 1], STRETCHES)
        self._row_of_part = kept[pairs[:, 0]]
        self.costs = len(shared) + np.flatnonzero(self._row_of_part == kept[-1])

    def summed(self, run: Run) -> FloatArray:
        """A run in the master's columns."""
        return np.asarray(self._summary @ run.values[: len(self._program.cost)])

    def planes(self, run: Run) -> tuple[sparse.csr_array, FloatArray]:
        """A row for each stretch, and the least that it can be at any solution of the program.

        It is the stretch's cost, less what it earns at the run's shadow prices.
        """
        program, duals = self._program, run.duals
        values = run.values[: len(program.cost)]
        reached = np.clip(program.matrix @ values, *program.rows)
        reduced = program.cost - duals @ program.matrix
        prices = np.append(-duals, 1)[self._row_of_part]
        slopes = [(self._rows * duals) @ self._shared, self._parts * prices]
        least = self._rows @ (duals * reached) + self._columns @ (reduced * values)
        return sparse.hstack(slopes, format="csr"), least


def _members(groups: IntArray, count: int) -> sparse.csr_array:
    """Groups x items, with a 1 for each item's group. Those of group -1 have none."""
    items = np.flatnonzero(groups >= 0)
    return sparse.csr_array((np.ones(len(items)), (groups[items], items)), (count, len(groups)))


def _range(matrix: sparse.csr_array, box: FloatArray) -> FloatArray:
    """The least and the most of `matrix @ x` within a box."""
    terms = np.sort(matrix.data * box[:, matrix.indices], axis=0)
    return np.add.reduceat(terms, matrix.indptr[:-1], axis=1)
