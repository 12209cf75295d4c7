"""The meters of a context: their checked profiles, and an axis that answers as a `Calendar`."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from energy_repset.core.errors import DataError, listing
from energy_repset.core.profiling import Profiling, Usage
from energy_repset.core.slicer import DAY, HOUR
from energy_repset.kernels.arrays import BoolArray, FloatArray, IntArray, row_chunks


@dataclass(frozen=True, eq=False)
class Fleet:
    """N meters laid end to end, each as the S slots of one day. Nothing is held per step.

    Attributes:
        labels: The names of the meters.
        slot_names: The names of the slots.
        profiling: How the profiles were made; None if they came ready-made.
        usage: What else the readings showed.
    """

    labels: pd.Index
    slot_names: tuple[str, ...]
    profiling: Profiling | None = None
    usage: Usage | None = None
    noun, is_plain, days = "meter", True, None

    @property
    def slots_per_day(self) -> int:
        return len(self.slot_names)

    @property
    def step(self) -> int:
        return DAY // self.slots_per_day

    @property
    def starts(self) -> IntArray:
        """When each slot starts, in seconds: as its name says, or else counted from midnight."""
        clocks = [re.fullmatch(r"(\d\d?):(\d\d)(?::(\d\d))?", name) for name in self.slot_names]
        parts = [list(map(int, clock.groups("0"))) for clock in clocks if clock]
        if len(parts) < len(clocks):
            return np.arange(len(clocks)) * 86_400 // len(clocks)
        return np.array([3600 * hour + 60 * minute + second for hour, minute, second in parts])

    @property
    def hourly_means(self) -> FloatArray:
        """24 x slots: the weight of each slot in the mean of each hour of the clock."""
        starts = self.starts % 86_400
        order, minutes = np.argsort(starts), np.arange(30, 86_400, 60)
        slot = order[np.searchsorted(starts[order], minutes, side="right") - 1]
        weights = np.zeros((24, len(starts)))
        np.add.at(weights, (minutes // 3600, slot), 1 / 60)
        return weights

    @property
    def index(self) -> pd.Index:
        return pd.MultiIndex.from_product([self.labels, self.slot_names], names=["meter", "slot"])

    @property
    def item(self) -> IntArray:
        return np.repeat(np.arange(len(self.labels)), self.slots_per_day)

    @property
    def slot(self) -> IntArray:
        return np.tile(np.arange(self.slots_per_day), len(self.labels))

    time_of_day = slot

    @property
    def bounds(self) -> IntArray:
        return np.arange(len(self.labels) + 1) * self.slots_per_day

    @property
    def whole(self) -> BoolArray:
        return np.ones(len(self.labels), dtype=bool)

    @property
    def follows(self) -> BoolArray:
        return ~self.whole

    def lay(self, item: int) -> tuple[IntArray, IntArray, FloatArray, IntArray]:
        slots = np.arange(self.slots_per_day)
        return item * len(slots) + slots, slots, np.full(len(slots), self.step / HOUR), slots


def profile_values(frame: pd.DataFrame, n_variables: int) -> FloatArray:
    """Checked profiles as (meters x slots) x variables."""
    if frame.empty:
        raise DataError("There are no profiles. Give at least one meter and one slot.")
    if isinstance(frame.index, pd.DatetimeIndex) and frame.index.normalize().has_duplicates:
        raise DataError(
            "The rows are time stamps, so these are readings. Turn them into one row per meter "
            "with rep.meter_profiles(readings)."
        )
    if frame.index.has_duplicates:
        twice = listing(frame.index[frame.index.duplicated()].unique())
        raise DataError(f"Meters {twice} appear more than once. Give each its own name.")
    if text := [name for name, dtype in frame.dtypes.items() if dtype.kind not in "biuf"]:
        raise DataError(f"Slots {listing(text)} hold text, not numbers. Convert or drop them.")
    values = np.empty((len(frame), frame.shape[1] // n_variables, n_variables))
    for rows in row_chunks(*frame.shape):
        block = frame.iloc[rows].to_numpy(dtype=float, na_value=np.nan)
        values[rows] = block.reshape(len(block), n_variables, -1).transpose(0, 2, 1)
    if not (whole := np.isfinite(values).all(axis=(1, 2))).all():
        raise DataError(
            f"The profiles of {listing(frame.index[~whole])} hold NaN or infinite values. "
            "Drop those meters, or build profiles from readings with rep.meter_profiles."
        )
    return values.reshape(-1, n_variables)
