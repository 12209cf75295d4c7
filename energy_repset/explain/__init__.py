"""Explainers: state a result's groups as rules."""
