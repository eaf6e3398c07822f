import datetime as dt
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from peakmix.data.angles import angles
from peakmix.data.counts import counts
from peakmix.errors import CellError, InputError
from peakmix.parsing.columns import by_kind, to_series
from peakmix.parsing.numbers import to_floats, to_weights


@pytest.mark.parametrize(
    "column",
    [
        [1, None, 3],
        (1.0, np.nan, Decimal(3)),
        ["1", float("nan"), " 3 "],
        ["１", "N/A", "3e0"],
        np.ma.array([1, 99, 3], mask=[0, 1, 0]),
        np.array([[1], [np.nan], [3]], dtype=np.float32),
        pd.Series([1, None, 3], dtype="Int64"),
        pd.Series(["1", None, "3"], dtype="category"),
        pl.Series([1, None, 3]),
        pl.Series(["1", "", "3"], dtype=pl.Categorical),
        pl.DataFrame({"x": [1, None, 3]}),
    ],
)
def test_any_column_becomes_floats(column):
    assert_array_equal(to_floats(column), [1, np.nan, 3])


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (["1,234", "2,5"], [1.234, 2.5]),
        (["1,234", "2.5"], [1234, 2.5]),
        (["1.234", "0.500"], [1.234, 0.5]),
        (["1.234", "1.234.567"], [1234, 1234567]),
        (["1\u202f234,5", "−2"], [1234.5, -2]),
        (["1'234.5", "12,34,567"], [1234.5, 1234567]),
    ],
)
def test_the_whole_column_settles_the_decimal_mark(text, expected):
    assert to_floats(text).tolist() == expected


@pytest.mark.parametrize(
    ("column", "message"),
    [
        (["7", "1.234"], "'1.234' is ambiguous"),
        (["1.5", "2,5"], "'2,5' is not a number with the decimal mark '.'"),
        (["1", "12 34"], "'12 34' is not a number"),
        (["1", "-"], "'-' is not a number"),
        (["1", "1e999"], "'1e999' is not a number"),
        ([1, True], "'True' is not a number"),
        ([1, np.inf], "inf is not a finite number"),
    ],
)
def test_a_bad_cell_is_named(column, message):
    with pytest.raises(CellError, match=message) as caught:
        to_floats(column, "exposure")
    assert (caught.value.index, caught.value.argument) == (1, "exposure")


@pytest.mark.parametrize("column", [{1: 2}, [[1, 2], [3, 4]], [[1], [2, 3]], pl.Series([[1]])])
def test_only_a_column_is_accepted(column):
    with pytest.raises(InputError, match="column"):
        to_floats(column)


def test_weights_are_checked():
    assert to_weights(2, 3).tolist() == [2, 2, 2]
    with pytest.raises(InputError, match="-1 is negative"):
        to_weights([1, -1], 2)
    with pytest.raises(InputError, match="3 values but 2 in weights"):
        to_weights([1, 1], 3)


def test_timestamps_keep_their_wall_clock():
    noon = dt.datetime(2020, 6, 1, 12)
    aware = noon.replace(tzinfo=dt.timezone(dt.timedelta(hours=9)))
    zoned = pl.Series([noon]).dt.replace_time_zone("Asia/Seoul")
    for column in ([aware], pd.Series([aware]), pd.DatetimeIndex([aware]), zoned):
        assert by_kind(to_series(column)).rows() == [(None, noon, None, 540)]


def test_months_stay_months():
    assert to_series(np.array(["2008-01", "NaT"], "M8[M]")).to_list() == ["2008-01", None]


CELLS = st.one_of(
    st.text("0123456789.,+-–<>=e° 'NSWto|!", max_size=8),
    st.text(st.characters(), max_size=5),
    st.floats(),
    st.integers(),
    st.sampled_from([None, True, b"\xff", 10**400, 1j, dt.date(2020, 1, 1), [1], Decimal("NaN")]),
)


@settings(max_examples=250)
@given(st.lists(CELLS, max_size=3))
def test_any_cells_give_finite_cells_or_a_refusal(cells):
    for make in (
        lambda: counts(cells).cells.first,
        lambda: angles(cells, unit="degrees").cells.centre,
        lambda: counts(range(len(cells)), cells).cells.weights,
    ):
        try:
            result = make()
        except InputError:
            continue
        assert np.isfinite(result).all()


def mixed(*cells):
    """A workbook's column, as the reader hands it over."""
    schema = {"number": pl.Float64, "time": pl.Datetime("us"), "text": pl.String}
    kinds = (float, dt.datetime, str)
    rows = [[cell if isinstance(cell, kind) else None for kind in kinds] for cell in cells]
    return pl.DataFrame(rows, schema, orient="row").to_struct()


def test_numbers_beside_text_keep_their_value():
    assert_array_equal(to_floats(mixed(1.125, "2,5", None)), [1.125, 2.5, np.nan])
    assert counts(mixed(2.0, "3+")).cells.last.tolist() == [2, np.inf]
    assert np.degrees(angles(mixed(22.5, "E")).cells.centre) == pytest.approx([22.5, 90])


@pytest.mark.parametrize("cell", [dt.datetime(2024, 1, 2), "2-Jan", "2024-01-02"])
def test_a_class_that_became_a_date_is_named(cell):
    with pytest.raises(CellError, match=r"values\[1\].* is a date.*class such as 1-2"):
        counts(mixed(0.0, cell, "6+"))


def test_a_duration_is_not_a_number():
    with pytest.raises(CellError, match="duration"):
        counts(pd.to_timedelta([3, 4], "D"))


def test_rounding_noise_is_not_a_fraction():
    data = counts([7.000000000000001, 0.1 + 0.2 - 0.3], [(1.1 - 1) * 10, 1e-15])
    assert (data.cells.first.tolist(), data.cells.weights.tolist()) == ([0, 7], [1e-15, 1])
    for value in (7.000001, 1e11 + 0.05):
        with pytest.raises(CellError, match="whole"):
            counts([value])
