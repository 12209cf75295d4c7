"""How the validity indices respond when clusters change in known ways."""

from collections.abc import Iterable
from typing import Annotated, Literal

import numpy as np
import pandas as pd
from pydantic import BeforeValidator, Field

from energy_repset.core.config import Count, Seed, Share, as_tuple, component
from energy_repset.core.errors import ConfigError, warn
from energy_repset.core.result import RepSetResult
from energy_repset.kernels.validity import Clusters, stratified_sample
from energy_repset.objectives.validity import VALIDITY
from energy_repset.studies import perturbation_moves as perturbations
from energy_repset.studies.parallel import run_all
from energy_repset.studies.perturbation_moves import Baseline

Experiment = Literal["outliers", "overlap", "density", "kurtosis", "skewness", "subclustering"]

_EXPERIMENTS = {
    "outliers": perturbations.remove_outliers,
    "overlap": perturbations.remove_overlap,
    "density": perturbations.add_density,
    "kurtosis": perturbations.raise_kurtosis,
    "skewness": perturbations.raise_skewness,
    "subclustering": perturbations.make_subclusters,
}
_NOT_RANDOM = ("outliers", "overlap")
_SAMPLE_SIZE = 5000
_NOTICEABLE = 0.01


@component
class SensitivityOptions:
    """The arguments of `sensitivity`, checked."""

    experiments: Annotated[tuple[Experiment, ...], BeforeValidator(as_tuple), Field(min_length=1)]
    levels: Annotated[tuple[Share, ...], BeforeValidator(as_tuple), Field(min_length=1)]
    n_repeats: Count
    sample_size: Count | None
    random_state: Seed


def sensitivity(
    result: RepSetResult,
    experiments: str | Iterable[str] = tuple(_EXPERIMENTS),
    *,
    levels: Iterable[float] = (0.25, 0.5, 0.75, 1.0),
    n_repeats: int = 10,
    sample_size: int | None = None,
    random_state: int = 0,
    n_jobs: int | None = None,
) -> pd.DataFrame:
    """Change a result's clusters in six ways, and report how each validity index responds.

    The features change and the main labels stay: nothing is clustered again.

    Args:
        result: Any result with at least two clusters.
        experiments: Any of `"outliers"`, `"overlap"`, `"density"`, `"kurtosis"`, `"skewness"`
            and `"subclustering"`.
        levels: The shares of points to move, add or remove. Outliers go all at once, as level 1.
        n_repeats: How often each random experiment is run.
        sample_size: About the most items to use. With None, all up to 5,000; beyond that, a
            warning says that the table is an estimate.
        random_state: The seed.
        n_jobs: The number of joblib workers. It does not change the table.

    Returns:
        One row per `experiment`, `level` (0 is the baseline) and `index`, with the index's `mean`
        and `std` over the repeats, its `change` relative to the baseline, the `response`
        (`"better"`, `"worse"`, `"same"` within 1%, or `"undefined"`, also where the experiment
        found nothing to change) and the number of items `affected`.
        `attrs` holds the `directions` of the indices, and any `sample_size`.
    """
    options = SensitivityOptions(experiments, levels, n_repeats, sample_size, random_state)  # type: ignore[arg-type]
    points, labels, noun = result.features.values, result.choice.labels, result.context.noun
    if not 1 < len(np.unique(labels)) < len(labels):
        raise ConfigError(
            f"sensitivity: no index is defined for one cluster, or for a cluster per {noun}. "
            "Choose a k between the two."
        )
    rng = np.random.default_rng(options.random_state)
    rows = stratified_sample(labels, options.sample_size or _SAMPLE_SIZE, rng)
    is_sample = len(rows) < len(labels)
    if is_sample and sample_size is None:
        warn(
            f"sensitivity is estimated from a sample of {len(rows):,} of the {len(labels):,} "
            f"{noun}s. Give a sample_size to choose it yourself."
        )
    base = Baseline(points[rows], labels[rows])

    before = Clusters(base.points, base.labels, len(rows)).indices()
    names: list[str] = list(dict.fromkeys(options.experiments))
    jobs = [
        (base, name, options.levels, [options.random_state, repeat])
        for name in names
        for repeat in range(1 if name in _NOT_RANDOM else options.n_repeats)
    ]
    trials = [(name, 0.0, index, value, 0) for name in names for index, value in before.items()]
    trials += [row for rows in run_all(_run, jobs, n_jobs, "Sensitivity") for row in rows]
    table = _summarise(trials, before)
    table = table.sort_values("experiment", key=lambda c: c.map(names.index), kind="stable")
    table = table.reset_index(drop=True)
    table.attrs["directions"] = {name: index.direction for name, index in VALIDITY.items()}
    if is_sample:
        table.attrs["sample_size"] = len(rows)
    return table


_Trial = tuple[str, float, str, float, int]


def _run(base: Baseline, name: str, levels: Iterable[float], seed: list[int]) -> list[_Trial]:
    """One repeat of one experiment, at each level."""
    trials = []
    for level in [1.0] if name == "outliers" else sorted(set(levels)):
        points, labels, affected = _EXPERIMENTS[name](base, level, np.random.default_rng(seed))
        values = Clusters(points, labels, len(points)).indices()
        trials += [(name, level, index, value, affected) for index, value in values.items()]
    return trials


def _summarise(trials: list[_Trial], before: dict[str, float]) -> pd.DataFrame:
    keys = ["experiment", "level", "index"]
    groups = pd.DataFrame(trials, columns=[*keys, "value", "affected"]).groupby(keys, sort=False)
    table = pd.DataFrame({"mean": groups["value"].mean(), "std": groups["value"].std(ddof=0)})
    index = table.index.get_level_values("index")
    baseline = index.map(before).to_numpy(dtype=float)
    table["change"] = (table["mean"] - baseline) / np.abs(baseline)
    gain = table["change"] * [1 if VALIDITY[name].direction == "max" else -1 for name in index]
    affected = groups["affected"].max()
    is_idle = (affected == 0) & (table.index.get_level_values("level") > 0)
    cases = [gain.isna() | is_idle, gain > _NOTICEABLE, gain < -_NOTICEABLE]
    table["response"] = np.select(cases, ["undefined", "better", "worse"], "same")
    table["affected"] = affected
    return table.reset_index()
