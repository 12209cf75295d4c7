"""Linear expressions as plain arrays, which become linopy's only when they are added to a model.

linopy aligns labels in every operation, which costs more than all else on a model this small.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import linopy
import numpy as np
import pandas as pd
import xarray as xr
from numpy.typing import ArrayLike
from scipy import sparse

from energy_repset.kernels.arrays import BoolArray, FloatArray, IntArray
from energy_repset.networks.tables import ALL

ABSENT = -1  # linopy's label for no variable


def by_name(array: xr.DataArray, names: pd.Index, absent: float, rows: slice = ALL) -> Any:
    """(rows, names) An array of linopy's, where `names` may be pairs of scenario and name."""
    levels = [level for level in names.names if level in array.dims]
    values = array.transpose(..., *levels).values
    values = values[rows] if array.ndim > len(levels) else values[None]
    found = [array.indexes[level].get_indexer(names.get_level_values(level)) for level in levels]
    return np.where(np.min(found, axis=0) < 0, absent, values[:, *found])


def on_axes(values: ArrayLike, axes: Sequence[pd.Index]) -> xr.DataArray:
    """The reverse of `by_name`. The values are broadcast to the table."""
    table, flat = np.broadcast_to(values, [len(axis) for axis in axes]), _unstacked(axes)
    return xr.DataArray(table.reshape([len(axis) for axis in flat]).copy(), flat)


def _unstacked(axes: Sequence[pd.Index]) -> list[pd.Index]:
    return [axis.unique(level) for axis in axes for level in range(axis.nlevels)]


@dataclass(frozen=True, eq=False)
class Terms:
    """A table of linear expressions, with a column for each component.

    Attributes:
        labels: (rows, columns, terms) linopy's labels of the variables.
        factors: Their coefficients.
        constant: (rows, columns)
    """

    labels: IntArray
    factors: FloatArray
    constant: FloatArray

    @classmethod
    def of(cls, labels: IntArray) -> Terms:
        """A table of single variables."""
        return cls(labels[..., None], (labels != ABSENT)[..., None] * 1.0, np.zeros(labels.shape))

    @classmethod
    def read(cls, model: linopy.Model, variable: str, names: pd.Index, rows: slice = ALL) -> Terms:
        """A variable of PyPSA's, by snapshot or in one row. It is 0 for names that lack it."""
        if variable not in model.variables:
            return cls.of(np.full((1, len(names)), ABSENT))
        return cls.of(by_name(model.variables[variable].labels, names, ABSENT, rows))

    @property
    def exists(self) -> BoolArray:
        """(rows, columns) Whether a table of single variables has one there."""
        return np.asarray(self.labels[..., 0] != ABSENT)

    def __getitem__(self, rows: Any) -> Terms:
        return Terms(self.labels[rows], self.factors[rows], self.constant[rows])

    def __mul__(self, factor: ArrayLike) -> Terms:
        factor = np.asarray(factor, dtype=float)
        factors = self.factors * factor[..., None]
        return Terms(np.broadcast_to(self.labels, factors.shape), factors, self.constant * factor)

    def __add__(self, other: Terms | ArrayLike) -> Terms:
        if not isinstance(other, Terms):
            constant = self.constant + np.asarray(other)
            return replace(self * np.ones(constant.shape), constant=constant)
        constant = self.constant + other.constant
        parts = [part * np.ones(constant.shape) for part in (self, other)]
        labels = np.concatenate([part.labels for part in parts], axis=-1)
        return Terms(labels, np.concatenate([part.factors for part in parts], axis=-1), constant)

    def __sub__(self, other: Terms | ArrayLike) -> Terms:
        return self + (other * -1 if isinstance(other, Terms) else -np.asarray(other))

    def mixed(self, matrix: sparse.csr_array) -> Terms:
        """The product `matrix @ self`."""
        widths = np.diff(matrix.indptr)
        filled = np.arange(widths.max()) < widths[:, None]
        rows, shares = np.zeros(filled.shape, dtype=np.intp), np.zeros(filled.shape)
        rows[filled], shares[filled] = matrix.indices, matrix.data
        shape = len(rows), self.labels.shape[1], -1
        labels = self.labels[rows].swapaxes(1, 2).reshape(shape)
        factors = (self.factors[rows] * shares[..., None, None]).swapaxes(1, 2).reshape(shape)
        return Terms(labels, factors, matrix @ self.constant)

    def total(self, by_row: bool = False) -> Terms:
        """The sum of the whole table, or of each row."""
        rows = len(self.constant) if by_row else 1
        labels, factors = self.labels.reshape(rows, 1, -1), self.factors.reshape(rows, 1, -1)
        return Terms(labels, factors, self.constant.reshape(rows, -1).sum(axis=1, keepdims=True))

    def rates_in(self, rule: Any) -> FloatArray:
        """(rule's rows, rows, columns) The coefficients of single variables in a linopy object."""
        labels, factors = (x.transpose(..., "_term") for x in xr.broadcast(rule.vars, rule.coeffs))
        labels, factors = (x.values.reshape(-1, x.shape[-1]) for x in (labels, factors))
        own = np.flatnonzero(self.exists)
        found = pd.Index(self.labels.ravel()[own]).get_indexer(labels.ravel()).reshape(labels.shape)
        rates, hit = np.zeros((len(labels), self.constant.size)), found >= 0
        np.add.at(rates, (hit.nonzero()[0], own[found[hit]]), factors[hit])
        return rates.reshape(-1, *self.constant.shape)

    def expression(self, model: linopy.Model, axes: Sequence[pd.Index]) -> linopy.LinearExpression:
        """The table in linopy, on named axes for its rows and columns, or on none if a total."""
        return linopy.LinearExpression(self._dataset(axes, const=self.constant), model)

    def constrain(
        self,
        model: linopy.Model,
        name: str,
        sign: str,
        axes: Sequence[pd.Index],
        where: ArrayLike = True,
    ) -> None:
        """Add the constraints `self sign 0`, but for those whose constant is not finite."""
        mask = np.isfinite(self.constant) & np.asarray(where)
        if mask.any():
            sides = {"rhs": np.where(mask, -self.constant, 0), "sign": np.full(mask.shape, sign)}
            rows = linopy.Constraint(self._dataset(axes, **sides), model, skip_broadcast=True)
            model.add_constraints(rows, name=name, mask=None if mask.all() else on_axes(mask, axes))

    def _dataset(self, axes: Sequence[pd.Index], **tables: Any) -> xr.Dataset:
        used = self.factors != 0
        order = np.argsort(~used, axis=-1, kind="stable")[..., : max(used.sum(axis=-1).max(), 1)]
        axes = _unstacked(axes)
        dims, shape = [axis.name for axis in axes], [len(axis) for axis in axes]
        data = {name: (dims, table.reshape(shape)) for name, table in tables.items()}
        for name, part in ("coeffs", self.factors), ("vars", np.where(used, self.labels, ABSENT)):
            data[name] = [*dims, "_term"], np.take_along_axis(part, order, -1).reshape(*shape, -1)
        return xr.Dataset(data, dict(zip(dims, axes, strict=True)))
