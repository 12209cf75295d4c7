import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score

import energy_repset as rep

tsam = pytest.importorskip("tsam")


@pytest.mark.parametrize("k", [4, 12, 30])
def test_ward_gives_tsams_clusters_under_its_scaling(k):
    index = pd.date_range("2030", periods=8760, freq="h")
    walks = np.random.default_rng(k).normal(size=(8760, 3)).cumsum(axis=0)
    frame = pd.DataFrame(np.sin(walks / 9) * [1, 50, 900], index, ["a", "b", "c"])
    theirs = tsam.aggregate(frame, k, cluster=tsam.ClusterConfig(method="hierarchical"))
    features = rep.DirectProfileFeatureEngineer(scale="range")
    ours = rep.Workflow(features, rep.WardSearch(k)).run(frame)
    assert adjusted_rand_score(theirs.cluster_assignments, ours.choice.labels) == 1
