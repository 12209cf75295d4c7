# %% [markdown]
# # Objectives and the Pareto front
#
# Score every choice of four months by two objectives, pick a compromise on the Pareto front, and
# see what a quota of one month per season costs.

# %%
import pandas as pd

import energy_repset as rep

months = rep.ProblemContext(rep.datasets.load_example(), "month")
features = rep.DirectProfileFeatureEngineer()
objectives = rep.ObjectiveSet(["wasserstein", "correlation"])


def by_score(**options):
    return rep.Workflow(features, rep.CombinatorialSearch(4, objectives, **options))


result = by_score(policy="pareto").run(months)
print(result.weights)
rep.plots.pareto_front(result).show()

# %% [markdown]
# The score table keeps every subset. No subset on the front is beaten in both scores.

# %%
table = pd.DataFrame(result.diagnostics["score_table"])
table["selection"] = [" ".join(months.items[row].strftime("%b")) for row in table["selection"]]
print(table.query("pareto").round(4).to_string(index=False))

# %% [markdown]
# A search is best at what it optimises, so judge it by other scores too. Ward's clusters are
# there for comparison.

# %%
comparison = rep.compare(
    months,
    {
        "Pareto": by_score(policy="pareto"),
        "weighted sum": by_score(),
        "one per season": by_score(group_by="season"),
        "Ward": rep.Workflow(features, rep.WardSearch(4)),
    },
    rep.ObjectiveSet(["wasserstein", "correlation", "rmse", "peak", "drift"]),
)
print(comparison.drop(columns=["seconds", "error"]).round(4).to_string())
rep.plots.comparison(comparison).show()

# %% [markdown]
# The breakdown gives errors in each column's own units.

# %%
print(rep.ObjectiveSet(["mean", "peak"]).breakdown(result).round(3).to_string())
