"""GenX 0.4: the time-series files of a case, with weights and the period map."""

from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from energy_repset.core.config import as_tuple
from energy_repset.core.errors import ConfigError, listing
from energy_repset.core.horizon import Horizon, calendar_of, period_hours, weight_factor
from energy_repset.core.result import RepSetResult
from energy_repset.core.roles import find_roles
from energy_repset.core.slicer import HOUR
from energy_repset.core.slices import SlicedResult
from energy_repset.export.counts import (
    Order,
    equal_periods,
    refuse_blends,
    refuse_segments,
    scaled_weights,
)
from energy_repset.export.files import names_for_model
from energy_repset.export.slices import as_stages
from energy_repset.kernels.arrays import FloatArray, IntArray

_FUELS = "Fuels_data.csv"
_CURTAILMENT = [
    "Voll",
    "Demand_Segment",
    "Cost_of_Demand_Curtailment_per_MW",
    "Max_Demand_Curtailment",
]


def to_genx(
    result: RepSetResult | SlicedResult,
    *,
    demand: str | Iterable[str] = (),
    fuels: pd.Series | None = None,
    curtailment: pd.DataFrame | None = None,
    horizon: Horizon = None,
    linked: bool = True,
) -> dict[str, pd.DataFrame]:
    """The tables for the system folder of a GenX case that has `TimeDomainReduction: 0`.

    Args:
        result: Hourly days, weeks or other equal periods, without segments.
        demand: Names or patterns of the demand columns, which become zones 1, 2, ... in the order
            given. By default those of `result.roles`, or else those that the data shows, but
            no heat.
        fuels: The CO2 content of each fuel whose price is a column, indexed by that column.
        curtailment: The case's `Demand_data.csv`, of which the four columns on curtailment are
            kept. Without it they are left empty, to be filled in.
        horizon: `"year"`, `"data"` or a number of hours. Required for data of several years.
        linked: Whether to include the period map that long-duration storage needs. It takes one
            representative for each period: see [`rounded`][energy_repset.export.rounded].

    Returns:
        `Demand_data`, `Generators_variability` (every other column), `Fuels_data` if there are
        fuels, and `Period_map` if linked. `Column_map`, which GenX does not read, records the
        `File` and the `Name` that each `Column` of the input was given. Slices are the stages of
        a case, and their tables have names such as `inputs_p1/system/Demand_data`.
    """
    if isinstance(result, SlicedResult):
        inputs: dict[str, Any] = {"demand": demand, "fuels": fuels, "curtailment": curtailment}
        return as_stages(result, partial(to_genx, **inputs, horizon=horizon, linked=linked))
    refuse_segments(result, "GenX")
    context = result.context
    if calendar_of(result, "GenX").step != HOUR:
        raise ConfigError("GenX takes each step for one hour. Resample the data to hours.")
    horizon_hours = context.mass.sum() * weight_factor(context, horizon)
    tables = {}
    if linked:
        steps, weights, tables["Period_map"] = _period_map(result)
    else:
        steps, weights = equal_periods(result, result.layout.owner, "GenX"), scaled_weights(result)

    series = pd.DataFrame(
        result.values[steps.ravel()],
        index=pd.RangeIndex(1, steps.size + 1, name="Time_Index"),
        columns=names_for_model(context.columns, "GenX"),
    )
    zones = series.columns[_zones(result, demand)]
    load = series[zones].set_axis([f"Demand_MW_z{z + 1}" for z in range(len(zones))], axis=1)
    timing = {
        "Rep_Periods": pd.Series([len(steps)], dtype="Int64"),
        "Timesteps_per_Rep_Period": pd.Series([steps.shape[1]], dtype="Int64"),
        "Sub_Weights": pd.Series(weights * horizon_hours),
    }
    sides = [_curtailment(curtailment), pd.DataFrame(timing), load.reset_index()]
    tables["Demand_data"] = pd.concat(sides, axis=1)
    places = [(zone, "Demand_data.csv", name) for zone, name in zip(zones, load, strict=True)]
    if fuels is not None:
        content = pd.Series(fuels, dtype=float).rename(index=str)
        context.find_columns(content.index)
        first_row = pd.DataFrame([content], index=pd.Index([0], name="Time_Index"))
        tables["Fuels_data"] = pd.concat([first_row, series[content.index]]).reset_index()
        places += [(fuel, _FUELS, fuel) for fuel in content.index]
    rest = series.drop(columns=[column for column, *_ in places])
    places += [(column, "Generators_variability.csv", column) for column in rest]
    tables["Generators_variability"] = rest.reset_index()
    tables["Column_map"] = pd.DataFrame(places, columns=["Column", "File", "Name"])
    return tables


def optional_files(folder: Path) -> list[Path]:
    """The period map, and the fuel prices if an export wrote them and they are not the case's."""
    record = folder / "Column_map.csv"
    has_fuels = record.is_file() and f",{_FUELS},".encode() in record.read_bytes()
    return [folder / name for name in ("Period_map.csv", *[_FUELS] * has_fuels)]


def _period_map(result: RepSetResult) -> tuple[IntArray, FloatArray, pd.DataFrame]:
    """The representatives' steps, their weights and the map.

    GenX moves storage by a whole period for each row, so a partial period has a row if it is half
    there or is a representative. Weights follow the rows: otherwise storage would make energy.
    A skipped period has the representative of the last one before it, or else of the first.
    """
    remedy = ", or pass linked=False if there is no long-duration storage"
    refuse_blends(result, "The period map of GenX", remedy)
    order, context = Order.of(result, "GenX"), result.context
    own = order.sequence[order.items] == np.arange(len(order.items))
    if not own.all():
        raise ConfigError(
            f"GenX anchors storage on representatives that stand for themselves, which "
            f"{listing(context.items[order.items[~own]])} do not. "
            f"Export rep.export.rounded(result){remedy}."
        )
    hours = period_hours(context)
    position = hours.index.get_indexer(context.items)
    item = np.maximum(np.searchsorted(position, np.arange(len(hours)), "right") - 1, 0)
    listed = hours.to_numpy() >= order.steps.shape[1] / 2
    listed[position[order.items]] = True
    number, sequence = np.cumsum(listed), order.sequence[item][listed]
    table = {
        "Period_Index": number[listed],
        "Rep_Period": number[position[order.items]][sequence],
        "Rep_Period_Index": sequence + 1,
    }
    return order.steps, np.bincount(sequence) / len(sequence), pd.DataFrame(table)


def _zones(result: RepSetResult, demand: str | Iterable[str]) -> IntArray:
    """The position of each zone's demand among the columns."""
    context = result.context
    if names := as_tuple(demand) or _electric_demand(result):
        zones: IntArray = pd.unique(np.concatenate([context.find_columns(n) for n in names]))
        return zones
    raise ConfigError(
        f"GenX needs to know which of {listing(context.columns)} are demand. "
        "Name them with demand=, in rep.export.to_genx or when you select."
    )


def _electric_demand(result: RepSetResult) -> tuple[str, ...]:
    """The demand of the result's roles, or else of its data, that needs no converter."""
    columns = {str(column) for column in result.context.columns}
    used = [name for name in result.roles.demand if name in columns] if result.roles else []
    if (roles := find_roles(result.context, used)) is None:
        return ()
    converted = dict((result.roles and result.roles.efficiencies) or roles.efficiencies)
    return tuple(name for name in roles.demand if name not in converted)


def _curtailment(table: pd.DataFrame | None) -> pd.DataFrame:
    if table is None:
        return pd.DataFrame(columns=_CURTAILMENT, dtype=float)
    if missing := [name for name in _CURTAILMENT if name not in table]:
        raise ConfigError(f"curtailment lacks {listing(missing)}. Give the case's Demand_data.csv.")
    kept = table[_CURTAILMENT].dropna(how="all").reset_index(drop=True)
    return kept.astype({"Demand_Segment": "Int64"})
