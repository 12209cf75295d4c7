"""CPU time of the calls that ask the most of the package on modest data, one run each.

It uses public names only, so another release can be timed by putting it on PYTHONPATH.
"""

import time
import warnings
from functools import partial

import synthetic
from harness import figure, named_cases, print_table

import energy_repset as rep


def on_year(function, *arguments, **options):
    return lambda: partial(function, rep.datasets.load_example(), *arguments, **options)


def segmented_year():
    return partial(rep.select, synthetic.system(), 1, period="year", segments=500)


def wide_scores():
    result = rep.select(synthetic.system(sites=1000), 12, method="ward")
    return partial(rep.ObjectiveSet.fidelity().evaluate, result)


CASES = {
    "smallest-k": (
        '`smallest_k(df, 0.08, "planning")`',
        on_year(rep.smallest_k, 0.08, "planning"),
    ),
    "hours": ('`select(df, 100, period="hour")`', on_year(rep.select, 100, period="hour")),
    "days": ("`select(df, 300)`", on_year(rep.select, 300)),
    "segments": ('`select(df, 1, period="year", segments=500)`, synthetic', segmented_year),
    "scores": ("Fidelity scores of 12 days on 3,000 synthetic columns", wide_scores),
}
"""By name: the title, and a function that makes the input and returns the call."""


def measure(title, prepare):
    call = prepare()
    start = time.process_time()
    call()
    return {"Call": title, "CPU seconds": figure(time.process_time() - start)}


def main():
    cases = named_cases(CASES)
    warnings.simplefilter("ignore", rep.RepSetWarning)
    rep.select(rep.datasets.load_example().iloc[: 24 * 30], 4)  # imports count in no case
    print_table(measure(*case) for case in cases)


if __name__ == "__main__":
    main()
