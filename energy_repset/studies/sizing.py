"""How few periods and steps will do."""

import math
import warnings
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Annotated, Any

import pandas as pd
from pydantic import Field

from energy_repset.core.config import Count, NonNegative, component
from energy_repset.core.context import SLICING, ProblemContext, as_context
from energy_repset.core.errors import ConfigError, SolverError
from energy_repset.core.result import RepSetResult
from energy_repset.kernels.arrays import TIE
from energy_repset.kernels.progress import progress
from energy_repset.objectives.moments import MeanError
from energy_repset.objectives.objective_set import ObjectiveSet
from energy_repset.planning.search import PlanningSearch
from energy_repset.resolver import workflow_at
from energy_repset.workflow import Workflow

Recipe = str | Workflow | Callable[[int], Workflow]

MAX_K = 400
"""The greatest k that `smallest_k` tries by default."""

_ROUNDING = 1e-12


def smallest_k(
    data: pd.DataFrame | ProblemContext,
    max_error: float | Mapping[str, float],
    workflow: Recipe = "ward",
    *,
    score: str | ObjectiveSet = "rmse",
    max_k: int = MAX_K,
    ks: Iterable[int] | None = None,
    **options: Any,
) -> RepSetResult:
    """The result with the fewest representatives that meets an error.

    An error need not fall as k grows, so every k is tried in turn, from 1. The planning
    search is too slow for that: k is doubled and then bisected, to one that meets the error
    where k - 1 does not. With `ks`, all of those are tried in turn.

    Args:
        data: A context, or a frame to be cut into days.
        max_error: The most that `score` may be, or such limits for several scores by name.
            One on `"mean"` is a share of each column's total.
        workflow: A method of `select`, a workflow whose search has a `k` to vary, or a function
            from k to a workflow.
        score: The name of a built-in score, or an `ObjectiveSet`, whose total counts.
        max_k: The greatest k to try.
        ks: Only these, in place of every k.
        **options: With a method's name, the options of `select`.

    Returns:
        The result, with all that was tried in `diagnostics["sizing_table"]`.
    """
    goal = Sizing(score, max_error, max_k=max_k, ks=(1,) if ks is None else tuple(ks))
    study = _Study(data, workflow, options, goal)
    most = min(goal.max_k, len(study.context))
    sizes = sorted({min(k, most) for k in (range(1, most + 1) if ks is None else goal.ks)})
    leaps = ks is None and isinstance(study.workflow(k=most).search_algorithm, PlanningSearch)
    best, missed, met = None, -1, len(sizes)  # places in `sizes`
    for _ in progress(sizes, "Sizing"):
        stride = max(missed + 1, 1) if leaps else 1
        place = (missed + met) // 2 if best else min(missed + stride, met - 1)
        if trial := study.run(sizes[place]):
            best, met = trial, place
        else:
            missed = place
        if met == missed + 1:
            break
    return study.conclude(best, "Raise max_k or max_error, or try another workflow.")


def within_budget(
    data: pd.DataFrame | ProblemContext,
    steps: int,
    workflow: Recipe = "ward",
    *,
    score: str | ObjectiveSet = "rmse",
    max_error: float | Mapping[str, float] | None = None,
    **options: Any,
) -> RepSetResult:
    """The best split of a budget of time steps into representatives and segments.

    For each number of segments, it tries the greatest k that the budget allows.

    Args:
        data: A context, or a frame to be cut into days.
        steps: The most steps in all representatives together.
        workflow: As for `smallest_k`. Its `segments` are replaced.
        score: What to minimise: the name of a built-in score, or the total of an `ObjectiveSet`.
        max_error: A limit on `score`, or limits on several scores by name, that must be met.
        **options: With a method's name, the options of `select`.

    Returns:
        The best result, with all that was tried in `diagnostics["sizing_table"]`.
    """
    goal = Sizing(score, {} if max_error is None else max_error, steps=steps)
    study, best = _Study(data, workflow, options, goal), None
    most = min(goal.steps, len(study.context))
    ks = [k for k in range(most, 0, -1) if k == most or goal.steps // k > goal.steps // (k + 1)]
    for k in progress(ks, "Sizing"):
        trial = study.run(k, goal.steps // k)
        if trial and (best is None or trial.total < best.total - TIE * abs(best.total)):
            best = trial
        if best and not study.has_merged:
            break  # a smaller k buys no detail
    return study.conclude(best, "Raise steps or max_error, or try another workflow.")


@component
class Sizing:
    """The checked arguments of a sizing study."""

    score: str | ObjectiveSet
    max_error: NonNegative | Mapping[str, NonNegative]
    max_k: Count = MAX_K
    ks: Annotated[tuple[Count, ...], Field(min_length=1)] = (1,)
    steps: Count = 1

    @property
    def limits(self) -> Mapping[str, float]:
        """The limits by name; that of a plain number is on `"total"`."""
        return self.max_error if isinstance(self.max_error, Mapping) else {"total": self.max_error}

    def objectives(self) -> ObjectiveSet:
        """The score to minimise, and with no weight any others that have a limit."""
        score: Any = self.score
        own = score if isinstance(score, ObjectiveSet) else ObjectiveSet({score: _named(score)})
        others: dict[str, Any] = {
            n: _named(n) for n in self.limits if n != "total" and n not in own.components
        }
        merged = ObjectiveSet(own.components | others, own.weights | dict.fromkeys(others, 0))
        for name in merged.components if "total" in self.limits else self.limits:
            if merged.directions[name] == "max":
                raise ConfigError(f"More of {name!r} is better, so max_error cannot limit it.")
        return replace(merged, optional=tuple(n for n in own.optional if n not in self.limits))


def _named(score: str) -> Any:
    """A limit on the mean is read as a share of each total, so that is what it gets."""
    return MeanError(share_of="total") if score == "mean" else score


@dataclass(frozen=True)
class _Trial:
    result: RepSetResult
    scores: dict[str, float]
    total: float
    caught: list[warnings.WarningMessage]


class _Study:
    """Runs one recipe at many sizes, on features made once."""

    def __init__(self, data: Any, recipe: Recipe, options: dict[str, Any], goal: Sizing) -> None:
        context = as_context(data, **{name: options.pop(name, None) for name in SLICING})
        self.context, self.objectives, self.limits = context, goal.objectives(), goal.limits
        self.workflow = partial(workflow_at, context, recipe, **options)
        self.rows: list[dict[str, Any]] = []
        self.has_merged = True  # any steps, in the last run
        self._engineer: Any = None
        self._refusal: Any = None

    def run(self, k: int, segments: int | None = None) -> _Trial | None:
        """The trial of one size, unless it misses the limits or the workflow refuses it."""
        workflow = self.workflow(k=k)
        if workflow.feature_engineer != self._engineer:
            self._engineer = workflow.feature_engineer
            self._features = self._engineer.extract(self.context)
        workflow = replace(workflow, segments=segments or workflow.segments)
        with warnings.catch_warnings(record=True, action="always") as caught:
            try:
                result = workflow.run(self.context, self._features)
            except ConfigError as error:
                self._refusal = error
                return None
            scores = self.objectives.evaluate(result)
        judged = {**scores, "total": self.objectives.weigh(scores)}
        size = {"k": result.choice.k, "segments": workflow.segments, "steps": len(result.values)}
        self.rows.append(size | judged)
        self.has_merged = len(result.values) < len(result.layout.rows)
        limits = {"total": math.inf, **self.limits}  # which NaN does not meet
        meets = all(judged[name] <= limit + _ROUNDING for name, limit in limits.items())
        return _Trial(result, scores, judged["total"], caught) if meets else None

    def conclude(self, trial: _Trial | None, remedy: str) -> RepSetResult:
        """The chosen result with its scores and the table. Only its own warnings are given."""
        if not self.rows:
            raise self._refusal
        table = pd.DataFrame(self.rows, dtype=object)
        if trial is None:
            least = table[list(self.limits or ["total"])].astype(float).min()
            reached = ", ".join(f"{n} {x:.3g}" for n, x in least.rename({"total": "score"}).items())
            raise SolverError(
                f"No size tried up to k={table['k'].max()} meets max_error. "
                f"The least reached: {reached}. {remedy}"
            )
        for warning in trial.caught:
            warnings.warn(warning.message, stacklevel=3)
        result, report = trial.result, table.where(table.notna(), None).to_dict("list")
        diagnostics = {**result.choice.diagnostics, "sizing_table": report}
        choice = replace(result.choice, diagnostics=diagnostics)
        scores = {**result.objective_scores, **trial.scores}
        return replace(result, choice=choice, objective_scores=scores)
