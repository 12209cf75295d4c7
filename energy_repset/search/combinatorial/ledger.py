"""The record of the subsets that a search has scored."""

import itertools
import warnings
from collections.abc import Iterator

import numpy as np

from energy_repset.core.batch import Batch
from energy_repset.core.choice import Choice
from energy_repset.core.context import ProblemContext
from energy_repset.core.errors import RepSetWarning
from energy_repset.core.features import Features
from energy_repset.core.protocols import Objectives, RepresentationModel
from energy_repset.core.result import RepSetResult
from energy_repset.kernels.arrays import FloatArray, IntArray
from energy_repset.kernels.centres import Cloud
from energy_repset.kernels.progress import progress
from energy_repset.search.combinatorial.pareto import compromise, pareto_front

NEWCOMERS = 10
"""How many items a batch may hold beyond the k of one subset."""

_BATCH_CELLS = 2**22


class Ledger:
    """Scores subsets in batches, each subset once.

    Attributes:
        signs: For each score, 1 to minimise it and -1 to maximise it.
        weights: The weight of each score.
        rows: The row of each subset so far, in the order of scoring.
        costs: In that row, its scores times `signs`.
    """

    def __init__(
        self,
        context: ProblemContext,
        features: Features,
        objectives: Objectives,
        model: RepresentationModel | None,
        kept: IntArray,
    ) -> None:
        self.context, self.features, self.model, self.kept = context, features, model, kept
        self.components = list(objectives.components.values())
        self.signs = np.array([1 if c.direction == "min" else -1 for c in self.components])
        self.weights = np.array([objectives.weights[name] for name in objectives.components])
        self.rows: dict[tuple[int, ...], int] = {}
        self.costs: FloatArray = np.empty((0, len(self.signs)))
        self._cloud, self._known = Cloud(features.values, context.mass), dict[int, FloatArray]()

    def __len__(self) -> int:
        return len(self.costs)

    def score(self, subsets: IntArray) -> FloatArray:
        """The costs of sorted rows of item positions, subsets x scores."""
        keys = [tuple(row) for row in subsets.tolist()]
        fresh = [key for key in keys if key not in self.rows]
        chunks = progress(list(self._chunks(fresh)), "Scoring subsets")
        found = (self._scores(np.array(chunk)) * self.signs for chunk in chunks)
        self.costs = np.vstack([self.costs, *found])
        self.rows.update(zip(fresh, itertools.count(len(self.rows))))
        return self.costs[[self.rows[key] for key in keys]]

    def score_all(self, subsets: IntArray) -> None:
        """Score very many subsets, ordered so that each batch draws on a few runs of items."""
        runs = subsets // (1 + NEWCOMERS // subsets.shape[1])
        self.score(subsets[np.lexsort(runs.T[::-1])])

    def expect(self, items: IntArray) -> None:
        """Hold the distances from just these items to all. Many at once cost far less each."""
        if self.model is None:
            known = {item: self._known[item] for item in items.tolist() if item in self._known}
            fresh = np.setdiff1d(items, list(known))
            rows = self._cloud.squared_distances(self.features.values[fresh])
            self._known = known | dict(zip(fresh.tolist(), map(np.copy, rows), strict=True))

    def total(self, costs: FloatArray) -> FloatArray:
        """The weighted sum of each row; infinite where a score that counts is undefined."""
        counts = self.weights > 0
        totals = costs[:, counts] @ self.weights[counts]
        return np.asarray(np.where(np.isnan(totals), np.inf, totals))

    def front(self, costs: FloatArray) -> IntArray:
        """The rows that no other beats on the scores that count."""
        return np.flatnonzero(pareto_front(costs[:, self.weights > 0]))

    def compromise(self, costs: FloatArray, among: IntArray) -> int:
        """The most even-handed of some rows of a front."""
        counts = self.weights > 0
        return int(among[compromise(costs[among][:, counts], self.weights[counts])])

    def table(self) -> tuple[IntArray, FloatArray]:
        """All subsets so far, in lexicographic order, and their costs."""
        subsets = np.array(list(self.rows))
        order = np.lexsort(subsets.T[::-1])
        return subsets[order], self.costs[order]

    def represent(self, subset: IntArray) -> Choice:
        """A subset with its assignment: to the nearest, then revised by the model."""
        choice = Choice(subset, kept=self.kept).assign_nearest(self.features.values)
        return self.model.represent(self.context, self.features, choice) if self.model else choice

    def _scores(self, subsets: IntArray) -> FloatArray:
        context, features = self.context, self.features
        if self.model is None:
            batch = Batch.of_subsets(context, features, subsets, self._distances(subsets))
            return np.column_stack([batch.scores(score) for score in self.components])
        with warnings.catch_warnings(action="ignore", category=RepSetWarning):  # of also-rans
            results = (RepSetResult.build(context, features, self.represent(s)) for s in subsets)
            return np.array([[c.score(result) for c in self.components] for result in results])

    def _distances(self, subsets: IntArray) -> FloatArray:
        """From each item in the subsets to all items. Most are known from the last batch."""
        if not self._known.keys() >= set(pool := np.unique(subsets)):
            self.expect(pool)
        return np.array([self._known[item] for item in pool.tolist()])

    def _chunks(self, subsets: list[tuple[int, ...]]) -> Iterator[list[tuple[int, ...]]]:
        """Runs of subsets that have few items between them, since a batch costs by its items."""
        context, pool, start = self.context, set[int](), 0
        most = _BATCH_CELLS // max(len(context), len(context.columns) ** 2)
        for stop, subset in enumerate(subsets):
            pool.update(subset)
            if stop > start and (len(pool) > len(subset) + NEWCOMERS or stop - start >= most):
                yield subsets[start:stop]
                pool, start = set(subset), stop
        if subsets:
            yield subsets[start:]
