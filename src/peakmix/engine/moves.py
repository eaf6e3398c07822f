"""New starts made from a maximum: move a component to a gap, split one, or trade two."""

import itertools

import numpy as np

from peakmix.arrays import TAU, Bools, Floats, Ints, centred
from peakmix.engine.ascent import finish
from peakmix.engine.gaps import broad_gaps, count_places, narrow_gap
from peakmix.engine.grid import Grid
from peakmix.engine.layout import Layout
from peakmix.engine.likelihood import IMPOSSIBLE, chunks
from peakmix.engine.moments import set_moments, set_weights
from peakmix.engine.problem import ROUGH_DETAIL, Problem
from peakmix.engine.regularity import has_spikes, without
from peakmix.engine.starts import cover, scattered_starts

_GAPS = 3
_MOST_MOVED = 4  # in a larger model, only the components that matter least are moved
_SMALL_GAIN = 1.5
_WEAK = 20.0  # the log-likelihood that a component may owe to chance
_SWEPT = 24
_SCATTERED = 60


def next_starts(
    problem: Problem, sample: Ints, states: Floats, agreed: Floats
) -> tuple[Ints, Floats]:
    """Starts near each sample's best state.

    `agreed` is the share of the starts that led there. Where that is high, and no gap is worth
    what a component would give up by moving to it, there is nothing to try.
    """
    layout = problem.layout
    placed, grid = layout.placed, problem.grid_for(states, precise=False)
    log_cells, losses = _losses(layout, grid, sample, states)
    gaps = broad_gaps(problem, grid, sample, states, log_cells, _GAPS)
    gain = gaps.gain[:, 0]
    # A peak that stands apart has no neighbour to take over what it explains.
    stake = losses[:, placed].min(axis=1) * (0.2 if placed.sum() == 1 else 0.05)
    secure = _apart(layout, states, placed) & (gain + 3 < stake) & (agreed >= 0.5)
    restless = ~secure & ((agreed < 1) | (gain > _SMALL_GAIN))

    mover = _Mover(layout, states)
    losses[:, ~placed] = np.inf
    weakest = np.argsort(losses, axis=1)[:, : min(placed.sum(), _MOST_MOVED)].T
    for gap in range(_GAPS):
        own = np.flatnonzero(restless & (gaps.gain[:, gap] > 1e-6))
        for moved in weakest if len(own) else ():
            found = gaps.mean[own, gap], gaps.sd[own, gap], gaps.weight[own, gap]
            mover.move(own, moved[own], *found)
    own = np.flatnonzero(restless)
    if len(own):
        components = np.flatnonzero(placed).tolist()
        for moved, split in itertools.product(weakest, components):
            other = own[moved[own] != split]
            mover.split(other, moved[other], split)
        for a, b in itertools.combinations(components, 2):
            if layout.kinds[a] != layout.kinds[b]:
                mover.trade(own, a, b)
        for component in components:
            mover.reseed(own, component)

    if has_spikes(problem) and not layout.nontargets:
        narrow = np.array([narrow_gap(problem, *each) for each in zip(sample, states, strict=True)])
        own = np.flatnonzero(narrow[:, 3] > np.log(problem.sizes[sample]) - 1)
        for moved in weakest if len(own) else ():
            mover.move(own, moved[own], *narrow[own, :3].T)
    member, starts = mover.starts()
    return sample[member], cover(problem, sample[member], starts)


def sweep(problem: Problem, sample: Ints, states: Floats, shadowed: Bools) -> tuple[Ints, Floats]:
    """Starts with a weak component put in every place in turn.

    One that fits only a chance cluster could sit on any, and the gaps show but the largest few.
    Where a failed spike `shadowed` the rest, even those were lost to it.
    """
    layout = problem.layout
    placed, grid = layout.placed, problem.grid_for(states, precise=False)
    losses = np.where(placed, _losses(layout, grid, sample, states)[1], np.inf)
    own = np.flatnonzero((losses.min(axis=1) < _WEAK) | shadowed)
    if not len(own):
        return own[:0], states[:0]
    if layout.circular:
        means = np.tile(np.arange(_SWEPT) * (TAU / _SWEPT), (len(own), 1))
        sds = np.broadcast_to(np.resize([0.2, 0.45, 0.2, 0.45, 0.2, 2.0], _SWEPT), means.shape)
    else:
        means = np.broadcast_to(
            places := count_places(grid.take(sample[own])), (len(own), places.shape[1])
        )
        sds = np.ones_like(means) if len(layout.shift_slots) else np.sqrt(means)
    weakest = losses[own].argmin(axis=1)
    lacking = without(layout, states[own], weakest[:, None] == np.arange(len(placed)))
    rest = finish(problem, sample[own], *lacking, tolerance=1e-2)
    states = states.copy()
    states[own] = np.where(rest.loglik[:, None] > IMPOSSIBLE, rest.states, states[own])
    mover = _Mover(layout, states)
    weight = (4 / problem.sizes[sample[own]]).clip(0.02, 0.1)
    for mean, sd in zip(means.T, sds.T, strict=True):
        mover.move(own, weakest, mean, sd, weight)
    member, starts = mover.starts()
    if layout.circular and placed.sum() > 2:
        # With so many peaks, nearly every path ends in some spike.
        lost, scattered = scattered_starts(layout, np.flatnonzero(shadowed), _SCATTERED)
        member, starts = np.concatenate([member, lost]), np.concatenate([starts, scattered])
    return sample[member], cover(problem, sample[member], starts)


def _apart(layout: Layout, states: Floats, placed: Bools) -> Bools:
    """(member,): whether the means of every two placed components are over two SDs apart."""
    mean, sd = (each[:, placed] for each in layout.moments(states))
    gap = mean[:, None] - mean[:, :, None]
    room = abs(centred(gap) if layout.circular else gap) - sd[:, None] - sd[:, :, None]
    room[:, np.eye(mean.shape[1], dtype=bool)] = np.inf
    apart: Bools = room.min(axis=(1, 2)) > 0
    return apart


def _losses(layout: Layout, grid: Grid, sample: Ints, states: Floats) -> tuple[Floats, Floats]:
    """The log of each cell, and the fall in log-likelihood if each component were left out."""
    log_cells, losses = [], []
    for each in chunks(layout, grid, states, sample):
        rest = np.maximum(1 - each.memberships(), 1e-12)
        left = np.maximum(1 - layout.weights(each.states), 1e-12)[:, :, None]
        log_cells.append(each.log_cells)
        losses.append(-np.vecdot(np.log(rest / left), each.grid.observed[:, None]))
    return np.concatenate(log_cells), np.concatenate(losses)


class _Mover:
    """Collects changes to members' components, and turns them into states all at once."""

    def __init__(self, layout: Layout, states: Floats) -> None:
        self.layout, self.states = layout, states
        one = np.ones(())
        self.ways = [len(family.seeds(one, one)) for family in layout.families]
        mean, sd = layout.moments(states)
        if layout.circular:
            sd = np.minimum(sd, 1.5)
        # (member, feature, component): mean, SD, weight, whether it changes, and its seed
        self.base = np.stack([np.nan_to_num(mean), sd, layout.weights(states), 0 * sd, 0 * sd], 1)
        self.members: list[Ints] = []
        self.changes: list[Floats] = []

    def _add(self, members: Ints, change: Floats, ways: int) -> None:
        for way in range(ways):
            self.members.append(members)
            self.changes.append(change.copy())
            self.changes[-1][:, 4] = way

    def move(self, members: Ints, moved: Ints, mean: Floats, sd: Floats, weight: Floats) -> None:
        change, rows = self.base[members], np.arange(len(members))
        change[rows, 2, moved] = 0.0
        change[:, 2] += 0.01
        change[:, 2] *= (1 - weight[:, None]) / change[:, 2].sum(axis=1, keepdims=True)
        change[rows, :4, moved] = np.stack([mean, sd, weight, np.ones(len(rows))], axis=1)
        self._add(members, change, max(self.ways))

    def split(self, members: Ints, moved: Ints, split: int) -> None:
        """Two halves side by side and, on a cycle, a narrow peak on top of a broad one."""
        rows = np.arange(len(members))
        shapes = [(0.6, 0.8, 0.8)] + [(0.0, 0.5, 1.3)] * self.layout.circular
        for apart, inner, outer in shapes if len(members) else ():
            change = self.base[members]
            mean, sd, weight = change[:, :3, split].T.copy()
            weight = (weight + change[rows, 2, moved]) / 2
            inner_sd = np.maximum(inner * sd, np.minimum(sd, ROUGH_DETAIL))
            change[rows, :4, moved] = np.stack([mean + apart * sd, inner_sd, weight, 1 + 0 * sd], 1)
            change[:, :4, split] = np.stack([mean - apart * sd, outer * sd, weight, 1 + 0 * sd], 1)
            change[:, 2] += 0.01
            self._add(members, change, max(self.ways))

    def trade(self, members: Ints, a: int, b: int) -> None:
        change = self.base[members]
        change[:, :, [a, b]] = change[:, :, [b, a]]
        change[:, 3, [a, b]] = 1.0
        change[:, 2] += 0.01
        self._add(members, change, max(self.ways))

    def reseed(self, members: Ints, component: int) -> None:
        """The same place and width, begun in each of the family's ways."""
        if self.ways[component] > 1:
            change = self.base[members]
            change[:, 3, component] = 1.0
            change[:, 2] += 0.01
            self._add(members, change, self.ways[component])

    def starts(self) -> tuple[Ints, Floats]:
        if not self.members:
            return np.zeros(0, np.intp), self.states[:0]
        members = np.concatenate(self.members)
        mean, sd, weight, which, seed = np.concatenate(self.changes).transpose(1, 0, 2)
        states = set_moments(self.layout, self.states[members], mean, sd, which > 0, seed)
        set_weights(self.layout, states, weight)
        return members, states
