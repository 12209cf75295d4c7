"""The command that says whether a saved result is enough."""

from pathlib import Path
from typing import Annotated, Any

import typer

import energy_repset as rep
from energy_repset.cli.common import Saved, saved_file
from energy_repset.cli.folder import check_file
from energy_repset.cli.messages import as_options
from energy_repset.cli.models import WithinPeriod, read_network
from energy_repset.cli.options import Overwrite, option
from energy_repset.core.errors import ConfigError, require


def share(text: str) -> float:
    """Read 2% or 0.02. A bare number from 1 up could be either, and is refused."""
    try:
        value = float(text.removesuffix("%")) / (100 if text.endswith("%") else 1)
    except ValueError:
        value = 0
    if not (value > 0 and (value < 1 or text.endswith("%"))):
        raise ConfigError(f"{text!r} is no share. Write it as 2% or as 0.02.")
    return value


def validate(
    result: Saved,
    network: Annotated[
        Path | None, typer.Argument(help="The full PyPSA network. Without it, an estimate.")
    ] = None,
    gap: Annotated[str, option("How near the optimum is to be proven.", "SHARE")] = "1%",
    time_limit: Annotated[float | None, option("Stop tightening after this.", "SECONDS")] = None,
    solver: Annotated[str, option("As PyPSA's solver_name.", "NAME")] = "highs",
    within_period: WithinPeriod = None,
    report: Annotated[Path | None, option("Write an HTML report here.", "FILE")] = None,
    overwrite: Overwrite = False,
) -> None:
    """Plan on a result, run that plan over the whole series, and bound its excess cost."""
    check_file(report, overwrite, saved_file(result), network)
    if report:
        require("plotly", "plot")
    loaded, wanted = rep.load(saved_file(result)), share(gap)
    full = read_network(network) if network else None
    reduction: dict[str, Any] = {"within_period": within_period} if within_period else {}
    check = rep.validate(loaded, full, wanted, time_limit, solver_name=solver, **reduction)
    typer.echo(as_options(str(check)))
    if report:
        typer.echo(f"\nWrote {rep.write_report(loaded, report, overwrite, validation=check)}")
