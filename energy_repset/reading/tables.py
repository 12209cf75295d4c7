"""Find the table in a text file or a workbook: its separator, its header and its rows."""

import csv
import itertools
import re
import warnings
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import IO, Any

import pandas as pd

from energy_repset.core.errors import ConfigError, DataError, listing, require, suggest, warn
from energy_repset.reading.cells import NUMERIC, STAMP, as_text, leave_out, places
from energy_repset.reading.names import ID, TIME
from energy_repset.reading.numbers import decimal_mark
from energy_repset.reading.options import ReadOptions
from energy_repset.reading.zones import zone_in_name

HEAD = 400  # lines that are searched for the table
_DATA = re.compile(f"{NUMERIC.pattern}|{STAMP.pattern.removeprefix('(?i)')}")
_CODE = re.compile(r"0\d|\d{16}")  # digits that a float would not keep
_UNIT = re.compile(
    r"|Units?|Einheit|UTC|[\[(].*[\])]|[-%$€£]|p\.?u\.?|°.|deg.?[CF]|(Power|Energy) \(.*"
    r"|(?:[kMGT]?(?:Wh?|VA|[Vv][Aa][Rr]h?)(?:_?(?:el|th|p))?|EUR|USD|GBP|[$€£]|m)(?:/.+)?"
)

Rows = Sequence[Sequence[str]]
Layout = tuple[list[str], int, list[int]]  # names, the first row of data, and rows of other text


def read_text(
    file: IO[str], how: ReadOptions, notes: list[str]
) -> tuple[pd.DataFrame, ReadOptions]:
    """The table of a delimited file, indexed by line, and the options with its decimal mark."""
    lines = list(itertools.islice(file, HEAD))
    separator = max("\t;|, ", key=lambda mark: _data_cells(_sample(lines), mark))
    if aligned := separator == " ":
        lines = [line.strip("# \n") for line in lines]
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    records = [(row, reader.line_num) for row in reader]
    rows = [row for row, _ in records]
    if (layout := _locate(rows)) is None:
        raise DataError(f"No table by line {HEAD}. It needs rows of numbers separated by commas.")
    names, first, _ = layout
    body = [rows[first], *_sample(rows[first:])]
    decimal = how.decimal or decimal_mark(cell for row in body for cell in row)
    if separator in ", " and not any("," in cell for row in body for cell in row):
        decimal = decimal or "."  # who groups with points does not separate with commas
    labels = {at for at, name in enumerate(names) if name in how.key or ID.search(name)}
    labels |= {at for row in body for at, cell in enumerate(row) if _CODE.match(cell)}
    labels |= {at for at, cell in enumerate(body[0]) if STAMP.fullmatch(cell)}

    file.seek(0)
    for _ in range(above := records[first - 1][1] if first else 0):
        file.readline()
    try:
        with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
            table = pd.read_csv(
                file,
                sep=r"\s+" if aligned else separator,
                names=range(max(len(names), len(body[0]))),
                dtype=dict.fromkeys(labels, object) if decimal else object,
                decimal=decimal or ".",
                keep_default_na=False,
                na_values=[""],
                skip_blank_lines=False,
                skipinitialspace=True,
            )
    except pd.errors.ParserError as error:
        reason = str(error).rpartition("error: ")[2].strip()
        reason = re.sub(r"(?<=line )\d+", lambda line: str(int(line[0]) + above), reason)
        raise DataError(f"{reason}. Check its quotes, or save a second table apart.") from None
    table.index = pd.RangeIndex(above + 1, above + 1 + len(table), name="line")
    if aligned and (short := table[0].notna() & table.iloc[:, -1].isna()).any():
        raise DataError(f"Line {short.idxmax()} is short. Write NA in gaps, and names as one word.")
    return _named(table, layout, notes), replace(how, decimal=decimal)  # type: ignore[arg-type]


def read_workbook(path: Path, sheet: str | None, notes: list[str]) -> pd.DataFrame:
    """The table of the named sheet or of the only one that has a table, indexed by row."""
    calamine = require("python_calamine", "excel")
    try:
        with calamine.CalamineWorkbook.from_path(path) as book:
            titles = book.sheet_names
            if sheet is not None and sheet not in titles:
                raise ConfigError(f"There is no sheet {sheet!r}. {suggest(sheet, titles)}")
            sheets = {}
            for title in titles if sheet is None else [sheet]:
                cells = book.get_sheet_by_name(title, load_merged_cells=False)
                sheets[title] = cells.to_python(skip_empty_area=False)
    except calamine.CalamineError as error:
        raise DataError(f"This is not a workbook that can be read: {error}.") from None
    heads = {name: [[*map(as_text, row)] for row in rows[:HEAD]] for name, rows in sheets.items()}
    layouts = {name: layout for name, head in heads.items() if (layout := _locate(head))}
    found = [name for name in layouts if _usual_column(heads[name], STAMP) is not None]
    if not (found := found or list(layouts)):
        raise DataError(f"No rows of numbers were found in {listing(map(repr, sheets))}.")
    if len(found) > 1:
        raise DataError(f"{listing(map(repr, found))} each hold a table. Name one with sheet=.")
    if others := [name for name in sheets if name not in found]:
        leave_out(notes, f"other sheets: {listing(map(repr, others))}")
    rows, layout = sheets[found[0]], layouts[found[0]]
    table = pd.DataFrame(rows, pd.RangeIndex(1, len(rows) + 1, name="row"), dtype=object)
    return _named(table.mask(table == "").iloc[layout[1] :].infer_objects(), layout, notes)


def _sample(rows: Sequence[Any]) -> Sequence[Any]:
    return rows[:: len(rows) // 17 + 1]


def _data_cells(lines: Sequence[str], separator: str) -> tuple[int, int]:
    """How many stamps and how many numbers the separator sets apart."""
    lines = [line for line in lines if separator != " " or re.fullmatch(r" *[-\d][^\t;|,]*", line)]
    rows = [next(csv.reader([line], delimiter=separator, skipinitialspace=True)) for line in lines]
    cells = [cell for row in rows if len(row) > 1 for cell in row[:50]]
    stamps = sum(bool(STAMP.fullmatch(cell)) for cell in cells)
    return stamps, sum(bool(NUMERIC.fullmatch(cell)) for cell in cells)


def _usual_column(rows: Rows, pattern: re.Pattern[str]) -> int | None:
    """The column in which most rows have their first match, if a quarter of the rows do."""
    sample = [row for row in _sample(rows) if any(map(_DATA.fullmatch, row))]
    firsts = (next((at for at, c in enumerate(r) if pattern.fullmatch(c)), None) for r in sample)
    votes = Counter(at for at in firsts if at is not None).most_common(1)
    return votes[0][0] if votes and 4 * votes[0][1] >= len(sample) else None


def _locate(rows: Rows) -> Layout | None:
    """Find the first row of data, and the header among the rows above it."""
    if any(len(row) > 9 and all(map(STAMP.fullmatch, row[-9:])) for row in rows[:9]):
        raise DataError("Transpose this table: rep.to_wide(pd.read_csv(path, index_col=0).T).")
    time = _usual_column(rows, STAMP)
    lead, pattern = (_usual_column(rows, NUMERIC), NUMERIC) if time is None else (time, STAMP)
    if lead is None:
        return None
    rows = [[cell.strip() for cell in row] + [""] * (lead + 1 - len(row)) for row in rows]
    led = [at for at, row in enumerate(rows) if pattern.fullmatch(row[lead])]
    first = next((at for at in led if any(map(NUMERIC.fullmatch, rows[at]))), led[0])
    needed = {at for at, cell in enumerate(rows[first]) if cell and at != lead}
    above = [at for at in range(first) if any(rows[at])]
    while above and above[-1] in led:  # the data starts with a gap
        first = above.pop()
    if sum(any(map(STAMP.fullmatch, rows[at])) for at in above) > 12:
        raise DataError(f"A second table starts by line {first}. Save each in a file of its own.")
    if not above:
        return [""] * len(rows[first]), first, []

    def merit(at: int) -> tuple[bool, ...]:
        """A header spans the table, and holds neither units nor numbers if another row will do."""
        row, upper = rows[at], rows[at - 1] if at else []
        cells, titled = row[:lead] + row[lead + 1 :], any(TIME.search(c) for c in row if len(c) > 3)
        spans = 2 * len(needed & {n for n, cell in enumerate(row) if cell}) > len(needed)
        units = all(map(_UNIT.fullmatch, cells))
        if sum(map(bool, upper)) > len(needed) and upper[lead]:  # the row above names everything
            units |= bool(_UNIT.fullmatch(row[lead]) or (cells[1:] and TIME.search(upper[lead])))
        return spans, titled or not units, titled or not any(map(NUMERIC.fullmatch, cells))

    header = max(reversed(above[-4:]), key=merit)
    names, used = list(rows[header]), [header]
    for at in (at for at in (header - 1, header + 1, header - 2) if at in above):
        cells = rows[at] + [""] * len(names)
        groups: Iterable[str] = itertools.accumulate(cells, lambda left, cell: cell or left)
        pairs = [(g, n) if at < header else (n, g) for n, g in zip(names, groups, strict=False)]
        joined = [name and " ".join(pair).strip() for name, pair in zip(names, pairs, strict=True)]
        if len({*joined}) > len({*names}):  # groups above or units below settle repeated names
            names, used = joined, [*used, at]
        elif at > header and zone_in_name(rows[at][lead]):
            names[lead] = joined[lead]
    # A row of numbers below the header is data with a faulty stamp, and is reported as such.
    first = next((at for at in above if at > header and not merit(at)[2]), first)
    return names, first, [at for at in above if at < first and at not in used]


def _named(table: pd.DataFrame, layout: Layout, notes: list[str]) -> pd.DataFrame:
    """Name the columns, and drop those that have neither a name nor cells."""
    names, skipped = dict(enumerate(layout[0])), pd.Index(layout[2], int, name=table.index.name)
    table = table.drop(columns=[at for at in table if not names.get(at) and not table[at].count()])
    if not any(names.values()):
        warn("The table has no header of words, so its first row was read as data.")
    elif len(table.columns) and table.columns[-1] >= len(names):
        raise DataError(
            f"More cells than the header has names: {places(table.iloc[:, -1].dropna().index)}. "
            "Name every column, and put numbers with a decimal comma in quotes."
        )
    if skipped.size:
        leave_out(notes, f"text above the data: {places(skipped + 1)}")
    return table.set_axis([names.get(at) or f"column {at + 1}" for at in table], axis=1)
