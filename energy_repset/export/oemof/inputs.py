"""The time index, the `tsa_parameters` and the profiles of an aggregated model."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from energy_repset.core.errors import ConfigError, listing
from energy_repset.core.horizon import Horizon, calendar_of, horizon_factor
from energy_repset.core.result import RepSetResult
from energy_repset.core.slicer import HOUR
from energy_repset.export.counts import Order, refuse_gaps, rounded, warn_if_rounded


@dataclass(frozen=True, eq=False)
class OemofInputs:
    """What an aggregated `EnergySystem` takes.

    Attributes:
        timeindex: A regular artificial index, with one point more than there are steps.
        tsa_parameters: `timesteps_per_period`, `order` and, if there are any, `segments`.
        profiles: The representatives end to end, in the input's columns.
    """

    timeindex: pd.DatetimeIndex
    tsa_parameters: dict[str, Any]
    profiles: pd.DataFrame


def to_oemof(result: RepSetResult, *, horizon: Horizon = None) -> OemofInputs:
    """The inputs of an aggregated oemof.solph model.

    Call [`correct_oemof`][energy_repset.export.correct_oemof] on the model before solving it.

    Args:
        result: Whole periods of one length, each assigned to one representative: see
            [`rounded`][energy_repset.export.rounded]. A day with a clock change counts as 24 hours,
            and a week without its 29 February as seven days.
        horizon: oemof counts every period, so data of several years needs `"data"`, with
            `ep_costs` and limits for all those years.
    """
    calendar, context = calendar_of(result, "oemof"), result.context
    refuse_gaps(result, "oemof")
    if result.choice.runs:
        raise ConfigError(
            "oemof repeats periods of one length, but these runs differ. Leave tsa_parameters "
            "out and build its timeindex from result.step_hours."
        )
    if len(partial := context.items[~calendar.seen.all(axis=1)]):
        raise ConfigError(
            f"oemof would count the partial {context.noun}s {listing(partial)} in full. "
            f"Trim the data to whole {context.noun}s."
        )
    if not np.isclose(horizon_factor(float(context.mass.sum()), horizon), 1, rtol=2e-4):
        raise ConfigError(
            'oemof counts every period once and cannot scale to a horizon. Pass horizon="data", '
            "and give ep_costs and limits for the whole length of the data."
        )
    if result.roles:  # the blends of a planning result only follow the seasons
        given, result = result, rounded(result)
        warn_if_rounded(given, result, "oemof")
    order = Order.of(result, "oemof")
    parameters: dict[str, Any] = {
        "timesteps_per_period": len(context.slot_names),
        "order": order.sequence.tolist(),
    }
    if order.steps.shape[1] < len(context.slot_names):
        if calendar.step != HOUR:
            raise ConfigError(
                "oemof reads the length of a segment both as hours and as steps. "
                "Select without segments, or resample the data to hours."
            )
        hours = result.layout.hours[order.steps]
        parameters["segments"] = {where: round(length) for where, length in np.ndenumerate(hours)}
    start, step = calendar.index[0].tz_localize(None), pd.Timedelta(calendar.step)
    return OemofInputs(
        pd.date_range(start, periods=order.steps.size + 1, freq=step),
        parameters,
        pd.DataFrame(result.values[order.steps.ravel()], columns=context.columns),
    )
