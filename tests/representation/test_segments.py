import itertools

import numpy as np
import pandas as pd
import pytest

import energy_repset as rep


def run(series, segments, k=1, **options):
    features = rep.DirectProfileFeatureEngineer(**options)
    return rep.Workflow(features, rep.KMedoidsSearch(k), segments=segments).run(series)


def test_segments_equal_brute_force(make_series):
    series = make_series(freq="3h")
    whole, cut = run(series, None, k=3), run(series, 3, k=3)
    for day in whole.selection:
        steps = (whole.representatives.loc[day] / series.std()).to_numpy()
        best = min(
            itertools.combinations(range(1, 8), 2),
            key=lambda cuts: sum(len(run) * run.var(axis=0).sum() for run in np.split(steps, cuts)),
        )
        assert cut.step_hours.loc[day].tolist() == list(3 * np.diff([0, *best, 8]))
    np.testing.assert_allclose(cut.reconstruct().sum(), whole.reconstruct().sum())


def test_importance_and_not_units_places_the_cut():
    index = pd.date_range("2023-01-01", periods=24, freq="h")
    series = pd.DataFrame(
        {"a": 1e6 * (index.hour >= 6), "b": 1.0 * (index.hour >= 18), "c": 5}, index
    )
    assert run(series, 2, importance={"a": 2}).step_hours.tolist() == [6, 18]
    assert run(series, 2, importance={"b": 2}).step_hours.tolist() == [18, 6]


def test_more_segments_than_steps_change_nothing(make_series):
    series = make_series()
    assert run(series, 30).representatives.equals(run(series, None).representatives)


def test_too_much_work_is_refused(example):
    with pytest.raises(rep.LimitError, match="CTPCSearch"):
        run(rep.ProblemContext(example, "year"), 4000)
