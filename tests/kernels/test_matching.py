from itertools import combinations

import numpy as np
import pytest

from energy_repset.kernels import matching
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


@pytest.mark.parametrize("risks", [0, 5])
def test_a_swap_is_the_best_of_those_tried_by_a_fresh_inverse(risks, monkeypatch):
    monkeypatch.setattr(matching, "_SWAPS_TRIED", 100)
    matcher, _ = make(1, n=14, risks=risks)
    start = matcher._subset(np.arange(4))
    swaps = [
        np.where(start.members == out, new, start.members)
        for out in range(4)
        for new in range(4, 14)
    ]
    best = min(matcher._subset(members).error for members in swaps)
    assert matcher._swap(start, 0).error == pytest.approx(best)


@pytest.mark.parametrize("steps", [0, 150])
def test_pools_come_near_the_whole_search_and_hold_what_is_kept(steps, monkeypatch):
    matcher, rng = make(0, n=400, risks=3)
    whole = matcher.search(8, np.array([7, 300]), steps, rng)
    monkeypatch.setattr(matching, "_FEW_MEMBERS", 4)
    monkeypatch.setattr(matching, "_FEW_POINTS", 100)
    pooled = matcher.search(8, np.array([7, 300]), steps, rng)
    assert len({7, 300, *pooled}) == 8
    assert error(matcher, pooled) < 1.5 * error(matcher, whole)


@pytest.mark.parametrize("whole_gram", [0, 400])
def test_each_addition_is_the_best_by_a_fresh_inverse(whole_gram, monkeypatch):
    monkeypatch.setattr(matching, "_WHOLE_GRAM", whole_gram)
    matcher, _ = make(2, n=30)
    gram = matcher.points @ matcher.points.T + matcher.ridge * np.eye(30)

    def merit(members):
        raw = np.linalg.solve(gram[np.ix_(members, members)], np.ones(len(members)))
        return raw.sum() * (raw[-1] > 0)

    grown = matcher._grown(np.array([4, 9]), 10).tolist()
    for size in range(2, 10):
        others = set(range(30)) - set(grown[:size])
        assert grown[size] == max(others, key=lambda new: merit([*grown[:size], new]))
