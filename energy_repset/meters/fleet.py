"""From the typical days of all meters to one context: who is kept, and why the others are not."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from energy_repset.core.context import ProblemContext
from energy_repset.core.errors import DataError, listing, warn
from energy_repset.kernels.arrays import BoolArray, FloatArray, IntArray
from energy_repset.kernels.distances import squared_norms
from energy_repset.meters.typical_days import Grid, ProfileOptions, TypicalDays

_MOST_NOTES = 8
_LATE_DAYS = 7  # a meter joins late if its first complete day is this long after the fleet's


def assemble(blocks: Sequence[TypicalDays], options: ProfileOptions) -> ProblemContext:
    """Make the decisions that need the whole fleet, whatever blocks it was summarised in."""
    facts = pd.concat([block.facts for block in blocks])
    order = np.argsort(facts["position"].to_numpy(), kind="stable")
    facts, days = facts.iloc[order], np.concatenate([block.days for block in blocks])[order]
    grid = _commonest_grid(blocks, options.min_days)
    sizes = [len(block.days) for block in blocks]
    block_of = np.repeat(np.arange(len(blocks)), sizes)[order]

    reasons = np.full(len(facts), None, dtype=object)

    def drop(meters: BoolArray, reason: object) -> BoolArray:
        """Record the reason of those that have none yet. Return who is still kept."""
        np.copyto(reasons, reason, where=meters & pd.isna(reasons))  # type: ignore[arg-type]
        return np.asarray(pd.isna(reasons))

    drop(facts["all_zero"].to_numpy(), "all readings are zero")
    misfits = np.array([_misfit(block.grid, grid) for block in blocks], dtype=object)[block_of]
    drop(pd.notna(misfits), misfits)
    total = days.sum(axis=1)
    too_few = [
        f"complete days: {count}, fewer than min_days={options.min_days}"
        for count in range(total.max() + 1)
    ]
    kept = drop(total < options.min_days, np.array(too_few, dtype=object)[total])
    parts = np.flatnonzero(2 * (days[kept] > 0).sum(axis=0) >= kept.sum())
    if not len(parts):
        raise DataError("meter_profiles: no part of split= is shared by most meters. Leave it out.")
    for part in parts:
        kept = drop(days[:, part] == 0, f"no complete day in {options.parts[part]!r}")

    profiles = _gather(blocks, order, grid, parts)
    if options.normalize == "l2":
        norms = np.sqrt(squared_norms(profiles))
        kept = drop(norms == 0, f"the {options.statistic} profile is all zero")
        profiles /= np.where(kept, norms, 1)[:, None]
    dropped = pd.Series(reasons[~kept], index=facts.index[~kept], name="reason", dtype=object)
    _report_losses(dropped, kept, unlike=pd.notna(misfits) & (total >= options.min_days))
    if (rising := facts["cumulative"] & kept).any():
        warn(
            f"meter_profiles: the readings of {listing(facts.index[rising])} only rise. If they "
            "are cumulative, pass each interval's use instead: readings.diff().shift(-1)."
        )

    names = [options.parts[part] for part in parts]
    columns = pd.MultiIndex.from_product([names, grid.slot_names])
    frame = pd.DataFrame(
        profiles if kept.all() else profiles[kept],
        index=facts.index[kept].rename(facts.index.name or "meter"),
        columns=columns,
        copy=False,
    )
    omitted = [options.parts[part] for part in np.setdiff1d(np.flatnonzero(days.any(0)), parts)]
    notes = (*_reading_notes(blocks), *_remarks(facts[kept], omitted))
    return ProblemContext.from_profiles(frame, dropped=dropped, notes=notes)


def _commonest_grid(blocks: Sequence[TypicalDays], min_days: int) -> Grid:
    """The grid of the most usable meters, or failing any, of the most meters."""
    votes: dict[Grid, IntArray] = defaultdict(lambda: np.zeros(2, dtype=np.intp))
    for block in blocks:
        votes[block.grid] += (np.sum(block.days.sum(axis=1) >= min_days), len(block.days))
    return max(sorted(votes), key=lambda grid: tuple(votes[grid]))


def _misfit(own: Grid, common: Grid) -> str | None:
    if own.step == 0:
        return "fewer than two readings"
    if own.n_slots == 0:
        return f"read {own}, which does not cut a day into equal slots"
    return None if own == common else f"read {own}, while most are read {common}"


def _gather(
    blocks: Sequence[TypicalDays], order: IntArray, grid: Grid, parts: IntArray
) -> FloatArray:
    """Meters, in input order, x (part, slot). Those on another grid are NaN."""
    profiles = np.full((len(order), len(parts) * grid.n_slots), np.nan)
    rows = np.split(np.argsort(order), np.cumsum([len(block.days) for block in blocks[:-1]]))
    for block, own_rows in zip(blocks, rows, strict=True):
        if block.grid == grid:
            profiles[own_rows] = block.profiles[:, parts].reshape(len(own_rows), -1)
    return profiles


def _report_losses(dropped: pd.Series, kept: BoolArray, unlike: BoolArray) -> None:
    if not kept.any():
        causes = [f"{reason} ({count:,})" for reason, count in Counter(dropped).most_common()]
        raise DataError(
            f"meter_profiles: none of {len(kept):,} meters is left. Reasons, with the number of "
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


def _remarks(facts: pd.DataFrame, omitted: Sequence[str]) -> Iterator[str]:
    """What the user should know of the meters that are kept."""
    is_late = facts["first"] >= facts["first"].min() + _LATE_DAYS
    for what, meters in (("negative readings", facts["negative"]), ("a late start", is_late)):
        if meters.any():
            yield f"Meters kept with {what} ({meters.sum():,}): {listing(facts.index[meters])}."
    if omitted:
        yield f"Left out, as most meters have no complete day in them: {listing(omitted)}."
