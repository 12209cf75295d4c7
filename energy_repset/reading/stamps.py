"""Time stamps from text, in the spellings of spreadsheets and data portals."""

import datetime as dt
import re
from typing import NamedTuple

import numpy as np
import pandas as pd

from energy_repset.reading.cells import STAMP, TIME_OF_DAY, cell_fault, distinct
from energy_repset.reading.options import ReadOptions
from energy_repset.reading.zones import Zone, apply_marks

_PLAIN_ISO = re.compile(r"\d{4}-\d\d-\d\d([T ])\d\d:\d\d(:\d\d)?")
_CLOCK = r"(?i)^(\d\d?)(?:[:.]?([0-5]\d)(?:[:.]?([0-5]\d(?:\.\d+)?))?)? ?(?:([ap])\.?m\.?)?$"
_SURE = ("%Y %m %d", "%Y%m%d", "%d %b %Y", "%d %b %y", "%b %d %Y")
_DAY = np.timedelta64(24, "h")  # as a time of day, it can only end an interval


class Stamps(NamedTuple):
    """The time of each row, and what the table says of it."""

    index: pd.DatetimeIndex  # NaT where a row has none
    ends: bool = False  # the stamps end their intervals
    zone: Zone = None  # whose wall clock naive stamps show
    paired: bool = False  # both ends of each interval are known, and these are the starts


def parse_stamps(column: pd.Series, options: ReadOptions) -> Stamps:
    """Read a column of dates, stamps or intervals, each distinct part once. The rest is NaT."""
    if column.dtype.kind == "M":
        index = pd.DatetimeIndex(column)
        return Stamps(index if index.tz else index.round("s"))  # spreadsheets drift by milliseconds
    codes, cells = distinct(column)
    if iso := _PLAIN_ISO.fullmatch(str(column.iloc[0])):
        spelling = f"%Y-%m-%d{iso[1]}%H:%M{':%S' if iso[2] else ''}"
        plain = pd.to_datetime([*cells, None], format=spelling, errors="coerce", cache=False)
        if not plain[:-1].hasnans:
            return Stamps(plain[codes])
    parts = [m.groups("") if (m := STAMP.fullmatch(str(c))) else ("",) * 4 for c in [*cells, ""]]
    dates, clocks, closings, marks = np.array(parts, dtype=object).T
    for at in np.flatnonzero([closing.startswith(" (") for closing in closings]):
        marks[at] = closings[at][2:].partition(")")[0]  # the start has a zone mark of its own
    days, doubtful = _days(dates, options.dayfirst)
    if doubtful.any():
        problem = "may have the day or the month first. Pass dayfirst=True or dayfirst=False."
        raise cell_fault(column, doubtful[codes], problem)
    times = _times(clocks)
    index, zone = apply_marks(pd.DatetimeIndex(days + times), marks, options.zone)
    return Stamps(index[codes], _DAY in times, zone, paired=any(closings))


def add_clock(dates: Stamps, column: pd.Series) -> Stamps:
    """Add a column of times of day, such as `13:15` or `13:15 - 13:30`, to dates."""
    codes, cells = distinct(column)
    matches = [TIME_OF_DAY.fullmatch(str(cell)) for cell in [*cells, ""]]
    times = _times(np.array([match[1] if match else "?" for match in matches]))
    spans = [at for at, cell in enumerate(cells) if isinstance(cell, dt.timedelta)]
    times[spans] = pd.to_timedelta([cells[at] for at in spans]).round("s")
    paired = any(match and match[2] for match in matches)
    return Stamps(dates.index + times[codes], _DAY in times, dates.zone, paired)


def from_numbers(numbers: np.ndarray, *, named: bool) -> pd.DatetimeIndex | None:
    """Read digits such as 2024013123 or, if `named` as time, Unix times or serial days."""
    codes, each = pd.factorize(numbers, use_na_sentinel=False)
    filled = np.sort(each[~np.isnan(each)])
    middle, gaps = np.median(filled) if filled.size else 0, np.diff(filled)
    for digits, spelling in ((8, "%Y%m%d"), (10, "%Y%m%d%H"), (12, "%Y%m%d%H%M")):
        if 19 <= middle / 10 ** (digits - 2) < 22:
            index = pd.to_datetime([f"{n:.0f}" for n in each], format=spelling, errors="coerce")
            if index.notna().sum() > 0.9 * filled.size:
                return index[codes]
    if not named or not gaps.size or np.isclose(gaps, np.median(gaps), rtol=0.1).mean() < 0.8:
        return None  # time advances evenly, and a series called "real-time load" does not
    for per_second in (1, 1e3):
        if filled[0] >= 3e8 * per_second and filled[-1] < 5e9 * per_second:
            return pd.to_datetime(numbers / per_second, unit="s", utc=True)
    if filled[0] >= 10_000 and filled[-1] < 80_000:
        return pd.to_datetime(numbers, unit="D", origin="1899-12-30").round("min")
    return None


def _times(clocks: np.ndarray) -> np.ndarray:
    """The time since midnight, or NaT if there is no such time."""
    codes, spelled = pd.factorize(clocks)
    parts = pd.Series([clock.replace(",", ".") or "0" for clock in spelled]).str.extract(_CLOCK)
    hour, half = parts[0].astype(float), parts[3].map({"a": 0, "A": 0, "p": 12, "P": 12})
    hour = hour.where(half.isna(), hour.where(hour <= 12) % 12 + half)
    seconds = (3600 * hour + parts[[1, 2]].astype(float).fillna(0) @ [60, 1]).round()
    return np.array(pd.to_timedelta(seconds.where(seconds <= 86_400), unit="s")[codes])


def _days(dates: np.ndarray, dayfirst: bool | None) -> tuple[np.ndarray, np.ndarray]:
    """The dates in the order of day and month that fits the most, and where another fits too."""
    codes, spelled = pd.factorize(dates)
    texts = [" ".join(re.findall(r"\d+|(?<![a-z])[a-z]{3}", date.lower())) for date in spelled]

    def read(*spellings: str) -> pd.Series:
        tries = [pd.to_datetime(texts, format=s, errors="coerce").values for s in _SURE + spellings]
        return pd.Series(np.fmin.reduce(tries))

    orders = {None: ("%d %m", "%m %d"), True: ("%d %m",), False: ("%m %d",)}[dayfirst]
    ranked = sorted((read(f"{order} %Y", f"{order} %y") for order in orders), key=pd.Series.count)
    best, rival, other = ranked[-1], ranked[0], read("%y %m %d")
    # With two-digit years, 24-01-30 and 24-01-31 are a day apart and not a year.
    closer = other.max() - other.min() < best.max() - best.min()
    if dayfirst is None and other.count() >= best.count() and closer:
        best = rival = other
    doubtful = (rival != best) & best.notna() & (rival.count() == best.count())
    return best.to_numpy()[codes], doubtful.to_numpy()[codes]
