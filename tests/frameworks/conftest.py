"""These tests build and solve real models. Each file skips if its framework is not installed."""

import numpy as np
import pandas as pd
import pytest

import energy_repset as rep


@pytest.fixture(scope="session")
def repeated_days():
    """Synthetic days of three kinds, in a given order; each runs from dawn to dawn."""

    def make(order, freq="h"):
        index = pd.date_range("2023-01-01", periods=2, freq=f"{len(order)}D")
        index = pd.date_range(*index, freq=freq, inclusive="left")
        hour = index.hour.to_numpy() + index.minute.to_numpy() / 60
        kind = np.repeat(order, len(index) // len(order))
        load = np.array([10, 12, 9])[kind] + 3 * np.sin(hour * np.pi / 24)
        solar = np.array([0.9, 0.45, 0.7])[kind] * np.sin(np.minimum(hour, 12) * np.pi / 12)
        return pd.DataFrame({"load": load, "solar": solar.round(6)}, index)

    return make


@pytest.fixture(scope="session")
def year(repeated_days):
    """A year of three repeated days, and the result that represents it exactly."""
    frame = repeated_days(np.random.default_rng(0).choice(3, 365, p=[0.5, 0.3, 0.2]), "3h")
    return frame, rep.select(frame, 3, method="ward")
