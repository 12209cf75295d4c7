"""What the benchmarks share: their options, their timing, and their Markdown tables."""

import argparse
import gc
import sys
import time
from itertools import chain
from pathlib import Path

ENOUGH_SECONDS = 20


def folder(text):
    if not Path(text).is_dir():
        raise argparse.ArgumentTypeError(f"{text} is not a folder")
    return Path(text)


def parser(*, data=True, timed=False):
    """The running script's command line, with the options for real data and for timing."""
    made = argparse.ArgumentParser(
        description=sys.modules["__main__"].__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    if data:
        made.add_argument("--data", type=folder, help="real files, in systems/ and meters/")
    if timed:
        made.add_argument("--only", default="", help="run the jobs whose name holds this text")
        made.add_argument("--repeats", type=int, default=5, help="runs of which the best counts")
        made.add_argument(
            "--cpu",
            dest="clock",
            action="store_const",
            const=time.process_time,
            default=time.perf_counter,
            help="CPU time, for a busy machine; it does not see child processes",
        )
    return made


def named_cases(cases):
    """The values of those cases that the command line names, or of all."""
    options = parser(data=False)
    options.add_argument("names", nargs="*", help=f"by default all of:\n{' '.join(cases)}")
    names = options.parse_args().names or cases
    if unknown := [name for name in names if name not in cases]:
        options.error(f"no case {unknown[0]!r}; there are {', '.join(cases)}")
    return [cases[name] for name in names]


def best_times(jobs, options):
    """Each job's least time over runs in turn. A job stops repeating after `ENOUGH_SECONDS`."""
    times = [[] for _ in jobs]
    for _ in range(max(options.repeats, 1)):
        for job, own in zip(jobs, times, strict=True):
            if sum(own) < ENOUGH_SECONDS:
                gc.collect()
                start = options.clock()
                job()
                own.append(options.clock() - start)
    return [min(own) for own in times]


def figure(number):
    """Two significant digits, or more where that avoids an exponent."""
    return f"{number:,.0f}" if number >= 9.95 else f"{number:#.2g}"


class Targets:
    """Collects the targets that are missed, and fails the script at its end if there are any."""

    def __init__(self):
        self.missed = []

    def __enter__(self):
        return self

    def __exit__(self, kind, *_):
        if self.missed and kind is None:
            sys.exit("\n".join(["Missed:", *self.missed]))

    def expect(self, is_met, message):
        if not is_met:
            self.missed.append(message)


def print_table(rows):
    """Print mappings of heading to cell as they come. Columns of numbers are aligned right."""
    rows = iter(rows)
    if (first := next(rows, None)) is None:
        return
    rules = ["--:" if str(cell)[:1] in "0123456789" else "---" for cell in first.values()]
    print(f"| {' | '.join(first)} |\n|{'|'.join(['---', *rules[1:]])}|")
    for row in chain([first], rows):
        print(f"| {' | '.join(str(row.get(heading, '')) for heading in first)} |", flush=True)
    print()
