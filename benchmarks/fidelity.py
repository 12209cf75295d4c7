"""Input error against tsam's best setting, and the time of a search by score.

Both sides are judged by tsam's own measures, recomputed here from their reconstructions: the root
mean square, over all columns scaled to [0, 1], of the error in time and in the duration curve.
Only the first job has a target for time. Before its first row, each system and k runs all of
tsam's settings, which takes minutes.
"""

import functools
import itertools
import warnings
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import tsam
from harness import Case, main

import energy_repset as rep

SYSTEMS = ["genx_new_england", "europe_2017_wide", "oahu_2006_2019"]
RANGE = rep.DirectProfileFeatureEngineer(scale="range")
METHODS = ["hierarchical", "contiguous", "averaging", "kmeans", "kmaxoids", "kmedoids"]
REPRESENTATIONS = {
    **{name: name for name in ["mean", "medoid", "maxoid", "distribution", "distribution_minmax"]},
    "global distribution": tsam.Distribution(scope="global"),
}


def measure(df, told):
    spans = (df.max() - df.min()).replace(0, 1).to_numpy()
    x, y = df.to_numpy() / spans, told[df.columns].to_numpy() / spans
    gaps = {"rmse": x - y, "duration": np.sort(x, axis=0) - np.sort(y, axis=0)}
    return {name: np.sqrt(np.mean(gap**2)) for name, gap in gaps.items()}


def tsam_settings(df, k):
    """The reconstruction by each method and representation, with and without rescaling."""
    for method in METHODS:
        if method == "kmedoids" and len(df) > 8784:
            continue  # its MILP has a variable for each pair of days
        np.random.seed(0)  # noqa: NPY002 (tsam draws from the global generator)
        cluster = tsam.ClusterConfig(method=method, representation="mean")
        clustering = tsam.aggregate(df, k, cluster=cluster).clustering
        for (name, how), rescale in itertools.product(REPRESENTATIONS.items(), [False, True]):
            if rescale and name not in ("medoid", "maxoid"):
                continue  # the others have the totals already
            config = tsam.ClusterConfig(method=method, representation=how)
            changes = {"cluster_config": config, "cluster_centers": None, "representation": how}
            setting = replace(clustering, preserve_column_means=rescale, **changes)
            yield f"{method}, {name}" + ", rescaled" * rescale, setting.apply(df).reconstructed


@functools.cache
def tsam_errors(path, k):
    df = pd.read_parquet(path)
    with warnings.catch_warnings(action="ignore"):
        errors = {name: measure(df, told) for name, told in tsam_settings(df, k)}
    return pd.DataFrame(errors).T


def accuracy_case(job, path, workflow, error, setting=None, share=1):
    """Our error against `share` of that of tsam's best setting, or of a given one."""
    df, k = pd.read_parquet(path), workflow.search_algorithm.k

    def quality(result, _):
        ours, peer = measure(df, result.reconstruct())[error], tsam_errors(path, k)[error]
        rival = setting or peer.idxmin()
        words = f"{ours:.5f} against {peer[rival]:.5f} ({rival}): {ours / peer[rival]:.4f}"
        return ours <= share * peer[rival], words

    return Case(f"{job}, {path.stem}, k={k}", lambda: workflow.run(df), quality=quality)


def cases(data: Path):
    df = pd.read_parquet(data / "systems" / "genx_new_england.parquet")
    search = rep.CombinatorialSearch(4, rep.ObjectiveSet(["wasserstein", "correlation"]))
    yield Case(
        "4 of 12 months by Wasserstein and correlation, against tsam's 12 days",
        lambda: rep.Workflow(RANGE, search).run(rep.ProblemContext(df, "month")),
        lambda: tsam.aggregate(df, 12),
        target=3,
        quality=lambda ours, _: (ours.diagnostics["candidates"] == 495, "all 495 subsets"),
    )
    for system, k in itertools.product(SYSTEMS, [8, 24]):
        path = data / "systems" / f"{system}.parquet"
        means = rep.KMeansSearch(k, representative="mean", n_init=50)
        curves = rep.DurationCurveSearch(k)
        blend = rep.BlendedRepresentationModel("convex")
        whole = rep.RoundedRepresentationModel()  # split days would blur the reconstructed curve
        series = rep.DistributionRepresentationModel("series", keep_extremes=False)
        yield accuracy_case("RMSE of means", path, rep.Workflow(RANGE, means), "rmse")
        yield accuracy_case("RMSE of blends", path, rep.Workflow(RANGE, means, blend), "rmse")
        synthetic, real = rep.Workflow(RANGE, curves, (whole, series)), rep.Workflow(RANGE, curves)
        yield accuracy_case("Duration RMSE", path, synthetic, "duration")
        yield accuracy_case(
            "Duration RMSE of real days", path, real, "duration", "hierarchical, medoid", 0.5
        )


if __name__ == "__main__":
    main(cases)
