"""The activity level, Rayleigh's test and Watson's two-sample test."""

from itertools import combinations

import numpy as np
import pytest
from pytest import approx
from scipy import special

import peakmix as pm
from peakmix.inference.tests import rayleigh
from tests.tables import row

A = [35, 45, 50, 55, 60, 70, 85, 95, 105, 120, 300]
B = [75, 80, 90, 100, 110, 130, 135, 140, 150, 160, 165, 10]


def degrees(values, weights=None, **options):
    return pm.angles(values, weights, unit="degrees", **{"resolution": 0} | options)


def rayleigh_of(sample):
    return rayleigh(pm.fit(sample, "uniform", heaps="keep")._fitted)


def watson(first, second, replicates=1000):
    contrast = pm.contrast(first, second, "uniform", heaps="keep")
    return contrast.with_tests(replicates=replicates).to_dict()["tests"][0]


def test_the_activity_level_of_a_von_mises_peak():
    hours = pm.simulate("vonmises(3, 2)", 3000, unit="hours")
    fit = pm.fit(pm.angles(hours, unit="hours"), "vonmises")
    level = row(fit.estimates(), "activity_level")
    assert level["estimate"] == approx(special.i0e(fit.components[0].kappa))
    assert level["lower"] < special.i0e(2) < level["upper"] < level["lower"] + 0.07


def test_a_model_of_the_wrong_shape_does_not_narrow_the_activity_level():
    hours = pm.simulate("vonmises(20, 12, weight=0.3) + uniform", 400, unit="hours")
    truth = 1 / (0.7 + 0.3 / special.i0e(12))
    for model in ("vonmises", "uniform"):
        level = row(pm.fit(pm.angles(hours, unit="hours"), model).estimates(), "activity_level")
        assert level["lower"] < truth < level["estimate"] <= level["upper"]


@pytest.mark.parametrize(
    ("values", "z", "p"),
    [
        (A, 6.2978797030, 0.000722),
        ([*A, *B, 200, 220, 250, 280, 330, 345, 20, 181], 5.1011096759, 0.005298),
    ],
)
def test_rayleigh_agrees_with_r(values, z, p):
    """circular 0.4-95's `rayleigh.test`, whose p-value is from another approximation."""
    *_, found, _ = pm.fit(degrees(values), "vonmises").with_tests(replicates=19).to_dict()["tests"]
    assert (found["statistic"], found["p_value"]) == (approx(z), approx(p, abs=2e-4))


def test_rayleigh_with_weights_groups_and_axes():
    places, weights = np.arange(0, 360, 45), [9, 4, 2, 1, 0, 3, 2, 6]
    plain = rayleigh_of(degrees(places.repeat(weights))).statistic
    assert rayleigh_of(degrees(places, weights, resolution=45)).statistic == approx(plain)
    assert rayleigh_of(degrees(places / 2, weights, axial=True)).statistic == approx(plain)


def test_rayleigh_does_not_take_the_watching_for_a_direction():
    rng, p_values = np.random.default_rng(0), []
    for _ in range(100):
        minutes = rng.integers(0, 36 * 60, 60).astype("m8[m]") + np.datetime64("2024-01-01")
        data = pm.times(minutes, window=("2024-01-01 00:00", "2024-01-02 11:59"))
        p_values.append(rayleigh_of(data).p_value)
    assert np.mean(p_values) == approx(0.5, abs=0.08)


def test_watson_agrees_with_r():
    """circular 0.4-95's `watson.two.test`. The 10% and 5% points are 0.152 and 0.187."""
    found = watson(degrees(A), degrees(B))
    assert found["statistic"] == approx(0.162714097497)
    assert 0.05 < found["p_value"] < 0.11


def test_watson_with_ties_has_the_exact_p_value():
    pooled = np.array([0, 0, 0, 40, 40, 90, 90, 200, 200, 200])

    def of(chosen, replicates):
        rest = np.delete(pooled, chosen)
        return watson(degrees(pooled[list(chosen)]), degrees(rest), replicates)

    splits = {tuple(pooled[list(each)]): each for each in combinations(range(10), 4)}
    statistics = {values: of(chosen, 19)["statistic"] for values, chosen in splits.items()}
    found = of((0, 1, 2, 3), 20_000)
    every = np.array([statistics[each] for each in combinations(pooled, 4)])
    assert found["p_value"] == approx(np.mean(every > found["statistic"] - 1e-9), abs=0.01)


def test_watson_is_the_same_turned_mirrored_weighted_or_axial():
    places, first, second = np.arange(0, 360, 60), [5, 9, 2, 0, 1, 3], [1, 2, 8, 4, 0, 1]
    plain = watson(*(degrees(places.repeat(each)) for each in (first, second)))["statistic"]
    for values, options in (
        (places, {"resolution": 60}),
        ((130 - places) % 360, {}),
        (places / 2, {"axial": True}),
    ):
        found = watson(*(degrees(values, each, **options) for each in (second, first)))
        assert found["statistic"] == approx(plain)


def test_watson_does_not_take_rounding_for_a_difference():
    values = np.random.default_rng(1).uniform(0, 360, 5000)
    rounded = degrees(np.rint(values / 45) % 8 * 45, resolution=45)
    assert watson(degrees(values), rounded)["statistic"] == approx(0, abs=1e-9)


def test_watson_is_not_for_counts_or_unequal_watching():
    with pytest.raises(pm.InputError, match="not for counts"):
        pm.contrast(pm.counts([1, 2]), pm.counts([3, 5]), "poisson").with_tests()
    clock = [f"{hour:02d}:{hour + 7}" for hour in range(8, 16)]
    by_day, always = pm.times(clock, window=("07:00", "17:00")), pm.times(clock)
    assert watson(by_day, always)["p_value"] is None


def test_animals_with_no_shared_direction_are_allowed_for():
    rng, animal = np.random.default_rng(2), np.arange(12).repeat(30)
    draws = rng.vonmises(rng.uniform(0, 2 * np.pi, (100, 12))[:, animal], 8)
    samples = [degrees(np.degrees(each) % 360, cluster=animal) for each in draws]
    assert np.mean([rayleigh_of(each).p_value < 0.05 for each in samples]) < 0.1
    assert watson(*samples[:2])["p_value"] is None


def test_cameras_that_differ_widen_the_shares_and_the_overlap():
    rng, camera = np.random.default_rng(3), np.arange(10).repeat(30)
    minutes = rng.integers(0, 90, (2, 300)) * 1440 + rng.uniform(0, 900, (2, 10))[:, camera]
    taken = np.datetime64("2024-01-01") + (minutes + rng.normal(0, 60, (2, 300))).astype("m8[m]")
    widths = []
    for cluster in (None, camera):
        both = [pm.times(e, sun=(0, 0), timezone="UTC", cluster=cluster) for e in taken]
        share = row(pm.fit(both[0], "vonmises").estimates(), "day_share")
        overlap = row(pm.contrast(*both).table(), "overlap")
        widths.append(np.array([e["upper"] - e["lower"] for e in (share, overlap)]))
    assert (widths[1] > 2 * widths[0]).all()


def test_a_brief_emergence_is_not_averaged_over_an_hour():
    hours = np.random.default_rng(0).normal(20, 0.15, 1000)
    level = row(pm.fit(pm.angles(hours, unit="hours")).estimates(), "activity_level")
    assert level["estimate"] == approx(0.15 * np.sqrt(2 * np.pi) / 24, rel=0.1)


def test_a_few_unlike_clusters_do_not_flatten_one_busy_hour():
    rng, trap = np.random.default_rng(0), np.arange(2000) % 8
    hours = np.where(trap < 5, rng.uniform(6, 7, 2000), rng.normal(trap - 3, 1.5, 2000)) % 24
    times = [f"{int(each):02}:{int(each % 1 * 60):02}" for each in hours]
    level = pm.fit(pm.times(times, cluster=trap)).estimates().filter(term="activity_level")
    assert level["estimate"][0] < 1.2 / (24 * np.mean(hours // 1 == 6))
