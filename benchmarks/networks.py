"""Time `select`, the reduced solve and `validate`, beside the full solve by interior point."""

import resource
from statistics import geometric_mean

from harness import figure, print_table
from network_cases import QUIET, networks, parser, timed

import energy_repset as rep
from energy_repset.networks.trials import quietly


def solve_reduced(network, result):
    """Export, build and solve, at PyPSA's defaults."""
    status, _ = rep.export.to_pypsa(network, result).optimize(**QUIET)
    assert status == "ok"


def measure(name, network, options, ratios):
    """A network's row. Its two ratios are added to `ratios`; a stopped solve makes them bounds."""
    result, selecting = timed(rep.select, network, options.k, runs=options.runs)
    row = {"Network": name, "Select (s)": figure(selecting)}
    if options.validate:
        check, seconds = timed(rep.validate, result, network, time_limit=options.validate)
        row |= {
            "Capacities": len(check.capacities),
            "Validate (s)": figure(seconds),
            "Runs": len(check.history),
            "Regret (%)": f"{100 * check.regret:.1f} to {100 * check.regret_bound:.1f}",
            "Peak (GB)": figure(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6),
        }
    if options.full:
        _, reduced = timed(solve_reduced, network, result)
        settings = {"solver": "ipm", "time_limit": options.full * reduced}
        (_, condition), full = timed(network.optimize, solver_options=settings, **QUIET)
        if condition == "optimal" and options.validate:
            assert (
                check.lower_bound <= network.objective * (1 + 1e-6) <= check.best_cost * (1 + 2e-6)
            )
        over, under = ("", "") if condition == "optimal" else ("over ", "under ")
        ratios.append((selecting / full, reduced / full))
        row |= {
            "Reduced (s)": figure(reduced),
            "Full (s)": over + figure(full),
            "Select / full": under + figure(selecting / full),
            "Reduced / full": under + figure(reduced / full),
        }
    return row


def main():
    arguments = parser()
    arguments.add_argument("--step-hours", type=int, default=3, help="likewise")
    arguments.add_argument("-k", type=int, default=24)
    arguments.add_argument("--runs", type=int, help="as for select")
    arguments.add_argument("--validate", type=float, default=600, help="time limit, or 0 to skip")
    limit = "time limit, as a multiple of the reduced solve's time, or 0 to skip both"
    arguments.add_argument("--full", type=float, default=100, help=limit)
    options, ratios = arguments.parse_args(), []
    with quietly():
        print_table(measure(*case, options, ratios) for case in networks(options))
    if ratios:
        selecting, reduced = map(geometric_mean, zip(*ratios, strict=True))
        print(f"Geometric mean ratios: select {figure(selecting)}, reduced {figure(reduced)}")


if __name__ == "__main__":
    main()
