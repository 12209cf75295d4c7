"""Every number of the planning method that was chosen and not derived, with how it was chosen.

"One node" means by least regret on six single-node systems, and "grids" on four networks with
lines, heat, reservoirs and caps. "Typical" is a round figure from the field, and was not tuned.
Power is in multiples of mean demand, and a spread is the standard deviation of a logarithm.
"""

# Typical costs in EUR per MWh: of the best sites, of a daily battery cycle, and of fuel.
SITE_COST, BATTERY_COST, FUEL_COSTS = 40.0, 35.0, (60.0, 500.0)
# Typical yearly costs in EUR per kW, and the cost of lost load per MWh, for the reference model.
BASE_COST, PEAK_COST, TURBINE_COST, ELECTROLYSER_COST, LOST_LOAD = 90.0, 50.0, 65.0, 65.0, 4000.0
CAVERN_COST = 0.3  # for each kWh that it gives back
# Typical plant.
BATTERY_ROUND_TRIP, SEASONAL_ROUND_TRIP = 0.9, 0.3
BATTERY_HOURS = (3.0, 6.0)
ELECTROLYSERS = (0.2, 0.8)
FOSSIL_CAPS = (0.02, 0.15)  # as a share of demand
INFLOW_SHARE = 0.2  # the most of demand that run of river meets
DARK_SHARE = 0.35  # a site without output for longer than this is solar

# How far plans differ, on one node. Wider is safer, and narrower is closer.
KIND_SPREAD, SITE_SPREAD, BATTERY_SPREAD = 0.33, 0.12, 0.4  # of costs
GIVEN_SPREAD = 0.25  # of the user's rough capacities
SITE_STEP, BATTERY_STEP = 0.15, 0.25  # within a pair of plans
LEAST_BATTERY = 0.5  # hours of mean demand
LEVEL_SPREAD = 0.06  # how far a firm level is lowered, so that more days reach it
# The share of days that exceed the peak, shoulder and base levels, on one node.
SHORT_DAYS = ((0.002, 0.012), (0.03, 0.12), (0.12, 0.5))
SHORT_HOURS = 1 / 3  # of such a day
SHED_DAYS = 0.003  # the share of days for which no plan builds: PEAK_COST / LOST_LOAD is 12 hours

# How much each feature counts, on one node.
PROBE_WEIGHTS = (0.3, 0.35, 0.5, 2.0, 0.4, 4.0)  # peak, shoulder, base, deficit, surplus, balance
CARRIED = (0.2, 0.2, 0.2, 0.7, 0.7, 0.7)  # the part of a battery's gain between days that counts
SLOPE_WEIGHT, MEAN_WEIGHT, TAIL_WEIGHT = 1.5, 1.5, 0.5
REGION_WEIGHT = 0.5  # of all regional plans together, against the whole system's
EXPOSURE_WEIGHT, EXPOSURE_SCALE = 0.08, 0.003
BALANCE_WIDTH = 0.04  # how near 0 a seasonal balance must be to count
STATISTICS_FOLLOWED = 0.2  # in the assignment, against the seasonal balances
RIDGE = 8e-3
USUAL_K = 24  # at which the margin is as given, and from which all of the carry is asked for

# What the trials add, on grids.
TRIAL_SPREAD = 0.25  # of site costs in the reference model
TRIAL_WEIGHT, TRIAL_EXPOSURE = 0.7, 4.0  # of plans that were tried, against those that were drawn
SHIFTED_SHARE = 0.45  # the most of a technology that a neighbouring plan moves to another site
COST_WEIGHT, PRICE_WEIGHT = 0.3, 1.5  # of a model's costs and prices, on one node
RENT_WEIGHT = 0.5
MODEL_WEIGHT = 1.5  # of the plans of the user's model, against the reference model's
FLAT_SLOPE = 0.05  # trials end if moving every capacity by 10% can gain only 0.5% of the cost
SURPRISE = 0.015  # a plan that costs this much more than its representatives said
WIDER_MARGIN = 1.25  # the least factor after a surprise
MARGIN_EFFECT = 4.0  # the percent by which a plan grows for a percent of margin
CHOICES = 1  # after so many checks, only the values change
PRICE_CAP = 0.98  # a quantile: scarcity prices jump between hours at the least change of plan

# Calibration, on grids.
CALIBRATION_WEIGHTS = (0.15, 0.2, 0.3, 0.7, 0.3)  # peak, shoulder, base, deficit, surplus
CHANGE_PENALTY = 5e-3  # on the squared scaling, against those errors
DEMAND_STIFFNESS = 8.0
FEW_SITES = 6  # with fewer there is little to overfit, so margin and scaling are less
TOTAL_WEIGHT = 3.0
MOST_CHANGE = 0.3
SHORT_DAY_MARGIN = 2.0  # times the margin, on each day that is short
CALIBRATION_CARRY = 0.85

# The assignment, on grids.
SEASON_WEIGHT, SERIES_WEIGHT = 0.5, 2.0  # of the yearly waves, and of the series' among them
MEMORY = 0.03  # the weight of the running sum's error against each period's own
SEASONAL_MARGIN = 8.0  # times the margin: how much deeper the seasons are made
QUANTA = 4  # shares are whole quarters, since smaller ones stall solvers

# Effort, set by time. More changes regret little.
SYSTEM_PLANS, REGION_PLANS, MOST_REGIONS = 48, 24, 128
SCREENED_DAYS, COARSE_HOURS = 732, 3
COST_SETS, NEIGHBOURS = 6, 144  # for each trial
MOST_CHECKED_CELLS = 1_000_000  # periods x series; with more, the probes take gigabytes
MOST_CHECKED_STEPS = 800  # coarse steps; with more, the days are safe and the LPs are slow
