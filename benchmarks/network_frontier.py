"""Regret against total time, for our days and for PyPSA's resampling and tsam's segments.

The time is that of choosing, building and solving. Each method takes more steps until its plan is
within the goal or it passes the time limit. Plans are run over every hour, off the clock.
"""

from functools import partial
from pathlib import Path

import pandas as pd
import plotly.express as px
from network_cases import QUIET, networks, parser, timed
from pypsa.descriptors import nominal_attrs

import energy_repset as rep
from energy_repset.networks.barrier import interior_solution
from energy_repset.networks.trials import Trials, quietly


def days(network, limit, **options):
    return solved(rep.export.to_pypsa(network, rep.select(network, **options)), limit)


def improved(network, limit, gap):
    """The best plan that `validate` finds on its way to a proof."""
    result = rep.select(network, 12, runs=0)
    return rep.validate(result, network, gap, time_limit=limit).best_capacities


def resampled(network, limit, hours):
    return solved(network.cluster.temporal.resample(f"{hours}h"), limit)


def segmented(network, limit, steps):
    return solved(network.cluster.temporal.segment(steps), limit)


METHODS = {
    "Days, runs=0": {f"k={k}": partial(days, k=k, runs=0) for k in (24, 48)},
    "Days": {f"k={k}": partial(days, k=k) for k in (24, 48)},
    "Best plan of validate": {f"gap={gap}": partial(improved, gap=gap) for gap in (0.03, 0.01)},
    "Resampling": {f"{n} h": partial(resampled, hours=n) for n in (24, 12, 8, 6, 4, 3, 2)},
    "Segments": {f"{n:,}": partial(segmented, steps=n) for n in (365, 730, 1095, 1460, 2190, 4380)},
}


def solved(network, limit):
    """The capacities by component and name, by interior point; None past the time limit."""
    settings = {"solver": "ipm", "time_limit": limit}
    if network.optimize(solver_options=settings, **QUIET)[1] != "optimal":
        return None
    sizes = {kind: network.c[kind].static[f"{size}_opt"] for kind, size in nominal_attrs.items()}
    return pd.concat(sizes)


def frontier(network, goal, limit):
    """For each method and setting, the seconds and the regret in percent."""
    trials = Trials(network)
    optimum = trials.program.cost @ interior_solution(trials.program)
    for method, settings in METHODS.items():
        for setting, plan_on in settings.items():
            plan, seconds = timed(plan_on, network, limit)
            if plan is None:
                yield method, setting, seconds, float("nan")
                break
            sizes = (
                plan[trials.capacities.index].to_numpy().clip(*trials.operation.investment.box())
            )
            yield method, setting, seconds, (regret := 100 * (trials.run(sizes).cost / optimum - 1))
            if regret <= goal or seconds > limit:
                break


def draw(table, goal):
    axes = {"x": "Seconds", "y": "Regret (%)", "log_x": True, "log_y": True}
    marks = {"color": "Method", "symbol": "Method", "hover_name": "Setting", "markers": True}
    figure = px.line(table, facet_col="Network", template="simple_white", **axes, **marks)
    figure.for_each_annotation(lambda title: title.update(text=title.text.partition("=")[2]))
    return figure.add_hline(goal, line_dash="dot").update_xaxes(dtick="D2").update_yaxes(dtick=1)


def main():
    arguments = parser(step_hours=1)
    arguments.add_argument("--goal", type=float, default=1, help="regret in percent")
    arguments.add_argument("--limit", type=float, default=300, help="seconds for each point")
    arguments.add_argument("--figure", type=Path, help="an HTML file to draw into")
    options, rows = arguments.parse_args(), []
    columns = ["Network", "Method", "Setting", "Seconds", "Regret (%)"]
    print(f"| {' | '.join(columns)} |\n|---|---|---|--:|--:|")
    with quietly():
        for name, network in networks(options):
            for point in frontier(network, options.goal, options.limit):
                rows.append((name, *point))
                print("| {} | {} | {} | {:.1f} | {:.2f} |".format(*rows[-1]), flush=True)
    if options.figure:
        draw(pd.DataFrame(rows, columns=columns), options.goal).write_html(options.figure)


if __name__ == "__main__":
    main()
