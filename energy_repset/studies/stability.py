"""Whether the same groups of meters come back from other days, and from other meters."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from energy_repset.core.choice import largest_share
from energy_repset.core.config import Count, Seed, component
from energy_repset.core.context import ProblemContext
from energy_repset.core.errors import ConfigError, quietly
from energy_repset.core.features import Features
from energy_repset.core.profiling import sizes
from energy_repset.core.result import RepSetResult
from energy_repset.kernels.arrays import BoolArray, FloatArray, IntArray, row_chunks
from energy_repset.meters.groups import group_names
from energy_repset.studies.outliers import usual_outliers
from energy_repset.studies.parallel import run_all
from energy_repset.workflow import Workflow

RELIABLE = 0.6
"""The least overlap between two versions of a group that can be relied on."""
MOST_CLUSTERED = 10_000
"""The most meters in one rerun. The others are assigned to its groups."""


@dataclass(frozen=True, eq=False, repr=False)
class Stability:
    """What `stability` found. It prints as a summary.

    Attributes:
        days: The adjusted Rand index between the groups from one half of the days and from the
            other: 1 if they are the same, and 0 by chance. NaN for ready-made profiles.
        samples: The same between the groups from two random halves of the meters.
        groups: By name, each group's `meters`, and for `days` and `samples` the overlap of its
            two versions: the meters in both, over the meters in either. Below 0.6, do not rely
            on the group.
        meters: By meter, its `group`, and the share of the reruns on other `days` and on other
            `samples` in which it stayed there.
    """

    days: float
    samples: float
    groups: pd.DataFrame
    meters: pd.DataFrame

    def __repr__(self) -> str:
        days = "" if np.isnan(self.days) else f"{self.days:.2f} between halves of the days, "
        heading = f"Adjusted Rand index: {days}{self.samples:.2f} between halves of the meters"
        return f"{heading}\n{self.groups.to_string(float_format='{:.2f}'.format, na_rep='-')}"


@component
class StabilityOptions:
    """The arguments of `stability`, checked."""

    n_repeats: Count
    random_state: Seed


def stability(
    result: RepSetResult, *, n_repeats: int = 5, random_state: int = 0, n_jobs: int | None = None
) -> Stability:
    """Group the meters again on each half of their days, and on random halves of the fleet.

    The halves of the days are alternate weeks, or alternate days for a meter with fewer than 14.
    Each rerun uses the result's features and search on at most 10,000 meters, assigns all meters
    to its groups, and matches those one to one with the result's. As in `choose_k`, lone
    outliers are only assigned, unless they are groups of their own in the result.

    Args:
        result: Of meters.
        n_repeats: How many pairs of halves are drawn from the fleet.
        random_state: The seed of those draws.
        n_jobs: The number of joblib workers. It does not change the answer.
    """
    options, context = StabilityOptions(n_repeats, random_state), result.context
    if context.fleet is None or not isinstance(result.workflow, Workflow):
        raise ConfigError("stability needs groups of meters that a workflow has made.")
    if len(context) < 4 * result.choice.k:
        raise ConfigError("stability needs at least four meters for each group. Lower k.")
    names, labels, k = group_names(result), result.choice.labels, result.choice.k
    counted, lone = np.ones(len(context), dtype=bool), usual_outliers(result.features.values, k)
    counted[lone] = np.bincount(labels)[labels[lone]] == 1
    reruns = Reruns.of(context, result.workflow, result.features, options, counted)
    by_days, by_samples = reruns.compare(result.workflow, labels, n_jobs)
    groups = {"meters": np.bincount(labels, minlength=k), "days": by_days.overlap(k)}
    meters = {"group": names[labels], "days": by_days.stayed(labels)}
    return Stability(
        by_days.agreement(),
        by_samples.agreement(),
        pd.DataFrame(groups | {"samples": by_samples.overlap(k)}, names),
        pd.DataFrame(meters | {"samples": by_samples.stayed(labels)}, context.items),
    )


@dataclass(frozen=True, eq=False)
class Pairs:
    """Repeats x 2 x meters: the labels from two independent reruns, and -1 where there is none."""

    labels: IntArray

    def _known(self) -> Iterator[IntArray]:
        return (pair[:, (pair >= 0).all(axis=0)] for pair in self.labels)

    def agreement(self) -> float:
        """The mean adjusted Rand index within a pair."""
        from sklearn.metrics import adjusted_rand_score

        return float(np.mean([adjusted_rand_score(*pair) for pair in self._known()] or np.nan))

    def overlap(self, k: int) -> FloatArray:
        """For each group, the mean Jaccard index of its two versions."""
        found = []
        for one, other in self._known():
            both = np.bincount(one[one == other], minlength=k)[:k]
            either = np.bincount(np.append(one, other), minlength=k)[:k] - both
            found.append(both / np.maximum(either, 1))
        return np.asarray(np.mean(found, axis=0)) if found else np.full(k, np.nan)

    def stayed(self, labels: IntArray) -> FloatArray:
        """For each meter, the share of the reruns that agree with these labels."""
        runs = (self.labels >= 0).sum(axis=(0, 1))
        return np.asarray((self.labels == labels).sum(axis=(0, 1)) / np.where(runs, runs, np.nan))


@dataclass(frozen=True, eq=False)
class Reruns:
    """The features and meters on which to group again, whatever the search and its k.

    Attributes:
        context: The meters.
        days: For each half of the days: the features, who has any, and whom to cluster.
        samples: The same for each random half of the fleet.
    """

    context: ProblemContext
    days: Sequence[tuple[Features, BoolArray, IntArray]]
    samples: Sequence[tuple[Features, BoolArray, IntArray]]

    @classmethod
    def of(
        cls,
        context: ProblemContext,
        workflow: Workflow,
        features: Features,
        options: StabilityOptions,
        counted: BoolArray,
    ) -> Reruns:
        """Prepare them. Meters that are not `counted` are never drawn, only assigned."""
        rng = np.random.default_rng(options.random_state)
        # Two halves that are drawn apart differ as much as two bootstrap samples of the whole.
        everyone = np.flatnonzero(counted)
        size = min((len(everyone) + 1) // 2, MOST_CLUSTERED)
        draws = (rng.choice(everyone, size, replace=False) for _ in range(2 * options.n_repeats))
        samples = [(features, np.ones_like(counted), np.sort(drawn)) for drawn in draws]
        days = []
        if usage := context.fleet and context.fleet.usage:
            halves = [_half(context, workflow, features, half) for half in usage.halves]
            known = halves[0][1] & halves[1][1]
            drawn = np.sort(rng.permutation(np.flatnonzero(known & counted))[:MOST_CLUSTERED])
            days = [(own, known, drawn) for own, _ in halves if 2 * known.sum() > len(known)]
        return cls(context, days, samples)

    def compare(
        self, workflow: Workflow, labels: IntArray, n_jobs: int | None = None
    ) -> tuple[Pairs, Pairs]:
        """The reruns on other days and on other meters, numbered to match these labels."""
        jobs = [(workflow, self.context, labels, *run) for run in (*self.days, *self.samples)]
        found = np.array(run_all(_rerun, jobs, n_jobs, "Stability")).reshape(-1, 2, len(labels))
        return Pairs(found[: len(self.days) // 2]), Pairs(found[len(self.days) // 2 :])

    def weakest(self, workflow: Workflow, labels: IntArray, counted: BoolArray) -> float:
        """The least overlap of any group's `counted` meters, over days or over samples."""
        if (k := int(labels.max()) + 1) == 1:
            return 1.0
        both = (Pairs(pairs.labels[:, :, counted]) for pairs in self.compare(workflow, labels))
        return float(np.nanmin([pairs.overlap(k) for pairs in both]))


def _half(
    context: ProblemContext, workflow: Workflow, features: Features, half: FloatArray
) -> tuple[Features, BoolArray]:
    """The features of profiles from half of the days, and which meters have such a profile."""
    values, known = [], []
    for rows in row_chunks(len(context), half[0].size):
        whole = context.profiles[rows]
        profiles = half[rows] * np.abs(whole).mean(axis=(1, 2), keepdims=True)
        size = sizes(profiles, context.normalize)
        known.append(np.isfinite(profiles).all(axis=(1, 2)) & (size > 0))
        profiles /= np.where(known[-1], size, 1)[:, None, None]
        own = _context_of(np.where(known[-1][:, None, None], profiles, whole), context)
        values.append(workflow.feature_engineer.extract(own, features.fitted).values)
    return replace(features, values=np.concatenate(values)), np.concatenate(known)


def _context_of(profiles: FloatArray, like: ProblemContext) -> ProblemContext:
    columns = pd.MultiIndex.from_product([like.columns, like.slot_names])
    flat = profiles.transpose(0, 2, 1).reshape(len(profiles), -1)
    return ProblemContext.from_profiles(pd.DataFrame(flat, columns=columns))


def _rerun(
    workflow: Workflow,
    context: ProblemContext,
    labels: IntArray,
    features: Features,
    known: BoolArray,
    drawn: IntArray,
) -> IntArray:
    """Every meter's group when those drawn are clustered, numbered to match the labels."""
    from scipy.optimize import linear_sum_assignment

    search, k = workflow.search_algorithm, int(labels.max()) + 1
    if len(drawn) < 2 * k:
        return np.full(len(labels), -1, dtype=np.int32)
    search = replace(search, keep=()) if getattr(search, "keep", ()) else search  # type: ignore[type-var]
    with quietly():
        found = Workflow(workflow.feature_engineer, search).run(
            _context_of(context.profiles[drawn], context),
            replace(features, values=features.values[drawn]),
        )
    own, width = largest_share(found.shares_of(features)), max(k, found.choice.k)
    counts = np.bincount((own * width + labels)[known], minlength=width**2).reshape(width, width)
    match = linear_sum_assignment(counts, maximize=True)[1]
    return np.asarray(np.where(known, match[own], -1), np.int32)
