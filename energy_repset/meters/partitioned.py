"""Readings larger than memory: Dask brings each meter's readings together, a block at a time."""

import math
from collections.abc import Hashable, Iterator, Mapping
from dataclasses import replace
from itertools import starmap
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from energy_repset.core.errors import DataError, require
from energy_repset.meters import parcels
from energy_repset.meters.channels import Channels
from energy_repset.meters.typical_days import Summariser, TypicalDays
from energy_repset.reading.columns import series_codes
from energy_repset.reading.reader import PARQUET
from energy_repset.reading.wide import to_wide

LONG_BLOCK = 3_000_000
"""About how many rows of a long table one task holds, unless its partitions are larger."""
WIDE_BLOCK = 8_000_000
"""About how many cells of a wide table one task holds."""
LARGE_FILE = 100_000_000
"""A Parquet file of more cells than this is read in parts."""
HELD_READINGS = 20_000_000
"""Up to this many readings come back with the profiles, to find the fleet's peak."""

_SAMPLE_CELLS = 1_000_000


def is_large_parquet(path: Path) -> bool:
    """Whether the path is a folder of Parquet files, or one that is too large to read at once."""
    if path.is_dir():
        return True
    if path.suffix.lower() not in PARQUET:
        return False
    try:
        metadata = require("pyarrow.parquet", "parquet").read_metadata(path)
    except OSError, ValueError:
        return False  # the reader says what is wrong
    return bool(metadata.num_rows * metadata.num_columns > LARGE_FILE)


def read_parquet(path: Path) -> Any:
    """A Parquet data set as a Dask DataFrame."""
    frames = require("dask.dataframe", "dask")
    try:
        return frames.read_parquet(path, split_row_groups="adaptive", blocksize="16MB")
    except (OSError, ValueError) as error:
        raise DataError(f"{path}: this is not Parquet that can be read. {error}") from None


def meters_in(table: Any, channels: Channels) -> list[Hashable]:
    """The labels of the meters in a long table of channels; none for a wide one."""
    keys = [name for name in table.columns if name in channels.meter_keys]
    return series_codes(table[keys].drop_duplicates())[1] if keys else []


class Parts:
    """A Dask DataFrame of readings, summarised on whichever scheduler is active."""

    def __init__(self, table: Any) -> None:
        self.table, self.n_rows = table, len(table) if len(table.columns) else 0
        if not self.n_rows:
            raise DataError("meter_profiles: the table has no rows of data.")

    def some_rows(self) -> pd.DataFrame:
        """Rows to judge the layout by, from two partitions, as each may hold a single meter."""
        count = max(_SAMPLE_CELLS // len(self.table.columns), 100)
        found: list[pd.DataFrame] = []
        for position in range(self.table.npartitions):
            end = pd.DataFrame.head if found else pd.DataFrame.tail
            rows = self.table.partitions[position].map_partitions(end, count).compute()
            found += [rows] if len(rows) else []
            if len(found) == 2:
                break
        return pd.concat(found)

    def summarise(
        self,
        sample: pd.DataFrame,
        read_options: Mapping[str, Any],
        channels: Channels | None,
        summariser: Summariser,
    ) -> list[TypicalDays]:
        """Summarise all readings, given some of them as `to_wide` returns them."""
        dask, layout = require("dask", "dask"), sample.attrs.get("long")
        width = len(self.table.columns) - len(layout["key"]) - 1 if layout else sample.shape[1]
        summariser = replace(summariser, keeps_power=self.n_rows * width <= HELD_READINGS)
        owners = channels.owners(sample) if channels and not layout else None
        names, options = sample.columns, {**read_options, **(layout or {})}

        def of_long(block: pd.DataFrame) -> list[TypicalDays]:
            if block.empty:
                return []
            wide, keys, positions = parcels.unpack(block["parcel"], options)
            own = channels.owners(wide, meters_in(keys, channels)) if channels else None
            return summariser(wide, positions, own)

        def of_wide(pieces: list[pd.DataFrame], positions: Any) -> list[TypicalDays]:
            wide = to_wide(pd.concat(pieces), **{**options, "columns": list(names[positions])})
            return summariser(wide, positions, None if owners is None else owners.iloc[positions])

        tasks: Iterator[Any]
        if layout:
            tasks = map(dask.delayed(of_long), self._long_blocks(layout["key"], channels))
        else:
            tasks = starmap(dask.delayed(of_wide), self._wide_blocks(sample, owners))
        return [block for blocks in dask.compute(*tasks) for block in blocks]

    def _long_blocks(self, key: list[Hashable], channels: Channels | None) -> list[Any]:
        """Blocks of parcels that each hold all rows of their meters."""
        table, meter_key = self.table, list(channels.meter_keys) if channels else key
        if table.index.name is not None or table.index.dtype.kind == "M":
            table = table.reset_index(drop=table.index.name in table.columns)
        cells = self.n_rows * max(len(table.columns) - len(meter_key) - 1, 1)
        count = min(math.ceil(cells / LONG_BLOCK), table.npartitions)
        packed = table.map_partitions(parcels.pack, key, meter_key, count, meta=parcels.NONE)
        # Divisions give each address its own block. A hash would heap several on some.
        return list(packed.set_index("address", divisions=list(range(count + 1))).to_delayed())

    def _wide_blocks(self, sample: pd.DataFrame, owners: pd.DataFrame | None) -> Iterator[Any]:
        """For each block, its pieces in time and the positions of its series."""
        meters, table = sample.columns, self.table
        customer = np.arange(len(meters)) if owners is None else pd.factorize(owners["customer"])[0]
        others = list(table.columns.difference(meters, sort=False))
        block = customer // max(WIDE_BLOCK // self.n_rows, 1)
        for positions in pd.Series(block).groupby(block).indices.values():
            yield table[others + list(meters[positions])].to_delayed(), positions
