"""The folder that a command writes: checked before the work, and filled only if all goes well."""

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import energy_repset as rep
from energy_repset.cli.folder import CHECKSUMS, check_writable, files_in, protect, publish
from energy_repset.cli.options import Overwrite, option
from energy_repset.core.errors import ConfigError, listing, require, suggest, warn
from energy_repset.storage.drafts import drafting

TABLES = ("weights.csv", "representatives.csv", "assignment.csv", "step_map.csv", "step_map.csv.gz")
RESULT, REPORT, RULES, DROPPED = "result.repset", "report.html", "rules.txt", "dropped.csv"
GROUPS, QUERY = "groups.csv", "rules.sql"
REDUCED = "reduced.nc"


@dataclass(frozen=True)
class Export:
    """The models to write input for."""

    export: Annotated[
        list[str] | None, option("pypsa, calliope, oemof, tulipa or genx.", "TARGET...")
    ] = None
    horizon: Annotated[str | None, option("The time that exports cover.", "year|data|HOURS")] = None
    unlinked: Annotated[
        bool, option("No seasonal storage, for tulipa and genx.", None, "--unlinked")
    ] = False

    def writers(self) -> dict[str, Callable[..., Any]]:
        """The writer of each subfolder."""
        for name in set(self.export or ()) - set(rep.export.TARGETS):
            raise ConfigError(f"--export {name} is unknown. {suggest(name, rep.export.TARGETS)}")
        writers = {name: rep.export.TARGETS[name] for name in self.export or () if name != "tables"}
        for name in writers.keys() & {"tulipa", "genx"}:
            writers[name] = functools.partial(writers[name], linked=not self.unlinked)
        return writers

    def span(self) -> Any:
        """The horizon as the writers take it."""
        if self.horizon in (None, "year", "data"):
            return self.horizon
        try:
            return float(self.horizon or "")
        except ValueError:
            raise ConfigError(f"--horizon {self.horizon} is not year, data or hours.") from None


@dataclass(frozen=True)
class Output:
    """Where a result goes."""

    out: Annotated[Path | None, option("Write the result and its tables here.", "DIR")] = None
    report: Annotated[bool, option(f"Also write {REPORT}.", None, "--report")] = False
    overwrite: Overwrite = False

    def check(self, export: Export, inputs: Sequence[Path]) -> None:
        """Refuse now what would fail after the work."""
        if self.out is None:
            if self.report or export.export or export.horizon:
                raise ConfigError("--report, --export and --horizon need a folder. Add --out DIR.")
            return
        export.span()
        if self.report:
            require("plotly", "plot")
            require("jinja2", "plot")
        check_writable(self.out)
        names = [*TABLES, RESULT, REDUCED, RULES, DROPPED, GROUPS, QUERY, CHECKSUMS]
        names += [REPORT] * self.report
        protect(inputs, [self.out / name for name in names])
        found = [name for name in (*names, *export.writers()) if files_in(self.out / name)]
        if found and not self.overwrite:
            raise ConfigError(
                f"{self.out} already has {listing(found)}. Change --out, or add --overwrite."
            )

    def write(
        self,
        result: rep.RepSetResult | rep.SlicedResult,
        export: Export,
        inputs: Sequence[Path],
        attributes: Any = None,
        reduced: Callable[[Path], None] | None = None,
    ) -> str:
        """Write the result and all else that was asked for, or nothing, and say what.

        `reduced` writes any network or Dataset that was read, on the representatives.
        """
        if self.out is None:
            return ""
        from energy_repset.export.targets import outdated

        stale = outdated("tables", self.out)
        stale += [path for name in export.writers() for path in outdated(name, self.out / name)]
        with drafting(self.out) as draft:
            if reduced:
                reduced(draft / REDUCED)
            self._fill(draft, result, export, attributes)
            written = sorted(path.name for path in draft.iterdir())
            publish(draft, self.out, self.overwrite, inputs, stale)
        ours = (REPORT, REDUCED, RULES, DROPPED, GROUPS, QUERY, *rep.export.TARGETS)
        if kept := [name for name in ours if name not in written and files_in(self.out / name)]:
            warn(f"{self.out} still has {listing(kept)}: changed, or not from the last run.")
        return f"Wrote {', '.join(written)} to {self.out}"

    def _fill(
        self,
        folder: Path,
        result: rep.RepSetResult | rep.SlicedResult,
        export: Export,
        attributes: Any,
    ) -> None:
        from energy_repset.export.files import write_files
        from energy_repset.export.slices import stacked

        for name, writer in export.writers().items():
            writer(result, folder / name, horizon=export.span())
        rep.export.write_tables(result, folder, horizon=export.span())
        rep.save(result, folder / RESULT)
        if self.report:
            rep.write_report(result, folder / REPORT, attributes=attributes)
        if isinstance(result, rep.SlicedResult):
            files = stacked(result, _dropped)
        else:
            files = _dropped(result) | _explained(result, attributes)
        write_files({name: content for name, content in files.items() if len(content)}, folder)


def _explained(result: rep.RepSetResult, attributes: Any) -> dict[str, Any]:
    """The rules, and for meters their groups and the query."""
    rules, made = result.explanation, result.context.profiling
    files: dict[str, Any] = {RULES: f"{rules}\n"} if rules else {}
    if made:
        files[GROUPS] = rep.describe_groups(result, attributes).reset_index()
        if rules and not (made.cumulative or made.channels):
            files[QUERY] = rep.export.to_sql(result) + "\n"
    return files


def _dropped(result: rep.RepSetResult) -> dict[str, Any]:
    table = result.context.dropped.rename("reason").rename_axis(result.context.noun)
    return {DROPPED: table.reset_index()}
