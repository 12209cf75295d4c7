import numpy as np
import pytest
from scipy.stats import wasserstein_distance

from energy_repset.kernels.durations import DurationCurves, block_means, cumulate


@pytest.mark.parametrize("seed", range(36))
def test_distances_match_expanded_series(seed):
    rng = np.random.default_rng(seed)
    series = rng.normal(5, 2, (40, 3)).round(seed % 3)
    others = [series, series[:6], rng.normal(5, 4, (9, 3)), series[:1]][seed % 4]
    hours = rng.multinomial(80, np.full(40, 1 / 40)) + 1 if seed % 5 < 3 else np.full(40, 3)
    weights = rng.multinomial(120, rng.dirichlet(np.full(len(others), 0.5)), size=2)
    levels, below = cumulate(others.T, weights / 120)
    curves, told = DurationCurves.of(series, hours / 2), (levels, below.swapaxes(0, 1)[..., :-1])

    truth = np.sort(series.repeat(hours, 0), 0)
    gaps = np.array([truth - np.sort(others.repeat(row, 0), 0) for row in weights])
    assert pytest.approx(np.abs(gaps).mean(axis=1)) == curves.wasserstein(*told).T
    assert pytest.approx(np.sqrt(np.square(gaps).mean(axis=1))) == curves.rmse(*told).T
    area = wasserstein_distance(series[:, 2], others[:, 2], hours, weights[1])
    assert curves[2:].wasserstein(*(each[2:] for each in told))[0, 1] == pytest.approx(area)


def test_block_means_average_the_sorted_values():
    values, hours = np.array([[4.0, 1], [0, 3], [2, 5], [10, 7]]), np.array([1.0, 2, 1, 1])
    widths = np.array([[1, 2, 1.5, 0.5], [4, 2, 2, 2]]).T
    assert (
        pytest.approx(np.array([[0, 1, 6, 10], [2, 3, 5, 7]]))
        == block_means(values, hours, widths).T
    )


@pytest.mark.parametrize("seed", range(5))
def test_after_refining_no_exchange_of_neighbours_gains(seed):
    rng = np.random.default_rng(seed)
    series, blocks = rng.exponential(size=(500, 2)), rng.random((2, 9)) + 0.1
    hours = rng.integers(1, 2 + seed % 2, 500).astype(float)
    curves = DurationCurves.of(series, hours)

    def errors(order):
        widths = np.take_along_axis(blocks, order, 1)
        shares = widths.cumsum(axis=1) / widths.sum(axis=1, keepdims=True)
        return curves.rmse(block_means(series, hours, widths.T).T, shares[:, None, :-1])

    order = curves.refine_order(blocks, 50)
    exchanges = [order[:, np.r_[:i, i + 1, i, i + 2 : 9]] for i in range(8)]
    assert (errors(order) < errors(np.indices(order.shape)[1])).all()
    assert (errors(order) <= np.min([errors(each) for each in exchanges], axis=0) + 1e-12).all()
