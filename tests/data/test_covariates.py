import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_array_equal
from pytest import approx

import peakmix as pm

MONTHS = ["2021-01", "2021-02", "2021-03"]
MAKERS = {
    "counts": lambda **k: pm.counts([4, None, 1], **k),
    "angles": lambda **k: pm.angles([40, None, 10], unit="degrees", **k),
    "times": lambda **k: pm.times(MONTHS, [4, None, 1], **k),
}
PLAIN = {"age": [30, 41, None], "sex": ["f", None, "m"], "ill": [True, False, None]}


@pytest.mark.parametrize("kind", MAKERS)
@pytest.mark.parametrize("frame", [dict, pd.DataFrame, pl.DataFrame])
def test_columns_have_an_entry_for_each_row(kind, frame):
    data = MAKERS[kind](covariates=frame(PLAIN))
    assert_array_equal(data.columns["age"], [30, 41, np.nan])
    assert data.columns["sex"].tolist() == ["f", None, "m"]
    assert data.columns["ill"].tolist() == ["True", "False", None]
    assert (data.n, len(data.rows().weights)) == (MAKERS[kind]().n, 3)
    assert (data + data).columns["sex"].tolist() == ["f", None, "m"] * 2
    assert MAKERS[kind]().columns == {}


@pytest.mark.parametrize("kind", MAKERS)
def test_columns_that_do_not_fit_are_refused(kind):
    with pytest.raises(pm.InputError, match="3 values but 2 in the covariate 'age'"):
        MAKERS[kind](covariates={"age": [1, 2]})
    with pytest.raises(pm.InputError, match="frame"):
        MAKERS[kind](covariates=[1, 2, 3])
    with pytest.raises(pm.InputError, match="only one has the covariate 'age'"):
        MAKERS[kind](covariates=PLAIN) + MAKERS[kind]()


def test_numbers_that_are_categories_or_meet_text_are_text():
    a = pm.counts([1, 2], covariates={"x": pd.Categorical([7, None]), "y": [1, 2.5]})
    b = pm.counts([3], covariates={"x": ["a"], "y": ["b"]})
    assert {k: v.tolist() for k, v in (a + b).columns.items()} == {
        "x": ["7", None, "a"],
        "y": ["1", "2.5", "b"],
    }


def test_covariates_keep_the_rows_of_a_sample_of_any_size():
    n = 1_000_001
    data = pm.counts(np.ones(n, dtype=int), covariates={"x": np.zeros(n)})
    assert len((data + data).rows().first) == 2 * n


def test_each_row_has_its_time_and_amount():
    data = pm.times(MONTHS[:2] * 2, [3, 0, 2, None], exposure=[10, 10, 5, 5])
    assert data.row_times()[:3] == approx(2021 + np.array([15.5, 45, 15.5]) / 365, abs=1e-9)
    assert data.row_amounts().tolist() == [310, 280, 155, 0]
    assert data.series.amount.tolist() == [465, 280]
    assert pm.times(MONTHS, [1, 2, 3], absent="zero").row_amounts() is None
    assert pm.times(MONTHS, window="cycle").row_amounts() is None
    assert np.isnan(pm.times(["Jan", "Feb"]).row_times()).all()


@pytest.mark.parametrize("pooled", [False, True])
def test_seasons_keep_the_columns_of_their_rows(pooled):
    days = np.random.default_rng(0).integers(0, 1500, 900)
    dates = np.datetime64("2019-01-01") + days
    data = pm.times(dates, covariates={"day": days})
    if pooled:
        weeks = np.arange(0, 1500, 7)
        data += pm.times(dates.min() + weeks, 2, covariates={"day": days.min() + weeks + 3})
    seasons = data.seasons().values()
    assert sum(season.n for season in seasons) == data.n
    for season in seasons:
        assert season.rows().weights.sum() == season.series.cases.sum()
        assert 2019 + season.columns["day"] / 365.25 == approx(season.row_times(), abs=0.005)
