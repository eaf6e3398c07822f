"""Spans of watched time, with the cases in each."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from peakmix.arrays import Floats
from peakmix.data import arcs
from peakmix.data.cells import Watched
from peakmix.data.series import Series
from peakmix.data.tally import rows_at, stacked
from peakmix.data.times.step import Step
from peakmix.parsing.dates.clock import DAY, HOUR, Cycle, Times, in_cycles

_MOST_SPANS = 500_000


def grain_for(step: Step, cycle: Cycle, start: int, end: int) -> Step:
    """The step of a series: the data's own, or days or hours if that is finer."""
    lengths = {"year": (24,), "week": (1, 3, 6, 24), "day": (1, 2, 3, 6)}[cycle]
    hours = next((h for h in lengths if end - start <= _MOST_SPANS * h * HOUR), lengths[-1])
    return step if step.typical >= hours * HOUR else Step(hours * HOUR)


@dataclass(frozen=True, eq=False)
class Spans:
    """Spans sorted by their start. Those of pooled samples may overlap."""

    start: Times  # (span,)
    end: Times  # (span,)
    cases: Floats  # (span,)
    amount: Floats  # (span,) days × exposure

    @classmethod
    def unexposed(cls, start: Times, end: Times, cases: Floats) -> Self:
        return cls(start, end, cases, (end - start) / DAY)

    def __getitem__(self, keep: Any) -> Self:
        return rows_at(self, keep)

    def __add__(self, other: Self) -> Self:
        """Both sets of spans. Where a span is in both, its cases and its amounts add."""
        both = stacked(self, other)
        both = both[np.lexsort((both.end, both.start))]
        return both._joined((np.diff(both.start) != 0) | (np.diff(both.end) != 0))

    @property
    def middle(self) -> Times:
        return self.start + (self.end - self.start) // 2

    def middle_around(self, times: Times) -> Times:
        """The middle of the span that holds each time."""
        return self.middle[self.start[1:].searchsorted(times, side="right")]

    def as_events(self, step: Step, cycle: Cycle, start: int, end: int) -> Self:
        """Every step from `start` to `end`, with the cases of the spans whose middle it holds."""
        inner = grain_for(step, cycle, start, end).edges(start, end)
        cases = np.bincount(inner.searchsorted(self.middle, "right"), self.cases, len(inner) + 1)
        return self.unexposed(np.append(start, inner), np.append(inner, end), cases.astype(float))

    def watched(self, cycle: Cycle) -> Watched | None:
        return arcs.coverage(*arcs.fold(self.start, self.end, cycle), self.amount)

    def series(self, step: Step, cycle: Cycle) -> Series:
        """The spans in cycles, gathered into days or hours if they are finer."""
        grain = grain_for(step, cycle, self.start[0], self.end[-1])
        spans = self if grain is step else self._joined(np.diff(self.start // grain.length) != 0)
        start, end = in_cycles(spans.start, cycle), in_cycles(spans.end, cycle)
        return Series(start, end, spans.cases, spans.amount, cycle)

    def _joined(self, is_new: Any) -> Self:
        (firsts,) = np.append(True, is_new).nonzero()
        return type(self)(
            self.start[firsts],
            np.maximum.reduceat(self.end, firsts),
            np.add.reduceat(self.cases, firsts),
            np.add.reduceat(self.amount, firsts),
        )
