"""K-medoids against scikit-learn-extra, which needs the pins of the `sklearn-extra` extra."""

import numpy as np
import pytest

import energy_repset as rep

KMedoids = pytest.importorskip("sklearn_extra.cluster").KMedoids


@pytest.fixture(scope="module")
def features(days):
    return rep.DirectProfileFeatureEngineer().extract(days)


@pytest.mark.parametrize("metric", ["euclidean", "manhattan", "cosine"])
@pytest.mark.parametrize("init", ["heuristic", "build"])
@pytest.mark.parametrize("k", [3, 5])
def test_alternating_from_the_same_start_ends_at_the_same_medoids(days, features, k, init, metric):
    """k is small, since in a cluster of two it keeps its medoid and we take the earlier."""
    options = {"metric": metric, "method": "alternate", "init": init, "max_iter": 300}
    peer = KMedoids(k, **options).fit(features.values.copy())
    ours = rep.KMedoidsSearch(k, **options).search(days, features)
    assert ours.items.tolist() == sorted(peer.medoid_indices_)
    assert ours.scores["inertia"] == pytest.approx(peer.inertia_)
    np.testing.assert_array_equal(
        ours.items[ours.shares.indices], peer.medoid_indices_[peer.labels_]
    )


@pytest.mark.parametrize("metric", ["euclidean", "manhattan", "cosine"])
@pytest.mark.parametrize("method", ["alternate", "pam"])
def test_it_cannot_improve_on_our_medoids(days, features, method, metric):
    ours = rep.KMedoidsSearch(12, metric, method).search(days, features)
    peer = KMedoids(12, metric, method, init=features.values[ours.items])
    assert peer.fit(features.values.copy()).inertia_ == pytest.approx(ours.scores["inertia"])


@pytest.mark.parametrize("k", [4, 12])
def test_swaps_are_as_good_as_its_pam(days, features, k):
    peer = KMedoids(k, method="pam", init="build").fit(features.values.copy())
    ours = rep.KMedoidsSearch(k, method="pam").search(days, features)
    assert ours.scores["inertia"] <= peer.inertia_ * (1 + 1e-9)


def test_its_estimator_plugs_in(days, features):
    estimator = KMedoids(4, method="pam", init="build")
    search = rep.ClusteringSearch(estimator)
    result = rep.Workflow(rep.DirectProfileFeatureEngineer(), search).run(days)
    medoids = estimator.fit(features.values.copy()).medoid_indices_
    assert result.choice.items.tolist() == sorted(medoids)
