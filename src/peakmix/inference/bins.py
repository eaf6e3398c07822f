"""Bins for every value that could have been seen, with the cases seen and expected in each."""

import math
from abc import ABC, abstractmethod
from functools import cached_property

import numpy as np

from peakmix.arrays import TAU, Floats, Ints
from peakmix.data.cells import Cells, CountCells, CycleCells
from peakmix.data.moments import bin_moments, two_point_rule
from peakmix.data.series import Series
from peakmix.engine.curve import Curve
from peakmix.engine.cycle_grids import watch_profile
from peakmix.engine.densities import masses_between
from peakmix.engine.fitted import Fitted
from peakmix.inference.seasons import Seasons

_MOST_COUNT_BINS = 400
_MOST_EXPOSURES = 100
_POINT_BINS = 720
_RUNGS = 129


class Bins(ABC):
    """In ascending order, in counts or radians. A bin of counts includes its `end`."""

    start: Floats  # (bin,)
    end: Floats  # (bin,)
    observed: Floats  # (bin,)

    def __init__(self, fitted: Fitted) -> None:
        self.fitted, self.layout = fitted, fitted.solution.layout

    @abstractmethod
    def expected_at(self, states: Floats) -> Floats:
        """(member, bin)"""

    @cached_property
    def expected(self) -> Floats:
        with np.errstate(all="ignore"):
            expected: Floats = self.expected_at(self.fitted.solution.state[None])[0]
        return expected

    def tally(self, cells: Cells) -> Floats:
        """(bin,): the cases among these cells."""

        if isinstance(cells, CycleCells):
            values = (cells.centre - self.start[0]) % TAU + self.start[0]
        else:
            values = cells.first
        index = (np.searchsorted(self.start, values, side="right") - 1).clip(0)
        return np.bincount(index, cells.weights, len(self.start)).astype(float)


class CountBins(Bins):
    """One for each count if they are few. None cuts through one of the data's classes."""

    def __init__(self, fitted: Fitted, cells: CountCells) -> None:
        super().__init__(fitted)
        self.cells = cells
        low, high = cells.window or (min(cells.first[0], 0.0), np.inf)
        top = min(cells.first.max() + 1, high)
        if top - low <= _MOST_COUNT_BINS:
            starts = np.arange(low, top + 1)
        else:
            levels = np.linspace(0, 1, _MOST_COUNT_BINS // 2)
            shares = cells.weights.cumsum() / cells.weights.sum()
            typical = cells.first[np.searchsorted(shares, levels * (1 - 1e-12))]
            near = np.linspace(typical[0], typical[-2], _MOST_COUNT_BINS)
            starts = np.unique(np.rint([low, *near, *typical, *np.linspace(typical[-2], top, 20)]))
        is_class = cells.last > cells.first
        first, last = np.unique([cells.first[is_class], cells.last[is_class]], axis=1)
        starts = np.union1d(starts, np.concatenate([first, last[last < high] + 1]))
        self.start = starts[~((starts[:, None] > first) & (starts[:, None] <= last)).any(axis=1)]
        self.end = np.append(self.start[1:] - 1, high)
        self.observed = self.tally(cells)

    @cached_property
    def exposures(self) -> tuple[Floats, Floats]:
        """A few exposures that stand for them all, over the layout's own, and the cases at each."""
        cells = self.cells
        if cells.exposure is None:
            return np.ones(1), cells.weights.sum(keepdims=True)
        values, index = np.unique(cells.exposure / self.layout.exposure, return_inverse=True)
        weights = np.bincount(index, cells.weights).astype(float)
        if len(values) <= _MOST_EXPOSURES:
            return values, weights
        low, groups = math.log(values[0]), _MOST_EXPOSURES // 2
        width = (math.log(values[-1]) - low) / groups * (1 + 1e-9)
        group, offset = np.divmod((np.log(values) - low) / width, 1.0)
        offsets, merged = two_point_rule(
            bin_moments(group.astype(np.intp), offset, weights, groups)
        )
        return np.exp(low + width * (np.arange(groups)[:, None] + offsets))[merged > 0], merged[
            merged > 0
        ]

    def shares(self, states: Floats) -> Floats:
        """(member, exposure, component, bin), summing to 1 over the last two."""
        rates = np.array([each.role == "rate" for each in self.layout.parameters])
        exposed = states[:, None] * np.where(rates, self.exposures[0][:, None], 1.0)
        with np.errstate(all="ignore"):
            masses = masses_between(
                self.layout, exposed.reshape(-1, len(rates)), self.start[None], self.end[None]
            )
        masses /= masses.sum(axis=(1, 2), keepdims=True) + 1e-300
        return masses.reshape(*exposed.shape[:2], *masses.shape[1:])

    def expected_at(self, states: Floats) -> Floats:
        expected: Floats = self.exposures[1] @ self.shares(states).sum(axis=2)
        return expected

    @cached_property
    def by_component(self) -> Floats:
        """(component, bin): the cases expected."""
        return np.tensordot(self.exposures[1], self.shares(self.fitted.solution.state[None])[0], 1)


class CycleBins(Bins):
    even: Floats  # (bin,) the cases expected of a steady rate
    natural: bool  # they are the data's own months, sectors or the like


class ArcBins(CycleBins):
    """The data's own arcs and the gaps between them or, for points, fine equal arcs."""

    def __init__(self, fitted: Fitted, cells: CycleCells) -> None:
        super().__init__(fitted)
        self.n = cells.weights.sum()
        # Trials with different non-targets may share an arc.
        first = np.unique(cells.centre.round(9), return_index=True)[1]
        centre, width = cells.centre[first], cells.width[first]
        opens, closes = centre - width / 2, centre + width / 2
        gaps = np.append(opens[1:], opens[0] + TAU) - closes
        usual = float(np.median(cells.width))
        self.natural = bool(cells.width.min() > TAU / 20_000 and gaps.min() > -0.02 * usual)
        if self.natural:
            pieces = np.rint(gaps / usual).astype(np.intp)
            gap = np.arange(len(gaps)).repeat(pieces)
            within = np.arange(len(gap)) - (pieces.cumsum() - pieces)[gap]
            self.start = np.sort(np.append(opens, closes[gap] + within * gaps[gap] / pieces[gap]))
        else:
            curve = Curve(self.layout, fitted.solution.state[None], _RUNGS)
            sharp = curve.edges[0, :-1][np.diff(curve.edges[0]) < TAU / _POINT_BINS / 2]
            self.start = np.union1d(np.arange(_POINT_BINS) * (TAU / _POINT_BINS), sharp.round(7))
        self.end = np.append(self.start[1:], self.start[0] + TAU)
        self.observed = self.tally(cells)

        edges, profile = np.array([0.0, TAU]), np.ones(1)
        if cells.watched is not None:
            edges, profile = watch_profile(cells.watched)
        turned = (edges - self.start[0]) % TAU + self.start[0]
        self._cuts = np.unique(np.concatenate([self.start, self.end[-1:], turned]))
        middle = (self._cuts[1:] + self._cuts[:-1]) / 2 % TAU
        self._watching = profile[(np.searchsorted(edges, middle) - 1).clip(0, len(profile) - 1)]
        self.even = self._gathered(np.diff(self._cuts)[None])[0]

    def expected_at(self, states: Floats) -> Floats:
        curve = Curve(self.layout, states, _RUNGS, self.fitted.mixture.offsets)
        return self._gathered(np.diff(curve.at(np.tile(self._cuts, (len(states), 1)))[0]).clip(0))

    def _gathered(self, masses: Floats) -> Floats:
        found = np.add.reduceat(masses * self._watching, np.searchsorted(self._cuts, self.start), 1)
        scaled: Floats = found * (self.n / found.sum(axis=1, keepdims=True))
        return scaled


class SeriesBins(CycleBins):
    """A series' spans, gathered by their place in the cycle."""

    def __init__(self, fitted: Fitted, series: Series) -> None:
        super().__init__(fitted)
        self.seasons = Seasons(series, fitted.solution)
        centre, width = series.arcs()
        count = max(round(TAU / np.quantile(width, 0.9)), 2)
        count = 12 if count in (11, 13) else count
        self.of_span: Ints = np.unique(np.floor(centre * (count / TAU)), return_inverse=True)[1]
        time, amount = np.bincount(self.of_span, width), np.bincount(self.of_span, series.amount)
        middle, length = (
            np.bincount(self.of_span, width * each) / time for each in (centre, width)
        )
        self.start, self.end = middle - length / 2, middle + length / 2
        self.observed = np.bincount(self.of_span, series.cases).astype(float)
        self.even = amount * (series.cases.sum() / amount.sum())
        self.natural = True

    def expected_at(self, states: Floats) -> Floats:
        return np.array(
            [np.bincount(self.of_span, row) for row in self.seasons.expected_at(states)]
        )


def bins_of(fitted: Fitted) -> Bins:
    cells, series = fitted.sample.cells, fitted.sample.series
    with np.errstate(all="ignore"):
        if isinstance(cells, CountCells):
            return CountBins(fitted, cells)
        return ArcBins(fitted, cells) if series is None else SeriesBins(fitted, series)
