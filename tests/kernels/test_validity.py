import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse
from scipy.spatial.distance import cdist, pdist
from sklearn import metrics

from energy_repset.kernels.validity import Clusters

INDICES = ["silhouette", "calinski_harabasz", "davies_bouldin", "dunn", "xie_beni"]


def indices(points, labels, sample_size=10**6):
    clusters = Clusters(points, labels, sample_size)
    return [getattr(clusters, name)() for name in INDICES]


@settings(max_examples=20, deadline=None, derandomize=True)
@given(st.sampled_from([12, 330, 1100]), st.integers(2, 9), st.integers(0, 99))
def test_indices_equal_scikit_learn_and_their_formulas(n, k, seed):
    rng = np.random.default_rng(seed)
    labels = rng.permutation(
        np.append(rng.choice(k, n // 2, p=rng.dirichlet([1] * k)), k).repeat(2)
    )
    points = rng.normal(size=(len(labels), 5)) + labels[:, None]
    distances, together = cdist(points, points), labels[:, None] == labels
    means = {label: points[labels == label].mean(axis=0) for label in set(labels)}
    scatter = np.sum((points - [means[label] for label in labels]) ** 2)
    expected = [
        metrics.silhouette_score(points, labels),
        metrics.calinski_harabasz_score(points, labels),
        metrics.davies_bouldin_score(points, labels),
        distances[~together].min() / distances[together].max(),
        scatter / len(labels) / pdist(list(means.values())).min() ** 2,
    ]
    assert indices(points, labels) == pytest.approx(expected, rel=1e-9)
    assert indices(points * 1e6 + 1e8, labels) == pytest.approx(expected, rel=1e-9)


def test_a_lone_point_has_silhouette_zero():
    points, labels = np.array([[0.0], [1], [5]]), np.array([0, 0, 1])
    assert indices(points, labels)[0] == pytest.approx((4 / 5 + 3 / 4 + 0) / 3)


def test_soft_xie_beni_equals_its_formula():
    rng = np.random.default_rng(0)
    points, shares = rng.normal(size=(60, 4)), rng.dirichlet([0.3] * 3, 60)
    pull = shares**1.4
    centres = pull.T @ points / pull.sum(axis=0)[:, None]
    expected = np.sum(pull * cdist(points, centres) ** 2) / 60 / pdist(centres).min() ** 2
    found = Clusters(points, shares.argmax(axis=1), 60).xie_beni(sparse.csr_array(shares), 1.4)
    assert found == pytest.approx(expected, rel=1e-9)


@pytest.mark.parametrize("labels", [[0, 0, 0, 0], [0, 1, 2, 3]])
def test_undefined_indices_are_nan(labels):
    assert np.isnan(indices(np.eye(4), np.array(labels))).all()


def test_clusters_of_copies_give_no_infinity():
    found = indices(np.repeat([[0.1], [0.7]], 3, axis=0), np.repeat([0, 1], 3))
    assert found == pytest.approx([1, np.nan, 0, np.nan, 0], nan_ok=True, abs=1e-7)


def test_a_sample_estimates_silhouette_and_bounds_dunn():
    labels = np.repeat([0, 1, 2], [2500, 490, 10])
    points = np.random.default_rng(0).normal(size=(3000, 4)) + 2 * labels[:, None]
    exact, sampled = indices(points, labels), indices(points, labels, 600)
    assert sampled[0] == pytest.approx(exact[0], abs=0.02)
    assert sampled[3] >= exact[3]
