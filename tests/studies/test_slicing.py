import numpy as np
import pandas as pd
import pytest

import energy_repset as rep
from energy_repset import export


@pytest.fixture(scope="module")
def growing(make_series):
    """Four weeks on either side of New Year, with a tenth more load after it."""
    frame = make_series("2029-12-04", "2030-01-29", "3h")
    frame.loc["2030", "load"] *= 1.1
    return frame


@pytest.fixture(scope="module")
def by_year(growing):
    return rep.select(growing, 4, per="year", checks=0)


@pytest.fixture(scope="module")
def study(make_series):
    """Two scenarios in two periods, all on the same dates."""
    labels = [(scenario, period) for scenario in ("dry", "wet") for period in (2030, 2040)]
    frames = {x: make_series(end="2023-01-15", freq="3h", seed=i) for i, x in enumerate(labels)}
    return pd.concat(frames, names=["scenario", "period", "time"])


@pytest.fixture(scope="module")
def by_both(study):
    return rep.select(study, 3, method="ward", per=["scenario", "period"])


def test_each_year_has_its_own_days_and_totals(growing, by_year):
    assert list(by_year) == [2029, 2030]
    assert by_year[2030] == rep.select(growing.loc["2030"], 4, checks=0)
    told = by_year.reconstruct()
    assert told.index.equals(growing.index)
    np.testing.assert_allclose(*(x.groupby(x.index.year).sum() for x in (told, growing)), 1e-6)
    np.testing.assert_allclose(by_year.occurrences.groupby("year").sum(), 28)
    assert "year 2030: 4 " in str(by_year)


def test_years_follow_the_local_clock(growing):
    result = rep.select(growing.tz_localize("UTC"), 2, method="ward", per="year", tz="Asia/Tokyo")
    assert result[2030].context.index[0] == pd.Timestamp("2030", tz="Asia/Tokyo")
    assert result.apply(growing.tz_localize("UTC")) == result


def test_slices_may_repeat_their_dates(study, by_both):
    assert by_both["wet", 2040] == rep.select(study.loc["wet", 2040], 3, method="ward")
    assert by_both.reconstruct().index.equals(study.index)
    as_columns = study.reset_index(["scenario", "period"])
    assert rep.select(as_columns, 3, method="ward", per=["scenario", "period"]) == by_both
    doubled = by_both.apply(2 * study[["wind"]]).representatives
    pd.testing.assert_frame_equal(doubled, 2 * by_both.representatives[["wind"]])


def test_output_is_matched_by_label_or_by_position(by_both):
    values, told = by_both.representatives, by_both.reconstruct()
    pd.testing.assert_frame_equal(by_both.disaggregate(values[::-1]), told)
    np.testing.assert_allclose(by_both.disaggregate(values["load"].to_numpy()), told["load"])
    with pytest.raises(rep.DataError, match="one row for each"):
        by_both.disaggregate(values[1:])


def test_shared_days_keep_the_totals_of_each_slice(study):
    options = {"keep": ["2023-01-05"], "segments": 4, "checks": 0}
    result = rep.select(study, 5, per=["scenario", "period"], shared=True, **options)
    first = result["dry", 2030]
    assert pd.Period("2023-01-05") in first.selection
    for label, own in result.items():
        pd.testing.assert_frame_equal(own.assignment, first.assignment)
        assert len(own.representatives) == 5 * 4
        np.testing.assert_allclose(own.reconstruct().sum(), study.loc[label].sum(), 1e-6)


def test_scenarios_side_by_side_do_not_serve_each_other(make_series):
    """One scenario's calm day is the other's storm, so their sum is an ordinary day."""
    frame = make_series(freq="3h").assign(load=100.0, solar=0.0, wind=0.5)
    frame["wind"] += np.repeat(np.random.default_rng(0).uniform(-0.1, 0.1, 31), 8)
    other = frame.copy()
    frame.loc["2023-01-17", "wind"], other.loc["2023-01-17", "wind"] = 0.0, 1.0
    both = pd.concat({"a": frame, "b": other}, axis=1, names=["scenario"])
    result = rep.select(both, 3, checks=0)
    assert pd.Period("2023-01-17") in result.selection
    np.testing.assert_allclose(result.reconstruct().sum(), both.sum(), 1e-6)
    assert np.isfinite(rep.ObjectiveSet.fidelity().evaluate(result)["mean"])
    with pytest.raises(rep.DataError, match="scenario b lacks wind"):
        rep.select(both.drop(columns=[("b", "wind")]), 3)


def test_a_date_is_kept_in_the_year_that_has_it(growing):
    result = rep.select(growing, 2, method="kmedoids", per="year", keep=["2030-01-09"])
    assert pd.Period("2030-01-09") in result[2030].selection
    with pytest.raises(rep.ConfigError, match="2031-01-09 is in none"):
        rep.select(growing, 2, method="kmedoids", per="year", keep=["2031-01-09"])


def test_faults_name_the_slice_or_the_remedy(growing, study):
    for data, options, message in (
        (growing, {"per": "yaer"}, "Did you mean 'year'"),
        (growing, {"shared": True}, "Name them with per="),
        (growing[8:], {"per": "year", "shared": True}, "27 of 8, 28 of 8"),
        (growing.drop(growing.index[300]), {"per": "year"}, "In year 2030: "),
        (study, {"per": "period"}, "level 'scenario'"),
        (growing.assign(case=["a", None] * 224), {"per": "case"}, "case is missing in some rows"),
        (rep.ProblemContext(growing), {"per": "year"}, "slices a frame"),
    ):
        with pytest.raises(rep.RepSetError, match=message):
            rep.select(data, 2, method="ward", **options)


def test_what_takes_one_result_asks_for_a_slice(by_year):
    with pytest.raises(AttributeError, match=r"use result\[label\]"):
        rep.ObjectiveSet.fidelity().evaluate(by_year)


def test_weeks_that_straddle_new_year_leave_each_year_its_totals(growing):
    for year, own in rep.select(growing, 2, "week", per="year", checks=0).items():
        totals = own.representatives.mul(own.occurrences, axis=0, level=0).sum()
        np.testing.assert_allclose(totals, growing.loc[str(year)].sum(), 1e-6)


def test_it_is_saved_whole(by_year, by_both, tmp_path):
    for result in by_year, by_both:
        loaded = rep.load(rep.save(result, tmp_path / "result", overwrite=True))
        assert loaded == result
        assert loaded.reconstruct().equals(result.reconstruct())


def test_figures_and_the_report_show_every_slice(growing, by_both, tmp_path):
    figure, alone = rep.plots.weights(by_both), rep.plots.weights(by_both["dry", 2040])
    button = figure.layout.updatemenus[0].buttons[1]
    shown = [t for t, on in zip(figure.data, button.args[0]["visible"], strict=True) if on]
    assert button.label == "scenario dry, period 2040"
    assert [trace.hovertext for trace in shown] == [trace.hovertext for trace in alone.data]
    named = growing.assign(case=np.repeat(["<b>", "plain"], 224))
    result = rep.select(named, 2, method="ward", per="case")
    page = rep.write_report(result, tmp_path / "report.html").read_text(encoding="utf-8")
    assert page.count("<h2>The chosen days</h2>") == 2
    assert "case &lt;b&gt;" in page
    assert "case <b>" not in page + result._repr_html_()


def test_tulipa_keeps_no_probabilities_of_an_earlier_export_but_the_users(by_both, tmp_path):
    export.write(by_both, tmp_path, "tulipa")
    paths = export.write(by_both["dry", 2040], tmp_path, "tulipa", overwrite=True)
    assert set(paths) == set(tmp_path.iterdir())
    (tmp_path / "stochastic_scenario.csv").write_text("mine")
    export.write(by_both["dry", 2040], tmp_path, "tulipa", overwrite=True)
    assert (tmp_path / "stochastic_scenario.csv").read_text() == "mine"


def test_tulipa_gets_milestone_years_and_scenarios(study, by_both):
    tables = export.to_tulipa(by_both)
    steps = tables["rep_periods_mapping"].merge(tables["profiles_rep_periods"])
    steps = steps[steps["profile_name"] == "wind"]
    totals = (
        (steps["weight"] * steps["value"]).groupby([steps.scenario, steps.milestone_year]).sum()
    )
    told = by_both.reconstruct()["wind"].groupby(["scenario", "period"]).sum()
    np.testing.assert_allclose(totals, told)
    assert tables["rep_periods_data"].query("milestone_year == 2040").rep_period.tolist() == [
        *range(1, 7)
    ]
    assert len(tables["timeframe_data"]) == 2 * 14
    assert tables["stochastic_scenario"].to_numpy().tolist() == [[1, 0.5, "dry"], [2, 0.5, "wet"]]
    assert export.to_tulipa(by_both, year=2050)["rep_periods_mapping"].scenario.nunique() == 4
    with pytest.raises(rep.ConfigError, match="every scenario has every milestone year"):
        export.to_tulipa(rep.select(study[:-8], 3, method="ward", per=["scenario", "period"]))


def test_files_are_shared_or_have_a_folder_for_each_slice(make_series, by_both, tmp_path):
    result = rep.select(make_series("2029-12-25", "2030-01-08")[::-1], 2, method="ward", per="year")
    export.write(result, tmp_path, "genx")
    for stage, year in enumerate((2029, 2030), start=1):
        demand = pd.read_csv(tmp_path / f"inputs_p{stage}/system/Demand_data.csv")["Demand_MW_z1"]
        np.testing.assert_allclose(demand, result[year].representatives["load"])
    with pytest.raises(rep.ConfigError, match="stages but no scenarios"):
        export.to_genx(by_both)

    export.write(by_both, tmp_path / "tables")
    weights = pd.read_csv(tmp_path / "tables/weights.csv", index_col=[0, 1, 2])["weight"]
    np.testing.assert_allclose(weights["wet", 2040], by_both["wet", 2040].weights)
    odd = rep.SlicedResult({"../x": result[2030]}, ("case",))
    paths = export.write(odd, tmp_path / "oemof", "oemof")
    assert {path.parent for path in paths} == {tmp_path / "oemof/case=..%2Fx"}


def as_scenarios(frame):
    return pd.concat({"low": frame, "high": 1.2 * frame}, axis=1, names=["scenario"])


def test_irregular_periods_are_not_shared(make_series):
    frame = make_series("2023-03-20 20:00", "2023-03-29", tz="Europe/Berlin")
    frame.iloc[50] = np.nan
    options = {"k": 6, "method": "ward", "missing": "interpolate"}
    regular = rep.select(frame, **options).selection
    assert rep.select(as_scenarios(frame), **options).selection == regular
    slices = pd.concat({"filled": frame, "measured": frame.bfill()}, names=["case", "time"])
    assert rep.select(slices, **options, per="case", shared=True)["measured"].selection == regular


def test_a_context_keeps_its_scenarios_apart(growing):
    frame = as_scenarios(growing)
    result = rep.select(frame, 3, checks=0)
    assert rep.select(rep.ProblemContext(frame), 3, checks=0) == result
    assert "net_load" not in rep.ObjectiveSet.fidelity().evaluate(result)
    with pytest.raises(rep.ConfigError, match="keeps them apart"):
        rep.smallest_k(frame, 0.1, "planning")


def test_shared_periods_are_never_judged_by_made_up_dates(make_series):
    frame = as_scenarios(make_series("2001-01-01", "2001-02-01", "6h"))
    result = rep.select(frame, 1, method=rep.WardSearch(1, keep="2001-01-20"))
    assert result.selection == (pd.Period("2001-01-20"),)
    with pytest.raises(rep.ConfigError, match="item_groups"):
        rep.select(frame, 4, method="combinatorial", group_by="season")


def test_scenarios_need_a_variable(growing):
    loads = as_scenarios(growing["load"])
    with pytest.raises(rep.DataError, match="no variable"):
        rep.select(loads, 2)
    assert rep.select(pd.concat({"load": loads}, axis=1), 2).choice.k == 2


def test_years_come_in_time_order(growing):
    options = {"k": 2, "method": "ward", "per": "year"}
    result = rep.select(growing.iloc[::-1], **options)
    assert result.reconstruct().equals(rep.select(growing, **options).reconstruct())


def test_an_output_is_matched_by_label_without_the_names_of_slices(by_year, by_both):
    shuffled = by_year.representatives.sample(frac=1, random_state=0)
    for output in (shuffled.droplevel("year"), shuffled.rename_axis([None] * 3)):
        pd.testing.assert_frame_equal(by_year.disaggregate(output), by_year.reconstruct())
    in_order = by_both.representatives.droplevel(["scenario", "period"])
    pd.testing.assert_frame_equal(by_both.disaggregate(in_order), by_both.reconstruct())


@pytest.mark.parametrize("method", ["planning", "ward"])
def test_new_periods_are_not_compared_with_shared_ones(growing, method, tmp_path):
    result = rep.select(growing, 2, method=method, per="year", shared=True)
    rep.save(result, tmp_path / "shared")
    for each in (result, rep.load(tmp_path / "shared")):
        with pytest.raises(rep.ConfigError, match="together"):
            each[2030].assign(growing)
