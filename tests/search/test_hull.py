import numpy as np
import pytest
from scipy.optimize import nnls

import energy_repset as rep


def test_the_corners_of_a_triangle_leave_no_error():
    points = np.array([[1.0, 1], [0, 0], [2, 1], [9, 0], [1, 2], [0, 5]])
    context, features = rep.ProblemContext.from_profiles(points), rep.Features(points)
    assert rep.HullClusteringSearch(1).search(context, features).items.tolist() == [3]
    choice = rep.HullClusteringSearch(3).search(context, features)
    assert choice.items.tolist() == [1, 3, 5]
    assert choice.scores["projection_error"] == pytest.approx(0, abs=1e-20)
    assert choice.shares is None


@pytest.mark.parametrize("hull_type", ["convex", "conic", "convex_with_null"])
def test_lazy_picks_what_exact_picks_with_fewer_projections(days, hull_type):
    features = rep.DirectProfileFeatureEngineer().extract(days)
    lazy, exact = (
        rep.HullClusteringSearch(12, hull_type, method=method).search(days, features)
        for method in ("lazy", "exact")
    )
    assert lazy.items.tolist() == exact.items.tolist()
    assert lazy.diagnostics["projections"] < exact.diagnostics["projections"] / 2


def test_each_vertex_is_the_farthest_from_the_cone_so_far():
    points = np.random.default_rng(0).uniform(size=(60, 8))
    expected = [np.linalg.norm(points - points.mean(axis=0), axis=1).argmax()]
    for _ in range(5):
        expected.append(np.argmax([nnls(points[expected].T, point)[1] for point in points]))
    context = rep.ProblemContext.from_profiles(points)
    choice = rep.HullClusteringSearch(6, "conic").search(context, rep.Features(points))
    assert choice.items.tolist() == sorted(expected)
    error = sum(nnls(points[expected].T, point)[1] ** 2 for point in points)
    assert choice.scores["projection_error"] == pytest.approx(error)


def test_an_unknown_hull_type_names_the_nearest():
    with pytest.raises(rep.ConfigError, match="Did you mean 'conic'"):
        rep.HullClusteringSearch(4, hull_type="conical")
