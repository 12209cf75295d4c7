"""Writing a set of files, with users' text kept as text."""

import re
from collections.abc import Iterable, Mapping
from pathlib import Path

import pandas as pd

from energy_repset.core.errors import ConfigError, listing
from energy_repset.storage.atomic import PathLike, writing_all

_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")
_GZIP = {"method": "gzip", "compresslevel": 3, "mtime": 0}


def write_files(
    files: Mapping[str, pd.DataFrame | str],
    folder: PathLike,
    overwrite: bool = False,
    stale: Iterable[Path] = (),
) -> list[Path]:
    """Write frames as CSV, without their index, and text as it is: all of them or none.

    Text that a spreadsheet would run as a formula gets an apostrophe in front. The `stale` files
    are in the way as well, and go when the others are overwritten.
    """
    if Path(folder).is_file():
        raise ConfigError(f"{folder} is a file. Give the name of a folder.")
    paths = [Path(folder, name) for name in files]
    with writing_all(paths, overwrite, stale) as drafts:
        for draft, (name, content) in zip(drafts, files.items(), strict=True):
            if isinstance(content, str):
                draft.write_text(content, encoding="utf-8")
            else:  # RFC 4180 line ends also make the writer quote a stray carriage return
                table, packing = _inert(content), _GZIP if name.endswith(".gz") else None
                table.to_csv(draft, index=False, lineterminator="\r\n", compression=packing)
    return paths


def names_for_model(columns: pd.Index, target: str) -> list[str]:
    """Column names as text. A model must match them exactly, so none may need escaping."""
    names = [str(column) for column in columns.to_flat_index()]
    if formulas := [repr(name) for name in names if _FORMULA.match(name)]:
        raise ConfigError(
            f"A spreadsheet would run the names {listing(formulas)} in the {target} files as "
            "formulas. Rename those columns, as in result.apply(df.rename(columns=...))."
        )
    return names


def _inert(frame: pd.DataFrame) -> pd.DataFrame:
    safe = frame.set_axis([_as_text(name) for name in frame.columns.to_flat_index()], axis=1)
    for position, dtype in enumerate(frame.dtypes):
        if dtype.kind == "O":
            codes, cells = pd.factorize(frame.iloc[:, position], use_na_sentinel=False)
            safe.isetitem(position, pd.Series(map(_as_text, cells), dtype=object).to_numpy()[codes])
    return safe


def _as_text(cell: object) -> object:
    if isinstance(cell, tuple | pd.Period):
        cell = str(cell)
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell
