import numpy as np
import pandas as pd
import pytest

import energy_repset as rep


@pytest.fixture(scope="session")
def result(days):
    return rep.select(days, k=5, method="ward", explainer=rep.AxisAlignedTreeExplainer(folds=None))


@pytest.fixture(scope="session")
def make_groups():
    """Synthetic meters with a morning, noon or evening peak, and their three groups."""

    def make(names):
        rng, hours = np.random.default_rng(0), np.arange(24)
        peaks = np.resize([7, 12, 19], len(names))[:, None]
        values = np.exp(-np.square(hours - peaks) / 4) + rng.uniform(0, 0.2, (len(names), 24))
        profiles = pd.DataFrame(values, names, [f"{hour:02}:00" for hour in hours])
        return rep.select(rep.ProblemContext.from_profiles(profiles), k=3, method="kmeans")

    return make
