"""Times as they were written, before the span that each stands for is known."""

from dataclasses import dataclass
from typing import Any

from peakmix.arrays import Bools
from peakmix.errors import InputError
from peakmix.parsing.dates.clock import Cycle, Times

_CHOICES = {
    "cycle": ("year", "week", "day"),
    "date_order": ("dmy", "mdy", "ymd"),
    "weeks": ("iso", "mmwr"),
    "dated": ("start", "end"),
    "absent": ("zero", "unobserved"),
}


def choice(value: Any, keyword: str) -> Any:
    """One of a keyword's allowed words, or None."""
    if value is None:
        return None
    allowed = _CHOICES[keyword]
    if (word := str(value).strip().lower()) not in allowed:
        raise InputError(
            f"{keyword} must be {', '.join(allowed[:-1])} or {allowed[-1]}, not {value!r}."
        )
    return word


@dataclass(frozen=True)
class Style:
    """What the user said, or the column showed, about how its times are written."""

    cycle: Cycle | None = None
    date_order: str | None = None
    weeks: str | None = None


@dataclass(frozen=True, eq=False)
class Stamps:
    """The start of what each value names. Undated values lie in a stand-in cycle, near 1970."""

    at: Times  # (row,) meaningless where not present
    present: Bools  # (row,)
    names: str  # "year", "quarter", "month", "week", "day", "hour" or "time"
    style: Style
    repeats: Cycle | None = None  # the cycle of undated values, such as "Jan" or "07:25"
    notes: tuple[str, ...] = ()
    rounding: int | None = None  # for decimals, the width of the interval around each
    bare_date: int | None = None  # the first row that has no time of day, among rows that do
