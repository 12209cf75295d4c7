import json

import numpy as np
import pandas as pd
import pytest

import energy_repset as rep


@pytest.fixture(scope="module")
def frame(_example):
    return _example.iloc[: 24 * 100]


def refine(frame, model, rounds=3):
    return rep.refine(frame, 4, model, rounds, max_iter=30)


def scripted(*answers):
    """A model that gives these answers in turn, and the results that it was shown."""
    seen = []

    def model(result):
        seen.append(result)
        if isinstance(answer := answers[len(seen) - 1], BaseException):
            raise answer
        return answer

    return model, seen


def test_the_cheapest_round_comes_back_with_the_history(frame):
    model, seen = scripted(np.inf, np.float32(2), {"cost": 3})
    result = refine(frame, model)
    assert seen[0] == rep.select(frame, 4, max_iter=30)
    assert result.weights.equals(seen[1].weights)
    assert result.scores["cost"] == 2
    assert result.diagnostics["best_round"] == 2
    assert [each["cost"] for each in result.diagnostics["rounds"]] == [np.inf, 2, 3]


def test_feedback_lowers_the_cost_of_the_plan(frame, tmp_path):
    plans = np.mgrid[0:3:31j, 0:3:31j].reshape(2, -1) * frame["load"].mean()
    capex = np.array([0.12, 0.02]) @ plans

    def deficit(data):
        return np.maximum(data[["load"]].to_numpy() - data[["wind", "solar"]].to_numpy() @ plans, 0)

    truth = deficit(frame)

    def model(result):
        shares = result.weights.repeat(24).to_numpy() / 24
        best = np.argmin(capex + shares @ deficit(result.representatives))
        return {
            "cost": capex[best] + truth[:, best].mean(),
            "step_costs": pd.Series(truth[:, best], frame.index),
            "prices": np.column_stack([truth[:, best] > 0] * 2),
            "capacities": {"wind": plans[0, best], "solar": plans[1, best], "gas": 1},
        }

    result = refine(frame, model, rounds=4)
    assert result.scores["cost"] < result.diagnostics["rounds"][0]["cost"]
    assert json.loads(json.dumps(result.diagnostics["rounds"]))[0]["capacities"]["gas"] == 1
    assert len(result.assign(frame.iloc[:48])) == 2
    rep.save(result, tmp_path / "refined.repset")
    assert rep.load(tmp_path / "refined.repset") == result


@pytest.mark.parametrize("fault", [RuntimeError("no licence"), KeyboardInterrupt(), None])
def test_finished_rounds_outlive_a_fault(frame, fault):
    model, _ = scripted(5, 4, fault, 1)
    with pytest.warns(rep.RepSetWarning, match="round 3 of 4"):
        result = refine(frame, model, rounds=4)
    assert [each["cost"] for each in result.diagnostics["rounds"]] == [5, 4]
    assert result.diagnostics["error"]


@pytest.mark.parametrize(
    ("answer", "error", "message"),
    [
        (ZeroDivisionError("its own"), ZeroDivisionError, "its own"),
        (np.nan, rep.DataError, "as its cost"),
        ({"cost": 1, "price": []}, rep.DataError, "Did you mean 'prices'"),
        ({"cost": 1, "prices": np.ones(96)}, rep.DataError, "2,400 steps"),
        ({"cost": 1, "capacities": {"wind": np.nan}}, rep.DataError, "capacities"),
    ],
)
def test_a_fault_in_the_first_round_is_raised(frame, answer, error, message):
    with pytest.raises(error, match=message):
        refine(frame, scripted(answer)[0])


@pytest.mark.parametrize("options", [{"rounds": 0}, {"method": "ward"}])
def test_bad_options_are_refused_before_the_model_runs(frame, options):
    with pytest.raises(rep.ConfigError, match="refine"):
        rep.refine(frame, 4, scripted()[0], **options)


def test_the_margin_outgrows_a_shortfall_and_then_closes_in_on_it(frame):
    context = rep.ProblemContext(frame, "day")
    planner = rep.PlanningSearch(4).planner(context, rep.PlanningFeatureEngineer().extract(context))
    first = planner.caution
    planner.widen_margin(shortfall=0.1)
    wide = planner.caution
    planner.narrow_margin()
    assert wide > 2 * first
    assert planner.caution == pytest.approx((first + wide) / 2)
