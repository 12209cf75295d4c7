"""The input beside what the representatives make of it."""

from typing import Any

import numpy as np
import pandas as pd

from energy_repset.core.batch import Batch
from energy_repset.core.errors import ConfigError
from energy_repset.core.result import RepSetResult
from energy_repset.kernels.arrays import FloatArray, IntArray
from energy_repset.kernels.durations import cumulate
from energy_repset.objectives.samples import Sample
from energy_repset.plots import style
from energy_repset.plots.naming import Columns, literal, need_periods, pick_columns
from energy_repset.plots.slices import by_slice
from energy_repset.plots.style import Figure

_MOST_STEPS = 1500  # that can be told apart across a figure
_MOST_BINS = 800
_BINS = {"h": "hour", "D": "day", "W": "week", "M": "month"}
_SHARES = (1 - np.cos(np.linspace(0, np.pi, 400))) / 2  # densest at the two extremes


@by_slice
def reconstruction(
    result: RepSetResult, columns: Columns = None, start: Any = None, end: Any = None
) -> Figure:
    """The input and `result.reconstruct()` over time.

    Beyond 1,500 steps, each is drawn as the mean and range of every hour, day, week or month.

    Args:
        result: Of periods.
        columns: Names or patterns. By default up to four, of different kinds.
        start: The first time to show, as for `DataFrame.loc`: `"2016-03"`, `"2016-03-07"`.
        end: The last, which is included.
    """
    need_periods(result, "reconstruction")
    context = result.context
    variables, omitted = pick_columns(context, columns, most=4)
    rows = _between(context.index, start, end)
    clock = context.index[rows].tz_localize(None)
    sides = {
        ("input", style.GREY): context.values[rows, variables],
        ("reconstruction", style.ACCENT): result.step_map[rows] @ result.values[:, variables],
    }
    note, bins = "Every step.", None
    if len(clock) > _MOST_STEPS:
        unit = next((u for u in _BINS if clock.to_period(u).nunique() <= _MOST_BINS), "M")
        note, bins = f"The mean and range of each {_BINS[unit]}.", clock.to_period(unit).start_time
    if len(context.dropped):
        note += f" Straight lines bridge skipped {context.noun}s."

    panels = []
    for i, variable in enumerate(variables):
        bands, lines = [], []
        for (name, shade), values in sides.items():
            x, y = clock, values[:, i]
            if bins is not None:
                table = pd.Series(y).groupby(bins).agg(["min", "mean", "max"])
                x, y = table.index, table["mean"]
                bands += style.band(x, table["min"], table["max"], shade, legendgroup=name)
            lines.append(style.line(x, y, shade, 1.5, name=name))
        x_axis = {"matches": "x"} if i else {}
        panels.append(style.Panel(bands + lines, literal(context.columns[variable], 80), x_axis))
    return style.grid("Input and reconstruction", note + omitted, panels, per_row=1, height=130)


def _between(index: pd.DatetimeIndex, start: Any, end: Any) -> slice:
    span = f"Choose times from {index[0]} to {index[-1]}."
    try:
        rows: slice = index.slice_indexer(start, end)
    except (TypeError, ValueError, KeyError) as error:
        raise ConfigError(f"start={start!r} and end={end!r} are not usable. {span}") from error
    if len(index[rows]) == 0:
        raise ConfigError(f"No step lies between start={start!r} and end={end!r}. {span}")
    return rows


@by_slice
def duration_curves(result: RepSetResult, columns: Columns = None) -> Figure:
    """Each column's values from highest to lowest, in the input and under the result's weights.

    Args:
        result: Of periods or meters.
        columns: Names or patterns. By default up to six, of different kinds.
    """
    variables, omitted = pick_columns(result.context, columns, most=6)
    original, reduced = samples(result)
    x_axis = {"tickformat": ".0%", "hoverformat": ".2%", "range": [-0.02, 1.02], "zeroline": False}
    panels = []
    for variable in variables:
        traces = [
            style.line(_SHARES, _falling(original, variable), style.GREY, 3, name="input"),
            style.line(_SHARES, _falling(reduced, variable), style.ACCENT, name="representatives"),
        ]
        panels.append(style.Panel(traces, literal(result.context.columns[variable], 32), x_axis))
    note = f"The level that is exceeded in each share of the time.{omitted}"
    return style.grid("Duration curves", note, panels, per_row=3, height=210)


def _falling(sample: Sample, column: int) -> FloatArray:
    hours = sample.hours[:, 0]
    levels, below = cumulate(sample.values[hours > 0, column], hours[hours > 0])
    curve: FloatArray = levels[np.searchsorted(below / below[-1], 1 - _SHARES)]
    return curve


@by_slice
def correlation_error(result: RepSetResult, columns: Columns = None) -> Figure:
    """Pearson's correlation of each pair of columns in the representatives, less the input's.

    A column that is constant correlates with nothing.

    Args:
        result: Of periods or meters.
        columns: Names or patterns. By default up to 100, of different kinds.
    """
    variables, omitted = pick_columns(result.context, columns, most=100)
    if len(variables) < 2:
        raise ConfigError("A correlation needs two columns. Use plots.duration_curves for one.")
    spread = result.context.spread[variables]
    original, reduced = (_correlation(sample, variables, spread) for sample in samples(result))
    error, count = reduced - original, len(variables)
    np.fill_diagonal(error, np.nan)
    limit = float(np.nanmax(np.abs(error), initial=0.1))  # so that small errors stay pale

    names = [literal(name, 24) for name in result.context.columns[variables]]
    cells = {
        **{"type": "heatmap", "z": error, "zmin": -limit, "zmax": limit, "hoverongaps": False},
        "colorscale": style.DIVERGING,
        "colorbar": {"thickness": 12, "outlinewidth": 0, "tickformat": "+.2f"},
        "texttemplate": "%{z:+.2f}" if count <= 12 else "",
        "hoverinfo": "text",
        "hovertext": [
            [f"{a} and {b}: {x:.2f} → {y:.2f}" for b, x, y in zip(names, xs, ys, strict=True)]
            for a, xs, ys in zip(names, original, reduced, strict=True)
        ],
    }
    y_axis = style.rows_axis(names, most=34)
    x_axis = y_axis | {"range": [-0.5, count - 0.5], "tickangle": -90 if count > 6 else 0}
    note = f"Representatives less input. Orange pairs move together too much.{omitted}"
    height = int(np.clip(45 * count, 180, 560))
    return style.figure("Correlation error", note, [cells], height, xaxis=x_axis, yaxis=y_axis)


def _correlation(sample: Sample, columns: IntArray, spread: FloatArray) -> FloatArray:
    covariance = sample.covariance(columns)[0]
    varies = (spread > 0) & (covariance.diagonal() > 1e-12 * spread**2)
    deviation = np.sqrt(np.where(varies, covariance.diagonal(), np.inf))
    correlation: FloatArray = covariance / deviation / deviation[:, None]
    return correlation


def samples(result: RepSetResult) -> tuple[Sample, Sample]:
    """The steps of the input and of the representatives, weighted as the scores weigh them."""
    return Sample.of_input(result.context), Sample.of_batch(Batch.of(result))
