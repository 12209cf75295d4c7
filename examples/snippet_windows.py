# %% [markdown]
# # Snippet windows
#
# Choose four runs of seven days that between them hold a close match for every day of the year.

# %%
import energy_repset as rep

df = rep.datasets.load_example()
profiles = rep.DirectProfileFeatureEngineer()
result = rep.Workflow(profiles, rep.SnippetSearch(k=4, period_length_days=7)).run(df)
print(result)
rep.plots.calendar(result).show()

# %% [markdown]
# ## Against whole weeks
#
# K-medoids on calendar weeks spends the same 28 days, but must match a week as a whole. Snippet
# matches day by day, and its windows may start on any weekday.

# %%
weeks = rep.Workflow(profiles, rep.KMedoidsSearch(k=4, method="pam"))
by_week = weeks.run(rep.ProblemContext(df, "week"))
for name, each in {"Snippet": result, "k-medoids on weeks": by_week}.items():
    error = (((each.reconstruct() - df) / df.std()) ** 2).mean(axis=None) ** 0.5
    print(f"{name}: error of {error:.3f} standard deviations")

# %% [markdown]
# ## Covering the peak
#
# A kept day must lie in one of the windows, which brings the days around it along.

# %%
search = rep.SnippetSearch(k=4, period_length_days=7, keep=rep.KeepExtreme("load"))
with_peak = rep.Workflow(profiles, search).run(df)
print(f"The peak is on {df['load'].idxmax():%Y-%m-%d}. The windows start on:")
print(with_peak.weights.round(3).to_string())
rep.plots.representatives(with_peak, columns="load").show()
