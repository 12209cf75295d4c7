"""The models that a selection can be tried on, and what each says of it."""

import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from energy_repset.core.context import Missing, ProblemContext, as_context
from energy_repset.core.errors import DataError, suggest
from energy_repset.core.result import RepSetResult
from energy_repset.kernels.arrays import FloatArray
from energy_repset.networks.reduction import Selection, pypsa_series
from energy_repset.networks.roles import Structure
from energy_repset.networks.tables import Network
from energy_repset.networks.trials import Trials
from energy_repset.planning import tuning

_KEYS = ("cost", "reduced_cost", "step_costs", "prices", "capacities")
_OF_NETWORKS = ("solver_name", "solver_options", "extra_functionality", "slack_price")


@dataclass(frozen=True, eq=False)
class Trial:
    """A plan that was made on a result, and run over the whole series.

    Attributes:
        cost: Its true cost.
        reduced_cost: Its cost on the result, if that is known.
        capacities: As `PlanningFeatureEngineer` takes them.
        signals: Steps x series whose means the next choice should keep, each with its weight.
        is_near_optimal: Whether no plan close by can be much cheaper, so that trials may end.
        shortfall: Where it runs out of energy, about the share by which it is too small.
    """

    cost: float
    reduced_cost: float | None
    capacities: dict[str, float]
    signals: list[tuple[FloatArray, float]]
    is_near_optimal: bool = False
    shortfall: float = 0.0


def is_network(data: object) -> bool:
    """Whether this is a PyPSA network. PyPSA is not imported to find out."""
    return "pypsa" in sys.modules and isinstance(data, sys.modules["pypsa"].Network)


def network_options(options: dict[str, Any]) -> dict[str, Any]:
    """Take from the options of `select` those that concern the network's model."""
    own = {name: options.pop(name) for name in _OF_NETWORKS if name in options}
    return {**own, **(options.pop("model_kwargs", None) or {})}


def with_roles(structure: Structure, options: dict[str, Any]) -> dict[str, Any]:
    """The options of `select`, with a network's roles unless they give others."""
    if options.keys() & {"demand", "supply", "features"}:
        return options
    roles = structure.roles()
    groups = {"demand": roles.demand, "supply": roles.supply}  # and so not by names
    return {"roles": roles, "groups": {n: g for n, g in groups.items() if g}, **options}


class NetworkModel:
    """A PyPSA network as the series to select on, and as the model that tries a selection.

    Attributes:
        context: Its series.
    """

    def __init__(
        self,
        network: Network,
        period: str | None = None,
        missing: Missing | None = None,
        tz: str | None = None,
        **options: Any,
    ) -> None:
        self._network, self._options, series = network, options, pypsa_series(network, tz)
        self.context = as_context(series, period, missing)
        self._structure = Structure(network, series)

    def with_roles(self, options: dict[str, Any]) -> dict[str, Any]:
        """The options of `select`, with the network's roles unless they give others."""
        return with_roles(self._structure, options)

    @cached_property
    def _trials(self) -> Trials:
        return Trials(self._network, **self._options)

    @property
    def remarks(self) -> tuple[str, ...]:
        """What the trials assumed."""
        return remarks_on(self._trials) if "_trials" in vars(self) else ()

    def __call__(self, result: RepSetResult) -> Trial:
        """Plan on a result, and run that plan over every snapshot."""
        stamps = self.context.index
        rows = self._network.snapshots.get_indexer(stamps.tz_convert(None) if stamps.tz else stamps)
        return tried(self._trials, result, [(self._structure, lambda table: table[rows])])[0]


def remarks_on(trials: Trials) -> tuple[str, ...]:
    """What trials assume."""
    is_relaxed = bool(trials.program.is_integer.any())
    return ("Commitment and other whole numbers were relaxed to try plans.",) * is_relaxed


def tried(
    trials: Trials,
    result: Selection,
    searches: Sequence[tuple[Structure, Callable[[FloatArray], FloatArray]]],
) -> list[Trial]:
    """Plan on a result, run that plan over every snapshot, and tell each search of it.

    Args:
        trials: The model.
        result: What all the searches found.
        searches: For each, its roles, and what takes its rows from a table over the model's steps.
    """
    reduced_cost, plan = trials.plan(result, horizon="data")
    run, built = trials.run(plan), pd.Series(plan, trials.capacities.index)
    rents, costs = trials.rents(run)[:, plan > 0], trials.step_costs(run)[:, None]
    is_flat = bool(np.abs(run.slope) @ plan <= tuning.FLAT_SLOPE * abs(run.cost))
    # If 1% more of everything saves over 1% of the cost, it sheds. Newton's step ends that.
    saving = -float(run.slope @ plan)
    shortfall = max(run.cost - reduced_cost, 0) / saving if saving > abs(run.cost) else 0.0
    found = []
    for structure, own in searches:
        signals = [(own(costs), tuning.COST_WEIGHT), (_capped(own(rents)), tuning.RENT_WEIGHT)]
        capacities = structure.capacities(built)
        found.append(Trial(run.cost, reduced_cost, capacities, signals, is_flat, shortfall))
    return found


def ask(model: Callable[[RepSetResult], Any], result: RepSetResult) -> Trial:
    """Run the user's model, and check its answer."""
    answer, context = model(result), result.context
    answer = answer if isinstance(answer, Mapping) else {"cost": answer}
    if unknown := [key for key in answer if key not in _KEYS]:
        raise DataError(f"The model returned the key {unknown[0]!r}. {suggest(unknown[0], _KEYS)}")
    cost, reduced_cost = answer.get("cost"), answer.get("reduced_cost")
    for given in (cost, 0 if reduced_cost is None else reduced_cost):
        if not isinstance(given, Real) or pd.isna(given):
            raise DataError(
                f"The model returned {given!r:.80} as its cost. Return a number, or a mapping "
                'with one under "cost".'
            )
    built = {str(name): float(size) for name, size in dict(answer.get("capacities", {})).items()}
    if not np.isfinite(list(built.values())).all():
        raise DataError(f"The model's capacities are not all finite: {built}. Leave those out.")
    signals: list[tuple[FloatArray, float]] = []
    if (costs := _by_step(answer, "step_costs", context)) is not None:
        signals.append((costs / context.step_hours[:, None], tuning.COST_WEIGHT))
    if (prices := _by_step(answer, "prices", context)) is not None and result.roles:
        columns = context.find_columns(result.roles.demand + result.roles.supply)
        signals.append((_capped(prices) * context.values[:, columns], tuning.PRICE_WEIGHT))
    return Trial(float(answer["cost"]), reduced_cost and float(reduced_cost), built, signals)


def _capped(series: FloatArray) -> FloatArray:
    """Steps x series, with the few steps of scarcity scaled down to the size of the others."""
    size = np.abs(series).sum(axis=1, keepdims=True)
    most = np.quantile(size, tuning.PRICE_CAP) or size.max()
    return np.asarray(series * np.divide(most, size, out=np.ones_like(size), where=size > most))


def _by_step(answer: Mapping[str, Any], key: str, context: ProblemContext) -> FloatArray | None:
    """(steps, 1) The mean over regions, matched by time stamp if the values have them all."""
    if (values := answer.get(key)) is None:
        return None
    if isinstance(values, pd.Series | pd.DataFrame) and context.index.isin(values.index).all():
        values = values.loc[context.index]
    array = np.asarray(values, dtype=float)
    if array.shape[:1] != (len(context.values),) or not np.isfinite(array).all():
        raise DataError(
            f"The model's {key} have the shape {array.shape}, or are not all finite. Give a row "
            f"for each of the {len(context.values):,} steps of the whole series, or leave them out."
        )
    return np.asarray(array.reshape(len(array), -1).mean(axis=1, keepdims=True))
