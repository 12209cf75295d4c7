"""A few weighted points whose mean comes as near to the origin as it can.

With G the Gram matrix of a subset, plus a ridge, the best weights that sum to 1 are G^-1 1,
normalised, and their squared error is 1 / (1' G^-1 1). Schur complements give that error for
every addition or swap at once.
"""

from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from energy_repset.kernels.arrays import TIE, FloatArray, IntArray, first_max, first_min
from energy_repset.kernels.distances import squared_norms
from energy_repset.kernels.progress import progress
from energy_repset.kernels.projection import least_norm_weights

_SWAPS_TRIED = 6  # the ranking of swaps ignores the floors, so the first few are scored in full
_SHAKEN = 2  # members replaced at random on a restart; one would just be swapped back
_WHOLE_GRAM = 400  # of so few points, most rows get used, and one product makes them faster
# Many members among far more points are sought in a series of pools, at a fraction of the cost.
_FEW_MEMBERS, _FEW_POINTS, _POOL_PER_MEMBER, _STEPS_PER_POOL = 48, 4000, 10, 15


@dataclass(frozen=True, eq=False)
class _Subset:
    members: IntArray
    gram: FloatArray  # members x N
    inverse: FloatArray  # of its members x members part
    error: float


class Matcher:
    """Minimises |sum_i w_i x_i|^2 + ridge |w|^2 over weights w >= floor that sum to 1.

    Args:
        points: N x features, with the target subtracted.
        floor: The least weight of each point, if chosen. They sum to at most 1.
        ridge: Positive. It evens out the weights where the points leave them open.
        exposure: N x risks, if any. For each risk, the least entry among the chosen is added to
            the objective, whatever their weights.
    """

    def __init__(
        self,
        points: FloatArray,
        floor: FloatArray,
        ridge: float,
        exposure: FloatArray | None = None,
    ) -> None:
        self.points, self.floor, self.ridge = points, floor, ridge
        self.exposure = np.zeros((len(points), 0)) if exposure is None else exposure
        self._norms, self._worst_exposure = squared_norms(points) + ridge, self.exposure.max(axis=0)
        self._row = lru_cache(maxsize=max(2**24 // len(points), 1))(self._gram_row)

    def search(self, k: int, kept: IntArray, steps: int, rng: np.random.Generator) -> IntArray:
        """Add greedily, swap until stable, then shake the best subset and swap again.

        Args:
            k: The size of the subset.
            kept: Points that are in it in any case.
            steps: How many times all swaps are scored. With 0 the greedy subset stands.
            rng: Draws the shakes.

        Returns:
            The sorted positions of the subset.
        """
        if k == len(self.points):
            return np.arange(k)
        members = kept if len(kept) else np.array([first_min(self._norms)])
        if k <= _FEW_MEMBERS or len(self.points) <= max(_FEW_POINTS, 2 * _POOL_PER_MEMBER * k):
            return np.sort(self._improve(members, k, len(kept), steps, rng))
        for done in progress(range(0, steps or 1, _STEPS_PER_POOL), "Matching"):
            pool = self._pool(members, _POOL_PER_MEMBER * k, rng)
            part = Matcher(self.points[pool], self.floor[pool], self.ridge, self.exposure[pool])
            start, effort = np.searchsorted(pool, members), min(steps - done, _STEPS_PER_POOL)
            members = pool[part._improve(start, k, len(kept), effort, rng)]
        return np.sort(members)

    def weights(self, members: IntArray) -> FloatArray:
        """The exact best weights of a subset."""
        vertices = np.hstack([self.points[members], np.sqrt(self.ridge) * np.eye(len(members))])
        return least_norm_weights(vertices, self.floor[members])

    def error(self, members: IntArray, weights: FloatArray) -> float:
        """The objective for a subset and its weights."""
        gap = weights @ self.points[members]
        return float(gap @ gap + self.ridge * weights @ weights + self._exposed(members))

    def _pool(self, members: IntArray, size: int, rng: np.random.Generator) -> IntArray:
        """The members, the best against each risk, those most opposed to the gap, and others."""
        gap = self.weights(members) @ self.points[members]
        opposed = np.argsort(self.points @ gap / np.sqrt(self._norms), kind="stable")[: size // 2]
        others = rng.choice(len(self.points), size // 2, replace=False)
        return np.unique(np.r_[members, self.exposure.argmin(axis=0), opposed, others])

    def _improve(
        self, members: IntArray, k: int, fixed: int, steps: int, rng: np.random.Generator
    ) -> IntArray:
        """The best subset reached from `members`, of which the first `fixed` stay in place."""
        best = current = self._subset(members if len(members) == k else self._grown(members, k))
        stable: set[frozenset[int]] = set()  # most shakes lead back to one of these
        for _ in progress(range(steps if fixed < k else 0), "Matching"):
            key = frozenset(current.members.tolist())
            swapped = current if key in stable else self._swap(current, fixed)
            if swapped.error < best.error * (1 - TIE):
                best = swapped
            if swapped is current:
                stable.add(key)
                swapped = self._shake(best, fixed, rng)
            current = swapped
        return best.members

    def _grown(self, members: IntArray, k: int) -> IntArray:
        """Add the point that gains most until there are k, each as a row of a Cholesky factor."""
        chosen, factor = members.tolist(), np.empty((k, len(self.points)))
        # What a regression on the members leaves of each point's norm, and of the number 1.
        schur_complement, rest = self._norms, np.ones(len(self.points))
        for place in range(k):
            if place == len(chosen):
                gain = rest * np.abs(rest) / schur_complement
                gain[chosen] = -np.inf
                chosen.append(first_max(gain))
            point = chosen[place]
            pivot = np.sqrt(schur_complement[point])
            (row,) = self._gram_rows(np.array([point]))
            factor[place] = (row - factor[:place, point] @ factor[:place]) / pivot
            rest -= factor[place] * (rest[point] / pivot)
            schur_complement = np.maximum(schur_complement - factor[place] ** 2, self.ridge)
        return np.array(chosen)

    def _exposed(self, members: IntArray) -> float:
        return float(self.exposure[members].min(axis=0).sum())

    def _exposed_by_swap(self, members: IntArray) -> FloatArray:
        """Members x N: the exposure if that member leaves and that point enters."""
        held = np.vstack([self.exposure[members], self._worst_exposure])
        least, second = np.sort(held, axis=0)[:2]
        covers = (held.argmin(axis=0) == np.arange(len(members))[:, None]).astype(float)
        exposed: FloatArray = np.empty((len(members), len(self.points)))
        exposed[:] = (least.sum() + covers @ (second - least))[:, None]
        helpful = np.flatnonzero((self.exposure < second).any(axis=1))
        offered = np.minimum(self.exposure[helpful], second)
        kept = np.minimum(offered, least)
        exposed[:, helpful] = covers @ (offered - kept).T + kept.sum(axis=1)
        return exposed

    def _gram_rows(self, members: IntArray) -> FloatArray:
        if len(self.points) <= _WHOLE_GRAM:
            return self._gram[members]
        return np.array([self._row(point) for point in members.tolist()])

    @cached_property
    def _gram(self) -> FloatArray:
        return np.asarray(self.points @ self.points.T + self.ridge * np.eye(len(self.points)))

    def _gram_row(self, point: int) -> FloatArray:
        row: FloatArray = self.points @ self.points[point]
        row[point] += self.ridge
        return row

    def _subset(self, members: IntArray) -> _Subset:
        gram = self._gram_rows(members)
        # Not SciPy's Cholesky: its own BLAS threads would contend with NumPy's at every step.
        inverse = np.linalg.inv(gram.take(members, axis=1))
        error = self._rough_error(members, inverse.sum(axis=1), inverse.diagonal())
        return _Subset(members, gram, inverse, error)

    def _rough_error(self, members: IntArray, raw: FloatArray, diagonal: FloatArray) -> float:
        """The objective, from the row sums and the diagonal of the inverse.

        Each weight below its floor adds what it would cost to raise that one alone.
        """
        weights = raw / raw.sum()
        lack = np.maximum(self.floor[members] - weights, 0)
        variance = np.maximum(diagonal - raw * weights, TIE * diagonal)
        return float(1 / raw.sum() + (lack**2 / variance).sum() + self._exposed(members))

    def _newcomers(self, subset: _Subset) -> tuple[IntArray, FloatArray, FloatArray, FloatArray]:
        """Other points, their regression on the members, what it leaves, and their raw weights."""
        outside = np.delete(np.arange(len(self.points)), subset.members)
        gram = subset.gram.take(outside, axis=1)
        slopes = subset.inverse @ gram
        explained = np.einsum("ij,ij->j", gram, slopes)
        schur_complement = np.maximum(self._norms[outside] - explained, self.ridge)
        return outside, slopes, schur_complement, (1 - slopes.sum(axis=0)) / schur_complement

    def _swap(self, subset: _Subset, fixed: int) -> _Subset:
        """The best of the most promising swaps, or `subset` itself if none gains."""
        outside, slopes, schur_complement, raw = self._newcomers(subset)
        before, diagonal = subset.inverse.sum(axis=1), subset.inverse.diagonal()
        # Members x outside: the inverse's row sums and diagonal once that point has entered.
        relative_slopes = slopes / schur_complement
        sums, pivots = before[:, None] - slopes * raw, diagonal[:, None] + slopes * relative_slopes
        shift = sums / pivots
        # The objective but for the floors, for each member that leaves and each point that enters.
        merit = before.sum() + raw**2 * schur_complement - sums * shift
        bound = 1 / np.maximum(merit, TIE / subset.error)
        bound += self._exposed_by_swap(subset.members).take(outside, axis=1)
        bound[:fixed] = np.inf
        entering = raw + shift * relative_slopes
        hopeful = np.flatnonzero((bound < subset.error * (1 - TIE)) & (entering > 0))
        bounds, best, least = bound.ravel()[hopeful], None, subset.error
        for _ in range(min(_SWAPS_TRIED, len(hopeful))):
            if bounds[turn := first_min(bounds)] >= least * (1 - TIE):
                break
            bounds[turn] = np.inf
            out, entrant = swap = divmod(hopeful[turn], len(outside))
            column = subset.inverse[out] + slopes[:, entrant] * relative_slopes[swap]
            members = subset.members.copy()
            own_sums = sums[:, entrant] - column * shift[swap]
            own_diagonal = pivots[:, entrant] - column**2 / pivots[swap]
            members[out], own_sums[out] = outside[entrant], entering[swap]
            own_diagonal[out] = diagonal[out] / (schur_complement[entrant] * pivots[swap])
            if (error := self._rough_error(members, own_sums, own_diagonal)) < least * (1 - TIE):
                best, least = members, error
        return subset if best is None else self._subset(best)

    def _shake(self, subset: _Subset, fixed: int, rng: np.random.Generator) -> _Subset:
        members = subset.members.copy()
        outside = np.delete(np.arange(len(self.points)), members)
        count = min(_SHAKEN, len(members) - fixed, len(outside))
        places = fixed + rng.permutation(len(members) - fixed)[:count]
        members[places] = rng.choice(outside, count, replace=False)
        return self._subset(members)
