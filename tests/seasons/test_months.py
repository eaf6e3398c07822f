"""Monthly counts are too coarse for a curve to be taken at its word."""

import re

import numpy as np
import pytest

import peakmix as pm

MONTHS = np.arange("1990-01", "2014-01", dtype="M8[M]")
DAYS = np.arange("1990-01-01", "2014-01-01", dtype="M8[D]")
MONTH_OF_DAY = (DAYS.astype("M8[M]") - MONTHS[0]).astype(int)
DAY = (DAYS - DAYS.astype("M8[Y]")).astype(int) + 0.5


def monthly(daily):
    cases = np.random.default_rng(0).poisson(np.bincount(MONTH_OF_DAY, daily))
    return pm.times(MONTHS.astype(str), cases)


def peak_of(fit):
    return fit.estimates().filter(term="peak").row(-1, named=True)


def test_a_peak_is_not_dated_in_the_dip_between_two_busy_months():
    shape = np.array([95, 96, 96, 97, 99, 103, 107, 105.5, 107.3, 101, 96, 95])
    fit = pm.fit(monthly(20 * shape[MONTH_OF_DAY % 12]))
    assert re.search("The busiest month was (September|July) in", fit.headline)
    assert "Expect the next" not in fit.headline
    assert peak_of(fit)["lower"] < 200 < 255 < peak_of(fit)["upper"]


def test_a_smooth_season_keeps_its_date_and_its_forecast():
    headline = pm.fit(monthly(100 * np.exp(0.5 * np.cos((DAY - 181) / 58.1)))).headline
    assert "busiest" not in headline
    assert "Expect the next peak" in headline


@pytest.mark.parametrize("top", [160, 186, 206])
def test_leap_years_do_not_pin_a_pooled_peak_to_the_middle_of_a_month(top):
    fit = pm.fit(monthly(1 + 10 * np.exp(-0.5 * ((DAY - top) / 13) ** 2)), seasons="pooled")
    assert peak_of(fit)["lower"] < top < peak_of(fit)["upper"]


def test_a_lead_that_has_gone_is_not_hidden_by_a_lesser_peak():
    def hump(top):
        return np.exp(-0.5 * ((DAY - top) / 35) ** 2)

    early, late = 1 + 0.3 * hump(75) + 0.18 * hump(255), 1 + 0.3 * hump(215)
    moves = pm.contrast({"early": monthly(200 * early), "late": monthly(200 * late)}).table()
    assert moves.filter(term="peak")["estimate"][0] == pytest.approx(140, abs=8)
