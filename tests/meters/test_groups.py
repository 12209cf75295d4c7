from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import energy_repset as rep

NAMES = ["strong night peak", "strong midday peak", "strong evening peak"]


@pytest.fixture(scope="module")
def homes(make_homes):
    return make_homes(freq="30min")


@pytest.fixture(scope="module")
def result(homes):
    return rep.select(rep.meter_profiles(homes), 3)


@pytest.mark.parametrize(("unit", "hours"), [(None, 1), ("kW", 0.5)])
def test_the_figures_are_those_of_the_readings(homes, unit, hours):
    result = rep.select(rep.meter_profiles(homes, unit=unit), 3, explainer=False)
    table, energy = rep.describe_groups(result).loc[NAMES], homes * hours
    kinds, peak, daily = np.arange(30) % 3, homes.sum(axis=1).idxmax(), energy.resample("D").sum()
    expected = {
        "energy": energy.sum().groupby(kinds).sum(),
        "daily_energy": daily.mean().groupby(kinds).mean(),
        "peak_load": 2 * energy.loc[peak].groupby(kinds).sum(),
        "peak_share": homes.loc[peak].groupby(kinds).sum() / homes.loc[peak].sum(),
        "load_factor": (homes.mean() / homes.max()).groupby(kinds).median(),
        "daily_variation": daily.std().groupby(kinds).median(),
    }
    for name, values in expected.items():
        np.testing.assert_allclose(table[name], values, rtol=1e-6, err_msg=name)
    assert table.attrs["peak"] == peak
    assert (table.attrs["energy_unit"], table.attrs["last"].day) == ("kWh", 14)


def test_the_cross_table(result, homes):
    known = pd.DataFrame({"heat": np.resize(["storage", "gas", "gas"], 30), "rooms": 3.0})
    table = rep.describe_groups(result, known.set_axis(homes.columns).iloc[1:]).loc[NAMES]
    assert table["heat: storage"].tolist() == [9, 0, 0]
    assert table["heat: unknown"].tolist() == [1, 0, 0]
    assert table["rooms: mean"].tolist() == [3, 3, 3]
    with pytest.raises(rep.DataError, match="Index them by meter"):
        rep.describe_groups(result, known)


@pytest.mark.parametrize("options", [{}, {"normalize": None, "split": "day_type"}])
def test_raw_readings_become_profiles_as_the_old_ones_did(homes, melt, options, tmp_path):
    source = melt(homes.shift(freq="30min").tz_localize("Asia/Tokyo"))
    meters = rep.meter_profiles(source, stamps="end", statistic="median", **options)
    result = rep.load(rep.save(rep.select(meters, 3, explainer=False), tmp_path / "a"))
    finer = homes.resample("15min").ffill().shift(freq="15min") / 2
    again = rep.meter_profiles(finer.tz_localize("Asia/Tokyo").tz_convert("UTC"), like=result)
    assert (again.slot_names, again.profiling) == (meters.slot_names, meters.profiling)
    assert result.assign(source).equals(result.labels)
    assert result.assign(meters.to_frame()).equals(result.labels)
    assert rep.describe_groups(result).attrs["peak"] == homes.sum(axis=1).idxmax()


@pytest.mark.parametrize("other", [{"normalize": None}, {"normalize": "l2"}, {"statistic": "mean"}])
def test_profiles_made_otherwise_are_refused(result, homes, other):
    unlike = rep.meter_profiles(homes, **other)
    for use in (result.assign, result.explanation.predict):
        with pytest.raises(rep.DataError, match=f"{next(iter(other))}="):
            use(unlike)
    if "normalize" in other:
        with pytest.raises(rep.DataError, match="normalize='share'"):
            result.assign(unlike.to_frame())
        with pytest.raises(rep.DataError, match="normalize="):
            rep.select(rep.ProblemContext.from_profiles(unlike.to_frame()), 3).assign(
                result.context
            )


def test_a_meter_that_fits_no_group_is_flagged(result, make_homes):
    new = make_homes(6, freq="30min", seed=1)
    new = new.assign(lamp=0.01 + (new.index.hour == 7), dead=0.0)
    with pytest.warns(rep.RepSetWarning, match="^lamp fit no group"):
        result.assign(new)
    table = rep.assign_groups(result, new)
    assert table["group"].tolist()[:6] == 2 * NAMES
    assert table["fits"].tolist() == [True] * 6 + [False] * 2
    assert table["reason"].dropna().to_dict() == {"dead": "all readings are zero"}


def test_who_moved(result, make_homes):
    later = make_homes(start="2024-06-01", freq="30min", seed=1).drop(columns="m9")
    moved = rep.who_moved(result, result.context, later.assign(m0=later["m2"]))
    assert moved.to_dict("index") == {"m0": {"before": NAMES[0], "after": NAMES[2], "fits": True}}
    assert moved.attrs["compared"] == 29


def test_names_match_whether_they_are_text_or_numbers(result, homes):
    numbered = homes.set_axis(range(30), axis=1)
    padded = numbered.rename(columns="{:02}".format)
    moved = rep.who_moved(result, padded, numbered.iloc[:, ::-1].rename(columns={0: 1, 1: 0}))
    assert (list(moved.index), moved.attrs["compared"]) == (["00", "01"], 30)
    with pytest.raises(rep.DataError, match="no meter is in both"):
        rep.who_moved(result, homes, numbered)
    groups = rep.select(rep.meter_profiles(padded), 1, explainer=False)
    assert rep.describe_groups(groups, pd.DataFrame({"a": ["b"] * 30}))["a: b"].item() == 30


def test_planted_groups_are_stable_and_a_cut_through_one_is_not(result):
    found = rep.stability(result, n_repeats=2)
    assert (found.days, found.samples) == (1, 1)
    assert (found.groups[["days", "samples"]] == 1).all(axis=None)
    assert (found.meters[["days", "samples"]] == 1).all(axis=None)
    split = rep.stability(rep.select(result.context, 5, method="ward", explainer=False))
    assert split.groups["days"].min() < 0.6
    assert "between halves of the days" in str(split)


def test_a_meter_that_changes_from_week_to_week_shows(homes):
    restless = homes["m0"].where(homes.index.day <= 7, homes["m1"])
    result = rep.select(rep.meter_profiles(homes.assign(restless=restless)), 3, explainer=False)
    days = rep.stability(result, n_repeats=1).meters["days"]
    assert days[days < 1].to_dict() == {"restless": 0.5}


def test_choose_k_finds_planted_groups_and_none_in_noise(result, homes):
    found = rep.choose_k(result.context, "ward", range(1, 6))
    assert (found.k, found.method) == (3, "stability")
    assert found.result.explanation.cv_f1 == 1
    noise = rep.meter_profiles(
        pd.DataFrame(np.random.default_rng(0).gamma(2, 1, (672, 100)), homes.index)
    )
    for data in (noise, noise.to_frame()):
        assert rep.choose_k(data, "ward", range(1, 5)).k == 1


def test_the_defaults_hold_where_the_median_of_single_slots_does_not():
    """Synthetic cars charge on three days in ten, at uneven times of the night."""
    rng, index = np.random.default_rng(0), pd.date_range("2024", periods=96 * 28, freq="15min")
    starts = rng.integers(0, 16, (60, 28, 1))
    charges = (abs(np.arange(96) - starts - 4) < 4) & (rng.random((60, 28, 1)) < 0.3)
    has_car = np.arange(60) % 2 == 0
    use = rng.gamma(2, 0.1, charges.shape) + 2 * charges * has_car[:, None, None]
    readings = pd.DataFrame(use.reshape(60, -1).T, index).add_prefix("m")

    def found(**options):
        labels = rep.select(rep.meter_profiles(readings, **options), 2, explainer=False).labels
        return pd.crosstab(labels.to_numpy(), has_car).max(axis=1).sum()

    assert found(statistic="median") < 57 < found()


@pytest.mark.filterwarnings("ignore:.* fit no group")
def test_groups_that_release_0_1_0_saved_assign_as_they_did():
    saved = rep.load(Path(__file__).with_name("format_1.repset"))
    readings = rep.datasets.load_meters().iloc[336:672]
    meters = rep.meter_profiles(readings, statistic="median", normalize="l2")
    found = saved.assign(meters), saved.assign(meters.to_frame()), saved.explanation.predict(meters)
    codes = ["".join(str(saved.selection.index(label)) for label in labels) for labels in found]
    assert codes == ["22202212122021112", "22202212122021112", "12202212122022212"]
    for unlike in (readings, rep.meter_profiles(readings)):
        with pytest.raises(rep.DataError, match=r"statistic=.median"):
            saved.assign(unlike)
