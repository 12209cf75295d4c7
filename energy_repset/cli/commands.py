"""The commands. Each is a thin call of the public API."""

import itertools
import warnings
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer

import energy_repset as rep
from energy_repset.cli import meters, models, validation
from energy_repset.cli.common import TableFile, WorkflowFile, load_alone, show, write_table
from energy_repset.cli.folder import check_file
from energy_repset.cli.messages import say
from energy_repset.cli.options import (
    File,
    Overwrite,
    Periods,
    Reading,
    Roles,
    Tuning,
    given,
    option,
    with_groups,
)
from energy_repset.cli.output import REDUCED, Export, Output
from energy_repset.core.errors import ConfigError, MissingExtraError, SolverError, warn

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)

Count = Annotated[int, option("The number of representatives.", "N", "-k", min=1)]
Method = Annotated[str | None, option("A search, as listed by `components`.", "NAME")]

_SIZES = (6, 8, 12, 16, 24, 32, 48, 64, 96, 128, 192, 366)
_COMPARED = ("mean", "peak", "duration_curve", "rmse", "correlation", "ramp")


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        typer.echo(f"energy-repset {version('energy-repset')}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[
        bool, option("Show the version and exit.", None, "--version", callback=_show_version)
    ] = False,
) -> None:
    """Representative periods for energy models, and explained groups of load profiles."""


@app.command()
def demo(k: Count = 12) -> None:
    """Select days from a bundled year of load, wind and solar."""
    result = rep.select(rep.datasets.load_example(), k)
    show(result)
    names = (f"energy-repset-demo{f'-{n}' * (n > 1)}.html" for n in itertools.count(1))
    path = next(Path(name) for name in names if not Path(name).exists())
    try:
        rep.write_report(result, path)
        typer.echo(f"\nWrote the report {path}")
    except MissingExtraError:
        typer.echo('\nWith the "plot" extra installed, this also writes a report.')
    except OSError as error:
        warn(f"The report could not be written here: {error.strerror}.")


@app.command()
@with_groups
def select(
    file: File,
    *,
    k: Annotated[int | None, option("The number of periods to select.", "N", "-k", min=1)] = None,
    regret: Annotated[str | None, option("In place of -k: the estimated regret.", "SHARE")] = None,
    method: Method = None,
    workflow: WorkflowFile = None,
    periods: Periods,
    slicing: models.Slicing,
    roles: Roles,
    output: Output,
    export: Export,
    within_period: models.WithinPeriod = None,
    tuning: Tuning,
    reading: Reading,
) -> None:
    """Select representative periods from a file of series, or from a PyPSA network.

    Options whose value ends in ... may be repeated. A COLUMN may be a pattern such as 'wind_*'.
    """
    inputs = [file, workflow] if workflow else [file]
    output.check(export, inputs)
    options = given(roles) | given(slicing) | tuning.arguments()
    loaded = load_alone(workflow, k, regret, method, *options) if workflow else None
    if loaded is None and (k is None) == (regret is None):
        raise ConfigError(
            "Say how many periods to select, as in -k 12. Or give --regret 2% or a --workflow file."
        )
    if regret and given(slicing):
        raise ConfigError("--regret finds k for one series. With --per or --shared, give -k.")
    rep.TimeSlicer(periods.period)  # a wrong unit is refused before the file is read
    data, zone = _read(file, reading)
    if within_period and not models.is_network(data):
        raise ConfigError("--within-period names the stores of a PyPSA network. Leave it out.")
    if "pypsa" in (export.export or ()) and models.is_network(data):
        raise ConfigError(f"A network is exported whole, as {REDUCED}. Leave out --export pypsa.")
    reducing = {"within_period": within_period or (), "horizon": export.span()}
    if output.out and models.is_network(data):
        models.check_reduction(data, **reducing)
    if loaded:
        result = loaded.run(_periods(data, zone, periods))
    elif regret:
        context, most = _periods(data, zone, periods), validation.share(regret)
        options |= {"score": "regret", "ks": _SIZES}
        result = rep.smallest_k(context, most, method or "planning", **options)
    else:
        result = rep.select(data, k or 0, method=method, tz=zone, **vars(periods), **options)
    reduced = partial(models.write_reduced, data, result, **reducing)
    show(result, output.write(result, export, inputs, reduced=reduced))
    if output.out and models.is_network(data):
        restore = f"energy_repset.export.restore_pypsa({str(output.out / REDUCED)!r})"
        typer.echo(f"To solve it, read it with {restore}. Then see expand and validate.")


app.command()(models.expand)
app.command()(validation.validate)
app.command()(meters.cluster)
app.command()(meters.assign)


@app.command()
@with_groups
def compare(
    file: File,
    *,
    k: Annotated[list[int] | None, option("Numbers of periods.", "N...", "-k", min=1)] = None,
    method: Annotated[list[str] | None, option("Searches to compare.", "NAME...")] = None,
    workflow: Annotated[list[Path] | None, option("Workflow files to compare.", "FILE...")] = None,
    score: Annotated[list[str] | None, option("Scores to show.", "NAME...")] = None,
    out: TableFile = None,
    overwrite: Overwrite = False,
    periods: Periods,
    roles: Roles,
    reading: Reading,
) -> None:
    """Score several methods or workflows on one file."""
    from energy_repset.core.roles import find_roles
    from energy_repset.resolver import as_objectives

    check_file(out, overwrite, file, *workflow or ())
    if not k and (method or not workflow):
        raise ConfigError("Say how many periods to select, as in -k 12, or give --workflow files.")
    workflows = {str(path): rep.load_workflow(path) for path in workflow or ()}
    scores = as_objectives(score or _COMPARED)
    context = _periods(*_read(file, reading), periods)
    can_plan = find_roles(context, **given(roles)) is not None
    methods = method or [*["planning"] * can_plan, "kmedoids", "ward", "kmeans"]
    for name, count in itertools.product(methods, k or ()):
        label = name if len(k or ()) == 1 else f"{name} {count}"
        options = given(roles) if name == "planning" else {}
        workflows[label] = rep.workflow_for(context, count, name, **options)

    table = rep.compare(context, workflows, scores)
    failed = table["error"].notna()
    if failed.all():
        raise SolverError("Every workflow failed.")
    shown = table[~failed].drop(columns="error").reset_index()
    typer.echo(shown.to_string(index=False, float_format="{:.3g}".format))
    for name, reason in table.loc[failed, "error"].items():
        typer.echo(f"{name} failed: {reason}")
    write_table(table, out, overwrite)


@app.command()
def components(
    kind: Annotated[str | None, typer.Argument(help="Only this kind, such as explainers.")] = None,
) -> None:
    """List the built-in components and the installed plugins."""
    for title, entries in itertools.groupby(rep.plugins.available(kind), lambda entry: entry.kind):
        typer.echo(title)
        for entry in entries:
            source = "" if entry.is_built_in else f" ({entry.distribution})"
            typer.echo(f"  {entry.name:<20} {entry.target.rpartition(':')[2]}{source}")


def _periods(data: Any, zone: str | None, periods: Periods) -> rep.ProblemContext:
    """Cut what was read into periods."""
    frame, slicer = models.series_of(data, zone), rep.TimeSlicer(periods.period)
    return rep.ProblemContext(frame, slicer, missing=periods.missing, tz=zone)  # type: ignore[arg-type]


def _read(file: Path, reading: Reading) -> tuple[Any, str | None]:
    """A network or Dataset with the zone for its days, or a table, of which notes are printed."""
    if models.is_model(file):
        return models.read_model(file, reading), reading.tz
    with warnings.catch_warnings(record=True) as caught:
        frame = rep.read_timeseries(file, **given(reading))
    warned = [str(warning.message) for warning in caught]
    for note in frame.attrs["notes"]:
        if note not in warned:
            say("Note", note)
    for message in warned:
        warn(message)
    return frame, None
