import numpy as np
from scipy.spatial.distance import cdist

import energy_repset as rep


def test_it_replaces_the_searchs_own_assignment(days):
    result = rep.Workflow(
        rep.DirectProfileFeatureEngineer(), rep.CTPCSearch(6), rep.NearestRepresentationModel()
    ).run(days)
    points = result.features.values
    nearest = cdist(points, points[result.choice.items]).argmin(axis=1)
    np.testing.assert_array_equal(result.choice.labels, nearest)
    np.testing.assert_allclose(result.occurrences, np.bincount(nearest))
