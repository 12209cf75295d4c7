"""The package's errors and warnings. Each message names the cause and the remedy."""

import difflib
import importlib
import warnings
from collections.abc import Iterable
from contextlib import AbstractContextManager
from types import ModuleType


class RepSetError(ValueError):
    """Base of every error that the user can put right."""


class DataError(RepSetError):
    """The data or a file is faulty."""


class ConfigError(RepSetError):
    """An option is unknown or invalid, or a combination has no meaning."""


class LimitError(RepSetError):
    """The work asked for is beyond a stated limit."""


class SolverError(RepSetError):
    """A search or solver ended without a usable answer."""


class MissingExtraError(RepSetError, ImportError):
    """An optional dependency is not installed."""


class RepSetWarning(UserWarning):
    """The result stands, but falls short of what was asked."""


def warn(message: str) -> None:
    """Issue a `RepSetWarning`."""
    warnings.warn(message, RepSetWarning, stacklevel=3)


def quietly() -> AbstractContextManager[object]:
    """Hide the package's warnings, about work that the user may never see."""
    return warnings.catch_warnings(action="ignore", category=RepSetWarning)


def listing(values: Iterable[object], most: int = 8) -> str:
    """Join values with commas, counting those past the first `most`."""
    names = [str(value) for value in values]
    rest = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + rest


def counted(number: int, noun: str) -> str:
    """A number with its noun: "1 day" or "1,095 days"."""
    return f"{number:,} {noun}{'s' * (number != 1)}"


def suggest(given: object, choices: Iterable[object]) -> str:
    """The choice nearest to `given` as a question, and the list of choices."""
    names = [str(choice) for choice in choices]
    folded = {name.casefold(): name for name in names}
    close = difflib.get_close_matches(str(given).casefold(), folded, n=1, cutoff=0.5)
    question = f"Did you mean {folded[close[0]]!r}? " if close else ""
    return f"{question}Choose from {listing(map(repr, names), most=16)}."


def require(module: str, extra: str) -> ModuleType:
    """Import an optional dependency, or name the extra that installs it."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise MissingExtraError(
            f"This needs {error.name}, which is not installed. Install energy-repset with its "
            f'"{extra}" extra, as in: pip install ".[{extra}]"'
        ) from error
