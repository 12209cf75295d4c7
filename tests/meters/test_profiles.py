import numpy as np
import pandas as pd
import pytest

import energy_repset as rep


def readings(meters="abc", start="2024-01-01", days=14, freq="h", tz=None):
    end = pd.Timestamp(start) + pd.Timedelta(days=days)
    index = pd.date_range(start, end, freq=freq, tz=tz, inclusive="left", name="time")
    values = np.random.default_rng(0).uniform(0.1, 2, (len(index), len(meters)))
    return pd.DataFrame(values, index, list(meters))


def to_long(wide):
    return wide.melt(var_name="meter", value_name="kwh", ignore_index=False).reset_index()


def by_hour(wide, statistic="mean"):
    return wide.groupby(wide.index.hour).agg(statistic).T.to_numpy()


def raw_profiles(table, **options):
    return rep.meter_profiles(table, normalize=None, **options).profiles[:, :, 0]


@pytest.mark.parametrize("statistic", ["median", "mean"])
@pytest.mark.parametrize("days", [8, 9])
def test_a_profile_is_the_statistic_of_each_slot(statistic, days):
    wide = readings(days=days)
    assert raw_profiles(wide, statistic=statistic) == pytest.approx(by_hour(wide, statistic))


def test_by_default_only_shape_counts():
    wide = readings()
    meters = rep.meter_profiles(wide * [1, 1000, 1e-3])
    expected = by_hour(wide) / by_hour(wide).sum(axis=1, keepdims=True)
    assert meters.profiles[:, :, 0] == pytest.approx(expected)
    assert (list(meters.items), meters.slot_names[18]) == (["a", "b", "c"], "18:00")


def test_long_tables_and_files_give_the_same(tmp_path):
    wide = readings("cab")
    long = to_long(wide).sort_values("time", kind="stable", ascending=False)
    long.to_csv(tmp_path / "long.csv", index=False)
    wide.to_parquet(tmp_path / "wide.parquet")
    before = long.copy()
    for source in (long, tmp_path / "long.csv", str(tmp_path / "wide.parquet")):
        meters = rep.meter_profiles(source)
        assert list(meters.items) == ["c", "a", "b"]
        assert meters.profiles == pytest.approx(rep.meter_profiles(wide).profiles)
    pd.testing.assert_frame_equal(long, before)


@pytest.mark.parametrize("fault", [np.nan, np.inf, "absent", "zeros"])
def test_an_incomplete_day_is_left_out_whole(fault):
    wide = readings("a")
    faulty = wide.copy()
    if fault == "absent":
        faulty = faulty.drop(pd.Timestamp("2024-01-03 05:00"))
    elif fault == "zeros":
        faulty.loc["2024-01-03"] = 0.0
    else:
        faulty.loc["2024-01-03 05:00"] = fault
    assert raw_profiles(faulty) == pytest.approx(by_hour(wide[wide.index.day != 3]))


@pytest.mark.parametrize(
    ("tz", "change"),
    [
        ("Europe/Berlin", "2024-03-31"),
        ("Europe/Berlin", "2024-10-27"),
        ("America/Havana", "2024-11-03"),
        ("America/Santiago", "2024-09-08"),
    ],
)
def test_days_follow_the_wall_clock_and_clock_changes_are_left_out(tz, change):
    wide = readings(start=pd.Timestamp(change) - pd.Timedelta(days=5), tz=tz)
    expected = by_hour(wide[wide.index.strftime("%Y-%m-%d") != change])
    for table in (wide, wide.tz_convert("UTC"), to_long(wide.tz_localize(None))):
        assert raw_profiles(table, tz=tz) == pytest.approx(expected)


def test_stamps_may_end_their_intervals_or_lie_off_the_hour():
    wide = readings()
    assert raw_profiles(wide.shift(freq="h"), stamps="end") == pytest.approx(by_hour(wide))
    assert rep.meter_profiles(wide.shift(freq="30min")).slot_names[0] == "00:30"


def test_odd_meters_are_kept_or_dropped_and_listed():
    wide = readings(["fine", "dead", "empty", "solar", "late", "brief", "idle"], days=20)
    wide["dead"], wide["empty"] = 0.0, np.nan
    wide["solar"] -= 1
    wide.loc[:"2024-01-10", "late"] = 0.0
    wide.loc[:"2024-01-17", "brief"] = np.nan
    wide["idle"] = (wide.index.hour == wide.index.day).astype(float)
    for table in (wide, to_long(wide)):
        meters = rep.meter_profiles(table, statistic="median")
        assert list(meters.items) == ["fine", "solar", "late"]
        assert meters.dropped.to_dict() == {
            "dead": "all readings are zero",
            "empty": "fewer than two readings",
            "brief": "complete days: 3, fewer than min_days=7",
            "idle": "the median profile is all zero",
        }
        assert "Meters kept with negative readings (1): solar." in meters.notes
        assert "Meters kept with a late start (1): late." in meters.notes


def test_positive_only_leaves_out_days_with_a_zero():
    wide = readings("ab", days=7)
    wide.iloc[30, 0] = 0
    assert list(rep.meter_profiles(wide).items) == ["a", "b"]
    assert list(rep.meter_profiles(wide, positive_only=True).items) == ["b"]


def test_a_stray_stamp_or_a_meter_on_another_step_harms_no_other():
    wide = readings("ab")
    stray = pd.DataFrame({"time": [pd.Timestamp("2024-01-02 03:07")], "meter": "a", "kwh": 99.0})
    long = pd.concat([to_long(readings("z", freq="6h")), to_long(wide), stray])
    with pytest.warns(rep.RepSetWarning, match="Resample"):
        meters = rep.meter_profiles(long, normalize=None)
    assert meters.profiles[0, :, 0] == pytest.approx(by_hour(wide[wide.index.day != 2])[0])
    assert meters.profiles[1, :, 0] == pytest.approx(by_hour(wide)[1])
    assert (
        meters.dropped["z"] == "read every 360 min, while the profiles need readings every 60 min"
    )


def test_days_at_a_finer_step_are_not_mistaken_for_hours():
    hourly, finer = readings("a"), readings("a", "2024-01-15", days=2, freq="15min") / 4
    assert raw_profiles(pd.concat([hourly, finer])) == pytest.approx(by_hour(hourly))


def test_day_types_become_variables_under_one_norm():
    wide = readings()
    meters = rep.meter_profiles(wide, split="day_type", normalize="l2")
    weekend = wide.index.day_of_week >= 5
    expected = np.stack([by_hour(wide[~weekend]), by_hour(wide[weekend])], axis=2)
    assert list(meters.columns) == ["weekday", "weekend"]
    assert meters.profiles == pytest.approx(
        expected / np.linalg.norm(expected, axis=(1, 2), keepdims=True)
    )


def test_seasons_are_those_that_most_meters_have():
    wide = readings(start="2024-02-20", days=103)
    wide.loc["2024-06-01":, ["a", "b"]] = np.nan
    wide.loc[:"2024-02-29", "c"] = np.nan
    meters = rep.meter_profiles(wide, split="season")
    assert list(meters.columns) == ["Dec-Feb", "Mar-May"]
    assert meters.dropped.to_dict() == {"c": "no complete day in 'Dec-Feb'"}
    assert "Jun-Aug" in meters.notes[-1]
    both = rep.meter_profiles(wide, split=["season", "day_type"])
    assert list(both.columns)[:2] == ["Dec-Feb weekday", "Dec-Feb weekend"]


@pytest.mark.parametrize(
    ("table", "options", "error", "message"),
    [
        (readings(), {"min_days": 30}, rep.DataError, r"complete days: 14, .*min_days=30 \(3\)"),
        (readings(freq="D"), {}, rep.DataError, "every 1440 min"),
        (readings(), {"split": "seasons"}, rep.ConfigError, "Did you mean 'season'"),
        (readings(), {"min_day": 3}, rep.ConfigError, "meter_profiles.*Did you mean 'min_days'"),
        (to_long(readings()).assign(volts=230.0), {}, rep.DataError, "kwh, volts.* columns="),
        (np.ones((9, 2)), {}, rep.DataError, "ndarray"),
        ("absent.parquet", {}, rep.DataError, "absent.parquet"),
    ],
)
def test_faults_name_their_cause(table, options, error, message):
    with pytest.raises(error, match=message):
        rep.meter_profiles(table, **options)


def test_the_bundled_homes_all_give_profiles():
    assert rep.meter_profiles(rep.datasets.load_meters()).profiles.shape == (17, 24, 1)


def test_the_uci_layout(tmp_path):
    wide = readings(["MT_001", "MT_002"], "2012-03-24", days=3, freq="15min").round(3)
    path = tmp_path / "LD2011_2014.txt"
    wide.shift(freq="15min").to_csv(path, sep=";", decimal=",", index_label="")
    read = rep.read_uci(path)
    assert read.loc["2012-03-25"].isna().all(axis=None)
    assert read.dropna().to_numpy() == pytest.approx(wide[wide.index.day != 25].to_numpy())
    assert rep.read_uci(path, stamps="start").index[0] == pd.Timestamp("2012-03-24 00:15")
    assert len(rep.meter_profiles(read, min_days=2, positive_only=True).items) == 2


def test_a_freak_day_is_left_out_of_the_default_profile():
    wide = readings("a")
    spiked = wide.copy()
    spiked.loc["2024-01-03 05:00"] = 1e4
    assert raw_profiles(spiked) == pytest.approx(by_hour(wide[wide.index.day != 3]))
    assert raw_profiles(spiked, statistic="mean") == pytest.approx(by_hour(spiked))


@pytest.mark.parametrize(("column", "merge"), [("kWh", "sum"), ("power_kW", "mean")])
@pytest.mark.parametrize("statistic", ["mean", "median"])
def test_mixed_steps_are_brought_to_the_coarsest(column, merge, statistic):
    parts = [readings("ab", freq="15min"), readings("c", freq="20min"), readings("d", freq="30min")]
    long = pd.concat(map(to_long, parts)).rename(columns={"kwh": column})
    hourly = pd.concat([part.resample("h").agg(merge) for part in parts], axis=1)
    assert raw_profiles(long, statistic=statistic) == pytest.approx(by_hour(hourly, statistic))


def test_stamps_that_end_intervals_of_mixed_steps():
    steps = {"a": "15min", "b": "h", "c": "20min"}
    parts = [readings(name, freq=step) for name, step in steps.items()]
    ends = pd.concat(to_long(part.shift(freq=part.index.freq)) for part in parts)
    expected = raw_profiles(pd.concat(map(to_long, parts)))
    assert raw_profiles(ends, stamps="end") == pytest.approx(expected)


def test_stamps_that_end_intervals_at_two_offsets():
    wide, other = readings("ab"), readings("c").shift(freq="30min")
    ends = pd.concat(to_long(part.shift(freq="h")) for part in (wide, other))
    with pytest.warns(rep.RepSetWarning, match="Resample"):
        meters = rep.meter_profiles(ends, stamps="end")
    pd.testing.assert_frame_equal(meters.to_frame(), rep.meter_profiles(wide).to_frame())


def test_stamps_that_were_seen_to_be_ends_are_ends_in_later_readings_too():
    wide = readings(freq="30min")
    ends = wide.shift(freq="30min")
    old, expected = rep.meter_profiles(ends), rep.meter_profiles(wide.loc["2024-01-03":])
    for later in (ends.loc["2024-01-03":], rep.to_wide(ends).loc["2024-01-03":]):
        assert rep.meter_profiles(later, like=old).profiles == pytest.approx(expected.profiles)


def test_the_offset_of_winter_does_not_move_the_readings_of_summer():
    wide = readings()
    old = rep.meter_profiles(wide.tz_localize("+01:00"))
    summer = wide.shift(182, freq="D").tz_localize("+02:00")
    assert rep.meter_profiles(summer, like=old).profiles == pytest.approx(old.profiles)
    for local in (old, rep.meter_profiles(wide)):
        with pytest.raises(rep.DataError, match="tz="):
            rep.meter_profiles(summer.tz_convert("UTC"), like=local)
    again = rep.meter_profiles(summer.tz_convert("UTC"), like=old, tz="Europe/Berlin")
    assert again.profiles == pytest.approx(old.profiles)
