"""Whether a table shows that its dates are the last days of their periods."""

import numpy as np

from peakmix.errors import InputError
from peakmix.parsing.dates import Style, read_stamps
from peakmix.parsing.dates.clock import DAY, FIRST_MONDAY, WEEK, first_week_start, month_of
from peakmix.reading.cells import narrowed
from peakmix.reading.columns.plan import ColumnPlan, ask
from peakmix.reading.columns.profile import Profile

_ENDING = r".*(week|wk|period)( end| ?end(ing.*|ed| ?date))|end ?(of )?(week|period|date)"
_STARTING = r".*(start|begin|commenc).*"
_FRIDAY, _SATURDAY, _SUNDAY = 4, 5, 6


def are_ends(profile: Profile, plan: ColumnPlan) -> bool:
    """By the header, or by a column of the weeks' numbers."""
    if plan.kind != "times" or plan.value is None or not plan.cases:
        return False
    if profile.says(plan.value, f"{_ENDING}|{_STARTING}"):
        return not profile.says(plan.value, _STARTING)
    if (
        "week" not in profile.parts
        or profile.contents[week := profile.parts.index("week")] != "numbers"
    ):
        return False
    try:
        style = Style(date_order=profile.options.date_order)
        stamps = read_stamps(narrowed(profile.top[str(plan.value)]), style)
    except InputError:
        return False  # reading the column will say what is wrong, and where
    at, numbers = stamps.at[stamps.present], profile.numbers(week)[stamps.present]
    weekdays = set(np.unique((at - FIRST_MONDAY) % WEEK // DAY).tolist())
    if stamps.names != "day" or weekdays not in ({_FRIDAY}, {_SATURDAY}, {_SUNDAY}):
        return False

    def agreement(weeks: str) -> float:
        start = at - (at - first_week_start(2000, weeks)) % WEEK
        first = first_week_start(month_of(start + 3 * DAY) // 12 + 1970, weeks)
        return float(np.mean((start - first) // WEEK + 1 == numbers))

    # A Sunday ends an ISO week, but its number may only have been worked out from the date.
    if weekdays == {_SUNDAY} and agreement("iso") > max(agreement("mmwr"), 0.9):
        doubt = "each date is the last day of the week that is numbered beside it"
        raise ask(profile.table, doubt, ["--dated end", "--dated start (the weeks start then)"])
    return weekdays != {_SUNDAY} and max(agreement("iso"), agreement("mmwr")) > 0.9
