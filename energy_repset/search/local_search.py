"""Searching among subsets by swapping one item at a time."""

import itertools

import numpy as np

from energy_repset.kernels.arrays import TIE, first_min
from energy_repset.kernels.subsets import Subsets
from energy_repset.search.ledger import NEWCOMERS, Ledger

_PATIENCE = 120


def descend(subsets: Subsets, ledger: Ledger, rng: np.random.Generator, budget: int) -> bool:
    """From a random subset, make the best swap with a few items at a time, until none gains."""
    if len(ledger) and len(ledger) >= budget:
        return False
    current, order = subsets.draw(rng), rng.permutation(subsets.free)
    least, idle = ledger.total(ledger.score(current[None]))[0], 0
    rounds = np.split(order, range(NEWCOMERS, len(order), NEWCOMERS))
    for incoming in itertools.cycle(rounds):
        if idle == len(rounds) or len(ledger) >= budget:
            break
        swaps, idle = subsets.swaps(current, incoming), idle + 1
        totals = ledger.total(ledger.score(swaps))
        if len(swaps) and totals.min() + TIE * abs(totals.min()) < least:
            best = first_min(totals)
            current, least, idle = swaps[best], totals[best], 0
    return idle == len(rounds)


def explore(subsets: Subsets, ledger: Ledger, budget: int, widen_front: bool) -> None:
    """Score all swaps of the best subset not yet explored, until that long brings nothing better.

    This crosses the ridges between good subsets, at which a descent stops. With `widen_front`,
    those on the Pareto front go first.
    """
    explored: list[int] = []
    least, idle = np.inf, 0
    while len(ledger) < budget and idle < _PATIENCE and len(explored) < len(ledger):
        totals, waiting = ledger.total(ledger.costs), np.delete(np.arange(len(ledger)), explored)
        least, idle = totals.min(), 0 if totals.min() < least else idle + 1
        row = int(waiting[first_min(totals[waiting])])
        if widen_front and len(front := np.setdiff1d(ledger.front(ledger.costs), explored)):
            row, idle = ledger.compromise(ledger.costs, front), 0
        explored.append(row)
        subset = np.array(list(ledger.rows)[row])
        ledger.score(subsets.swaps(subset, subsets.free)[: budget - len(ledger)])
