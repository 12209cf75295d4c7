import numpy as np
import pytest
from sklearn.cluster import KMeans

from energy_repset.kernels.centres import Cloud, wcss
from energy_repset.kernels.kmeans import descend, starting_centres


def kmeans(points, mass, k):
    cloud = Cloud(points, mass)
    return descend(cloud, starting_centres(cloud, k, 6, np.random.default_rng(0)))


@pytest.mark.parametrize("seed", range(4))
def test_no_single_move_lowers_the_inertia(seed):
    rng = np.random.default_rng(seed)
    points, mass = rng.normal(size=(25, 3)), rng.uniform(0.5, 3, 25)
    found = descend(Cloud(points, mass), points[:4])
    assert found.inertia == pytest.approx(wcss(points, found.labels, mass))
    for row, cluster in np.ndindex(25, 4):
        moved = found.labels.copy()
        moved[row] = cluster
        assert wcss(points, moved, mass) >= found.inertia - 1e-9


@pytest.mark.parametrize("width", [5, 150])
def test_inertia_is_within_half_a_percent_of_many_restarts(width):
    rng = np.random.default_rng(width)
    points = rng.normal(size=(200, width)).cumsum(axis=1)
    peer = KMeans(7, n_init=50, random_state=0).fit(points)
    assert kmeans(points, np.ones(200), 7).inertia <= 1.005 * peer.inertia_


def test_a_small_far_group_survives_sampling():
    points = np.random.default_rng(0).normal(size=(30_000, 2))
    points[:2] += 1000
    assert sorted(np.bincount(kmeans(points, np.ones(30_000), 2).labels)) == [2, 29_998]


def test_coinciding_centres_still_give_k_clusters():
    points = np.arange(6.0)[:, None]
    assert len(set(descend(Cloud(points, np.ones(6)), np.zeros((4, 1))).labels)) == 4
