"""What a feature engineer hands to a search."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from energy_repset.kernels.arrays import FloatArray


@dataclass(frozen=True, eq=False)
class Features:
    """One row of numbers for each item.

    Attributes:
        values: Items x features.
        names: A name for each feature; by default a frame's columns, or else numbers.
        fitted: What was learnt from the data (arrays, numbers, text, and mappings and lists of
            them), so that new items can be described in the same way.
    """

    values: FloatArray
    names: Sequence[str] = ()
    fitted: Mapping[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        values = np.ascontiguousarray(self.values, dtype=float).view()
        values.flags.writeable = False
        given = self.names if len(self.names) else getattr(self.values, "columns", ())
        names = map(str, given) if len(given) else (f"x{i}" for i in range(values.shape[-1]))
        object.__setattr__(self, "values", values)
        object.__setattr__(self, "names", tuple(names))

    def __repr__(self) -> str:
        return f"Features({len(self.values):,} items x {len(self.names):,} features)"
