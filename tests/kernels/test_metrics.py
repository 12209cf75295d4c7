from typing import get_args

import numpy as np
import pytest
from sklearn.metrics import pairwise_distances

from energy_repset.kernels import metrics
from energy_repset.kernels.metrics import Metric, MetricName

BOOLEAN = {"dice", "jaccard", "rogerstanimoto", "russellrao", "sokalsneath", "yule"}


@pytest.mark.parametrize("name", get_args(MetricName))
def test_tiles_add_up_to_scikit_learns_matrix(monkeypatch, name):
    monkeypatch.setattr(metrics, "_TILE", 8)
    points = np.random.default_rng(0).uniform(size=(20, 2 if name == "haversine" else 20))
    points = points > 0.4 if name in BOOLEAN else points
    points = points[:, :5] if name == "mahalanobis" else points
    points = pairwise_distances(points) if name == "precomputed" else points
    expected, rows = pairwise_distances(points, metric=name), np.arange(20)
    for columns in (rows, rows[3::2]):
        found = Metric(points, name).between(rows, columns)
        np.testing.assert_allclose(found, expected[:, columns], atol=1e-7)


def test_equal_points_are_at_exactly_zero():
    points = np.tile(np.random.default_rng(0).normal(1e6, 1e3, (30, 500)), (2, 1))
    distances = Metric(points).between(np.arange(60), np.arange(60))
    np.testing.assert_array_equal(distances == 0, np.tile(np.eye(30, dtype=bool), (2, 2)))
