"""New readings for old groups: where each meter belongs, and who has moved."""

from typing import Any

import pandas as pd

from energy_repset.core.choice import largest_share
from energy_repset.core.errors import DataError, listing
from energy_repset.core.result import RepSetResult
from energy_repset.meters.groups import comparable_names, group_names


def assign_groups(result: RepSetResult, readings: Any) -> pd.DataFrame:
    """`result.assign` as a table that names each meter's group and marks those that fit none.

    Args:
        result: Of meters.
        readings: Raw readings or their path, or profiles that were made like the result's.

    Returns:
        By meter: the nearest `group`; its `remoteness`, the distance from that group's mean over
        the greatest that still fits; whether it `fits`; and the `reason` if it has no profile,
        and so no group. The greatest distance is three times the root-mean-square distance of
        the old meters from their groups' means, or that of 95% of the group if that is more.
    """
    names = group_names(result)
    new, features = result.describe_new(readings)
    groups, remoteness = largest_share(result.shares_of(features)), result.remoteness(features)
    table = pd.DataFrame({"group": names[groups], "remoteness": remoteness}, new.items)
    if len(new.dropped):
        table = table.reindex(new.items.append(new.dropped.index))
    table["fits"] = table["remoteness"] <= 1
    table["reason"] = new.dropped.reindex(table.index) if len(new.dropped) else None
    return table.rename_axis("meter") if table.index.nlevels == 1 else table


def who_moved(result: RepSetResult, before: Any, after: Any) -> pd.DataFrame:
    """The meters whose group differs between two spans of readings.

    Args:
        result: Of meters. Its groups stay as they are.
        before: Readings or profiles, as for `assign_groups`; `result.context` for its own.
        after: The same for the later span.

    Returns:
        By meter, its group `before` and `after`, and whether it `fits` both. `attrs["compared"]`
        counts the meters that have a profile in both spans; no others are listed.
    """
    old, new = (assign_groups(result, x).dropna(subset="group") for x in (before, after))
    old_names, new_names = comparable_names(old.index, new.index)
    both = old_names.intersection(new_names, sort=False)
    if both.empty:
        raise DataError(
            f"who_moved: no meter is in both spans. The first has {listing(old_names, 3)}, and the "
            f"second {listing(new_names, 3)}. Name the meters alike."
        )
    old = old.iloc[old_names.get_indexer(both)]
    new = new.iloc[new_names.get_indexer(both)].set_axis(old.index)
    fits = old["fits"] & new["fits"]
    table = pd.DataFrame({"before": old["group"], "after": new["group"], "fits": fits})
    table = table[table["before"] != table["after"]]
    table.attrs = {"compared": len(both)}
    return table
