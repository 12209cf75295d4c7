import html
import sys

import numpy as np
import pandas as pd
import pytest

import energy_repset as rep
from energy_repset import plots
from energy_repset.core.errors import MissingExtraError
from energy_repset.plots.naming import literal
from energy_repset.plots.style import ACCENT, PALETTE

MARKUP = "<a href='x'>&amp; $y$ %{z}"


def named(figure, name):
    return [trace for trace in figure.data if trace.name == name]


def subtitle(figure):
    return figure.layout.title.subtitle.text


def test_a_representative_keeps_its_colour(result):
    expected = list(PALETTE[:5])
    assert list(plots.weights(result).data[0].marker.color) == expected
    for figure in (plots.calendar(result), plots.feature_space(result), plots.tree(result)):
        badges = {t.text: t.marker.color for t in figure.select_traces({"mode": "markers+text"})}
        assert badges == dict(zip("12345", expected, strict=True))


def test_calendar_puts_each_day_under_its_weekday(result):
    cells = plots.calendar(result).data[0].z
    week, weekday = np.nonzero(~np.isnan(cells.T))
    assert list(weekday) == list(result.context.items.day_of_week)
    assert list(cells[weekday, week]) == list(result.choice.labels)


@pytest.mark.parametrize(
    ("period", "end"),
    [
        ("hour", "2021-01-03"),
        ("5h", "2021-01-20"),
        ("day", "2022-02-01"),
        ("day", "2025-02-01"),
        ("36h", "2022-02-01"),
        ("3d", "2022-02-01"),
        ("week", "2022-02-01"),
        ("month", "2022-02-01"),
        ("year", "2024-01-01"),
    ],
)
def test_every_period_has_its_own_cell(make_series, period, end):
    df = make_series("2020-12-30", end, tz="Europe/Berlin")
    result = rep.select(df, k=2, period=period, method="ward")
    assert np.isfinite(plots.calendar(result).data[0].z).sum() == len(result.context)


@pytest.mark.parametrize(
    "options",
    [
        {"method": "ward", "segments": 4},
        {"method": "snippet"},
        {"method": "kmeans", "representative": "mean"},
        {"method": "ctpc", "period": "hour"},
    ],
    ids=lambda options: options["method"],
)
def test_black_lines_are_the_representatives(make_series, options):
    result = rep.select(make_series(), k=2, **options)
    lines = [t for t in plots.representatives(result, "wind").data if t.hovertemplate]
    for line, label in zip(lines, result.selection, strict=True):
        assert list(pd.unique(line.y)) == list(result.representatives.loc[label, "wind"].unique())


def test_each_member_is_drawn_once(result):
    clouds = [t for t in plots.representatives(result, "load").data if not t.hovertemplate]
    for position, cloud in enumerate(clouds):
        members = result.context.profiles[result.choice.labels == position, :, 0]
        np.testing.assert_allclose(cloud.y.reshape(-1, 25)[:, :24], members, rtol=1e-6)
    assert len(clouds) == 5


def test_curves_and_correlations_use_the_weights(result):
    rebuilt, df = result.reconstruct(), result.context.df_raw
    figure = plots.duration_curves(result, "load")
    for trace, frame in zip(figure.data, (df, rebuilt), strict=True):
        expected = np.quantile(frame["load"], 1 - trace.x, method="inverted_cdf")
        np.testing.assert_allclose(trace.y, expected)
    error = np.nan_to_num(plots.correlation_error(result).data[0].z)
    np.testing.assert_allclose(error, rebuilt.corr() - df.corr(), atol=1e-9)


def test_reconstruction_shows_steps_or_keeps_the_peak(result):
    week = plots.reconstruction(result, "load", start="2016-03-07", end="2016-03-13")
    expected = result.reconstruct().loc["2016-03-07":"2016-03-13", "load"]
    np.testing.assert_allclose(named(week, "reconstruction")[0].y, expected)
    year = plots.reconstruction(result, "load")
    assert max(max(trace.y) for trace in year.data) == result.context.df_raw["load"].max()
    assert {len(trace.y) for trace in year.data} == {365}


def test_a_hundred_columns_show_each_kind(make_series):
    df = make_series()
    wide = pd.DataFrame(
        {"flat": 1.0, **{f"wind_{i}": df["wind"] ** (1 + i / 50) for i in range(98)}}
    )
    figure = plots.duration_curves(rep.select(wide.join(df["load"]), k=3, method="ward"))
    titles = [annotation.text for annotation in figure.layout.annotations]
    assert titles == [*(f"wind_{i}" for i in range(5)), "load"]
    assert "6 of 100 columns" in subtitle(figure)


def test_ten_thousand_meters_make_small_figures(make_groups):
    groups = make_groups(range(10_000))
    assert sum(len(trace.y) for trace in plots.representatives(groups).data) == 3 * 5 * 24
    space = plots.feature_space(groups)
    assert sum(len(trace.x) for trace in space.data) < 5_100
    assert "sample" in subtitle(space)


@pytest.mark.parametrize("method", ["pca", "tsne"])
def test_groups_lie_apart_in_feature_space(make_groups, method):
    figure = plots.feature_space(make_groups(range(45)), method)
    badges = np.array([[trace.x[0], trace.y[0]] for trace in figure.data[3:]])
    for position, dots in enumerate(figure.data[:3]):
        gaps = np.linalg.norm(np.c_[dots.x, dots.y][:, None] - badges, axis=2)
        assert (gaps.argmin(axis=1) == position).all()


def test_names_stay_text(make_series, make_groups):
    assert html.unescape(literal(MARKUP)) == MARKUP
    df = make_series().rename(columns={"load": "<i>$y$"})
    days = rep.select(df, k=2, method="ward", importance={"wind": 0, "solar": 0})
    groups = make_groups([f"<i>$y${i}" for i in range(12)])
    by_column = (plots.representatives, plots.reconstruction, plots.duration_curves)
    figures = [plot(days) for plot in (*by_column, plots.correlation_error)]
    figures.append(plots.feature_space(groups))
    profiles = groups.context.to_frame()
    kinds = rep.ProblemContext.from_profiles(
        pd.concat({"<i>$y$": profiles, "b": 0 * profiles + 1}, axis=1)
    )
    groups = rep.select(kinds, 3, explainer="windows")
    by_group = (plots.representatives, plots.weights, plots.group_curves, plots.tree)
    figures += [plot(groups) for plot in by_group]
    for figure in figures:
        text = str(figure.to_dict())
        assert "&lt;i&gt;&#36;y&#36;" in text
        assert "<i>" not in text


def test_tree_shows_every_test_and_leaf(result):
    explanation = rep.SparseObliqueTreeExplainer(folds=None).explain(result)
    notes = plots.tree(explanation).layout.annotations
    texts = [html.unescape(note.text.replace("<br>  ", "")) for note in notes]
    forks = [f"{explanation.inputs.condition(n.cut)} ?" for n in explanation.nodes if n.cut]
    assert sorted(text for text in texts if text.endswith("?")) == sorted(forks)
    assert sum("support" in text for text in texts) == len(explanation.rules)


def test_explained_variance_marks_what_is_kept(days):
    features = rep.PCAFeatureEngineer(n_components=3).extract(days)
    (kept,) = named(plots.explained_variance(features), "kept")
    np.testing.assert_allclose(kept.y, rep.component_table(features)["variance"])


def test_k_curves_ring_each_pick(make_groups):
    choice = rep.choose_k(make_groups(range(30)).context, ks=range(1, 6), n_references=2)
    rings = named(plots.k_curves(choice), "the rule's pick")
    assert sorted(k for ring in rings for k in ring.x) == sorted(choice.picks.values())


def test_sensitivity_marks_each_response(make_groups):
    table = rep.sensitivity(make_groups(range(30)), "density", levels=[1], n_repeats=2)
    figure = plots.index_sensitivity(table)
    for response, rows in table.groupby("response"):
        drawn = [y for trace in named(figure, response) for y in trace.y]
        assert sorted(drawn) == sorted(rows["change"])


def test_pareto_front_and_the_chosen_one(make_series):
    search = rep.CombinatorialSearch(2, rep.ObjectiveSet(["wasserstein", "correlation"]))
    result = rep.Workflow(rep.DirectProfileFeatureEngineer(), search).run(make_series().iloc[:240])
    beaten, front, chosen = plots.pareto_front(result, y="wasserstein").data
    assert len(beaten.x) + len(front.x) == 45
    assert (np.diff(front.y) <= 0).all()
    assert list(chosen.x) == [result.scores["correlation"]]


def test_comparison_colours_the_best_and_names_a_failure(make_series):
    features = rep.DirectProfileFeatureEngineer()
    workflows = {f"k={k}": rep.Workflow(features, rep.WardSearch(k)) for k in (2, 20, 99)}
    with pytest.warns(rep.RepSetWarning):
        table = rep.compare(rep.ProblemContext(make_series()), workflows)
    (bars,) = plots.comparison(table, "rmse").data
    assert [shade == ACCENT for shade in bars.marker.color] == [False, True, False]
    assert bars.text[2] == "failed"


@pytest.mark.parametrize(
    ("draw", "message"),
    [
        (lambda r: plots.duration_curves(r, "Load"), "Did you mean 'load'"),
        (lambda r: plots.duration_curves(r, []), "at least one"),
        (lambda r: plots.correlation_error(r, "load"), "two columns"),
        (lambda r: plots.feature_space(r, "t-sne"), "Did you mean 'tsne'"),
        (lambda r: plots.reconstruction(r, start="2030"), "No step"),
        (lambda r: plots.reconstruction(r, start="soon"), "not usable"),
        (plots.explained_variance, "PCAFeatureEngineer"),
        (plots.pareto_front, "CombinatorialSearch"),
        (lambda r: plots.comparison(r.assignment), "compare"),
        (lambda r: plots.index_sensitivity(r.assignment), "sensitivity"),
    ],
)
def test_errors_name_the_remedy(result, draw, message):
    with pytest.raises(rep.ConfigError, match=message):
        draw(result)


def test_meters_have_no_calendar_and_no_rules_unasked(make_groups):
    groups = make_groups(range(9))
    with pytest.raises(rep.ConfigError, match="not meters"):
        plots.calendar(groups)
    with pytest.raises(rep.ConfigError, match="explainer"):
        plots.tree(groups)


def test_missing_plotly_names_the_extra(result, monkeypatch, tmp_path):
    for module in ("plotly.graph_objects", "plotly.offline"):
        monkeypatch.setitem(sys.modules, module, None)
    for draw in (plots.weights, lambda r: rep.write_report(r, tmp_path / "report.html")):
        with pytest.raises(MissingExtraError, match='"plot" extra'):
            draw(result)


@pytest.mark.parametrize("plot", ["k_curves", "index_sensitivity"])
def test_the_plots_of_studies_name_what_they_take(plot, days):
    with pytest.raises(rep.ConfigError, match="Pass what"):
        getattr(rep.plots, plot)(days)


def test_weights_count_partial_periods_by_their_hours(make_series):
    result = rep.select(make_series("2023-01-08", "2023-01-24"), 2, period="week", method="ward")
    counts = [float(text.split("(")[1].split()[0]) for text in plots.weights(result).data[0].text]
    assert sum(counts) == pytest.approx(16 / 7, abs=0.1)


def test_reconstruction_says_that_it_bridges_skipped_days(make_series):
    df = make_series()
    result = rep.select(df[df.index.day != 5], 2, method="ward", missing="skip")
    assert "skipped days" in subtitle(plots.reconstruction(result))
