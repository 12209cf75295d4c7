"""Cumulative registers: telling them from load, and the use between their readings."""

import numpy as np
import pandas as pd

from energy_repset.kernels.arrays import BoolArray, FloatArray, IntArray
from energy_repset.meters.grids import DAY, by_grid, wall_clock

REGISTER = "its readings are those of a cumulative register"
NO_REGISTER = "its readings rise and fall, so they are not those of a cumulative register"

_SWAP = 100  # a change of this many times a meter's high use is no use
_HIGH_USE = 0.98
_TWO_WAY = 0.05  # a register with more falls than this share counts exports too
_MOST_FAILED = 0.3  # with more zeros than this share, it is a load that rests
_FEWEST_DAYS = 6


def interval_use(readings: pd.DataFrame, cumulative: bool | None) -> tuple[pd.DataFrame, pd.Series]:
    """The use in each interval, and for each series any reason why it belies `cumulative`."""
    faults = np.full(readings.shape[1], None, dtype=object)
    if cumulative is False:
        return readings, pd.Series(faults, readings.columns)
    seconds, instants = wall_clock(readings.index), pd.Index(readings.index.as_unit("s").asi8)
    use = np.full(readings.shape[::-1], np.nan) if cumulative else None
    for grid, meters, values in by_grid(readings):
        if not grid.step:
            continue
        following = instants.get_indexer(instants + grid.step)
        n_read, values = np.isfinite(values).sum(axis=1), _without_failures(values)
        changes = values.take(following, axis=1) - values
        changes[:, following < 0] = np.nan
        rises, falls = (changes > 0).sum(axis=1), (changes < 0).sum(axis=1)
        n_days = n_read * grid.step / DAY
        is_register = (rises > np.maximum(n_days, 4 * falls)) & (2 * falls < n_days)
        is_register |= _drifts(values, seconds // DAY)
        is_register &= np.isfinite(values).sum(axis=1) > (1 - _MOST_FAILED) * n_read
        if use is None:
            faults[meters[is_register]] = REGISTER
        else:
            is_two_way = falls > _TWO_WAY * np.isfinite(changes).sum(axis=1)
            faults[meters[is_two_way & ~is_register & ~_is_high(values, changes)]] = NO_REGISTER
            use[meters] = _mended(values, changes, is_two_way, following)
    if use is not None:
        attrs, readings = readings.attrs, pd.DataFrame(use.T, readings.index, readings.columns)
        readings.attrs = attrs
    return readings, pd.Series(faults, readings.columns)


def _without_failures(values: FloatArray) -> FloatArray:
    """A register that has left zero and reads zero again has failed."""
    if values.all() and not np.isinf(values).any():
        return values
    values = np.where(np.isfinite(values), values, np.nan)
    has_begun = np.logical_or.accumulate(np.abs(values) > 0, axis=1)
    return np.where(has_begun & (values == 0), np.nan, values)


def _drifts(values: FloatArray, days: IntArray) -> BoolArray:
    """Whether each meter's level moves one way day after day, as far as it swings within a day."""
    starts = np.flatnonzero(np.diff(days, prepend=days[0] - 1))
    if len(starts) <= _FEWEST_DAYS:
        return np.zeros(len(values), dtype=bool)
    high, low = (extreme.reduceat(values, starts, axis=1) for extreme in (np.fmax, np.fmin))
    moves, swings = np.diff(high + low) / 2, (high - low)[:, 1:] / 4
    counted = np.isfinite(moves).sum(axis=1)
    one_way = np.maximum((moves > swings).sum(axis=1), (moves < -swings).sum(axis=1))
    is_moving = (swings > 0).sum(axis=1) >= _FEWEST_DAYS
    enough = np.maximum(0.85 * counted, _FEWEST_DAYS)
    return np.asarray(is_moving & (one_way >= enough))


def _is_high(values: FloatArray, changes: FloatArray) -> BoolArray:
    """Whether each meter's level dwarfs its changes, as that of load does not."""
    return np.asarray(_quantile(values, 0.5) > _SWAP * _quantile(changes, 0.5))


def _quantile(values: FloatArray, share: float) -> FloatArray:
    """For each row, that quantile of the magnitudes above zero; NaN if there are none."""
    ordered = np.sort(np.where(values != 0, np.abs(values), np.nan), axis=1)
    rank = share * np.maximum(np.isfinite(ordered).sum(axis=1) - 1, 0)
    return np.asarray(ordered[np.arange(len(ordered)), rank.astype(np.intp)])


def _mended(
    values: FloatArray, changes: FloatArray, is_two_way: BoolArray, following: IntArray
) -> FloatArray:
    """Changes with roll-overs made good, and NaN for swaps and around readings out of order."""
    high = _quantile(changes, _HIGH_USE)[:, None]
    meters, at = np.nonzero((changes < 0) & (values > 0))
    rolled = changes[meters, at] + 10 ** np.floor(np.log10(values[meters, at]) + 1)
    is_roll = (rolled >= 0) & (rolled < np.minimum(5 * high[meters, 0], -changes[meters, at] / 10))
    changes[meters[is_roll], at[is_roll]] = rolled[is_roll]

    falls = (changes < 0) & ~is_two_way[:, None]
    faulty, linked = falls | (np.abs(changes) > _SWAP * high), np.flatnonzero(following >= 0)
    # Either end of a fall may be the wrong reading, so the intervals on both sides go too.
    faulty[:, linked] |= falls[:, following[linked]]
    faulty[:, following[linked]] |= falls[:, linked]
    return np.where(faulty, np.nan, changes)
