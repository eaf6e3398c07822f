"""A problem: one model and a batch of samples that are alike enough to be fitted together."""

import copy
import math
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import cast

import numpy as np

from peakmix.arrays import Bools, Floats, Ints
from peakmix.data.axis import Axis
from peakmix.data.cells import Cells, CountCells, CycleCells
from peakmix.engine.count_grids import CountGrids
from peakmix.engine.cycle_grids import CycleGrids
from peakmix.engine.grid import Grid
from peakmix.engine.layout import Layout, layout_of
from peakmix.engine.likelihood import log_components
from peakmix.errors import InputError
from peakmix.model.components import Model

ROUGH_DETAIL = 0.125  # radians; a little below the narrowest peak that is regular as it stands


def layout_for(model: Model, axis: Axis, cells: Cells) -> Layout:
    """Set a model out for one sample, or refuse the pair."""
    if isinstance(cells, CycleCells):
        if not model.circular:
            raise InputError(
                f"{model} is a model for counts, but the data are {axis.kind}. "
                'Use one for cycles, such as "vonmises + uniform".'
            )
        used = cells.nontargets is not None and not np.isnan(cells.nontargets).all()
        if not axis.about_target and any(each.around == "nontargets" for each in model.terms):
            raise InputError(f"{model} needs each trial's target and nontargets. Give them.")
        copies = cells.nontargets.shape[1] if used and cells.nontargets is not None else 0
        wanted = any(each.around == "nontargets" for each in model.terms)
        return layout_of(model, axis.per_radian, 1.0, copies if wanted else 0)
    if model.circular:
        raise InputError(
            f"{model} is a model for angles or times, but the data are counts. "
            'Use one for counts, such as "2*poisson".'
        )
    if cells.exposure is None:
        return layout_of(model)
    for component in model.terms:
        if any(each.role == "shift" and value != 0 for each, value in component.settings()):
            raise InputError(
                f"Exposure multiplies a rate, and has no meaning beside the shift of {component}. "
                "Use a family with no shift, or leave the exposure out."
            )
    typical = np.nansum(cells.exposure * cells.weights) / np.nansum(cells.weights)
    return layout_of(model, 1.0, 4.0 ** round(math.log(typical, 4)) if typical > 0 else 1.0)


def likeness(cells: Cells) -> Hashable:
    """Samples that share this, and a layout, can be stacked with little padding."""
    size = math.ceil(math.log(len(cells.weights) + 32, 3))
    if isinstance(cells, CountCells):
        return size, cells.window is None, cells.exposure is None
    widest = float(cells.width.max())
    return size, cells.watched is None, widest and round(math.log2(widest))


class Problem:
    """With `merge=False`, no grid merges cells, so that each node traces back to its cell."""

    def __init__(
        self,
        layout: Layout,
        samples: Sequence[Cells],
        merge: bool = True,
        each_truncated: bool = False,
    ) -> None:
        self.layout, self.samples = layout, samples
        self._weights: Floats | None = None
        self.grids: CountGrids | CycleGrids
        if layout.circular:
            cycles = cast(Sequence[CycleCells], samples)
            if not layout.nontargets and any(each.nontargets is not None for each in cycles):
                cycles = [replace(each, nontargets=None) for each in cycles]
            self.grids = CycleGrids(cycles, merge)
        else:
            self.grids = CountGrids(
                cast(Sequence[CountCells], samples), layout.exposure, merge, each_truncated
            )

    def using(self, layout: Layout) -> "Problem":
        """The same samples and grids under another model."""
        other = copy.copy(self)
        other.layout = layout
        return other

    def no_finer_than(self, floor: float) -> "Problem":
        """The same, with peaks taken to have collapsed once they are this sharp."""
        other = copy.copy(self)
        other.floor = max(self.floor, floor)
        return other

    def reweighted(self, weights: Floats) -> "Problem":
        """A lone, unmerged sample under each row of `weights` (sample, observed cell)."""
        other = copy.copy(self)
        other._weights = weights
        return other

    def grid(self, level: float, precise: bool) -> Grid:
        grid = self.grids.at(level, precise)
        return grid if self._weights is None else grid.with_weights(self._weights)

    @cached_property
    def sizes(self) -> Floats:
        """(sample,): n."""
        return np.array([each.weights.sum() for each in self.samples])

    @cached_property
    def floor(self) -> float:
        """The finest level of detail worth climbing on. It allows for peaks fixed by the user."""
        return min(self.grids.floor, float(self.layout.details(self.layout.template[None]).min()))

    def levels(self, states: Floats, precise: bool) -> Floats:
        """(member,): the detail of the coarsest grid that suits each state."""
        if not self.layout.circular:
            return np.ones(len(states))
        detail = self.layout.details(states).min(axis=1)
        top, ratio, slack = (0.5, 2.0, 1.0) if precise else (ROUGH_DETAIL, 4.0, 0.7)
        rungs = np.ceil(np.log(top * slack / np.minimum(detail, top * slack)) / math.log(ratio))
        levels: Floats = np.maximum(top / ratio**rungs, min(self.floor, top))
        return levels

    def grid_for(self, states: Floats, precise: bool = True) -> Grid:
        """One grid that suits all of these states."""
        return self.grid(float(self.levels(states, precise).min()), precise)

    def log_seen(self, states: Floats) -> Floats:
        """(sample, component): for counts with a window, the log of each one's mass within it."""
        return log_components(self.layout, self.grid_for(states, precise=False), states)[:, :, -1]


@dataclass(frozen=True, eq=False)
class Members:
    """Candidate states. Every array's first axis is the member."""

    sample: Ints
    states: Floats
    loglik: Floats
    promise: Floats  # about how much more each might yet gain; 0 once converged
    collapsed: Bools  # as sharp as the data, or the family, allow

    def __len__(self) -> int:
        return len(self.sample)

    def __getitem__(self, index: Ints | Bools) -> "Members":
        return Members(*(array[index] for array in vars(self).values()))

    def __add__(self, other: "Members") -> "Members":
        return Members(
            *map(np.concatenate, zip(vars(self).values(), vars(other).values(), strict=True))
        )

    def __setitem__(self, index: Ints | Bools, other: "Members") -> None:
        for mine, theirs in zip(vars(self).values(), vars(other).values(), strict=True):
            mine[index] = theirs

    @classmethod
    def untried(cls, sample: Ints, states: Floats) -> "Members":
        count = len(sample)
        nothing = np.full(count, -np.inf)
        return cls(sample.copy(), states.copy(), nothing, np.zeros(count), np.zeros(count, bool))


def top_of_each(sample: Ints, score: Floats, count: int, apart: float = 0.0) -> Ints:
    """Each sample's best `count` members, best first, passing over scores closer than `apart`."""
    order = np.lexsort((-score, sample))
    order = order[score[order] > -np.inf]
    if apart and len(order):
        ranked, owner = score[order], sample[order]
        repeat = (ranked[:-1] - ranked[1:] < apart) & (owner[:-1] == owner[1:])
        order = order[np.concatenate([[True], ~repeat])]
    owner = sample[order]
    return order[np.arange(len(order)) - np.searchsorted(owner, owner) < count]


def best_of_each(sample: Ints, score: Floats, samples: int) -> Floats:
    """(sample,): the highest score, or −∞."""
    best = np.full(samples, -np.inf)
    np.maximum.at(best, sample, score)
    return best
