"""PyPSA's own files, in and out."""

import pandas as pd
import pytest

import energy_repset as rep
from energy_repset.cli import main

pypsa = pytest.importorskip("pypsa")


def test_the_plain_files_give_the_true_cost_or_stop_at_a_store(town, solve, choose, tmp_path):
    index = pd.date_range("2023-01-01", periods=20, freq="12h")
    frame = pd.DataFrame({"load": 1.0, "solar": [0.0] * 18 + [1.0] * 2}, index)
    with pytest.warns(rep.RepSetWarning, match="to_pypsa"):
        paths = rep.export.write(choose(frame, [0, 9]), tmp_path, "pypsa")
    weightings, series = (pd.read_csv(path, index_col=0, parse_dates=True) for path in paths)
    network = town(series, solar=10)
    network.snapshot_weightings = weightings
    network.export_to_netcdf(tmp_path / "copy.nc")
    with_store = network.copy()
    assert solve(network) == pytest.approx(9 * 24 * 100)
    assert network.statistics.opex().sum() == pytest.approx(9 * 24 * 100)
    with_store.add("Store", "tank", bus="town", e_nom=1e3, e_cyclic=True)
    with pytest.raises(KeyError, match="stores"):
        solve(with_store)


def test_the_command_line_takes_a_folder_of_csv_files(town, make_series, tmp_path, capsys):
    network, out = town(make_series(end="2023-01-09", freq="6h")), str(tmp_path / "days")
    network.add("Store", "gas", bus="town", e_nom_extendable=True, capital_cost=1)
    network.generators.loc["gas", "p_nom_extendable"] = True
    network.export_to_csv_folder(folder := str(tmp_path / "network"))
    select = ["select", folder, "-k", "2", "--method", "ward", "--out", out]
    assert main([*select, "--export", "pypsa"]) == 1
    assert "reduced.nc" in capsys.readouterr().err
    assert main(select) == 0
    assert "restore_pypsa(" in capsys.readouterr().out
    assert main(["validate", out, out]) == 1
    assert "Name a .nc file" in capsys.readouterr().err
    assert main(["validate", out, folder, "--within-period", "gaz"]) == 1
    assert "Did you mean 'gas'" in capsys.readouterr().err
    assert len(rep.export.restore_pypsa(f"{out}/reduced.nc").snapshots) == 2 * 4
    assert main(["validate", out, folder, "--gap", "50%", "--report", f"{out}/check.html"]) == 0
    page = (tmp_path / "days/check.html").read_text("utf-8")
    assert "gas (Store)" in page
    assert "gas (Generator)" in page


@pytest.mark.parametrize(
    ("options", "message"),
    [([], "--horizon"), (["--horizon", "year", "--within-period", "tnak"], "Did you mean 'tank'")],
)
def test_the_command_line_refuses_a_reduction_before_it_selects(
    town, make_series, tmp_path, capsys, monkeypatch, options, message
):
    network = town(make_series(end="2025-01-01", freq="12h"))
    network.add("Store", "tank", bus="town")
    monkeypatch.setattr(pypsa, "Network", lambda _: network)
    monkeypatch.setattr(rep, "select", lambda *_, **__: pytest.fail("It selected."))
    (path := tmp_path / "network.h5").touch()
    assert main(["select", str(path), "-k", "2", "--out", str(tmp_path / "days"), *options]) == 1
    assert message in capsys.readouterr().err


def test_hdf5_of_another_kind_is_named(tmp_path, capsys, monkeypatch):
    monkeypatch.setattr(pypsa, "Network", lambda _: {}["/network"])  # as pandas' HDFStore raises
    (path := tmp_path / "frame.h5").touch()
    assert main(["select", str(path), "-k", "2"]) == 1
    assert "is not a PyPSA network" in capsys.readouterr().err
