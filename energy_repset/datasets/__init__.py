"""Small real data sets that ship with the package."""

from energy_repset.datasets.example import load_example
from energy_repset.datasets.meters import load_meters

__all__ = ["load_example", "load_meters"]
