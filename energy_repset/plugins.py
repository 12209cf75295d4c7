"""Components by name: the built-in ones, and those that other packages add by entry point."""

import pkgutil
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from energy_repset.core import protocols
from energy_repset.core.config import signature
from energy_repset.core.errors import ConfigError, suggest, warn

KINDS: dict[str, type] = {
    "feature_engineers": protocols.FeatureEngineer,
    "search_algorithms": protocols.SearchAlgorithm,
    "representation_models": protocols.RepresentationModel,
    "score_components": protocols.ScoreComponent,
    "explainers": protocols.Explainer,
}
"""Each pillar's protocol. Its entry-point group is `energy_repset.<kind>`."""

_OURS = "energy-repset"
_BUILT_IN = {
    "feature_engineers": {
        "direct": "DirectProfileFeatureEngineer",
        "smooth": "SmoothProfileFeatureEngineer",
        "stats": "StandardStatsFeatureEngineer",
        "pca": "PCAFeatureEngineer",
        "joined": "JoinedFeatureEngineer",
        "planning": "PlanningFeatureEngineer",
    },
    "search_algorithms": {
        "planning": "PlanningSearch",
        "kmedoids": "KMedoidsSearch",
        "kmeans": "KMeansSearch",
        "ward": "WardSearch",
        "hull": "HullClusteringSearch",
        "ctpc": "CTPCSearch",
        "snippet": "SnippetSearch",
        "fcm": "FuzzyCMeansSearch",
        "gmm": "GMMSearch",
        "clustering": "ClusteringSearch",
        "combinatorial": "CombinatorialSearch",
        "duration_curve": "DurationCurveSearch",
    },
    "representation_models": {
        "nearest": "NearestRepresentationModel",
        "uniform": "UniformRepresentationModel",
        "blended": "BlendedRepresentationModel",
        "planning": "PlanningRepresentationModel",
        "fitted_weights": "FittedWeightsRepresentationModel",
        "rounded": "RoundedRepresentationModel",
        "mean": "MeanRepresentationModel",
        "distribution": "DistributionRepresentationModel",
        "envelope": "EnvelopeRepresentationModel",
        "rescaled": "RescaledRepresentationModel",
    },
    "explainers": {
        "axis_aligned": "AxisAlignedTreeExplainer",
        "oblique": "SparseObliqueTreeExplainer",
        "windows": "WindowTreeExplainer",
    },
}


class PluginError(ConfigError):
    """A plugin is broken, or its name is taken twice."""


@dataclass(frozen=True)
class Entry:
    """A registered component, not yet imported.

    Attributes:
        kind: Its pillar, one of `KINDS`.
        name: What workflow files, `select` and the command line call it.
        target: Where its class lives, as `module:attribute`.
        distribution: The installed package that provides it.
    """

    kind: str
    name: str
    target: str
    distribution: str = _OURS

    @property
    def is_built_in(self) -> bool:
        """Whether it comes with this package."""
        return self.distribution == _OURS

    def load(self) -> Any:
        """Import the class."""
        if self.is_built_in:
            return pkgutil.resolve_name(self.target)
        who = f"The plugin {self.name!r} of {self.distribution} ({self.target})"
        try:
            return pkgutil.resolve_name(self.target)
        except (Exception, SystemExit) as error:
            raise PluginError(
                f"{who} cannot be loaded: {error!r}. Repair or uninstall {self.distribution}."
            ) from error


def available(kind: str | None = None) -> list[Entry]:
    """List the components of one kind or of all, the built-in first. No plugin is imported."""
    kinds = KINDS if kind is None else [kind]
    entries = [entry for each in kinds for entry in (*_built_in(each), *_installed(each))]
    first: dict[tuple[str, str], Entry] = {}
    for entry in entries:
        if (rival := first.setdefault((entry.kind, entry.name), entry)).target != entry.target:
            warn(_clash(rival, entry))
    return entries


def find(kind: str, name: str) -> Entry:
    """The component with this name. A built-in keeps its name whatever is installed."""
    for entries in (_built_in(kind), _installed(kind)):
        found = [entry for entry in entries if entry.name == name]
        if rivals := [entry for entry in found if entry.target != found[0].target]:
            raise PluginError(_clash(found[0], rivals[0]))
        if found:
            return found[0]
    names = [entry.name for entry in available(kind)]
    raise ConfigError(
        f"{name!r} is not among the {kind.replace('_', ' ')}. {suggest(name, names)} "
        "If it is a plugin, install its package."
    )


def create(kind: str, name: str, /, **options: Any) -> Any:
    """Make the component with this name from its options."""
    entry = find(kind, name)
    cls = entry.load()
    if not entry.is_built_in:
        try:
            signature(cls).bind(**options)
        except TypeError as error:
            raise PluginError(f"The plugin {name!r} of {entry.distribution}: {error}.") from None
    made = cls(**options)
    if not isinstance(made, KINDS[kind]):
        raise PluginError(
            f"The plugin {name!r} of {entry.distribution} lacks the methods of "
            f"{KINDS[kind].__name__}. Check it with energy_repset.testing."
        )
    return made


def name_of(kind: str, component: object) -> str | None:
    """The name under which a component's class is registered; None for a foreign object."""
    cls = type(component)
    package = cls.__module__.partition(".")[0]
    entries = _built_in(kind) if package == __package__ else _installed(kind)
    for entry in entries:
        module, _, attribute = entry.target.partition(":")
        if module.partition(".")[0] == package and attribute == cls.__qualname__:
            try:
                if find(kind, entry.name).load() is cls:
                    return entry.name
            except PluginError:
                continue
    return None


def _clash(*entries: Entry) -> str:
    first, second = sorted(entries, key=lambda entry: (not entry.is_built_in, entry.distribution))
    return (
        f"Both {first.distribution} and {second.distribution} register {first.name!r} among the "
        f"{first.kind}. Uninstall {second.distribution}, or have it choose another name."
    )


def _built_in(kind: str) -> Iterator[Entry]:
    if kind not in KINDS:
        raise ConfigError(f"There is no kind of component {kind!r}. {suggest(kind, KINDS)}")
    if kind != "score_components":
        yield from (Entry(kind, n, f"{__package__}:{c}") for n, c in _BUILT_IN[kind].items())
        return
    from energy_repset.objectives.objective_set import built_in_scores

    for name, score in built_in_scores().items():
        yield Entry(kind, name, f"{type(score).__module__}:{type(score).__qualname__}")


def _installed(kind: str) -> Iterator[Entry]:
    from importlib.metadata import entry_points

    for point in entry_points(group=f"{__package__}.{kind}"):
        yield Entry(kind, point.name, point.value, point.dist.name if point.dist else "unknown")
