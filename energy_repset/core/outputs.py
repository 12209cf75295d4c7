"""Which row of a model's output belongs to which step of the representatives."""

import numpy as np
import pandas as pd

from energy_repset.core.errors import DataError
from energy_repset.kernels.arrays import IntArray


def rows_by_label(given: pd.MultiIndex, steps: pd.MultiIndex) -> IntArray | None:
    """The row of `given` for each step, if labels tell. They may be text, as a CSV file leaves."""
    wanted = _as_text(steps)
    for order in (1, -1):  # by representative and step, or by step and representative
        row_of = {key[::order]: row for row, key in enumerate(_as_text(given))}
        if len(row_of) == len(wanted) and row_of.keys() == set(wanted):
            return np.array([row_of[key] for key in wanted])
    return None


def matching_rows(given: pd.MultiIndex, steps: pd.MultiIndex) -> IntArray:
    """The same. Labels of the model's own go by position, if they are grouped as the steps are."""
    if (rows := rows_by_label(given, steps)) is not None:
        return rows
    outer = pd.factorize(given.get_level_values(0))[0]
    is_grouped = not outer.any() or np.array_equal(outer, steps.codes[0])
    if set(given.names) == set(steps.names) or not is_grouped:
        known = set(_as_text(given))
        label, step = min(_as_text(steps), key=lambda key: key in known or key[::-1] in known)
        raise DataError(
            f"The output has no row for step {step} of the representative {label}. Index it as "
            "result.representatives is, or pass output.to_numpy() to match rows by position."
        )
    return np.arange(len(steps))


def _as_text(index: pd.MultiIndex) -> list[tuple[str, ...]]:
    return [tuple(map(str, key)) for key in index]
