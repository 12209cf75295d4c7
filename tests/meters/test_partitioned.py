import joblib
import numpy as np
import pandas as pd
import pytest

import energy_repset as rep
from energy_repset.meters import partitioned

dd = pytest.importorskip("dask.dataframe")
distributed = pytest.importorskip("distributed")

ZONE = "Europe/Berlin"


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    options = {"n_workers": 2, "threads_per_worker": 1, "dashboard_address": None}
    options["scheduler_kwargs"] = {"dashboard_address": "127.0.0.1:0"}  # else it binds port 8787
    folder = tmp_path_factory.mktemp("workers")
    with (
        distributed.LocalCluster(host="127.0.0.1", local_directory=folder, **options) as local,
        distributed.Client(local, set_as_default=False) as client,
    ):
        yield client


@pytest.fixture
def on_cluster(cluster):
    with cluster.as_current():
        yield cluster


@pytest.fixture(autouse=True)
def small_blocks(monkeypatch):
    monkeypatch.setattr(partitioned, "LONG_BLOCK", 2000)
    monkeypatch.setattr(partitioned, "WIDE_BLOCK", 2000)


@pytest.fixture(scope="module")
def wide():
    """Synthetic readings over a clock change, with gaps, a dead meter and an empty one."""
    rng = np.random.default_rng(0)
    index = pd.date_range("2024-10-15", periods=24 * 20, freq="h", tz=ZONE, name="time")
    values = rng.uniform(0.1, 2, (len(index), 15))
    values[rng.random(values.shape) < 0.005] = np.nan
    values[:, 3], values[:, 8], values[:200, 11] = 0, np.nan, np.nan
    return pd.DataFrame(values, index, [f"m{i:02}" for i in rng.permutation(15)])


@pytest.fixture(scope="module")
def long(wide):
    table = wide.melt(var_name="meter", value_name="kwh", ignore_index=False).reset_index()
    table = table.sort_values("time", kind="stable", ignore_index=True)
    return table.assign(time=table["time"].dt.tz_localize(None))


def assert_same(source, wide):
    got, expected = (rep.meter_profiles(x, tz=ZONE, split="day_type") for x in (source, wide))
    assert list(got.items) == list(expected.items)
    np.testing.assert_allclose(got.profiles, expected.profiles, rtol=1e-13)
    assert got.dropped.to_dict() == expected.dropped.to_dict()
    assert len(got.dropped) == 2
    assert got.notes == expected.notes


def test_a_long_dask_frame(on_cluster, long, wide):
    with distributed.get_task_stream(on_cluster) as stream:
        assert_same(dd.from_pandas(long, npartitions=5), wide)
    assert len({task["worker"] for task in stream.data}) == 2


@pytest.mark.parametrize("kind", ["aware", "ends", "numbers", "text", "categories", "spaces"])
def test_parcels_give_what_the_reader_gives(kind, wide, melt):
    long, options = melt(wide).sample(frac=0.995, random_state=0), {}
    long["value"] = long["value"].mask(long["time"] == long["time"].iloc[0])
    if kind == "ends":
        options = {"stamps": "end", "tz": "UTC"}
    elif kind == "numbers":
        long["meter"] = long["meter"].str[1:].astype(int) + 10**6
    elif kind == "text":
        long["time"] = long["time"].astype(str)
        options = {"tz": ZONE}
    elif kind == "categories":
        long["meter"] = long["meter"].astype("category")
    elif kind == "spaces":
        long["meter"] = long["meter"].mask(long.index % 2 == 0, long["meter"] + " ")
    parts = dd.from_pandas(long.reset_index(drop=True), npartitions=3)
    parts = dd.concat([parts, dd.from_pandas(long[:0], npartitions=1)])
    got, expected = (rep.meter_profiles(table, **options) for table in (parts, long))
    pd.testing.assert_frame_equal(got.to_frame(), expected.to_frame())
    assert got.dropped.to_dict() == expected.dropped.to_dict()


@pytest.mark.parametrize("kind", ["decimals", "integers"])
def test_parcels_lose_no_digit(kind, make_homes, melt):
    long = melt(make_homes(4) - 0.5).sort_values("time", ignore_index=True).round({"value": 3})
    if kind == "integers":
        long["value"] = (1000 * long["value"]).astype(int)
    else:
        long.loc[[0, 300, 600, 900], "value"] = [32.768, 0.0005, 3e6, np.nan]
    empty = dd.from_pandas(long[:0], npartitions=1)
    parts = dd.concat([empty, empty, dd.from_pandas(long, npartitions=6)])
    got, expected = (rep.meter_profiles(table, statistic="mean") for table in (parts, long))
    np.testing.assert_allclose(got.profiles, expected.profiles, rtol=1e-13)
    clash = dd.concat([parts, dd.from_pandas(long[-1:].assign(value=9), npartitions=1)])
    with pytest.raises(rep.DataError, match="different values"):
        rep.meter_profiles(clash)


def test_a_wide_dask_frame(on_cluster, wide):
    table = dd.from_pandas(wide, npartitions=3)
    assert_same(table, wide)
    some = rep.meter_profiles(table, columns="m0*").items
    assert some.equals(rep.meter_profiles(wide, columns="m0*").items)


def test_a_parquet_folder_partitioned_by_meter(on_cluster, long, wide, tmp_path):
    long.rename(columns={"meter": "site"}).to_parquet(tmp_path, partition_cols="site", index=False)
    assert_same(tmp_path, wide[sorted(wide)])


@pytest.mark.parametrize("layout", ["long", "indexed", "wide"])
def test_a_large_file_without_a_cluster(layout, long, wide, tmp_path, monkeypatch):
    monkeypatch.setattr(partitioned, "LARGE_FILE", 100)
    table = {"long": long, "indexed": long.set_index("time"), "wide": wide.reset_index()}[layout]
    table.to_parquet(tmp_path / "fleet.parquet", row_group_size=1000)
    assert_same(tmp_path / "fleet.parquet", wide)


@pytest.mark.parametrize("layout", ["long", "wide"])
def test_channels_of_registers_at_mixed_steps(layout, make_homes, melt):
    fine = make_homes(3, freq="30min").add_prefix("fine ")
    taken = pd.concat([make_homes(9).cumsum(), fine.cumsum()], axis=1, sort=True)
    table = pd.concat([melt(taken, way="import"), melt(taken / 3, way="export")]).dropna()
    if layout == "wide":
        table = taken.add_suffix(" import").join((taken / 3).add_suffix(" export"))
    options = {"channels": {"import": 1, "export": -1}, "cumulative": True, "normalize": None}
    parts = dd.from_pandas(table.reset_index(drop=layout == "long"), npartitions=4)
    got, expected = (rep.meter_profiles(source, **options) for source in (parts, table))
    assert got.profiles.shape == (12, 24, 1)
    pd.testing.assert_frame_equal(got.to_frame(), expected.to_frame())
    assert got.axis.usage.peak == expected.axis.usage.peak


def test_past_what_can_be_held_the_peak_is_that_of_the_mean_day(make_homes, monkeypatch):
    monkeypatch.setattr(partitioned, "HELD_READINGS", 0)
    homes = make_homes(6, freq="30min")
    groups = rep.describe_groups(rep.select(rep.meter_profiles(dd.from_pandas(homes, 2)), 1))
    mean_day = homes.sum(axis=1).groupby(homes.index.time).mean()
    assert groups.attrs["peak"] is None
    assert groups["peak_load"].item() == pytest.approx(2 * mean_day.max())


def test_a_folder_without_readings_is_refused(tmp_path):
    with pytest.raises(rep.DataError, match=r"no rows|not Parquet"):
        rep.meter_profiles(tmp_path)


@pytest.mark.filterwarnings("ignore:choose_k. gap_max picks")
def test_studies_give_the_same_through_joblib(on_cluster):
    meters = rep.meter_profiles(rep.datasets.load_meters())
    features = rep.DirectProfileFeatureEngineer()
    workflows = {
        "kmeans": rep.Workflow(features, rep.KMeansSearch(k=3)),
        "ward": rep.Workflow(features, rep.WardSearch(k=3)),
    }
    result = workflows["ward"].run(meters)
    studies = [
        lambda n: rep.compare(meters, workflows, n_jobs=n).drop(columns="seconds"),
        lambda n: rep.choose_k(meters, ks=range(1, 5), method="gap_max", n_jobs=n).curves,
        lambda n: rep.sensitivity(result, n_repeats=2, n_jobs=n),
    ]
    for study in studies:
        with (
            joblib.parallel_config(backend="dask", client=on_cluster),
            distributed.get_task_stream(on_cluster) as stream,
        ):
            remote = study(-1)
        assert stream.data
        pd.testing.assert_frame_equal(remote, study(1))
