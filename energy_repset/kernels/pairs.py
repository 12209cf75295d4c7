"""One pass over all pairs of points, in tiles, for what silhouette and Dunn need."""

from dataclasses import dataclass

import numpy as np

from energy_repset.kernels.arrays import FloatArray, IntArray, row_chunks
from energy_repset.kernels.distances import squared_norms
from energy_repset.kernels.progress import progress

_TILE = 320


@dataclass(frozen=True, eq=False)
class PairSummary:
    """Distances among clustered points.

    Attributes:
        sums: Clusters x points: the sum of the point's distances to the cluster's members.
        closest: The positions of the closest two points of different clusters.
        widest: The positions of the farthest two points of one cluster.
    """

    sums: FloatArray
    closest: IntArray
    widest: IntArray


def summarise_pairs(points: FloatArray, rows: IntArray, labels: IntArray) -> PairSummary:
    """Visit each pair of `points[rows]` once. `labels`, of those rows, use all of 0 to k - 1."""
    order = np.argsort(labels, kind="stable")
    rows, labels = rows[order], labels[order]
    right = _lift(points, rows)
    tiles = [slice(start, start + _TILE) for start in range(0, len(rows), _TILE)]
    spans = [slice(labels[tile][0], labels[tile][-1] + 1) for tile in tiles]
    members = [
        (labels[tile] == np.arange(span.start, span.stop)[:, None]).astype(float)
        for tile, span in zip(tiles, spans, strict=True)
    ]
    sums = np.zeros((labels[-1] + 1, len(rows)))
    closest, widest = _Record(), _Record()
    for i, a in enumerate(progress(tiles, "Distances")):
        left = np.column_stack([-2 * right[a, :-2], right[a, -1], right[a, -2]])
        for j, b in enumerate(tiles[i:], start=i):
            block = left @ right[b].T
            if i == j:
                np.fill_diagonal(block, 0)
            np.sqrt(np.abs(block, out=block), out=block)
            sums[spans[i], b] += members[i] @ block
            if i != j:
                sums[spans[j], a] += members[j] @ block.T
            if spans[i].stop <= spans[j].start:  # no cluster is on both sides
                closest.offer(block, rows[a], rows[b])
            elif spans[j].stop - spans[i].start == 1:  # one cluster fills both
                widest.offer(np.negative(block, out=block), rows[a], rows[b])
            else:
                together = labels[a, None] == labels[b]
                closest.offer(np.where(together, np.inf, block), rows[a], rows[b])
                widest.offer(np.where(together, -block, np.inf), rows[a], rows[b])
    return PairSummary(sums[:, np.argsort(order)], closest.pair, widest.pair)


def farthest_pair(points: FloatArray, rows: IntArray) -> IntArray:
    """The two of `rows` whose points are farthest apart."""
    return summarise_pairs(points, rows, np.zeros_like(rows)).widest


class _Record:
    """The pair with the least value so far."""

    def __init__(self) -> None:
        self.value = np.inf
        self.pair: IntArray = np.zeros(2, dtype=np.intp)

    def offer(self, block: FloatArray, rows: IntArray, columns: IntArray) -> None:
        row, column = divmod(int(block.argmin()), len(columns))
        if block[row, column] < self.value:
            self.value, self.pair = block[row, column], np.array([rows[row], columns[column]])


def _lift(points: FloatArray, rows: IntArray) -> FloatArray:
    """Centred rows [x, |x|^2, 1], whose product with [-2y, 1, |y|^2] is a squared distance."""
    lifted, origin = np.ones((len(rows), points.shape[1] + 2)), points.mean(axis=0)
    for chunk in row_chunks(*lifted.shape):
        lifted[chunk, :-2] = points[rows[chunk]] - origin
    lifted[:, -2] = squared_norms(lifted[:, :-2])
    return lifted
