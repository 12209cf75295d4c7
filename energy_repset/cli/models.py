"""The files of a modelling pipeline: PyPSA networks, and xarray Datasets in netCDF."""

import dataclasses
import logging
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any

import typer

import energy_repset as rep
from energy_repset.cli.folder import check_file
from energy_repset.cli.options import Overwrite, Reading, Texts, given, option
from energy_repset.core.errors import ConfigError, DataError, listing, require
from energy_repset.storage.atomic import writing

_MODELS = (".nc", ".nc4", ".h5")


@dataclasses.dataclass(frozen=True)
class Slicing:
    """The arguments of `select` for several years or scenarios."""

    per: Annotated[Texts, option("Select for each year, or dimension.", "NAME...")] = None
    shared: Annotated[bool | None, option("The same periods for all.", None, "--shared")] = None


WithinPeriod = Annotated[Texts, option("A network's stores that are not linked.", "NAME...")]


def expand(
    solved: Annotated[Path, typer.Argument(help="The reduced network, solved.")],
    network: Annotated[Path, typer.Argument(help="The full network that select was given.")],
    *,
    out: Annotated[Path, option("Write the full network with the solution here.", "FILE")],
    overwrite: Overwrite = False,
) -> None:
    """Map the solution of a reduced PyPSA network back onto all snapshots."""
    check_file(out, overwrite, solved, network)
    full = rep.export.from_pypsa(read_network(solved), read_network(network))
    with writing(out, overwrite) as draft, _quietly():
        full.export_to_netcdf(draft)
    typer.echo(f"Wrote {out}")


def is_model(path: Path) -> bool:
    """Whether a path names netCDF, or the HDF5 file or folder of CSV files that PyPSA exports."""
    return path.suffix.lower() in _MODELS or _is_csv_network(path)


def is_network(data: object) -> bool:
    """Whether what was read is a PyPSA network."""
    return hasattr(type(data), "snapshots")


def read_model(path: Path, reading: Reading) -> Any:
    """The network or Dataset in a netCDF file, or the network in another of PyPSA's formats."""
    from energy_repset.reading.arrays import read_netcdf

    if idle := given(reading).keys() - {"tz"}:
        flags = listing(f"--{name.replace('_', '-')}" for name in sorted(idle))
        raise ConfigError(f"{path} says itself what it holds. Leave out {flags}.")
    path.stat()  # PyPSA would take a missing path for the name of a new network
    with _quietly():
        if not (_is_csv_network(path) or path.suffix.lower() in (".h5", ".xlsx")):
            return read_netcdf(path)
        try:
            return require("pypsa", "pypsa").Network(path)
        except (KeyError, RuntimeError) as error:  # HDF5 of another kind, or none at all
            raise DataError(
                f"{path} is not a PyPSA network, or damaged ({error!r}). Export the network "
                "again, or save plain series as CSV or Parquet."
            ) from None


def read_network(path: Path) -> Any:
    """The PyPSA network in a file or folder."""
    if not is_network(network := read_model(path, Reading())):
        raise DataError(f"{path} is not a PyPSA network. Write it with export_to_netcdf.")
    return network


def series_of(data: Any, tz: str | None) -> Any:
    """A frame, or the series of a network or a Dataset that is one system over one time."""
    from energy_repset.reading.arrays import alternatives, is_xarray

    if is_network(data) and not (data.has_periods or data.has_scenarios):
        return rep.export.pypsa_series(data, tz)
    if is_network(data) or (is_xarray(data) and alternatives(data)):
        raise ConfigError("For investment periods, scenarios or weather years, use select with -k.")
    return rep.export.xarray_series(data) if is_xarray(data) else data


def check_reduction(network: Any, within_period: Sequence[str], horizon: Any) -> None:
    """Refuse now the options that `to_pypsa` would refuse after the selection."""
    from energy_repset.core.horizon import horizon_factor
    from energy_repset.core.vocabulary import match_columns
    from energy_repset.networks.tables import KINDS

    match_columns([name for kind in KINDS for name in network.c[kind.name].names], within_period)
    hours = network.snapshot_weightings["objective"]
    longest = hours.groupby(level=0).sum().max() if network.has_periods else hours.sum()
    horizon_factor(longest, horizon)


def write_reduced(data: Any, result: Any, path: Path, horizon: Any, **options: Any) -> None:
    """Write a network or a Dataset on the representatives. The options are `to_pypsa`'s."""
    from energy_repset.reading.arrays import is_xarray

    if is_xarray(data):
        rep.export.to_xarray(data, result, horizon=horizon).to_netcdf(path)
    elif is_network(data):
        with _quietly():
            rep.export.to_pypsa(data, result, horizon=horizon, **options).export_to_netcdf(path)


def _is_csv_network(path: Path) -> bool:
    return (path / "buses.csv").is_file()


@contextmanager
def _quietly() -> Iterator[None]:
    """Keep PyPSA from reporting each file that it reads, and its own coming changes."""
    logging.disable(logging.INFO)
    try:
        with warnings.catch_warnings(action="ignore", category=FutureWarning):
            yield
    finally:
        logging.disable(logging.NOTSET)
