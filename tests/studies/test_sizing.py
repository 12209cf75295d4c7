import itertools

import numpy as np
import pytest

import energy_repset as rep

DIRECT = rep.DirectProfileFeatureEngineer()


def ward(k, segments=None):
    return rep.Workflow(DIRECT, rep.WardSearch(k), segments=segments)


@pytest.fixture(scope="module")
def context(make_series):
    return rep.ProblemContext(make_series(freq="3h"))


@pytest.mark.parametrize("recipe", ["ward", ward(2), ward])
def test_smallest_k_is_the_first_that_meets_the_error(context, recipe):
    errors = [rep.MeanError(share_of="total").score(ward(k).run(context)) for k in range(1, 13)]
    assert errors != sorted(errors, reverse=True)
    limit = sorted(errors)[2]
    result = rep.smallest_k(context, limit, recipe, score="mean")
    k = next(k for k, error in enumerate(errors, 1) if error <= limit)
    assert len(result.selection) == k
    assert result.diagnostics["sizing_table"]["mean"] == pytest.approx(errors[:k])


def test_several_limits_hold_at_once_and_kept_days_count(context):
    keep = ["2023-01-05", "2023-01-06"]
    result = rep.smallest_k(context, {"rmse": 0.12, "peak": 0.05}, keep=keep)
    assert result.scores["rmse"] <= 0.12
    assert result.scores["peak"] <= 0.05
    assert result.diagnostics["sizing_table"]["k"][0] == 2


def test_the_planning_search_is_doubled_and_bisected_unless_sizes_are_given(context):
    quick = {"checks": 0, "max_iter": 1}
    result = rep.smallest_k(context, 0.1, "planning", **quick)
    table, k = result.diagnostics["sizing_table"], len(result.selection)
    errors = dict(zip(table["k"], table["rmse"], strict=True))
    assert table["k"][:4] == [1, 2, 4, 8]
    assert errors[k] <= 0.1 < errors[k - 1]
    given = rep.smallest_k(context, 0, "planning", ks=np.array([3, 4, 5, 31]), **quick)
    assert given.diagnostics["sizing_table"]["k"] == [3, 4, 5, 31]


def test_no_error_at_all_takes_every_day(context):
    assert len(rep.smallest_k(context, 0).selection) == 31


def test_only_the_chosen_size_may_warn(context):
    result = rep.smallest_k(context, 1e-6, score="mean", representation="fitted_weights")
    assert len(result.selection) > 3
    with pytest.warns(rep.RepSetWarning, match="no weights on these 1"):
        rep.smallest_k(context, 1, representation="fitted_weights")


def test_within_budget_beats_every_split_that_fits(context):
    splits = [(k, s) for k, s in itertools.product(range(1, 25), range(1, 9)) if k * s <= 24]
    best = min(rep.ObjectiveSet("rmse").total(ward(*split).run(context)) for split in splits)
    result = rep.within_budget(context, 24)
    assert len(result.values) <= 24
    assert result.scores["rmse"] == pytest.approx(best)


def test_an_error_out_of_reach_says_what_was_reached(context):
    with pytest.raises(rep.SolverError, match=r"up to k=3 .* least reached: rmse 0\."):
        rep.smallest_k(context, {"rmse": 0.001}, max_k=3)
    with pytest.raises(rep.SolverError, match="Raise steps"):
        rep.within_budget(context, 6, max_error=0.001)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"max_error": -1}, "max_error"),
        ({"max_error": 1, "ks": []}, "ks"),
        ({"max_error": {"rsme": 1}}, "Did you mean 'rmse'"),
        ({"max_error": 1, "score": "diversity"}, "More of 'diversity' is better"),
        ({"max_error": 1, "keep": rep.KeepExtreme("lod")}, "Did you mean 'load'"),
        ({"max_error": 1, "workflow": ward(2), "segments": 2}, "in the workflow itself"),
    ],
)
def test_bad_options_name_the_remedy(context, options, message):
    with pytest.raises(rep.ConfigError, match=message):
        rep.smallest_k(context, **options)


def test_the_options_of_select_include_the_period(make_series):
    assert rep.smallest_k(make_series(), 1, period="week").context.noun == "week"
    with pytest.raises(rep.ConfigError, match="Pass a rep"):
        rep.workflow_for(make_series(), 2, "ward", period="week")


def test_a_limit_on_an_undefined_optional_score_is_not_met(make_series):
    score = rep.ObjectiveSet(["rmse", "net_load"], optional="net_load")
    with pytest.raises(rep.SolverError, match="nan"):
        rep.smallest_k(make_series()[["load"]], {"net_load": 1}, score=score, max_k=1)
