"""The cheapest way to share many items among a few representatives of given weights."""

import numpy as np
from scipy import sparse

from energy_repset.kernels.arrays import BoolArray, FloatArray, IntArray
from energy_repset.kernels.progress import progress

_DUST = 1e-13  # of the total supply


def transport(cost: FloatArray, supply: FloatArray, demand: FloatArray) -> FloatArray:
    """Solve the transport problem exactly, by successive shortest paths over the k columns.

    Args:
        cost: N x k, per unit moved from an item to a representative.
        supply: The positive mass of each item.
        demand: The weight of each representative; only its proportions count.

    Returns:
        Shares, N x k. Rows sum to 1 and `supply @ shares` is proportional to `demand`. Unless
        costs tie, at most k - 1 items are split.
    """
    n, k = cost.shape
    strides = 2 ** np.arange(max((n // k).bit_length() - 1, 1))
    # Prices that balance a thinned problem leave little to move in the next finer one.
    prices, demand = np.zeros(k), demand / demand.sum()
    for stride in progress(strides[::-1], "Assigning"):
        part = supply[::stride]
        flow = _balance(np.ascontiguousarray(cost[::stride]), part / part.sum(), demand, prices)
    shares: FloatArray = (flow / flow.sum(axis=0)).T
    return shares


def _balance(
    cost: FloatArray, supply: FloatArray, demand: FloatArray, prices: FloatArray
) -> FloatArray:
    """The optimal flow, k x N. Revises `prices`, under which each item is where it is cheapest."""
    n, k = cost.shape
    flow = np.zeros((k, n))
    flow[np.argmin(cost - prices, axis=1), np.arange(n)] = supply
    excess = flow.sum(axis=1) - demand
    # The least added cost of a move from one column to another, and the item that has it.
    extra, mover = np.empty((k, k)), np.empty((k, k), dtype=np.intp)
    graph, changed = sparse.csr_array(np.ones((k, k))), set(range(k))
    while excess.max() > _DUST and excess.min() < -_DUST:
        while changed:
            column = changed.pop()
            extra[column], mover[column] = _cheapest_moves(cost, flow[column], column)
        lengths = extra + prices[:, None] - prices
        distances, before = _shortest_paths(graph, lengths, excess > _DUST)
        prices += distances  # under which every move on those paths is free
        for short in np.flatnonzero(excess < -_DUST).tolist():
            moves, source = [], short
            while (previous := before[source]) >= 0:
                moves.append((previous, source, mover[previous, source]))
                source = previous
            amount = min(excess[source], -excess[short], *(flow[a, i] for a, _, i in moves))
            if amount <= 0:  # an earlier path has used up a part of this one
                continue
            for a, b, item in reversed(moves):
                moved = amount if flow[a, item] - amount > _DUST * supply[item] else flow[a, item]
                flow[a, item] -= moved
                flow[b, item] += moved
                changed |= {a, b}
            excess[source] -= amount
            excess[short] += amount
    return flow


def _cheapest_moves(cost: FloatArray, held: FloatArray, column: int) -> tuple[FloatArray, IntArray]:
    """For each other column, the least added cost of moving a member there, and that member."""
    members = np.flatnonzero(held > 0)
    if not len(members):
        return np.full(cost.shape[1], np.inf), np.zeros(cost.shape[1], dtype=np.intp)
    own = cost.take(members, axis=0).T
    added = np.subtract(own, own[column], order="C")
    cheapest = added.argmin(axis=1)
    return added[np.arange(len(added)), cheapest], members[cheapest]


def _shortest_paths(
    graph: sparse.csr_array, lengths: FloatArray, is_source: BoolArray
) -> tuple[FloatArray, list[int]]:
    """Each node's distance from the nearest source, and the node before it (negative if none)."""
    from scipy.sparse.csgraph import dijkstra

    np.maximum(lengths.ravel(), 0, out=graph.data)  # in this form a zero is an edge too
    distances, before, _ = dijkstra(
        graph, indices=np.flatnonzero(is_source), return_predecessors=True, min_only=True
    )
    return distances, before.tolist()
