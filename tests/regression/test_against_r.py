"""Regression against stored answers from R and SciPy. make_answers.py makes them, and the data."""

import json
from functools import cache
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from pytest import approx
from scipy import stats

import peakmix as pm

HERE = Path(__file__).parent
ROWS = pl.read_csv(HERE / "simulated.csv")
COVARIATES = {"x": ROWS["x"].to_numpy(), "g": ROWS["g"].to_list()}
ANSWERS = {
    name: answer
    for file in ("r_answers.json", "scipy_answers.json")
    for name, answer in json.loads((HERE / file).read_text()).items()
}


def counts(values, **options):
    return pm.counts(values, covariates=COVARIATES, **options)


def angles(values, resolution):
    return pm.angles(values, unit="degrees", resolution=resolution, covariates=COVARIATES)


PEAK = ["mu ~ x + g", "kappa + weight ~ x"]
FITS = {
    "glm": lambda: pm.fit(
        counts(ROWS["exposed"], exposure=ROWS["exposure"]), "poisson", formula="rate ~ x * g"
    ),
    "glm.nb": lambda: pm.fit(counts(ROWS["spread"]), "negativebinomial", formula="mean ~ x + g"),
    "zeroinfl": lambda: pm.fit(
        counts(ROWS["inflated"], exposure=ROWS["exposure"]),
        "zero + poisson",
        formula="rate + weight ~ x + g",
    ),
    "zeroinfl negbin": lambda: pm.fit(
        counts(ROWS["spread_inflated"]),
        "zero + negativebinomial",
        formula=["mean ~ x + g", "weight ~ x"],
    ),
    "truncated": lambda: pm.fit(
        counts(ROWS["plain"], window=(1, None)), "poisson", formula="rate ~ x + g"
    ),
    "flexmix": lambda: pm.fit(
        counts(ROWS["mixed"]), "2*poisson", formula=["rate ~ x", "weight ~ g"]
    ),
    "flexmix shared": lambda: pm.fit(
        counts(ROWS["mixed"]), "2*poisson", formula="weight ~ g", shared="rate ~ x"
    ),
    "angles": lambda: pm.fit(angles(ROWS["angle"], 0), "vonmises + uniform", formula=PEAK),
    "rounded angles": lambda: pm.fit(
        angles(ROWS["rounded_angle"], 30), "vonmises + uniform", formula=PEAK
    ),
    "open class": lambda: pm.fit(
        counts([str(y) if y < 5 else "5+" for y in ROWS["plain"]]),
        "poisson",
        formula="rate ~ x + g",
    ),
}

pytestmark = pytest.mark.parametrize("case", ANSWERS)


@cache
def fitted(case):
    return FITS[case]()


def keyed(records, *names):
    return {tuple(record[name] for name in names): record for record in records}


def assert_is_close(estimate, expected):
    """Within a thousandth of a standard error. Places are compared round the circle."""
    error = estimate - expected["estimate"]
    if expected["parameter"] == "mu" and expected.get("predictor", "Intercept") == "Intercept":
        error = (error + 180) % 360 - 180
    assert abs(error) < 1e-3 * expected["se"], (estimate, expected)


def test_the_maximum(case):
    fit, answer = fitted(case), ANSWERS[case]
    assert fit.status == "converged"
    assert fit.loglik == approx(answer["loglik"], abs=1e-5)
    assert fit.n_parameters == len(answer["coefficients"])


def test_coefficients(case):
    key = "component", "parameter", "predictor"
    ours = keyed(fitted(case).coefficients().to_dicts(), *key)
    theirs = keyed(ANSWERS[case]["coefficients"], *key)
    # A size has no formula here, so it is checked at new rows instead.
    wanted = {name for name in theirs if name[1] != "size"}
    assert wanted <= ours.keys() <= theirs.keys()
    for name, found in ours.items():
        assert_is_close(found["estimate"], theirs[name])
        assert found["se"] == approx(theirs[name]["se"], rel=1e-3), name


def test_the_intervals_and_p_values_of_slopes_are_close_to_walds(case):
    for found in fitted(case).coefficients().filter(pl.col("predictor") != "Intercept").to_dicts():
        estimate, se = found["estimate"], found["se"]
        wald = estimate + np.array([-1.96, 1.96]) * se
        assert [found["lower"], found["upper"]] == approx(wald, abs=0.3 * se), found
        z = min(stats.norm.isf(found["p_value"] / 2), 4)
        assert z == approx(min(abs(estimate) / se, 4), rel=0.1, abs=0.02), found


def test_likelihood_ratio_tests(case):
    ours = keyed(fitted(case).test_terms().to_dicts(), "parameter", "term")
    theirs = keyed(ANSWERS[case]["tests"], "parameter", "term")
    assert ours.keys() == theirs.keys()
    for name, expected in theirs.items():
        assert ours[name]["df"] == expected["df"], name
        assert ours[name]["statistic"] == approx(expected["statistic"], abs=1e-4), name
        assert ours[name]["p_value"] == approx(expected["p_value"], rel=1e-3), name


def test_the_mixture_at_new_rows(case):
    for point in ANSWERS[case]["at"]:
        mixture = fitted(case).at(**point["row"])
        assert mixture.pdf(point["values"], exposure=1) == approx(point["pdf"], rel=1e-3)
        for expected in point["parameters"]:
            component = mixture.components[expected["component"]]
            assert_is_close(getattr(component, expected["parameter"]), expected)


def test_estimates_at_new_rows_have_the_errors_of_the_delta_method(case):
    for point in ANSWERS[case]["at"]:
        ours = keyed(fitted(case).at(**point["row"]).estimates().to_dicts(), "component", "term")
        for expected in point["parameters"]:
            found = ours[expected["component"], expected["parameter"]]
            assert_is_close(found["estimate"], expected)
            assert found["se"] == approx(expected["se"], rel=2e-3), expected
            if expected["parameter"] != "mu":
                assert found["lower"] < expected["estimate"] < found["upper"]
