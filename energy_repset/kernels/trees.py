"""Binary decision trees whose tests are short weighted sums."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from energy_repset.kernels.arrays import FloatArray, IntArray


@dataclass(frozen=True)
class Cut:
    """The test `sum(coefficients * point[inputs]) <= threshold`."""

    inputs: tuple[int, ...]
    coefficients: tuple[float, ...]
    threshold: float = 0.0

    def project(self, points: FloatArray, rows: IntArray) -> FloatArray:
        """The weighted sum for some rows, added from left to right as a reader would."""
        total = np.zeros(len(rows))
        for column, coefficient in zip(self.inputs, self.coefficients, strict=True):
            total += coefficient * points[rows, column].astype(float, copy=False)
        return total

    def divide(self, points: FloatArray, rows: IntArray) -> tuple[IntArray, IntArray]:
        """The rows that pass the test, and those that do not."""
        passes = self.project(points, rows) <= self.threshold
        return rows[passes], rows[~passes]


@dataclass(frozen=True)
class Node:
    """A leaf, which has a cluster, or a fork, which has the rest. Node 0 is the root.

    Attributes:
        cluster: The cluster that a leaf predicts.
        cut: The test at a fork.
        low: The position of the node to which those that pass go on.
        high: The same for those that fail.
    """

    cluster: int = -1
    cut: Cut | None = None
    low: int = -1
    high: int = -1


def leaves(nodes: Sequence[Node], points: FloatArray) -> IntArray:
    """The position of the leaf that each point reaches."""
    reached = np.empty(len(points), dtype=np.intp)
    pending: list[tuple[int, IntArray]] = [(0, np.arange(len(points)))]
    while pending:
        position, rows = pending.pop()
        node = nodes[position]
        if node.cut is None:
            reached[rows] = position
        else:
            pending += zip((node.low, node.high), node.cut.divide(points, rows), strict=True)
    return reached


def classify(nodes: Sequence[Node], points: FloatArray) -> IntArray:
    """The cluster that the tree predicts for each point."""
    return np.array([node.cluster for node in nodes], dtype=np.intp)[leaves(nodes, points)]


def f1_scores(
    labels: IntArray, predicted: IntArray, k: int, weights: FloatArray | None = None
) -> FloatArray:
    """The F1 of each of k clusters; NaN for those without a point."""
    weights = np.ones(len(labels)) if weights is None else weights
    sizes, claims = np.bincount(labels, weights, k), np.bincount(predicted, weights, k)
    hits = np.bincount(labels, weights * (predicted == labels), k)
    return 2 * hits / np.where(sizes > 0, sizes + claims, np.nan)


def shuffled_ranks(labels: IntArray, seed: int) -> IntArray:
    """Number the points of each cluster from 0, in random order."""
    order = np.lexsort((np.random.default_rng(seed).random(len(labels)), labels))
    ranks = np.empty_like(order)
    ranks[order] = np.arange(len(order)) - np.searchsorted(labels[order], labels[order])
    return ranks
