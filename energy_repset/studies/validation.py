"""Whether the representatives are enough: a proof on a network, and an estimate without one."""

import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd

from energy_repset.core.config import Positive, component
from energy_repset.core.errors import ConfigError, SolverError, counted, warn
from energy_repset.core.result import RepSetResult
from energy_repset.core.slices import SlicedResult, slices_of
from energy_repset.core.vocabulary import SCENARIO
from energy_repset.kernels.progress import progress
from energy_repset.networks.bounds import Planes, excess
from energy_repset.networks.outcome import SURPLUS, UNSERVED, as_it_ran, misses, needs_slack
from energy_repset.networks.tables import Network
from energy_repset.networks.trials import Trials
from energy_repset.objectives.regret import yardstick_for
from energy_repset.planning.reference import PLANTS
from energy_repset.studies.models import is_network

MAX_RUNS = 500
GOOD, POOR = 0.03, 0.10
"""The regrets up to which a selection is called good, and from which poor."""

_ESTIMATE_DOUBT = 3  # an estimate is called good only at a third of the limit


@dataclass(frozen=True, eq=False, repr=False)
class Validation:
    """What a plan that is made on a result truly costs. It prints as a verdict.

    Attributes:
        result: The representatives.
        reduced_cost: The reduced model's objective; NaN for an estimate.
        cost: The true cost of its plan over the whole series, slack included.
        capacities: That plan, by component and name.
        unserved: `what` it misses, `where`, on which `day`, and the `amount`: MWh of energy, or a
            limit's own unit. A generator of fixed size at 1,000 or more a MWh counts as shedding.
        best_cost: The true cost of the best plan that was found on the way.
        best_capacities: That plan.
        lower_bound: No plan costs less. NaN for an estimate, which proves nothing.
        history: After each round, the `seconds` so far, the `best_cost` and the `lower_bound`.
        notes: What was assumed, and why it stopped early if it did.
    """

    result: RepSetResult | SlicedResult
    reduced_cost: float
    cost: float
    capacities: pd.Series
    unserved: pd.DataFrame
    best_cost: float
    best_capacities: pd.Series
    lower_bound: float = np.nan
    history: pd.DataFrame = field(default_factory=pd.DataFrame)
    notes: tuple[str, ...] = ()
    _solved: Callable[[], Network] | None = None

    @property
    def k(self) -> int:
        """The number of representatives, of an investment period if there are several."""
        return max(own.choice.k for own in slices_of(self.result))

    @property
    def is_estimate(self) -> bool:
        """Whether the figures are of the built-in reference model."""
        return self._solved is None

    @property
    def regret(self) -> float:
        """`cost / best_cost - 1`. On a network, the least that regret can be at slack's price."""
        return excess(self.cost, self.best_cost)

    @property
    def regret_bound(self) -> float:
        """`cost / lower_bound - 1`: the true regret is at most this. NaN for an estimate."""
        return np.nan if self.is_estimate else excess(self.cost, self.lower_bound)

    @cached_property
    def network(self) -> Network:
        """The full network as it really ran at these capacities; None for an estimate."""
        return self._solved and self._solved()

    @property
    def grade(self) -> str:
        """`"good"` if proven within 3% or estimated within 1%, `"poor"` from 10%, or `"fair"`."""
        most = self.regret * _ESTIMATE_DOUBT if self.is_estimate else self.regret_bound
        return "good" if most <= GOOD else "poor" if self.regret >= POOR else "fair"

    @property
    def verdict(self) -> str:
        """One sentence."""
        chosen, grade = counted(self.k, slices_of(self.result)[0].context.noun), self.grade
        chosen += " for each investment period" * isinstance(self.result, SlicedResult)
        are, look = ("is", "looks") if self.k == 1 else ("are", "look")
        said = {"good": f"{look} good", "fair": "may do", "poor": f"{are} not enough"}[grade]
        if self.is_estimate:
            return f"{chosen} {said}: regret is about {self.regret:.1%}, by an estimate."
        if grade == "good":
            return f"{chosen} {are} enough, proven within {_rounded_up(self.regret_bound)}."
        most = f" and at most {_rounded_up(self.regret_bound)}" * bool(
            np.isfinite(self.regret_bound)
        )
        return f"{chosen} {said}: the plan costs at least {self.regret:.1%}{most} too much."

    def __repr__(self) -> str:
        lines = [self.verdict]
        if not self.is_estimate:
            lines.append(
                f"Cost {self.cost:.6g} over the whole series, and {self.reduced_cost:.6g} on the "
                f"representatives. Best {self.best_cost:.6g}, lower bound {self.lower_bound:.6g}."
            )
        for what, rows in self.unserved.groupby("what"):
            days = f" on {counted(count, 'day')}" if (count := rows["day"].nunique()) else ""
            unit = " MWh" * (what in (UNSERVED, SURPLUS) and not self.is_estimate)
            lines.append(f"Missed: {what}, {rows['amount'].sum():,.4g}{unit}{days}.")
        return "\n".join([*lines, *self.notes])


@component
class Effort:
    """The arguments of `validate`, checked."""

    gap: Positive
    time_limit: Positive | None
    slack_price: Positive | None
    n_jobs: int | None


def validate(
    result: RepSetResult | SlicedResult,
    network: Network = None,
    gap: float = 0.01,
    time_limit: float | None = None,
    *,
    solver_name: str = "highs",
    solver_options: Mapping[str, Any] | None = None,
    extra_functionality: Callable[..., None] | None = None,
    model_kwargs: Mapping[str, Any] | None = None,
    slack_price: float | None = None,
    n_jobs: int | None = None,
    **reduction: Any,
) -> Validation:
    """Plan on a result, run that plan over the whole series, and bound its regret.

    The full model is never solved for its capacities. It is only run at given ones, and each run
    tightens a lower bound on the cost of any plan. That bound holds whenever it stops, Ctrl-C
    included.

    Args:
        result: Periods by any method, over the network's snapshots.
        network: A linear PyPSA network. Without one, regret is estimated on the built-in
            reference model, under costs on which no selection is chosen.
        gap: It stops once the best plan is proven within this share of the optimum.
        time_limit: Or after these seconds. The result's own plan is run to the end in any case,
            and so is any run of another solver than HiGHS.
        solver_name: As for PyPSA's `optimize`. Only HiGHS is warm-started.
        solver_options: As for `optimize`.
        extra_functionality: As for `optimize`. It is called on the full and the reduced network.
        model_kwargs: Further arguments of `create_model`, such as `transmission_losses`.
        slack_price: What an unserved MWh costs, and a unit beyond a global limit. By default ten
            times the dearest fuel, and at least a tenth of the yearly cost of the dearest MW.
        n_jobs: How many plans run at once, on joblib's threads or its configured backend. The
            bounds hold for any number, but differ with it.
        **reduction: Options of `to_pypsa`, such as `within_period`.
    """
    effort, start = Effort(gap, time_limit, slack_price, n_jobs), time.monotonic()
    is_result = isinstance(result, RepSetResult | SlicedResult)
    if not (is_result and (network is None or is_network(network))):
        raise ConfigError("validate takes a result, and then a PyPSA network or nothing.")
    if network is None:
        if reduction or solver_options or extra_functionality or model_kwargs or slack_price:
            raise ConfigError("Those options concern a network. Give one, or leave them out.")
        if isinstance(result, SlicedResult) or SCENARIO in result.context.columns.names:
            raise ConfigError(
                "An estimate is of one system. Give the network, or one slice or scenario."
            )
        return _estimate(result)
    trials = Trials(
        network,
        solver_name,
        solver_options,
        extra_functionality,
        slack_price,
        **(model_kwargs or {}),
    )
    reduced_cost, plan = trials.plan(result, whole_numbers=True, horizon="data", **reduction)
    own, has_whole_numbers = trials.run(plan), trials.program.is_integer.any()
    planes = Planes(trials.stretches(), own, reduced_cost)
    if has_whole_numbers:
        own = trials.run(plan, whole_numbers=True)
    history, notes = _tighten(trials, planes, effort, start)

    best = own if has_whole_numbers else planes.best
    if has_whole_numbers:
        history["best_cost"] = best.cost
        notes.append(
            "The bound relaxes whole numbers. The cost keeps them, so only this plan has one."
        )
    if solver_name != "highs" and len(history) > 1:
        seconds = history["seconds"].diff().mean()
        notes.append(f"{solver_name} is not warm-started, so each run took {seconds:.2g} s.")
    for name, run in {"This plan": own, "The best plan": best}.items():
        if needs_slack(trials, run):
            notes.append(
                f"{name} needs slack, at {trials.slack_price:,.0f} a unit: "
                "the network as it is could not run."
            )
    capacities = partial(pd.Series, index=trials.capacities.index)
    return Validation(
        result,
        reduced_cost,
        own.cost,
        capacities(own.plan),
        misses(trials, own),
        best.cost,
        capacities(best.plan),
        min(planes.lower_bound, best.cost),
        history,
        tuple(notes),
        partial(as_it_ran, trials, own),
    )


def _tighten(
    trials: Trials, planes: Planes, effort: Effort, start: float
) -> tuple[pd.DataFrame, list[str]]:
    """Run plans until the gap is closed. Returns the history, and why it stopped if it is not."""
    from joblib import effective_n_jobs

    rows, at_once = [], effective_n_jobs(effort.n_jobs)
    reason, remedy = f"{MAX_RUNS:,} runs", "Ask for a wider gap."
    try:
        for _ in progress(range(0, MAX_RUNS, at_once), "Closing the gap"):
            rows.append((time.monotonic() - start, planes.best.cost, planes.lower_bound))
            if planes.gap <= effort.gap:
                break
            if (left := (effort.time_limit or np.inf) - rows[-1][0]) <= 0:
                raise TimeoutError
            planes.add(*trials.run_all(planes.next_plans(effort.gap, at_once), left))
    except (TimeoutError, KeyboardInterrupt) as stop:
        reason = "the time limit" if isinstance(stop, TimeoutError) else "Ctrl-C"
        remedy = "Allow more time to narrow the gap."
    except SolverError as error:
        reason, remedy = "a solver's failure", str(error)
    notes = []
    if planes.gap > effort.gap:
        left_open = f"with a gap of {planes.gap:.1%}. The bounds hold"
        if np.isinf(planes.gap):
            left_open = "before it had a useful lower bound. The regret is at least as given"
        notes.append(f"It stopped at {reason}, {left_open}.")
        warn(f"validate: {notes[0]} {remedy}")
    return pd.DataFrame(rows, columns=["seconds", "best_cost", "lower_bound"]), notes


def _estimate(result: RepSetResult) -> Validation:
    if (yardstick := yardstick_for(result)) is None:
        raise ConfigError(
            "validate needs a network, or a series whose demand and supply can be told. Select "
            'with demand= and supply=, which other methods take with features="planning".'
        )
    plans, costs, lost = yardstick.judge(result)
    system, is_better = yardstick.model.system, costs < yardstick.costs
    index = pd.MultiIndex.from_tuples(
        [
            *(("supply", name) for name in system.roles.supply),
            *(("plant", name) for name in PLANTS),
        ],
        names=["component", "name"],
    )
    unit = system.units[0] / np.pad(
        system.units[system.loads :], (0, len(PLANTS)), constant_values=1
    )
    energy = lost.mean() * system.units[0] * result.context.mass.sum()
    unserved = pd.DataFrame({"what": [UNSERVED], "where": "all", "day": pd.NaT, "amount": energy})
    worst = np.max(costs / np.minimum(costs, yardstick.costs)) - 1
    note = (
        f"This is an estimate on a one-node model: the mean over {len(costs)} sets of costs, "
        f"of which the worst gives {worst:.1%}. Give a PyPSA network for a proof."
    )
    return Validation(
        result,
        np.nan,
        float(costs.mean()),
        pd.Series(unit * plans.mean(axis=0), index),
        unserved[unserved["amount"] > 0],
        float(np.minimum(costs, yardstick.costs).mean()),
        pd.Series(unit * np.where(is_better[:, None], plans, yardstick.plans).mean(axis=0), index),
        notes=(note,),
    )


def _rounded_up(share: float) -> str:
    return f"{np.ceil(1000 * share) / 1000:.1%}"
