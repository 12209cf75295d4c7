import numpy as np
import pandas as pd
import pytest

import energy_repset as rep

SIGNS = {"import": 1, "export": -1}


def assert_net(table, net, **options):
    got = rep.meter_profiles(table, normalize=None, **options).to_frame()
    pd.testing.assert_frame_equal(got, rep.meter_profiles(net, normalize=None).to_frame())


@pytest.fixture
def flows(make_homes):
    taken, given = (make_homes(4, seed=seed).add_prefix("Home ") for seed in (0, 1))
    return taken, given / 2


@pytest.fixture
def long(flows, melt):
    return pd.concat([melt(flows[0], direction="import"), melt(flows[1], direction="export")])


@pytest.mark.parametrize("channels", ["direction", SIGNS, {"im*": 1, "ex*": -1}])
@pytest.mark.parametrize("key", [None, "meter", ["meter", "direction"]])
def test_import_and_export_are_one_customer(flows, long, channels, key):
    assert_net(long, flows[0] - flows[1], channels=channels, key=key)


@pytest.mark.parametrize("channels", ["direction", SIGNS])
def test_a_file_with_the_channel_first(flows, long, channels, tmp_path):
    long[["direction", "meter", "time", "value"]].to_csv(tmp_path / "a.csv", index=False)
    assert_net(tmp_path / "a.csv", flows[0] - flows[1], channels=channels)


def test_channels_are_never_taken_for_customers(long):
    with pytest.raises(rep.DataError, match="channels='direction'"):
        rep.meter_profiles(long)
    assert len(rep.meter_profiles(long, key=["meter", "direction"])) == 8
    with pytest.raises(rep.DataError, match="'total' count"):
        rep.meter_profiles(long.replace("export", "total"), channels="direction")


def test_a_wide_table_whose_exports_are_negative(flows):
    wide = flows[0].add_suffix("_import").join(-flows[1].add_suffix("_export"))
    assert_net(wide, flows[0] - flows[1], channels=SIGNS)


def test_bands_and_directions_that_take_turns(flows, melt):
    net = flows[0] - flows[1]
    table = melt(net)
    band = np.where(table["time"].dt.hour.between(7, 21), "peak", "off-peak")
    way = pd.Series(np.where(table["value"] < 0, "out ", "in "))
    table = table.assign(register=way + band, value=table["value"].abs())
    assert_net(table, net, channels="register")


def test_a_gap_in_one_channel_is_a_gap(flows, long):
    lost = (long["time"] == "2024-01-05 10:00") & (long["direction"] == "import")
    net = flows[0] - flows[1]
    assert_net(long[~lost], net[net.index.day != 5], channels="direction")


def test_each_register_is_differenced_before_they_are_joined(flows, long):
    before = long.groupby(["meter", "direction"])["value"].cumsum() - long["value"]
    registers, net = long.assign(value=500 + before), flows[0] - flows[1]
    assert_net(registers, net.iloc[:-24], channels="direction", cumulative=True)
    with pytest.raises(rep.DataError, match="cumulative=True"):
        rep.meter_profiles(registers, channels="direction")


def test_nem12_is_netted_unasked(tmp_path):
    pytest.importorskip("nemreader")
    lines = ["100,NEM12,203001090000,FROM,TO"]
    for meter in ("TEST000001", "TEST000002"):
        for suffix, unit, value in (("E1", "kWh", 1), ("B1", "Wh", 250), ("Q1", "kvarh", 9)):
            lines.append(f"200,{meter},E1B1Q1,{suffix},{suffix},N1,S1,{unit},30,")
            day = ",".join([str(value)] * 48)
            lines += [f"300,2030010{d},{day},A,,,20300109000000," for d in range(1, 9)]
    (tmp_path / "a.csv").write_text("\n".join([*lines, "900"]))
    meters = rep.meter_profiles(tmp_path / "a.csv", normalize=None)
    assert list(meters.items) == ["TEST000001", "TEST000002"]
    assert meters.profiles == pytest.approx(np.full((2, 48, 1), 0.75))
    assert len(rep.select(meters, 1).assign(tmp_path / "a.csv")) == 2


def test_rows_of_meter_and_day(make_homes, melt, tmp_path):
    wide = make_homes(3, freq="30min")
    long = melt(wide)
    long = long.assign(date=long["time"].dt.date, clock=long["time"].dt.strftime("%H:%M"))
    rows = long.pivot(index=["meter", "date"], columns="clock", values="value").reset_index()
    rows.to_csv(tmp_path / "days.csv", index=False)
    assert_net(rows, wide)
    assert_net(tmp_path / "days.csv", wide)


@pytest.mark.parametrize(
    "labels", [("A+", "A-"), ("+A", "-A"), ("A+ T1", "A-T1"), ("in 1", "out-1")]
)
def test_a_sign_gives_the_direction(flows, long, labels):
    table = long.replace(dict(zip(SIGNS, labels, strict=True)))
    assert_net(table, flows[0] - flows[1], channels="direction")


@pytest.mark.parametrize(
    "labels",
    [("1", "-1"), ("1", "19"), ("1.8", "2.8"), ("1.8.0", "1.8.1"), ("export", "Generation")],
)
def test_labels_that_leave_the_net_use_open_are_refused(long, labels):
    table = long.replace(dict(zip(SIGNS, labels, strict=True)))
    with pytest.raises(rep.DataError, match="Give each a factor"):
        rep.meter_profiles(table, key="meter", channels="direction")


def test_one_customers_total_beside_anothers_bands(flows, melt):
    first, second = flows[0].iloc[:, :2], flows[0].iloc[:, 2:]
    bands = [melt(second / 2, obis=code) for code in ("1.8.1", "1.8.2")]
    assert_net(pd.concat([melt(first, obis="1.8.0"), *bands]), flows[0], channels="obis")


@pytest.mark.filterwarnings("ignore:Left out labels")
@pytest.mark.parametrize("source", ["frame", "file", "dask"])
def test_directions_that_take_turns_are_refused_without_the_option(flows, melt, source, tmp_path):
    table = melt(flows[0], direction="import")
    table.loc[1300:, "direction"] = "export"
    if source == "file":
        table.to_csv(table := tmp_path / "a.csv", index=False)
    elif source == "dask":
        table = pytest.importorskip("dask.dataframe").from_pandas(table, 4)
    with pytest.raises(rep.DataError, match="channels='direction'"):
        rep.meter_profiles(table)
    with pytest.raises(rep.DataError, match="channels='direction'"):
        rep.meter_profiles(table, columns="value")


def test_meters_that_each_have_one_direction_are_kept(flows, melt, tmp_path):
    table = melt(flows[0])
    is_first = table["meter"] == table["meter"].iloc[0]
    table = table.assign(
        meter_type=np.where(is_first, "export", "import"), flow_rate=table["value"]
    )
    table.to_csv(path := tmp_path / "a.csv", index=False)
    for source in table, path:
        assert len(rep.meter_profiles(source, key="meter", columns="value")) == flows[0].shape[1]


@pytest.mark.filterwarnings("ignore:Left out labels")
def test_other_labels_in_a_file_are_no_channels(flows, melt, tmp_path):
    table = melt(flows[0], meter_type="import")
    table["read_type"] = np.where(table.index % 100 == 0, "estimated", "")
    table.to_csv(tmp_path / "a.csv", index=False)
    assert_net(tmp_path / "a.csv", flows[0])


def test_a_rare_channel_whose_stamps_end_their_intervals(flows, melt):
    taken, given = flows[0], flows[1].at_time("13:00")
    table = pd.concat([melt(taken, direction="import"), melt(given, direction="export")])
    table["time"] += pd.Timedelta("1h")
    assert_net(table, taken.sub(given, fill_value=0), channels="direction", stamps="end")
