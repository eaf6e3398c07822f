"""A fitted curve on a grid, with its maxima, its standard errors and the cases beside it."""

import math
from functools import cached_property

import numpy as np

from peakmix import policy
from peakmix.arrays import TAU, Bools, Floats, Ints
from peakmix.core import densities
from peakmix.fitting import Fitted
from peakmix.fitting.basins import basins
from peakmix.inference.bins import Bins, CycleBins, bins_of
from peakmix.inference.intervals import Information, Request, limits_of, principal_steps
from peakmix.inference.peaks.dips import falls_to, heights_of_dips
from peakmix.inference.peaks.exposure import bins_at, typical_exposure

_ON_CYCLE = np.arange(1440, dtype=float) * (TAU / 1440)
_NUDGE = 0.01  # standard errors


class FittedCurve:
    """Its `heights` at `places`. Counts end on a height of 0, which closes them into a ring."""

    @np.errstate(all="ignore")
    def __init__(self, fitted: Fitted) -> None:
        self.fitted, self.plan = fitted, fitted.solution.plan
        self.exposure = typical_exposure(fitted.solution.rows) if fitted.has_exposure else None
        self.places = _ON_CYCLE
        if not self.plan.circular:
            widths = np.nan_to_num(self.bins.end - self.bins.start, posinf=0)
            self.places = self.bins.start + widths // 2
        self.heights = self._heights_at(fitted.solution.state[None])[0] + 1e-300

    @cached_property
    def bins(self) -> Bins:
        if self.exposure is None:
            return bins_of(self.fitted)
        return bins_at(self.fitted, self.exposure)

    @cached_property
    @np.errstate(all="ignore")
    def maxima(self) -> tuple[Ints, Ints]:
        """The index of each prominent top, sure or not, and of the dip that follows it."""
        return basins(self.heights, self.prominence)

    @property
    def n_maxima(self) -> int:
        return len(self.maxima[0])

    def prominence(self, tops: Ints, dips: Ints) -> Floats:
        """Where the cases can vouch for a dip, each top is its own measure, however low.

        Dated ones cannot, so only a top that stands well apart may be low beside the highest.
        """
        scale, rise = self.heights[tops], self.heights[tops] - self.heights[dips]
        if self.fitted.series is not None:
            is_apart = self.heights[dips] <= policy.APART_DIP * scale
            if is_apart.any():
                seen = heights_of_dips(self.bins, self.places[tops], self.places[dips])
                is_apart &= seen <= policy.APART_DIP
            scale = np.ptp(self.heights) * np.where(is_apart, policy.LOW_PEAK, 1.0)
        found: Floats = rise / (policy.LEAST_PROMINENCE * scale)
        return found

    @cached_property
    def step(self) -> float:
        """On a cycle, the usual width of a value."""
        return float(np.median(self.fitted.solution.rows.width)) if self.plan.circular else 0.0

    @cached_property
    def mean_by_step(self) -> Floats:
        """A spike within a step may have any height, and as the highest top would go untested."""
        if self.step and isinstance(self.bins, CycleBins) and self.bins.natural:
            starts = self.bins.start - self.bins.start[0]
            own = starts.searchsorted((self.places - self.bins.start[0]) % TAU, "right") - 1
            means: Floats = (np.bincount(own, self.heights) / np.bincount(own).clip(1))[own]
            return means
        reach = int(self.step / TAU * len(self.heights) / 2)
        box = np.full(2 * reach + 1, 1 / (2 * reach + 1))
        return np.convolve(np.pad(self.heights, reach, "wrap"), box, "valid")

    @cached_property
    def is_seen(self) -> Bools:
        """(place,): whether it was watched on both sides. Surveys that skip days flank a peak."""
        rows = self.fitted.solution.rows
        if not self.plan.circular or rows.watched is None:
            return np.ones(len(self.heights), bool)
        reach = round(policy.BESIDE_PEAK * len(self.places))
        watched = np.pad(rows.watching(self.places) > 0, reach, "wrap")
        is_near = np.convolve(watched, np.ones(reach + 1), "valid") > 0
        return is_near[:-reach] & is_near[reach:]

    def is_seen_at(self, radians: float) -> bool:
        return bool(self.is_seen[int(radians / TAU * len(self.places)) % len(self.places)])

    def shows_dips(self, tops: Ints, dips: Ints) -> Bools:
        """Whether each dip was watched, or else the cases plainly fall to an edge of its gap.

        The day, to a watch by night, needs no dip: it only keeps the watch's two ends apart.
        """
        found: Bools = self.is_seen[dips]
        if found.all():
            return found
        watched = self.places[self.fitted.solution.rows.watching(self.places) > 0]
        if not len(watched):
            return found
        gaps = np.diff(watched, append=watched[0] + TAU)
        own = np.searchsorted(watched, self.places[dips], side="right") - 1
        found |= gaps[own] >= max(gaps.max(), policy.OFF_WATCH * TAU)
        found |= gaps[own] <= policy.BESIDE_PEAK * TAU
        for edges, side in ((watched[own], -1), (watched[(own + 1) % len(watched)], 1)):
            found |= falls_to(self.bins, self.places[tops], edges, side)
        return found

    @cached_property
    def errors(self) -> tuple[Floats, float]:
        """(direction, place): the curve's change over one standard error. And their df."""
        solution, space = self.fitted.solution, self.plan.space
        state, df = solution.state[None], math.inf
        if self.fitted.series is None and solution.rows.by_cluster is None:
            held, first = solution.unidentified[None], np.zeros(1, np.intp)
            covariance = Information(solution.problem, first, state, held).spread()[0]
        else:
            limits = limits_of([self.fitted], Request())
            covariance, df = limits.covariance[0], float(limits.df[0])
        steps = _NUDGE * principal_steps(covariance)
        nudged = space.clipped(space.moved(state.repeat(len(steps), axis=0), steps))
        return (self._heights_at(nudged) - self.heights) / _NUDGE, df

    def _heights_at(self, states: Floats) -> Floats:
        if self.plan.circular:
            found: Floats = densities(self.plan, states, _ON_CYCLE[None]).sum(axis=1)
            return found
        each = self.bins.expected_at(states) / (self.bins.end - self.bins.start + 1)
        return np.pad(each, ((0, 0), (0, 1)))


def lies_unwatched(fitted: Fitted, place: float) -> bool:
    """Of undated cases: whether a place, in the data's unit, was not watched on both sides."""
    if (
        fitted.sample.series is not None
        or fitted.solution.rows.watched is None
        or math.isnan(place)
    ):
        return False
    return not FittedCurve(fitted).is_seen_at(place / fitted.sample.axis.per_radian)
