"""Scores side by side: of a search's candidates, and of several workflows."""

from collections.abc import Iterable, Mapping

import numpy as np
import pandas as pd

from energy_repset.core.config import as_tuple
from energy_repset.core.errors import ConfigError, listing, suggest
from energy_repset.core.result import RepSetResult
from energy_repset.kernels.arrays import TIE
from energy_repset.plots import style
from energy_repset.plots.naming import item_name, literal, sense
from energy_repset.plots.style import Figure

_MOST_BEATEN = 3_000


def pareto_front(result: RepSetResult, x: str | None = None, y: str | None = None) -> Figure:
    """The selections that a `CombinatorialSearch` scored, with the front and the chosen one.

    With more than two scores, the front is that of all, so it need not be a curve in this plane.

    Args:
        result: Of a search that keeps a `score_table` in its diagnostics.
        x: The score across; by default the first.
        y: The score upwards; by default the next.
    """
    if "score_table" not in result.diagnostics:
        raise ConfigError("This result has no table of candidates. Use CombinatorialSearch.")
    table = pd.DataFrame(result.diagnostics["score_table"])
    directions = result.diagnostics["directions"]
    if len(directions) < 2:
        raise ConfigError("A Pareto front needs two scores. Give the search a second one.")
    x = x or next(name for name in directions if name != y)
    y = y or next(name for name in directions if name != x)
    _check_scores((x, y), directions)

    beaten, front = table[~table["pareto"]], table[table["pareto"]].sort_values(x)
    note = f"{len(table):,} selections, of which {len(front):,} are on the front"
    note += f" of all {len(directions)} scores." if len(directions) > 2 else "."
    if len(beaten) > _MOST_BEATEN:
        beaten = beaten.sample(_MOST_BEATEN, random_state=0)
        note += f" A sample of {_MOST_BEATEN:,} of the rest is shown."
    names = [literal(item_name(item)) for item in result.context.items]
    ring = {"symbol": "circle-open", "size": 18, "color": style.INK, "line_width": 2}
    layers = [
        ("beaten", beaten, {"color": style.PALE, "size": 5}),
        ("Pareto front", front, {"color": style.ACCENT, "size": 9}),
        ("chosen", table[table["chosen"]], ring),
    ]
    traces = [
        {
            **{"x": rows[x], "y": rows[y], "name": name, "mode": "markers", "marker": marker},
            "hovertext": [listing(names[i] for i in items) for items in rows["selection"]],
        }
        for name, rows, marker in layers
    ]
    x_axis, y_axis = ({"title": f"{literal(name)} {sense(directions[name])}"} for name in (x, y))
    return style.figure("Pareto front", note, traces, 380, xaxis=x_axis, yaxis=y_axis)


def comparison(table: pd.DataFrame, scores: str | Iterable[str] | None = None) -> Figure:
    """A panel of bars for each score, with the best workflow in colour.

    Args:
        table: What `compare` returned.
        scores: The columns to show, which may include `"seconds"`; by default every score.
    """
    if "directions" not in table.attrs:
        raise ConfigError("This table does not say which scores it has. Pass what compare returns.")
    known = {**table.attrs["directions"], "seconds": "min", "steps": "min"}
    directions = {name: direction for name, direction in known.items() if name in table}
    shown = as_tuple(scores) or [name for name in table.attrs["directions"] if name in table]
    shown = shown or ["seconds"]
    _check_scores(shown, directions)

    failed = table["error"].notna() if "error" in table else np.zeros(len(table), dtype=bool)
    y_axis = style.rows_axis([literal(name, 28) for name in table.index])
    panels, per_row = [], 3
    for cell, name in enumerate(shown):
        values = table[name].astype(float)
        best = values.min() if directions[name] == "min" else values.max()
        is_best = np.isclose(values, best, rtol=TIE, atol=1e-12)
        labels = values.map(lambda v: f"{v:,.0f}" if abs(v) >= 100 else f"{round(v, 10):.3g}")
        labels = labels.mask(values.isna(), "undefined").mask(failed, "failed")
        lengths = values.where(np.isfinite(values), 0).round(10)
        bars = {
            **{"type": "bar", "orientation": "h", "x": lengths, "y": np.arange(len(table))},
            **{"text": labels, "textposition": "outside", "cliponaxis": False, "hoverinfo": "skip"},
            "marker_color": np.where(is_best, style.ACCENT, style.PALE),
        }
        low, high = min(lengths.min(), 0), max(lengths.max(), 0)
        room = 0.4 * (high - low or 1)  # for the labels
        x_axis = {"visible": False, "range": [low - room * (low < 0), high + room]}
        title = f"{literal(name, 22)} {sense(directions[name])}"
        own_axis = y_axis | {"showticklabels": cell % per_row == 0}
        panels.append(style.Panel([bars], title, x_axis, own_axis))
    note = "The best on each score is orange."
    return style.grid("Workflows compared", note, panels, per_row, 22 * len(table), (0.02, 22))


def _check_scores(names: Iterable[str], directions: Mapping[str, str]) -> None:
    for name in names:
        if name not in directions:
            raise ConfigError(f"There is no score {name!r}. {suggest(name, directions)}")
