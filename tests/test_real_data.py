"""Answers on public data, computed apart from peakmix. They skip if the data are not at hand."""

import datetime as dt

import numpy as np
import polars as pl
import pytest
from pytest import approx
from scipy import stats

import peakmix as pm
from tests.tables import row, values

SIDS = {"column": "sids_1974_78", "exposure": "births_1974_78"}


@pytest.mark.parametrize(
    ("name", "options", "logliks"),
    [
        ("thai_illness_spells", {}, [-2135.4219, -1633.5294, -1568.2811, -1553.8102]),
        ("earthquakes_yearly", {}, [-391.9189, -360.3690, -356.8489]),
        ("sids_north_carolina", SIDS, [-254.3768, -237.1353, -234.3702, -233.3857]),
    ],
)
def test_poisson_mixtures(shared_data, name, options, logliks):
    data = pm.read(shared_data / f"counts/{name}.csv", counts=True, **options)
    assert [pm.fit(data, f"{k + 1}*poisson").loglik for k in range(len(logliks))] == approx(
        logliks, abs=1e-4
    )


@pytest.mark.parametrize(
    ("model", "expected", "loglik"),
    [
        (
            "vonmises + uniform",
            {"weight": [0.6057, 0.3943], "mu": [63.016], "kappa": [4.7411]},
            -110.6362,
        ),
        (
            "2*vonmises",
            {"weight": [0.8366, 0.1634], "mu": [63.47, 241.20], "kappa": [2.6186, 8.447]},
            -105.4104,
        ),
        ("wsn + uniform", {"loc": [88.29], "scale": [38.07], "shape": [-1.7056]}, -110.3733),
    ],
)
def test_turtles(shared_data, model, expected, loglik):
    fit = pm.fit(
        pm.read(shared_data / "circular/turtles_fisherB3.csv", unit="degrees", resolution=0), model
    )
    assert fit.loglik == approx(loglik, abs=1e-4)
    assert {name: values(fit, name) for name in expected} == {
        k: approx(v, rel=4e-4) for k, v in expected.items()
    }


@pytest.mark.parametrize(
    ("species", "peaks", "background", "loglik"),
    [("agouti", [8.258, 15.675], 0, -13160.0147), ("ocelot", [3.344, 20.545], 0.3793, -520.2047)],
)
def test_camera_traps(shared_data, species, peaks, background, loglik):
    """The agouti's log-likelihood is SciPy's sum at these estimates."""
    days = pl.read_csv(shared_data / "circular/cameratrap_bci.csv").filter(species=species)["time"]
    fit = pm.fit(pm.angles(24 * days, unit="hours", resolution=0), "2*vonmises + uniform")
    assert [*values(fit, "mu"), fit.components[2].weight, fit.loglik] == approx(
        [*peaks, background, loglik], abs=1e-3
    )


def test_all_48_working_memory_fits(shared_data):
    groups = pm.read_groups(
        shared_data / "circular/wm_bays2009_colour.csv",
        "participant,set_size",
        unit="radians",
        resolution=0,
        target="target",
        nontargets="non_target_*",
    )
    fits = pm.fit_each(groups, "swap")
    expected = pl.read_csv(shared_data / "circular/wm_bays2009_expected.csv").to_dicts()
    assert len(fits) == len(expected) == 48
    for each in expected:
        fit = fits[str(each["participant"]), str(each["set_size"])]
        assert fit.loglik == approx(each["loglik"], abs=1e-3)
        assert fit.components[0].kappa == approx(each["kappa"], rel=2e-3)
    assert sum(fit.components[2].weight == 0 for fit in fits.values()) == 10


@pytest.mark.parametrize(
    ("name", "expected", "by_cases", "by_seasons"),
    [
        ("campylobacter_de_weekly", (0.544, 223.8, 0.871), 0.25, 3.6),
        ("cvd_deaths_la_monthly", (0.114, 17.4, 1.912), 0.90, 3.1),
        ("wildfires_castilla_events", (0.462, 212.2, 2.613), 0.92, 3.5),
    ],
)
def test_seasons(shared_data, name, expected, by_cases, by_seasons):
    fit = pm.fit(
        pm.read(shared_data / f"circular/{name}.csv"),
        "vonmises + uniform",
        seasons="pooled",
        heaps="keep",
    )
    peak = fit.components[0]
    assert (round(peak.weight, 3), round(peak.mu, 1), round(peak.kappa, 3)) == expected
    assert row(fit.estimates("wald"), "mu", 0)["se"] == approx(by_cases, abs=0.005)
    assert row(fit.estimates(), "mu", 0)["se"] == approx(by_seasons, abs=0.05)


def test_influenza_has_a_higher_maximum_than_its_broad_season(shared_data):
    """The 2009 pandemic makes a narrow peak in November, far likelier than one broad winter."""
    path = shared_data / "circular/influenza_nrw_weekly.csv"
    data, table = pm.read(path), pl.read_csv(path)
    broad, best = (
        pm.fit(data, each, seasons="pooled") for each in ("vonmises", "vonmises + uniform")
    )
    assert (round(broad.components[0].mu, 1), round(broad.components[0].kappa, 3)) == (353.6, 1.131)
    assert row(broad.estimates(), "mu", 0)["se"] == approx(62, abs=1)

    def by_scipy(peak):
        mondays = [dt.date.fromisocalendar(year, week, 1) for year, week, _ in table.rows()]
        days = [[(day + dt.timedelta(k)).timetuple() for k in range(7)] for day in mondays]
        place = [[(t.tm_yday - 0.5) / (365 + (t.tm_year % 4 == 0)) for t in week] for week in days]
        own = stats.vonmises.pdf(2 * np.pi * np.array(place), peak.kappa, 2 * np.pi * peak.mu / 365)
        weekly = (peak.weight * own + (1 - peak.weight) / (2 * np.pi)).mean(axis=1)
        return table["cases"].to_numpy() @ np.log(weekly / weekly.mean() / (2 * np.pi))

    assert [by_scipy(each.components[0]) for each in (broad, best)] == approx(
        [broad.loglik, best.loglik], abs=3
    )
    assert best.loglik > broad.loglik + 4000


def test_kmers(shared_data):
    data = pm.read(
        shared_data / "counts/kmer_arabidopsis_f1.csv",
        counts=True,
        column="coverage",
        weights="kmers",
        window="10..",
    )
    assert values(pm.fit(data, "3*negativebinomial"), "mean")[1:] == approx([21.5, 44], rel=0.02)


DETECTIONS = ["indicator=detections", "age=total"]


@pytest.mark.parametrize(
    ("name", "options", "n"),
    [
        ("inmet_wind_decimal_comma.csv", {"column": "Dir. Vento (m/s)", "unit": "degrees"}, 500),
        ("wunderground_ampm_compass.csv", {"column": "TimeEDT"}, 47),
        ("wunderground_ampm_compass.csv", {"column": "Wind Direction"}, 45),
        ("pantanal_fires_year_by_month.csv", {"missing_text": "-"}, 146_331),
        ("leptospirosis_2019_total_row.csv", {"zero_text": "-"}, 3698),
        (
            "ecdc_iso_weeks.csv",
            {"where": [*DETECTIONS, "pathogentype=Influenza"], "absent": "zero"},
            3386,
        ),
        ("ecdc_iso_weeks.csv", {"where": [*DETECTIONS, "pathogentype=SARS-CoV-2"]}, 1_728_412),
        ("montreal_bikes_dayfirst.csv", {"weights": "Berri 1"}, 925_365),
        ("cameratrap_hour_minute.txt", {}, 169),
    ],
)
def test_files_as_their_authors_saved_them(shared_data, name, options, n):
    assert pm.read(shared_data / "wild" / name, **options).n == n
