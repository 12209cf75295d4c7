"""The scores that compare a result with the raw data, by name."""

from energy_repset.core.protocols import ScoreComponent
from energy_repset.objectives.chronology import EnergyDrift, ReconstructionError, WarpingError
from energy_repset.objectives.durations import (
    DurationCurveError,
    NetLoadError,
    RampError,
    Wasserstein,
)
from energy_repset.objectives.moments import CorrelationError, DailyShapeError, MeanError, PeakError
from energy_repset.objectives.selection import Balance, Diversity

FIDELITY: dict[str, ScoreComponent] = {
    "mean": MeanError(),
    "peak": PeakError(),
    "rmse": ReconstructionError(),
    "wasserstein": Wasserstein(),
    "duration_curve": DurationCurveError(),
    "correlation": CorrelationError(),
    "daily_shape": DailyShapeError(),
    "ramp": RampError(),
    "net_load": NetLoadError(),
    "drift": EnergyDrift(),
    "dtw": WarpingError(),
    "diversity": Diversity(),
    "balance": Balance(),
}
"""The fidelity scores by name, each on all columns."""
