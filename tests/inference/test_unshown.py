"""No dip is read from a gap, and no target rate from chance responses."""

import io

import numpy as np
import pytest
from pytest import approx
from scipy import stats

import peakmix as pm


def by_week(rate):
    rng, rows = np.random.default_rng(0), ["date,count"]
    for year in range(17):
        shift, first = rng.normal(0, 0.5), np.datetime64("2001-01-01") + 7 * round(year * 52.18)
        for week in [*range(14, 25), *range(36, 47)]:
            rows.append(f"{first + 7 * week},{round(rate(week + shift))}")
    text = io.StringIO("\n".join(rows))
    data = pm.read(text, column="date", weights="count", absent="unobserved")
    return pm.fit(data, "2*vonmises")


def test_a_gap_in_a_plateau_is_no_dip():
    fit = by_week(lambda week: 40 / (1 + np.exp(abs(week - 30) - 12)))
    assert len(fit.peaks) == 1
    assert "were highest about" not in fit.headline


def test_cases_that_fall_towards_a_gap_show_its_dip():
    fit = by_week(lambda week: 200 * np.exp(-((abs(week - 30) - 10) ** 2) / 18))
    assert len(fit.peaks) == 2


@pytest.mark.parametrize("inset", [0.75, 2])
def test_a_watch_by_night_keeps_dusk_and_dawn(inset):
    hours = (np.arange(48) + 0.5) / 4
    cases = np.rint(3 + 60 * np.exp(-((abs(hours - 6) - 6 + inset) ** 2) / 2))
    times = np.datetime64("2023-05-03T18:00") + 15 * np.arange(48)
    times = (times + 1440 * np.arange(10)[:, None]).ravel()
    cases = np.random.default_rng(0).poisson(np.tile(cases, 10))
    fit = pm.fit(pm.times(times, cases, cycle="day", absent="unobserved"))
    assert sorted(each.at for each in fit.peaks) == approx([6 - inset, 18 + inset], abs=0.5)


def headline_of(**groups):
    rows = [f"{name},{error % 360:.2f},0" for name, each in groups.items() for error in each]
    text = io.StringIO("\n".join(["cue,response,target", *rows]))
    data = pm.read_groups(text, column="response", target="target", unit="degrees", by="cue")
    return " ".join(str(pm.fit_each(data)).split("\n\n")[1].split())


def test_responses_at_chance_give_no_target_rate():
    levels = (np.arange(40) + 0.5) / 40
    chance, sharp = (np.degrees(stats.vonmises.ppf(levels, kappa)) for kappa in (0.2, 10))
    text = headline_of(left=chance, right=chance[::-1])
    assert "at chance in every group" in text
    assert "%" not in text
    text = headline_of(left=chance, right=sharp)
    assert "at chance in left" in text
    assert "over 1 group" in text


@pytest.mark.parametrize("model", [None, "2*vonmises + uniform"])
def test_a_rise_at_the_end_does_not_unsettle_a_wave_that_has_passed(model):
    day = np.arange(140)
    rate = 2 + 600 * stats.norm.pdf(day, 40, 5) * 12.5 + 45 * np.exp((day - 140) / 14)
    cases = np.random.default_rng(1).negative_binomial(8, 8 / (8 + rate))
    fit = pm.fit(pm.times(np.datetime64("2020-01-21") + day, cases), model)
    peak = fit.estimates().filter(term="peak").row(-1, named=True)
    assert "still to come" not in fit.headline
    assert [peak["lower"], peak["upper"]] == approx([60.5, 60.5], abs=6)  # 1 March


def test_a_rise_above_the_earlier_wave_is_still_an_extrapolation():
    day = np.arange(140)
    rate = 2 + 60 * np.exp(-0.5 * ((day - 40) / 5) ** 2) + 400 * np.exp((day - 140) / 14)
    data = pm.times(np.datetime64("2020-01-21") + day, np.random.default_rng(1).poisson(rate))
    assert "extrapolation" in pm.fit(data, "2*vonmises").headline


@pytest.mark.parametrize(
    "cases", [[20, 200] * 10, np.random.default_rng(7).poisson([20, 200] * 10)]
)
def test_two_surveys_a_year_give_no_forecast_and_no_drift(cases):
    months = np.datetime64("2010-01") + 6 * np.arange(20)
    headline = pm.fit(pm.times(months, cases, absent="unobserved")).headline
    assert "extrapolation" in headline
    assert not [
        each for each in ("in progress", "unusual", "each year", "next") if each in headline
    ]
