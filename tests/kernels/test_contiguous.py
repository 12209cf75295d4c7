import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

from energy_repset.kernels import contiguous
from energy_repset.kernels.contiguous import merge_neighbours, optimal_cuts


def sum_of_squares(points, mass, starts):
    runs = np.split(np.arange(len(points)), starts[1:])
    spreads = (points[run] - np.average(points[run], 0, mass[run]) for run in runs)
    return mass @ np.square(np.concatenate(list(spreads))).sum(axis=1)


def merge_by_definition(points, mass, k, linkage):
    def distance(a, b):
        if linkage == "ward":
            both = points[a + b], mass[a + b]
            return sum_of_squares(*both, [0]) - sum_of_squares(*both, [0, len(a)])
        pairs = cdist(points[a], points[b])
        average = np.average(pairs, weights=np.outer(mass[a], mass[b]))
        return {"complete": pairs.max(), "single": pairs.min(), "average": average}[linkage]

    runs = [[i] for i in range(len(points))]
    while len(runs) > k:
        at = np.argmin([distance(a, b) for a, b in itertools.pairwise(runs)])
        runs[at : at + 2] = [runs[at] + runs[at + 1]]
    return [run[0] for run in runs]


@pytest.mark.parametrize("linkage", ["ward", "complete", "average", "single"])
@pytest.mark.parametrize("k", [1, 3, 9, 30])
def test_merging_follows_each_linkages_definition(monkeypatch, linkage, k):
    monkeypatch.setattr(contiguous, "_TILE", 7)
    rng = np.random.default_rng(k)
    points, mass = rng.normal(size=(30, 3)), rng.uniform(0.5, 2, 30)
    found = merge_neighbours(points, mass, k, linkage, np.zeros(30, dtype=int))
    assert found.tolist() == merge_by_definition(points, mass, k, linkage)


@given(st.integers(0, 999), st.integers(2, 8), st.booleans())
def test_optimal_cuts_equal_brute_force(seed, k, with_rules):
    rng = np.random.default_rng(seed)
    points, mass = rng.normal(1e4, 1, (10, 2)), rng.uniform(0.5, 2, 10)
    rank = np.zeros(10, dtype=int)
    rank[1 + rng.permutation(9)[:2]] = (with_rules, -int(with_rules))
    options = [[0, *cuts] for cuts in itertools.combinations(np.flatnonzero(rank >= 0)[1:], k - 1)]
    options = [starts for starts in options if rank[starts].sum() == with_rules]
    best = min(options, key=lambda starts: sum_of_squares(points, mass, starts))
    assert optimal_cuts(points, mass, k, rank).tolist() == best


@pytest.mark.parametrize("unit", [1, 0.1, 1e6 / 3])
def test_ties_go_to_the_earlier_in_any_unit(unit):
    ramp, mass = unit * np.arange(7.0)[:, None], np.ones(7)
    merged = merge_neighbours(ramp, mass, 5, "ward", np.zeros(7, dtype=int))
    assert merged.tolist() == [0, 2, 4, 5, 6]
    assert optimal_cuts(ramp, mass, 2).tolist() == [0, 3]


@pytest.mark.parametrize("k", [2, 7, 40])
@pytest.mark.parametrize("with_rules", [False, True])
def test_dropping_starts_changes_no_cut(monkeypatch, k, with_rules):
    rng = np.random.default_rng(k)
    points, mass = rng.normal(size=(90, 2)).cumsum(axis=0).round(), rng.uniform(0.5, 2, 90)
    rank = -with_rules * (rng.random(90) < 0.3)
    rank[[0, 50]] = with_rules
    whole = optimal_cuts(points, mass, k, rank)
    monkeypatch.setattr(contiguous, "_STOPS_AT_ONCE", 3)
    assert optimal_cuts(points, mass, k, rank).tolist() == whole.tolist()
