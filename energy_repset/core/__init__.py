"""The contracts that every pillar shares: context, choice, result and protocols."""
