"""What a battery leaves of the net load to other plant, for many plans at once.

Power is in any one unit, and a battery's energy in that unit times steps.
"""

import numpy as np

from energy_repset.kernels.arrays import FloatArray
from energy_repset.planning.tuning import BATTERY_ROUND_TRIP

_PERIODS_REMEMBERED = 4  # a battery is full or empty at least that often


def unmet_load(net: FloatArray, energy: FloatArray, power: FloatArray) -> FloatArray:
    """The mean positive net load in each period that remains after a battery has done its best.

    Charging at every surplus and discharging at every deficit is optimal for this. A period takes
    a starting level x to `clip(x + gain, low, high)` and leaves `max(u_full, u_empty - x)` unmet,
    so one run from empty and one from full give the answer for any start.

    Args:
        net: Steps x plans x periods.
        energy: (plans,) The positive size of each plan's battery.
        power: (plans,) Its limit on charging and discharging.

    Returns:
        2 x plans x periods: with a battery that ends each period as it began it, and with one
        that carries its charge through the last few periods.
    """
    zero, size, limit, reverse = _spread(net, 0 * energy, energy, power, -power)
    level, lack, wanted = np.zeros((3, 2, *net.shape[1:]), net.dtype)  # from empty, and from full
    level[1] = size
    gain, beyond_power, draw, spare = np.zeros((4, *net.shape[1:]), net.dtype)
    for step in net:  # in place, since most of the method's arithmetic is here
        np.minimum(step, limit, out=draw)
        beyond_power += np.subtract(step, draw, out=spare)
        _lose_on_charging(draw, reverse, spare)
        gain -= draw
        np.subtract(level, draw, out=wanted)
        np.maximum(wanted, zero, out=level)
        lack += np.subtract(level, wanted, out=wanted)
        np.minimum(level, size, out=level)
    low, high = level
    carried = np.roll(high, 1, axis=1)
    for _ in range(_PERIODS_REMEMBERED):
        carried += gain
        np.minimum(np.maximum(carried, low, out=spare), high, out=spare)
        carried[:, 0], carried[:, 1:] = spare[:, -1], spare[:, :-1]
    unmet: FloatArray = np.stack([np.where(gain > 0, high, low), carried])  # as yet the starts
    np.maximum(np.subtract(lack[0], unmet, out=unmet), lack[1], out=unmet)
    unmet += beyond_power
    return unmet / len(net)


def unmet_and_prices(
    net: FloatArray, energy: FloatArray, power: FloatArray
) -> tuple[FloatArray, FloatArray]:
    """What `unmet_load` leaves with a cycling battery, and its slope by each step's net load.

    Returns:
        Plans x periods, and steps x plans x periods. The slopes are of the sum over steps.
    """
    zero, size, limit, reverse = _spread(net, 0 * energy, energy, power, -power)
    draw = np.minimum(net, limit)
    beyond_power = net - draw
    _lose_on_charging(draw, reverse, wanted := np.empty_like(net))
    level = (draw.sum(axis=0) < 0) * size
    for step in [*range(len(net))] * 2:  # the first pass finds the level at which it cycles
        np.subtract(level, draw[step], out=wanted[step])
        np.maximum(wanted[step], zero, out=level)
        np.minimum(level, size, out=level)
    # Stored energy has worth if the battery runs empty before it is next full.
    is_empty, has_room = wanted < 0, wanted <= size
    worth, has_worth = np.zeros(level.shape, dtype=bool), np.empty(net.shape, dtype=bool)
    for step in [*range(len(net))][::-1] * 2:
        worth = has_worth[step] = is_empty[step] | (worth & has_room[step])
    # More load in a surplus takes from the charge, which would have lost a part anyway.
    prices = (has_worth & (net > reverse)) * net.dtype.type(BATTERY_ROUND_TRIP)
    np.maximum(prices, (has_worth & (net > 0)) | (net > limit), out=prices)
    beyond_power -= np.minimum(wanted, zero, out=wanted)
    return beyond_power.mean(axis=0), prices


def _lose_on_charging(draw: FloatArray, reverse: FloatArray, spare: FloatArray) -> None:
    """Limit each negative draw to `reverse`, and take the round trip's loss from it."""
    np.maximum(draw, reverse, out=spare)
    spare *= BATTERY_ROUND_TRIP
    np.maximum(draw, spare, out=draw)


def _spread(net: FloatArray, *by_plan: FloatArray) -> list[FloatArray]:
    """Each as a whole array of plans x periods, on which NumPy is faster than on broadcast ones."""
    return [np.full(net.shape[1:], each[:, None], net.dtype) for each in by_plan]


def firm_need(net: FloatArray, energy: FloatArray, power: FloatArray) -> FloatArray:
    """About the least firm capacity that gets through each day with a battery.

    It must cover the day's mean, its peak less the battery's power, and for every j the mean of
    its j highest steps less the battery's energy spread over them.

    Args:
        net: Plans x days x steps.
        energy: (plans,) The size of each plan's battery.
        power: (plans,) Its limit on discharging.

    Returns:
        Plans x days.
    """
    total = np.zeros(net.shape[:2], net.dtype)
    ranked = np.moveaxis(np.sort(net, axis=2), 2, 0).copy()[::-1]
    need, size = ranked[0] - power.astype(net.dtype)[:, None], energy.astype(net.dtype)[:, None]
    for count, step in enumerate(ranked, start=1):
        total += step
        np.maximum(need, (total - size) / count, out=need)
    firm: FloatArray = np.maximum(need, total / len(ranked))
    return firm
