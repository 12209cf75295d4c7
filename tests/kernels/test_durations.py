import numpy as np
import pytest
from scipy.stats import wasserstein_distance

from energy_repset.kernels.durations import DurationCurve, DurationCurves, block_means, cumulate


@pytest.mark.parametrize("seed", range(30))
def test_distances_match_expanded_series(seed):
    rng = np.random.default_rng(seed)
    series = rng.normal(5, 2, 40).round(seed % 3)
    sample = [series, rng.choice(series, 6), rng.normal(5, 4, 9), series[:1]][seed % 4]
    hours = rng.multinomial(120, np.full(len(sample), 1 / len(sample)), size=3)
    curve = DurationCurve.of(series, np.full(40, 3.0))
    levels, below = cumulate(sample, hours.T / 120)

    gaps = [np.sort(series.repeat(3)) - np.sort(sample.repeat(row)) for row in hours]
    areas = [wasserstein_distance(series, sample, v_weights=row) for row in hours]
    assert curve.wasserstein(levels, below.T) == pytest.approx(areas)
    assert curve.rmse(levels, below.T) == pytest.approx(np.sqrt(np.mean(np.square(gaps), axis=1)))


@pytest.mark.parametrize("seed", range(12))
def test_so_do_those_of_many_columns_at_once(seed):
    rng = np.random.default_rng(seed)
    series = rng.normal(5, 2, (40, 3)).round(seed % 3)
    others = [series[:6], rng.normal(5, 4, (9, 3))][seed % 2]
    hours = rng.multinomial(80, np.full(40, 1 / 40)) + 1 if seed % 4 else np.full(40, 3)
    weights = rng.multinomial(120, rng.dirichlet(np.full(len(others), 0.5)))
    gaps = np.sort(series.repeat(hours, 0), 0) - np.sort(others.repeat(weights, 0), 0)
    area, rms = DurationCurves.of(series, hours / 2).distances(others, weights / 7)
    assert area == pytest.approx(np.abs(gaps).mean(axis=0))
    assert rms == pytest.approx(np.sqrt(np.square(gaps).mean(axis=0)))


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
    series, hours = rng.exponential(size=500), rng.random(9) + 0.1
    curve = DurationCurve.of(series, np.ones(500))

    def error(order):
        shares = np.cumsum(hours[order])[None] / hours.sum()
        return curve.rmse(
            block_means(series[:, None], np.ones(500), hours[order, None])[:, 0], shares
        )[0]

    order = curve.refine_order(hours, 50)
    exchanges = [np.r_[order[:i], order[i + 1], order[i], order[i + 2 :]] for i in range(8)]
    assert error(order) < error(np.arange(9))
    assert error(order) <= min(map(error, exchanges)) + 1e-12
