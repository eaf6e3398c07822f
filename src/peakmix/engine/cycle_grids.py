"""Grids for angles and times, with no more nodes than the sharpest peak calls for."""

import math
from collections.abc import Sequence
from functools import cache, cached_property

import numpy as np

from peakmix.arrays import TAU, Floats
from peakmix.data.cells import CycleCells, Watched
from peakmix.data.moments import bin_moments, two_point_rule
from peakmix.engine.grid import Grid, padded

_BINS_PER_DETAIL = 32  # of a precise grid; each value's error is then about 1e-10
CONDENSED_BINS = 2048
_FINEST_IN_WINDOW = TAU / 2048  # 42 seconds of a day, or 4 hours of a year
_MOST_WINDOW_BINS = 2**15


class CycleGrids:
    """Builds and keeps grids for samples that agree in having a window and non-targets."""

    def __init__(self, samples: Sequence[CycleCells], merge: bool = True) -> None:
        self.samples = samples
        self.narrowest = min(float(each.width.min()) for each in samples)
        self.widest = max(float(each.width.max()) for each in samples)
        # A peak this much narrower than the arcs cannot be told from a point.
        self.floor = max(self.narrowest / 16, self.widest / 128)
        self.exact = self.widest == 0
        if samples[0].watched is not None:  # a window needs nodes at that spacing all the way round
            self.floor = max(self.floor, _FINEST_IN_WINDOW)
        self._most_cells = max(len(each.centre) for each in samples)
        self._merge = merge and samples[0].nontargets is None
        self._built: dict[tuple[int, int, float, bool], Grid] = {}

    def at(self, detail: float, precise: bool) -> Grid:
        """A grid for features down to `detail` radians, and usable down to half of that.

        A rough grid finds where the maxima are. A precise one gives their log-likelihood.
        """
        bins = self._bins(detail, precise)
        order = _order(self.widest / detail, precise)
        windowed = self.samples[0].watched is not None
        exact = not (bins or self.widest or windowed)
        key = bins, order, 0.0 if exact else detail, precise and windowed
        if key not in self._built:
            self._built[key] = self._build(*key)
        return self._built[key]

    def merged(self, detail: float) -> list[CycleCells]:
        """The fewest cells that serve a precise grid."""
        return self._merged(self._bins(detail, True))

    @cached_property
    def condensed(self) -> list[CycleCells]:
        """Very many cells, merged once, so that coarser grids need not pass over them all."""
        is_long = [len(each.centre) > 2 * CONDENSED_BINS for each in self.samples]
        return [
            _merged(c, CONDENSED_BINS * long) for c, long in zip(self.samples, is_long, strict=True)
        ]

    def _merged(self, bins: int) -> list[CycleCells]:
        source = self.condensed if 0 < bins < CONDENSED_BINS else self.samples
        return [_merged(each, bins) for each in source]

    @cached_property
    def unevenness(self) -> Floats:
        """(sample,): about the most by which a window raises a peak's share of the cases."""
        profiles = [watch_profile(c.watched)[1] if c.watched else np.ones(1) for c in self.samples]
        return np.array([min(p.max() / (p.min() + 1e-300), 3 * TAU * p.max()) for p in profiles])

    def _bins(self, detail: float, precise: bool) -> int:
        """How many arcs to merge the cells into, or 0 to leave them."""
        bins = math.ceil(TAU / detail * (_BINS_PER_DETAIL if precise else 1))
        unequal = self.widest - self.narrowest
        mergeable = self._merge and unequal <= (1e-9 * self.widest if precise else detail / 8)
        return bins if mergeable and self._most_cells > 2 * bins else 0

    def _build(self, bins: int, order: int, detail: float, precise: bool) -> Grid:
        merged = self._merged(bins)
        centres, widths = [each.centre for each in merged], [each.width for each in merged]
        x, observed = padded(centres), padded([each.weights for each in merged], 0.0)
        count, cells_each = x.shape
        source = None if bins else padded([np.arange(len(each)) for each in centres], -1)
        windows = [each.watched for each in self.samples if each.watched is not None]
        log_share = window_of = offsets = log_offset_share = None
        if order > 1 or windows:
            steps, shares = gauss_rule(order)
            x = (x[:, None] + steps[:, None] * padded(widths)[:, None]).reshape(count, -1)
            log_share = np.log(shares).repeat(cells_each)[None]
        if log_share is not None and windows:
            rules = [_window_rule(each, detail, precise) for each in windows]
            tail = padded([np.log(TAU * share) for _, share in rules], -np.inf)
            x = np.hstack([x, padded([nodes for nodes, _ in rules])])
            log_share = np.hstack([log_share.repeat(count, axis=0), tail])
            observed = np.hstack([observed, -observed.sum(axis=1, keepdims=True)])
            window_of = np.zeros((1, cells_each), np.intp)
        nontargets = [each.nontargets.T for each in self.samples if each.nontargets is not None]
        if nontargets:
            offsets, log_offset_share = _split_among(np.tile(padded(nontargets), order))
        return Grid(
            x,
            observed,
            cells_each,
            order,
            finest=detail / 2,
            source=source,
            window_of=window_of,
            log_share=log_share,
            offsets=offsets,
            log_offset_share=log_offset_share,
        )


def _merged(cells: CycleCells, bins: int) -> CycleCells:
    if not bins:
        return cells
    centre, weights = merge_points(cells.centre, cells.weights, bins)
    return CycleCells(centre, np.full_like(centre, cells.width.mean()), weights, cells.watched)


def merge_points(points: Floats, weights: Floats, bins: int) -> tuple[Floats, Floats]:
    """Points from 0 to 2π, as at most two in each of `bins` arcs, with the same three moments."""
    position = points * (bins / TAU)
    index = np.minimum(position.astype(np.intp), bins - 1)
    position -= index
    moments = bin_moments(index, position, weights, bins)
    offsets, merged = two_point_rule(moments)
    offsets += np.arange(bins)[:, None]
    used = merged > 0
    return offsets[used] * (TAU / bins), merged[used]


def _order(ratio: float, precise: bool) -> int:
    """Gauss nodes for an arc `ratio` times as wide as the sharpest feature."""
    if not precise:
        return 1 if ratio < 0.25 else math.ceil(1 + ratio)
    for order, most in enumerate((1e-3, 0.03, 0.2), start=1):
        if ratio < most:
            return order
    order = math.ceil(3.5 + 2 * ratio)
    return order if order <= 64 else 64 * math.ceil(order / 64)


@cache
def gauss_rule(order: int) -> tuple[Floats, Floats]:
    """Nodes in (−½, ½) and shares that sum to 1. Long rules are panels of 64."""
    panels = math.ceil(order / 64)
    nodes, shares = np.polynomial.legendre.leggauss(min(order, 64))
    steps = (np.arange(panels)[:, None] + (nodes + 1) / 2) / panels - 0.5
    return steps.ravel(), np.tile(shares, panels) / (2 * panels)


def watch_profile(watched: Watched) -> tuple[Floats, Floats]:
    """Edges from 0 to 2π, and the share of the watching per radian between each pair."""
    start = (watched.centre - watched.width / 2) % TAU
    end = start + watched.width
    level = watched.amount / (watched.width * watched.amount.sum())
    wraps = end > TAU
    places = np.concatenate([[0.0, TAU], start, end - TAU * wraps]).round(11).clip(0, TAU)
    edges, index = np.unique(places, return_inverse=True)
    profile = np.bincount(index, np.concatenate([[level[wraps].sum(), 0.0], level, -level]))
    profile = profile.cumsum()[:-1]
    return edges, np.where(profile > 1e-9 * level.min() + 1e-13 * level.max(), profile, 0.0)


def _window_rule(watched: Watched, detail: float, precise: bool) -> tuple[Floats, Floats]:
    """Nodes and shares that average a density over the time watched."""
    edges, profile = watch_profile(watched)
    pieces = min(math.ceil(TAU / detail), _MOST_WINDOW_BINS)
    cuts = np.union1d(edges, np.linspace(0, TAU, pieces + 1))
    middle, length = (cuts[1:] + cuts[:-1]) / 2, np.diff(cuts)
    amount = profile[(np.searchsorted(edges, middle) - 1).clip(0, len(profile) - 1)] * length
    middle, length, amount = middle[amount > 0], length[amount > 0], amount[amount > 0]
    steps, shares = gauss_rule(_order(length.max() * pieces / TAU, True) if precise else 2)
    nodes = (middle[:, None] + length[:, None] * steps).ravel()
    weights = np.outer(amount / amount.sum(), shares).ravel()
    bins = pieces * (_BINS_PER_DETAIL if precise else 1)
    return merge_points(nodes, weights, bins) if len(nodes) > 2 * bins else (nodes, weights)


def _split_among(nontargets: Floats) -> tuple[Floats, Floats]:
    """Offsets and log shares. A trial with no non-target has only its target to report."""
    used = ~np.isnan(nontargets)
    offsets = np.where(used, nontargets, 0.0)
    used[:, 0] |= ~used.any(axis=1)
    return offsets, np.where(used, -np.log(used.sum(axis=1, keepdims=True)), -np.inf)
