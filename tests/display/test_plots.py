from pathlib import Path

import numpy as np
import pytest
from matplotlib.figure import Figure
from pytest import approx

import peakmix as pm
from benchmarks import calibration
from tests.tables import DEATHS, FEVER, FEVER_CASES, WORKED

ANGLES = calibration.angles(calibration.VON_MISES, 200, 0, 1)


def axes(**options):
    return Figure().add_subplot(**options)


@pytest.mark.parametrize(
    ("data", "model", "kinds"),
    [
        (FEVER, "wsn + uniform", "histogram rose series residuals pp"),
        (ANGLES, "2*vonmises", "histogram rose residuals pp"),
        (WORKED, "2*shiftedpoisson", "histogram rootogram shifts residuals pp"),
    ],
)
def test_every_kind_draws_something(data, model, kinds):
    fit = pm.fit(data, model)
    for kind in kinds.split():
        assert fit.plot(kind, path="plot.svg").has_data()


@pytest.mark.parametrize(
    ("suffix", "start"), [("png", b"\x89PNG"), ("SVG", b"<?xml"), ("pdf", b"%PDF")]
)
def test_formats(suffix, start):
    pm.fit(WORKED, "2*poisson", method="em").plot("trace", path=f"plot.{suffix}")
    assert Path(f"plot.{suffix}").read_bytes().startswith(start)


def test_a_histogram_is_a_density_cut_at_the_trough_and_named_by_month():
    ax = axes()
    assert pm.fit(FEVER, "vonmises + uniform").plot(ax=ax) is ax
    assert [bar.get_height() * bar.get_width() * 375 for bar in ax.patches] == approx(
        np.roll(FEVER_CASES, -4)
    )
    assert [label.get_text() for label in ax.get_xticklabels()][:2] == ["May", "Jun"]


def test_a_rose_is_true_to_area_with_north_up_and_clockwise():
    ax = pm.fit(pm.angles(["N", "E", "S", "W"], [1, 4, 9, 2]), "vonmises").plot(
        ax=axes(projection="polar")
    )
    areas = np.array([bar.get_height() ** 2 for bar in ax.patches])
    assert areas / areas[0] == approx([1, 4, 9, 2])
    assert (ax.get_theta_offset(), ax.get_theta_direction()) == (approx(np.pi / 2), -1)


def test_uneven_watching_does_not_look_like_a_season():
    months = [f"{2019 + m // 12}-{m % 12 + 1:02d}" for m in range(18)]
    days = np.diff(np.arange("2019-01", "2020-08", dtype="M8[M]").astype("M8[D]")).astype(int)
    ax = pm.fit(pm.times(months, 10 * days), "uniform").plot(ax=axes())
    assert [bar.get_height() for bar in ax.patches] == approx([1 / 365] * 12)


def test_a_rootogram_hangs_from_the_fit():
    fit = pm.fit(DEATHS, "poisson")
    bars = fit.plot("rootogram", axes()).patches
    assert [bar.get_y() + bar.get_height() for bar in bars] == approx(
        np.sqrt(1096 * fit.pdf(range(10)))
    )


def test_a_comparison_overlays_its_models_and_groups_get_panels():
    legend = pm.compare(DEATHS, ["poisson", "2*poisson"]).plot(ax=axes()).get_legend()
    assert [text.get_text() for text in legend.get_texts()] == ["Data", "2*poisson", "poisson"]
    figure = pm.fit_each({r"$\frac{": DEATHS, "_b": WORKED}, "poisson").plot(path="plot.png")
    assert [ax.get_title() for ax in figure.axes] == [r"$\frac{", "_b"]


@pytest.mark.parametrize(
    ("kind", "named"), [("rose", "rootogram"), ("trace", "EM"), ("shifts", "no unknown shift")]
)
def test_a_plot_that_does_not_apply_is_refused(kind, named):
    with pytest.raises(pm.InputError, match=named):
        pm.fit(DEATHS, "poisson").plot(kind, axes())
