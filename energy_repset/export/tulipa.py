"""TulipaEnergyModel 0.22: its four tables of representative periods."""

from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse

from energy_repset.core.errors import ConfigError
from energy_repset.core.horizon import Horizon, calendar_of, horizon_factor, period_hours
from energy_repset.core.result import RepSetResult
from energy_repset.core.slicer import HOUR
from energy_repset.core.slices import SlicedResult
from energy_repset.export.counts import refuse_segments, scaled_weights
from energy_repset.export.files import names_for_model
from energy_repset.export.slices import as_years_and_scenarios

_SLACK = 0.01  # a leap year or 52 weeks may be scaled to 8,760 hours


def to_tulipa(
    result: RepSetResult | SlicedResult,
    *,
    year: int | None = None,
    horizon: Horizon = None,
    linked: bool = True,
) -> dict[str, pd.DataFrame]:
    """The tables for Tulipa, which takes blends, windows and unequal periods as they are.

    The weights of a conic blend sum to its scale. A skipped period gets the mean of all blends.

    Args:
        result: Any periods without segments. Values are written unchanged, and Tulipa reads
            them as shares of an asset's capacity or peak demand.
        year: The milestone year; by default that of the first time stamp. Without it, slices by
            `year`, `milestone_year` or `period` are milestone years. All others are scenarios.
        horizon: `"year"`, `"data"` or a number of hours. Required for data of several years.
        linked: Whether any storage `is_seasonal`. Tulipa weights costs and seasonal storage by
            the same numbers, so they can be scaled to another horizon only if this is False.

    Returns:
        `rep_periods_data`, `rep_periods_mapping`, `profiles_rep_periods` and `timeframe_data`,
        and for several scenarios `stochastic_scenario`, in which they are equally likely.
    """
    if isinstance(result, SlicedResult):
        tables_of = partial(to_tulipa, horizon=horizon, linked=linked)
        return as_years_and_scenarios(result, tables_of, year)
    refuse_segments(result, "Tulipa")
    calendar, context, layout = calendar_of(result, "Tulipa"), result.context, result.layout
    hours = period_hours(context)
    factor = horizon_factor(hours.sum(), horizon)
    if linked and abs(factor - 1) > _SLACK:
        raise ConfigError(
            f"Tulipa would scale what seasonal storage holds by {factor:.3g} along with the "
            'costs. Pass horizon="data", or linked=False if no storage is seasonal.'
        )
    names = names_for_model(context.columns, "Tulipa")
    resolution, sizes = calendar.step / HOUR, np.bincount(layout.owner)
    own = sparse.diags_array(result.scale.to_numpy()) @ result.choice.assignment
    blends = sparse.vstack([own, sparse.csr_array([scaled_weights(result)])], format="csr")
    item = context.items.get_indexer(hours.index)  # -1, so the mean blend, for a skipped period
    links = blends[item].sorted_indices().tocoo()
    lengths = np.where(item < 0, (hours / resolution).round(), np.diff(calendar.bounds)[item])
    # A weight counts repeats of the representative, so a short period has less than 1 in all.
    weight = factor * links.data * hours.to_numpy()[links.row] / (sizes * resolution)[links.col]
    timestep = result.step_hours.index.get_level_values("step").to_numpy()

    milestone = {"milestone_year": calendar.index[0].year if year is None else year}
    tables = {
        "rep_periods_data": {
            **milestone,
            "rep_period": np.arange(len(sizes)) + 1,
            "num_timesteps": sizes,
            "resolution": resolution,
        },
        "rep_periods_mapping": {
            **milestone,
            "scenario": 1,
            "period": links.row[weight > 0] + 1,
            "rep_period": links.col[weight > 0] + 1,
            "weight": weight[weight > 0],
        },
        "profiles_rep_periods": {
            "profile_name": np.repeat(names, len(timestep)),
            **milestone,
            "rep_period": np.tile(layout.owner + 1, len(names)),
            "timestep": np.tile(timestep + 1, len(names)),
            "value": result.values.T.ravel(),
        },
        "timeframe_data": {
            **milestone,
            "period": np.arange(len(hours)) + 1,
            "num_timesteps": lengths.astype(int),
        },
    }
    return {name: pd.DataFrame(columns) for name, columns in tables.items()}


def optional_files(folder: Path) -> list[Path]:
    """The scenarios' probabilities, if they belong to an earlier export of several."""
    mapping = folder / "rep_periods_mapping.csv"
    rows = mapping.read_bytes().splitlines()[1:] if mapping.is_file() else []
    has_scenarios = len({tuple(row.split(b",")[1:2]) for row in rows}) > 1
    return [folder / "stochastic_scenario.csv"] * has_scenarios
