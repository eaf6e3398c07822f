"""What a reader of tables needs to know of times: which columns and headers hold them."""

from __future__ import annotations

import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from peakmix.errors import InputError
from peakmix.parsing.columns import by_kind, to_series
from peakmix.parsing.dates.clock import month_of
from peakmix.parsing.dates.column import read_stamps
from peakmix.parsing.dates.from_text import ShapedText
from peakmix.parsing.dates.names import plain, weekday_language
from peakmix.parsing.dates.records import Style
from peakmix.parsing.dates.shapes import layout_of
from peakmix.parsing.lazy import pl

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
        "half": "ampm meridiem meridian",
    }.items()
    for word in words.split()
}
_QUALIFIERS = re.compile(
    r"^(iso|mmwr|epi|calendar|cal|local|year|yyyy)+(?=.)|(number|num|no|nr|utc|gmt)$"
)
# YYYYWW, YYYYMM and YYYYMMDD.
_IN_DIGITS = r"^(19|20)\d\d((0[1-9]|[1-4]\d|5[0-3])|(0[1-9]|1[0-2])(0[1-9]|[12]\d|3[01]))(\.0)?$"


def looks_like_time(column: pl.Series) -> bool:
    """Whether most of a column's first cells are plainly times. One bare number never is."""
    number, time, text, _ = by_kind(to_series(column.head(_HEAD)))
    if time.count():
        return column.dtype != pl.Duration and 5 * time.count() >= number.count()
    digits = text.fill_null(number.cast(pl.String)).drop_nulls().unique()
    if len(digits) >= 5 and 5 * digits.str.contains(_IN_DIGITS).sum() > 4 * len(digits):
        return True
    shaped = ShapedText.of(text, daily=True)
    shapes = [shape for row in shaped.shape_of_row if (shape := shaped.shapes[row])]
    language, n_cells = (
        weekday_language(shapes),
        len(shapes) + shaped.is_number.sum() + number.count(),
    )
    misses = n_cells - len(shapes)
    for shape in shapes:
        misses += not _names_a_time(shape, language)
        if misses > n_cells // 5:
            return False
    return bool(shapes)


def month_numbers(names: Sequence[Any]) -> list[int] | None:
    """The month (1 to 12) of each name, if all are names of different months; else None."""
    with suppress(InputError):
        stamps = read_stamps([str(name) for name in names], Style())
        months: list[int] = (month_of(stamps.at) + 1).tolist()
        if (stamps.names, stamps.repeats) == ("month", "year") and stamps.present.all():
            return months if len(set(months)) == len(months) else None
    return None


def part_named(header: str) -> str | None:
    """The part of a time that a header names, as "iso_week" names the week."""
    word = re.sub(r"\(.*\)|[\W_]", "", plain(header))
    return _HEADERS.get(word) or _HEADERS.get(_QUALIFIERS.sub("", word))


def _names_a_time(shape: str, language: str | None) -> bool:
    if (layout := layout_of(shape, language)) is None or layout.kind[0] == "year":
        return False
    # "W1", "M2", "Q3" and "5h" are more often labels or durations.
    is_label = layout.kind[1] and re.fullmatch("[A-Za-z]0+|0+ ?[hs]", shape)
    return not is_label and (shape.count(".") >= 2 or not re.fullmatch("[0.,]*", shape))
