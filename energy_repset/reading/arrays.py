"""The series of an xarray Dataset, and the reading of netCDF files."""

import sys
from collections.abc import Hashable, Iterator, Sequence
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from energy_repset.core.errors import ConfigError, DataError, require, suggest

Dataset = Any  # xarray.Dataset, which is imported on first use

_ALTERNATIVES = ("scenario", "year", "member", "realization")


def is_xarray(data: object) -> bool:
    """Whether this is a Dataset or a DataArray. xarray is not imported to find out."""
    xarray = sys.modules.get("xarray")
    return xarray is not None and isinstance(data, xarray.Dataset | xarray.DataArray)


def as_dataset(data: Any) -> Dataset:
    """A Dataset, or a DataArray as one."""
    if not is_xarray(data):
        raise ConfigError(f"This needs an xarray Dataset or DataArray, not {type(data).__name__}.")
    if hasattr(data, "data_vars"):
        return data
    return data.to_dataset(name="value" if data.name is None else data.name)


def time_dimension(dataset: Dataset) -> Any:
    """The longest dimension of time stamps."""
    indexes = {dim: dataset.indexes.get(dim) for dim in dataset.dims}
    if timed := [dim for dim, index in indexes.items() if isinstance(index, pd.DatetimeIndex)]:
        return max(timed, key=lambda dim: dataset.sizes[dim])
    raise DataError(
        "No dimension has time stamps as its coordinate. Assign one, or for a model calendar "
        'call convert_calendar("standard", use_cftime=False).'
    )


def alternatives(dataset: Dataset) -> tuple[str, ...]:
    """The dimensions whose names say that their entries never happen together, as scenarios do."""
    time = time_dimension(dataset)
    dims = {dim: None for name in timed_variables(dataset) for dim in dataset[name].dims}
    return tuple(d for d in dims if d != time and any(x in str(d).lower() for x in _ALTERNATIVES))


def timed_variables(dataset: Dataset) -> list[Hashable]:
    """The variables that are numbers over time."""
    time = time_dimension(dataset)
    return [name for name, x in dataset.items() if time in x.dims and x.dtype.kind in "iuf"]


def column_names(array: Any, time: Hashable) -> list[str]:
    """`variable.label.label` for each series of an array, in the order of its other dimensions."""
    labels = [array[dim].to_numpy().tolist() for dim in array.dims if dim != time]
    return [".".join(map(str, (array.name, *entry))) for entry in product(*labels)]


def xarray_series(data: Any) -> pd.DataFrame:
    """The numbers of an xarray Dataset or DataArray that vary in time, to select periods on.

    Returns:
        A column for each variable and each entry of its other dimensions, such as
        `capacity_factor.north.wind`. Series without any finite value are left out.
    """
    dataset = as_dataset(data)
    time, tables = time_dimension(dataset), []
    for name in timed_variables(dataset):
        values = dataset[name].transpose(time, ...).to_numpy().reshape(dataset.sizes[time], -1)
        table = pd.DataFrame(values, dataset.indexes[time], column_names(dataset[name], time))
        tables.append(table.loc[:, np.isfinite(values).any(axis=0)])
    if not tables:
        raise DataError(f"No variable holds numbers over {time}. Add the series first.")
    return pd.concat(tables, axis=1).astype(float)


def entries(dataset: Dataset, dims: Sequence[str]) -> Iterator[tuple[Any, Dataset]]:
    """Each entry of some dimensions with its label, which for several dimensions is a tuple."""
    if unknown := [dim for dim in dims if dim not in dataset.dims]:
        raise ConfigError(f"{unknown[0]!r} is no dimension. {suggest(unknown[0], dataset.dims)}")
    for entry in product(*(enumerate(dataset[dim].to_numpy().tolist()) for dim in dims)):
        positions, labels = zip(*entry, strict=True)
        part = dataset.isel(dict(zip(dims, positions, strict=True)), drop=True)
        yield labels if len(dims) > 1 else labels[0], part


def read_netcdf(path: Path) -> Any:
    """The PyPSA network in a netCDF file, or else its Dataset; of a Calliope model, its inputs."""
    xarray, netcdf = require("xarray", "xarray"), require("netCDF4", "xarray")
    try:
        with netcdf.Dataset(path) as file:
            is_network = "network_pypsa_version" in file.ncattrs()
            group = "inputs" if "inputs" in file.groups else None
        if not is_network:
            return xarray.load_dataset(path, engine="netcdf4", group=group)
    except (OSError, ValueError) as error:
        raise DataError(
            f"{path} is not netCDF, or damaged ({error}). Name a .nc file, or copy it again."
        ) from None
    return require("pypsa", "pypsa").Network(path)
