"""The p-median kernels (placement, swaps, bounds and proof) against brute force."""

import itertools
from concurrent.futures import ThreadPoolExecutor

import highspy
import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import energy_repset as rep
from energy_repset.search.pmedian import exact as pmedian_exact
from energy_repset.search.pmedian import lagrangian
from energy_repset.search.pmedian import problem as pmedian
from energy_repset.search.pmedian.exact import prove
from energy_repset.search.pmedian.placement import Placement
from energy_repset.search.pmedian.problem import PMedian, sample_items

N = 14


@st.composite
def placements(draw):
    span = draw(st.integers(1, 3))
    dropped = draw(st.sets(st.integers(0, N - span), max_size=5))
    kept = sorted(draw(st.sets(st.integers(0, N - 1), max_size=2)))
    starts = np.setdiff1d(np.arange(N - span + 1), list(dropped))
    spacing = draw(st.sampled_from([span, 1]))
    return Placement(draw(st.integers(1, 5)), starts, np.array(kept, dtype=int), span, spacing)


@st.composite
def problems(draw):
    placement, rng = draw(placements()), np.random.default_rng(draw(st.integers(0, 999)))
    assume(allowed_sets(placement))
    cost = rng.integers(0, draw(st.sampled_from([4, 1000])), (len(placement.starts), N))
    return PMedian(cost * draw(st.sampled_from([1e-6, 1e6])), rng.uniform(0.5, 2, N), placement)


def allowed_sets(placement):
    def is_allowed(starts):
        covered = {start + day for start in starts for day in range(placement.span)}
        apart = all(b - a >= placement.spacing for a, b in itertools.pairwise(starts))
        return apart and covered.issuperset(placement.kept)

    sets = itertools.combinations(range(len(placement.starts)), placement.k)
    return [each for each in sets if is_allowed([placement.starts[i] for i in each])]


def unstructured(n, k, seed):
    """Random costs, whose relaxation is weak, and the least total by brute force."""
    cost = np.random.default_rng(seed).uniform(size=(n, 3 * n))
    problem = PMedian(cost, np.ones(3 * n), Placement(k, np.arange(n), np.arange(0)))
    return problem, min(problem.total(list(each)) for each in itertools.combinations(range(n), k))


@settings(max_examples=100)
@given(placements(), st.data())
def test_addable_candidates_are_those_of_some_allowed_set(placement, data):
    sets, chosen = allowed_sets(placement), []
    for _ in range(placement.k):
        expected = {i for each in sets if set(chosen) <= set(each) for i in each} - set(chosen)
        assert set(np.flatnonzero(placement.addable(np.array(chosen, dtype=int)))) == expected
        if not expected:
            break
        chosen.append(data.draw(st.sampled_from(sorted(expected))))


@settings(max_examples=50)
@given(problems())
def test_swaps_end_at_an_allowed_set_that_no_exchange_improves(problem):
    sets, start = allowed_sets(problem.placement), problem.build()
    assert tuple(start) in sets
    first = problem.swap(start)
    for found in (first, problem.shake(first, 2, np.random.default_rng(0), 50)):
        assert found.converged
        assert tuple(found.chosen) in sets
        neighbours = [list(each) for each in sets if len(set(each) - set(found.chosen)) <= 1]
        assert problem.total(found.chosen) == pytest.approx(min(map(problem.total, neighbours)))


@given(problems())
def test_the_proof_equals_brute_force(problem):
    sets = allowed_sets(problem.placement)
    chosen, gap = prove(problem, np.array(sets[-1]), np.inf)
    assert gap == 0
    assert tuple(np.sort(chosen)) in sets
    assert problem.total(chosen) == pytest.approx(min(problem.total(list(each)) for each in sets))


@pytest.mark.parametrize("seed", [0, 2])
@pytest.mark.parametrize("splits_before_milp", [1, 10**9])
def test_branching_and_the_milp_each_reach_the_optimum_unaided(
    monkeypatch, splits_before_milp, seed
):
    problem, least = unstructured(16, 4, seed)
    monkeypatch.setattr(pmedian_exact, "_SPLITS_BEFORE_MILP", splits_before_milp)
    monkeypatch.setattr(PMedian, "swap", lambda self, start: pmedian.Solution(np.sort(start)))
    assert lagrangian.BranchAndBound(problem, np.arange(4), np.inf).branches
    chosen, gap = prove(problem, np.arange(4), np.inf)
    assert (problem.total(chosen), gap) == (pytest.approx(least), 0)


def test_users_still_choose_the_number_of_threads_of_highs(monkeypatch, make_series):
    monkeypatch.setattr(pmedian_exact, "_SPLITS_BEFORE_MILP", 1)
    monkeypatch.setattr(PMedian, "swap", lambda self, start: pmedian.Solution(np.sort(start)))

    def solve_after_ours():
        prove(unstructured(16, 4, 0)[0], np.arange(4), np.inf)
        rep.select(make_series(freq="6h"), 3)
        solver = highspy.Highs()
        solver.setOptionValue("threads", 7)
        solver.minimize(solver.addVariable(1, 2))
        return solver.getModelStatus()

    with ThreadPoolExecutor(1) as fresh:
        assert fresh.submit(solve_after_ours).result() == highspy.HighsModelStatus.kOptimal


@pytest.mark.parametrize("ticks", [5, 50, 200])
def test_the_gap_at_a_deadline_is_a_true_bound(monkeypatch, ticks):
    problem, least = unstructured(16, 4, 0)
    with monkeypatch.context() as patch:
        patch.setattr("time.monotonic", itertools.count().__next__)
        chosen, gap = prove(problem, np.arange(4), deadline=ticks)
    assert 0 < gap < 1
    assert problem.total(chosen) * (1 - gap) <= least


def test_many_medoids_are_swapped_as_few_are(monkeypatch):
    problem, _ = unstructured(16, 4, 0)
    dense = problem.swap(np.arange(4)).chosen
    monkeypatch.setattr(pmedian, "_DENSE_K", 0)
    assert problem.swap(np.arange(4)).chosen.tolist() == dense.tolist()


def test_greedy_adds_the_best_candidate_each_time():
    points = np.random.default_rng(0).normal(size=200)
    cost = np.abs(points[:, None] - points) ** 1.5
    problem, chosen = PMedian(cost, np.ones(200), Placement(30, np.arange(200), np.arange(0))), []
    for _ in range(30):
        chosen.append(np.argmin([round(problem.total([*chosen, i]), 10) for i in range(200)]))
    assert problem.build().tolist() == sorted(chosen)


def test_a_sample_keeps_the_mass_and_finds_a_far_outlier():
    rng = np.random.default_rng(0)
    points = rng.normal(size=(20_000, 2))
    points[7] = 1000
    items, mass = sample_items(points, np.ones(len(points)), 1000, rng)
    assert 7 in items
    assert mass.sum() == pytest.approx(len(points), rel=0.05)


@pytest.mark.parametrize("k", [1, 5, 70])
def test_single_precision_costs_give_the_same_swaps(k):
    points = np.random.default_rng(k).normal(size=(300, 4))
    cost = np.linalg.norm(points[:, None] - points, axis=2).astype(np.float32)
    placement = Placement(k, np.arange(300), np.array([], dtype=int))
    single, double = (
        PMedian(each, np.ones(300), placement).swap(np.arange(k))
        for each in (cost, cost.astype(float))
    )
    assert single.converged
    assert single.chosen.tolist() == double.chosen.tolist()
