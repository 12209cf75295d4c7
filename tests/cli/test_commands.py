import subprocess
import sys
import warnings
from importlib.metadata import version
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import energy_repset as rep
from energy_repset.cli import main


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    """Run a command line in a folder that has four weeks in grid.csv."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("ENERGY_REPSET_TRACEBACK", raising=False)
    rep.datasets.load_example().iloc[: 28 * 24].to_csv("grid.csv")

    def run(line, status=0):
        with warnings.catch_warnings(action="default", category=rep.RepSetWarning):
            code = main(line.split())
        out, err = capsys.readouterr()
        assert code == status, err
        return out, err

    return run


def files(folder="."):
    return sorted(path.name for path in Path(folder).iterdir())


def test_help_loads_no_heavy_library():
    code = (
        "import sys; from energy_repset.cli import main; main(['select', '--help']);"
        "assert not {'numpy', 'pandas'} & set(sys.modules)"
    )
    shown = subprocess.run([sys.executable, "-c", code], check=True, capture_output=True, text=True)
    assert "--tz" in shown.stdout


def test_version_and_components(run):
    assert run("--version")[0] == f"energy-repset {version('energy-repset')}\n"
    assert "WardSearch" in run("components")[0]
    assert "WardSearch" not in run("components explainers")[0]
    assert "Commands:" in run("")[0]


def test_demo_overwrites_nothing(run):
    Path("energy-repset-demo.html").write_text("mine")
    out, _ = run("demo -k 3")
    assert "3 representative days" in out
    assert "duration curve" in out
    assert Path("energy-repset-demo.html").read_text() == "mine"
    assert "<html" in Path("energy-repset-demo-2.html").read_text(encoding="utf-8")


def test_without_plotly(run, monkeypatch):
    for name in ("plotly", "plotly.offline"):
        monkeypatch.setitem(sys.modules, name, None)
    assert '"plot" extra' in run("demo -k 3")[0]
    assert '"plot" extra' in run("select absent.csv -k 3 --out days --report", 1)[1]
    assert files() == ["grid.csv"]


def test_select_is_the_api_call(run):
    out, err = run(
        "select grid.csv -k 5 --method hull --set hull_type=conic --period 12h --segments 4 "
        "--keep max:load --keep 2016-01-09 --importance wind=2 --columns load --columns w* --out a"
    )
    expected = rep.select(
        rep.read_timeseries("grid.csv")[["load", "wind"]],
        5,
        "12h",
        "hull",
        hull_type="conic",
        segments=4,
        keep=[rep.KeepExtreme("load"), "2016-01-09"],
        importance={"wind": 2},
    )
    assert rep.load("a/result.repset") == expected
    assert (str(expected) in out, err) == (True, "")
    assert pd.read_csv("a/weights.csv")["weight"].tolist() == pytest.approx(list(expected.weights))


def test_roles_and_exports(run):
    line = "select grid.csv -k 4 --demand load --supply wind --out a --export tulipa --horizon year"
    assert "--unlinked" in run(line, 1)[1]
    run(f"{line} --unlinked")
    assert isinstance(rep.load("a/result.repset").workflow.search_algorithm, rep.PlanningSearch)
    assert pd.read_csv("a/weights.csv")["occurrences"].sum() == pytest.approx(365)
    assert files("a/tulipa")


def test_workflow_file(run):
    workflow = rep.Workflow(rep.StandardStatsFeatureEngineer(), rep.WardSearch(k=3))
    rep.save_workflow(workflow, "flow.yaml")
    assert (
        str(workflow.run(rep.read_timeseries("grid.csv")))
        in run("select grid.csv --workflow flow.yaml")[0]
    )


def test_nothing_is_overwritten_unasked(run):
    run("select grid.csv -k 3 --method ward --out . --export tulipa")
    before = Path("weights.csv").read_text()
    assert "--overwrite" in run("select absent.csv -k 4 --method ward --out .", 1)[1]
    assert Path("weights.csv").read_text() == before
    run("select grid.csv -k 4 --method ward --out . --overwrite")
    assert len(pd.read_csv("weights.csv")) == 4


def test_an_overwrite_removes_the_last_run_and_nothing_else(run):
    line = "select grid.csv -k 3 --method ward --out a --export genx"
    Path("a/genx").mkdir(parents=True)
    run(f"{line} --export tulipa --export oemof")
    Path("a/result.repset").chmod(0o600)
    mode = Path("a/result.repset").stat().st_mode
    for mine in ("a/oemof/profiles.csv", "a/genx/Fuels_data.csv", "a/report.html"):
        Path(mine).write_text("mine")
    _, err = run(f"{line} --unlinked --overwrite")
    assert "still has report.html, oemof" in err
    assert files("a/oemof") == ["profiles.csv"]
    assert "tulipa" not in files("a")
    assert {"Period_map.csv", "Fuels_data.csv"} & {*files("a/genx")} == {"Fuels_data.csv"}
    assert Path("a/result.repset").stat().st_mode == mode


def test_an_input_is_never_replaced_or_removed(run):
    run("select grid.csv -k 3 --method ward --out a --export calliope")
    rep.save_workflow(rep.Workflow(rep.PCAFeatureEngineer(), rep.WardSearch(3)), "flow.yaml")
    Path("b").mkdir()
    Path("b/weights.csv").symlink_to("../grid.csv")
    inputs = [Path("grid.csv"), Path("flow.yaml"), Path("a/calliope/timeseries.csv")]
    before = [path.read_bytes() for path in inputs]
    again = "select a/calliope/timeseries.csv -k 2 --method ward --out a"
    for line in (
        "compare grid.csv -k 3 --out a/../grid.csv",
        "compare grid.csv --workflow flow.yaml --out flow.yaml",
        "select grid.csv -k 3 --out b",
        "cluster grid.csv -k 2 --out b",
        f"{again} --export calliope",
    ):
        assert "is an input" in run(f"{line} --overwrite", 1)[1]
    run(f"{again} --overwrite")
    assert [path.read_bytes() for path in inputs] == before


def test_a_refused_export_writes_nothing(run):
    run("select grid.csv -k 3 --method ward --out a --export genx --horizon -5", 1)
    assert files("a") == []


def test_notes_and_warnings_are_said_once(run):
    table = pd.read_csv("grid.csv").assign(nuclear="-").drop(30)
    Path("odd.csv").write_text("Title\n" + table.to_csv(index=False))
    assert '--missing "skip"' in run("select odd.csv -k 3 --method ward", 1)[1]
    _, err = run("select odd.csv -k 3 --method ward --missing skip --out a")
    assert err.splitlines() == [
        "Note: Left out text above the data: line 1.",
        "Warning: Left out columns without values: 'nuclear'.",
    ]
    assert pd.read_csv("a/dropped.csv")["day"].tolist() == ["2016-01-02"]


def test_remedies_are_spelled_as_options(run):
    table = pd.read_csv("grid.csv", index_col=0, parse_dates=True).iloc[: 5 * 24]
    table.to_csv("short.csv", date_format="%d/%m/%Y %H:%M")
    assert "Pass --day-first or --month-first." in run("select short.csv -k 2", 1)[1]
    assert "2016-01-0" in run("select short.csv -k 2 --method ward --day-first")[0]
    assert "--demand and --supply" in run("select grid.csv -k 2 --columns load")[0]


@pytest.mark.parametrize(
    ("line", "status", "message"),
    [
        ("select grid.csv", 1, "-k 12"),
        ("select grid.csv -k 0", 2, "-k"),
        ("select grid.csv -k 3 --metod ward", 2, "--method"),
        ("select grid.csv -k 3 --method wrd", 1, "Did you mean 'ward'"),
        ("select grid.csv -k 99 --method ward", 1, "28 days"),
        ("select grid.csv -k 3 --period fortnight", 1, "'week'"),
        ("select grid.csv -k 3 --stamps ending", 1, "Did you mean 'end'"),
        ("select grid.csv -k 3 --importance load", 1, "NAME=VALUE"),
        ("select grid.csv -k 3 --set k=4", 1, "cannot change k"),
        ("select grid.csv -k 3 --report", 1, "--out"),
        ("select grid.csv -k 3 --out grid.csv/days", 1, "not a folder"),
        ("select grid.csv -k 3 --out a --export pypsy", 1, "Did you mean 'pypsa'"),
        ("select grid.csv -k 3 --out a --horizon long", 1, "year, data or hours"),
        ("select grid.csv -k 3 --workflow flow.yaml", 1, "whole workflow"),
        ("select grid.csv --workflow flow.yaml", 1, "flow.yaml: No such file"),
        ("select absent.csv -k 3", 1, "absent.csv: No such file"),
        ("compare grid.csv -k 3 --out grid.csv", 1, "is an input"),
        ("components searches", 1, "search_algorithms"),
    ],
)
def test_errors_are_one_line(run, line, status, message):
    out, err = run(line, status)
    assert (out, err.count("\n"), err[:7]) == ("", 1, "Error: ")
    assert message in err
    assert files() == ["grid.csv"]


@pytest.mark.parametrize(("error", "status"), [(KeyboardInterrupt, 130), (ZeroDivisionError, 1)])
def test_interruptions_and_crashes_have_no_traceback(run, monkeypatch, error, status):
    def search(*_):
        raise error

    monkeypatch.setattr(rep.WardSearch, "search", search)
    assert "Traceback" not in run("select grid.csv -k 3 --method ward --out a", status)[1]
    assert files() == ["grid.csv"]


def test_cluster(run):
    readings = rep.datasets.load_meters().iloc[: 14 * 24].assign(idle=0.0)
    readings.melt(var_name="meter", ignore_index=False).to_csv("long.csv")
    out, _ = run("cluster long.csv -k 3 --method ward --statistic mean --raw --out a")
    meters = rep.meter_profiles(readings, statistic="mean", normalize=None)
    assert rep.load("a/result.repset").labels.equals(rep.select(meters, 3, method="ward").labels)
    assert Path("a/rules.txt").read_text(encoding="utf-8") in out
    assert "idle" in out
    assert "With --out, dropped.csv gives the reasons" in out
    assert "idle" in pd.read_csv("a/dropped.csv")["meter"].tolist()

    out, _ = run("cluster long.csv --max-k 4 --method ward --explainer none")
    choice = rep.choose_k(rep.meter_profiles(readings), rep.WardSearch, range(1, 5))
    assert out.startswith(f"k = {choice.k} by stability")
    assert "THEN" not in out


def test_compare(run):
    out, err = run("compare grid.csv -k 3 -k 99 --method ward --score rmse --out scores.csv")
    table = pd.read_csv("scores.csv", index_col="workflow")
    result = rep.select(rep.read_timeseries("grid.csv"), 3, method="ward")
    assert table.loc["ward 3", "rmse"] == pytest.approx(
        rep.ObjectiveSet(["rmse"]).evaluate(result)["rmse"]
    )
    assert "ward 3" in out
    assert "ward 99 failed: " in out
    assert err.startswith("Warning: ")


def test_few_meters_bound_the_numbers_of_groups_that_are_tried(run):
    readings = rep.datasets.load_meters().iloc[: 8 * 24]
    readings.iloc[:, :3].to_csv("three.csv")
    assert run("cluster three.csv --max-k 30 --explainer none")[0].startswith("k = 1")
    readings.iloc[:, :2].to_csv("two.csv")
    assert run("cluster two.csv")[0].startswith("k = 1")


def test_cluster_has_the_defaults_of_select_and_assign_follows_it(run):
    readings = rep.datasets.load_meters().iloc[: 14 * 24]
    readings.cumsum().to_csv("registers.csv")
    assert "--cumulative" in run("cluster registers.csv -k 2", 1)[1]
    Path("known.csv").write_text(f"meter;roof\n{readings.columns[0]};solar\n")
    out, _ = run("cluster registers.csv -k 2 --cumulative --attributes known.csv --out a")
    result = rep.select(rep.meter_profiles(readings.cumsum(), cumulative=True), 2)
    assert rep.load("a/result.repset").workflow == result.workflow
    assert pd.read_csv("a/groups.csv")["roof: solar"].sum() == 1
    assert all(name in out for name in result.explanation.titles)

    run("assign a registers.csv --out now.csv")
    groups = pd.read_csv("now.csv", index_col="meter")["group"]
    assert groups.to_dict() == result.labels.map(result.explanation.descriptions).to_dict()
    one, other = result.selection
    readings.assign(**{one: readings[other]}).cumsum().to_csv("later.csv")
    out, _ = run("assign a/result.repset later.csv --before registers.csv --out moved.csv")
    assert out.startswith("1 of 17 meters moved")
    assert pd.read_csv("moved.csv")["meter"].tolist() == [one]


def test_a_lone_outlier_takes_no_group_from_the_others(run):
    index = pd.date_range("2024-01-01", periods=7 * 24, freq="h", name="time")
    hours, rng = index.hour.to_numpy()[:, None], np.random.default_rng(0)
    peaks = np.repeat([3, 12, 19], 10)
    readings = pd.DataFrame(1 + (hours == peaks) + rng.normal(0, 0.02, (len(index), 30)), index)
    readings.add_prefix("m").assign(odd=1 + 99 * (index.hour == 7)).to_csv("meters.csv")
    out, _ = run("cluster meters.csv --out a")
    assert "Lone outliers, not counted as groups: odd" in out
    result = rep.load("a/result.repset")
    assert result.labels.drop("odd").value_counts().tolist() == [10, 10, 10]
    assert result.explanation is not None
