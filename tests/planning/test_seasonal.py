import numpy as np
import pytest

from energy_repset.kernels.distances import squared_distances
from energy_repset.kernels.transport import transport
from energy_repset.planning.seasonal import fit_seasonal_assignment


@pytest.mark.parametrize(("n", "k"), [(1, 1), (2, 1), (5, 5), (6, 5), (60, 4), (61, 9), (4001, 49)])
def test_rows_and_weights_are_exact(n, k):
    rng = np.random.default_rng(n)
    mass, members = rng.uniform(1, 24, n), np.sort(rng.choice(n, k, replace=False))
    hours = mass[members] + (mass.sum() - mass[members].sum()) * rng.dirichlet(np.ones(k))
    shares = fit_seasonal_assignment(rng.normal(size=(n, 3)), mass, members, hours / hours.sum())
    assert shares.min() >= 0
    assert shares.sum(axis=1) == pytest.approx(1)
    assert mass @ shares == pytest.approx(hours)
    assert shares[members] == pytest.approx(np.eye(k))


def test_the_running_sum_drifts_less_than_under_the_nearest_assignment():
    rng, mass = np.random.default_rng(0), np.ones(365)
    points = (np.cos(np.arange(365) * 2 * np.pi / 365) + rng.normal(size=365))[:, None]
    members, weights = np.argsort(points[:, 0])[[45, 182, 319]], np.full(3, 1 / 3)

    def drift(shares):
        error = shares @ points[members] - points
        return np.ptp(np.cumsum(error - error.mean()))

    nearest = transport(squared_distances(points, points[members]), mass, weights)
    assert drift(fit_seasonal_assignment(points, mass, members, weights)) < 0.5 * drift(nearest)
