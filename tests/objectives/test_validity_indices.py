import numpy as np
import pytest
from sklearn import metrics

import energy_repset as rep
from energy_repset.kernels import validity as kernel
from energy_repset.objectives import validity
from energy_repset.objectives.validity import VALIDITY, Silhouette


def cluster(search):
    points = np.random.default_rng(0).normal(size=(200, 6)).cumsum(axis=1)
    workflow = rep.Workflow(rep.DirectProfileFeatureEngineer(), search)
    return workflow.run(rep.ProblemContext.from_profiles(points))


@pytest.mark.parametrize("name", ["silhouette", "calinski_harabasz", "davies_bouldin"])
def test_three_indices_equal_scikit_learns(name):
    result = cluster(rep.GMMSearch(4))
    expected = getattr(metrics, f"{name}_score")(result.features.values, result.labels)
    assert VALIDITY[name].score(result) == pytest.approx(expected, rel=1e-9)


def test_xie_beni_uses_the_fuzzy_objective():
    result = cluster(rep.FuzzyCMeansSearch(2, m=1.5, tol=1e-10))
    gap = np.sum(np.subtract(*result.choice.fitted["centres"]) ** 2)
    expected = result.scores["fuzzy_wcss"] / 200 / gap
    assert VALIDITY["xie_beni"].score(result) == pytest.approx(expected)


def test_one_pass_serves_all_five(monkeypatch):
    passes, summarise = [], kernel.summarise_pairs
    monkeypatch.setattr(kernel, "summarise_pairs", lambda *a: passes.append(a) or summarise(*a))
    result = cluster(rep.WardSearch(3))
    assert np.isfinite([index.score(result) for index in VALIDITY.values()]).all()
    assert len(passes) == 1


def test_a_sample_is_announced_unless_it_was_asked_for(monkeypatch):
    monkeypatch.setattr(validity, "SAMPLE_SIZE", 100)
    with pytest.warns(rep.RepSetWarning, match=r"sample of \d+ of the 200 meters"):
        estimate = Silhouette().score(cluster(rep.WardSearch(3)))
    assert Silhouette(sample_size=100).score(cluster(rep.WardSearch(3))) == estimate
