"""Features that keep the broad shape of a load profile and lose its chance detail."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from energy_repset.core.config import Positive, component
from energy_repset.core.context import ProblemContext
from energy_repset.core.features import Features
from energy_repset.core.scaling import ScaledColumns, active_columns
from energy_repset.core.slicer import HOUR
from energy_repset.features.direct import by_slot
from energy_repset.kernels.arrays import FloatArray, row_chunks


@component
class SmoothProfileFeatureEngineer(ScaledColumns):
    """The square root of the smoothed profile: the default for what `meter_profiles` makes.

    Smoothing makes a boiler that starts at 01:00 resemble one that starts at 01:30. The root,
    which keeps its sign, stops a few spiky meters from taking groups of their own; on shares of a
    day's energy it gives the Hellinger distance. A meter's day wraps round at midnight.
    It also takes `scale`, `importance` and `groups`.

    Args:
        hours: The standard deviation of the Gaussian window, and the distance between features.
    """

    hours: Positive = 1.0

    def extract(self, context: ProblemContext, fitted: Mapping[str, Any] | None = None) -> Features:
        """Smooth the scaled profiles, and take the root."""
        from scipy.ndimage import gaussian_filter1d

        fitted = fitted or self.fit_columns(context)
        active, slots = active_columns(fitted), context.slot_names
        width = min(self.hours * HOUR / context.axis.step, len(slots))
        stride, edge = max(int(width), 1), "wrap" if context.calendar is None else "nearest"
        factor = (fitted["factor"] * fitted["importance"])[active]  # the root undoes the square

        def smoothed(rows: slice) -> FloatArray:
            scaled = context.profiles_of(rows)[:, :, active] * factor
            smooth = gaussian_filter1d(scaled, width, axis=1, mode=edge)[:, ::stride]
            return np.asarray(np.sign(smooth) * np.sqrt(np.abs(smooth)))

        chunks = row_chunks(len(context), len(slots) * len(context.columns))
        values = np.concatenate([smoothed(rows) for rows in chunks])
        return by_slot(context, values, slots[::stride], fitted)
