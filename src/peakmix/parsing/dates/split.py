"""What a reader of tables needs to know of times: which columns hold them, and how parts join."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from peakmix.errors import InputError
from peakmix.parsing.columns import to_series
from peakmix.parsing.dates.clock import DAY, SECOND
from peakmix.parsing.dates.from_numbers import SERIAL_OF_1970, SERIALS
from peakmix.parsing.dates.from_text import ShapedText
from peakmix.parsing.dates.names import plain
from peakmix.parsing.dates.shapes import layout_of
from peakmix.parsing.dates.stamps import Style
from peakmix.parsing.numbers import blank_missing

if TYPE_CHECKING:
    import polars as pl

_HEAD = 200
_HEADERS = {
    word: part
    for part, words in {
        "year": "year yr yyyy jahr annee an ano anno jaar rok год 년 연도 년도 年",
        "month": "month mon mm monat mois mes mese maand месяц 월 月",
        "week": "week wk ww kw woche kalenderwoche meldewoche semaine semana settimana 주 주차 週",
        "day": "day dd doy dayofmonth dayofyear tag jour dia giorno dag день 일 日",
        "date": "date datum data fecha дата 날짜 일자 日付 日期",
        "hour": "hour hr hh stunde heure uur час 시 時",
        "minute": "minute min minuto minuut 분 分",
        "second": "second sec ss sekunde seconde segundo 초 秒",
        "time": "time clock timeofday zeit uhrzeit hora ora tijd время 시간 시각 時刻",
    }.items()
    for word in words.split()
}
_QUALIFIERS = re.compile(r"^(iso|mmwr|epi|calendar|cal|local)|(number|num|no|nr|utc|gmt)$")
_TOGETHER = [
    {*date.split(), *clock.split()}
    for date in ("", "date", "year month day", "year day", "day")
    for clock in ("", "time", "hour", "hour minute", "hour minute second")
] + [set(parts.split()) for parts in ("year month", "year week", "month day", "month", "week")]


def looks_like_time(column: pl.Series) -> bool:
    """Whether most of a column's first cells are plainly times. Bare numbers never are."""
    import polars as pl

    head = to_series(column.head(_HEAD)).drop_nulls()
    if head.dtype != pl.String or head.is_empty():
        return head.dtype.is_temporal() and head.dtype != pl.Duration
    shaped = ShapedText.of(head)
    shapes = [s for s in map(shaped.shapes.__getitem__, shaped.shape_of_row) if s is not None]
    allowed_misses = len(shapes) // 5
    for shape in shapes:
        if (re.fullmatch("[0.,]*", shape) and shape.count(".") < 2) or not _names_a_time(shape):
            allowed_misses -= 1
            if allowed_misses < 0:
                return False
    return bool(shapes)


def month_numbers(names: Sequence[Any]) -> list[int] | None:
    """The month (1 to 12) of each name, if all are names of different months; else None."""
    import polars as pl

    shaped = ShapedText.of(pl.Series([str(name) for name in names] or [""]))
    for shape in shaped.shapes:
        layout = layout_of(shape or "")
        if layout is None or (layout.names, layout.repeats) != ("month", "year"):
            return None
    with suppress(InputError):
        months: list[int] = (
            shaped.stamps(Style()).at.astype("M8[us]").astype("M8[M]").astype(int) + 1
        ).tolist()
        return months if len(set(months)) == len(months) else None
    return None


def part_named(header: str) -> str | None:
    """The part of a time that a header names, as "iso_week" names the week."""
    word = re.sub(r"\(.*\)|[\W_]", "", plain(header))
    return _HEADERS.get(word) or _HEADERS.get(_QUALIFIERS.sub("", word))


def join_parts(parts: Mapping[str, Any]) -> pl.Series:
    """Columns that each hold a part of a time, as one column that `times` accepts.

    A row that lacks any part is missing. Week numbers keep their kind (ISO or MMWR) open.
    """
    import polars as pl

    if not parts or set(parts) not in _TOGETHER:
        raise InputError(
            f"A time cannot be made from {', '.join(parts) or 'no columns'}. Use year and month, "
            "year and week, or year, month and day; a date and a time; or hour and minute."
        )
    columns = {part: to_series(column, part) for part, column in parts.items()}
    if set(parts) in ({"date"}, {"time"}):
        return next(iter(columns.values()))
    text = pl.DataFrame({part: _as_text(part, column) for part, column in columns.items()})
    pieces = [piece for piece in (_date(text), _clock(text)) if piece is not None]
    return text.select(pl.concat_str(pieces, separator=" ").alias("time")).to_series()


def _names_a_time(shape: str) -> bool:
    layout = layout_of(shape)
    # "W1", "M2", "Q3" and "5h" are more often labels or durations.
    is_label = layout and layout.repeats and re.fullmatch("[A-Za-z]0+|0+ ?h", shape)
    return layout is not None and layout.names != "year" and not is_label


def _as_text(part: str, column: pl.Series) -> pl.Series:
    import polars as pl

    if column.dtype == pl.Duration:
        column = column.dt.total_microseconds() / DAY
    elif column.dtype == pl.Datetime:
        column = column.dt.time() if part in ("time", "hour") else column.dt.date()
    text = blank_missing(column).str.replace(r"^([0-9]+)[.,]0+$", "$1")
    if part in ("date", "day"):
        text = text.str.replace(r"[ T]00:00(:00(\.0+)?)?$", "")
    if part == "date":
        serial = text.cast(pl.Int32, strict=False)
        dates = (serial - SERIAL_OF_1970).set(~serial.is_between(*SERIALS).fill_null(False), None)
        return dates.cast(pl.Date).cast(pl.String).fill_null(text)
    if part == "time":
        text = text.str.replace(r"^(1899-12-3[01]|1900-01-01)[ T]", "")
        day = text.str.extract(r"^(0?[.,][0-9]+)$").str.replace(",", ".").cast(pl.Float64)
        clock = ((day * 86_400).round().clip(0, 86_399).cast(pl.Int64) * SECOND * 1000).cast(
            pl.Time
        )
        return clock.cast(pl.String).fill_null(text)
    # "KW 7", "2008년" and "3월" say again what their column is.
    return text.str.replace(r"^(?i:[a-z]{0,2}w|wk|week|m) ?([0-9]+)$", "$1").str.replace(
        r"^([0-9]+) ?(?:[년월일주시분초年月日週時分秒]|주차)$", "$1"
    )


def _date(text: pl.DataFrame) -> pl.Expr | None:
    import polars as pl

    def marked(part: str, mark: str) -> pl.Expr:
        return pl.col(part).str.replace(r"^([0-9]+)$", mark + "${1}")

    parts = [part for part in ("date", "year", "month", "week", "day") if part in text.columns]
    if parts == ["day"] and 0 < (_largest(text["day"]) or 0) <= 31:
        raise InputError(
            "Day numbers up to 31 may count from the start of a week, a month or a year. "
            "Add the month, or use dates or the names of weekdays."
        )
    pieces = {
        "date": pl.col("date"),
        "year": pl.col("year"),
        "month": pl.col("month") if "year" in parts else marked("month", "month "),
        "week": marked("week", "W"),
        "day": pl.col("day") if "month" in parts else marked("day", "doy "),
    }
    if parts == ["month", "day"]:
        pieces["day"] = pl.col("day") + "일"
    if not parts:
        return None
    joined = pl.concat_str([pieces[part] for part in parts], separator="-")
    if parts[0] != "year":
        return joined
    # A column such as "2019-W07" already holds its year.
    finest = pl.col(parts[-1])
    return pl.when(finest.str.contains("[0-9]{4}")).then(finest).otherwise(joined)


def _clock(text: pl.DataFrame) -> pl.Expr | None:
    import polars as pl

    parts = [part for part in ("time", "hour", "minute", "second") if part in text.columns]
    if not parts:
        return None
    if len(parts) > 1:
        return pl.concat_str([pl.col(part).str.zfill(2) for part in parts], separator=":")
    cell, column = pl.col(parts[0]), text[parts[0]]
    is_number = cell.str.contains("^[0-9]+$")
    if column.str.contains("^[0-9]{3,6}$").any():
        digits = cell.str.zfill(6 if column.str.contains("^[0-9]{5,6}$").any() else 4)
        clock = digits.str.replace_all("([0-9]{2})", "${1}:").str.strip_suffix(":")
        return pl.when(is_number).then(clock).otherwise(cell)
    # Among fractions of a day, which are clock times by now, a bare 0 is midnight.
    ending = ":00" if column.str.contains(":", literal=True).any() else "h"
    return pl.when(is_number).then(cell + ending).otherwise(cell)


def _largest(text: pl.Series) -> int | None:
    import polars as pl

    largest = text.cast(pl.Int64, strict=False).max()
    return largest if isinstance(largest, int) else None
