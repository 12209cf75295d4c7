"""A proven optimum of the p-median problem: Lagrangian bounds, then a MILP on what they leave."""

import itertools
import time
import warnings
from typing import Any

import numpy as np
from scipy import sparse

from energy_repset.core.context import ProblemContext
from energy_repset.core.errors import LimitError, warn
from energy_repset.kernels import highs
from energy_repset.kernels.arrays import IntArray
from energy_repset.kernels.progress import progress
from energy_repset.search.pmedian.lagrangian import PROVEN_GAP, BranchAndBound
from energy_repset.search.pmedian.problem import PMedian, Solution

MAX_EXACT = 6_000
"""The most items for a proof."""

# Branching is far quicker than HiGHS while many pairs are open, as they are for small k. HiGHS
# wins on few pairs with many independent doubts, so it takes over where branching drags on.
_SPLITS_BEFORE_MILP = 100
_MILP_PAIRS = 8_000


def check_provable(search: object, context: ProblemContext, instead: str) -> None:
    """Refuse a proof on too many items, naming the method to use `instead`."""
    if len(context) > MAX_EXACT:
        raise LimitError(
            f'{type(search).__name__}: method="exact" is limited to {MAX_EXACT:,} {context.noun}s, '
            f'and there are {len(context):,}. Use method="{instead}".'
        )


def conclude(
    search: Any, problem: PMedian, solution: Solution, deadline: float
) -> tuple[IntArray, dict[str, Any]]:
    """The final set, proven if `search.method` is "exact", and its diagnostics."""
    name, (chosen, iterations, converged) = type(search).__name__, solution
    if search.method != "exact":
        if not converged:
            warn(f"{name} was still improving after max_iter={iterations} passes. Raise max_iter.")
        return chosen, {"iterations": iterations, "converged": converged}
    chosen, gap = prove(problem, chosen, deadline)
    if gap:
        warn(
            f"{name} reached time_limit={search.time_limit:g} s without a proof. The optimum is at "
            f"most {100 * gap:.2g}% below this answer. Raise time_limit to close the gap."
        )
    return chosen, {"iterations": iterations, "converged": not gap, "gap": gap, "proven": not gap}


def prove(problem: PMedian, chosen: IntArray, deadline: float) -> tuple[IntArray, float]:
    """Improve `chosen` to the optimum, or for as long as `time.monotonic()` is below `deadline`.

    Returns:
        The best set, and the share of its total by which the optimum could be lower: 0 if proven.
    """
    tree, bound = BranchAndBound(problem, chosen, deadline), 0.0
    for splits in progress(itertools.count(1), "Proving"):
        bound = max(bound, tree.bound)
        if bound >= tree.cutoff or time.monotonic() > deadline:
            break
        if splits % _SPLITS_BEFORE_MILP == 0 and (pairs := _open_pairs(tree)):
            bound = max(bound, _solve_milp(tree, *pairs))
        else:
            tree.split()
    return tree.chosen, 0.0 if bound >= tree.cutoff else 1 - bound / tree.total


def _open_pairs(tree: BranchAndBound) -> tuple[IntArray, IntArray] | None:
    """The candidates and items that the best set or a better one may pair; None if too many."""
    problem, root = tree.problem, tree.root
    alive = np.unique(np.concatenate([tree.chosen, *(branch.alive for branch in tree.branches)]))
    ranking = np.where(root.taken, -np.inf, root.values)
    floors = problem.cost[alive] * problem.mass
    floors -= root.duals[: len(problem.mass)]
    np.maximum(floors, 0, out=floors)
    floors += np.maximum(ranking[alive] - np.sort(ranking)[tree.k - 1], 0)[:, None]
    is_open = floors <= tree.total * (1 + PROVEN_GAP) - root.bound
    if is_open.sum() > _MILP_PAIRS:
        return None
    rows, items = np.nonzero(is_open)
    return alive[rows], items


def _solve_milp(tree: BranchAndBound, candidates: IntArray, items: IntArray) -> float:
    """Offer the tree the best set that HiGHS finds on these pairs; return its lower bound."""
    import cvxpy as cp

    problem, n = tree.problem, len(items)
    alive, owner = np.unique(candidates, return_inverse=True)
    opened, serves = cp.Variable(len(alive), boolean=True), cp.Variable(n, nonneg=True)
    by_item = sparse.csr_array((np.ones(n), (items, np.arange(n))))
    constraints = [by_item @ serves == 1, serves <= opened[owner], cp.sum(opened) == tree.k]
    if len(tree.limits):
        constraints.append(tree.rules[:, alive] @ opened <= tree.limits)
    unit = tree.total / len(problem.mass)
    costs = problem.cost[candidates, items] * problem.mass[items] / unit
    milp = cp.Problem(cp.Minimize(costs @ serves), constraints)
    seconds = max(tree.deadline - time.monotonic(), 0.01)
    with warnings.catch_warnings(action="ignore"):  # a stop at the time limit shows in the gap
        highs.apart(lambda: milp.solve(cp.HIGHS, time_limit=seconds, mip_rel_gap=PROVEN_GAP / 2))
    if opened.value is not None and len(found := alive[opened.value > 0.5]) == tree.k:
        tree.offer(found)
    return float(milp.solver_stats.extra_stats.mip_dual_bound * unit)
