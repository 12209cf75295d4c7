"""Judge the chosen days by the cost of the plan they lead to, beside tsam's recipes.

By default on the bundled year, with --file on whole days of hourly load*, wind* and solar*, and
with --data on the development and the held-out systems. Regrets are in percent, floored at 0.1,
and averaged geometrically. Each single case goes to standard error.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd

import energy_repset as rep


def select(system, k):
    """The days, k x 24 x columns, and each original day's shares of them."""
    return as_arrays(rep.select(system, k))


def refine(system, k, model):
    """The same, given `model(days, mapping)`, which returns the plan operated over all days."""

    def run(result):
        plan = model(*as_arrays(result))
        return {
            "cost": plan.cost,
            "step_costs": plan.operating_cost,
            "prices": plan.price,
            "capacities": plan.capacity,
        }

    return as_arrays(rep.refine(system, k, run))


def as_arrays(result):
    days = result.representatives.to_numpy().reshape(len(result.selection), 24, -1)
    return days, result.assignment.to_numpy()


def mean(regrets):
    return np.exp(np.log(regrets.clip(lower=0.1)).mean())


def summary(title, table, names):
    """Ours, the best of tsam's recipes over all cases, and its defaults, by costs and k."""
    best = table.drop(columns="ours").agg(mean).idxmin()
    ks = ", ".join(map(str, table.index.unique("k")))
    headings = {
        "ours": f"Ours, k = {ks}",
        best: f"tsam, {best.replace('_', ' ')}",
        "default": "tsam, defaults",
    }
    groups = {
        names[scenario]: [cases for _, cases in rows.groupby("k", sort=False)]
        for scenario, rows in table.groupby("scenario", sort=False)
    }
    for name, parts in (groups | {f"All {len(table)} cases": [table]}).items():
        means = pd.DataFrame(part.agg(mean) for part in parts)
        cells = means.map(lambda regret: f"{regret:.{int(regret < 10)}f}").agg(", ".join)
        yield {title: name} | {heading: cells[column] for column, heading in headings.items()}


def main():
    # Imported here, so that other programs can load `select` and `refine` from this file alone.
    import regret_cases as cases
    from harness import parser, print_table

    options = parser()
    options.add_argument("--file", type=Path, help="your own series")
    options.add_argument("--refine", action="store_true", help="put the planning model in the loop")
    options.add_argument("--cache", type=Path, help="a CSV file for the optima and tsam's regrets")
    options.add_argument("--only", default="", help="only the suites whose title has this text")
    options.add_argument("-k", type=int, nargs="+", default=[6, 12, 24])
    args = options.parse_args()
    if args.data and args.file:
        options.error("give --data or --file, not both")
    suites = cases.named_suites(args.data) if args.data else cases.own_suites(args.file)
    for title, (systems, scenarios) in suites.items():
        if args.only.lower() in title.lower():
            table = cases.baseline(systems, scenarios, args.k, args.cache)
            ours = {}
            for (name, scenario, k), optimum in table.pop("optimum").items():
                system, model = systems[name], cases.model_of(systems[name], scenarios[scenario])
                chosen = refine(system, k, model) if args.refine else select(system, k)
                ours[name, scenario, k] = cases.regret(model(*chosen), optimum)
            table["ours"] = pd.Series(ours)
            print(table.round(2).to_string(), end="\n\n", file=sys.stderr)
            print_table(summary(title, table, cases.NAMES))


if __name__ == "__main__":
    main()
