"""Time that is counted: the hours or periods of each date, and the steps of a whole table."""

import re
from collections import defaultdict
from dataclasses import replace

import numpy as np
import pandas as pd

from energy_repset.core.errors import DataError
from energy_repset.reading import cells, names
from energy_repset.reading.cells import LABEL, TIME_OF_DAY, Names, label_numbers, word_columns
from energy_repset.reading.options import ReadOptions, named_columns
from energy_repset.reading.stamps import Stamps

IN_A_DAY = (24, 48, 96, 144, 288, 1440, 86_400)  # what a counter reaches, from hours to seconds
IN_AN_HOUR = (2, 4, 6, 12, 60)


def find_counters(table: pd.DataFrame, dates: pd.Index, options: ReadOptions) -> Names:
    """The column that counts through each date, and any that counts through each of its hours."""
    days, columns = pd.factorize(dates)[0], [name for name in table if not names.of_series(name)]
    for name in sorted(columns, key=names.of_steps, reverse=True):
        numbers = label_numbers(table[name])
        if names.of_hours(name) and np.mean(numbers <= 25) > 0.9:
            break
        if dates.has_duplicates and _runs_through(numbers, days) and _is_time(table[name], options):
            break
    else:
        return []
    for finer in (other for other in columns if other != name):
        parts = label_numbers(table[finer])
        rivals = IN_AN_HOUR if names.of_steps(name) else IN_AN_HOUR + IN_A_DAY
        counts = _runs_through(parts, days * 10_000 + numbers) and _reach(parts, rivals)
        if names.words(finer) == "minute" or (counts and names.of_steps(finer)):
            return [name, finer]
        if counts and not word_columns(table[[finer]], options.na_values):
            raise DataError(
                f"Column {finer!r} may count time, as {name!r} does, or number the series. "
                "Name all columns of the time with time=, or the series' column with key=."
            )
    return [name]


def find_headings(table: pd.DataFrame, options: ReadOptions) -> Names:
    """The columns that each hold one time of day, if the table has a row per day."""
    if options.columns not in ((), (cells.READING,)):
        chosen = table[named_columns(options.columns, table)]
        return [*chosen] if find_headings(chosen, replace(options, columns=())) == [*chosen] else []
    if len(clocks := [name for name in table if TIME_OF_DAY.fullmatch(str(name))]) >= 4:
        return clocks
    runs = defaultdict(list)
    for name in table.columns.difference(word_columns(table, options.na_values), sort=False):
        if label := LABEL.fullmatch(str(name)):
            runs[label[1].strip("_- ")].append(name)
    found = [run for word, run in runs.items() if not names.of_series(word)]
    found = [run for run in found if _is_time(pd.Series(run, name="the header"), options)]
    if len(found) > 1:
        raise DataError(f"Runs from {found[0][0]!r} and {found[1][0]!r} fill a day. Pass columns=.")
    return found[0] if found else []


def _is_time(labels: pd.Series, options: ReadOptions) -> bool:
    """Numbered labels are times if they fill a day and are worded so. One of the two is a doubt."""
    numbers, word = _day_numbers(labels), re.split(r"\d", str(labels.iloc[0]))[0]
    bare = np.nanmin(numbers) <= 100 and names.of_readings(word)
    worded = names.of_steps(f"{labels.name} {word}") or (bare and len(pd.unique(numbers)) >= 4)
    signs = bool(_reach(numbers, IN_A_DAY)) + bool(worded and len(labels) >= 4)
    if signs == 1 and not options.length:
        raise DataError(
            f"In {labels.name}, {labels.iloc[0]} to {labels.iloc[np.nanargmax(numbers)]} may be "
            'times of day or series. Pass their length, as in step="1h", or step="1D" for series.'
        )
    return signs > 0


def _day_numbers(labels: pd.Series) -> np.ndarray:
    """The labels' numbers, with a clock such as 2330 or 23.30 as minutes."""
    numbers = label_numbers(labels)
    clock = np.round(numbers * 100) if (numbers % 1 > 0).any() else numbers
    is_clock = 2100 <= np.fmax.reduce(clock) <= 2400 and not (clock % 100 >= 60).any()
    return clock // 100 * 60 + clock % 100 if is_clock and not _reach(numbers, (24,)) else numbers


def _runs_through(numbers: np.ndarray, groups: np.ndarray) -> bool:
    """Whether the numbers count up within groups of rows, or many groups hold each as often."""
    if not 1 < (count := len(pd.unique(numbers))) <= 1500 or np.mean(numbers >= 0) < 0.9:
        return False
    rises = np.diff(numbers)[(np.diff(groups) == 0) & (np.diff(numbers) != 0)]
    often = pd.Series(numbers).groupby([groups, numbers]).size().groupby(level=0)
    whole = (often.size() >= 0.7 * count) & (often.min() == often.max())
    return bool(whole.mean() >= 0.3 or (rises == _rung(numbers)).sum() > max(len(rises) / 2, 12))


def _rung(numbers: np.ndarray) -> float:
    """The least distance between two distinct numbers, or 1."""
    return float(min(np.diff(np.unique(numbers[~np.isnan(numbers)])), default=1))


def _reach(numbers: np.ndarray, lengths: tuple[int, ...]) -> int | None:
    """Which of the `lengths` the numbers fill evenly, with room for the hour of a clock change."""
    filled = round(pd.Series(numbers).nunique() * _rung(numbers), 1)
    return next((n for n in lengths if n <= filled and np.nanmax(numbers) <= n * 25 / 24), None)


def add_counters(dates: Stamps, counters: pd.DataFrame, options: ReadOptions) -> Stamps:
    """Add a counter to dates, and perhaps a second one that counts through each hour."""
    (name, labels), *finer = counters.items()
    if re.search(r":\d\d ?(Z|UTC|GMT|\+)", str(labels.iloc[0])):
        raise DataError(f"The times in {name!r} have a zone. Write dates and times in one column.")
    length = _reach(numbers := _day_numbers(labels), IN_A_DAY)
    if not length and options.length and not finer:
        length = pd.Timedelta(days=1) / options.length * _rung(numbers)
    if not length and not names.of_hours(name):
        raise DataError(f'Column {name!r} does not fill a day. Pass its step, as in step="1h".')
    minutes, within = np.round(numbers * 1440 / (length or 24)), np.zeros(1)
    for _, column in finer:
        within = label_numbers(column) * 60 / (_reach(label_numbers(column), IN_AN_HOUR) or 60)
        minutes += within - 60 * (within.any() and minutes.min() == 60 and minutes.max() >= 1440)

    step, daily = _rung(minutes), pd.Series(minutes).groupby(dates.index)
    periods = np.nanmin(numbers) == 1 and (length not in (24, None) or names.of_periods(name))
    ends = bool(periods or 60 in within or ((daily.min() > 0) & (daily.max() >= 1440)).any())
    covered = daily.transform("max").to_numpy() + step * (not ends)
    elapsed = pd.to_timedelta(minutes - step * ends, unit="min")
    if zone := dates.zone or options.zone:
        # On the day of a clock change, a counter either follows the clock or goes on counting.
        first, last = (
            days.tz_localize(zone, ambiguous=np.ones(len(days), bool), nonexistent="shift_forward")
            for days in (dates.index, dates.index + pd.Timedelta(days=1))
        )
        lasts = (last - first).total_seconds() / 60
        goes_on = periods or (covered == lasts)[lasts != 1440].any()
        if goes_on and (covered <= lasts).all() and 1440 not in covered[lasts != 1440]:
            return Stamps(first + elapsed, paired=True)
    if (over := covered > 1440 + step / 2).any():
        raise DataError(
            f"Column {name!r} counts past the end of {dates.index[over][0]:%Y-%m-%d}. If the "
            'clocks changed then, pass their zone, as in tz="Europe/Berlin". If not, correct it.'
        )
    index = dates.index + (elapsed if periods else pd.to_timedelta(minutes, unit="min"))
    return Stamps(index, ends, dates.zone, paired=periods)


def count_steps(table: pd.DataFrame, options: ReadOptions) -> tuple[np.ndarray, Names]:
    """Each row's step from 0, and the column that numbers the steps, if there is one."""
    named, keys = named_columns(options.time, table), named_columns(options.key, table)
    texts = word_columns(table, options.na_values)
    is_long = keys or texts or any(map(names.of_series, table))
    has_calendar = any(names.of_days(name) and table[name].nunique() > 1 for name in table)
    merits = {}
    for name in named or [name for name in table if name not in keys and not names.of_series(name)]:
        numbers = pd.Series(label_numbers(table[name])).dropna().to_numpy()
        rungs = np.unique(numbers) if named else pd.unique(numbers)
        even = np.isclose(np.abs(np.diff(rungs)), _rung(rungs), rtol=0.05).sum() / (len(rungs) or 1)
        worded = names.of_steps(f"{name} {table[name].iloc[0]}")
        counts_rows = name != table.columns[-1] and even > 0.9 and rungs.min() <= 1 == _rung(rungs)
        # Numbers that start again count the steps of each series, or only the hours of each day.
        daily = len(rungs) in IN_A_DAY and not is_long and len(numbers) == table[name].count()
        cycles = len(rungs) < 0.9 * len(numbers) and (has_calendar or daily)
        if even > 0.5 and (named or ((worded or counts_rows) and not cycles)):
            merits[name] = (worded, len(rungs))
    if named and (len(named) > 1 or not merits):
        raise DataError(f"With start=, time= must name one column of step numbers, not {named}.")
    if not merits:
        series = keys or [name for name in texts if names.of_series(name)] or np.zeros(len(table))
        return table.groupby(series).cumcount().to_numpy(), []
    name = max(merits, key=merits.__getitem__)
    codes, rungs = pd.factorize(label_numbers(table[name]), sort=True)
    return np.r_[0, np.cumsum(np.round(np.diff(rungs) / _rung(rungs))), np.nan][codes], [name]
