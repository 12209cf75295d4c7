import numpy as np
import pytest

from energy_repset.kernels.stretching import stretch


@pytest.mark.parametrize("factor", [0, 0.3, 1, 1.4, 5, 1e3])
def test_recovers_the_factor_behind_a_total(factor):
    rng = np.random.default_rng(0)
    values, hours = np.append(rng.uniform(-2, 3, 30), -2), rng.random(31)
    expected = np.minimum(-2 + factor * (values + 2), 3)
    assert stretch(values, hours, hours @ expected, -2, 3) == pytest.approx(expected)


def test_stops_at_the_bounds():
    values, hours = np.array([0, 0.2, 0.5]), np.ones(3)
    assert stretch(values, hours, 2.9, 0, 1).tolist() == [0, 1, 1]
    assert stretch(values, hours, -1, 0, 1).tolist() == [0, 0, 0]
