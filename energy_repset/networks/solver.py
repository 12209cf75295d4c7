"""Solving one program again and again: by HiGHS from a good start, or through linopy."""

import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self

import numpy as np

from energy_repset.core.errors import SolverError
from energy_repset.kernels import highs
from energy_repset.kernels.arrays import FloatArray, IntArray
from energy_repset.networks.program import Program

PIECE = 240  # steps; shorter pieces solve sooner, but leave more to mend where they meet
_FEW_PIVOTS = 500


class Solution(NamedTuple):
    """The optimal values of the columns, and the shadow prices of the rows."""

    values: FloatArray
    duals: FloatArray


@dataclass
class Solver:
    """Solves programs that differ only in their bounds, each from the last if it can.

    Attributes:
        name: As PyPSA's `solver_name`. Only HiGHS is warm-started.
        options: As its `solver_options`.
    """

    name: str = "highs"
    options: Mapping[str, Any] = field(default_factory=dict)
    _highs: Any = None
    _last: Program | None = None

    def solve(
        self, program: Program, seconds: float = np.inf, steps: IntArray | None = None
    ) -> Solution | None:
        """The solution, or None if there is none. It raises `TimeoutError` after `seconds`.

        Knowing the step of each row, or -1 for a row without one, makes a first solve quicker.
        """
        if self.name != "highs":
            return _through_linopy(program, self.name, self.options)
        from highspy import HighsModelStatus as Status

        deadline = time.monotonic() + seconds
        for pivots in self._starts(program, steps, deadline):
            self._highs.setOptionValue("simplex_iteration_limit", pivots)
            if (ended := _run(self._highs, deadline)) == Status.kOptimal:
                found = self._highs.getSolution()
                return Solution(np.array(found.col_value), np.array(found.row_dual))
        if ended in (Status.kInfeasible, Status.kUnboundedOrInfeasible):
            return None
        raise SolverError(f"HiGHS ended as {ended.name[1:]}. Check that the network solves.")

    def __reduce__(self) -> tuple[type[Self], tuple[str, Mapping[str, Any]]]:
        """A copy starts cold, since the state of HiGHS cannot leave its process."""
        return type(self), (self.name, self.options)

    def _starts(self, program: Program, steps: IntArray | None, deadline: float) -> Iterator[int]:
        """Set up each start in turn, from the quickest to the surest, and give its most pivots.

        From nothing, it takes about one for each row. A start from a basis skips presolve, so one
        that goes astray would be far slower than that.
        """
        import highspy

        few = max(program.matrix.shape[0] // 2, _FEW_PIVOTS)
        last, self._last = self._last, program
        if last and last.matrix is program.matrix:
            width = len(program.cost)
            self._highs.changeColsBounds(width, np.arange(width), *program.columns)
            for row in np.flatnonzero((program.rows != last.rows).any(axis=0)):
                self._highs.changeRowBounds(row, *program.rows[:, row])
            yield few
        else:
            self._highs = program.in_highs(**self.options)
        is_open = not (self.options or program.is_integer.any())
        if is_open and steps is not None and (basis := _pieced_basis(program, steps, deadline)):
            self._highs.setBasis(basis)
            yield few
        self._highs.clearSolver()
        yield highspy.kHighsIInf


def _run(solver: highs.Highs, deadline: float) -> Any:
    """Solve, and say how it ended."""
    import highspy

    solver.setOptionValue("time_limit", solver.getRunTime() + max(deadline - time.monotonic(), 0))
    highs.run(solver)
    if solver.getModelStatus() == highspy.HighsModelStatus.kTimeLimit:
        raise TimeoutError
    return solver.getModelStatus()


def _pieced_basis(program: Program, steps: IntArray, deadline: float) -> Any:
    """The optimal basis without the rows that tie pieces of time together, or None.

    Each piece is solved alone, where a pivot costs a fraction of one in the whole. The dual
    simplex method is then left only to mend those rows.
    """
    import highspy

    matrix, of_row = program.matrix, steps // PIECE
    if (count := of_row.max(initial=0) + 1) == 1:
        return None
    # A column goes with the last piece that reads it, and a row stays only if all its columns do.
    rows, columns = matrix.nonzero()
    of_column = np.zeros(len(program.cost), dtype=np.intp)
    np.maximum.at(of_column, columns, of_row[rows])
    of_row[rows[of_row[rows] != of_column[columns]]] = -1
    row_status = np.full(len(of_row), highspy.HighsBasisStatus.kBasic, dtype=object)
    column_status = np.empty(len(of_column), dtype=object)
    for piece in range(count):
        rows, columns = np.flatnonzero(of_row == piece), np.flatnonzero(of_column == piece)
        solver = program.part(rows, columns).in_highs(presolve="off", threads=1)
        if _run(solver, deadline) != highspy.HighsModelStatus.kOptimal:
            return None
        basis = solver.getBasis()
        row_status[rows], column_status[columns] = basis.row_status, basis.col_status
    basis.row_status, basis.col_status = row_status.tolist(), column_status.tolist()
    return basis


def _through_linopy(program: Program, name: str, options: Mapping[str, Any]) -> Solution | None:
    import linopy
    import xarray as xr

    model, matrix, (lower, upper) = linopy.Model(), program.matrix, program.rows
    labels, columns = np.empty(len(program.cost), dtype=int), {}
    for is_integer in np.unique(program.is_integer):
        own = np.flatnonzero(program.is_integer == is_integer)
        bounds = (xr.DataArray(side[own], {"column": own}) for side in program.columns)
        columns[is_integer] = model.add_variables(*bounds, integer=bool(is_integer))
        labels[own] = columns[is_integer].labels

    def sums(factors: FloatArray, positions: IntArray, dims: tuple[str, ...]) -> Any:
        terms = xr.Dataset({"coeffs": (dims, factors), "vars": (dims, labels[positions])})
        return linopy.LinearExpression(terms, model)

    model.add_objective(sums(program.cost, np.arange(len(labels)), ("_term",)))
    # linopy pads rows to one width, so those of each width and sign are a block.
    kinds = [lower == upper, np.isfinite(lower), np.isfinite(upper)]
    widths, signs, blocks = np.diff(matrix.indptr), np.select(kinds, ["=", ">=", "<="], ""), []
    for width, sign in sorted({*zip(widths.tolist(), signs.tolist(), strict=True)}):
        rows = np.flatnonzero((widths == width) & (signs == sign))
        if width and sign:
            entries = matrix.indptr[rows, None] + np.arange(width)
            side = xr.DataArray((upper if sign == "<=" else lower)[rows], dims="row")
            terms = sums(matrix.data[entries], matrix.indices[entries], ("row", "_term"))
            blocks.append((rows, model.add_constraints(terms, sign, side)))
    _, condition = model.solve(name, progress=False, **options)
    if condition.startswith("infeasible"):
        return None
    if condition != "optimal":
        raise SolverError(
            f"{name} ended as {condition}. Check its options, and that the network solves."
        )
    values, duals = np.empty(len(labels)), np.zeros(len(lower))
    for variable in columns.values():
        values[variable.coords["column"].values] = variable.solution.values
    for rows, block in blocks if not program.is_integer.any() else ():
        duals[rows] = block.dual.values
    return Solution(values, duals)
