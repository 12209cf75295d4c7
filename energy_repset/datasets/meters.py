"""A small set of household readings to try things on."""

from importlib.resources import files

import pandas as pd


def load_meters() -> pd.DataFrame:
    """Hourly electricity use of 17 homes in Fontana, California, over 52 weeks.

    The readings are those of the CityLearn Challenge 2022 (Intelligent Environments Laboratory,
    University of Texas at Austin, and the Electric Power Research Institute), from the
    MIT-licensed CityLearn package. `fontana_homes.NOTICE`, beside the data, lists the changes.

    Returns:
        8,736 hours x 17 homes, in kWh. Stamps are naive and start the hour.
    """
    with files(__package__).joinpath("fontana_homes.csv.gz").open("rb") as file:
        return pd.read_csv(file, compression="gzip", index_col="time", parse_dates=True)
