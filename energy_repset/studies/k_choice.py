"""Choosing the number of clusters, and the fuzzifier."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Annotated, Literal

import numpy as np
import pandas as pd
from pydantic import BeforeValidator, Field

from energy_repset.core.config import Count, Seed, as_tuple, component
from energy_repset.core.context import ProblemContext, as_context
from energy_repset.core.errors import ConfigError, SolverError, listing, quietly, warn
from energy_repset.core.features import Features
from energy_repset.core.keep import kept_items
from energy_repset.core.protocols import FeatureEngineer, SearchAlgorithm
from energy_repset.core.result import RepSetResult
from energy_repset.kernels.arrays import FloatArray, IntArray, first_max
from energy_repset.kernels.centres import wcss
from energy_repset.kernels.validity import Clusters
from energy_repset.objectives.validity import SAMPLE_SIZE, VALIDITY, fuzzy_terms
from energy_repset.resolver import varied, workflow_at, workflow_for
from energy_repset.search.fcm.search import Fuzzifier
from energy_repset.search.kmeans import KMeansSearch
from energy_repset.studies import cluster_count
from energy_repset.studies.outliers import lone_outliers, run_without
from energy_repset.studies.parallel import run_all
from energy_repset.studies.stability import RELIABLE, Reruns, StabilityOptions
from energy_repset.workflow import Workflow

Index = Literal["silhouette", "calinski_harabasz", "davies_bouldin", "dunn", "xie_beni"]
Method = Literal["stability", Index, "elbow", "gap", "gap_max"]

_GAP_REFERENCES = 10
_PAIRS = 3  # of samples of the meters, to judge stability


@dataclass(frozen=True, eq=False, repr=False)
class KChoice:
    """What `choose_k` found. It prints as a summary.

    Attributes:
        k: The number of groups, outliers not counted.
        method: The rule that chose it.
        picks: The k that each rule would choose.
        curves: By k: `wss` (the mean squared distance to the cluster's mean) and the five
            indices, all without the outliers; `gap` and `gap_error` and `stability` (the
            overlap of the least stable group) if they were computed; and `m` for fuzzy c-means.
        m: The fuzzifier at k, for a search that has one.
        outliers: The labels of the lone outliers.
        result: The clustering at k. Outliers represent nothing, and join the nearest group.
        sample_size: The number of items behind silhouette and Dunn, if that is only a sample.
    """

    k: int
    method: str
    picks: Mapping[str, int]
    curves: pd.DataFrame
    m: float | None
    outliers: pd.Index
    result: RepSetResult
    sample_size: int | None = None

    def rerun(self, workflow: Workflow) -> RepSetResult:
        """Run another workflow, say with an explainer, with the same outliers set aside."""
        context = self.result.context
        outliers = context.items.get_indexer(self.outliers)
        return run_without(outliers, workflow, context, workflow.feature_engineer.extract(context))

    def __repr__(self) -> str:
        others = [f"{name} {k}" for name, k in self.picks.items() if name != self.method]
        lines = [f"k = {self.k} by {self.method}" + (f", with m = {self.m:g}" if self.m else "")]
        if self.method == "stability" and self.k == 1:
            lines.append("No way to part these meters holds on other days and other meters.")
        if others:
            lines.append(f"Other rules: {', '.join(others)}")
        if len(self.outliers):
            lines.append(f"Lone outliers, not counted as groups: {listing(self.outliers)}")
        if self.sample_size:
            lines.append(f"Silhouette and Dunn are from a sample of about {self.sample_size:,}.")
        return "\n".join([*lines, self.curves.to_string(float_format="{:.4g}".format, na_rep="-")])


@component
class KChoiceOptions:
    """The arguments of `choose_k`, checked."""

    ks: Annotated[tuple[Count, ...], BeforeValidator(as_tuple)]
    method: Method
    fuzzifiers: Annotated[tuple[Fuzzifier, ...], BeforeValidator(as_tuple)]
    n_references: Annotated[int, Field(ge=2)] | None
    random_state: Seed


def choose_k(
    data: ProblemContext | pd.DataFrame,
    search: str | SearchAlgorithm | Callable[..., SearchAlgorithm] = KMeansSearch,
    ks: Iterable[int] | None = None,
    *,
    method: Method | None = None,
    fuzzifiers: Iterable[float] | None = None,
    n_references: int | None = None,
    feature_engineer: FeatureEngineer | None = None,
    flag_outliers: bool = True,
    random_state: int = 0,
    n_jobs: int | None = None,
) -> KChoice:
    """Run a search at each k, and choose one by stability, an index, the elbow or the gap.

    It warns if the choice is at an edge of `ks`, beyond which a better one may lie.

    Args:
        data: A context. A frame is cut into days if it has a time index, and is otherwise
            taken as meters x slots.
        search: A name as in `select`, a class or function that is called with `k=`, or a built-in
            search whose other settings are kept.
        ks: The numbers to try; by default up to 10, or to half the items, rounded up.
        method: The name of a validity index, `"elbow"`, `"gap"` (the first k within one standard
            error of the next; Tibshirani et al. 2001) or `"gap_max"` (the largest gap). Meters
            have `"stability"` too, by default: the largest k at which every group has an overlap
            of 0.6 in `rep.stability`, or else 1. For periods the default is `"silhouette"`.
        fuzzifiers: Values of `m` to try at each k. The best is judged by `method` if that is an
            index, and otherwise by silhouette. A collapsed clustering is never chosen.
        n_references: The number of uniform data sets behind the gap statistic. By default 10 if
            `method` needs it, and otherwise it is not computed.
        feature_engineer: By default the search's own, as in `select`.
        flag_outliers: Whether to set aside far items that would be groups by themselves.
        random_state: The seed of the references, halves and outliers. The search has its own.
        n_jobs: The number of joblib workers. It does not change the answer.
    """
    is_profiles = isinstance(data, pd.DataFrame) and not isinstance(data.index, pd.DatetimeIndex)
    context = ProblemContext.from_profiles(data) if is_profiles else as_context(data)
    method = method or ("stability" if context.fleet else "silhouette")
    options = KChoiceOptions(ks, method, fuzzifiers, n_references, random_state)  # type: ignore[arg-type]
    if method == "stability" and not context.fleet:
        raise ConfigError('choose_k: "stability" needs meters. For periods, use "silhouette".')
    tried = sorted(set(options.ks)) or _default_ks(search, context)
    settings = [{"m": m} for m in sorted(set(options.fuzzifiers))] or [{}]
    sized = [workflow_at(context, search, k) for k in tried]
    engineer = feature_engineer or sized[0].feature_engineer
    workflows = [
        replace(w, feature_engineer=engineer, search_algorithm=varied(w.search_algorithm, **s))
        for w in sized
        for s in settings
    ]
    workflows[-1].check(context)
    features = engineer.extract(context)

    rng = np.random.default_rng(options.random_state)
    probes = tried[-1] + 1 if flag_outliers else 1
    outliers = lone_outliers(features.values, probes, rng)
    trial = _Trial(context, outliers)
    with quietly():
        reruns = None
        if method == "stability":
            halving = StabilityOptions(_PAIRS, options.random_state)
            reruns = Reruns.of(context, workflows[0], features, halving, trial.counted)
        runs = [(workflow, features, reruns) for workflow in workflows]
        rows = run_all(trial.measure, runs, n_jobs, "Choosing k")
        curves = _best_per_k(pd.DataFrame(rows), method if method in VALIDITY else "silhouette")
        workflows = [workflows[position] for position in curves.pop("position")]
        if options.n_references or method.startswith("gap"):
            seeds = rng.spawn(options.n_references or _GAP_REFERENCES)
            jobs = [(workflows, features, seed) for seed in seeds]
            curves = _with_gap(curves, np.array(run_all(trial.reference, jobs, n_jobs, "Gap")))

    picks = _picks(curves)
    k = _checked_pick(picks, method, tried)
    if method == "stability" and not curves.loc[k, "stability"] >= RELIABLE:
        warn(f"choose_k: the groups are stable at none of ks={tried}. Add 1 to ks.")
    chosen = workflows[curves.index.get_loc(k)]
    if context.profiling and isinstance(search, str | type):
        chosen = replace(chosen, explainer=workflow_for(context, k).explainer)
    result = run_without(outliers, chosen, context, features)
    sample_size = SAMPLE_SIZE if len(context) - len(outliers) > SAMPLE_SIZE else None
    m = result.choice.fuzzifier
    return KChoice(k, method, picks, curves, m, context.items[outliers], result, sample_size)


class _Trial:
    """Runs and measures workflows on a context whose outliers do not count."""

    def __init__(self, context: ProblemContext, outliers: IntArray) -> None:
        self.context, self.outliers = context, outliers
        self.counted = np.ones(len(context), dtype=bool)
        self.counted[outliers] = False

    def run(self, workflow: Workflow, features: Features) -> RepSetResult:
        """The result without its warnings, since it may not be the one that is chosen."""
        with quietly():
            return run_without(self.outliers, workflow, self.context, features)

    def measure(
        self, workflow: Workflow, features: Features, reruns: Reruns | None
    ) -> dict[str, float]:
        """One row of the curves."""
        result = self.run(workflow, features)
        rows = self.counted if len(self.outliers) else slice(None)
        clusters = Clusters(features.values[rows], result.choice.labels[rows], SAMPLE_SIZE)
        shares, m = fuzzy_terms(result)
        row = clusters.indices(None if shares is None else shares[rows], m)
        if reruns:
            row["stability"] = reruns.weakest(workflow, result.choice.labels, self.counted)
        if result.choice.collapsed:
            row = dict.fromkeys(row, np.nan)
        fuzzifier = {"m": m} if result.choice.fuzzifier else {}
        return {"k": result.choice.k, "wss": self._wss(result), **row, **fuzzifier}

    def reference(
        self, workflows: list[Workflow], features: Features, rng: np.random.Generator
    ) -> list[float]:
        """The `wss` of each workflow on one data set that has no clusters."""
        points = cluster_count.uniform_reference(features.values, self.counted, rng)
        uniform = replace(features, values=points)
        return [self._wss(self.run(workflow, uniform)) for workflow in workflows]

    def _wss(self, result: RepSetResult) -> float:
        weights = self.counted / self.counted.sum()
        return wcss(result.features.values, result.choice.labels, weights)


def _default_ks(search: object, context: ProblemContext) -> list[int]:
    keep = () if callable(search) else getattr(search, "keep", ())
    least = max(1, len(kept_items(keep, context)))
    most = min(least + cluster_count.LARGEST_K - 1, (len(context) + 1) // 2)
    return list(range(least, max(least, most) + 1))


def _merit(curves: pd.DataFrame, index: str) -> pd.Series:
    """An index, signed so that more is better, and minus infinity where it is undefined."""
    return (curves[index] * (1 if VALIDITY[index].direction == "max" else -1)).fillna(-np.inf)


def _best_per_k(rows: pd.DataFrame, index: str) -> pd.DataFrame:
    """For each k that came back, the first of the best rows, with its `position`."""
    ranked = rows.iloc[np.argsort(-_merit(rows, index).to_numpy(), kind="stable")]
    return ranked.drop_duplicates("k").reset_index(names="position").set_index("k").sort_index()


def _with_gap(curves: pd.DataFrame, references: FloatArray) -> pd.DataFrame:
    """Add the gap statistic, given the `wss` of references x k."""
    logs, own = (np.log(wss + np.finfo(float).tiny) for wss in (references, curves["wss"]))
    error = logs.std(axis=0) * np.sqrt(1 + 1 / len(logs))
    return curves.assign(gap=logs.mean(axis=0) - own, gap_error=error)


def _picks(curves: pd.DataFrame) -> dict[str, int]:
    """The k of each rule that has one. No rule picks a collapsed clustering."""
    if "m" in curves:
        curves = curves[curves["silhouette"].notna() | (curves.index == 1)]
    ranked = [name for name in VALIDITY if curves[name].notna().any()]
    at = {name: first_max(_merit(curves, name).to_numpy()) for name in ranked}
    if "stability" in curves and len(curves):
        is_stable = (curves["stability"] >= RELIABLE).to_numpy()
        steadiest = first_max(curves["stability"].fillna(0).to_numpy())
        at["stability"] = int(np.flatnonzero(is_stable).max()) if is_stable.any() else steadiest
    if len(curves) > 2:
        at["elbow"] = cluster_count.elbow(curves.index.to_numpy(), curves["wss"].to_numpy())
    if "gap" in curves and len(curves):
        gaps = curves["gap"].to_numpy()
        at["gap"] = cluster_count.first_sufficient_gap(gaps, curves["gap_error"].to_numpy())
        at["gap_max"] = first_max(gaps)
    return {name: int(curves.index[position]) for name, position in at.items()}


def _checked_pick(picks: Mapping[str, int], method: str, tried: list[int]) -> int:
    if method not in picks:
        raise SolverError(
            f"choose_k: {method} is undefined for ks={tried}. An index needs a k above 1 and "
            "below the number of distinct items, the elbow needs three ks, and fuzzy clusters "
            "must not collapse. Try other ks, lower fuzzifiers or another method."
        )
    k, least_possible = picks[method], 2 if method in VALIDITY else 1
    if len(tried) > 1 and (k == tried[-1] or k == tried[0] > least_possible):
        warn(
            f"choose_k: {method} picks k={k}, at the edge of the range tried, so a better k may "
            "lie beyond. Widen ks, or read the curves: the data may have no distinct groups."
        )
    return k
