"""The marks on which values are written down, and which of them people favour."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from peakmix import policy
from peakmix.arrays import TAU, Floats, Ints
from peakmix.core import Rows
from peakmix.data.axis import Axis

# Days are numbered as in a leap year, so that a date has one number.
MONTH_STARTS = np.cumsum([0, 31, 29, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31])
MONTH_OF = np.arange(12).repeat(np.diff(MONTH_STARTS))
DAY_OF = np.arange(366) - MONTH_STARTS[MONTH_OF]  # from 0
ROUND_DAYS = {
    "the 1st of each month": MONTH_STARTS[:-1],
    "the 15th of each month": MONTH_STARTS[:-1] + 14,
    "the last day of each month": MONTH_STARTS[1:] - 1,
}
_LEAP_DAY = 59
_MOST_COUNTS = 20_000

# Each step is in counts, degrees or minutes.
SMALL_STEPS = (2, 4)  # as on a blood-pressure gauge, or a pulse taken for 15 seconds
_ROUND_COUNTS = (5, 7, 10, 12, 50, 100, 500, 1000)
_ROUND_DEGREES = (5, 10, 15, 30, 45, 90)
_ROUND_MINUTES = (5, 10, 15, 30, 60, 1440)


@dataclass(frozen=True, eq=False)
class Dial:
    """Whole counts, days, minutes or degrees, or the data's own cells if those are wider."""

    axis: Axis
    rows: Rows
    size: int  # the number of marks
    steps: tuple[int, ...] = ()  # in marks: people round to the multiples of these
    cell: float = 0.0  # in radians: the width of the data's own cells
    hidden: Ints | None = None  # counts that a test must not see

    @cached_property
    def cases(self) -> Floats:
        """(mark,)"""
        marks, weight = self.marks(self.rows), self.rows.weight
        if self.axis.period is None:
            weight = weight * ((self.rows.width == 0) & (marks == self.rows.lower))
            weight = weight if self.hidden is None else weight * ~np.isin(marks, self.hidden)
        return np.bincount(marks, weight, self.size).astype(float, copy=False)

    @cached_property
    def watched(self) -> Floats:
        """(mark,): how much each was watched, in any one unit."""
        seen, marks = self.rows.watched, np.arange(self.size)
        if self.axis.period is None:
            # A count that lies in a class was not seen for itself.
            rows, (low, high) = self.rows, self.rows.window or (0, np.inf)
            first, last = (np.sort(each[rows.width > 0]) for each in (rows.lower, rows.upper))
            is_single = first.searchsorted(marks, "right") == last.searchsorted(marks)
            if self.hidden is not None:
                is_single[self.hidden] = False
            return np.where(is_single & (marks >= low) & (marks <= high), 1.0, 0.0)
        if seen is None:
            return np.ones(self.size)
        if self.axis.cycle == "year":
            return np.bincount(self.marks(seen), seen.weight, self.size).astype(float)
        return self.rows.watching((marks + 0.5) * (TAU / self.size))

    def marks(self, rows: Rows) -> Ints:
        """(row,): an angle has the nearest mark, and a time has the last that it passed."""
        if self.axis.period is None:
            return rows.lower.clip(0, self.size - 1).astype(np.intp)
        if self.axis.cycle == "year":
            days = self.days_in_year(rows)
            day = (rows.centre % TAU * (days / TAU) + 1e-6).astype(np.intp) % days
            return np.where((days == 365) & (day >= _LEAP_DAY), day + 1, day)
        ahead = 0.501 if self.axis.kind == "angles" else 0.001
        return (rows.centre * (self.size / TAU) + ahead).astype(np.intp) % self.size

    def days_in_year(self, rows: Rows) -> Ints:
        """(row,): a day's width tells a leap year."""
        return 365 + ((abs(rows.width * (366 / TAU) - 1) < 1e-4) | (self.axis.period == 366))

    def day_starts(self, rows: Rows, marks: Ints) -> Floats:
        """(row,): where these days start in each row's own year, in radians."""
        days = self.days_in_year(rows)
        starts: Floats = (marks - ((days == 365) & (marks > _LEAP_DAY))) * (TAU / days)
        return starts

    def around(self, values: Floats, marks: Ints) -> Floats:
        """The values at marks that may lie beyond either end."""
        if self.axis.period:
            return values[marks % self.size]
        return np.append(values, 0.0)[np.where(marks < 0, -1, np.minimum(marks, self.size))]

    def label(self, mark: int) -> str:
        if self.axis.cycle == "year":
            return Axis("times", "days", 366, "year").label(mark)
        return self.axis.label(mark * (self.axis.period or self.size) / self.size)

    def label_step(self, step: int) -> str:
        if self.axis.period is None:
            return f"{step:,}"
        length = self.axis.label_length(step * self.axis.period / self.size)
        return length.replace(".0°", "°")


def dial_of(axis: Axis, rows: Rows) -> Dial | None:
    """None where a heap could not be told from a peak: in weeks, months or unequal arcs."""
    if axis.period is None:
        is_beyond = rows.weight @ (rows.lower > _MOST_COUNTS) > policy.TYPOS * rows.n
        if is_beyond and np.gcd.reduce(rows.lower.astype(np.int64)) > 1:
            return None  # their step is too fine to matter, and would pass for rounding
        return Dial(axis, rows, int(min(max(rows.lower.max(), 0), _MOST_COUNTS)) + 2, _ROUND_COUNTS)
    cell = float(rows.width.max())
    if axis.cycle == "year":
        return Dial(axis, rows, 366, (), cell) if cell < 1.01 * TAU / 365 else None
    if axis.about_target or cell - rows.width.min() > TAU / 10_000:
        return None
    size, steps = 360, _ROUND_DEGREES if axis.unit in ("degrees", "radians") else ()
    if axis.cycle or (axis.unit, axis.period) == ("hours", 24):
        size, steps = 1440 * (7 if axis.cycle == "week" else 1), _ROUND_MINUTES
    elif axis.period in (180, TAU / 2):
        size = 180
    elif axis.period not in (360, TAU):
        steps = ()
    cells = TAU / cell if cell else np.inf
    marks = size if cells > 20 * size or round(cells) % size == 0 else round(cells)
    if abs(marks - cells) > 1e-3 and marks != size:
        steps = ()
    own = tuple(e * marks // size for e in steps if e * marks % size == 0 and e < size < e * marks)
    return Dial(axis, rows, marks, own, cell)
