"""The one declaration from which a built-in component gets its validation, JSON and schema."""

import dataclasses
import functools
import inspect
import re
from annotationlib import Format
from collections.abc import Callable, Mapping
from typing import Annotated, Any, dataclass_transform

import pydantic
from pydantic import BeforeValidator, Field

from energy_repset.core.errors import ConfigError, suggest


def as_tuple(value: Any) -> tuple[Any, ...]:
    """Let one value stand for a tuple of one."""
    if value is None:
        return ()
    is_many = hasattr(value, "__iter__") and not isinstance(value, str | Mapping)
    return tuple(value) if is_many else (value,)


def signature(function: Callable[..., Any]) -> inspect.Signature:
    """That of a user's class or function, whose annotations may be for a type checker alone."""
    return inspect.signature(function, annotation_format=Format.FORWARDREF)


def _as_names(columns: Any) -> tuple[str, ...]:
    return tuple(map(str, as_tuple(columns)))


def with_text_keys(given: Any) -> Any:
    """Let a mapping or a series be keyed by any labels, such as numbers or tuples."""
    return {str(key): value for key, value in given.items()} if hasattr(given, "items") else given


Count = Annotated[int, Field(ge=1)]
Seed = Annotated[int, Field(ge=0)]
Positive = Annotated[float, Field(gt=0, allow_inf_nan=False)]
NonNegative = Annotated[float, Field(ge=0, allow_inf_nan=False)]
Share = Annotated[float, Field(gt=0, le=1)]
Patterns = Annotated[tuple[str, ...], BeforeValidator(_as_names)]
"""Column names or shell-style patterns such as `"wind_*"`; one or several."""
BY_COLUMN = BeforeValidator(with_text_keys)
"""Annotates a mapping from column names or patterns."""

_CONFIG = pydantic.ConfigDict(extra="forbid", arbitrary_types_allowed=True)


@dataclass_transform(frozen_default=True, field_specifiers=(dataclasses.field, Field))
def component[T](cls: type[T]) -> type[T]:
    """Make a frozen pydantic dataclass that raises `ConfigError` for bad arguments."""
    built: Any = pydantic.dataclasses.dataclass(cls, frozen=True, config=_CONFIG)
    validate, names = built.__init__, list(inspect.signature(built).parameters)

    @functools.wraps(validate)
    def checked(self: T, /, *args: object, **options: object) -> None:
        try:
            validate(self, *args, **options)
        except pydantic.ValidationError as error:
            raise ConfigError(describe_faults(built, error)) from None
        for name, given in (dict(zip(names, args, strict=False)) | options).items():
            if _truth_became_number(given, getattr(self, name)):
                raise ConfigError(
                    f"{cls.__name__}: {name}={given!r:.80} needs a number, not a truth value."
                )

    built.__init__ = checked
    return built  # type: ignore[no-any-return]


def _truth_became_number(given: Any, kept: Any) -> bool:
    """Whether validation read True as 1, as it would a `yes` in a YAML file."""
    if isinstance(given, Mapping) and isinstance(kept, Mapping):
        given, kept = list(given.values()), list(kept.values())
    if isinstance(given, list | tuple) and isinstance(kept, list | tuple):
        return any(map(_truth_became_number, given, kept, strict=False))
    return isinstance(given, bool) and type(kept) in (int, float)


def describe_faults(cls: Any, error: pydantic.ValidationError) -> str:
    """One line for each faulty argument of a component: what was given and what is allowed."""
    names = list(inspect.signature(cls).parameters)
    lines: dict[object, str] = {}
    for fault in error.errors():
        where = fault["loc"][0] if fault["loc"] else None
        name = names[where] if isinstance(where, int) and where < len(names) else where
        given, reason = f"{name}={fault['input']!r:.80}", fault["msg"].removeprefix("Value error, ")
        match fault["type"]:
            case "unexpected_keyword_argument":
                line = f"there is no option {name!r}. {suggest(name, names)}"
            case "missing":
                line = f"{name} is required."
            case "literal_error":
                choices = re.findall(r"'([^']*)'", fault["ctx"]["expected"])
                line = f"{given} is unknown. {suggest(fault['input'], choices)}"
            case _:
                line = reason if name is None else f"{given} is invalid. {reason.rstrip('.')}."
        lines.setdefault(name, f"{cls.__name__}: {line}")
    return "\n".join(lines.values())
