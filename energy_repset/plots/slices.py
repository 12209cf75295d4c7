"""Figures of a sliced result: that of each slice, behind a menu."""

import functools
from collections.abc import Callable
from typing import Any, Concatenate, cast

from energy_repset.core.errors import require
from energy_repset.core.slices import SlicedResult
from energy_repset.plots.naming import literal
from energy_repset.plots.style import Figure

_HIDDEN_AXIS = {"visible": False, "domain": [0, 0.001]}  # its background would cover the rest


def by_slice[**Options](
    draw: Callable[Concatenate[Any, Options], Figure],
) -> Callable[Concatenate[Any, Options], Figure]:
    """Let a function that draws a result take a sliced one too."""

    @functools.wraps(draw)
    def drawn(result: Any, *args: Options.args, **options: Options.kwargs) -> Figure:
        if not isinstance(result, SlicedResult):
            return draw(result, *args, **options)
        figures = result.each(lambda _, own: draw(own, *args, **options).to_dict())
        return _with_menu({literal(result.title(key)): each for key, each in figures.items()})

    return cast("Callable[Concatenate[Any, Options], Figure]", drawn)


def _with_menu(figures: dict[str, dict[str, Any]]) -> Figure:
    traces = [(name, trace) for name, figure in figures.items() for trace in figure["data"]]
    # Each slice's layout must also clear what only the others have, such as further axes.
    keys = [key for figure in figures.values() for key in figure["layout"]]
    cleared = {key: _HIDDEN_AXIS if key[1:].startswith("axis") else None for key in keys}

    def visible(shown: str) -> list[Any]:
        return [name == shown and trace.get("visible", True) for name, trace in traces]

    buttons = [
        {
            "label": name,
            "method": "update",
            "args": [{"visible": visible(name)}, cleared | figure["layout"]],
        }
        for name, figure in figures.items()
    ]
    menu = {"buttons": buttons, "x": 1, "xanchor": "right", "y": 1, "yanchor": "bottom"}
    first, figure = next(iter(figures.items()))
    data = [t | {"visible": shown} for (_, t), shown in zip(traces, visible(first), strict=True)]
    layout = cleared | figure["layout"] | {"updatemenus": [menu | {"pad": {"b": 24}}]}
    return require("plotly.graph_objects", "plot").Figure(data, layout)
