"""What a validation found: the bounds closing, the plan beside the best, and regret by k."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from energy_repset.core.errors import ConfigError
from energy_repset.plots import style
from energy_repset.plots.naming import literal
from energy_repset.plots.style import Figure
from energy_repset.studies.validation import Validation

_MOST_CAPACITIES = 30


def bounds(check: Validation) -> Figure:
    """The best plan's cost and the proven lower bound over time, against the result's own plan."""
    if check.is_estimate:
        raise ConfigError("An estimate has no bounds. Validate on a network.")
    costs = check.history[["best_cost", "lower_bound"]].replace(-np.inf, np.nan)
    shown, seconds = (costs - check.cost) / abs(check.cost), check.history["seconds"]
    traces = [
        style.line(seconds, 0 * seconds, style.GREY, name="this plan"),
        style.marked(seconds, shown["best_cost"], style.ACCENT, "best plan"),
        style.marked(seconds, shown["lower_bound"], style.COOL, "lower bound"),
    ]
    depth = 4 * max(-shown.iloc[-1].min(), 0.005)
    cost = {"title": "cost, against this plan", "tickformat": ".1%", "range": [-depth, depth / 20]}
    title, note = "The bounds closing", "The optimum lies between the best plan and the bound."
    return style.figure(title, note, traces, 260, xaxis={"title": "seconds"}, yaxis=cost)


def capacities(check: Validation) -> Figure:
    """Each capacity of the result's plan beside the best plan's, as shares of the larger."""
    own, best = check.capacities, check.best_capacities
    larger = np.maximum(own, best)
    built = (own - best).abs()[larger > 1e-4 * larger.groupby(level=0).transform("max")]
    shown = own.index[own.index.isin(built.nlargest(_MOST_CAPACITIES).index)]
    traces = [
        {
            **{"type": "bar", "orientation": "h", "name": name, "marker_color": shade},
            **{"x": (plan / larger)[shown], "y": list(range(len(shown))), "hoverinfo": "name+text"},
            "text": [f"{size:,.4g}" if size < 1000 else f"{size:,.0f}" for size in plan[shown]],
        }
        for name, plan, shade in (("this plan", own, style.COOL), ("best plan", best, style.GREY))
    ]
    note = "Each pair is scaled to its larger bar."
    note += " Means over the reference model's sets of costs." * check.is_estimate
    note += f" The {len(shown)} of {len(built):,} that differ most." * (len(shown) < len(built))
    is_shared = own.index.get_level_values(1).value_counts() > 1  # a store and its link, say
    names = [literal(f"{name} ({kind})" if is_shared[name] else name) for kind, name in shown]
    axes: dict[str, Any] = {"xaxis": {"visible": False}, "yaxis": style.rows_axis(names or [""])}
    return style.figure("The plan beside the best one", note, traces, 36 * len(shown) + 20, **axes)


def regret(checks: Iterable[Validation]) -> Figure:
    """Regret against k, with its proven upper bound where there is one.

    Args:
        checks: What `validate` returned for several k.
    """
    found = [checks] if isinstance(checks, Validation) else list(checks)
    if not found or not all(isinstance(check, Validation) for check in found):
        raise ConfigError("plots.regret takes what validate returns, for several k.")
    found.sort(key=lambda check: check.k)
    ks, is_estimate = [check.k for check in found], any(c.is_estimate for c in found)
    name = "estimate" if is_estimate else "at least"
    traces = [style.marked(ks, [check.regret for check in found], style.ACCENT, name)]
    if not is_estimate:
        traces.append(style.marked(ks, [c.regret_bound for c in found], style.COOL, "at most"))
    note = "Estimated on the reference model." if is_estimate else "The true regret lies between."
    y_axis = {"title": "excess cost of the plan", "tickformat": ".1%", "rangemode": "tozero"}
    x_axis = {"title": "k", "tickvals": ks}
    return style.figure("Regret against k", note, traces, 300, xaxis=x_axis, yaxis=y_axis)
