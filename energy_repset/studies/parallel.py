"""Independent jobs through joblib, and so on any backend that it is configured with."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from energy_repset.kernels.progress import progress

T = TypeVar("T")


def run_all(
    function: Callable[..., T],
    jobs: Sequence[tuple[Any, ...]],
    n_jobs: int | None,
    description: str,
) -> list[T]:
    """Call `function` with each tuple of arguments, and return the answers in order."""
    from joblib import Parallel, delayed

    answers = Parallel(n_jobs, return_as="generator")(delayed(function)(*job) for job in jobs)
    return list(progress(answers, description, len(jobs)))
