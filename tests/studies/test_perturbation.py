import numpy as np
import pytest

import energy_repset as rep
from energy_repset.objectives.validity import VALIDITY
from energy_repset.studies import perturbation


def cluster(k=4):
    points = np.vstack([np.random.default_rng(0).exponential(size=(120, 5)), np.full(5, 30)])
    workflow = rep.Workflow(rep.DirectProfileFeatureEngineer(), rep.WardSearch(k))
    return workflow.run(rep.ProblemContext.from_profiles(points))


def test_the_table_is_tidy_seeded_and_starts_from_the_results_indices():
    result = cluster()
    table = rep.sensitivity(result, n_repeats=2)
    assert table.equals(rep.sensitivity(result, n_repeats=2))
    assert not table.equals(rep.sensitivity(result, n_repeats=2, random_state=1))
    assert len(table) == 5 * (2 + 5 * 5)
    rows = table.set_index(["experiment", "level", "index"]).sort_index()
    for name, index in VALIDITY.items():
        assert rows.loc[("density", 0, name), "mean"] == pytest.approx(index.score(result))
    assert rows.loc[("outliers", 1, "dunn"), "affected"] == 1
    assert rows.loc[("kurtosis", 1, "silhouette"), "response"] == "better"
    assert rows.loc[("kurtosis", 1, "davies_bouldin"), "response"] == "better"
    assert rows.loc[("kurtosis", 0.5, "silhouette"), "std"] > 0


def test_an_index_that_loses_its_meaning_is_undefined():
    table = rep.sensitivity(cluster(2), "outliers")
    assert set(table.query("level == 1")["response"]) == {"undefined"}


def test_a_sample_is_announced(monkeypatch):
    monkeypatch.setattr(perturbation, "_SAMPLE_SIZE", 60)
    with pytest.warns(rep.RepSetWarning, match="sample"):
        assert rep.sensitivity(cluster(), "overlap").attrs["sample_size"] <= 62


@pytest.mark.parametrize(
    ("k", "options", "message"),
    [
        (1, {}, "one cluster"),
        (3, {"experiments": "skew"}, "Did you mean 'skewness'"),
        (3, {"levels": [25, 50]}, "levels"),
    ],
)
def test_faults_name_a_remedy(k, options, message):
    with pytest.raises(rep.ConfigError, match=message):
        rep.sensitivity(cluster(k), **options)
