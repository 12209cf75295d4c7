"""Years, scenarios and other slices of the data that each have their own representatives."""

import html
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd

from energy_repset.core import summary
from energy_repset.core.errors import ConfigError, DataError, RepSetError, listing, suggest
from energy_repset.core.outputs import rows_by_label
from energy_repset.core.result import RepSetResult

CALENDAR_PARTS = {"year": "Y", "quarter": "Q", "month": "M"}


@dataclass(frozen=True, eq=False, repr=False)
class SlicedResult(Mapping[Any, RepSetResult]):
    """An ordinary result for each slice, by its label: `result[2030]` or `result["dry", 2030]`.

    Its tables are those of the slices, with the labels as outer levels of the index.

    Attributes:
        slices: The result of each slice. Its weights sum to 1, and it keeps its own totals.
        per: What the slices differ in. With several names, each label is a tuple.
        by_calendar: Those of the names that were read off the time stamps.
    """

    slices: Mapping[Any, RepSetResult]
    per: tuple[str, ...] = ("slice",)
    by_calendar: tuple[str, ...] = ()

    def __getitem__(self, label: Any) -> RepSetResult:
        return self.slices[label]

    def __iter__(self) -> Iterator[Any]:
        return iter(self.slices)

    def __len__(self) -> int:
        return len(self.slices)

    @property
    def representatives(self) -> pd.DataFrame:
        """The values by slice, representative and step."""
        return self._stacked(lambda result: result.representatives)

    @property
    def step_hours(self) -> pd.Series:
        """The length of each of those steps."""
        return self._stacked(lambda result: result.step_hours)

    @property
    def weights(self) -> pd.Series:
        """The share of its slice's hours that each representative stands for."""
        return self._stacked(lambda result: result.weights)

    @property
    def occurrences(self) -> pd.Series:
        """How often each representative repeats within its slice."""
        return self._stacked(lambda result: result.occurrences)

    @property
    def labels(self) -> pd.Series:
        """Each period's main representative."""
        return self._stacked(lambda result: result.labels)

    def reconstruct(self) -> pd.DataFrame:
        """The input as the representatives tell it, by slice and time."""
        return self._stacked(RepSetResult.reconstruct).droplevel(list(self.by_calendar))

    def disaggregate(self, output: Any) -> Any:
        """Spread a model's output over the input's time.

        Args:
            output: Rates or states: a frame or series that is indexed as `representatives` is, or
                else anything with its rows in their order.
        """
        steps = self.step_hours.index
        if len(output) != len(steps):
            raise DataError(
                f"The output has {len(output):,} rows, but the representatives have "
                f"{len(steps):,} steps. Give one row for each row of result.representatives."
            )
        if not isinstance(output, pd.DataFrame | pd.Series):
            output = pd.Series(output) if np.ndim(output) == 1 else pd.DataFrame(output)
        if not set(self.per) <= set(output.index.names):
            rows = None
            if (depth := output.index.nlevels) > 1:  # unnamed levels, or all but the slices'
                wanted = steps if depth > 2 else steps.droplevel(list(self.per))
                rows = rows_by_label(output.index, wanted)
            output = (output if rows is None else output.iloc[rows]).set_axis(steps)
        parts = _grouped(output, [output.index.get_level_values(name) for name in self.per])
        self._check_labels(parts, "The output")
        spread = self.each(lambda label, r: r.disaggregate(parts[label].droplevel(list(self.per))))
        return pd.concat(spread, names=list(self.per)).droplevel(list(self.by_calendar))

    def apply(self, df: pd.DataFrame) -> SlicedResult:
        """The same selections on other columns, of a frame that is sliced in the same way."""
        zone = next(iter(self.values())).context.index.tz
        parts = split(df, self.per, zone).frames
        self._check_labels(parts, "The frame")
        return replace(self, slices=self.each(lambda label, result: result.apply(parts[label])))

    def each(self, function: Callable[[Any, RepSetResult], Any]) -> dict[Any, Any]:
        """`function(label, result)` for each slice. An error names the slice that raised it."""
        found = {}
        for label, result in self.items():
            with naming(self.per, label):
                found[label] = function(label, result)
        return found

    def keys_of(self, label: Any) -> dict[str, Any]:
        """The parts of a label by name, such as `{"scenario": "dry", "year": 2030}`."""
        return dict(zip(self.per, label if len(self.per) > 1 else [label], strict=True))

    def title(self, label: Any) -> str:
        """A slice's name for people, such as "scenario dry, year 2030"."""
        return _title(self.per, label)

    def _stacked(self, table: Callable[[RepSetResult], Any]) -> Any:
        return pd.concat({label: table(r) for label, r in self.items()}, names=list(self.per))

    def _check_labels(self, parts: Mapping[Any, Any], what: str) -> None:
        if absent := [self.title(label) for label in self if label not in parts]:
            raise DataError(f"{what} has no rows for {listing(absent)}. Add them.")

    if not TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any:
            is_own = name[0] != "_" and name in (*dir(RepSetResult), *RepSetResult.__annotations__)
            hint = " Each slice has: use result[label], or result.each(...) for all." * is_own
            raise AttributeError(f"A SlicedResult has no {name}.{hint}")

    def __repr__(self) -> str:
        return "\n\n".join(f"{self.title(label)}: {result}" for label, result in self.items())

    def _repr_html_(self) -> str:
        return "".join(
            f"<details><summary>{html.escape(self.title(label))}</summary>"
            f"{summary.as_html(result)}</details>"
            for label, result in self.items()
        )


def slices_of(result: RepSetResult | SlicedResult) -> list[RepSetResult]:
    """The result of each slice, or the one result."""
    return list(result.values()) if isinstance(result, SlicedResult) else [result]


class Split(NamedTuple):
    """A frame for each slice, on a plain time index, and the names that the stamps gave."""

    frames: dict[Any, pd.DataFrame]
    by_calendar: tuple[str, ...]


def split(data: pd.DataFrame, per: Sequence[str], tz: Any = None) -> Split:
    """Cut a frame by levels of its index, by columns, or by parts of the calendar.

    Args:
        data: Its time stamps are its index, or the last level of it that holds any.
        per: The names to cut by, among which must be all other levels of the index.
        tz: The zone on whose clock zoned stamps are cut.
    """
    data, names = pd.DataFrame(data), list(per)
    levels = [data.index.get_level_values(i) for i in range(data.index.nlevels)]
    timed = [i for i, level in enumerate(levels) if isinstance(level, pd.DatetimeIndex)]
    if not timed:
        raise DataError("No level of the index holds time stamps. Set one, with pd.to_datetime.")
    time = levels.pop(timed[-1])
    time = time.tz_convert(tz) if tz and time.tz else time
    keys = {level.name: level for level in levels}
    if others := [name for name in keys if name not in names]:
        raise ConfigError(
            f"Besides time, the index has the level {others[0]!r}. Name it in per= too, or make "
            "columns of it with unstack."
        )
    columns = [name for name in names if name not in keys and name in data.columns]
    keys |= {name: pd.Index(data[name]) for name in columns}
    by_calendar = tuple(name for name in names if name not in keys)
    for name in by_calendar:
        if name not in CALENDAR_PARTS:
            choices = [*CALENDAR_PARTS, *keys, *data.columns]
            raise ConfigError(f"per={name!r} is unknown. {suggest(name, choices)}")
        clock, unit = time.tz_localize(None), CALENDAR_PARTS[name]
        keys[name] = clock.year if name == "year" else clock.to_period(unit).astype(str)
    if blank := [name for name, key in keys.items() if key.hasnans]:
        raise DataError(f"{listing(blank)} is missing in some rows. Fill it in, or drop them.")
    data = data.drop(columns=columns).set_axis(time)
    if by_calendar:  # those in time order, and the others in the order in which they appear
        rows = np.lexsort([keys[n].factorize(sort=n in by_calendar)[0] for n in reversed(names)])
        data, keys = data.iloc[rows], {name: key[rows] for name, key in keys.items()}
    return Split(_grouped(data, [keys[name] for name in names]), by_calendar)


@contextmanager
def naming(per: Sequence[str], label: Hashable) -> Iterator[None]:
    """Put the name of a slice in front of the errors that arise in it."""
    try:
        yield
    except RepSetError as error:
        if not isinstance(error, ImportError):
            error.args = (f"In {_title(per, label)}: {error}",)
        raise


def _grouped(table: Any, keys: list[pd.Index]) -> dict[Any, Any]:
    groups = table.groupby([key.to_numpy() for key in keys], sort=False)
    plain = {tuple(x.item() if isinstance(x, np.generic) else x for x in k): g for k, g in groups}
    return {label if len(keys) > 1 else label[0]: part for label, part in plain.items()}


def _title(per: Sequence[str], label: Any) -> str:
    parts = label if len(per) > 1 else (label,)
    return ", ".join(f"{name} {part}" for name, part in zip(per, parts, strict=True))
