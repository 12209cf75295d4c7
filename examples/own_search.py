# %% [markdown]
# # A plugin
#
# The package in `examples/example_plugin` adds a search and a score by entry point. Once it is
# installed (`pip install examples/example_plugin`), both work by name, as the built-in ones do.

# %%
import energy_repset as rep

for entry in rep.plugins.available():
    if not entry.is_built_in:
        print(entry.kind, entry.name, entry.distribution)

# %% [markdown]
# The search only names its days. The framework assigns the others to them, and scores the result.

# %%
df = rep.datasets.load_example()
result = rep.select(df, k=8, method="farthest", scores=["worst_step"])
print(result)
rep.plots.feature_space(result).show()

# %% [markdown]
# It passes the same conformance check as the built-in searches, and its results can be saved.

# %%
rep.testing.check_search_algorithm(result.workflow.search_algorithm)
rep.save(result, "farthest.repset", overwrite=True)
print(rep.load("farthest.repset").workflow.search_algorithm)
