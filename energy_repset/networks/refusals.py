"""What a reduced PyPSA network cannot express."""

from typing import NoReturn

import numpy as np
import pandas as pd

from energy_repset.core.errors import ConfigError, listing
from energy_repset.kernels.arrays import FloatArray
from energy_repset.networks.pathway import Pathway
from energy_repset.networks.tables import COMMITTABLE, Network, active, bare
from energy_repset.networks.timeline import Timeline


def refuse_other_snapshots(network: Network) -> None:
    """Refuse snapshots that are not rising time stamps, within each investment period if any."""
    if "stores" not in network.snapshot_weightings:
        raise ConfigError(
            "This network has no `stores` weighting, as if it were built on the files of the "
            "export target pypsa. Build it on the whole series: to_pypsa then reduces it."
        )
    if not isinstance(bare(network.snapshots), pd.DatetimeIndex):
        raise ConfigError(
            "The network's snapshots, or the time steps of its investment periods, must be time "
            "stamps. Set such snapshots."
        )
    if not network.snapshots.is_monotonic_increasing:
        raise ConfigError(
            "The network's snapshots are out of order, but storage and ramps follow its rows while "
            "periods follow their dates. Sort them, or give them rising dates in their own order."
        )


def refuse_later_axes(added: str) -> NoReturn:
    """Refuse investment periods or scenarios that the network did not have when it was reduced."""
    raise ConfigError(
        f"The {added} of a network cannot change once it is reduced, since its representatives "
        "and its storage follow those that it had. Set them on the full network, select on that, "
        "and call to_pypsa."
    )


def refuse_changed_axes(network: Network, pathway: Pathway) -> None:
    """Refuse a network whose periods or scenarios are no longer those of its pathway."""
    if tuple(network.periods) != pathway.periods:
        refuse_later_axes("investment periods")
    if set(network.scenarios) != set(pathway.scenarios):
        refuse_later_axes("scenarios")


def refuse_own_weightings(weightings: pd.DataFrame, hours: FloatArray) -> None:
    """Refuse weightings that are not in proportion to the length of the snapshots."""
    per_hour = weightings.to_numpy() / hours[:, None]
    if not (np.allclose(weightings["stores"], hours) and np.allclose(per_hour, per_hour[0])):
        raise ConfigError(
            f"The network's snapshots are {hours[0]:g} h long, which its snapshot_weightings do "
            "not reflect. Set stores to that length, and objective and generators to one multiple "
            "of it, or reduce the network before it is aggregated."
        )


def refuse_timed_units(reduced: Network, pathway: Pathway) -> None:
    """Refuse what PyPSA counts in snapshots or in elapsed time, where those no longer tell it."""
    weights = reduced.snapshot_weightings["generators"].to_numpy()
    for component in [reduced.c[name] for name in COMMITTABLE if len(reduced.c[name].static)]:
        units = component.static.loc[active(component)]
        _refuse(
            units["p_init"].notna() & (not pathway.is_chronological),
            "The p_init of {} holds before the first snapshot only, which has no place among "
            "representatives that repeat. Set it to NaN.",
        )
        for timeline, rows in pathway:
            _refuse_durations(units, timeline, weights[rows])


def _refuse_durations(units: pd.DataFrame, timeline: Timeline, weight: FloatArray) -> None:
    routes = timeline.routes
    in_order = routes.is_chronological and timeline.factor == 1
    merged = not np.allclose(routes.step_hours, np.median(routes.hours))
    # A delay moves power from row to row, which keeps energy only between equal rows.
    delays, is_even = units.filter(regex=r"^delay\d*$"), in_order and np.allclose(weight, weight[0])
    fits = is_even and (not merged or delays % weight[0] == 0)
    _refuse(
        ((delays > 0) & np.logical_not(fits)).any(axis=1),
        "The delay of {} needs time in its true order, in equal steps that divide the delay. "
        "Remove it, or solve the full network.",
    )
    _refuse(
        units["maintainable"] & (not in_order),
        "The maintenance of {} needs time in its true order. Remove it, or select runs: "
        'period="hour", method="ctpc", representative="mean".',
    )
    _refuse(
        units["committable"] & (units[["min_up_time", "min_down_time"]] > 1).any(axis=1) & merged,
        "PyPSA counts the minimum up and down times of {} in snapshots, but these differ in "
        "length. Select without segments or runs.",
    )


def _refuse(is_refused: pd.Series, message: str) -> None:
    if is_refused.any():
        raise ConfigError(message.format(listing(bare(is_refused.index[is_refused]).unique())))
