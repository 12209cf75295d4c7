"""What users call, at its defaults: `select`, and the command line from a cold start."""

import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import pandas as pd
import tsam
from harness import Case, main

import energy_repset as rep

SYSTEMS = {"genx_new_england": 15, "europe_2017_wide": 15, "oahu_2006_2019": 5}
COMMAND = Path(sys.executable).with_name("energy-repset")
TSAM_SCRIPT = (
    "import sys, pandas, tsam;"
    "df = pandas.read_csv(sys.argv[1], index_col=0, parse_dates=True);"
    "print(tsam.aggregate(df, 12).accuracy)"
)


def process(folder, *arguments):
    return partial(subprocess.run, arguments, cwd=folder, check=True, capture_output=True)


def cases(data):
    with tempfile.TemporaryDirectory() as folder:
        yield Case("Command line: --help", process(folder, COMMAND, "--help"))
        yield Case("Command line: demo", process(folder, COMMAND, "demo"))
        for name, planning_target in SYSTEMS.items():
            frame = pd.read_parquet(data / "systems" / f"{name}.parquet")
            frame.to_csv(csv := Path(folder, f"{name}.csv"))
            peer = partial(tsam.aggregate, frame, 12)
            script = process(folder, sys.executable, "-c", TSAM_SCRIPT, csv)
            for method, target in [("planning", planning_target), ("ward", 0.5)]:
                ours = partial(rep.select, frame, 12, method=method)
                yield Case(f"select, {method}, {name}; tsam", ours, peer, target)
                command = process(folder, COMMAND, "select", csv, "-k", "12", "--method", method)
                yield Case(
                    f"Command line, {method}, {name}; a tsam script", command, script, target
                )


if __name__ == "__main__":
    main(cases)
