# %% [markdown]
# # Hulls and blends
#
# Choose eight extreme days, and write every other day as a blend of them.

# %%
import pandas as pd

import energy_repset as rep

df = rep.datasets.load_example()
profiles = rep.DirectProfileFeatureEngineer()
convex = rep.Workflow(profiles, rep.HullClusteringSearch(k=8), rep.BlendedRepresentationModel())
result = convex.run(df)
print(result.assignment.iloc[:5].round(2).to_string())
rep.plots.feature_space(result).show()

# %% [markdown]
# ## Why blend
#
# Extreme days are poor stand-ins one at a time, and typical days cannot be blended into extremes.
# The table gives the error of the rebuilt year, in standard deviations of each column.

# %%
searches = {"hull": rep.HullClusteringSearch(k=8), "k-medoids": rep.KMedoidsSearch(k=8)}
models = {
    "nearest": rep.NearestRepresentationModel(),
    "convex": rep.BlendedRepresentationModel("convex"),
    "bounded conic": rep.BlendedRepresentationModel("bounded_conic"),
    "conic": rep.BlendedRepresentationModel("conic"),
}


def error(search, model):
    rebuilt = rep.Workflow(profiles, search, model).run(df).reconstruct()
    return (((rebuilt - df) / df.std()) ** 2).mean(axis=None) ** 0.5


table = {
    name: {label: error(search, model) for label, model in models.items()}
    for name, search in searches.items()
}
print(pd.DataFrame(table).round(3))

# %% [markdown]
# ## Cones
#
# A conic blend may also stretch or shrink. The rows of `assignment` still sum to 1, and `scale`
# holds each day's factor.

# %%
conic = rep.Workflow(profiles, rep.HullClusteringSearch(8, "conic"), models["conic"]).run(df)
print(conic.scale.describe().round(2).to_string())
rep.plots.reconstruction(conic, columns="load").show()
