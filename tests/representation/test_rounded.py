import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import energy_repset as rep


def round_choice(context, choice):
    features = rep.DirectProfileFeatureEngineer().extract(context)
    return rep.RoundedRepresentationModel().represent(context, features, choice)


@given(st.integers(0, 999), st.integers(1, 6), st.integers(1, 2), st.integers(0, 30), st.booleans())
def test_any_blend_becomes_whole_and_keeps_its_representatives(
    make_series, seed, k, span, extra, meters
):
    rng, n = np.random.default_rng(seed), k + span - 1 + extra
    context = rep.ProblemContext(make_series(end="2023-03-01", seed=seed).iloc[: 24 * n])
    if meters:
        context = rep.ProblemContext.from_profiles(rng.normal(size=(n, 4)))
    items = np.sort(rng.choice(n - span + 1, k, replace=False))
    shares = rng.dirichlet(rng.uniform(0.02, 2, k * span), n)
    whole = round_choice(context, rep.Choice(items, shares, span=span))
    np.testing.assert_allclose(whole.shares.toarray().max(axis=1), 1)
    np.testing.assert_array_equal(whole.assignment.toarray()[items], np.eye(k))
    assert round_choice(context, whole) is whole


@pytest.mark.parametrize("seed", range(5))
def test_no_other_rounding_keeps_the_totals_better(days, seed):
    rng = np.random.default_rng(seed)
    items, shares = np.sort(rng.choice(len(days), 12, False)), rng.dirichlet([1] * 12, len(days))
    exact, means = shares.sum(axis=0), days.profiles[items].mean(axis=1) / days.values.mean(axis=0)
    options = np.floor(exact) + list(itertools.product([0, 1], repeat=12))
    best = np.square((options[options.sum(axis=1) == len(days)] - exact) @ means).sum(axis=1).min()

    whole = round_choice(days, rep.Choice(items, shares))
    shift = np.abs((whole.shares.sum(axis=0) - exact) @ means)
    assert shift @ shift == pytest.approx(best, abs=1e-5)
    assert whole.diagnostics["rounding_error"] == pytest.approx(shift.max() / len(days))


def test_running_counts_follow_the_seasons(days):
    winter = 0.7 + 0.15 * np.cos(np.linspace(0, 2 * np.pi, len(days)))
    shares = np.c_[winter, 1 - winter]
    whole = round_choice(days, rep.Choice([10, 180], shares))
    assert np.abs(np.cumsum(whole.shares.toarray() - shares, axis=0)).max() < 6


def test_rare_extremes_occur_once_at_the_expense_of_the_rest(days):
    shares = np.tile([0.0001, 0.0001, 0, 0.9998], (len(days), 1))
    whole = round_choice(days, rep.Choice([1, 2, 3, 4], shares))
    assert whole.shares.sum(axis=0).tolist() == [1, 1, 1, len(days) - 3]


def test_units_do_not_matter(example):
    choice = rep.Choice([5, 99, 200, 300], np.random.default_rng(0).dirichlet([1] * 4, 365))
    frame = example.iloc[: 365 * 24]
    plain, scaled = (
        round_choice(rep.ProblemContext(frame * f), choice) for f in (1, [1e6, 1, 1e-3])
    )
    assert (plain.shares != scaled.shares).nnz == 0


def test_the_rounding_error_is_that_of_the_scaled_values(days):
    rng, items = np.random.default_rng(0), np.arange(0, 12, 2)
    shares, factors = rng.dirichlet([1] * 6, len(days)), rng.uniform(0.5, 1, (6, len(days.columns)))
    whole = round_choice(days, rep.Choice(items, shares, factors=factors))
    means = factors * days.profiles[items].mean(axis=1) / days.values.mean(axis=0)
    shift = np.abs((whole.shares.sum(axis=0) - shares.sum(axis=0)) @ means)
    assert whole.diagnostics["rounding_error"] == pytest.approx(shift.max() / len(days))
