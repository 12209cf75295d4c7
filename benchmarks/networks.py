"""Time `select`, the reduced solve and `validate`, beside the full solve by interior point."""

import resource

import numpy as np
from network_cases import QUIET, networks, parser, timed

import energy_repset as rep
from energy_repset.networks.trials import quietly

COLUMNS = (
    "Network | Select (s) | Reduced (s) | Validate (s) | Full (s) | Select / full | Reduced / full"
    " | Regret (%) | Peak (GB)"
)


def solve_reduced(network, result):
    """Export, build and solve, at PyPSA's defaults."""
    status, _ = rep.export.to_pypsa(network, result).optimize(**QUIET)
    assert status == "ok"


def measure(network, options):
    """The cells of a row, and its two ratios. Where the full solve is stopped, they are bounds."""
    result, selecting = timed(rep.select, network, options.k, runs=options.runs)
    costs = ", ".join(f"{each['cost']:.5g}" for each in result.diagnostics["rounds"])
    reduced = timed(solve_reduced, network, result)[1] if options.full else np.nan
    proof = regret = ""
    if options.validate:
        check, seconds = timed(rep.validate, result, network, time_limit=options.validate)
        proof, regret = (
            f"{seconds:.0f}",
            f"{100 * check.regret:.1f} to {100 * check.regret_bound:.1f}",
        )
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    times = [f"{selecting:.0f}", f"{reduced:.1f}" if options.full else "", proof]
    if not options.full:
        return [*times, "", "", "", regret, f"{peak:.1f}", costs], [np.nan, np.nan]
    settings = {"solver": "ipm", "time_limit": options.full * reduced}
    (_, condition), full = timed(network.optimize, solver_options=settings, **QUIET)
    over, under = ("", "") if condition == "optimal" else ("over ", "under ")
    if condition == "optimal":
        regret = f"{100 * (result.scores['cost'] / network.objective - 1):.1f}"
        if options.validate:
            optimum = network.objective * (1 + 1e-6)
            assert check.lower_bound <= optimum <= check.best_cost * (1 + 2e-6)
    ratios = [selecting / full, reduced / full]
    shares = [f"{under}{ratio:.2g}" for ratio in ratios]
    return [*times, f"{over}{full:.0f}", *shares, regret, f"{peak:.1f}", costs], ratios


def main():
    arguments = parser(step_hours=3)
    arguments.add_argument("-k", type=int, default=24)
    arguments.add_argument("--runs", type=int, choices=range(1, 21), metavar="N")
    arguments.add_argument("--validate", type=float, default=600, help="time limit, or 0 to skip")
    limit = "time limit, as a multiple of the reduced solve's time, or 0 to skip both"
    arguments.add_argument("--full", type=float, default=100, help=limit)
    options, ratios = arguments.parse_args(), []
    print(f"| {COLUMNS} | Cost of each run |\n|---{'|--:' * 8}|---|")
    with quietly():
        for name, network in networks(options):
            cells, own = measure(network, options)
            ratios.append(own)
            print(f"| {' | '.join([name, *cells])} |", flush=True)
    if options.full:
        selecting, reduced = np.exp(np.log(ratios).mean(axis=0))
        print(f"\nGeometric mean ratios: select {selecting:.2g}, reduced {reduced:.2g}")


if __name__ == "__main__":
    main()
