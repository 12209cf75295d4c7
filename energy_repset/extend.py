"""What the built-in components are made of, for those who write their own."""

from energy_repset.core.batch import Batch, ScoresBatches
from energy_repset.core.choice import one_hot
from energy_repset.core.config import (
    Count,
    NonNegative,
    Patterns,
    Positive,
    Seed,
    as_tuple,
    component,
    with_text_keys,
)
from energy_repset.core.errors import listing, suggest, warn
from energy_repset.core.features import Target
from energy_repset.core.keep import KeepRules, kept_items
from energy_repset.core.protocols import AltersValues, AssignsNewItems, ChecksContext, Objectives
from energy_repset.core.roles import Roles, find_roles
from energy_repset.core.scaling import ScaledColumns, column_importance
from energy_repset.core.subset_search import Pool, SubsetSearch
from energy_repset.core.weighting import assign_weights
from energy_repset.kernels.arrays import first_min
from energy_repset.kernels.centres import Cloud
from energy_repset.kernels.distances import squared_distances
from energy_repset.kernels.matching import Matcher
from energy_repset.kernels.progress import progress
from energy_repset.planning.planner import Planner
from energy_repset.planning.seasonal import fit_seasonal_assignment
from energy_repset.planning.target import check_size, matcher_for

__all__ = [
    "AltersValues",
    "AssignsNewItems",
    "Batch",
    "ChecksContext",
    "Cloud",
    "Count",
    "KeepRules",
    "Matcher",
    "NonNegative",
    "Objectives",
    "Patterns",
    "Planner",
    "Pool",
    "Positive",
    "Roles",
    "ScaledColumns",
    "ScoresBatches",
    "Seed",
    "SubsetSearch",
    "Target",
    "as_tuple",
    "assign_weights",
    "check_size",
    "column_importance",
    "component",
    "find_roles",
    "first_min",
    "fit_seasonal_assignment",
    "kept_items",
    "listing",
    "matcher_for",
    "one_hot",
    "progress",
    "squared_distances",
    "suggest",
    "warn",
    "with_text_keys",
]
