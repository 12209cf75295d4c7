"""Networks with investment periods or scenarios: regret beside tsam's, and growth of the work.

`regret` gives percent at k=24, and its optima take minutes. `growth` gives CPU seconds at k=12.
"""

import json
import logging
import time
import warnings
from itertools import product
from multiprocessing import get_context
from pathlib import Path
from resource import RUSAGE_SELF, getrusage

import numpy as np
import pathway_cases as cases
import tsam
from harness import figure, parser, print_table

import energy_repset as rep

K = 24


def solve(network, **options):
    options = cases.SOLVER | options
    status = network.optimize(multi_investment_periods=network.has_periods, **options)
    assert status == ("ok", "optimal")
    return network.objective


def true_cost(network, result):
    """Plan on a result, and run that plan over every snapshot."""
    reduced = rep.export.to_pypsa(network, result)
    solve(reduced)
    full = rep.export.from_pypsa(reduced, network)
    for component in full.c.generators, full.c.storage_units:
        component.static["p_nom_set"] = component.static["p_nom_opt"].where(
            component.static["p_nom_extendable"]
        )
    return solve(full, solver_options={})


def by_tsam(series, extremes):
    """tsam's defaults, or with each scenario's days of highest net load added, within K days."""
    scenarios = (
        {s: series[s] for s in series.columns.unique(0)} if series.columns.nlevels > 1 else {}
    )
    data, nets = series.set_axis(series.columns.map(str).to_flat_index(), axis=1), []
    for name, own in (scenarios or {"": series}).items() if extremes else ():
        load, sites = own.filter(like="loads.").sum(axis=1), own.filter(like="generators.")
        data[f"net {name}"] = load / load.mean() - 0.8 * (sites / sites.mean()).mean(axis=1)
        nets.append(f"net {name}")
    rules = tsam.ExtremeConfig(method="append", max_value=nets, max_period=nets) if nets else None
    tries = (tsam.aggregate(data, n, extremes=rules) for n in range(K, 0, -1))
    return rep.from_tsam(next(found for found in tries if found.n_clusters <= K), data)


def tsam_result(network, extremes):
    series = rep.export.pypsa_series(network)
    if not network.has_periods:
        return by_tsam(series, extremes)
    slices = {period: by_tsam(series.loc[period], extremes) for period in network.periods}
    return rep.SlicedResult(slices, ("period",))


def regret(data, cache):
    optima, rows = json.loads(cache.read_text()) if cache and cache.exists() else {}, {}
    for title, network in cases.named_cases(data).items():
        if title not in optima:
            optima[title] = solve(network.copy())
            if cache:
                cache.write_text(json.dumps(optima))
        results = {f"`select(network, {K})`": rep.select(network, K)}
        if network.has_periods:
            results["with `shared=True`"] = rep.select(network, K, shared=True)
        results |= {
            "with `runs=0`": rep.select(network, K, runs=0),
            "tsam's defaults": tsam_result(network, False),
            "tsam with the days of highest net load": tsam_result(network, True),
        }
        for method, result in results.items():
            excess = true_cost(network, result) / optima[title] - 1
            rows.setdefault(method, {})[title] = figure(100 * excess)
    print_table({"Regret (%)": method} | row for method, row in rows.items())


def growth():
    """Each case in a process of its own, on the bundled year with plant of one vintage."""
    wanted = list(product(["periods", "scenarios"], [2, 20]))
    with get_context("fork").Pool(1, maxtasksperchild=1) as pool:
        print_table(pool.starmap(_measured, wanted, chunksize=1))


def _measured(axis, count):
    """The CPU seconds of each step, and by how much all of them raise the peak of memory."""
    system = cases.coarse(rep.datasets.load_example())
    if axis == "periods":
        network = cases.pathway(system, range(2030, 2030 + count), vintages=1)
    else:
        years = {str(i): system.apply(np.roll, shift=8 * 7 * i) for i in range(count)}
        network = cases.weather_years(years)
    periods = {"multi_investment_periods": network.has_periods}
    steps = {
        "`select`, `runs=0`": lambda _: rep.select(network, K // 2, runs=0),
        "`runs=1`": lambda _: rep.select(network, K // 2, runs=1),
        "`to_pypsa`": lambda result: rep.export.to_pypsa(network, result),
        "`create_model`": lambda reduced: reduced.optimize.create_model(**periods),
    }
    made, row, before = None, {"CPU seconds": f"{count} {axis}"}, getrusage(RUSAGE_SELF).ru_maxrss
    for name, step in steps.items():
        start, made = time.process_time(), step(made)
        row[name] = f"{time.process_time() - start:.1f}"
    return row | {"MB": f"{(getrusage(RUSAGE_SELF).ru_maxrss - before) / 1024:,.0f}"}


def main():
    options = parser()
    options.add_argument("what", choices=["regret", "growth"])
    options.add_argument("--cache", type=Path, help="a JSON file for the optima")
    args = options.parse_args()
    logging.disable(logging.WARNING)
    warnings.simplefilter("ignore", FutureWarning)
    regret(args.data, args.cache) if args.what == "regret" else growth()


if __name__ == "__main__":
    main()
