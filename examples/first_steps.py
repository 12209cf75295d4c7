# %% [markdown]
# # First steps
#
# Reduce a year of load, wind and solar to twelve days, and see what is kept and what is lost.
#
# The bundled year is 2016 on the island of Ouessant. Any frame on a regular time index will do.

# %%
import energy_repset as rep

df = rep.datasets.load_example()
result = rep.select(df, k=12)
print(result)

# %% [markdown]
# ## What a model needs
#
# `representatives` holds the values, and `occurrences` how often each day repeats. Together they
# estimate any total of the year.

# %%
print(result.representatives.head(3))

daily = result.representatives.mul(result.step_hours, axis=0).groupby("representative").sum()
print((result.occurrences @ daily / df.sum()).round(3).to_string())

# %% [markdown]
# ## Which day stands for which
#
# A representative has the same number and colour in every figure.

# %%
rep.plots.calendar(result).show()
rep.plots.weights(result).show()
rep.plots.representatives(result).show()

# %% [markdown]
# ## What is lost
#
# Duration curves ignore the order of the hours. The reconstruction puts the twelve days back in
# the order of the year, as a model with seasonal storage sees them.

# %%
rep.plots.duration_curves(result).show()
rep.plots.reconstruction(result).show()

# %% [markdown]
# The report puts these on one page, beneath each column's errors.

# %%
print(rep.write_report(result, "first_steps.html", overwrite=True))
