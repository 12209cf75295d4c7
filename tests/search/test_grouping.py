"""What all the clusterers promise."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score

import energy_repset as rep

SEARCHES = [rep.KMeansSearch, rep.WardSearch, rep.FuzzyCMeansSearch, rep.GMMSearch]
every_search = pytest.mark.parametrize("search", SEARCHES)


def run(search, context):
    return rep.Workflow(rep.DirectProfileFeatureEngineer(), search).run(context)


def days(start="2023-03-10 07:00", n_days=40, tz="Europe/Berlin"):
    index = pd.date_range(start, periods=24 * n_days, freq="h", tz=tz)
    values = np.random.default_rng(0).normal(size=(len(index), 2)).cumsum(axis=0)
    return pd.DataFrame(values, index, ["load", "wind"])


def fleet(n_each=50, seed=0):
    """8 shapes x 96 slots under noise of 0.3, and each meter's shape."""
    shapes = 1 + np.exp(-(((np.arange(96) - np.linspace(6, 90, 8)[:, None]) / 6) ** 2))
    truth = np.tile(np.arange(8), n_each)
    noise = np.random.default_rng(seed).normal(0, 0.3, (len(truth), 96))
    return rep.ProblemContext.from_profiles(pd.DataFrame(shapes[truth] + noise)), truth


@every_search
def test_defaults_recover_noisy_shapes_and_place_new_meters(search):
    (context, truth), (new, new_truth) = fleet(), fleet(5, seed=1)
    result = run(search(8), context)
    assert adjusted_rand_score(truth, result.labels) == 1
    assert np.array_equal(truth[result.assign(new)], new_truth)
    assert result.assign(context, soft=True).to_numpy() == pytest.approx(
        result.assignment.to_numpy()
    )


@every_search
def test_a_wild_meter_does_not_blur_the_other_groups(search):
    context, truth = fleet(20)
    wild = rep.ProblemContext.from_profiles(np.vstack([context.to_frame(), np.full(96, 1e4)]))
    assert adjusted_rand_score([*truth, 8], run(search(9), wild).labels) == 1


@every_search
def test_irregular_days_are_represented_but_not_chosen(search):
    context = rep.ProblemContext(days())
    result = run(search(6), context)
    assert (~context.regular).sum() == 3
    assert context.regular[result.choice.items].all()
    assert result.labels[list(result.selection)].tolist() == list(result.selection)
    assert result.occurrences.sum() * 24 == pytest.approx(960)


@every_search
@pytest.mark.parametrize("k", [2, 5])
def test_kept_days_count_within_k(search, k):
    frame = days()
    keep = [rep.KeepExtreme("load"), str(frame["load"].idxmax().date()), "2023-03-26"]
    result = run(search(k, keep=keep), frame)
    kept = [pd.Period(day) for day in keep[1:]]
    assert len(result.selection) == k
    assert set(kept) <= set(result.selection)
    assert result.assign(frame, soft=True).sum(axis=1).to_numpy() == pytest.approx(1)
    if k > 2:
        assert result.assignment[kept].sum().tolist() == [1, 1]


@every_search
def test_means_keep_the_totals(search):
    frame = days("2023-01-01", tz=None)
    result = run(search(4, representative="mean"), frame)
    assert result.reconstruct().sum().to_numpy() == pytest.approx(frame.sum().to_numpy())


@every_search
def test_units_and_column_order_do_not_matter(search):
    frame = days(n_days=90).assign(sun=lambda f: f["load"] ** 2, a=np.sin(np.arange(2160)), b=1.0)
    frame["c"] = frame["wind"].abs()
    changed = (frame * [1e-3, 1e6, 1, 7, 1, 1]).iloc[:, ::-1]
    one, other = run(search(5), frame), run(search(5), changed)
    assert one.selection == other.selection
    assert one.weights.to_numpy() == pytest.approx(other.weights.to_numpy())


@every_search
@pytest.mark.parametrize("k", [1, 3])
def test_three_distinct_meters_give_up_to_three_clusters(search, k):
    context = rep.ProblemContext.from_profiles(np.eye(3)[[0, 0, 1, 2, 1, 0]])
    assert run(search(k), context).selection == (0, 2, 3)[:k]


@every_search
@pytest.mark.parametrize("n_distinct", [1, 2])
def test_too_few_distinct_meters_give_a_warning(search, n_distinct):
    context = rep.ProblemContext.from_profiles(
        np.ones((4, 30)) + np.arange(4)[:, None] % n_distinct
    )
    with pytest.warns(rep.RepSetWarning, match=f"only {n_distinct} distinct"):
        assert run(search(3), context).selection == tuple(range(n_distinct))


def test_a_collapsed_fuzzy_clustering_warns_and_has_distinct_representatives():
    with pytest.warns(rep.RepSetWarning, match="m=2 the clustering collapsed"):
        result = run(rep.FuzzyCMeansSearch(8, m=2), fleet()[0])
    assert result.labels.nunique() == 8


@pytest.mark.parametrize("search", [rep.KMeansSearch, rep.FuzzyCMeansSearch, rep.GMMSearch])
def test_stopping_short_warns(search):
    context = rep.ProblemContext.from_profiles(np.random.default_rng(0).normal(size=(6000, 3)))
    with pytest.warns(rep.RepSetWarning, match="Raise max_iter"):
        assert not run(search(4, max_iter=1, n_init=1), context).diagnostics["converged"]


def test_a_mixture_tells_a_tight_cluster_from_a_wide_one_around_it():
    truth = np.repeat([0, 1], 200)
    points = np.random.default_rng(0).normal(size=(400, 6)) * np.where(truth, 5, 0.5)[:, None]
    result = run(rep.GMMSearch(2), rep.ProblemContext.from_profiles(points))
    assert adjusted_rand_score(truth, result.labels) > 0.95


@pytest.mark.parametrize("search", SEARCHES[1:])
def test_work_past_a_limit_is_refused(search):
    context = rep.ProblemContext.from_profiles(np.arange(200_001.0)[:, None])
    with pytest.raises(rep.LimitError, match="KMeansSearch"):
        run(search(200), context)


def test_ward_loads_nothing_heavy():
    code = (
        "import sys, scipy.sparse, energy_repset as rep; needed = set(sys.modules);"
        "rep.Workflow(rep.DirectProfileFeatureEngineer(), rep.WardSearch(2))"
        ".run(rep.ProblemContext.from_profiles([[1, 2], [2, 5], [7, 1]]));"
        "print([*{'sklearn', 'scipy.spatial', 'scipy.linalg'} & set(sys.modules) - needed])"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"
