"""The outcome of a workflow."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from scipy import sparse

from energy_repset.core import summary
from energy_repset.core.choice import Choice, largest_share, one_hot
from energy_repset.core.context import ProblemContext, as_context
from energy_repset.core.errors import ConfigError, DataError, listing
from energy_repset.core.features import Features
from energy_repset.core.layout import Layout
from energy_repset.core.protocols import AltersValues, AssignsNewItems
from energy_repset.kernels.arrays import BoolArray, FloatArray
from energy_repset.kernels.distances import nearest

if TYPE_CHECKING:
    from energy_repset.core.explanation import Explanation
    from energy_repset.workflow import Workflow


@dataclass(frozen=True, eq=False, repr=False)
class RepSetResult:
    """Representatives, and how they stand for all items. It never changes.

    Attributes:
        context: The items.
        features: The features on which the search ran.
        choice: The representatives and the assignment, by position.
        values: The array behind `representatives`.
        workflow: What made it.
        objective_scores: The scores of the workflow's objective set.
        explanation: The rules of the workflow's explainer.
        remarks: Notes on the method, for the summary.
    """

    context: ProblemContext
    features: Features
    choice: Choice
    values: FloatArray
    workflow: Workflow | None = None
    objective_scores: Mapping[str, float] = field(default_factory=dict)
    explanation: Explanation | None = None
    remarks: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        self.values.flags.writeable = False

    @classmethod
    def build(
        cls,
        context: ProblemContext,
        features: Features,
        choice: Choice,
        workflow: Workflow | None = None,
    ) -> RepSetResult:
        """Give a choice its values: real or mixed, altered by the workflow's models, segmented."""
        choice = choice.in_order()
        if choice.shares is None:
            choice = choice.assign_nearest(features.values)
        fine = replace(choice, breaks=None)
        result = cls(context, features, fine, Layout.of(context, fine).values(), workflow)
        for model in workflow.models if workflow else ():
            if isinstance(model, AltersValues):
                result = replace(result, values=np.array(model.alter(result), dtype=float))
        return result if choice.breaks is None else result.segmented(choice.breaks)

    def segmented(self, breaks: BoolArray) -> RepSetResult:
        """Merge steps into segments, each starting where `breaks` is true."""
        choice = replace(self.choice, breaks=breaks)
        values = replace(self.layout, choice=choice).merge(self.values)
        return replace(self, choice=choice, values=values)

    @cached_property
    def layout(self) -> Layout:
        """The steps of the representatives, as arrays."""
        return Layout.of(self.context, self.choice)

    @cached_property
    def step_map(self) -> sparse.csr_array:
        """Original steps x representative steps: what each step of the input is made of."""
        return self.layout.step_map()

    @cached_property
    def memo(self) -> dict[Any, Any]:
        """A cache for work that several scores share. It is not saved."""
        return {}

    @property
    def _chosen(self) -> pd.Index:
        return self.context.items[self.choice.items].to_flat_index().rename("representative")

    @property
    def _steps(self) -> pd.MultiIndex:
        owner = self.layout.owner
        step = np.arange(len(owner)) - np.searchsorted(owner, owner)
        levels = [self._chosen, np.arange(step.max() + 1)]
        return pd.MultiIndex(levels, codes=[owner, step], names=["representative", "step"])

    @property
    def selection(self) -> tuple[Any, ...]:
        """The labels of the representatives, in the order of the items."""
        return tuple(self._chosen)

    @property
    def assignment(self) -> pd.DataFrame:
        """Items x representatives; each row holds shares that sum to 1."""
        return pd.DataFrame(self.choice.assignment.toarray(), self.context.items, self._chosen)

    @property
    def scale(self) -> pd.Series:
        """A factor per item: 1, but for conic blends, whose raw weights are scale x assignment."""
        scale = 1.0 if self.choice.scale is None else self.choice.scale.copy()
        return pd.Series(scale, self.context.items, name="scale")

    @property
    def weights(self) -> pd.Series:
        """The share of all hours, or of all meters, that each representative stands for."""
        mass = self.context.mass
        return pd.Series(mass @ self.choice.assignment / mass.sum(), self._chosen, name="weight")

    @property
    def occurrences(self) -> pd.Series:
        """How often each representative repeats; times its hours, they add up to the input's."""
        mass = self.context.mass @ self.choice.assignment
        if self.context.calendar is not None:
            mass = mass / np.bincount(self.layout.owner, self.layout.hours)
        return pd.Series(mass, self._chosen, name="occurrences")

    @property
    def labels(self) -> pd.Series:
        """Each item's main representative."""
        return pd.Series(self._chosen[self.choice.labels], self.context.items)

    @property
    def representatives(self) -> pd.DataFrame:
        """The values by (representative, step), in the input's columns and units."""
        return pd.DataFrame(self.values.copy(), self._steps, self.context.columns)

    @property
    def step_hours(self) -> pd.Series:
        """The length of each step of the representatives."""
        return pd.Series(self.layout.hours.copy(), self._steps, name="step_hours")

    @property
    def scores(self) -> dict[str, float]:
        """The search's own objective, and the scores of the workflow's objective set."""
        return {**self.choice.scores, **self.objective_scores}

    @property
    def notes(self) -> tuple[str, ...]:
        """What was done to the data, and what the method assumed."""
        return (*self.context.notes, *self.features.fitted.get("notes", ()), *self.remarks)

    @property
    def diagnostics(self) -> dict[str, Any]:
        """How the search went, with the `notes` if there are any."""
        return {**self.choice.diagnostics, **({"notes": self.notes} if self.notes else {})}

    def reconstruct(self) -> pd.DataFrame:
        """The input as the representatives tell it, on the input's index."""
        return pd.DataFrame(self.step_map @ self.values, self.context.index, self.context.columns)

    def disaggregate(self, output: Any) -> Any:
        """Spread a model's output over the input's index.

        Args:
            output: Rates or states (MW, not MWh per step) with one row per row of
                `representatives`: a frame or series, or an array. Rows are matched by label if
                they are indexed by (representative, step), and otherwise by position.
        """
        steps = self._steps
        if len(output) != len(steps):
            raise DataError(
                f"The output has {len(output):,} rows, but the representatives have "
                f"{len(steps):,} steps. Give one row for each row of result.representatives."
            )
        if isinstance(output, pd.DataFrame | pd.Series) and output.index.isin(list(steps)).all():
            output = output.reindex(steps)
        spread = self.step_map @ np.asarray(output, dtype=float)
        if spread.ndim == 1:
            return pd.Series(spread, self.context.index, name=getattr(output, "name", None))
        return pd.DataFrame(spread, self.context.index, getattr(output, "columns", None))

    def apply(self, df: pd.DataFrame) -> RepSetResult:
        """The same selection, weights and segments on other columns over the same time."""
        result = self.build(
            self.context.with_columns(df), self.features, self.choice, self.workflow
        )
        return replace(result, remarks=self.remarks)

    def assign(self, items: ProblemContext | pd.DataFrame, soft: bool = False) -> Any:
        """Assign new meters or periods to these representatives.

        Args:
            items: A context with the same variables and slots, or a frame of periods.
            soft: Whether to return the shares, items x representatives, in place of the labels.
        """
        if self.workflow is None:
            raise ConfigError("This result has no workflow to describe new items. Run a Workflow.")
        old = self.context
        if old.slicer is not None and not isinstance(items, ProblemContext):
            items = ProblemContext(items, old.slicer, missing=old.missing, tz=old.index.tz)
        new = as_context(items)
        if not new.columns.equals(old.columns) or len(new.slot_names) != len(old.slot_names):
            raise DataError(
                f"The new items have {len(new.slot_names)} slots of {listing(new.columns)}, but "
                f"the result has {len(old.slot_names)} of {listing(old.columns)}. "
                "Prepare them in the same way."
            )
        features = self.workflow.feature_engineer.extract(new, self.features.fitted)
        search = self.workflow.search_algorithm
        if isinstance(search, AssignsNewItems):
            shares = sparse.csr_array(search.assign(features, self.choice))
        else:
            part, _ = nearest(features.values, self.choice.locate(self.features.values))
            shares = one_hot(part // self.choice.span, self.choice.k)
        if soft:
            return pd.DataFrame(shares.toarray(), new.items, self._chosen)
        return pd.Series(self._chosen[largest_share(shares)], new.items)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, RepSetResult):
            return NotImplemented
        tables = ("representatives", "step_hours", "scale")
        return (
            self.context.df_raw.equals(other.context.df_raw)
            and all(getattr(self, name).equals(getattr(other, name)) for name in tables)
            and (self.choice.shares != other.choice.shares).nnz == 0
            and pd.Series(self.scores, dtype=float).equals(pd.Series(other.scores, dtype=float))
        )

    def __repr__(self) -> str:
        return summary.as_text(self)

    def _repr_html_(self) -> str:
        return summary.as_html(self)
