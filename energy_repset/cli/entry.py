"""The entry point, which turns errors and warnings into short messages."""

import atexit
import gc
import io
import os
import sys
import warnings
from collections.abc import Sequence

import typer

from energy_repset.cli.commands import app
from energy_repset.cli.messages import say
from energy_repset.core.errors import RepSetError


def main(args: Sequence[str] | None = None) -> int:
    """Run a command, and return 0, 1 for a fault, 2 for wrong usage or 130 for Ctrl-C."""
    if args is None:  # the process is ours
        args = sys.argv[1:]
        # Imports make many objects and no garbage. Searching them is a sixth of a short run.
        gc.set_threshold(10_000)
        atexit.register(gc.freeze)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    with warnings.catch_warnings():
        warnings.showwarning = lambda message, *_, **__: say("Warning", message)
        try:
            return app([*args] or ["--help"], prog_name="energy-repset", standalone_mode=False) or 0
        except KeyboardInterrupt, typer.Abort:
            return 130
        except Exception as error:
            if os.environ.get("ENERGY_REPSET_TRACEBACK"):
                raise
            say("Error", _describe(error))
            return getattr(error, "exit_code", 1)


def _describe(error: Exception) -> str:
    if isinstance(error, RepSetError | ImportError):
        return str(error)
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}."
    if isinstance(error, typer.TyperException):
        return f"{error.format_message().rstrip('.')}. See --help."
    return f"{error!r}. Set ENERGY_REPSET_TRACEBACK=1 to see where it came from."
