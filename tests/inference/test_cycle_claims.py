"""What a first paragraph says of a cycle, or of memory errors, must be true of the cases."""

import re

import numpy as np
import pytest
from pytest import approx
from scipy import special, stats

import peakmix as pm
from peakmix.inference.curves.averaging import model_shares
from peakmix.inference.curves.bands import Nudges
from peakmix.inference.peaks.arc_hill import ArcHill
from peakmix.inference.peaks.tops import Hill

MINUTES = np.arange(1440)


def quantiles(heights, n):
    return (np.cumsum(heights) / np.sum(heights)).searchsorted((np.arange(n) + 0.5) / n)


def minutes(hours, heights, n):
    return quantiles(np.interp(MINUTES / 60, hours, heights), n)


def dated(own, days=None):
    days = np.random.default_rng(0).integers(0, 80, len(own)) if days is None else days
    return pm.times(np.datetime64("2021-03-01T00:00") + own + 1440 * days, cycle="day")


def text(result):
    return " ".join(str(result.summary()).split())


DAWN_AND_DUSK = [0, 5.5, 6.5, 8, 13, 17, 18.5, 19.5, 24], [1, 1, 12, 10, 3, 5, 10, 1, 1]


def test_a_dusk_peak_that_the_model_lacks_is_given():
    own = minutes(*DAWN_AND_DUSK, 1200)
    fit = pm.compare(dated(own), ["wrappedskewnormal + uniform"]).best
    dawn, dusk = fit.peaks
    assert (dawn.at, dusk.at) == approx((7.2, 18), abs=0.8)
    assert dusk.lower < 18.3 < dusk.upper
    assert dusk.share == approx(
        np.mean((own / 60 - dusk.start) % 24 < (dusk.end - dusk.start) % 24), abs=0.01
    )
    assert "The cases show more peaks than the model has components." in fit.headline


def test_one_evening_does_not_make_a_peak():
    own = np.append(minutes([0, 4, 8, 14, 24], [1, 1, 10, 1, 1], 500), np.arange(1080, 1160))
    days = np.append(np.random.default_rng(0).integers(0, 80, 500), np.full(80, 7))
    assert len(pm.compare(dated(own, days), ["vonmises + uniform"]).best.peaks) == 1


def test_a_mean_direction_is_not_given_as_the_peak():
    own = minutes([0, 7, 17, 19, 21, 24], [4, 0.3, 0.3, 10, 6, 4], 70)
    fit = pm.fit(pm.angles(own / 60, unit="hours"))
    assert str(fit.model) == "vonmises"
    assert fit.components[0].mu > 21.4
    (peak,) = fit.peaks
    assert 18.5 < peak.at < 21
    assert (19.2 - peak.lower) % 24 < (peak.upper - peak.lower) % 24


def test_one_herd_does_not_set_the_activity_level():
    own = minutes([0, 5, 7, 17, 19, 24], [2, 2, 10, 10, 2, 2], 600)
    days = np.append(np.random.default_rng(0).integers(0, 80, 600), np.full(20, 7))
    data = dated(np.append(own, 411 + np.arange(20) % 4), days)
    fit = pm.compare(data, ["2*vonmises + uniform", "3*vonmises"], heaps="keep").best
    level = fit.estimates().filter(term="activity_level")["estimate"].item()
    assert 0.4 < level < 0.65  # 0.6 without the herd


def test_the_weights_of_models_allow_for_bursts():
    rng = np.random.default_rng(1)
    own, days = (720 + 229 * rng.vonmises(0, 2, 60)).astype(int), rng.integers(0, 80, 60)
    data = dated((own[:, None] + np.arange(5)).ravel(), days.repeat(5))
    found = pm.compare(data, ["vonmises", "3*vonmises"], heaps="keep").best
    ranking = found._ranking
    assert ranking.dispersion > 3
    solutions = [each.fitted.solution for each in ranking.entries]
    scores = [e.loglik / ranking.dispersion - e.charge - e.plan.n_parameters for e in solutions]
    shares = [share for _, share in model_shares(ranking, found._fitted)]
    assert shares[0] == approx(special.softmax(scores)[0], abs=0.06)
    assert str(found.model) == "vonmises"
    assert shares[0] > 0.5


def test_a_refit_that_narrows_onto_a_spike_does_not_widen_a_band():
    class Folds:
        totals, df = np.ones(20), 19.0

        def deviations(self, state, change):
            return change(np.array([[1.02], [0.98], [9.0]]))

    states = np.array([[1.0], [1.0], [1.0]])
    nudges = Nudges(states, states, 0.95, 1.96, states[:1], (Folds(),))
    _, lower, upper = nudges.band(lambda own: own * np.ones(3))
    assert (lower > 0.9).all()
    assert (upper < 1.1).all()


def degrees(n, *parts):
    heights = sum(w * stats.vonmises.pdf(np.radians(np.arange(360) - mu), 6) for w, mu in parts)
    return pm.angles(quantiles(heights + 1e-9, n), unit="degrees")


def test_groups_give_a_second_direction_and_say_which_have_no_peak():
    groups = {"one": degrees(90, (1, 90)), "two": degrees(200, (2, 50), (1, 230))}
    groups["flat"] = pm.angles(np.arange(20) * 18 + np.arange(20) % 3, unit="degrees")
    found = text(pm.fit_each(groups))
    assert "with fewer cases, at 230." in found or "with fewer cases, at 229." in found
    assert "other peaks verdict" in found
    assert "unclear" in found


def test_groups_of_counts_give_their_peaks():
    days = np.arange(30)
    groups = {
        name: pm.counts(days, np.rint(300 * stats.poisson.pmf(days, rate)))
        for name, rate in (("early", 3.5), ("late", 9.5))
    }
    assert "The peak runs from 3 (early) to 9 (late)." in text(pm.fit_each(groups))


def errors(seed, n, swaps, guesses, **options):
    rng = np.random.default_rng(seed)
    others, kind = rng.uniform(-np.pi, np.pi, (n, 2)), np.arange(n) / n
    found = rng.vonmises(np.where(kind < swaps, others[:, 0], 0), 8)
    found = np.where(kind >= 1 - guesses, rng.uniform(-np.pi, np.pi, n), found)
    return pm.angles(found, unit="radians", target=0, nontargets=others, **options)


@pytest.mark.parametrize(("guesses", "dropped"), [(0.3, "swaps"), (0, "guesses or swaps")])
def test_a_kind_of_response_is_not_dropped_in_silence(guesses, dropped):
    data = errors(0, 300, 0, guesses)
    assert f"A model with {dropped} did not fit enough better" in pm.fit(data).headline
    assert "did not fit" not in pm.fit(data, "guess").headline


def test_average_rates_are_not_those_of_the_winners_alone():
    groups = {f"p{seed}": errors(seed, 100, 0.08, 0.2) for seed in range(8)}
    full = pm.fit_each(groups, "swap").values()
    swaps = np.mean([e.weight for each in full for e in each.components if e.name == "swap"])
    assert swaps > 0.04
    assert f"swap {swaps:.1%}" in text(pm.fit_each(groups))


def test_the_intervals_of_sd_and_kappa_agree_among_clusters():
    data = errors(3, 120, 0, 0.6, cluster=np.arange(120) % 6)
    table = pm.fit(data, "guess").estimates().filter(component=0)
    kappas = np.array(table.filter(term="kappa").select("upper", "lower").row(0))
    sds = np.sqrt(-2 * np.log(special.i1e(kappas) / special.i0e(kappas)))
    assert table.filter(term="sd").select("lower", "upper").row(0) == approx(sds, rel=1e-4)


def test_errors_on_both_sides_of_the_target_are_no_bias():
    rng = np.random.default_rng(0)
    errors = rng.normal(67, 14, 800) * rng.choice([-1, 1], 800)
    errors[:200] = rng.uniform(-180, 180, 200)
    fit = pm.fit(pm.angles(errors, unit="degrees", target=0 * errors))
    assert "mu=0" in str(fit.model)


def test_a_spike_within_a_month_is_as_high_as_that_month():
    cases = np.array([1400, 1050, 900, 880, 870, 880, 950, 1050, 1120, 1050, 920, 850]) * 5
    headline = pm.fit(pm.angles(np.arange(1, 13), weights=cases, period=12)).headline
    rise = max(map(float, re.findall(r"([\d.]+)% higher", headline)))
    assert rise == pytest.approx(100 * (cases[0] / cases.mean() - 1), abs=12)


def test_the_tail_of_an_outbreak_in_classes_of_six_hours_is_no_peak():
    hours = np.repeat(3 + 6 * np.arange(2, 12), [1, 8, 12, 110, 70, 25, 2, 7, 6, 1])
    onsets = np.datetime64("2021-03-06T00") + hours
    headline = pm.fit(pm.times(onsets, cycle="week", window="cycle")).headline
    assert headline.startswith("Peak Sun")
    assert "extrapolation" not in headline


@pytest.mark.parametrize("shape", [0.5, np.inf])
def test_readings_at_angles_count_as_far_as_they_agree(shape):
    rng = np.random.default_rng(0)
    winds = rng.uniform(0, 360, 200)
    means = 1000 * np.exp(np.cos(np.radians(winds - 240)))
    counts = rng.poisson(means * (rng.gamma(shape, 1 / shape, 200) if shape < 1 else 1))
    fit = pm.fit(pm.angles(winds, counts, unit="degrees", exposure=np.ones(200)))
    (peak,) = fit.peaks
    assert peak.lower < 240 < peak.upper
    assert (peak.upper - peak.lower > 15) == (shape < 1)


def test_no_group_peaks_after_the_watch():
    rng = np.random.default_rng(0)
    minutes = {"a": rng.normal(30, 8, 300), "b": rng.normal(75, 20, 3000)}
    clocks = {k: [f"00:{int(m):02}" for m in e if 0 <= m < 60] for k, e in minutes.items()}
    groups = {k: pm.times(e, window=("00:00", "00:59")) for k, e in clocks.items()}
    assert "In b the peak was not watched" in " ".join(str(pm.fit_each(groups)).split())


@pytest.mark.parametrize(("lowest", "is_plateau"), [(8_500.0, False), (5_500.0, True)])
def test_eleven_level_months_are_a_plateau_only_if_the_last_falls_away(lowest, is_plateau):
    cases, months = np.append(np.full(11, 10_000.0), lowest), np.arange(12.0)
    hill = ArcHill(Hill(months, months, cases, np.ones(12)), cases, months, months + 1, 12.0)
    assert bool(hill.flat_top(1.0, misfits=True)) == is_plateau


def test_no_move_is_given_between_peaks_after_the_watch():
    rng = np.random.default_rng(0)
    minutes = {k: rng.normal(e, 20, 3000) for k, e in {"a": 75, "b": 80}.items()}
    clocks = {k: [f"00:{int(m):02}" for m in e if 0 <= m < 60] for k, e in minutes.items()}
    groups = {k: pm.times(e, window=("00:00", "00:59")) for k, e in clocks.items()}
    assert "no move is given" in " ".join(str(pm.contrast(groups)).split())
