"""An explanation's decision tree, drawn as an outline so that long tests have room."""

import re
from collections.abc import Iterator
from typing import Any

from energy_repset.core.errors import ConfigError
from energy_repset.core.explanation import Explanation
from energy_repset.core.result import RepSetResult
from energy_repset.plots import style
from energy_repset.plots.assignment import badge
from energy_repset.plots.naming import literal
from energy_repset.plots.style import Figure

_INDENT, _ROW, _LINE = 46, 28, 16  # pixels
_WIDTH, _LETTER = 720, 6.2  # pixels to fill, and of an average letter


def tree(explanation: Explanation | RepSetResult) -> Figure:
    """The tests and leaves of any explainer's tree, read from the top.

    Args:
        explanation: What an explainer returned, or a result whose workflow had one.
    """
    if isinstance(explanation, RepSetResult):
        if explanation.explanation is None:
            raise ConfigError(
                "This result has no rules. Give its workflow an explainer, or pass "
                "AxisAlignedTreeExplainer().explain(result)."
            )
        explanation = explanation.explanation
    rules = {rule.leaf: rule for rule in explanation.rules}
    traces: list[style.Trace] = []
    texts: list[dict[str, Any]] = []
    places: dict[int, tuple[float, float]] = {}
    y = _ROW / 2
    for position, parent, answer in _walk(explanation):
        x = 12 if parent is None else places[parent][0] + _INDENT
        places[position] = x, y
        if parent is not None:
            left, top = places[parent]
            traces.insert(0, style.line([left, left, x], [top, y, y], style.PALE, 1.5))
            texts.append(_text(answer, left + 3, y - 14, size=10, color=style.GREY))
        node = explanation.nodes[position]
        if node.cut is None:
            rule, title = rules[position], explanation.titles[node.cluster]
            traces.append(badge([x], [y], node.cluster, literal(title)))
            quality = f"support {rule.support:,}, precision {rule.precision:.0%}"
            lines = [f"<b>{literal(title, 64)}</b>  {quality}"]
        else:
            marker = {"symbol": "diamond", "size": 11, "color": style.GREY}
            traces.append({"x": [x], "y": [y], "mode": "markers", "marker": marker})
            room = max(40, int((_WIDTH - x) / _LETTER))
            lines = _wrap(f"{explanation.inputs.condition(node.cut)} ?", room)
        texts.append(_text("<br>".join(lines), x + 13, y - 9))
        y += _ROW + _LINE * (len(lines) - 1)

    height = int(y - _ROW / 2)
    width = max(_WIDTH, max(x for x, _ in places.values()) + 40 * _LETTER)
    hidden = {"visible": False, "fixedrange": True}
    return style.figure(
        "Decision tree",
        f"{explanation.summary}. Numbers: {literal(explanation.inputs.units)}.",
        traces,
        height,
        annotations=texts,
        xaxis={**hidden, "range": [0, width]},
        yaxis={**hidden, "range": [height, 0]},
        showlegend=False,
        hovermode=False,
    )


def _walk(explanation: Explanation) -> Iterator[tuple[int, int | None, str]]:
    """Each node from the top, with its parent and the answer that leads to it."""
    nodes = explanation.nodes
    pending: list[tuple[int, int | None, str]] = [(0, None, "")]
    while pending:
        yield (visit := pending.pop())
        if (node := nodes[visit[0]]).cut is not None:
            branches = [(node.high, visit[0], "no"), (node.low, visit[0], "yes")]
            # A leaf comes first, so that it stays beside its test.
            pending += sorted(branches, key=lambda branch: nodes[branch[0]].cut is None)


def _wrap(condition: str, room: int) -> list[str]:
    """A test as lines of about `room` letters, broken between its terms."""
    lines = [""]
    for term in re.split(r"(?<=\])(?= [-+<])", condition):
        if lines[-1] and len(lines[-1] + term) > room:
            lines.append("  ")
        lines[-1] += term
    return [literal(line) for line in lines]


def _text(text: str, x: float, y: float, **font: Any) -> dict[str, Any]:
    """Text whose top left corner is at a point."""
    place = {"x": x, "y": y, "xanchor": "left", "yanchor": "top", "align": "left"}
    return {"text": text, **place, "showarrow": False, "font": font}
