"""Many selections from one small pool of items, held so that they can be scored together."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any, Protocol, Self, runtime_checkable

import numpy as np

from energy_repset.core.choice import Choice
from energy_repset.core.context import ProblemContext
from energy_repset.core.features import Features
from energy_repset.core.layout import Layout
from energy_repset.core.protocols import ScoreComponent
from energy_repset.core.result import RepSetResult
from energy_repset.core.roles import Roles
from energy_repset.kernels.arrays import TIE, FloatArray, IntArray
from energy_repset.kernels.distances import squared_distances


@dataclass(frozen=True, eq=False)
class Batch:
    """B results on one context, whose representatives are among the same G.

    Attributes:
        layout: The steps of all G representatives.
        values: The values on those steps.
        members: (B, k) Which of the G each result has.
        weights: (B, G) The share of all hours that each stands for.
        labels: (B, N) Which of the G stands for each item; None for a lone result.
        results: Makes the B results in full.
        roles: Those with which the results were chosen, if that was on these columns.
        memo: A cache for work that several scores share.
    """

    layout: Layout
    values: FloatArray
    members: IntArray
    weights: FloatArray
    labels: IntArray | None
    results: Callable[[], Iterator[RepSetResult]]
    roles: Roles | None = None
    memo: dict[Any, Any] = field(default_factory=dict)

    @classmethod
    def of(cls, result: RepSetResult) -> Self:
        """A batch of one."""
        mass, members = result.context.mass, np.arange(result.choice.k)[None]
        weights = (mass @ result.choice.assignment / mass.sum())[None]
        alone, roles = partial(iter, [result]), result.roles if result.chosen_on is None else None
        return cls(result.layout, result.values, members, weights, None, alone, roles, result.memo)

    @classmethod
    def of_subsets(
        cls,
        context: ProblemContext,
        features: Features,
        subsets: IntArray,
        distances: FloatArray | None = None,
    ) -> Self:
        """Sorted rows of item positions, each item going to the nearest of its row.

        Any `distances` are the squared ones from each item in the subsets, in order, to all items.
        """
        pool = np.unique(subsets)
        members, rows = np.searchsorted(pool, subsets), np.arange(len(subsets))[:, None]
        if distances is None:
            distances = squared_distances(features.values, features.values[pool]).T.copy()
        labels = _nearest_members(features.values[pool], distances, members)
        labels[rows, subsets] = members
        shares = np.tile(context.mass / context.mass.sum(), len(subsets))
        cells = (rows * len(pool) + labels).ravel()
        weights = np.bincount(cells, shares, len(rows) * len(pool)).reshape(len(rows), -1)

        def results() -> Iterator[RepSetResult]:
            for items, own, row in zip(subsets, members, labels, strict=True):
                yield RepSetResult.build(context, features, Choice(items, own.searchsorted(row)))

        layout, roles = Layout.of(context, Choice(pool)), features.roles
        return cls(layout, layout.values(), members, weights.astype(float), labels, results, roles)

    @property
    def context(self) -> ProblemContext:
        """The items."""
        return self.layout.context

    @property
    def is_lone(self) -> bool:
        """Whether this is one finished result, and not the candidates of a search."""
        return self.labels is None

    @cached_property
    def profiles(self) -> FloatArray:
        """(parts, S, V) The representatives on the slots of `context.profiles`."""
        return self.values[self.layout.segment[self.layout.lookup]]

    def scores(self, component: ScoreComponent) -> FloatArray:
        """(B,) The score of each result: all at once if the component can, or else one by one."""
        if isinstance(component, ScoresBatches):
            return component.score_batch(self)
        return np.array([component.score(result) for result in self.results()], dtype=float)


@runtime_checkable
class ScoresBatches(Protocol):
    """An optional method of a score component, which speeds up a search by that score."""

    def score_batch(self, batch: Batch) -> FloatArray:
        """What `score` gives for each result of the batch."""


def _nearest_members(pool: FloatArray, distances: FloatArray, members: IntArray) -> IntArray:
    """(B, N) For each row of `members`, the one nearest each point; of tied ones, the first."""
    to_beat = distances * (1 - TIE) - TIE * 1e-3 * pool.var(axis=0).sum()
    labels = np.repeat(members[:, :1], distances.shape[1], axis=1)
    least = to_beat[members[:, 0]]
    for member in members.T[1:]:
        is_nearer = distances[member] < least
        np.copyto(labels, member[:, None], where=is_nearer)
        np.copyto(least, to_beat[member], where=is_nearer)
    return labels
