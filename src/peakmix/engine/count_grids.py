"""Grids for counts: the table itself, and a short stand-in for searching a long one."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from peakmix.arrays import Floats, Ints
from peakmix.data.cells import CountCells
from peakmix.data.moments import bin_moments, two_point_rule
from peakmix.engine.grid import Grid, padded

_BINS = 48
_LONG_TABLE = 6 * _BINS


class CountGrids:
    """Builds and keeps grids for samples that agree in having a window and exposure."""

    floor, exact = 0.0, True

    def __init__(
        self, samples: Sequence[CountCells], exposure: float, merge: bool, each_truncated: bool
    ) -> None:
        self.samples = samples
        self._each_truncated = each_truncated
        self._exposure = exposure
        self._merge = merge and max(len(each.first) for each in samples) > _LONG_TABLE

    def at(self, detail: float, precise: bool) -> Grid:
        return self._rough if self._merge and not precise else self._exact

    @cached_property
    def _exact(self) -> Grid:
        return self._build(self.samples, merged=False)

    @cached_property
    def _rough(self) -> Grid:
        return self._build([shortened(each, _BINS) for each in self.samples], merged=True)

    def _build(self, samples: Sequence[CountCells], merged: bool) -> Grid:
        # Single counts come first and classes after them, each padded to the longest.
        runs = [[np.flatnonzero(each.first == each.last) for each in samples]]
        n_points = max(map(len, runs[0]))
        if any(len(run) < len(each.first) for run, each in zip(runs[0], samples, strict=True)):
            runs.append([np.flatnonzero(each.first != each.last) for each in samples])
        source = np.hstack([padded(run, -1) for run in runs])

        def column(arrays: list[Floats]) -> Floats:
            rows = zip(arrays, source, strict=True)
            return np.array([array[index] for array, index in rows])

        x = column([each.first for each in samples])
        weights = column([each.weights for each in samples]) * (source >= 0)
        last = column([each.last for each in samples])[:, n_points:] if runs[1:] else None
        exposures = [each.exposure for each in samples if each.exposure is not None]
        exposure = column(exposures) / self._exposure if exposures else None
        windows = np.array([each.window for each in samples if each.window is not None])
        kept = None if merged else source
        if not len(windows):
            return Grid(x, weights, x.shape[1], source=kept, last=last, exposure=exposure)

        # What could have been seen depends on the exposure, so each has its own window.
        window_of = np.zeros(x.shape, np.intp)
        if exposure is not None:
            distinct = [np.unique(row, return_inverse=True) for row in exposure]
            window_of = np.array([index for _, index in distinct])
            exposure = np.hstack([exposure, padded([values for values, _ in distinct])])
        low, high = windows.T[:, :, None].repeat(window_of.max() + 1, axis=2)
        x[:, n_points:] = np.maximum(x[:, n_points:], low[:, :1])
        grid = Grid(
            np.hstack([x, low]),
            np.hstack([weights, low]),
            x.shape[1],
            source=kept,
            window_of=window_of,
            last=high if last is None else np.hstack([np.minimum(last, high[:, :1]), high]),
            exposure=exposure,
            each_truncated=self._each_truncated,
        )
        return grid.with_weights(weights)


def shortened(cells: CountCells, bins: int) -> CountCells:
    """Merge neighbouring counts, or with exposure, the neighbouring exposures of each count."""
    single = cells.first == cells.last
    if single.sum() <= 6 * bins:
        return cells
    values, weights, exposure = cells.first[single], cells.weights[single], None
    if cells.exposure is None:
        values, weights, _ = _merge(values, weights, _runs(values, weights, bins))
    else:
        log_exposure = np.log(cells.exposure[single])
        order = np.lexsort((log_exposure, values))
        values, weights, log_exposure = values[order], weights[order], log_exposure[order]
        changes = (np.diff(values) > 0) | (np.diff(np.floor(bins / 24 * log_exposure)) != 0)
        starts = np.flatnonzero(np.concatenate([[True], changes]))
        log_exposure, weights, run = _merge(log_exposure, weights, starts)
        values = values[starts][run]
        exposure = np.concatenate([np.exp(log_exposure), cells.exposure[~single]])
    return CountCells(
        np.concatenate([values, cells.first[~single]]),
        np.concatenate([values, cells.last[~single]]),
        np.concatenate([weights, cells.weights[~single]]),
        exposure,
        cells.window,
    )


def _runs(values: Floats, weights: Floats, bins: int) -> Ints:
    """Where runs start: each is light, short and free of wide gaps, and the two ends stay exact."""
    size = len(values)
    total = weights.cumsum()
    by_weight = np.searchsorted(total, np.linspace(0, total[-1], bins, endpoint=False))
    from_ends = np.geomspace(2, size / 2, bins // 2).astype(np.intp)
    by_rank = np.linspace(0, size, bins // 2, endpoint=False).astype(np.intp)
    by_gap = np.argpartition(np.diff(values), -bins // 3)[-bins // 3 :] + 1
    return np.unique(np.concatenate([by_weight, from_ends, size - from_ends, by_rank, by_gap]))


def _merge(values: Floats, weights: Floats, starts: Ints) -> tuple[Floats, Floats, Ints]:
    """Two values for each run of ascending ones, their weights, and which run each came from."""
    ends = np.append(starts[1:], len(values))
    run = np.arange(len(starts)).repeat(ends - starts)
    low, span = values[starts], np.maximum(values[ends - 1] - values[starts], 1e-9)
    moments = bin_moments(run, (values - low[run]) / span[run], weights, len(starts))
    offsets, merged = two_point_rule(moments)
    nodes = low[:, None] + offsets.clip(0, 1) * span[:, None]
    nodes = np.where(abs(nodes - nodes.round()) < 1e-6, nodes.round(), nodes)
    used = merged > 0
    return nodes[used], merged[used], np.nonzero(used)[0]
