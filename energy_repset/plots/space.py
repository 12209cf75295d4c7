"""The items among their features, and how much of those the principal components keep."""

from typing import Literal

import numpy as np

from energy_repset.core.errors import ConfigError, suggest
from energy_repset.core.features import Features
from energy_repset.core.result import RepSetResult
from energy_repset.kernels.arrays import FloatArray
from energy_repset.kernels.pca import principal_axes
from energy_repset.kernels.validity import stratified_sample
from energy_repset.plots import style
from energy_repset.plots.assignment import badge
from energy_repset.plots.naming import item_name, literal, numbered
from energy_repset.plots.slices import by_slice
from energy_repset.plots.style import Figure

_MOST_POINTS = {"pca": 5_000, "tsne": 2_000}
_MOST_BADGES = 40


@by_slice
def feature_space(
    result: RepSetResult, method: Literal["pca", "tsne"] = "pca", random_state: int = 0
) -> Figure:
    """The items on a plane, in the colour of their main representative.

    Args:
        result: Of periods or meters.
        method: `"pca"` projects the search's features on their two leading components, and shows
            about 5,000 items at most. `"tsne"` keeps neighbours together, but not distances,
            and shows about 2,000. A sample draws on every group.
        random_state: Seeds the sample and t-SNE.
    """
    if method not in _MOST_POINTS:
        raise ConfigError(f"method={method!r} is unknown. {suggest(method, _MOST_POINTS)}")
    context, choice, features = result.context, result.choice, result.features.values
    rng = np.random.default_rng(random_state)
    sample = stratified_sample(choice.labels, _MOST_POINTS[method], rng)
    own = choice.locate(features)[:: choice.span] if choice.k <= _MOST_BADGES else features[:0]
    points = np.vstack([features[sample], own])
    plane, titles = _tsne(points, random_state) if method == "tsne" else _pca(points)

    labels, traces = choice.labels[sample], []
    hover = np.array([literal(item_name(item)) for item in context.items[sample]], dtype=object)
    names = numbered(result)
    hover += [f" → {names[label]}" for label in labels]
    for shade in np.unique(labels % len(style.PALETTE)):
        rows = np.flatnonzero(labels % len(style.PALETTE) == shade)
        marker = {"color": style.colour(int(shade)), "size": 7 if len(sample) < 1000 else 4}
        dots = {"x": plane[rows, 0], "y": plane[rows, 1], "hovertext": hover[rows]}
        look = {"mode": "markers", "marker": marker, "opacity": 0.8, "showlegend": False}
        traces.append({**dots, **look, "hoverinfo": "text"})
    traces += [badge([x], [y], i, names[i]) for i, (x, y) in enumerate(plane[len(sample) :])]

    note = f"Each dot is one {context.noun}."
    if len(sample) < len(context):
        note += f" A sample of {len(sample):,} of {len(context):,} is shown."
    if method == "tsne":
        note += " Neighbours stay close; long distances mean nothing."
    axis = {"zeroline": False, "showticklabels": method == "pca"}
    x_axis, y_axis = ({"title": title, **axis} for title in titles)
    title = f"Feature space by {'PCA' if method == 'pca' else 't-SNE'}"
    return style.figure(title, note, traces, 420, xaxis=x_axis, yaxis=y_axis)


def _pca(points: FloatArray) -> tuple[FloatArray, list[str]]:
    mean = points.mean(axis=0)
    axes, shares = principal_axes(points, mean, np.ones(len(mean)), lambda _: 2)
    plane, shares = np.zeros((len(points), 2)), np.append(shares, 0)
    plane[:, : len(axes)] = (points - mean) @ axes.T
    return plane, [f"component {i + 1} ({shares[i]:.0%} of the variance)" for i in (0, 1)]


def _tsne(points: FloatArray, seed: int) -> tuple[FloatArray, list[str]]:
    from sklearn.manifold import TSNE

    start, _ = _pca(points)
    titles = ["t-SNE 1", "t-SNE 2"]
    if not start.any():  # all items are equal
        return start, titles
    perplexity = min(30, max(1, (len(points) - 1) / 3))
    start *= 1e-4 / start[:, 0].std()  # scikit-learn's own start, but also for one feature
    model = TSNE(perplexity=perplexity, init=start, max_iter=500, random_state=seed)
    return model.fit_transform(points), titles


def explained_variance(features: Features | RepSetResult) -> Figure:
    """Each principal component's share of the variance, and the running total.

    Args:
        features: What a `PCAFeatureEngineer` made, or a result that ran on it.
    """
    features = features.features if isinstance(features, RepSetResult) else features
    if "explained_variance_ratio" not in features.fitted:
        raise ConfigError("These features are not principal components. Use PCAFeatureEngineer.")
    kept = len(features.names)
    shares = np.asarray(features.fitted["explained_variance_ratio"])[: max(2 * kept, 12)]
    number, total = np.arange(1, len(shares) + 1), np.cumsum(shares)
    bars = [
        {"type": "bar", "x": number[part], "y": shares[part], "name": name, "marker_color": shade}
        for name, part, shade in [
            ("kept", slice(kept), style.ACCENT),
            ("left out", slice(kept, None), style.PALE),
        ]
    ]
    running = style.marked(number, total, style.INK, "running total")
    return style.figure(
        "Explained variance",
        f"Components kept: {kept:,}, with {total[kept - 1]:.1%} of the variance.",
        [*bars, running],
        300,
        xaxis={"title": "component", "dtick": 1 if len(shares) <= 30 else None},
        yaxis={"tickformat": ".0%", "hoverformat": ".2%", "range": [0, 1.03]},
        barmode="overlay",
    )
