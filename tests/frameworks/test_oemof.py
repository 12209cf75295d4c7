import numpy as np
import pandas as pd
import pytest

import energy_repset as rep

solph = pytest.importorskip("oemof.solph")
pytestmark = pytest.mark.filterwarnings("ignore:CAUTION")


# --8<-- [start:build]
def build(frame, result=None, battery=None, gas=None):
    """One bus with a load, gas, solar to be built and perhaps a battery."""
    if result is None:
        system = solph.EnergySystem(timeindex=frame.index, infer_last_interval=True)
    else:
        inputs = rep.export.to_oemof(result)
        system = solph.EnergySystem(inputs.timeindex, tsa_parameters=inputs.tsa_parameters)
        frame = inputs.profiles
    bus, parts = solph.Bus("town"), solph.components
    burn = solph.Flow(variable_costs=100, custom_properties={"emission_factor": 0.5}, **gas or {})
    size = solph.Investment(ep_costs=50_000)
    system.add(
        bus,
        parts.Sink(
            "homes", inputs={bus: solph.Flow(fix=frame["load"].to_numpy(), nominal_capacity=1)}
        ),
        parts.Source("gas", outputs={bus: burn}),
        parts.Source(
            "sun",
            outputs={bus: solph.Flow(maximum=frame["solar"].to_numpy(), nominal_capacity=size)},
        ),
    )
    if battery:
        flows = {"inputs": {bus: solph.Flow()}, "outputs": {bus: solph.Flow()}}
        system.add(
            parts.GenericStorage("battery", outflow_conversion_factor=0.9, **flows, **battery)
        )
    return solph.Model(system)
    # --8<-- [end:build]


def cost(model, correct=True):
    if correct and model.TSAM_MODE:
        rep.export.correct_oemof(model)
        rep.export.correct_oemof(model)
    model.solve(solver="highs")
    return model.objective()


def invested(ep_costs, **options):
    return {"nominal_capacity": solph.Investment(ep_costs=ep_costs), **options}


def test_a_year_of_repeated_days_costs_the_same_under_an_emission_cap(year):
    frame, result = year
    full, reduced, naive = (build(frame, how, invested(70_000)) for how in (None, result, result))
    for model in (full, reduced, naive):
        solph.constraints.emission_limit(model, limit=16_000)
    assert cost(reduced) == pytest.approx(cost(full), rel=1e-6)
    assert reduced.integral_limit_emission_factor() == pytest.approx(16_000)
    assert cost(naive, correct=False) < 0.95 * full.objective()


@pytest.mark.parametrize(
    "options",
    [
        lambda: {"battery": {"nominal_capacity": 60}},
        lambda: {"battery": invested(1)},
        lambda: {"gas": invested(1000, full_load_time_max=50)},
    ],
    ids=["fixed", "balanced", "full-load time"],
)
def test_storage_and_investments_cost_the_same(repeated_days, options):
    frame = repeated_days([0] * 9 + [1] * 5, "3h").assign(solar=lambda f: f["solar"] * 40)
    result = rep.select(frame, 2, method="ward")
    reduced, full = cost(build(frame, result, **options())), cost(build(frame, **options()))
    assert reduced == pytest.approx(full, rel=1e-6)


def test_an_invested_store_begins_and_ends_at_its_initial_level(repeated_days):
    frame = repeated_days([0] * 9 + [1] * 5).assign(solar=lambda f: f["solar"] * 40)
    battery = invested(100, initial_storage_level=0.5, loss_rate=0.001)
    model = build(frame, rep.select(frame, 2, method="ward"), battery)
    cost(model)
    block = model.GenericInvestmentStorageBlock
    levels = [level() for level in block.inter_storage_content.values()]
    (size,) = (total() for total in block.total.values())
    assert size > 1
    assert [levels[0], levels[-1]] == pytest.approx([size / 2] * 2)


def test_segments_cost_the_same():
    index = pd.date_range("2023-01-01", periods=240, freq="h")
    load, solar = np.repeat([10.0, 7.0], [168, 72]), 100.0 * (index.hour < 9)
    frame = pd.DataFrame({"load": load, "solar": solar}, index)
    result = rep.select(frame, 2, method="ward", segments=2)
    reduced = cost(build(frame, result, invested(100)))
    assert reduced == pytest.approx(cost(build(frame, None, invested(100))))
    with pytest.raises(rep.ConfigError, match="loss_rate of 'battery'"):
        cost(build(frame, result, invested(100, loss_rate=0.01)))
    with pytest.raises(rep.ConfigError, match="with tsa_parameters"):
        rep.export.correct_oemof(build(frame))
