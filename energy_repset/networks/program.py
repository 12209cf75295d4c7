"""A linopy model as arrays, with priced slack, and the solvers that it can be given to."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Self

import numpy as np
from scipy import sparse

from energy_repset.core.errors import ConfigError, SolverError
from energy_repset.kernels import highs
from energy_repset.kernels.arrays import BoolArray, FloatArray, IntArray

Model = Any  # linopy.Model


@dataclass(frozen=True, eq=False)
class Program:
    """`min cost @ x`, with `rows` bounding `matrix @ x` and `columns` bounding `x`.

    Each pair of bounds is an array of two rows, the lower first.
    """

    matrix: sparse.csr_array
    cost: FloatArray
    rows: FloatArray
    columns: FloatArray
    is_integer: BoolArray

    @classmethod
    def of(cls, model: Model) -> Self:
        """The arrays of a linear model."""
        found = model.matrices
        is_scaled = model.objective.scaling != 1 or (found.var_scaling != 1).any()
        is_special = len(model.variables.sos) or len(found.indicator_binvar) or "S" in found.vtypes
        if model.is_quadratic or is_scaled or is_special or model.sense != "min":
            raise ConfigError(
                "Plans are tried on linear models that minimise cost, and this one is quadratic, "
                "scaled, or has special ordered sets or indicators. Make it linear, or select "
                "with runs=0."
            )
        rows = [
            np.where(found.sense == sign, way * np.inf, found.b)
            for sign, way in (("<", -1), (">", 1))
        ]
        matrix = sparse.csr_array(found.A)
        matrix.sum_duplicates()
        matrix.eliminate_zeros()
        return cls(
            matrix, found.c, np.array(rows), np.array([found.lb, found.ub]), found.vtypes != "C"
        )

    def relaxed(self) -> Self:
        """The same without whole numbers."""
        return replace(self, is_integer=np.zeros_like(self.is_integer))

    def box(self) -> FloatArray:
        """The bounds of each column, with those of the rows that hold it alone."""
        lower, upper = self.columns.copy()
        single = np.flatnonzero(np.diff(self.matrix.indptr) == 1)
        entries = self.matrix.indptr[single]
        low, high = np.sort(self.rows[:, single] / self.matrix.data[entries], axis=0)
        np.maximum.at(lower, self.matrix.indices[entries], low)
        np.minimum.at(upper, self.matrix.indices[entries], high)
        return np.array([lower, upper])

    def with_rows(self, matrix: Any, rows: FloatArray) -> Self:
        """The same with further rows, and their bounds."""
        matrix = sparse.vstack([self.matrix, sparse.csr_array(matrix)], format="csr")
        return replace(self, matrix=matrix, rows=np.hstack([self.rows, rows]))

    def with_slack(self, prices: FloatArray) -> Self:
        """The same, but a row with a finite price may be missed at that price for each unit."""
        short, over = (
            np.flatnonzero(np.isfinite(prices) & np.isfinite(side)) for side in self.rows
        )
        rows, signs = np.r_[short, over], np.repeat([1.0, -1.0], [len(short), len(over)])
        slack = sparse.csr_array((signs, (rows, np.arange(len(rows)))), (len(prices), len(rows)))
        return replace(
            self,
            matrix=sparse.hstack([self.matrix, slack], format="csr"),
            cost=np.append(self.cost, prices[rows]),
            columns=np.hstack([self.columns, np.tile([[0], [np.inf]], len(rows))]),
            is_integer=np.pad(self.is_integer, (0, len(rows))),
        )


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
    _matrix: Any = None
    _rows: Any = None
    _cold_steps: int = 0

    def solve(self, program: Program, seconds: float = np.inf) -> Solution | None:
        """The solution, or None if there is none. It raises `TimeoutError` after `seconds`."""
        if self.name != "highs":
            return _through_linopy(program, self.name, self.options)
        import highspy

        status = highspy.HighsModelStatus
        is_warm = program.matrix is self._matrix and self._cold_steps > 0
        solver = self._updated(program) if is_warm else self._loaded(program)
        # A warm start skips presolve, so one that goes astray is far slower than a cold one.
        for limit in [self._cold_steps // 2] * is_warm + [highspy.kHighsIInf]:
            solver.setOptionValue("simplex_iteration_limit", limit)
            solver.setOptionValue("time_limit", solver.getRunTime() + max(seconds, 0.0))
            highs.run(solver)
            if solver.getModelStatus() in (status.kOptimal, status.kTimeLimit):
                break
            ended = solver.getModelStatus()
            solver.clearSolver()
        else:
            if ended in (status.kInfeasible, status.kUnboundedOrInfeasible):
                return None
            raise SolverError(f"HiGHS ended as {ended.name[1:]}. Check that the network solves.")
        if solver.getModelStatus() == status.kTimeLimit:
            raise TimeoutError
        if not is_warm:
            self._cold_steps = max(solver.getInfo().simplex_iteration_count, 1000)
        found = solver.getSolution()
        return Solution(np.array(found.col_value), np.array(found.row_dual))

    def __reduce__(self) -> tuple[type[Self], tuple[str, Mapping[str, Any]]]:
        """A copy starts cold, since the state of HiGHS cannot leave its process."""
        return type(self), (self.name, self.options)

    def _loaded(self, program: Program) -> Any:
        import highspy

        bounds = (tuple(program.rows), tuple(program.columns))
        solver = highs.program(program.matrix, program.cost, *bounds, **self.options)
        whole = np.flatnonzero(program.is_integer)
        solver.changeColsIntegrality(
            len(whole), whole, np.full(len(whole), highspy.HighsVarType.kInteger)
        )
        self._highs, self._cold_steps = solver, 0
        self._matrix, self._rows = program.matrix, program.rows
        return solver

    def _updated(self, program: Program) -> Any:
        width = len(program.cost)
        self._highs.changeColsBounds(width, np.arange(width), *program.columns)
        for row in np.flatnonzero((program.rows != self._rows).any(axis=0)):
            self._highs.changeRowBounds(row, *program.rows[:, row])
        self._rows = program.rows
        return self._highs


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
