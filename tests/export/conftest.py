import numpy as np
import pytest

import energy_repset as rep


@pytest.fixture(scope="session")
def choose():
    """A result with given representatives: nearest to each item, or blended at random."""

    def make(frame, items, period="day", blend=False, segments=None, missing="raise", **choice):
        context = rep.ProblemContext(frame, period, missing=missing)
        features = rep.DirectProfileFeatureEngineer().extract(context)
        if blend:
            parts = len(items) * choice.get("span", 1)
            choice["shares"] = np.random.default_rng(0).dirichlet([0.4] * parts, len(context))
        result = rep.RepSetResult.build(context, features, rep.Choice(items, **choice))
        if segments is None:
            return result
        step = result.representatives.index.get_level_values("step")
        return result.segmented(step.isin(segments))

    return make
