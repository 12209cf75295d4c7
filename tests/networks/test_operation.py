"""Runs at given capacities and their planes, against random programs that are solved in full."""

import pickle
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from scipy import sparse
from scipy.optimize import linprog

from energy_repset.core.errors import SolverError
from energy_repset.networks.barrier import interior_solution
from energy_repset.networks.bounds import Planes, excess
from energy_repset.networks.operation import Operation
from energy_repset.networks.program import Program
from energy_repset.networks.solver import PIECE, Solver
from energy_repset.networks.stretches import Stretches

PLANTS, STEPS = 3, 12


def random_program(seed, plants=PLANTS, slack_price=30):
    """Plants with a random availability that meet a load, or pay for slack.

    All have a floor, the first has a ramp, and the last has a cap on its energy. The steps of the
    rows come with the program.
    """
    rng, each, steps = np.random.default_rng(seed), np.eye(plants * STEPS), np.arange(STEPS)
    size, load = np.repeat(np.eye(plants), STEPS, axis=0), 1 + rng.random(STEPS)
    rows = [
        (np.c_[-size * rng.random((len(each), 1)), each], -np.inf, 0, np.tile(steps, plants)),
        (np.c_[0 * size, -2 * each], -np.inf, 0, np.tile(steps, plants)),
        (np.c_[-0.3 * size, each - np.roll(each, 1, axis=0)][:STEPS], -np.inf, 0, steps),
        (np.c_[np.zeros((STEPS, plants)), np.tile(np.eye(STEPS), plants)], load, load, steps),
        (np.pad(np.ones((1, 2)), ((0, 0), (0, len(each) + plants - 2))), 0.5, 4, [-1]),
        (np.pad(np.ones((1, STEPS)), ((0, 0), (len(each) + plants - STEPS, 0))), -np.inf, 3, [-1]),
    ]
    bounds = np.hstack([np.broadcast_arrays(*row[1:])[:2] for row in rows])
    cost = np.r_[rng.uniform(1, 9, plants), np.repeat(rng.random(plants), STEPS)]
    columns = np.array(
        [np.where(np.arange(len(cost)) < plants, 0, -np.inf), np.full(len(cost), np.inf)]
    )
    matrix = sparse.csr_array(np.vstack([m for m, *_ in rows]))
    program = Program(matrix, cost, bounds, columns, np.zeros(len(cost), bool))
    prices = np.where(bounds[0] == bounds[1], slack_price, np.inf)
    return program.with_slack(prices), np.concatenate([row[-1] for row in rows])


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


@given(st.integers(0, 10_000), st.integers(1, STEPS))
def test_a_run_is_optimal_and_its_plane_lies_below_every_plan(seed, length):
    program, steps = random_program(seed)
    operation = Operation(program, np.arange(PLANTS), steps * PIECE // length, Solver())
    first, second = map(operation.run, np.random.default_rng(seed).uniform(0.3, 2, (2, PLANTS)))
    for run, other in ((first, second), (second, first)):
        assert run.cost == pytest.approx(optimum(program, run.plan))
        assert run.cost + run.slope @ (other.plan - run.plan) <= other.cost + 1e-6


@given(st.integers(0, 10_000), st.sampled_from([1e-3, 1, 1e6]))
def test_the_interior_solution_is_optimal_in_any_units(seed, unit):
    program, _ = random_program(seed)
    values = interior_solution(replace(program, rows=unit * program.rows), np.arange(PLANTS)) / unit
    assert program.cost @ values == pytest.approx(optimum(program), rel=1e-6)
    reached = program.matrix @ values
    assert reached == pytest.approx(reached.clip(*program.rows), abs=1e-6)


def test_a_program_without_a_solution_has_no_interior_one():
    program, _ = random_program(0)
    assert (
        interior_solution(
            replace(program, columns=np.zeros_like(program.columns)), np.arange(PLANTS)
        )
        is None
    )


def test_a_start_from_pieces_leaves_few_pivots_for_the_whole():
    program, steps = random_program(0, plants=20)
    solvers = Solver(options={"presolve": "off"}), Solver()
    runs = [
        Operation(program, np.arange(20), steps * PIECE // 6, s).run(np.full(20, 0.2))
        for s in solvers
    ]
    cold, pieced = (solver._highs.getInfo().simplex_iteration_count for solver in solvers)
    assert runs[1].cost == pytest.approx(runs[0].cost)
    assert 0 < pieced < cold / 2


def test_a_twin_runs_alike_in_another_process():
    program, steps = random_program(0)
    operation, plan = Operation(program, np.arange(PLANTS), steps, Solver()), np.ones(PLANTS)
    cost = operation.run(plan).cost
    assert pickle.loads(pickle.dumps(operation)).run(plan).cost == pytest.approx(cost)
    assert operation.twin().run(plan).cost == pytest.approx(cost)


@given(st.integers(0, 10_000), st.integers(1, STEPS))
def test_the_planes_of_a_run_touch_it_and_lie_below_every_other(seed, length):
    program, steps = random_program(seed)
    operation = Operation(program, np.arange(PLANTS), steps, Solver())
    stretches = Stretches(program, np.arange(PLANTS), steps // length)
    first, second = map(operation.run, np.random.default_rng(seed).uniform(0.3, 2, (2, PLANTS)))
    (slopes, least), master = stretches.planes(first), stretches.master
    assert slopes @ stretches.summed(first) == pytest.approx(least, abs=1e-6)
    point = stretches.summed(second)
    assert (slopes @ point >= least - 1e-6).all()
    assert master.cost @ point == pytest.approx(second.cost)
    assert point == pytest.approx(point.clip(*master.columns), abs=1e-6)
    reached = master.matrix @ point
    assert reached == pytest.approx(reached.clip(*master.rows), abs=1e-6)


def runs_to_proof(program, steps, first, at_once=1):
    """Close the gap to 0.1%, and check after each round that the bounds hold the optimum."""
    capacities, truth = np.arange(len(first)), optimum(program)
    operation = Operation(program, capacities, steps, Solver())
    planes = Planes(Stretches(program, capacities, steps), operation.run(first), truth / 2)
    for done in range(200):
        assert planes.lower_bound * (1 - 1e-6) <= truth <= planes.best.cost * (1 + 1e-6)
        if planes.gap <= 0.001:
            return 1 + done * at_once
        planes.add(*map(operation.run, planes.next_plans(0.001, at_once)))
    pytest.fail(f"The gap is still {planes.gap}.")


@example(86, 1, 1e7)
@given(st.integers(0, 10_000), st.integers(1, 3), st.sampled_from([30, 1e4, 1e7]))
def test_the_optimum_is_between_the_bounds_after_every_run(seed, at_once, slack_price):
    runs_to_proof(*random_program(seed, slack_price=slack_price), np.ones(PLANTS), at_once)


def test_stretches_prove_in_far_fewer_runs_than_one_plane_a_run():
    (program, steps), first = random_program(0, plants=20), np.ones(20)
    as_one = runs_to_proof(program, steps.clip(max=0), first)
    assert runs_to_proof(program, steps, first) < 0.6 * as_one


@pytest.mark.parametrize("seed", range(3))
def test_the_bound_sees_plants_that_the_first_plan_has_only_as_a_solver_s_noise(seed):
    runs_to_proof(*random_program(seed, plants=8), np.r_[2, np.full(7, 1e-11)])


def test_shadow_prices_that_do_not_fit_a_run_prove_nothing():
    program, steps = random_program(0)
    run = Operation(program, np.arange(PLANTS), steps, Solver()).run(np.ones(PLANTS))
    with pytest.raises(SolverError, match="shadow prices do not fit"):
        Stretches(program, np.arange(PLANTS), steps).planes(replace(run, duals=0 * run.duals))


@pytest.mark.parametrize(
    ("cost", "floor", "expected"), [(3, 2, 0.5), (-1, -2, 0.5), (0, 0, 0), (1, -np.inf, np.inf)]
)
def test_excess(cost, floor, expected):
    assert excess(cost, floor) == expected
