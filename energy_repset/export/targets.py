"""Writing the files of each target by name."""

import json
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from energy_repset.core.errors import ConfigError, suggest, warn
from energy_repset.core.horizon import Horizon, calendar_of, weight_factor
from energy_repset.core.result import RepSetResult
from energy_repset.core.slices import SlicedResult, slices_of
from energy_repset.export import calliope, genx, tulipa
from energy_repset.export.counts import rounded, scaled_weights, warn_if_rounded
from energy_repset.export.files import names_for_model, write_files
from energy_repset.export.oemof import to_oemof
from energy_repset.export.slices import in_folders
from energy_repset.export.tables import STEP_MAPS, table_files
from energy_repset.networks.period import snapshot_weightings
from energy_repset.networks.routes import Routes
from energy_repset.storage.atomic import PathLike

Files = dict[str, pd.DataFrame | str]

_WITH_SLICES = ("tables", "tulipa", "genx")


def write(
    result: RepSetResult | SlicedResult,
    folder: PathLike,
    target: str = "tables",
    *,
    overwrite: bool = False,
    **options: Any,
) -> list[Path]:
    """Write the files of a target into a folder, all or none, and return their paths.

    For a target that needs whole counts, a blended result is
    [`rounded`][energy_repset.export.rounded] first, with a warning that says what changed.

    Args:
        result: What to export. Slices share the tables and Tulipa's files, are the stages of
            GenX, and for the other targets each have a folder.
        folder: It is made if need be.
        target: `"tables"`, `"pypsa"`, `"calliope"`, `"oemof"`, `"tulipa"` or `"genx"`.
        overwrite: Whether to replace files that exist, and remove those of an earlier export
            that this one does not write.
        **options: `horizon`, and the other options of `to_tulipa` and `to_genx`.
    """
    if target not in _FILES:
        raise ConfigError(f"There is no export target {target!r}. {suggest(target, _FILES)}")
    exported, files_of = result, partial(_FILES[target], **options)
    if target in ("calliope", "oemof", "genx") and options.get("linked", True):
        calendar_of(slices_of(result)[0], target)
        exported = rounded(result)  # type: ignore[type-var]
    if isinstance(exported, SlicedResult) and target not in _WITH_SLICES:
        files = in_folders(exported, files_of)
    else:
        files = files_of(exported)
    folders = {Path(folder), *(Path(folder, name).parent for name in files)}
    stale = [path for each in sorted(folders) for path in outdated(target, each)]
    paths = write_files(files, folder, overwrite, stale)
    warn_if_rounded(result, exported, target)
    if target == "pypsa" and not all(Routes.of(own).is_chronological for own in slices_of(result)):
        warn(
            "These files cannot carry storage, commitment or ramp limits. A store would make free "
            "energy, so they have no weighting for it, and PyPSA will stop with KeyError: "
            "'stores'. If your network has any of the three, build it on the whole series and call "
            "rep.export.to_pypsa(network, result)."
        )
    return paths


def outdated(target: str, folder: Path) -> list[Path]:
    """The files that only some exports write, and that must not stay beside a new one."""
    if module := {"genx": genx, "tulipa": tulipa}.get(target):
        return list(module.optional_files(folder))
    names = {"tables": STEP_MAPS, "calliope": (calliope.BASE,)}
    return [folder / name for name in names.get(target, ())]


def _csv(tables: Mapping[str, pd.DataFrame]) -> Files:
    return {f"{name}.csv": table for name, table in tables.items()}


def _pypsa(result: RepSetResult, *, horizon: Horizon = None) -> Files:
    calendar_of(result, "PyPSA")
    weightings = snapshot_weightings(result)
    context, layout = result.context, result.layout
    hours = scaled_weights(result) * context.mass.sum() * weight_factor(context, horizon)
    repeats = hours / np.bincount(layout.owner, layout.hours)
    weightings["objective"] = weightings["generators"] = repeats[layout.owner] * layout.hours
    if not Routes.of(result).is_chronological:  # any value would let a store make free energy
        del weightings["stores"]
    names = names_for_model(context.columns, "PyPSA")
    series = pd.DataFrame(result.values, weightings.index, names).reset_index(allow_duplicates=True)
    return _csv({"snapshot_weightings": weightings.reset_index(), "series": series})


def _calliope(result: RepSetResult, *, horizon: Horizon = None) -> Files:
    if horizon not in (None, "data"):
        raise ConfigError("Calliope scales investment costs to its data. Give no horizon.")
    return {**_csv(calliope.to_calliope(result)), **calliope.config_files()}


def _oemof(result: RepSetResult, *, horizon: Horizon = None) -> Files:
    inputs = to_oemof(result, horizon=horizon)
    parameters = dict(inputs.tsa_parameters)
    if "segments" in parameters:  # JSON has no keys that are pairs
        parameters["segments"] = [[*key, hours] for key, hours in parameters["segments"].items()]
    profiles = inputs.profiles.set_axis(names_for_model(inputs.profiles.columns, "oemof"), axis=1)
    profiles.insert(0, "timeindex", inputs.timeindex[:-1], allow_duplicates=True)
    return {"profiles.csv": profiles, "tsa_parameters.json": json.dumps(parameters) + "\n"}


_FILES: dict[str, Callable[..., Files]] = {
    "tables": table_files,
    "pypsa": _pypsa,
    "calliope": _calliope,
    "oemof": _oemof,
    "tulipa": lambda result, **options: _csv(tulipa.to_tulipa(result, **options)),
    "genx": lambda result, **options: _csv(genx.to_genx(result, **options)),
}

TARGETS: Mapping[str, Callable[..., list[Path]]] = {
    target: partial(write, target=target) for target in _FILES
}
"""For each target, a function `(result, folder, *, horizon=None, overwrite=False)`."""
