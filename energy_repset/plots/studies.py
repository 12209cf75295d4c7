"""The choice of k, and how the validity indices respond to disturbed clusters."""

import pandas as pd

from energy_repset.core.errors import ConfigError
from energy_repset.objectives.validity import VALIDITY
from energy_repset.plots import style
from energy_repset.plots.naming import literal, sense
from energy_repset.plots.style import Figure
from energy_repset.studies.k_choice import KChoice

_CURVE_OF_RULE = {"elbow": "wss", "gap_max": "gap"}
_OTHER_CURVES = {
    "stability": "overlap of the least stable group",
    "wss": "mean squared distance",
    "gap": "gap statistic",
    "m": "fuzzifier m",
}
_LEVELS = {"tickformat": ".0%", "tickvals": [0, 0.5, 1], "range": [-0.1, 1.1], "zeroline": False}
_RESPONSES = {
    "better": (style.COOL, "circle"),
    "same": (style.GREY, "circle-open"),
    "worse": (style.ACCENT, "x"),
}


def k_curves(choice: KChoice) -> Figure:
    """Each curve over k, with the k that each rule picks and a line at the chosen one.

    Args:
        choice: What `choose_k` returned.
    """
    if not isinstance(choice, KChoice):
        raise ConfigError("This is not a choice of k. Pass what choose_k returns.")
    curves, panels = choice.curves, []
    x_axis = {"title": "k", "dtick": max(1, (curves.index.max() - curves.index.min()) // 8)}
    for name in curves.columns.drop("gap_error", errors="ignore"):
        curve = style.line(curves.index, curves[name], style.INK, 1.5, mode="lines+markers")
        curve["hovertemplate"] = "k = %{x}: %{y:.4~r}<extra></extra>"
        if name == "gap":
            curve["error_y"] = {"array": curves["gap_error"], "thickness": 1, "width": 2}
        picks = {r: k for r, k in choice.picks.items() if _CURVE_OF_RULE.get(r, r) == name}
        rings = {
            **{"x": list(picks.values()), "y": curves[name].reindex(list(picks.values()))},
            **{"mode": "markers", "name": "the rule's pick", "hoverinfo": "skip"},
            "marker": {"symbol": "circle-open", "size": 15, "color": style.ACCENT, "line_width": 3},
        }
        title = _OTHER_CURVES.get(name) or f"{name} {sense(VALIDITY[name].direction)}"
        picked = ", ".join(f"{'best' if r in VALIDITY else r} at {k}" for r, k in picks.items())
        panels.append(style.Panel([curve, rings], f"{title}<br>{picked}", x_axis))
    note = f"The dotted line is the choice, k = {choice.k} by {choice.method}."
    if len(choice.outliers):
        note += f" Lone outliers, left out: {len(choice.outliers):,}."
    figure = style.grid("How many groups?", note, panels, per_row=3, height=150, gap=(0.07, 52))
    upright = {"type": "line", "x0": choice.k, "x1": choice.k, "y0": 0, "y1": 1}
    upright["line"] = {"dash": "dot", "width": 1.5, "color": style.GREY}
    axes = ["", *range(2, len(panels) + 1)]
    shapes = [{**upright, "xref": f"x{n}", "yref": f"y{n} domain"} for n in axes]
    return figure.update_layout(shapes=shapes)


def index_sensitivity(table: pd.DataFrame) -> Figure:
    """Each index's change from its baseline, with a row for each experiment.

    Args:
        table: What `sensitivity` returned.
    """
    needed = {"experiment", "level", "index", "change", "response"}
    if not isinstance(table, pd.DataFrame) or not needed <= set(table.columns):
        raise ConfigError("This is not a table of index responses. Pass what sensitivity returns.")
    panels = []
    indices, experiments = table["index"].unique(), table["experiment"].unique()
    for experiment in experiments:
        for index in indices:
            rows = table[(table["experiment"] == experiment) & (table["index"] == index)]
            traces = [style.line(rows["level"], rows["change"], style.PALE, hoverinfo="skip")]
            for response, (shade, symbol) in _RESPONSES.items():
                if len(marked := rows[rows["response"] == response]):
                    dots = {"x": marked["level"], "y": marked["change"], "name": response}
                    marker = {"color": shade, "symbol": symbol, "size": 9}
                    traces.append({**dots, "mode": "markers", "marker": marker})
            reach = 1.2 * max(0.05, rows["change"].abs().fillna(0).max())
            y_axis = {"tickformat": "+.0%", "hoverformat": "+.1%", "range": [-reach, reach]}
            if index == indices[0]:
                y_axis["title"] = literal(experiment)
            x_axis = _LEVELS | {"showticklabels": bool(experiment == experiments[-1])}
            title = literal(index) if experiment == experiments[0] else ""
            panels.append(style.Panel(traces, title, x_axis, y_axis))
    note = "Change from the baseline, by the share of points disturbed. Scales differ."
    return style.grid("Index sensitivity", note, panels, len(indices), height=85, gap=(0.075, 22))
