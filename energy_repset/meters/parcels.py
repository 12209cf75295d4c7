"""The rows of a long table, packed by meter, so that Dask moves a few parcels and not each row."""

import pickle
from collections.abc import Hashable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from energy_repset.kernels.arrays import IntArray
from energy_repset.reading.columns import series_codes
from energy_repset.reading.wide import MAX_CELLS, to_wide

NONE = pd.DataFrame({"address": np.zeros(0, np.int64), "parcel": np.zeros(0, object)})
_FEW = 1024  # a hash table that starts this small stays in the cache
_SENTINELS_BELOW = -998  # the reader may take such values for gaps


class Coded(NamedTuple):
    """A column as positions among distinct `cells`, or else as floats or as whole thousandths."""

    codes: np.ndarray
    cells: Any

    @classmethod
    def of(cls, column: pd.Series, is_key: bool = False) -> Coded:
        """Code a column, in as few bytes as will do."""
        is_numpy = isinstance(column.dtype, np.dtype)
        if is_numpy and column.dtype.kind == "f" and not is_key:
            return cls(_in_thousandths(column.to_numpy()), None)
        array = column.to_numpy() if is_numpy else column.array
        codes, cells = pd.factorize(array, use_na_sentinel=False, size_hint=_FEW)
        cells = np.asarray(cells) if isinstance(cells, pd.Categorical) else cells
        return cls(_small(codes, len(cells)), cells)

    @classmethod
    def joined(cls, pieces: Sequence[Coded]) -> Coded:
        """One column from its pieces."""
        if all(piece.cells is None and piece.codes.dtype.kind == "i" for piece in pieces):
            return cls(np.concatenate([piece.codes for piece in pieces]), None)
        if any(piece.cells is None for piece in pieces):
            return cls(np.concatenate([np.asarray(piece.values) for piece in pieces]), None)
        merged = cls.of(_end_to_end([piece.cells for piece in pieces]), is_key=True)
        codes, sizes = [piece.codes for piece in pieces], [len(piece.cells) for piece in pieces]
        return cls(_recoded(codes, sizes, merged.codes), merged.cells)

    def part(self, rows: IntArray) -> Coded:
        """Some rows, with no more cells than rows."""
        if self.cells is None or len(self.cells) <= len(rows):
            return Coded(self.codes.take(rows), self.cells)
        codes, used = pd.factorize(self.codes.take(rows))
        return Coded(_small(codes, len(used)), self.cells.take(used))

    @property
    def values(self) -> Any:
        """The column itself."""
        if self.cells is None:
            return self.codes if self.codes.dtype.kind == "f" else self.codes / 1000
        return self.cells.take(self.codes)


class Parcel(NamedTuple):
    """The rows of one partition for one address."""

    partition: int
    firsts: IntArray  # the row of the partition in which each of its series first appears
    keys: dict[Hashable, Any]  # the columns that name those series
    series: IntArray  # of each row
    columns: dict[Hashable, Coded]  # all others


def pack(
    part: pd.DataFrame,
    key: list[Hashable],
    meter_key: list[Hashable],
    count: int,
    partition_info: Any = None,
) -> pd.DataFrame:
    """A partition as a parcel for each of `count` addresses, which its meters' names decide."""
    number = max(partition_info["number"], 0) if partition_info else 0
    keys = {name: Coded.of(part[name], is_key=True) for name in part.columns if name in key}
    columns = {name: Coded.of(part[name]) for name in part.columns if name not in key}
    series, firsts = _distinct(list(keys.values()))
    hashes = sum(_hashes(keys[name].cells)[keys[name].codes[firsts]] for name in meter_key)
    addresses = _small(hashes % np.uint64(count), count)
    owns, place, parcels = _grouped(addresses), np.empty_like(firsts), []
    for own in owns:
        place[own] = np.arange(len(own))
    places = _small(place, int(place.max(initial=0))).take(series)
    for own, rows in zip(owns, _grouped(addresses.take(series)), strict=True):
        heads = firsts[own]
        parcel = Parcel(
            number,
            _small(heads, len(part)),
            {name: cells.take(codes[heads]) for name, (codes, cells) in keys.items()},
            places.take(rows),
            {name: column.part(rows) for name, column in columns.items()},
        )
        parcels.append(pickle.dumps(parcel, protocol=5))
    used = np.flatnonzero(np.bincount(addresses))
    return pd.DataFrame({"address": used, "parcel": pd.Series(parcels, dtype=object)})


def unpack(
    parcels: pd.Series, read_options: Mapping[str, Any]
) -> tuple[pd.DataFrame, pd.DataFrame, IntArray]:
    """From the parcels of one address: the wide table, its keys, and each series' first row."""
    opened: list[Parcel] = sorted(map(pickle.loads, parcels), key=lambda parcel: parcel.partition)
    named = {name: _end_to_end([each.keys[name] for each in opened]) for name in opened[0].keys}
    spelt, firsts = _distinct([Coded.of(column, is_key=True) for column in named.values()])
    keys = pd.DataFrame(named).iloc[firsts]
    series, labels = series_codes(keys)
    sizes = [len(each.firsts) for each in opened]
    of_row = _recoded([each.series for each in opened], sizes, _small(series, len(labels))[spelt])
    columns = {n: Coded.joined([each.columns[n] for each in opened]) for n in opened[0].columns}
    earliest = np.unique(series, return_index=True)[1]
    wide = _spread(columns, of_row, labels, read_options)
    if wide is None:
        table = keys.iloc[earliest[of_row]].reset_index(drop=True)
        others = pd.DataFrame({name: column.values for name, column in columns.items()})
        wide = to_wide(pd.concat([table, others], axis=1), **read_options)
    rows = [each.firsts + np.int64(each.partition << 32) for each in opened]
    return wide, keys, np.concatenate(rows)[firsts[earliest]]


def _small(numbers: Any, most: int) -> Any:
    return numbers.astype(np.min_scalar_type(most), copy=False)


def _in_thousandths(values: np.ndarray) -> np.ndarray:
    """Floats as small integers, if that loses nothing. Most meters give three decimals."""
    most = max(values.max(initial=0), -values.min(initial=0))
    if values.dtype != float or not most < 2e6:
        return values
    scaled = values * 1000
    whole = np.rint(scaled, out=scaled).astype(np.int16 if most < 32 else np.int32)
    return whole if np.array_equal(np.divide(whole, 1000, out=scaled), values) else values


def _distinct(keys: Sequence[Coded]) -> tuple[IntArray, IntArray]:
    """Number the distinct rows of some columns as they appear, and find the first of each."""
    series = keys[0].codes
    for codes, cells in keys[1:]:
        series = pd.factorize(series.astype(np.int64) * len(cells) + codes)[0]
    newest = np.maximum.accumulate(series)
    firsts = np.flatnonzero(np.append(len(series) > 0, newest[1:] > newest[:-1]))
    return series.astype(np.intp, copy=False), firsts


def _hashes(names: Any) -> np.ndarray:
    """The same for all spellings that the reader takes for one name, such as "a" and "a "."""
    names = pd.Index(names)
    if names.dtype.kind in "iuf":
        return np.asarray(pd.util.hash_array(names.to_numpy(float, na_value=np.nan)))
    plain = names.astype(str).str.strip().str.normalize("NFC")
    return np.asarray(pd.util.hash_array(plain.to_numpy(), categorize=False))


def _grouped(addresses: IntArray) -> list[IntArray]:
    """The positions of each address that occurs."""
    ends = np.unique(np.bincount(addresses).cumsum())
    return [*np.split(np.argsort(addresses, kind="stable"), ends[ends > 0])[:-1]]


def _end_to_end(arrays: Sequence[Any]) -> pd.Series:
    if all(isinstance(each, np.ndarray) and each.dtype == arrays[0].dtype for each in arrays):
        return pd.Series(np.concatenate(arrays), dtype=arrays[0].dtype)
    return pd.concat([pd.Series(each, copy=False) for each in arrays], ignore_index=True)


def _recoded(codes: Sequence[IntArray], sizes: Sequence[int], merged: IntArray) -> IntArray:
    """Pieces of codes end to end, given the merged code of each of their `sizes` old ones."""
    tables = np.split(merged, np.cumsum(sizes[:-1]))
    return np.concatenate([table[own] for table, own in zip(tables, codes, strict=True)])


def _spread(
    columns: Mapping[Hashable, Coded],
    series: IntArray,
    labels: list[Hashable],
    read_options: Mapping[str, Any],
) -> pd.DataFrame | None:
    """What `to_wide` gives, if the table is plain: keys, stamps and numbers, and no row twice.

    The reader still says what the stamps mean, but sees each only once.
    """
    if len(columns) != 2 or len(read_options["columns"]) != 1 or read_options.get("na_values"):
        return None
    value = read_options["columns"][0]
    (time,) = columns.keys() - {value}
    (when, stamps), values = columns[time], columns[value].values
    if not isinstance(values, np.ndarray) or values.dtype.kind not in "iuf":
        return None
    if stamps is None or stamps.dtype.kind != "M" or pd.isna(stamps).any():
        return None
    if (values < _SENTINELS_BELOW).any() or len(stamps) * len(labels) > MAX_CELLS:
        return None
    cells = np.full((len(labels), len(stamps)), np.nan)
    cells[series, when] = values
    is_read = ~np.isnan(cells)
    if np.count_nonzero(is_read) < len(values):
        is_given = np.zeros_like(is_read)
        is_given[series, when] = True
        if np.count_nonzero(is_given) < len(values):
            return None
    numbers = np.where(is_read.any(axis=0), np.arange(len(stamps)), np.nan)
    clock = to_wide(pd.DataFrame({time: stamps, value: numbers}), **{**read_options, "key": ()})
    order = clock.iloc[:, 0].dropna()
    if not np.array_equal(order, np.arange(len(stamps))):
        cells = cells.take(order.to_numpy(dtype=np.intp), axis=1)
    wide = pd.DataFrame(cells.T, order.index, labels, copy=False)
    wide.attrs = {**clock.attrs, "long": {name: read_options[name] for name in ("key", "columns")}}
    return wide if len(wide) else None
