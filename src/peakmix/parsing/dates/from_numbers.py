"""A column of plain numbers as times, where only one reading makes sense."""

from dataclasses import replace

import numpy as np

from peakmix.arrays import Floats
from peakmix.errors import CellError
from peakmix.parsing.columns import refuse_first
from peakmix.parsing.dates.clock import DAY, HOUR, MINUTE, SECOND, Cycle
from peakmix.parsing.dates.from_parts import assemble
from peakmix.parsing.dates.parts import Parts
from peakmix.parsing.dates.stamps import Stamps, Style
from peakmix.parsing.grid import find_grid

SERIAL_OF_1970 = 25_569
# Excel's day numbers for 1927 to 2099. Smaller numbers are more often something else.
SERIALS = (10_000, 73_050)
# Half of the last digit of a day written to five, or to six, decimal places.
_FIVE_PLACES, _SIX_PLACES = 5.1e-6 * DAY, 5.1e-7 * DAY


def from_numbers(values: Floats, style: Style, padded: bool = False) -> Stamps:
    """The times that numbers stand for. `padded` says that they were written like 0100."""
    present = ~np.isnan(values)
    seen = values[present]
    if not len(seen):
        return Stamps(np.zeros(len(values), np.int64), present, "day", style)
    low, high, whole = seen.min(), seen.max(), bool((seen == np.floor(seen)).all())
    daily = style.cycle == "day"

    def split(names: str, repeats: Cycle | None, note: str, **digits: int) -> Stamps:
        parts, rest = Parts(present, values), seen.astype(np.int64)
        for part, n_digits in reversed(digits.items()):
            rest, number = np.divmod(rest, 10**n_digits)
            parts.put(part, present, number)
        stamps = assemble(parts, names, repeats, style)
        return replace(stamps, notes=(f"Numbers were read as {note}.", *stamps.notes))

    if low >= 0 and high <= 1 and not whole and style.cycle in (None, "day"):
        return _from_days(values, style, "day", "fractions of a day")
    if SERIALS[0] <= low and high <= SERIALS[1]:
        return _from_days(values - SERIAL_OF_1970, style, None, "Excel dates")
    if low >= 0 and high <= 24 and daily and not padded:
        if whole:
            return split("hour", "day", "hours of the day", hour=2)
        _refuse_dotted_clock(values, seen)
        return _from_days(values / 24, style, "day", "hours from midnight")
    if whole and low >= 0 and high <= 2400 and (daily or padded):
        return split("time", "day", "clock times (HHMM)", hour=2, minute=2)
    if whole and low >= 1 and high <= 12 and style.cycle == "year" and not style.weeks:
        return split("month", "year", "months", month=2)
    if whole and low >= 1 and high <= 53 and style.weeks:
        return split("week", "year", "weeks of the year", week=2)
    if whole and low >= 1500_00 and high < 2200_00:
        if style.weeks or (seen % 100).max() in (52, 53):
            return split("week", None, "a year and a week", year=4, week=2)
        if (seen % 100).max() == 12:
            return split("month", None, "a year and a month", year=4, month=2)
    if whole and low >= 1500_00_00 and high < 2200_00_00:
        return split("day", None, "dates (YYYYMMDD)", year=4, month=2, day=2)
    if whole and low >= 1500e8 and high < 2200e8:
        return split("time", None, "timestamps", year=4, month=2, day=2, hour=2, minute=2)
    if whole and low >= 1500e10 and high < 2200e10:
        return split("time", None, "timestamps", year=4, month=2, day=2, hour=2, minute=2, second=2)
    raise _unreadable(values, seen)


def _from_days(days: Floats, style: Style, repeats: Cycle | None, what: str) -> Stamps:
    """Days and their fractions. Those that were once clock times become the same times again."""
    present = ~np.isnan(days)
    exact = np.where(present, days, 0.0) * DAY
    fractions, repeated = np.unique(days[present] % 1, return_counts=True)
    grid = find_grid(fractions, repeated.astype(float), 1.0) if repeats else None
    step = 0 if grid is None else round(grid.step * DAY)
    rounding, tick = None, 1
    if step and (step % MINUTE or (HOUR % step and step % HOUR)):
        rounding = step
    elif step or _all_near(fractions * DAY, MINUTE, _SIX_PLACES if repeats else _FIVE_PLACES):
        tick = MINUTE
    elif _all_near(fractions * DAY, SECOND, _SIX_PLACES):
        tick = SECOND
    else:
        rounding = 0
    at = np.rint(exact / tick).astype(np.int64) * tick
    note = f"Numbers were read as {what}."
    return Stamps(at % DAY if repeats else at, present, "time", style, repeats, (note,), rounding)


def _all_near(times: Floats, tick: int, slack: float) -> bool:
    return bool(np.abs(times - np.rint(times / tick) * tick).max() <= slack)


def _refuse_dotted_clock(values: Floats, seen: Floats) -> None:
    hundredths = np.unique(seen) * 100
    minutes = np.rint(hundredths) % 100
    if _all_near(hundredths, 1, 1e-3) and minutes.max() < 60 and (minutes % 25 > 0).sum() >= 5:
        refuse_first(
            values % 0.25 > 0,
            values,
            "{} may be decimal hours, or hours and minutes, as no decimal part is above .59. "
            "Write clock times with a colon, or read decimal hours as angles with the unit hours.",
            "values",
        )


def _unreadable(values: Floats, seen: Floats) -> CellError:
    typical = np.median(seen)
    advice = (
        "Give the cycle (day for hours or HHMM, year for months 1 to 12), or write the times as "
        "text, such as 2020-03, 2020-W11 or 14:30. For other numbers on a cycle, use angles "
        "with a period."
    )
    wrong = ~np.isnan(values)
    for low, high in ((0, 1), (1, 12), (0, 24), SERIALS, (1500_00_00, 2200_00_00)):
        stray = (values < low) | (values > high)
        if low <= typical <= high and 0 < stray.sum() <= len(seen) / 5:
            wrong = stray
            advice = f"Most of the others lie from {low} to {high}. Correct it, or blank it."
            break
    if 1e8 < typical < 1e19 and wrong.sum() == len(seen):
        advice = "If these are Unix times, convert them to timestamps in the local time zone."
    row = int(wrong.argmax())
    return CellError(f"{values[row]:.15g} cannot be read as a time. {advice}", row)
