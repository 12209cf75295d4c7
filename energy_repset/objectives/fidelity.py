"""The scores that compare a result with the raw data, by name."""

from energy_repset.core.protocols import ScoreComponent
from energy_repset.objectives import chronology, durations, moments, selection

FIDELITY: dict[str, ScoreComponent] = {
    "mean": moments.MeanError(),
    "peak": moments.PeakError(),
    "rmse": chronology.ReconstructionError(),
    "wasserstein": durations.Wasserstein(),
    "duration_curve": durations.DurationCurveError(),
    "correlation": moments.CorrelationError(),
    "daily_shape": moments.DailyShapeError(),
    "ramp": durations.RampError(),
    "net_load": durations.NetLoadError(),
    "drift": chronology.EnergyDrift(),
    "dtw": chronology.WarpingError(),
    "diversity": selection.Diversity(),
    "balance": selection.Balance(),
}
"""The fidelity scores by name, each on all columns."""
