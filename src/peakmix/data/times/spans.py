"""Spans of watched time, with the cases in each."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from peakmix.arrays import Floats
from peakmix.data import arcs
from peakmix.data.cells import Watched
from peakmix.data.series import Series
from peakmix.data.times.step import Step
from peakmix.parsing.dates.clock import DAY, HOUR, Cycle, Times, locate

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

    @classmethod
    def of_events(cls, at: Times, cases: Floats, grain: Step, start: int, end: int) -> Self:
        """Every step of `grain` from `start` to `end`, with the cases at times within it."""
        inner = grain.edges(start, end)
        totals = np.bincount(inner.searchsorted(at, side="right"), cases, len(inner) + 1)
        return cls.unexposed(np.append(start, inner), np.append(inner, end), totals.astype(float))

    def __getitem__(self, keep: Any) -> Self:
        return type(self)(self.start[keep], self.end[keep], self.cases[keep], self.amount[keep])

    def __add__(self, other: Self) -> Self:
        """Both sets of spans. Where a span is in both, its cases and its amounts add."""
        both = type(self)(*map(np.append, vars(self).values(), vars(other).values()))
        if not len(self.start) or not len(other.start) or self.end.max() <= other.start[0]:
            return both
        both = both[np.lexsort((both.end, both.start))]
        return both._joined((np.diff(both.start) != 0) | (np.diff(both.end) != 0))

    @property
    def middle(self) -> Times:
        return self.start + (self.end - self.start) // 2

    def gaps(self, start: int, end: int) -> tuple[Times, Times]:
        """The starts and ends of the stretches between two times that no span covers."""
        opens, closes = np.append(start, self.end), np.append(self.start, end)
        return opens[opens < closes], closes[opens < closes]

    def absent(self, grain: Step, start: int, end: int) -> Self:
        """The gaps, cut into steps that have no cases."""
        opens, closes = self.gaps(start, end)
        edges = np.unique(np.concatenate([opens, closes, grain.edges(start, end)]))
        in_gap = (opens.searchsorted(edges, "right") > closes.searchsorted(edges, "right"))[:-1]
        return self.unexposed(edges[:-1][in_gap], edges[1:][in_gap], np.zeros(in_gap.sum()))

    def coarsened(self, length: int) -> Self:
        """The spans that start within the same `length` of time, as one."""
        return self._joined(np.diff(self.start // length) != 0)

    def coverage(self, cycle: Cycle) -> Watched:
        return arcs.coverage(*arcs.fold(self.start, self.end, cycle), self.amount)

    def series(self, cycle: Cycle) -> Series:
        start, end = (np.add(*locate(times, cycle)) for times in (self.start, self.end))
        return Series(start, end, self.cases, self.amount, cycle)

    def _joined(self, is_new: Any) -> Self:
        (firsts,) = np.append(True, is_new).nonzero()
        return type(self)(
            self.start[firsts],
            np.maximum.reduceat(self.end, firsts),
            np.add.reduceat(self.cases, firsts),
            np.add.reduceat(self.amount, firsts),
        )
