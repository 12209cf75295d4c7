"""The same job by us and by tsam, kmedoids, scikit-fuzzy or scikit-learn: time, quality, memory.

Our times include the checks of the data, the features and the result.
"""

import subprocess
import sys
import tempfile
import tracemalloc
import warnings
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import inputs
import kmedoids
import numpy as np
import pandas as pd
import skfuzzy
import tsam
from harness import Targets, best_times, figure, parser, print_table
from sklearn import metrics

import energy_repset as rep

AS_TSAM = rep.DirectProfileFeatureEngineer(scale="range")
UNSCALED = rep.DirectProfileFeatureEngineer(scale=None)
READ = "import sys, pandas; df = pandas.read_csv(sys.argv[1], index_col=0, parse_dates=True); "
MAX_TRACED_SECONDS = 10
"""The memory of a slower peer is left out, as tracing can make it ten times slower still."""


@dataclass(frozen=True)
class Case:
    """One job, done by us and by a peer, on input that is made beforehand.

    Attributes:
        quality: From our answer and the peer's, whether ours is good enough, and a few words.
            A job without it runs in a child process, whose memory is not traced either.
        target: The greatest acceptable ratio of our time to the peer's.
    """

    job: str
    ours: Callable
    peer_name: str
    peer: Callable
    quality: Callable | None = None
    target: float = 0.5


def on_profiles(search, profiles):
    return rep.Workflow(UNSCALED, search).run(rep.ProblemContext.from_profiles(profiles))


def cost_within(tolerance, ours, peer):
    excess = ours / peer - 1
    return excess <= tolerance + 1e-9, "same cost" if abs(excess) < 1e-6 else f"cost {excess:+.2%}"


def scatter(points, labels):
    """The sum of squared distances to the clusters' means."""
    means = pd.DataFrame(points).groupby(np.asarray(labels)).transform("mean")
    return np.square(points - means.to_numpy()).sum()


def whole_process(year_csv):
    def process(code):
        return partial(subprocess.run, [sys.executable, "-c", READ + code, year_csv], check=True)

    ours = process("import energy_repset as rep; rep.select(df, 12, method='ward').representatives")
    peer = process("import tsam; tsam.aggregate(df, 12).cluster_representatives")
    return Case("Whole process: import, read a year, 12 days by Ward", ours, "tsam", peer)


def typical_days(systems):
    def same_clusters(ours, peer):
        agreement = metrics.adjusted_rand_score(ours.choice.labels, peer.cluster_assignments)
        return agreement == 1, "same clusters" if agreement == 1 else f"agreement {agreement:.3f}"

    def as_tight(ours, peer):
        both = ours.choice.labels, peer.cluster_assignments
        return cost_within(0.005, *(scatter(ours.features.values, labels) for labels in both))

    for name, search, method, quality, target in [
        ("Ward", rep.WardSearch(12), "hierarchical", same_clusters, 0.5),
        ("k-means", rep.KMeansSearch(12), "kmeans", as_tight, 0.2),
    ]:
        settings = {"cluster": tsam.ClusterConfig(method=method), "preserve_column_means": False}
        for title, frame in systems.items():
            ours = partial(rep.Workflow(AS_TSAM, search).run, frame)
            peer = partial(tsam.aggregate, frame, 12, **settings)
            yield Case(f"{name}, 12 days, {title}", ours, "tsam", peer, quality, target)


def proven_medoids(year):
    def quality(ours, peer):
        distances = metrics.pairwise_distances(ours.features.values)
        labels = np.asarray(peer.cluster_assignments)
        clusters = (np.ix_(labels == label, labels == label) for label in np.unique(labels))
        cost = sum(distances[cluster].sum(axis=0).min() for cluster in clusters)
        is_good, remark = cost_within(1e-6, ours.scores["inertia"], cost)
        return (is_good, remark) if ours.diagnostics["proven"] else (False, "not proven")

    ours = partial(rep.Workflow(AS_TSAM, rep.KMedoidsSearch(12, method="exact")).run, year)
    peer = partial(tsam.aggregate, year, 12, cluster=tsam.ClusterConfig(method="kmedoids"))
    return Case("k-medoids with a proven optimum, 12 of 365 days", ours, "tsam", peer, quality, 0.1)


def hourly_segments(year):
    def quality(ours, peer):
        labels = np.repeat(np.arange(1000), peer.segment_durations[0])
        return cost_within(0.001, ours.scores["wcss"], scatter(ours.features.values, labels))

    workflow = rep.Workflow(AS_TSAM, rep.CTPCSearch(1000, representative="mean"))
    segments = tsam.SegmentConfig(n_segments=1000)
    return Case(
        "8,760 hours into 1,000 segments",
        lambda: workflow.run(rep.ProblemContext(year, "hour")),
        "tsam",
        partial(tsam.aggregate, year, 1, period_duration=len(year), segments=segments),
        quality,
        0.1,
    )


def swapped_medoids(days):
    return Case(
        "k-medoids, 5,000 x 96, k=12, with distances",
        partial(on_profiles, rep.KMedoidsSearch(12, method="pam"), days),
        "kmedoids",
        lambda: kmedoids.fasterpam(metrics.pairwise_distances(days), 12, random_state=0),
        lambda ours, peer: cost_within(0.005, ours.scores["inertia"], peer.loss),
    )


def fuzzy(days):
    workflow = rep.Workflow(UNSCALED, rep.FuzzyCMeansSearch(8, m=1.1, max_iter=50, tol=0))
    context = rep.ProblemContext.from_profiles(days)

    def ours():
        with warnings.catch_warnings(action="ignore", category=rep.RepSetWarning):  # stops short
            return workflow.run(context)

    return Case(
        "Fuzzy c-means, 20,000 x 96, k=8, 50 iterations",
        ours,
        "scikit-fuzzy",
        lambda: skfuzzy.cmeans(days.T, 8, 1.1, error=0, maxiter=50, seed=0),
        lambda ours, peer: cost_within(0.005, ours.scores["fuzzy_wcss"], peer[4][-1]),
    )


def indices(days):
    workflow = rep.Workflow(rep.DirectProfileFeatureEngineer(), rep.KMeansSearch(8))
    result = workflow.run(rep.ProblemContext.from_profiles(days))
    names = ["silhouette", "calinski_harabasz", "davies_bouldin"]
    points, labels = result.features.values, result.choice.labels

    def quality(ours, peer):
        error = max(abs(ours[name] / peer[name] - 1) for name in names)
        return error < 1e-9, "same values" if error < 1e-9 else f"off by {error:.0e}"

    return Case(
        "Five indices, 20,000 x 96",
        lambda: rep.ObjectiveSet.validity().evaluate(replace(result)),  # a copy has no memo
        "scikit-learn's three",
        lambda: {name: getattr(metrics, f"{name}_score")(points, labels) for name in names},
        quality,
    )


def cases(data):
    systems = inputs.systems(data)
    year = next(iter(systems.values()))
    with tempfile.TemporaryDirectory() as folder:
        year.to_csv(year_csv := Path(folder, "year.csv"))
        yield whole_process(year_csv)
    yield from typical_days(systems)
    yield proven_medoids(year)
    yield hourly_segments(year)
    days = inputs.meter_days(data)
    yield swapped_medoids(np.random.default_rng(0).permutation(days)[:5000])
    yield fuzzy(days[:20_000])
    yield indices(days[:20_000])


def traced(job):
    """A job's answer, and the most MB that Python and NumPy held for it at once."""
    tracemalloc.start()
    try:
        return job(), f"{tracemalloc.get_traced_memory()[1] / 1e6:,.0f}"
    finally:
        tracemalloc.stop()


def measure(case, options, targets):
    answers = []  # so that a slow peer need not run again
    our_time, peer_time = best_times([case.ours, lambda: answers.append(case.peer())], options)
    ratio, remark, our_peak, peer_peak = our_time / peer_time, "", "", ""
    targets.expect(ratio <= case.target, f"{case.job}: ratio over {case.target}")
    if case.quality:
        ours, our_peak = traced(case.ours)
        peer, peer_peak = traced(case.peer) if peer_time < MAX_TRACED_SECONDS else (answers[0], "")
        is_good, remark = case.quality(ours, peer)
        targets.expect(is_good, f"{case.job}: {remark}")
    return {
        "Job": case.job,
        "Peer": case.peer_name,
        "Ours (s)": figure(our_time),
        "Peer (s)": figure(peer_time),
        "Ratio": figure(ratio),
        "Our quality": remark,
        "Ours (MB)": our_peak,
        "Peer (MB)": peer_peak,
    }


def main():
    options = parser(timed=True).parse_args()
    with Targets() as targets:
        wanted = (case for case in cases(options.data) if options.only in case.job)
        print_table(measure(case, options, targets) for case in wanted)


if __name__ == "__main__":
    main()
