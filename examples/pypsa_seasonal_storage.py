# %% [markdown]
# # Seasonal storage in PyPSA
#
# Twelve days stand for a year of an island grid, and a hydrogen store is still followed through
# every hour of it. The same network is then solved with a store that must end each day where it
# began.

# %%
import logging

import plotly.express as px
import pypsa

import energy_repset as rep

logging.disable(logging.WARNING)
pypsa.options.api.legacy_string_dtype = False
pypsa.options.params.optimize.include_objective_constant = False
pypsa.options.params.optimize.log_to_console = False

df = rep.datasets.load_example()

network = pypsa.Network()
network.set_snapshots(df.index)
network.add("Bus", ["island", "hydrogen"])
network.add("Load", "demand", bus="island", p_set=df["load"] / df["load"].mean())
network.add("Generator", "diesel", bus="island", p_nom=10, marginal_cost=600)
for name, cost in {"wind": 110_000, "solar": 45_000}.items():
    weather = {"p_max_pu": df[name] / df[name].max(), "capital_cost": cost}
    network.add("Generator", name, bus="island", p_nom_extendable=True, **weather)
network.add(
    "Link",
    ["electrolyser", "fuel cell"],
    bus0=["island", "hydrogen"],
    bus1=["hydrogen", "island"],
    efficiency=[0.65, 0.45],
    capital_cost=[70_000, 30_000],
    p_nom_extendable=True,
)
network.add("Store", "tank", bus="hydrogen", e_nom_extendable=True, e_cyclic=True, capital_cost=150)

# %% [markdown]
# The costs are illustrative. `to_pypsa` links every store through the year unless told otherwise.

# %%
result = rep.select(rep.export.pypsa_series(network), k=12)

linked = rep.export.to_pypsa(network, result)
daily = rep.export.to_pypsa(network, result, within_period="tank")
for name, reduced in {"linked": linked, "daily": daily}.items():
    reduced.optimize(progress=False)
    tank = reduced.stores.loc["tank", "e_nom_opt"]
    print(f"{name:>6}: cost {reduced.objective:9,.0f}, tank {tank:5,.0f} MWh")

# %% [markdown]
# `from_pypsa` puts the solution back on the 8,760 snapshots of the full network.

# %%
year = rep.export.from_pypsa(linked, network, result)
px.area(year.stores_t.e, labels={"value": "Hydrogen (MWh)", "snapshot": "", "name": ""}).show()
