"""A model of counts is chosen, and its effects are given, only as far as the data bear them."""

import numpy as np
import pytest

import peakmix as pm


def test_extra_zeros_that_no_covariate_moves_are_fitted_beside_random_effects():
    rng, site = np.random.default_rng(0), np.arange(360) // 12
    x = rng.normal(size=360)
    counts = rng.poisson(np.exp(2 + 0.1 * x + rng.normal(0, 0.4, 30)[site]))
    counts *= rng.random(360) > 0.35
    fit = pm.fit(
        pm.counts(counts, covariates={"x": x, "site": site}), formula="rate ~ x + (1|site)"
    )
    assert str(fit.model) == "zero + poisson"


def test_a_handful_of_counts_from_one_shape_is_seldom_split():
    rng = np.random.default_rng(11)
    fits = pm.fit_each({i: pm.counts(rng.negative_binomial(2, 2 / 22, 11)) for i in range(60)})
    assert sum("*" in str(fits[i].model) for i in range(60)) <= 1


def test_two_codes_for_a_missing_covariate_are_refused():
    ages = np.append(np.arange(20, 80), [7777, 9999])
    with pytest.raises(pm.InputError, match="far from the others"):
        pm.fit(pm.counts(ages % 7, covariates={"age": ages}), formula="rate ~ age")


def test_a_group_within_the_lowest_class_is_not_put_at_its_middle():
    rng, group = np.random.default_rng(0), np.arange(600) % 2
    counts = rng.negative_binomial(3, 3 / (3 + np.where(group, 45, 3)))
    classes = [f"{each}-{each + 9}" for each in counts // 10 * 10]
    fit = pm.fit(pm.counts(classes, covariates={"g": group}), formula="rate ~ g")
    assert float(fit.headline.partition("multiplied by ")[2].split()[0]) > 11


def test_a_component_that_lies_mostly_outside_the_window_makes_no_effect():
    rng, x = np.random.default_rng(0), np.arange(1500) % 2
    stays = np.where(rng.random(1500) < 0.08, 1, 1 + rng.negative_binomial(3, 3 / (11 + 4 * x)))
    fit = pm.fit(pm.counts(stays, covariates={"x": x}, window=(1, None)), formula="mean ~ x")
    ratio = stays[x == 1].mean() / stays[x == 0].mean()
    assert f"that were seen, the mean count is multiplied by {ratio:.3f}" in fit.headline


def test_empty_cells_among_ones_and_no_zeros_are_asked_about():
    counts = np.random.default_rng(0).poisson(0.7, 300).astype(float)
    counts[counts == 0] = np.nan
    with pytest.raises(pm.InputError, match="none is 0, but"):
        pm.counts(counts)
    assert pm.counts(counts, window=(1, None)).n == (counts > 0).sum()


def test_an_effect_beside_random_slopes_is_that_of_a_typical_unit():
    rng, unit, step = np.random.default_rng(0), np.arange(400) // 5, np.arange(400) % 5
    counts = rng.poisson(np.exp(2 + rng.normal(-0.15, 0.3, 80)[unit] * step))
    sample = pm.counts(counts, covariates={"t": step, "id": unit})
    headline = pm.fit(sample, "poisson", formula="rate ~ t + (1 + t | id)").headline
    assert counts[step == 4].mean() > counts[step == 0].mean()
    assert "Within a typical level of id, the mean count is multiplied by 0.8" in headline


def test_rows_in_a_series_are_owned_to():
    rng = np.random.default_rng(0)
    x, wave = (np.convolve(rng.normal(size=209), np.ones(10) / 3, "valid") for _ in range(2))
    counts = rng.poisson(np.exp(2 + 0.5 * wave))
    for order, is_said in (
        (np.arange(200), True),
        (rng.permutation(200), False),
        (counts.argsort(), False),
    ):
        fit = pm.fit(pm.counts(counts[order], covariates={"x": x[order]}), formula="mean ~ x")
        assert ("neighbouring rows are alike" in fit.headline) == is_said


def test_a_hump_at_one_level_is_not_hidden_by_the_others():
    rng, dose, kind = np.random.default_rng(0), np.arange(300) % 5, np.arange(300) // 100
    means = np.array([[20, 40, 70, 50, 25], [70, 35, 25, 30, 60], [30] * 5])[kind, dose]
    counts, names = rng.poisson(means), np.array([*"abc"])[kind]
    sample = pm.counts(counts, covariates={"dose": dose, "kind": names})
    assert "bends with dose" in pm.fit(sample, "poisson", formula="rate ~ kind * dose").headline
    groups = {k: pm.counts(counts[names == k], covariates={"dose": dose[:100]}) for k in "abc"}
    summary = " ".join(str(pm.fit_each(groups, formula="rate ~ dose")).split())
    assert "In a and b the counts bend with dose" in summary


def test_an_effect_on_the_mean_keeps_the_total():
    rng = np.random.default_rng(0)
    x = rng.normal(size=400)
    counts = rng.poisson(1e4 / (1 + np.exp(-4 * x)) * rng.gamma(1, 1, 400)) * (
        rng.random(400) > 0.3
    )
    fit = pm.fit(pm.counts(counts, covariates={"x": x}), formula="mean ~ x", heaps="keep")
    ratio = float(fit.headline.partition("multiplied by ")[2].split()[0])
    assert np.average(x, weights=ratio**x) == pytest.approx(np.average(x, weights=counts), abs=0.01)


def test_large_counts_in_steps_have_no_heap_on_fives():
    counts = 225 * np.random.default_rng(0).negative_binomial(0.3, 0.003, 200)
    assert "heap" not in pm.fit(pm.counts(counts)).headline


def test_counts_in_twos_have_no_peak_at_two():
    rng = np.random.default_rng(0)
    lessons = rng.negative_binomial(0.8, 0.18, 650)
    headline = pm.fit(
        pm.counts(np.where(rng.random(650) < 0.85, lessons // 2 * 2, lessons))
    ).headline
    assert headline.startswith("Peak 0")
    assert "multiples of 2" in headline


def test_a_named_model_with_extra_zeros_gives_the_effect_on_all_cases():
    rng, x = np.random.default_rng(0), np.arange(600) % 2
    counts = rng.poisson(8, 600) * (rng.random(600) > 0.05 + 0.35 * x)
    fit = pm.fit(pm.counts(counts, covariates={"x": x}), "zero + poisson", formula="mean ~ x")
    assert f"multiplied by {counts[1::2].mean() / counts[::2].mean():.4f}" in fit.headline
