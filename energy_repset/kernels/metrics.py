"""Distances between the rows of one array under a named metric, a tile at a time."""

from typing import Any, Literal

import numpy as np

from energy_repset.kernels.arrays import FloatArray, IntArray
from energy_repset.kernels.distances import squared_distances, squared_norms
from energy_repset.kernels.progress import progress

MetricName = Literal[
    "euclidean", "sqeuclidean", "manhattan", "cosine", "correlation", "chebyshev", "mahalanobis",
    "precomputed", "braycurtis", "canberra", "cityblock", "dice", "hamming", "haversine",
    "jaccard", "l1", "l2", "minkowski", "nan_euclidean", "rogerstanimoto", "russellrao",
    "seuclidean", "sokalsneath", "yule",
]  # fmt: skip

_TILE = 640
_ROUNDING = 1e-14


class Metric:
    """One of scikit-learn's metrics on the rows of `points`, which are named by position."""

    def __init__(self, points: FloatArray, name: MetricName = "euclidean") -> None:
        self.points, self.name = points, name
        # These are learnt from all points once, or each tile would have a metric of its own.
        self._options: dict[str, Any] = {}
        if name == "seuclidean":
            self._options["V"] = np.where(np.ptp(points, axis=0), points.var(axis=0, ddof=1), 1)
        elif name == "mahalanobis":
            covariance = np.atleast_2d(np.cov(points.T))
            self._options["VI"] = np.linalg.pinv(covariance, 1e-12, hermitian=True)

    def between(self, rows: IntArray, columns: IntArray, dtype: type = float) -> FloatArray:
        """Distances, rows x columns, computed in double precision and held as `dtype`.

        Points are never copied more than a tile at a time.
        """
        result: FloatArray = np.empty((len(rows), len(columns)), dtype)
        mirrored = np.array_equal(rows, columns)
        height = _TILE * max(1, _TILE // max(len(columns), self.points.shape[1]))
        for top in progress(range(0, len(rows), height), "Distances"):
            down = slice(top, top + height)
            for left in range(top if mirrored else 0, len(columns), _TILE):
                across = slice(left, left + _TILE)
                result[down, across] = tile = self._tile(rows[down], columns[across], dtype)
                if mirrored and left > top:
                    result[across, down] = tile.T
        return result

    def _tile(self, rows: IntArray, columns: IntArray, dtype: type) -> FloatArray:
        tile: FloatArray
        if self.name == "precomputed":
            return np.asarray(self.points[np.ix_(rows, columns)])
        points, others = self.points[rows], self.points[columns]
        if self.name in ("euclidean", "l2", "sqeuclidean"):
            tile = squared_distances(points, others).astype(dtype, copy=False)
            # The root would blow the rounding error of a zero up until it broke ties.
            others -= others.mean(axis=0)
            tile[tile < (_ROUNDING * squared_norms(others)).astype(dtype)] = 0
            return tile if self.name == "sqeuclidean" else np.sqrt(tile, out=tile)
        from sklearn.metrics import pairwise_distances

        tile = pairwise_distances(points, others, metric=self.name, **self._options)
        tile[rows[:, None] == columns] = 0
        return tile
