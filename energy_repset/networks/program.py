"""A linopy model as arrays, with priced slack."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from scipy import sparse

from energy_repset.core.errors import ConfigError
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

    @property
    def power(self) -> float:
        """About the size of a load, by which units are taken out."""
        lower, upper = self.rows
        loads = np.abs(lower[(lower == upper) & (lower != 0)])
        return float(loads.mean()) if len(loads) else 1.0

    def relaxed(self) -> Self:
        """The same without whole numbers."""
        return replace(self, is_integer=np.zeros_like(self.is_integer))

    def part(self, rows: IntArray, columns: IntArray) -> Self:
        """Only these rows and columns."""
        bounds = self.rows[:, rows], self.columns[:, columns]
        matrix = self.matrix[rows][:, columns]
        return type(self)(matrix, self.cost[columns], *bounds, self.is_integer[columns])

    def in_highs(self, **options: Any) -> highs.Highs:
        """A solver that holds it."""
        import highspy

        bounds, whole = (tuple(self.rows), tuple(self.columns)), np.flatnonzero(self.is_integer)
        solver = highs.program(self.matrix, self.cost, *bounds, **options)
        kinds = np.full(len(whole), highspy.HighsVarType.kInteger)
        solver.changeColsIntegrality(len(whole), whole, kinds)
        return solver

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
