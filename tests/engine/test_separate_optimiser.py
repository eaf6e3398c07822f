"""The optimiser that the search is measured against must itself be right."""

import numpy as np
import pytest
from pytest import approx
from scipy import optimize, special, stats

from benchmarks.optimiser import Mixture, maxima

RNG = np.random.default_rng(1)
X, Z = RNG.normal(size=(2, 60))
COUNTS, EXPOSURE, ANGLES = RNG.poisson(2, 60), RNG.uniform(1, 2, 60), RNG.vonmises(1, 1, 60)


def counts_by_scipy(t):
    weights = special.softmax([t[0] + t[1] * Z, t[4] + t[5] * Z, 0 * Z], axis=0)
    rate, mean, size = EXPOSURE * np.exp(t[2] + t[3] * X), EXPOSURE * np.exp(t[6]), np.exp(t[7])
    masses = [
        COUNTS == 0,
        stats.poisson.pmf(COUNTS, rate),
        stats.nbinom.pmf(COUNTS, size, size / (size + mean)),
    ]
    return np.log((weights * masses).sum(axis=0)).sum()


def angles_by_scipy(t):
    peak = stats.vonmises.pdf(ANGLES, np.exp(t[2] + t[3] * Z), t[1] + t[0] * X)
    return np.log(special.expit(t[4]) * peak + special.expit(-t[4]) / (2 * np.pi)).sum()


@pytest.mark.parametrize(
    ("mixture", "by_scipy"),
    [
        (
            Mixture(
                ["zero", "poisson", "negativebinomial"],
                COUNTS,
                own={"rate": X[:, None], "weight": Z[:, None]},
                exposure=EXPOSURE,
            ),
            counts_by_scipy,
        ),
        (
            Mixture(
                ["vonmises", "uniform"],
                ANGLES,
                own={"kappa": Z[:, None]},
                shared={"mu": X[:, None]},
            ),
            angles_by_scipy,
        ),
    ],
)
def test_its_likelihood_and_gradient_match_scipy(mixture, by_scipy):
    theta = np.random.default_rng(2).normal(0, 0.5, mixture.size)
    loglik, gradient, *_ = mixture.evaluate(theta[None])
    assert loglik[0] == approx(by_scipy(theta))
    assert gradient[0] == approx(optimize.approx_fprime(theta, by_scipy), abs=1e-4)


def test_it_finds_the_maximum_of_the_death_notices():
    days = np.array([162, 267, 271, 185, 111, 61, 27, 8, 3, 1])
    _, loglik, _ = maxima(Mixture(["poisson"] * 2, range(10), days), np.random.default_rng(3), 20)
    assert loglik[0] == approx(-1989.94586, abs=1e-5)
