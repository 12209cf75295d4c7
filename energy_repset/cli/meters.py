"""The commands for meters."""

from pathlib import Path
from typing import Annotated

import typer

import energy_repset as rep
from energy_repset.cli import common
from energy_repset.cli.folder import check_file
from energy_repset.cli.options import (
    Metering,
    Overwrite,
    Profiles,
    Reading,
    Tuning,
    given,
    option,
    with_groups,
)
from energy_repset.cli.output import Export, Output
from energy_repset.core.errors import ConfigError, counted, listing

Readings = Annotated[Path, typer.Argument(help="Readings in a CSV, Excel, Parquet or NEM12 file.")]


@with_groups
def cluster(
    file: Readings,
    *,
    k: Annotated[int | None, option("Groups; by stability if absent.", "N", "-k", min=1)] = None,
    max_k: Annotated[int | None, option("The most groups to try.", "N", min=2)] = None,
    method: Annotated[str | None, option("A search, by default kmeans.", "NAME")] = None,
    explainer: Annotated[str | None, option("By default windows; or none.", "NAME")] = None,
    workflow: common.WorkflowFile = None,
    attributes: Annotated[
        Path | None, option("A CSV file on the meters, which its first column names.", "FILE")
    ] = None,
    profiles: Profiles,
    output: Output,
    tuning: Tuning,
    reading: Reading,
) -> None:
    """Group meters by their daily profile, and explain the groups."""
    from energy_repset.reading.attributes import read_attributes

    inputs = [path for path in (file, workflow, attributes) if path]
    output.check(Export(), inputs)
    options = tuning.arguments()
    loaded = workflow and common.load_alone(workflow, k, max_k, method, explainer, *options)
    if k and max_k:
        raise ConfigError("Give either -k or --max-k.")
    if attributes and not output.out:
        raise ConfigError("--attributes goes into groups.csv and the report. Add --out DIR.")
    known = read_attributes(attributes) if attributes else None
    meters = rep.meter_profiles(file, **profiles.arguments(), **given(reading))
    options["explainer"] = False if explainer == "none" else explainer

    def build(k: int) -> rep.Workflow:
        return rep.workflow_for(meters, k, method, **options)

    if loaded or (k and method):
        result = (loaded or build(k or 0)).run(meters)
    elif k:
        from energy_repset.studies.outliers import group_meters

        result = group_meters(build(k), meters)
    else:
        choice = rep.choose_k(
            meters,
            lambda k: build(k).search_algorithm,
            range(1, min(max_k, len(meters)) + 1) if max_k else None,
            feature_engineer=build(1).feature_engineer,
        )
        typer.echo(f"{choice}\n")
        result = choice.rerun(build(choice.k))
    common.show(result, output.write(result, Export(), inputs, known))


@with_groups
def assign(
    saved: common.Saved,
    file: Readings,
    *,
    before: Annotated[Path | None, option("List who moved since these readings.", "FILE")] = None,
    out: common.TableFile = None,
    overwrite: Overwrite = False,
    metering: Metering,
    reading: Reading,
) -> None:
    """Put the meters of a file into saved groups. Profiles are made as they were then."""
    check_file(out, overwrite, saved := common.saved_file(saved), file, before)
    result, options = rep.load(saved), metering.arguments() | given(reading)
    if isinstance(result, rep.SlicedResult) or result.context.calendar is not None:
        raise ConfigError(f"{saved} holds periods, not groups of meters. Make it with cluster.")
    meters = rep.meter_profiles(file, like=result, **options)
    if before:
        table = rep.who_moved(result, rep.meter_profiles(before, like=result, **options), meters)
        typer.echo(f"{len(table):,} of {counted(table.attrs['compared'], 'meter')} moved.")
        counts = table.value_counts(["before", "after"])
    else:
        table = rep.assign_groups(result, meters)
        counts = table["group"].value_counts()
        lost = table["group"].isna()
        for what, rows in (("Fit no group", ~table["fits"] & ~lost), ("Have no profile", lost)):
            if rows.any():
                typer.echo(f"{what} ({rows.sum():,}): {listing(table.index[rows])}")
    if len(counts):
        typer.echo(counts.to_string())
    common.write_table(table, out, overwrite)
