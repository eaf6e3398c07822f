"""The stretch of time in which a value could have been seen."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from peakmix.data.times.step import Step, named_step
from peakmix.errors import CellError, InputError
from peakmix.limits import MAX_SPAN_YEARS
from peakmix.parsing.dates.clock import (
    DAY,
    Cycle,
    Times,
    cycle_start,
    cycles_later,
    locate,
    month_of,
    written,
)
from peakmix.parsing.dates.column import read_stamps
from peakmix.parsing.dates.stamps import Stamps

# Events that span less of a cycle than this do not show that the rest of it was watched.
_NEARLY_A_CYCLE = 0.8


@dataclass(frozen=True)
class Window:
    """From `start` up to, but not including, `end`."""

    start: int
    end: int

    def __str__(self) -> str:
        whole_days = self.start % DAY == 0 == self.end % DAY
        return f"{written(self.start)} to {written(self.end - DAY if whole_days else self.end)}"

    def hull(self, other: "Window") -> "Window":
        return Window(min(self.start, other.start), max(self.end, other.end)).within_limit()

    def cycles(self, cycle: Cycle) -> float:
        """Its length in cycles."""
        numbers, places = locate(np.array([self.start, self.end]), cycle)
        return float(numbers[1] - numbers[0] + places[1] - places[0])

    def is_short(self, cycle: Cycle) -> bool:
        return self.cycles(cycle) < _NEARLY_A_CYCLE

    def within_limit(self) -> "Window":
        if self.end - self.start > MAX_SPAN_YEARS * 365.2425 * DAY + DAY:
            raise InputError(
                f"The dates run from {self}, and the limit is {MAX_SPAN_YEARS:,} years. "
                "Look for a mistyped year, or a date that stands for a missing value."
            )
        return self

    def whole_cycles(self, cycle: Cycle) -> "Window":
        """The fewest whole cycles that hold it: the calendar's own, or else centred on it."""
        length = self.cycles(cycle)
        count = max(1, math.ceil(length - 1e-9))
        number = int(locate(np.array([self.start]), cycle)[0][0])
        start, end = cycle_start([number, number + count], cycle).tolist()
        if end < self.end:
            spare = int(cycles_later(self.start, count, cycle)) - self.end
            unit = DAY // 24 if cycle == "day" else DAY
            start = self.start - max(spare, 0) // 2 // unit * unit
            end = max(int(cycles_later(start, count, cycle)), self.end)
        return Window(start, end)

    def days_in_year(self) -> int:
        """The length of its year if it lies within one, else 365."""
        first, last = (month_of([self.start, self.end - 1]) // 12 + 1970).tolist()
        return (
            int(np.diff(cycle_start([first, first + 1], "year"))[0]) // DAY
            if first == last
            else 365
        )


def is_whole_cycle(window: Any) -> bool:
    return isinstance(window, str) and window.strip().lower() == "cycle"


def read_window(window: Any, stamps: Stamps, step: Step, data: Window, cycle: Cycle) -> Window:
    """The window that the user gave. An end that is left open is the data's own."""
    ends = window.split("..") if isinstance(window, str) else window
    if not np.iterable(ends) or len(ends := list(ends)) != 2:
        raise InputError(f'The window must be (first, last) or "cycle", not {window!r}.')
    first, last = (_read_end(end, stamps, step) for end in ends)
    start, end = (first or data).start, (last or data).end
    if stamps.repeats and end <= start:
        end = int(cycles_later(end, 1, cycle))
    if stamps.repeats:
        end = min(end, int(cycles_later(start, 1, cycle)))
    if end <= start:
        raise InputError(f"The window ends ({written(end)}) before it starts ({written(start)}).")
    return Window(start, end).within_limit()


def _read_end(value: Any, stamps: Stamps, step: Step) -> Window | None:
    if value is None or (isinstance(value, str) and not value.strip()):
        return None
    text = str(value).strip()
    try:
        if not stamps.repeats and len(text) == 4 and text.isascii() and text.isdigit():
            return Window(*cycle_start([int(text), int(text) + 1], "year").tolist())
        # "2020-03" is a month here, even beside weeks.
        is_month = len(text) == 7 and text[5:].isdigit() and text[5:] <= "12" and text[4] == "-"
        style = replace(stamps.style, weeks=None) if is_month else stamps.style
        end = read_stamps(np.array([value]) if isinstance(value, np.generic) else [value], style)
    except CellError as error:
        raise InputError(f"In the window, {error.problem}") from None
    if not end.present.all() or end.repeats != stamps.repeats:
        kind = "written like the values, with no date" if stamps.repeats else "dates"
        raise InputError(f"The window's ends must be {kind}, not {value!r}.")
    at: Times = end.at
    is_like_the_values = end.names == stamps.names and step.holds(at)
    start, stop = (step if is_like_the_values else named_step(end, at)).spans(at)
    return Window(int(start[0]), max(int(stop[0]), int(start[0]) + 1))
