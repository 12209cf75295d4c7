import pickle

import numpy as np
import pandas as pd
import pytest

import energy_repset as rep


@pytest.fixture(scope="module")
def result(days):
    return rep.select(days, 5, method="kmedoids")


def test_tables_agree(result, example):
    counts = result.labels.value_counts().sort_index()
    assert result.selection == tuple(sorted(result.selection)) == tuple(counts.index)
    np.testing.assert_allclose(result.occurrences, counts)
    np.testing.assert_allclose(result.weights, result.assignment.mean())
    for day in result.selection:
        np.testing.assert_array_equal(result.representatives.loc[day], example.loc[str(day)])
    by_hand = np.vstack([result.representatives.loc[day] for day in result.labels])
    np.testing.assert_array_equal(result.reconstruct(), by_hand)


def test_changing_a_table_leaves_the_result_alone(result):
    before = result.reconstruct()
    table = result.representatives
    table.iloc[:] = 0
    result.scores.clear()
    assert result.reconstruct().equals(before)
    assert result.scores


def test_disaggregate_matches_by_label_or_position(result):
    load, expected = result.representatives["load"], result.reconstruct()["load"]
    pd.testing.assert_series_equal(result.disaggregate(load[::-1]), expected)
    np.testing.assert_array_equal(result.disaggregate(load.to_numpy()), expected)
    assert result.disaggregate(result.representatives.reset_index(drop=True))["load"].equals(
        expected
    )
    with pytest.raises(rep.DataError, match="120 steps"):
        result.disaggregate(load[1:])


def test_apply_takes_the_same_days_of_other_columns(result, example):
    other = result.apply((2 * example["load"]).to_frame("price"))
    np.testing.assert_array_equal(other.values[:, 0], 2 * result.values[:, 0])
    assert other.weights.equals(result.weights)
    with pytest.raises(rep.DataError, match="must cover"):
        result.apply(example.shift(freq="400D"))


@pytest.mark.parametrize("representation", ["mean", "distribution", "rescaled"])
def test_apply_repeats_synthetic_values_and_segments(make_series, representation):
    df = make_series()
    result = rep.select(df, 3, method="ward", representation=representation, segments=5)
    assert len(result.representatives) == 15
    pd.testing.assert_frame_equal(result.apply(df).representatives, result.representatives)


def test_a_cone_scales_the_reconstruction(make_series):
    df = make_series(end="2023-01-02")
    df = pd.concat([df, 0.5 * df.shift(freq="24h")])
    result = rep.select(df, 1, method="hull", hull_type="conic", keep="2023-01-01")
    np.testing.assert_allclose(result.scale, [1, 0.5])
    np.testing.assert_allclose(result.reconstruct(), df, atol=1e-9)


def test_a_long_step_that_occurs_often(make_series):
    result = rep.select(make_series(end="2023-01-11", freq="3h"), 1, method="ward")
    assert (result.step_hours.iloc[0], result.occurrences.iloc[0]) == (3, 10)


def test_new_periods_join_the_nearest_representative(result, example):
    assert result.assign(example.loc["2016-03"]).equals(result.labels.loc["2016-03"])
    with pytest.raises(rep.DataError, match="in the same way"):
        result.assign(example[["load"]])


def test_summaries_keep_names_as_text(make_series):
    result = rep.select(make_series().add_prefix("<b>"), 2, method="ward")
    assert all(str(day) in str(result) for day in result.selection)
    assert "&lt;b&gt;load" in result._repr_html_()


def test_results_travel_between_processes(result):
    assert pickle.loads(pickle.dumps(result)) == result


def test_disaggregate_matches_labels_after_a_csv_file_and_in_either_level_order(result, tmp_path):
    shuffled = result.representatives.sample(frac=1, random_state=0)
    shuffled.to_csv(tmp_path / "output.csv")
    for output in (pd.read_csv(tmp_path / "output.csv", index_col=[0, 1]), shuffled.swaplevel()):
        pd.testing.assert_frame_equal(result.disaggregate(output), result.reconstruct())
    foreign = result.representatives.rename(index=lambda day: day + 1, level=0)
    by_position = result.disaggregate(foreign.rename_axis(["period", "hour"]))
    pd.testing.assert_frame_equal(by_position, result.reconstruct())
    with pytest.raises(rep.DataError, match="no row for step 0"):
        result.disaggregate(foreign)


@pytest.mark.parametrize("output", [3, ["text"] * 120, np.zeros((120, 2, 2))])
def test_disaggregate_refuses_what_is_no_table_of_numbers(result, output):
    with pytest.raises(rep.DataError, match="The output"):
        result.disaggregate(output)


def test_an_applied_result_assigns_by_the_columns_it_was_chosen_on(result, example, tmp_path):
    prices = example.add_prefix("price_")
    applied = rep.load(rep.save(result.apply(prices), tmp_path / "applied"))
    assert "Chosen on load, " in str(applied)
    assert applied.assign(prices.join(example.iloc[:, ::-1])).equals(result.labels)
    with pytest.raises(rep.DataError, match="the search ran on 24 of load"):
        applied.assign(prices)
    assert applied.apply(example).notes == result.notes


def test_the_summary_names_dropped_meters():
    meters = rep.ProblemContext.from_profiles(np.eye(3), pd.Series({"b7": "all zero"}))
    assert "Left out 1 meter: b7." in str(rep.select(meters, 2, method="ward"))


def test_new_meters_may_come_as_a_frame_of_profiles():
    meters = rep.ProblemContext.from_profiles(np.eye(3))
    result = rep.select(meters, 3)
    assert result.assign(meters.to_frame()).equals(result.labels)


def test_with_partial_weeks_totals_hold_and_each_step_keeps_its_slot(make_series):
    df = make_series("2023-01-04", "2023-03-15")
    result = rep.select(df, 3, "week", checks=0)
    hours = result.step_hours.mul(result.occurrences, level="representative")
    np.testing.assert_allclose(hours @ result.representatives, df.sum(), rtol=1e-9)
    first = result.assignment.iloc[0].to_numpy() @ result.values.reshape(3, -1)
    np.testing.assert_allclose(result.reconstruct()[:120], first.reshape(168, -1)[48:])


def test_a_column_with_its_sign_turned_gets_the_same_values(make_series):
    frame = make_series(freq="3h")
    result = rep.select(frame, 3)
    np.testing.assert_allclose(result.apply(-2 * frame).values, -2 * result.values)


def test_new_days_must_begin_when_the_old_ones_do(make_series):
    frame, slicer = make_series(), rep.TimeSlicer(from_first_step=True)
    result = rep.select(rep.ProblemContext(frame.iloc[12:], slicer), 3, method="ward")
    assert result.assign(frame.iloc[36:]).isin(result.selection).all()
    with pytest.raises(rep.DataError, match="begin at 00:00, but those of the search at 12:00"):
        result.assign(frame)
