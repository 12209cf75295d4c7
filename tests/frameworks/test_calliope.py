import numpy as np
import pytest

import energy_repset as rep

calliope = pytest.importorskip("calliope")

MODEL = """
config: {build: {backend: highs}, init: {math_paths: {cap: cap.yaml}}}
data_tables:
  demand:
    {table: timeseries.csv, rows: timesteps, columns: series, select: {series: load},
     drop: series, add_dims: {techs: demand, nodes: town, inputs: sink_use_equals}}
  sun:
    {table: timeseries.csv, rows: timesteps, columns: series, select: {series: solar},
     drop: series, add_dims: {techs: solar, nodes: town, inputs: source_use_max}}
data_definitions:
  objective_cost_weights: {data: [1, 0], index: [money, co2], dims: costs}
techs:
  demand: {base_tech: demand, carrier_in: power}
  gas:
    base_tech: supply
    carrier_out: power
    cost_flow_out: {data: [100, 0.5], index: [money, co2], dims: costs}
  solar:
    base_tech: supply
    carrier_out: power
    source_unit: per_cap
    cost_flow_cap: {data: 50000, index: money, dims: costs}
    cost_depreciation_rate: {data: 1, index: money, dims: costs}
  battery:
    base_tech: storage
    carrier_in: power
    carrier_out: power
    flow_out_eff: 0.9
    cost_storage_cap: {data: 70000, index: money, dims: costs}
    cost_depreciation_rate: {data: 1, index: money, dims: costs}
nodes:
  town: {techs: {demand: , gas: , solar: , battery: }}
"""
CAP = """
constraints:
  cap:
    equations: [{expression: "sum(cost[costs=co2], over=[nodes, techs]) <= 16000"}]
"""


def solve(folder, clustered=True, capped=False):
    (folder / "model.yaml").write_text("import: [clustering.yaml]" * clustered + MODEL)
    (folder / "cap.yaml").write_text(CAP)
    math = {"extra_math": ["storage_inter_cluster"] * clustered + ["cap"]} if capped else {}
    model = calliope.read_yaml(folder / "model.yaml", **math)
    model.build()
    model.solve()
    assert model.runtime.termination_condition == "optimal"
    return model


def test_a_year_of_repeated_days_costs_the_same_under_an_emission_cap(year, tmp_path):
    frame, result = year
    rep.export.write(result.apply(3 * frame), tmp_path, "calliope")  # it takes energy per step
    models = [solve(tmp_path, clustered, capped=True) for clustered in (False, True)]
    full, reduced = (model.results["cost"].sum(["nodes", "techs"]).to_series() for model in models)
    assert models[1].inputs.sizes["timesteps"] == 24
    assert models[1].results["storage_cap"].sum() > 1
    assert full["co2"] == pytest.approx(16_000)
    np.testing.assert_allclose(reduced, full, rtol=1e-6)


def test_rounded_blends_of_weeks_arrive_with_their_synthetic_values(make_series, tmp_path):
    frame = make_series("2023-03-01", "2023-04-01", tz="Europe/Berlin").round(3)
    result = rep.export.rounded(rep.select(frame, 2, "week", "fcm", representative="mean"))
    rep.export.write(result, tmp_path, "calliope")
    model = solve(tmp_path)
    weights = model.inputs["timestep_weights"]
    assert (weights * model.inputs["timestep_resolution"]).sum() == 31 * 24
    served = (weights * model.results["flow_in"].sel(techs="demand")).sum().item()
    load = result.reconstruct()["load"]
    skipped_hour = result.representatives.loc[result.labels.iloc[3], "load"][6 * 24 + 2]
    assert served == pytest.approx(load.sum() + skipped_hour)
