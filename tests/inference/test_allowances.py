"""Where the plain likelihood would give too narrow an interval, or too small a p-value."""

import numpy as np
import pytest
from pytest import approx
from scipy import optimize, special, stats

import peakmix as pm
from benchmarks import calibration, search
from tests.tables import row

TAU = 2 * np.pi


@pytest.mark.parametrize("rate", [2, 4])
def test_the_total_is_covered_although_the_unseen_are_a_matter_of_chance(rate):
    populations = np.random.default_rng(1).poisson(rate, (300, 500))
    seen = {k: pm.counts(x[x > 0], window=(1, None)) for k, x in enumerate(populations)}
    total = pm.fit_each(seen, "poisson").table().filter(term="total")
    assert 0.92 < ((total["lower"] <= 500) & (total["upper"] >= 500)).sum() / 300 < 0.98


def test_intervals_are_those_of_the_maximum_when_em_stops_short():
    rng = np.random.default_rng(4)
    data = pm.counts(rng.poisson(rng.choice([1.25, 2.66], 5000, p=[0.36, 0.64])))
    short, whole = (pm.fit(data, "2*poisson", method=method) for method in ("em", "auto"))
    assert short.status == "unconverged"
    found, expected = (
        each.estimates().filter(term="rate").select("lower", "upper").to_numpy()
        for each in (short, whole)
    )
    assert found == approx(expected, abs=0.005)


# A skew-normal near π, over a uniform, is p = (loc, scale, shape, weight). It hardly wraps.
def density(x, p):
    z = (x - p[0]) / p[1]
    return (
        p[3] * 2 / p[1] * np.exp(-z * z / 2) / TAU**0.5 * special.ndtr(p[2] * z) + (1 - p[3]) / TAU
    )


def mean_direction(p):
    x = np.linspace(0, TAU, 4000, endpoint=False)
    return np.angle(density(x, p) @ np.exp(1j * x)) % TAU


def season_start(p):
    def misfit(ends):
        z = (ends - p[0]) / p[1]
        below = p[3] * (special.ndtr(z) - 2 * special.owens_t(z, p[2])) + (1 - p[3]) * ends / TAU
        return [below[1] - below[0] - 0.75, np.diff(density(ends, p))[0]]

    return optimize.root(misfit, [2.3, 4.6], tol=1e-12).x[0]


def range_by_scipy(x, quantity, starts, df=1, weights=(1, 1)):
    """Over plausible values with a shape within ±30, from the maximum that each start reaches."""
    bounds = [(2, 5), (0.3, 1.5), (-30, 30), weights]

    def loss(p):
        return -np.log(density(x, p) + 1e-300).sum()

    def minimum(function, start, **options):
        return optimize.minimize(
            function, start, method="SLSQP", bounds=bounds, tol=1e-9, **options
        )

    tops = [minimum(loss, start) for start in starts]
    limit = min(top.fun for top in tops) + stats.chi2.ppf(0.95, df) / 2
    plausible = {"type": "ineq", "fun": lambda p: limit - loss(p)}
    ends = [
        quantity(minimum(lambda p, side=side: side * quantity(p), top.x, constraints=plausible).x)
        for top in tops
        if top.fun < limit
        for side in (1, -1)
    ]
    return approx([min(ends), max(ends)], abs=0.02 * np.ptp(ends))


def interval(x, model, term):
    found = row(pm.fit(pm.angles(x, unit="radians"), model).estimates(), term)
    return [found["lower"], found["upper"]]


def test_a_skew_from_few_cases_counts_as_one_more_parameter():
    x = stats.skewnorm.rvs(4, 2.5, 0.7, 150, random_state=np.random.default_rng(1))
    expected = range_by_scipy(x, mean_direction, [[2.5, 0.7, 4, 1]], df=2)
    assert interval(x, "wsn", "mean") == expected


def test_intervals_hold_their_width_when_the_skew_runs_away():
    x = stats.skewnorm.rvs(200, 2.5, 0.7, 300, random_state=np.random.default_rng(1))
    assert interval(x, "wsn", "mean") == range_by_scipy(x, mean_direction, [[2.5, 0.7, 20, 1]])


def test_an_interval_takes_in_a_plausible_skew_of_the_other_sign():
    rng = np.random.default_rng(43)
    x = np.append(stats.skewnorm.rvs(1.5, 3, 0.8, 240, random_state=rng), rng.uniform(0, TAU, 160))
    starts = [[3, 0.8, 1.5, 0.6], [4, 0.8, -1.5, 0.6]]
    expected = range_by_scipy(x, season_start, starts, weights=(0.3, 0.9))
    assert interval(x, "wsn + uniform", "season_start") == expected


def noisy_year(seed):
    rng = np.random.default_rng(seed)
    weeks = np.datetime64("2011-01-03") + 7 * np.arange(52)
    return pm.times(weeks, rng.poisson(rng.gamma(4, 25, 52)))


def wandering_years(seed):
    return calibration.series(5, seed, **calibration.FLAT)


@pytest.mark.parametrize("sample", [noisy_year, wandering_years])
def test_counts_that_vary_beyond_chance_show_no_peak(sample):
    fits = [pm.fit(sample([1, index]), "vonmises") for index in range(10)]
    p_values = [fit.test_peak(replicates=19).p_value for fit in fits]
    assert 0.25 < np.mean(p_values) < 0.75


@pytest.mark.parametrize("index", [4, 10, 17])
def test_a_shift_that_picks_out_one_count_is_no_group(index):
    assert search.keeps_one_group([2, index])
