import numpy as np
import pandas as pd
import pytest
from scipy.optimize import minimize

import energy_repset as rep

DIRECT = rep.DirectProfileFeatureEngineer()


def totals(result):
    return result.step_hours.mul(result.occurrences, level=0) @ result.representatives


def fit(data, search, **options):
    return rep.Workflow(DIRECT, search, rep.FittedWeightsRepresentationModel(**options)).run(data)


def flat_days(*means):
    index = pd.date_range("2023-01-01", periods=24 * len(means), freq="h")
    return pd.DataFrame({"wind": np.repeat(means, 24)}, index)


def test_the_last_two_of_three_days():
    result = fit(flat_days(0.1, 0.2, 0.9), rep.WardSearch(2, keep=["2023-01-02", "2023-01-03"]))
    assert result.occurrences.tolist() == pytest.approx([15 / 7, 6 / 7])
    assert result.assignment.to_numpy() == pytest.approx(np.array([[7, 0], [7, 0], [1, 6]]) / 7)


def test_what_cannot_be_met_is_reported_and_no_weight_vanishes():
    search = rep.WardSearch(2, keep=["2023-01-02", "2023-01-03"])
    with pytest.warns(rep.RepSetWarning, match=r"wind \(\+"):
        result = fit(flat_days(0.0, 0.8, 0.9), search)
    assert result.occurrences.tolist() == pytest.approx([2.9, 0.1])
    assert result.diagnostics["total_errors"]["wind"] == pytest.approx(2.41 / 1.7 - 1)


def test_weights_move_as_little_as_they_can(days):
    before = rep.Workflow(DIRECT, rep.WardSearch(8)).run(days)
    p, means = before.weights.to_numpy(), days.profiles[before.choice.items].mean(axis=1)
    rows = np.c_[means / days.values.mean(axis=0), np.ones(8)]
    constraint = {"type": "eq", "fun": lambda w: w @ rows - 1}
    nearest = minimize(
        lambda w: np.sum((w - p) ** 2 / p),
        p,
        bounds=[(0, 1)] * 8,
        constraints=constraint,
        tol=1e-13,
    )
    result = fit(days, rep.WardSearch(8))
    assert result.weights.to_numpy() == pytest.approx(nearest.x, abs=1e-5)
    assert np.array_equal(result.values, before.values)


@pytest.mark.parametrize(
    ("unit", "search"),
    [
        ("day", rep.KMeansSearch(9)),
        ("day", rep.SnippetSearch(k=8, period_length_days=2)),
        ("week", rep.WardSearch(12)),
        ("month", rep.WardSearch(9)),
    ],
)
def test_totals_are_kept_on_a_real_calendar(make_series, unit, search):
    df = make_series("2023-01-01 07:00", "2024-01-01", tz="Europe/Berlin")
    df = df.assign(load=df["load"] * 1e6, flat=2.0, cold=df["wind"] - 5)
    result = fit(rep.ProblemContext(df, unit), search)
    assert totals(result).tolist() == pytest.approx(df.sum().tolist(), rel=1e-7)


def test_only_the_named_columns_are_fitted(days):
    errors = fit(days, rep.WardSearch(3), columns="load").diagnostics["total_errors"]
    assert abs(errors["load"]) < 1e-8 < abs(errors["wind"])


@pytest.mark.parametrize("representation", [None, "fitted_weights", "mean"])
def test_a_lower_bound_stays_below_its_upper_bound(example, representation):
    df = example.assign(lower=example["wind"] * example["solar"], upper=example["wind"])
    values = rep.select(df, 12, representation=representation).representatives
    assert (values["lower"] <= values["upper"]).all()
