"""Our input error over that of tsam's best setting for each case, at k=8 and k=24.

Both sides are judged by tsam's own measures, recomputed here from their reconstructions: the root
mean square, over all columns scaled to [0, 1], of the error in time and in the duration curve.
Running all of tsam's settings takes minutes.
"""

import itertools
import warnings
from dataclasses import replace

import inputs
import numpy as np
import pandas as pd
import tsam
from harness import Targets, parser, print_table

import energy_repset as rep

KS = (8, 24)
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


def tsam_errors(df, k):
    with warnings.catch_warnings(action="ignore"):
        return pd.DataFrame({name: measure(df, told) for name, told in tsam_settings(df, k)})


def ratios(df, k):
    """For each row of the table, our error over tsam's, and the most that is acceptable."""

    def ours(error, search, *models):
        result = rep.Workflow(RANGE, search, models or None).run(df)
        return measure(df, result.reconstruct())[error]

    theirs = tsam_errors(df, k)
    best, medoids = theirs.min(axis=1), theirs["hierarchical, medoid"]
    means, curves = (
        rep.KMeansSearch(k, representative="mean", n_init=50),
        rep.DurationCurveSearch(k),
    )
    blend = rep.BlendedRepresentationModel("convex")
    whole = rep.RoundedRepresentationModel()  # split days would blur the reconstructed curve
    series = rep.DistributionRepresentationModel("series", keep_extremes=False)
    yield ("Reconstruction", "k-means' means"), ours("rmse", means) / best["rmse"], 1
    yield ("Reconstruction", "Convex blends of them"), ours("rmse", means, blend) / best["rmse"], 1
    row = "Duration curve", "Duration-curve search and distribution"
    yield row, ours("duration", curves, whole, series) / best["duration"], 1
    row = "Duration curve, against tsam's unrescaled medoids", "Real days"
    yield row, ours("duration", curves) / medoids["duration"], 0.5


def main():
    systems, cells = inputs.systems(parser().parse_args().data), {}
    with Targets() as targets:
        for (title, df), k in itertools.product(systems.items(), KS):
            for row, ratio, most in ratios(df, k):
                targets.expect(ratio <= most, f"{row[1]}, {title}, k={k}: {ratio:.4f}")
                digits = 3 if ratio > 0.98 else 2
                cells.setdefault(row, {}).setdefault(title, []).append(f"{ratio:.{digits}f}")
        print_table(
            {"Error": error, "Ours": ours} | {title: ", ".join(x) for title, x in row.items()}
            for (error, ours), row in cells.items()
        )


if __name__ == "__main__":
    main()
