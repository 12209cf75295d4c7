"""What an explainer returns: a result's groups, stated as rules. All of it is plain data."""

import math
from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from energy_repset.core.context import ProblemContext
from energy_repset.core.errors import DataError, counted, listing
from energy_repset.core.new_meters import check_comparable
from energy_repset.core.profiling import Profiling
from energy_repset.core.rule_inputs import Inputs
from energy_repset.kernels.arrays import row_chunks
from energy_repset.kernels.trees import Node, classify


@dataclass(frozen=True)
class Cluster:
    """The items that share a main representative.

    Attributes:
        name: The representative's label, as text.
        size: How many items belong to it.
        description: For meters its name, such as "evening peak"; for periods, what sets it apart.
        f1: How well the rules pick out its items, from 0 to 1; NaN if it has none.
    """

    name: str
    size: int
    description: str
    f1: float


@dataclass(frozen=True)
class Rule:
    """The path to one leaf of the tree. Every item meets exactly one rule.

    Attributes:
        conditions: What must all hold, such as `load[18:00] > 0.21 kW`.
        cluster: The predicted cluster, by position in `Explanation.clusters`.
        support: How many items meet the conditions.
        precision: The share of those that belong to the cluster.
        leaf: The leaf, by position in `Explanation.nodes`.
    """

    conditions: tuple[str, ...]
    cluster: int
    support: int
    precision: float
    leaf: int


@dataclass(frozen=True, repr=False)
class Explanation:
    """A decision tree that predicts each item's cluster from its profile. Print it to read it.

    Attributes:
        rules: One for each leaf, by cluster and then by falling support.
        clusters: One for each representative, in the order of the result's `selection`.
        nodes: The tree, root first. `inputs.condition(node.cut)` gives a fork's test as text.
        inputs: What the rules read, and its `units`.
        f1: The mean F1 of the clusters, over all items (macro, in-sample).
        cv_f1: The same for items held out of the fit; NaN if there were none.
        sample_size: If the tree and `cv_f1` rest on a sample of the items, its size.
        noun: What an item is, such as "day" or "meter".
        label_type: The pandas dtype of the labels that `Cluster.name` spells.
        label_objects: The labels themselves if no dtype restores them, as with tuples or a mix
            of numbers and text.
        profiling: How the profiles of meters were made.
    """

    rules: tuple[Rule, ...]
    clusters: tuple[Cluster, ...]
    nodes: tuple[Node, ...]
    inputs: Inputs
    f1: float
    cv_f1: float = math.nan
    sample_size: int | None = None
    noun: str = "item"
    label_type: str = "object"
    label_objects: tuple[Hashable, ...] = ()
    profiling: Profiling | None = None

    @property
    def labels(self) -> pd.Index:
        """The label of each cluster's representative."""
        names = self.label_objects or [cluster.name for cluster in self.clusters]
        return pd.Index(names, dtype=object, tupleize_cols=False).astype(self.label_type)

    @property
    def descriptions(self) -> pd.Series:
        """Each cluster's description by its label, ready for `result.labels.map`."""
        texts = [cluster.description for cluster in self.clusters]
        return pd.Series(texts, index=self.labels, name="description")

    @property
    def titles(self) -> list[str]:
        """What each cluster is called: by its shape for meters, and else by its representative."""
        return [c.description if self.noun == "meter" else c.name for c in self.clusters]

    def predict(self, context: ProblemContext) -> pd.Series:
        """Apply the rules to old or new items, giving labels like those of `result.labels`.

        Raises:
            DataError: If the items have other slots, lack a variable, or were made otherwise.
        """
        if not isinstance(context, ProblemContext):
            raise DataError(
                f"predict takes a context, not a {type(context).__name__}. Build it as for the "
                "result, with rep.meter_profiles(readings, like=result) or "
                "rep.ProblemContext(series)."
            )
        given, needed = Inputs.of(context), self.inputs
        if given.slots != needed.slots or not set(needed.variables) <= set(given.variables):
            raise DataError(
                f"The rules read {listing(needed.variables)} at {len(needed.slots)} slots "
                f"({listing(needed.slots, 3)}), but these {context.noun}s have "
                f"{listing(given.variables)} at {len(given.slots)} ({listing(given.slots, 3)}). "
                "Build both contexts with the same columns, step and options."
            )
        check_comparable(self.profiling, context)
        profiles = context.profiles
        if given.variables != needed.variables:
            profiles = profiles[:, :, [given.variables.index(name) for name in needed.variables]]
        chunks = row_chunks(len(profiles), needed.width)
        predicted = [classify(self.nodes, needed.read(profiles[rows])) for rows in chunks]
        return pd.Series(self.labels[np.concatenate(predicted)], index=context.items)

    def table(self) -> pd.DataFrame:
        """One row for each rule: cluster, conditions, support, precision, description and unit."""
        clusters = [rule.cluster for rule in self.rules]
        columns = {
            "cluster": self.labels[clusters],
            "conditions": [" AND ".join(rule.conditions) or "always" for rule in self.rules],
            "support": [rule.support for rule in self.rules],
            "precision": [rule.precision for rule in self.rules],
            "description": [self.clusters[cluster].description for cluster in clusters],
            "unit": self.inputs.units,
        }
        return pd.DataFrame(columns, index=pd.RangeIndex(1, len(clusters) + 1, name="rule"))

    def __str__(self) -> str:
        lines, is_named = [self.summary], self.noun == "meter"
        has_unit = self.inputs.unit or self.inputs.measure == "share"
        unit = "" if has_unit else f"; values {self.inputs.units}"
        for position, (cluster, title) in enumerate(zip(self.clusters, self.titles, strict=True)):
            heading = f"{title} ({counted(cluster.size, self.noun)})"
            lines += ["", heading if is_named else f"Cluster {heading}: {cluster.description}"]
            for rule in self.rules:
                if rule.cluster == position:
                    lines += [
                        "  IF   " + ("\n  AND  ".join(rule.conditions) or "always"),
                        f"  THEN {title}  (support {rule.support:,}, "
                        f"precision {rule.precision:.0%}{unit})",
                    ]
        return "\n".join(lines)

    def __repr__(self) -> str:
        return f"Explanation({self.summary})"

    @property
    def summary(self) -> str:
        """The size of the tree, its F1 and any sampling, in one line."""
        text = f"{counted(len(self.rules), 'rule')} for {counted(len(self.clusters), 'cluster')}"
        if math.isnan(self.cv_f1):
            text += f", in-sample macro-F1 {self.f1:.3f}"
        else:
            text += f", cross-validated macro-F1 {self.cv_f1:.3f} ({self.f1:.3f} in-sample)"
        if self.sample_size is not None:
            text += f", fitted on a sample of {counted(self.sample_size, self.noun)}"
        return text
