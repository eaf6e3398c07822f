"""The likelihood with covariates: against SciPy row by row, and its slopes against differences."""

import numpy as np
import pytest
from pytest import approx
from scipy import special, stats

import peakmix as pm
from peakmix.core import objective, plan_for
from peakmix.fitting import Prepared, check_formulas
from peakmix.fitting.moments import whole_sample_states
from peakmix.fitting.observed import observe
from peakmix.fitting.problem import Problem
from peakmix.model.formulas import as_formulas
from peakmix.model.strings import as_model

N = 120
RNG = np.random.default_rng(5)
X, G = RNG.normal(size=N), RNG.choice(["a", "b", "c"], N)
COVARIATES = {"x": X, "g": G}
COUNTS = RNG.poisson(np.exp(0.3 * X + RNG.choice([0.4, 1.8], N)))
EXPOSURE = RNG.uniform(0.5, 2, N)
ANGLES = np.where(RNG.random(N) < 0.8, np.degrees(RNG.vonmises(0.3 * X, 3)), RNG.uniform(0, 360, N))
TARGET, OTHERS = RNG.uniform(0, 360, N), RNG.uniform(0, 360, (N, 2))
HOURS = [f"{2 + each // 60:02}:{each % 60:02}" for each in (ANGLES % 360 * 3).astype(int)]
CLASSES = [f"{each}" if each < 3 else "3-5" if each < 6 else "6+" for each in COUNTS]


def counts(values=COUNTS, **options):
    return pm.counts(values, covariates=COVARIATES, **options)


def angles(values=ANGLES, resolution=0, **options):
    return pm.angles(
        values % 360, unit="degrees", resolution=resolution, covariates=COVARIATES, **options
    )


COUNT_SAMPLES = {
    "plain": counts,
    "weights": lambda: counts(weights=1 + np.arange(N) % 3),
    "window": lambda: counts(window=(1, 9)),
    "classes": lambda: counts(CLASSES),
    "narrow classes": lambda: counts([f"{e // 3 * 3}-{e // 3 * 3 + 2}" for e in COUNTS]),
}
ANGLE_SAMPLES = {
    "exact": angles,
    "rounded": lambda: angles(np.round(ANGLES / 30) * 30, 30),
    "window": lambda: pm.times(HOURS, window=("02:00", "20:00"), covariates=COVARIATES),
}
COUNT_MODELS = {
    "2*poisson": "rate + weight ~ x + g",
    "zero + negativebinomial": "mean + size + weight ~ x",
    "poisson + shiftedpoisson(shift=2)": "rate ~ x",
    "2*binomial(trials=20)": "p + weight ~ x",
    "betabinomial(trials=20)": "p + rho ~ x + g",
    "zero + poissonlognormal": "mean + sigma ~ x",
}
ANGLE_MODELS = {
    "vonmises + uniform": "mu + kappa + weight ~ x + g",
    "2*wrappedcauchy": "mu + rho ~ x",
    "wrappednormal + uniform": "mu + scale ~ x",
    "wrappedskewnormal + uniform": "loc + scale + shape ~ x",
    "katojones": "loc + rho + skew + height ~ x",
}
CASES = {
    f"{model}, {name}": (sample, model, formula, None)
    for samples, models in ((COUNT_SAMPLES, COUNT_MODELS), (ANGLE_SAMPLES, ANGLE_MODELS))
    for name, sample in samples.items()
    for model, formula in models.items()
} | {
    "exposure": (lambda: counts(exposure=EXPOSURE), "3*poisson", "weight ~ g", "rate ~ x"),
    "exposure, lognormal": (
        lambda: counts(exposure=EXPOSURE),
        "poissonlognormal",
        "mean + sigma ~ x",
        None,
    ),
    "exposure, window": (
        lambda: counts(exposure=EXPOSURE, window=(1, None)),
        "2*negativebinomial",
        "mean ~ x",
        "size ~ g",
    ),
    "non-targets": (
        lambda: angles(ANGLES + TARGET, target=TARGET, nontargets=OTHERS),
        "swap",
        "kappa + weight ~ x",
        None,
    ),
}


@pytest.mark.parametrize("name", CASES)
@np.errstate(all="ignore")
def test_slopes_match_differences(name):
    make, model, formula, shared = CASES[name]
    sample, rows = observe(make(), as_formulas(formula, shared))
    plan = plan_for(as_model(model), sample.axis, rows)
    check_formulas(plan.model, Prepared(sample, rows))
    problem, size = Problem(plan, [rows]), plan.n_free
    state = whole_sample_states(problem)[0]
    noise = np.random.default_rng(0).uniform(-0.15, 0.15, size)
    state[:size] += noise * np.where(np.arange(size) < plan.n_base, abs(state[:size]) + 0.01, 1)
    state[:size] += 0.05 * (state[:size] <= plan.space.lower + 0.01)
    steps = 1e-5 * np.eye(size, len(state))
    states = np.vstack([state, state + steps, state - steps])
    members = np.zeros(len(states), np.intp)
    value, gradient, hessian = objective(plan, problem.nodes_for(states), members)(members, states)

    def differences(found):
        return (found[1 : size + 1] - found[size + 1 :]) / 2e-5

    assert np.isfinite(value).all()
    assert size > plan.n_base
    assert gradient[0] == approx(differences(value), abs=1e-5 * abs(gradient[0]).max())
    assert hessian[0] == approx(differences(gradient), abs=1e-4 * abs(hessian[0]).max())


def linear(fit, component, parameter):
    """Each row's linear predictor, from the printed coefficients alone."""
    columns = {"Intercept": 1.0, "x": X, "g[b]": G == "b", "g[c]": G == "c"}
    return sum(
        row["estimate"] * columns[row["predictor"]]
        for row in fit.coefficients(intervals="none").iter_rows(named=True)
        if row["parameter"] == parameter and row["component"] in (component, None)
    )


def test_classes_in_a_window_match_scipy():
    fit = pm.fit(counts(CLASSES, window=(1, None)), "2*poisson", formula="rate + weight ~ x")
    first = special.expit(linear(fit, 0, "weight"))

    def above(count):
        tails = [stats.poisson.sf(count, np.exp(linear(fit, k, "rate"))) for k in (0, 1)]
        return first * tails[0] + (1 - first) * tails[1]

    low = np.where(COUNTS < 3, COUNTS, np.where(COUNTS < 6, 3, 6))
    high = np.where(COUNTS < 3, COUNTS, np.where(COUNTS < 6, 5, 1e6))
    chances = (above(low - 1) - above(high)) / above(0)
    assert fit.loglik == approx(np.log(chances[COUNTS > 0]).sum(), abs=1e-7)


def test_narrow_classes_match_scipy():
    low = COUNTS // 3 * 3
    fit = pm.fit(COUNT_SAMPLES["narrow classes"](), "negativebinomial", formula="mean ~ x")
    size, mean = fit.components[0].size, np.exp(linear(fit, 0, "mean"))
    below = stats.nbinom.cdf([low - 1, low + 2], size, size / (size + mean))
    assert fit.loglik == approx(np.log(below[1] - below[0]).sum(), abs=1e-7)


def test_swaps_match_scipy():
    data = angles(ANGLES + TARGET, target=TARGET, nontargets=OTHERS)
    fit = pm.fit(data, "swap", formula="kappa ~ x")
    kappa = np.exp(linear(fit, 0, "kappa"))[:, None]
    errors = np.radians((ANGLES + TARGET)[:, None] - np.column_stack([TARGET, OTHERS]))
    each = stats.vonmises.pdf(errors, kappa)
    parts = [each[:, 0], each[:, 1:].mean(axis=1), np.full(N, 0.5 / np.pi)]
    density = np.array([component.weight for component in fit.components]) @ parts
    assert fit.loglik == approx(np.log(density).sum(), abs=1e-7)
