"""Names for groups of meters that say what their curve is, such as "evening peak" or "flat"."""

from collections import Counter

import numpy as np

from energy_repset.core.context import ProblemContext
from energy_repset.core.profiling import sizes
from energy_repset.kernels.arrays import FloatArray, IntArray, first_max
from energy_repset.kernels.centres import cluster_means, squared_errors

PARTS = {  # of the day, by the hour at which each ends
    6: ("night", "overnight"),
    10: ("morning", "in the morning"),
    14: ("midday", "at midday"),
    17: ("afternoon", "in the afternoon"),
    21: ("evening", "in the evening"),
    24: ("late evening", "late in the evening"),
}
_FLAT = 1.3  # a flat curve stays within this factor of its mean
_STRONG = 2.0  # a strong peak is this many times the mean
_SECOND_PEAK = 0.6  # of the first peak's rise above the mean
_PLATEAU_HOURS = 8
_EXPORTS = -0.05
_FEWEST_TO_TRIM = 4


def shape_names(context: ProblemContext, labels: IntArray, k: int) -> list[str]:
    """A distinct name for each of k groups. Details are added until no two read the same."""
    curves, levels = _hourly_curves(context, labels, k)
    present = np.unique(labels).tolist()
    fleet = np.average(curves, axis=0, weights=np.bincount(labels, minlength=k))
    keeps_size, kinds = not context.normalize, list(map(str, context.columns))

    def wordings(group: int) -> list[str]:
        day = curves[group].mean(axis=1)
        plain, timed = (_name(curves[group], kinds, with_hours) for with_hours in (False, True))
        gaps = day - fleet.mean(axis=1)
        hour = first_max(np.abs(gaps))
        contrast = f"{'more' if gaps[hour] > 0 else 'less'} than the fleet {part_of(hour)[1]}"
        if keeps_size:
            contrast = f"{levels[group]:.2g} times the fleet's median use"
            plain, timed = f"{plain}, {contrast}", f"{timed}, {contrast}"
            return [plain, timed, f"{timed} (group {group + 1})"]
        return [plain, timed, f"{timed}, {contrast}", f"{timed}, {contrast} (group {group + 1})"]

    options = {group: wordings(group) for group in present}
    names = [f"no members (group {group + 1})" for group in range(k)]
    while present:
        for group in present:
            names[group] = options[group].pop(0)
        uses = Counter(names)
        present = [group for group in options if uses[names[group]] > 1 and options[group]]
    return names


def part_of(hour: int) -> tuple[str, str]:
    """The part of the day in which an hour starts, as a noun and as an adverb."""
    return next(words for end, words in PARTS.items() if hour < end)


def _hourly_curves(
    context: ProblemContext, labels: IntArray, k: int
) -> tuple[FloatArray, FloatArray]:
    """Groups x 24 x variables, and each group's median size over the fleet's.

    Each meter counts the same, with a mean level of 1. The one that is least like its group is
    left out, so that no single outlier decides a name.
    """
    profiles, n_slots = context.profiles, len(context.slot_names)
    size = sizes(profiles, "share")
    assert context.fleet is not None
    to_hours = context.fleet.hourly_means * n_slots
    shapes = to_hours @ profiles
    shapes /= np.where(size > 0, size, np.inf)[:, None, None]
    flat, weights = shapes.reshape(len(shapes), -1), np.ones(len(labels))
    gaps = squared_errors(flat, labels, cluster_means(flat, labels, weights, k))
    levels, order = np.zeros(k), np.argsort(labels, kind="stable")
    for members in np.split(order, np.flatnonzero(np.diff(labels[order])) + 1):
        weights[members[gaps[members].argmax()]] = len(members) < _FEWEST_TO_TRIM
        levels[labels[members[0]]] = np.median(size[members])
    curves = cluster_means(flat, labels, weights, k).reshape(k, 24, -1)
    return np.nan_to_num(curves), levels / (np.median(size) or 1)


def _name(curves: FloatArray, kinds: list[str], with_hours: bool) -> str:
    """The name of 24 x variables. Two kinds of day are named apart if they differ."""
    names = [_shape(curve, with_hours) for curve in curves.T]
    if len(set(names)) == len(kinds) == 2:
        return ", ".join(f"{name} ({kind})" for name, kind in zip(names, kinds, strict=True))
    return names[0] if len(set(names)) == 1 else _shape(curves.mean(axis=1), with_hours)


def _shape(curve: FloatArray, with_hours: bool) -> str:
    if not curve.any():
        return "no use"
    curve = curve / np.abs(curve).mean()
    top, bottom = first_max(curve), first_max(-curve)
    if curve[bottom] < _EXPORTS:
        when = "all day" if curve[top] < 0 else part_of(bottom)[1]
        return f"exports {when}" + f", most at {bottom:02}:00" * with_hours
    if curve[top] <= _FLAT:
        return "flat" if curve[bottom] >= 1 / _FLAT else _trough(curve, bottom)

    start, length = _run(curve >= (1 + curve[top]) / 2, top)
    if length >= _PLATEAU_HOURS:
        return f"high from {start:02}:00 to {(start + length - 1) % 24 + 1:02}:00"
    start, length = _run(curve >= 1, top)
    apart = np.where((np.arange(24) - start) % 24 < length, -np.inf, curve)
    second, peaks = first_max(apart), [top]
    if apart[second] - 1 >= _SECOND_PEAK * (curve[top] - 1) and part_of(second) != part_of(top):
        peaks = sorted([top, second])
    strong = "strong " * bool(curve[peaks].min() >= _STRONG)
    parts = " and ".join(part_of(hour)[0] for hour in peaks)
    name = f"{strong}{parts} peak{'s' * (len(peaks) > 1)}"
    return name + f" at {' and '.join(f'{hour:02}:00' for hour in peaks)}" * with_hours


def _trough(curve: FloatArray, bottom: int) -> str:
    """The name of a curve that has a trough but no peak."""
    start, length = _run(curve < (1 + curve[bottom]) / 2, bottom)
    nearly = "nearly flat, " * bool(curve[bottom] >= 1 / _FLAT**2)
    return f"{nearly}low from {start:02}:00 to {(start + length - 1) % 24 + 1:02}:00"


def _run(holds: np.ndarray, hour: int) -> tuple[int, int]:
    """The start and length of the run of hours around this one in which something holds."""
    after, before = np.roll(holds, -hour).argmin(), np.roll(holds, -hour)[::-1].argmin()
    return int(hour - before) % 24, int(before + after)
