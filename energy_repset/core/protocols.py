"""The five pillars. A class fills one by having its methods; it inherits nothing."""

from __future__ import annotations  # or inspecting a method would look up the names below

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Literal, Protocol, runtime_checkable

if TYPE_CHECKING:
    import pandas as pd

    from energy_repset.core.choice import Choice
    from energy_repset.core.context import ProblemContext
    from energy_repset.core.explanation import Explanation
    from energy_repset.core.features import Features
    from energy_repset.core.result import RepSetResult
    from energy_repset.kernels.arrays import FloatArray


@runtime_checkable
class FeatureEngineer(Protocol):
    """Describes each item as a row of numbers."""

    def extract(self, context: ProblemContext, fitted: Mapping[str, Any] | None = None) -> Features:
        """Describe the items; given the `fitted` of earlier features, on the same terms."""


@runtime_checkable
class SearchAlgorithm(Protocol):
    """Chooses the representatives."""

    def search(self, context: ProblemContext, features: Features) -> Choice:
        """Choose among the items, with or without an assignment."""


@runtime_checkable
class RepresentationModel(Protocol):
    """Says how the representatives stand for the items."""

    def represent(self, context: ProblemContext, features: Features, choice: Choice) -> Choice:
        """Revise a choice, which arrives in order and with an assignment."""


@runtime_checkable
class ScoreComponent(Protocol):
    """Judges a result by one number that is free of units."""

    @property
    def direction(self) -> Literal["min", "max"]:
        """Whether less or more is better."""

    def score(self, result: RepSetResult) -> float:
        """The score, or NaN where it is undefined."""


@runtime_checkable
class Explainer(Protocol):
    """States a result's groups as rules."""

    def explain(self, result: RepSetResult) -> Explanation:
        """Fit rules that predict `result.labels`."""


@runtime_checkable
class ChecksContext(Protocol):
    """An optional method of any pillar, called before any work."""

    def check(self, context: ProblemContext) -> None:
        """Raise if the job has no meaning or is beyond a limit."""


@runtime_checkable
class AltersValues(Protocol):
    """The method of a representation model that makes synthetic values.

    Such models come last in a sequence, since values are made for a given assignment.
    """

    def alter(self, result: RepSetResult) -> FloatArray:
        """New values in the shape of `result.values`. `apply` calls it on other columns too."""


@runtime_checkable
class AssignsNewItems(Protocol):
    """An optional method of a search whose groups are not those of the nearest representative."""

    def assign(self, features: Features, choice: Choice) -> FloatArray:
        """New items x representatives, each row summing to 1, from what `choice` holds."""


@runtime_checkable
class Objectives(Protocol):
    """What a search needs of an `ObjectiveSet`."""

    @property
    def components(self) -> Mapping[str, ScoreComponent]:
        """The scores by name."""

    @property
    def weights(self) -> Mapping[str, float]:
        """The weight of each."""


class Recipe(Protocol):
    """What a result needs of the `Workflow` that made it."""

    @property
    def feature_engineer(self) -> FeatureEngineer:
        """Describes new items."""

    @property
    def search_algorithm(self) -> SearchAlgorithm:
        """May assign them."""

    @property
    def models(self) -> tuple[RepresentationModel, ...]:
        """May alter the values of other columns."""

    def reassigned(self, model: RepresentationModel) -> Recipe:
        """The same, with one more model that assigns."""

    def run(self, context: ProblemContext | pd.DataFrame) -> RepSetResult:
        """Make a result."""
