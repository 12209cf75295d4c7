"""Work that turns out to be slow: a progress bar, and a way to stop it."""

import sys
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor


def progress[T](steps: Iterable[T], description: str, total: int | None = None) -> Iterable[T]:
    """Iterate over `steps`, with a bar after 1.5 s if a terminal or notebook is watching."""
    on_terminal = sys.stderr is not None and sys.stderr.isatty()
    if not (on_terminal or "ipykernel" in sys.modules):
        return steps
    from tqdm import tqdm

    return tqdm(steps, desc=description, total=total, delay=1.5, leave=False)


def interruptibly[T](job: Callable[[], T], cancel: Callable[[], object]) -> T:
    """Run a compiled solver in a thread of its own, so that Ctrl-C gets through and cancels it."""
    with ThreadPoolExecutor(1) as pool:
        try:
            return pool.submit(job).result()
        except KeyboardInterrupt:
            cancel()
            raise
