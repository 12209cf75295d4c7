"""Groups of options that several commands share."""

import dataclasses
import functools
import inspect
import json
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Annotated, Any

import typer

from energy_repset.core.errors import ConfigError

File = Annotated[Path, typer.Argument(help="A CSV, Excel, Parquet or netCDF file.")]
Texts = list[str] | None


def option(text: str, metavar: str | None = None, *names: str, **settings: Any) -> Any:
    """A Typer option with its help and the name of its value."""
    return typer.Option(*names, help=text, metavar=metavar, **settings)


Overwrite = Annotated[bool, option("Replace files in the way.", None, "--overwrite")]


def with_groups(command: Callable[..., None]) -> Callable[..., None]:
    """Offer the fields of each dataclass argument of a command as options."""
    own = inspect.signature(command).parameters
    groups: dict[str, Any] = {
        name: parameter.annotation
        for name, parameter in own.items()
        if dataclasses.is_dataclass(parameter.annotation)
    }

    @functools.wraps(command)
    def gathered(**values: Any) -> None:
        for name, group in groups.items():
            values[name] = group(**{f.name: values.pop(f.name) for f in dataclasses.fields(group)})
        command(**values)

    flat = [
        field.replace(kind=field.KEYWORD_ONLY)
        for name, parameter in own.items()
        for field in (
            inspect.signature(groups[name]).parameters.values() if name in groups else [parameter]
        )
    ]
    gathered.__signature__ = inspect.Signature(flat)  # type: ignore[attr-defined]
    gathered.__annotations__ = {field.name: field.annotation for field in flat}
    return gathered


def given(group: Any) -> dict[str, Any]:
    """The options of a group that the user set."""
    return {name: value for name, value in vars(group).items() if value not in (None, [])}


@dataclasses.dataclass(frozen=True)
class Reading:
    """The arguments of `read_timeseries`."""

    tz: Annotated[str | None, option("The local zone, such as Europe/Berlin.", "ZONE")] = None
    stamps: Annotated[str | None, option("What a stamp marks of its interval.", "start|end")] = None
    columns: Annotated[Texts, option("Read only these.", "COLUMN...")] = None
    time: Annotated[Texts, option("The column of stamps.", "COLUMN...")] = None
    key: Annotated[Texts, option("What names a long table's series.", "COLUMN...")] = None
    dayfirst: Annotated[
        bool | None, option("How to read 01/02/2024.", None, "--day-first/--month-first")
    ] = None
    decimal: Annotated[str | None, option("The decimal mark.", ".|,")] = None
    na_values: Annotated[Texts, option("Marks of missing values.", "TEXT...")] = None
    duplicates: Annotated[str | None, option("Which of two values counts.", "first|last")] = None
    year: Annotated[int | None, option("Lay a typical year on this one.", "N")] = None
    start: Annotated[str | None, option("The first time, if rows have no stamps.", "DATE")] = None
    step: Annotated[str | None, option("The step of such rows, such as 1h.", "LENGTH")] = None
    sheet: Annotated[str | None, option("The sheet of a workbook.", "NAME")] = None
    encoding: Annotated[str | None, option("The text's encoding, if not UTF-8.", "NAME")] = None


@dataclasses.dataclass(frozen=True)
class Periods:
    """The arguments of `ProblemContext`."""

    period: Annotated[str, option("hour, day, week, month, year, or as 6h, 3d.", "UNIT")] = "day"
    missing: Annotated[str, option("What to do about gaps.", "raise|interpolate|skip")] = "raise"


@dataclasses.dataclass(frozen=True)
class Metering:
    """The arguments of `meter_profiles` that say what the readings are."""

    min_days: Annotated[int | None, option("Drop meters with fewer whole days.", "N")] = None
    unit: Annotated[str | None, option("Of a reading, such as kWh or kW.", "UNIT")] = None
    cumulative: Annotated[
        bool | None,
        option("Whether they are registers.", None, "--cumulative/--not-cumulative"),
    ] = None
    channels: Annotated[
        Texts,
        option("Their column, or each one's factor.", "COLUMN|LABEL=X..."),
    ] = None

    def arguments(self) -> dict[str, Any]:
        """The options as `meter_profiles` takes them."""
        arguments = given(self)
        if self.channels and any("=" in text for text in self.channels):
            arguments["channels"] = _pairs("--channels", self.channels)
        return arguments


@dataclasses.dataclass(frozen=True)
class Profiles(Metering):
    """All arguments of `meter_profiles`."""

    statistic: Annotated[
        str | None, option("What makes a typical day.", "trimmed_mean|mean|median")
    ] = None
    normalize: Annotated[str | None, option("What a profile is divided by.", "share|l2")] = None
    split: Annotated[Texts, option("A profile per part.", "season|day_type...")] = None
    positive_only: Annotated[
        bool, option("Skip days with a reading of 0 or less.", None, "--positive-only")
    ] = False
    raw: Annotated[bool, option("Compare sizes as well as shapes.", None, "--raw")] = False

    def arguments(self) -> dict[str, Any]:
        """The options as `meter_profiles` takes them."""
        arguments = super().arguments()
        return arguments | {"normalize": None} if arguments.pop("raw") else arguments


@dataclasses.dataclass(frozen=True)
class Roles:
    """The columns that planning sets against each other."""

    demand: Annotated[Texts, option("The demand columns.", "COLUMN...")] = None
    supply: Annotated[Texts, option("The wind and solar columns.", "COLUMN...")] = None


@dataclasses.dataclass(frozen=True)
class Tuning:
    """Further arguments of `workflow_for`."""

    features: Annotated[str | None, option("A feature engineer.", "NAME")] = None
    representation: Annotated[Texts, option("Models to apply.", "NAME...")] = None
    importance: Annotated[Texts, option("A column's factor.", "COLUMN=X...")] = None
    keep: Annotated[Texts, option("Include a date, max:COLUMN or min:COLUMN.", "RULE...")] = None
    segments: Annotated[int | None, option("Unequal steps per representative.", "N")] = None
    random_state: Annotated[int | None, option("The random seed.", "N", "--seed")] = None
    settings: Annotated[Texts, option("An option of the search.", "NAME=VALUE...", "--set")] = None

    def arguments(self) -> dict[str, Any]:
        """The options as `workflow_for` takes them."""
        arguments = given(self)
        if self.importance:
            arguments["importance"] = _pairs("--importance", self.importance)
        if self.keep:
            arguments["keep"] = [_rule(text) for text in self.keep]
        settings = _pairs("--set", arguments.pop("settings", ()))
        for name in settings.keys() & {"k", "method", "period", "missing", "tz"}:
            raise ConfigError(f"--set cannot change {name}. Use its option or a --workflow file.")
        return arguments | settings


def _pairs(flag: str, texts: Iterable[str]) -> dict[str, Any]:
    """Read NAME=VALUE, where the value is JSON or else text."""
    pairs = {}
    for text in texts:
        name, _, value = text.rpartition("=")
        if not name:
            raise ConfigError(f"{flag} {text!r} needs the form NAME=VALUE.")
        try:
            pairs[name] = json.loads(value)
        except ValueError:
            pairs[name] = value
    return pairs


def _rule(text: str) -> Any:
    from energy_repset.core.keep import KeepExtreme

    kind, _, columns = text.partition(":")
    if kind not in ("max", "min"):
        return text
    return KeepExtreme({columns: 1}, "max" if kind == "max" else "min")
