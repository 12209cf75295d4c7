"""From the typical days of all meters to one context: who is kept, and why the others are not."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from energy_repset.core.context import ProblemContext
from energy_repset.core.errors import DataError, listing, warn
from energy_repset.core.profiling import Profiling, Usage, sizes
from energy_repset.kernels.arrays import BoolArray, FloatArray, IntArray
from energy_repset.meters.grids import DAY, HOUR, Grid, common_grid
from energy_repset.meters.options import ProfileOptions
from energy_repset.meters.registers import NO_REGISTER, REGISTER
from energy_repset.meters.typical_days import TypicalDays

_MOST_NOTES = 8
_LATE_DAYS = 7  # a meter joins late if its first complete day is this long after the fleet's
_PER_METER = ("days", "daily", "variation", "highest", "size")
_REMEDIES = {
    REGISTER: "Pass cumulative=True to difference them, or cumulative=False if they are load.",
    NO_REGISTER: "Leave out cumulative=True if they are the use in each interval.",
}


def grid_for(blocks: Sequence[TypicalDays], min_days: int) -> Grid:
    """The grid that the usable meters have in common, or failing any, that of the most meters."""
    usable, everyone = Counter[Grid](), Counter[Grid]()
    for block in blocks:
        usable[block.grid] += int(np.sum(block.days.sum(axis=1) >= min_days))
        everyone[block.grid] += len(block.days)
    return common_grid(usable) if usable.total() else everyone.most_common(1)[0][0]


def assemble(
    blocks: list[TypicalDays],
    options: ProfileOptions,
    grid: Grid,
    profiling: Profiling,
    wanted: Sequence[str] = (),
) -> ProblemContext:
    """Make the decisions that need the whole fleet. The list is emptied, to free its memory.

    Args:
        blocks: The fleet, in whatever blocks it was summarised.
        options: What shaped the profiles.
        grid: The slots of the context.
        profiling: Its record.
        wanted: Its kinds of day; by default those that most meters have.
    """
    facts = pd.concat([block.facts for block in blocks])
    days = np.concatenate([block.days for block in blocks])
    counts, total = [len(block.days) for block in blocks], days.sum(axis=1)
    reasons = np.full(len(facts), None, dtype=object)

    def drop(meters: BoolArray, reason: object) -> BoolArray:
        """Record the reason of those that have none yet. Return who is still kept."""
        np.copyto(reasons, reason, where=meters & pd.isna(reasons))  # type: ignore[arg-type]
        return np.asarray(pd.isna(reasons))

    drop(facts["all_zero"].to_numpy(), "all readings are zero")
    drop(facts["fault"].notna().to_numpy(), facts["fault"].to_numpy(dtype=object))
    misfits = np.array([_misfit(block.grid, grid) for block in blocks], dtype=object).repeat(counts)
    drop(pd.notna(misfits), misfits)
    limit = f"fewer than min_days={options.min_days}"
    too_few = [f"complete days: {count}, {limit}" for count in range(total.max() + 1)]
    kept = drop(total < options.min_days, np.array(too_few, dtype=object)[total])
    parts = np.flatnonzero(2 * (days[kept] > 0).sum(axis=0) >= kept.sum())
    parts = np.flatnonzero(np.isin(options.parts, wanted)) if len(wanted) else parts
    if not len(parts):
        raise DataError("meter_profiles: no part of split= is shared by most meters. Leave it out.")
    for part in parts:
        kept = drop(days[:, part] == 0, f"no complete day in {options.parts[part]!r}")
    sized = np.concatenate([sizes(b.profiles[:, :, parts], options.normalize) for b in blocks])
    kept = drop(sized == 0, f"the {options.statistic.replace('_', ' ')} profile is all zero")

    order = np.argsort(facts["position"].to_numpy(), kind="stable")
    lost, order = order[~kept[order]], order[kept[order]]
    dropped = pd.Series(reasons[lost], index=facts.index[lost], name="reason", dtype=object)
    _report_losses(dropped, len(facts), unlike=pd.notna(misfits) & (total >= options.min_days))
    omitted = [options.parts[part] for part in np.setdiff1d(np.flatnonzero(days.any(0)), parts)]
    facts = facts.assign(size=sized).iloc[order]
    notes = (*_reading_notes(blocks), *_remarks(facts, grid, omitted))

    rows = np.full(len(kept), -1)
    rows[order] = np.arange(len(order))
    places = np.split(rows, np.cumsum(counts[:-1]))
    peak, at_peak = _peak(blocks, places, grid) or (None, None)
    profiles, halves = _gather(blocks, places, grid, parts)
    if at_peak is None:
        at_peak = profiles[:, :, profiles.sum(axis=(0, 1)).argmax()].mean(axis=1)
        at_peak *= 1 if profiling.is_power else HOUR / grid.step
    profiles /= facts["size"].to_numpy()[:, None, None]
    frame = pd.DataFrame(
        profiles.reshape(len(facts), -1),
        index=facts.index.rename(facts.index.name or "meter"),
        columns=pd.MultiIndex.from_product([[options.parts[p] for p in parts], grid.slot_names]),
        copy=False,
    )
    context = ProblemContext.from_profiles(frame, dropped=dropped, notes=notes)
    usage = Usage(
        first=pd.Timestamp(int(facts["first"].min()) * DAY, unit="s"),
        last=pd.Timestamp(int(facts["last"].max()) * DAY, unit="s"),
        **{name: facts[name].to_numpy() for name in _PER_METER},
        peak=peak,
        at_peak=at_peak,
        halves=halves,
    )
    assert context.fleet is not None
    context.axis = replace(context.fleet, profiling=profiling, usage=usage)
    return context


def _misfit(own: Grid, common: Grid) -> str | None:
    if own.step == 0:
        return "fewer than two readings"
    if own.n_slots == 0:
        return f"read {own}, which does not cut a day into equal slots"
    return None if own == common else f"read {own}, while the profiles need readings {common}"


def _peak(
    blocks: Sequence[TypicalDays], places: Sequence[IntArray], grid: Grid
) -> tuple[pd.Timestamp, FloatArray] | None:
    """When the kept meters together drew most, and what each drew; None if it cannot be told."""
    held = [
        (block.power, block.dates, rows)
        for block, rows in zip(blocks, places, strict=True)
        if block.power is not None and rows.max() >= 0
    ]
    if not held:
        return None
    dates = np.unique(np.concatenate([own for _, own, _ in held]))
    total = np.zeros((len(dates), grid.n_slots))
    for power, own, rows in held:
        total[np.searchsorted(dates, own)] += power[rows >= 0].sum(axis=0, dtype=float)
    total[~total.any(axis=1)] = -np.inf
    day, slot = divmod(int(total.argmax()), grid.n_slots)
    at_peak = np.zeros(max(rows.max() for rows in places) + 1)
    for power, own, rows in held:
        at_peak[rows[rows >= 0]] = power[:, own == dates[day], slot].sum(axis=1)[rows >= 0]
    return pd.Timestamp(int(dates[day]) * DAY + grid.offset + slot * grid.step, unit="s"), at_peak


def _gather(
    blocks: list[TypicalDays], places: list[IntArray], grid: Grid, parts: IntArray
) -> tuple[FloatArray, FloatArray]:
    """The kept meters x parts x slots, and their halves. Each block goes once it is copied."""
    count = max(rows.max() for rows in places) + 1
    profiles = np.empty((count, len(parts), grid.n_slots))
    halves = np.empty((2, count, grid.n_slots, len(parts)), dtype=np.float16)
    while blocks:
        block, rows = blocks.pop(), places.pop()
        if (kept := rows >= 0).any():
            profiles[rows[kept]] = block.profiles[kept][:, :, parts].transpose(0, 2, 1)
            halves[:, rows[kept]] = block.halves[:, kept][..., parts]
    return profiles, halves


def _report_losses(dropped: pd.Series, n_meters: int, unlike: BoolArray) -> None:
    for reason, remedy in _REMEDIES.items():
        if len(meters := dropped.index[dropped == reason]):
            what = f"meter_profiles: of {listing(meters)}, {reason.replace('its', 'the')}."
            if len(meters) > n_meters - len(dropped):
                raise DataError(f"{what} {remedy}")
            warn(f"{what} They were dropped. {remedy}")
    if len(dropped) == n_meters:
        causes = [f"{reason} ({count:,})" for reason, count in Counter(dropped).most_common()]
        raise DataError(
            f"meter_profiles: none of {n_meters:,} meters is left. Reasons, with the number of "
            f"meters: {listing(causes, 4)}. A day is complete if every slot has a reading. "
            "Lower min_days, or fill or resample the readings first."
        )
    if unlike.any():
        warn(
            f"meter_profiles: {unlike.sum():,} usable meters were dropped only because they are "
            "read at other times than most (see `dropped`). Resample all to one step first."
        )


def _reading_notes(blocks: Sequence[TypicalDays]) -> Iterator[str]:
    """What was left out of the table. Each part of a Dask table has its own notes."""
    counts = Counter(note for block in blocks for note in block.notes)
    for note, count in counts.most_common(_MOST_NOTES):
        yield note if count == 1 else f"In each of {count:,} parts: {note}"
    if len(counts) > _MOST_NOTES:
        yield f"There are {len(counts) - _MOST_NOTES:,} more such notes on other parts."


def _remarks(facts: pd.DataFrame, grid: Grid, omitted: Sequence[str]) -> Iterator[str]:
    """What the user should know of the meters that are kept."""
    kinds = {
        "negative readings": facts["negative"],
        "a late start": facts["first"] >= facts["first"].min() + _LATE_DAYS,
        f"readings merged into slots of {grid.step / 60:g} min": facts["step"] < grid.step,
    }
    for what, meters in kinds.items():
        if meters.any():
            yield f"Meters kept with {what} ({meters.sum():,}): {listing(facts.index[meters])}."
    if omitted:
        yield f"Left out, as most meters have no complete day in them: {listing(omitted)}."
