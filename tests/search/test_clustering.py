import numpy as np
import pytest
from sklearn.cluster import DBSCAN, AffinityPropagation, KMeans
from sklearn.metrics import adjusted_rand_score
from sklearn.mixture import GaussianMixture
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import energy_repset as rep

TRUTH = np.repeat([0, 1, 2], 20)
POINTS = np.random.default_rng(0).normal(size=(60, 4)) + 8 * np.eye(4)[TRUTH]


def run(estimator, points=POINTS, **options):
    features = rep.DirectProfileFeatureEngineer(scale=None)
    workflow = rep.Workflow(features, rep.ClusteringSearch(estimator, **options))
    return workflow.run(rep.ProblemContext.from_profiles(points))


def test_k_is_set_on_a_seeded_copy():
    estimator = KMeans()
    result = run(estimator, k=3)
    assert adjusted_rand_score(TRUTH, result.labels) == 1
    assert result.assign(result.context).equals(result.labels)
    assert (estimator.n_clusters, estimator.random_state) == (8, None)
    assert run(estimator) == run(estimator)


def test_the_parts_of_a_pipeline_are_seeded_too():
    unseeded, seeded = (
        make_pipeline(StandardScaler(), KMeans(9, random_state=s)) for s in (None, 5)
    )
    assert run(unseeded, random_state=5) == run(seeded)
    assert unseeded[-1].random_state is None


def test_probabilities_become_the_assignment():
    estimator, points = GaussianMixture(3, random_state=1), np.sin(POINTS)
    result, expected = run(estimator, points), estimator.fit(points).predict_proba(points)
    order = expected[result.choice.items].argmax(axis=1)
    assert result.assignment.to_numpy() == pytest.approx(expected[:, order])


def test_the_estimators_own_exemplars_represent():
    estimator = AffinityPropagation(random_state=0)
    assert run(estimator).selection == tuple(estimator.fit(POINTS).cluster_centers_indices_)


def test_noise_joins_the_nearest_cluster():
    result = run(DBSCAN(eps=4), np.vstack([POINTS, [0, 0, 30, 0]]))
    assert result.diagnostics["noise"] == 1
    assert result.occurrences.tolist() == [20, 20, 21]


def test_a_plain_object_with_labels_will_do():
    class Sign:
        def fit(self, points):
            self.labels_ = np.where(points[:, 0] > 4, 7, 3)

    assert run(Sign(), representative="mean").occurrences.tolist() == [20, 40]


@pytest.mark.parametrize(
    ("estimator", "options", "message"),
    [
        (DBSCAN(eps=1e-3), {}, "every item noise"),
        (DBSCAN(), {"k": 3}, "Leave k out"),
        (KMeans, {}, "Give an instance"),
        (KMeans(100), {}, "at most 60"),
    ],
)
def test_faults_name_a_remedy(estimator, options, message):
    with pytest.raises(rep.RepSetError, match=message):
        run(estimator, **options)
