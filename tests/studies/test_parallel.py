import joblib
import numpy as np
import pandas as pd
import pytest

import energy_repset as rep
from energy_repset.studies.parallel import run_all

distributed = pytest.importorskip("distributed")


def test_a_dask_cluster_gives_the_serial_answers():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(60, 4)) + 9 * np.eye(4)[np.arange(60) % 3])

    def studies(n_jobs):
        found = rep.choose_k(frame, ks=range(1, 5), method="gap", n_references=2, n_jobs=n_jobs)
        return found.curves, rep.sensitivity(found.result, n_repeats=1, n_jobs=n_jobs)

    cluster = distributed.LocalCluster(
        n_workers=1, threads_per_worker=2, host="127.0.0.1", dashboard_address="127.0.0.1:0"
    )
    with (
        cluster,
        distributed.Client(cluster) as client,
        joblib.parallel_config(backend="dask"),
        distributed.get_task_stream(client) as tasks,
    ):
        remote = studies(-1)
        with pytest.raises(rep.ConfigError, match="Snippet"):
            run_all(rep.SnippetSearch, [(0,), (1,)], -1, "A job that fails")
    assert tasks.data
    for theirs, ours in zip(remote, studies(1), strict=True):
        pd.testing.assert_frame_equal(theirs, ours)
