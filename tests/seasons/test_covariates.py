"""A covariate on dated data is compared within seasons."""

import numpy as np
import pytest
from pytest import approx
from scipy import special

import peakmix as pm
from benchmarks.seasons import ONE_PEAK, Design, days_of, in_one_table, simulated, terms_of

SHARE = special.expit(days_of(10)[1] - 6)
DRIFTING = Design(cases=6000, drift=4.0)


def groups(design, later):
    both = ((0.0, 1 - SHARE), (later, SHARE))
    return [simulated(design, np.random.default_rng(5), 0.1, *own)[0] for own in both]


def slope(fit):
    """The young less the old."""
    return fit.coefficients().row(-1, named=True)


@pytest.mark.parametrize(
    ("design", "later", "width"),
    [
        (DRIFTING, 0.0, 5),
        (DRIFTING, 130.0, 20),
        (Design(cases=6000, pandemic=True), -6.0, 6),
        (Design(cases=5e4, kappa=0.5, weight=1.0, sizes=0.0), 0.0, 9),
    ],
)
def test_a_growing_share_is_no_shift(design, later, width):
    row = slope(pm.fit(in_one_table(*groups(design, later)), ONE_PEAK, formula="mu ~ age"))
    assert row["lower"] < -later < row["upper"] < row["lower"] + width


def test_pooling_takes_the_growing_share_for_a_shift():
    data = in_one_table(*groups(DRIFTING, 0.0))
    assert slope(pm.fit(data, ONE_PEAK, formula="mu ~ age", seasons="pooled"))["estimate"] < -10


def test_events_give_what_their_table_gives():
    table = in_one_table(*groups(Design(cases=300, drift=4.0), 9.0))
    weeks = table.series.datetimes(table.row_times()).astype("M8[D]")
    cases = table.rows().weights.astype(int)
    events = pm.times(weeks.repeat(cases), covariates={"age": table.columns["age"].repeat(cases)})
    a, b = (slope(pm.fit(each, ONE_PEAK, formula="mu ~ age")) for each in (table, events))
    assert a["lower"] < -9 < a["upper"]
    assert b["estimate"] == approx(a["estimate"], abs=1)


def test_a_setting_has_its_own_typical_season():
    data = in_one_table(*groups(DRIFTING, 12.0))
    fit = pm.fit(data, ONE_PEAK, formula="mu + kappa + weight ~ age")
    young, old = (terms_of(fit.at(age=each))["peak"] for each in ("young", "old"))
    assert old["estimate"] - young["estimate"] == approx(12, abs=2)
    assert young["lower"] < 36.5 < young["upper"] < young["lower"] + 25
    assert (fit.test_terms()["p_value"] < 0.01).to_list() == [True, False, False]
    assert pm.load(fit.to_dict()).at(age="old").pdf(50) == approx(fit.at(age="old").pdf(50))


def test_the_year_as_a_covariate_is_the_drift():
    data = simulated(DRIFTING, np.random.default_rng(1))[0]
    row = slope(pm.fit(data, ONE_PEAK, formula="mu ~ year"))
    drift = terms_of(pm.fit(data, ONE_PEAK))["drift"]
    assert [row["lower"], row["upper"]] == approx([drift["lower"], drift["upper"]], abs=0.8)
