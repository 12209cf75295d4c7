"""The subsets of a given size that meet quotas: counting, listing, drawing and swapping."""

import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from energy_repset.kernels.arrays import BoolArray, IntArray


@dataclass(frozen=True, eq=False)
class Subsets:
    """All ways to add `size` items to `kept`. A subset is a sorted row of item positions.

    Attributes:
        kept: Items in every subset.
        free: The items that may be added.
        size: How many are added.
        group: The group number of every item.
        least: For each group, the fewest items that a subset holds, kept ones included.
    """

    kept: IntArray
    free: IntArray
    size: int
    group: IntArray
    least: IntArray

    @property
    def members(self) -> list[IntArray]:
        """The free items of each group."""
        return [self.free[self.group[self.free] == g] for g in range(len(self.least))]

    @property
    def needs(self) -> list[int]:
        """How many free items each group must give."""
        return [int(need) for need in np.maximum(self.least - self._tally(self.kept), 0)]

    def count(self) -> int:
        """The number of subsets."""
        ways = np.ones(1, dtype=object)  # by number of items taken, in Python's integers
        for members, need in zip(self.members, self.needs, strict=True):
            takes = range(min(self.size, len(members)) + 1)
            own = np.array([math.comb(len(members), n) * (n >= need) for n in takes], dtype=object)
            ways = np.convolve(ways, own)[: self.size + 1]
        return int(ways[self.size]) if len(ways) > self.size else 0

    def every(self) -> IntArray:
        """All subsets."""
        members, rows = self.members, []
        for takes in _splits(self.size, self.needs, [len(items) for items in members]):
            picks = itertools.product(*map(itertools.combinations, members, takes, strict=True))
            rows += [[*self.kept, *itertools.chain(*pick)] for pick in picks]
        return np.sort(rows, axis=1)

    def draw(self, rng: np.random.Generator) -> IntArray:
        """One subset at random."""
        pairs = zip(self.members, self.needs, strict=True)
        owed = np.concatenate([rng.permutation(members)[:need] for members, need in pairs])
        rest = rng.permutation(np.setdiff1d(self.free, owed))[: self.size - len(owed)]
        return np.sort(np.concatenate([self.kept, owed, rest]))

    def swappable(self, subset: IntArray, incoming: IntArray) -> BoolArray:
        """Incoming x subset: whether the one may take the place of the other."""
        own = self.group[subset]
        spare = (self._tally(subset) > self.least)[own]
        allowed = (spare | (self.group[incoming, None] == own)) & ~np.isin(subset, self.kept)
        return np.asarray(allowed & ~np.isin(incoming, subset)[:, None])

    def swaps(
        self, subset: IntArray, incoming: IntArray, among: BoolArray | bool = True
    ) -> IntArray:
        """The subsets that have one of `incoming` in place of one item of `subset`."""
        arrivals, places = np.nonzero(self.swappable(subset, incoming) & among)
        swapped = np.tile(subset, (len(places), 1))
        swapped[np.arange(len(places)), places] = incoming[arrivals]
        return np.sort(swapped, axis=1)

    def _tally(self, items: IntArray) -> IntArray:
        return np.bincount(self.group[items], minlength=len(self.least))


def _splits(total: int, least: list[int], most: list[int]) -> Iterator[tuple[int, ...]]:
    """Each way to write `total` as a sum of terms within their bounds."""
    if not least:
        yield ()
        return
    lowest, highest = max(least[0], total - sum(most[1:])), min(most[0], total - sum(least[1:]))
    for first in range(lowest, highest + 1):
        yield from ((first, *rest) for rest in _splits(total - first, least[1:], most[1:]))
