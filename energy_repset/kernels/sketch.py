"""Small stand-ins for large data: a sample of the rows, and the directions of most variance."""

import numpy as np

from energy_repset.kernels.arrays import FloatArray, IntArray
from energy_repset.kernels.centres import Cloud


def sample_size(k: int) -> int:
    """How many points are enough to place k centres roughly."""
    return max(4096, 40 * k)


def importance_sample(
    cloud: Cloud, size: int, rng: np.random.Generator
) -> tuple[IntArray, FloatArray]:
    """About `size` positions, and the mass that each stands for; all, if there are no more.

    Half the chance is even and half goes by squared distance from the mean, so that small far
    groups are not missed.
    """
    counted = cloud.mass > 0
    if counted.sum() <= size:
        rows = np.flatnonzero(counted)
        return rows, cloud.mass[rows]
    spread = cloud.mass * cloud.norms
    chance = np.minimum(size * (counted / counted.sum() + spread / spread.sum()) / 2, 1)
    rows = np.flatnonzero(rng.random(len(chance)) < chance)
    return rows, cloud.mass[rows] / chance[rows]


def leading_directions(
    points: FloatArray, mass: FloatArray, count: int, rng: np.random.Generator
) -> FloatArray:
    """Orthonormal directions of most variance, d x at most `count`, by subspace iteration.

    The random start mixes rows, so the order of the columns does not matter. Directions
    without variance are left out.
    """
    centred = points - mass @ points / mass.sum()
    centred *= np.sqrt(mass)[:, None]
    coordinates = rng.standard_normal((len(points), count + 8))
    for _ in range(3):
        basis = np.linalg.qr((coordinates.T @ centred).T)[0]
        coordinates = centred @ basis
    variances, turn = np.linalg.eigh(coordinates.T @ coordinates)
    directions: FloatArray = basis @ turn[:, variances >= 1e-14 * variances[-1]]
    return directions[:, ::-1][:, :count]
