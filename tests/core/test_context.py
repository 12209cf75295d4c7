import numpy as np
import pandas as pd
import pytest

import energy_repset as rep


def test_missing_rows_are_named(make_series):
    df = make_series()
    gone = df.index[1::31][:24]
    with pytest.raises(rep.DataError, match="24 time stamps are missing") as error:
        rep.ProblemContext(df.drop(gone))
    assert all(str(stamp) in str(error.value) for stamp in gone)


def test_series_from_different_years_name_columns_and_dates(make_series):
    load = make_series("2013-01-01", "2014-01-01")["load"]
    wind = make_series("2019-01-01", "2020-01-01")["wind"]
    df = pd.concat([load, wind], axis=1, sort=True)
    with pytest.raises(rep.DataError, match=r"(?s)'load'.*2019-01-01.*'wind'.*2013-01-01"):
        rep.ProblemContext(df)
    with pytest.raises(rep.DataError, match="too long to interpolate"):
        rep.ProblemContext(df, missing="interpolate")
    with pytest.raises(rep.DataError, match="leaves nothing"):
        rep.ProblemContext(df, missing="skip")


def test_one_error_lists_every_fault(make_series):
    df = make_series().assign(region="north")
    df.iloc[5, 0], df.iloc[7, 1] = np.nan, np.inf
    df = pd.concat([df, df.iloc[[40]].assign(solar=7.0)])
    with pytest.raises(rep.DataError) as error:
        rep.ProblemContext(df)
    for words in [
        "'region' holds text",
        "conflicting values in 'solar'",
        "'load' has 1",
        "infinite",
    ]:
        assert words in str(error.value)


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (lambda df: df.reset_index(drop=True), "not time stamps"),
        (lambda df: df.to_numpy(), "Expected a pandas DataFrame"),
        (lambda df: df.iloc[:1], "at least two"),
        (lambda df: df.astype(str), "no column of numbers"),
        (lambda df: df.set_axis(["a", "a", "b"], axis=1), "More than one column"),
        (lambda df: df.rename({df.index[3]: df.index[3] + pd.Timedelta("7min")}), "off the step"),
        (lambda df: df.rename({df.index[3]: pd.NaT}), "no time stamp"),
    ],
)
def test_unusable_frames(make_series, spoil, words):
    with pytest.raises(rep.DataError, match=words):
        rep.ProblemContext(spoil(make_series()))


@pytest.mark.parametrize("span", [("2023-03-20", "2023-04-01"), ("2023-10-20", "2023-11-01")])
def test_a_naive_clock_change_asks_for_the_zone(make_series, span):
    local = make_series(*span, freq="15min", tz="Europe/Berlin")
    naive = local.tz_localize(None)
    with pytest.raises(rep.DataError, match="clock change: pass the zone"):
        rep.ProblemContext(naive)
    assert rep.ProblemContext(naive, tz="Europe/Berlin").df_raw.equals(local)
    assert rep.ProblemContext(naive[::-1], tz="Europe/Berlin").df_raw.equals(local)


def test_unknown_zone_gets_the_nearest_match(make_series):
    with pytest.raises(rep.ConfigError, match="Europe/Berlin"):
        rep.ProblemContext(make_series(), tz="Europe/Berln")


def test_rows_are_sorted_and_the_input_is_left_alone(make_series):
    df = make_series()
    messy = pd.concat([df, df.iloc[:3]]).sample(frac=1, random_state=0)
    before = messy.copy()
    context = rep.ProblemContext(messy)
    pd.testing.assert_frame_equal(messy, before)
    messy.iloc[:] = 0
    assert context.df_raw.equals(df)
    assert "3 duplicate rows" in context.notes[0]


def test_interpolation_is_recorded(make_series):
    df = make_series()
    result = rep.select(df.drop(df.index[1]), 3, method="ward", missing="interpolate")
    np.testing.assert_allclose(result.context.values[1], df.iloc[[0, 2]].mean())
    assert "interpolated" in str(result)


def test_skipping_drops_whole_periods(make_series):
    df = make_series()
    df.iloc[30, 0] = np.nan
    context = rep.ProblemContext(df.drop(df.index[200]), missing="skip")
    assert [str(day) for day in context.dropped.index] == ["2023-01-02", "2023-01-09"]
    assert context.mass.tolist() == [24] * 29
    assert np.flatnonzero(~context.calendar.follows).tolist() == [0, 1, 7]


def test_a_stray_stamp_is_refused_before_memory_is_spent(make_series):
    df = make_series(end="2023-01-02", freq="min")
    with pytest.raises(rep.LimitError, match="stray"):
        rep.ProblemContext(df.rename({df.index[0]: pd.Timestamp("1900-01-01")}))


def test_profiles_of_several_variables_round_trip():
    columns = pd.MultiIndex.from_product([["weekday", "weekend"], ["00:00", "12:00"]])
    frame = pd.DataFrame(np.arange(12.0).reshape(3, 4), ["a", "b", "c"], columns)
    context = rep.ProblemContext.from_profiles(frame)
    assert context.profiles[0].tolist() == [[0, 2], [1, 3]]
    pd.testing.assert_frame_equal(context.to_frame(), frame)
    with pytest.raises(rep.DataError, match="profiles of b hold NaN"):
        rep.ProblemContext.from_profiles(frame.replace(5.0, np.nan))


@pytest.mark.parametrize("start", ["0001-01-01", "2300-01-01"])
def test_years_beyond_the_calendar_are_refused_not_wrapped_around(start):
    hours = np.datetime64(start, "s") + np.arange(48) * np.timedelta64(1, "h")
    with pytest.raises(rep.LimitError, match="Shift the index"):
        rep.ProblemContext(pd.DataFrame({"load": 1.0}, pd.DatetimeIndex(hours)))


def test_monthly_values_are_too_coarse_not_off_their_step(make_series):
    with pytest.raises(rep.DataError, match="longer than a day"):
        rep.ProblemContext(make_series(end="2024-01-01", freq="MS"), "month")


def test_stamps_held_as_objects_are_stamps(make_series):
    df = make_series("2023-03-25", "2023-03-28", tz="Europe/Berlin")
    assert rep.ProblemContext(df.set_axis(df.index.astype(object))).mass.tolist() == [24, 23, 24]
    offsets = pd.Index([pd.Timestamp(str(stamp)) for stamp in df.index], dtype=object)
    with pytest.raises(rep.DataError, match="mix zones or UTC offsets"):
        rep.ProblemContext(df.set_axis(offsets))


def test_an_empty_column_is_not_called_text(make_series):
    with pytest.raises(rep.DataError, match="'spare' is empty"):
        rep.ProblemContext(make_series().assign(spare=None))


def test_readings_are_not_taken_for_profiles(make_series):
    with pytest.raises(rep.DataError, match="meter_profiles"):
        rep.ProblemContext.from_profiles(make_series())
