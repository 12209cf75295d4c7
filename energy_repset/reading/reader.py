"""Read time series from CSV, Excel, Parquet and NEM12 files."""

import bz2
import csv
import datetime as dt
import gzip
import lzma
import os
import re
import zlib
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal

import pandas as pd

from energy_repset.core.errors import ConfigError, DataError, require
from energy_repset.reading.nem12 import read_nem12
from energy_repset.reading.options import ReadOptions
from energy_repset.reading.tables import read_text, read_workbook
from energy_repset.reading.wide import numbered, widen

WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
PARQUET = (".parquet", ".pq")
_OPENERS: dict[str, Any] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
_NEM12 = r'\W*(100"?,"?NEM12|200,\w{10},.*\s+300,\d{8},)'
_OTHER_KINDS = {
    rb"CDF[\x01\x02\x05]|\x89HDF": "netCDF or HDF5. Read it with rep.to_wide(xarray.open_dataset("
    "path).to_dataframe()) or, if it is a network, give pypsa.Network(path) to rep.select",
    rb"\W*LOCATION,.*\s+DESIGN CONDITIONS": "an EPW weather file. Read it with rep.to_wide("
    'pd.read_csv(path, skiprows=8, usecols=[6, 13, 21], names=["temperature", "irradiance", '
    '"wind speed"], encoding="latin-1"), start="2030-01-01", step="1h")',
    rb"\W*100,NEM13": "NEM13, which has no intervals. Ask for the meter's NEM12 file",
    rb'[\s\[]*\{\s*"': "JSON. Load it into a frame, as in rep.to_wide(pd.read_json(path))",
    rb"\W*<(?i:\?xml|!doctype|html|table)": "XML or HTML. Save its table as CSV",
    rb"PK\x03|\xd0\xcf\x11": "an archive or a workbook. Unpack it, or rename it to end in .xlsx",
    rb"PAR1": "Parquet. Rename it to end in .parquet",
}


def read_timeseries(
    path: str | os.PathLike[str],
    tz: str | dt.tzinfo | None = None,
    stamps: Literal["start", "end"] | None = None,
    *,
    sheet: str | None = None,
    encoding: str = "utf-8-sig",
    **options: Any,
) -> pd.DataFrame:
    """Read a wide or long table of time series.

    Args:
        path: A workbook, a Parquet file or folder, or text (a table or NEM12), which may be
            compressed (`.gz`, `.bz2`, `.xz`). The suffix tells which.
        tz: The zone of the result, as in `ReadOptions`.
        stamps: Whether a stamp gives the `"start"` or the `"end"` of its interval, likewise.
        sheet: The sheet to read, if several hold a table.
        encoding: The encoding of a text file.
        **options: The other fields of `ReadOptions`, for what the data cannot tell.

    Returns:
        Floats on a sorted index of distinct interval starts, with one column per series, named as
        written. Gaps stay. `attrs["notes"]` lists what was left out or reshaped.

    Raises:
        DataError: The file is faulty or ambiguous. The message names the place and the remedy.
    """
    path = Path(path).expanduser()
    how = ReadOptions(tz=tz, stamps=stamps, **options)
    try:
        "".encode(encoding)
    except LookupError:
        raise ConfigError(f'encoding="{encoding}" is unknown. Try "cp1252" or "utf-16".') from None
    if sheet is not None and path.suffix.lower() not in WORKBOOKS:
        raise ConfigError(f"{path} is no workbook, so it has no sheets. Leave out sheet=.")
    try:
        return _read(path, sheet, encoding, how)
    except UnicodeError:
        name = "UTF-8" if encoding == "utf-8-sig" else encoding
        reason = f'This is not text in {name}. Pass encoding="cp1252", "utf-16" or the like.'
    except OSError as error:
        reason = f"{error.strerror or error}."
    except (DataError, EOFError, csv.Error, lzma.LZMAError, zlib.error) as error:
        reason = str(error)
    raise DataError(f"{path}: {reason}")


def _read(path: Path, sheet: str | None, encoding: str, how: ReadOptions) -> pd.DataFrame:
    path.stat()  # one message for a missing file of any format
    notes: list[str] = []
    if (suffix := path.suffix.lower()) in PARQUET or path.is_dir():
        return widen(numbered(_read_parquet(path)), how, notes)
    with (opener := _OPENERS.get(suffix, open))(path, "rb") as file:
        head = file.read(1000)
    if suffix in WORKBOOKS and head.startswith((b"PK", b"\xd0\xcf")):
        return widen(read_workbook(path, sheet, notes), how, notes)
    if kind := next((kind for start, kind in _OTHER_KINDS.items() if re.match(start, head)), None):
        raise DataError(f"This is {kind}.")
    if suffix in WORKBOOKS:
        raise DataError("This is no workbook. If it is text, rename it to end in .csv.")
    with opener(path, "rt", encoding=encoding) as file:
        if re.match(_NEM12, head.decode(encoding, "ignore")):
            table = read_nem12(list(filter(str.strip, file)), how.zone, notes)
            return widen(table, replace(how, key=how.key or ("meter", "channel")), notes)
        return widen(*read_text(file, how, notes), notes)


def _read_parquet(path: Path) -> pd.DataFrame:
    if any(path.glob("*.csv")):
        raise DataError("This is a folder of CSV files. Name one, or use pypsa.Network(path).")
    arrow = require("pyarrow", "parquet")
    try:
        return pd.read_parquet(path, engine="pyarrow")
    except arrow.ArrowException as error:
        raise DataError(f"This is not Parquet that can be read. {error}") from None
