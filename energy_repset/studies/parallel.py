"""Independent jobs through joblib, and so on any backend that it is configured with."""

from collections.abc import Callable, Sequence
from typing import Any

from energy_repset.kernels.progress import progress


def run_all[T](
    function: Callable[..., T],
    jobs: Sequence[tuple[Any, ...]],
    n_jobs: int | None,
    description: str,
) -> list[T]:
    """Call `function` with each tuple of arguments, and return the answers in order."""
    from joblib import Parallel, delayed

    # The bar counts dispatches: on Dask, return_as="generator" hangs when a job raises.
    return list(Parallel(n_jobs)(delayed(function)(*job) for job in progress(jobs, description)))
