"""A PyPSA network with investment periods or scenarios, as a model that tries selections."""

from collections.abc import Mapping, Sequence
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd

from energy_repset.core.result import RepSetResult
from energy_repset.core.slices import SlicedResult
from energy_repset.kernels.arrays import FloatArray
from energy_repset.networks.reduction import pypsa_series
from energy_repset.networks.roles import Structure
from energy_repset.networks.tables import (
    Network,
    bare,
    inputs_of_every_scenario,
    rows_of,
    with_tables,
)
from energy_repset.networks.trials import Trials
from energy_repset.studies.models import Trial, remarks_on, tried
from energy_repset.studies.slicing import Task


class PathwayModel:
    """It plans on the periods of all searches at once, and tells each what concerns it.

    Args:
        network: The full network.
        tz: As for `pypsa_series`.
        options: Those of `Trials`.

    Attributes:
        series: The network's series.
    """

    def __init__(self, network: Network, tz: str | None, options: Mapping[str, Any]) -> None:
        self._network, self._options, self.series = network, options, pypsa_series(network, tz)
        self._inputs = inputs_of_every_scenario(network)
        self._structures: dict[int | None, Structure] = {}

    def structure(self, periods: Sequence[int | None]) -> Structure:
        """The first scenario with what is active in a period, or for several periods in any."""
        period = periods[0] if len(periods) == 1 else None
        if period not in self._structures:
            self._structures[period] = self._structure(period)
        return self._structures[period]

    @property
    def remarks(self) -> tuple[str, ...]:
        """What the trials assumed."""
        return remarks_on(self._trials)

    def __call__(self, tasks: Sequence[Task], found: Sequence[RepSetResult]) -> list[Trial]:
        """Plan on what each task found, and run that plan over every snapshot and scenario."""
        results = {
            label: result
            for task, own in zip(tasks, found, strict=True)
            for label, result in task.results(own).items()
        }
        whole = SlicedResult(results, ("period",)) if self._network.has_periods else results[None]
        parts = [(self.structure(list(task.slices)), partial(self._rows, task)) for task in tasks]
        return tried(self._trials, whole, parts)

    @cached_property
    def _trials(self) -> Trials:
        return Trials(self._network, **self._options)

    def _structure(self, period: int | None) -> Structure:
        network, series, rows = self._network, self.series, rows_of(self._network, period)
        tables = {
            key: table.iloc[rows]
            for key, table in self._inputs.items()
            if key[1] in network.c[key[0]].static  # series of the user's own have no role
        }
        plain = with_tables(network, network.snapshot_weightings.iloc[rows], tables)
        for component in plain.components if period is not None else ():
            if "build_year" in component.static:
                component.static["active"] = network.c[component.name].get_active_assets(period)
        if network.has_scenarios:
            plain, series = plain.get_scenario(network.scenarios[0]), series[network.scenarios[0]]
        return Structure(plain, series)

    def _rows(self, task: Task, table: FloatArray) -> FloatArray:
        """A table over the model's steps, on those of a task's search."""
        network, series = self._network, []
        for (period, scenario), member in task.members.items():
            rows, stamps = rows_of(network, period), member.index
            own = pd.DatetimeIndex(bare(network.snapshots[rows]))
            steps = rows.start + own.get_indexer(stamps.tz_convert(None) if stamps.tz else stamps)
            before = 0 if scenario is None else network.scenarios.get_loc(scenario)
            series.append(table[before * len(network.snapshots) + steps])
        return np.asarray(task.in_turn(series))
