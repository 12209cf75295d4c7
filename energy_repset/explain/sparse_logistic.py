"""Logistic regression on a few of many standardised inputs.

Throughout, `side` is the class of each point, and `shares` are weights that sum to 1.
"""

import warnings
from dataclasses import dataclass

import numpy as np

from energy_repset.kernels.arrays import TIE, BoolArray, FloatArray, first_max

_RIDGE = 1e-4  # keeps coefficients finite where the classes are separable
_NEWTON_STEPS = 25
_MOST_EXPONENT = 700  # that does not overflow
_LEAST_GAIN = 0.01  # the share of the loss that a further term must remove


@dataclass(frozen=True, eq=False)
class Logistic:
    """A fitted model.

    Attributes:
        terms: The inputs that it uses.
        coefficients: The intercept, then a slope for each term.
        loss: The weighted log loss plus the ridge penalty.
        design: Points x coefficients: a column of ones, then the terms.
        residual: The weighted error of each point's probability.
        curvature: The second derivative of each point's weighted loss.
        hessian: The second derivatives of the loss by the coefficients.
    """

    terms: list[int]
    coefficients: FloatArray
    loss: float
    design: FloatArray
    residual: FloatArray
    curvature: FloatArray
    hessian: FloatArray


def fit_logistic(
    points: FloatArray, side: BoolArray, shares: FloatArray, terms: list[int], start: FloatArray
) -> Logistic:
    """Fit the given terms by damped Newton steps, to about a thousandth of the loss."""
    design = np.ones((len(points), 1 + len(terms)), order="F")
    design[:, 1:] = points[:, terms]
    ridge = np.array([TIE] + [_RIDGE] * len(terms))
    floor, sign = np.diag(ridge), 2.0 * side - 1
    signed_shares = sign * shares

    def at(beta: FloatArray) -> tuple[float, FloatArray]:
        """The loss, and the probability of each point's own class."""
        own = 1 / (1 + np.exp(np.minimum(-sign * (design @ beta), _MOST_EXPONENT)))
        return float(ridge @ beta**2 / 2 - shares @ np.log(own)), own

    beta, (loss, own) = start, at(start)
    for _ in range(_NEWTON_STEPS):
        residual = signed_shares * (1 - own)
        curvature = np.abs(residual) * own
        hessian = (design.T * curvature) @ design + floor
        descent = residual @ design - ridge * beta
        step = np.linalg.solve(hessian, descent)
        if descent @ step < 1e-3 * loss:
            break
        while (trial := at(beta + step))[0] > loss:
            step /= 2
        beta, (loss, own) = beta + step, trial
    return Logistic(terms, beta, loss, design, residual, curvature, hessian)


def select_forward(
    points: FloatArray, side: BoolArray, shares: FloatArray, max_terms: int
) -> Logistic:
    """Add the term of the best score test while that pays, then try to replace each in turn."""
    squares = points**2

    def extended(model: Logistic) -> Logistic:
        overlap = (model.design.T * model.curvature) @ points
        known = np.sum(overlap * np.linalg.solve(model.hessian, overlap), axis=0)
        score = (model.residual @ points) ** 2 / (model.curvature @ squares - known + _RIDGE)
        score[model.terms] = -1
        terms = [*model.terms, first_max(score)]
        return fit_logistic(points, side, shares, terms, np.append(model.coefficients, 0))

    model = extended(fit_logistic(points, side, shares, [], np.zeros(1)))
    while len(model.terms) < min(max_terms, points.shape[1]):
        margins = model.design @ model.coefficients
        if margins[side].min() > margins[~side].max():
            return model
        larger = extended(model)
        if larger.loss > model.loss * (1 - _LEAST_GAIN):
            break
        model = larger
    for term in model.terms[:-1]:
        start = np.delete(model.coefficients, 1 + model.terms.index(term))
        others = [other for other in model.terms if other != term]
        swapped = extended(fit_logistic(points, side, shares, others, start))
        if swapped.loss < model.loss:
            model = swapped
    return model


def select_by_penalty(
    points: FloatArray, side: BoolArray, shares: FloatArray, max_terms: int, penalty: float
) -> Logistic:
    """Refit the largest terms that survive an L1 penalty.

    They minimise `sum(shares * squared hinge loss) + penalty * sum(|coefficients|)`.
    """
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.svm import LinearSVC

    lasso = LinearSVC(penalty="l1", dual=False, C=1 / penalty, tol=1e-2, random_state=0)
    # Only the ranking of the terms is used, and the tree measures the cut that comes of it.
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        sizes = np.abs(lasso.fit(points, side, sample_weight=shares).coef_[0])
    terms = np.argsort(-sizes, kind="stable")[: min(max_terms, np.count_nonzero(sizes))].tolist()
    return fit_logistic(points, side, shares, terms, np.zeros(len(terms) + 1))
