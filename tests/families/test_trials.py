"""Binomial counts whose trials are in a column."""

import json

import numpy as np
import polars as pl
import pytest
from pytest import approx
from scipy import optimize, special, stats
from typer.testing import CliRunner

import peakmix as pm
from peakmix.cli.commands import app

RNG = np.random.default_rng(2)
TRIALS, DOSE = RNG.integers(1, 60, 600), RNG.normal(size=600)
HITS = RNG.binomial(TRIALS, RNG.beta(3, 7, 600))
DATA = pm.counts(HITS, covariates={"n": TRIALS, "dose": DOSE})
MODEL = "betabinomial(trials=n)"


def masses(p, rho):
    return stats.betabinom(TRIALS, p * (1 / rho - 1), (1 - p) * (1 / rho - 1))


def test_a_formula_matches_a_separate_optimiser():
    def loss(t):
        return -masses(special.expit(t[0] + t[1] * DOSE), special.expit(t[2])).logpmf(HITS).sum()

    other, fit = optimize.minimize(loss, [0, 0, -1]), pm.fit(DATA, MODEL, formula="p ~ dose")
    assert fit.loglik == approx(-other.fun, abs=1e-6)
    assert fit.coefficients()["estimate"].to_list() == approx(other.x[:2], abs=1e-4)
    assert fit.n_parameters == 3
    saved = pm.load(fit.to_dict()).at(dose=1)
    assert saved.pdf(3, exposure=9) == approx(fit.at(dose=1).pdf(3, exposure=9))


def test_predictions_need_the_trials_and_survive_saving():
    fit = pm.fit(DATA, MODEL)
    own = masses(fit.components[0].p, fit.components[0].rho)
    assert fit.goodness_of_fit().p_value > 0.01
    assert pm.fit(DATA, "binomial(trials=n)").goodness_of_fit().p_value < 1e-4
    assert fit.test_against("binomial(trials=n)", replicates=19).p_value == 0.05
    for each in (fit, pm.load(json.loads(json.dumps(fit.to_dict())))):
        assert each.pdf(HITS, exposure=TRIALS) == approx(own.pmf(HITS))
        assert each.cdf(HITS, exposure=TRIALS) == approx(own.cdf(HITS))
        assert (each.simulate(600, exposure=TRIALS) <= TRIALS).all()
        assert pm.fit(fit.data, each).loglik == approx(fit.loglik)
        with pytest.raises(pm.InputError, match="number of trials"):
            each.pdf(3)


def test_the_command_finds_two_chances():
    trials = RNG.integers(5, 400, 3000)
    hits = RNG.binomial(trials, RNG.choice([0.2, 0.3], 3000))
    pl.DataFrame({"tested": trials, "positive": hits}).write_csv("a.csv")
    words = ["fit", "a.csv", "--model=2*binomial(trials=tested)", "--memberships=m.csv"]
    saved = json.loads(CliRunner().invoke(app, [*words, "--json"]).stdout)
    parts = [e["weight"] * stats.binom.pmf(hits, trials, e["p"]) for e in saved["components"]]
    assert [each["p"] for each in saved["components"]] == approx([0.2, 0.3], abs=0.005)
    assert saved["loglik"] == approx(np.log(sum(parts)).sum())
    assert pl.read_csv("m.csv")[:, 1].to_numpy() == approx(parts[0] / sum(parts), abs=1e-6)
    again = pm.load(saved).memberships(pm.counts(hits, covariates={"tested": trials}))
    assert again[:, 0].to_numpy() == approx(parts[0] / sum(parts), abs=1e-6)
    assert CliRunner().invoke(app, [*words[:3], "--report=r.html"]).exit_code == 0


def test_rows_with_no_trials_are_counted():
    data = pm.counts([1, 0, 2, 3], covariates={"n": [4, 0, None, 6]})
    fit = pm.fit_each({"a": data}, "binomial(trials=n)")["a"]
    assert fit.components[0].p == approx(0.4)
    assert fit.data.notes[-1].endswith("left out: 2.")


@pytest.mark.parametrize(
    ("data", "models", "message"),
    [
        (pm.counts([1, 5], covariates={"n": [4, 4]}), MODEL, "more than the trials"),
        (pm.counts([1, 2], covariates={"n": [4, 4.5]}), MODEL, "not 4.5"),
        (pm.counts([1, 2], covariates={"n": ["a", "b"]}), MODEL, "must be numbers"),
        (pm.counts([1, 2], covariates={"n": [4, 4]}, exposure=2), MODEL, "not both"),
        (pm.counts([1, 2]), MODEL, "which these counts lack"),
        (DATA, MODEL + " + poisson", "each component"),
        (DATA, [MODEL, "poisson"], "only if all"),
    ],
)
def test_refusals(data, models, message):
    with pytest.raises(pm.InputError, match=message):
        pm.compare(data, models)
