"""Compilation of loops that do not vectorise. Importing this module imports numba."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

F = TypeVar("F", bound=Callable[..., Any])


def compiled(function: F) -> F:
    """Compile on first call and cache on disk.

    Compiled code cannot be interrupted, so keep each call short and loop over it in Python.
    """
    return cast(F, numba.njit(cache=True, nogil=True)(function))
