"""How well our conic and bounded hulls cover the days, against those of TulipaClustering's rules.

The rules are those of TulipaClustering 0.5.3 under the Euclidean distance, here with exact
projections so that only the choice of days differs. The table has their error over ours.
"""

import inputs
import numpy as np
import pandas as pd
from harness import parser, print_table

import energy_repset as rep
from energy_repset.kernels.projection import Hull, grow_hull


def tulipa(points, k, kind):
    """A cone is the convex hull of the days rescaled onto a plane; a bounded hull starts at 0."""
    centre = 0
    if kind == "conic":
        centre = points.mean(axis=0) / np.linalg.norm(points.mean(axis=0))
        points, kind = points / (points @ centre)[:, None], "convex"
    start = np.linalg.norm(points - centre, axis=1).argmax(keepdims=True)
    return grow_hull(points, start, np.arange(len(points)), k, kind, lazy=True)[0]


def ratios(frame):
    """Their errors over ours, summed and on the worst day, in the first year of a system."""
    year = frame[frame.index < frame.index[0] + pd.Timedelta(days=365)]
    context = rep.ProblemContext(year, missing="interpolate")
    features = rep.DirectProfileFeatureEngineer().extract(context)
    points = features.values
    for kind in ("conic", "convex_with_null"):
        for k in (6, 12, 24):
            ours = rep.HullClusteringSearch(k, kind).search(context, features).items
            a, b = (
                Hull(points[i], kind).project(points)[1] for i in (tulipa(points, k, kind), ours)
            )
            yield {"hull": kind, "sum": a.sum() / b.sum(), "worst day": a.max() / b.max()}


def summary(kind, logs):
    better, worse = (logs["sum"] > 1e-9).sum(), (logs["sum"] < -1e-9).sum()
    return {
        "`hull_type`": f'`"{kind}"`',
        "`projection_error`": f"{np.exp(logs['sum'].mean()):.2f}",
        "Worst day's error": f"{np.exp(logs['worst day'].mean()):.2f}",
        f"Ours better, worse, of {len(logs)}": f"{better}, {worse}",
    }


def main():
    frames = inputs.all_systems(parser().parse_args().data)
    logs = np.log(pd.DataFrame(row for frame in frames for row in ratios(frame)).set_index("hull"))
    print_table(summary(*group) for group in logs.groupby("hull"))


if __name__ == "__main__":
    main()
