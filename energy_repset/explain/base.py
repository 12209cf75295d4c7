"""What the tree explainers share: sampling, scoring, and turning a tree into rules."""

import math
from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY
from typing import Annotated

import numpy as np
from pydantic import Field

from energy_repset.core.config import Count, Seed, component
from energy_repset.core.errors import ConfigError, LimitError, listing, warn
from energy_repset.core.explanation import Cluster, Explanation, Rule
from energy_repset.core.result import RepSetResult
from energy_repset.core.rule_inputs import Inputs
from energy_repset.explain.descriptions import describe
from energy_repset.explain.growth import Directions, grow
from energy_repset.kernels.arrays import BoolArray, FloatArray, IntArray, row_chunks
from energy_repset.kernels.progress import progress
from energy_repset.kernels.trees import Cut, Node, classify, f1_scores, leaves, shuffled_ranks

MAX_CLUSTERS = 1000
_SAMPLE_CELLS = 2**25  # very long profiles get a smaller sample by default
_SAMPLE_ITEMS = 10_000
_LEAST_DRAWN = 50  # of each cluster, so that small ones are seen whole


@component
class TreeExplainer:
    """Base of the explainers that fit a decision tree to the items' profiles.

    Args:
        max_rules: The most leaves that the tree may have; at least the number of clusters.
        folds: Folds of the cross-validation, or None to skip it. Clusters of one item cannot be
            held out, so they do not count towards `cv_f1`.
        sample_size: Of more items than this, about this many are drawn to fit the tree and
            `cv_f1`. By default 10,000, or fewer if a profile has over 3,355 values. Support,
            precision and `f1` always count every item.
        random_state: Seeds the sample and the folds.
    """

    max_rules: Count | None = None
    _: KW_ONLY
    folds: Annotated[int, Field(ge=2)] | None = 5
    sample_size: Count | None = None
    random_state: Seed = 0

    def _explain(
        self,
        result: RepSetResult,
        directions: Directions,
        default_rules: Callable[[int], int],
        inputs: Inputs | None = None,
        max_depth: float = math.inf,
    ) -> Explanation:
        """Fit and score a tree that cuts along `directions`, with `default_rules(k)` leaves."""
        context, names = result.context, result.weights.index
        inputs, labels = inputs or Inputs.of(context), result.choice.labels
        sizes = np.bincount(labels, minlength=len(names))
        max_rules = self._rule_budget(int(np.count_nonzero(sizes)), default_rules, max_depth)

        ranks = shuffled_ranks(labels, self.random_state)
        wanted = self.sample_size or min(_SAMPLE_ITEMS, _SAMPLE_CELLS // inputs.width)
        quotas = np.minimum(sizes, np.maximum(np.ceil(sizes * wanted / len(labels)), _LEAST_DRAWN))
        sample = np.flatnonzero(ranks < quotas[labels])
        points, drawn = inputs.read(context.profiles[sample]), labels[sample]
        weights = (sizes / np.maximum(quotas, 1))[drawn]

        def fit(rows: IntArray) -> tuple[Node, ...]:
            return grow(points[rows], drawn[rows], weights[rows], max_rules, directions, max_depth)

        nodes, chunks = fit(np.arange(len(sample))), row_chunks(len(labels), inputs.width)
        reached = np.concatenate([leaves(nodes, inputs.read(context.profiles[r])) for r in chunks])
        predicted = np.array([node.cluster for node in nodes])[reached]
        f1 = f1_scores(labels, predicted, len(names))
        if (f1 == 0).any():
            warn(
                f"{type(self).__name__}: no rule picks out {listing(names[f1 == 0])}, whose "
                f"profiles are those of other clusters. Lower k, or cluster on the profiles."
            )
        clusters = map(
            Cluster, map(str, names), sizes.tolist(), describe(result), f1.tolist(), strict=True
        )
        return Explanation(
            rules=_rules(nodes, inputs, reached, predicted == labels),
            clusters=tuple(clusters),
            nodes=nodes,
            inputs=inputs,
            f1=float(np.nanmean(f1)),
            cv_f1=self._cross_validate(fit, points, drawn, weights, ranks[sample]),
            sample_size=len(sample) if len(sample) < len(labels) else None,
            noun=context.noun,
            label_type=str(names.dtype),
            label_objects=tuple(names) if names.dtype == object else (),
            profiling=context.profiling,
        )

    def _rule_budget(self, k: int, default_rules: Callable[[int], int], max_depth: float) -> int:
        owner = type(self).__name__
        if k > MAX_CLUSTERS:
            raise LimitError(
                f"{owner}: {k:,} clusters are beyond the limit of {MAX_CLUSTERS:,}. Lower k."
            )
        if self.max_rules is not None and self.max_rules < k:
            raise ConfigError(
                f"{owner}: max_rules={self.max_rules} cannot give each of {k} clusters a rule. "
                f"Raise it to {k} or more, or leave it out."
            )
        if math.log2(k) > max_depth:
            raise ConfigError(
                f"{owner}: max_conditions={max_depth} cannot tell {k} clusters apart. "
                f"Raise it to {math.ceil(math.log2(k))} or more, or leave it out."
            )
        return self.max_rules or default_rules(k)

    def _cross_validate(
        self,
        fit: Callable[[IntArray], Sequence[Node]],
        points: FloatArray,
        labels: IntArray,
        weights: FloatArray,
        ranks: IntArray,
    ) -> float:
        """The macro-F1 of all held-out predictions together, with stratified folds."""
        tested = np.flatnonzero(np.bincount(labels)[labels] > 1)
        if self.folds is None or not len(tested):
            return math.nan
        fold_of = (ranks + labels)[tested] % self.folds
        predicted = np.empty_like(tested)
        for fold in progress(np.unique(fold_of), "Cross-validating"):
            held_out = tested[fold_of == fold]
            nodes = fit(np.setdiff1d(np.arange(len(labels)), held_out))
            predicted[fold_of == fold] = classify(nodes, points[held_out])
        scores = f1_scores(labels[tested], predicted, labels.max() + 1, weights[tested])
        return float(np.nanmean(scores))


def _rules(
    nodes: Sequence[Node], inputs: Inputs, reached: IntArray, is_right: BoolArray
) -> tuple[Rule, ...]:
    """One rule for each leaf, without the conditions that a later one tightens."""
    support = np.bincount(reached, minlength=len(nodes)).tolist()
    hits = np.bincount(reached, is_right, len(nodes)).tolist()
    paths: dict[int, dict[tuple[Cut, bool], str]] = {0: {}}
    rules = []
    for position, node in enumerate(nodes):  # parents come before their children
        path = paths.pop(position)
        if node.cut is None:
            precision = hits[position] / support[position]
            conditions = tuple(path.values())
            rules.append(Rule(conditions, node.cluster, support[position], precision, position))
            continue
        direction = Cut(node.cut.inputs, node.cut.coefficients)
        for child, passes in ((node.low, True), (node.high, False)):
            paths[child] = path | {(direction, passes): inputs.condition(node.cut, passes)}
    return tuple(sorted(rules, key=lambda rule: (rule.cluster, -rule.support)))
