"""The first paragraph on dated data rests on no one season, and says what the data show."""

import re

import numpy as np
import pytest
from matplotlib.text import Text
from pytest import approx
from scipy import optimize, stats

import peakmix as pm
from benchmarks.seasons import (
    ONE_PEAK,
    Design,
    days_of,
    holds,
    sample_of,
    simulated,
    terms_of,
)
from peakmix.core import plan_of
from peakmix.fitting import Problem
from peakmix.fitting.seasons import by_seasons, covariates, fit_typical, rough_start, usual_rows
from peakmix.inference.seasons.surge import surge_of
from peakmix.model.strings import as_model

DAYS, YEARS = days_of(5)


def bump(years, day, kappa):
    return stats.vonmises.pdf(2 * np.pi * (years - day / 365), kappa) * 2 * np.pi


def summers(peaks, sizes=1.0, first="2001-01-01"):
    """Weekly counts with a peak on these days, one for each year."""
    days, t = days_of(len(peaks))
    year, keep = t.astype(int), days >= np.datetime64(first)
    sizes = np.broadcast_to(sizes, len(peaks))[year]
    rates = 100 * sizes * (bump(t, np.array(peaks)[year], 8) + 0.1)
    return sample_of(np.random.default_rng(0), days[keep], rates[keep])


def test_an_outbreak_near_the_end_is_named_and_makes_no_drift():
    fit = pm.fit(
        summers([186, 180, 189, 188, 180, 185, 178, 186, 177, 184, 182, 181, 162, 177]), ONE_PEAK
    )
    assert "2013 was unusual" in fit.headline
    assert "each year" not in fit.headline


def test_a_trend_that_needs_one_season_is_not_claimed():
    steps = np.array([0, 3, -2, 4, 1, 6, 3, 12])
    assert stats.linregress(range(8), steps).pvalue < 0.05
    assert stats.linregress(range(7), steps[:7]).pvalue > 0.05
    fit = pm.fit(summers(180 + 2 * steps, 1.03**steps), ONE_PEAK)
    assert terms_of(fit)["drift"]["lower"] > 0
    assert terms_of(fit)["growth"]["lower"] > 1
    assert "each year" not in fit.headline
    assert "rises" not in fit.headline
    steady = steps + 3 * np.arange(8)
    headline = pm.fit(summers(170 + steady, 1.03**steady), ONE_PEAK).headline
    assert "later each year" in headline
    assert "The number of cases rises" in headline


@pytest.mark.parametrize("model", [None, ONE_PEAK])
def test_a_late_wave_in_a_season_s_tail_does_not_move_the_typical_peak(model):
    peaks, sizes = [270, 160, 185, 205, 180], [0.2, 1, 1, 2, 1]
    part, whole = (pm.fit(summers(peaks, sizes, e), model) for e in ("2001-08-06", "2002-01-07"))
    for term in ("peak", "peak_spread"):
        a, b = terms_of(part)[term], terms_of(whole)[term]
        assert [a["estimate"], a["upper"]] == approx([b["estimate"], b["upper"]], abs=2)
    assert part.seasons()["peak"][0] == approx(270, abs=5)


def test_the_interval_of_a_flat_top_spans_it():
    days, t = days_of(12)
    rates = 4 * (1 + np.minimum(np.cos(2 * np.pi * (t - 0.5)), 0.3) / 3)  # level for 147 days
    fits = [pm.fit(sample_of(np.random.default_rng(seed), days, rates)) for seed in range(5)]
    rows = [terms_of(each)["peak"] for each in fits]
    assert np.median([row["upper"] - row["lower"] for row in rows]) > 60
    assert any("the data do not fix the date" in each.headline for each in fits)


@pytest.mark.parametrize("seed", [0, 3])
def test_waves_that_wander_through_the_winter_give_no_date_for_the_peak(seed):
    (days, t), rng = days_of(20), np.random.default_rng(seed)
    own = np.floor(t + 0.5).astype(int)
    waves = [bump(t, rng.normal(day, 45, 25)[own], 1.2) for day in (-60, 60)]
    fit = pm.fit(sample_of(rng, days, 2 * sum(waves)))
    assert len(fit.peaks) == 1
    assert holds(terms_of(fit)["peak"], 0)  # where the average winter is highest


@np.errstate(all="ignore")
def test_peaks_that_merge_in_the_fit_move_as_one():
    calendar = by_seasons(summers([170, 190, 180, 175, 188]).series)
    plan = plan_of(as_model("2*vonmises + uniform"))
    two = sample_of(np.random.default_rng(0), DAYS, 9 * (bump(YEARS, 140, 8) + bump(YEARS, 220, 8)))
    start = rough_start(Problem(plan, [usual_rows(by_seasons(two.series))]))
    assert fit_typical(by_seasons(two.series), plan, start).timings.sum() == 2
    assert fit_typical(calendar, plan, start).timings.sum() == 1


def test_a_faint_season_is_told_by_its_height():
    days, t = days_of(6)
    rates = 200 * np.exp(0.1 * np.cos(2 * np.pi * (t - 0.1)))
    fit = pm.fit(sample_of(np.random.default_rng(0), days, rates), "vonmises")
    assert f"The peak is {np.exp(0.2):.2f} times as high as the trough" in fit.headline
    assert "lasts" not in fit.headline
    assert "lasts" in pm.fit(summers([180] * 4), ONE_PEAK).headline


def test_growth_names_what_was_counted():
    rng = np.random.default_rng(0)
    years = np.arange(10).repeat(np.arange(200, 100, -10))
    starts = (np.datetime64("2001") + years).astype("M8[D]")
    events = pm.times(starts + rng.normal(100, 9, len(years)).astype(int))
    assert "The number of records falls" in pm.fit(events, "vonmises").headline
    months = np.datetime64("2001-01") + np.arange(72)
    cases = rng.poisson(np.tile([90, 140, 70, 30, 20, 20] + [15] * 6, 6))
    rates = pm.times(months, cases, exposure=1.02 ** np.arange(72))
    assert "The rate falls" in pm.fit(rates, ONE_PEAK).headline


def test_the_headline_owns_to_whatever_the_check_of_fit_says():
    seen = set()
    for seed in range(12):
        sample = simulated(Design(4, cases=2e4, skew=3.0), np.random.default_rng(seed))[0]
        fit = pm.fit(sample, ONE_PEAK)
        test = fit.goodness_of_fit()
        if test.p_value <= 0.05:
            assert "depart from the fitted model" in fit.headline
            seen.add("clear" if test.p_value < 0.01 else "slight")
        elif stats.chi2.sf(test.statistic, test.df) < 0.05:
            assert "cannot tell whether the model fits" in fit.headline
            seen.add("untold")
    assert {"slight", "untold"} <= seen


def test_a_continuous_covariate_needs_no_window_for_each_event(monkeypatch):
    rng = np.random.default_rng(0)
    years = np.arange(6).repeat((60 * 1.4 ** np.arange(6)).astype(int))
    latitude = rng.uniform(-5, 5, len(years))
    days = np.rint(180 + 4 * latitude + rng.normal(0, 25, len(years))).astype(int)
    dates = (np.datetime64("2001") + years).astype("M8[D]") + days
    data = pm.times(dates, covariates={"lat": latitude}, window=("2001-01-01", "2006-12-31"))
    windows, problem = [], covariates.Problem

    def counting(plan, samples):
        windows.extend(len(each.distinct) for each in samples if each.watched is not None)
        return problem(plan, samples)

    def slope():
        row = pm.fit(data, "vonmises", formula="mu ~ lat").coefficients().row(-1, named=True)
        return [row["estimate"], row["lower"], row["upper"]]

    monkeypatch.setattr(covariates, "Problem", counting)
    weighted = slope()
    assert sum(windows) == 0
    assert weighted[0] == approx(stats.linregress(latitude, days).slope, abs=0.2)
    monkeypatch.setattr("peakmix.policy.MOST_WINDOWS", len(years), raising=False)
    assert weighted == approx(slope(), abs=0.1)


@pytest.mark.parametrize("day", [95, 364])
def test_one_record_a_year_gives_the_date_its_spread_and_the_drift(day):
    years = np.arange(60)
    late = np.rint(np.random.default_rng(0).normal(day - 0.3 * (years - 30), 7)).astype(int)
    dates = (np.datetime64("1950") + years).astype("M8[D]") + late
    fit, line = pm.fit(pm.times(dates)), stats.linregress(years, late)
    terms = terms_of(fit)
    assert terms["season_length"]["estimate"] == approx(2.3 * late.std(), rel=0.1)
    drift, reach = terms["drift"], stats.t.ppf(0.975, 58) * line.stderr
    assert [drift["estimate"], drift["upper"]] == approx(
        [line.slope, line.slope + reach], abs=0.005
    )
    assert "the typical date is" in fit.headline
    assert "earlier each year" in fit.headline
    moved = pm.fit(pm.times(dates, covariates={"year": years}), "vonmises", formula="mu ~ year")
    assert moved.coefficients()["estimate"][1] == approx(line.slope, abs=0.04)


@pytest.mark.parametrize("seasons", ["auto", "pooled"])
def test_cases_that_fail_the_test_of_evenness_are_not_called_even(seasons):
    days, t = days_of(10)
    rates = 300 * (1.2**t if seasons == "pooled" else 1 + 0.05 * np.cos(2 * np.pi * 6 * t))
    fit = pm.fit(sample_of(np.random.default_rng(0), days, rates), "uniform", seasons=seasons)
    assert fit.verdict == "even"
    assert "The data depart" in fit.headline
    assert "evenly" not in fit.headline
    assert ("trend tilts the years" in fit.headline) == (seasons == "pooled")


@pytest.mark.parametrize(
    ("logs", "words"),
    [
        ([0, 0.6, -1.5], "rises and then falls, so no one"),
        ([0, 0, 2], "rises at a changing pace, so no one"),
        ([0, 0, 0.7], "on average, but not steadily."),
        ([0, 0.6, 1], "%)."),
    ],
)
def test_a_level_that_bends_is_given_no_steady_rate(logs, words):
    days, t = days_of(30)
    rates = 30 * np.exp(np.interp(t, [0, 18, 30], logs))
    headline = pm.fit(sample_of(np.random.default_rng(0), days, rates), "uniform").headline
    assert words in headline


def test_the_peak_s_interval_holds_two_humps_of_one_height():
    days, t = days_of(12)
    rates = 30 * (1 + bump(t, 140, 5) + bump(t, 205, 5))
    fit = pm.fit(sample_of(np.random.default_rng(0), days, rates), "2*vonmises + uniform")
    top = np.arange(100, 172)
    first = top[(bump(top / 365, 140, 5) + bump(top / 365, 205, 5)).argmax()]
    row = terms_of(fit)["peak"]
    assert 110 < row["lower"] < first < 345 - first < row["upper"] < 235


def test_a_few_records_a_year_do_not_shrink_the_season():
    years, rng = np.arange(40).repeat(3), np.random.default_rng(0)
    late = np.rint(rng.normal(95, 7, len(years))).astype(int)
    fit = pm.fit(pm.times((np.datetime64("1950") + years).astype("M8[D]") + late), "vonmises")
    assert terms_of(fit)["season_length"]["estimate"] == approx(2.3 * late.std(), rel=0.1)


@pytest.mark.parametrize(
    ("model", "usual", "seed"), [(None, 0.2, 1), ("2*vonmises + uniform", 0.12, 0)]
)
def test_one_outbreak_makes_no_second_peak(model, usual, seed):
    days, t = days_of(12)
    rates = 0.6 + usual * bump(t, 243, 3) + 2 * bump(t, 155, 60) * (t.astype(int) == 10)
    fit = pm.fit(sample_of(np.random.default_rng(seed), days, rates), model)
    assert [each.at for each in fit.peaks] == approx([243], abs=15)
    assert model or "2*vonmises + uniform needs one season" in " ".join(str(fit.summary()).split())


def test_two_peaks_that_take_turns_to_be_highest_are_both_given():
    days, t = days_of(4)
    summer = np.array([0.6, 1.4, 0.7, 1.3])[t.astype(int)]
    rates = 10 * (1 + summer * bump(t, 270, 6) + (2 - summer) * bump(t, 90, 6))
    fit = pm.fit(sample_of(np.random.default_rng(0), days, rates))
    assert fit.verdict == "uneven"
    assert sorted(each.at for each in fit.peaks) == approx([90, 270], abs=5)
    assert "The typical season has 2 peaks" in fit.headline


def test_dates_are_not_said_to_hold_the_share_of_seasons_that_move():
    peaks = 180 + np.array([-45, 30, 0, 50, -25, 10, -55, 40, -10, 15])
    fit = pm.fit(summers(peaks), ONE_PEAK)
    start, end = (terms_of(fit)[each]["estimate"] for each in ("season_start", "season_end"))
    days = np.arange(start, end)
    held = np.mean([(bump(days / 365, each, 8) + 0.1).sum() / 365 / 1.1 for each in peaks])
    assert "75% of cases lie" not in fit.headline
    assert "about its own peak" in fit.headline
    assert float(fit.headline.split("hold only ")[1][:2]) == approx(100 * held, abs=2)
    assert "75% of cases lie" in pm.fit(summers(180 + peaks % 7), ONE_PEAK).headline


def test_a_season_in_progress_is_no_part_of_the_levels():
    days, t = days_of(15)
    rates = 300 * np.exp(np.cos(2 * np.pi * (t - 0.5))) * np.where(t < 5, 1, np.where(t < 10, 4, 5))
    cases = np.random.default_rng(0).poisson(rates * np.where(t < 14, 1, 0.5))
    ended, going = (pm.fit(pm.times(days[t < e], cases[t < e]), "vonmises") for e in (14, 14.6))
    levels = [re.findall(r"its mean was .*?\. ", e.headline + " ") for e in (ended, going)]
    assert levels[0] == levels[1] != []


def test_a_collapse_counts_though_its_years_lack_rows():
    days, t = days_of(24)
    rates = 200 * np.where(t < 20, 0.97**t, 0.01)
    cases = np.random.default_rng(0).poisson(rates)
    kept = (t < 20) | (np.arange(len(t)) % 4 > 0)
    fit = pm.fit(pm.times(days[kept], cases[kept], absent="unobserved"), "uniform")
    assert "falls at a changing pace" in fit.headline
    assert re.search(r"9[89]\.\d% lower in 2021", fit.headline)


def test_a_bump_below_the_mean_of_a_faint_season_is_given_no_share():
    days, t = days_of(8)
    rates = 5000 * (1 + 0.2 * bump(t, 250, 3) + 0.03 * bump(t, 50, 6))
    fit = pm.fit(sample_of(np.random.default_rng(0), days, rates), "2*vonmises + uniform")
    assert "has 1 peak" in fit.headline
    assert "a lesser bump" in fit.headline
    assert "dip to dip" not in fit.headline


def test_a_season_holds_no_cases_from_months_that_nobody_watched():
    days = np.concatenate([np.datetime64(f"{y}-07-20") + np.arange(95) for y in range(2010, 2018)])
    rate = np.tile(3 + 200 * stats.norm.pdf(np.arange(95), 68, 7) * 17, 8)
    cases = np.random.default_rng(0).poisson(rate)
    fit = pm.fit(pm.times(days, cases, absent="unobserved"))
    totals = cases.reshape(8, 95).sum(axis=0)
    holds = [np.convolve(totals, np.ones(n)).max() / totals.sum() for n in range(1, 96)]
    shortest = 1 + np.searchsorted(holds, 0.75)
    length = re.search(r"75% of the cases seen lie from .*? \((\d+) days\)", fit.headline)
    assert int(length[1]) == approx(shortest, abs=1)


def sparse_records(rng, yearly):
    years = np.repeat(1950 + np.arange(len(yearly)), yearly).astype(str).astype("M8[D]")
    return pm.times(years + rng.normal(150, 20, len(years)).astype(int))


def test_the_growth_of_a_few_records_a_year_is_that_of_a_poisson_regression():
    rng, years = np.random.default_rng(3), np.arange(60)
    yearly = rng.poisson(0.3 * 1.05**years) + (years == 0)
    growth = pm.fit(sparse_records(rng, yearly), "vonmises").estimates().filter(term="growth")
    slope = optimize.brentq(
        lambda b: np.average(years, weights=np.exp(b * years)) - np.average(years, 0, yearly), 0, 1
    )
    assert np.log(growth["estimate"][0]) == approx(slope, rel=0.1)


def test_runs_of_years_are_compared_by_their_own_counts():
    yearly = np.concatenate([np.resize([1, 0, 0, 0], 40), np.full(20, 10), np.full(20, 5)])
    headline = pm.fit(sparse_records(np.random.default_rng(0), yearly), "vonmises").headline
    ratios = [float(each) for each in re.findall(r"([\d.]+) times as high", headline)]
    assert ratios == approx([40, 20], rel=0.1)


def test_a_lone_survey_day_is_no_surge():
    rng = np.random.default_rng(0)
    days = [np.datetime64(f"{y}-08-20") + rng.integers(0, 9, 3) for y in range(2000, 2012)]
    days[5] = np.full(3, np.datetime64("2005-10-15"))
    assert surge_of(pm.times(np.repeat(days, 20)).series) is None


def test_each_of_two_equal_peaks_has_its_own_interval():
    days = np.datetime64("2021-01-01") + np.arange(365)
    rate = sum(60 * stats.norm.pdf(np.arange(365), at, 20) for at in (150, 260))
    fit = pm.fit(pm.times(days, np.random.default_rng(1).poisson(rate)), "2*vonmises")
    for months in re.findall(r"\((?:95% interval )?\d+ (\w+) to \d+ (\w+)\)", fit.headline)[:2]:
        assert set(months) <= {"May", "Jun"} or set(months) <= {"Sep", "Oct"}
    assert fit.headline.startswith("2 peaks")


def test_an_outbreak_that_was_watched_for_a_fortnight_has_a_peak():
    """Boys in bed at a boarding school (British Medical Journal 1978, 1, 587)."""
    in_bed = [1, 6, 26, 73, 222, 293, 258, 236, 191, 124, 69, 26, 11, 4]
    days = np.datetime64("1978-01-22") + np.arange(14)
    assert re.match(r"Peak 2[78] Jan \(95% interval", pm.fit(pm.times(days, in_bed)).headline)
    level = np.random.default_rng(0).poisson(100, 14)
    assert pm.fit(pm.times(days, level)).verdict == "unclear"


def test_no_forecast_stands_against_the_latest_seasons():
    months = np.arange("1950-01", "2010-01", dtype="M8[M]")
    years = (np.arange(720) + 0.5) / 12
    spring = np.interp(years, [40, 48], [1, 0.3])
    rate = 1 + 0.1 * spring * bump(years, 100, 3) + 0.1 * (1.2 - spring) * bump(years, 220, 3)
    days = ((months + 1).astype("M8[D]") - months.astype("M8[D]")).astype(int)
    fit = pm.fit(pm.times(months.astype(str), np.random.default_rng(0).poisson(100 * days * rate)))
    coming = fit.estimates().filter(term="next_peak")["estimate"][0]
    assert coming == approx(220, abs=15)
    assert "Expect the next" not in fit.headline


def test_the_share_on_the_typical_dates_is_that_of_the_cases():
    rng = np.random.default_rng(0)
    day = np.rint(rng.uniform(130, 170, (30, 400)) + rng.normal(0, 2, (30, 1))).astype(int)
    years = (1980 + np.arange(30)).astype(str).astype("M8[D]")[:, None]
    fit = pm.fit(pm.times((years + day).ravel()), "vonmises")
    start, end = (terms_of(fit)[f"season_{each}"]["estimate"] for each in ("start", "end"))
    held = int(re.search(r"hold only (\d+)%", fit.headline)[1]) / 100
    assert held == approx(((day + 0.5 > start) & (day + 0.5 < end)).mean(), abs=0.015)


def growing_scheme(change=1.0):
    """The same count at each site, but ever more sites, and only ever some weeks of a summer."""
    rng, days, cases = np.random.default_rng(0), [], []
    for year in range(12):
        own = np.sort(rng.choice(np.arange(150, 260), 50, replace=False)).repeat(2 + year)
        days.append(np.datetime64(f"{2000 + year}-01-01") + own)
        cases.append(rng.poisson(600 * change**year * stats.norm.pdf(own, 200, 18)))
    return pm.times(np.concatenate(days), np.concatenate(cases), absent="unobserved")


def test_growth_that_may_be_effort_is_told_as_such():
    assert "the number of rows is 3.3 times as high" in pm.fit(growing_scheme()).headline
    falling = pm.fit(growing_scheme(0.7)).headline
    assert "falls" in falling
    assert "effort" not in falling


def test_a_trend_is_drawn_though_no_season_is_whole():
    ax = pm.fit(growing_scheme()).plot("series")
    assert any("Trend" in each.get_text() for each in ax.figure.findobj(Text))


def test_a_short_outbreak_is_not_stretched_by_its_background():
    burst = np.repeat(np.arange(10, 18), [2, 3, 5, 7, 7, 5, 3, 2])
    days = np.concatenate([[-1, 3, 19], burst, np.arange(40, 355, 27)])
    headline = pm.fit(pm.times(np.datetime64("2020-01-01") + days)).headline
    assert "from 31 Dec to 20 Jan (21 days)" in headline


def test_seasons_with_next_to_no_cases_do_not_vouch_for_the_typical_dates():
    rng = np.random.default_rng(0)
    day = np.rint(rng.normal(180, 12, (15, 400)) + rng.normal(0, 14, (15, 1))).astype(int)
    years = (1960 + np.arange(45)).astype(str).astype("M8[D]")
    dates = np.append(years[:30] + rng.choice(day.ravel(), 30), years[30:, None] + day)
    fit = pm.fit(pm.times(dates), "vonmises")
    start, end = (terms_of(fit)[f"season_{each}"]["estimate"] for each in ("start", "end"))
    held = int(re.search(r"hold only (\d+)%", fit.headline)[1]) / 100
    assert held == approx(((day + 0.5 > start) & (day + 0.5 < end)).mean(), abs=0.05)


def test_groups_own_to_a_top_that_has_moved():
    months = np.arange("1950-01", "2010-01", dtype="M8[M]")
    years = (np.arange(720) + 0.5) / 12
    spring = np.interp(years, [40, 48], [1, 0.3])
    rate = 1 + 0.3 * spring * bump(years, 100, 3) + 0.3 * (1.2 - spring) * bump(years, 220, 3)
    rng, rates = np.random.default_rng(0), {"a": rate, "b": 1 + 0.3 * bump(years, 100, 3)}
    groups = {k: pm.times(months.astype(str), rng.poisson(3000 * e)) for k, e in rates.items()}
    assert "In a the latest seasons were highest at" in " ".join(str(pm.fit_each(groups)).split())
