"""Bins for every value that could have been seen, with the cases seen and expected in each."""

import math
from abc import ABC, abstractmethod
from dataclasses import replace
from functools import cached_property

import numpy as np

from peakmix import policy
from peakmix.arrays import TAU, Floats, Ints
from peakmix.core import Curve, Rows, curve_edges, masses, merge_points
from peakmix.data.moments import bin_moments, two_point_rule
from peakmix.data.series import Series
from peakmix.fitting import Fitted
from peakmix.inference.seasons.folded import Folded

_MOST_COUNT_BINS = 400
_OFFSET_BINS = 50
_SAME_ARC = 0.07  # of its width: a leap day moves a month by 3%
_POINT_BINS = 720
_RUNGS = 129
_FEW_RUNGS = 49


class Bins(ABC):
    """In ascending order, in counts or radians. A bin of counts includes its `end`."""

    start: Floats  # (bin,)
    end: Floats
    observed: Floats

    def __init__(self, fitted: Fitted) -> None:
        self.fitted, self.plan, self.rows = fitted, fitted.solution.plan, fitted.solution.rows
        self.state = fitted.solution.state[None]

    @cached_property
    def kinds(self) -> Rows:
        """A few rows whose predictors stand for them all, with the cases that each stands for."""
        kinds = (replace(self.rows, offset=None) if self.plan.circular else self.rows).distinct
        if kinds.design is not None and len(kinds) > policy.TESTED_ROWS:
            few = kinds.thinned(policy.TESTED_ROWS)
            return replace(few, weight=few.weight * (kinds.n / few.n))
        if kinds.offset is None or kinds.design is not None or len(kinds) <= 2 * _OFFSET_BINS:
            return kinds
        low, step = kinds.offset.min(), np.ptp(kinds.offset) / _OFFSET_BINS * (1 + 1e-9)
        group, rest = np.divmod((kinds.offset[:, 0] - low) / step, 1.0)
        moments = bin_moments(group.astype(np.intp), rest, kinds.weight, _OFFSET_BINS)
        rest, cases = two_point_rule(moments)
        offset = (low + step * (np.arange(_OFFSET_BINS)[:, None] + rest))[cases > 0]
        return Rows(0 * offset, 0 * offset, cases[cases > 0], offset[:, None])

    def by_kind(self) -> tuple[Floats, Floats]:
        """The cases of each kind of row, and their shares (kind, bin)."""
        return self.expected.sum(keepdims=True), self.expected[None] / self.expected.sum()

    @abstractmethod
    def expected_at(self, states: Floats) -> Floats:
        """(member, bin)"""

    def pooled_at(self, states: Floats, firsts: Ints) -> Floats:
        """(member, run): the cases expected in the runs of bins that start at `firsts`."""
        return np.add.reduceat(self.expected_at(states), firsts, axis=-1)

    @cached_property
    @np.errstate(all="ignore")
    def expected(self) -> Floats:
        expected: Floats = self.expected_at(self.state)[0]
        return expected

    def index(self, rows: Rows) -> Ints:
        """(row,): its bin."""
        first = self.start[0]
        values = (rows.centre - first) % TAU + first if self.plan.circular else rows.lower
        return (np.searchsorted(self.start, values, side="right") - 1).clip(0)

    def tally(self, rows: Rows) -> Floats:
        """(bin,): the cases among these rows."""
        return np.bincount(self.index(rows), rows.weight, len(self.start)).astype(float)


class CountBins(Bins):
    """One for each count if they are few. None cuts through one of the data's classes."""

    def __init__(self, fitted: Fitted) -> None:
        super().__init__(fitted)
        rows = self.rows
        low, high = rows.window or (min(rows.lower[0], 0.0), np.inf)
        top = min(rows.lower.max() + 1, high)
        if top - low <= _MOST_COUNT_BINS:
            starts = np.arange(low, top + 1)
        else:
            levels = np.linspace(0, 1 - 1e-12, _MOST_COUNT_BINS // 2)
            typical = rows.lower[np.searchsorted(rows.weight.cumsum() / rows.n, levels)]
            near = np.linspace(typical[0], typical[-2], _MOST_COUNT_BINS)
            starts = np.unique(np.rint([low, *near, *typical, *np.linspace(typical[-2], top, 20)]))
        first, last = np.unique(np.array([rows.lower, rows.upper])[:, rows.width > 0], axis=1)
        starts = np.union1d(starts, np.concatenate([first, last[last < high] + 1]))
        self.start = starts[~((starts[:, None] > first) & (starts[:, None] <= last)).any(axis=1)]
        self.end = np.append(self.start[1:] - 1, high)
        self.observed = self.tally(rows)

    @np.errstate(all="ignore")
    def shares(self, states: Floats, firsts: Ints | slice = slice(None)) -> Floats:
        """(member, kind of row, component, bin or run), summing to 1 over the last two."""
        own, start = self.plan.at(states, self.kinds), self.start[firsts]
        end = np.append(start[1:] - 1, self.end[-1])
        found = masses(self.plan, own.reshape(-1, own.shape[2]), start[None], end[None])
        found /= found.sum(axis=(1, 2), keepdims=True) + 1e-300
        return found.reshape(*own.shape[:2], *found.shape[1:])

    def expected_at(self, states: Floats) -> Floats:
        expected: Floats = self.kinds.weight @ self.shares(states).sum(axis=2)
        return expected

    def pooled_at(self, states: Floats, firsts: Ints) -> Floats:
        expected: Floats = self.kinds.weight @ self.shares(states, firsts).sum(axis=2)
        return expected

    def by_kind(self) -> tuple[Floats, Floats]:
        return self.kinds.weight, self.shares(self.state)[0].sum(axis=1)

    @cached_property
    def by_component(self) -> Floats:
        """(component, bin): the cases expected."""
        return np.tensordot(self.kinds.weight, self.shares(self.state)[0], 1)


class CycleBins(Bins):
    even: Floats  # (bin,) the cases expected of a steady rate
    natural: bool  # they are the data's own months, sectors or the like


def _one_for_each_arc(rows: Rows, slack: float) -> Rows:
    """In order. Files round their radians, so −3.141593 and 3.141593 must count as one."""
    order = rows.centre.argsort()
    centres = rows.centre[order]
    firsts = np.flatnonzero(np.diff(centres, prepend=centres[-1] - TAU) > slack)
    # Arcs that each lie a little beyond the last are no repeats of one.
    if (
        not len(firsts)
        or ((centres[np.roll(firsts, -1) - 1] - centres[firsts]) % TAU > slack).any()
    ):
        return rows[order]
    return rows[order[firsts]]


class ArcBins(CycleBins):
    """The data's own arcs and the gaps between them or, for points, fine equal arcs."""

    def __init__(self, fitted: Fitted) -> None:
        super().__init__(fitted)
        rows = self.rows
        usual = np.median(rows.width)
        own = _one_for_each_arc(rows, max(_SAME_ARC * usual, 1e-9))
        gaps = np.append(own.lower[1:], own.lower[0] + TAU) - own.upper
        self.natural = bool(rows.width.min() > TAU / 20_000 and gaps.min() > -_SAME_ARC * usual)
        if self.natural:
            pieces = np.rint(gaps / usual).astype(np.intp)
            gap = np.arange(len(gaps)).repeat(pieces)
            within = (np.arange(len(gap)) - (pieces.cumsum() - pieces)[gap]) / pieces[gap]
            self.start = np.sort(np.append(own.lower, own.upper[gap] + within * gaps[gap]))
        else:
            edges = curve_edges(self.plan, self.state, _RUNGS)[0]
            sharp = edges[:-1][np.diff(edges) < TAU / _POINT_BINS / 2]
            count = _POINT_BINS if self.plan.slopes is None else _POINT_BINS // 2
            self.start = np.union1d(np.arange(count) * (TAU / count), sharp.round(7))
        self.end = np.append(self.start[1:], self.start[0] + TAU)
        self.observed = self.tally(rows)
        edges = np.zeros(1) if rows.watched is None else rows.watched.coverage[0]
        turned = (edges - self.start[0]) % TAU + self.start[0]
        self._cuts = np.unique(np.concatenate([self.start, self.end[-1:], turned]))
        self.even = self.kinds.weight @ self._shares(np.diff(self._cuts))

    def expected_at(self, states: Floats) -> Floats:
        expected: Floats = self.kinds.weight @ self._shares(self._masses(states))
        return expected

    def by_kind(self) -> tuple[Floats, Floats]:
        if len(self.kinds) == 1:
            return super().by_kind()
        return self.kinds.weight, self._shares(self._masses(self.state))[0]

    def _masses(self, states: Floats) -> Floats:
        """(member, kind, piece between two cuts)"""
        own = self.plan.at(states, self.kinds)
        flat, offsets = own.reshape(-1, own.shape[2]), self.fitted.mixture.offsets
        is_coarse = len(self.kinds) > 20
        if is_coarse and offsets is not None:  # two places to a peak's width are enough
            arcs = math.ceil(TAU / self.plan.widths(flat, True).min(initial=0.5))
            offsets = merge_points(*offsets, min(arcs, policy.NONTARGET_ARCS))
        curve = Curve(self.plan, flat, _FEW_RUNGS if is_coarse else _RUNGS, offsets)
        below = curve.at(np.tile(self._cuts, (len(flat), 1)))[0]
        return np.diff(below).clip(0).reshape(*own.shape[:2], -1)

    def _shares(self, mass: Floats) -> Floats:
        """(…, kind, bin), as each kind was watched."""
        middles, strata = (self._cuts[1:] + self._cuts[:-1]) / 2, self.kinds.stratum
        own = [None] * len(self.kinds) if strata is None else strata.tolist()
        watching = {each: self.rows.watching(middles, each) for each in set(own)}
        seen = mass * np.array([watching[each] for each in own])
        found: Floats = np.add.reduceat(seen, np.searchsorted(self._cuts, self.start), -1)
        found /= found.sum(axis=-1, keepdims=True)
        return found


class SeriesBins(CycleBins):
    """A series' spans, gathered by their place in the cycle."""

    natural = True

    def __init__(self, fitted: Fitted, series: Series) -> None:
        super().__init__(fitted)
        self.seasons, (centre, width) = Folded(series, fitted.solution), series.arcs()
        count = max(round(TAU / np.quantile(width, 0.9)), 2)
        count = 12 if count in (11, 13) else count
        self.of_span: Ints = np.unique(np.floor(centre * (count / TAU)), return_inverse=True)[1]
        time, middle, length, amount, self.observed = self._gathered(
            np.array([width, width * centre, width * width, series.amount, series.cases])
        )
        self.start, self.end = (middle - length / 2) / time, (middle + length / 2) / time
        self.even = amount * (series.cases.sum() / amount.sum())
        if (typical := fitted.solution.typical) is not None:
            # So that observed ÷ even is the rate when the seasons have an equal say.
            calendar = typical.calendar
            steady = calendar.level * calendar.totals[:, None]
            both = [calendar.spans(each * calendar.say) for each in (calendar.cases, steady)]
            cases, steady = self._gathered(np.array(both))
            self.even = np.where(cases > 0, self.observed * steady / cases, self.even)

    def expected_at(self, states: Floats) -> Floats:
        return self._gathered(self.seasons.expected_at(states))

    def _gathered(self, spans: Floats) -> Floats:
        return np.array([np.bincount(self.of_span, each) for each in spans])


@np.errstate(all="ignore")
def bins_of(fitted: Fitted) -> Bins:
    if not fitted.model.circular:
        return CountBins(fitted)
    series = fitted.series
    return ArcBins(fitted) if series is None else SeriesBins(fitted, series)
