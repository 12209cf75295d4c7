"""The highest or lowest of a cluster's values at each step."""

import numpy as np

from energy_repset.core.config import Patterns, component
from energy_repset.core.context import ProblemContext
from energy_repset.core.errors import ConfigError, listing
from energy_repset.core.result import RepSetResult
from energy_repset.kernels.arrays import FloatArray
from energy_repset.representation.synthetic import ValueModel, kept_steps, named_columns


@component
class EnvelopeRepresentationModel(ValueModel):
    """Give chosen columns, step by step, the most cautious value among a cluster's items.

    Their totals are not kept. Other columns and kept periods stay as they are.

    Args:
        highest: Names or patterns of the columns that take the maximum, such as demand.
        lowest: The same for the minimum, such as available capacity.
    """

    highest: Patterns = ()
    lowest: Patterns = ()

    def check(self, context: ProblemContext) -> None:
        """Refuse unknown columns, and columns named on both sides."""
        both = np.intersect1d(context.find_columns(self.highest), context.find_columns(self.lowest))
        if len(both):
            raise ConfigError(
                f"EnvelopeRepresentationModel: {listing(context.columns[both])} cannot be both "
                "highest and lowest. Name each column once."
            )

    def alter(self, result: RepSetResult) -> FloatArray:
        """The values, with the envelope in the chosen columns."""
        context, values, links = result.context, result.values.copy(), result.step_map.T.tocsr()
        target, step = links.nonzero()
        is_member = result.layout.owner[target] == result.choice.labels[context.step_items[step]]
        is_member &= ~kept_steps(result)[target]
        targets, starts = np.unique(target[is_member], return_index=True)
        for patterns, extreme in ((self.highest, np.maximum), (self.lowest, np.minimum)):
            for c in np.flatnonzero(named_columns(context, patterns)):
                values[targets, c] = extreme.reduceat(context.values[step[is_member], c], starts)
        return values
