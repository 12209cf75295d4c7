import itertools
import json

import numpy as np
import pandas as pd
import pytest

import energy_repset as rep

DIRECT = rep.DirectProfileFeatureEngineer()
FIT = rep.ObjectiveSet(["wasserstein", "correlation"])


def run(context, k, objectives=FIT, *arguments, **options):
    search = rep.CombinatorialSearch(k, objectives, *arguments, **options)
    return rep.Workflow(DIRECT, search).run(context)


def table_of(result):
    return pd.DataFrame(result.diagnostics["score_table"])


@pytest.fixture(scope="module")
def coarse(make_series):
    return make_series(end="2024-01-01", freq="6h")


@pytest.fixture(scope="module")
def months(coarse):
    return rep.ProblemContext(coarse, "month")


class Given:
    def __init__(self, items):
        self.items = items

    def search(self, context, features):
        return rep.Choice(self.items)


class Lateness:
    """A foreign score, with no batch method. It is undefined where the first item is chosen."""

    direction = "max"

    def score(self, result):
        return result.choice.items.sum() if result.choice.items[0] else np.nan


@pytest.mark.parametrize("model", [None, rep.UniformRepresentationModel()])
def test_exhaustive_search_equals_brute_force(months, model):
    objectives = rep.ObjectiveSet(["rmse", "duration_curve", "diversity"], {"diversity": 0.1})
    subsets = list(itertools.combinations(range(12), 2))
    totals = [objectives.total(rep.Workflow(DIRECT, Given(s), model).run(months)) for s in subsets]
    result = run(months, 2, objectives, model)
    assert table_of(result)["total"].tolist() == pytest.approx(totals)
    assert tuple(result.choice.items) == subsets[np.argmin(totals)]
    assert result.scores["total"] == pytest.approx(objectives.total(result))
    assert result.diagnostics["proven"]


@pytest.mark.parametrize(("policy", "budget"), [("weighted_sum", 300), ("pareto", 30_000)])
def test_local_search_finds_the_best_4_of_12_months(months, policy, budget):
    local = run(months, 4, method="local", policy=policy, n_init=1, max_candidates=budget)
    assert local.selection == run(months, 4, policy=policy).selection


def test_local_search_finds_the_best_3_of_52_weeks_from_a_quarter_of_them(example):
    weeks = rep.ProblemContext(example.resample("D").mean(), "week")
    local, best = run(weeks, 3, method="local", max_candidates=5000), run(weeks, 3)
    assert local.selection == best.selection
    assert local.diagnostics["candidates"] < best.diagnostics["candidates"]
    assert not local.diagnostics["proven"]


def test_the_pareto_choice_is_beaten_by_none(months):
    table = table_of(run(months, 3, policy="pareto"))
    scores = table[["wasserstein", "correlation"]].to_numpy()
    assert table["pareto"].tolist() == [not (scores < row).all(axis=1).any() for row in scores]
    assert table.loc[table["chosen"], "pareto"].tolist() == [True]


def test_one_month_per_season(months):
    table = table_of(run(months, 4, group_by="season"))
    assert len(table) == 3**4
    assert all({(m + 1) % 12 // 3 for m in row} == {0, 1, 2, 3} for row in table["selection"])


def test_quotas_and_kept_days_hold_in_a_seeded_local_search(coarse):
    options = {"group_by": "day_type", "quota": {"weekend": 2, "weekday": 3}}
    options |= {"keep": rep.KeepExtreme("load"), "method": "local", "max_candidates": 1500}
    context = rep.ProblemContext(coarse[: 4 * 60])
    result = run(context, 5, **options)
    rows = np.array(table_of(result)["selection"].tolist())
    assert ((context.items.day_of_week.to_numpy() >= 5)[rows].sum(axis=1) == 2).all()
    assert (rows == context.values[:, 0].argmax() // 4).any(axis=1).all()
    assert run(context, 5, **options).diagnostics == result.diagnostics


def test_meters_take_their_own_groups():
    context = rep.ProblemContext.from_profiles(np.random.default_rng(0).random((9, 6)))
    result = run(context, 2, groups=np.arange(9) // 7, quota={1: 2})
    assert result.selection == (7, 8)


def test_a_foreign_score_works_and_its_nan_is_never_chosen(months):
    with pytest.warns(rep.RepSetWarning, match="11 subsets have no value for late"):
        result = run(months, 2, rep.ObjectiveSet({"late": Lateness()}))
    assert result.choice.items.tolist() == [10, 11]
    json.dumps(result.diagnostics, allow_nan=False)
    with pytest.raises(rep.SolverError, match="no subset has a value for dunn"):
        run(months, 1, rep.ObjectiveSet("dunn"))


def test_a_budget_that_cuts_the_first_descent_short_warns(days):
    with pytest.warns(rep.RepSetWarning, match="Raise max_candidates"):
        assert not run(days, 8, max_candidates=50).diagnostics["converged"]


def test_8_of_365_is_refused_at_once(days):
    with pytest.raises(rep.LimitError, match='method="local"'):
        rep.CombinatorialSearch(8, FIT, method="exhaustive").check(days)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"group_by": "season"}, "k of 4 or more"),
        ({"group_by": "season", "quota": {"djf": 1}}, "Did you mean 'DJF'"),
        ({"group_by": "month", "quota": {1: 2}}, "1 has 1"),
        ({"group_by": "day_type"}, "no day_type"),
        ({"groups": ["a", "b"]}, "2 labels for 12 months"),
        ({"quota": 2}, "quota needs groups"),
        ({"representation_model": rep.RescaledRepresentationModel()}, "Give it to the Workflow"),
    ],
)
def test_bad_options_name_the_remedy(months, options, message):
    with pytest.raises(rep.ConfigError, match=message):
        run(months, 3, **options)


def test_on_wide_data_a_walk_improves_within_the_quotas():
    rng = np.random.default_rng(0)
    values = rng.normal(size=(400, 3)) @ rng.normal(size=(3, 32))
    context = rep.ProblemContext(pd.DataFrame(values, pd.date_range("2023", periods=400)), "day")
    options = {"group_by": "season", "keep": "2023-01-02", "max_candidates": 2000}
    with pytest.warns(rep.RepSetWarning, match="Raise max_candidates"):
        result = run(context, 7, rep.ObjectiveSet("mean"), **options)
    table = table_of(result)
    rows = np.array(table["selection"].tolist())
    assert all(1 in row and len(set(row)) == 7 for row in rows)
    assert all(len(set(context.items[row].month % 12 // 3)) == 4 for row in rows)
    assert len(table) < 2000 / 5
    assert result.scores["total"] == pytest.approx(rep.ObjectiveSet("mean").total(result))
    assert result.scores["total"] < 0.3 * table["total"].median()
