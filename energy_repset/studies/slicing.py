"""Selecting for several years or scenarios: each on its own, or all on the same periods."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from pydantic import TypeAdapter

from energy_repset.core.context import ProblemContext
from energy_repset.core.doubtful import passed_over
from energy_repset.core.errors import ConfigError, DataError, listing
from energy_repset.core.features import SHARED
from energy_repset.core.keep import KeepRules, kept_items
from energy_repset.core.result import RepSetResult
from energy_repset.core.totals import with_totals
from energy_repset.core.vocabulary import SCENARIO
from energy_repset.kernels.arrays import BoolArray, FloatArray
from energy_repset.resolver import varied
from energy_repset.workflow import Workflow

Contexts = Mapping[Any, ProblemContext]

_EPOCH = "2001-01-01"


@dataclass(frozen=True)
class Task:
    """One search, for slices and scenarios that get the same periods and assignment.

    Side by side, the wind of one scenario would seem to serve the load of another. So the search
    runs on long periods, each made of the same period of every member in turn. One plan must then
    serve them all, as it must in the model.

    Attributes:
        slices: The context of each slice, with all its scenarios.
        given: The options of `select`.
    """

    slices: Contexts
    given: dict[str, Any]

    @cached_property
    def members(self) -> dict[tuple[Any, Any], ProblemContext]:
        """The context of each slice and scenario. Where there are no scenarios, that is None."""
        return {
            (label, scenario): member
            for label, context in self.slices.items()
            for scenario, member in _scenarios(context).items()
        }

    @cached_property
    def context(self) -> ProblemContext:
        """What the search runs on."""
        first, *_ = members = list(self.members.values())
        if self._is_plain:
            return first
        if len(shapes := dict.fromkeys(member.profiles.shape[:2] for member in members)) > 1:
            raise DataError(
                f"To share {first.noun}s, all slices need as many of them, of as many steps, but "
                f"they have {listing(f'{items:,} of {steps}' for items, steps in shapes)}. Cut "
                "them to one length, or leave out shared=True."
            )
        values = np.hstack([member.profiles for member in members]).reshape(-1, len(first.columns))
        step = pd.Timedelta(first.need_calendar().step, "ns")
        index = pd.date_range(_EPOCH, periods=len(values), freq=step)
        hours = len(values) // len(first) * step // pd.Timedelta(hours=1)
        joint = ProblemContext(pd.DataFrame(values, index, first.columns), f"{hours}h")
        joint.regular = _regular_in_all(members)
        return joint

    @property
    def options(self) -> dict[str, Any]:
        """The options for that context, whose dates are made up."""
        if self._is_plain:
            return dict(self.given)
        options, search = {**self.given, "segments": None}, self.given.get("method")
        if options.get("group_by") or getattr(search, "group_by", ()):
            raise ConfigError(
                "Slices and scenarios that share their periods have no calendar for group_by. "
                "Give each period a label with item_groups=."
            )
        own_rules = getattr(search, "keep", ())
        rules = rules_of_each(self.members, own_rules or options.get("keep", ()))
        kept = np.concatenate([kept_items(rules[key], x) for key, x in self.members.items()])
        labels = list(map(str, self.context.items[np.unique(kept)]))
        if own_rules:
            return options | {"method": varied(search, keep=labels)}
        return options | {"keep": labels}

    def in_turn(self, series: Sequence[FloatArray]) -> FloatArray:
        """Steps x columns for each member, as one table on the steps of the search."""
        if self._is_plain:
            return series[0]
        grids = (member.need_calendar().grid for member in self.members.values())
        periods = np.hstack([own[grid] for own, grid in zip(series, grids, strict=True)])
        return periods.reshape(len(self.context.values), -1)

    def results(self, found: RepSetResult) -> dict[Any, RepSetResult]:
        """What the search found, on each slice. Every slice and scenario keeps its own totals."""
        if self._is_plain:
            return dict.fromkeys(self.slices, found)
        if found.choice.runs or not isinstance(found.workflow, Workflow):
            raise ConfigError("Slices and scenarios cannot share runs. Choose another method.")
        workflow = replace(found.workflow, segments=self.given.get("segments"))
        note = f"Chosen for {len(self.members):,} slices or scenarios together."
        return {
            label: replace(_laid_on(context, found, workflow), remarks=(*found.remarks, note))
            for label, context in self.slices.items()
        }

    @property
    def _is_plain(self) -> bool:
        return [scenario for _, scenario in self.members] == [None]


def _scenarios(context: ProblemContext) -> dict[Any, ProblemContext]:
    """The context of each scenario among the columns, or else the context itself."""
    if SCENARIO not in context.columns.names:
        return {None: context}
    if context.columns.nlevels == 1:
        raise DataError(
            "The columns name scenarios, but no variable. Add a level for it, as in "
            'pd.concat({"load": df}, axis=1).'
        )
    names, found = context.columns.droplevel(SCENARIO).unique(), {}
    for scenario in context.columns.unique(SCENARIO):
        own = context.df_raw.xs(scenario, axis=1, level=SCENARIO)
        if len(absent := names.difference(own.columns)):
            raise DataError(f"The scenario {scenario} lacks {listing(absent)}. Add that to it.")
        found[scenario] = context.with_columns(own[names])
    return found


def _regular_in_all(members: Sequence[ProblemContext]) -> BoolArray:
    """The periods that may be chosen: whole in every member, and measured where enough are."""
    calendars = [member.need_calendar() for member in members]
    flawed = ~np.all([member.regular for member in members], axis=0)
    whole = np.all([calendar.regular for calendar in calendars], axis=0)
    return np.asarray(whole & ~passed_over(calendars[0], flawed[calendars[0].item]))


def _laid_on(context: ProblemContext, joint: RepSetResult, workflow: Workflow) -> RepSetResult:
    """The choice that was made on long periods, on the true ones."""
    choice, names = joint.choice.with_other_values(), context.columns
    features = replace(joint.features, fitted={**joint.features.fitted, SHARED: True})
    source = np.arange(len(names))
    if SCENARIO in names.names:
        source = joint.context.columns.get_indexer(names.droplevel(SCENARIO))
        importance = None if features.importance is None else features.importance[source]
        features = replace(features, importance=importance, roles=None)
    if choice.factors is not None:
        choice = with_totals(context, choice, choice.factors[:, source])
    return workflow.finish(context, features, choice)


def rules_of_each(contexts: Contexts, keep: Any) -> dict[Any, list[Any]]:
    """The periods to keep in each slice: by every rule, and by the dates that fall in it."""
    own: dict[Any, list[Any]] = {label: [] for label in contexts}
    for rule in TypeAdapter(KeepRules).validate_python(keep):
        refusals = []
        for label, context in contexts.items():
            try:
                kept_items([rule], context)
                own[label].append(rule)
            except ConfigError as error:
                refusals.append(error)
        if len(refusals) == len(contexts):
            raise refusals[-1]
    return own
