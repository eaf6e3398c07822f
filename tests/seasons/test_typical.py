"""Several years of dated data give the typical season."""

import datetime as dt
import json
import re

import numpy as np
import pytest
from pytest import approx
from scipy import stats

import peakmix as pm
from benchmarks.seasons import (
    DESIGNS,
    ONE_PEAK,
    Design,
    apart,
    days_of,
    holds,
    one_series,
    sample_of,
    simulated,
    terms_of,
)

DAYS, YEARS = days_of(8)


def winters(peaks, sizes=1.0, seed=0, kappa=8.0, last=None, cases=4000.0):
    """Weekly counts whose seasons peak on these days, from the winter of 2001."""
    own = np.floor(YEARS + 0.4).astype(int)
    peaks, sizes = (np.broadcast_to(each, 9)[own] for each in (peaks, sizes))
    curve = stats.vonmises.pdf(2 * np.pi * (YEARS - peaks / 365), kappa) * 2 * np.pi
    keep = slice(None) if last is None else np.datetime64(last) > DAYS
    rates = cases / 365 * sizes * (0.9 * curve + 0.1)
    return sample_of(np.random.default_rng(seed), DAYS[keep], rates[keep])


PEAKS = np.array([40, 52, 31, 47, 60, 38, 44, 55, 36.0])


def test_each_season_has_its_own_peak_and_dates():
    table = pm.fit(winters(PEAKS), ONE_PEAK).seasons()
    assert table["season"][:2].to_list() == ["2000/01", "2001/02"]
    assert table["peak"][:8].to_numpy() == approx(PEAKS[:8], abs=2)
    assert table["complete"].to_list() == [False, *[True] * 7, False]
    assert table["forecast"].to_list() == [*[False] * 8, True]
    assert table["n"].sum() == winters(PEAKS).n
    row = table.row(2, named=True)
    assert abs(row["peak_date"] - dt.date(2003, 2, 1)).days <= 2
    assert row["start_date"] < row["peak_date"] < row["end_date"]
    assert (row["end_date"] - row["start_date"]).days == approx(row["season_length"], abs=1)
    for part in ("peak", "start", "end"):
        weeks = [day.isocalendar().week for day in table[f"{part}_date"]]
        assert table[f"{part}_week"].to_list() == weeks


def test_with_many_cases_the_spread_and_the_drift_are_those_of_a_regression():
    data = winters(PEAKS + 3 * np.arange(9), cases=1e6, last="2008-08-01")
    terms = terms_of(pm.fit(data, ONE_PEAK))
    years, peaks = np.arange(8), (PEAKS + 3 * np.arange(9))[:8]
    line, t = stats.linregress(years, peaks), stats.t.ppf(0.975, 6)
    sd = np.std(peaks - line.intercept - line.slope * years, ddof=2)
    assert terms["peak_spread"]["estimate"] == approx(sd, rel=0.04)
    drift, coming = terms["drift"], terms["next_peak"]
    assert [drift["lower"], drift["upper"]] == approx(
        line.slope + t * line.stderr * np.array([-1, 1]), abs=0.1
    )
    reach = t * np.sqrt(sd**2 * (1 + 1 / 8) + (4.5 * line.stderr) ** 2)
    assert [coming["lower"], coming["upper"]] == approx(
        line.intercept + 8 * line.slope + reach * np.array([-1, 1]), abs=2
    )


@pytest.mark.parametrize("model", [None, ONE_PEAK])
def test_a_pandemic_is_named_and_does_not_decide_the_answer(model):
    odd = np.arange(9) == 4
    data = winters(np.where(odd, -55, PEAKS), np.where(odd, 30, 1))
    fit = pm.fit(data, model)
    assert (fit.verdict, len(fit.peaks)) == ("peaked", 1)
    assert fit.peaks[0].at == approx(PEAKS[~odd].mean(), abs=6)
    assert fit.seasons()["unusual"].to_list() == odd.tolist()
    assert "2004/05 was unusual: it peaked on 6 Nov" in fit.headline.replace("7 Nov", "6 Nov")
    assert terms_of(fit)["growth"]["estimate"] == approx(1, abs=0.02)
    assert pm.fit(data, ONE_PEAK, seasons="pooled").components[0].mu == approx(310, abs=3)


def test_a_season_with_no_background_has_a_share_near_one():
    rates = stats.vonmises.pdf(2 * np.pi * (YEARS - 0.1), 10)
    fit = pm.fit(sample_of(np.random.default_rng(0), DAYS, rates / 2), "vonmises")
    share = terms_of(fit)["share_above_trough"]
    assert share["estimate"] > 0.999
    assert share["lower"] == approx(1 - 3 * 12 / fit.data.n)  # three cases in the lowest month


def test_seasons_with_no_cases_have_no_peak_and_do_no_harm():
    fit = pm.fit(winters(PEAKS, [1, 1, 0, 0, 0, 1, 1, 1, 1]), ONE_PEAK)
    assert fit.peaks[0].at == approx(46, abs=6)
    assert fit.seasons().select("season", "n", "peak").row(3) == ("2003/04", 0, None)


def test_a_season_in_progress_is_a_forecast():
    fit = pm.fit(winters(PEAKS, last="2008-01-28"))
    last = fit.seasons().row(-1, named=True)
    assert (last["season"], last["forecast"], last["complete"]) == ("2007/08", True, False)
    assert holds(last, 55)
    assert 4 < last["upper"] - last["lower"] < 45
    assert "2007/08 is in progress, and its peak is a forecast" in fit.headline


def test_the_next_peak_of_a_season_that_has_begun_is_its_own_forecast():
    fit = pm.fit(winters(PEAKS, last="2007-11-20"), ONE_PEAK)
    last, coming = fit.seasons().row(-1, named=True), terms_of(fit)["next_peak"]
    assert (coming["lower"], coming["upper"]) == approx((last["lower"], last["upper"]))


def test_seasons_that_fix_no_date_are_told_by_the_earliest_and_the_latest():
    peaks = [45, 35, 50, 110, -65, -25, 15, 50, 55]
    headline = pm.fit(winters(peaks, kappa=3.5), ONE_PEAK).headline
    assert "do not fix the date" in headline
    assert re.search(r"ran from \d+ Oct \(2004/05\) to \d+ Apr \(2003/04\)", headline)


def test_many_seasons_with_no_steady_time_get_no_date():
    fit = pm.fit(winters([40, 120, 330, 200, 75, 290, 160, 0, 250], kappa=2.0), ONE_PEAK)
    assert fit.verdict == "uneven"
    assert "highest at" not in fit.headline


def test_an_early_season_is_not_foretold_twice():
    """Its own peak is just past, and the typical one is still to come."""
    peaks = np.where(np.arange(9) == 7, 25, PEAKS)
    headline = pm.fit(winters(peaks, last="2008-01-29"), ONE_PEAK).headline
    assert "2007/08 is in progress" in headline
    assert "next peak" not in headline


def test_a_second_range_is_foretold_by_its_seasons_name():
    headline = pm.fit(winters(PEAKS, last="2008-02-26"), ONE_PEAK).headline
    assert "2007/08 is in progress" in headline
    assert "Expect the next peak, that of 2008/09, from" in headline


def test_one_season_cut_short_is_called_an_extrapolation():
    fits = pm.fit_each(winters(PEAKS, last="2008-01-28").seasons(), "vonmises")
    assert "extrapolation" in fits["2007/08"].headline
    assert "extrapolation" not in fits["2006/07"].headline
    assert "2007/08: The cases were not watched on both sides" in str(fits)


@pytest.mark.parametrize("years", [2, 8])
def test_growth_does_not_move_the_peak(years):
    days, t = days_of(years)
    rates = 300 * 1.5**t * np.exp(0.2 * np.cos(2 * np.pi * (t - 90 / 365)))
    data = sample_of(np.random.default_rng(0), days, rates)
    terms = terms_of(pm.fit(data, "vonmises"))
    assert terms["peak"]["estimate"] == approx(90, abs=2)
    assert terms["growth"]["estimate"] == approx(1.5, abs=0.02)
    assert terms["peak_to_trough"]["estimate"] == approx(np.exp(0.4), abs=0.03)
    assert pm.fit(data, "vonmises", seasons="pooled").components[0].kappa < 0.1


def test_the_peak_of_a_skewed_season_is_its_mode():
    data, mode, _ = simulated(Design(cases=2e4, skew=4.0), np.random.default_rng(3))
    terms = terms_of(pm.fit(data))
    assert holds(terms["peak"], mode)
    assert apart(terms["mean"]["estimate"], terms["peak"]["estimate"]) > 10


def test_two_peaks_are_both_given():
    data, first, _ = simulated(DESIGNS["10, with two peaks"], np.random.default_rng(1))
    fit = pm.fit(data)
    assert [apart(each.at, first) for each in fit.peaks] == approx([0, 152], abs=9)
    assert sum(each.share for each in fit.peaks) == approx(1)
    assert all(4 < (each.upper - each.lower) % 365 < 30 for each in fit.peaks)
    assert "has 2 peaks" in fit.headline


def test_intervals_cover():
    found = np.array([one_series(Design(6), True, [7, seed]) for seed in range(60)])
    assert found[:, [1, 3, 4]].mean(axis=0) == approx([0.95] * 3, abs=0.08)
    assert np.median(found[:, 2]) < 1.3 * stats.t.ppf(0.975, 4) * 10 / np.sqrt(6)


def test_later_years_and_a_unit_of_exposure_change_nothing():
    months = np.datetime64("1981-01") + np.arange(72)
    cases = np.random.default_rng(2).poisson(np.tile([90, 140, 70, 30, 20, 20] + [15] * 6, 6))
    a, b = (
        terms_of(pm.fit(pm.times(months + later, cases, exposure=np.full(72, each)), ONE_PEAK))
        for later, each in ((0, 1.0), (12 * 28, 1e5))
    )
    for term, row in a.items():
        assert [b[term][k] for k in ("estimate", "lower")] == approx(
            [row["estimate"], row["lower"]], rel=1e-3, abs=1e-3
        )


@pytest.mark.parametrize(
    "model",
    [
        "uniform",
        "vonmises(mu=45) + uniform",
        "vonmises(kappa=8, weight=0.9) + uniform",
        "vonmises(mu=45, kappa=8) + uniform",
        "2*vonmises(kappa=k)",
        "vonmises(mu=m) + vonmises(mu=m, around=opposite)",
        "wrappednormal + uniform",
        "wrappedcauchy",
        "katojones",
        "wsn + uniform",
    ],
)
def test_any_model_fits_saves_and_loads(model):
    fit = pm.fit(winters(PEAKS), model)
    saved = json.loads(json.dumps(fit.to_dict(), allow_nan=False))
    assert saved["headline"] == fit.headline
    assert (saved["verdict"], len(saved["seasons"])) == ("peaked", 9)
    assert [each["at"] for each in saved["peaks"]] == approx([45] * (model != "uniform"), abs=9)
    assert pm.load(saved).pdf([10, 45]) == approx(fit.pdf([10, 45]))


def test_groups_are_fitted_as_they_would_be_alone():
    groups = {"a": winters(PEAKS), "b": winters(PEAKS + 30, last="2002-09-01"), "c": pm.counts([1])}
    fits = pm.fit_each(groups, ONE_PEAK)
    assert fits["c"].status == "refused"
    for name, item in zip("ab", fits.to_list(), strict=False):
        assert item["headline"] == pm.fit(groups[name], ONE_PEAK).headline


def test_the_series_plot_draws_each_season_its_own_curve():
    sizes = np.array([1, 1, 5, 1, 1, 1, 1, 1, 1])
    line, _ = pm.fit(winters(PEAKS, sizes), ONE_PEAK).plot("series", path="series.png").lines
    top = line.get_xdata()[np.argmax(line.get_ydata())]
    assert abs(top - np.datetime64("2003-02-01")) < np.timedelta64(7, "D")


def test_tests_judge_by_seasons():
    fit = pm.fit(winters(PEAKS), ONE_PEAK)
    assert fit.test_peak().p_value < 0.001
    assert fit.test_against("vonmises").p_value < 0.01
    assert fit.test_one_more().p_value > 0.05


def test_chi_squared_passes_the_true_shape_and_rejects_a_wrong_one():
    samples = [simulated(Design(5), np.random.default_rng(seed))[0] for seed in range(12)]
    true, false = (
        sum(pm.fit(each, model).goodness_of_fit().p_value <= 0.05 for each in samples)
        for model in (ONE_PEAK, "vonmises")
    )
    assert true <= 2
    assert false >= 10


def test_an_unknown_way_with_seasons_is_refused():
    with pytest.raises(pm.InputError, match='"auto" or "pooled"'):
        pm.fit(winters(PEAKS), seasons="each")


def test_a_given_peak_that_is_too_sharp_for_the_weeks_is_refused():
    with pytest.raises(pm.InputError, match="2,000 times as sharp as the rounding"):
        pm.fit(winters(PEAKS), "vonmises(kappa=1e9) + uniform")


def test_a_season_has_the_cases_that_were_recorded_though_they_came_in_bursts():
    rng = np.random.default_rng(0)
    days = np.rint(rng.normal(180, 40, (6, 40))).astype(int) + 365 * np.arange(6)[:, None]
    dates = (np.datetime64("2001-01-01") + days.ravel()).repeat(rng.geometric(0.1, days.size))
    fit = pm.fit(pm.times(dates), "vonmises")
    assert "fitted as" in str(fit)
    years = np.unique(dates.astype("M8[Y]"), return_counts=True)[1]
    assert [n for n in fit.seasons()["n"] if n] == years.tolist()


def test_a_year_that_the_data_do_not_reach_is_not_in_progress():
    days = np.arange("1990-01-01", "1994-01-01", dtype="M8[D]")
    rates = 5 * np.exp(0.4 * np.cos(2 * np.pi * (np.arange(len(days)) - 128) / 365.25))
    fit = pm.fit(pm.times(days, np.random.default_rng(0).poisson(rates)), "vonmises")
    assert fit.seasons().row(-1, named=True)["season"] == "1994"
    assert "in progress" not in fit.headline
    assert "Expect the next peak from" in fit.headline


@pytest.mark.parametrize("shift", [0, -125], ids=["in spring", "across the new year"])
def test_a_narrow_peak_between_visits_is_placed_no_better_than_the_gap(shift):
    days = np.array(["2007-04-16", "2007-05-16", "2007-05-20", "2007-05-21", "2007-06-08"], "M8[D]")
    sample = pm.times(days + shift, [11, 1000, 70, 50, 0], absent="unobserved")
    peak = terms_of(pm.fit(sample, "vonmises"))["peak"]
    ends = (np.array([106, 135]) + shift) % 365  # the end of one visit, and the start of the next
    assert [peak["lower"], peak["upper"]] == approx(ends, abs=0.6)


def test_a_broad_peak_is_placed_more_finely_than_its_visits():
    days = np.arange(5, 365, 20)
    cases = np.round(2000 * np.exp(2 * np.cos(2 * np.pi * (days - 135) / 365)))
    sample = pm.times(np.datetime64("2007-01-01") + days, cases, absent="unobserved")
    peak = terms_of(pm.fit(sample, "vonmises"))["peak"]
    assert peak["upper"] - peak["lower"] < 10


def test_seasons_that_are_aligned_on_their_noise_do_not_strengthen_a_faint_peak():
    rng, weeks = np.random.default_rng(0), np.arange("1900-01-01", "2000-01-01", 7, dtype="M8[D]")
    rate = 2 * np.exp(0.07 * np.cos(2 * np.pi * np.arange(len(weeks)) * 7 / 365.25))
    samples = (pm.times(weeks, rng.poisson(rate * rng.gamma(5, 0.2, len(rate)))) for _ in range(6))
    found = [pm.fit(each, "vonmises").estimates().filter(term="peak_to_trough") for each in samples]
    assert np.mean([each["estimate"][0] for each in found]) == pytest.approx(np.exp(0.14), abs=0.04)


def test_empty_years_among_lean_ones_count_towards_the_level():
    years = np.arange(1900, 1990)
    totals = np.where(years < 1930, years % 2 * 2, np.where(years < 1960, 100, 200))
    days = np.random.default_rng(0).normal(180, 30, totals.sum()).astype(int)
    dates = (years - 1970).repeat(totals).astype("M8[Y]").astype("M8[D]") + days
    ratio = pm.fit(pm.times(dates)).headline.partition("its mean was ")[2].split()[0]
    assert float(ratio) == pytest.approx(100, rel=0.1)
