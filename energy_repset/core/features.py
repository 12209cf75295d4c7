"""What a feature engineer hands to a search."""

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import Any

import numpy as np

from energy_repset.core.context import ProblemContext
from energy_repset.core.roles import Roles
from energy_repset.kernels.arrays import FloatArray

SHARED = "shared by slices"
"""A key of `fitted` that marks features of several slices together, which no new item has."""


@dataclass(frozen=True, eq=False)
class Probes:
    """Plans, each with a level of firm supply, and the energy that they leave above it.

    All are in multiples of mean demand, with one entry per probe on axis 0.

    Attributes:
        net: The factors that turn demand and then supply, each sorted by name, into net load.
        energy: The battery's size, in hours.
        power: Its power.
        level: The level of firm supply.
        weight: How much an error counts.
        unmet: The mean that is left, if the battery cycles within each period.
        margin: Added to that, to err on the safe side.
        carry: Added too: what the battery gains between periods.
    """

    net: FloatArray
    energy: FloatArray
    power: FloatArray
    level: FloatArray
    weight: FloatArray
    unmet: FloatArray
    margin: FloatArray
    carry: FloatArray


@dataclass(frozen=True, eq=False)
class Target:
    """What weighted representatives should reproduce, beyond the mean of each feature.

    Attributes:
        margin: (features,) Added to the mean, to err on the safe side. It fades as k grows.
        carry: (features,) Added too as k grows: what batteries gain between periods.
        ridge: The penalty on uneven weights, in squared units of the features.
        exposure: Items x risks, in those units. Of each risk, the least among the chosen items
            counts, whatever their weights.
        followed: Items x series, whose running sums the assignment should keep.
        probes: What scaled values should reproduce. With them, a search checks its own work.
        caution: The share of demand behind the margins, for further probes.
        extremes: Items to keep as far as k allows, the most wanted first.
    """

    margin: FloatArray
    carry: FloatArray
    ridge: float
    exposure: FloatArray
    followed: FloatArray
    probes: Probes | None = None
    caution: float = 0.0
    extremes: tuple[int, ...] = ()


@dataclass(frozen=True, eq=False)
class Features:
    """One row of numbers for each item.

    Attributes:
        values: Items x features.
        names: A name for each feature; by default a frame's columns, or else numbers.
        fitted: What the engineer learnt (arrays, numbers, text, and mappings and lists of them),
            to describe new items in the same way. No other pillar reads it.
        importance: (columns,) How much each column of the input counts, from 0 to 1.
        emphasis: (features,) The importance behind each feature, which standardising keeps.
        roles: The columns that were taken for demand and supply.
        target: What a planning search should aim at.
        notes: What was assumed, for the summary.
    """

    values: FloatArray
    names: Sequence[str] = ()
    fitted: Mapping[str, Any] = field(default_factory=dict)
    _: KW_ONLY
    importance: FloatArray | None = None
    emphasis: FloatArray | None = None
    roles: Roles | None = None
    target: Target | None = None
    notes: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        values = np.ascontiguousarray(self.values, dtype=float).view()
        values.flags.writeable = False
        given = self.names if len(self.names) else getattr(self.values, "columns", ())
        names = map(str, given) if len(given) else (f"x{i}" for i in range(values.shape[-1]))
        object.__setattr__(self, "values", values)
        object.__setattr__(self, "names", tuple(names))

    def importance_of(self, context: ProblemContext, columns: Sequence[str] = ()) -> FloatArray:
        """(columns,) 1 for the columns named, or else the `importance`; 0 for constant ones."""
        importance: Any = 1.0 if self.importance is None else self.importance
        if columns:
            importance = np.isin(np.arange(len(context.columns)), context.find_columns(columns))
        return np.asarray(np.where(context.spread > 0, importance, 0.0))

    def __repr__(self) -> str:
        return f"Features({len(self.values):,} items x {len(self.names):,} features)"
