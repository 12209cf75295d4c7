import numpy as np
import pytest

import energy_repset as rep

BLENDS = ["convex", "conic", "bounded_conic"]


def raw_weights(choice):
    return choice.shares.toarray() * (1 if choice.scale is None else choice.scale[:, None])


@pytest.mark.parametrize("unit", [1, 1e6])
@pytest.mark.parametrize("blend", BLENDS)
def test_blends_of_a_real_year_are_optimal_in_raw_units(example, blend, unit):
    result = rep.Workflow(
        rep.DirectProfileFeatureEngineer(scale=None),
        rep.HullClusteringSearch(12),
        rep.BlendedRepresentationModel(blend),
    ).run(example * unit)
    points, weights = result.features.values, raw_weights(result.choice)
    vertices = points[result.choice.items]
    residuals = weights @ vertices - points
    slopes = residuals @ vertices.T / np.square(points).sum(axis=1).mean()
    steepest = slopes.min(axis=1) if blend == "convex" else slopes.min(axis=1, initial=0)
    np.testing.assert_allclose((slopes * weights).sum(axis=1), steepest, atol=1e-10)
    assert steepest.min() > -1e-10 if blend == "conic" else result.scale.max() < 1 + 1e-12
    np.testing.assert_allclose(result.assignment.sum(axis=1), 1)
    assert result.diagnostics["blend_error"] == pytest.approx(np.square(residuals).sum())
    errors = result.reconstruct() - example * unit
    assert np.square(errors).sum().sum() == pytest.approx(np.square(residuals).sum())


@pytest.mark.parametrize(
    ("blend", "scale"),
    [("convex", None), ("conic", [1, 1, 4, 0.5, 0]), ("bounded_conic", [1, 1, 1, 0.5, 0])],
)
def test_scale_carries_the_length_of_a_blend(blend, scale):
    points = np.array([[1.0, 0], [0, 1], [2, 2], [0.25, 0.25], [-2, -1]])
    context, start = rep.ProblemContext.from_profiles(points), rep.Choice([0, 1])
    choice = rep.BlendedRepresentationModel(blend).represent(context, rep.Features(points), start)
    shares = [[1, 0], [0, 1], [0.5, 0.5], [0.5, 0.5], [0, 1]]
    np.testing.assert_allclose(choice.shares.toarray(), shares, atol=1e-12)
    assert choice.scale is None if scale is None else np.allclose(choice.scale, scale)


@pytest.mark.parametrize("blend", BLENDS)
def test_a_representative_inside_the_hull_still_stands_for_itself(blend):
    points = np.array([[0.0], [5], [10], [7]])
    context, start = rep.ProblemContext.from_profiles(points), rep.Choice([0, 1, 2])
    choice = rep.BlendedRepresentationModel(blend).represent(context, rep.Features(points), start)
    np.testing.assert_array_equal(raw_weights(choice)[:3], np.eye(3))


@pytest.mark.parametrize(
    "search", [rep.SnippetSearch(2, 3, n_init=1), rep.CTPCSearch(4, representative="mean")]
)
def test_windows_and_means_blend_closer_than_their_nearest(make_series, search):
    series, features = make_series(), rep.DirectProfileFeatureEngineer(scale=None)
    blended, nearest = (
        np.square(rep.Workflow(features, search, model).run(series).reconstruct() - series).sum()
        for model in (rep.BlendedRepresentationModel(), rep.NearestRepresentationModel())
    )
    assert blended.sum() < nearest.sum()
