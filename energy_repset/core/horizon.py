"""How much time the weights of a model add up to."""

import math
from numbers import Real
from typing import Literal

import pandas as pd

from energy_repset.core.calendar import Calendar
from energy_repset.core.context import ProblemContext
from energy_repset.core.errors import ConfigError
from energy_repset.core.result import RepSetResult
from energy_repset.core.slicer import localized

Horizon = Literal["year", "data"] | float | None
"""`"year"` for 8,760 hours, `"data"` for all hours of the input, or a number of hours.

None stands for `"data"`, but is refused for data that is longer than a year.
"""

YEAR = 8760.0
_ONE_YEAR = pd.DateOffset(years=1)
_LONGEST_YEAR = 53 * 168  # a year in whole weeks


def horizon_factor(hours: float, horizon: Horizon) -> float:
    """The factor on the weights of data that covers `hours`."""
    if horizon is None and hours > _LONGEST_YEAR:
        raise ConfigError(
            f"The data covers {hours / YEAR:.1f} years, so state what the model's costs and "
            'limits refer to: horizon="year" for one year, or horizon="data" for all of it.'
        )
    if horizon is None or horizon == "data":
        return 1.0
    if horizon == "year":
        return YEAR / hours
    if isinstance(horizon, bool) or not isinstance(horizon, Real) or not 0 < horizon < math.inf:
        raise ConfigError(
            f'horizon={horizon!r} is invalid. Give "year", "data" or a positive number of hours.'
        )
    return float(horizon) / hours


def weight_factor(context: ProblemContext, horizon: Horizon) -> float:
    """The factor on the weights of a context's periods, which also stand for the skipped ones."""
    hours = float(period_hours(context).sum())
    return horizon_factor(hours, horizon) * hours / float(context.mass.sum())


def period_hours(context: ProblemContext) -> pd.Series:
    """The hours of every period of the input in time order, the skipped ones included.

    Where the last period was skipped, the data is taken to end with it, or at a whole year in it.
    """
    kept, skipped = pd.Series(context.mass, context.items), context.dropped.index
    if context.slicer is None or skipped.empty:
        return kept
    slicer, first = context.slicer, context.origin
    if slicer.unit == "hour":
        return pd.concat([kept, pd.Series(1.0, skipped)]).sort_index()
    opening = skipped.start_time if isinstance(skipped, pd.PeriodIndex) else skipped
    origin = slicer.clock(pd.DatetimeIndex([first]))[0]
    start, end = slicer.bounds(slicer.clock(opening), int(origin))
    if skipped[-1] > context.items[-1]:
        years = pd.date_range(first.tz_localize(None), pd.Timestamp(end[-1]), freq=_ONE_YEAR)
        if start[-1] <= (anniversary := years[-1].value) > origin:
            end[-1] = anniversary
    opens, closes = (localized(pd.to_datetime(t), first.tz) for t in (start.clip(origin), end))
    lengths = pd.Series((closes - opens).total_seconds() / 3600, skipped)
    hours = pd.concat([kept, lengths]).sort_index()
    return hours[hours > 0]


def calendar_of(result: RepSetResult, target: str) -> Calendar:
    """The calendar of a result, which must be one of periods."""
    return result.context.need_calendar(target, "This result groups meters: export it as tables.")
