"""One row per date, holding the date that represents it."""

import numpy as np
import pandas as pd

from energy_repset.core.context import ProblemContext
from energy_repset.core.errors import ConfigError, listing
from energy_repset.core.horizon import calendar_of
from energy_repset.core.result import RepSetResult
from energy_repset.core.slicer import DAY
from energy_repset.export.counts import refuse_blends, refuse_gaps, refuse_segments
from energy_repset.export.files import names_for_model
from energy_repset.kernels.arrays import IntArray


def to_calliope(result: RepSetResult) -> dict[str, pd.DataFrame]:
    """The tables for Calliope's `time_cluster`.

    Weeks, months and windows become pairs of dates. Calliope counts the rows for its weights and
    scales investment costs to them, so several years need no horizon.

    Args:
        result: Whole days, each assigned to one representative: see
            [`rounded`][energy_repset.export.rounded].

    Returns:
        `cluster_days` (datesteps, cluster) and `timeseries` (timesteps and the input's columns).
        Calliope reads only dates from the first, so the second is the whole input with the
        representatives' values on their dates. It is on the local wall clock, 24 hours a day.
        A 29 February that the data leaves out is in the second alone, and so counts for nothing.
    """
    refuse_segments(result, "Calliope")
    refuse_gaps(result, "Calliope")
    days = _whole_days(result)
    refuse_blends(result, "Calliope")
    calendar, layout = calendar_of(result, "Calliope"), result.layout
    grid, date_of = days.need_calendar().grid, days.need_calendar().item
    length = grid.shape[1]

    # Each date takes the steps of one representative day, which lies at the same slots.
    midday = grid[:, length // 2]
    part = np.ravel(result.choice.shares.argmax(axis=1))[calendar.item[midday]]
    slots = (calendar.slot[midday] // length * length)[:, None] + np.arange(length)
    steps, cluster = np.unique(layout.lookup[part[:, None], slots], axis=0, return_inverse=True)
    homes = _distinct(date_of[layout.rows[steps[:, length // 2]]], len(days))

    values = result.context.values[grid]
    values[homes] = result.values[steps]
    # Calliope takes the time to the next stamp for a step's length, so no date may be absent.
    every_date = pd.period_range(days.items[0], days.items[-1])
    values = values[days.items.get_indexer(every_date, method="pad")].reshape(-1, values.shape[2])
    names = names_for_model(result.context.columns, "Calliope")
    series = pd.DataFrame(values, columns=names)
    step, dates = pd.Timedelta(calendar.step), days.items.strftime("%Y-%m-%d")
    first, midnight = calendar.index[0].tz_localize(None), days.items[0].start_time
    stamps = pd.date_range(midnight + (first - midnight) % step, periods=len(values), freq=step)
    series.insert(0, "timesteps", stamps, allow_duplicates=True)
    pairs = pd.DataFrame({"datesteps": dates, "cluster": dates[homes[cluster.ravel()]]})
    return {"cluster_days": pairs, "timeseries": series}


def _distinct(wanted: IntArray, n_days: int) -> IntArray:
    """A date for each representative day: its own, or the nearest free one if that is taken.

    Overlapping windows share dates, and so do the days that a partial period borrows.
    """
    homes, is_free = wanted.copy(), ~np.isin(np.arange(n_days), wanted)
    for day in np.flatnonzero(pd.Index(wanted).duplicated()):
        free = np.flatnonzero(is_free)
        homes[day] = free[np.abs(free - wanted[day]).argmin()]
        is_free[homes[day]] = False
    return homes


def _whole_days(result: RepSetResult) -> ProblemContext:
    context = result.context
    assert context.slicer is not None
    if (context.slicer.hours or 24) % 24 or DAY % calendar_of(result, "Calliope").step:
        raise ConfigError(
            "Calliope clusters whole days, which these periods or steps do not make up. "
            'Select with period="day", on steps that divide a day.'
        )
    days = ProblemContext(pd.Series(0.0, context.index))
    if len(partial := days.items[~days.need_calendar().seen.all(axis=1)]):
        raise ConfigError(
            f"Calliope would count the partial days {listing(partial)} in full. "
            "Trim the data to whole days."
        )
    return days
