"""A real year of load, wind and solar."""

from pathlib import Path

import pandas as pd


def load_example() -> pd.DataFrame:
    """8,760 hours of 2016 on the island of Ouessant, France.

    `load` is measured, in kW (EDF open data). `wind` and `solar` are capacity factors modelled
    from PVGIS (c) European Communities. Pierre Haessig assembled the data for the MIT-licensed
    package microgrids; `ouessant_2016.NOTICE`, beside the data, has the full credit.
    """
    path = Path(__file__).with_name("ouessant_2016.csv.gz")
    return pd.read_csv(path, index_col="time", parse_dates=True)
