import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.cluster.hierarchy import cut_tree, ward

from energy_repset.search.ward import merging
from energy_repset.search.ward.merging import ward_labels


@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.integers(2, 200), st.sampled_from([1, 3, 500]), st.integers(0, 99))
def test_clusters_equal_scipys(n, width, seed):
    rng = np.random.default_rng(seed)
    points, k = rng.normal(size=(n, width)) + 100, rng.integers(1, min(n, 20))
    assert ward_labels(points, np.ones(n), k).tolist() == cut_tree(ward(points), k).ravel().tolist()


def test_mass_acts_as_copies_and_zero_as_absence():
    rng = np.random.default_rng(0)
    points, copies = rng.normal(size=(40, 3)), rng.integers(0, 4, 40)
    labels = ward_labels(points, copies.astype(float), 5)
    assert np.array_equal(labels == -1, copies == 0)
    assert np.array_equal(
        labels.repeat(copies), cut_tree(ward(points.repeat(copies, 0)), 5).ravel()
    )


@pytest.mark.parametrize("k", [1, 7, 49])
@pytest.mark.parametrize("points", [np.eye(49) / 3, np.mgrid[:7, :7].reshape(2, -1).T / 10])
def test_ties_end_in_exactly_k_clusters(points, k):
    assert set(ward_labels(points, np.ones(49), k)) == set(range(k))


@pytest.mark.parametrize("noise", [0, 0.1, 10])
def test_screening_by_a_sketch_changes_no_cluster(monkeypatch, noise):
    monkeypatch.setattr(merging, "_WIDE", 20)
    monkeypatch.setattr(merging, "_SKETCH_WIDTH", 4)
    rng = np.random.default_rng(0)
    points = rng.normal(size=(300, 3)) @ rng.normal(size=(3, 40)) + rng.normal(0, noise, (300, 40))
    assert np.array_equal(ward_labels(points, np.ones(300), 30), cut_tree(ward(points), 30).ravel())
