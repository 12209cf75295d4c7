"""Ramps and unit commitment where one representative ends and another begins.

PyPSA lets each snapshot follow the row above it. Here it follows `Timeline.previous`.
"""

from typing import Any

import linopy
import numpy as np
import pandas as pd
import xarray as xr

from energy_repset.core.errors import ConfigError, listing
from energy_repset.networks.pathway import Pathway
from energy_repset.networks.tables import COMMITTABLE, Network, active, bare, dense, where_any
from energy_repset.networks.terms import ABSENT, Terms, by_name

_ACROSS_ROWS = ("-p-ramp_limit", "-com-p-before", "-com-partly")
_RAMPS = {"up": "start_up", "down": "shut_down"}


def spans_snapshots(network: Network) -> bool:
    """Whether any unit has a ramp limit or is committable."""
    components = [network.c[name] for name in COMMITTABLE]
    return any(len(ramping(c)) or c.static["committable"].any() for c in components)


def ramping(component: Any) -> pd.Index:
    """The active units that have a ramp limit."""
    names = active(component)
    limits = [dense(component, f"ramp_limit_{way}", names) for way in (*_RAMPS, *_RAMPS.values())]
    return where_any(names, np.asarray(~np.isnan(np.array(limits)).all(axis=(0, 1))))


def mend_seams(network: Network, model: linopy.Model, pathway: Pathway) -> None:
    """Replace what PyPSA's model passes from the end of a representative to the next row."""
    for name in [name for name in model.constraints if any(s in name for s in _ACROSS_ROWS)]:
        old, inside = model.constraints[name], xr.DataArray(~pathway.opens, dims="snapshot")
        model.remove_constraints(name)
        mask = (old.labels != ABSENT) & inside
        model.add_constraints(old.lhs, old.sign, old.rhs, name=name, mask=mask)
    for name in COMMITTABLE:
        _ramp(model, network.c[name], pathway)
        _commit(model, network.c[name], pathway)


def _ramp(model: linopy.Model, component: Any, pathway: Pathway) -> None:
    """PyPSA's ramp limits, into the first snapshot of each representative that follows one."""
    names = ramping(component)
    now = np.flatnonzero(pathway.opens & pathway.follows)
    if not (len(names) and len(now)):
        return
    before, every = pathway.previous[now], np.ones((len(pathway.owner), 1))
    power, status, chosen, *switches = (
        Terms.read(model, f"{component.name}-{variable}", names) * every
        for variable in ("p", "status", "p_nom", *_RAMPS.values())
    )
    given, module = (dense(component, size, names)[0] for size in ("p_nom", "p_nom_mod"))
    commits, extends = (terms.exists.any(axis=0) for terms in (status, chosen))
    # The status times a size that is chosen is not linear, so a big M lifts the limit instead.
    by_big_m, big_m = commits & extends & (module == 0), np.zeros(len(names))
    if by_big_m.any():
        lifted, given_m = bare(names)[by_big_m].unique(), component.n._committable_big_m
        values = component.get_committable_big_m_values(names=lifted, committable_big_m=given_m)
        big_m = by_name(values, names, 0)[0] * by_big_m
    online = status * np.where(commits & ~by_big_m, np.where(extends, module, given), 0)
    online += chosen * (by_big_m | ~commits) + np.where(commits | extends, 0, given)

    axes = [pd.Index(now, name="seam"), names]
    ways = zip(_RAMPS.items(), ((before, now), (now, before)), switches, strict=True)
    for (way, event), (low, high), switch in ways:
        running, switching = (dense(component, f"ramp_limit_{x}", names)[now] for x in (way, event))
        limited = power.exists[now] & ~(np.isnan(running) & np.isnan(switching))
        running, switching = np.nan_to_num(running, nan=1), np.nan_to_num(switching, nan=1)
        rise, name = power[high] - power[low], f"{component.name}_seam"
        allowed = online[low] * running + (online[high] - online[low]) * switching
        excess = rise - allowed + (status[low] - 1) * big_m
        excess.constrain(model, f"{name}_ramp_{way}", "<=", axes, limited)
        excess = rise - chosen[now] * switching + (switch[now] - 1) * big_m
        excess.constrain(model, f"{name}_{event}", "<=", axes, limited & by_big_m)


def _commit(model: linopy.Model, component: Any, pathway: Pathway) -> None:
    """Let a unit begin each representative in the state in which it ends the previous one."""
    names = active(component)
    if not len(names := where_any(names, dense(component, "committable", names)[0] > 0)):
        return
    status, start, stop = (
        Terms.read(model, f"{component.name}-{variable}", names)
        for variable in ("status", "start_up", "shut_down")
    )
    change, everywhere = status - status[pathway.previous], np.ones(len(names), dtype=bool)
    rules = {
        "transition-start-up": (change - start, everywhere),
        "transition-shut-down": (change * -1 - stop, everywhere),
    }
    for state, switch, excess in (("up", start, status * -1), ("down", stop, status - 1)):
        least = dense(component, f"min_{state}_time", names)[0]
        if (too_long := least > np.bincount(pathway.owner).min()).any():
            slow = listing(bare(names)[too_long].unique())
            raise ConfigError(
                f"The min_{state}_time of {slow} is longer than a "
                "representative. Select longer periods, such as weeks."
            )
        for lag in range(int(least.max())):
            excess, switch = excess + switch * (lag < least), switch[pathway.previous]
        if least.any():
            rules[f"{state}-time"] = excess, least > 0
    axes = [pd.RangeIndex(len(pathway.owner), name="row"), names]
    for rule, (excess, where) in rules.items():
        name = f"{component.name}-com-{rule}"
        model.remove_constraints(name)
        excess.constrain(model, name, "<=", axes, where & status.exists)
