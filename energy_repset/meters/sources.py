"""Readings in a frame, a file or Dask, opened so that they can be summarised."""

import os
import re
import sys
from collections.abc import Callable, Hashable, Mapping
from fnmatch import fnmatchcase
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from energy_repset.core.config import as_tuple
from energy_repset.core.errors import DataError, listing, quietly
from energy_repset.meters import partitioned
from energy_repset.meters.channels import Channels, plain_factor
from energy_repset.meters.options import ChannelOptions
from energy_repset.meters.typical_days import Summariser, TypicalDays
from energy_repset.reading.names import ID
from energy_repset.reading.reader import read_timeseries
from energy_repset.reading.wide import numbered, to_wide

_MOST_CHANNELS = 200
_OF_CHANNELS = re.compile("(?i)direct|richtung|flow|channel|regist|obis|suffix|type|kind")


class Source(NamedTuple):
    """The readings or some of them as a wide table, and a way to summarise them all."""

    sample: pd.DataFrame
    summarise: Callable[[Summariser], list[TypicalDays]]
    has_channels: bool


def open_readings(given: Any, read_options: Mapping[str, Any], channels: ChannelOptions) -> Source:
    """Open what `meter_profiles` was given."""
    if isinstance(given, str | os.PathLike):
        path = Path(given).expanduser()
        given = partitioned.read_parquet(path) if partitioned.is_large_parquet(path) else path
    parts = None
    if isinstance(given, getattr(sys.modules.get("dask.dataframe"), "DataFrame", ())):
        parts = partitioned.Parts(given)
        given = parts.some_rows()
    elif not isinstance(given, Path | pd.DataFrame | pd.Series):
        raise DataError(
            f"meter_profiles: readings of type {type(given).__name__} cannot be used. Pass a "
            "pandas or Dask DataFrame with time stamps, or the path of a file."
        )
    table = None if isinstance(given, Path) else numbered(given)
    read = partial(read_timeseries if table is None else to_wide, given, **read_options)
    layout = _layout(read, table, channels) if channels else None
    wide = read(key=layout.keys) if layout else read()
    keys = wide.attrs.get("long", {}).get("key", [])
    if len(keys) > 1 and not layout and not read_options.get("key"):
        if not any("NEM12" in note for note in wide.attrs["notes"]):
            raise DataError(
                f"meter_profiles: the rows are told apart by {listing(map(repr, keys))}. If a "
                f"customer has several channels or tariff bands, join them with "
                f"channels={_others(keys)[0]!r}. If those columns together name a meter, pass "
                "them all as key=."
            )
        layout = Channels({}, tuple(keys[:1]), tuple(keys))
    if keys and not layout:
        _refuse_directions(read, parts.table if parts else table, wide)
    if parts:
        return Source(wide, partial(parts.summarise, wide, read_options, layout), bool(layout))
    owners = None
    if layout and table is None:
        owners = layout.owners(wide, _probe(read, key=layout.meter_keys).columns)
    elif layout:
        owners = layout.owners(wide, partitioned.meters_in(table, layout))
    positions = np.arange(wide.shape[1])
    return Source(wide, lambda summariser: summariser(wide, positions, owners), bool(layout))


def _layout(
    read: partial[pd.DataFrame], table: pd.DataFrame | None, channels: ChannelOptions
) -> Channels:
    """Which columns name the meter, and which the channel."""
    given = read.keywords.get("key")
    keys = list(as_tuple(given) or _probe(read).attrs.get("long", {}).get("key", ()))
    factors = channels if isinstance(channels, Mapping) else {}
    named: list[Hashable] = [] if factors else list(channels)
    if factors and not keys:
        return Channels(factors)
    if factors:
        named = _others(keys) if table is None or len(keys) > 1 else _labelled(table, keys, factors)
    meter_keys = [key for key in keys if key not in named]
    if not (named and meter_keys):
        raise DataError(
            "meter_profiles: channels= needs a column of meters and one of channels. Name both, "
            'as in key=["meter", "direction"]. For a wide table, give a factor to each ending of '
            'its names, as in channels={"import": 1, "export": -1}.'
        )
    return Channels(factors, tuple(meter_keys), (*meter_keys, *named))


def _refuse_directions(read: Callable[..., pd.DataFrame], table: Any, wide: pd.DataFrame) -> None:
    """Imports and exports that take turns share no stamp, so their column is no key."""
    keys = wide.attrs["long"]["key"]

    def count(names: list[Hashable]) -> int:
        """How many series these columns tell apart."""
        if table is None:
            return len(_probe(read, key=names).columns)
        whole = table if set(names) <= set(table.columns) else table.reset_index()
        return len(whole[names].drop_duplicates())

    for name in wide.attrs["unread"]:
        if not _OF_CHANNELS.search(str(name)):
            continue
        try:
            labels = _probe(read, key=name) if table is None else table[name].dropna().unique()
        except DataError:  # such as empty cells, which a column of channels has not
            continue
        has_both = {plain_factor(str(label)) for label in labels} >= {1, -1}
        if has_both and count([*keys, name]) > count(keys):
            raise DataError(
                f"meter_profiles: the column {name!r} tells imports from exports. Net them "
                f"with channels={name!r}, or remove it if the values are net already."
            )


def _others(keys: list[Hashable]) -> list[Hashable]:
    """The keys but for the meter's, which is the one named so, or else the first."""
    meter = next((key for key in keys if ID.search(str(key))), keys[0])
    return [key for key in keys if key != meter]


def _labelled(
    table: pd.DataFrame, keys: list[Hashable], patterns: Mapping[str, float]
) -> list[Hashable]:
    """The first other column that holds a channel's label."""
    for name, column in table.drop(columns=keys, errors="ignore").items():
        labels = column.unique() if column.dtype.kind in "Oiu" else ()
        hits = (fnmatchcase(str(label), pattern) for label in labels for pattern in patterns)
        if len(labels) <= _MOST_CHANNELS and any(hits):
            return [name]
    return []


def _probe(read: Callable[..., pd.DataFrame], **options: Any) -> pd.DataFrame:
    """A reading of which only the names count."""
    with quietly():
        return read(**{"duplicates": "first", "tz": None, "stamps": "start", **options})
