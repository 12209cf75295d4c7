# %% [markdown]
# # Days that lead to the right plan
#
# Twelve days are chosen in three ways, a small model plans on each choice, and each plan is run
# over the whole year. What it costs above the plan made on all 365 days is its regret.

# %%
import numpy as np

import energy_repset as rep

df = rep.datasets.load_example()
result = rep.select(df, k=12)
print(result)

# %% [markdown]
# The hardest days come in by themselves, with small weights. The other days of the year are blends
# of the twelve.

# %%
rep.plots.calendar(result).show()

# %% [markdown]
# ## A model
#
# It tries a grid of wind and solar capacities, and backs each with the diesel capacity that is
# cheaper than shedding load. Demand is in kW, and the costs are invented.

# %%
WIND, SOLAR, DIESEL = 160, 60, 60  # EUR per kW-year
FUEL, LOST_LOAD = 0.25, 5  # EUR per kWh
GRID = np.mgrid[0:4:33j, 0:4:33j].reshape(2, -1).T * df["load"].mean()


def deficits(series, renewables):
    net = series["load"].to_numpy() - renewables @ series[["wind", "solar"]].to_numpy().T
    return np.maximum(net, 0)


def running_costs(deficit, diesel):
    return FUEL * deficit + (LOST_LOAD - FUEL) * np.maximum(deficit - diesel, 0)


def plan(series, hours):
    deficit = deficits(series, GRID)
    order = np.argsort(-deficit)
    hours_shed = DIESEL / (LOST_LOAD - FUEL)
    marginal = np.argmax(np.cumsum(hours[order], axis=1) > hours_shed, axis=1)
    plans = np.arange(len(GRID))
    diesel = deficit[plans, order[plans, marginal]]
    costs = GRID @ [WIND, SOLAR] + DIESEL * diesel + running_costs(deficit, diesel[:, None]) @ hours
    return *GRID[costs.argmin()], diesel[costs.argmin()]


def operate(wind, solar, diesel):
    step_costs = running_costs(deficits(df, np.array([wind, solar])), diesel)
    return {
        "cost": WIND * wind + SOLAR * solar + DIESEL * diesel + step_costs.sum(),
        "step_costs": step_costs,
        "capacities": {"wind": wind, "solar": solar, "diesel": diesel},
    }


def model(result):
    hours = result.step_hours.mul(result.occurrences, level="representative")
    return operate(*plan(result.representatives, hours.to_numpy()))


# %% [markdown]
# ## Regret
#
# `refine` calls the model, and chooses again near the best plan that it has seen.

# %%
optimum = operate(*plan(df, np.ones(len(df))))["cost"]
choices = {
    "k-medoids": rep.select(df, k=12, method="kmedoids"),
    "planning": result,
    "refined": rep.refine(df, k=12, model=model, rounds=4),
}
for name, choice in choices.items():
    outcome = model(choice)
    built = ", ".join(f"{plant} {size:,.0f} kW" for plant, size in outcome["capacities"].items())
    print(f"{name:10} regret {outcome['cost'] / optimum - 1:6.2%}   {built}")
