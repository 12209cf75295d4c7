"""What a user can tell the reader."""

import datetime as dt
from typing import Annotated, Any, Literal

import pandas as pd
from pydantic import BeforeValidator, Field

from energy_repset.core.config import as_tuple, component
from energy_repset.core.errors import ConfigError
from energy_repset.core.series import time_zone
from energy_repset.core.vocabulary import match_columns
from energy_repset.reading.cells import Names

_Names = Annotated[tuple[Any, ...], BeforeValidator(as_tuple)]


@component
class ReadOptions:
    """How to read a table. Whatever is not given is taken from the data, if the data can tell.

    Attributes:
        tz: The zone of the result. Naive stamps are read as its wall clock, unless the table
            states their zone; other stamps are converted to it.
        stamps: Whether a stamp gives the `"start"` or the `"end"` of its interval. By default it
            is the start, unless the column's name or the run of the stamps says otherwise.
        time: The column of stamps or step numbers, or those of the date and the time of day.
        key: The column or columns that name each row's series in a long table.
        columns: The columns of values to read, as names or shell-style patterns.
        dayfirst: Whether 01/02/2024 is in February.
        decimal: The decimal mark of numbers that are written as text.
        na_values: Further marks of a missing value, such as `"-999"`.
        duplicates: Which of two different values for one stamp counts. Equal ones count once.
        year: The year into which all stamps are moved, for a typical year.
        start: The time of the first step, for a table without stamps.
        step: The length of a step of such a table, or of what a counter beside dates counts.
        keep_empty: Whether series without any value stay, as columns of NaN.
    """

    tz: str | dt.tzinfo | None = None
    stamps: Literal["start", "end"] | None = None
    time: _Names = ()
    key: _Names = ()
    columns: _Names = ()
    dayfirst: bool | None = None
    decimal: Literal[".", ","] | None = None
    na_values: _Names = ()
    duplicates: Literal["error", "first", "last"] = "error"
    year: Annotated[int, Field(ge=1700, le=2200)] | None = None
    start: dt.datetime | None = None
    step: str | dt.timedelta | None = None
    keep_empty: bool = False

    @property
    def zone(self) -> dt.tzinfo | None:
        """The zone that `tz` names."""
        return None if self.tz is None else time_zone(self.tz)

    @property
    def length(self) -> pd.Timedelta | None:
        """The duration that `step` names."""
        length = pd.to_timedelta(self.step or "", errors="coerce")
        if (self.start or self.step) and not length >= pd.Timedelta(seconds=1):
            raise ConfigError('Pass both start="2030-01-01" and step="1h", in that form.')
        return length if self.step else None


def named_columns(patterns: tuple[Any, ...], table: pd.DataFrame) -> Names:
    """The columns that the names or patterns stand for."""
    return list(table.columns[match_columns(table.columns, patterns)]) if patterns else []
