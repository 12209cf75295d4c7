import numpy as np
import pandas as pd
import pytest
from sklearn.cluster import Birch

import energy_repset as rep
from energy_repset.studies.outliers import group_meters


def planted(k=3, outliers=()):
    rng = np.random.default_rng(k)
    points = rng.normal(size=(k, 12))[np.tile(np.arange(k), 25)] + rng.normal(0, 0.15, (25 * k, 12))
    points = np.vstack([*(np.full(12, far) for far in outliers), points])
    return pd.DataFrame(points, [f"m{i}" for i in range(len(points))])


@pytest.mark.parametrize("k", [2, 5])
def test_both_gap_rules_find_planted_clusters(k):
    found = rep.choose_k(planted(k), rep.WardSearch, method="gap", n_references=5)
    assert found.k == found.picks["gap_max"] == found.picks["elbow"] == k
    assert found.outliers.empty


def test_the_gap_finds_one_cluster_in_noise():
    noise = pd.DataFrame(np.random.default_rng(0).random((100, 4)))
    assert rep.choose_k(noise, rep.WardSearch, range(1, 5), method="gap").k == 1


@pytest.mark.parametrize(
    "search",
    [
        rep.KMeansSearch(9, n_init=2),
        rep.FuzzyCMeansSearch,
        rep.GMMSearch,
        rep.ClusteringSearch(Birch(threshold=1e-6)),
        lambda k: rep.WardSearch(k, representative="mean"),
    ],
)
@pytest.mark.parametrize("far", [3, 1000])
def test_three_groups_and_a_far_outlier(search, far):
    found = rep.choose_k(planted(outliers=[far]), search, range(1, 6))
    assert (found.k, list(found.outliers)) == (3, ["m0"])
    assert sorted(found.result.labels.value_counts()) == [25, 25, 26]
    assert found.result.context.regular.all()
    assert "k = 3 by stability" in str(found)
    assert "m0" in str(found)


def test_more_outliers_than_the_largest_k_are_all_flagged():
    frame = planted(outliers=[10, -20, 40, -80, 160, -320, 640])
    assert len(rep.choose_k(frame, ks=range(2, 5)).outliers) == 7


def test_outliers_can_count_as_groups():
    found = rep.choose_k(
        planted(outliers=[5]), rep.WardSearch, method="xie_beni", flag_outliers=False
    )
    assert (found.k, len(found.outliers)) == (4, 0)


def test_a_fuzzifier_that_collapses_is_not_chosen():
    noise = pd.DataFrame(np.random.default_rng(0).normal(size=(80, 40)))
    found = rep.choose_k(noise, rep.FuzzyCMeansSearch, [3], fuzzifiers=[1.02, 3], method="dunn")
    assert found.m == found.curves.loc[3, "m"] == 1.02


def test_days_of_a_frame_start_from_the_kept_ones():
    index = pd.date_range("2030", periods=24 * 30, freq="h")
    load = np.repeat(np.arange(30) % 3, 24) + np.random.default_rng(0).normal(0, 0.1, 720)
    search = rep.WardSearch(2, keep=["2030-01-05", "2030-01-06"])
    found = rep.choose_k(pd.DataFrame({"load": load}, index), search, method="calinski_harabasz")
    assert (found.curves.index[0], found.k) == (2, 5)


def test_the_edge_of_the_range_warns():
    with pytest.warns(rep.RepSetWarning, match="edge of the range"):
        rep.choose_k(planted(5), rep.WardSearch, [2, 3], method="gap_max", n_references=2)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "silouette"}, "Did you mean 'silhouette'"),
        ({"ks": [1], "method": "silhouette"}, "undefined"),
        ({"ks": [2, 500]}, "at most 75"),
        ({"fuzzifiers": [1.2]}, "no option 'm'"),
        ({"search": Birch()}, "rep.WardSearch"),
    ],
)
def test_faults_name_a_remedy(options, message):
    with pytest.raises(rep.RepSetError, match=message):
        rep.choose_k(planted(), **options)


def test_a_search_may_be_named_as_in_select():
    by_name, by_class = (rep.choose_k(planted(), s, range(1, 5)) for s in ("ward", rep.WardSearch))
    assert by_name.result == by_class.result
    with pytest.raises(rep.RepSetError, match="Did you mean 'ward'"):
        rep.choose_k(planted(), "wards")


def test_a_lone_outlier_does_not_take_one_of_the_groups_of_meters():
    meters = rep.ProblemContext.from_profiles(planted(outliers=[30]))
    workflow = rep.workflow_for(meters, 3)
    assert workflow.run(meters).labels.value_counts().min() == 1
    result = group_meters(workflow, meters)
    assert sorted(result.labels.value_counts()) == [25, 25, 26]
    assert "m0" in result.notes[-1]
    assert rep.stability(result, n_repeats=2).groups["samples"].min() > 0.9
    assert "m0" in group_meters(rep.workflow_for(meters, 4, keep="m0"), meters).selection
