import cvxpy as cp
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from energy_repset.kernels.projection import Hull, grow_hull

KINDS = ["convex", "conic", "convex_with_null"]


@pytest.mark.parametrize("kind", KINDS)
@given(st.integers(0, 999), st.integers(1, 9), st.integers(1, 9), st.sampled_from([1e-6, 1, 1e9]))
def test_weights_meet_the_optimality_conditions(kind, seed, k, width, unit):
    """Small whole numbers bring equal, zero and dependent vertices."""
    points = np.random.default_rng(seed).integers(-1, 4, (k + 20, width)).astype(float)
    vertices = points[:k]
    weights, errors = Hull(vertices * unit, kind).project(points * unit)
    residuals = weights @ vertices - points
    np.testing.assert_allclose(errors / unit**2, np.square(residuals).sum(axis=1), atol=1e-8)
    slopes, sums = residuals @ vertices.T, weights.sum(axis=1)
    steepest = slopes.min(axis=1) if kind == "convex" else slopes.min(axis=1, initial=0)
    assert weights.min() >= 0
    assert {
        "convex": np.allclose(sums, 1),
        "convex_with_null": sums.max() < 1 + 1e-12,
        "conic": steepest.min() > -1e-8,
    }[kind]
    np.testing.assert_allclose((slopes * weights).sum(axis=1), steepest, atol=1e-8)


@pytest.mark.parametrize("kind", KINDS)
def test_errors_equal_a_general_solvers(kind):
    points = np.random.default_rng(0).normal(1, 1, (30, 8))
    weights = cp.Variable((30, 5), nonneg=True)
    sums = cp.sum(weights, axis=1)
    rules = {"convex": [sums == 1], "convex_with_null": [sums <= 1], "conic": []}[kind]
    least = cp.Problem(cp.Minimize(cp.sum_squares(weights @ points[:5] - points)), rules).solve()
    assert Hull(points[:5], kind).project(points)[1].sum() == pytest.approx(least, rel=1e-5)


def test_a_wrong_answer_from_nnls_is_mended(monkeypatch):
    points = np.random.default_rng(0).normal(size=(12, 6))
    expected, _ = Hull(points[:4], "convex").project(points)
    monkeypatch.setattr("scipy.optimize.nnls", lambda a, b, maxiter: (np.ones(a.shape[1]), 0))
    np.testing.assert_allclose(Hull(points[:4], "convex").project(points)[0], expected, atol=1e-9)


@pytest.mark.parametrize("lazy", [True, False])
def test_an_exhausted_hull_goes_on_by_distance(lazy):
    line = np.array([[0.0], [1], [4], [8], [10]])
    vertices, _ = grow_hull(line, np.array([0]), np.arange(5), 5, "convex", lazy)
    assert vertices.tolist() == [0, 4, 2, 3, 1]
