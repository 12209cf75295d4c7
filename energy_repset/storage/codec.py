"""Plain Python, NumPy and pandas data as JSON plus a list of arrays. Nothing is pickled."""

import dataclasses
import datetime
import uuid
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from energy_repset.core.choice import Choice
from energy_repset.core.errors import warn
from energy_repset.core.explanation import Cluster, Explanation, Rule
from energy_repset.core.features import Features, Probes, Target
from energy_repset.core.profiling import Profiling, Usage
from energy_repset.core.roles import Roles
from energy_repset.core.rule_inputs import Inputs
from energy_repset.kernels.trees import Cut, Node

# The tags are the format, and stay when a class is renamed or moved. Format 1 capitalised them.
_RECORDS: dict[str, Any] = {
    "choice": Choice,
    "features": Features,
    "target": Target,
    "probes": Probes,
    "roles": Roles,
    "explanation": Explanation,
    "cluster": Cluster,
    "rule": Rule,
    "inputs": Inputs,
    "node": Node,
    "cut": Cut,
    "profiling": Profiling,
    "usage": Usage,
}
_TAGS = {cls: tag for tag, cls in _RECORDS.items()}


def encode(value: Any, arrays: list[Any]) -> Any:
    """JSON for a value, whose numeric arrays are appended to `arrays`.

    Scalars and lists stand as they are. Anything else is `{tag: content}`.
    """
    if isinstance(value, np.generic):
        value = value.item()
    if value is None or isinstance(value, bool | int | float | str):
        return value
    if isinstance(value, list):
        return [encode(item, arrays) for item in value]
    if isinstance(value, np.ndarray) and not value.dtype.hasobject:
        arrays.append(value)
        return {"array": len(arrays) - 1}
    tag, content = _take_apart(value)
    return {tag: encode(content, arrays)}


def _take_apart(value: Any) -> tuple[str, Any]:
    match value:
        case tuple():
            return "tuple", list(value)
        case Mapping():
            return "mapping", [list(pair) for pair in value.items()]
        case np.ndarray():
            return "objects", value.tolist()
        case sparse.csr_array():
            return "sparse", [value.data, value.indices, value.indptr, value.shape]
        case pd.MultiIndex():
            return "multi_index", [value.get_level_values(i) for i in range(value.nlevels)]
        case pd.DatetimeIndex():
            utc = value if value.tz is None else value.tz_convert(None)
            return "stamps", [utc.values, zone_name(value.tz), value.freqstr, value.name]
        case pd.Index():
            is_array = isinstance(value.dtype, np.dtype) and not value.dtype.hasobject
            labels = value.values if is_array else list(value)
            return "index", [labels, str(value.dtype), value.name]
        case pd.Series():
            return "series", [pd.Index(value), value.index]
        case pd.Period():
            return "period", [value.ordinal, value.freqstr]
        case pd.Interval():
            return "interval", [value.left, value.right, value.closed]
        case pd.Timedelta():
            return "duration", value.value
        case datetime.datetime():
            return "stamp", pd.DatetimeIndex([value])
        case datetime.date():
            return "date", value.isoformat()
        case uuid.UUID():
            return "uuid", str(value)
    if tag := _TAGS.get(type(value)):
        fields = dataclasses.fields(value)
        return tag, {field.name: getattr(value, field.name) for field in fields}
    warn(f"A {type(value).__name__} is saved as text only. Use numbers, text and arrays.")
    return "text", str(value)


def decode(data: Any, arrays: Mapping[str, Any]) -> Any:
    """The value that `encode` took apart, given its arrays as `arr_0`, `arr_1` and so on."""
    if isinstance(data, list):
        return [decode(item, arrays) for item in data]
    if not isinstance(data, dict):
        return data
    ((tag, content),) = data.items()
    if tag == "array":
        return arrays[f"arr_{content}"]
    tag, content = tag.lower(), decode(content, arrays)
    return _RECORDS[tag](**content) if tag in _RECORDS else _BUILDERS[tag](content)


def _stamps(values: Any, zone: str | None, frequency: str | None, name: Any) -> pd.DatetimeIndex:
    index = pd.DatetimeIndex(values)
    index = index if zone is None else index.tz_localize("UTC").tz_convert(zone)
    return pd.DatetimeIndex(index, freq=frequency, name=name)


def _sparse(data: Any, indices: Any, indptr: Any, shape: tuple[int, int]) -> sparse.csr_array:
    matrix = sparse.csr_array((data, indices, indptr), shape=shape)
    matrix.check_format()  # SciPy's loops trust their indices
    return matrix


def _index(values: Any, dtype: str, name: Any) -> pd.Index:
    return pd.Index(values, dtype=dtype, name=name, tupleize_cols=False)


_BUILDERS: dict[str, Any] = {
    "tuple": tuple,
    "mapping": dict,
    "objects": lambda items: np.array(items, dtype=object),
    "sparse": lambda parts: _sparse(*parts),
    "multi_index": pd.MultiIndex.from_arrays,
    "stamps": lambda parts: _stamps(*parts),
    "index": lambda parts: _index(*parts),
    "series": lambda parts: pd.Series(parts[0], index=parts[1], dtype=parts[0].dtype),
    "period": lambda parts: pd.Period(ordinal=parts[0], freq=parts[1]),
    "interval": lambda parts: pd.Interval(*parts),
    "duration": pd.Timedelta,
    "stamp": lambda index: index[0],
    "date": datetime.date.fromisoformat,
    "uuid": uuid.UUID,
    "text": str,
}


def zone_name(zone: datetime.tzinfo | None) -> str | None:
    """A name that pandas reads back: the IANA one, or a fixed offset."""
    if zone is None:
        return None
    if (offset := zone.utcoffset(None)) is not None and not getattr(zone, "key", None):
        return str(datetime.timezone(offset))
    return str(zone).rpartition("zoneinfo/")[2].removesuffix("')")  # dateutil spells out a path
