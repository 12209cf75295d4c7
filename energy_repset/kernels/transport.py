"""The cheapest way to share many items among a few representatives of given weights."""

from itertools import pairwise

import numpy as np

from energy_repset.kernels.arrays import BoolArray, FloatArray, IntArray
from energy_repset.kernels.progress import progress

_DUST = 1e-13  # of the total supply
_THINNING = 4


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
    strides = [1]
    while n // strides[0] > _THINNING * k:
        strides.insert(0, strides[0] * _THINNING)
    # Prices that balance a thinned problem leave little to move in the next finer one.
    prices = np.zeros(k)
    for stride in progress(strides, "Assigning"):
        part = supply[::stride]
        flow = _balance(cost[::stride], part / part.sum(), demand / demand.sum(), prices)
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
    path = list(range(k))
    while excess.max() > _DUST and excess.min() < -_DUST:
        for column in path:
            extra[column], mover[column] = _cheapest_moves(cost, flow[column] > 0, column)
        path = _shortest_path(extra, excess, prices)
        moves = [(a, b, mover[a, b]) for a, b in pairwise(path)]
        amount = min(excess[path[0]], -excess[path[-1]], *(flow[a, i] for a, _, i in moves))
        for a, b, item in moves:
            moved = amount if flow[a, item] - amount > _DUST * supply[item] else flow[a, item]
            flow[a, item] -= moved
            flow[b, item] += moved
        excess[path[0]] -= amount
        excess[path[-1]] += amount
    return flow


def _cheapest_moves(
    cost: FloatArray, is_member: BoolArray, column: int
) -> tuple[FloatArray, IntArray]:
    """For each other column, the least added cost of moving a member there, and that member."""
    members = np.flatnonzero(is_member)
    if not len(members):
        return np.full(cost.shape[1], np.inf), np.zeros(cost.shape[1], dtype=np.intp)
    added = cost[members] - cost[members, column, None]
    return added.min(axis=0), members[added.argmin(axis=0)]


def _shortest_path(extra: FloatArray, excess: FloatArray, prices: FloatArray) -> list[int]:
    """Dijkstra from the fullest column to the nearest short one. Revises `prices`."""
    column = source = int(excess.argmax())
    waiting = np.full(len(excess), np.inf)
    settled, before = waiting.copy(), np.full(len(excess), source)
    waiting[source] = 0
    while excess[column] >= -_DUST:
        settled[column], waiting[column] = waiting[column], np.inf
        offered = settled[column] + prices[column] + extra[column] - prices
        closer = (offered < waiting) & (settled == np.inf)
        waiting[closer], before[closer] = offered[closer], column
        column = int(waiting.argmin())
    prices += np.minimum(settled - waiting[column], 0)
    path = [column]
    while path[-1] != source:
        path.append(int(before[path[-1]]))
    return path[::-1]
