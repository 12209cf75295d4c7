"""Factors on the representatives' values: meeting totals, and carrying values to other columns."""

from dataclasses import replace

import numpy as np

from energy_repset.core.choice import Choice
from energy_repset.core.context import ProblemContext
from energy_repset.core.layout import Layout
from energy_repset.kernels.arrays import BoolArray, FloatArray, IntArray

_WIDEST, _HALVINGS = 12.0, 48  # the common factor is found between exp(-12) and exp(12)
_NEAR_ENOUGH = 0.01  # of a total


def with_totals(context: ProblemContext, choice: Choice, factors: FloatArray) -> Choice:
    """The choice with these factors, times the one for each column that meets its total.

    Values stay within each column's range, and kept periods stay real.
    """
    layout = Layout.of(context, replace(choice, factors=None, breaks=None))
    real, wanted = context.values[layout.rows], context.step_hours @ context.values
    is_free = ~np.isin(choice.parts, choice.kept)[:, None]
    below, above = np.outer([-_WIDEST, _WIDEST], np.ones(len(wanted)))
    for _ in range(_HALVINGS):
        middle = (below + above) / 2
        scaled = np.where(is_free, factors * np.exp(middle), 1)
        reached = layout.weights @ context.scaled(real, scaled[layout.part])
        is_short = np.where(context.extremes[1] > 0, reached < wanted, reached > wanted)
        below, above = np.where(is_short, middle, below), np.where(is_short, above, middle)
    is_met = np.isclose(layout.weights @ real, wanted, 1e-9, 0) & (factors == 1).all(axis=0)
    return replace(choice, factors=np.where(is_met | (context.spread == 0), 1, scaled))


def missed_totals(context: ProblemContext, choice: Choice, counts: BoolArray) -> list[str]:
    """Each column that `counts` and is far from its total, with its mean and the true one."""
    layout = Layout.of(context, choice)
    reached = layout.weights @ layout.values() / context.mass.sum()
    means = context.step_hours @ context.values / context.mass.sum()
    allowed = _NEAR_ENOUGH * np.abs(means - context.pivots)
    missed = np.flatnonzero(counts & (np.abs(reached - means) > allowed))
    return [f"{context.columns[c]} ({reached[c]:.4g} for {means[c]:.4g})" for c in missed]


def proportional_columns(
    new: ProblemContext, old: ProblemContext
) -> tuple[IntArray, IntArray, FloatArray]:
    """The new columns that are a multiple of an old one, those old ones, and the multiples."""
    signs = np.random.default_rng(0).normal(size=(2, len(old.values)))
    (first, second), (old_first, old_second) = signs @ new.values, signs @ old.values
    found = []
    for column in np.flatnonzero(new.spread):
        is_like = np.isclose(first[column] * old_second, second[column] * old_first, 1e-3, 0)
        like = np.flatnonzero(is_like & (old.spread > 0))
        for source in sorted(like, key=lambda c: str(old.columns[c]) != str(new.columns[column])):
            ratio, tolerance = new.spread[column] / old.spread[source], 1e-5 * new.spread[column]
            ratio = np.copysign(ratio, first[column] * old_first[source])
            if np.allclose(new.values[:, column], ratio * old.values[:, source], 1e-6, tolerance):
                found.append((column, source, ratio))
                break
    columns, sources, ratios = np.array(found).reshape(-1, 3).T
    return columns.astype(np.intp), sources.astype(np.intp), ratios
