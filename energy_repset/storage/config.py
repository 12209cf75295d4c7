"""A workflow as plain data, in which each pillar is `{"type": its name, **its options}`."""

import dataclasses
import typing
from collections.abc import Mapping
from typing import Any, NoReturn

import numpy as np

from energy_repset import plugins
from energy_repset.core.config import as_tuple, signature
from energy_repset.core.errors import ConfigError, warn
from energy_repset.core.protocols import AltersValues, Objectives
from energy_repset.objectives.objective_set import ObjectiveSet
from energy_repset.workflow import Workflow

VERSION = 2


@dataclasses.dataclass(frozen=True)
class Foreign:
    """Stands in, in a loaded result, for a pillar that cannot be made here.

    Attributes:
        config: What was saved of it.
    """

    config: Mapping[str, Any]
    direction = "min"

    @property
    def class_name(self) -> str:
        """The name of what it stands in for."""
        return str(self.config.get("foreign") or self.config["type"])

    def _refuse(self, *_: object) -> NoReturn:
        raise ConfigError(
            f"{self.class_name} was loaded as a description only, so it cannot run. Install its "
            "plugin and load again, or build a new Workflow with the object itself."
        )

    check = extract = search = assign = represent = score = explain = _refuse


class _ForeignThatAlters(Foreign):
    alter = Foreign._refuse


class _NotPlainError(Exception):
    """An object has no form as plain data."""


def to_config(workflow: object, describe_foreign: bool = False) -> dict[str, Any]:
    """The workflow as data for JSON or YAML.

    Args:
        workflow: The workflow.
        describe_foreign: Whether a pillar that is not registered, or whose options are not plain
            data, becomes a description instead of an error.
    """

    def options(owner: object) -> dict[str, Any]:
        hints = _hints(type(owner))
        if not all(hasattr(owner, name) for name in hints):
            raise _NotPlainError(f"{type(owner).__name__} keeps no attribute for each argument")
        return {name: dump(getattr(owner, name), hint) for name, hint in hints.items()}

    def pillar(value: object, kind: str) -> dict[str, Any]:
        try:
            if (name := plugins.name_of(kind, value)) is None:
                raise _NotPlainError("it is not registered")
            return {"type": name, **options(value)}
        except _NotPlainError as reason:
            if describe_foreign:
                return {"foreign": type(value).__name__, "description": repr(value)}
            raise ConfigError(
                f"{type(value).__name__} cannot be written to a workflow file: {reason}. Register "
                f"a class with plain options in the entry-point group energy_repset.{kind}."
            ) from None

    def dump(value: Any, hint: Any) -> Any:
        value = value.item() if isinstance(value, np.generic) else value
        if value is None or isinstance(value, bool | int | float | str):
            return value
        if isinstance(value, Foreign):
            return dict(value.config)
        if isinstance(value, Mapping) and all(isinstance(key, str) for key in value):
            return {key: dump(item, hint) for key, item in value.items()}
        if isinstance(value, list | tuple):
            return [dump(item, hint) for item in value]
        if (kind := _kind(hint)) and isinstance(value, plugins.KINDS[kind]):
            return pillar(value, kind)
        if dataclasses.is_dataclass(value) and type(value).__module__.startswith("energy_repset."):
            return options(value)
        raise _NotPlainError(f"its {type(value).__name__} is not plain data")

    return {"version": VERSION, **options(workflow)}


def from_config(config: Any, lenient: bool = False, altered: bool = False) -> Workflow:
    """The workflow that `to_config` described. A pillar without options may be just its name.

    Args:
        config: The data.
        lenient: Whether a pillar that cannot be made becomes a `Foreign` instead of an error.
        altered: Whether such a representation model may have made synthetic values.
    """

    def options(cls: type, given: Mapping[str, Any]) -> dict[str, Any]:
        hints = _hints(cls)
        return {str(name): build(value, hints.get(name)) for name, value in given.items()}

    def pillar(data: Mapping[str, Any], kind: str) -> Any:
        stand_in = (_ForeignThatAlters if altered else Foreign)(data)
        if lenient and "foreign" in data:
            return stand_in
        rest = dict(data)
        if not isinstance(name := rest.pop("type", None), str):
            raise ConfigError(f'{dict(data)} needs a "type" that names one of the {kind}.')
        try:
            return plugins.create(kind, name, **options(plugins.find(kind, name).load(), rest))
        except ConfigError as error:
            if not lenient:
                raise
            warn(f"The result is whole, but its workflow cannot run again. {error}")
            return stand_in

    def objectives(data: Any) -> ObjectiveSet:
        if data in ("fidelity", "validity"):
            return ObjectiveSet.fidelity() if data == "fidelity" else ObjectiveSet.validity()
        data = dict(data) if isinstance(data, Mapping) else {"components": data}
        if isinstance(names := data.get("components"), str | list):
            if not all(isinstance(name, str) for name in as_tuple(names)):
                raise ConfigError("List scores by name, or map names of your own to scores.")
            data["components"] = {name: name for name in as_tuple(names)}
        return ObjectiveSet(**options(ObjectiveSet, data))

    def build(value: Any, hint: Any) -> Any:
        if value is not None and holds_objectives(hint):
            return objectives(value)
        if value is None or (kind := _kind(hint)) is None:
            return value
        if isinstance(value, list):
            return [build(item, plugins.KINDS[kind]) for item in value]
        if isinstance(value, Mapping) and _mentions(hint, dict, Mapping):
            return {name: build(item, plugins.KINDS[kind]) for name, item in value.items()}
        return pillar(value if isinstance(value, Mapping) else {"type": value}, kind)

    if not isinstance(config, Mapping):
        raise ConfigError("A workflow is a mapping with feature_engineer and search_algorithm.")
    given = dict(config)
    if (version := given.pop("version", VERSION)) not in range(1, VERSION + 1):
        raise ConfigError(
            f"The workflow has version {version!r}, and this release reads up to {VERSION}. "
            "If it is newer, upgrade energy-repset."
        )
    workflow = Workflow(**options(Workflow, given))
    if version == 1 and len(workflow.models) > 1:  # it altered values last, wherever they stood
        models = sorted(workflow.models, key=lambda model: isinstance(model, AltersValues))
        return dataclasses.replace(workflow, representation_model=tuple(models))
    return workflow


def holds_objectives(hint: Any) -> bool:
    """Whether an annotation asks for an `ObjectiveSet`, by class or by protocol."""
    return _mentions(hint, ObjectiveSet, Objectives)


def _hints(cls: type) -> dict[str, Any]:
    """The arguments of a class, each with its annotation."""
    parameters = signature(cls).parameters.values()
    named = [p for p in parameters if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)]
    try:
        hints = typing.get_type_hints(cls)
    except NameError:  # annotations that only a type checker can resolve
        hints = {}
    return {p.name: hints.get(p.name, p.annotation) for p in named}


def _mentions(hint: Any, *types: Any) -> bool:
    is_one = any(hint is each or typing.get_origin(hint) is each for each in types)
    return is_one or any(_mentions(part, *types) for part in typing.get_args(hint))


def _kind(hint: Any) -> str | None:
    """The kind of pillar that an annotation asks for, if any."""
    return next((kind for kind, cls in plugins.KINDS.items() if _mentions(hint, cls)), None)
