"""The search over unknown shifts. They are whole numbers, and EM hardly moves them."""

import itertools
from collections.abc import Callable

import numpy as np

from peakmix.arrays import Floats, Ints
from peakmix.engine.ascent import explore
from peakmix.engine.layout import Layout
from peakmix.engine.moments import set_moments, set_weights
from peakmix.engine.ordering import in_order
from peakmix.engine.problem import Members, Problem, best_of_each, top_of_each

_BEAM = 3
_WITHIN = 2.0  # a runner-up this close to the best has its neighbours tried too
_MOST_ROUNDS = 40
_FILLED = 16
_SMOOTH = 8.0  # an SD, in counts


class Walker:
    """Walks from set to set of shifts, and remembers where it has been."""

    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        self._tried = self._left = np.zeros(0, np.intp)  # fingerprints

    def walk(self, found: Members) -> Members:
        """Try the neighbours of each sample's best few. Returns every member tried."""
        layout, earlier, given = self.problem.layout, self._left, len(found)

        def beam(found: Members, best: Floats) -> Ints:
            score = found.loglik
            if len(earlier):  # what an earlier walk has left behind must not crowd out the new
                score = np.where(
                    np.isin(_fingerprints(layout, found.sample, found.states), earlier),
                    -np.inf,
                    score,
                )
            top = top_of_each(found.sample, score, _BEAM, apart=1e-3)
            # Among large counts the likelihood is smooth in a shift, and a step's runners-up are
            # only further down the same slope.
            smooth = (layout.moments(found.states[top])[1].min(axis=1) > _SMOOTH) & (top >= given)
            behind = best[found.sample[top]] - score[top]
            return top[behind < np.where(smooth, 1e-9, _WITHIN)]

        return self.spread(found, beam)

    def spread(
        self, found: Members, choose: Callable[[Members, Floats], Ints], drop: float = 0.0
    ) -> Members:
        """Try the neighbours of the members that `choose` picks, until none is new.

        Those within `drop` of the best are taken to their maxima.
        """
        layout, samples = self.problem.layout, int(found.sample.max()) + 1
        marks = _fingerprints(layout, found.sample, found.states)
        self._tried = np.concatenate([self._tried, marks])
        expanded = np.zeros(len(found), bool)
        for _ in range(_MOST_ROUNDS):
            best = best_of_each(found.sample, found.loglik, samples)
            chosen = choose(found, best)
            chosen = chosen[~expanded[chosen]]
            expanded[chosen] = True
            if not len(chosen):
                break
            parent, states = _neighbours(layout, found.states[chosen], drop > 0)
            sample = found.sample[chosen][parent]
            marks, fresh = np.unique(_fingerprints(layout, sample, states), return_index=True)
            fresh = fresh[~np.isin(marks, self._tried)]
            if len(fresh):
                self._tried = np.concatenate([self._tried, marks])
                found += explore(self.problem, sample[fresh], states[fresh], best - drop, 1)
                expanded = np.concatenate([expanded, np.zeros(len(fresh), bool)])
        left = _fingerprints(layout, found.sample[expanded], found.states[expanded])
        self._left = np.concatenate([self._left, left])
        return found


def survey(problem: Problem, start: Members, drop: float) -> Members:
    """Sets of shifts round each sample's best, out to where the likelihood has fallen by `drop`.

    Interchangeable components are put in order, so that none stands in for another.
    """
    layout = problem.layout

    def frontier(found: Members, best: Floats) -> Ints:
        found.states[:] = in_order(layout, found.states)
        inside = found.loglik >= best[found.sample] - drop
        chosen = []
        for slot, side in itertools.product(layout.shift_slots, (1, -1)):
            place = side * found.states[:, slot]
            end = best_of_each(found.sample[inside], place[inside], len(best))[found.sample]
            # Just past the end, a change in the other shifts may yet bring a member inside.
            for beyond in (0, 1):
                score = np.where(place == end + beyond, found.loglik, -np.inf)
                chosen.append(top_of_each(found.sample, score, 1))
        return np.unique(np.concatenate(chosen))

    found = Walker(problem).spread(start, frontier, drop)
    found.states[:] = in_order(layout, found.states)
    return found


def reshifted(layout: Layout, states: Floats, slots: Ints, shifts: Floats) -> Floats:
    """States with other `shifts` (member, slot) and, as far as can be, the same moments."""
    mean, sd = layout.moments(states)
    states = states.copy()
    states[:, slots] = shifts
    for block in layout.blocks:
        for index in block.having("shift"):
            lowest = states[:, block.slots[index]] + 0.1  # EM cannot leave a rate of 0
            mean[:, block.components] = np.maximum(mean[:, block.components], lowest)
    states = set_moments(layout, states, mean, sd)
    weights = layout.weights(states)
    set_weights(layout, states, np.where(weights > 0, weights, 0.01))
    return states


def _neighbours(layout: Layout, states: Floats, fill: bool) -> tuple[Ints, Floats]:
    """Move one shift by 1, 2, 3, 4, 8, … up to its range, or two shifts by 1.

    With `fill`, no short move is left out.
    """
    slots, mean = layout.shift_slots, layout.moments(states)[0]
    highest = np.ceil(np.where(layout.uses[:, slots].T, mean[:, None], np.inf).min(axis=2)) + 1
    shifts = states[:, slots]
    reach = 2 * max((highest - shifts).max(), 4)
    short = np.arange(1.0, min(reach, _FILLED) if fill else 4)
    rungs = np.array([*short, *2 ** np.arange(2, np.log2(reach) + 1), 1e18])
    unit = np.eye(len(slots))
    steps = [np.outer(np.concatenate([rungs, -rungs]), one) for one in unit]
    signs = np.array([[1, 1], [1, -1], [-1, 1], [-1, -1]])
    steps += [signs @ np.array(two) for two in itertools.combinations(unit, 2)]
    moved = (shifts[:, None] + np.concatenate(steps)).clip(0, np.maximum(highest, shifts)[:, None])
    parent = np.arange(len(states)).repeat(moved.shape[1])
    return parent, reshifted(layout, states[parent], slots, moved.reshape(-1, len(slots)))


def _fingerprints(layout: Layout, sample: Ints, states: Floats) -> Ints:
    """The same for states with the same shifts in the same order of means, however labelled."""
    rank = layout.moments(states)[0].argsort(axis=1).argsort(axis=1)
    shifts = states[:, layout.shift_slots] @ layout.uses[:, layout.shift_slots].T
    parts = (shifts.astype(np.intp) * 32 + rank) * 32 + np.array(layout.kinds) + 1
    parts *= 0x2545F4914F6CDD1D
    parts ^= parts >> 29
    parts *= 0x1B03738712FAD5C9
    marks: Ints = parts.sum(axis=1) + sample
    return marks
