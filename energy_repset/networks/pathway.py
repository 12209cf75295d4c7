"""The timelines of a reduced network, one for each investment period."""

import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, pairwise, zip_longest

import numpy as np
import pandas as pd

from energy_repset.kernels.arrays import BoolArray, IntArray
from energy_repset.networks.tables import Tables
from energy_repset.networks.timeline import Timeline


@dataclass(frozen=True, eq=False)
class Pathway:
    """The original time behind all snapshots. It yields each timeline with its rows among them.

    Attributes:
        timelines: One for each investment period, or one for a network that has none.
        periods: The investment periods.
        scenarios: The scenarios, which share the snapshots and so the timelines.
    """

    timelines: tuple[Timeline, ...]
    periods: tuple[int, ...] = ()
    scenarios: tuple[str, ...] = ()

    def __iter__(self) -> Iterator[tuple[Timeline, slice]]:
        rows = consecutive(len(timeline.owner) for timeline in self.timelines)
        return zip(self.timelines, rows, strict=True)

    @property
    def original(self) -> pd.Index:
        """The snapshots of the full network."""
        return snapshots_of([timeline.original for timeline in self.timelines], self.periods)

    @property
    def snapshots(self) -> pd.Index:
        """Those of the reduced one."""
        return snapshots_of([timeline.snapshots for timeline in self.timelines], self.periods)

    @property
    def opens(self) -> BoolArray:
        """Whether a snapshot is the first of its representative."""
        return np.concatenate([timeline.opens for timeline in self.timelines])

    @property
    def owner(self) -> IntArray:
        """The representative of each snapshot, counted through all periods."""
        return np.asarray(self.opens.cumsum() - 1)

    @property
    def previous(self) -> IntArray:
        """As for a timeline. Nothing comes from another investment period."""
        return np.concatenate([timeline.previous + rows.start for timeline, rows in self])

    @property
    def follows(self) -> BoolArray:
        """Whether a snapshot really comes after its previous one."""
        return np.concatenate([timeline.follows for timeline in self.timelines])

    @property
    def is_chronological(self) -> bool:
        """Whether time keeps its order in every period."""
        return all(timeline.routes.is_chronological for timeline in self.timelines)

    def with_solved(self, solved: Sequence[Tables] | None) -> Pathway:
        """The same with the outputs of each period, or with none."""
        outputs = zip_longest(self.timelines, solved or ())
        return replace(self, timelines=tuple(replace(t, solved=own) for t, own in outputs))

    def to_text(self) -> str:
        """All of it, as JSON."""
        return json.dumps([[t.to_text() for t in self.timelines], self.periods, self.scenarios])

    @classmethod
    def from_text(cls, text: str) -> Pathway:
        """The reverse of `to_text`."""
        timelines, periods, scenarios = json.loads(text)
        return cls(tuple(map(Timeline.from_text, timelines)), tuple(periods), tuple(scenarios))


def consecutive(sizes: Iterable[int]) -> list[slice]:
    """The rows of blocks that lie end to end."""
    return [slice(*ends) for ends in pairwise(accumulate(sizes, initial=0))]


def snapshots_of(steps: Sequence[pd.Index], periods: Sequence[int]) -> pd.Index:
    """PyPSA's snapshots for the time steps of each period. If any are numbered, all are."""
    if not periods:
        return steps[0]
    if not all(isinstance(own, pd.DatetimeIndex) for own in steps):
        steps = [pd.Index(np.arange(len(own))) for own in steps]
    levels = [np.repeat(periods, [len(own) for own in steps]), steps[0].append(list(steps[1:]))]
    snapshots = pd.MultiIndex.from_arrays(levels, names=["period", "timestep"])
    snapshots.name = "snapshot"
    return snapshots
