"""Values that pass every check and still should not be taken as they are."""

import numpy as np

from energy_repset.core.calendar import Calendar
from energy_repset.core.errors import listing, warn
from energy_repset.core.series import RegularSeries
from energy_repset.core.slicer import DAY
from energy_repset.core.vocabulary import CAPACITY, words
from energy_repset.kernels.arrays import BoolArray, FloatArray

_NEARBY_HOURS, _NEARBY_PERIODS = 45 * 24, 3
_ENOUGH_MEASURED = 0.25
_PROBES = 200


def passed_over(calendar: Calendar, filled: BoolArray) -> BoolArray:
    """(N,) The periods with `filled` steps for which measured ones can stand.

    Where nearly all periods of a season have some, the few others cannot tell that season. Then
    only those that are mostly filled are passed over, on the same terms.
    """
    share = np.bincount(calendar.item, filled) / np.diff(calendar.bounds)
    n, hours = len(share), calendar.step_hours.sum() / len(share)
    reach = max(round(_NEARBY_HOURS / hours), _NEARBY_PERIODS)
    start, end = (np.clip(np.arange(n) + shift, 0, n) for shift in (-reach, reach + 1))

    def avoidable(flawed: BoolArray) -> BoolArray:
        sound = np.r_[0, np.cumsum(~flawed & calendar.regular)]
        return np.asarray(flawed & (sound[end] - sound[start] >= _ENOUGH_MEASURED * (end - start)))

    return avoidable(share > 0) | avoidable(share > 0.5)


def notice_registers(series: RegularSeries) -> None:
    """Warn of columns that hold a meter's running total, and note them."""
    probed = np.diff(series.values[:: len(series.values) // _PROBES + 1], axis=0)
    rising = np.flatnonzero(10 * (probed < 0).sum(axis=0) < (probed > 0).sum(axis=0))
    names = [series.columns[c] for c in rising if _is_register(series.values[:, c], series.step)]
    if registers := [name for name in names if not words(str(name)) & CAPACITY]:
        series.notes.append(
            f"The values of {listing(registers)} only rise, like those of a cumulative register, "
            "so periods differ by their date alone. Take the use per step: -df[name].diff(-1)."
        )
        warn(series.notes[-1])


def _is_register(values: FloatArray, step: int) -> bool:
    """Rising day after day but for a rare reset, and unevenly, as a trend or a count does not."""
    change, days = np.diff(values), len(values) * step / DAY
    rises, falls = np.count_nonzero(change > 0), np.count_nonzero(change < 0)
    if days < 2 or falls > days / 25 or rises <= max(days / 2, 10):
        return False
    use = change[change >= 0]
    is_uneven = np.abs(np.diff(use)).mean() > 0.02 * use.mean()
    return bool(is_uneven and np.ptp(use[use > 0]) > 1e-6 * use.max())
