"""Representation models: say how representatives stand for the items."""
