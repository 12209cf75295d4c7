import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, settings

import energy_repset as rep

settings.register_profile(
    "quick",
    derandomize=True,
    deadline=None,
    max_examples=25,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def _example():
    return rep.datasets.load_example()


@pytest.fixture
def example(_example):
    """The bundled year of load, wind and solar."""
    return _example.copy()


@pytest.fixture(scope="session")
def days(_example):
    """That year as a context of days."""
    return rep.ProblemContext(_example)


@pytest.fixture(scope="session")
def make_series():
    """Synthetic load, wind and solar from `start` up to `end`; load peaks at 18:00 local time."""

    def make(start="2023-01-01", end="2023-02-01", freq="h", tz=None, seed=0):
        index = pd.date_range(start, end, freq=freq, tz=tz, inclusive="left")
        rng = np.random.default_rng(seed)
        hour = (index.hour + index.minute / 60).to_numpy()
        day = pd.factorize(index.tz_localize(None).normalize())[0]
        level, gust, sun = rng.uniform(0.2, 1, (3, day.max() + 1))[:, day]
        columns = {
            "load": 100 + 40 * level + 30 * np.exp(-np.square(hour - 18) / 8),
            "wind": gust * rng.uniform(0.5, 1, len(index)),
            "solar": sun * np.maximum(np.sin((hour - 6) * np.pi / 12), 0),
        }
        return pd.DataFrame(columns, index)

    return make


@pytest.fixture(scope="session")
def built_in():
    """Make a built-in component by name, with the least that it needs; k is 3."""

    def make(kind, name):
        options = {"k": 3} if kind == "search_algorithms" else {}
        if name == "joined":
            options["engineers"] = [rep.PCAFeatureEngineer(2), rep.StandardStatsFeatureEngineer()]
        if (kind, name) == ("search_algorithms", "planning"):
            options |= {"checks": 1, "max_iter": 10}
        if (kind, name) == ("search_algorithms", "duration_curve"):
            options["max_iter"] = 10
        if name == "combinatorial":
            options |= {"objective_set": rep.ObjectiveSet("wasserstein"), "max_candidates": 100}
        if name == "clustering":
            from sklearn.cluster import AgglomerativeClustering

            options["estimator"] = AgglomerativeClustering()
        return rep.plugins.create(kind, name, **options)

    return make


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
