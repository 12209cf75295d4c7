"""Saving a whole result, and loading it again."""

import json
import warnings
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from energy_repset.core.context import ProblemContext
from energy_repset.core.errors import ConfigError, DataError, RepSetWarning
from energy_repset.core.features import Target
from energy_repset.core.fleet import Fleet
from energy_repset.core.leap_days import on_leap_day
from energy_repset.core.profiling import Profiling, evident_normalize
from energy_repset.core.protocols import AltersValues
from energy_repset.core.result import RepSetResult
from energy_repset.core.roles import Roles
from energy_repset.core.series import regularise
from energy_repset.core.slicer import TimeSlicer
from energy_repset.core.slices import SlicedResult
from energy_repset.storage import codec
from energy_repset.storage.atomic import PathLike, writing
from energy_repset.storage.config import from_config, to_config

FORMAT = "energy-repset result"
VERSION = 2

_FIELDS = (
    "features",
    "choice",
    "values",
    "objective_scores",
    "explanation",
    "remarks",
    "chosen_on",
)


def save(result: RepSetResult | SlicedResult, path: PathLike, overwrite: bool = False) -> Path:
    """Write a result, input data included, to one file.

    Whatever its suffix, the file is a zip of NumPy arrays and a JSON manifest. It appears only
    once it is complete. An object in the workflow that is neither built in nor a plugin is kept
    as a description.
    """
    if not isinstance(result, RepSetResult | SlicedResult):
        raise ConfigError(f"save(result, path) needs a result, not {type(result).__name__}.")
    arrays: list[Any] = []
    manifest = {"format": FORMAT, "version": VERSION, **_described(result, arrays)}
    with writing(path, overwrite) as draft, draft.open("wb") as file:
        np.savez(file, *arrays, manifest=np.frombuffer(json.dumps(manifest).encode(), np.uint8))
    return Path(path)


def _described(result: RepSetResult | SlicedResult, arrays: list[Any]) -> dict[str, Any]:
    if isinstance(result, SlicedResult):
        naming = codec.encode([list(result), result.per, result.by_calendar], arrays)
        return {"naming": naming, "slices": [_described(own, arrays) for own in result.values()]}
    workflow = result.workflow
    return {
        "workflow": to_config(workflow, describe_foreign=True) if workflow else None,
        "altered": bool(workflow and any(isinstance(m, AltersValues) for m in workflow.models)),
        "context": codec.encode(_context_state(result.context), arrays),
        **{name: codec.encode(getattr(result, name), arrays) for name in _FIELDS},
    }


def load(path: PathLike) -> RepSetResult | Any:  # only the file knows whether it is sliced
    """Read a saved result, sliced or not. No code is imported but that of registered components.

    Raises:
        DataError: If the file is cut short, of another kind, or from a later release.
    """
    with Path(path).open("rb") as file:
        try:
            with np.lib.npyio.NpzFile(file, allow_pickle=False) as arrays:
                return _read(arrays, path)
        except DataError:
            raise
        except Exception as error:  # whatever an edit of the file brings about
            raise DataError(
                f"{path} is not a whole saved result ({error}). It may be truncated, damaged or "
                "of another kind: copy it again, or save it again with rep.save."
            ) from error


def _read(arrays: Any, path: PathLike) -> RepSetResult | SlicedResult:
    manifest = json.loads(arrays["manifest"].tobytes())
    if manifest["format"] != FORMAT:
        raise ValueError("wrong format")
    if manifest["version"] > VERSION:
        raise DataError(
            f"{path} has format version {manifest['version']}, newer than the {VERSION} that this "
            "release reads. Upgrade energy-repset."
        )
    if "slices" not in manifest:
        return _result(manifest, arrays)
    labels, per, by_calendar = codec.decode(manifest["naming"], arrays)
    slices = [_result(own, arrays) for own in manifest["slices"]]
    sliced = SlicedResult(dict(zip(labels, slices, strict=True)), per, by_calendar)
    str(sliced)  # the labels fit their names
    return sliced


def _result(manifest: dict[str, Any], arrays: Any) -> RepSetResult:
    workflow = manifest["workflow"]
    result = RepSetResult(
        context=_context(codec.decode(manifest["context"], arrays)),
        workflow=workflow and from_config(workflow, lenient=True, altered=manifest["altered"]),
        **{name: codec.decode(manifest.get(name), arrays) for name in _FIELDS},
    )
    result = _from_format_1(result) if manifest.get("version") == 1 else result
    _check_whole(result)
    return result


def _from_format_1(result: RepSetResult) -> RepSetResult:
    """Format 1 kept in `fitted` and `diagnostics` what now has fields of its own."""
    features, facts = result.features, dict(result.choice.diagnostics)
    fitted, roles, target = features.fitted, None, None
    if "followed" in fitted:
        roles = Roles(tuple(fitted["demand"]), tuple(fitted["supply"]))
        followed = (features.values * fitted["followed"])[:, fitted["followed"] > 0]
        terms = {key: fitted[key] for key in ("margin", "carry", "ridge", "exposure")}
        target = Target(**terms, followed=followed)
    shared: dict[str, Any] = {key: fitted.get(key) for key in ("importance", "emphasis")}
    notes, kept = tuple(fitted.get("notes", ())), np.array(facts.pop("kept", []), dtype=np.intp)
    fuzzy = {"fuzzifier": facts.get("m"), "collapsed": facts.get("collapsed", False)}
    explanation, context = result.explanation, result.context
    if context.fleet:  # of how its profiles were made, only their norm still shows
        made = Profiling(None, evident_normalize(context.profiles))
        context.axis = replace(context.fleet, profiling=made)
        explanation = explanation and replace(explanation, profiling=made)
    return replace(
        result,
        explanation=explanation,
        features=replace(features, **shared, roles=roles, target=target, notes=notes),
        choice=replace(result.choice, kept=kept, diagnostics=facts, **fuzzy),
    )


def _check_whole(result: RepSetResult) -> None:
    """Raise unless the parts of a result fit each other."""
    context, choice = result.context, result.choice
    if not 0 < choice.span <= len(context) or choice.shares is None:
        raise ValueError("it has no valid assignment")
    if fault := choice.fault(len(context)):
        raise ValueError(f"it has {fault}")
    fits = result.values.shape == (len(result.layout.hours), len(context.columns))
    fits = fits and len(result.features.values) == len(context)
    if not (fits and np.isfinite(result.values).all()):
        raise ValueError("its values or features do not fit its items")
    nodes = result.explanation.nodes if result.explanation else ()
    for position, node in enumerate(nodes):
        if node.cut and not all(position < child < len(nodes) for child in (node.low, node.high)):
            raise ValueError("its rules are no tree")
    str(result), str(result.explanation)  # every field has its type


def _context_state(context: ProblemContext) -> dict[str, Any]:
    state = {name: getattr(context, name) for name in ("values", "columns", "notes", "dropped")}
    if fleet := context.fleet:
        made = {"profiling": fleet.profiling, "usage": fleet.usage}
        return {**state, "meters": context.items, "slots": context.slot_names, **made}
    assert context.slicer is not None
    calendar = {"index": context.index, "unit": context.slicer.unit, "origin": context.origin}
    calendar |= {"from_first_step": context.slicer.from_first_step}
    calendar |= {"regular": context.regular, "no_leap": len(context.need_calendar().left_out) > 0}
    return {**state, **calendar, "missing": context.missing}


def _context(state: dict[str, Any]) -> ProblemContext:
    if "meters" in state:
        meters, slots, columns = state["meters"], state["slots"], state["columns"]
        flat = state["values"].reshape(len(meters), len(slots), -1).transpose(0, 2, 1)
        labels = pd.MultiIndex.from_product([columns, slots])
        frame = pd.DataFrame(flat.reshape(len(meters), -1), meters, labels, copy=False)
        context = ProblemContext.from_profiles(frame)
        context.axis = Fleet(meters, context.slot_names, state.get("profiling"), state.get("usage"))
    else:
        frame = pd.DataFrame(state["values"], state["index"], state["columns"], copy=False)
        if state["origin"] < frame.index[0]:  # periods count from a start that was skipped
            frame = frame.reindex(frame.index.insert(0, state["origin"]))
        if len(state["dropped"]):  # a skipped 29 February is not one that the data left out
            every = regularise(frame.iloc[:, :1], None).index
            frame = frame.reindex(every[~on_leap_day(every)] if state.get("no_leap") else every)
        slicer = TimeSlicer(state["unit"], from_first_step=state.get("from_first_step", False))
        with warnings.catch_warnings(action="ignore", category=RepSetWarning):  # they are notes
            context = ProblemContext(frame, slicer, missing=state["missing"])
        context.regular = state.get("regular", context.regular)
    context.notes, context.dropped = state["notes"], state["dropped"]
    return context
