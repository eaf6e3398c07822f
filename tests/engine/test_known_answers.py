"""Maxima that were computed apart from peakmix, with SciPy."""

import numpy as np
import pytest
from pytest import approx

import peakmix as pm
from tests.tables import CLAIMS, DEATHS, FEVER, GENE_COPIES, WORKED, row, values

KNOWN_SHIFTS = pm.ShiftedPoisson(shift=0) + pm.ShiftedPoisson(shift=4)


def test_worked_example():
    fit = pm.fit(WORKED, KNOWN_SHIFTS)
    assert fit.loglik == approx(-233.1584634, abs=1e-6)
    assert values(fit, "weight", "rate") == approx(
        [0.4021869, 0.5978131, 1.9708287, 2.3353555], abs=1e-6
    )


def test_the_papers_em_stops_at_iteration_32():
    trace = pm.fit(WORKED, KNOWN_SHIFTS, method="em").trace
    columns = trace.select("weight_0", "rate_0", "rate_1")
    assert trace["iteration"][-1] == 32
    assert columns.row(0) == approx((0.33, 1.454545, 2.119403), abs=1e-6)
    assert columns.row(1) == approx((0.35625, 1.65605, 2.19808), abs=1e-5)
    assert trace["loglik"][1] == approx(-233.7122173, abs=1e-6)


def test_complete_data_estimate():
    data = pm.counts([*range(6), *range(4, 11)], [8, 9, 9, 7, 7, 1, 8, 9, 15, 15, 4, 7, 1])
    fit = pm.fit(data, KNOWN_SHIFTS, labels=[0] * 6 + [1] * 7)
    assert values(fit, "weight", "rate") == approx([0.41, 0.59, 1.975610, 2.389831], abs=1e-6)
    assert "known labels" in str(fit)


def test_unknown_shifts_of_the_worked_example():
    fit = pm.fit(WORKED, 2 * pm.ShiftedPoisson())
    assert (values(fit, "shift"), fit.loglik) == ([0, 3], approx(-232.034542, abs=1e-6))
    assert row(fit.to_dict()["estimates"], "shift", 1)["plausible"] == [0, 1, 2, 3, 4]


@pytest.mark.parametrize(
    ("model", "expected", "loglik", "chi_squared", "p_value"),
    [
        ("vonmises", {"mu": 5.43994, "kappa": 1.68171}, -519.32, 81.03, 0),
        (
            "vonmises + uniform",
            {"weight": 0.712785, "mu": 5.464090, "kappa": 5.212965},
            -488.70,
            11.66,
            0.167,
        ),
        ("wsn", {"loc": 0.07517, "scale": 1.59675, "shape": -2.86899}, -533.08, 101.5, 0),
        (
            "wsn + uniform",
            {"weight": 0.709358, "loc": 5.024815, "scale": 0.655408, "shape": 2.019803},
            -487.18,
            8.28,
            0.308,
        ),
    ],
)
def test_fever_models(model, expected, loglik, chi_squared, p_value):
    fit = pm.fit(FEVER, model)
    for name, value in expected.items():
        unit = 366 / (2 * np.pi) if name in ("mu", "loc", "scale") else 1
        assert getattr(fit.components[0], name) / unit == approx(value, abs=2e-5)
    test = fit.goodness_of_fit()
    assert fit.loglik == approx(loglik, abs=0.005)
    assert (test.statistic, test.p_value) == (
        approx(chi_squared, rel=6e-4),
        approx(p_value, abs=6e-4),
    )


@pytest.mark.parametrize(
    ("data", "logliks"),
    [
        (DEATHS, [-2001.3978, -1989.94586, -1989.92711]),
        (CLAIMS, [-5490.7805, -5347.962, -5340.70363, -5340.70346]),
    ],
)
def test_poisson_mixtures(data, logliks):
    found = [pm.fit(data, size * pm.Poisson()).loglik for size in range(1, len(logliks) + 1)]
    assert found[:2] == approx(logliks[:2], abs=5e-4)
    assert found[2:] == approx(logliks[2:], abs=1e-5)


def table(text, **options):
    return pm.counts(*zip(*(pair.split(":") for pair in text.split()), strict=True), **options)


@pytest.mark.parametrize(
    ("data", "model", "expected", "loglik", "status"),
    [
        (GENE_COPIES, "shiftedpoisson", {"shift": [4], "rate": [2.91234]}, -590.2133, "converged"),
        (GENE_COPIES, "2*shiftedpoisson", {"shift": [4, 15]}, -584.4953, "converged"),
        (
            table("1:10 2:20 3:20 4:10 5:5 5000:1"),
            "2*poisson",
            {"rate": [2.6923, 5000]},
            -117.4559,
            "converged",
        ),
        (table("0:30 20:5 21:10 22:5"), "2*poisson", {"rate": [0, 21]}, -82.7865, "boundary"),
        (
            table("0:20 1:10 2:5 8:4 9:6 10:4"),
            "2*poisson",
            {"rate": [0.5666, 8.9337]},
            -92.6426,
            "converged",
        ),
        (table("2:10 3:30 4:10"), "negativebinomial", {"size": [np.inf]}, -77.6730, "boundary"),
        (table("0:10 1:20 2:15 3:8 4+:5"), "poisson", {"rate": [1.656496]}, -87.3987, "converged"),
        (
            table("1:60 2:25 3:10 4:5", window=(1, None)),
            "poisson",
            {"rate": [1.027170]},
            -105.2447,
            "converged",
        ),
    ],
)
def test_small_tables(data, model, expected, loglik, status):
    fit = pm.fit(data, model)
    assert (fit.loglik, fit.status) == (approx(loglik, abs=1e-4), status)
    assert {name: values(fit, name) for name in expected} == {
        k: approx(v, abs=1e-4) for k, v in expected.items()
    }


def test_a_poor_start_does_no_harm():
    fit = pm.fit(
        table("0:20 1:10 2:5 8:4 9:6 10:4"), "2*poisson", start="poisson(500) + poisson(900)"
    )
    assert fit.bic == approx(2 * 92.6426 + 3 * np.log(49), abs=1e-3)


def test_a_value_below_every_shift_is_named():
    with pytest.raises(pm.InputError, match="count 1 is impossible"):
        pm.fit(pm.counts([1, 5, 6]), "shiftedpoisson(2) + shiftedpoisson(4)")


def exact(angles, **options):
    return pm.angles(angles, unit="degrees", resolution=0, **options)


def test_a_peak_across_north():
    assert values(pm.fit(exact([359, 0, 1]), "vonmises"), "mu", "kappa") == approx(
        [0, 4924.5846], abs=1e-3
    )


def test_axial_angles():
    fit = pm.fit(exact([170, 175, 5, 10], axial=True), "vonmises")
    assert values(fit, "mu", "kappa") == approx([0, 13.510823], abs=1e-5)
    assert row(fit.estimates(), "sd", 0)["estimate"] == approx(7.947484, abs=1e-5)


def test_one_repeated_angle_is_degenerate():
    fit = pm.fit(exact([40] * 20), "vonmises")
    assert fit.status == "degenerate"
    assert "no regular maximum" in str(fit)


def test_an_even_grid_has_no_spike():
    assert (
        str(pm.compare(pm.angles(list(range(0, 360, 10)) * 2, unit="degrees")).best.model)
        == "uniform"
    )


def test_swaps():
    errors = [5, -5, 5, -5, 5, -5, 125, 115]
    fit = pm.fit(exact(errors, target=0, nontargets=[120] * 8), "swap")
    assert values(fit, "weight") == approx([0.75, 0.25, 0], abs=1e-6)
    assert fit.components[0].kappa == approx(131.647, abs=1e-3)
    blank = pm.fit(exact(errors, target=0, nontargets=[None] * 8), "swap")
    assert (blank.components[1].weight, blank.n_parameters) == (0, 2)


@pytest.mark.parametrize(("kappa", "sd"), [(1, 72.771), (2, 48.608), (10, 18.613)])
def test_circular_sd(kappa, sd):
    fit = pm.fit(exact([10, 20]), pm.VonMises(kappa=kappa))
    assert row(fit.estimates(), "sd", 0)["estimate"] == approx(sd, abs=1e-3)
