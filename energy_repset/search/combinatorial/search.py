"""Generate and test: the subset that scores best."""

import math
from dataclasses import KW_ONLY, replace
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import BeforeValidator, NonNegativeInt

from energy_repset.core.choice import Choice
from energy_repset.core.config import Count, Seed, as_tuple, component, with_text_keys
from energy_repset.core.context import ProblemContext
from energy_repset.core.errors import ConfigError, LimitError, SolverError, listing, warn
from energy_repset.core.features import Features
from energy_repset.core.keep import kept_items
from energy_repset.core.protocols import (
    AltersValues,
    ChecksContext,
    Objectives,
    RepresentationModel,
)
from energy_repset.core.subset_search import Pool, SubsetSearch
from energy_repset.kernels.arrays import BoolArray, FloatArray, first_min
from energy_repset.kernels.progress import progress
from energy_repset.search.combinatorial.ledger import Ledger
from energy_repset.search.combinatorial.local_search import descend, explore, walk, walk_pays
from energy_repset.search.combinatorial.quotas import CalendarKey, group_items, least_by_group
from energy_repset.search.combinatorial.subsets import Subsets

MAX_EXHAUSTIVE = 500_000
"""The most subsets for `method="exhaustive"`."""

Quota = NonNegativeInt | dict[str, NonNegativeInt]

_TABLE_COLUMNS = ("selection", "total", "pareto", "chosen")


def _as_labels(labels: Any) -> tuple[str, ...]:
    return tuple(map(str, as_tuple(labels)))


def _plain(numbers: FloatArray) -> list[float | None]:
    return [number if math.isfinite(number) else None for number in numbers.tolist()]


@component
class CombinatorialSearch(SubsetSearch):
    """Score subsets of k items by an objective set, and choose the best.

    Every subset scored is in `diagnostics["score_table"]`, which `pd.DataFrame` reads: its item
    positions, its scores, their `total`, and whether it is on the `pareto` front and `chosen`.

    Args:
        objective_set: The scores and their weights, as an `ObjectiveSet`.
        representation_model: Weighs each candidate before it is scored, and the winner too. By
            default each item goes to the nearest representative, which is much the fastest.
        policy: `"weighted_sum"` takes the least total. `"pareto"` takes the subset on the front
            whose greatest weighted shortfall is least, each score running from 0 to 1 there.
        method: `"exhaustive"` scores all subsets. `"local"` swaps one item at a time, from
            random starts. `"auto"` is exhaustive up to `max_candidates` subsets.
        group_by: One or more of `"season"` (DJF, MAM, JJA, SON), `"quarter"`, `"month"`,
            `"year"` and `"day_type"` (weekday, weekend). Several are crossed: `"DJF weekend"`.
        groups: A group label of your own for each item; `item_groups` in `select`.
        quota: The fewest to take from every group, or a mapping from some groups to theirs.
        n_init: The starts of the local search.
        max_candidates: About how many subsets it scores; its time grows in proportion. On wide
            data where one subset has more swaps than that, a sixth as many do as well.
        random_state: Its seed.
    """

    objective_set: Objectives
    representation_model: RepresentationModel | None = None
    _: KW_ONLY
    policy: Literal["weighted_sum", "pareto"] = "weighted_sum"
    method: Literal["auto", "exhaustive", "local"] = "auto"
    group_by: Annotated[tuple[CalendarKey, ...], BeforeValidator(as_tuple)] = ()
    groups: Annotated[tuple[str, ...], BeforeValidator(_as_labels)] = ()
    quota: Annotated[Quota, BeforeValidator(with_text_keys)] = 1
    n_init: Count = 32
    max_candidates: Count = 30_000
    random_state: Seed = 0

    def __post_init__(self) -> None:
        if isinstance(self.representation_model, AltersValues):
            raise ValueError(
                f"{type(self.representation_model).__name__} alters values, not weights. "
                "Give it to the Workflow instead."
            )
        if taken := [name for name in _TABLE_COLUMNS if name in self.objective_set.components]:
            raise ValueError(f"The score table has its own {listing(taken)}. Rename that score.")
        if self.quota != 1 and not (self.group_by or self.groups):
            raise ValueError("quota needs groups. Give group_by or groups as well.")

    def check(self, context: ProblemContext) -> None:
        """Refuse quotas that cannot be met, and too many subsets for an exhaustive search."""
        super().check(context)
        if isinstance(self.representation_model, ChecksContext):
            self.representation_model.check(context)
        if len(kept := kept_items(self.keep, context)) > self.k:
            return  # `pool` explains this
        count = self._subsets(context, Pool(self.k, kept, np.arange(len(context)))).count()
        if self.method == "exhaustive" and count > MAX_EXHAUSTIVE:
            raise LimitError(
                f"CombinatorialSearch: {self.k} of {len(context):,} {context.noun}s make about "
                f"10^{math.log10(count):.0f} subsets, and an exhaustive search takes at most "
                f'{MAX_EXHAUSTIVE:,}. Use method="local".'
            )

    def search(self, context: ProblemContext, features: Features) -> Choice:
        """Score all subsets or search among them, and choose by the policy."""
        self.check(context)
        subsets = self._subsets(context, self.pool(context, features))
        model = self.representation_model
        ledger = Ledger(context, features, self.objective_set, model, subsets.kept)
        count, converged = subsets.count(), True
        affordable = count <= min(self.max_candidates, MAX_EXHAUSTIVE)
        if self.method == "exhaustive" or (self.method == "auto" and affordable):
            ledger.score_all(subsets.every())
        else:
            converged = self._search_locally(subsets, ledger)

        rows, costs = ledger.table()
        totals, front = ledger.total(costs), ledger.front(costs)
        self._check_defined(np.isnan(costs) & (ledger.weights > 0))
        best = ledger.compromise(costs, front) if self.policy == "pareto" else first_min(totals)

        components, scores = self.objective_set.components, costs * ledger.signs
        numbers = {**dict(zip(components, scores.T, strict=True)), "total": totals}
        table = {
            "selection": rows.tolist(),
            **{name: _plain(values) for name, values in numbers.items()},
            "pareto": np.isin(np.arange(len(rows)), front).tolist(),
            "chosen": (np.arange(len(rows)) == best).tolist(),
        }
        choice = ledger.represent(rows[best])
        diagnostics = {
            **choice.diagnostics,
            "candidates": len(rows),
            "converged": converged,
            "proven": len(rows) == count,
            "directions": {name: score.direction for name, score in components.items()},
            "score_table": table,
        }
        found = {name: float(values[best]) for name, values in numbers.items()}
        return replace(choice, scores=found, diagnostics=diagnostics)

    def _subsets(self, context: ProblemContext, pool: Pool) -> Subsets:
        group, names = group_items(context, self.group_by, self.groups)
        least, free = least_by_group(self.quota, names), np.setdiff1d(pool.candidates, pool.kept)
        subsets = Subsets(pool.kept, free, pool.k - len(pool.kept), group, least)
        sizes = np.bincount(group[pool.candidates], minlength=len(names))
        if short := [f"{names[g]} has {sizes[g]}" for g in np.flatnonzero(sizes < least)]:
            raise ConfigError(
                f"CombinatorialSearch: too few whole, distinct {context.noun}s for the quota: "
                f"{listing(short)}. Give quota as a mapping that asks less of those groups."
            )
        if (needed := sum(subsets.needs) + len(pool.kept)) > pool.k:
            raise ConfigError(
                f"CombinatorialSearch: the quotas on {listing(names)} and the kept periods need "
                f"k of {needed} or more, not {pool.k}. Raise k or lower the quota."
            )
        return subsets

    def _check_defined(self, is_undefined: BoolArray) -> None:
        names = listing(np.array(list(self.objective_set.components))[is_undefined.any(axis=0)])
        unranked = is_undefined.any(axis=1)
        if unranked.all():
            raise SolverError(f"CombinatorialSearch: no subset has a value for {names}. Drop it.")
        if unranked.any():
            warn(
                f"CombinatorialSearch: {unranked.sum():,} subsets have no value for {names} and "
                "were not ranked. Drop that score to have them compete."
            )

    def _search_locally(self, subsets: Subsets, ledger: Ledger) -> bool:
        """Descend from random starts, then explore. Whether any descent ended by itself."""
        rng = np.random.default_rng(self.random_state)
        is_pareto = self.policy == "pareto"
        budget = self.max_candidates // (2 if is_pareto else 1)
        if walks := walk_pays(subsets, ledger, self.max_candidates):
            walk(subsets, ledger, rng, self.max_candidates)
        starts = progress(range(0 if walks else self.n_init), "Local search")
        converged = sum(descend(subsets, ledger, rng, budget) for _ in starts) > 0
        if not converged:
            warn(
                f"CombinatorialSearch was still improving after {len(ledger):,} subsets. "
                "Raise max_candidates, or use a constructive search such as DurationCurveSearch."
            )
        if is_pareto or not walks:
            explore(subsets, ledger, self.max_candidates, widen_front=is_pareto)
        return converged
