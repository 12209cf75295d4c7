"""Plain words for each cluster: the shape of meters, or what sets periods apart from others."""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np

from energy_repset.core.context import ProblemContext
from energy_repset.core.result import RepSetResult
from energy_repset.explain.shapes import PARTS, part_of, shape_names
from energy_repset.kernels.arrays import FloatArray, IntArray
from energy_repset.kernels.centres import cluster_means

_NOTABLE, _CLEAR, _EXTREME = 0.2, 0.5, 1.5  # standard deviations from the mean of all items
_FEWEST_PHRASES, _MOST_PHRASES = 2, 5


def describe(result: RepSetResult) -> list[str]:
    """The words for each cluster, which depend on its members alone and not on any rules."""
    if describe not in result.memo:
        words = shape_names if result.context.calendar is None else _contrasts
        result.memo[describe] = words(result.context, result.choice.labels, result.choice.k)
    return list(result.memo[describe])


def _contrasts(context: ProblemContext, labels: IntArray, k: int) -> list[str]:
    """Where each cluster's mean is furthest from that of all, in as many phrases as tell apart."""
    slot_parts = [_part_of_day(slot) for slot in context.slot_names]
    parts = [part for _, part in [*PARTS.values(), ("", "")] if part in slot_parts]
    within = np.array(parts)[:, None] == np.array(slot_parts)
    present, variables = np.unique(labels).tolist(), list(map(str, context.columns))
    standings = _standings(context.profiles, labels, k, within / within.sum(axis=1, keepdims=True))
    phrases = {cluster: _phrases(standings[cluster], parts, variables) for cluster in present}
    texts = ["no members of its own"] * k
    for length in range(_FEWEST_PHRASES, _MOST_PHRASES + 1):
        for cluster in present:
            texts[cluster] = ", ".join(phrases[cluster][:length]) or "close to the average"
        uses = Counter(texts)
        present = [cluster for cluster in present if uses[texts[cluster]] > 1]
    return texts


def _part_of_day(slot: str) -> str:
    clock = re.match(r"(?:[^+]*\s)?([01]\d|2[0-3]):\d\d", slot)  # "+02:00" is no time of day
    return part_of(int(clock[1]))[1] if clock else ""


def _standings(profiles: FloatArray, labels: IntArray, k: int, averaging: FloatArray) -> FloatArray:
    """Clusters x parts x variables: each mean level, in standard deviations among all items."""
    levels = averaging @ profiles
    spread = levels.std(axis=0)
    spread[spread <= 1e-9 * np.abs(levels).max(axis=0)] = np.inf
    means = cluster_means(levels.reshape(len(levels), -1), labels, np.ones(len(labels)), k)
    return np.asarray((means.reshape(k, *spread.shape) - levels.mean(axis=0)) / spread)


def _phrases(standing: FloatArray, parts: Sequence[str], variables: Sequence[str]) -> list[str]:
    """At most one high and one low phrase for each variable first, then the rest, by strength."""
    strength = np.where(np.abs(standing) < _NOTABLE, 0, np.abs(standing))
    ranked = np.argsort(-strength.round(9), axis=None, kind="stable")[: np.count_nonzero(strength)]
    first: dict[tuple[int, bool], str] = {}
    rest = []
    for part, variable in zip(*np.unravel_index(ranked, standing.shape), strict=True):
        level, day = standing[part, variable], standing[:, variable]
        is_all_day = len(parts) > 1 and (day * np.sign(level) >= _CLEAR).all()
        how = (
            f"{_degree(float(day.mean()))} all day"
            if is_all_day
            else f"{_degree(level)} {parts[part]}"
        )
        phrase, kind = f"{variables[variable]} {how}".rstrip(), (int(variable), bool(level > 0))
        if kind not in first:
            first[kind] = phrase
        elif not is_all_day:
            rest.append(phrase)
    return [*first.values(), *rest]


def _degree(level: float) -> str:
    adverb = "far " if abs(level) >= _EXTREME else "" if abs(level) >= _CLEAR else "slightly "
    return adverb + ("above average" if level > 0 else "below average")
