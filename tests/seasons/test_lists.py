"""Lists of dates in one short season a year, and tops that no shape has."""

import datetime as dt

import numpy as np
import pytest
from scipy import stats

import peakmix as pm
from benchmarks.seasons import days_of, holds, sample_of, terms_of
from peakmix.inference.records import Findings, Peak, Season
from peakmix.inference.seasons.majority import checked_by_seasons


def laying_dates(peaks, n=100, sd=5.0):
    offsets = np.rint(sd * stats.norm.ppf((np.arange(n) + 0.5) / n)).astype(int)
    years = np.datetime64("2007", "Y") + np.arange(len(peaks))
    return ((years.astype("M8[D]") + peaks)[:, None] + offsets).ravel()


def test_the_first_and_last_seasons_of_a_list_are_whole():
    fit = pm.fit(pm.times(laying_dates([322, 314, 323])))
    seasons = fit.seasons()
    assert seasons["complete"].to_list() == [True] * 3
    assert seasons["peak"].to_numpy() == pytest.approx([322.5, 314.5, 323.5], abs=1.5)
    assert terms_of(fit)["growth"]["estimate"] == pytest.approx(1, abs=0.01)


def test_a_list_that_stops_early_in_a_season_is_watched_no_further():
    dates = laying_dates([320] * 4)
    data = pm.times(dates[dates <= np.datetime64("2010-11-14")])
    assert data.window[0] < dt.date(2007, 6, 1)
    assert data.window[1] == dt.date(2010, 11, 14)
    assert "If 2010/11 went on after the last record" in pm.fit(data).headline


def test_a_list_with_a_long_season_is_watched_from_first_to_last():
    dates = laying_dates([180] * 3, sd=45)
    assert pm.times(dates).window == (dates.min().item(), dates.max().item())


def test_a_file_is_said_to_span_its_own_records(tmp_path):
    (path := tmp_path / "eggs.csv").write_text(
        "date\n" + "\n".join(map(str, laying_dates([322, 314, 323])))
    )
    assert pm.read(path).source.endswith("2007 to 2009.")


def test_a_low_season_that_stands_apart_is_a_peak():
    main, early = laying_dates([95] * 12, 200, 3.0), laying_dates([35] * 12, 14, 7.0)
    fit = pm.fit(pm.times(np.append(main, early)), "2*vonmises")
    assert [each.at for each in fit.peaks] == pytest.approx([95.5, 35.5], abs=1.5)


def test_the_interval_of_a_chosen_shape_holds_a_top_that_leans_away():
    days, years = days_of(12)
    rates = 1 + 3000 * stats.gamma.pdf(years % 1 * 365, 2.5, 230, 14)  # highest on day 251
    data = sample_of(np.random.default_rng(0), days, rates)
    peak = terms_of(pm.compare(data, ["vonmises + uniform", "vonmises"]).best)["peak"]
    assert peak["estimate"] > 261
    assert holds(peak, 256)


def test_a_few_busy_days_in_one_fortnight_are_a_peak():
    days = np.datetime64("2008-11-14") + np.array([0, 3, 4, 7, 11, 12])
    assert pm.fit(pm.times(days.repeat([2, 8, 2, 10, 2, 4]), window="cycle")).verdict == "peaked"


def test_the_years_of_other_groups_do_not_count_against_a_season(tmp_path):
    rows = [f"{day},{str(day)[:4]}" for day in laying_dates([150, 160, 155, 148], sd=30)]
    (path := tmp_path / "eggs.csv").write_text("date,study\n" + "\n".join(rows))
    groups = pm.read_groups(path, by="study", column="date", weights="none")
    assert [each.verdict for each in pm.fit_each(groups).values()] == ["peaked"] * 4
    alone = pm.read(path, column="date", weights="none", where=["study=2008"])
    assert alone.window == (dt.date(2008, 1, 1), dt.date(2008, 12, 31))


DAYS = np.arange("2014-01-01", "2015-01-01", dtype="M8[D]")


def test_one_outbreak_is_placed_by_its_cases_where_its_model_misfits():
    cases = np.interp(np.arange(365), [0, 120, 130, 215, 230, 270, 365], [0, 0, 20, 24, 40, 0, 0])
    data = pm.times(DAYS, np.rint(cases))
    (peak,) = pm.compare(data, ["vonmises", "wrappedskewnormal"]).best.peaks
    assert peak.lower < 230 < peak.upper


def test_an_outbreak_in_three_months_is_placed_no_closer_than_one():
    months = np.arange("2014-01", "2015-01", dtype="M8[M]")
    (peak,) = pm.fit(pm.times(months, [2, 2, 2, 2, 400, 1000, 850, 2, 2, 2, 2, 2])).peaks
    assert peak.upper - peak.lower >= 29


def test_one_disaster_in_many_years_is_named_and_set_apart():
    days, years = days_of(5)
    deaths = np.random.default_rng(0).poisson(115 + 8 * np.cos(2 * np.pi * (years - 0.06)))
    deaths[days == np.datetime64("2003-08-29")] = 830
    fit = pm.fit(pm.times(days, deaths))
    assert "on 29 Aug 2003 was set apart" in fit.headline
    assert fit.peaks[0].at == pytest.approx(22, abs=10)


@pytest.mark.parametrize(("knee", "is_steady"), [(0, True), (90, False)])
def test_a_drift_that_bends_is_not_given_as_steady(knee, is_steady):
    years = np.arange(130)
    shifts = -22 * (years - knee).clip(0) / (130 - knee)
    days = np.rint(104 + shifts + np.random.default_rng(0).normal(0, 6, 130)).astype(int)
    headline = pm.fit(pm.times((np.datetime64("1890") + years).astype("M8[D]") + days)).headline
    assert "days earlier each year" in headline
    assert ("not steadily" not in headline) == is_steady


def test_growth_rests_on_all_years_when_few_were_watched_whole():
    days, years = days_of(12)
    fish = np.random.default_rng(0).poisson(3000 * stats.norm.pdf(years % 1 * 365, 100, 15))
    fish = np.where(years // 1 == 1, 2 * fish, fish)
    watched = abs(years % 1 * 365 - 100) < np.where(years < 2, 80, 50)
    growth = terms_of(pm.fit(pm.times(days[watched], fish[watched], absent="unobserved")))["growth"]
    assert growth["lower"] <= 1.001
    assert growth["upper"] >= 0.999


def test_noisy_days_do_not_take_a_true_models_peak_away():
    rates = 0.2 + 600 * stats.norm.pdf(np.arange(365), 150, 12)
    widths = []
    for rng in map(np.random.default_rng, range(8)):
        (peak,) = pm.fit(pm.times(DAYS, rng.poisson(rates * rng.gamma(3, 1 / 3, 365)))).peaks
        assert peak.at == pytest.approx(150.5, abs=4)
        widths.append(peak.upper - peak.lower)
    assert np.median(widths) < 8


def test_jagged_weeks_with_no_year_are_one_wave(tmp_path):
    weeks = np.arange(5, 41)
    for rng in map(np.random.default_rng, [0, 2, 9]):  # the last two get a spike within a week
        cases = rng.poisson(9000 * stats.norm.pdf(weeks, 22, 8) * rng.lognormal(0, 0.25, 36))
        rows = "".join(f"{week},{each}\n" for week, each in zip(weeks, cases, strict=True))
        (path := tmp_path / "measles.csv").write_text(f"week,cases\n{rows}")
        fit = pm.fit(pm.read(path, absent="unobserved"))
        assert len(fit.peaks) == 1
        assert "jagged" in fit.headline


def test_the_shares_of_two_waves_are_of_the_months_that_were_watched():
    days = np.arange(243, 365)
    rates = 2000 * stats.norm.pdf(days, 293, 9) + 3000 * stats.norm.pdf(days, 355, 18) + 1
    cases = np.random.default_rng(0).poisson(rates)
    fit = pm.fit(pm.times(DAYS[days], cases))
    assert fit.peaks[0].share == pytest.approx(cases[days < 318].sum() / cases.sum(), abs=0.02)
    assert "of the cases seen. 75%" in fit.headline


def surveys(rng, visits):
    years = np.arange("1990", "2020", dtype="M8[Y]").astype("M8[D]")
    days = np.array([np.sort(rng.choice(np.arange(190, 255), visits, False)) for _ in years])
    sizes = rng.lognormal(7, 1.5, (len(years), 1)) * rng.gamma(1, 1, days.shape)
    fish = rng.poisson(sizes * np.exp(-(((days - 222) / 18) ** 2) / 2))
    return pm.times((years[:, None] + days).ravel(), fish.ravel(), absent="unobserved")


@pytest.mark.parametrize("seed", range(3))
def test_a_few_surveys_a_year_get_one_smooth_peak_at_most(seed):
    fit = pm.fit(surveys(np.random.default_rng(seed), 4))
    assert str(fit.model) in ("uniform", "vonmises")
    assert all(each.upper - each.lower > 5 for each in fit.peaks)
    assert "both sides" not in fit.headline


def test_three_surveys_are_no_season():
    with pytest.raises(pm.InputError, match="Counts on 3 days"):
        pm.fit(pm.times(DAYS[[200, 203, 219]], [40, 900, 30], absent="unobserved"))


def test_one_great_spring_does_not_take_the_peak_from_the_winters():
    seasons = tuple(
        Season("", 1, at, 0, 0, 0, 0, 0, True, False, False, False, True, (dt.date.min,), ())
        for at in (8, 24, 11, 108, 349)
    )
    found = Findings("peaked", (Peak(101, 61, 138, 1.0),), seasons)
    assert checked_by_seasons(found, 0.95, 365).peaks == (Peak(11, 349, 138, 1.0),)
    usual = Findings("peaked", (Peak(15, 355, 40, 1.0),), seasons)
    assert checked_by_seasons(usual, 0.95, 365) is usual


def test_a_long_list_with_no_drift_says_how_much_it_rules_out():
    peaks = np.tile([178, 182, 182, 178], 4)
    line = stats.linregress(np.arange(16), peaks)
    words = (
        pm.fit(pm.times(laying_dates(peaks))).headline.split("shows no clear drift (")[1].split()
    )
    half = stats.t.ppf(0.975, 14) * line.stderr
    assert [float(words[0]), float(words[4])] == pytest.approx([half, half], rel=0.35)


def test_a_register_that_was_sampled_every_fifth_year_is_not_empty_between():
    rng, years = np.random.default_rng(0), np.arange(1880, 1906, 5).astype(str).astype("M8[D]")
    headline = pm.fit(pm.times((years[:, None] + rng.integers(0, 365, (6, 200))).ravel())).headline
    assert "taken as not watched" in headline
    assert "have no" not in headline


def test_a_record_may_end_a_second_into_an_hour():
    rng = np.random.default_rng(0)
    seconds = 86_400 * np.arange(60) + rng.normal(40_000, 5000, 60).astype(int)
    times = np.datetime64("2020-03-01T00:00:00") + np.append(seconds, 61 * 86_400 + 39_600)
    sample = pm.times(times, covariates={"x": rng.normal(size=61)})
    assert "the peak is 11:" in pm.fit(sample, "vonmises", formula="mu ~ x").headline
