"""Small real data sets that ship with the package."""

from pathlib import Path

import pandas as pd

__all__ = ["load_example", "load_meters"]


def load_example() -> pd.DataFrame:
    """8,760 hours of 2016 on the island of Ouessant, France.

    `load` is measured, in kW (EDF open data). `wind` and `solar` are capacity factors modelled
    from PVGIS (c) European Communities. Pierre Haessig assembled the data for the MIT-licensed
    package microgrids; `ouessant_2016.NOTICE`, beside the data, has the full credit.
    """
    return _read("ouessant_2016.csv.gz")


def load_meters() -> pd.DataFrame:
    """Hourly electricity use of 17 homes in Fontana, California, over 52 weeks.

    The readings are those of the CityLearn Challenge 2022 (Intelligent Environments Laboratory,
    University of Texas at Austin, and the Electric Power Research Institute), from the
    MIT-licensed CityLearn package. `fontana_homes.NOTICE`, beside the data, lists the changes.

    Returns:
        8,736 hours x 17 homes, in kWh. Stamps are naive and start the hour.
    """
    return _read("fontana_homes.csv.gz")


def _read(name: str) -> pd.DataFrame:
    return pd.read_csv(Path(__file__).with_name(name), index_col="time", parse_dates=True)
