"""Dated cases before they are folded onto the cycle."""

from dataclasses import dataclass

from peakmix.arrays import Floats


@dataclass(frozen=True, eq=False)
class Series:
    """Every span of time that was watched, in order, those with no cases included.

    Time is counted in cycles: the whole part names the year (or week, or day), and the fraction
    is the place within it. A span's expected cases are proportional to its `amount` times the
    mean density over it.
    """

    start: Floats  # (span,)
    end: Floats  # (span,)
    cases: Floats  # (span,)
    amount: Floats  # (span,) true duration × exposure
