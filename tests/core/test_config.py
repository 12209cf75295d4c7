import dataclasses

import numpy as np
import pytest

import energy_repset as rep


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"k": 3, "hull_type": "conical"}, "Did you mean 'conic'"),
        ({"k": 3, "hul_type": "conic"}, "Did you mean 'hull_type'"),
        ({"k": 0}, "k=0 is invalid"),
        ({"k": 2.5}, "k=2.5 is invalid"),
        ({}, "k is required"),
    ],
)
def test_bad_options_name_the_component_and_the_remedy(options, words):
    with pytest.raises(rep.ConfigError, match=f"HullClusteringSearch: .*{words}"):
        rep.HullClusteringSearch(**options)


def test_components_are_frozen_values():
    search = rep.KMedoidsSearch(np.int64(2))
    assert search == rep.KMedoidsSearch(k=2)
    with pytest.raises(dataclasses.FrozenInstanceError):
        search.k = 3


def test_a_numpy_one_is_one_component_not_all_the_variance(days):
    assert rep.PCAFeatureEngineer(np.int64(1)).extract(days).names == ("PC1",)
