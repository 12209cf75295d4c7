# %% [markdown]
# # K-medoids
#
# Choose the twelve days to which all others lie closest, and prove that no twelve do better.

# %%
import pandas as pd

import energy_repset as rep

context = rep.ProblemContext(rep.datasets.load_example(), rep.TimeSlicer("day"))
profiles = rep.DirectProfileFeatureEngineer()
results = {
    method: rep.Workflow(profiles, rep.KMedoidsSearch(k=12, method=method)).run(context)
    for method in ("alternate", "pam", "exact")
}
inertia = pd.Series({method: result.scores["inertia"] for method, result in results.items()})
print((inertia / inertia["exact"] - 1).map("{:.2%} above the optimum".format).to_string())
print(results["exact"].diagnostics)

# %% [markdown]
# ## The clusters
#
# Each medoid is a real day, drawn here over the days that it stands for.

# %%
result = results["exact"]
rep.plots.calendar(result).show()
rep.plots.representatives(result).show()

# %% [markdown]
# ## Keeping the peak
#
# Medoids are typical days, so they miss the peak. A kept day is one of the twelve, and the other
# eleven are chosen around it.

# %%
search = rep.KMedoidsSearch(k=12, method="pam", keep=rep.KeepExtreme("load"))
with_peak = rep.Workflow(profiles, search).run(context)
for name, each in {"medoids only": result, "peak day kept": with_peak}.items():
    share = each.representatives["load"].max() / context.df_raw["load"].max()
    print(f"{name}: {share:.0%} of the peak load")
rep.plots.duration_curves(with_peak, columns="load").show()
