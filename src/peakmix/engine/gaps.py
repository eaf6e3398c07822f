"""Where a fitted mixture falls short of the data: the places to try a component next."""

from dataclasses import dataclass, replace

import numpy as np

from peakmix.arrays import TAU, Floats, Ints
from peakmix.engine.cycle_grids import CONDENSED_BINS, CycleGrids, watch_profile
from peakmix.engine.grid import Grid
from peakmix.engine.layout import Layout, layout_of
from peakmix.engine.likelihood import chunks, evaluate
from peakmix.engine.moments import set_moments
from peakmix.engine.problem import Problem
from peakmix.engine.starts import observed_values, quantiles
from peakmix.model.components import Model
from peakmix.model.families import VonMises

_CYCLE_MEANS = np.arange(24) * (TAU / 24)
_CYCLE_SDS = np.array([0.17, 0.4, 1.0])
_COUNT_LEVELS = np.array([0.0, 0.01, 0.05, 0.15, 0.3, 0.5, 0.7, 0.85, 0.95, 0.99, 0.999, 1.0])


@dataclass(frozen=True, eq=False)
class Gaps:
    """For each member, components that would raise its likelihood. Arrays are (member, gap)."""

    mean: Floats
    sd: Floats
    weight: Floats
    gain: Floats  # with the others' shapes left as they are; −∞ if there is no such gap


def broad_gaps(
    problem: Problem, grid: Grid, sample: Ints, states: Floats, log_cells: Floats, count: int
) -> Gaps:
    """The highest local maxima of the gradient function (Lindsay 1983), scaled to a gain."""
    layout = problem.layout
    grid = grid.take(sample)
    mean, sd = _candidates(layout, grid, states)
    members, places, spreads = mean.shape
    probe = _probe(layout)
    flat = np.tile(probe.template, (mean.size, 1))
    flat = set_moments(probe, flat, mean.reshape(-1, 1), sd.reshape(-1, 1), seed=0)
    rows = np.arange(members).repeat(places * spreads)
    log_probe = np.concatenate([each.log_cells for each in chunks(probe, grid, flat, rows)])
    log_ratio = log_probe.reshape(members, places * spreads, -1) - log_cells[:, None]
    if grid.window_of is not None:
        windows = grid.window_of[:, None] + grid.n_observed
        log_ratio = log_ratio[..., : grid.n_observed] - np.take_along_axis(log_ratio, windows, 2)
    excess = np.expm1(np.minimum(log_ratio, 300.0))
    weights = grid.observed[:, None]

    # A Newton step from weight 0, an EM step to correct it for outliers, then the exact gain.
    share = (np.vecdot(excess, weights) / (np.vecdot(excess * excess, weights) + 1e-300)).clip(
        0, 0.5
    )
    seen = np.vecdot((1 + excess) / (1 + share[..., None] * excess), weights)
    share = np.minimum(share * seen / weights.sum(axis=2), 0.9)
    gain = np.vecdot(np.log1p(share[..., None] * excess), weights).reshape(mean.shape)

    height = gain.max(axis=2)
    ring = np.concatenate([height[:, -1:], height, height[:, :1]], axis=1)
    if not layout.circular:
        ring[:, [0, -1]] = -np.inf
    height = np.where((height >= ring[:, :-2]) & (height > ring[:, 2:]), height, -np.inf)
    member, place = np.arange(members)[:, None], np.argsort(-height, axis=1)[:, :count]
    best = member, place, gain.argmax(axis=2)[member, place]
    return Gaps(mean[best], sd[best], share.reshape(mean.shape)[best], height[member, place])


def _probe(layout: Layout) -> Layout:
    """A lone component to try everywhere: a plain peak, or the count model's richest family."""
    if layout.circular:
        return layout_of(Model((VonMises(),)))
    family = max(layout.families, key=lambda each: len(each.parameters))
    shifted = any(each.role == "shift" for each in family.parameters)
    settings = {"shift": 0} if shifted and not len(layout.shift_slots) else {}
    return layout_of(Model((family(**settings),)))  # type: ignore[arg-type]


def _candidates(layout: Layout, grid: Grid, states: Floats) -> tuple[Floats, Floats]:
    """Means, ascending, and SDs: each (member, place, spread)."""
    if layout.circular:
        mean, sd = np.broadcast_to(_CYCLE_MEANS, (len(states), 24)), _CYCLE_SDS[None, None]
    else:
        mean = np.sort(np.hstack([quantiles(grid, _COUNT_LEVELS), count_places(grid)]))
        mean = np.broadcast_to(mean, (len(states), mean.shape[1]))
        sd = np.ones((1, 1, 1))
        if _probe(layout).n_estimated > 1:
            widest = layout.moments(states)[1].max(axis=1) + 1
            sd = 0.4 * (2.5 * widest[:, None, None]) ** np.array([0, 0.5, 0.8, 1.1])
    shape = (*mean.shape, sd.shape[2])
    return np.broadcast_to(mean[:, :, None], shape), np.broadcast_to(sd, shape)


def count_places(grid: Grid) -> Floats:
    """(sample, place): means spread over the distinct counts, and any that no count is near."""
    distinct = replace(grid, weights=(grid.weights > 0).astype(float))
    places = quantiles(distinct, np.linspace(0.04, 1, 12))
    if grid.exposure is None and grid.window_of is None:
        return places
    mean = np.vecdot(observed_values(grid), grid.observed) / grid.observed.sum(axis=1)
    return np.hstack([places, np.outer(mean, [0.003, 0.4, 1.0, 2.5])])


def narrow_gap(problem: Problem, sample: int, state: Floats) -> tuple[float, float, float, float]:
    """The run of neighbouring angles that most exceeds the fit: its mean, SD, weight and gain.

    The gain is net of the price of its narrowness, and −∞ if no run is narrow and in excess.
    """
    assert isinstance(problem.grids, CycleGrids)
    cells = problem.grids.condensed[sample]
    x, weights, n = cells.centre, cells.weights, problem.sizes[sample]
    width = float(cells.width.max())
    if cells is not problem.grids.samples[sample]:
        width = max(width, TAU / CONDENSED_BINS / 2)
    layout = problem.layout
    points = Grid(x[None], weights[None], len(x))
    rate = n * np.exp(evaluate(layout, points, state[None]).log_cells[0])
    if cells.watched is not None:
        edges, profile = watch_profile(cells.watched)
        rate *= TAU * profile[(np.searchsorted(edges, x) - 1).clip(0, len(profile) - 1)]
        rate *= n / max(np.vecdot(rate, np.minimum(np.gradient(x) if len(x) > 1 else x, 0.2)), 1e-9)

    # Runs of each length, going on round the circle. Long ones need not start at every angle.
    size = len(x)
    first, last = _runs(size)
    ring, total = np.concatenate([x, x + TAU]), np.concatenate([[0.0], weights, weights]).cumsum()
    span = (ring[last] - ring[first]) * (1 + 1 / (last - first + 1)) + width + 1e-4
    seen = total[last + 1] - total[first]
    expected = span * rate[(first + last) // 2 % size] + 1e-300
    gain = seen * np.log(seen / expected) - (seen - expected) + np.log(span / 3.5)
    gain[(seen < np.maximum(expected, 4.5)) | (span > 0.6)] = -np.inf
    best = gain.argmax()
    middle = (ring[first[best]] + ring[last[best]]) / 2
    return middle, span[best] / 3.5, (seen[best] - expected[best]) / n, gain[best]


def _runs(size: int) -> tuple[Ints, Ints]:
    lengths = [
        length for length in (1, 2, 3, 5, 7, *(10 * 2**k for k in range(9))) if length <= size
    ]
    firsts = [np.arange(0, size, max(1, length // 5)) for length in lengths]
    first = np.concatenate(firsts)
    return first, first + np.repeat(lengths, [len(each) for each in firsts]) - 1
