"""Which representative stands for which period, and for how much in all."""

from typing import Any

import numpy as np
import pandas as pd

from energy_repset.core.result import RepSetResult
from energy_repset.kernels.arrays import IntArray
from energy_repset.plots import style
from energy_repset.plots.naming import item_name, need_periods, numbered
from energy_repset.plots.slices import by_slice
from energy_repset.plots.style import Figure

_MOST_NAMED = 40  # representatives in a legend, or as named bars
_MOST_ACROSS = 62  # cells in a row that can still hold their numbers
_MOST_HOVERS = 20_000
_LATER_WEEKDAYS = ("Tue", "Wed", "Thu", "Fri", "Sat", "Sun")
_MONTHS = pd.date_range("2001-01-01", periods=12, freq="MS")


@by_slice
def calendar(result: RepSetResult) -> Figure:
    """Each period in the colour of its main representative, with the chosen ones marked.

    Up to three years of days are drawn as weeks by weekday, periods below a day as dates by time
    of day, and all else as one row for each year.
    """
    need_periods(result, "calendar")
    context, labels, names = result.context, result.choice.labels, numbered(result)
    across, down, row_names, x_axis = _cells(result)
    shape = (len(row_names), across.max() + 1)
    has_room = shape[1] <= _MOST_ACROSS and result.choice.k < 100

    shades = np.full(shape, np.nan, dtype=np.float32)
    shades[down, across] = labels % len(style.PALETTE)
    steps = len(style.PALETTE)
    cells = {
        **{"type": "heatmap", "z": shades, "zmin": -0.5, "zmax": steps - 0.5, "showscale": False},
        "colorscale": [[(i + e) / steps, style.colour(i)] for i in range(steps) for e in (0, 1)],
        **{"xgap": int(has_room), "ygap": int(has_room), "hoverinfo": "skip"},
    }
    if len(context) <= _MOST_HOVERS:
        hover = np.full(shape, "", dtype=object)
        hover[down, across] = [
            f"{item_name(item)} → {names[label]}"
            for item, label in zip(context.items, labels, strict=True)
        ]
        cells |= {"hovertext": hover.tolist(), "hoverinfo": "text", "hoverongaps": False}
    traces = [cells]
    if has_room:
        inks = [style.ink_on(style.colour(label)) for label in labels]
        font = {"size": 9, "color": inks}
        numbers = {"x": across, "y": down, "text": (labels + 1).astype(str), "textfont": font}
        traces.append({**numbers, "mode": "text", "hoverinfo": "skip", "showlegend": False})

    note = f"The main representative of each {context.noun}."
    height = len(row_names) * int(np.clip(500 // len(row_names), 4, 24))
    if result.choice.k <= _MOST_NAMED:
        note += " Circles mark the chosen ones."
        height += 4 * len(names)  # for the legend
        for position, items in enumerate(result.choice.parts.reshape(len(names), -1)):
            traces.append(badge(across[items], down[items], position, names[position]))
    if result.choice.k > steps:
        note += f" Colours repeat after {steps}."
    return style.figure(
        f"What stands for each {context.noun}",
        note,
        traces,
        height,
        xaxis={**x_axis, "range": [-0.8, shape[1] - 0.2], "showgrid": False, "zeroline": False},
        yaxis=style.rows_axis(row_names, most=32),
    )


def badge(x: Any, y: Any, position: int, name: str) -> style.Trace:
    """A representative as a ringed circle in its colour, holding its number."""
    shade = style.colour(position)
    return {
        **{"x": x, "y": y, "mode": "markers+text", "name": name, "hoverinfo": "name"},
        "marker": {"color": shade, "size": 17, "line": {"color": "black", "width": 2}},
        "text": str(position + 1),
        "textfont": {"size": 10, "color": style.ink_on(shade), "weight": "bold"},
        "cliponaxis": False,
    }


def _cells(result: RepSetResult) -> tuple[IntArray, IntArray, list[str], dict[str, Any]]:
    """Each period's column and row in the calendar, the rows' names, and the x ticks."""
    items, slicer = result.context.items, result.context.slicer
    assert slicer is not None
    if isinstance(items, pd.PeriodIndex):
        starts = items.asfreq("D", "start").to_timestamp()
    else:
        starts = items.tz_localize(None)

    if slicer.hours is not None and slicer.hours < 24:
        dates = pd.date_range(starts[0].normalize(), starts[-1])
        hours, down = np.unique(starts.hour, return_inverse=True)
        ticks = np.flatnonzero(dates.day == 1) if len(dates) > 90 else np.arange(len(dates))
        ticks = ticks[:: len(ticks) // 7 + 1]
        x_axis = {"tickvals": ticks, "ticktext": list(dates[ticks].strftime("%d %b %Y"))}
        across = (starts - dates[0]).days.to_numpy()
        return across, down, [f"{hour:02}:00" for hour in hours], x_axis
    if slicer.unit == "year":
        years = np.arange(starts[0].year, starts[-1].year + 1)
        x_axis = {"tickvals": years - years[0], "ticktext": years.astype(str)}
        return starts.year.to_numpy() - years[0], np.zeros(len(items), dtype=int), [""], x_axis

    if slicer.unit == "week":
        starts += pd.Timedelta(days=3)  # a week belongs to the year of its Thursday
    years, year = np.unique(starts.year, return_inverse=True)
    day, middles = starts.day_of_year.to_numpy() - 1, _MONTHS.day_of_year.to_numpy() + 14
    x_axis = {"ticktext": list(_MONTHS.strftime("%b"))}
    if slicer.hours is None:
        x_axis["tickvals"] = np.arange(12)
        return starts.month.to_numpy() - 1, year, list(map(str, years)), x_axis
    if slicer.unit == "day" and len(items) <= 3 * 366 and len(years) <= 4:
        weekday = starts.day_of_week.to_numpy()
        rows = [name for y in years for name in ("", f"<b>{y}</b> Mon", *_LATER_WEEKDAYS)]
        x_axis["tickvals"] = middles / 7
        return (day - weekday + 6) // 7, 8 * year + weekday, rows[1:], x_axis
    length = slicer.hours / 24
    x_axis["tickvals"] = middles / length - 0.5
    across = (day + starts.hour.to_numpy() / 24) // length
    return across.astype(int), year, list(map(str, years)), x_axis


@by_slice
def weights(result: RepSetResult) -> Figure:
    """The share of all hours, or of all meters, that each representative stands for."""
    shares, names, context = result.weights.to_numpy(), numbered(result), result.context
    whole = "meters" if context.calendar is None else "hours"
    choice = result.choice  # a run occurs once, however many periods it holds
    counts = shares * len(context) if choice.runs else result.occurrences * choice.span
    labels = [f"{s:.1%} ({_counted(n, context.noun)})" for s, n in zip(shares, counts, strict=True)]
    bars: style.Trace = {
        **{"type": "bar", "hoverinfo": "text"},
        "marker": {"color": [style.colour(i) for i in range(len(names))], "line": {"width": 0}},
        "hovertext": [f"{name}: {label}" for name, label in zip(names, labels, strict=True)],
    }
    title, note = "Weights", f"The share of all {whole} that each representative stands for."
    positions, percent = np.arange(len(names)), {"tickformat": ".1~%"}
    if len(names) > _MOST_NAMED:
        bars |= {"x": positions + 1, "y": shares}
        x_axis = {"title": "representative"}
        return style.figure(title, note, [bars], 260, xaxis=x_axis, yaxis=percent, bargap=0)
    bars |= {"x": shares, "y": positions, "orientation": "h"}
    bars |= {"text": labels, "textposition": "outside", "cliponaxis": False}
    across, down = {**percent, "range": [0, 1.25 * shares.max()]}, style.rows_axis(names)
    return style.figure(title, note, [bars], 24 * len(names), xaxis=across, yaxis=down)


def _counted(count: float, noun: str) -> str:
    number = f"{count:,.0f}" if count >= 100 else f"{round(count, 1):g}"
    return f"{number} {noun}{'' if number == '1' else 's'}"
