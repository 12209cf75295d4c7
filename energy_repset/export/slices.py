"""The tables of a sliced result, put together from those of its slices."""

from collections.abc import Callable, Mapping
from typing import Any
from urllib.parse import quote

import pandas as pd

from energy_repset.core.errors import ConfigError, listing
from energy_repset.core.result import RepSetResult
from energy_repset.core.slices import SlicedResult

Tables = dict[str, pd.DataFrame]

_MILESTONES = ("year", "milestone_year", "period")


def stacked(result: SlicedResult, tables_of: Callable[[RepSetResult], Tables]) -> Tables:
    """Each table with the rows of all slices, and their labels as its first columns."""
    found, per = result.each(lambda _, own: tables_of(own)), list(result.per)
    return {
        name: pd.concat({label: tables[name] for label, tables in found.items()}, names=per)
        .reset_index(per, allow_duplicates=True)
        .reset_index(drop=True)
        for name in next(iter(found.values()))
    }


def in_folders[Content](
    result: SlicedResult, files_of: Callable[[RepSetResult], Mapping[str, Content]]
) -> dict[str, Content]:
    """The files of each slice in a folder of its own, such as `scenario=dry/year=2030`."""
    files: dict[str, Content] = {}
    for label, own in result.each(lambda _, own: files_of(own)).items():
        keys = result.keys_of(label).items()
        folder = "/".join(f"{quote(str(key), '')}={quote(str(x), '')}" for key, x in keys)
        files |= {f"{folder}/{name}": content for name, content in own.items()}
    return files


def as_stages(result: SlicedResult, tables_of: Callable[[RepSetResult], Tables]) -> Tables:
    """The tables of each slice where GenX reads those of a stage, with the labels in order."""
    if len(result.per) > 1:
        raise ConfigError(
            f"GenX has stages but no scenarios, and the result is sliced by {listing(result.per)}. "
            "Select for one scenario at a time."
        )
    found = result.each(lambda _, own: tables_of(own))
    labels = list(result) if any(isinstance(label, str) for label in result) else sorted(result)
    return {
        f"inputs_p{stage}/system/{name}": table
        for stage, label in enumerate(labels, start=1)
        for name, table in found[label].items()
    }


def as_years_and_scenarios(
    result: SlicedResult, tables_of: Callable[..., Tables], year: int | None
) -> Tables:
    """Tulipa's tables, in which the scenarios of a milestone year number their periods on."""
    if parts := [name for name in result.by_calendar if name != "year"]:
        raise ConfigError(f"Tulipa has years and scenarios, but no {parts[0]}s. Select per year.")
    milestone = next((name for name in result.per if name in _MILESTONES and year is None), None)
    usual = year or next(iter(result.values())).context.index[0].year
    scenarios: dict[str, int] = {}
    taken: dict[int, int] = {}

    def numbered(label: Any, own: RepSetResult) -> Tables:
        keys = result.keys_of(label)
        if not str(when := keys.pop(milestone) if milestone else usual).isdigit():
            raise ConfigError("A milestone year is a whole number. Rename it, or give year=.")
        scenario = scenarios.setdefault(listing(keys.values()), len(scenarios) + 1)
        tables, before = tables_of(own, year=int(when)), taken.get(when, 0)
        taken[when] = before + own.choice.k
        for name in ("rep_periods_data", "rep_periods_mapping", "profiles_rep_periods"):
            tables[name]["rep_period"] += before
        tables["rep_periods_mapping"]["scenario"] = scenario
        return tables

    found = list(result.each(numbered).values())
    tables = {name: pd.concat([own[name] for own in found], ignore_index=True) for name in found[0]}
    frames = tables["timeframe_data"].drop_duplicates(ignore_index=True)
    if len(frames) * len(scenarios) != len(tables["timeframe_data"]):
        raise ConfigError(
            "In Tulipa every scenario has every milestone year, and the same periods in it. Add "
            "what is missing, and cut the scenarios to one length, as by dropping 29 February."
        )
    tables["timeframe_data"] = frames
    if len(scenarios) > 1:
        odds = {"probability": 1 / len(scenarios), "description": list(scenarios)}
        tables["stochastic_scenario"] = pd.DataFrame({"scenario": scenarios.values(), **odds})
    return tables
