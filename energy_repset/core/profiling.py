"""How meter profiles were made from readings, and what else the readings showed."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from energy_repset.kernels.arrays import FloatArray, IntArray, row_chunks

POWER_UNITS = ("W", "kW", "MW")
FREAK_DAY = 5
"""The trimmed mean leaves out days with this many times the energy of the 90th percentile."""


@dataclass(frozen=True)
class Profiling:
    """The arguments of `meter_profiles` that made some profiles, to make others the same way.

    Attributes:
        statistic: How the days were summarised; None if that is not known.
        normalize: What each profile was divided by.
        split: The kinds of day that were kept apart.
        positive_only: Whether days with a reading of 0 or less were left out.
        min_days: The complete days that a meter needed.
        unit: The unit of a reading.
        cumulative: Whether the readings were registers.
        channels: What joined a customer's channels.
        reading: The options with which the table was read.
        offset: The stamps' fixed offset from UTC, if that is all that is known of their zone.
    """

    statistic: str | None
    normalize: str | None
    split: tuple[str, ...] = ()
    positive_only: bool = False
    min_days: int = 7
    unit: str | None = None
    cumulative: bool | None = None
    channels: Any = None
    reading: Mapping[str, Any] = field(default_factory=dict)
    offset: str | None = None

    @property
    def is_power(self) -> bool:
        """Whether a reading is the mean power in its interval, and not the amount used in it."""
        return self.unit in POWER_UNITS

    @property
    def energy_unit(self) -> str | None:
        """The unit of what is used over time."""
        return f"{self.unit}h" if self.is_power else self.unit

    def differences(self, other: Profiling) -> dict[str, Any]:
        """Its own value of each argument in which the other's profiles are not comparable."""
        names = ["statistic", "normalize", "positive_only"]
        if self.statistic is None:  # release 0.1.0, which had the median and the mean
            names = ["normalize", *["statistic"] * (other.statistic == "trimmed_mean")]
        elif self.normalize is None:
            names.append("unit")
        own = vars(self) | {"statistic": self.statistic or "median"}
        return {name: own[name] for name in names if own[name] != getattr(other, name)}


@dataclass(frozen=True, eq=False)
class Usage:
    """What the complete days of N meters showed. Energy is in `Profiling.energy_unit`.

    Attributes:
        first: The first complete day of any meter.
        last: The last one.
        days: (N,) How many complete days each meter has.
        daily: (N,) Its mean energy a day, net of exports.
        variation: (N,) The standard deviation of its energy from day to day.
        highest: (N,) Its greatest power in any interval, as energy per hour.
        size: (N,) What its profile was divided by.
        peak: The start of the interval in which all of them together drew most. None if the
            readings were too many to hold.
        at_peak: (N,) Its power in that interval, or else at the peak of the fleet's mean day.
        halves: (2, N, S, V) Its profile from each half of its days, in multiples of the whole
            profile's mean level, at half precision. NaN where a half has no day.
    """

    first: pd.Timestamp
    last: pd.Timestamp
    days: IntArray
    daily: FloatArray
    variation: FloatArray
    highest: FloatArray
    size: FloatArray
    peak: pd.Timestamp | None
    at_peak: FloatArray
    halves: FloatArray


def sizes(profiles: FloatArray, normalize: str | None) -> FloatArray:
    """(N,) What `normalize` divides each of N x S x V profiles by."""
    found = np.ones(len(profiles))
    for rows in row_chunks(len(profiles), profiles[:1].size) if normalize else ():
        if normalize == "l2":
            found[rows] = np.sqrt(np.square(profiles[rows]).sum(axis=(1, 2)))
        else:
            found[rows] = np.abs(profiles[rows]).sum(axis=1).mean(axis=1)
    return found


def evident_normalize(profiles: FloatArray) -> str | None:
    """The `normalize` that N x S x V profiles show to have had, even if they were rounded."""
    kinds = ("l2", "share")
    return next((kind for kind in kinds if np.allclose(sizes(profiles, kind), 1, 0.02)), None)
