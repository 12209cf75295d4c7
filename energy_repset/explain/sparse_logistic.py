"""Logistic regression on a few of many standardised inputs.

Throughout, `side` is the class of each point, and `shares` are weights that sum to 1.
"""

import warnings
from dataclasses import dataclass

import numpy as np

from energy_repset.kernels.arrays import TIE, BoolArray, FloatArray, first_max

_RIDGE = 1e-4  # keeps coefficients finite where the classes are separable
_NEWTON_STEPS = 25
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
    design = np.column_stack([np.ones(len(points)), points[:, terms]])
    ridge = np.array([TIE] + [_RIDGE] * len(terms))
    against = 1 - 2.0 * side

    def loss_at(beta: FloatArray) -> float:
        return float(shares @ np.logaddexp(0, against * (design @ beta)) + ridge @ beta**2 / 2)

    beta, loss = start, loss_at(start)
    for _ in range(_NEWTON_STEPS):
        chance = 0.5 + 0.5 * np.tanh(design @ beta / 2)
        residual, curvature = shares * (side - chance), shares * chance * (1 - chance)
        hessian = (design.T * curvature) @ design + np.diag(ridge)
        descent = residual @ design - ridge * beta
        step = np.linalg.solve(hessian, descent)
        if descent @ step < 1e-3 * loss:
            break
        while (lower := loss_at(beta + step)) > loss:
            step /= 2
        beta, loss = beta + step, lower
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
