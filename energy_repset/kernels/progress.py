"""A progress bar for work that turns out to be slow."""

import sys
from collections.abc import Iterable
from typing import TypeVar

T = TypeVar("T")


def progress(steps: Iterable[T], description: str, total: int | None = None) -> Iterable[T]:
    """Iterate over `steps`, with a bar after 1.5 s if a terminal or notebook is watching."""
    on_terminal = sys.stderr is not None and sys.stderr.isatty()
    if not (on_terminal or "ipykernel" in sys.modules):
        return steps
    from tqdm import tqdm

    return tqdm(steps, desc=description, total=total, delay=1.5, leave=False)
