"""The clusterers and validity indices against tsam, scikit-fuzzy and scikit-learn, and at scale.

Our times include the features and the result. The jobs at scale run on synthetic data, and their
4 GB include the context. The first run of each size builds it, so give at least two repeats.
The whole process is a child, which --cpu does not time.
"""

import subprocess
import sys
import tempfile
import tracemalloc
import warnings
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

import numpy as np
import pandas as pd
import skfuzzy
import tsam
from harness import Case, cost_within, main
from sklearn import metrics
from sklearn.cluster import MiniBatchKMeans

import energy_repset as rep
from energy_repset.kernels.centres import wcss
from energy_repset.objectives.validity import VALIDITY, Dunn, Silhouette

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


@cache
def fleet():
    rng = np.random.default_rng(0)
    profiles = rng.gamma(2, 0.5, (1_000_000, 96))
    shapes = 1 + np.sin(
        np.arange(96) / 15 * rng.uniform(1, 3, (20, 1)) + rng.uniform(0, 6, (20, 1))
    )
    profiles *= shapes[rng.integers(20, size=len(profiles))]
    return rep.ProblemContext.from_profiles(profiles)


@cache
def decades():
    fleet.cache_clear()
    rng = np.random.default_rng(0)
    index = pd.date_range("1981", "2021", freq="h", inclusive="left", tz="Europe/Berlin")
    cycles = np.sin(2 * np.pi * np.arange(len(index))[:, None] / [24, 168, 8766])
    weather = pd.DataFrame(rng.normal(size=(len(index), 20))).ewm(span=72).mean().to_numpy()
    values = np.hstack([cycles, 4 * weather]) @ rng.normal(size=(23, 300))
    values += rng.standard_normal(values.shape, dtype=np.float32)
    return rep.ProblemContext(pd.DataFrame(values, index, copy=False).add_prefix("series "))


def at_scale(name, make_context, job):
    def ours():
        job(make_context())
        return tracemalloc.get_traced_memory()[1]

    def quality(peak, _):
        values, profiles = make_context().values, make_context().profiles
        total = (peak + values.nbytes + profiles.nbytes * profiles.flags.owndata) / 1e9
        return total < 4, f"{total:.1f} GB with the context"

    return Case(name, ours, quality=quality)


def cluster_and_score(context):
    sampled = {"silhouette": Silhouette(20_000), "dunn": Dunn(20_000)}
    return rep.ObjectiveSet(VALIDITY | sampled).evaluate(run(rep.KMeansSearch(8), context))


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

    for title, job in [
        ("k-means", partial(run, rep.KMeansSearch(8))),
        ("FCM", partial(run, rep.FuzzyCMeansSearch(8))),
        ("k-means and five indices", cluster_and_score),
    ]:
        yield at_scale(f"Scale, 1,000,000 x 96, k=8: {title}", fleet, job)
    searches = [
        s(12) for s in (rep.KMeansSearch, rep.WardSearch, rep.FuzzyCMeansSearch, rep.GMMSearch)
    ]
    for search in [*searches, rep.ClusteringSearch(MiniBatchKMeans(12))]:
        name = f"Scale, 40 years x 300 columns, k=12: {type(search).__name__}"
        yield at_scale(name, decades, partial(run, search))


if __name__ == "__main__":
    main(cases)
