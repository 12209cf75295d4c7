"""Features that are the profiles themselves."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from energy_repset.core.config import component
from energy_repset.core.context import ProblemContext
from energy_repset.core.features import Features
from energy_repset.core.scaling import ScaledColumns, active_columns
from energy_repset.kernels.arrays import FloatArray, row_chunks


@component
class DirectProfileFeatureEngineer(ScaledColumns):
    """Every slot of every variable, scaled: S x V features, slot by slot.

    Months and years are stretched along the day axis to one length, keeping the time of day.
    It also takes `scale`, `importance` and `groups`.

    Args:
        sort: Whether to sort each variable within the item, so that items are compared by their
            duration curves and timing is ignored.
    """

    sort: bool = False

    def extract(self, context: ProblemContext, fitted: Mapping[str, Any] | None = None) -> Features:
        """Flatten the scaled profiles."""
        fitted = fitted or self.fit_columns(context)
        active, slots = active_columns(fitted), context.slot_names
        values = np.empty((len(context), len(slots), len(active)))
        for rows in row_chunks(len(context), len(slots) * len(context.columns)):
            # Without mode="clip", take would write to a buffer first.
            np.take(context.profiles_of(rows), active, axis=2, out=values[rows], mode="clip")
        values *= fitted["factor"][active]
        if self.sort:
            values.sort(axis=1)
            slots = tuple(f"rank {len(slots) - i}" for i in range(len(slots)))
        return by_slot(context, values, slots, fitted)


def by_slot(
    context: ProblemContext, values: FloatArray, slots: Sequence[str], fitted: Mapping[str, Any]
) -> Features:
    """Items x slots x active columns as features, with their names and importance."""
    active, importance = active_columns(fitted), fitted["importance"]
    prefixes = [f"{name} " * (len(context.columns) > 1) for name in context.columns[active]]
    names = [prefix + slot for slot in slots for prefix in prefixes]
    flat, emphasis = values.reshape(len(context), -1), np.tile(importance[active], len(slots))
    return Features(flat, names, fitted, importance=importance, emphasis=emphasis)
