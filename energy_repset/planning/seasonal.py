"""An assignment with given weights that follows a series and its running sum."""

import numpy as np

from energy_repset.kernels.arrays import FloatArray, IntArray
from energy_repset.kernels.distances import squared_distances
from energy_repset.kernels.progress import progress
from energy_repset.kernels.transport import transport
from energy_repset.planning import tuning

_LONGEST_CYCLE = 1000  # items; slower cycles count no more than this one, or ADMM would crawl
_ROUNDS, _RHO = 100, 10.0  # ADMM's effort and penalty
_LARGE_ROUNDS, _LARGE_RHO = 40, 50.0  # many members over many items converge sooner with these
_RELAXATION = 1.6  # ADMM's over-relaxation, which is usually best between 1.5 and 1.8
_FEW_ITEMS, _FEW_MEMBERS = 4000, 48  # more members span no further directions that matter
_DUST = 1e-9


def fit_seasonal_assignment(
    points: FloatArray, mass: FloatArray, members: IntArray, weights: FloatArray
) -> FloatArray:
    """Blend the members so that each item, and the running sum over items, is met closely.

    With E the mass-weighted error of each item's blend, less its mean, this minimises
    |E|^2 + memory |cumsum(E)|^2 by ADMM. The running sum is cyclic, so a Fourier transform over
    items and an eigendecomposition over members make each round's linear system diagonal.

    Args:
        points: Items x features, in time order.
        mass: (items,) Positive.
        members: (k,) The positions of the representatives. Each stands for itself alone.
        weights: (k,) Their shares of the total mass, each at least its own.

    Returns:
        Shares, items x k. Rows sum to 1, and `mass @ shares` is proportional to `weights`.
    """
    n, mass = len(points), mass / mass.mean()
    target = (points - mass @ points / n) * mass[:, None]
    size = np.square(target).sum() / n or 1.0
    corners = points[members] - weights @ points[members]
    strength, axes = np.linalg.eigh(corners @ corners.T / size)
    strength, axes = strength[-_FEW_MEMBERS:, None], axes[:, -_FEW_MEMBERS:]  # the rest are free
    frequency = np.maximum(np.fft.rfftfreq(n), 1 / _LONGEST_CYCLE)
    emphasis = 1 + tuning.MEMORY / np.square(2 * np.sin(np.pi * frequency))
    pull = emphasis * np.fft.rfft(axes.T @ corners @ target.T / size)
    stiffness = emphasis * strength

    is_large = len(members) > _FEW_MEMBERS and n > _FEW_ITEMS
    rounds, rho = (_LARGE_ROUNDS, _LARGE_RHO) if is_large else (_ROUNDS, _RHO)
    flow, dual = np.outer(mass, weights), np.zeros((n, len(members)))
    for _ in progress(range(rounds), "Assigning"):
        ideal = flow - dual
        spectrum = (pull - stiffness * np.fft.rfft(axes.T @ ideal.T)) / (stiffness + rho)
        spectrum[:, 0] = 0
        ideal += weights - ideal.mean(axis=0)
        ideal += np.fft.irfft(spectrum, n).T @ axes.T
        dual += _RELAXATION * ideal
        dual += (1 - _RELAXATION) * flow
        flow = _onto_simplex(dual, mass)
        flow[members] = np.diag(mass[members])
        dual -= flow

    others = np.delete(np.arange(n), members)
    totals = np.maximum(n * weights - mass[members], 0)
    # Make the column sums exact: trim the full columns and move what is freed the least way.
    flow[others] *= np.minimum(totals / np.maximum(flow[others].sum(axis=0), _DUST), 1)
    freed, lack = mass - flow.sum(axis=1), totals - flow[others].sum(axis=0)
    rows, short = np.flatnonzero(freed > _DUST * mass), np.flatnonzero(lack > _DUST)
    if len(rows) and len(short):
        moves = lack[short] / lack[short].sum()  # will do for the little that a large job frees
        if not is_large:
            cost = squared_distances(points[rows], points[members[short]])
            moves = transport(cost, freed[rows], lack[short])
        flow[np.ix_(rows, short)] += freed[rows, None] * moves
    shares: FloatArray = flow / flow.sum(axis=1, keepdims=True)
    return shares


def without_dust(shares: FloatArray, members: IntArray) -> FloatArray:
    """The shares in whole quarters, dealt out so that each column's running sum is kept."""
    others = np.delete(np.arange(len(shares)), members)
    running = np.cumsum(np.vstack([0 * shares[0], shares[others]]), axis=0)
    edges = np.round(np.cumsum(running[-1]) * tuning.QUANTA).astype(np.intp)
    counts, rows = np.diff(edges, prepend=0), np.arange(len(running))
    due = [
        np.interp((np.arange(count) + 0.5) / max(count, 1) * column[-1], column, rows)
        for count, column in zip(counts, running.T, strict=True)
    ]
    order = np.argsort(np.concatenate(due), kind="stable")
    turns = np.repeat(np.arange(len(members)), counts)[order]
    whole = np.zeros_like(shares)
    np.add.at(whole, (np.repeat(others, tuning.QUANTA), turns), 1 / tuning.QUANTA)
    whole[members, np.arange(len(members))] = 1
    return whole


def _onto_simplex(rows: FloatArray, sums: FloatArray) -> FloatArray:
    """The nearest non-negative rows with the given sums."""
    excess = np.cumsum(np.sort(rows, axis=1)[:, ::-1], axis=1)
    excess -= sums[:, None]
    excess /= np.arange(1, rows.shape[1] + 1)
    nearest: FloatArray = rows - excess.max(axis=1, keepdims=True)
    return np.maximum(nearest, 0, out=nearest)
