"""What a search returns and a representation model revises."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal, Self

import numpy as np
from scipy import sparse

from energy_repset.core.errors import SolverError, listing
from energy_repset.kernels.arrays import TIE, BoolArray, FloatArray, IntArray
from energy_repset.kernels.distances import nearest


def one_hot(labels: IntArray, width: int) -> sparse.csr_array:
    """A sparse matrix with a 1 in column `labels[i]` of each row i."""
    n = len(labels)
    return sparse.csr_array((np.ones(n), labels, np.arange(n + 1)), shape=(n, width))


def largest_share(shares: sparse.csr_array) -> IntArray:
    """The column of each row's largest share; of tied ones, the first."""
    starts = shares.indptr[:-1]
    largest = np.repeat(np.maximum.reduceat(shares.data, starts), np.diff(shares.indptr))
    columns = np.where(shares.data >= largest * (1 - TIE), shares.indices, shares.shape[1])
    return np.asarray(np.minimum.reduceat(columns, starts), np.intp)


@dataclass(frozen=True, eq=False)
class Choice:
    """The representatives, by position among the items, and how they stand for all items.

    Only `items` is required: `Choice([3, 40, 200])` is a whole answer.

    Attributes:
        items: The position of each of the k representatives: the item itself, the first of a
            window or run, or the medoid of a synthetic representative.
        shares: Items x `parts`, dense or sparse, each row summing to 1; or one column number
            per item. With None, each item goes to its nearest part.
        scale: A factor per item on its row of shares, for conic blends.
        span: How many consecutive items make up each representative.
        mixture: `parts` x items, each row summing to 1. If given, each part is that mean of
            items and no longer a real one.
        runs: Whether each representative is one step, as long as all that it stands for.
        breaks: For each step of the representatives, laid end to end, whether a segment starts.
        scores: The search's own objective values.
        diagnostics: Plain facts for people on how the search went. No pillar reads them.
        fitted: The search's own arrays, such as centres, with an entry per representative.
        kept: The positions of the items that had to be chosen. Their values stay real.
        scored_on: All that `scores` depend on: the `"selection"` alone, also the `"assignment"`,
            or also the `"values"`. When that changes, they move to the diagnostics.
        fuzzifier: The exponent m of fuzzy memberships.
        collapsed: Whether clusters ran together, so that the groups mean nothing.
        factors: `parts` x columns. If given, real values are scaled by these, within their range.
    """

    items: IntArray
    shares: sparse.csr_array = None
    scale: FloatArray | None = None
    span: int = 1
    mixture: sparse.csr_array = None
    runs: bool = False
    breaks: BoolArray | None = None
    scores: Mapping[str, float] = field(default_factory=dict)
    diagnostics: Mapping[str, Any] = field(default_factory=dict)
    fitted: Mapping[str, FloatArray] = field(default_factory=dict)
    kept: IntArray = field(default_factory=lambda: np.zeros(0, dtype=np.intp))
    scored_on: Literal["selection", "assignment", "values"] = "values"
    fuzzifier: float | None = None
    collapsed: bool = False
    factors: FloatArray | None = None

    def __post_init__(self) -> None:
        items = np.asarray(self.items)
        if items.ndim != 1 or items.dtype.kind not in "iuf" or (items % 1).any():
            raise SolverError(
                f"A Choice takes a list of whole positions, not {self.items!r:.80}. "
                "For labels, use context.items.get_indexer(labels)."
            )
        object.__setattr__(self, "items", np.asarray(items, dtype=np.intp))
        if self.shares is not None and np.ndim(self.shares) == 1:
            labels = np.array(self.shares, dtype=np.intp)
            object.__setattr__(self, "shares", one_hot(labels, self.k * self.span))
        for name in ("shares", "mixture"):
            if getattr(self, name) is not None:
                object.__setattr__(self, name, sparse.csr_array(getattr(self, name), dtype=float))

    @property
    def k(self) -> int:
        """The number of representatives."""
        return len(self.items)

    @property
    def parts(self) -> IntArray:
        """The positions of the items inside the representatives: `items`, but for windows."""
        return (self.items[:, None] + np.arange(self.span)).ravel()

    @property
    def assignment(self) -> sparse.csr_array:
        """Items x representatives: `shares`, summed over each window."""
        if self.span == 1:
            return self.shares
        return self.shares @ one_hot(np.repeat(np.arange(self.k), self.span), self.k)

    @cached_property
    def labels(self) -> IntArray:
        """Each item's main representative, by its position in `items`."""
        return largest_share(self.assignment)

    def locate(self, points: FloatArray) -> FloatArray:
        """Given one row per item, the row of each part: its own, or its mixture's mean."""
        return points[self.parts] if self.mixture is None else self.mixture @ points

    def reassign(self, shares: Any, scale: FloatArray | None = None, **diagnostics: Any) -> Self:
        """The same representatives under another assignment, with further diagnostics."""
        merged = {**self.diagnostics, **diagnostics}
        revised = replace(self, shares=shares, scale=scale, runs=False, diagnostics=merged)
        return revised if self.shares is None else revised.after(self)

    def after(self, earlier: Choice) -> Self:
        """This as a revision of an earlier choice, whose kept periods stand and scores may not."""
        revised = replace(self, kept=np.union1d(self.kept, earlier.kept).astype(np.intp))
        if self.scores is not earlier.scores:
            return revised
        if not np.array_equal(self.parts, earlier.parts):
            return revised.unscored()
        if _differ(self.shares, earlier.shares) or _differ(self.scale, earlier.scale):
            return revised.unscored(unless=["selection"])
        return revised.with_other_values() if _differ(self.mixture, earlier.mixture) else revised

    def with_other_values(self) -> Self:
        """The choice once the representatives' values are altered, merged or other columns."""
        return self.unscored(unless=["selection", "assignment"])

    def unscored(self, unless: Collection[str] = ()) -> Self:
        """The scores as diagnostics of the search, unless they were `scored_on` one of these."""
        if self.scored_on in unless or not self.scores:
            return self
        past = {f"{name} at the search": value for name, value in self.scores.items()}
        return replace(self, scores={}, diagnostics={**self.diagnostics, **past})

    def fault(self, n: int) -> str | None:
        """What makes this no choice among n items, if anything."""
        parts = self.parts
        if not 0 < self.k == len(np.unique(self.items)) or parts.min() < 0 or parts.max() >= n:
            return f"the positions {self.items}, which must be distinct and below {n:,}"
        if not np.isin(self.kept, parts).all() and self.mixture is None:
            return f"the positions {self.items}, without all of the kept {self.kept}"
        if unfit := [key for key, rows in self.fitted.items() if np.shape(rows)[:1] != (self.k,)]:
            return f"fitted {listing(unfit)} without one entry per representative"
        if not _are_shares(self.shares, n, len(parts)):
            return f"an invalid assignment. It must be {n:,} x {len(parts):,}, with rows of shares"
        if not _are_shares(self.mixture, len(parts), n):
            return f"an invalid mixture. It must be {len(parts):,} x {n:,}, with rows of shares"
        if self.scale is not None and np.shape(self.scale) != (n,):
            return "a scale without one entry per item"
        return None

    def assign_nearest(self, points: FloatArray) -> Self:
        """Give each item to the nearest part. A real part always stands for itself."""
        labels, _ = nearest(points, self.locate(points))
        if self.mixture is None:
            labels[self.parts] = np.arange(len(self.parts))
            labels[self.items] = np.arange(self.k) * self.span  # where windows overlap
        return self.reassign(labels)

    def in_order(self) -> Self:
        """The same choice with its representatives in the order of the items."""
        order = np.argsort(self.items, kind="stable")
        if np.array_equal(order, np.arange(self.k)):
            return self
        part_order = (order[:, None] * self.span + np.arange(self.span)).ravel()
        return replace(
            self,
            items=self.items[order],
            shares=None if self.shares is None else self.shares[:, part_order].sorted_indices(),
            mixture=None if self.mixture is None else self.mixture[part_order],
            factors=None if self.factors is None else self.factors[part_order],
            fitted={name: np.asarray(values)[order] for name, values in self.fitted.items()},
        )


def _differ(first: Any, second: Any) -> bool:
    if first is None or second is None or first is second:
        return first is not second
    return bool(first.shape != second.shape or (first != second).sum())


def _are_shares(matrix: sparse.csr_array | None, height: int, width: int) -> bool:
    """Whether a matrix, if there is one, has this shape and non-negative rows that sum to 1."""
    if matrix is None:
        return True
    fits = matrix.shape == (height, width) and matrix.nnz > 0
    fits = fits and 0 <= matrix.indices.min() <= matrix.indices.max() < width
    return bool(fits and matrix.data.min() >= -1e-9 and np.allclose(matrix.sum(axis=1), 1, 1e-6))
