"""Tidy tables for any tool."""

from pathlib import Path

import numpy as np
import pandas as pd

from energy_repset.core.horizon import Horizon, calendar_of, weight_factor
from energy_repset.core.result import RepSetResult
from energy_repset.core.slices import SlicedResult
from energy_repset.explain.descriptions import describe
from energy_repset.export.files import write_files
from energy_repset.export.slices import stacked
from energy_repset.storage.atomic import PathLike

STEP_MAPS = ("step_map.csv", "step_map.csv.gz")
_SPREADSHEET_ROWS = 2**20


def to_tables(
    result: RepSetResult | SlicedResult, *, horizon: Horizon = None
) -> dict[str, pd.DataFrame]:
    """A result as plain tables, of periods or of meters.

    Args:
        result: Any result. The labels of slices come first in every table.
        horizon: `"year"` or a number of hours, to scale the occurrences to. By default they
            cover the whole input, however long, and any periods that were skipped.

    Returns:
        `weights` (representative, weight, occurrences), `representatives` (representative, step,
        step_hours and the input's columns), `assignment` (item, representative, share, scale)
        and, for periods, `step_map` (time, representative, step, share). For meters, `weights`
        and `assignment` end with the name of the `group`.
    """
    if isinstance(result, SlicedResult):
        return stacked(result, lambda own: to_tables(own, horizon=horizon))
    context = result.context
    steps = result.step_hours.reset_index()
    values = pd.DataFrame(result.values, columns=context.columns.to_flat_index())
    links = result.choice.assignment.sorted_indices()
    item, chosen = links.nonzero()
    assignment = {
        "item": context.items.to_flat_index()[item],
        "representative": result.weights.index[chosen],
        "share": links.data[np.flatnonzero(links.data)],
        "scale": result.scale.to_numpy()[item],
    }
    tables = {
        "weights": pd.concat([result.weights, occurrences(result, horizon)], axis=1).reset_index(),
        "representatives": pd.concat([steps, values], axis=1),
        "assignment": pd.DataFrame(assignment),
    }
    if context.calendar is None:
        names = np.array(describe(result), dtype=object)
        tables["weights"]["group"] = names
        tables["assignment"]["group"] = names[chosen]
    else:
        step_map = result.step_map.tocoo()
        table = steps[["representative", "step"]].iloc[step_map.col].assign(share=step_map.data)
        table.insert(0, "time", context.index[step_map.row])
        tables["step_map"] = table[step_map.data != 0].reset_index(drop=True)
    return tables


def occurrences(result: RepSetResult, horizon: Horizon) -> pd.Series:
    """The occurrences, scaled to a horizon, or else to the input with its skipped periods."""
    if horizon is not None:
        calendar_of(result, "A horizon")
    factor = weight_factor(result.context, "data" if horizon is None else horizon)
    return factor * result.occurrences


def write_tables(
    result: RepSetResult | SlicedResult,
    folder: PathLike,
    *,
    horizon: Horizon = None,
    overwrite: bool = False,
) -> list[Path]:
    """Write [`to_tables`][energy_repset.export.to_tables] as CSV files, and return their paths.

    Text that a spreadsheet would run as a formula gets an apostrophe in front. A step map with
    more rows than a spreadsheet holds (2^20) is compressed, as `step_map.csv.gz`.
    """
    stale = [Path(folder, name) for name in STEP_MAPS]
    return write_files(table_files(result, horizon=horizon), folder, overwrite, stale)


def table_files(
    result: RepSetResult | SlicedResult, *, horizon: Horizon = None
) -> dict[str, pd.DataFrame | str]:
    """The tables under the names of their files."""
    files: dict[str, pd.DataFrame | str] = {}
    for name, table in to_tables(result, horizon=horizon).items():
        is_long = name == "step_map" and len(table) >= _SPREADSHEET_ROWS
        files[f"{name}.csv.gz" if is_long else f"{name}.csv"] = table
    return files
