"""Greedy growth of a tree that gives every cluster a leaf.

Clusters are first parted from each other, as in iterative mistake minimisation (Dasgupta, Frost,
Moshkovitz and Rashtchian, 2020), but with medians for centres, so that each keeps at least half
of its points at every fork. Spare leaves then go where they raise the macro-F1 most.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from energy_repset.kernels.arrays import TIE, BoolArray, FloatArray, IntArray, first_max, row_chunks
from energy_repset.kernels.centres import cluster_sizes
from energy_repset.kernels.trees import Cut, Node

type Directions = Callable[[FloatArray, IntArray, FloatArray], Sequence[Cut]]
"""The sums worth a try, from points, their clusters (0, 1, ...) and the cost of misplacing each."""

_RIVALS = 4  # how many clusters contend for a spare leaf


class _Scan:
    """Some rows, sorted along each of several directions. Gap i follows sorted row i."""

    def __init__(self, directions: Sequence[Cut], points: FloatArray, rows: IntArray) -> None:
        self.directions = directions
        self.values = np.array([cut.project(points, rows) for cut in directions])
        self.rows = np.empty(self.values.shape, dtype=np.intp)  # directions x rows
        self.is_open: BoolArray = np.empty((len(directions), len(rows) - 1), dtype=bool)
        self.chunks = list(row_chunks(len(directions), 32 * len(rows)))  # that fit the cache
        for chunk in self.chunks:
            values = self.values[chunk]
            self.rows[chunk] = rows[np.argsort(values)]
            values.sort()
            self.is_open[chunk] = np.diff(values) > TIE * (values[:, -1:] - values[:, :1])

    def best(self, gaps: IntArray, merit: FloatArray) -> tuple[float, Cut]:
        """The best merit of some flat `gaps`, and its cut. Fewer terms break ties, then width."""
        top, values = merit.max(), self.values
        at, gap = np.divmod(gaps[merit >= top - TIE * abs(top)], self.is_open.shape[1])
        widths = (values[at, gap + 1] - values[at, gap]) / (values[at, -1] - values[at, 0])
        winner = first_max(widths - [len(self.directions[each].inputs) for each in at])
        at, gap = at[winner], gap[winner]
        threshold = round_between(*values[at, gap : gap + 2])
        return float(top), replace(self.directions[at], threshold=threshold)


def round_between(low: float, high: float) -> float:
    """The number with the fewest digits in the middle half of an interval."""
    middle, reach = float(low + high) / 2, float(high - low) / 4
    if reach <= 0:
        return middle
    first = -math.ceil(math.log10(max(abs(middle), reach))) - 1
    rounded = (round(middle, digits) for digits in range(first, first + 18))
    return next((number for number in rounded if abs(number - middle) <= reach), middle)


def grow(
    points: FloatArray,
    labels: IntArray,
    weights: FloatArray,
    max_leaves: int,
    directions: Directions,
    max_depth: float = math.inf,
) -> tuple[Node, ...]:
    """Fit a tree. Its thresholds are already rounded, so what is printed is the tree.

    Args:
        points: Points x inputs.
        labels: The cluster of each point, from 0.
        weights: How many items each point stands for.
        max_leaves: At least the number of clusters.
        directions: Proposes the weighted sums on which a node may cut.
        max_depth: The most forks above a leaf; at least log2 of the number of clusters.
    """
    grower = _Grower(np.asfortranarray(points), labels, weights, directions, max_depth)
    grower.part_clusters()
    grower.add_leaves(max_leaves)
    return tuple(grower.nodes)


@dataclass(eq=False)
class _Grower:
    """A tree under construction, with the rows that reach each of its leaves."""

    points: FloatArray
    labels: IntArray
    weights: FloatArray
    directions: Directions
    max_depth: float

    def __post_init__(self) -> None:
        labels, weights = self.labels, self.weights
        self.sizes = np.bincount(labels, weights)
        # A stray point lowers the F1 of its own cluster and of a typical other one.
        self.costs = weights * (1 / self.sizes[labels] + len(self.sizes) / self.sizes.sum())
        self.nodes = [Node()]
        self.room = [self.max_depth]  # how many more forks may follow each node
        self.rows: dict[int, IntArray] = {0: np.arange(len(labels))}

    def part_clusters(self) -> None:
        """Fork until each leaf holds one cluster, or clusters whose medians coincide."""
        pending = [(0, np.unique(self.labels))]
        while pending:
            leaf, clusters = pending.pop()
            rows = self.rows[leaf][np.isin(self.labels[self.rows[leaf]], clusters)]
            cut = self._parting_cut(rows, self.room[leaf]) if len(clusters) > 1 else None
            if cut is None:
                self.nodes[leaf] = Node(int(self._tally(rows).argmax()))
                continue
            below, above = (self._tally(side)[clusters] for side in cut.divide(self.points, rows))
            goes_low = below >= above * (1 - TIE)
            low, high = self._fork(leaf, cut)
            pending += [(low, clusters[goes_low]), (high, clusters[~goes_low])]

    def add_leaves(self, max_leaves: int) -> None:
        """Fork the leaf that gains most, while any gains and leaves are left."""
        scans: dict[int, _Scan] = {}
        gains = dict.fromkeys(self.rows, math.inf)
        while len(self.rows) < max_leaves:
            hits, claims = self._confusion()
            offers: dict[int, tuple[Cut, int, int]] = {}
            # A fork barely moves the gains elsewhere, so only the leader's is brought up to date.
            while (leaf := max(gains, key=gains.__getitem__)) not in offers:
                if gains[leaf] <= TIE:
                    return
                rows = self.rows[leaf]
                if np.ptp(self.labels[rows]) == 0 or self.room[leaf] < 1:
                    gains[leaf] = 0
                    continue
                if leaf not in scans:
                    scans[leaf] = self._scan(rows)
                gains[leaf], offers[leaf] = self._best_offer(leaf, scans[leaf], hits, claims)
            if gains.pop(leaf) <= TIE:
                return
            del scans[leaf]
            gains |= dict.fromkeys(self._fork(leaf, *offers[leaf]), math.inf)

    def _scan(self, rows: IntArray) -> _Scan:
        clusters = np.unique(self.labels[rows], return_inverse=True)[1]
        directions = self.directions(self.points[rows], clusters, self.costs[rows])
        return _Scan(directions, self.points, rows)

    def _tally(self, rows: IntArray) -> FloatArray:
        """The weight of each cluster among some rows."""
        return cluster_sizes(self.labels[rows], self.weights[rows], len(self.sizes))

    def _fork(self, leaf: int, cut: Cut, low: int = -1, high: int = -1) -> tuple[int, int]:
        children = len(self.nodes), len(self.nodes) + 1
        self.nodes[leaf] = Node(-1, cut, *children)
        self.nodes += [Node(low), Node(high)]
        self.room += [self.room[leaf] - 1] * 2
        self.rows.update(zip(children, cut.divide(self.points, self.rows.pop(leaf)), strict=True))
        return children

    def _parting_cut(self, rows: IntArray, room: float) -> Cut | None:
        """The cut between medians that parts the fewest points from most of their cluster."""
        scan, grouped = self._scan(rows), np.sort(self.labels[rows])
        counts, labels = np.bincount(grouped), self.labels.astype(np.int16)
        size, rank = counts[grouped], np.arange(len(rows)) - (counts.cumsum() - counts)[grouped]
        # As the cut sweeps past a cluster, its mistakes rise up to the median and then fall.
        signs, medians = np.sign(size - 1 - 2 * rank), np.flatnonzero(rank == (size - 1) // 2)
        # Even splits make short rules, so they get a discount, flawless ones too.
        fewer = np.minimum(passed := np.arange(len(medians) + 1), passed[::-1])
        can_part = (fewer > 0) & (np.log2(len(medians) - fewer) <= room - 1)
        discount, floor = np.sqrt(fewer.clip(1)), self.costs[rows].min() / 2
        gaps, merits = [], []
        for chunk in scan.chunks:
            ordered = scan.rows[chunk]
            by_cluster = np.argsort(labels[ordered], kind="stable")
            by_cluster += np.arange(0, ordered.size, len(rows))[:, None]
            rises, is_median = np.empty(ordered.shape), np.zeros(ordered.shape, dtype=np.int16)
            rises.ravel()[by_cluster], is_median.ravel()[by_cluster[:, medians]] = signs, 1
            passed = np.cumsum(is_median[:, :-1], axis=1)
            is_tried = can_part[passed] & scan.is_open[chunk]
            mistakes = np.cumsum(rises * self.costs[ordered], axis=1)[:, :-1][is_tried]
            merit = -(mistakes + floor) / discount[passed[is_tried]]
            is_good = merit >= merit.max(initial=-np.inf) * (1 + TIE)
            gaps.append(np.flatnonzero(is_tried)[is_good] + chunk.start * (len(rows) - 1))
            merits.append(merit[is_good])
        return scan.best(np.hstack(gaps), np.hstack(merits))[1] if any(map(len, gaps)) else None

    def _confusion(self) -> tuple[FloatArray, FloatArray]:
        """For each cluster, the weight rightly predicted as it, and all that is predicted as it."""
        predicted = np.empty_like(self.labels)
        for leaf, rows in self.rows.items():
            predicted[rows] = self.nodes[leaf].cluster
        right = self.weights * (predicted == self.labels)
        k = len(self.sizes)
        return cluster_sizes(predicted, right, k), cluster_sizes(predicted, self.weights, k)

    def _best_offer(
        self, leaf: int, scan: _Scan, hits: FloatArray, claims: FloatArray
    ) -> tuple[float, tuple[Cut, int, int]]:
        """The most that handing one side of a leaf to another cluster adds to the summed F1."""
        owner, rows = self.nodes[leaf].cluster, self.rows[leaf]
        labels, weights = self.labels[scan.rows], self.weights[scan.rows]
        # Within a run of one cluster's points the gain has no peak, so only its ends are tried.
        is_end = labels[:, 1:] != labels[:, :-1]
        is_end[:, [0, -1]] = True
        is_end[:, 1:] |= ~scan.is_open[:, :-1]
        is_end[:, :-1] |= ~scan.is_open[:, 1:]
        if not len(gaps := np.flatnonzero(is_end & scan.is_open)):
            return 0, (scan.directions[0], owner, owner)
        at = gaps // (len(rows) - 1)

        def sides(amounts: FloatArray) -> FloatArray:
            running = np.cumsum(amounts, axis=1, out=amounts)
            below = running.ravel()[gaps + at]
            return np.stack([below, running[at, -1] - below])

        def change(cluster: int, sign: int) -> FloatArray:
            found = hits[cluster] + sign * sides(weights * (labels == cluster))
            before = _worth(hits[cluster], claims[cluster] + self.sizes[cluster])
            return _worth(found, claims[cluster] + sign * moved + self.sizes[cluster]) - before

        moved = sides(weights.copy())
        loss = change(owner, -1)
        strays = self._tally(rows) / np.where(self.sizes > 0, self.sizes, 1)
        strays[owner] = 0
        offers = []
        for rival in np.argsort(-strays, kind="stable")[: min(_RIVALS, np.count_nonzero(strays))]:
            merits = loss + change(rival, +1)
            for merit, pair in zip(merits, ((rival, owner), (owner, rival)), strict=True):
                gain, cut = scan.best(gaps, merit)
                offers.append((gain, (cut, int(pair[0]), int(pair[1]))))
        return max(offers, key=lambda offer: offer[0])


def _worth(hits: FloatArray, total: FloatArray) -> FloatArray:
    """A cluster's F1, plus 2 if it has any hit: no other gain is worth a cluster's last rule."""
    return np.asarray(2 * hits / total + 2 * (hits > 0.5))
