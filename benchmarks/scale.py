"""Time and peak memory at full scale, on synthetic data, and behaviour past the limits.

Each case runs once, in a process of its own. Its time runs from the caller's frame to the result,
and its peak is the resident memory of the whole process, that frame included. Linux only.
"""

import multiprocessing
import resource
import signal
import time
import warnings
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from functools import partial
from itertools import groupby

import numpy as np
import pandas as pd
import synthetic
from harness import Targets, figure, named_cases, print_table

import energy_repset as rep

MEMORY_CAP = 4e9
DECADES = partial(synthetic.system, years=40, sites=100, tz="Europe/Berlin")
FLEET = partial(synthetic.profiles, 1_000_000)
SEARCHES = {
    "planning": "Planning, too large for checks",
    "kmedoids": "k-medoids",
    "kmeans": "k-means",
    "ward": "Ward",
    "hull": "Hull with blends",
    "ctpc": "CTPC",
    "snippet": "Snippet",
    "fcm": "Fuzzy c-means",
    "gmm": "Gaussian mixture",
    "duration_curve": "Duration curve",
    "combinatorial": "Combinatorial",
}
YEARS, METERS = "40 hourly years x 300 columns, k=12", "1,000,000 profiles x 96 slots, k=8"


def days_by(method, frame, **options):
    return rep.select(frame, 12, method=method, **options)


def meters_by(method, profiles, **options):
    return rep.select(rep.ProblemContext.from_profiles(profiles), 8, method=method, **options)


def foreign_clusterer(frame):
    from sklearn.cluster import MiniBatchKMeans

    return days_by("clustering", frame, estimator=MiniBatchKMeans())


def named_groups(homes, count=1_000_000):
    """From readings to stability. No frame holds so many, so blocks are summarised as on Dask."""
    from energy_repset.core.profiling import Profiling
    from energy_repset.meters.fleet import assemble
    from energy_repset.meters.options import ProfileOptions
    from energy_repset.meters.typical_days import Summariser

    options = ProfileOptions(7, "trimmed_mean", "share", (), False, "kWh", None, ())
    rng, blocks = np.random.default_rng(0), []
    stamps = pd.date_range("2024-01-01", periods=7 * 96, freq="15min")
    for positions in np.arange(count).reshape(-1, homes.shape[1]):
        habits = np.tile(rng.uniform(0.5, 1.5, (96, len(positions))), (7, 1))
        readings = pd.DataFrame(homes.to_numpy().repeat(2, axis=0) * habits, stamps, positions)
        blocks += Summariser(options, keeps_power=False)(readings, positions)
    result = rep.select(assemble(blocks, options, blocks[0].grid, Profiling(**vars(options))), 8)
    return rep.describe_groups(result), rep.stability(result)


def refused(job, data):
    resource.setrlimit(resource.RLIMIT_DATA, (int(MEMORY_CAP), int(MEMORY_CAP)))
    try:
        job(data)
    except rep.LimitError:
        return
    raise AssertionError("The job was not refused.")


def interrupted(job, data):
    """Deliver what Ctrl-C does five seconds into a job, which is repeated until then."""
    signal.signal(signal.SIGALRM, signal.default_int_handler)
    signal.alarm(5)
    with suppress(KeyboardInterrupt):
        while True:
            job(data)


def cases():
    """The name, table, title, input and job of each case."""
    for method, title in SEARCHES.items():
        yield method, YEARS, title, DECADES, partial(days_by, method)
    yield "foreign", YEARS, "scikit-learn's `MiniBatchKMeans`", DECADES, foreign_clusterer

    for method in ["kmeans", "kmedoids", "fcm"]:
        yield f"meters-{method}", METERS, SEARCHES[method], FLEET, partial(meters_by, method)
    indices = list(rep.ObjectiveSet.validity().components)
    for name, title, options in [
        ("indices", "five indices", {"scores": indices}),
        ("axis", "axis-aligned tree", {"explainer": "axis_aligned"}),
        ("oblique", "oblique tree", {"explainer": "oblique"}),
    ]:
        job = partial(meters_by, "kmeans", **options)
        yield f"meters-{name}", METERS, f"k-means and the {title}", FLEET, job
    title = "The defaults, from a week of readings to named groups, rules and stability"
    yield "meters-default", METERS, title, partial(synthetic.homes, 2000, 7), named_groups

    table = "Refused under a memory cap of 4 GB"
    exact = partial(days_by, rep.KMedoidsSearch(12, method="exact"))
    yield "limit-exact", table, "Exact k-medoids on the 40 years", DECADES, partial(refused, exact)
    ward = partial(refused, partial(meters_by, "ward"))
    yield "limit-ward", table, "Ward on the million profiles", FLEET, ward
    for method in ["ward", "snippet", "planning"]:
        job = partial(interrupted, partial(days_by, method))
        yield f"stop-{method}", "Stopped by Ctrl-C after 5 s", method.title(), DECADES, job


def in_child(make_data, job):
    warnings.simplefilter("ignore", rep.RepSetWarning)  # on sampling
    data = make_data()
    start = time.perf_counter()
    job(data)
    return time.perf_counter() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024


def measure(table, title, make_data, job, targets):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        seconds, peak = process.submit(in_child, make_data, job).result()
    targets.expect(peak < MEMORY_CAP, f"{table}, {title}: over 4 GB")
    return {table: title, "Time (s)": figure(seconds), "Peak (GB)": f"{peak / 1e9:.1f}"}


def main():
    wanted = named_cases({name: case for name, *case in cases()})
    with Targets() as targets:
        for _, rows in groupby(wanted, key=lambda case: case[0]):
            print_table(measure(*case, targets) for case in rows)


if __name__ == "__main__":
    main()
