import joblib
import pandas as pd
import pytest

import energy_repset as rep
from energy_repset.planning.estimate import roles_of

DIRECT = rep.DirectProfileFeatureEngineer()
WORKFLOWS = {
    "ward": rep.Workflow(DIRECT, rep.WardSearch(4)),
    "means": rep.Workflow(rep.PCAFeatureEngineer(), rep.KMeansSearch(3), segments=6),
}


class Counting:
    calls = 0

    def extract(self, context, fitted=None):
        self.calls += 1
        return DIRECT.extract(context)


def test_rows_are_the_scores_of_each_workflow(make_series):
    df = make_series()
    table = rep.compare(df, WORKFLOWS)
    for name, workflow in WORKFLOWS.items():
        scores = rep.ObjectiveSet.fidelity().evaluate(workflow.run(df))
        assert table.loc[name, list(scores)].to_dict() == pytest.approx(scores)
    assert table["steps"].tolist() == [96, 18]
    assert table["error"].isna().all()
    assert table.attrs["directions"]["diversity"] == "max"


def test_features_are_computed_once(make_series):
    engineer = Counting()
    rep.compare(make_series(), {k: rep.Workflow(engineer, rep.WardSearch(k)) for k in (2, 3, 4)})
    assert engineer.calls == 1


def test_failures_do_not_lose_the_others(make_series):
    typo = rep.DirectProfileFeatureEngineer(importance={"Load": 2})
    broken = {
        "large": rep.Workflow(DIRECT, rep.WardSearch(99)),
        "typo": rep.Workflow(typo, rep.WardSearch(2)),
    }
    with pytest.warns(rep.RepSetWarning, match="large, typo failed"):
        table = rep.compare(make_series(), broken | WORKFLOWS, rep.ObjectiveSet("rmse"))
    assert table["rmse"].notna().tolist() == [False, False, True, True]
    assert "Did you mean 'load'" in table.loc["typo", "error"]


def test_a_dask_cluster_gives_the_same_table(make_series):
    distributed = pytest.importorskip("distributed")
    options = {"n_workers": 1, "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    options |= {"processes": False, "protocol": "tcp://"}
    with (
        distributed.LocalCluster(**options) as cluster,
        distributed.Client(cluster),
        joblib.parallel_config(backend="dask"),
    ):
        spread = rep.compare(make_series(), WORKFLOWS, n_jobs=2)
    alone = rep.compare(make_series(), WORKFLOWS)
    pd.testing.assert_frame_equal(spread.drop(columns="seconds"), alone.drop(columns="seconds"))


@pytest.mark.parametrize("workflows", [{}, list(WORKFLOWS.values()), {"a": rep.WardSearch(2)}])
def test_workflows_must_come_by_name(days, workflows):
    with pytest.raises(rep.ConfigError, match="by name"):
        rep.compare(days, workflows)


def test_a_k_beside_whole_workflows_is_refused(make_series):
    ward = rep.Workflow(rep.DirectProfileFeatureEngineer(), rep.WardSearch(3))
    with pytest.raises(rep.ConfigError, match="its own k"):
        rep.compare(make_series(), {"ward": ward}, k=5)


def test_all_are_judged_on_the_same_demand_and_supply(make_series):
    class Sites:
        direction = "min"

        def score(self, result):
            return len(roles_of(result).supply)

    df = make_series()
    planning = rep.workflow_for(df, 3, supply="wind", checks=0)
    table = rep.compare(df, {**WORKFLOWS, "own": planning}, rep.ObjectiveSet({"sites": Sites()}))
    assert table["sites"].tolist() == [1, 1, 1]
