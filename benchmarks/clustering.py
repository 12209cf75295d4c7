"""The clusterers and validity indices against tsam, scikit-fuzzy and scikit-learn.

Our times include the checks of the data, the features and the result.
The whole process is a child, which --cpu does not time.
"""

import subprocess
import sys
import tempfile
import warnings
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import skfuzzy
import tsam
from harness import Case, cost_within, main
from sklearn import metrics

import energy_repset as rep
from energy_repset.kernels.centres import wcss

SYSTEMS = ("genx_new_england", "europe_2017_wide", "oahu_2006_2019")
PROFILES = rep.DirectProfileFeatureEngineer()
TSAM_SCALING = rep.DirectProfileFeatureEngineer(scale="range")
READ = "import sys, pandas; df = pandas.read_csv(sys.argv[1], index_col=0, parse_dates=True); "


def run(search, data, features=PROFILES):
    return rep.Workflow(features, search).run(data)


def by_tsam(frame, method):
    cluster = tsam.ClusterConfig(method=method)
    return tsam.aggregate(frame, 12, cluster=cluster, preserve_column_means=False)


def same_clusters(ours, peer):
    agreement = metrics.adjusted_rand_score(ours.choice.labels, peer.cluster_assignments)
    return agreement == 1, f"adjusted Rand index {agreement:.3f}"


def inertia_within(ours, peer):
    both = ours.choice.labels, np.asarray(peer.cluster_assignments)
    return cost_within(0.005, *(wcss(ours.features.values, x, np.ones(len(x))) for x in both))


def whole_process(year_csv):
    def process(code):
        return partial(subprocess.run, [sys.executable, "-c", READ + code, year_csv], check=True)

    ours = "import energy_repset as rep; rep.select(df, 12, method='ward').representatives"
    peer = "import tsam; tsam.aggregate(df, 12).cluster_representatives"
    return Case("Whole process: a year to 12 days by Ward; tsam", process(ours), process(peer))


def meter_days(readings, count):
    days = readings.to_numpy(dtype=float).T.reshape(-1, 96)
    days = days[days.any(axis=1)][:count]
    return days / np.linalg.norm(days, axis=1, keepdims=True)


def fuzzy(days):
    search = rep.FuzzyCMeansSearch(8, m=1.1, max_iter=50, tol=0)
    context, raw = (
        rep.ProblemContext.from_profiles(days),
        rep.DirectProfileFeatureEngineer(scale=None),
    )

    def ours():
        with warnings.catch_warnings(action="ignore", category=rep.RepSetWarning):  # stops short
            return run(search, context, raw)

    return Case(
        "FCM, 20,000 x 96, k=8, 50 iterations; scikit-fuzzy",
        ours,
        lambda: skfuzzy.cmeans(days.T, 8, 1.1, error=0, maxiter=50, seed=0),
        quality=lambda ours, peer: cost_within(0.005, ours.scores["fuzzy_wcss"], peer[4][-1]),
    )


def indices(days):
    result = run(rep.KMeansSearch(8), rep.ProblemContext.from_profiles(days))
    names = ["silhouette", "calinski_harabasz", "davies_bouldin"]
    points, labels = result.features.values, result.choice.labels

    def quality(ours, peer):
        error = max(abs(ours[name] / peer[name] - 1) for name in names)
        return error < 1e-9, f"within {error:.0e}"

    return Case(
        "Five indices, 20,000 x 96; scikit-learn's three",
        lambda: rep.ObjectiveSet.validity().evaluate(replace(result)),  # a copy has no memo
        lambda: {name: getattr(metrics, f"{name}_score")(points, labels) for name in names},
        quality=quality,
    )


def cases(data):
    systems = {name: pd.read_parquet(data / "systems" / f"{name}.parquet") for name in SYSTEMS}
    with tempfile.TemporaryDirectory() as folder:
        systems[SYSTEMS[0]].to_csv(year_csv := Path(folder) / "year.csv")
        yield whole_process(year_csv)
    for title, search, method, target, quality in [
        ("Ward", rep.WardSearch(12), "hierarchical", 0.5, same_clusters),
        ("k-means", rep.KMeansSearch(12), "kmeans", 0.2, inertia_within),
    ]:
        for name, frame in systems.items():
            ours, peer = partial(run, search, frame, TSAM_SCALING), partial(by_tsam, frame, method)
            yield Case(f"{title}, 12 days of {name}; tsam", ours, peer, target, quality)

    days = meter_days(pd.read_parquet(data / "meters" / "swiss_537_15min_7weeks.parquet"), 20_000)
    yield fuzzy(days)
    yield indices(days)


if __name__ == "__main__":
    main(cases)
