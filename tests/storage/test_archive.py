import datetime
import json
import uuid
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.cluster import Birch

import energy_repset as rep
from energy_repset.storage.config import from_config

SEARCHES = [e.name for e in rep.plugins.available("search_algorithms") if e.is_built_in]


@pytest.fixture
def round_trip(tmp_path):
    return lambda result: rep.load(rep.save(result, tmp_path / "result.any", overwrite=True))


@pytest.mark.parametrize("method", sorted(set(SEARCHES) - {"clustering"}))
def test_every_search_comes_back_equal_and_reruns(make_series, round_trip, method):
    result = rep.select(
        make_series("2023-03-10", "2023-04-09", tz="Europe/Berlin"), 2, method=method
    )
    loaded = round_trip(result)
    assert loaded == result
    assert (str(loaded), loaded.workflow) == (str(result), result.workflow)
    assert loaded.diagnostics == result.diagnostics
    assert loaded.workflow.run(loaded.context) == result
    pd.testing.assert_frame_equal(loaded.reconstruct(), result.reconstruct())


@pytest.mark.parametrize(
    "zone",
    ["Europe/Berlin", "UTC", datetime.timezone(datetime.timedelta(hours=-3))],
)
def test_a_year_in_weeks_is_applied_the_same(make_series, round_trip, zone):
    df = make_series("2023-01-01", "2024-01-01", tz=zone)
    result = rep.select(df, 4, period="week", method="ward", segments=12, representation="rescaled")
    applied = round_trip(result).apply(df)
    pd.testing.assert_frame_equal(applied.representatives, result.representatives)
    assert applied.reconstruct().index.hour.equals(df.index.hour)


def test_skipped_periods_and_odd_names_survive(make_series, round_trip):
    df = make_series().set_axis([("a", 1), 7, "=ü"], axis=1)
    df.iloc[[0, 300, -1], 0] = np.nan
    result = rep.select(df, 3, period="36h", method="ward", missing="skip")
    loaded = round_trip(result)
    assert loaded == result
    assert loaded.notes == result.notes
    pd.testing.assert_series_equal(loaded.context.dropped, result.context.dropped)


def test_meters_keep_their_rules_and_still_take_new_meters(round_trip):
    meters = rep.meter_profiles(rep.datasets.load_meters())
    result = rep.select(
        meters, 3, method="gmm", features="pca", explainer="oblique", scores="validity"
    )
    loaded = round_trip(result)
    assert loaded == result
    assert str(loaded.explanation) == str(result.explanation)
    pd.testing.assert_frame_equal(
        loaded.assign(meters, soft=True), result.assign(meters, soft=True)
    )


def test_a_foreign_object_is_kept_as_a_description(days, round_trip):
    result = rep.Workflow(rep.PCAFeatureEngineer(), rep.ClusteringSearch(Birch(), 3)).run(days)
    loaded = round_trip(round_trip(result))
    assert loaded == result
    assert "Birch" in repr(loaded.workflow)
    assert loaded.apply(days.df_raw).representatives.equals(result.representatives)
    with pytest.raises(rep.ConfigError, match="description only"):
        loaded.workflow.run(days)


def test_nothing_is_overwritten_unasked_or_by_a_failure(days, tmp_path, monkeypatch):
    result, path = rep.select(days, 2, method="ward"), tmp_path / "mine"
    path.write_text("mine")
    with pytest.raises(FileExistsError, match="overwrite=True"):
        rep.save(result, path)
    monkeypatch.setattr(np, "savez", lambda *_, **__: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        rep.save(result, path, overwrite=True)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["mine"]


@pytest.mark.parametrize("share", [0, 0.01, 0.5, 0.999])
def test_a_truncated_file_gets_a_clear_error(days, tmp_path, share):
    path = rep.save(rep.select(days, 2, method="ward"), tmp_path / "result")
    path.write_bytes(path.read_bytes()[: int(share * path.stat().st_size)])
    with pytest.raises(rep.DataError, match="truncated"):
        rep.load(path)


def test_a_newer_file_gets_a_clear_error(tmp_path):
    manifest = json.dumps({"format": "energy-repset result", "version": 99}).encode()
    np.savez(tmp_path / "new.npz", manifest=np.frombuffer(manifest, np.uint8))
    with pytest.raises(rep.DataError, match="Upgrade"):
        rep.load(tmp_path / "new.npz")


def test_a_file_of_format_1_opens_whole():
    """Synthetic Berlin days, saved once. Never regenerate it: users hold such files."""
    result = rep.load(Path(__file__).with_name("format_1.repset"))
    assert str(result.context.index.tz) == "Europe/Berlin"
    assert (result.occurrences * 24).sum() == pytest.approx(10 * 24 - 1)
    assert result.step_hours.groupby(level=0).size().tolist() == [6, 6, 6]
    assert pd.Period("2023-03-22") in result.selection
    assert result.explanation.predict(result.context).equals(result.labels)
    assert result.workflow.run(result.context).selection == result.selection


@pytest.mark.parametrize(
    "columns",
    [
        pd.interval_range(0, 3),
        pd.interval_range(pd.Timedelta(0), periods=3, freq="h"),
        [uuid.UUID(int=number) for number in range(3)],
    ],
)
def test_intervals_and_uuids_as_names_come_back(make_series, round_trip, columns):
    result = rep.select(make_series().set_axis(columns, axis=1), 2, method="ward")
    assert round_trip(result) == result


def test_a_result_is_not_a_workflow(make_series, tmp_path):
    with pytest.raises(rep.ConfigError, match=r"result\.workflow"):
        rep.save_workflow(rep.select(make_series(), 2, method="ward"), tmp_path / "w.yaml")


@pytest.mark.parametrize("offset", [6, 8, 10])
def test_damage_to_the_zip_directory_is_a_clear_error(tmp_path, offset):
    content = bytearray(Path(__file__).with_name("format_1.repset").read_bytes())
    content[content.rindex(b"PK\x01\x02") + offset] = 99
    (tmp_path / "damaged").write_bytes(content)
    with pytest.raises(rep.DataError, match="not a whole saved result"):
        rep.load(tmp_path / "damaged")


def test_format_1_gets_the_typed_fields():
    result = rep.load(Path(__file__).with_name("format_1.repset"))
    again = result.workflow.run(result.context)
    np.testing.assert_array_equal(result.choice.kept, again.choice.kept)
    np.testing.assert_allclose(result.features.importance, again.features.importance)
    assert len(result.choice.kept) == 1


def test_format_1_altered_values_last_wherever_the_model_stood(make_series):
    config = {"feature_engineer": "direct", "search_algorithm": {"type": "ward", "k": 3}}
    config["representation_model"] = ["rescaled", "uniform"]
    old = from_config({"version": 1, **config}).run(make_series())
    assert old == rep.select(
        make_series(), 3, method="ward", representation=["uniform", "rescaled"]
    )


def test_no_edit_of_an_array_crashes(make_series, tmp_path):
    result = rep.select(make_series(), 3, method="ward", representation="mean", segments=4)
    arrays, refused = dict(np.load(rep.save(result, tmp_path / "whole"))), 0
    for name, array in arrays.items():
        for edited in (array[1:], np.full(array.shape, 2_000_000_000, dtype=np.int64)):
            np.savez(tmp_path / "edited.npz", **arrays | {name: edited})
            try:
                loaded = rep.load(tmp_path / "edited.npz")
            except rep.DataError:
                refused += 1
            else:
                assert loaded.reconstruct().shape == result.reconstruct().shape
    assert refused > len(arrays)
