"""Periods and weights chosen together to match the duration curves."""

import time
from dataclasses import KW_ONLY, replace
from typing import Any, Literal

import numpy as np

from energy_repset.core.choice import Choice
from energy_repset.core.config import Count, Patterns, Positive, Seed, component
from energy_repset.core.context import ProblemContext
from energy_repset.core.errors import ConfigError, LimitError, warn
from energy_repset.core.features import Features
from energy_repset.core.subset_search import SubsetSearch
from energy_repset.core.weighting import assign_weights
from energy_repset.kernels.arrays import TIE, BoolArray, FloatArray, IntArray
from energy_repset.kernels.matching import Matcher
from energy_repset.search.duration_curve.deviation import PROVEN_GAP, least_deviation

MAX_EXACT_CELLS = 2_000_000
"""The most items x columns x bins for the MILP."""

_DEFAULT_CELLS = 45_000_000  # items x columns x bins, in 360 MB
_DEFAULT_SECONDS = 60.0
_LEAST_DENSITY = 0.1  # of an even spread, so that empty levels do not count without bound


@component
class DurationCurveSearch(SubsetSearch):
    """Choose real periods and their weights to match each duration curve (Poncelet et al. 2017).

    With L_cb the share of time that column c is above level b, and A_cbd that share within period
    d, the MILP minimises `sum |L_cb - sum_d w_d A_cbd|` over k periods and their weights w.
    Unlike in the paper, each period stands at least for itself. The features serve only to
    assign the items, and to give each column its importance.

    Args:
        columns: Names or patterns of the columns to match; by default all, each by its importance.
        bins: The levels per column, evenly spaced: 40 by default, or down to 8 on very large data.
        method: `"swap"` is a fast local search on the squared deviations, weighted to follow the
            duration-curve RMSE. `"exact"` solves the MILP from that answer. `"auto"` is
            `"exact"` if a `time_limit` is given.
        time_limit: Seconds for `"exact"`, 60 by default. The bound is weak, so a proof is likely
            only for a few dozen periods, and an unproven answer can depend on the machine.
        max_iter: How many times the swap search scores all swaps.
        random_state: The seed of its shakes.
    """

    _: KW_ONLY
    columns: Patterns = ()
    bins: Count | None = None
    method: Literal["auto", "swap", "exact"] = "auto"
    time_limit: Positive | None = None
    max_iter: Count = 400
    random_state: Seed = 0

    def check(self, context: ProblemContext) -> None:
        """Refuse unknown columns, and a table of shares beyond the limit."""
        super().check(context)
        if self.method == "swap" and self.time_limit is not None:
            raise ConfigError('DurationCurveSearch: method="swap" takes max_iter, not time_limit.')
        width = len(context.find_columns(self.columns)) or len(context.columns)
        cells = len(context) * width * self._bins(context)
        if cells > (limit := MAX_EXACT_CELLS if self._is_exact else 4 * _DEFAULT_CELLS):
            remedy = ', or use method="swap" with no time_limit' if self._is_exact else ""
            raise LimitError(
                f"DurationCurveSearch: {cells:,} {context.noun}s x columns x bins is beyond the "
                f"limit of {limit:,}. Lower bins, name fewer columns{remedy}."
            )

    def search(self, context: ProblemContext, features: Features) -> Choice:
        """Choose the periods and weights, then assign the items to meet those weights."""
        self.check(context)
        deadline = time.monotonic() + (self.time_limit or _DEFAULT_SECONDS)
        pool = self.pool(context, features)
        gaps, emphasis = self._gaps(context, features, pool.candidates)
        floor = context.mass[pool.candidates] / context.mass.sum()
        forced = np.isin(pool.candidates, pool.kept)

        points = gaps * emphasis
        matcher = Matcher(points, floor, ridge=1e-7 * (np.vdot(points, points) / len(points) or 1))
        rng = np.random.default_rng(self.random_state)
        members = matcher.search(pool.k, np.flatnonzero(forced), self.max_iter, rng)
        weights: FloatArray = np.zeros(len(gaps))
        weights[members] = matcher.weights(members)

        diagnostics: dict[str, Any] = {"iterations": self.max_iter, "proven": False}
        if self._is_exact:
            weights, diagnostics = self._solve(gaps, floor, forced, weights, deadline)
        deviation = float(np.abs(weights @ gaps).mean())
        choice = Choice(pool.candidates[weights > 0], kept=pool.kept, diagnostics=diagnostics)
        choice = assign_weights(context, features, choice, weights[weights > 0])
        return replace(choice, scores={"level_deviation": deviation})

    @property
    def _is_exact(self) -> bool:
        return self.method == "exact" or self.time_limit is not None

    def _bins(self, context: ProblemContext) -> int:
        affordable = _DEFAULT_CELLS // (len(context) * len(context.columns))
        return self.bins or int(np.clip(affordable, 8, 40))

    def _gaps(
        self, context: ProblemContext, features: Features, candidates: IntArray
    ) -> tuple[FloatArray, FloatArray]:
        """A - L, candidates x levels, and the factor that turns each into a gap in value."""
        importance = features.importance_of(context, self.columns)
        columns, bins = np.flatnonzero(importance), self._bins(context)
        gaps = np.zeros((len(candidates), max(len(columns), 1), bins))
        emphasis = np.ones(gaps.shape[1:])
        for place, column in enumerate(columns):
            hours = _hours_by_level(context, context.values[:, column], bins)
            above = np.cumsum(hours[:, :0:-1], axis=1)[:, ::-1]
            shares = above[candidates] / hours[candidates].sum(axis=1, keepdims=True)
            gaps[:, place] = importance[column] * (shares - above.sum(axis=0) / hours.sum())
            # A gap in time is a large gap in value where the curve is steep.
            density = np.convolve(hours.sum(axis=0), [0.5, 0.5], "valid") * bins / hours.sum()
            emphasis[place] = 1 / np.sqrt(density + _LEAST_DENSITY)
        return gaps.reshape(len(candidates), -1), emphasis.ravel()

    def _solve(
        self, gaps: FloatArray, floor: FloatArray, forced: BoolArray, start: FloatArray, end: float
    ) -> tuple[FloatArray, dict[str, Any]]:
        """Refit the weights of the start, then open the choice of periods."""
        for rows in (np.flatnonzero(start), np.arange(len(start))):
            left = max(end - time.monotonic(), 0.01)
            start[rows], bound = least_deviation(
                gaps[rows], floor[rows], forced[rows], start[rows], left
            )
        total = np.abs(start @ gaps).sum()
        proven = bool(total - bound <= PROVEN_GAP * (total + gaps.shape[1]))
        gap = 0.0 if proven else float(1 - bound / total)
        if not proven:
            warn(
                "DurationCurveSearch reached its time limit without a proof, at a gap of "
                f"{gap:.0%}. The answer is feasible, and the bound is weak. Raise time_limit to "
                "search further."
            )
        return start, {"converged": proven, "gap": gap, "proven": proven}


def _hours_by_level(context: ProblemContext, series: FloatArray, bins: int) -> FloatArray:
    """Items x (bins + 1): the hours spent above exactly that many levels, set at mid-bin."""
    passed = ((series - series.min()) * (bins / np.ptp(series)) + 0.5 - TIE).astype(np.intp)
    cells = context.step_items * (bins + 1) + passed
    hours = np.bincount(cells, context.step_hours, len(context) * (bins + 1))
    return hours.astype(float).reshape(len(context), -1)
