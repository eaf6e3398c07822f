"""Any column that a user may hold (a list, an array, pandas, Polars), in one of two forms."""

from __future__ import annotations

import datetime as dt
from collections.abc import Iterable, Mapping, Set
from decimal import Decimal
from numbers import Real
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from peakmix.errors import CellError, InputError

if TYPE_CHECKING:
    import polars as pl


def to_numeric(column: Any, argument: str = "values") -> NDArray[Any] | None:
    """The column as integers or floats (NaN if missing), or None if it holds anything else.

    This makes no copy where it need not, and does not import Polars.
    """
    if _library(column) == "polars" and hasattr(column, "dtype"):
        if not column.dtype.is_numeric():
            return None
        array: NDArray[Any] = (
            column.cast(float) if column.dtype.is_decimal() else column
        ).to_numpy()
        return array
    array = _to_array(column, argument)
    if array.dtype.kind in "iuf":
        return array
    if array.dtype.kind != "O":
        return None
    items = [np.nan if _is_missing(item) else item for item in array]
    kinds = set(map(type, items))
    if bool in kinds or not all(issubclass(kind, Real | Decimal) for kind in kinds):
        return None
    try:
        return np.array(items, dtype=float)
    except (OverflowError, ValueError):
        return None


def to_series(column: Any, argument: str = "values") -> pl.Series:
    """The column as a Polars series, with null for what is missing.

    Timestamps keep their wall clock and lose their zone. Mixed kinds of value become text.
    """
    import polars as pl

    if isinstance(column, pl.Series):
        if column.dtype.is_nested():
            raise InputError(f"{argument} must be one column of values, not {column.dtype}.")
        if column.dtype == pl.Object:
            return to_series(column.to_list(), argument)
        if column.dtype == pl.Datetime:
            return column.dt.replace_time_zone(None)
        return (
            column.cast(pl.String) if column.dtype in (pl.Categorical, pl.Enum, pl.Null) else column
        )
    array = _to_array(column, argument)
    numeric = to_numeric(array, argument)
    if numeric is not None:
        return pl.Series(
            numeric.astype(float) if numeric.dtype.kind == "f" else numeric, nan_to_null=True
        )
    if array.dtype.kind in "Mm":
        unit = np.datetime_data(array.dtype)[0]
        if array.dtype.kind == "M" and unit in ("Y", "M"):
            return pl.Series(array.astype(str)).replace("NaT", None)
        is_date = array.dtype.kind == "M" and unit in ("W", "D")
        return pl.Series(array.astype("M8[D]" if is_date else f"{array.dtype.kind}8[us]"))
    items = [_plain(item) for item in array.tolist()]
    kinds = set(map(type, items)) - {type(None)}
    if len(kinds) != 1 or not kinds <= {str, dt.date, dt.datetime, dt.time, dt.timedelta}:
        items = [None if item is None else str(item) for item in items]
    try:
        return pl.Series(items, dtype=None if kinds else pl.String)
    except (UnicodeError, TypeError, OverflowError) as error:
        raise InputError(f"{argument} holds a value that cannot be read: {error}") from None


def check_length(length: int, n_rows: int, argument: str) -> None:
    """Refuse a companion column that does not have an entry for each value."""
    if length != n_rows:
        raise InputError(
            f"There are {n_rows:,} values but {length:,} in {argument}. Give one for each value."
        )


def refuse_first(wrong: NDArray[np.bool_], values: Any, problem: str, argument: str) -> None:
    """Raise for the first value that is `wrong`, if any. `problem` has {} in the value's place."""
    if wrong.any():
        index = int(wrong.argmax())
        value = values[index]
        shown = repr(value[:60]) if isinstance(value, str) else f"{value:.15g}"
        raise CellError(problem.replace("{}", shown, 1), index, argument)


def _library(column: Any) -> str:
    return type(column).__module__.partition(".")[0]


def _is_missing(item: Any) -> bool:
    if isinstance(item, float | np.floating):
        return bool(item != item)
    return item is None or type(item).__name__ in ("NAType", "NaTType", "MaskedConstant")


def _plain(item: Any) -> Any:
    if _is_missing(item):
        return None
    if isinstance(item, dt.datetime):
        return dt.datetime.combine(item.date(), item.time())
    if isinstance(item, dt.time):
        return item.replace(tzinfo=None)
    return item.decode(errors="replace") if isinstance(item, bytes) else item


def _to_array(column: Any, argument: str) -> NDArray[Any]:
    if isinstance(column, np.ma.MaskedArray):
        filler: Any = np.nan if column.dtype.kind in "iuf" else None
        column = np.where(np.ma.getmaskarray(column), filler, column.data)
    elif isinstance(column, range):
        column = np.arange(column.start, column.stop, column.step)
    elif isinstance(column, Mapping | Set):
        raise InputError(
            f"{argument} must be a column, not a {type(column).__name__}. "
            "For a frequency table, give the values and the weights as two lists."
        )
    elif getattr(getattr(column, "dtype", None), "tz", None) is not None:
        column = getattr(column, "dt", column).tz_localize(None)
    elif isinstance(column, str | bytes) or not isinstance(column, Iterable):
        column = [column]
    if hasattr(column, "__array__"):
        array = np.atleast_1d(np.asarray(column))
    else:
        items = list(column)
        try:
            # NumPy would turn a NaN among text into a word, and True among numbers into 1.
            plain = set(map(type, items)).isdisjoint((str, bytes, bool))
            array = np.array(items, dtype=None if plain else object)
        except ValueError:
            raise InputError(
                f"{argument} must be one column of values, not nested lists."
            ) from None
    if array.ndim == 2 and array.shape[1] == 1:
        return array[:, 0]
    if array.ndim != 1:
        raise InputError(
            f"{argument} must be one column, not a table of shape {array.shape}. "
            "Pick a column, or use peakmix.read."
        )
    return array
