"""New starts made from a maximum: move a component to a gap, split one, or trade two."""

import itertools

import numpy as np

from peakmix.arrays import Bools, Floats, Ints
from peakmix.engine.gaps import broad_gaps, narrow_gap
from peakmix.engine.layout import Layout
from peakmix.engine.likelihood import chunks
from peakmix.engine.moments import set_moments, set_weights
from peakmix.engine.problem import ROUGH_DETAIL, Problem
from peakmix.engine.regularity import has_spikes
from peakmix.engine.starts import cover

_GAPS = 3
_MOST_MOVED = 4  # in a larger model, only the components that matter least are moved
_SMALL_GAIN = 1.5


def next_starts(
    problem: Problem, sample: Ints, states: Floats, agreed: Bools
) -> tuple[Ints, Floats]:
    """Starts near each sample's best state.

    Where every start so far `agreed` and no component could add much, there is nothing to try.
    """
    layout = problem.layout
    placed = layout.uses[:, layout.estimated("location", "rate")].any(axis=1)
    grid = problem.grid_for(states, precise=False)
    parts = [(e.log_cells, _losses(layout, e.grid.observed, e.states, e.memberships()))
             for e in chunks(layout, grid, states, sample)]  # fmt: skip
    log_cells, losses = map(np.concatenate, zip(*parts, strict=True))
    gaps = broad_gaps(problem, grid, sample, states, log_cells, _GAPS)
    restless = ~agreed | (gaps.gain[:, 0] > _SMALL_GAIN)
    if placed.sum() == 1:
        # A lone peak gives up all that it explains by moving, so the gap must be worth as much.
        restless &= ~agreed | (gaps.gain[:, 0] + 3 > 0.2 * losses[:, placed][:, 0])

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


def _losses(layout: Layout, weights: Floats, states: Floats, memberships: Floats) -> Floats:
    """(member, component): the fall in log-likelihood if it were left out, with no refit."""
    rest = np.maximum(1 - memberships, 1e-12)
    left = np.maximum(1 - layout.weights(states), 1e-12)[:, :, None]
    losses: Floats = -np.vecdot(np.log(rest / left), weights[:, None])
    return losses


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
