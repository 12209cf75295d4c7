# %% [markdown]
# # Four constructive searches
#
# Spend twelve days in four ways: on typical days, extreme days, seasons and three-day windows.

# %%
import pandas as pd

import energy_repset as rep

df = rep.datasets.load_example()
profiles = rep.DirectProfileFeatureEngineer()
workflows = {
    "k-medoids": rep.Workflow(profiles, rep.KMedoidsSearch(k=12, method="pam")),
    "hull": rep.Workflow(
        profiles, rep.HullClusteringSearch(k=12), rep.BlendedRepresentationModel()
    ),
    "CTPC": rep.Workflow(profiles, rep.CTPCSearch(k=12)),
    "Snippet": rep.Workflow(profiles, rep.SnippetSearch(k=4, period_length_days=3)),
}
results = {name: workflow.run(df) for name, workflow in workflows.items()}

# %% [markdown]
# Each search has its own objective, so compare them on the data. Lower is better, except for
# diversity and balance.

# %%
fidelity = rep.ObjectiveSet.fidelity()
print(pd.DataFrame({name: fidelity.evaluate(result) for name, result in results.items()}).round(3))

# %% [markdown]
# ## Order in time
#
# K-medoids scatters each cluster over the year. CTPC keeps each in one piece.

# %%
rep.plots.calendar(results["k-medoids"]).show()
rep.plots.calendar(results["CTPC"]).show()

# %% [markdown]
# ## CTPC on hours
#
# On hours, with means, the whole year becomes a chain of steps of unequal length: long ones where
# little changes, short ones where much does. A store can be run straight through it.

# %%
search = rep.CTPCSearch(k=1000, representative="mean")
chain = rep.Workflow(profiles, search).run(rep.ProblemContext(df, "hour"))
print(chain.step_hours.describe().round(1).to_string())
rep.plots.reconstruction(chain, columns="wind").show()
