"""Rules on the share of a day's energy that falls in a span of hours."""

import math
from dataclasses import KW_ONLY, replace

import numpy as np

from energy_repset.core.config import Count, component
from energy_repset.core.context import ProblemContext
from energy_repset.core.explanation import Explanation
from energy_repset.core.result import RepSetResult
from energy_repset.core.rule_inputs import Inputs
from energy_repset.explain.base import TreeExplainer
from energy_repset.explain.directions import single_inputs

_BLOCKS = 24


@component
class WindowTreeExplainer(TreeExplainer):
    """Explains groups by "more than 31% of the day's energy between 17:00 and 21:00" and the like.

    It is the default for meters. A window is any span of 1 to 12 whole hours, and may run past
    midnight. Exports count against a window, and the day's energy is imports plus exports. Where
    profiles keep their size, a rule may also read the energy of the whole day. On periods it
    reads each variable's mean over 1 to 12 twenty-fourths of the period.

    Args:
        max_rules: The most rules; at least the number of clusters k. By default 2k.
        max_conditions: The most conditions in one rule. By default 4, and one more for each
            doubling of k beyond 8.
        folds: Folds of the cross-validation, or None to skip it.
        sample_size: Of more items than this (10,000 by default), a sample fits the tree.
        random_state: Seeds the sample and the folds.
    """

    _: KW_ONLY
    max_conditions: Count | None = None

    def explain(self, result: RepSetResult) -> Explanation:
        """Fit rules that predict `result.labels`."""
        depth = self.max_conditions or max(4, math.ceil(math.log2(result.choice.k)) + 1)
        inputs = _windows(result.context)
        return self._explain(result, single_inputs, lambda k: 2 * k, inputs, depth)


def _windows(context: ProblemContext) -> Inputs:
    inputs, n_slots = Inputs.of(context), len(context.slot_names)
    edges = np.unique(np.arange(2 * _BLOCKS + 1) * n_slots // _BLOCKS).tolist()
    blocks = len(edges) // 2
    spans = [
        (edges[first], edges[first + count] - edges[first])
        for count in range(1, max(blocks // 2, 1) + 1)
        for first in range(blocks)
    ]
    if context.calendar is not None:
        return replace(inputs, windows=tuple(span for span in spans if sum(span) <= n_slots))
    made, keeps_size = context.profiling, not context.normalize
    if keeps_size or len(context.columns) > 1:
        spans.append((0, n_slots))
    factor = 24 / n_slots if made and made.is_power else 1.0
    return replace(
        inputs,
        windows=tuple(spans),
        measure="share",
        day_factor=factor if keeps_size else None,
        day_unit=(made and made.energy_unit) or "",
    )
