import itertools
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.stats import wasserstein_distance

import energy_repset as rep
from energy_repset.core.batch import Batch
from energy_repset.objectives import base, durations, samples
from energy_repset.objectives.chronology import WarpingError
from energy_repset.objectives.fidelity import FIDELITY

DIRECT = rep.DirectProfileFeatureEngineer()
ALL = rep.ObjectiveSet.fidelity()


def chosen(context, items):
    return rep.RepSetResult.build(context, DIRECT.extract(context), rep.Choice(items))


def meters(n=12):
    return rep.ProblemContext.from_profiles(np.random.default_rng(0).random((n, 8)))


def rms(values):
    return np.sqrt(np.mean(np.square(np.asarray(values))))


def sorted_gaps(a, b):
    return np.sort(a, axis=0) - np.sort(b, axis=0)


def test_match_naive_formulas_on_the_repeated_days(make_series):
    df = make_series()
    result = chosen(rep.ProblemContext(df), [2, 9, 20, 21])
    assert result.occurrences.nunique() > 1
    told = result.reconstruct()
    x, y = ((frame / np.ptp(df, axis=0)).to_numpy() for frame in (df, told))
    days, told_days = x.reshape(-1, 24, 3), y.reshape(-1, 24, 3)
    ramps = [np.diff(d, axis=1).reshape(-1, 3) for d in (days, told_days)]
    supply = df["load"].mean() / 2 / df[["wind", "solar"]].mean()
    net, told_net = (f["load"] - f[["wind", "solar"]] @ supply for f in (df, told))
    picks, pairs = days[result.choice.items], np.triu_indices(3, 1)
    expected = {
        "mean": np.abs(x.mean(axis=0) - y.mean(axis=0)).mean(),
        "peak": np.abs(x.max(axis=0) - y.max(axis=0)).mean(),
        "rmse": rms(x - y),
        "wasserstein": np.mean([wasserstein_distance(a, b) for a, b in zip(x.T, y.T, strict=True)]),
        "duration_curve": rms(sorted_gaps(x, y)),
        "correlation": rms((np.corrcoef(x.T) - np.corrcoef(y.T))[pairs]),
        "daily_shape": rms(days.mean(axis=0) - told_days.mean(axis=0)),
        "ramp": rms(sorted_gaps(*ramps)),
        "net_load": rms(sorted_gaps(net, told_net)) / np.ptp(net),
        "drift": np.abs(np.cumsum(x - y, axis=0)).max(axis=0).mean() / len(x),
        "diversity": np.mean([rms(a - b) for a, b in itertools.combinations(picks, 2)]),
        "balance": 1 / (4 * np.square(result.weights).sum()),
    }
    scores = ALL.evaluate(result)
    unwarped = rms([min(rms(day - pick) for pick in picks) for day in days])
    assert WarpingError(band=0).score(result) == pytest.approx(unwarped)
    assert scores.pop("dtw") < unwarped
    assert scores == pytest.approx(expected)

    table = ALL.breakdown(result)
    assert table["mean (total_error)"].tolist() == pytest.approx((told - df).sum().tolist())
    assert table["peak (max_error)"].tolist() == pytest.approx((told.max() - df.max()).tolist())
    steepest = (np.abs(ramps[1]).max(axis=0) - np.abs(ramps[0]).max(axis=0)) * np.ptp(df, axis=0)
    assert table["ramp (steepest)"].tolist() == pytest.approx(list(steepest))
    assert table["drift (energy)"].tolist() == pytest.approx(list((told - df).cumsum().abs().max()))
    assert rms(table["rmse"]) == pytest.approx(expected["rmse"])


def test_warping_forgives_a_shift_within_its_band():
    profiles = np.zeros((2, 24))
    profiles[0, 10] = profiles[1, 12] = 1
    result = chosen(rep.ProblemContext.from_profiles(profiles), [0])
    assert WarpingError(band=2).score(result) == 0
    assert WarpingError(band=1).score(result) == pytest.approx(np.sqrt(2 / 48))


@pytest.mark.parametrize(
    ("search", "model", "segments"),
    [
        (rep.HullClusteringSearch(4), rep.BlendedRepresentationModel("conic"), None),
        (rep.SnippetSearch(k=2, period_length_days=3), None, 10),
        (rep.WardSearch(4), rep.UniformRepresentationModel(), 5),
        (rep.CTPCSearch(4), rep.MeanRepresentationModel(), None),
    ],
)
def test_distributions_are_those_that_a_model_would_see(make_series, search, model, segments):
    df = make_series("2023-03-10", "2023-04-10", tz="Europe/Berlin")
    result = rep.Workflow(DIRECT, search, model, segments=segments).run(df)
    hours = result.step_hours.mul(result.occurrences, level="representative")
    table, values = ALL.breakdown(result), result.representatives
    areas = [wasserstein_distance(df[c], values[c], v_weights=hours) / np.ptp(df[c]) for c in df]
    assert table["wasserstein"].tolist() == pytest.approx(areas)
    assert table["mean (total_error)"].tolist() == pytest.approx(
        list(hours @ values - df.sum()), abs=1e-6
    )
    assert np.isfinite(list(ALL.evaluate(result).values())).all()


@pytest.fixture(params=["day", "week", "month", "6h", "hour", "meter"])
def whole(request, make_series):
    """Contexts in which every item is regular."""
    if request.param == "meter":
        return meters()
    start, end, freq = {
        "month": ("2023-01-01", "2023-06-01", "3h"),
        "week": ("2023-01-02", "2023-02-13", "h"),
    }.get(request.param, ("2023-01-01", "2023-01-07", "30min"))
    return rep.ProblemContext(make_series(start, end, freq), request.param)


def test_are_zero_for_the_full_selection(whole):
    scores = ALL.evaluate(chosen(whole, np.arange(len(whole))))
    assert scores.pop("diversity") > 0
    assert scores.pop("balance") > 0.99
    assert scores == pytest.approx(dict.fromkeys(scores, 0), abs=1e-9)


def assert_batch_equals_singles(context):
    subsets = np.array(list(itertools.combinations([0, 1, 3, len(context) - 1], 2)))
    batch = Batch.of_subsets(context, DIRECT.extract(context), subsets)
    results = [chosen(context, subset) for subset in subsets]
    for name, score in FIDELITY.items():
        singles = [score.score(result) for result in results]
        assert batch.scores(score) == pytest.approx(singles, nan_ok=True), name


def test_a_batch_scores_as_its_results_do(whole):
    assert_batch_equals_singles(whole)


@pytest.mark.parametrize(("unit", "end"), [("day", "2023-11-02"), ("month", "2024-03-10")])
def test_so_it_does_across_clock_changes_and_partial_periods(make_series, unit, end):
    start = "2023-10-28 07:00" if unit == "day" else "2023-09-20"
    df = make_series(start, end, tz="Europe/Berlin")
    assert_batch_equals_singles(rep.ProblemContext(df, unit))


def test_runs_of_hours_are_judged_in_their_order(make_series):
    df = make_series(end="2023-01-08")
    search = rep.CTPCSearch(40, representative="mean")
    result = rep.Workflow(DIRECT, search).run(rep.ProblemContext(df, "hour"))
    x, y = (frame / np.ptp(df, axis=0) for frame in (df, result.reconstruct()))
    scores = ALL.evaluate(result)
    assert scores["ramp"] == pytest.approx(rms(sorted_gaps(x.diff()[1:], y.diff()[1:])))
    assert scores["daily_shape"] == pytest.approx(rms((x - y).groupby(x.index.hour).mean()))
    assert scores["duration_curve"] == pytest.approx(rms(sorted_gaps(x, y)))


def test_units_and_constant_columns_do_not_matter(make_series):
    df = make_series()
    other = (df * [1e-3, 1e6, 7]).assign(reserve=5.0)
    other.insert(1, "spare", 0.0)
    before, after = (ALL.evaluate(chosen(rep.ProblemContext(f), [3, 17])) for f in (df, other))
    assert after == pytest.approx(before)


def test_a_negative_mean_leaves_errors_positive(make_series):
    celsius = pd.DataFrame({"temperature": make_series()["wind"] * 10 - 20})
    cold, kelvin = (
        ALL.evaluate(chosen(rep.ProblemContext(f), [3, 17])) for f in (celsius, celsius + 273.15)
    )
    assert cold == pytest.approx(kelvin)
    assert cold.pop("correlation") == 0
    assert min(cold.values()) > 0


def test_a_column_that_is_flat_in_the_representatives_correlates_with_nothing(make_series):
    df = make_series()[["load"]].assign(outage=0.1)
    df.iloc[-5:, 1] = 1
    score = FIDELITY["correlation"].score(chosen(rep.ProblemContext(df), [0, 1]))
    assert score == pytest.approx(abs(df.corr().iloc[0, 1]))


def test_constant_data_scores_zero(make_series):
    scores = ALL.evaluate(chosen(rep.ProblemContext(make_series() * 0 + 3), [0]))
    assert scores == {**dict.fromkeys(FIDELITY, 0), "balance": 1}


def test_net_load_takes_its_own_terms(make_series):
    df = make_series()
    result = chosen(rep.ProblemContext(df), [3, 17])
    net, told = (f["load"] - 90 * f["wind"] for f in (df, result.reconstruct()))
    score = durations.NetLoadError({"load": 1, "w*": -90}).score(result)
    assert score == pytest.approx(rms(sorted_gaps(net, told)) / np.ptp(net))


@pytest.mark.parametrize("has_cop", [True, False])
def test_net_load_divides_heat_by_its_cop(make_series, has_cop):
    df = make_series()
    df = df.assign(heat=300 * df["wind"] ** 2, cop=2 + df["solar"] if has_cop else 3.0)
    result = chosen(rep.ProblemContext(df if has_cop else df.drop(columns="cop")), [3, 17])
    electric = df[["wind", "solar"]].assign(load=df["load"] + df["heat"] / df["cop"])
    score = durations.NetLoadError().score
    assert score(result) == pytest.approx(score(result.apply(electric)))


def test_very_large_input_is_exact_alone_and_close_in_a_search(make_series, monkeypatch):
    score, df = FIDELITY["duration_curve"], make_series()
    exact = score.score(chosen(rep.ProblemContext(df), [3, 17]))
    monkeypatch.setattr(durations, "_VALUES_REMEMBERED", 0)
    monkeypatch.setattr(durations, "_THINNED_LEVELS", 500)
    context = rep.ProblemContext(df)
    batch = Batch.of_subsets(context, DIRECT.extract(context), np.array([[3, 17]]))
    assert batch.scores(score) == pytest.approx([exact], rel=1e-3)
    assert score.score(chosen(context, [3, 17])) == exact


def test_wide_input_scores_the_same_in_blocks_and_single_precision(make_series, monkeypatch):
    df = make_series() * [1e-25, 1, 1e25]
    exact = ALL.breakdown(chosen(rep.ProblemContext(df), [3, 17]))
    monkeypatch.setattr(samples, "_MOST_DOUBLE", 1)
    monkeypatch.setattr(base, "row_chunks", lambda *_: [slice(2), slice(2, None)])
    pd.testing.assert_frame_equal(ALL.breakdown(chosen(rep.ProblemContext(df), [3, 17])), exact)


def test_the_daily_shape_of_days_from_noon_follows_the_clock(make_series):
    df = make_series("2023-01-01 12:00", "2023-01-11 12:00")
    result = chosen(rep.ProblemContext(df, rep.TimeSlicer("day", from_first_step=True)), [2, 7])
    gaps = (result.reconstruct() - df) / np.ptp(df, axis=0)
    score = FIDELITY["daily_shape"].score(result)
    assert score == pytest.approx(rms(gaps.groupby(df.index.hour).mean()))


@pytest.mark.parametrize("demand", [("town",), ()])
def test_net_load_takes_the_roles_of_the_result(make_series, demand):
    df = make_series().assign(town=make_series(seed=1)["load"])
    plain, score = chosen(rep.ProblemContext(df), [3, 17]), durations.NetLoadError()
    guessed = score.score(plain)
    features = replace(plain.features, roles=rep.extend.Roles(demand, ("wind",)))
    terms = {"town": len(demand), "wind": -df["town"].mean() / df["wind"].mean()}
    expected = durations.NetLoadError(terms).score(plain)
    assert score.score(replace(plain, features=features)) == pytest.approx(expected)
    assert guessed != pytest.approx(expected)
    batch = Batch.of_subsets(plain.context, features, np.array([[3, 17]]))
    assert batch.scores(score) == pytest.approx([expected])
