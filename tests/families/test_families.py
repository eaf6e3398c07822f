import mpmath
import numpy as np
import pytest
from scipy import integrate, stats

import peakmix as pm
from peakmix.model.families import FAMILIES
from peakmix.model.families.base import pairs

TAU = 2 * np.pi
# A family that is not listed here fails `test_every_family_is_checked`.
PUBLIC_VALUES = {
    "betabinomial": [(12, 0.52, 0.015), (30, 0.2, 0.6), (14, 0.7, 0.2)],
    "binomial": [(12, 0.52), (300, 0.023)],
    "katojones": [(1.0, 0.6, 0.9, 0.8), (5.0, 0.1, -2.0, 0.5)],
    "negativebinomial": [(3.0, 0.7), (40.0, 200.0)],
    "poisson": [(0.3,), (25.0,)],
    "poissonlognormal": [(3.0, 0.6), (40.0, 0.05), (0.2, 1.0), (20.0, 0.4)],
    "shiftednegativebinomial": [(4, 3.0, 2.0)],
    "shiftedpoisson": [(3, 2.5)],
    "uniform": [()],
    "vonmises": [(1.0, 0.2), (6.0, 40.0)],
    "wrappedcauchy": [(2.0, 0.3), (0.1, 0.9)],
    "wrappednormal": [(3.0, 0.3), (1.0, 2.5)],
    "wrappedskewnormal": [(3.0, 2.0, 3.0), (0.5, 0.4, -1.5)],
    "zero": [()],
}
CASES = [(name, values) for name, sets in PUBLIC_VALUES.items() for values in sets]
every_family = pytest.mark.parametrize(("name", "public"), CASES)


def working(name, public):
    own = zip(FAMILIES[name].parameters, public, strict=True)
    return [parameter.to_working(np.array([float(value)])) for parameter, value in own]


def density(name, x, values):
    return np.exp(FAMILIES[name].density(np.asarray(x, float), values)[0]) + np.zeros(np.shape(x))


def places(name):
    """Nodes and the weight of each, for summing over every value."""
    return (
        (np.arange(4000) * TAU / 4000, TAU / 4000)
        if FAMILIES[name].circular
        else (np.arange(1000.0), 1)
    )


def test_every_family_is_checked():
    assert set(PUBLIC_VALUES) == set(FAMILIES)


@every_family
def test_density_sums_to_one(name, public):
    x, width = places(name)
    assert density(name, x, working(name, public)).sum() * width == pytest.approx(1, abs=1e-9)


@every_family
def test_derivatives_match_finite_differences(name, public):
    family, values = FAMILIES[name], working(name, public)
    x = np.linspace(0.1, 6.2, 9) if family.circular else np.arange(5.0, 14)
    smooth = [i for i, each in enumerate(family.parameters) if not each.whole]
    first, second = family.density(x, values)[1]()
    assert (len(first), len(second)) == (len(smooth), len(pairs(len(smooth))))

    def slope(function, index):
        step = 1e-5 * values[index][0]
        moved = ([v + side * step * (i == index) for i, v in enumerate(values)] for side in (1, -1))
        return np.subtract(*map(function, moved)) / (2 * step)

    f = density(name, x, values)
    for i, score in enumerate(first):
        assert score * f == pytest.approx(
            slope(lambda v: density(name, x, v), smooth[i]), rel=1e-5, abs=1e-9
        )
    for (i, j), bend in zip(pairs(len(smooth)), second, strict=True):
        expected = slope(
            lambda v, i=i: family.density(x, v)[1]()[0][i] * density(name, x, v), smooth[j]
        )
        assert bend * f == pytest.approx(expected, rel=1e-4, abs=1e-7)


@every_family
def test_sampler_and_moments_agree_with_the_density(name, public):
    family, values = FAMILIES[name], working(name, public)
    x, width = places(name)
    masses = density(name, x, values) * width
    drawn = family.draw(np.random.default_rng(1), 20_000, [v[0] for v in values])
    below = (
        np.searchsorted(np.sort(drawn % TAU if family.circular else drawn), x + width / 2) / 20_000
    )
    assert abs(below - masses.cumsum()).max() < 0.014
    mean, sd = (np.ravel(each)[0] for each in family.moments(values))
    if not family.circular:
        assert (mean, sd) == pytest.approx((masses @ x, np.sqrt(masses @ (x - mean) ** 2)))
        assert np.floor(np.ravel(family.mode(values))[0] + 1e-9) in (
            masses.argmax(),
            masses.argmax() + 1,
        )
    elif values:
        assert np.exp(1j * mean - sd * sd / 2) == pytest.approx(masses @ np.exp(1j * x))


def kato_jones(x, loc, rho, skew, height):
    """By its published trigonometric moments."""
    gamma, p = height * (1 - rho**2) / (2 - 2 * rho * np.cos(skew)), np.arange(1, 200)[:, None]
    moments = gamma * (rho * np.exp(1j * skew)) ** (p - 1) * np.exp(1j * p * (loc - skew))
    return (1 + 2 * (moments * np.exp(-1j * p * x)).real.sum(axis=0)) / TAU


def wrapped(distribution):
    return lambda x, *values: sum(distribution(*values).pdf(x + TAU * r) for r in range(-8, 9))


INDEPENDENT = {
    "betabinomial": lambda x, n, p, rho: stats.betabinom.pmf(
        x, n, p * (1 / rho - 1), (1 - p) * (1 / rho - 1)
    ),
    "binomial": stats.binom.pmf,
    "katojones": kato_jones,
    "negativebinomial": lambda x, mean, size: stats.nbinom.pmf(x, size, size / (size + mean)),
    "poisson": stats.poisson.pmf,
    "shiftedpoisson": lambda x, shift, rate: stats.poisson.pmf(x, rate, shift),
    "vonmises": lambda x, mu, kappa: stats.vonmises.pdf(x, kappa, mu),
    "wrappedcauchy": lambda x, mu, rho: stats.wrapcauchy.pdf((x - mu) % TAU, rho),
    "wrappednormal": wrapped(stats.norm),
    "wrappedskewnormal": wrapped(lambda loc, scale, shape: stats.skewnorm(shape, loc, scale)),
}


@pytest.mark.parametrize(("name", "public"), [case for case in CASES if case[0] in INDEPENDENT])
def test_density_matches_an_independent_one(name, public):
    x = places(name)[0][::7]
    assert density(name, x, working(name, public)) == pytest.approx(
        INDEPENDENT[name](x, *public), rel=1e-8, abs=1e-11
    )


@pytest.mark.parametrize("rate", [1e-6, 1.0, 999.0, 1e4, 1e9])
def test_poisson_is_exact_at_any_rate(rate):
    x = np.rint(rate + np.sqrt(rate) * np.array([0, 1, 5])) + np.array([0, 1, 2])
    with mpmath.workdps(50):
        exact = [
            float(k * mpmath.log(rate) - rate - mpmath.loggamma(k + 1)) for k in map(mpmath.mpf, x)
        ]
    assert pm.Poisson.density(x, [np.array(rate)])[0] == pytest.approx(exact, abs=1e-9)


@pytest.mark.parametrize("kappa", [0.0, 1e-6, 700.0, 1e6])
def test_von_mises_is_exact_at_any_kappa(kappa):
    x = np.array([0, 1, 3]) / np.sqrt(kappa + 1)
    with mpmath.workdps(50):
        exact = [
            float(kappa * mpmath.cos(t) - mpmath.log(2 * mpmath.pi * mpmath.besseli(0, kappa)))
            for t in x
        ]
    assert pm.VonMises.density(x, [np.array(0.0), np.array(kappa)])[0] == pytest.approx(
        exact, abs=1e-10
    )


@pytest.mark.parametrize("scale", [0.01, 1.0, 10.0])
def test_skew_normal_is_exact_at_any_scale(scale):
    x = 1 + min(scale, 1) * np.array([-0.5, 0.3, 2])
    exact = sum(stats.skewnorm.pdf(x + TAU * r, 3, 1, scale) for r in range(-30, 31))
    assert density(
        "wrappedskewnormal", x, working("wrappedskewnormal", (1, scale, 3))
    ) == pytest.approx(exact, rel=1e-9)


@pytest.mark.parametrize(
    "model", ["vonmises(1, 1e6, weight=0.3) + wsn(4, 0.5, 8)", "wrappedcauchy(6, 0.99)"]
)
def test_cdf_matches_quadrature(model):
    fit = pm.fit(pm.angles([1.0, 2.0], unit="radians"), model)
    breaks = [0.99, 1.0, 1.01, 4.0, 6.0]
    for end in (0.5, 1.0005, 4.1, 6.005, TAU):
        exact = integrate.quad(
            fit.pdf, 0, end, points=[b for b in breaks if b < end] or None, limit=200
        )[0]
        assert fit.cdf(end) == pytest.approx(exact, abs=1e-7)
