"""The outcome of a workflow."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from energy_repset.core import summary
from energy_repset.core.choice import Choice, largest_share, one_hot
from energy_repset.core.context import ProblemContext, as_context
from energy_repset.core.errors import ConfigError, DataError, listing, warn
from energy_repset.core.explanation import Explanation
from energy_repset.core.features import SHARED, Features
from energy_repset.core.layout import Layout
from energy_repset.core.new_meters import as_meters, remoteness
from energy_repset.core.outputs import matching_rows
from energy_repset.core.protocols import AltersValues, AssignsNewItems, Recipe
from energy_repset.core.roles import Roles
from energy_repset.core.totals import proportional_columns, with_totals
from energy_repset.kernels.arrays import BoolArray, FloatArray
from energy_repset.kernels.distances import nearest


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
        chosen_on: The columns that the features describe, if `apply` has put others in their place.
    """

    context: ProblemContext
    features: Features
    choice: Choice
    values: FloatArray
    workflow: Recipe | None = None
    objective_scores: Mapping[str, float] = field(default_factory=dict)
    explanation: Explanation | None = None
    remarks: tuple[str, ...] = ()
    chosen_on: pd.Index | None = None

    def __post_init__(self) -> None:
        self.values.flags.writeable = False

    @classmethod
    def build(
        cls,
        context: ProblemContext,
        features: Features,
        choice: Choice,
        workflow: Recipe | None = None,
    ) -> RepSetResult:
        """Give a choice its values: real or mixed, altered by the workflow's models, segmented."""
        choice = choice.in_order()
        if choice.shares is None:
            choice = choice.assign_nearest(features.values)
        fine = replace(choice, breaks=None)
        result = cls(context, features, fine, Layout.of(context, fine).values(), workflow)
        for model in workflow.models if workflow else ():
            if isinstance(model, AltersValues):
                values = np.array(model.alter(result), dtype=float)
                result = replace(result, choice=fine.with_other_values(), values=values)
        return result if choice.breaks is None else result.segmented(choice.breaks)

    def segmented(self, breaks: BoolArray) -> RepSetResult:
        """Merge steps into segments, each starting where `breaks` is true."""
        choice = replace(self.choice.with_other_values(), breaks=breaks)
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
    def _described(self) -> pd.Index:
        return self.context.columns if self.chosen_on is None else self.chosen_on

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
    def roles(self) -> Roles | None:
        """The columns that were taken for `demand` and `supply`; None if no roles were used."""
        return self.features.roles

    @property
    def notes(self) -> tuple[str, ...]:
        """What was done to the data, and what the method assumed."""
        applied = () if self.chosen_on is None else (f"Chosen on {listing(self.chosen_on)}.",)
        return (*self.context.notes, *applied, *self.features.notes, *self._scaling, *self.remarks)

    @property
    def _scaling(self) -> tuple[str, ...]:
        """By how much the search has scaled the values, if it has."""
        if self.choice.factors is None or self.choice.mixture is not None:
            return ()
        real = self.layout.merge(self.context.values[self.layout.rows])
        hours = self.layout.weights
        moved = hours @ np.abs(self.values - real) / np.maximum(hours @ np.abs(real), 1e-300)
        worst = [c for c in np.argsort(-moved, kind="stable") if moved[c] >= 5e-4]
        columns = listing((f"{self.context.columns[c]} {moved[c]:.1%}" for c in worst), 4)
        note = f"Values were scaled, on average by: {columns}. rescale=False keeps them real."
        return (note,) * bool(worst)

    @property
    def diagnostics(self) -> dict[str, Any]:
        """How the search went, with the `notes` if there are any."""
        return {**self.choice.diagnostics, **({"notes": self.notes} if self.notes else {})}

    def reconstruct(self) -> pd.DataFrame:
        """The input as the representatives tell it, on the input's index.

        A partial period takes only the slots that it has, and a month is stretched, so there the
        sums can differ from the totals that `occurrences` give.
        """
        return pd.DataFrame(self.step_map @ self.values, self.context.index, self.context.columns)

    def disaggregate(self, output: Any) -> Any:
        """Spread a model's output over the input's index.

        Args:
            output: Rates or states (MW, not MWh per step) with one row per row of
                `representatives`: a frame or series, or an array. Rows are matched by label if
                they are indexed by (representative, step), and otherwise by position.
        """
        steps = self._steps
        try:
            values = np.asarray(output, dtype=float)
        except (TypeError, ValueError) as error:
            raise DataError(f"The output must hold only numbers: {error}.") from None
        if values.ndim not in (1, 2) or len(values) != len(steps):
            raise DataError(
                f"The output has the shape {values.shape}, but the representatives have "
                f"{len(steps):,} steps. Give one row for each row of result.representatives."
            )
        if isinstance(getattr(output, "index", None), pd.MultiIndex):
            values = values[matching_rows(output.index, steps)]
        spread = self.step_map @ values
        if spread.ndim == 1:
            return pd.Series(spread, self.context.index, name=getattr(output, "name", None))
        return pd.DataFrame(spread, self.context.index, getattr(output, "columns", None))

    def apply(self, df: pd.DataFrame) -> RepSetResult:
        """The same selection, weights and segments on other columns over the same time.

        A column that is a multiple of one of this result's gets that multiple of its values,
        whatever its name. If values were scaled, the other columns are scaled to their totals.
        """
        context, choice = self.context.with_columns(df), self.choice.with_other_values()
        columns, sources, ratios = proportional_columns(context, self.context)
        if choice.factors is not None:
            factors = np.ones((len(choice.parts), len(context.columns)))
            factors[:, columns] = choice.factors[:, sources]
            is_scaled, choice = (choice.factors != 1).any(), replace(choice, factors=factors)
            choice = with_totals(context, choice, factors) if is_scaled else choice
        result = self.build(context, self.features, choice, self.workflow)
        if not np.array_equal(self.values, self.context.values[self.layout.rows]):
            values = result.values.copy()
            judged = ratios * self.values[:, sources]
            is_rounding = np.isclose(judged, values[:, columns], rtol=1e-12, atol=0)
            values[:, columns] = np.where(is_rounding & (ratios != 1), values[:, columns], judged)
            result = replace(result, values=values)
        chosen_on = None if context.columns.equals(self._described) else self._described
        return replace(result, remarks=self.remarks, chosen_on=chosen_on)

    def assign(self, items: Any, soft: bool = False) -> Any:
        """Assign new meters or periods to these representatives.

        The search's own rule decides, or else the nearest representative. Blends and fitted
        weights belong to the original items and are not applied.

        Args:
            items: A context with the variables and slots on which the search ran, or a frame
                of them: a series that has those columns, or the profiles of meters. For meters,
                raw readings or their path will do, and become profiles as the old ones did.
                Profiles that were made otherwise are refused, and a warning names the meters
                that fit no group.
            soft: Whether to return the shares, items x representatives, in place of the labels.
        """
        new, features = self.describe_new(items)
        shares = self.shares_of(features)
        if self.context.profiling and (far := self.remoteness(features) > 1).any():
            warn(
                f"{listing(new.items[far])} fit no group, and were given the nearest. "
                "rep.assign_groups marks them in a table."
            )
        if soft:
            return pd.DataFrame(shares.toarray(), new.items, self._chosen)
        return pd.Series(self._chosen[largest_share(shares)], new.items)

    def describe_new(self, items: Any) -> tuple[ProblemContext, Features]:
        """What `assign` takes, as a context and as features on this result's terms."""
        if self.workflow is None:
            raise ConfigError("This result has no workflow to describe new items. Run a Workflow.")
        if SHARED in self.features.fitted:
            raise ConfigError(
                "These periods were chosen for several slices or scenarios together, so new ones "
                "cannot be assigned. Select on one slice or scenario for that."
            )
        old, columns = self.context, self._described
        if old.slicer is None:
            items = as_meters(items, old)
        elif isinstance(items, pd.DataFrame | pd.Series):
            frame = pd.DataFrame(items)
            frame = frame[columns] if columns.isin(frame.columns).all() else frame
            items = ProblemContext(frame, old.slicer, missing=old.missing, tz=old.index.tz)
        new = as_context(items)
        if not new.columns.equals(columns) or len(new.slot_names) != len(old.slot_names):
            raise DataError(
                f"The new items have {len(new.slot_names)} slots of {listing(new.columns)}, but "
                f"the search ran on {len(old.slot_names)} of {listing(columns)}. "
                "Prepare them in the same way."
            )
        is_shifted = any(each.slicer and each.slicer.from_first_step for each in (old, new))
        if is_shifted and new.slot_names[0] != old.slot_names[0]:
            raise DataError(
                f"The new {new.noun}s begin at {new.slot_names[0]}, but those of the search at "
                f"{old.slot_names[0]}. Start the series at that time."
            )
        return new, self.workflow.feature_engineer.extract(new, self.features.fitted)

    def shares_of(self, features: Features) -> sparse.csr_array:
        """New items x representatives, by the search's own rule or else by the nearest."""
        search = self.workflow and self.workflow.search_algorithm
        if isinstance(search, AssignsNewItems):
            return sparse.csr_array(search.assign(features, self.choice))
        part, _ = nearest(features.values, self.choice.locate(self.features.values))
        return one_hot(part // self.choice.span, self.choice.k)

    def remoteness(self, features: Features) -> FloatArray:
        """How far each new item is from its group's mean. Beyond 1, it fits no group."""
        labels = largest_share(self.shares_of(features))
        return remoteness(self.features.values, self.choice.labels, features.values, labels)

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
