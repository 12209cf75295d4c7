"""xarray: a Dataset on the representatives, and a model's output back on the original time."""

from typing import Any

import numpy as np
import pandas as pd

from energy_repset.core.errors import ConfigError, DataError, listing, require
from energy_repset.core.horizon import Horizon, calendar_of
from energy_repset.core.result import RepSetResult
from energy_repset.core.slices import SlicedResult
from energy_repset.export.tables import occurrences
from energy_repset.reading.arrays import (
    Dataset,
    as_dataset,
    column_names,
    time_dimension,
    timed_variables,
    xarray_series,
)

STEPS = ("representative", "step")
_ADDED = ("date", "weight", "occurrences", "step_hours")


def to_xarray(data: Any, result: RepSetResult | SlicedResult, *, horizon: Horizon = None) -> Any:
    """A Dataset or DataArray on the representatives, with its other dimensions and attributes.

    Every number over time is reduced, whether or not the result was chosen on it. Other variables
    over time take their real values on the representatives.

    Args:
        data: The full data. It is not changed.
        result: Periods chosen over the same time.
        horizon: What the occurrences cover, as for `to_tables`.

    Returns:
        The same, with the dimensions `representative` and `step` in place of time, each numbered
        from 0, and the coordinates `date`, `weight`, `occurrences` and `step_hours`. Steps that a
        shorter representative lacks are NaN. Slices are further dimensions.
    """
    require("xarray", "xarray")
    dataset = as_dataset(data)
    if taken := [name for name in (*STEPS, *_ADDED) if name in {*dataset.variables, *dataset.dims}]:
        raise DataError(f"The names {listing(taken)} are needed for the representatives. Rename.")
    time = time_dimension(dataset)
    timed = dataset[[name for name, array in dataset.items() if time in array.dims]]
    if isinstance(result, RepSetResult):
        reduced = _reduced(timed, result, horizon)
    else:
        parts = result.each(lambda key, own: _reduced(_slice_of(timed, result, key), own, horizon))
        reduced = _joined(parts, result.per)
    whole = dataset.drop_dims(time).merge(reduced, compat="override", join="left")
    whole.attrs = dict(dataset.attrs)
    return whole if dataset is data else whole[next(iter(dataset))].rename(data.name)


def from_xarray(output: Any, result: RepSetResult) -> Any:
    """A model's output on the representatives, spread over the time of the result's input.

    Args:
        output: A DataArray of rates or states with the dimensions `representative` and `step`, or
            a Dataset, whose other variables stay as they are.
        result: What `to_xarray` was given, or one slice of it.
    """
    xarray = require("xarray", "xarray")
    if isinstance(result, SlicedResult):
        raise ConfigError("Spread each slice alone: from_xarray(output.sel(...), result[label]).")
    index = calendar_of(result, "xarray").index
    places = zip(STEPS, result.step_hours.index.codes, strict=True)
    rows = {dim: xarray.DataArray(place, dims="row") for dim, place in places}
    if not all(dim in output.dims and row.isin(output[dim]).all() for dim, row in rows.items()):
        raise DataError(f"The output needs the dimensions {listing(STEPS)}, as to_xarray has them.")
    time = index.name or "time"

    def spread(array: Any) -> Any:
        if not set(STEPS) <= set(array.dims):
            return array
        flat = array.sel(rows).drop_vars([*STEPS, *_ADDED], errors="ignore").transpose("row", ...)
        values = result.step_map @ flat.to_numpy().reshape(len(flat), -1)
        others = {name: x for name, x in flat.coords.items() if "row" not in x.dims}
        shape, dims = (len(index), *flat.shape[1:]), (time, *flat.dims[1:])
        coords = {time: index.rename(time), **others}
        return xarray.DataArray(values.reshape(shape), coords, dims, array.name, array.attrs)

    return output.map(spread, keep_attrs=True) if hasattr(output, "data_vars") else spread(output)


def _reduced(dataset: Dataset, result: RepSetResult, horizon: Horizon) -> Dataset:
    import xarray as xr

    calendar_of(result, "xarray")
    time, layout = time_dimension(dataset), result.layout
    applied, stamps = result.apply(xarray_series(dataset)), dataset.indexes[time]
    # Each step's row among the representatives' values; -1 where a shorter one has ended.
    grid = np.full((result.choice.k, np.bincount(layout.owner).max()), -1)
    grid[*result.step_hours.index.codes] = np.arange(len(layout.owner))
    first = result.context.index[layout.rows[layout.starts]]
    first = first.tz_localize(None) if stamps.tz is None else first
    real = stamps.searchsorted(first, sorter=stamps.argsort()).clip(max=len(stamps) - 1)

    reduced = dataset.isel({time: xr.DataArray(stamps.argsort()[real][grid], dims=STEPS)})
    for name in timed_variables(dataset):
        array = reduced[name].transpose(*STEPS, ...)
        columns = applied.context.columns.get_indexer(column_names(dataset[name], time))
        values = applied.values[:, columns][grid].reshape(array.shape)
        values = np.where((columns < 0).reshape(array.shape[2:]), array, values)
        reduced[name] = array.copy(data=values).transpose(*reduced[name].dims).drop_encoding()
    reduced = reduced.drop_vars(time).assign_coords(
        representative=range(grid.shape[0]),
        step=range(grid.shape[1]),
        date=(STEPS[0], first.tz_localize(None)[grid[:, 0]]),
        weight=(STEPS[0], result.weights.to_numpy()),
        occurrences=(STEPS[0], occurrences(result, horizon).to_numpy()),
        step_hours=(STEPS, np.where(grid < 0, 0, layout.hours[grid])),
    )
    return reduced if grid.min() >= 0 else reduced.where(reduced["step_hours"] > 0)


def _slice_of(dataset: Dataset, result: SlicedResult, label: Any) -> Dataset:
    """The entries of a slice's dimensions. Its result picks its own part of the calendar."""
    own = {dim: x for dim, x in result.keys_of(label).items() if dim not in result.by_calendar}
    if absent := [d for d, x in own.items() if d not in dataset.dims or x not in dataset[d].values]:
        raise DataError(f"The data has no such {listing(absent)}. Give what was selected on.")
    return dataset.sel(own, drop=True)


def _joined(parts: dict[Any, Dataset], per: tuple[str, ...]) -> Dataset:
    """The slices along their dimensions, from the last to the first."""
    import xarray as xr

    groups: dict[Any, dict[Any, Dataset]] = {}
    for label, part in parts.items():
        *outer, inner = label if len(per) > 1 else [label]
        groups.setdefault(outer[0] if len(outer) == 1 else tuple(outer), {})[inner] = part
    absent = dict.fromkeys(["weight", "occurrences", "step_hours"], 0.0)
    how = {"data_vars": "all", "coords": list(_ADDED), "compat": "equals", "join": "outer"}
    joined = {
        outer: xr.concat(list(own.values()), pd.Index(own, name=per[-1]), fill_value=absent, **how)
        for outer, own in groups.items()
    }
    return joined[()] if len(per) == 1 else _joined(joined, per[:-1])
