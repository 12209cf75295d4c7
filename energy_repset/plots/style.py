"""The colours and the frame that all figures share."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import accumulate
from typing import TYPE_CHECKING, Any

from energy_repset.core.errors import require

if TYPE_CHECKING:
    from plotly.graph_objects import Figure as Figure
else:
    Figure = Any  # Plotly is imported on first use

Trace = dict[str, Any]

PALETTE = (
    *("#332288", "#88CCEE", "#117733", "#DDCC77", "#882255", "#44AA99"),
    *("#CC6677", "#6699CC", "#661100", "#999933", "#AA4499", "#AA4466"),
)
"""Paul Tol's twelve colours for colour-blind readers, ordered so that neighbours contrast."""

# What is not a representative never takes a colour of the palette.
INK, GREY, PALE, ACCENT, COOL = "#222222", "#777777", "#BBBBBB", "#EE7733", "#0077BB"
DIVERGING = [[0, COOL], [0.5, "#FFFFFF"], [1, ACCENT]]

_AXIS = {
    "automargin": True,
    "ticks": "",
    "ticklabelstandoff": 4,
    "gridcolor": "#EEEEEE",
    "zerolinecolor": "#CCCCCC",
    "tickfont": {"size": 11},
    "title": {"font": {"size": 12}, "standoff": 6},
}
_TEMPLATE = {
    "layout": {
        "font": {"family": "Helvetica, Arial, sans-serif", "size": 12, "color": INK},
        "title": {
            **{"x": 0, "xref": "container", "y": 1, "yanchor": "top", "pad": {"t": 22, "l": 10}},
            "font": {"size": 16},
            "subtitle": {"font": {"size": 12, "color": "#555555"}},
        },
        "legend": {"orientation": "h", "x": 0, "y": 0, "yref": "container", "yanchor": "bottom"},
        "hoverlabel": {"namelength": -1},
        "paper_bgcolor": "white",
        "plot_bgcolor": "white",
        "xaxis": _AXIS,
        "yaxis": _AXIS,
    }
}
_TOP, _BOTTOM, _TITLE_LINE = 82, 66, 18  # pixels


def colour(position: int) -> str:
    """The colour of the representative at a position in `selection`; past twelve they repeat."""
    return PALETTE[position % len(PALETTE)]


def tint(shade: str, opacity: float) -> str:
    """A `#RRGGBB` colour made translucent."""
    red, green, blue = bytes.fromhex(shade[1:])
    return f"rgba({red},{green},{blue},{opacity})"


def is_light(shade: str) -> bool:
    """Whether a `#RRGGBB` colour looks nearer to white than to black."""
    red, green, blue = bytes.fromhex(shade[1:])
    return 0.299 * red + 0.587 * green + 0.114 * blue > 128


def ink_on(shade: str) -> str:
    """The colour of text that reads well on another."""
    return "black" if is_light(shade) else "white"


def line(x: Any, y: Any, shade: str, width: float = 2, **more: Any) -> Trace:
    """A line trace."""
    return {"x": x, "y": y, "mode": "lines", "line": {"color": shade, "width": width}, **more}


def marked(x: Any, y: Any, shade: str, name: str) -> Trace:
    """A named line with a marker on each point."""
    return line(x, y, shade, name=name, mode="lines+markers")


def band(x: Any, low: Any, high: Any, shade: str, **more: Any) -> list[Trace]:
    """The two traces that shade the area between two curves."""
    quiet = {"hoverinfo": "skip", "showlegend": False, **more}
    fill = {"fill": "tonexty", "fillcolor": tint(shade, 0.25)}
    return [line(x, low, shade, 0, **quiet), line(x, high, shade, 0, **quiet, **fill)]


def rows_axis(names: Sequence[str], most: int = 1000) -> dict[str, Any]:
    """A y axis of rows 0, 1, ... from the top, naming `most` at most. Names may look like dates."""
    rows = list(range(0, len(names), math.ceil(len(names) / most)))
    ticks = {"tickvals": rows, "ticktext": [names[row] for row in rows]}
    return {**ticks, "range": [len(names) - 0.5, -0.5], "showgrid": False, "zeroline": False}


def figure(
    title: str, note: str, traces: Sequence[Trace], height: int, top: int = _TOP, **layout: Any
) -> Figure:
    """A figure in the common style, whose drawing is `height` pixels tall and starts at `top`."""
    frame = {
        "template": _TEMPLATE,
        "title": {"text": title, "subtitle": {"text": note}},
        "height": top + height + _BOTTOM,
        "margin": {"t": top, "b": _BOTTOM, "l": 60, "r": 20},
    }
    return require("plotly.graph_objects", "plot").Figure(list(traces), frame | layout)


@dataclass(frozen=True)
class Panel:
    """One cell of a grid: its traces, the title above it, and the options of its axes."""

    traces: Sequence[Trace]
    title: str = ""
    x: dict[str, Any] = field(default_factory=dict)
    y: dict[str, Any] = field(default_factory=dict)

    @property
    def head(self) -> int:
        """The pixels that its title takes."""
        return _TITLE_LINE * (1 + self.title.count("<br>")) if self.title else 0


def grid(
    title: str,
    note: str,
    panels: Sequence[Panel | None],
    per_row: int,
    height: int,
    gap: tuple[float, int] = (0.07, 36),
) -> Figure:
    """Panels in rows, each `height` pixels tall. None leaves a cell empty.

    The gap between them is a share of the width, and pixels besides their titles. The legend
    lists each trace name once and switches it in all panels.
    """
    per_row = min(per_row, len(panels))
    rows = [panels[first : first + per_row] for first in range(0, len(panels), per_row)]
    heads = [max(panel.head for panel in row if panel) for row in rows]
    tops = list(accumulate((height + gap[1] + head for head in heads[1:]), initial=0))
    pitch, total = (1 + gap[0]) / per_row, tops[-1] + height

    traces: list[Trace] = []
    layout: dict[str, Any] = {"annotations": []}
    listed = {None}
    for cell, panel in enumerate(panels):
        if panel is None:
            continue
        left, top, n = cell % per_row * pitch, 1 - tops[cell // per_row] / total, cell + 1
        across, down = [left, min(left + pitch - gap[0], 1)], [max(top - height / total, 0), top]
        layout[f"xaxis{n}"] = {"domain": across, "anchor": f"y{n}", **panel.x}
        layout[f"yaxis{n}"] = {"domain": down, "anchor": f"x{n}", **panel.y}
        if panel.title:
            place = {"x": left, "y": top, "xref": "paper", "yref": "paper", "xanchor": "left"}
            look = {"yanchor": "bottom", "align": "left", "showarrow": False}
            layout["annotations"].append({"text": panel.title, **place, **look})
        for trace in panel.traces:
            name = trace.get("name")
            legend = {"legendgroup": name, "showlegend": name not in listed}
            traces.append({"xaxis": f"x{n}", "yaxis": f"y{n}", **legend, **trace})
            listed.add(name)
    return figure(title, note, traces, total, _TOP + heads[0], **layout)
