# %% [markdown]
# # Explaining typical days
#
# The trees that name customer groups also say what makes a day belong to each representative.

# %%
import energy_repset as rep

days = rep.ProblemContext(rep.datasets.load_example())
workflow = rep.Workflow(
    rep.PCAFeatureEngineer(),
    rep.KMeansSearch(k=5),
    explainer=rep.AxisAlignedTreeExplainer(max_rules=7),
)
result = workflow.run(days)
print(result.explanation)

# %% [markdown]
# The clustering ran on principal components, but the rules read load, wind and solar at given
# hours, in the data's own units.

# %%
rep.plots.tree(result).show()

# %% [markdown]
# Weighted sums of a few values follow the borders between clusters more closely, with fewer rules.
# Compare trees by the cross-validated F1: the other figure only rises as a tree grows.

# %%
oblique = rep.SparseObliqueTreeExplainer(max_rules=5, max_terms=3).explain(result)
print(oblique)

# %% [markdown]
# The descriptions turn the assignment into a calendar of kinds of day.

# %%
kinds = result.labels.map(oblique.descriptions)
print(kinds.groupby(days.items.quarter.rename("quarter")).value_counts().unstack(0, fill_value=0))
