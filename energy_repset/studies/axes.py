"""What `select` does with more axes than time: of a frame, a Dataset or a PyPSA network."""

from collections.abc import Callable, Sequence
from contextlib import nullcontext
from dataclasses import replace
from functools import partial
from typing import Any

import pandas as pd

from energy_repset.core.config import as_tuple
from energy_repset.core.context import ProblemContext, as_context
from energy_repset.core.errors import ConfigError
from energy_repset.core.result import RepSetResult
from energy_repset.core.slices import CALENDAR_PARTS, SlicedResult, Split, naming, split
from energy_repset.core.vocabulary import SCENARIO
from energy_repset.reading import arrays
from energy_repset.studies.models import is_network, network_options, with_roles
from energy_repset.studies.pathways import PathwayModel
from energy_repset.studies.refinement import refine_together
from energy_repset.studies.slicing import Task, rules_of_each

_PERIODS = ["period", "timestep"]


def has_axes(data: Any) -> bool:
    """Whether data has scenarios, investment periods or xarray's dimensions."""
    if is_network(data):
        return bool(data.has_periods or data.has_scenarios)
    if isinstance(data, ProblemContext):
        return SCENARIO in data.columns.names
    if isinstance(data, pd.DataFrame):
        return SCENARIO in data.columns.names or data.index.names == _PERIODS
    return arrays.is_xarray(data)


def select_along(
    select: Callable[..., RepSetResult],
    data: Any,
    per: str | Sequence[str],
    shared: bool,
    slicing: dict[str, Any],
    options: dict[str, Any],
    runs: int | None,
) -> RepSetResult | SlicedResult:
    """Select for each slice of the data, or for all its scenarios at once.

    Args:
        select: It takes a context and the options.
        data: A frame, a context, an xarray object or a network.
        per: As for `select`, and so is the next.
        shared: Whether the slices get the same periods.
        slicing: The `period`, `missing` and `tz` of every context.
        options: The other arguments of `select`, with `k` and `method`.
        runs: How many plans are tried on a network; None if the method takes no roles from it.
    """
    per, model = tuple(as_tuple(per)), None
    if is_network(data):
        if per not in ((), ("period",) * data.has_periods):
            raise ConfigError("A network is sliced by its investment periods. Leave out per=.")
        model = PathwayModel(data, slicing["tz"], network_options(options))
        data = model.series
    elif arrays.is_xarray(data):
        data = _as_frame(arrays.as_dataset(data), per)
    elif (per or shared) and not isinstance(data, pd.DataFrame | pd.Series):
        raise ConfigError(f"per= slices a frame or a Dataset, not a {type(data).__name__}.")
    per = per or ("period",) * (data.index.names == _PERIODS)
    if shared and not per:
        raise ConfigError("shared=True needs slices. Name them with per=.")

    parts = split(data, per, slicing["tz"]) if per else Split({None: data}, ())
    tasks = _tasks(parts, per, shared, slicing, options)
    if model and runs is not None:
        tasks = [Task(t.slices, with_roles(model.structure([*t.slices]), t.given)) for t in tasks]
    if model and runs:
        searches = [(task.context, task.options) for task in tasks]
        found = refine_together(searches, partial(model, tasks), runs)
        found = [replace(own, remarks=(*own.remarks, *model.remarks)) for own in found]
    else:
        found = []
        for task in tasks:
            with naming(per, *task.slices) if per and not shared else nullcontext():
                found.append(select(task.context, **task.options))
    results = {k: r for t, own in zip(tasks, found, strict=True) for k, r in t.results(own).items()}
    return SlicedResult(results, per, parts.by_calendar) if per else results[None]


def _tasks(
    parts: Split, per: Sequence[str], shared: bool, slicing: dict[str, Any], options: dict[str, Any]
) -> list[Task]:
    """One search for each slice, or one for all."""
    contexts = {}
    for label, frame in parts.frames.items():
        with naming(per, label) if per else nullcontext():
            contexts[label] = as_context(frame, **slicing)
    if shared or not per:
        return [Task(contexts, options)]
    rules = rules_of_each(contexts, options.get("keep", ()))
    return [Task({key: own}, options | {"keep": rules[key]}) for key, own in contexts.items()]


def _as_frame(dataset: arrays.Dataset, per: tuple[str, ...]) -> pd.DataFrame:
    """Its series, with slices as levels of the rows, and alternatives as one of the columns."""
    if dims := [name for name in per if name in dataset.dims or name not in CALENDAR_PARTS]:
        frames = {label: _as_frame(part, ()) for label, part in arrays.entries(dataset, dims)}
        return pd.concat(frames, names=dims)
    if dims := list(arrays.alternatives(dataset)):
        frames = {str(x): arrays.xarray_series(part) for x, part in arrays.entries(dataset, dims)}
        return pd.concat(frames, axis=1, names=[SCENARIO])
    return arrays.xarray_series(dataset)
