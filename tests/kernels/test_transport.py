import numpy as np
import pytest
from scipy.optimize import linprog

from energy_repset.kernels.transport import transport


@pytest.mark.parametrize("seed", range(24))
def test_matches_the_linear_programme(seed):
    rng = np.random.default_rng(seed)
    n, k = rng.integers(1, 90), rng.integers(1, 8)
    cost = rng.integers(0, 3, (n, k)).astype(float) if seed % 3 == 0 else rng.normal(size=(n, k))
    supply = rng.choice([7.0, 23, 24, 24, 25], n)
    demand = rng.random(k) * (np.arange(k) != 2)
    demand *= supply.sum() / demand.sum()

    shares = transport(cost, supply, demand)

    sums = np.vstack([np.kron(np.eye(n), np.ones(k)), np.kron(np.ones(n), np.eye(k))])
    best = linprog(cost.ravel(), A_eq=sums, b_eq=np.r_[supply, demand])
    assert shares.min() >= 0
    assert shares.sum(axis=1) == pytest.approx(1)
    assert supply @ shares == pytest.approx(demand, abs=1e-8)
    assert supply @ (shares * cost).sum(axis=1) == pytest.approx(best.fun, abs=1e-7)


def test_whole_demands_split_no_item():
    cost = np.random.default_rng(0).random((365, 3))
    shares = transport(cost, np.full(365, 24.0), np.array([300.0, 1, 64]))
    assert np.count_nonzero(shares, axis=0).tolist() == [300, 1, 64]
