"""Regret against total time, for our days and for tsam's segments and PyPSA's resampling.

The time is that of choosing, building and solving. Each method takes more steps until its plan is
within the goal, or it takes longer than the limit or than the quickest peer that reached the goal.
Plans are run over every hour, off the clock.
"""

from functools import partial
from pathlib import Path
from statistics import geometric_mean

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import tsam  # noqa: F401  (PyPSA would import it on the clock)
from harness import Targets, figure, print_table
from network_cases import QUIET, networks, parser, timed
from pypsa.descriptors import nominal_attrs

import energy_repset as rep
from energy_repset.networks.barrier import interior_solution
from energy_repset.networks.trials import Trials, quietly

TARGET = 0.5  # of the quickest peer's time
IMPROVED = "Best plan of validate"


def days(network, **options):
    return rep.export.to_pypsa(network, rep.select(network, **options))


def segments(network, steps):
    return network.cluster.temporal.segment(steps)


def resampled(network, hours):
    return network.cluster.temporal.resample(f"{hours}h")


PEERS = {
    "Segments": {f"{n:,}": partial(segments, steps=n) for n in (365, 730, 1095, 1460, 2190, 4380)},
    "Resampling": {f"{n} h": partial(resampled, hours=n) for n in (24, 12, 8, 6, 4, 3, 2)},
}
OURS = {
    "Days, runs=0": {f"k={k}": partial(days, k=k, runs=0) for k in (24, 48)},
    "Days": {f"k={k}": partial(days, k=k) for k in (24, 48)},
}


def planned(reduce, network, limit):
    """The capacities by component and name, by HiGHS at its quickest. None past the limit."""
    reduced = reduce(network)
    settings = {"solver": "ipm", "run_crossover": "off", "time_limit": limit}
    if reduced.optimize(solver_options=settings, io_api="direct", **QUIET)[1] != "optimal":
        return None
    sizes = {kind: reduced.c[kind].static[f"{size}_opt"] for kind, size in nominal_attrs.items()}
    return pd.concat(sizes)


def frontier(network, goal, limit):
    """For each method and setting, the seconds and the regret in percent."""
    trials = Trials(network)
    values, seconds = timed(interior_solution, trials.program, trials.capacities.to_numpy())
    optimum = trials.program.cost @ values
    yield "Whole year", "Clarabel, solve only", seconds, 0

    result, selecting = timed(rep.select, network, 24, runs=0)
    check = rep.validate(result, network, goal / 100)
    assert check.lower_bound <= optimum * (1 + 1e-6) <= check.best_cost * (1 + 2e-6)
    for runs, (seconds, cost, _) in enumerate(check.history.to_numpy(), 1):
        yield IMPROVED, f"run {runs}", selecting + seconds, 100 * (cost / optimum - 1)

    for method, settings in (PEERS | OURS).items():
        for setting, reduce in settings.items():
            plan, seconds = timed(planned, reduce, network, limit)
            regret = np.nan
            if plan is not None:
                sizes = plan[trials.capacities.index].to_numpy().clip(*trials.box)
                regret = 100 * (trials.run(sizes).cost / optimum - 1)
            yield method, setting, seconds, regret
            if plan is None or regret <= goal or seconds > limit:
                break
        if method in PEERS and regret <= goal:
            limit = min(limit, seconds)


def first_within(points, goal):
    """The seconds until one of these points is within the goal; infinity if none is."""
    return min(points["Seconds"][points["Regret (%)"] <= goal], default=np.inf)


def summary(name, points, options):
    """A network's row, and our time over the quickest peer's, or over the limit if it has none."""
    methods = dict(list(points.groupby("Method")))
    seconds = {
        each: first_within(methods[each], options.goal) for each in [*PEERS, *OURS, IMPROVED]
    }
    ours, peer = (min(map(seconds.get, side)) for side in ([*OURS, IMPROVED], PEERS))
    ratio = ours / (peer if peer < np.inf else options.limit)
    row = {"Network": name}
    for method, own in seconds.items():
        least = methods[method]["Regret (%)"].min()
        row[method] = figure(own) if own < np.inf else f"({figure(least)}%)"
    row["With its proof"] = figure(methods[IMPROVED]["Seconds"].max())
    return row | {"Ratio": "under " * (peer == np.inf) + figure(ratio)}, ratio


def draw(tables, goal, path):
    """A panel for each network, three abreast."""
    shape = -(-len(tables) // 3), min(len(tables), 3)
    size = {"figsize": (3.2 * shape[1], 2.8 * shape[0] + 0.6), "layout": "constrained"}
    page, panels = plt.subplots(*shape, sharex=True, sharey=True, squeeze=False, **size)
    for panel, (name, points) in zip(panels.flat, tables.items(), strict=False):
        for (method, own), marker in zip(
            points.groupby("Method", sort=False), "*.sDv^", strict=True
        ):
            panel.loglog(
                own["Seconds"], own["Regret (%)"].clip(goal / 10), marker=marker, label=method
            )
        panel.axhline(goal, color="grey", linestyle=":")
        panel.set_title(name)
    page.legend(
        *panels[0, 0].get_legend_handles_labels(), loc="outside upper center", ncols=shape[1]
    )
    page.supxlabel("Seconds to choose, build and solve")
    page.supylabel("Regret (%)")
    with plt.rc_context({"svg.fonttype": "none"}):
        page.savefig(path)


def main():
    arguments = parser()
    arguments.add_argument("--goal", type=float, default=1, help="regret in percent")
    arguments.add_argument("--limit", type=float, default=300, help="seconds for each point")
    arguments.add_argument("--figure", type=Path, help="an image file to draw into")
    options, tables = arguments.parse_args(), {}
    with quietly():
        for name, network in networks(options):
            points = frontier(network, options.goal, options.limit)
            tables[name] = pd.DataFrame(
                points, columns=["Method", "Setting", "Seconds", "Regret (%)"]
            )
            print(f"{name}\n")
            print_table(tables[name].round(2).to_dict("records"))
    rows, ratios = zip(*(summary(*case, options) for case in tables.items()), strict=True)
    print("Seconds to the goal, or in brackets the least regret of a method that missed it\n")
    print_table(rows)
    print(f"Geometric mean ratio: {figure(ratio := geometric_mean(ratios))}")
    if options.figure:
        draw(tables, options.goal, options.figure)
    with Targets() as targets:
        targets.expect(ratio <= TARGET, f"We take {ratio:.2f} of the peers' time, not {TARGET}.")


if __name__ == "__main__":
    main()
