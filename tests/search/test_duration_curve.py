import itertools

import numpy as np
import pytest
from scipy.optimize import linprog

import energy_repset as rep

DIRECT = rep.DirectProfileFeatureEngineer()


def run(data, k, **options):
    return rep.Workflow(DIRECT, rep.DurationCurveSearch(k, **options)).run(data)


def test_the_milp_equals_a_linear_programme_on_every_subset(make_series):
    df = make_series(end="2023-01-09")
    scaled = ((df - df.min()) / np.ptp(df, axis=0)).to_numpy().reshape(8, 24, 3, 1)
    shares = (scaled > (np.arange(5) + 0.5) / 5).mean(axis=1).reshape(8, 15)
    gaps = shares - shares.mean(axis=0)

    def deviation(subset):
        rows = np.block([[gaps[subset].T, -np.eye(15), np.eye(15)], [np.ones(3), np.zeros(30)]])
        bounds = [(1 / 8, 1)] * 3 + [(0, None)] * 30
        cost, sides = np.r_[np.zeros(3), np.ones(30)], np.r_[np.zeros(15), 1]
        return linprog(cost, A_eq=rows, b_eq=sides, bounds=bounds).fun / 15

    result = run(df, 3, bins=5, method="exact")
    best = min(deviation(list(subset)) for subset in itertools.combinations(range(8), 3))
    assert result.scores["level_deviation"] == pytest.approx(best)
    assert np.abs(result.weights @ gaps[result.choice.items]).mean() == pytest.approx(best)
    assert result.diagnostics["proven"]
    assert result.diagnostics["gap"] == 0


def test_halves_the_error_of_medoids_with_real_days(days):
    result, error = run(days, 8), rep.ObjectiveSet("duration_curve").total
    assert error(result) < error(rep.Workflow(DIRECT, rep.WardSearch(8)).run(days)) / 2
    assert np.array_equal(result.values, np.vstack(days.profiles[result.choice.items]))
    assert result.labels[list(result.selection)].tolist() == list(result.selection)


def test_a_time_limit_gives_an_unproven_answer_no_worse_than_the_start(make_series):
    df = make_series("2021-01-01", "2023-09-28")
    with pytest.warns(rep.RepSetWarning, match="without a proof"):
        result = run(df, 8, time_limit=0.5, max_iter=20)
    assert result.scores["level_deviation"] <= run(df, 8, max_iter=20).scores["level_deviation"]
    assert len(result.selection) == 8
    assert not result.diagnostics["proven"]
    assert 0 < result.diagnostics["gap"] <= 1


@pytest.mark.parametrize("method", ["swap", "exact"])
def test_keeps_what_it_must_and_skips_irregular_days(make_series, method):
    df = make_series("2023-03-22 07:00", "2023-03-30", tz="Europe/Berlin")
    result = run(df, 3, keep="2023-03-23", bins=5, method=method)
    assert str(result.selection[0]) == "2023-03-23"
    assert result.context.regular[result.choice.items].all()
    assert result.occurrences.sum() * 24 == pytest.approx(len(df))


def test_units_and_columns_without_a_say_do_not_matter(make_series):
    df = make_series()
    other = (df * [1e-3, 1e6, 1]).assign(flat=1.0, noise=np.random.default_rng(0).random(len(df)))
    features = rep.DirectProfileFeatureEngineer(importance={"noise": 0})
    result, expected = rep.Workflow(features, rep.DurationCurveSearch(4)).run(other), run(df, 4)
    assert result.weights.to_dict() == pytest.approx(expected.weights.to_dict())
    assert run(other, 4, columns=list(df)).selection == expected.selection


def test_a_milp_beyond_the_limit_is_refused(days):
    with pytest.raises(rep.LimitError, match='method="swap"'):
        run(days, 4, bins=5000, method="exact")
