import numpy as np
import pandas as pd
import pytest
from sklearn.decomposition import PCA
from sklearn.preprocessing import scale

import energy_repset as rep

ENGINEERS = [
    rep.DirectProfileFeatureEngineer,
    rep.StandardStatsFeatureEngineer,
    rep.PCAFeatureEngineer,
]


def features(engineer, df, unit="day"):
    return engineer.extract(rep.ProblemContext(df, unit))


@pytest.mark.parametrize("cls", ENGINEERS)
def test_units_constants_and_uniform_importance_change_nothing(make_series, cls):
    df = make_series()
    plain = features(cls(), df).values
    other_units = df.assign(load=df["load"] / 1000, zero=0.0, fee=0.1) * 1e6
    np.testing.assert_allclose(features(cls(), other_units).values, plain, atol=1e-8)
    np.testing.assert_array_equal(features(cls(importance={"*": 100}), df).values, plain)


@pytest.mark.parametrize("method", ["kmedoids", "planning"])
def test_a_column_at_importance_zero_is_carried_along(make_series, method):
    df = make_series("2023-01-01 07:00", "2023-03-01")
    noisy = df.assign(noise=np.random.default_rng(0).normal(size=len(df)))
    result = rep.select(noisy, 5, method=method, importance={"noise": 0})
    assert result.weights.equals(rep.select(df, 5, method=method).weights)
    assert list(result.representatives) == list(noisy)


def test_fifty_wind_sites_count_as_one(make_series):
    df = make_series(end="2023-04-01")[["load", "wind"]]
    sites = pd.concat({"load": df["load"], **{f"wind_{i}": df["wind"] for i in range(50)}}, axis=1)
    expected = rep.select(df, 6, method="kmedoids").selection
    assert rep.select(sites, 6, method="kmedoids").selection == expected
    grouped = rep.DirectProfileFeatureEngineer(groups={"sites": "wind_*"}, importance={"sites": 2})
    single = rep.DirectProfileFeatureEngineer(importance={"wind": 2})
    shares = [features(e, d).values.var(axis=0) for e, d in [(grouped, sites), (single, df)]]
    assert shares[0][0] / shares[0].sum() == pytest.approx(shares[1][0] / shares[1].sum())


def test_an_unknown_column_gets_the_nearest_match(make_series):
    with pytest.raises(rep.ConfigError, match="Did you mean 'Load'"):
        rep.select(
            make_series().rename(columns=str.title), 3, method="ward", importance={"load": 1}
        )


@pytest.mark.parametrize("unit", ["week", "month"])
def test_direct_profiles_need_no_padding(example, unit):
    values = features(rep.DirectProfileFeatureEngineer(scale=None), example, unit).values
    assert np.isin(values, example.to_numpy()).all()


@pytest.mark.parametrize(("unit", "period"), [("day", "D"), ("month", "M")])
def test_statistics_match_pandas(make_series, unit, period):
    df = make_series(end="2023-04-01")
    found = features(rep.StandardStatsFeatureEngineer(scale=None), df, unit)
    table = pd.DataFrame(found.values, columns=found.names)
    groups = df.groupby(df.index.to_period(period))
    expected = {
        "load mean": groups["load"].mean(),
        "wind std": groups["wind"].std(ddof=0),
        "load q10": groups["load"].quantile(0.1),
        "solar q100": groups["solar"].max(),
        "wind max ramp": groups["wind"].agg(lambda x: x.diff().abs().max()),
        "load ~ solar": groups.apply(lambda x: x["load"].corr(x["solar"])),
    }
    for name, values in expected.items():
        np.testing.assert_allclose(table[name], values, err_msg=name)


def test_statistics_grow_linearly_with_columns():
    index = pd.date_range("2023-01-01", periods=96, freq="h")
    df = pd.DataFrame(np.random.default_rng(0).random((96, 300)), index)
    assert len(features(rep.StandardStatsFeatureEngineer(), df).names) == 300 * 10


@pytest.mark.parametrize("unit", ["day", "week"])
@pytest.mark.parametrize("standardize", [False, True])
def test_components_match_scikit_learn(example, unit, standardize):
    direct = features(rep.DirectProfileFeatureEngineer(), example, unit).values
    expected = PCA(0.9).fit_transform(scale(direct) if standardize else direct)
    found = features(rep.PCAFeatureEngineer(0.9, standardize=standardize), example, unit)
    np.testing.assert_allclose(np.abs(found.values), np.abs(expected), atol=1e-7)


def test_components_stop_at_a_small_gain_and_name_their_slots(example):
    found = features(rep.PCAFeatureEngineer(1.0, min_gain=0.02), example[["solar"]])
    shares, table = found.fitted["explained_variance_ratio"], rep.component_table(found, top=3)
    assert shares[len(table) - 1] >= 0.02 > shares[len(table)]
    assert "12:00" in table.loc["PC1", "top"]
    assert len(features(rep.PCAFeatureEngineer(1), example).names) == 1


def test_joined_parts_count_by_weight_not_by_size(example):
    parts = [rep.DirectProfileFeatureEngineer(), rep.PCAFeatureEngineer(2)]
    variance = features(rep.JoinedFeatureEngineer(parts, [1, 2]), example).values.var(axis=0)
    assert variance[-2:].sum() == pytest.approx(4 * variance[:-2].sum())


def test_a_joined_part_that_is_the_same_every_day_has_no_say(make_series):
    df = make_series()
    df["tariff"] = 0.1 + df.index.hour / 7
    direct = rep.DirectProfileFeatureEngineer
    parts = [direct(), direct(importance={"load": 0, "wind": 0, "solar": 0})]
    alone, joined = (
        rep.Workflow(engineer, rep.WardSearch(4)).run(df)
        for engineer in (direct(), rep.JoinedFeatureEngineer(parts))
    )
    assert joined.labels.equals(alone.labels)


@pytest.mark.parametrize("cls", ENGINEERS)
def test_features_come_in_chunks_without_a_copy_of_all_profiles(make_series, monkeypatch, cls):
    df = make_series("2023-03-20 07:00", "2023-04-02 13:00", tz="Europe/Berlin")
    whole, context = features(cls(), df), rep.ProblemContext(df)
    monkeypatch.setattr("energy_repset.kernels.arrays._CHUNK_CELLS", 200)
    np.testing.assert_allclose(cls().extract(context).values, whole.values, atol=1e-9)
    assert "profiles" not in vars(context)
