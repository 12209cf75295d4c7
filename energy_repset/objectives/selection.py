"""Scores on the selection itself. More is better, and the full selection is not their best."""

from typing import ClassVar, Literal

import numpy as np

from energy_repset.core.batch import Batch
from energy_repset.core.config import component
from energy_repset.kernels.arrays import FloatArray, row_chunks
from energy_repset.kernels.distances import squared_distances
from energy_repset.objectives.base import BatchScore, FidelityScore, ranges


@component
class Diversity(FidelityScore):
    """The root mean square difference of two representatives, in ranges, averaged over all pairs.

    Weights play no part. It is 0 for one representative.
    """

    direction: ClassVar[Literal["min", "max"]] = "max"

    def score_batch(self, batch: Batch) -> FloatArray:
        """(B,) The score of each result of a batch."""
        columns, (n, k) = self.judged(batch.context), batch.members.shape
        if k == 1 or not len(columns):
            return np.zeros(n)
        scaled = batch.profiles[:, :, columns] / ranges(batch.context)[columns]
        points, has = scaled.reshape(batch.weights.shape[1], -1), np.zeros_like(batch.weights)
        np.put_along_axis(has, batch.members, 1, axis=1)
        total = np.zeros(n)
        for rows in row_chunks(len(points), len(points)):
            distances = np.sqrt(squared_distances(points[rows], points) / points.shape[1])
            np.fill_diagonal(distances[:, rows], 0)
            total += ((has[:, rows] @ distances) * has).sum(axis=1)
        return total / float(k * (k - 1))


@component
class Balance(BatchScore):
    """How even the weights are, `1 / (k sum w^2)`: 1 if equal, and 1/k if one has them all."""

    direction: ClassVar[Literal["min", "max"]] = "max"

    def score_batch(self, batch: Batch) -> FloatArray:
        """(B,) The score of each result of a batch."""
        return np.asarray(1 / (batch.members.shape[1] * np.square(batch.weights).sum(axis=1)))
