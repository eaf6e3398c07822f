"""Any column as times."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from peakmix.errors import CellError, InputError
from peakmix.parsing.columns import refuse_first, to_series
from peakmix.parsing.dates.clock import DAY, written, year_start
from peakmix.parsing.dates.from_numbers import from_numbers
from peakmix.parsing.dates.from_text import ShapedText
from peakmix.parsing.dates.stamps import Stamps, Style
from peakmix.parsing.numbers import parse_numbers, to_floats

if TYPE_CHECKING:
    import polars as pl

# Below this many rows, finding the distinct ones costs more than it saves.
_WORTH_TALLYING = 2_000
# Spreadsheets and `strptime` put a bare clock time on one of the days up to 1 January 1900.
_DAYS_FOR_BARE_CLOCKS = (int(year_start(1900)) - 2 * DAY, int(year_start(1900)) + DAY)
_YEARS_1_TO_9999 = (int(year_start(1)), int(year_start(10_000)))


def read_stamps(values: Any, style: Style) -> Stamps:
    """Read a column strictly. A `CellError` names the first value that is not a time."""
    import polars as pl

    column = to_series(values)
    if column.null_count() == len(column):
        nothing = np.zeros(len(column), dtype=np.int64)
        return Stamps(nothing, nothing > 0, "day", style)
    if column.dtype == pl.String:
        stamps = _from_distinct_text(column, style)
    elif column.dtype.is_numeric():
        stamps = from_numbers(to_floats(column), style)
    elif column.dtype.is_temporal():
        stamps = _from_temporal(column, style)
    else:
        raise InputError(f"The values are of type {column.dtype}, and not dates or times.")
    if stamps.names != "time" or stamps.repeats or not stamps.present.any():
        return stamps
    at = stamps.at[stamps.present]
    if _DAYS_FOR_BARE_CLOCKS[0] <= at.min() and at.max() < _DAYS_FOR_BARE_CLOCKS[1]:
        return replace(stamps, at=stamps.at % DAY, repeats="day")
    return stamps if (at % DAY).any() else replace(stamps, names="day", bare_date=None)


def _from_distinct_text(text: pl.Series, style: Style) -> Stamps:
    import polars as pl

    if len(text) < _WORTH_TALLYING or 2 * text.approx_n_unique() > len(text):  # type: ignore[operator]
        return _from_text(text, style)
    text = text.fill_null("")
    distinct = text.unique(maintain_order=True)
    codes = text.cast(pl.Enum(distinct)).to_physical().to_numpy()
    try:
        stamps = _from_text(distinct, style)
    except CellError as error:
        raise CellError(error.problem, int((codes == error.index).argmax())) from None
    bare = None if stamps.bare_date is None else int((codes == stamps.bare_date).argmax())
    return replace(stamps, at=stamps.at[codes], present=stamps.present[codes], bare_date=bare)


def _from_text(text: pl.Series, style: Style) -> Stamps:
    shaped = ShapedText.of(text)
    if not shaped.is_numbers(style):
        return shaped.stamps(style)
    mark = "," if any("," in shape for shape in shaped.shapes if shape) else "."
    padded = bool(text.str.contains(r"^\s*0[0-9]{3}\s*$").any())
    return from_numbers(parse_numbers(text, "values", None, mark), style, padded)


def _from_temporal(column: pl.Series, style: Style) -> Stamps:
    import polars as pl

    present = column.is_not_null().to_numpy()
    ticks = column.to_physical().fill_null(0).to_numpy().astype(np.int64, copy=False)
    is_date, is_clock = column.dtype == pl.Date, column.dtype in (pl.Time, pl.Duration)
    unit = "day" if is_date else getattr(column.dtype, "time_unit", "ns")
    if unit == "ns":
        ticks = ticks // 1000
    tick = {"day": DAY, "ms": 1000}.get(unit, 1)
    low, high = (0, DAY + 1) if is_clock else _YEARS_1_TO_9999
    wrong = (ticks < low // tick) | (ticks >= -(-high // tick))
    if is_clock:
        problem = "A duration of {} hours is not a time of day."
        refuse_first(wrong, ticks * (24 * tick / DAY), problem, "values")
        return Stamps(ticks * tick % DAY, present, "time", style, "day")
    if wrong.any():
        raise CellError(
            f"This date is not between {written(low)} and {written(high - DAY)}.",
            int(wrong.argmax()),
        )
    return Stamps(ticks * tick, present, "day" if is_date else "time", style)
