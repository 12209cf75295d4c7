"""What several commands do alike: load what was saved, and print or write a result."""

from pathlib import Path
from typing import Annotated, Any

import typer

import energy_repset as rep
from energy_repset.cli.messages import as_options
from energy_repset.cli.options import option
from energy_repset.cli.output import RESULT
from energy_repset.core.errors import ConfigError

WorkflowFile = Annotated[Path | None, option("Run this YAML or JSON workflow.", "FILE")]
TableFile = Annotated[Path | None, option("Write the table to this CSV file.", "FILE")]
Saved = Annotated[Path, typer.Argument(help=f"A {RESULT}, or the folder that holds it.")]

_MOST_ROWS = 20


def load_alone(path: Path, *others: object) -> rep.Workflow:
    """The workflow in a file, which leaves no room for other options."""
    if any(others):
        raise ConfigError(f"{path} sets the whole workflow. Leave out -k, --method and the like.")
    return rep.load_workflow(path)


def saved_file(path: Path) -> Path:
    """The file of a saved result, given that or its folder."""
    return path / RESULT if path.is_dir() else path


def write_table(table: Any, out: Path | None, overwrite: bool) -> None:
    """Write a table with its index as CSV, if a file was named."""
    if out:
        from energy_repset.export.files import write_files

        write_files({out.name: table.reset_index()}, out.parent, overwrite)
        typer.echo(f"\nWrote {out}")


def show(result: rep.RepSetResult | rep.SlicedResult, written: str = "") -> None:
    """Print the summary, the errors of each column of a time series, any rules and any files."""
    if isinstance(result, rep.SlicedResult):
        for number, (label, own) in enumerate(result.items()):
            typer.echo("\n" * bool(number) + f"{result.title(label)}: ", nl=False)
            _show_one(own)
    else:
        _show_one(result)
    if written:
        typer.echo(f"\n{written}")


def _show_one(result: rep.RepSetResult) -> None:
    from energy_repset.core.summary import details, headline

    notes = "\n".join(details(result))
    if result.context.calendar is None:
        parts = [headline(result), _groups(result), as_options(notes)]
    else:
        parts = [str(result).replace(notes, as_options(notes)), _errors(result)]
    typer.echo("\n\n".join(str(part) for part in (*parts, result.explanation) if part))


def _errors(result: rep.RepSetResult) -> str:
    scores: dict[str, Any] = {
        "total": rep.MeanError(share_of="total"),
        "peak": rep.PeakError(),
        "duration curve": rep.DurationCurveError(),
        "each step": rep.ReconstructionError(),
    }
    errors = rep.ObjectiveSet(scores).breakdown(result)[list(scores)]
    table = errors.to_string(float_format="{:.1%}".format, max_rows=_MOST_ROWS)
    return f"Errors, as shares of each column's total or else of its range\n{table}"


def _groups(result: rep.RepSetResult) -> str:
    table = rep.describe_groups(result)
    formats = {
        "meters": ("meters", "{:,}"),
        "energy": (table.attrs.get("energy_unit"), "{:,.0f}"),
        "energy_share": ("of energy", "{:.1%}"),
        "peak_share": ("of the peak", "{:.1%}"),
        "load_factor": ("load factor", "{:.1%}"),
    }
    shown = {
        title: table[name].map(form.format)
        for name, (title, form) in formats.items()
        if name in table
    }
    return str(table[[]].assign(**shown).rename_axis(None).to_string(max_rows=_MOST_ROWS))
