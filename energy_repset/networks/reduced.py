"""A reduced PyPSA network, its copies and its files. Importing this module imports PyPSA."""

import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import pypsa

from energy_repset.core.errors import DataError, listing, warn
from energy_repset.networks.optimization import ReducedOptimization, needs_timeline
from energy_repset.networks.pathway import Pathway
from energy_repset.networks.refusals import refuse_later_axes
from energy_repset.networks.tables import Network, bare

META = "energy_repset"
LOCK = "Reduced network: call energy_repset.export.restore_pypsa(network) before you solve it"
_PART = f"{META}.timeline."
_PART_SIZE = 32_000  # PyPSA writes each entry of `meta` into one cell of a spreadsheet


class ReducedNetwork(pypsa.Network):  # type: ignore[misc]
    """A network on representatives.

    PyPSA makes slices and clusters in the class of their source, so these too know that they are
    reduced. A file is read as a plain network, so it is locked: it has no solution until restored.
    """

    meta: dict[str, Any]

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        self.optimize = ReducedOptimization(self)

    def copy(self, *args: Any, **options: Any) -> ReducedNetwork:
        """A copy that keeps the original time behind its snapshots."""
        twin: ReducedNetwork = super().copy(*args, **options)
        twin.optimize.pathway = self.optimize.pathway
        return twin

    def set_investment_periods(self, periods: Any) -> None:
        """Refused: periods are set before a network is reduced."""
        if (pathway := self.optimize.pathway) and tuple(periods) != pathway.periods:
            refuse_later_axes("investment periods")
        super().set_investment_periods(periods)

    def set_scenarios(self, *args: Any, **options: Any) -> None:
        """Refused: scenarios are set before a network is reduced."""
        if self.optimize.pathway:
            refuse_later_axes("scenarios")
        super().set_scenarios(*args, **options)

    def _export_to_exporter(self, *args: Any, **options: Any) -> None:
        """Write a file of any format, with the pathway and the lock."""
        with self._locked():
            super()._export_to_exporter(*args, **options)

    @contextmanager
    def _locked(self) -> Iterator[None]:
        meta, generators, pathway = self.meta, self.c.generators, self.optimize.pathway
        static, buses = generators.static, bare(self.c.buses.static.index).unique()
        try:
            if pathway is not None:
                text = pathway.to_text()
                parts = [text[i : i + _PART_SIZE] for i in range(0, len(text), _PART_SIZE)]
                self.meta = {**meta, **{f"{_PART}{i}": part for i, part in enumerate(parts)}}
            if needs_timeline(self):
                # Generators of no size that must run, on every bus so that no slice is free of
                # them. The first has crossed limits, so PyPSA logs its name: the remedy.
                crossed = 2.0 * (np.arange(len(buses)) == 0)
                generators.static = static.copy()
                names = [f"{LOCK} ({bus})" for bus in buses]
                self.add("Generator", names, bus=list(buses), p_min_pu=crossed, carrier=META)
                generators.static.loc[generators.static["carrier"] == META, "p_set"] = 1.0
            yield
        finally:
            self.meta, generators.static = meta, static


def adopt(network: Network, pathway: Pathway) -> Network:
    """Make a network a reduced one, in place, and return it."""
    network.__class__ = ReducedNetwork
    network.optimize = ReducedOptimization(network, pathway)
    return network


def saved_pathway(network: Network) -> Pathway | None:
    """The pathway of a reduced network, or of one that was read from a file."""
    if isinstance(network.optimize, ReducedOptimization) and network.optimize.pathway:
        return network.optimize.pathway
    if not (count := sum(key.startswith(_PART) for key in map(str, network.meta))):
        return None
    try:
        return Pathway.from_text("".join(network.meta[f"{_PART}{i}"] for i in range(count)))
    except (ValueError, KeyError, TypeError, EOFError, zipfile.BadZipFile, zlib.error) as error:
        raise DataError(
            f"The entries {_PART}* of the network's meta are damaged ({error}). Call to_pypsa on "
            "the full network again."
        ) from None


def match_components(reduced: Network, network: Network) -> None:
    """Check that a solution has each component of the full network, and only a lock besides."""
    for kind in sorted({"Bus", *network.one_port_components, *network.branch_components}):
        solved, own = (bare(n.c[kind].static.index) for n in (reduced, network))
        if len(unsolved := own.difference(solved)):
            raise DataError(
                f"The reduced network has no {kind} {listing(unsolved)}, so its solution is not of "
                "this network. Give the one that was reduced, with the same changes."
            )
        if added := [name for name in solved.difference(own) if not name.startswith(LOCK)]:
            warn(
                f"The full network has no {kind} {listing(added)}, so that part of the solution is "
                "left out. Add it there too."
            )


def unlock(network: Network) -> None:
    """Take from a network what was added for its file."""
    generators = network.c.generators.static
    network.remove("Generator", bare(generators.index[generators["carrier"] == META]).unique())
    network.meta = {key: x for key, x in network.meta.items() if not str(key).startswith(_PART)}
