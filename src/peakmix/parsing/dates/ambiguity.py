"""What one cell leaves open and the whole column settles."""

import numpy as np

from peakmix.arrays import Bools
from peakmix.parsing.dates.parts import Parts

_ORDERS = {
    "dmy": {"first": "day", "middle": "month", "last": "year"},
    "mdy": {"first": "month", "middle": "day", "last": "year"},
    "ymd": {"first": "year", "middle": "month", "last": "day"},
}
ORDER_WORDS = {"dmy": "day first", "mdy": "month first", "ymd": "year first"}


def settle_order(parts: Parts, order: str | None) -> str:
    """Turn the numbers of dates such as 01/02/03 into a day, a month and a year."""
    rows = parts["first"] >= 0
    wrong = {name: rows & ~_possible(parts, name) for name in _ORDERS}
    if order is None:
        order = _only_order(parts, rows, wrong)
    parts.refuse(wrong[order], f"{{}} is not a date with the {ORDER_WORDS[order]}.")
    parts.put("two_digit_year", parts["last"] >= 0, 1)
    for place, part in _ORDERS[order].items():
        parts.rename(place, part)
    return order


def settle_beside(parts: Parts) -> bool:
    """Decide whether the 08 of "Jan-08" is a year, and if not make it a day."""
    rows = parts.present
    numbers = np.unique(parts["beside"][rows])
    # Years follow one another, each with most of its months. Days run on to the 30th.
    in_a_run = numbers[-1] - numbers[0] == len(numbers) - 1 and numbers[-1] < 30
    is_monthly = len(np.unique(parts["month"][rows])) >= 6 or (parts["joined"][rows] > 0).all()
    are_years = bool(
        (parts["two_digit_beside"][rows] > 0).all()
        and (numbers[0] == 0 or numbers[-1] > 31 or (in_a_run and is_monthly))
    )
    parts.rename("beside", "year" if are_years else "day")
    if are_years:
        parts.put("two_digit_year", rows, 1)
    return are_years


def settle_period(parts: Parts, weeks: str | None) -> bool:
    """Decide whether the 07 of "2020-07" is a week, and if not make it a month."""
    numbers = np.unique(parts["period"][parts.present])
    only_these = numbers[0] >= 0
    # One number above 12 is a slip. Several, each with the one before it, are weeks.
    are_weeks = bool(only_these and (weeks or (np.diff(numbers[numbers >= 12]) == 1).sum() >= 4))
    if not are_weeks:
        parts.refuse(
            parts["period"] > 12,
            "{} has no such month. If these are week numbers, say which kind: "
            'weeks="iso" or "mmwr" (--weeks).',
        )
    parts.rename("period", "week" if are_weeks else "month")
    return are_weeks


def _possible(parts: Parts, order: str) -> Bools:
    place = {part: place for place, part in _ORDERS[order].items()}
    day, month = parts[place["day"]], parts[place["month"]]
    has_year = parts[f"two_digit_{place['year']}"] > 0
    if order != "ymd":
        has_year |= parts["year"] >= 0
    return has_year & (day >= 1) & (day <= 31) & (month >= 1) & (month <= 12)


def _only_order(parts: Parts, rows: Bools, wrong: dict[str, Bools]) -> str:
    orders = [order for order in _ORDERS if not wrong[order].any()]
    if not orders:
        parts.refuse(wrong["dmy"] & wrong["mdy"] & wrong["ymd"], "{} is not a date.")
        likeliest = min(_ORDERS, key=lambda order: (wrong[order].sum(), -wrong[order].argmax()))
        others = [wrong[order] & ~wrong[likeliest] for order in _ORDERS if order != likeliest]
        example = parts.cells[int(max(others, key=np.any).argmax())]
        parts.refuse(
            wrong[likeliest],
            f"{{}} is not a date with the {ORDER_WORDS[likeliest]}, as {example!r} is. "
            "Write every date in one order.",
        )
    if "ymd" in orders and len(orders) > 1:
        # A column holds many more days of the month than years.
        n_first, n_last = (len(np.unique(parts[place][rows])) for place in ("first", "last"))
        if n_first >= max(20, 2 * n_last):
            orders.remove("ymd")
        elif n_last >= max(20, 2 * n_first) and parts["last"].max() >= 30:
            orders = ["ymd"]
    differ = rows if "ymd" in orders else rows & (parts["first"] != parts["middle"])
    if len(orders) > 1:
        meanings = " or the ".join(ORDER_WORDS[order] for order in orders)
        options = " or ".join(f'"{order}"' for order in orders)
        parts.refuse(
            differ,
            f"{{}} is ambiguous: it may have the {meanings}, and no other row settles it. "
            f"Give date_order={options} (--date-order).",
        )
    return orders[0]
