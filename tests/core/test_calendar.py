import numpy as np
import pandas as pd
import pytest

import energy_repset as rep

BERLIN = "Europe/Berlin"


def choose(context, items):
    features = rep.DirectProfileFeatureEngineer().extract(context)
    return rep.RepSetResult.build(context, features, rep.Choice(items))


def total_hours(result):
    return (result.occurrences * result.step_hours.groupby(level=0).sum()).sum()


@pytest.mark.parametrize("method", ["kmedoids", "hull", "ctpc", "ward", "planning"])
def test_berlin_year_keeps_the_evening_peak_and_all_hours(make_series, method):
    df = make_series("2023-01-01", "2024-01-01", tz=BERLIN)
    result = rep.select(df, 6, method=method)
    peaks = result.representatives["load"].unstack().idxmax(axis=1)
    assert (peaks == 18).all()
    assert total_hours(result) == pytest.approx(8760)
    rebuilt = result.reconstruct()["load"]
    assert {stamp.hour for stamp in rebuilt.groupby(df.index.date).idxmax()} == {18}


def test_three_days_around_a_clock_change(make_series):
    context = rep.ProblemContext(make_series("2023-03-25", "2023-03-28", tz=BERLIN))
    assert context.mass.tolist() == [24, 23, 24]
    assert context.regular.tolist() == [True, False, True]
    result = rep.select(context, 3, method="kmedoids")
    assert len(result.representatives) == 72
    assert total_hours(result) == pytest.approx(71)
    pd.testing.assert_frame_equal(result.reconstruct(), context.df_raw)


@pytest.mark.parametrize(
    ("start", "freq", "hours"), [("2023-01-01 07:00", "h", 17), ("2022-12-31 23:30", "30min", 0.5)]
)
def test_a_stub_weighs_by_its_hours_and_is_not_chosen(make_series, start, freq, hours):
    df = make_series(start, "2023-01-08", freq)
    df.iloc[0] *= 5
    context = rep.ProblemContext(df)
    assert context.mass[0] == hours
    result = rep.select(context, len(context) - 1, method="kmedoids")
    assert context.items[0] not in result.selection
    assert result.weights.max() == pytest.approx((24 + hours) / context.mass.sum())


def test_a_stub_is_compared_on_the_slots_that_it_has():
    index = pd.date_range("2023-01-01", periods=3 * 24 + 3, freq="h")
    context = rep.ProblemContext(pd.DataFrame({"x": np.repeat([9.0, 1, 1.1, 9], 24)[:75]}, index))
    assert choose(context, [0, 1]).labels.iloc[-1] == pd.Period("2023-01-01")


def test_whole_months_keep_their_real_steps(make_series):
    df = make_series("2024-01-01", "2025-01-01", tz=BERLIN)
    context = rep.ProblemContext(df, "month")
    result = choose(context, range(12))
    assert context.regular.all()
    assert result.step_hours.groupby(level=0).sum().iloc[[1, 2, 9]].tolist() == [696, 743, 745]
    pd.testing.assert_frame_equal(result.reconstruct(), df)


def test_a_month_is_stretched_by_days_and_keeps_the_hour(make_series):
    df = make_series("2023-01-01", "2023-05-01", tz=BERLIN)
    df["hour"] = df.index.hour
    result = choose(rep.ProblemContext(df, "month"), [1])
    rebuilt = result.reconstruct()
    assert (rebuilt["hour"] == df["hour"]).all()
    assert rebuilt["load"].iloc[30 * 24] == df.loc["2023-02-28 00:00", "load"]
    assert result.occurrences.iloc[0] == pytest.approx(len(df) / 672)


@pytest.mark.parametrize(
    ("unit", "count", "first"),
    [
        ("hour", 14 * 24 + 1, pd.Timestamp("2023-10-24", tz=BERLIN)),
        ("6 hours", 56, pd.Timestamp("2023-10-24", tz=BERLIN)),
        ("24h", 14, pd.Period("2023-10-24", "D")),
        ("3d", 5, pd.Period("2023-10-24", "3D")),
        ("week", 3, pd.Period("2023-10-23", "W")),
        ("month", 2, pd.Period("2023-10", "M")),
        ("year", 1, pd.Period("2023", "Y")),
    ],
)
def test_units(make_series, unit, count, first):
    context = rep.ProblemContext(make_series("2023-10-24", "2023-11-07", "15min", BERLIN), unit)
    assert (len(context), context.items[0]) == (count, first)
    assert context.items.is_unique
    assert context.mass.sum() == 14 * 24 + 1


def test_stamps_off_the_hour_name_their_slots(make_series):
    context = rep.ProblemContext(make_series("2023-01-01 00:10", "2023-01-04"))
    assert context.regular.all()
    assert context.slot_names[18] == "18:10"


@pytest.mark.parametrize("freq", ["3h", "D"])
def test_steps_that_are_regular_only_on_the_wall_clock(make_series, freq):
    df = make_series("2023-03-13", "2023-04-03", freq).tz_localize(BERLIN)
    context = rep.ProblemContext(df, "week")
    assert context.mass.tolist() == [168, 167, 168]


def test_a_step_longer_than_the_period_is_refused(make_series):
    with pytest.raises(rep.DataError, match="3 hours, longer than the period"):
        rep.ProblemContext(make_series(freq="3h"), "hour")


def test_unknown_unit_gets_the_nearest_match():
    with pytest.raises(rep.ConfigError, match="Did you mean 'week'"):
        rep.TimeSlicer("weeks")
