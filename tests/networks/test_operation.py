"""Runs at given capacities and their planes, against random programs that are solved in full."""

import pickle
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from scipy.optimize import linprog

from energy_repset.networks.barrier import interior_solution
from energy_repset.networks.bounds import Planes, excess
from energy_repset.networks.operation import Operation
from energy_repset.networks.program import Program, Solver

PLANTS, STEPS = 3, 12


def random_program(seed):
    """Plants with a random availability, a floor and a ramp, that meet a load or pay for slack."""
    rng, each = np.random.default_rng(seed), np.eye(PLANTS * STEPS)
    size = np.repeat(np.eye(PLANTS), STEPS, axis=0)
    rows = [
        (np.c_[-size * rng.random((len(each), 1)), each], -np.inf, 0),
        (np.c_[0 * size, -2 * each], -np.inf, 0),
        (np.c_[-0.3 * size, each - np.roll(each, 1, axis=0)][:STEPS], -np.inf, 0),
        (
            np.c_[np.zeros((STEPS, PLANTS)), np.tile(np.eye(STEPS), PLANTS)],
            load := 1 + rng.random(STEPS),
            load,
        ),
        (np.pad(np.ones((1, 2)), ((0, 0), (0, len(each) + PLANTS - 2))), 0.5, 4),
    ]
    bounds = np.hstack(
        [np.broadcast_arrays(low, high, np.empty(len(m)))[:2] for m, low, high in rows]
    )
    cost = np.r_[rng.uniform(1, 9, PLANTS), np.repeat(rng.random(PLANTS), STEPS)]
    columns = np.array(
        [np.where(np.arange(len(cost)) < PLANTS, 0, -np.inf), np.full(len(cost), np.inf)]
    )
    matrix = sparse.csr_array(np.vstack([m for m, *_ in rows]))
    program = Program(matrix, cost, bounds, columns, np.zeros(len(cost), bool))
    return program.with_slack(np.where(bounds[0] == bounds[1], 30, np.inf))


def optimum(program, fixed=None):
    bounds = program.columns.T.copy()
    if fixed is not None:
        bounds[:PLANTS] = fixed[:, None]
    sides, limits = (
        sparse.vstack([program.matrix, -program.matrix]).toarray(),
        np.r_[program.rows[1], -program.rows[0]],
    )
    return linprog(
        program.cost, sides[np.isfinite(limits)], limits[np.isfinite(limits)], bounds=bounds
    ).fun


@given(st.integers(0, 10_000))
def test_a_run_is_optimal_and_its_plane_lies_below_every_plan(seed):
    program = random_program(seed)
    operation = Operation(program, np.arange(PLANTS), Solver())
    first, second = map(operation.run, np.random.default_rng(seed).uniform(0.3, 2, (2, PLANTS)))
    for run, other in ((first, second), (second, first)):
        assert run.cost == pytest.approx(optimum(program, run.plan))
        assert run.cost + run.slope @ (other.plan - run.plan) <= other.cost + 1e-6


@given(st.integers(0, 10_000), st.sampled_from([1e-3, 1, 1e6]))
def test_the_interior_solution_is_optimal_in_any_units(seed, unit):
    program = random_program(seed)
    values = interior_solution(replace(program, rows=unit * program.rows)) / unit
    assert program.cost @ values == pytest.approx(optimum(program), rel=1e-6)
    reached = program.matrix @ values
    assert reached == pytest.approx(reached.clip(*program.rows), abs=1e-6)


def test_a_program_without_a_solution_has_no_interior_one():
    program = random_program(0)
    assert interior_solution(replace(program, columns=np.zeros_like(program.columns))) is None


def test_a_twin_runs_alike_in_another_process():
    operation, plan = Operation(random_program(0), np.arange(PLANTS), Solver()), np.ones(PLANTS)
    cost = operation.run(plan).cost
    assert pickle.loads(pickle.dumps(operation)).run(plan).cost == pytest.approx(cost)
    assert operation.twin().run(plan).cost == pytest.approx(cost)


@given(st.integers(0, 10_000), st.integers(1, 3))
def test_the_optimum_is_between_the_bounds_after_every_run(seed, at_once):
    program = random_program(seed)
    operation, truth = Operation(program, np.arange(PLANTS), Solver()), optimum(program)
    planes = Planes(operation.investment, operation.run(np.ones(PLANTS)))
    for _ in range(200):
        assert planes.lower_bound - 1e-6 <= truth <= planes.best.cost + 1e-6
        if planes.gap <= 0.001:
            break
        planes.add(*map(operation.run, planes.next_plans(0.001, at_once)))
    assert planes.gap <= 0.001


@pytest.mark.parametrize(
    ("cost", "floor", "expected"), [(3, 2, 0.5), (-1, -2, 0.5), (0, 0, 0), (1, -np.inf, np.inf)]
)
def test_excess(cost, floor, expected):
    assert excess(cost, floor) == expected
