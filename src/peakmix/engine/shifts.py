"""The search over unknown shifts. They are whole numbers, and EM hardly moves them."""

import itertools

import numpy as np

from peakmix.arrays import Floats, Ints
from peakmix.engine.ascent import explore, finish
from peakmix.engine.layout import Layout
from peakmix.engine.moments import set_moments, set_weights
from peakmix.engine.problem import Members, Problem, best_of_each, top_of_each

_BEAM = 3
_WITHIN = 2.0  # a runner-up this close to the best has its neighbours tried too
_MOST_ROUNDS = 40


def walk(problem: Problem, found: Members, still: int | None = None) -> Members:
    """Try the neighbours of each sample's best few sets of shifts until none is new.

    Returns every member tried. The slot `still` keeps its value.
    """
    layout = problem.layout
    slots = np.array([slot for slot in layout.shift_slots if slot != still], np.intp)
    samples = int(found.sample.max()) + 1
    tried = _fingerprints(layout, found.sample, found.states)
    expanded = np.zeros(len(found), bool)
    for _ in range(_MOST_ROUNDS if len(slots) else 0):
        best = best_of_each(found.sample, found.loglik, samples)
        beam = top_of_each(found.sample, found.loglik, _BEAM, apart=1e-3)
        beam = beam[~expanded[beam] & (found.loglik[beam] > best[found.sample[beam]] - _WITHIN)]
        expanded[beam] = True
        if not len(beam):
            break
        parent, states = _neighbours(layout, found.states[beam], slots)
        sample = found.sample[beam][parent]
        marks, fresh = np.unique(_fingerprints(layout, sample, states), return_index=True)
        fresh = fresh[~np.isin(marks, tried)]
        if len(fresh):
            tried = np.concatenate([tried, marks])
            found += explore(problem, sample[fresh], states[fresh], best, em_steps=1)
            expanded = np.concatenate([expanded, np.zeros(len(fresh), bool)])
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


def _neighbours(layout: Layout, states: Floats, slots: Ints) -> tuple[Ints, Floats]:
    """Move one shift by 1, 2, 3, 4, 8, … up to its range, or two shifts by 1."""
    mean = layout.moments(states)[0]
    highest = np.ceil(np.where(layout.uses[:, slots].T, mean[:, None], np.inf).min(axis=2)) + 1
    shifts = states[:, slots]
    reach = 2 * max((highest - shifts).max(), 4)
    rungs = np.array([1.0, 2.0, 3.0, *2 ** np.arange(2, np.log2(reach) + 1), 1e18])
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


def profile(problem: Problem, state: Floats, slot: int, shifts: Floats) -> Members:
    """The best fit to a lone sample at each of these values of one shift, starting near `state`."""
    layout = problem.layout
    index = np.arange(len(shifts))  # each value is searched as if it were a sample of its own
    states = reshifted(layout, np.tile(state, (len(shifts), 1)), np.array([slot]), shifts[:, None])
    others = layout.shift_slots[layout.shift_slots != slot]
    if len(others):
        # If this shift leaves the smallest counts with no mass, another must come down to them.
        lowered = [
            reshifted(layout, states, np.array([each]), np.zeros((len(index), 1)))
            for each in others
        ]
        states = np.concatenate([states, *lowered])
    found = walk(problem, explore(problem, np.resize(index, len(states)), states), still=slot)
    best = found[top_of_each(found.sample, found.loglik, 1)]
    result = Members.untried(index, states[: len(index)])
    result[best.sample] = finish(problem, best.sample, best.states)
    return result
