"""A heap that was found, and the test of whether marks stand above those around them."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

import numpy as np
from scipy import special

from peakmix import policy
from peakmix.arrays import Floats, Ints
from peakmix.core import Rows
from peakmix.fitting.heaps.dial import MONTH_OF, Dial


@dataclass(frozen=True, eq=False)
class Heap:
    words: str  # what it is, how large, and what was done
    undo: Callable[[Rows], Rows]  # any rows of the sample, as they are to be fitted
    widens: bool = False  # values become intervals or classes
    advice: str = ""
    lone: bool = False  # it lies on one value
    burst: float = 1.0  # all cases are weighted down by this, or by more
    classes: Ints = field(default_factory=lambda: MONTH_OF)  # (mark,) of dates that are widened


@dataclass(frozen=True)
class Tally:
    """Cases, and how much the marks that hold them were watched."""

    cases: float
    watched: float

    @property
    def rate(self) -> float:
        return self.cases / self.watched if self.watched > 0 else 0.0

    def __add__(self, other: "Tally") -> "Tally":
        return Tally(self.cases + other.cases, self.watched + other.watched)

    def chance_above(self, other: "Tally", dispersion: float = 1.0) -> float:
        """The binomial chance of so many cases here, if both have one rate."""
        if min(self.cases, self.watched, other.watched) <= 0:
            return 1.0
        share = self.watched / (self.watched + other.watched)
        return float(special.betainc(self.cases / dispersion, other.cases / dispersion + 1, share))


def tally_at(dial: Dial, marks: Ints) -> Tally:
    cases, watched = (float(dial.around(e, marks).sum()) for e in (dial.cases, dial.watched))
    return Tally(cases, watched)


def stands_alone(
    top: Tally, sides: tuple[Tally, Tally], beyond: Tally, chance: float, dispersion: float = 1.0
) -> bool:
    """Whether marks stand above both of their sides, with no shoulders such as a peak has."""
    near, (low, high) = sides[0] + sides[1], sorted(sides, key=lambda each: each.rate)

    def is_shoulder(own: Tally, rest: Tally, ratio: float) -> bool:
        return (
            own.rate > ratio * rest.rate
            and own.rate - rest.rate > policy.LEAST_SHOULDER * (top.rate - rest.rate)
            and own.chance_above(rest, dispersion) < policy.SHOULDER_CHANCE
        )

    return (
        top.rate > policy.HEAP_RATIO * high.rate
        and top.chance_above(near + beyond, dispersion) < chance
        and top.chance_above(high, dispersion) < policy.SIDE_CHANCE
        and not is_shoulder(near, beyond, policy.HEAP_RATIO)
        and not is_shoulder(high, low + beyond, policy.LONE_SHOULDER)
    )


def reweighted(dial: Dial, kept: Floats, rows: Rows) -> Rows:
    """With the share `kept` (mark,) of each mark's cases."""
    return replace(rows, weight=rows.weight * kept[dial.marks(rows)])


def shared_out(rows: Rows, moved: Floats, *ends: tuple[Floats, Floats]) -> Rows:
    """Each row with the first of two pairs of `ends`, and the share `moved` with the second."""
    lower, upper = np.concatenate(ends, axis=1)
    weight = np.append(rows.weight * (1 - moved), rows.weight * moved)
    both = replace(rows[np.tile(np.arange(len(rows)), 2)], lower=lower, upper=upper, weight=weight)
    return both[weight > 0]


def sized(cases: float, n: float) -> str:
    """
    >>> sized(99.7, 400)
    'about 100 cases (25%)'
    """
    return f"about {cases:,.0f} cases ({cases / n:.{0 if cases > 0.0095 * n else 2}%})"
