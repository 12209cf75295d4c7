import json
import pkgutil

import numpy as np
import pandas as pd
import pytest

import energy_repset as rep
from energy_repset import export

MODELS = ["pypsa", "calliope", "oemof", "tulipa", "genx"]
lenient = pytest.mark.filterwarnings("ignore::energy_repset.RepSetWarning")


def test_no_module_shares_its_name_with_a_public_one():
    assert not {module.name for module in pkgutil.iter_modules(export.__path__)} & {*export.__all__}


@pytest.mark.parametrize("target", ["calliope", "oemof", "genx"])
def test_a_blend_is_refused_by_the_function_and_rounded_by_the_writer(
    choose, make_series, tmp_path, target
):
    result = choose(make_series(), [3, 9, 20], blend=True)
    with pytest.raises(rep.ConfigError, match=r"rep.export.rounded\(result\)"):
        getattr(export, f"to_{target}")(result)
    with pytest.warns(rep.RepSetWarning, match="was rounded"):
        blended = export.TARGETS[target](result, tmp_path / "blended")
    whole = export.write(export.rounded(result), tmp_path / "whole", target)
    assert [path.read_text() for path in blended] == [path.read_text() for path in whole]


@lenient
@pytest.mark.parametrize("target", ["pypsa", "oemof", "tulipa", "genx"])
def test_several_years_need_a_horizon(choose, make_series, tmp_path, target):
    result = choose(make_series("2021-01-01", "2023-01-01"), [3, 400])
    with pytest.raises(rep.ConfigError, match=r'2\.0 years.*horizon="year"'):
        export.write(result, tmp_path, target)
    assert export.write(result, tmp_path, target, horizon="data")


@pytest.mark.parametrize("target", MODELS)
def test_meters_and_formulas_are_refused(choose, make_series, tmp_path, target):
    meters = rep.select(rep.ProblemContext.from_profiles(np.eye(4)), 2, method="ward")
    with pytest.raises(rep.ConfigError, match="groups meters"):
        export.write(meters, tmp_path, target)
    with pytest.raises(rep.ConfigError, match="formulas"):
        export.write(choose(make_series().assign(**{"=A1": 1.0}), [3]), tmp_path, target)
    assert not list(tmp_path.iterdir())


def test_an_unknown_target_gets_the_nearest(choose, make_series, tmp_path):
    with pytest.raises(rep.ConfigError, match="Did you mean 'pypsa'"):
        export.write(choose(make_series(), [3]), tmp_path, "PyPSA")


@pytest.mark.parametrize(
    ("target", "series", "options", "remedy"),
    [
        ("calliope", {"start": "2023-01-01 07:00"}, {}, "Trim the data"),
        ("calliope", {}, {"segments": [0, 9]}, "Select without them"),
        ("calliope", {}, {"period": "6h"}, 'period="day"'),
        ("oemof", {}, {"period": "week"}, "Trim the data"),
        ("oemof", {"end": "2023-05-01"}, {"period": "month"}, "days or weeks"),
        ("oemof", {"freq": "30min"}, {"segments": [0, 9]}, "without segments"),
        ("oemof", {}, {"segments": [0, 9], "span": 2}, "do not segment windows"),
        ("tulipa", {}, {"segments": [0, 9]}, "Select without them"),
        ("genx", {"freq": "3h"}, {}, "Resample"),
        ("genx", {"end": "2023-05-01"}, {"period": "month"}, "days or weeks"),
        ("genx", {}, {"shares": [1] * 30 + [0]}, "stand for themselves"),
    ],
)
def test_what_a_target_cannot_express_is_refused(
    choose, make_series, target, series, options, remedy
):
    with pytest.raises(rep.ConfigError, match=remedy):
        getattr(export, f"to_{target}")(choose(make_series(**series), [1, 3], **options))


@pytest.mark.parametrize("convert", [export.to_calliope, export.to_oemof])
def test_skipped_days_do_not_shorten_the_horizon(choose, make_series, convert):
    frame = make_series()
    frame.iloc[100] = np.nan
    with pytest.raises(rep.ConfigError, match="skipped 2023-01-05"):
        convert(choose(frame, [1, 9], missing="skip"))


def test_pypsa_weighs_stores_only_where_time_keeps_its_order(choose, make_series, tmp_path):
    def weightings(items):
        result = choose(make_series(end="2023-01-11", freq="3h"), items)
        export.write(result, tmp_path, "pypsa", overwrite=True)
        table = pd.read_csv(tmp_path / "snapshot_weightings.csv", index_col="snapshot")
        return table.drop_duplicates().to_dict("records")

    assert weightings(range(10)) == [{"objective": 3, "stores": 3, "generators": 3}]
    with pytest.warns(rep.RepSetWarning, match="KeyError: 'stores'.*to_pypsa"):
        assert weightings([4]) == [{"objective": 30, "generators": 30}]


@pytest.mark.parametrize("options", [{}, {"method": "hull", "hull_type": "conic"}])
def test_the_warning_says_how_far_rounding_moved_the_totals(make_series, tmp_path, options):
    frame = make_series().assign(idle=0.0)
    result = rep.select(frame, 3, **options)
    moved = (export.rounded(result).reconstruct() - result.reconstruct()).sum() / frame.abs().sum()
    with pytest.warns(rep.RepSetWarning, match=f"up to {moved.abs().max():.2%}"):
        export.write(result, tmp_path, "oemof")


def test_a_rounded_result_remembers_what_it_was_chosen_on(choose, make_series):
    frame = make_series()
    applied = choose(frame, [3, 9], blend=True).apply(frame[["wind"]])
    assert export.rounded(applied).chosen_on.equals(frame.columns)


@pytest.mark.parametrize(
    ("end", "options"),
    [
        ("2023-04-05", {}),
        ("2023-04-05", {"period": "week"}),
        ("2023-04-05", {"span": 2}),
        ("2023-07-01", {"period": "month"}),
        ("2023-06-10", {"period": "month", "mixture": np.eye(4)[[2, 0]]}),
        ("2023-04-05", {"span": 3, "mixture": np.eye(35)[10:16], "shares": np.arange(35) % 6}),
        ("2023-04-05", {"mixture": np.full((2, 35), 1 / 35)}),
    ],
)
def test_calliope_dates_tell_the_reconstruction(choose, make_series, end, options):
    result = choose(make_series("2023-03-01", end, tz="Europe/Berlin"), [1, 3], **options)
    tables = export.to_calliope(result)
    series, pairs = tables["timeseries"].set_index("timesteps"), tables["cluster_days"]
    dates = pd.date_range("2023-03-01", end, inclusive="left")
    assert pairs["datesteps"].tolist() == dates.strftime("%Y-%m-%d").tolist()
    told = np.concatenate([series.loc[date] for date in pairs["cluster"]])
    expected = result.reconstruct().tz_localize(None)
    np.testing.assert_allclose(pd.DataFrame(told, series.index).loc[expected.index], expected)


def test_oemof_ids_have_no_gaps_and_segments_are_in_order(choose, make_series, tmp_path):
    result = choose(make_series(end="2023-01-05"), [0, 1, 3], shares=[0, 0, 2, 2], segments=[0, 9])
    inputs = export.to_oemof(result)
    assert inputs.tsa_parameters["order"] == [0, 0, 1, 1]
    segments = [((0, 0), 9), ((0, 1), 15), ((1, 0), 9), ((1, 1), 15)]
    assert list(inputs.tsa_parameters["segments"].items()) == segments
    np.testing.assert_array_equal(inputs.profiles, result.values[[0, 1, 4, 5]])

    export.write(choose(make_series(), [3], segments=[0, 9]), tmp_path, "oemof")
    written = json.loads((tmp_path / "tsa_parameters.json").read_text())
    assert written["segments"] == [[0, 0, 9], [0, 1, 15]]


@pytest.mark.parametrize(
    ("series", "options"),
    [
        ({"freq": "15min"}, {"blend": True}),
        ({"start": "2023-03-20 07:00", "end": "2023-04-02", "tz": "Europe/Berlin"}, {}),
        ({"end": "2023-06-01"}, {"period": "month", "blend": True}),
        ({}, {"span": 2}),
    ],
)
def test_tulipa_columns_and_sums(choose, make_series, series, options):
    result = choose(make_series(**series), [1, 3], **options)
    tables = export.to_tulipa(result, year=2030)
    assert {name: " ".join(table) for name, table in tables.items()} == {
        "rep_periods_data": "milestone_year rep_period num_timesteps resolution",
        "rep_periods_mapping": "milestone_year scenario period rep_period weight",
        "profiles_rep_periods": "profile_name milestone_year rep_period timestep value",
        "timeframe_data": "milestone_year period num_timesteps",
    }
    data, mapping, profiles, timeframe = tables.values()
    links = mapping.merge(data)
    hours = links.eval("weight * num_timesteps * resolution").groupby(links["period"]).sum()
    np.testing.assert_allclose(hours, result.context.mass)
    assert hours.index.tolist() == timeframe["period"].tolist() == [*range(1, len(hours) + 1)]
    assert timeframe["num_timesteps"].sum() == len(result.context.values)
    for (_, period), steps in profiles.groupby(["profile_name", "rep_period"])["timestep"]:
        assert steps.tolist() == [*range(1, data["num_timesteps"][period - 1] + 1)]
    energy = links.merge(profiles.query("profile_name == 'load'")).eval("weight*resolution*value")
    load = result.representatives["load"] * result.step_hours
    assert energy.sum() == pytest.approx(load.groupby(level=0).sum() @ result.occurrences)


def test_tulipa_scales_to_a_year_only_without_seasonal_storage(choose, make_series):
    result = choose(make_series("2010-01-01", "2017-01-01", freq="12h"), [5, 900])
    with pytest.raises(rep.ConfigError, match="linked=False"):
        export.to_tulipa(result, horizon="year")
    mapping = export.to_tulipa(result, horizon="year", linked=False)["rep_periods_mapping"]
    assert mapping["weight"].sum() == pytest.approx(365)


def test_genx_columns_and_sums(choose, example):
    result = choose(example.assign(load_south=2.0, gas=3.0), [5, 30], period="week")
    case = pd.DataFrame({"Voll": [5e4, None], "Demand_Segment": [1, None], "Time_Index": [1, 2]})
    case[["Cost_of_Demand_Curtailment_per_MW", "Max_Demand_Curtailment"]] = [[1, 1], [None, None]]
    tables = export.to_genx(result, fuels={"gas": 0.05}, curtailment=case.astype(float))
    demand, period_map = tables["Demand_data"], tables["Period_map"]
    assert " ".join(demand) == (
        "Voll Demand_Segment Cost_of_Demand_Curtailment_per_MW Max_Demand_Curtailment Rep_Periods "
        "Timesteps_per_Rep_Period Sub_Weights Time_Index Demand_MW_z1 Demand_MW_z2"
    )
    assert demand.count().tolist() == [1, 1, 1, 1, 1, 1, 2, 336, 336, 336]
    assert demand.loc[0, ["Rep_Periods", "Timesteps_per_Rep_Period"]].tolist() == [2, 168]
    assert demand["Time_Index"].tolist() == [*range(1, 337)]
    assert list(tables["Generators_variability"]) == ["Time_Index", "wind", "solar"]
    assert tables["Fuels_data"].head(2).to_dict("list") == {"Time_Index": [0, 1], "gas": [0.05, 3]}

    assert period_map["Period_Index"].tolist() == [*range(1, len(period_map) + 1)]
    anchors = period_map.query("Period_Index == Rep_Period")
    assert anchors["Rep_Period_Index"].tolist() == [1, 2]
    shares = period_map["Rep_Period_Index"].value_counts(normalize=True).sort_index()
    np.testing.assert_allclose(demand["Sub_Weights"].dropna(), shares * len(example))


def test_genx_keeps_fractional_weights_and_demand_over_seven_years(choose, make_series):
    frame = make_series("2010-01-01", "2017-01-01").assign(load=1.0)
    result = choose(frame, [5, 900], blend=True)
    tables = export.to_genx(result, horizon="year", linked=False)
    assert "Period_map" not in tables
    assert (tables["Demand_data"]["Demand_MW_z1"] == 1).all()
    np.testing.assert_allclose(tables["Demand_data"]["Sub_Weights"].dropna(), 8760 * result.weights)


@pytest.mark.parametrize("method", ["planning", "ward"])
def test_genx_has_no_zone_for_heat(make_series, method):
    result = rep.select(make_series().assign(heat=lambda df: 50 * df["wind"]), 2, method=method)
    recorded = export.to_genx(result, linked=False)["Column_map"]
    assert list(recorded.query("File == 'Demand_data.csv'")["Column"]) == ["load"]


def test_genx_takes_its_zones_in_the_order_given_and_records_them(make_series):
    frame = make_series().assign(south=2.0, load_forecast=3.0)
    result = rep.select(frame, 3, demand=["south", "load"])
    for given, zones in [((), ["south", "load"]), (["*cast", "l*"], ["load_forecast", "load"])]:
        tables = export.to_genx(result, linked=False, demand=given)
        demand = tables["Demand_data"].filter(like="MW_z")
        np.testing.assert_array_equal(demand, result.representatives[zones])
        recorded = tables["Column_map"].query("File == 'Demand_data.csv'")
        assert (list(recorded["Column"]), list(recorded["Name"])) == (zones, list(demand))


def test_genx_removes_its_own_stale_files_but_not_the_cases_fuels(choose, make_series, tmp_path):
    result, fuels = choose(make_series().assign(gas=3.0), [1, 9]), tmp_path / "Fuels_data.csv"
    export.write(result, tmp_path, "genx", fuels={"gas": 0.05})
    paths = export.write(result, tmp_path, "genx", linked=False, overwrite=True)
    assert set(paths) == set(tmp_path.iterdir())
    fuels.write_text("mine")
    export.write(result, tmp_path, "genx", overwrite=True)
    assert fuels.read_text() == "mine"


def weighted_totals(result, folder):
    """The hours and the load that each export with weights stands for."""
    export.write(result, folder, "pypsa")
    genx, tulipa = export.to_genx(result, linked=False), export.to_tulipa(result)
    by_representative = [
        genx["Demand_data"]["Sub_Weights"].dropna() / (len(result.values) / len(result.selection)),
        tulipa["rep_periods_mapping"].groupby("rep_period")["weight"].sum(),
    ]
    weights = [np.asarray(each)[result.layout.owner] for each in by_representative]
    weights.append(pd.read_csv(folder / "snapshot_weightings.csv")["objective"])
    return np.transpose([(each.sum(), each @ result.values[:, 0]) for each in weights])


@lenient
@pytest.mark.parametrize("period", ["hour", "6h", "day", "3d", "week"])
def test_skipped_periods_do_not_shorten_the_year(choose, make_series, tmp_path, period):
    frame = make_series("2023-01-01 07:00", "2024-01-01 07:00", tz="Europe/Berlin")
    frame.iloc[[0, 1, 2016, 2030, 5000, -1], 1] = np.nan  # at both ends, and on a short day
    result = rep.load(rep.save(choose(frame, [20, 30], period, missing="skip"), tmp_path / "r"))
    np.testing.assert_allclose(weighted_totals(result, tmp_path)[0], 8760)
    tables = export.to_tables(result)
    steps = tables["representatives"].merge(tables["weights"])
    assert steps["step_hours"] @ steps["occurrences"] == pytest.approx(8760)
    assert export.to_tulipa(result)["timeframe_data"]["num_timesteps"].sum() == 8760
    assert export.to_genx(result)["Demand_data"]["Sub_Weights"].sum() == pytest.approx(8760)


def test_the_maps_keep_the_dates_of_skipped_days(choose, make_series):
    frame = make_series(end="2023-01-07")
    frame.iloc[[0, 72]] = np.nan
    result = choose(frame, [1, 2], shares=[0, 0, 1, 1], missing="skip")
    assert export.to_genx(result)["Period_map"]["Rep_Period"].tolist() == [3, 3, 3, 3, 5, 5]
    mapping = export.to_tulipa(result)["rep_periods_mapping"].query("rep_period == 2")
    assert dict(mapping[["period", "weight"]].to_numpy()) == {1: 0.5, 4: 0.5, 5: 1, 6: 1}


@lenient
def test_a_cones_scale_reaches_the_weights(make_series, tmp_path):
    result = rep.select(make_series(), 4, method="hull", hull_type="conic")
    assert np.ptp(result.scale) > 0.05
    load = weighted_totals(result, tmp_path)[1]
    np.testing.assert_allclose(load, result.reconstruct()["load"].sum())
