import numpy as np
import pandas as pd
import pytest

import energy_repset as rep
from energy_repset.planning import tuning


@pytest.fixture(scope="module")
def chosen(days):
    return rep.select(days, 12)


def test_days_stay_real_if_asked(days, example):
    chosen = rep.select(days, 12, rescale=False)
    for day in chosen.selection:
        assert np.array_equal(chosen.representatives.loc[day], example.loc[str(day)])
    assert chosen.occurrences.min() >= 1 - 1e-9
    assert chosen.reconstruct().mean().to_numpy() == pytest.approx(example.mean(), rel=0.01)


def test_totals_hold_within_each_range_and_the_summary_says_by_how_much(chosen, example):
    np.testing.assert_allclose(chosen.reconstruct().mean(), example.mean())
    assert (
        chosen.representatives.apply(lambda c: c.between(*example[c.name].agg(["min", "max"])))
        .all()
        .all()
    )
    assert "Values were scaled, on average by" in str(chosen)


def test_a_total_out_of_reach_is_not_missed_silently(make_series):
    frame = make_series()
    told = f"{frame.loc['2023-01-05', 'wind'].mean():.4g} for {frame['wind'].mean():.4g}"
    with pytest.warns(rep.RepSetWarning, match=f"cannot reach the mean of .*wind .{told}"):
        rep.select(frame, 1, keep="2023-01-05", checks=0)


def test_a_series_that_is_never_positive_keeps_its_zeros_and_its_total(make_series):
    frame = make_series()
    frame["rooftop"] = -frame["solar"] * frame["wind"]
    result = rep.select(frame, 3, checks=1)
    values = result.representatives
    assert (values["solar"] == 0).any()
    assert (values["rooftop"][values["solar"] == 0] == 0).all()
    assert result.reconstruct()["rooftop"].sum() == pytest.approx(frame["rooftop"].sum())


def test_days_without_any_demand_can_be_checked(make_series):
    frame = make_series(end="2023-01-08")
    frame.loc["2023-01-02":, "load"] = 0
    result = rep.select(frame, 1, keep="2023-01-05", rescale=False, checks=1)
    assert np.isfinite(result.diagnostics["surprises"]).all()


def test_apply_gives_the_values_that_were_judged(chosen, example):
    other = pd.DataFrame({"mw": 850 * example["wind"], "new": example["wind"] + example["solar"]})
    applied = chosen.apply(other)
    np.testing.assert_allclose(applied.representatives["mw"], 850 * chosen.representatives["wind"])
    np.testing.assert_allclose(applied.reconstruct().mean(), other.mean())


def test_the_assignment_has_no_dust(chosen):
    assert set(chosen.choice.shares.data) <= {0.25, 0.5, 0.75, 1}


def test_all_days_are_the_input_itself(make_series):
    frame = make_series()
    pd.testing.assert_frame_equal(rep.select(frame, 31).reconstruct(), frame, check_freq=False)


def test_an_unknown_column_keeps_its_extremes(example):
    frame = example.iloc[: 24 * 90].assign(
        x=np.repeat(np.random.default_rng(1).normal(0, 6, 90), 24)
    )
    result = rep.select(frame, 8, checks=0)
    assert result.roles.unknown == ("x",)
    assert result.representatives["x"].agg(["min", "max"]).equals(frame["x"].agg(["min", "max"]))


def test_heat_counts_as_the_power_that_it_takes(example):
    frame = example.iloc[: 24 * 60].assign(heat=0.0, cop=4.0)
    frame.loc["2016-02-10", ["heat", "cop"]] = frame["load"].max(), 1
    frame.loc["2016-01-10", "heat"] = 1.2 * frame["load"].max()
    features = rep.PlanningFeatureEngineer().extract(rep.ProblemContext(frame))
    assert features.values[:, features.names.index("peak, plan 0")].argmax() == 40


@pytest.fixture(scope="module")
def many_sites(_example):
    """Synthetic sites: the bundled weather, each some days apart."""
    year = _example.resample("3h").mean()
    sites = {
        f"{kind}_{i}": np.roll(year[kind], 8 * 3 * (i - 4))
        for kind in ("wind", "solar")
        for i in range(8)
    }
    return rep.ProblemContext(year[["load"]].assign(**sites))


def test_the_checks_and_the_margin_each_keep_plans_from_shedding_load(many_sites):
    def unserved(**options):
        result = rep.select(many_sites, 16, max_iter=40, **options)
        return rep.validate(result).unserved["amount"].sum()

    guarded = unserved()
    assert guarded < 0.9 * unserved(checks=0)
    assert guarded < 0.9 * unserved(features=rep.PlanningFeatureEngineer(margin=0))


def test_exposure_brings_in_the_hardest_days(many_sites, monkeypatch):
    features = rep.PlanningFeatureEngineer().extract(many_sites)

    def exposed():
        chosen = rep.select(many_sites, 6, checks=0, max_iter=40).choice.items
        return features.target.exposure[chosen].min(axis=0).sum()

    guarded = exposed()
    monkeypatch.setattr(tuning, "EXPOSURE_WEIGHT", 0)
    assert guarded < 0.8 * exposed()


def test_the_need_for_firm_capacity_is_met_better_than_by_k_medoids(days, example):
    def error(result):
        """Of the net load exceeded in 1% of hours, over a grid of plans."""
        hours = result.occurrences.repeat(24).to_numpy()
        scaled, errors = result.representatives / example.mean(), []
        for plan in [(1, -wind, -solar) for wind in (0.3, 0.6, 1) for solar in (0.1, 0.4)]:
            net = scaled.to_numpy() @ plan
            level = np.sort(net)[np.searchsorted(np.cumsum(hours[net.argsort()]), 0.99 * 8760)]
            errors.append(level - np.quantile((example / example.mean()).to_numpy() @ plan, 0.99))
        return np.abs(errors).mean()

    quick = rep.select(days, 12, checks=0, rescale=False, max_iter=400)
    assert error(quick) < 0.5 * error(rep.select(days, 12, method="kmedoids"))


def test_kept_days_count_towards_k_even_if_irregular(make_series):
    frame = make_series("2023-03-10", "2023-04-10", tz="Europe/Berlin")
    result = rep.select(frame, 4, keep=["2023-03-26", "2023-04-02"], max_iter=30)
    assert len(result.selection) == 4
    assert {"2023-03-26", "2023-04-02"} <= set(map(str, result.selection))
    assert result.occurrences.sum() * 24 == pytest.approx(len(frame))
    # The weights that fit best leave the other two days too little to meet the totals with.
    means = result.weights @ result.representatives.groupby(level=0).mean()
    np.testing.assert_allclose(means, frame.mean())


@pytest.mark.parametrize(
    ("period", "k", "days"),
    [
        ("day", 1, 21),
        ("day", 20, 21),
        ("day", 21, 21),
        ("week", 2, 40),
        ("month", 2, 90),
        ("6h", 8, 21),
    ],
)
def test_k_is_exact_and_no_weight_is_zero(make_series, period, k, days):
    frame = make_series(end="2023-04-01").iloc[: 24 * days]
    result = rep.select(frame, k, period, max_iter=10, checks=2)
    mass = result.context.mass
    assert len(result.selection) == k
    assert (result.weights * mass.sum() >= mass[result.choice.items] - 1e-6).all()


def test_any_features_have_their_means_matched(days):
    result = rep.Workflow(rep.PCAFeatureEngineer(3), rep.PlanningSearch(5, max_iter=30)).run(days)
    points = result.features.values
    gap = result.weights.to_numpy() @ points[result.choice.items] - points.mean(axis=0)
    assert np.abs(gap).max() < 0.01 * points.std()


def test_too_large_a_job_is_refused():
    meters = rep.ProblemContext.from_profiles(np.zeros((5000, 2)))
    with pytest.raises(rep.LimitError, match="kmedoids"):
        rep.PlanningSearch(2001).check(meters)
