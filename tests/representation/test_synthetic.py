import numpy as np
import pandas as pd
import pytest
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

import energy_repset as rep

DIRECT = rep.DirectProfileFeatureEngineer()
MEAN, RESCALED = rep.MeanRepresentationModel(), rep.RescaledRepresentationModel()
Distribution = rep.DistributionRepresentationModel


def run(data, model, search=None, **options):
    return rep.Workflow(DIRECT, search or rep.WardSearch(4), model, **options).run(data)


def totals(result):
    return (result.step_hours.mul(result.occurrences, level=0) @ result.representatives).tolist()


def clusters(result):
    """Each cluster's members and its representative, as arrays of slots x variables."""
    values = result.values.reshape(result.choice.k, 24, -1)
    return [(result.context.profiles[result.choice.labels == j], v) for j, v in enumerate(values)]


def test_means_are_those_of_the_clusters(days):
    for members, values in clusters(run(days, MEAN)):
        assert values == pytest.approx(members.mean(axis=0))


@pytest.mark.parametrize("before", [(), (rep.BlendedRepresentationModel(),)])
def test_means_keep_the_totals_of_windows_too(make_series, before):
    df = make_series("2023-03-10 05:00", "2023-04-10", tz="Europe/Berlin")
    real, means = (run(df, m or None, rep.SnippetSearch(2, 3)) for m in (before, (*before, MEAN)))
    assert totals(means) == pytest.approx(df.sum().tolist())
    assert (means.choice.shares != real.choice.shares).nnz == 0


def test_envelopes_are_those_of_the_clusters(days):
    model = rep.EnvelopeRepresentationModel(highest="load", lowest="w*")
    for members, values in clusters(run(days, (MEAN, model))):
        expected = [members[..., 0].max(0), members[..., 1].min(0), members[..., 2].mean(0)]
        assert pytest.approx(np.array(expected)) == values.T
    with pytest.raises(rep.ConfigError, match="load cannot be both"):
        run(days, rep.EnvelopeRepresentationModel("load", "*"))


@pytest.mark.parametrize("order", ["mean", "own"])
def test_distribution_lays_block_means_in_rank_order(make_series, order):
    df = make_series()[["load", "wind"]]
    result = run(df, Distribution(keep_extremes=False, order=order))
    for (members, values), item in zip(clusters(result), result.choice.items, strict=True):
        blocks = np.sort(members.reshape(-1, 2), axis=0).reshape(24, -1, 2).mean(axis=1)
        guide = members.mean(axis=0) if order == "mean" else result.context.profiles[item]
        ranked = np.take_along_axis(values, np.argsort(guide, axis=0), axis=0)
        assert np.sort(values, axis=0) == pytest.approx(blocks)
        assert ranked[:, 1] == pytest.approx(blocks[:, 1])


def test_distribution_keeps_each_clusters_extremes_and_the_night(days):
    for members, values in clusters(run(days, Distribution())):
        assert values.max(axis=0) == pytest.approx(members.max(axis=(0, 1)))
        assert values.min(axis=0) == pytest.approx(members.min(axis=(0, 1)))
        assert values[0, 2] == pytest.approx(0, abs=1e-12)


def test_the_series_scope_follows_the_whole_curve_more_closely(days):
    error = rep.ObjectiveSet("duration_curve").total
    scores = [error(run(days, Distribution(scope, False))) for scope in ("series", "cluster")]
    assert scores[0] < scores[1] < error(run(days, None))


def test_a_spike_that_would_swell_the_total_is_given_up_with_a_warning(make_series):
    df = make_series()[["load"]].assign(outage=0.0)
    df.iloc[50, 1] = 1
    with pytest.warns(rep.RepSetWarning, match="extremes of outage"):
        result = run(df, Distribution(), rep.WardSearch(1))
    assert totals(result) == pytest.approx(df.sum().tolist())


@pytest.mark.parametrize("model", [RESCALED, Distribution(), Distribution("series")])
@pytest.mark.parametrize(
    ("unit", "search", "segments"),
    [
        ("day", rep.FuzzyCMeansSearch(3), None),
        ("day", rep.SnippetSearch(k=2, period_length_days=3), 12),
        ("month", rep.WardSearch(2), None),
    ],
)
def test_totals_and_ranges_hold(make_series, model, unit, search, segments):
    df = make_series("2023-02-01 07:00", "2023-06-01", tz="Europe/Berlin")
    df = df.assign(flat=2.0, cold=df["wind"] - 5)
    result = run(rep.ProblemContext(df, unit), model, search, segments=segments)
    assert totals(result) == pytest.approx(df.sum().tolist())
    assert (result.representatives.min() >= df.min()).all()
    assert (result.representatives.max() <= df.max()).all()


@pytest.mark.parametrize(
    "model",
    [MEAN, RESCALED, Distribution("series", False), rep.EnvelopeRepresentationModel("wind")],
)
def test_kept_periods_stay_real(days, model):
    result = run(days, model, rep.KMedoidsSearch(4, keep=days.items[180]))
    item = result.choice.kept[0]
    values = result.representatives.loc[days.items[item]]
    assert values.to_numpy() == pytest.approx(days.profiles[item])


def test_rescaling_stays_in_range_and_reports_a_shortfall():
    index = pd.date_range("2023-01-01", periods=4, freq="12h")
    df = pd.DataFrame({"wind": [0, 1, 0.8, 1]}, index)
    with pytest.warns(rep.RepSetWarning, match=r"wind \(0.5 for 0.7\)"):
        assert run(df, RESCALED, rep.WardSearch(1)).values.ravel().tolist() == [0, 1]
    result = run(df[::-1].set_axis(index), RESCALED, rep.WardSearch(1))
    assert result.values.mean() == pytest.approx(0.7)
    assert result.values.max() <= 1


def test_rescaling_leaves_excluded_columns_and_applies_to_others(example):
    result = run(example, rep.RescaledRepresentationModel(exclude="wind"))
    assert result.representatives["wind"].equals(run(example, None).representatives["wind"])
    other = example[["load"]].pow(2).add_prefix("squared_")
    assert totals(result.apply(other)) == pytest.approx(other.sum().tolist())
    with pytest.raises(rep.ConfigError, match="Did you mean 'wind'"):
        run(example, rep.RescaledRepresentationModel(exclude="Wind"))


def test_means_of_windows_and_of_meters(make_series):
    result = run(make_series(), MEAN, rep.SnippetSearch(k=2, period_length_days=3))
    points, expected = result.features.values, []
    for window, first in enumerate(result.choice.items):  # each day takes a third of the members
        thirds = np.flatnonzero(result.choice.labels == window).repeat(3)
        places = np.arange(first, first + 3).repeat(len(thirds) // 3)
        _, dealt = linear_sum_assignment(cdist(points[places], points[thirds], "sqeuclidean"))
        expected += [result.context.profiles[own].mean(0) for own in np.split(thirds[dealt], 3)]
    assert result.values == pytest.approx(np.vstack(expected))
    profiles = np.random.default_rng(0).random((20, 6))
    meters = run(rep.ProblemContext.from_profiles(profiles), MEAN)
    assert meters.weights @ meters.values.reshape(4, 6) == pytest.approx(profiles.mean(axis=0))
