"""The working record of intervals for a batch of fits, and the ways to widen them."""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np
from scipy import special

from peakmix.arrays import Bools, Floats, Ints
from peakmix.inference.quantities import Quantities

# SciPy does not promise its t functions at infinite degrees of freedom.
MOST_DF = 1e10


class Why(IntEnum):
    """The reason that a quantity has no interval."""

    HAS_ONE = 0
    UNASKED = 1
    ABSENT = 2
    UNSURE = 3
    ANYWHERE = 4
    SKEW = 5
    UNSETTLED = 6
    DEGENERATE = 7
    LABELLED = 8


@dataclass(frozen=True, eq=False)
class Limits:
    """Arrays are (fit, term), on the working scale. A place's limits are not wrapped."""

    quantities: Quantities
    estimate: Floats
    se: Floats
    lower: Floats
    upper: Floats
    why: Ints
    df: Floats  # (fit,) of the standard errors; infinite unless they come from seasons
    covariance: Floats  # (fit, free, free) in the layout's coordinates; always finite
    methods: list[str]
    notes: list[list[str]]
    plausible: list[dict[int, tuple[int, ...]]]  # for each fit, the values of each unknown shift

    def rule_out(self, where: Bools, why: Why) -> None:
        """The first reason given stands."""
        self.why[where & (self.why == Why.HAS_ONE)] = why

    def include(self, fit: Ints, values: Floats) -> None:
        """Widen the intervals of each `fit` (member,) to hold its `values` (member, term)."""
        near = self.estimate[fit] + self.quantities.differences(values, self.estimate[fit])
        near = np.where(np.isfinite(self.estimate[fit]), near, values)
        np.fmin.at(self.lower, fit, near)
        np.fmax.at(self.upper, fit, near)

    def include_errors(self, fit: Ints, half_width: Floats) -> None:
        """Widen them by about `half_width`, on a scale that keeps within each term's domain."""
        value, low, high = self.estimate[fit], self.quantities.lower, self.quantities.upper
        inside = (value > low) & (value < high)
        for side, limit, extreme in ((-1, self.lower, np.fmin), (1, self.upper, np.fmax)):
            step = side * half_width
            share = (value - low) / (high - low)
            by_logit = special.expit(special.logit(share) + step / ((value - low) * (1 - share)))
            by_log = low + (value - low) * np.exp(np.minimum(step / (value - low), 600.0))
            bounded = np.where(high < 10, low + (high - low) * by_logit, by_log)
            found = np.where(inside & (low >= 0), bounded, value + step).clip(low, high)
            limit[fit] = extreme(limit[fit], found)

    def public(self) -> tuple[Floats, Floats, Floats, Floats]:
        """The estimate, its standard error and its limits in the data's unit; NaN where none."""
        convert = self.quantities.to_public
        with np.errstate(all="ignore"):
            nudge = 1e-6 * np.minimum(self.se, abs(self.estimate) + self.quantities.places + 1e-3)
            rate = abs(convert(self.estimate + nudge) - convert(self.estimate - nudge)) / (
                2 * nudge
            )
            ends = convert(np.array([self.lower, self.upper]))
            none = np.where(self.why == Why.HAS_ONE, 0.0, np.nan)
            se = np.where((rate > 0) & (rate < np.inf), rate * self.se, np.nan)
            if not self.quantities.layout.circular:
                se[:, self.quantities.named("peak")] = np.nan
            se[(self.why != Why.HAS_ONE) & (self.why != Why.ANYWHERE)] = np.nan
            return convert(self.estimate), se, ends.min(0) + none, ends.max(0) + none


def quantile(level: float, df: Floats | float = np.inf) -> Floats:
    """Of Student's t, for a two-sided interval."""
    return np.asarray(special.stdtrit(np.minimum(df, MOST_DF), (1 + level) / 2), float)
