"""A reduced network that is saved, copied, sliced or clustered is right, or says what to do."""

import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import energy_repset as rep
from energy_repset import export

pypsa = pytest.importorskip("pypsa")


@pytest.fixture(scope="module")
def case(town, solve, choose, repeated_days):
    """A full network, its result, and the reduced one, solved."""
    frame = repeated_days([1, 1, 1, 1, 0, 0], "3h")
    network, result = town(frame, solar=60), choose(frame, [0, 4])
    network.add("Bus", "farm", carrier="AC")
    network.add("Line", "line", bus0="town", bus1="farm", x=0.1, r=0.01, s_nom=99)
    final = pd.Series([0.0] * 47 + [0.5], frame.index)
    store = {"e_nom_extendable": True, "capital_cost": 1, "e_cyclic": True, "e_min_pu": final}
    network.add("Store", "store", bus="farm", **store)
    reduced = export.to_pypsa(network, result)
    solve(reduced)
    reduced.model.solver_model = None
    return network, result, reduced


@pytest.mark.parametrize("form", ["netcdf", "csv_folder"])
def test_a_file_is_enough_to_solve_and_to_map_back(case, solve, tmp_path, form):
    network, _, reduced = case
    path, before = tmp_path / ("n.nc" if form == "netcdf" else "n"), reduced.copy()
    getattr(reduced, f"export_to_{form}")(path)
    assert reduced.equals(before)

    expected, found = (export.from_pypsa(n, network) for n in (reduced, pypsa.Network(path)))
    np.testing.assert_allclose(found.stores_t.e, expected.stores_t.e)
    pd.testing.assert_frame_equal(found.generators_t.p, expected.generators_t.p, check_like=True)
    assert found.stores.e_nom_opt["store"] == pytest.approx(expected.stores.e_nom_opt["store"])

    restored = export.restore_pypsa(path)
    assert list(restored.generators.index) == list(network.generators.index)
    assert restored.meta == network.meta
    assert solve(restored) == pytest.approx(reduced.objective)


def test_a_solution_is_not_laid_on_other_components(case):
    network, _, reduced = case
    other = network.copy()
    other.remove("Store", "store")
    with pytest.warns(rep.RepSetWarning, match="full network has no Store store"):
        export.from_pypsa(reduced, other)
    other.add("Generator", "new", bus="town", p_nom_extendable=True)
    with pytest.raises(rep.DataError, match="reduced network has no Generator new"):
        export.from_pypsa(reduced, other)


def test_a_file_does_not_solve_without_this_package(case, tmp_path):
    case[2].export_to_netcdf(tmp_path / "n.nc")
    program = (
        "import pypsa; n = pypsa.Network('n.nc')\n"
        "for n in n, n.slice_network(['farm']): print(n.optimize(log_to_console=False)[1])"
    )
    run = subprocess.run(
        [sys.executable, "-c", program], cwd=tmp_path, capture_output=True, text=True
    )
    assert run.stdout.split().count("infeasible") == 2
    assert "call energy_repset.export.restore_pypsa(network) before you solve it" in run.stderr


def test_a_file_of_the_first_release_is_restored_with_its_result(case, solve, choose):
    network, result, reduced = case
    steady = network.copy()
    steady.stores_t.e_min_pu = steady.stores_t.e_min_pu.iloc[:, :0]
    old = steady.copy(snapshots=reduced.snapshots)
    old.snapshot_weightings = reduced.snapshot_weightings.copy()
    old.meta = {"energy_repset": {"within_period": [], "factor": 1.0}}
    with pytest.raises(rep.ConfigError, match="give the result"):
        export.restore_pypsa(old)
    with pytest.raises(rep.ConfigError, match="not reduced to this result"):
        export.restore_pypsa(old, choose(result.context.df_raw, [1, 4]))
    export.restore_pypsa(old, result)
    assert solve(old) == pytest.approx(solve(export.to_pypsa(steady, result)))


def test_a_damaged_file_is_refused(case, tmp_path):
    case[2].export_to_netcdf(tmp_path / "n.nc")
    loaded = pypsa.Network(tmp_path / "n.nc")
    loaded.meta = {key: text[:400] for key, text in loaded.meta.items()}
    with pytest.raises(rep.DataError, match="damaged"):
        export.restore_pypsa(loaded)


def test_copies_are_right(case, solve):
    network, _, reduced = case
    level = export.from_pypsa(reduced, network).stores_t.e
    for twin in reduced.copy(snapshots=reduced.snapshots), pickle.loads(pickle.dumps(reduced)):
        np.testing.assert_allclose(export.from_pypsa(twin, network).stores_t.e, level)
        twin.meta = {"run": "mine"}
        assert solve(twin) == pytest.approx(reduced.objective)


def test_slices_and_clusters_name_the_remedy(case, solve, tmp_path):
    reduced, busmap = case[2], pd.Series({"town": "town", "farm": "farm"})
    for derived in (
        reduced.slice_network(["farm"]),
        reduced.cluster.spatial.cluster_by_busmap(busmap),
    ):
        with pytest.raises(rep.ConfigError, match="cluster the full network"):
            solve(derived)
    derived.export_to_netcdf(tmp_path / "n.nc")
    assert pypsa.Network(tmp_path / "n.nc").optimize(log_to_console=False)[1] == "infeasible"
    with pytest.raises(rep.ConfigError, match="all its snapshots"):
        solve(reduced.copy(snapshots=reduced.snapshots[:8]))


def test_near_optimal_plans_in_several_directions_keep_the_constraints(case):
    reduced, dimensions = case[2], {"size": {"Store": {"e_nom": {"store": 1}}}}
    options = {"slack": 0.1, "log_to_console": False}
    directions, points = reduced.optimize.optimize_mga_in_multiple_directions(
        [{"size": -1}], dimensions, max_parallel=1, **options
    )
    alone = reduced.copy().optimize.optimize_mga_in_direction({"size": -1}, dimensions, **options)[
        2
    ]
    assert directions["size"].tolist() == [-1]
    assert points.loc[0, "size"] == pytest.approx(alone["size"])
    assert 0.5 < alone["size"] / reduced.stores.e_nom_opt["store"] < 1
