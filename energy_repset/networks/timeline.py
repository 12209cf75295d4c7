"""What a reduced network must know of the original time, and how a file holds it."""

import base64
import io
from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from energy_repset.kernels.arrays import BoolArray, IntArray
from energy_repset.networks.routes import Routes
from energy_repset.networks.tables import Tables


@dataclass(frozen=True, eq=False)
class Timeline:
    """The original time behind the snapshots of a reduced network, in one investment period.

    Attributes:
        original: (T,) The time steps of the full network.
        snapshots: (R,) Those of the reduced one.
        owner: (R,) The representative of each.
        routes: How the original periods run through them.
        cycling: The names of the stores and storage units that are not linked.
        factor: The horizon over the length of the data.
        dated: Bounds and set points of storage levels, by original step.
        solved: Outputs that the snapshots cannot hold, by original step. None until it is solved.
    """

    original: pd.Index
    snapshots: pd.Index
    owner: IntArray
    routes: Routes
    cycling: pd.Index
    factor: float
    dated: Tables = field(default_factory=dict)
    solved: Tables | None = None

    def __deepcopy__(self, memo: dict[int, Any]) -> Timeline:
        return self  # it never changes

    @property
    def opens(self) -> BoolArray:
        """(R,) Whether a snapshot is the first of its representative."""
        return np.diff(self.owner, prepend=-1) > 0

    @property
    def wrapped(self) -> IntArray:
        """(R,) The snapshot before each, if every representative is a loop."""
        end = np.searchsorted(self.owner, self.owner, side="right")
        return np.where(self.opens, end, np.arange(len(end))) - 1

    @property
    def previous(self) -> IntArray:
        """(R,) The snapshot that comes before each as a rule, or else the wrapped one."""
        return self._succession[0]

    @property
    def follows(self) -> BoolArray:
        """(R,) Whether a snapshot really comes after its previous one."""
        return self._succession[1]

    @cached_property
    def _succession(self) -> tuple[IntArray, BoolArray]:
        """A representative follows itself if it ever does, or else the one it alternates with."""
        previous, follows = self.wrapped, ~self.opens
        if self.routes.is_chronological:
            return np.maximum(np.arange(len(previous)) - 1, 0), np.arange(len(previous)) > 0
        first = np.flatnonzero(self.opens)
        last, seams = previous[first], self.routes.seams.tocoo()
        times = self.routes.visits.sum(axis=1) / self.routes.step_hours
        # A rarer seam would bind all the other occurrences of the two for the sake of a few.
        usual = 2 * seams.data >= np.maximum(times[seams.row], times[seams.col])
        own = seams.row == previous[seams.col]
        for taken in usual, own:
            taken &= np.isin(seams.row, last) & np.isin(seams.col, first)
            previous[seams.col[taken]], follows[seams.col[taken]] = seams.row[taken], True
        return previous, follows

    def to_text(self) -> str:
        """NumPy's archive of it, in Base64."""
        routes, shares = self.routes, self.routes.shares.tocoo()
        arrays = {part.name: getattr(routes, part.name) for part in fields(Routes)}
        arrays |= {"shares": shares.data, "links": shares.coords, "owner": self.owner}
        arrays |= {"original": self.original, "snapshots": self.snapshots, "factor": self.factor}
        arrays |= {"cycling": np.array(self.cycling, str), "is_solved": self.solved is not None}
        for group, tables in ("dated", self.dated), ("solved", self.solved or {}):
            for (component, attribute), table in tables.items():
                arrays[f"{group}/{component}/{attribute}"] = table.to_numpy(float)
                arrays[f"names/{group}/{component}/{attribute}"] = np.array(list(table), str)
        file = io.BytesIO()
        np.savez_compressed(file, **arrays)
        return base64.b64encode(file.getvalue()).decode()

    @classmethod
    def from_text(cls, text: str) -> Timeline:
        """The reverse of `to_text`."""
        with np.load(io.BytesIO(base64.b64decode(text)), allow_pickle=False) as file:
            arrays = dict(file)
        arrays["shares"] = sparse.csr_array((arrays["shares"], tuple(arrays["links"])))
        tables: dict[str, Tables] = {"dated": {}, "solved": {}}
        for key, values in arrays.items():
            if (names := arrays.get(f"names/{key}")) is not None:
                group, component, attribute = key.split("/")
                tables[group][component, attribute] = pd.DataFrame(values, columns=_columns(names))
        return cls(
            pd.Index(arrays["original"], name="snapshot"),
            pd.Index(arrays["snapshots"], name="snapshot"),
            arrays["owner"],
            Routes(**{part.name: arrays[part.name] for part in fields(Routes)}),
            pd.Index(arrays["cycling"]),
            float(arrays["factor"]),
            tables["dated"],
            tables["solved"] if arrays["is_solved"] else None,
        )


def _columns(names: Any) -> pd.Index:
    if names.ndim == 1:
        return pd.Index(names, name="name")
    return pd.MultiIndex.from_arrays(list(names.T), names=["scenario", "name"])
