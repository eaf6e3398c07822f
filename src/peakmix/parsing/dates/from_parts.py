"""Putting the parts of times together, and refusing those that do not exist."""

from dataclasses import replace
from typing import Any

import numpy as np

from peakmix.parsing.dates.ambiguity import ORDER_WORDS, settle_beside, settle_order, settle_period
from peakmix.parsing.dates.clock import (
    DAY,
    FIRST_MONDAY,
    HOUR,
    MINUTE,
    SECOND,
    WEEK,
    Cycle,
    first_week_start,
    month_start,
    year_start,
)
from peakmix.parsing.dates.parts import Parts
from peakmix.parsing.dates.stamps import Stamps, Style

_NO_WEEK_53 = {
    "iso": "{} does not exist: that year has 52 ISO weeks. If these are MMWR (epidemiological) "
    'weeks, give weeks="mmwr" (--weeks mmwr).',
    "mmwr": "{} does not exist: that year has 52 MMWR weeks. If these are ISO weeks, "
    'give weeks="iso" (--weeks iso).',
}


def assemble(parts: Parts, names: str, repeats: Cycle | None, style: Style) -> Stamps:
    """The times that the parts spell."""
    notes = []
    if "first" in parts:
        style = replace(style, date_order=(order := settle_order(parts, style.date_order)))
        notes.append(f"Dates were read with the {ORDER_WORDS[order]}.")
    if "beside" in parts:
        if settle_beside(parts):
            names, repeats = "month", None
        notes.append(f"The number beside each month was read as a {'day' if repeats else 'year'}.")
    if "period" in parts and settle_period(parts, style.weeks):
        names, style = "week", replace(style, weeks=style.weeks or "iso")
    if repeats == "day":
        date = 0
    elif repeats == "week":
        date = FIRST_MONDAY + parts.checked("weekday", 1, 7, "") * DAY
    elif repeats == "year":
        # 1970 stands in for a year of 365 days, and 1972 for one of 366.
        is_leap = ((parts["month"] == 2) & (parts["day"] == 29)) | (parts["ordinal"] == 366)
        date = _date(parts, np.int64(1972 if is_leap.any() else 1970))
        date += parts.checked("week", 1, 53, "{} has no such week.") * WEEK
    else:
        year = _year(parts)
        date = _date(parts, year)
        if "week" in parts:
            weeks = style.weeks or "iso"
            date = np.where(parts["week"] >= 0, _week_date(parts, year, weeks), date)
            first_day = "Sunday" if weeks == "mmwr" else "Monday"
            notes.append(f"Weeks are {weeks.upper()} weeks, from {first_day}.")
    time = _time_of_day(parts)
    at = date + (time % DAY if repeats == "day" else time)
    return Stamps(at, parts.present, names, style, repeats, tuple(notes))


def _year(parts: Parts) -> Any:
    year = parts["year"].astype(np.int64)
    if "two_digit_year" in parts:
        year += (parts["two_digit_year"] > 0) * np.where(year < 50, 2000, 1900)
    parts.refuse(year == 0, "{} has no such year.")
    return np.where(parts.present, year, 1970)


def _date(parts: Parts, year: Any) -> Any:
    month = (year - 1970) * 12 + parts.checked("month", 1, 12, "{} has no such month.")
    month += 3 * parts.checked("quarter", 1, 4, "{} has no such quarter.")
    # Looking months up is far quicker than converting each row.
    first = month.min()
    edges = month_start(np.arange(first, month.max() + 2))
    date = edges[month - first]
    if "day" in parts:
        n_days = (np.diff(edges) // DAY)[month - first]
        date += (
            parts.checked("day", 1, n_days, "{} does not exist: its month has no such day.") * DAY
        )
    if "ordinal" in parts:
        n_days = (year_start(year + 1) - year_start(year)) // DAY
        date += parts.checked("ordinal", 1, n_days, "{} has no such day of the year.") * DAY
    return date


def _week_date(parts: Parts, year: Any, weeks: str) -> Any:
    start = first_week_start(year, weeks)
    start += parts.checked("week", 1, 53, "{} has no such week: weeks run from 1 to 53.") * WEEK
    parts.refuse(start >= first_week_start(year + 1, weeks), _NO_WEEK_53[weeks])
    return start + parts.checked("weekday", 1, 7, "{} has no such day of the week.") * DAY


def _time_of_day(parts: Parts) -> Any:
    if "hour" not in parts:
        return 0
    problem = "{} has no such time of day."
    hour = parts.checked("hour", 0, 24, problem)
    if "afternoon" in parts:
        half = parts["afternoon"]
        parts.refuse(((half == 0) & (hour > 12)) | ((half == 1) & (hour % 24 == 0)), problem)
        hour = np.where(half >= 0, hour % 12 + 12 * half, hour)
    time = hour * HOUR + parts.checked("minute", 0, 59, problem) * MINUTE
    # A leap second counts with the second before it.
    time += np.minimum(parts.checked("second", 0, 60, problem), 59) * SECOND
    if "fraction" in parts:
        time += np.maximum(parts["fraction"], 0) * parts["tick"]
    parts.refuse(time > DAY, problem)
    return time
