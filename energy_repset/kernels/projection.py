"""Projection onto the hull or cone of a few vertices, and the greedy choice of those vertices."""

from typing import Literal

import numpy as np

from energy_repset.kernels.arrays import TIE, FloatArray, IntArray, first_max, row_chunks
from energy_repset.kernels.distances import squared_distances, squared_norms
from energy_repset.kernels.progress import progress

HullType = Literal["convex", "conic", "convex_with_null"]

_BATCH = 8  # projections between two looks at the bounds


class Hull:
    """The combinations w @ vertices with w >= 0.

    The weights sum to 1 ("convex"), to at most 1 ("convex_with_null") or to anything ("conic").
    """

    def __init__(self, vertices: FloatArray, kind: HullType) -> None:
        self.k, self.kind = len(vertices), kind
        if kind == "convex_with_null":
            vertices = np.vstack([vertices, np.zeros_like(vertices[0])])
        self.origin = np.zeros_like(vertices[0]) if kind == "conic" else vertices.mean(axis=0)
        # Only the span of the vertices matters, so each solve has at most k rows.
        self.basis, self.corners = np.linalg.qr((vertices - self.origin).T)

    def project(self, points: FloatArray) -> tuple[FloatArray, FloatArray]:
        """The weights of the nearest combination, points x k, and the squared distance to it."""
        weights, errors = np.empty((len(points), self.k)), np.empty(len(points))
        solve = self._onto_cone if self.kind == "conic" else self._onto_simplex
        chunks = list(row_chunks(len(points), max(points.shape[1], self.corners.size)))
        for rows in progress(chunks, "Projecting"):
            moved = points[rows] - self.origin
            found = solve(moved @ self.basis)
            moved -= found @ self.corners.T @ self.basis.T
            found[found < TIE * 1e-3 * found.max(axis=1, keepdims=True)] = 0
            weights[rows], errors[rows] = found[:, : self.k], squared_norms(moved)
        return weights, errors

    def _onto_cone(self, targets: FloatArray) -> FloatArray:
        lengths = np.linalg.norm(self.corners, axis=0)
        lengths[lengths == 0] = 1
        sizes = np.linalg.norm(targets, axis=1, keepdims=True)
        rays = np.broadcast_to(self.corners / lengths, (len(targets), *self.corners.shape))
        weights: FloatArray = _nnls(rays, targets / np.where(sizes, sizes, 1)) * sizes / lengths
        return weights

    def _onto_simplex(self, targets: FloatArray) -> FloatArray:
        """Solve min |(R - x) u|^2 + (sum u - 1)^2 over u >= 0; then w = u / sum u, exactly."""
        offsets = self.corners - targets[:, :, None]
        sizes = np.abs(offsets).max(axis=(1, 2), keepdims=True)
        ones = np.ones((len(targets), 1, offsets.shape[2]))
        systems = np.concatenate([offsets / np.where(sizes, sizes, 1), ones], axis=1)
        sides = np.zeros(systems.shape[:2])
        sides[:, -1] = 1
        found = _nnls(systems, sides)
        weights: FloatArray = found / found.sum(axis=1, keepdims=True)
        return weights


def least_norm_weights(vertices: FloatArray, floor: FloatArray) -> FloatArray:
    """The weights w >= `floor` that sum to 1 and minimise |w @ vertices|."""
    spare = max(1 - float(floor.sum()), 0)
    blend, _ = Hull(spare * vertices, "convex").project(-(floor @ vertices)[None])
    weights: FloatArray = floor + spare * blend[0]
    return weights


def _nnls(systems: FloatArray, sides: FloatArray) -> FloatArray:
    """For each system A and side b, both of about unit size, the u >= 0 of least |A u - b|."""
    from scipy.optimize import lsq_linear, nnls

    most = 30 * systems.shape[2]
    found = np.array([nnls(a, b, maxiter=most)[0] for a, b in zip(systems, sides, strict=True)])
    # On dependent columns SciPy's nnls can stop short without a word, so check that it is optimal.
    slopes = np.einsum("nij,ni->nj", systems, np.einsum("nij,nj->ni", systems, found) - sides)
    faults = np.maximum(-slopes, np.abs(slopes * found)).max(axis=1)
    for row in np.flatnonzero(~(faults < 0.1 * TIE)):
        found[row] = lsq_linear(systems[row], sides[row], (0, np.inf), "bvls", tol=1e-14).x.clip(0)
    return found


def grow_hull(
    points: FloatArray, start: IntArray, candidates: IntArray, k: int, kind: HullType, lazy: bool
) -> tuple[IntArray, int]:
    """Add to `start` the candidate farthest from the hull so far, until there are k vertices.

    Once the hull holds all candidates, the one farthest from every vertex is added instead.

    Args:
        points: Items x features.
        start: The positions of one or more first vertices.
        candidates: Sorted positions of the items that may be added.
        k: The number of vertices wanted.
        kind: The type of hull.
        lazy: Skip the projections that cannot win. A distance only falls as the hull grows, so
            its last value is an upper bound, and the picks are the same.

    Returns:
        The vertices in the order of their choice, and the number of projections made.
    """
    chosen, projections = list(start), 0
    rest = np.setdiff1d(candidates, start)
    bounds, apart, measured = np.full(len(rest), np.inf), np.full(len(rest), np.inf), 0
    for _ in progress(range(k - len(chosen)), "Hull vertices"):
        hull, farthest = Hull(points[chosen], kind), 0.0
        inside = TIE**2 * np.square(hull.corners).sum()
        order = np.argsort(-bounds, kind="stable")[: np.count_nonzero(bounds > 0)]
        for batch in np.split(order, range(_BATCH, len(order), _BATCH)):
            if not len(batch) or (lazy and bounds[batch[0]] < farthest * (1 - 2 * TIE)):
                break
            _, errors = hull.project(points[rest[batch]])
            bounds[batch] = np.where(errors > inside, errors, 0)
            farthest, projections = max(farthest, bounds[batch].max()), projections + len(batch)
        if farthest == 0:
            for vertex in chosen[measured:]:
                np.minimum(apart, squared_distances(points, points[[vertex]])[rest, 0], out=apart)
            measured = len(chosen)
        pick = first_max(bounds if farthest else apart)
        chosen.append(rest[pick])
        bounds[pick] = apart[pick] = -1
    return np.array(chosen), projections
