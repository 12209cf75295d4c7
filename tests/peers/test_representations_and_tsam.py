import numpy as np
import pytest

import energy_repset as rep

tsam = pytest.importorskip("tsam")

MEAN, Distribution = rep.MeanRepresentationModel(), rep.DistributionRepresentationModel


def both(df, representation, model, rescale=False):
    cluster = tsam.ClusterConfig(representation=representation)
    options = {"cluster": cluster, "weights": {"load": 2}, "preserve_column_means": rescale}
    features = rep.DirectProfileFeatureEngineer(scale="range", importance={"load": 2})
    return rep.Workflow(features, rep.WardSearch(5), model).run(df), tsam.aggregate(
        df, 5, **options
    )


@pytest.mark.parametrize(
    ("representation", "model"),
    [
        ("mean", MEAN),
        (
            tsam.MinMaxMean(["load"], ["wind"]),
            (MEAN, rep.EnvelopeRepresentationModel("load", "wind")),
        ),
    ],
)
def test_same_values_and_errors(make_series, representation, model):
    df = make_series(end="2023-04-01")
    ours, theirs = both(df, representation, model)
    table = rep.ObjectiveSet(["rmse", "duration_curve"]).breakdown(ours)
    assert ours.reconstruct().to_numpy() == pytest.approx(
        theirs.reconstructed[df.columns].to_numpy()
    )
    assert table["rmse"].to_dict() == pytest.approx(theirs.accuracy.rmse.to_dict())
    assert table["duration_curve"].to_dict() == pytest.approx(
        theirs.accuracy.rmse_duration.to_dict()
    )


@pytest.mark.parametrize(
    ("representation", "model", "rescale"),
    [
        ("distribution", Distribution(keep_extremes=False), False),
        ("medoid", rep.RescaledRepresentationModel(), True),
    ],
)
def test_same_duration_curves(make_series, representation, model, rescale):
    df = make_series(end="2023-04-01")
    ours, theirs = both(df, representation, model, rescale)
    expected = np.sort(theirs.reconstructed[df.columns], axis=0)
    assert np.sort(ours.reconstruct(), axis=0) == pytest.approx(expected, abs=1e-6)
