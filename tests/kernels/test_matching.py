from itertools import combinations

import numpy as np
import pytest

from energy_repset.kernels.matching import Matcher

NONE = np.array([], dtype=int)


def make(seed, n=11, risks=0):
    rng = np.random.default_rng(seed)
    points = rng.normal(size=(n, 6))
    exposure = rng.uniform(0, 0.2, (n, risks)) if risks else None
    return Matcher(points - points.mean(axis=0), np.full(n, 1 / n), 0.01, exposure), rng


def error(matcher, members):
    members = np.array(members)
    return matcher.error(members, matcher.weights(members))


@pytest.mark.parametrize("risks", [0, 5])
@pytest.mark.parametrize("k", [1, 3])
@pytest.mark.parametrize("seed", range(3))
def test_search_finds_the_best_subset(seed, k, risks):
    matcher, rng = make(seed, risks=risks)
    best = min(error(matcher, subset) for subset in combinations(range(11), k))
    assert error(matcher, matcher.search(k, NONE, 80, rng)) == pytest.approx(best)


@pytest.mark.parametrize("seed", range(5))
def test_weights_meet_the_optimality_conditions(seed):
    matcher, _ = make(seed)
    weights, points = matcher.weights(np.arange(7)), matcher.points[:7]
    gradient = points @ (weights @ points) + matcher.ridge * weights
    assert weights.sum() == pytest.approx(1)
    assert weights.min() >= 1 / 11 - 1e-12
    assert gradient[weights > 1 / 11 + 1e-9] == pytest.approx(gradient.min())


@pytest.mark.parametrize("k", [2, 5, 10, 11])
def test_kept_points_stay_and_k_is_exact(k):
    matcher, rng = make(0)
    members = matcher.search(k, np.array([4, 9]), 30, rng)
    assert len(set(members)) == k
    assert {4, 9} <= set(members)
