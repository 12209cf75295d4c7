"""What users call, for 12 days: our time over that of tsam at its defaults.

The command line starts cold, reads a CSV file and prints its errors, and so does tsam's script.
"""

import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import inputs
import tsam
from harness import Targets, best_times, figure, parser, print_table

import energy_repset as rep

COMMAND = Path(sys.executable).with_name("energy-repset")
TSAM_SCRIPT = (
    "import sys, pandas, tsam;"
    "df = pandas.read_csv(sys.argv[1], index_col=0, parse_dates=True);"
    "print(tsam.aggregate(df, 12).accuracy)"
)
DIRECT = rep.DirectProfileFeatureEngineer()
SEARCHES = {
    "k-medoids, alternating": rep.Workflow(DIRECT, rep.KMedoidsSearch(12)),
    "k-medoids by swaps": rep.Workflow(DIRECT, rep.KMedoidsSearch(12, method="pam")),
    "Hull with blends": rep.Workflow(
        DIRECT, rep.HullClusteringSearch(12), rep.BlendedRepresentationModel()
    ),
    "CTPC": rep.Workflow(DIRECT, rep.CTPCSearch(12)),
    "Snippet": rep.Workflow(DIRECT, rep.SnippetSearch(12)),
}


def four_months(frame):
    search = rep.CombinatorialSearch(4, rep.ObjectiveSet(["wasserstein", "correlation"]))
    workflow = rep.Workflow(rep.DirectProfileFeatureEngineer(scale="range"), search)
    assert workflow.run(rep.ProblemContext(frame, "month")).diagnostics["candidates"] == 495


def run(folder, *arguments):
    subprocess.run(arguments, cwd=folder, check=True, capture_output=True)


def jobs(folder):
    """Each job with tsam's, and the greatest acceptable ratio on each system that it runs on."""

    def select(**options):
        return lambda frame, _: rep.select(frame, 12, **options), default_tsam

    def default_tsam(frame, _):
        tsam.aggregate(frame, 12)

    def command(method):
        return (
            lambda _, csv: run(folder, COMMAND, "select", csv, "-k", "12", "--method", method),
            lambda _, csv: run(folder, sys.executable, "-c", TSAM_SCRIPT, csv),
        )

    yield "`select`, Ward", *select(method="ward"), [0.5] * 3
    yield "Command line, Ward", *command("ward"), [0.5] * 3
    yield "`select`, planning with `checks=0`", *select(method="planning", checks=0), [15, 15, 5]
    yield "`select`, planning", *select(method="planning"), [15, 15, 5]
    yield "Command line, planning", *command("planning"), [15, 15, 5]
    for name, workflow in SEARCHES.items():
        yield name, lambda frame, _, workflow=workflow: workflow.run(frame), default_tsam, [5]
    months = "4 of 12 months by Wasserstein and correlation"
    yield months, lambda frame, _: four_months(frame), default_tsam, [3]


def ratios(folder, options, targets):
    systems = inputs.systems(options.data)
    files = {title: Path(folder, f"{number}.csv") for number, title in enumerate(systems)}
    for title, frame in systems.items():
        frame.to_csv(files[title])
    for name, *pair, limits in jobs(folder):
        if options.only in name:
            row = {"Job": name}
            for (title, frame), limit in zip(systems.items(), limits, strict=False):
                ours, peer = best_times([partial(f, frame, files[title]) for f in pair], options)
                targets.expect(ours / peer <= limit, f"{name}, {title}: ratio over {limit}")
                row[title] = figure(ours / peer)
            yield row


def seconds(folder, options):
    """Jobs that have no peer."""
    frames = inputs.all_systems(options.data)

    def search_all():
        for frame in frames:
            assert all(len(search.run(frame).selection) == 12 for search in SEARCHES.values())

    alone = {
        "`energy-repset --help`": partial(run, folder, COMMAND, "--help"),
        "`energy-repset demo`, with its report": partial(run, folder, COMMAND, "demo"),
        f"The five searches from k-medoids to Snippet, on {len(frames)} systems": search_all,
    }
    for name, job in alone.items():
        if options.only in name:
            yield {"Job without a peer": name, "Time (s)": figure(*best_times([job], options))}


def main():
    options = parser(timed=True).parse_args()
    with tempfile.TemporaryDirectory() as folder, Targets() as targets:
        print_table(ratios(folder, options, targets))
        print_table(seconds(folder, options))


if __name__ == "__main__":
    main()
