"""How much each column counts: its scale, its importance, and its share of a group."""

from collections.abc import Callable, Mapping
from dataclasses import KW_ONLY, field
from typing import Annotated, Any, Literal

import numpy as np

from energy_repset.core.config import BY_COLUMN, NonNegative, Patterns, component
from energy_repset.core.context import ProblemContext
from energy_repset.core.errors import ConfigError
from energy_repset.core.vocabulary import column_kind
from energy_repset.kernels.arrays import FloatArray, IntArray

Groups = Mapping[str, tuple[str, ...]] | Literal["auto"] | None
_DIVISORS: dict[str | None, Callable[[ProblemContext], Any]] = {
    "std": lambda context: context.spread,
    "range": lambda context: np.ptp(context.extremes, axis=0),
    "mean": lambda context: np.abs(context.values).mean(axis=0),
    None: lambda context: 1.0,
}


@component
class ScaledColumns:
    """Base of the feature engineers that work on scaled columns. Nothing is centred.

    Args:
        scale: What each variable is divided by: its `"std"`, its `"range"`, the `"mean"` of its
            absolute values, or with None nothing.
        importance: A factor on the scaled values, by column, pattern or named group; 1 if none
            is given. Only ratios matter, and a column at 0 is carried along without a say.
        groups: Names for sets of columns. A group counts as much as one column, however many it
            holds. `"auto"` groups by the kind in the name (load, wind, solar, hydro, price
            and so on), and other columns whose names differ only in digits.
    """

    _: KW_ONLY
    scale: Literal["std", "range", "mean"] | None = "std"
    importance: Annotated[dict[str, NonNegative], BY_COLUMN] = field(default_factory=dict)
    groups: dict[str, Patterns] | Literal["auto"] | None = None

    def fit_columns(self, context: ProblemContext) -> dict[str, Any]:
        """Each column's `importance` and the `factor` on its values; a constant one's is 0."""
        importance = column_importance(context, self.importance, self.groups)
        divisor = _DIVISORS[self.scale](context)
        factor = np.divide(importance, divisor, out=np.zeros_like(importance), where=importance > 0)
        return {"importance": importance, "factor": factor}


def column_importance(
    context: ProblemContext, importance: Mapping[str, float], groups: Groups = None
) -> FloatArray:
    """(V,) A factor for each column, the greatest being 1, and 0 for constant columns."""
    members: dict[str, IntArray]
    if groups == "auto":
        kinds = np.array([column_kind(str(column)) for column in context.columns])
        members = {kind: np.flatnonzero(kinds == kind) for kind in kinds.tolist()}
    else:
        members = {name: context.find_columns(named) for name, named in (groups or {}).items()}
    factors = np.ones(len(context.columns))
    for key, value in importance.items():
        is_group = groups != "auto" and key in members
        factors[members[key] if is_group else context.find_columns(key)] *= value
    if not factors.any():
        raise ConfigError("Every column has importance 0. Give at least one a positive value.")
    factors[context.spread == 0] = 0
    for columns in members.values():
        factors[columns] /= np.sqrt(np.count_nonzero(factors[columns]) or 1)
    return factors / (factors.max() or 1)


def active_columns(fitted: Mapping[str, Any]) -> Any:
    """The positions of the columns that have a say; the first one if none has."""
    active = np.flatnonzero(fitted["factor"])
    return active if len(active) else np.array([0])
