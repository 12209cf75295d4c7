import re

import numpy as np
import pandas as pd
import pytest

import energy_repset as rep
from energy_repset.plots.findings import column_errors, findings


def prose(result, folder):
    page = rep.write_report(result, folder / "report.html").read_text(encoding="utf-8")
    body = page[page.index("</head>") :]
    return re.sub(r"<script.*?</script>", "", body, flags=re.DOTALL)


def test_errors_agree_with_the_reconstruction(result):
    df, rebuilt = result.context.df_raw, result.reconstruct()
    errors = column_errors(result).loc[df.columns]
    np.testing.assert_allclose(errors["Total"], rebuilt.sum() / df.sum() - 1)
    np.testing.assert_allclose(errors["Peak"], (rebuilt.max() - df.max()) / (df.max() - df.min()))
    np.testing.assert_allclose(errors["Seasons"], (rebuilt - df).cumsum().abs().max() / df.sum())


def test_a_missed_peak_is_pointed_out(make_series, tmp_path):
    df = make_series()
    df.loc["2023-01-10 18:00", "load"] = 1000
    result = rep.select(df, k=3, method="ward", importance={"load": 0})
    peak = findings(column_errors(result))[1]
    assert (peak.column, peak.flagged) == ("load", 1)
    assert "<b>load</b>: its maximum is too low by 9" in prose(result, tmp_path)


def test_the_full_selection_passes(make_series, tmp_path):
    df = make_series(end="2023-01-04").assign(zero=0.0, frost=lambda df: -df["load"])
    assert "Every column passes" in prose(rep.select(df, k=3, method="ward"), tmp_path)


def test_one_constant_column_and_one_day(make_series, tmp_path):
    result = rep.select(make_series()[["load"]] * 0, k=1, method="ward")
    assert "Every column passes" in prose(result, tmp_path)


def test_each_meter_is_listed_in_its_group(make_groups, tmp_path):
    groups = make_groups([f"<m{i}>" for i in range(12)])
    text = prose(groups, tmp_path)
    lists = re.findall(r"</summary>\s*<p>(.*?)</p>", text, flags=re.DOTALL)
    listed = [[f"<{name}>" for name in re.findall(r"&lt;(m\d+)&gt;", part)] for part in lists]
    assert listed == [list(groups.labels.index[groups.labels == r]) for r in groups.selection]
    assert not re.search(r"<m\d", text)


def test_dropped_meters_are_listed_with_one_group(make_groups, tmp_path):
    profiles = make_groups(range(6)).context.to_frame()
    context = rep.ProblemContext.from_profiles(profiles, dropped=pd.Series({"cellar": "all zero"}))
    assert "cellar: all zero" in prose(rep.select(context, k=1), tmp_path)


def test_nothing_is_overwritten_unasked(make_groups, tmp_path):
    groups, path = make_groups(range(6)), tmp_path / "report.html"
    path.write_text("mine")
    with pytest.raises(FileExistsError):
        rep.write_report(groups, path)
    assert path.read_text() == "mine"
    assert "Who is in each group?" in rep.write_report(groups, path, True).read_text("utf-8")


def test_a_manager_can_read_the_report_of_meters(tmp_path):
    readings = rep.datasets.load_meters().loc["2017-01-01":"2017-01-14"]
    result = rep.select(rep.meter_profiles(readings), 2, method="ward")
    known = pd.DataFrame({"<i>": "<b>"}, readings.columns)
    page = rep.write_report(result, tmp_path / "a.html", attributes=known).read_text("utf-8")
    text = re.sub(r"<script.*?</script>", "", page[page.index("</head>") :], flags=re.DOTALL)
    groups = rep.describe_groups(result)
    assert "from 1 January 2017 to 14 January 2017" in text
    assert "Energy, kWh" in text
    assert f"{groups['energy'].max():,.0f}" in text
    assert all(name in text for name in groups.index)
    assert "&lt;i&gt;: &lt;b&gt;" in text
    assert not re.search(r"Search|Engineer|Explainer|Workflow", text)
    for trace, label in zip(rep.plots.group_curves(result).data, result.selection, strict=True):
        members = readings.loc[:, result.labels == label]
        np.testing.assert_allclose(trace.y, members.groupby(members.index.hour).mean().mean(axis=1))


def test_meters_that_only_export_have_no_load_factor(tmp_path):
    readings = rep.datasets.load_meters().loc["2017-01-01":"2017-01-08"].iloc[:, :4]
    result = rep.select(rep.meter_profiles(readings * [-1, -1, 1, 1]), 2, method="ward")
    assert rep.describe_groups(result)["load_factor"].hasnans
    assert "<td>nan" not in prose(result, tmp_path)
