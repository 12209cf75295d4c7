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

from energy_repset.core.errors import SolverError
from energy_repset.kernels.arrays import FloatArray, IntArray
from energy_repset.networks.operation import Run
from energy_repset.networks.program import Program

STRETCHES = 120  # more save few runs, and make the master slow
_MOST_DOUBT = 1e-4  # of a run's cost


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
        power: About the size of a load, by which units are taken out.
    """

    def __init__(self, program: Program, capacities: IntArray, steps: IntArray) -> None:
        # The cost is treated as one more row without a step.
        matrix = sparse.vstack([program.matrix, sparse.csr_array([program.cost])], format="csr")
        of_row, of_column = _owners(matrix, capacities, np.append(steps, -1))
        kept, own = np.flatnonzero(of_row < 0), np.flatnonzero(of_column >= 0)
        shared = np.r_[capacities, np.setdiff1d(np.flatnonzero(of_column < 0), capacities)]

        # In a row that the master keeps, the terms of each stretch become one column: its part.
        terms = matrix[kept][:, own].tocoo()
        keys = terms.row * np.intp(STRETCHES) + of_column[own][terms.col]
        keys, part = np.unique(keys, return_inverse=True)
        row, stretch = np.divmod(keys, STRETCHES)
        parts = sparse.csr_array((terms.data, (part, own[terms.col])), (len(keys), len(of_column)))
        picked = sparse.eye_array(len(of_column), format="csr")[shared]
        self._summary = sparse.vstack([picked, parts], format="csr")
        sums = sparse.hstack([matrix[kept][:, shared], members(row, len(kept))], format="csr")
        cost, bounds = sums[[-1]].toarray()[0], _range(self._summary, program.box())
        is_integer = np.zeros(len(cost), dtype=bool)
        self.master = Program(sums[:-1], cost, program.rows[:, kept[:-1]], bounds, is_integer)
        self.costs = len(shared) + np.flatnonzero(row == len(kept) - 1)

        self.power = program.power
        self._program, self._ties, self._row_of_part = program, program.matrix[:, shared], kept[row]
        self._over_rows, self._over_columns, self._over_parts = (
            members(owners, STRETCHES) for owners in (of_row[:-1], of_column, stretch)
        )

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
        doubt = self._over_rows @ self._untapped(duals, reached, program.rows)
        doubt += self._over_columns @ self._untapped(reduced, values, program.columns)
        if doubt.sum() > _MOST_DOUBT * (np.abs(program.cost) @ np.abs(values) + self.power):
            raise SolverError(
                "The solver's shadow prices do not fit its solution, so they prove nothing. "
                "Tighten its tolerances, turn its crossover on, or use HiGHS."
            )
        prices = np.append(-duals, 1)[self._row_of_part]
        slopes = [(self._over_rows * duals) @ self._ties, self._over_parts * prices]
        least = self._over_rows @ (duals * reached) + self._over_columns @ (reduced * values)
        return sparse.hstack(slopes, format="csr"), least

    def _untapped(self, prices: FloatArray, values: FloatArray, bounds: FloatArray) -> FloatArray:
        """What prices say that a modest move of each value would save. At an optimum, nothing."""
        room = np.abs(values - np.where(prices > 0, *bounds))
        return np.asarray(np.abs(prices) * np.minimum(room, np.abs(values) + self.power))


def _owners(
    matrix: sparse.csr_array, capacities: IntArray, steps: IntArray
) -> tuple[IntArray, IntArray]:
    """The stretch of each row and of each column, or -1 for those that are left to the master."""
    of_row = np.where(steps < 0, -1, steps * STRETCHES // (steps.max() + 1))
    touched = sparse.csc_array(members(of_row, STRETCHES) @ abs(matrix))
    own = np.setdiff1d(np.flatnonzero(np.diff(touched.indptr) == 1), capacities)
    of_column = np.full(matrix.shape[1], -1)
    of_column[own] = touched.indices[touched.indptr[own]]
    return np.where(np.diff(matrix[:, own].indptr) > 0, of_row, -1), of_column


def members(groups: IntArray, count: int) -> sparse.csr_array:
    """Groups x items, with a 1 for each item's group. Those of group -1 have none."""
    items = np.flatnonzero(groups >= 0)
    return sparse.csr_array((np.ones(len(items)), (groups[items], items)), (count, len(groups)))


def _range(matrix: sparse.csr_array, box: FloatArray) -> FloatArray:
    """The least and the most of `matrix @ x` within a box."""
    terms = np.sort(matrix.data * box[:, matrix.indices], axis=0)
    return np.asarray(np.add.reduceat(terms, matrix.indptr[:-1], axis=1))
