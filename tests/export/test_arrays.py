import numpy as np
import pandas as pd
import pytest
import xarray as xr

import energy_repset as rep
from energy_repset import export
from energy_repset.cli import main

pytestmark = pytest.mark.filterwarnings("ignore:numpy.ndarray size changed")


@pytest.fixture(scope="module")
def dataset(make_series):
    """Two regions in two weather years. The south has no wind, and time is no first dimension."""
    frames = [make_series(end="2023-01-22", freq="3h", seed=seed) for seed in range(4)]
    values = np.reshape(frames, (2, 2, -1, 3))
    values[:, 1, :, 1] = np.nan
    dims = ("weather_year", "region", "time")
    variables = {
        "load": (dims, values[..., 0], {"units": "MW"}),
        "output": ((*dims, "technology"), values[..., 1:]),
        "area": ("region", [3, 4]),
        "is_holiday": ("time", frames[0].index.day == 1),
    }
    coords = {"weather_year": [1995, 2008], "region": ["north", "south"], "time": frames[0].index}
    coords |= {"technology": ["wind", "solar"], "latitude": ("region", [55.0, 48.0])}
    return xr.Dataset(variables, coords, {"source": "synthetic"})


def totals(reduced, name):
    hours = reduced["occurrences"] * reduced["step_hours"]
    return (reduced[name] * hours).sum(["representative", "step"])


def test_a_dataset_is_selected_on_as_the_frame_of_its_series(dataset):
    one = dataset.sel(weather_year=1995, drop=True)
    series, result = export.xarray_series(one), rep.select(one, 4, checks=0)
    assert list(series)[1:] == [
        "load.south",
        "output.north.wind",
        "output.north.solar",
        "output.south.solar",
    ]
    assert result == rep.select(series, 4, checks=0)
    assert result.roles.demand == ("load.north", "load.south")

    reduced = export.to_xarray(one, result)
    assert reduced["output"].dims == ("region", "representative", "step", "technology")
    assert (reduced.attrs, reduced["load"].attrs) == ({"source": "synthetic"}, {"units": "MW"})
    xr.testing.assert_identical(reduced["area"], one["area"])
    wind = reduced["output"].sel(technology="wind")
    np.testing.assert_allclose(wind[0].values.ravel(), result.representatives.iloc[:, 2])
    assert wind[1].isnull().all()
    assert [*reduced["date"].to_index().to_period("D")] == [*result.selection]
    assert reduced["is_holiday"].dtype == bool

    spread = export.from_xarray(reduced, result)
    np.testing.assert_allclose(spread["load"], result.reconstruct().iloc[:, :2])
    assert spread["load"].attrs == {"units": "MW"}


@pytest.mark.parametrize("per", [(), "weather_year"])
def test_weather_years_share_their_days_or_have_their_own_and_keep_their_totals(dataset, per):
    reduced = export.to_xarray(dataset, rep.select(dataset, 4, per=per, checks=0))
    assert ("weather_year" in reduced["date"].dims) == bool(per)
    for name in ("load", "output"):
        expected = 3 * dataset[name].sum("time")
        xr.testing.assert_allclose(totals(reduced, name).transpose(*expected.dims), expected)


@pytest.mark.parametrize(("horizon", "days"), [(None, 10), ("year", 365)])
def test_occurrences_cover_skipped_days_and_a_horizon(make_series, horizon, days):
    frame = make_series(end="2023-01-11", freq="6h")
    frame.iloc[13] = np.nan
    result = rep.select(data := frame.to_xarray(), 2, method="ward", missing="skip")
    reduced = export.to_xarray(data, result, horizon=horizon)
    assert float(reduced["occurrences"].sum()) == pytest.approx(days)


def test_output_is_spread_by_its_labels(make_series):
    load = make_series(end="2023-01-11", freq="6h")["load"].to_xarray()
    result = rep.select(load, 3, method="ward")
    reduced = export.to_xarray(load, result)
    for output in (reduced.isel(representative=[2, 0, 1]), reduced.drop_vars(reduced.coords)):
        np.testing.assert_allclose(export.from_xarray(output, result), result.reconstruct()["load"])
    with pytest.raises(rep.DataError, match="as to_xarray has them"):
        export.from_xarray(reduced.isel(step=slice(1, None)), result)


def test_an_array_stays_one_and_unequal_periods_are_padded(make_series):
    load = make_series("2023-01-01", "2023-03-01", "12h")["load"].rename_axis("t").to_xarray()
    result = rep.select(load, 2, "month", "ward")
    reduced = export.to_xarray(load, result)
    assert (reduced.name, reduced.shape) == ("load", (2, 62))
    assert reduced.count("step").values.tolist() == [62, 56]
    xr.testing.assert_allclose(export.from_xarray(reduced, result), load)


def test_slices_of_a_dimension_and_of_the_calendar_become_dimensions(dataset):
    longer = dataset.assign_coords(time=dataset["time"] - np.timedelta64(10, "D"))
    result = rep.select(longer, 2, method="ward", per=["weather_year", "year"])
    load = export.to_xarray(longer, result)["load"].sel(
        weather_year=2008, year=2023, region="south"
    )
    np.testing.assert_array_equal(
        load.values.ravel(), result[2008, 2023].representatives["load.south"]
    )


def test_faults_name_the_remedy(dataset):
    with pytest.raises(rep.DataError, match="convert_calendar"):
        rep.select(dataset.drop_vars("time"), 3)
    with pytest.raises(rep.ConfigError, match="Did you mean 'weather_year'"):
        rep.select(dataset, 3, per="weather")
    result = rep.select(dataset, 3, method="ward")
    with pytest.raises(rep.DataError, match="weight are needed"):
        export.to_xarray(dataset.rename(area="weight"), result)
    with pytest.raises(rep.DataError, match="must cover"):
        export.to_xarray(dataset.isel(time=slice(80)), result)


def test_the_command_line_reads_and_writes_netcdf(dataset, tmp_path, capsys):
    path, out = tmp_path / "weather.nc", tmp_path / "days"
    dataset.to_netcdf(
        path, encoding={"load": {"dtype": "int16", "scale_factor": 0.01, "_FillValue": -1}}
    )
    command = ["select", str(path), "-k", "3", "--method", "ward", "--out", str(out)]
    assert main([*command, "--per", "weather_year", "--horizon", "year"]) == 0
    assert "weather_year 2008: 3 " in capsys.readouterr().out
    result, written = rep.load(out / "result.repset"), xr.load_dataset(out / "reduced.nc")
    expected = export.to_xarray(xr.load_dataset(path), result, horizon="year")
    xr.testing.assert_identical(written, expected)
    assert list(pd.read_csv(out / "weights.csv"))[:2] == ["weather_year", "representative"]

    (tmp_path / "text.nc").write_text("time,load")
    for arguments, message in (
        (["select", str(tmp_path / "text.nc"), "-k", "3"], "not netCDF"),
        (["select", str(path), "-k", "3", "--sheet", "a"], "Leave out --sheet"),
        (["expand", str(path), str(path), "--out", str(tmp_path / "x.nc")], "not a PyPSA network"),
    ):
        assert main(arguments) == 1
        assert message in capsys.readouterr().err
