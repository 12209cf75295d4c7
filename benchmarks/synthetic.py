"""Seeded synthetic load, wind, solar and meter series, so that no benchmark needs a download."""

import numpy as np
import pandas as pd


def system(years=1, sites=1, tz=None):
    """Hourly loads, wind sites and solar sites, `sites` of each, from 1981 on.

    All follow the seasons, and mix twelve common strands of weather that last for days.
    """
    rng = np.random.default_rng(0)
    index = pd.date_range("1981", str(1981 + years), freq="h", inclusive="left", tz=tz)
    weather = pd.DataFrame(rng.normal(size=(len(index), 12))).ewm(span=72).mean().to_numpy()
    season = np.cos(2 * np.pi * index.day_of_year.to_numpy() / 365)
    daylight = np.maximum(np.sin((index.hour.to_numpy() - 6) * np.pi / 12), 0)
    values = np.empty((3 * sites, len(index)))
    for site in range(sites):
        local = weather @ rng.normal(0, 2.5, (12, 3)) + rng.normal(0, 0.3, (len(index), 3))
        load, wind, sun = 1 / (1 + np.exp(-local.T))
        values[site] = 100 + 15 * season + 25 * daylight + 20 * load
        values[sites + site] = wind**2 * (0.8 + 0.2 * season)
        values[2 * sites + site] = sun * daylight * (0.7 - 0.3 * season)
    columns = [f"{kind}_{site}" for kind in ("load", "wind", "solar") for site in range(sites)]
    return pd.DataFrame(values.T, index, columns, copy=False)


def homes(meters=400, days=56, slots=48):
    """Readings of homes that mix six uses, each of which runs on some days and at uneven times."""
    rng, hours = np.random.default_rng(0), np.arange(slots) * 24 / slots
    values = rng.gamma(2, 0.05, (meters, days, slots))
    for hour, width in ((1, 2), (7, 1), (12, 3), (15, 1), (19, 2), (23, 1)):
        size = rng.gamma(0.5, 1, (meters, 1, 1)) * (rng.random((meters, days, 1)) < 0.6)
        gaps = (hours - rng.normal(hour, 1, (meters, days, 1)) + 12) % 24 - 12
        values += size * np.exp(-np.square(gaps / width))
    stamps = pd.date_range("2024-01-01", periods=days * slots, freq=pd.Timedelta(hours=24) / slots)
    return pd.DataFrame(values.reshape(meters, -1).T, stamps).add_prefix("home ")


def profiles(meters):
    """Noisy daily profiles of 96 slots around 20 shapes. A million take seconds to make."""
    rng = np.random.default_rng(0)
    phases = np.arange(96) / 15 * rng.uniform(1, 3, (20, 1)) + rng.uniform(0, 6, (20, 1))
    values = rng.gamma(2, 0.5, (meters, 96))
    for first, shape in enumerate(1 + np.sin(phases)):
        values[first::20] *= shape
    return values
