"""What the four constructive searches have in common, and their usual workflows."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import energy_repset as rep

DIRECT = rep.DirectProfileFeatureEngineer()
SEARCHES = [
    rep.KMedoidsSearch(4, n_init=3),
    rep.KMedoidsSearch(4, method="pam", n_init=3),
    rep.KMedoidsSearch(4, method="exact", n_init=3),
    rep.HullClusteringSearch(4),
    rep.HullClusteringSearch(4, "conic"),
    rep.CTPCSearch(4),
    rep.CTPCSearch(4, "average"),
    rep.CTPCSearch(4, "optimal"),
    rep.SnippetSearch(4, 3, n_init=3),
]
each_search = pytest.mark.parametrize("search", SEARCHES, ids=lambda s: type(s).__name__)


@pytest.mark.parametrize("unit", ["day", "week", "month"])
@pytest.mark.parametrize(
    ("workflow", "scores"),
    [
        (
            rep.Workflow(
                feature_engineer=rep.StandardStatsFeatureEngineer(),
                search_algorithm=rep.KMedoidsSearch(k=4, random_state=42),
                representation_model=None,
            ),
            {"inertia", "wcss"},
        ),
        (
            rep.Workflow(
                feature_engineer=rep.StandardStatsFeatureEngineer(),
                search_algorithm=rep.HullClusteringSearch(k=4, hull_type="convex"),
                representation_model=rep.BlendedRepresentationModel(blend_type="convex"),
            ),
            {"projection_error"},
        ),
        (
            rep.Workflow(
                feature_engineer=rep.StandardStatsFeatureEngineer(),
                search_algorithm=rep.CTPCSearch(k=4, linkage="ward"),
                representation_model=None,
            ),
            {"wcss"},
        ),
    ],
)
def test_the_usual_workflows_run(example, workflow, scores, unit):
    result = workflow.run(rep.ProblemContext(df_raw=example, slicer=rep.TimeSlicer(unit=unit)))
    assert len(result.selection) == 4
    assert result.weights.sum() == pytest.approx(1)
    assert set(result.scores) == scores


def test_the_usual_snippet_workflow_runs(example):
    slicer = rep.TimeSlicer(unit="day")
    context = rep.ProblemContext(df_raw=example, slicer=slicer)
    result = rep.Workflow(
        feature_engineer=rep.DirectProfileFeatureEngineer(),
        search_algorithm=rep.SnippetSearch(k=4, period_length_days=7, step_days=1),
        representation_model=None,
    ).run(context)
    assert len(result.representatives) == 4 * 7 * 24
    assert result.weights.sum() == pytest.approx(1)
    assert set(result.scores) == {"total_distance"}


def test_defaults():
    assert rep.KMedoidsSearch(4) == rep.KMedoidsSearch(
        k=4, metric="euclidean", method="alternate", init="k-medoids++"
    )
    assert rep.CTPCSearch(4) == rep.CTPCSearch(k=4, linkage="ward")
    assert rep.SnippetSearch(4).metric == "sqeuclidean"


@each_search
def test_units_column_order_and_a_mute_column_do_not_matter(make_series, search):
    series = make_series(end="2023-03-01")
    expected = rep.Workflow(DIRECT, search).run(series)
    noise = np.random.default_rng(0).normal(size=len(series))
    for engineer, variant in [
        (DIRECT, series.assign(load=series["load"] / 1000)),
        (DIRECT, series.iloc[:, ::-1] * 1e6),
        (replace(DIRECT, importance={"noise": 0}), series.assign(noise=noise)),
    ]:
        result = rep.Workflow(engineer, search).run(variant)
        pd.testing.assert_series_equal(result.weights, expected.weights)


@each_search
def test_stubs_and_clock_changes_are_weighed_but_not_chosen(make_series, search):
    series = make_series("2023-03-10 07:00", "2023-04-10", tz="Europe/Berlin")
    series.loc["2023-03-10"] *= 3
    series.loc["2023-03-26"] *= 5
    result = rep.Workflow(DIRECT, search).run(series)
    assert result.context.regular[result.choice.parts].all()
    hours = result.step_hours.groupby("representative").sum()
    assert result.occurrences @ hours == pytest.approx(len(series))
    assert (result.representatives["load"].to_numpy().reshape(-1, 24).argmax(axis=1) == 18).all()


@each_search
def test_two_rules_that_hit_one_day_keep_it_once(make_series, search):
    series = make_series()
    series.loc["2023-01-20 12:00"] = 500
    keep = [rep.KeepExtreme("load"), rep.KeepExtreme("wind")]
    result = rep.Workflow(DIRECT, replace(search, keep=keep)).run(series)
    assert len(result.selection) == 4
    assert result.choice.parts.tolist().count(19) == 1


@each_search
@pytest.mark.filterwarnings("ignore:.*distinct")
def test_a_constant_series_runs(make_series, search):
    result = rep.Workflow(DIRECT, search).run(make_series() * 0 + 1)
    assert (result.reconstruct() == 1).all(axis=None)
