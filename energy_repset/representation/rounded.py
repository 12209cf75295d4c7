"""Whole counts, for models that cannot take fractional weights."""

import numpy as np
from scipy import sparse

from energy_repset.core.choice import Choice
from energy_repset.core.config import component
from energy_repset.core.context import ProblemContext
from energy_repset.core.features import Features
from energy_repset.kernels.arrays import TIE, FloatArray, IntArray, mean_magnitudes
from energy_repset.kernels.distances import squared_distances
from energy_repset.kernels.transport import transport

_FORTNIGHT = 336  # hours
_METERS_AT_ONCE = 1024
_TIE_BREAK = 1e-6  # the cost of moving a count by one, against a mean item's total of one column
_MOST_STARTS, _WORK = 200, 20_000_000  # for the swap search, a start of which costs k^3


@component
class RoundedRepresentationModel:
    r"""Assign each item wholly to one representative, and each representative to itself.

    The fractional counts $n_j$ are rounded up or down to $c_j \ge 1$ that add up to the number of
    items. Counts go further down only to make room for those below 1. A swap search from many
    starts minimises $\sum_v (\sum_j (c_j - n_j) x_{jv})^2$, where $x_{jv}$ is the mean of column
    $v$ in representative $j$ over its mean magnitude in the data.

    Items are then dealt out so that each representative's running count follows the blend's,
    which keeps the seasons that a store sees. Within a fortnight, or a batch of meters, they go
    where they are nearest and had their largest shares.

    The diagnostic `rounding_error` is the largest shift of a column's total, as a share of the
    total of its magnitudes. An assignment that is already whole is left alone.
    """

    def represent(self, context: ProblemContext, features: Features, choice: Choice) -> Choice:
        """Round the assignment."""
        n, n_parts = choice.shares.shape
        own, own_part = _own_parts(choice)
        if not is_blended(choice) and choice.shares[own, own_part].min() > 0.5:
            return choice
        magnitude = mean_magnitudes(context.values, context.step_hours)
        means = choice.locate(context.profiles.mean(axis=1)) / np.where(magnitude, magnitude, 1)
        means *= 1 if choice.factors is None else choice.factors
        least = np.bincount(own_part, minlength=n_parts)
        counts = _round_counts(choice.shares.sum(axis=0), least, means)

        labels, others = np.empty(n, dtype=np.intp), np.setdiff1d(np.arange(n), own)
        labels[own] = own_part
        if len(others):
            shares, centres = choice.shares[others], choice.locate(features.values)
            turns = _turns(choice.shares, counts, own, own_part)
            fortnight = max(2, int(_FORTNIGHT / context.mass.max()))
            size = _METERS_AT_ONCE if context.calendar is None else fortnight
            for block in np.split(np.arange(len(others)), np.arange(size, len(others), size)):
                parts, demand = np.unique(turns[block], return_counts=True)
                cost = squared_distances(features.values[others[block]], centres[parts])
                cost *= 1 - shares[block][:, parts].toarray()
                moved = transport(cost, np.ones(len(block)), demand.astype(float))
                labels[others[block]] = parts[moved.argmax(axis=1)]

        mass = context.mass if choice.scale is None else context.mass * choice.scale
        shift = np.bincount(labels, context.mass, n_parts) - mass @ choice.shares
        error = np.abs(shift @ means).max() / context.mass.sum()
        return choice.reassign(labels, rounding_error=float(error))


def is_blended(choice: Choice) -> bool:
    """Whether any item is shared among representatives."""
    return bool(np.count_nonzero(choice.shares.data > 1 - 1e-9) < choice.shares.shape[0])


def _own_parts(choice: Choice) -> tuple[IntArray, IntArray]:
    """The items inside representatives, and the part that each is. Windows keep their first."""
    order = np.argsort(np.arange(len(choice.parts)) % choice.span, kind="stable")
    items, first = np.unique(choice.parts[order], return_index=True)
    return items, order[first]


def _round_counts(exact: FloatArray, least: IntArray, means: FloatArray) -> IntArray:
    """Whole counts near `exact`, at least `least`, that move the totals `exact @ means` least."""
    exact, total, k = exact.round(9), round(exact.sum()), len(exact)
    low, high = (np.maximum(way(exact), least).astype(np.intp) for way in (np.floor, np.ceil))
    while low.sum() > total:
        low = np.maximum(low - 1, least)
    gram = means @ means.T + _TIE_BREAK * np.eye(k)
    apart = np.diag(gram) + np.diag(gram)[:, None] - 2 * gram
    room, rng = np.repeat(np.arange(k), high - low), np.random.default_rng(0)

    best, least_error = low, np.inf
    for _ in range(np.clip(_WORK // k**3, 1, _MOST_STARTS)):
        counts = low + np.bincount(rng.permutation(room)[: total - low.sum()], minlength=k)
        while True:  # move one count from a row to a column, as long as that helps
            slope = 2 * gram @ (counts - exact)
            change = (apart + slope - slope[:, None]) * np.outer(counts > low, counts < high)
            if change.min() > -TIE:
                break
            counts[list(np.unravel_index(change.argmin(), change.shape))] += (-1, 1)
        if (error := float((counts - exact) @ slope)) < least_error - TIE:
            best, least_error = counts, error
    return best


def _turns(
    shares: sparse.csr_array, counts: IntArray, own: IntArray, own_part: IntArray
) -> IntArray:
    """Each part as often as it is counted, less its own item, in the order in which it falls due.

    A part's m-th turn is due at the item where its running share passes m - 1/2 counts.
    """
    columns, due = shares.tocsc(), []
    for part, count in enumerate(counts):
        span = slice(columns.indptr[part], columns.indptr[part + 1])
        items, running = columns.indices[span], np.cumsum(np.maximum(columns.data[span], 0))
        times = np.zeros(count)
        if len(items) and count:
            times = items[np.searchsorted(running, (np.arange(count) + 0.5) / count * running[-1])]
        for item in own[own_part == part]:
            times = np.delete(times, np.abs(times - item).argmin())
        due.append(times)
    parts = np.repeat(np.arange(len(counts)), [len(times) for times in due])
    return np.asarray(parts[np.argsort(np.concatenate(due), kind="stable")])
