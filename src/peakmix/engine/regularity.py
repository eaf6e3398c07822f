"""Telling a real peak from a spike, and a regular maximum from an edge.

Beside another component, a peak on exact or finely rounded angles can narrow onto any few of
them, so the highest likelihood is seldom a real peak. A narrow one must therefore hold enough
cases and gain enough, and it competes at a price. A runaway parameter pays for one more.
"""

import numpy as np

from peakmix.arrays import Bools, Floats, Ints
from peakmix.engine.ascent import UNFINISHED, finish, runaways
from peakmix.engine.cycle_grids import CycleGrids
from peakmix.engine.layout import Layout
from peakmix.engine.likelihood import chunks
from peakmix.engine.moments import set_moments, set_weights
from peakmix.engine.newton import GiveUp
from peakmix.engine.problem import Members, Problem

NARROW = 50**-0.5  # the width of a von Mises peak at κ = 50
LEAST_COUNT = 5.0
_WIDE_ARC = 0.19  # radians: the likelihood of 32 arcs to the cycle, or fewer, has no spikes
_NEAR_STATIONARY = 0.05


def has_spikes(problem: Problem) -> bool:
    layout, grids = problem.layout, problem.grids
    fine = isinstance(grids, CycleGrids) and grids.narrowest < _WIDE_ARC
    return fine and len(layout.families) > 1 and bool(layout.estimated("length", "plain").any())


def narrow_peaks(problem: Problem, states: Floats) -> tuple[Bools, Floats]:
    """Each (member, component): whether it must prove itself, and its price if so.

    Components that share a width count as one, under the first of them.
    """
    layout = problem.layout
    if not has_spikes(problem):
        none = np.zeros((len(states), len(layout.families)))
        return none > 0, none
    widths = layout.widths(states)
    same_width = layout.ties[1]
    leading = (same_width.argmax(axis=1) == np.arange(len(same_width))) & layout.uses[
        :, layout.estimated("length", "plain")
    ].any(axis=1)
    widths = np.where(same_width > 0, widths[:, None], np.inf).min(axis=2)
    narrow = (widths < NARROW) & leading & (layout.weights(states) < 1 - 1e-9)
    return narrow, np.where(narrow, -np.log(np.minimum(widths, 1.0)), 0.0)


def at_edge(problem: Problem, members: Members) -> Bools:
    """(member, free slot): running away, or stopped on its way by the data's resolution."""
    layout = problem.layout
    sharp = layout.details(members.states) < np.minimum(
        problem.floor, layout.widths(members.states) / 3
    )
    stopped = (sharp @ layout.uses[:, : layout.n_free]) & (layout.runaway < np.inf)
    return runaways(layout, members.states) | stopped


def prices(problem: Problem, members: Members) -> Floats:
    """(member,): what is taken off the log-likelihood when maxima compete."""
    layout = problem.layout
    price: Floats = narrow_peaks(problem, members.states)[1].sum(axis=1)
    if layout.can_run_away:
        # A stationary point that is no maximum must not beat an edge merely by being inside.
        free = layout.parameters[: layout.n_free]
        traps = np.array([np.inf if each.stationary is None else each.stationary for each in free])
        trapped = abs(members.states[:, : layout.n_free] - traps) < _NEAR_STATIONARY
        present = (layout.weights(members.states) > 0) @ layout.uses[:, : layout.n_free]
        irregular = ((at_edge(problem, members) | trapped) & present).sum(axis=1)
        price += irregular * 0.5 * np.log(np.maximum(problem.sizes[members.sample], 2))
    return price


def lost_causes(problem: Problem, sample: Ints, bar: Floats) -> GiveUp | None:
    """When to stop finishing a member: its spike is too small, or its edge cannot reach `bar`."""
    layout = problem.layout
    if not (has_spikes(problem) or layout.can_run_away):
        return None
    sizes = problem.sizes[sample]
    most = (
        sizes * problem.grids.unevenness[sample] if isinstance(problem.grids, CycleGrids) else sizes
    )

    def give_up(members: Ints, states: Floats, loglik: Floats, gain: Floats) -> Bools:
        lost = np.zeros(len(members), bool)
        if has_spikes(problem):
            share = layout.weights(states) @ layout.ties[1]
            small = (share * most[members, None] < 0.7 * LEAST_COUNT) & (share < 0.9)
            lost |= (small & (layout.widths(states) < NARROW / 2)).any(axis=1) & (gain < 2)
        if layout.can_run_away:
            reach = loglik + UNFINISHED + 2 * gain - 0.5 * np.log(sizes[members])
            lost |= runaways(layout, states).any(axis=1) & (reach < bar[members])
        return lost

    return give_up


def vet(problem: Problem, members: Members) -> tuple[Bools, Members]:
    """Which members' narrow peaks all stand, and the refits without those that do not."""
    layout = problem.layout
    narrow, price = narrow_peaks(problem, members.states)
    member, component = np.nonzero(narrow)
    if not len(member):
        return np.ones(len(members), bool), members[member]
    sample, states = members.sample[member], members.states[member]
    tied = layout.ties[1][component] > 0
    parts = chunks(layout, problem.grid_for(states), states, sample)
    counts = np.concatenate([np.vecdot(e.memberships(), e.grid.observed[:, None]) for e in parts])
    # What an earlier refit dropped stays out, or two spikes could take turns for ever.
    states, held = without(layout, states, tied | _was_dropped(layout, states))
    refits = finish(
        problem,
        sample,
        states,
        held,
        lost_causes(problem, sample, -np.inf * price[member, component]),
    )

    searched = (tied & ~layout.ties[2]).any(axis=1)  # a fixed place has fewer ways to be lucky
    needed = (1 + 0.5 * searched) * np.log(problem.sizes[sample]) + price[member, component]
    stands = members.loglik[member] - refits.loglik >= needed
    stands &= (counts * tied).sum(axis=1) >= LEAST_COUNT - 1e-6
    passed = np.ones(len(members), bool)
    passed[member[~stands]] = False
    return passed, refits[~stands]


def _was_dropped(layout: Layout, states: Floats) -> Bools:
    has_width = layout.uses @ layout.estimated("length", "plain")
    dropped: Bools = (layout.widths(states) > 10) & has_width
    return dropped


def without(layout: Layout, states: Floats, dropped: Bools) -> tuple[Floats, Bools]:
    """States that lack the `dropped` (member, component), and the free slots to hold.

    A component loses its weight if it can. If it cannot, it is made flat.
    """
    free_weight = layout.weight_slots < layout.n_weights
    gone = (dropped @ np.equal.outer(layout.weight_slots, layout.weight_slots)) & free_weight
    gone &= (free_weight & ~gone).any(axis=1, keepdims=True)
    if layout.circular:
        mean = np.nan_to_num(layout.moments(states)[0])
        alone = dropped & ((~dropped) @ layout.ties[1] == 0)
        states = set_moments(layout, states, mean, np.where(gone, 1.0, 30.0), alone, seed=0)
    else:
        states = states.copy()
    set_weights(layout, states, np.where(gone, 0.0, layout.weights(states) + 1e-3))
    held = dropped @ layout.uses & ~(~dropped @ layout.uses)
    held |= gone @ np.equal.outer(layout.weight_slots, np.arange(len(layout.parameters)))
    return states, held[:, : layout.n_free]
