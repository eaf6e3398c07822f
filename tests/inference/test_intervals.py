import numpy as np
import pytest
from pytest import approx
from scipy import optimize, stats

import peakmix as pm
from benchmarks import calibration
from tests.tables import DEATHS, EXAMPLES, FEVER, GENE_COPIES, row

TAU = 2 * np.pi
DROP = stats.chi2.ppf(0.95, 1) / 2
PEAK = "vonmises(mu=0.05, kappa=5, weight=0.6) + uniform"
X = pm.simulate(PEAK, 300, seed=4)
FIT = pm.fit(pm.angles(X, unit="radians"), "vonmises + uniform")


def test_standard_errors_of_the_death_notices():
    table = pm.fit(DEATHS, "2*poisson").estimates("wald")
    found = [row(table, *term)["se"] for term in (("weight", 0), ("rate", 0), ("rate", 1))]
    assert found == approx([0.1947, 0.3500, 0.2505], abs=1e-4)


def by_scipy(loglik, quantity, start, bounds):
    """A quantity's range over the states whose likelihood is high enough."""
    enough = {"type": "ineq", "fun": lambda p: loglik(p) - loglik(start) + DROP}
    return [
        side
        * optimize.minimize(
            lambda p, side=side: side * quantity(p),
            start,
            method="SLSQP",
            bounds=bounds,
            constraints=enough,
            tol=1e-12,
        ).fun
        for side in (1, -1)
    ]


def density(x, p):
    return p[0] * stats.vonmises.pdf(x, p[2], p[1]) + (1 - p[0]) / TAU


def season_length(p):
    return 2 * optimize.brentq(
        lambda h: p[0] * (2 * stats.vonmises.cdf(h, p[2]) - 1) + (1 - p[0]) * h / np.pi - 0.75,
        0,
        np.pi,
    )


@pytest.mark.parametrize(
    ("term", "component", "quantity"),
    [
        ("weight", 0, lambda p: p[0]),
        ("kappa", 0, lambda p: p[2]),
        ("season_length", None, season_length),
        ("season_end", None, lambda p: p[1] + season_length(p) / 2),
        ("peak_to_trough", None, lambda p: density(p[1], p) / density(p[1] + np.pi, p)),
        ("share_above_trough", None, lambda p: 1 - TAU * density(p[1] + np.pi, p)),
    ],
)
def test_profile_limits_match_constrained_optimisation(term, component, quantity):
    peak = FIT.components[0]
    start = [peak.weight, (peak.mu + np.pi) % TAU - np.pi, peak.kappa]
    expected = by_scipy(
        lambda p: np.log(density(X, p)).sum(), quantity, start, [(0.4, 0.8), (-1, 1), (2, 12)]
    )
    found = row(FIT.estimates(), term, component)
    assert found["estimate"] == approx(quantity(start), rel=1e-4)
    assert [found["lower"], found["upper"]] == approx(expected, abs=0.003 * np.ptp(expected))


def test_a_quantity_that_curves_along_a_ridge():
    x, weights = np.arange(10), np.array([162, 267, 271, 185, 111, 61, 27, 8, 3, 1])

    def loglik(p):
        return weights @ np.log(
            p[0] * stats.poisson.pmf(x, p[1]) + (1 - p[0]) * stats.poisson.pmf(x, p[2])
        )

    expected = by_scipy(
        loglik,
        lambda p: p[0] * p[1] + (1 - p[0]) * p[2],
        [0.359885, 1.256095, 2.663404],
        [(0.01, 0.99), (0.1, 9), (0.1, 9)],
    )
    found = row(pm.fit(DEATHS, "2*poisson").estimates(), "mean")
    assert [found["lower"], found["upper"]] == approx(expected, abs=5e-4)


@pytest.mark.parametrize("method", ["profile", "wald", "bootstrap"])
def test_methods_agree_and_wrap_round_zero(method):
    found, usual = row(FIT.estimates(method), "mu", 0), row(FIT.estimates(), "mu", 0)
    assert found["upper"] < 1 < 6 < found["lower"] < TAU
    assert [found["lower"], found["upper"], found["se"]] == approx(
        [usual["lower"], usual["upper"], usual["se"]], abs=0.012
    )


@pytest.mark.parametrize("method", ["profile", "wald", "bootstrap"])
def test_a_weight_of_zero_has_an_interval(method):
    fit = pm.fit(pm.angles(pm.simulate("vonmises(0, 8)", 100, seed=1), unit="radians"), "guess")
    guess = row(fit.estimates(method, replicates=200), "weight", 1)
    assert guess["estimate"] == guess["lower"] == 0
    assert 0.015 < guess["upper"] < 0.06


def test_an_unknown_shift_has_a_set_and_widens_the_rest():
    free, known = (
        pm.fit(GENE_COPIES, m)
        for m in ("2*shiftedpoisson", "shiftedpoisson(4) + shiftedpoisson(15)")
    )
    assert {12, 13, 14, 15} <= set(row(free.to_dict()["estimates"], "shift", 1)["plausible"])
    for method in ("profile", "wald"):
        assert (
            row(free.estimates(method), "rate", 1)["upper"]
            > row(known.estimates(method), "rate", 1)["upper"] + 2
        )


def test_the_unseen():
    total = row(
        pm.fit(pm.counts([1, 2, 3, 4], [60, 25, 10, 5], window=(1, None)), "poisson").estimates(),
        "total",
    )
    assert 100 < total["lower"] < total["estimate"] == approx(155.77, abs=0.005)


def test_a_weak_peak_could_be_anywhere():
    mu = row(
        pm.fit(
            pm.angles(pm.simulate("uniform", 80, seed=2), unit="radians"), "vonmises"
        ).estimates(),
        "mu",
        0,
    )
    assert (mu["lower"], mu["note"]) == (None, "it could lie anywhere on the cycle")


def test_a_small_sample_gives_no_interval_for_skew():
    fit = pm.fit(
        pm.angles(pm.simulate(calibration.SKEW_NORMAL, 100), unit="radians"), "wsn + uniform"
    )
    shape = row(fit.estimates(), "shape", 0)
    assert shape["lower"] is None
    assert "skew" in shape["note"]
    assert str(fit).startswith("Mean direction")


def test_a_skewed_peak_is_the_mode_of_its_density():
    fit = pm.fit(FEVER, "wsn + uniform")
    mode = optimize.minimize_scalar(lambda day: -fit.pdf(day), bounds=(280, 350)).x
    assert row(fit.estimates("none"), "peak", 0)["estimate"] == approx(mode, abs=1e-3)


def test_a_season_on_a_flat_background_is_centred_on_its_peak():
    fit = pm.fit(pm.angles([1.0, 2.0], unit="radians"), "vonmises(1, 300, weight=0.3) + uniform")
    ends = [row(fit.estimates(), term)["estimate"] for term in ("season_start", "season_end")]
    half = np.pi * 0.45 / 0.7
    assert ends == approx([1 - half + TAU, 1 + half], abs=2e-3)


def test_the_datas_own_direction():
    table = FIT.estimates()
    assert row(table, "data_mean")["estimate"] == approx(stats.circmean(X))
    assert row(table, "data_variance")["estimate"] == approx(stats.circvar(X))


def test_resampled_components_are_matched_across_zero():
    x = pm.simulate("vonmises(0.01, 20, weight=0.5) + vonmises(3, 20)", 200, seed=1)
    table = pm.fit(pm.angles(x, unit="radians"), "2*vonmises").estimates(
        "bootstrap", replicates=200
    )
    assert table.filter(term="mu")["se"].to_list() == approx([(20 * 100) ** -0.5] * 2, rel=0.25)


def test_twin_peaks_on_one_axis_keep_their_ends():
    fit = pm.fit(pm.read(EXAMPLES / "simulated/bearings.csv", unit="degrees"), "M4A")
    mu = row(fit.estimates(), "mu", 0)
    assert mu["upper"] - mu["lower"] == approx(2 * 1.96 * mu["se"], rel=0.02)


def test_failed_replicates_are_counted():
    fit = pm.fit(pm.angles([1.01, 1.52, 1.23], unit="radians"), "vonmises")
    assert "bootstrap refits found no regular maximum" in " ".join(
        fit.to_dict(intervals="bootstrap")["notes"]
    )


def test_seasons_that_differ_widen_the_interval():
    fit = pm.fit(
        calibration.weekly_series(np.random.default_rng(1), 10),
        "vonmises + uniform",
        seasons="pooled",
    )
    default, by_cases = (row(fit.estimates(method), "mu", 0) for method in ("auto", "wald"))
    assert default["intervals"] == "cycles"
    # The peak moves by 10 days (SD) from year to year.
    assert 4 * by_cases["se"] < default["se"] < 2 * 10 / np.sqrt(10)
    assert np.mean([calibration.covers_peak(5, [1, index]) for index in range(40)]) >= 0.85


@pytest.mark.parametrize(
    ("options", "named"),
    [
        ({"intervals": "cycles"}, "3 dated cycles"),
        ({"intervals": "exact"}, "exact"),
        ({"level": 95}, "95"),
        ({"replicates": 10**9}, "1,000,000"),
    ],
)
def test_bad_requests_are_refused(options, named):
    with pytest.raises(pm.InputError, match=named):
        FIT.estimates(**options)


def test_a_study_covers_and_matches_theory():
    table = pm.study("poisson(4, weight=0.3) + poisson(40)", 200, replicates=400)
    rate = row(table, "rate", 0)
    assert [rate["truth"], rate["mean"], rate["sd"], rate["complete_sd"]] == approx(
        [4, 4, 0.26, 0.26], abs=0.035
    )
    assert 0.92 < table.filter(term="weight")["coverage"].min() < 0.98


def test_a_study_matches_components_to_the_truth_whatever_their_order():
    table = pm.study(
        "vonmises(359, 9, weight=0.3) + vonmises(180, 9)",
        100,
        unit="degrees",
        replicates=60,
        intervals="none",
    )
    assert [row(table, "mu", k)["mean"] for k in (0, 1)] == approx([359, 180], abs=1.5)
