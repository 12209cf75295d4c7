"""The command line. Nothing here imports NumPy or pandas until a command runs."""

from energy_repset.cli.entry import main

__all__ = ["main"]
