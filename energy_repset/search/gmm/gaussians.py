"""A mixture of Gaussians by expectation-maximisation, with shrunken covariances."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from energy_repset.kernels.arrays import FloatArray
from energy_repset.kernels.distances import squared_norms
from energy_repset.kernels.progress import progress

CovarianceType = Literal["full", "tied", "diag", "spherical"]

_FLOOR = 1e-6  # of the mean variance within components, added to each variance


@dataclass(frozen=True, eq=False)
class Gaussians:
    """Components whose weighted log density is `log_peak - |(x - centre) @ whitener|^2 / 2`.

    Attributes:
        centres: k x d.
        whiteners: k x d x r, where r is the dimension in which the components live.
        log_peaks: The log of each component's weight times its density at the centre.
    """

    centres: FloatArray
    whiteners: FloatArray
    log_peaks: FloatArray

    def posterior(self, points: FloatArray) -> tuple[FloatArray, FloatArray]:
        """The memberships, components x points, and each point's log likelihood."""
        logs = np.empty((len(self.centres), len(points)))
        for row, centre, whitener in zip(logs, self.centres, self.whiteners, strict=True):
            row[:] = squared_norms(points @ whitener - centre @ whitener) / -2
        logs += self.log_peaks[:, None]
        top = logs.max(axis=0)
        logs -= top
        shares = np.exp(np.maximum(logs, -300, out=logs), out=logs)  # exp is slow below that
        totals = shares.sum(axis=0)
        shares /= totals
        return shares, top + np.log(totals)


class GaussianFit(NamedTuple):
    """Where expectation-maximisation ended."""

    gaussians: Gaussians
    log_likelihood: float  # its weighted mean over the points
    iterations: int
    converged: bool


def fit_gaussians(
    points: FloatArray,
    mass: FloatArray,
    shares: FloatArray,
    covariance_type: CovarianceType,
    shrinkage: float,
    max_iter: int,
    tol: float,
) -> GaussianFit:
    """Fit k components, starting from `shares`, k x N.

    Args:
        points: N x d.
        mass: The weight of each point, about 1 for an ordinary one.
        shares: The first memberships.
        covariance_type: The form of the covariances.
        shrinkage: How many points' worth of the pooled covariance each component's gets.
        max_iter: The most updates.
        tol: The change in mean log likelihood below which it ends.
    """
    least = 1e-14 * float(points.var(axis=0).mean() or 1)  # for components of equal points
    likelihood = -np.inf
    for iteration in progress(range(1, max_iter + 1), "Gaussian mixture"):
        gaussians = _maximise(points, shares * mass, covariance_type, shrinkage, least)
        shares, logs = gaussians.posterior(points)
        before, likelihood = likelihood, float(mass @ logs / mass.sum())
        if abs(likelihood - before) < tol:
            return GaussianFit(gaussians, likelihood, iteration, True)
    return GaussianFit(gaussians, likelihood, max_iter, False)


def _maximise(
    points: FloatArray, weights: FloatArray, form: CovarianceType, shrinkage: float, least: float
) -> Gaussians:
    d = points.shape[1]
    sizes = weights.sum(axis=1)
    centres = weights @ points / sizes[:, None]
    scatters = np.empty((len(sizes), d, d))
    for scatter, centre, weight in zip(scatters, centres, weights, strict=True):
        spread = (points - centre) * np.sqrt(weight)[:, None]
        scatter[:] = spread.T @ spread
    pooled = scatters.sum(axis=0) / sizes.sum()
    covariances = (scatters + shrinkage * pooled) / (sizes + shrinkage)[:, None, None]
    if form == "tied":
        covariances[:] = pooled
    elif form == "diag":
        covariances *= np.eye(d)
    elif form == "spherical":
        covariances = np.einsum("kii,ab->kab", covariances, np.eye(d) / d)
    floor = max(_FLOOR * pooled.trace() / d, least)
    variances, axes = np.linalg.eigh(covariances + floor * np.eye(d))
    log_peaks = np.log(sizes / sizes.sum()) - np.log(2 * np.pi * variances).sum(axis=1) / 2
    return Gaussians(centres, axes / np.sqrt(variances)[:, None, :], log_peaks)
