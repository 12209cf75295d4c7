"""Judge the chosen days by the cost of the plan they lead to, beside tsam's recipes.

    python benchmarks/regret.py                  the bundled example
    python benchmarks/regret.py --file FILE      whole days of hourly load*, wind* and solar*
    python benchmarks/regret.py --data DIR       the development and the held-out cases

DIR holds `systems/`. With --refine the planning model is in the loop. The optima and tsam's
regrets take most of the time; --cache keeps them in a CSV file for the next run.
Regrets are in percent, floored at 0.1, and averaged geometrically.
"""

import argparse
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


def report(title, table):
    recipes, ours = table.drop(columns="ours"), mean(table["ours"])
    groups = table.groupby(["scenario", "k"], sort=False).agg(mean)
    groups.loc[("all", ""), :] = mean(table)
    print(f"# {title}", table.round(2).to_string(), groups.round(2).to_string(), sep="\n\n")
    print(f"\nours / best recipe: {ours / mean(recipes).min():.2f}")
    print(f"ours / best in hindsight: {ours / mean(recipes.min(axis=1)):.2f}\n", flush=True)


def main():
    import regret_cases as cases  # here, so that other programs can load this file on its own

    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    source = parser.add_mutually_exclusive_group()
    source.add_argument("--file", type=Path)
    source.add_argument("--data", type=Path)
    parser.add_argument("--refine", action="store_true")
    parser.add_argument("--cache", type=Path)
    parser.add_argument("--only", default="", help="only the suites whose title has this text")
    parser.add_argument("-k", type=int, nargs="+", default=[6, 12, 24])
    args = parser.parse_args()
    suites = cases.named_suites(args.data / "systems") if args.data else cases.own_suites(args.file)
    for title, (systems, scenarios) in suites.items():
        if args.only.lower() in title.lower():
            table = cases.baseline(systems, scenarios, args.k, args.cache)
            ours = {}
            for (name, scenario, k), optimum in table.pop("optimum").items():
                system, model = systems[name], cases.model_of(systems[name], scenarios[scenario])
                chosen = refine(system, k, model) if args.refine else select(system, k)
                ours[name, scenario, k] = cases.regret(model(*chosen), optimum)
            report(title, table.assign(ours=pd.Series(ours)))


if __name__ == "__main__":
    main()
