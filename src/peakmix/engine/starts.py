"""Where a search begins. Starts are spread evenly, not drawn, so no seed changes the answer."""

from functools import cache

import numpy as np

from peakmix.arrays import TAU, Floats, Ints, search_rows
from peakmix.engine.grid import Grid
from peakmix.engine.layout import Layout
from peakmix.engine.moments import moment_step, set_moments, set_weights
from peakmix.engine.problem import ROUGH_DETAIL, Problem

_CYCLE_SDS = np.array([0.5, 0.25, 0.9])


def first_starts(problem: Problem) -> tuple[Ints, Floats]:
    """Each start's sample, and its state."""
    layout = problem.layout
    grid = problem.grids.at(ROUGH_DETAIL, False)
    samples, components = len(problem.samples), len(layout.families)
    count = _start_count(layout, grid)
    sample = np.arange(samples).repeat(count)
    states = np.tile(layout.template, (len(sample), 1))
    if not layout.n_estimated:
        return sample, states

    places, choices = _design(count, components)
    mean = quantiles(grid, places.ravel()).reshape(-1, components)
    if layout.circular:
        sd = _CYCLE_SDS[np.tile(choices, (samples, 1)) % 3]
    else:
        # Components that start on the same count would never part.
        twins = np.tril(mean[:, :, None] == mean[:, None], -1).sum(axis=2)
        mean = (mean + 0.1 * twins * (mean == 0)) * (1 + twins / np.sqrt(abs(mean) + 1))
        # Half the gap between neighbouring starts, had the data no outliers.
        low, high = quantiles(grid, np.array([0.1, 0.9])).T
        sd = np.broadcast_to(((high - low) / (2 * components) + 0.5)[sample, None], mean.shape)
    states = set_moments(layout, states, mean, sd, seed=np.tile(choices, (samples, 1)))
    return sample, cover(problem, sample, states)


def scattered_starts(layout: Layout, sample: Ints, count: int) -> tuple[Ints, Floats]:
    """`count` broad starts for each sample, all round the cycle and with unequal weights."""
    components = len(layout.families)
    mean, sd, shares = np.split(_design(count, 3 * components)[0], 3, axis=1)
    states = np.tile(layout.template, (count, 1))
    states = set_moments(layout, states, TAU * mean, 0.25 * 5**sd, seed=0)
    set_weights(layout, states, -np.log(shares))
    return sample.repeat(count), np.tile(states, (len(sample), 1))


def cover(problem: Problem, sample: Ints, states: Floats) -> Floats:
    """Lower one unknown shift where that is needed to give the smallest count any mass."""
    layout = problem.layout
    if not len(layout.shift_slots):
        return states
    lowest = lowest_counts(layout, states)
    needed = np.array([each.last.min() for each in problem.samples])[sample]  # type: ignore[union-attr]
    short = np.flatnonzero(lowest.min(axis=1) > needed)
    if len(short):
        mean, sd = layout.moments(states[short])
        slot = layout.shift_slots[states[short][:, layout.shift_slots].argmin(axis=1)]
        states[short, slot] = np.maximum(needed[short], 0.0)
        states[short] = set_moments(layout, states[short], mean, sd)
    return states


def lowest_counts(layout: Layout, states: Floats) -> Floats:
    """(member, component): where each range of counts starts; infinite for a single value."""
    lowest = np.full((len(states), len(layout.families)), np.inf)
    for block in layout.blocks:
        if len(block.slots):
            shifts = block.having("shift")
            lowest[:, block.components] = states[:, block.slots[shifts[0]]] if shifts else 0.0
    return lowest


def quantiles(grid: Grid, levels: Floats) -> Floats:
    """(sample, level): the data's quantiles, per unit of exposure."""
    values, weights = observed_values(grid), grid.observed
    order = np.argsort(values, axis=1)
    rows = np.arange(len(values))[:, None]
    share = weights[rows, order].cumsum(axis=1)
    share /= share[:, -1:]
    found: Floats = values[rows, order[rows, search_rows(share, levels * (1 - 1e-12))]]
    return found


def observed_values(grid: Grid) -> Floats:
    """(sample, observed cell): a value within each cell, per unit of exposure."""
    cells = grid.n_observed
    values = grid.x[:, grid.order // 2 * cells :][:, :cells]
    return values if grid.exposure is None else values / grid.exposure[:, :cells]


def whole_sample_states(problem: Problem) -> Floats:
    """(sample, slot): every component at the moments of all the data."""
    layout, grid = problem.layout, problem.grids.at(ROUGH_DETAIL, False)
    states = np.tile(layout.template, (len(problem.samples), 1))
    shares = np.ones((1, len(layout.term_components), grid.x.shape[1]))
    states = moment_step(layout, grid, states, shares, reseed=True)
    set_weights(layout, states, np.ones((len(states), len(layout.families))))
    return states


def _start_count(layout: Layout, grid: Grid) -> int:
    if not layout.n_estimated:
        return 1
    one = np.ones(())
    ways = max(len(family.seeds(one, one)) for family in layout.families)
    placed = int(layout.estimated("location", "rate").sum())
    if len(layout.families) == 1 and grid.window_of is None:
        return ways * (1 if layout.n_estimated < 3 else 2)
    if not placed:
        return 3 * ways
    count = min(2 + 4 * placed, 24) if layout.circular else min(2 * placed + 1, 16)
    return count * (2 if len(layout.shift_slots) else 1) + 2 * (ways - 1)


@cache
def _design(count: int, components: int) -> tuple[Floats, Ints]:
    """Quantile levels (start, component) that fill the unit cube evenly, and a choice for each."""
    ratio = 2.0
    for _ in range(30):
        ratio = (1 + ratio) ** (1 / (components + 1))  # the generalised golden ratio
    index = np.arange(count)[:, None]
    places = (np.arange(components) + 0.5) / components + index / ratio ** np.arange(
        1, components + 1
    )
    places[:, 0] = places[0, 0] + index[:, 0] / count
    return 0.01 + 0.98 * (places % 1), index + np.arange(components) * (index // 2)
