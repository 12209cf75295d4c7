"""K-medoids, hull, CTPC and Snippet against tsam and kmedoids, and on every system."""

from functools import partial

import kmedoids
import numpy as np
import pandas as pd
import tsam
from harness import Case, cost_within, main
from sklearn.metrics import pairwise_distances

import energy_repset as rep

DIRECT = rep.DirectProfileFeatureEngineer()
AS_TSAM = rep.DirectProfileFeatureEngineer(scale="range")
WORKFLOWS = {
    "k-medoids": rep.Workflow(DIRECT, rep.KMedoidsSearch(12)),
    "k-medoids by swaps": rep.Workflow(DIRECT, rep.KMedoidsSearch(12, method="pam")),
    "hull with blends": rep.Workflow(
        DIRECT, rep.HullClusteringSearch(12), rep.BlendedRepresentationModel()
    ),
    "CTPC": rep.Workflow(DIRECT, rep.CTPCSearch(12)),
    "Snippet": rep.Workflow(DIRECT, rep.SnippetSearch(12)),
}


def twelve_each(results, _):
    return all(len(result.selection) == 12 for result in results), "12 each"


def proven_medoids(year):
    def quality(ours, peer):
        distances = pairwise_distances(ours.features.values)
        labels = np.asarray(peer.cluster_assignments)
        clusters = (np.ix_(labels == label, labels == label) for label in np.unique(labels))
        cost = sum(distances[cluster].sum(axis=0).min() for cluster in clusters)
        is_good, remark = cost_within(1e-6, ours.scores["inertia"], cost)
        return is_good and ours.diagnostics["proven"], f"{remark}, gap {ours.diagnostics['gap']:g}"

    workflow = rep.Workflow(AS_TSAM, rep.KMedoidsSearch(12, method="exact"))
    cluster = tsam.ClusterConfig(method="kmedoids")
    return Case(
        "k-medoids with a proven optimum, 12 of 365 days (tsam)",
        partial(workflow.run, year),
        partial(tsam.aggregate, year, 12, cluster=cluster),
        0.1,
        quality,
    )


def hourly_segments(year):
    def quality(ours, peer):
        durations = peer.segment_durations[0]
        points = pd.DataFrame(ours.features.values)
        means = points.groupby(np.repeat(np.arange(len(durations)), durations)).transform("mean")
        return cost_within(0.001, ours.scores["wcss"], np.square(points - means).sum().sum())

    workflow = rep.Workflow(AS_TSAM, rep.CTPCSearch(1000, representative="mean"))
    segments = tsam.SegmentConfig(n_segments=1000)
    return Case(
        "8,760 hours into 1,000 segments (tsam)",
        lambda: workflow.run(rep.ProblemContext(year, "hour")),
        partial(tsam.aggregate, year, 1, period_duration=len(year), segments=segments),
        0.1,
        quality,
    )


def meter_day_medoids(readings):
    days = readings.to_numpy(dtype=float).T.reshape(-1, 96)
    days = np.random.default_rng(0).permutation(days[days.any(axis=1)])[:5000]
    days /= np.linalg.norm(days, axis=1, keepdims=True)
    search = rep.KMedoidsSearch(12, method="pam")
    workflow = rep.Workflow(rep.DirectProfileFeatureEngineer(scale=None), search)
    return Case(
        "k-medoids, 5,000 x 96, k=12, distances included (kmedoids)",
        lambda: workflow.run(rep.ProblemContext.from_profiles(days)),
        lambda: kmedoids.fasterpam(pairwise_distances(days), 12, random_state=0),
        0.5,
        lambda ours, peer: cost_within(0.005, ours.scores["inertia"], peer.loss),
    )


def cases(data):
    year = pd.read_parquet(data / "systems/genx_new_england.parquet")
    default_tsam = partial(tsam.aggregate, year, 12)
    for name, workflow in WORKFLOWS.items():
        job = f"{name}, 12 from 365 days (tsam's default)"
        yield Case(job, partial(workflow.run, year), default_tsam, 5)
    yield proven_medoids(year)
    yield hourly_segments(year)
    yield meter_day_medoids(pd.read_parquet(data / "meters/swiss_537_15min_7weeks.parquet"))
    for path in sorted((data / "systems").glob("*.parquet")):
        series = pd.read_parquet(path)
        yield Case(
            f"All the searches above on {path.stem}",
            lambda series=series: [workflow.run(series) for workflow in WORKFLOWS.values()],
            quality=twelve_each,
        )


if __name__ == "__main__":
    main(cases)
