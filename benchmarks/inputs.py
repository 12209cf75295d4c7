"""What the benchmarks run on: bundled and synthetic data, or the real files under `--data`.

docs/reference/benchmarks.md gives the source and layout of each real file.
"""

import numpy as np
import pandas as pd
import synthetic

import energy_repset as rep

SYSTEMS = {
    "New England": "genx_new_england",
    "Europe": "europe_2017_wide",
    "Oahu": "oahu_2006_2019",
}
FLEETS = {
    "Swiss homes": "swiss_537_15min_7weeks",
    "UCI clients": "uci_eld_321_hourly_35days",
    "London homes": "london_lcl_2013_30min",
}


def read(data, name, folder="systems"):
    return pd.read_parquet(data / folder / f"{name}.parquet")


def systems(data):
    """By title: a year of a few columns, a year of about a hundred, and 14 years of three."""
    if data:
        return {title: read(data, name) for title, name in SYSTEMS.items()}
    return {
        "Ouessant": rep.datasets.load_example(),
        "Synthetic, wide": synthetic.system(sites=36),
        "Synthetic, long": synthetic.system(years=14),
    }


def all_systems(data):
    """Those three, or every file in `systems/`."""
    if data:
        return [pd.read_parquet(path) for path in sorted(data.glob("systems/*.parquet"))]
    return list(systems(None).values())


def fleets(data, titles=tuple(FLEETS)):
    """Meter readings by title."""
    if data:
        return {title: read(data, FLEETS[title], "meters") for title in titles}
    return {"synthetic homes": synthetic.homes()}


def meter_days(data):
    """Over 20,000 single days of homes, as rows of 96 slots and of length 1."""
    readings = read(data, FLEETS["Swiss homes"], "meters") if data else synthetic.homes(slots=96)
    days = readings.to_numpy(dtype=float).T.reshape(-1, 96)
    days = days[days.any(axis=1)]
    return days / np.linalg.norm(days, axis=1, keepdims=True)
