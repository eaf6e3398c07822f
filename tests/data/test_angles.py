import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from peakmix.data.angles import angles
from peakmix.errors import InputError

DRAWS = np.degrees(np.random.default_rng(1).vonmises(1, 1, 300))


def rounded(step, origin=0):
    return np.rint((DRAWS - origin) / step) * step + origin


def degrees(sample):
    return np.degrees(sample.cells.centre).round(9).tolist()


def test_values_are_wrapped_sorted_and_merged():
    sample = angles([360, -10, 0, 350, None, -1e-20], unit="degrees", resolution=0)
    assert (degrees(sample), sample.cells.weights.tolist(), sample.skipped) == ([0, 350], [3, 2], 1)
    assert_allclose(np.degrees(sample.rows().centre), [0, 350, 0, 350, np.nan, 0])


@pytest.mark.parametrize(
    ("keywords", "period"),
    [
        ({"unit": "hours"}, 24),
        ({"unit": "degrees", "axial": True}, 180),
        ({"unit": "degrees", "period": 180, "axial": True}, 180),
        ({"period": 360, "axial": True}, 180),
        ({"unit": "hours", "period": "12.42"}, 12.42),
    ],
)
def test_periods(keywords, period):
    sample = angles([3], **keywords)
    assert sample.axis.period == period
    assert_allclose(sample.cells.centre, 2 * np.pi * 3 / period)


@pytest.mark.parametrize(
    ("values", "unit", "step"),
    [
        (DRAWS, "degrees", 0),
        (rounded(1), "degrees", 1),
        (rounded(0.1), "degrees", 0.1),
        (rounded(10), "degrees", 10),
        (rounded(10, 5), "degrees", 10),
        (rounded(10) + 1.2345678, "degrees", 10),
        (np.floor(rounded(22.5) % 360 + 0.5), "degrees", 22.5),
        (np.radians(rounded(5)), "radians", np.radians(5)),
        (np.radians(rounded(1)).round(3), "radians", np.radians(1)),
        (np.radians(rounded(1)).astype(np.float32), "radians", np.radians(1)),
        (np.radians(DRAWS).round(2), "radians", 0.01),
        (np.radians(DRAWS).round(3), "radians", 0),
        ((rounded(0.25) / 15).round(4), "hours", 1 / 60),
        (np.repeat([0, 90, 180, 270], 5), "degrees", 90),
        (np.repeat([0, 180], 50), "degrees", 0),
        ([359, 0, 1], "degrees", 0),
        ([40] * 20, "degrees", 0),
        (["N", "e", "South"], None, 90),
        (["N", "south-west", "Calm"], None, 45),
        (["N", "North North East"], "radians", np.pi / 8),
    ],
)
def test_automatic_resolution(values, unit, step):
    sample = angles(values, unit=unit)
    assert sample.resolution == pytest.approx(step)
    assert_allclose(sample.cells.width, step * 2 * np.pi / sample.axis.period)


def test_chance_seldom_makes_a_grid_too_coarse():
    generator = np.random.default_rng(2)
    samples = (generator.integers(0, 360, n) for n in range(3, 13) for _ in range(100))
    assert sum(angles(values, unit="degrees").resolution > 1 for values in samples) <= 2


def test_compass_points_written_as_whole_degrees_return_to_their_places():
    values = np.floor(np.arange(16) * 22.5 + 0.5)
    assert degrees(angles(values, unit="degrees")) == (np.arange(16) * 22.5).tolist()


def test_text():
    sample = angles(["45°", "12,5 °", "WSW", "Variable", "calm", ""], resolution=0)
    assert (degrees(sample), sample.skipped, sample.axis.unit) == ([12.5, 45, 247.5], 3, "degrees")


@given(st.lists(st.integers(-36, 36), min_size=2), st.sampled_from([10, 2.5, 0.7071067]))
def test_pooling_and_weights_equal_the_rows_at_once(steps, step):
    values = np.array(steps) * step
    whole = angles(values, unit="degrees")
    for other in (
        angles(values[1:], unit="degrees") + angles(values[:1], unit="degrees"),
        angles(*np.unique(values, return_counts=True), unit="degrees"),
    ):
        assert (other.resolution, other.notes) == (whole.resolution, whole.notes)
        assert_array_equal(other.cells.centre, whole.cells.centre)
        assert_array_equal(other.cells.weights, whole.cells.weights)


@pytest.mark.parametrize(
    "nontargets",
    [
        [[130, 50], [], [None, 0]],
        np.array([[130, 50], [np.nan, np.nan], [np.nan, 0]]),
        pd.DataFrame({"a": [130, None, None], "b": [50, None, 0]}),
        [[130, None, None], [50, None, 0]],
    ],
)
def test_targets(nontargets):
    sample = angles([15, 350, 100], unit="degrees", target=[10, 10, 90], nontargets=nontargets)
    assert sample.axis.about_target
    assert degrees(sample) == [5, 10, 340]
    assert_allclose(np.degrees(sample.cells.nontargets), [[40, 120], [270, np.nan], [np.nan] * 2])
    plain = angles([1], unit="degrees", target=0)
    assert np.isnan((sample + plain).cells.nontargets[0]).all()


def test_errors_have_the_resolution_of_the_responses():
    assert angles(rounded(2), unit="degrees", target=DRAWS[::-1]).resolution == 2


def test_many_angles_keep_their_moments_whole_or_pooled():
    values = np.random.default_rng(3).vonmises(0, 2000, 300_000)
    pooled = angles(values[:200_000], unit="radians") + angles(values[200_000:], unit="radians")
    for sample in (angles(values, unit="radians"), pooled):
        cells = sample.cells
        assert len(cells.centre) <= 65_536
        assert (np.diff(cells.centre) > 0).all()
        for order in (0, 1, 30):
            moment = cells.weights @ np.exp(1j * order * cells.centre)
            assert abs(moment - np.exp(1j * order * values).sum()) < 1e-6


def test_like_takes_any_number():
    sample = angles(np.radians(rounded(10)), unit="radians")
    rows = sample.like([100, 0.123]).rows()
    assert_allclose(rows.centre, [100 % (2 * np.pi), 0.123])
    assert_allclose(rows.width, np.radians(10))


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: angles([20, 45, 310], unit="radians"), "20 is too large.*look like degrees"),
        (lambda: angles([5, -5, 10], unit="radians"), "10 is too large.*look like degrees"),
        (lambda: angles([20, 999], unit="degrees"), "999 is more than two cycles"),
        (lambda: angles([np.inf], period=5), "inf is too large"),
        (lambda: angles([1, 2]), "need a unit"),
        (lambda: angles([1], unit="grads"), "'grads' is not known"),
        (lambda: angles([1], period=0), "above 0"),
        (lambda: angles(["45°"], unit="radians"), "written in degrees"),
        (lambda: angles(["N", "NNX"]), r"values\[1\]: 'NNX'"),
        (lambda: angles([1], period=9, resolution=5), "more than half"),
        (lambda: angles([1], period=9, nontargets=[2]), "need a target"),
        (lambda: angles([1, 2], period=9, target=[2]), "2 values but 1 in target"),
        (lambda: angles([None], period=9), "no data"),
        (lambda: angles([1], period=9) + angles([1], period=8), "same unit and period"),
    ],
)
def test_refusals(make, message):
    with pytest.raises(InputError, match=message):
        make()
