"""Counts that were read at angles, and how much those at one angle differ."""

from dataclasses import dataclass
from typing import Self

from scipy import special

from peakmix import policy
from peakmix.arrays import Floats


@dataclass(frozen=True)
class Readings:
    """It outlasts their tally, and adds."""

    rows: int = 0
    squares: float = 0.0  # of the counts, each over its exposure

    @classmethod
    def of(cls, counts: Floats, exposure: Floats) -> Self:
        seen = exposure > 0
        return cls(int(seen.sum()), float((counts[seen] ** 2 / exposure[seen]).sum()))

    def __add__(self, other: Self) -> Self:
        return type(self)(self.rows + other.rows, self.squares + other.squares)

    def dispersion(self, cases: Floats, effort: Floats) -> float:
        """Their variance within arcs over a Poisson's, if it is plainly more. Both are (arc,)."""
        cases, effort = cases[effort > 0], effort[effort > 0]
        spare = (effort * (self.rows / effort.sum()) - 1).clip(0)
        if (df := self.rows - len(effort)) < policy.LEAST_SPREAD_DF or not spare @ cases > 0:
            return 1.0
        ratio = float((self.squares - cases @ (cases / effort)) / (spare @ (cases / effort)))
        is_plain = special.chdtrc(df, max(ratio, 0.0) * df) < policy.TEST_LEVEL
        return ratio if is_plain and ratio > policy.NOTABLE_CAUSE else 1.0
