"""Plain words for what sets each cluster apart, such as "high overnight, low at midday"."""

import re
from collections import Counter
from collections.abc import Callable, Sequence

import numpy as np

from energy_repset.core.explanation import Inputs
from energy_repset.kernels.arrays import BoolArray, FloatArray, IntArray, row_chunks
from energy_repset.kernels.centres import cluster_means
from energy_repset.kernels.trees import Node

_PARTS = {  # of the day, by the hour at which each ends
    6: "overnight",
    10: "in the morning",
    14: "at midday",
    17: "in the afternoon",
    21: "in the evening",
    24: "late in the evening",
}
_NOTABLE, _CLEAR, _EXTREME = 0.2, 0.5, 1.5  # standard deviations from the mean of all items
_RULE_BONUS = 1.5  # how much more a part of the day counts if the cluster's rules read it
_FEWEST_PHRASES, _MOST_PHRASES = 2, 5


def describe(
    points: FloatArray, labels: IntArray, k: int, nodes: Sequence[Node], inputs: Inputs, noun: str
) -> list[str]:
    """For each of k clusters, the parts of the day where its mean is furthest from that of all.

    Those that its rules read are preferred. Descriptions grow until they differ, up to a limit.
    """

    def wording(degree: str, variable: int, when: str) -> str:
        name = inputs.variables[variable]
        if when and len(inputs.variables) == 1:
            return f"{degree} {when}"
        if when and noun == "meter":  # whose variables are kinds of day
            return f"{degree} {when} ({name})"
        return f"{degree} {name} {when}".rstrip()

    slot_parts = [_part_of_day(slot) for slot in inputs.slots]
    parts = [part for part in [*_PARTS.values(), ""] if part in slot_parts]
    within = np.array(parts)[:, None] == np.array(slot_parts)
    present = np.unique(labels).tolist()
    standings = _standings(points, labels, k, within / within.sum(axis=1, keepdims=True))
    read = _inputs_read(nodes, k, points.shape[1]).reshape(k, len(slot_parts), -1)
    phrases = {
        cluster: _phrases(standings[cluster], within @ read[cluster], parts, wording)
        for cluster in present
    }
    texts = ["no members of its own"] * k
    for length in range(_FEWEST_PHRASES, _MOST_PHRASES + 1):
        for cluster in present:
            texts[cluster] = ", ".join(phrases[cluster][:length]) or "close to the average"
        uses = Counter(texts)
        present = [cluster for cluster in present if uses[texts[cluster]] > 1]
    return texts


def _part_of_day(slot: str) -> str:
    clock = re.match(r"(?:[^+]*\s)?([01]\d|2[0-3]):\d\d", slot)  # "+02:00" is no time of day
    return next(part for end, part in _PARTS.items() if int(clock[1]) < end) if clock else ""


def _standings(points: FloatArray, labels: IntArray, k: int, averaging: FloatArray) -> FloatArray:
    """Clusters x parts x variables: each mean level, in standard deviations among all items."""
    profiles = points.reshape(len(points), averaging.shape[1], -1)
    levels = np.concatenate([averaging @ profiles[rows] for rows in row_chunks(*points.shape)])
    spread = levels.std(axis=0)
    spread[spread <= 1e-9 * np.abs(levels).max(axis=0)] = np.inf
    means = cluster_means(levels.reshape(len(levels), -1), labels, np.ones(len(labels)), k)
    standings: FloatArray = (means.reshape(k, *spread.shape) - levels.mean(axis=0)) / spread
    return standings


def _inputs_read(nodes: Sequence[Node], k: int, n_inputs: int) -> BoolArray:
    """Clusters x inputs: whether any rule of the cluster reads the input."""
    read = np.zeros((k, n_inputs), dtype=bool)
    paths: dict[int, list[int]] = {0: []}
    for position, node in enumerate(nodes):
        if node.cut is None:
            read[node.cluster, paths[position]] = True
        else:
            paths[node.low] = paths[node.high] = [*paths[position], *node.cut.inputs]
    return read


def _phrases(
    standing: FloatArray,
    is_read: BoolArray,
    parts: Sequence[str],
    wording: Callable[[str, int, str], str],
) -> list[str]:
    """At most one high and one low phrase for each variable first, then the rest, by strength."""
    strength = np.abs(standing) * np.where(is_read, _RULE_BONUS, 1)
    strength[np.abs(standing) < _NOTABLE] = 0
    ranked = np.argsort(-strength.round(9), axis=None, kind="stable")[: np.count_nonzero(strength)]
    first: dict[tuple[int, bool], str] = {}
    rest = []
    for part, variable in zip(*np.unravel_index(ranked, standing.shape), strict=True):
        level, day = standing[part, variable], standing[:, variable]
        is_all_day = len(parts) > 1 and (day * np.sign(level) >= _CLEAR).all()
        degree, when = (
            (_degree(day.mean()), "all day") if is_all_day else (_degree(level), parts[part])
        )
        phrase, kind = wording(degree, int(variable), when), (int(variable), bool(level > 0))
        if kind not in first:
            first[kind] = phrase
        elif not is_all_day:
            rest.append(phrase)
    return [*first.values(), *rest]


def _degree(level: float) -> str:
    adverb = "very " if abs(level) >= _EXTREME else "" if abs(level) >= _CLEAR else "slightly "
    return adverb + ("high" if level > 0 else "low")
