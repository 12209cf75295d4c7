"""Time our code and a peer's in turn, check that ours is as good, and print a Markdown table.

A benchmark is a script that ends in `main(cases)`, where `cases(data)` yields `Case`s:

    python benchmarks/SCRIPT.py --data DIR [--only TEXT] [--repeats N]

DIR holds `systems/` and `meters/`. The exit status is 1 if a case misses its target or its check.
"""

import argparse
import gc
import sys
import time
import tracemalloc
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

HEADER = (
    "| Job | Ours (s) | Peer (s) | Ours / peer | Target | Quality | Our peak (MB) "
    "| Peer's peak (MB) | Met |\n|---|--:|--:|--:|--:|---|--:|--:|---|"
)
ENOUGH_SECONDS = 20
MAX_TRACED_SECONDS = 10
"""The memory of a slower peer is left out, as tracing can make it ten times slower still."""


@dataclass(frozen=True)
class Case:
    """One job, done by us and by a peer.

    Attributes:
        name: The job and the peer.
        ours: Does the job. Its input is made beforehand.
        peer: The same by the peer; None for a job that only we can do.
        target: The greatest acceptable ratio of our time to the peer's.
        quality: From our answer and the peer's, whether ours is good enough, and a few words.
    """

    name: str
    ours: Callable[[], Any]
    peer: Callable[[], Any] | None = None
    target: float = 0.5
    quality: Callable[[Any, Any], tuple[bool, str]] | None = None


def cost_within(tolerance: float, ours: float, peer: float) -> tuple[bool, str]:
    """A quality verdict: our cost is at most `tolerance`, as a share, above the peer's."""
    excess = ours / peer - 1
    return excess <= tolerance + 1e-9, f"cost {excess:+.2%}"


def best_times(jobs: list[Callable[[], Any]], repeats: int, clock: Callable[[], float]) -> list:
    """Each job's least time over runs in turn. A job stops repeating after `ENOUGH_SECONDS`."""
    times = [[] for _ in jobs]
    for _ in range(repeats):
        for job, own in zip(jobs, times, strict=True):
            if sum(own) < ENOUGH_SECONDS:
                gc.collect()
                start = clock()
                job()
                own.append(clock() - start)
    return [min(own) for own in times]


def traced(job: Callable[[], Any]) -> tuple[Any, float]:
    """A job's answer, and the most MB that Python and NumPy held for it at once.

    The input is not counted, nor is what a solver or a child process allocates by itself.
    """
    tracemalloc.start()
    try:
        return job(), tracemalloc.get_traced_memory()[1] / 1e6
    finally:
        tracemalloc.stop()


def measure(case: Case, repeats: int, clock: Callable[[], float]) -> tuple[str, bool]:
    """A row of the table, and whether the case is met."""
    jobs = [case.ours, case.peer] if case.peer else [case.ours]
    times = best_times(jobs, repeats, clock)
    answer, peak = traced(case.ours)
    peer_answer = peer_peak = None
    if case.peer and times[1] < MAX_TRACED_SECONDS:
        peer_answer, peer_peak = traced(case.peer)
    elif case.peer and case.quality:
        peer_answer = case.peer()
    met, remark = case.quality(answer, peer_answer) if case.quality else (True, "")
    versus = ["", "", ""]
    if case.peer:
        ratio = times[0] / times[1]
        met = met and ratio <= case.target
        versus = [f"{times[1]:.3g}", f"{ratio:.2g}", f"{case.target:g}"]
    peaks = ["" if mb is None else f"{mb:,.0f}" for mb in (peak, peer_peak)]
    cells = [case.name, f"{times[0]:.3g}", *versus, remark, *peaks, "yes" if met else "**no**"]
    return f"| {' | '.join(cells)} |", met


def main(cases: Callable[[Path], Iterable[Case]]) -> None:
    """Run the cases that the command line asks for."""
    parser = argparse.ArgumentParser(description=sys.modules["__main__"].__doc__)
    parser.add_argument("--data", type=Path, required=True, help="holds systems/ and meters/")
    parser.add_argument("--only", default="", help="run the jobs whose name holds this text")
    parser.add_argument("--repeats", type=int, default=5, help="runs of which the best counts")
    parser.add_argument("--cpu", action="store_true", help="CPU time, for a busy machine")
    options = parser.parse_args()
    if not options.data.is_dir() or options.repeats < 1:
        parser.error("--data must be a folder, and --repeats at least 1")
    clock, verdicts = time.process_time if options.cpu else time.perf_counter, []
    print(HEADER)
    for case in cases(options.data):
        if options.only in case.name:
            row, met = measure(case, options.repeats, clock)
            print(row, flush=True)
            verdicts.append(met)
    if not verdicts:
        parser.error(f"no job's name holds {options.only!r}")
    sys.exit(not all(verdicts))
