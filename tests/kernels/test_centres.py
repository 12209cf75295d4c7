import numpy as np
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist

from energy_repset.kernels.centres import Cloud, cluster_means, mean_mixture, medoid, wcss


def test_cloud_distances_survive_a_large_offset():
    points = np.random.default_rng(0).normal(size=(50, 4)) + 1e6
    found = Cloud(points, np.ones(50)).squared_distances(points[:3])
    assert found == pytest.approx(cdist(points[:3], points, "sqeuclidean"), abs=1e-7)


def test_means_and_wcss_follow_the_mass():
    points, labels = np.array([[0.0], [4.0], [9.0]]), np.array([0, 0, 1])
    mass = np.array([3.0, 1.0, 2.0])
    assert cluster_means(points, labels, mass, 2).ravel().tolist() == [1, 9]
    assert (mean_mixture(sparse.csr_array(np.eye(2)[labels]), mass) @ points).tolist() == [[1], [9]]
    assert wcss(points, labels, mass) == 12


@pytest.mark.parametrize("n", [5, 500])
def test_medoid_equals_brute_force(n):
    rng = np.random.default_rng(n)
    points, mass, rows = rng.exponential(size=(n, 6)), rng.uniform(1, 2, n), np.arange(n)
    assert medoid(points, rows, rows, mass) == np.argmin(mass @ cdist(points, points))


def test_the_earlier_of_two_is_the_medoid():
    rows = np.arange(2)
    for points in np.random.default_rng(0).normal(size=(50, 2, 24)):
        assert medoid(points, rows, rows, np.ones(2)) == 0
