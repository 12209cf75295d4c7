"""Searching among subsets by swapping one item at a time."""

import itertools

import numpy as np

from energy_repset.kernels.arrays import TIE, FloatArray, IntArray, first_min
from energy_repset.kernels.distances import squared_distances
from energy_repset.kernels.progress import progress
from energy_repset.search.combinatorial.ledger import NEWCOMERS, Ledger
from energy_repset.search.combinatorial.subsets import Subsets

_THRIFT = 6  # where a walk pays, it equals a descent that scores so many times more subsets
_MANY_COLUMNS, _MANY_MEMBERS = 32, 6  # with fewer, a descent does better and is quick enough
_DRAWN = 8 * NEWCOMERS  # items, of which those nearest to a member are tried
_PLACES = 2  # the nearest members, in whose place each is tried
_AHEAD = 6  # rounds whose items are drawn together, so that one pass finds all their distances
_SETBACK = 0.72  # over k: the share by which a walk's first steps may raise the total


def walk_pays(subsets: Subsets, ledger: Ledger, budget: int) -> bool:
    """Whether the data is wide, and one subset has more swaps than the budget."""
    is_wide = len(ledger.context.columns) >= _MANY_COLUMNS and subsets.size >= _MANY_MEMBERS
    return is_wide and subsets.size * (len(subsets.free) - subsets.size) > budget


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


def walk(subsets: Subsets, ledger: Ledger, rng: np.random.Generator, budget: int) -> None:
    """From a random subset, swap members for similar items, and accept ever smaller setbacks.

    Most swaps that gain are between similar items, and the setbacks keep the walk from settling.
    """
    points, current = ledger.features.values, subsets.draw(rng)
    total = ledger.total(ledger.score(current[None]))[0]
    rounds = budget // (_THRIFT * NEWCOMERS * _PLACES) + 1
    setbacks = np.linspace(_SETBACK / subsets.size, TIE, rounds)
    for leg in progress(np.split(setbacks, range(_AHEAD, rounds, _AHEAD)), "Local search"):
        waves = [_similar(subsets, points, current, rng) for _ in leg]
        ledger.expect(np.concatenate([current, *waves]))
        for setback, tried in zip(leg, waves, strict=True):
            is_near = _ranks(_swap_distances(subsets, points, current, tried), axis=1) < _PLACES
            swaps = subsets.swaps(current, tried, is_near)
            totals = ledger.total(ledger.score(swaps))
            if len(swaps) and totals.min() < total + setback * abs(total):
                current, total = swaps[first_min(totals)], totals.min()


def _similar(
    subsets: Subsets, points: FloatArray, current: IntArray, rng: np.random.Generator
) -> IntArray:
    """Of some items drawn at random, those nearest to a member whose place they may take."""
    drawn = rng.permutation(subsets.free)[:_DRAWN]
    distances = _swap_distances(subsets, points, current, drawn)
    ranks = np.where(np.isinf(distances), _DRAWN, _ranks(distances, axis=0))
    return np.asarray(drawn[np.argsort(ranks.min(axis=1), kind="stable")[:NEWCOMERS]])


def _swap_distances(
    subsets: Subsets, points: FloatArray, current: IntArray, incoming: IntArray
) -> FloatArray:
    """Incoming x members, in single precision so that they can tie; infinite if not swappable."""
    distances = squared_distances(points[incoming], points[current]).astype(np.float32)
    return np.where(subsets.swappable(current, incoming), distances, np.inf)


def _ranks(values: FloatArray, axis: int) -> IntArray:
    return values.argsort(axis, kind="stable").argsort(axis)


def explore(subsets: Subsets, ledger: Ledger, budget: int, widen_front: bool) -> None:
    """Score all swaps of the best subset not yet explored, again and again, up to the budget.

    This crosses the ridges between good subsets, at which a descent stops. With `widen_front`,
    those on the Pareto front go first.
    """
    explored: list[int] = []
    budget = min(budget, subsets.count())
    while len(explored) < len(ledger) < budget:
        waiting = np.delete(np.arange(len(ledger)), explored)
        row = int(waiting[first_min(ledger.total(ledger.costs[waiting]))])
        if widen_front and len(front := np.setdiff1d(ledger.front(ledger.costs), explored)):
            row = ledger.compromise(ledger.costs, front)
        explored.append(row)
        subset = np.array(next(itertools.islice(ledger.rows, row, None)))
        ledger.score(subsets.swaps(subset, subsets.free)[:budget])
