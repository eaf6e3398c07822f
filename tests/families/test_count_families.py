"""Count families at the far ends of their ranges, and fitted, against mpmath and SciPy."""

import mpmath
import numpy as np
import pytest
from pytest import approx
from scipy import optimize, special, stats

import peakmix as pm

# Boys among the first twelve children of 6,115 families in Saxony (Geissler 1889).
SAXONY = [3, 24, 104, 286, 670, 1033, 1343, 1112, 829, 478, 181, 45, 7]


def arrays(*values):
    return [np.array([float(each)]) for each in values]


def lognormal_mass(x, mean, sigma):
    centre = mpmath.log(mean) - sigma**2 / 2

    def log_term(u):
        return x * u - mpmath.exp(u) - (u - centre) ** 2 / (2 * sigma**2)

    top = optimize.brentq(lambda u: float(x - np.exp(u) - (u - centre) / sigma**2), -200, 50)
    width = (mpmath.exp(top) + sigma**-2) ** -0.5
    breaks = [top + width * each for each in (-60, -20, -8, -3, 0, 1, 2, 4, 12)]
    area = mpmath.quad(lambda u: mpmath.exp(log_term(u) - log_term(top)), breaks)
    scale = mpmath.loggamma(x + 1) + mpmath.log(sigma * mpmath.sqrt(2 * mpmath.pi))
    return float(mpmath.log(area) + log_term(mpmath.mpf(top)) - scale)


@pytest.mark.parametrize(
    ("mean", "sigma"), [(0.01, 0.3), (3, 0.001), (3, 1), (50, 3), (1000, 5), (1e6, 0.5)]
)
def test_poisson_lognormal_matches_quadrature(mean, sigma):
    x = np.array([0, 1, 7, np.rint(4 * mean) + 20])
    with mpmath.workdps(25):
        exact = [lognormal_mass(mpmath.mpf(each), mean, mpmath.mpf(sigma)) for each in x]
    found = [pm.PoissonLognormal.density(each, arrays(mean, sigma**2))[0][0] for each in x]
    assert found == approx(exact, abs=1e-11, rel=1e-12)


@pytest.mark.parametrize(
    ("family", "values"),
    [
        (pm.Binomial, (200, 0.3)),
        (pm.BetaBinomial, (200, 0.3, 0.01)),
        (pm.BetaBinomial, (12, 0.9, 0.7)),
        (pm.PoissonLognormal, (0.01, 0.3)),
        (pm.PoissonLognormal, (60, 0.0)),
        (pm.PoissonLognormal, (60, 0.01)),
        (pm.PoissonLognormal, (100, 0.1)),
        (pm.PoissonLognormal, (3, 1.0)),
        (pm.PoissonLognormal, (500, 16.0)),
    ],
)
def test_both_tails_step_by_the_mass(family, values):
    x, values = np.arange(300.0), arrays(*values)
    masses, (lower, upper) = np.exp(family.density(x, values)[0]), family.tails(x, values)
    assert lower == approx(masses.cumsum(), rel=1e-9, abs=0)
    assert upper[:-1] == approx(upper[1:] + masses[1:], rel=1e-9, abs=1e-290)
    assert lower + upper == approx(1)


def test_no_spread_gives_the_plainer_family():
    x = np.arange(13.0)
    plain = pm.PoissonLognormal.density(x, arrays(4, 0))[0]
    assert plain == approx(stats.poisson.logpmf(x, 4), abs=1e-10)
    plain = pm.BetaBinomial.density(x, arrays(12, 0.4, 0))[0]
    assert plain == approx(stats.binom.logpmf(x, 12, 0.4), abs=1e-10)


def test_saxony_is_one_beta_binomial():
    best = pm.fit(pm.counts(range(13), SAXONY))
    (found,) = best.components
    size = 1 / found.rho - 1
    assert (str(best.model), found.trials, best.n_parameters) == ("betabinomial", 12, 3)
    assert "largest count, 12" in best.notes[0]
    other = optimize.minimize(
        lambda shape: -stats.betabinom.logpmf(range(13), 12, *shape) @ SAXONY,
        [30, 30],
        method="Nelder-Mead",
    )
    assert best.loglik == approx(-other.fun, abs=1e-6)
    assert [found.p * size, (1 - found.p) * size] == approx(other.x, rel=1e-3)
    assert pm.fit(best.data, "betabinomial(trials=12)").n_parameters == 2


@pytest.mark.parametrize(
    "truth",
    [
        "binomial(10, 0.8)",
        "betabinomial(7, 0.4, 0.5)",
        "poissonlognormal(8, 1.2)",
        "shiftednegativebinomial(10, 20, 1.5)",
        "zero(weight=0.3) + poisson(4)",
        "zero(weight=0.3) + negativebinomial(9, 3)",
    ],
)
def test_the_default_finds_the_family_and_saves_it(truth):
    best = pm.fit(pm.counts(pm.simulate(truth, 3000)))
    families = [each.split("(")[0] for each in truth.split(" + ")]
    assert [each.family for each in best.components] == families
    saved = pm.load(best.to_dict())
    assert saved.cdf(range(30)) == approx(best.pdf(range(30)).cumsum())


def test_binomials_in_a_window_of_classes_match_scipy():
    values = pm.simulate("binomial(20, 0.1, weight=0.6) + binomial(20, 0.7)", 500)
    data = pm.counts([f"{x}" if x < 15 else "15+" for x in values], window=(1, None))
    fit = pm.fit(data, "2*binomial(trials=20)")
    masses = sum(e.weight * stats.binom.pmf(range(21), 20, e.p) for e in fit.components)
    chances = np.append(masses[:15], masses[15:].sum()) / masses[1:].sum()
    assert fit.loglik == approx(np.log(chances[values[values > 0].clip(0, 15)]).sum())
    assert [each.p for each in fit.components] == approx([0.1, 0.7], abs=0.02)


@pytest.mark.parametrize(
    ("model", "truths", "names", "link"),
    [
        ("poissonlognormal", ["(5, 0.4)", "(9, 1.1)"], ["mean", "sigma"], np.log),
        ("betabinomial", ["(9, 0.3, 0.1)", "(9, 0.6, 0.4)"], ["p", "rho"], special.logit),
    ],
)
def test_coefficients_are_on_the_link_of_the_public_value(model, truths, names, link):
    values = [pm.simulate(model + each, 1000) for each in truths]
    data = pm.counts(np.concatenate(values), covariates={"arm": np.repeat(["a", "b"], 1000)})
    fit = pm.fit(data, model, formula=f"{' + '.join(names)} ~ arm")
    alone = [pm.fit(pm.counts(each), model).components[0] for each in values]
    a, b = (link([getattr(each, name) for name in names]) for each in alone)
    found = fit.coefficients(intervals="none")["estimate"].to_list()
    assert found == approx([a[0], b[0] - a[0], a[1], b[1] - a[1]], abs=1e-4)
    saved = pm.load(fit.to_dict(intervals="wald"))
    assert saved.at(arm="b").pdf(range(10)) == approx(fit.at(arm="b").pdf(range(10)))


@pytest.mark.parametrize("values", [[4], [0, 9], [0, 1] * 50, [1, 2, 3] * 50, [0, 3, 50, 900]])
def test_no_candidate_outgrows_the_table(values):
    assert pm.compare(pm.counts(values)).table()["n_parameters"].max() <= len(set(values))


@pytest.mark.parametrize(
    ("data", "model", "message"),
    [
        (pm.counts([1, 2], exposure=[1, 2]), "binomial(5)", "has none"),
        (pm.counts(["1", "2", "3+"]), "binomial", "last class is open"),
        (pm.counts([1, 20_000]), "betabinomial", "that is 20,000"),
        (pm.counts([1, 7]), "binomial(5)", "7 is impossible.*Raise the trials"),
        (pm.counts([1, 7]), "binomial(7.5)", "whole number"),
    ],
)
def test_trials_that_cannot_be_are_refused(data, model, message):
    with pytest.raises(pm.InputError, match=message):
        pm.fit(data, model)


@pytest.mark.parametrize("z", [-12, -5, 5, 20])
@pytest.mark.parametrize("mean", [2e5, 1e7, 1e10])
@pytest.mark.parametrize("size", [None, 1e8])
def test_far_tails_are_exact_at_large_means(size, mean, z):
    def log_mass(x):
        if size is None:
            return x * mpmath.log(mean) - mean - mpmath.loggamma(x + 1)
        p = mpmath.mpf(size) / (size + mean)
        ways = mpmath.loggamma(x + size) - mpmath.loggamma(size) - mpmath.loggamma(x + 1)
        return ways + size * mpmath.log(p) + x * mpmath.log(1 - p)

    sd, side = np.sqrt(mean + mean**2 / (size or np.inf)), int(np.sign(z))
    count = np.rint(mean + z * sd)
    with mpmath.workdps(30):  # Euler and Maclaurin's sum
        first = mpmath.mpf(count + (z > 0))
        area = mpmath.quad(
            lambda t: mpmath.exp(log_mass(first + side * t) - log_mass(first)),
            [0, sd / 4, sd, 5 * sd],
            method="gauss-legendre",
        )
        exact = (area + 0.5 - side * mpmath.diff(log_mass, first) / 12) * mpmath.exp(
            log_mass(first)
        )
    shifted = pm.ShiftedPoisson if size is None else pm.ShiftedNegativeBinomial
    values = arrays(7, mean, *([] if size is None else [1 / size]))
    assert shifted.tails(count + 7, values)[z > 0] == approx(float(exact), rel=1e-7, abs=0)
