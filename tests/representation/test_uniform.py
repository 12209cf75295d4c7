import numpy as np
import pytest

import energy_repset as rep


@pytest.mark.parametrize(
    "search",
    [rep.KMedoidsSearch(4), rep.SnippetSearch(4, 3), rep.CTPCSearch(4, representative="mean")],
)
def test_weights_are_equal_and_few_days_are_split(make_series, search):
    series = make_series("2023-03-01 07:00", "2023-04-05", tz="Europe/Berlin")
    model = rep.UniformRepresentationModel()
    result = rep.Workflow(rep.DirectProfileFeatureEngineer(), search, model).run(series)
    np.testing.assert_allclose(result.weights, 0.25)
    assert (result.assignment.max(axis=1) < 1 - 1e-9).sum() <= 3
