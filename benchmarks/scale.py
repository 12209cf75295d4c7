"""Time and peak memory at full scale, on synthetic data, and behaviour past the limits.

    python benchmarks/scale.py [TEXT]    runs the jobs whose name holds TEXT

Each job has a process of its own. Its time runs from the caller's frame to the result, and its
peak is the resident memory of the whole process, that frame included. Linux only.
"""

import multiprocessing
import resource
import signal
import sys
import time
import warnings
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import numpy as np
import pandas as pd

import energy_repset as rep
from energy_repset.objectives.validity import VALIDITY

MEMORY_CAP = 4e9


def decades():
    """40 hourly years of 100 loads, 100 wind sites and 100 solar sites under common weather."""
    rng = np.random.default_rng(0)
    index = pd.date_range("1981", "2021", freq="h", inclusive="left", tz="Europe/Berlin")
    weather = pd.DataFrame(rng.normal(size=(len(index), 12))).ewm(span=72).mean().to_numpy()
    season = np.cos(2 * np.pi * index.day_of_year.to_numpy() / 365)
    daylight = np.maximum(np.sin((index.hour.to_numpy() - 6) * np.pi / 12), 0)
    values = np.empty((300, len(index)))
    for site in range(100):
        local = weather @ rng.normal(0, 2.5, (12, 3)) + rng.normal(0, 0.3, (len(index), 3))
        load, wind, sun = 1 / (1 + np.exp(-local.T))
        values[site] = 100 + 15 * season + 25 * daylight + 20 * load
        values[100 + site] = wind**2 * (0.8 + 0.2 * season)
        values[200 + site] = sun * daylight * (0.7 - 0.3 * season)
    columns = [f"{kind}_{site}" for kind in ("load", "wind", "solar") for site in range(100)]
    return pd.DataFrame(values.T, index, columns, copy=False)


def fleet():
    """1,000,000 noisy profiles of 96 slots, around 20 shapes."""
    rng = np.random.default_rng(0)
    phases = np.arange(96) / 15 * rng.uniform(1, 3, (20, 1)) + rng.uniform(0, 6, (20, 1))
    profiles = rng.gamma(2, 0.5, (1_000_000, 96))
    for first, shape in enumerate(1 + np.sin(phases)):
        profiles[first::20] *= shape
    return profiles


def days_by(method, frame, **options):
    return rep.select(frame, 12, method=method, **options)


def meters_by(method, profiles, **options):
    return rep.select(rep.ProblemContext.from_profiles(profiles), 8, method=method, **options)


def foreign_clusterer(frame):
    from sklearn.cluster import MiniBatchKMeans

    return days_by("clustering", frame, estimator=MiniBatchKMeans())


def refused(job, data):
    resource.setrlimit(resource.RLIMIT_DATA, (int(MEMORY_CAP), int(MEMORY_CAP)))
    try:
        job(data)
    except rep.LimitError:
        return "refused"
    raise AssertionError("The job was not refused.")


def interrupted(job, data):
    """Deliver what Ctrl-C does five seconds into a job."""
    signal.signal(signal.SIGALRM, signal.default_int_handler)
    start = time.perf_counter()
    signal.alarm(5)
    try:
        job(data)
    except KeyboardInterrupt:
        return f"stopped {time.perf_counter() - start - 5:.1f} s after the signal"
    signal.alarm(0)
    return "ended before the signal"


def jobs():
    searches = ["planning", "kmedoids", "kmeans", "ward", "hull", "ctpc", "snippet", "fcm", "gmm"]
    for method in [*searches, "duration_curve", "combinatorial"]:
        yield f"40 years: {method}", decades, partial(days_by, method)
    yield "40 years: MiniBatchKMeans", decades, foreign_clusterer
    for method in ["kmeans", "kmedoids", "fcm"]:
        yield f"1,000,000 meters: {method}", fleet, partial(meters_by, method)
    kmeans = partial(meters_by, "kmeans")
    yield "1,000,000 meters: kmeans, five indices", fleet, partial(kmeans, scores=list(VALIDITY))
    for tree in ["axis_aligned", "oblique"]:
        yield f"1,000,000 meters: kmeans, {tree} tree", fleet, partial(kmeans, explainer=tree)

    exact = rep.Workflow(rep.DirectProfileFeatureEngineer(), rep.KMedoidsSearch(12, method="exact"))
    yield "Limit: exact k-medoids, 40 years", decades, partial(refused, exact.run)
    yield "Limit: Ward, 1,000,000 meters", fleet, partial(refused, partial(meters_by, "ward"))
    for method in ["ward", "snippet", "planning"]:
        yield f"Ctrl-C: {method}, 40 years", decades, partial(interrupted, partial(days_by, method))


def measure(make_data, job):
    warnings.simplefilter("ignore", rep.RepSetWarning)  # on sampling
    data = make_data()
    start = time.perf_counter()
    answer = job(data)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024
    return time.perf_counter() - start, peak, answer if isinstance(answer, str) else ""


def main(only=""):
    print("| Job | Time (s) | Peak (GB) | |\n|---|--:|--:|---|")
    for name, make_data, job in jobs():
        if only in name:
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
                seconds, peak, remark = process.submit(measure, make_data, job).result()
            remark = remark if peak < MEMORY_CAP else "**over 4 GB**"
            print(f"| {name} | {seconds:.3g} | {peak / 1e9:.1f} | {remark} |", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
