"""Representatives drawn over the items that they stand for."""

import math
from itertools import product
from typing import Any

import numpy as np

from energy_repset.core.context import ProblemContext
from energy_repset.core.errors import ConfigError
from energy_repset.core.result import RepSetResult
from energy_repset.kernels.arrays import FloatArray, IntArray
from energy_repset.kernels.centres import cluster_sums
from energy_repset.plots import style
from energy_repset.plots.naming import Columns, literal, numbered, pick_columns
from energy_repset.plots.slices import by_slice
from energy_repset.plots.style import Figure

_MOST_REPRESENTATIVES = 24
_MOST_LINES = 150  # members of one representative that are still drawn one by one


@by_slice
def representatives(result: RepSetResult, columns: Columns = None) -> Figure:
    """Each representative's profile over those of its members, on one scale for each column.

    Members are single lines, or bands of percentiles once a group has more than 150. Of more
    than 24 representatives, those of most weight are shown.

    Args:
        result: Of periods or meters.
        columns: Names or patterns. By default up to four, of different kinds.
    """
    context, choice = result.context, result.choice
    variables, omitted = pick_columns(context, columns, most=4)
    shares = result.weights.to_numpy()
    shown = _heaviest(shares)
    if len(shown) < choice.k:
        omitted += f" The {len(shown)} heaviest of {choice.k:,} are shown."
    as_bands = bool(np.bincount(choice.labels).max() > _MOST_LINES * choice.span)

    slots = [literal(name) for name in context.slot_names]
    if choice.span > 1:
        slots = [f"{context.noun} {i + 1} {name}" for i in range(choice.span) for name in slots]
    per_row, x_axis = _row(result, len(shown), len(variables), slots)
    names = numbered(result, most=16)

    panels: list[style.Panel | None] = []
    for first, (row, variable) in product(range(0, len(shown), per_row), enumerate(variables)):
        for cell, position in enumerate(shown[first : first + per_row]):
            traces = _members(result, position, variable, as_bands)
            traces.append(_own_line(result, position, variable, slots))
            y_axis: dict[str, Any] = {"showticklabels": cell == 0}
            if cell == 0:
                y_axis["title"] = literal(_quantity(context, variable), most=20)
            if first or cell:
                y_axis["matches"] = f"y{row * per_row + 1}"
            title = "" if row else f"{names[position]}<br>{shares[position]:.1%}"
            panels.append(style.Panel(traces, title, x_axis, y_axis))
        panels += [None] * (-len(panels) % per_row)
    members = "the middle 50% and 90% of its members" if as_bands else "its members"
    note = f"Each, in black, over {members}, with its weight.{omitted}"
    height = 100 if len(variables) > 1 else 150
    return style.grid("Representatives", note, panels, per_row, height, gap=(0.015, 32))


def group_curves(result: RepSetResult) -> Figure:
    """The mean curve of every group of meters, on one pair of axes for each kind of day.

    Of more than 24 groups, the largest are shown.

    Args:
        result: Of meters.
    """
    context, labels, k = result.context, result.choice.labels, result.choice.k
    if context.fleet is None:
        raise ConfigError("plots.group_curves needs meters. Use plots.representatives.")
    counts, names = np.bincount(labels, minlength=k), numbered(result)
    shown = [group for group in _heaviest(counts) if counts[group]]
    made, usage = context.profiling, context.fleet.usage
    weights: FloatArray = np.ones(len(labels))
    unit = "profile"
    if made and usage:  # back to the readings' size, as energy per hour
        weights = usage.size * (1 if made.is_power else len(context.slot_names) / 24)
        unit = str(made.energy_unit)
        unit = f"{unit[:-1] if unit.endswith('Wh') else f'{unit} an hour'} per meter"
    sums = cluster_sums(context.profiles.reshape(len(labels), -1), labels, weights, k)
    means = sums.reshape(k, -1, len(context.columns)) / np.maximum(counts, 1)[:, None, None]
    slots = [literal(name) for name in context.slot_names]
    hover: dict[str, Any] = {"text": slots, "hovertemplate": "%{text}: %{y:.3~r}"}
    panels, x = [], np.arange(len(slots))
    for kind, curves in zip(context.columns, means.transpose(2, 0, 1), strict=True):
        traces = [style.line(x, curves[g], style.colour(g), name=names[g], **hover) for g in shown]
        title = literal(kind) if len(context.columns) > 1 else ""
        y_axis = {"title": unit, "rangemode": "tozero"}
        panels.append(style.Panel(traces, title, _row(result, 1, 1, slots)[1], y_axis))
    note = "The mean day of each group's meters."
    note += f" The {len(shown)} largest of {k:,} groups are shown." * (k > _MOST_REPRESENTATIVES)
    beside = {"orientation": "v", "x": 1.01, "y": 1, "yref": "paper", "yanchor": "top"}
    figure = style.grid("Mean curves", note, panels, per_row=2, height=320)
    return figure.update_layout(legend=beside)


def _heaviest(weights: FloatArray | IntArray) -> IntArray:
    """The positions of the representatives that are shown, in their own order."""
    return np.sort(np.argsort(-weights, kind="stable")[:_MOST_REPRESENTATIVES])


def _quantity(context: ProblemContext, variable: int) -> object:
    is_share, names = context.profiling and context.profiling.normalize == "share", context.columns
    return "share of the day" if is_share and len(names) == 1 else names[variable]


def _row(
    result: RepSetResult, count: int, variables: int, slots: list[str]
) -> tuple[int, dict[str, Any]]:
    """How many panels fit in a row, and their time axis. Long periods get a tick at midnight."""
    calendar = result.context.calendar
    per_day = calendar.slots_per_day if calendar else len(slots)
    days = math.ceil(len(slots) / per_day)
    widest = 2 if days > 1 else 6 if variables > 1 else 4
    per_row = math.ceil(count / math.ceil(count / widest))
    stride = per_day * math.ceil(days / 4) if days > 1 else len(slots) / (2 if per_row > 4 else 4)
    ticks = list(range(0, len(slots), math.ceil(stride)))
    x_axis = {"tickvals": ticks, "ticktext": [slots[i] for i in ticks], "tickangle": 0}
    return per_row, {**x_axis, "zeroline": False, "range": [-0.5, len(slots) - 0.5]}


def _members(result: RepSetResult, position: int, variable: int, bands: bool) -> list[style.Trace]:
    """The members of one representative. In a window, each lies under the part it matched."""
    choice, shade = result.choice, style.colour(position)
    members = np.flatnonzero(choice.labels == position)
    own = choice.shares[members][:, position * choice.span : (position + 1) * choice.span]
    parts = own.toarray().argmax(axis=1)
    opacity = (0.5 if style.is_light(shade) else 0.3) * (2 if len(members) < 20 else 1)
    traces = []
    for part in np.unique(parts):
        profiles = result.context.profiles[members[parts == part], :, variable]
        x = np.arange(profiles.shape[1]) + part * profiles.shape[1]
        if len(x) == 1:  # a lone slot is drawn as a level
            x, profiles = x + np.array([-0.4, 0.4]), np.repeat(profiles, 2, axis=1)
        if bands:
            low, lower, upper, high = np.percentile(profiles, [5, 25, 75, 95], axis=0)
            traces += style.band(x, low, high, shade) + style.band(x, lower, upper, shade)
        else:
            xs, ys = _with_gaps(np.broadcast_to(x, profiles.shape)), _with_gaps(profiles)
            traces.append(style.line(xs, ys, style.tint(shade, opacity), 1, hoverinfo="skip"))
    return traces


def _with_gaps(rows: FloatArray | IntArray) -> FloatArray:
    """Rows end to end with NaN between them, so that one trace draws them all."""
    return np.column_stack([rows, np.full(len(rows), np.nan)]).astype(np.float32).ravel()


def _own_line(result: RepSetResult, position: int, variable: int, slots: list[str]) -> style.Trace:
    """A representative's values slot by slot, so segments show as plateaus."""
    layout, span = result.layout, result.choice.span
    fine = layout.lookup[position * span : (position + 1) * span].ravel()
    values = result.values[layout.segment[fine], variable]
    width = 2 if len(slots) < 300 else 1
    trace = style.line(np.arange(len(slots)), values, style.INK, width, text=slots)
    trace["line"]["shape"] = "linear" if result.choice.breaks is None else "hvh"
    mode = "lines" if len(slots) > 1 else "markers"
    return trace | {"mode": mode, "hovertemplate": "%{text}: %{y:.4~r}<extra></extra>"}
