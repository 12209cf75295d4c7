"""New meters for old groups: profiles that are comparable, and meters that fit no group."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from energy_repset.core.context import ProblemContext
from energy_repset.core.errors import DataError
from energy_repset.core.profiling import Profiling, evident_normalize
from energy_repset.kernels.arrays import FloatArray, IntArray
from energy_repset.kernels.centres import cluster_means, squared_errors
from energy_repset.kernels.distances import squared_norms

_FAR = 3  # times the root-mean-square distance of meters from their group's mean
_USUAL = 0.95  # the share of a group's own members that fit it, however wide it is


def as_meters(given: Any, old: ProblemContext) -> ProblemContext:
    """A context, a table of profiles or raw readings, as profiles like the old ones."""
    if isinstance(given, ProblemContext):
        new = given
    elif isinstance(given, pd.DataFrame) and (not old.profiling or _holds_profiles(given, old)):
        new = ProblemContext.from_profiles(given)
    else:
        import energy_repset  # readings are read in a layer above this one

        new = energy_repset.meter_profiles(given, like=old)
    made = old.profiling
    if made is None and new.profiling is not None:
        made = replace(new.profiling, normalize=evident_normalize(old.profiles))
    check_comparable(made, new)
    return new


def check_comparable(made: Profiling | None, new: ProblemContext) -> None:
    """Refuse profiles that were made otherwise. Of bare profiles, only the norm can be told."""
    if made is None:
        return
    other = new.profiling or replace(made, normalize=evident_normalize(new.profiles))
    if other != made and (wanted := made.differences(other)):
        arguments = ", ".join(f"{name}={value!r}" for name, value in wanted.items())
        raise DataError(
            "These profiles were not made like those of the groups, so they cannot be compared. "
            f"Make them with rep.meter_profiles(readings, {arguments})."
        )


def remoteness(
    known: FloatArray, known_labels: IntArray, new: FloatArray, new_labels: IntArray
) -> FloatArray:
    """Each new point's distance from its group's mean, over the farthest that still fits."""
    k = int(max(known_labels.max(), new_labels.max())) + 1
    means = cluster_means(known, known_labels, np.ones(len(known)), k)
    own = squared_errors(known, known_labels, means)
    usual = pd.Series(own).groupby(known_labels).quantile(_USUAL).reindex(range(k), fill_value=0)
    least = _FAR**2 * own.sum() / max(len(own) - k, 1)
    reach = np.maximum(usual.to_numpy(), max(least, 1e-12 * squared_norms(means).max(), 1e-300))
    return np.asarray(np.sqrt(squared_errors(new, new_labels, means) / reach[new_labels]))


def _holds_profiles(frame: pd.DataFrame, old: ProblemContext) -> bool:
    """Whether a frame has a number for each slot, and no time by which it could be readings."""
    levels = frame.index.to_frame().dtypes
    is_dated = any(dtype.kind == "M" or isinstance(dtype, pd.PeriodDtype) for dtype in levels)
    is_numbers = all(dtype.kind in "iuf" for dtype in frame.dtypes)
    return is_numbers and not is_dated and frame.shape[1] == old.profiles[0].size
